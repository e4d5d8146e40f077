"""What holds of each element of a class, read at the functions that are known to be members."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from fqi_verify.inspection import arguments
from fqi_verify.kernel import Term, bind
from fqi_verify.language.meanings.definitions import largest, smallest
from fqi_verify.prover.auto.knowledge.context import Context
from fqi_verify.prover.auto.knowledge.facts import Fact, clauses, generalised, is_membership, law
from fqi_verify.prover.auto.terms.products import hole, movable
from fqi_verify.prover.auto.terms.words import bulky, subterms


def at_members(goal: Term, context: Context) -> Iterator[Fact]:
    """Hypotheses about the whole class, and that an extreme over it bounds each of its terms."""
    said = [goal, *context.hypotheses]
    for member in context.known.values():
        if member.role == "hypothesis" and is_membership(member.formula):
            F, t = arguments(member.formula)
            extremes = (clause for bound in _extremes(said, F) for clause in clauses(bound))
            for fact in (*context.general, *extremes):
                if [x.sort for x in fact.variables] == [t.sort] and not bulky(fact.formula):
                    rule = fact.instance({fact.variables[0]: t})
                    if rule.premises == (member.formula,):
                        yield replace(member.then(rule), role="cited", cost=0.5)


def _extremes(formulas: list[Term], F: Term) -> Iterator[Fact]:
    k = hole(F.sort.axes[0], ())
    for t in dict.fromkeys(t for formula in formulas for t in subterms(formula) if not movable(t)):
        for word, name in ((largest, "le_largest"), (smallest, "smallest_le")):
            if word.match(t) and t.args[0].sort.axes == (k.sort,):
                each = law(name, t.args[0], k, sorts=((k.sort,),))
                yield Fact(bind("forall", [k], each.formula), partial(generalised, [k], each.derive))
