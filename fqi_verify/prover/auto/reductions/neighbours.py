"""A goal about two neighbours in a recursion may need one step of it, and no induction."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain

from fqi_verify.inspection import matched, replaced
from fqi_verify.kernel import RANGE_SUM, App, Lam, Term, Var, abstract, normal
from fqi_verify.prover.auto.knowledge.context import Context
from fqi_verify.prover.auto.knowledge.facts import Plan, by_premises, generalised, law
from fqi_verify.prover.auto.reductions.strategies import Reducer
from fqi_verify.prover.auto.reductions.unrolling import Change, by_own_rule, place, recursions, rolled
from fqi_verify.prover.auto.terms.products import movable
from fqi_verify.prover.auto.terms.words import subterms

MAX_STEPS = 4  # since each may multiply the size of the goal

Visit = Callable[[App, list[Var]], Term]


def by_neighbours(goal: Term, context: Context, prove: Reducer) -> Plan | None:
    """Each element is written in terms of the one before it, if the goal has both."""
    trace: list[tuple[Term, Change]] = []
    while len(trace) < MAX_STEPS:
        steps = chain(_of_recursions(goal, context, prove), _of_sums(goal, context, prove))
        if (found := next(steps, None)) is None:
            break
        trace.append(found)
        hollow, (_, new, _) = found
        goal = hollow(new)
    plan = prove(goal, context) if trace else None
    return plan and partial(rolled, trace, plan)


def _of_recursions(goal: Term, context: Context, prove: Reducer) -> Iterator[tuple[Term, Change]]:
    """The last of a run comes first, as its rule brings in the others."""
    present = {place(t): t for t in recursions(goal)}
    for t in present.values():
        is_last = place(t, -1) in present and place(t, 1) not in present
        if is_last and (step := by_own_rule(t, present, context, prove)) is not None:
            x = Var("~place", t.sort)
            yield abstract([x], replaced(goal, t, x)), step


def _of_sums(goal: Term, context: Context, prove: Reducer) -> Iterator[tuple[Term, Change]]:
    sums = _sums_at_points(goal)
    shorter = {(normal(t.args[0] + 1), t.args[1]): t for t in sums}
    for t, point in sums.items():
        if (before := shorter.get((normal(t.args[0]), t.args[1]))) is not None:
            count, term = before.args
            rule = law("range_sum_successor", term, count)
            if (plan := by_premises(rule, partial(prove, context=context, briefly=True))) is not None:
                old, new = abstract(point, t), abstract(point, before + term(count))
                yield _around(goal, t, point), (old, new, partial(generalised, point, plan))


def _sums_at_points(goal: Term) -> dict[App, list[Var]]:
    """The sums over a range that a function takes at each point. No fact about one number reaches them."""
    found: dict[App, list[Var]] = {}

    def note(t: App, point: list[Var]) -> Term:
        if point and not movable(t) and all(x.sort.is_finite and x not in t.args[0].free for x in point):
            found[t] = point
        return t

    if sum(t.head is RANGE_SUM for t in subterms(goal)) > 1:
        _mapped(goal, note)
    return found


def _around(goal: Term, total: App, point: list[Var]) -> Term:
    """The function that gives the goal at this family of sums, wherever it takes them."""
    x = Var("~place", abstract(point, total).sort)

    def hollow(t: App, _: list[Var]) -> Term:
        values = matched(total, t, frozenset(point))
        return t if values is None else x(*map(values.__getitem__, point))

    return abstract([x], _mapped(goal, hollow))


def _mapped(t: Term, change: Visit, bound: tuple[Var, ...] = ()) -> Term:
    """With each outermost sum over a range changed. `change` is told the bound variables in that sum."""
    if isinstance(t, Lam):
        x = Var(f"~around{len(bound)}", t.domain)
        return abstract([x], _mapped(t(x), change, (*bound, x)))
    if not isinstance(t, App):
        return t
    if t.head is RANGE_SUM:
        return change(t, [x for x in bound if x in t.free])
    return t.head(*(_mapped(part, change, bound) for part in t.args))
