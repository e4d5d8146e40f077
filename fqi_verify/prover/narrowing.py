"""From a comparison that stays open to a smaller one, in the terms in which it was written.

Nothing here proves a claim. A way to split a goal counts if short searches prove some of its parts, or if it
leaves one part that holds on examples.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from fqi_verify.inspection import arguments, head_of, name_of, opened, size_of, subterms, word_of
from fqi_verify.kernel import NAT, REAL, App, KernelError, Num, Primitive, Term, Var, abstract, bind, normal
from fqi_verify.language.denoting.experiment import MASS
from fqi_verify.language.meanings.definitions import size
from fqi_verify.language.statement import Statement
from fqi_verify.prover.auto.citing.instances import Citation
from fqi_verify.prover.auto.knowledge.context import Context
from fqi_verify.prover.auto.knowledge.facts import is_comparison, is_trivial
from fqi_verify.prover.auto.reductions.strategies import assumed_bounds, eigenvariable
from fqi_verify.prover.auto.terms.likeness import is_same
from fqi_verify.prover.auto.terms.words import bulky
from fqi_verify.prover.searches import Searches

PART, WHOLE = 500, 1500  # steps of search for one part, and for all
MAX_DEPTH, LARGE = 4, 100
INDUCTION = "that is the step of an induction, whose first case is proved"

_TOTALS = ("expect", "sum", "range_sum")
_EXTREMES = ("max", "largest", "smallest")
_RISING = ("sqrt", "exp", "log", "add", "mul", "larger", "smaller")


class Goal(NamedTuple):
    formula: Term
    context: Context


class Split(NamedTuple):
    """The parts give the goal, once its `first` case is proved. `way` says what is done if one is left."""

    way: str
    parts: Sequence[Goal]
    first: Goal | None = None
    is_guess: bool = True  # a part may be false though the goal is true


class Prober:
    """Short searches and examples for one claim. `restate` puts a goal in the terms of the facts."""

    def __init__(
        self, statement: Statement, hints: Sequence[Citation], restate: Callable[[Term], Term]
    ) -> None:
        self._searches, self.hints, self._restate = Searches(statement), hints, restate
        self.engine = self._searches.engine
        self.own = frozenset(x for variable in statement.variables for x in variable.parts)

    def proves(self, goal: Goal, work: float = PART) -> bool:
        self._searches.allowance = work
        with suppress(KernelError):
            return self._searches.plan(self._restate(goal.formula), goal.context, self.hints) is not None
        return False

    def seems(self, goal: Goal) -> bool | None:
        """None if the examples cannot tell."""
        self.engine.allowance = PART
        return self.engine.oracle.holds(*goal, insist=True)


def narrowed(goal: Goal, prober: Prober, can_write: Callable[[Goal], bool]) -> list[tuple[Goal, str]]:
    """Ever smaller open goals, each with the way to it from the last. One that seems false is not split."""
    taken: list[tuple[Goal, str]] = []
    end = prober.engine.work + WHOLE
    while len(taken) < MAX_DEPTH and is_comparison(goal.formula) and prober.seems(goal) is not False:
        for split in _splits(goal, prober.own, may_induct=all(way != INDUCTION for _, way in taken)):
            if prober.engine.work < end and (left := _left(split, prober)) and can_write(left):
                taken.append((goal := left, split.way))
                break
        else:
            break
    return taken


def _left(split: Split, prober: Prober) -> Goal | None:
    """The one part that stays open."""
    opinions = [prober.seems(part) for part in split.parts]
    is_untried = None in opinions and split.way != INDUCTION  # Few examples are long enough for a late step.
    if False in opinions or (split.is_guess and (is_untried or any(map(_has_room, split.parts)))):
        return None
    if split.first and (prober.seems(split.first) is False or not prober.proves(split.first)):
        return None
    left = [part for part in split.parts if len(split.parts) == 1 or not prober.proves(part)]
    return left[0] if len(left) == 1 else None


def _has_room(goal: Goal) -> bool:
    """Examples are small, so they say nothing of a bound with a large constant."""
    return any(isinstance(t, Num) and abs(t.value) > LARGE for t in subterms(goal.formula))


def _splits(goal: Goal, own: Set[Var], *, may_induct: bool) -> Iterator[Split]:
    t, context = goal
    if word_of(t) not in ("le", "lt", "eq"):
        return
    relation, (low, high) = head_of(t), arguments(t)
    if word_of(t) == "eq":
        both = [Goal(low <= high, context), Goal(high <= low, context)]
        yield Split("the other direction is proved", both, is_guess=False)
    else:
        yield from _of_sides(partial(App, relation), low, high, goal)
    yield from _inside_both(relation, low, high, goal)
    yield from _term_by_term(goal)
    if may_induct and not bulky(t) and MASS not in t.free:
        yield from _inductions(goal, own)


def _of_sides(
    compare: Callable[[tuple[Term, Term]], Term], low: Term, high: Term, goal: Goal
) -> Iterator[Split]:
    def both(way: str, *pairs: tuple[Term, Term]) -> Split:
        return Split(way, [Goal(compare(pair), goal.context) for pair in pairs], is_guess=False)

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
    taken = {x.name for x in goal.formula.free | goal.context.fixed}
    names = (name for i in itertools.count() if (name := f"~point{i}") not in taken)
    return [Var(name, axis) for axis, name in zip(f.sort.axes, names, strict=False)]


def _inside_both(relation: Term, low: Term, high: Term, goal: Goal) -> Iterator[Split]:
    """What is inside two sides that differ in one place."""
    if word_of(low) not in _RISING or head_of(low) is not head_of(high):
        return
    differing = [(x, y) for x, y in zip(arguments(low), arguments(high), strict=False) if not is_same(x, y)]
    if len(differing) == 1:
        yield Split("", [Goal(relation(*differing[0]), goal.context)])


def _term_by_term(goal: Goal) -> Iterator[Split]:
    """The sums, means or maxima of one kind give way to their terms, and their number to 1."""
    t, context = goal
    if any(word_of(u) == "sum" and not _is_size(u) for side in arguments(t) for u in _linear(side)):
        t = head_of(t)(*map(_without_means, arguments(t)))
    kinds: dict[tuple[Term, ...], list[Term]] = {}
    for u in (u for side in arguments(t) for u in _linear(side) if word_of(u) in (*_TOTALS, *_EXTREMES)):
        kinds.setdefault((head_of(u), *arguments(u)[:-1]), []).append(u)
    for (head, *fixed), wholes in kinds.items():
        word, inner, empty = name_of(head), context, None
        if all(map(_is_size, wholes)) or (word in _EXTREMES and wholes[1:] and (*wholes,) != arguments(t)):
            continue
        points = _points(arguments(wholes[0])[-1], goal)
        count = fixed[0] if word == "range_sum" else size(points[0].sort) if word == "sum" else None
        if word == "range_sum":
            inner = context.assuming(NAT(points[0])).assuming(points[0] < fixed[0])
            empty = Goal(t, context.assuming(fixed[0] <= 0))
        terms = {u: arguments(u)[-1](*points) for u in wholes} | ({} if count is None else {count: Num(1)})
        if count is None or all(_is_multiple(side, terms.keys()) for side in arguments(t)):
            sides = (_share(side, terms) for side in arguments(t))
            yield Split("that compares the sides term by term", [Goal(head_of(t)(*sides), inner)], empty)


def _without_means(t: Term) -> Term:
    if word_of(t) in ("add", "mul"):
        return head_of(t)(*map(_without_means, arguments(t)))
    return opened(t) if word_of(t) == "expect" else t


def _is_size(t: Term) -> bool:
    return word_of(t) == "sum" and not t.free


def _linear(t: Term) -> Iterator[Term]:
    """The terms that it adds and multiplies."""
    yield t
    for part in arguments(t) if word_of(t) in ("add", "mul") else ():
        yield from _linear(part)


def _is_multiple(t: Term, wholes: Set[Term]) -> bool:
    """Whether each of its terms has one of these as a factor. Small examples cannot share out others."""
    combine = {"add": all, "mul": any}.get(word_of(t))
    return (
        t in wholes or t is Num(0) or bool(combine and combine(_is_multiple(x, wholes) for x in arguments(t)))
    )


def _share(t: Term, terms: Mapping[Term, Term]) -> Term:
    """With one factor of each product replaced."""
    if t in terms or terms.keys().isdisjoint(_linear(t)):
        return terms.get(t, t)
    x, y = arguments(t)
    if word_of(t) == "add":
        return _share(x, terms) + _share(y, terms)
    is_second = _is_multiple(y, terms.keys()) or terms.keys().isdisjoint(_linear(x))
    return _times(x, _share(y, terms)) if is_second else _times(_share(x, terms), y)


def _inductions(goal: Goal, own: Set[Var]) -> Iterator[Split]:
    """Down to a natural number from its bound, or up to it. The hypotheses keep speaking of itself.

    Where it only counts the terms of sums, the step would say no less than the goal. It is then taken to be
    what one more term adds to each side.
    """
    t, context = goal
    anywhere = sorted((x for x in t.free - context.fixed if x.sort.is_finite), key=lambda x: x.name)
    read = (i for u in subterms(t) if isinstance(head_of(u), Var) for i in arguments(u) if i.sort == REAL)
    indices, k = {n for i in read for n in i.free}, eigenvariable(REAL, t, context)
    for n in (n for n in reversed(context.naturals) if isinstance(n, Var) and n in t.free):
        holds, tops = abstract([n], t), [bound for bound in assumed_bounds(n, -1, context) if bound[0].free]
        natural = context.assuming(NAT(k))
        # An index that the proof has fixed is not shown, so the step runs up to its bound.
        ends = [k + 1 < top if is_strict else k < top for top, is_strict in tops[-1:] if n not in own]
        rising = natural.assuming(ends[0] if ends else k < n)
        if counts := [arguments(u)[0] for u in subterms(t) if _counts_with(u, n)]:
            added = head_of(t)(*(_folded(_added(side, n, k)) for side in arguments(t)))
            empty = normal(n - counts[0])
            start = Num(0) if is_trivial(empty <= 0) else empty
            for first in (start, normal(start + 1)):
                if all(is_trivial(abstract([n], count)(first) >= 0) for count in counts):
                    step = Goal(added, rising if first is Num(0) else rising.assuming(first <= k))
                    yield Split(INDUCTION, [step], Goal(_folded(holds(first)), context))
        ways = [
            *((top, natural.assuming(k < top), k + 1, k) for top, _ in tops[-1:]),
            (Num(0), rising, k, k + 1),
        ]
        for low, is_strict in assumed_bounds(n, 1, context)[-1:]:
            if (start := normal(low + int(is_strict))) is not Num(0):
                ways.append((start, rising.assuming(start <= k), k, k + 1))
        for first, inner, known, wanted in ways * (n in indices):
            step = Goal(_folded(holds(wanted)), inner.assuming(bind("forall", anywhere, holds(known))))
            yield Split(INDUCTION, [step], Goal(holds(first), context), is_guess=False)


def _counts_with(t: Term, n: Var) -> bool:
    """Whether it is a sum that gains one term as n grows by one."""
    if word_of(t) != "range_sum" or t.loose or n in arguments(t)[1].free:
        return False
    return n not in normal(arguments(t)[0] - n).free


def _added(t: Term, n: Var, k: Term) -> Term:
    """How much it grows as n goes from k to k + 1."""
    word, parts = word_of(t), arguments(t)
    if t is n or n not in t.free:
        return Num(int(t is n))
    if _counts_with(t, n):
        return parts[1](_folded(abstract([n], parts[0])(k)))
    if word == "add":
        x, y = (_added(part, n, k) for part in parts)
        return y if x is Num(0) else x if y is Num(0) else x + y
    if word == "mul" and not all(n in part.free for part in parts):
        return _times(*(_added(part, n, k) if n in part.free else part for part in parts))
    return abstract([n], t)(k + 1) - abstract([n], t)(k)


def _times(x: Term, y: Term) -> Term:
    return _negated(y) if x is Num(-1) else y if x is Num(1) else x if y is Num(1) else x * y


def _folded(t: Term) -> Term:
    """With k + 2 for k + 1 + 1, k for m + (k - m), and 0 for an empty sum."""
    if word_of(t) == "add" and _is_index(t) and size_of(plain := normal(t)) < size_of(t):
        return plain
    if word_of(t) == "range_sum" and not t.loose and normal(arguments(t)[0]) is Num(0):
        return Num(0)
    return head_of(t)(*map(_folded, arguments(t))) if isinstance(t, App) else t


def _is_index(t: Term) -> bool:
    if word_of(t) == "add" or (word_of(t) == "mul" and arguments(t)[0] is Num(-1)):
        return all(map(_is_index, arguments(t)))
    return isinstance(t, Var) or (isinstance(t, Num) and abs(t.value) <= 2)
