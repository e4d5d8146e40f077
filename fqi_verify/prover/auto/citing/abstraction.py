"""Proving of anything with the same properties what is claimed of a word whose own formula only hinders."""

from collections.abc import Iterator

from fqi_verify.inspection import name_of, replaced
from fqi_verify.kernel import App, Term, Var, conjunction, generalise, substitute
from fqi_verify.prover.auto.citing import catalogue
from fqi_verify.prover.auto.comparisons.bounds import at_hand
from fqi_verify.prover.auto.knowledge.context import Context
from fqi_verify.prover.auto.knowledge.facts import Plan, named
from fqi_verify.prover.auto.reductions.strategies import Reducer
from fqi_verify.prover.auto.terms import guidance
from fqi_verify.prover.auto.terms.matching import match, unknowns
from fqi_verify.prover.auto.terms.products import movable
from fqi_verify.prover.auto.terms.words import subterms, word
from fqi_verify.prover.library import is_proving_a_claim
from fqi_verify.prover.tactics import use


def _properties(chosen: App) -> Iterator[Term]:
    for name in guidance.ABSTRACTED[name_of(chosen.head)]:
        said = catalogue.as_rule(named(name), ()).fact.formula
        for pattern in (t for t in getattr(said, "args", ()) if getattr(t, "head", None) is chosen.head):
            is_alike = all(
                not isinstance(mine, App) or mine.head is getattr(theirs, "head", None)
                for mine, theirs in zip(pattern.args, chosen.args, strict=True)
            )
            for values in match(pattern, chosen)[:is_alike]:
                if not unknowns(found := substitute(replaced(said, pattern, chosen), values)):
                    yield found


def _at_points(chosen: Term, goal: Term, context: Context) -> list[Term]:
    """Where the word depends on a point, such as an outcome, what is assumed of it at that point."""
    is_local = any(x.sort.is_finite for x in chosen.free) and not is_proving_a_claim()
    facts = (fact for fact in at_hand(goal, context) if not fact.premises) if is_local else ()
    return [f.formula for f in facts if chosen in subterms(f.formula) and not context.states(f.formula)]


def by_abstraction(goal: Term, context: Context, prove: Reducer, aliases: dict[Var, Term]) -> Plan | None:
    """`aliases` is told what the new variable stands for."""
    words = (w for t, depth in subterms(goal).items() if not depth and (w := word(t)) is not None)
    chosen = next((w for w in words if name_of(w.head) in guidance.ABSTRACTED and not movable(w)), None)
    if chosen is None:
        return None
    x = Var(f"~{chosen.digest:x}", chosen.sort)
    aliases[x] = substitute(chosen, aliases)
    said = [fact.formula for fact in context.stated if fact.role == "hypothesis" and not fact.premises]
    said += _at_points(chosen, goal, context)
    known = [replaced(formula, chosen, x) for formula in (*_properties(chosen), *said)]
    premise = conjunction(t for t in known if x in t.free)
    general = prove(premise >> replaced(goal, chosen, x), context)
    given = general and prove(substitute(premise, {x: chosen}), context)
    return general and given and (lambda: use(generalise(general(), x), chosen, given()))
