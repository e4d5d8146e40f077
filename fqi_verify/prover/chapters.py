"""A claim of the library's files, as the statement and the proof of a result.

Its variables are those of `given`, then the parts of its model that it mentions. Its premises are what their
sorts say, then `assume`. That its terms are defined is left to whoever cites it.
"""

from dataclasses import replace
from functools import cache

from fqi_verify.errors import InputError
from fqi_verify.kernel import AND, TRUE, KernelError, Term, Theorem, Var, assume, detach, operands
from fqi_verify.language import Claim, translate
from fqi_verify.language.choosing import chosen
from fqi_verify.language.meanings.symbols import is_symbol
from fqi_verify.language.statement import Statement
from fqi_verify.prover.forms import Form, spelt_out
from fqi_verify.prover.tactics import conjoin


def stated(claim: Claim, form: Form) -> tuple[list[Var], Term]:
    statement = _without_proof(claim, form)
    order = list(dict.fromkeys([*chosen(statement.claim.variables), *statement.claim.given]))
    declared = sorted(
        statement.variables, key=lambda v: order.index(v.name) if v.name in order else len(order)
    )
    formula = statement.show.plain
    for premise in reversed(operands(AND, statement.hypotheses)):
        formula = formula if premise is TRUE else premise >> formula
    random = statement.experiment.variables if statement.experiment else ()
    return [*(x for variable in declared for x in variable.parts), *random], formula


def searched(claim: Claim, form: Form) -> Theorem:
    """The conclusion, from the premises, as the prover finds it from `steps` and `using`."""
    # The prover cites the library, whose claims the prover proves. Only this call goes back up.
    from fqi_verify.prover.claims import Prover

    own = _without_proof(claim, form)
    whole = translate(spelt_out(claim, form), is_total=True)
    statement = replace(whole, standing=own.standing, assumptions=own.assumptions)
    prover = Prover(statement)
    for formula in (*statement.steps, statement.show):
        attempt = prover.prove(formula)
        if attempt.theorem is None:
            assert formula.outline is not None
            raise KernelError(f"{attempt.place or formula.outline.place}: left to prove: {attempt.left}")
    prover.close()
    assert attempt.theorem is not None
    return detach(attempt.theorem, conjoin(statement.hypotheses, assume))


@cache
def _without_proof(claim: Claim, form: Form) -> Statement:
    """And without the parts of the model that it does not mention, which whoever cites it may not have."""
    try:
        statement = translate(spelt_out(replace(claim, steps=(), using=()), form), is_total=True)
    except InputError as error:
        if max(form, default=1) == 1:
            raise
        raise KernelError(f"{claim.name} makes no sense for a product of sets: {error}") from None
    formulas = (*statement.assumptions, statement.show)
    used = {x for formula in formulas for x in formula.holds.free}
    used |= {
        x
        for v in statement.variables
        if not v.is_ambient or v.name in chosen(claim.variables)
        for x in v.parts
    }
    used |= {x for fact in (statement.experiment.facts if statement.experiment else ()) for x in fact.free}
    kept = tuple(
        variable for variable in statement.variables if not variable.is_ambient or used & {*variable.parts}
    )
    known = {x for variable in kept for x in variable.parts}
    standing = tuple(
        fact for fact in statement.standing if all(x in known or is_symbol(x) for x in fact.free)
    )
    return replace(statement, variables=kept, standing=standing)
