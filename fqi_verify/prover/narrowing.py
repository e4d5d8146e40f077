"""From a comparison that stays open to a smaller one, in the terms in which it was written.

Nothing here proves a claim. A way to split a goal counts if short searches prove some of its parts, or if it
leaves one part that holds on examples.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from fqi_verify.inspection import arguments, head_of, subterms, word_of
from fqi_verify.kernel import NAT, REAL, App, KernelError, Num, Primitive, Term, Var, abstract, bind
from fqi_verify.language.denoting.experiment import MASS
from fqi_verify.language.statement import Statement
from fqi_verify.prover.auto.citing.instances import Citation
from fqi_verify.prover.auto.knowledge.context import Context
from fqi_verify.prover.auto.knowledge.facts import is_comparison
from fqi_verify.prover.auto.reductions.strategies import assumed_bounds, eigenvariable
from fqi_verify.prover.auto.terms.likeness import is_same
from fqi_verify.prover.auto.terms.words import bulky
from fqi_verify.prover.searches import Searches

PART, WHOLE = 500, 1500  # steps of search for one part, and for all
MAX_DEPTH = 4

_OVER_POINTS = ("expect", "sum", "range_sum", "max", "largest", "smallest")  # each rises with its function
_RISING = ("sqrt", "exp", "log", "add", "mul", "larger", "smaller", *_OVER_POINTS)


class Goal(NamedTuple):
    formula: Term
    context: Context


class Split(NamedTuple):
    """The parts give the goal. `way` says what is done once only one is left."""

    way: str
    parts: Sequence[Goal]
    is_induction: bool = False


class Prober:
    """Short searches and examples, under the hypotheses of one claim."""

    def __init__(self, statement: Statement, hints: Sequence[Citation]) -> None:
        self._searches, self.hints = Searches(statement), hints
        self.engine = self._searches.engine

    def proves(self, goal: Goal, work: float = PART) -> bool:
        self._searches.allowance = work
        with suppress(KernelError):
            return self._searches.plan(*goal, self.hints) is not None
        return False

    def seems(self, goal: Goal) -> bool | None:
        """None if the examples cannot tell."""
        self.engine.allowance = PART
        return self.engine.oracle.holds(*goal, insist=True)


def narrowed(goal: Goal, prober: Prober, can_write: Callable[[Goal], bool]) -> tuple[Goal, list[Split]]:
    """The smallest open goal, and the splits that lead to it. One that seems false is not split."""
    taken: list[Split] = []
    end = prober.engine.work + WHOLE
    while len(taken) < MAX_DEPTH and is_comparison(goal.formula) and prober.seems(goal) is not False:
        for split in _splits(goal, may_induct=not any(each.is_induction for each in taken)):
            if prober.engine.work < end and (left := _left(split, prober)) and can_write(left):
                goal, taken = left, [*taken, split]
                break
        else:
            break
    return goal, taken


def _left(split: Split, prober: Prober) -> Goal | None:
    """The one part that stays open. Of an induction, that is its step."""
    *first, last = split.parts
    if any(prober.seems(part) is False for part in split.parts):
        return None
    if not first:
        return last if prober.seems(last) else None
    if split.is_induction:
        return last if prober.proves(first[0]) else None
    left = [part for part in split.parts if not prober.proves(part)]
    return left[0] if len(left) == 1 else None


def _splits(goal: Goal, *, may_induct: bool) -> Iterator[Split]:
    t, context = goal
    if word_of(t) not in ("le", "lt", "eq"):
        return
    relation, (low, high) = head_of(t), arguments(t)
    if word_of(t) == "eq":
        yield Split("the other direction is proved", [Goal(low <= high, context), Goal(high <= low, context)])
    else:
        yield from _of_sides(partial(App, relation), low, high, goal)
    yield from _inside_both(relation, low, high, goal)
    if may_induct and not bulky(t) and MASS not in t.free:
        yield from _inductions(goal)


def _of_sides(
    compare: Callable[[tuple[Term, Term]], Term], low: Term, high: Term, goal: Goal
) -> Iterator[Split]:
    def both(way: str, *pairs: tuple[Term, Term]) -> Split:
        return Split(way, [Goal(compare(pair), goal.context) for pair in pairs])

    if word_of(low) == "larger":
        yield both("the other bound is proved", *((x, high) for x in arguments(low)))
    if word_of(high) == "smaller":
        yield both("the other bound is proved", *((low, x) for x in arguments(high)))
    if word_of(low) in ("abs", "sup_norm"):
        x = (f := arguments(low)[0])(*_points(f, goal))
        yield both("the bound from the other side is proved", (x, high), (_negated(x), high))


def _negated(t: Term) -> Term:
    match t:
        case App(Primitive("add"), (x, App(Primitive("mul"), (Num(sign), y)))) if sign == -1:
            return y - x
    return -t


def _points(f: Term, goal: Goal) -> list[Var]:
    first = eigenvariable(REAL, goal.formula, goal.context).name
    return [Var(f"{first}_{len(goal.formula.free)}_{i}", axis) for i, axis in enumerate(f.sort.axes)]


def _inside_both(relation: Term, low: Term, high: Term, goal: Goal) -> Iterator[Split]:
    """What is inside two sides that differ in one place."""
    if word_of(low) not in _RISING or head_of(low) is not head_of(high):
        return
    differing = [(x, y) for x, y in zip(arguments(low), arguments(high), strict=False) if not is_same(x, y)]
    if len(differing) != 1 or (word_of(low) in _OVER_POINTS and differing[0][0] is not arguments(low)[-1]):
        return
    (x, y), context = differing[0], goal.context
    points = _points(x, goal)
    if word_of(low) == "range_sum":
        context = context.assuming(NAT(points[0])).assuming(points[0] < arguments(low)[0])
    way = "that compares the sides term by term" if points else ""
    yield Split(way, [Goal(relation(x(*points), y(*points)), context)])


def _inductions(goal: Goal) -> Iterator[Split]:
    """Down to a natural number from its bound, or up to it from 0. The hypotheses keep speaking of itself."""
    t, context = goal
    anywhere = sorted((x for x in t.free - context.fixed if x.sort.is_finite), key=lambda x: x.name)
    sequences = (u for u in subterms(t) if isinstance(head_of(u), Var) or word_of(u) == "range_sum")
    indices = {n for u in sequences for i in arguments(u) if i.sort == REAL for n in i.free}
    k = eigenvariable(REAL, t, context)
    for n in (n for n in reversed(context.naturals) if isinstance(n, Var) and n in indices):
        holds, tops = abstract([n], t), [top for top, _ in assumed_bounds(n, -1, context) if top.free]
        ways = [*((top, top, k + 1, k) for top in tops[-1:]), (Num(0), n, k, k + 1)]
        for first, end, known, wanted in ways:
            inner = context.assuming(NAT(k)).assuming(k < end)
            step = Goal(holds(wanted), inner.assuming(bind("forall", anywhere, holds(known))))
            yield Split(
                "that is the step of an induction, whose first case is proved",
                [Goal(holds(first), context), step],
                True,
            )
