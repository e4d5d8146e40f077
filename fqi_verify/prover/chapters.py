"""A claim of the library's files, as the statement and the proof of a result.

Its variables are those of `given`, then the parts of its model that it mentions. Its premises are what their
sorts say, then `assume`. A set named X, Y or Z stands for any product of sets, such as the pairs.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache

from fqi_verify.errors import InputError
from fqi_verify.kernel import (
    AND,
    TRUE,
    KernelError,
    Sort,
    Term,
    Theorem,
    Var,
    assume,
    detach,
    finite,
    instantiate,
    operands,
)
from fqi_verify.kernel.terms import at_sets
from fqi_verify.language import Claim, translate
from fqi_verify.language.statement import Formula, Statement
from fqi_verify.language.symbols import is_symbol
from fqi_verify.prover.tactics import conjoin

PRODUCTS = ("X", "Y", "Z")
_PRIVATE = ("FunctionClass", "RandomVariable")


def sort_parameters(claim: Claim) -> tuple[str, ...]:
    """The sets that a claim is generic in. A class or a random variable has one of its own."""
    return tuple(
        name if sort == "Set" else f"#{name}"
        for name, sort in claim.given.items()
        if sort in ("Set", *_PRIVATE)
    )


def declaration(
    claim: Claim, *sorts: Sort | tuple[Sort, ...]
) -> tuple[list[Var], Term, Callable[[], Theorem]]:
    """The claim at some sorts. It is proved once for each number of factors in its products."""
    factors = [(sort,) if isinstance(sort, Sort) else sort for sort in sorts]
    # Most results are only ever stated, so the text of the proof is not read yet.
    statement = _statement(replace(claim, steps=(), using=()), tuple(map(len, factors)))
    own = [
        finite(name)
        for parameter, each in zip(sort_parameters(claim), factors, strict=True)
        for name in _numbered(parameter, len(each))
    ]
    sets = {X: Y for X, Y in zip(own, (Y for each in factors for Y in each), strict=True) if X != Y}
    declared = sorted(statement.variables, key=lambda variable: variable.name not in claim.given)
    variables = [Var(x.name, x.sort.at(sets)) for variable in declared for x in variable.parts]

    def proof() -> Theorem:
        theorem = _theorem(claim, tuple(map(len, factors)))
        return instantiate(theorem, sets) if sets else theorem

    formula = statement.show.plain
    for premise in reversed(operands(AND, statement.hypotheses)):
        formula = formula if premise is TRUE else premise >> formula
    return variables, at_sets(formula, sets), proof


@cache
def _statement(claim: Claim, counts: tuple[int, ...]) -> Statement:
    """Without the parts of the model that it does not mention, which whoever cites it may not have."""
    if 0 in counts:
        raise KernelError(f"{claim.name} is not about an empty product")
    products = {name: count for name, count in zip(sort_parameters(claim), counts, strict=True) if count > 1}
    try:
        statement = translate(_expanded(claim, products) if products else claim)
    except InputError as error:
        if not products:
            raise
        raise KernelError(f"{claim.name} makes no sense for a product of sets: {error}") from None
    formulas = (*statement.assumptions, statement.show)
    used = {x for formula in formulas for x in formula.holds.free}
    used |= {x for variable in statement.variables if not variable.is_ambient for x in variable.parts}
    kept = tuple(
        variable for variable in statement.variables if not variable.is_ambient or used & {*variable.parts}
    )
    known = {x for variable in kept for x in variable.parts}
    standing = tuple(
        fact for fact in statement.standing if all(x in known or is_symbol(x) for x in fact.free)
    )
    return replace(statement, variables=kept, standing=standing)


@cache
def _theorem(claim: Claim, counts: tuple[int, ...]) -> Theorem:
    """The conclusion, from the premises. That its terms are defined is left to whoever cites it."""
    # The prover cites the library, whose claims the prover proves. Only this call goes back up.
    from fqi_verify.prover.claims import Prover

    statement = _statement(claim, counts)
    prover = Prover(statement)
    for number, formula in enumerate((*statement.steps, statement.show), 1):
        attempt = prover.prove(Formula(formula.text, formula.plain, TRUE, formula.plain))
        if attempt.theorem is None:
            key = f"steps {number}" if formula is not statement.show else "show"
            raise KernelError(f"{claim.origin.place(claim.name, key)}: left to prove: {attempt.left}")
    prover.close()
    assert attempt.theorem is not None
    return detach(attempt.theorem, conjoin(statement.hypotheses, assume))


def _numbered(name: str, count: int) -> list[str]:
    return [name] if count == 1 else [f"{name}_{i}" for i in range(count)]


def _expanded(claim: Claim, products: Mapping[str, int]) -> Claim:
    """The same claim, with several sets in the place of each product, and several names for each element."""

    def spelt(text: str, counts: Mapping[str, int]) -> str:
        return re.sub(r"\w+", lambda word: ", ".join(_numbered(word[0], counts.get(word[0], 1))), text)

    given: dict[str, str] = {}
    elements: dict[str, int] = {}
    for name, sort in claim.given.items():
        if name in products:
            given |= dict.fromkeys(_numbered(name, products[name]), sort)
        elif sort in products:
            elements[name] = products[sort]
            given |= zip(_numbered(name, products[sort]), _numbered(sort, products[sort]), strict=True)
        else:
            given[name] = spelt(sort, products)

    def formula(text: str) -> str:
        text = re.sub(
            r"len\((\w+)\)", lambda m: f"sum(1 for each in {m[1]})" if m[1] in products else m[0], text
        )
        bound = {x: products[X] for x, X in re.findall(r"for (\w+) in (\w+)", text) if X in products}

        def loops(m: re.Match[str]) -> str:
            names = (_numbered(name, products.get(m[2], 1)) for name in m.groups())
            return " ".join(f"for {x} in {X}" for x, X in zip(*names, strict=True))

        return spelt(re.sub(r"for (\w+) in (\w+)", loops, text), bound | elements)

    return replace(
        claim,
        given=given,
        let={name: formula(text) for name, text in claim.let.items()},
        show=formula(claim.show),
        assume=list(map(formula, claim.assume)),
        steps=list(map(formula, claim.steps)),
        using=list(map(formula, claim.using)),
    )
