"""What is assumed of the first element of a sequence may hold of all, and be what an induction lacks."""

from collections.abc import Callable, Iterator

from fqi_verify.inspection import replaced
from fqi_verify.kernel import NAT, REAL, Num, Term, Var, bind
from fqi_verify.prover.auto.knowledge.context import Context
from fqi_verify.prover.auto.knowledge.facts import Fact, Plan
from fqi_verify.prover.auto.reductions.strategies import Reducer, eigenvariable
from fqi_verify.prover.auto.reductions.unrolling import reads
from fqi_verify.prover.auto.terms.words import bulky

MAX_TRIED = 2


def _lasting(goal: Term, j: Var, context: Context) -> Iterator[tuple[Term, Term]]:
    """Each hypothesis on the start of a sequence, at j instead, with the index at which the goal reads it."""
    own = {t.head: t.args[0] for t in reads(goal) if t.args[0].free}
    for fact in context.stated:
        first = [] if fact.role != "hypothesis" or bulky(fact.formula) else reads(fact.formula)
        if first and all(t.args[0] is Num(0) and t.head in own for t in first):
            later = fact.formula
            for t in first:
                later = replaced(later, t, t.head(j))
            yield later, own[first[0].head]


def by_invariant(
    goal: Term, context: Context, holds: Callable[[Term], bool | None], prove: Reducer
) -> Plan | None:
    """`holds` is the opinion of examples."""
    j, facts = eigenvariable(REAL, goal, context), list[Fact]()
    for later, n in list(_lasting(goal, j, context))[:MAX_TRIED]:
        whole = bind("forall", [j], (NAT(j) & (j <= n)) >> later)
        if holds(last := replaced(later, j, n)) is False or prove(last >> goal, context, briefly=True):
            continue  # plain induction does as well
        if plan := prove(whole, context.extend(facts)):
            facts.append(Fact(whole, plan))
    return prove(goal, context.extend(facts)) if facts else None
