"""Ranges, recursion, and quantifiers over the natural numbers."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from fqi_verify.evaluation import far
from fqi_verify.evaluation.closures import Builtin, Function
from fqi_verify.evaluation.numbers.arithmetic import Array, Undecided
from fqi_verify.evaluation.values import (
    Far,
    Table,
    Value,
    aligned,
    axis,
    data_of,
    depth_of,
    is_tabular,
    number,
    row,
    stacked,
    tabled,
)
from fqi_verify.evaluation.walk import Walk
from fqi_verify.kernel import BOOL, REAL, Sort

_TRIED = 12  # elements of a sequence that may never become constant: one may be a counterexample
_FIXED_BY = (0, 1, 2, 4, 8, 16, 32)  # where a recursion is tested for a fixed point


def _below(walk: Walk, n: Value, f: Value) -> tuple[Array, Array, Array]:
    """The values f(i) along a first axis, whether i < n for each, and whether they are all that there are."""
    arithmetic = walk.arithmetic
    count = -arithmetic.floor(arithmetic.negative(number(n)))
    known = count <= walk.arithmetic.max_steps
    count = np.where(known, count, 0)
    length, level = int(max(count.max(), 1)), max(depth_of(n), depth_of(f))
    return walk.prefix(f, length, level)[0], axis(level, length) < count, known


def range_sum(walk: Walk, n: Value, f: Value) -> Array:
    values, inside, known = _below(walk, n, f)
    arithmetic = walk.arithmetic
    return arithmetic.blur(
        arithmetic.total(np.where(inside, values, arithmetic.constant(Fraction(0)))), known
    )


def all_below(walk: Walk, n: Value, p: Value) -> Array:
    truths, inside, known = _below(walk, n, p)
    return np.where(known, np.where(inside, truths, 1.0).min(0), 0.0)


def in_the_end(walk: Walk, sequence: Value) -> tuple[int, Value]:
    """An index, and a value that encloses every element from there on."""
    later = far.fresh(walk.arithmetic)
    tail = walk.apply(sequence, later)
    if later.probe.start > walk.arithmetic.max_steps:
        raise Undecided("a sequence becomes constant too late")
    return later.probe.start, tail


def _with_tail(walk: Walk, sequence: Value, start: int, tail: Value) -> Array:
    head: list[Array] = list(walk.prefix(sequence, start)[0]) if start else []
    return stacked([*head, data_of(tail, depth_of(sequence))])


def settled(walk: Walk, sequence: Value) -> Table:
    """A sequence of tables as one table, whose last element is every later one too."""
    if type(sequence) is Table:
        return sequence
    (start, tail), (_, other) = in_the_end(walk, sequence), in_the_end(walk, sequence)
    # One enclosure may hold elements that differ. The tail is constant if any two of its elements are equal.
    walk.arithmetic.insist(walk.arithmetic.eq(*aligned(tail, other)) > 0)
    return Table(_with_tail(walk, sequence, start, tail), (REAL, *getattr(tail, "axes", ())))


def at_all_naturals(walk: Walk, p: Value) -> Array:
    try:
        truths = _with_tail(walk, p, *in_the_end(walk, p))
    except Undecided:
        truths = np.zeros(1)[None]
    truth: Array = truths.min(0)
    return truth if truth.all() else np.minimum(truth, walk.prefix(p, _TRIED)[0].min(0))


class Recursion(Function):
    """x[0] = first and x[i + 1] = following(i, x[i]). Between the naturals it is a step function."""

    def __init__(self, sort: Sort, first: Value, following: Value, *, same_rule: bool) -> None:
        self.sort, self.following, self.elements = sort, following, [first]
        self.may_stop, self.stopped = same_rule and is_tabular(sort), False
        self.depth = max(depth_of(first), depth_of(following))

    def apply(self, walk: Walk, argument: Value) -> Value:
        if type(argument) is Far:
            last = self._fixed_point(walk) if argument.slope > 0 else 0
            return self._element(walk, far.index(walk.arithmetic, argument, last))
        floor = walk.arithmetic.floor(argument)
        if self.may_stop and (floor > walk.arithmetic.max_steps).any():
            self._element(walk, _FIXED_BY[-1])
        if self.stopped:
            floor = np.minimum(floor, len(self.elements) - 1)
        known = floor <= walk.arithmetic.max_steps
        index = np.where(known, np.fmax(floor, 0), 0).astype(int)
        needed, position = np.unique(index, return_inverse=True)
        elements = [self._element(walk, int(i)) for i in needed]
        return _select(walk, self.sort, elements, position.reshape(index.shape), known)

    def _element(self, walk: Walk, index: int) -> Value:
        while len(self.elements) <= index and not self.stopped:
            walk.spend(1)
            i = walk.arithmetic.integers(np.array([len(self.elements) - 1]))
            self.elements.append(walk.apply(self.following, i, self.elements[-1]))
            # A rule that ignores the index keeps for ever an element that it has once left as it is.
            self.stopped = self.may_stop and bool(np.equal(*aligned(*self.elements[-2:])).all())
        return self.elements[min(index, len(self.elements) - 1)]

    def _fixed_point(self, walk: Walk) -> int:
        """An index from which on the rule leaves the element as it is."""
        if self.sort.result == REAL and is_tabular(self.sort):
            for index in _FIXED_BY:
                later, element = far.fresh(walk.arithmetic), self._element(walk, index)
                same = walk.arithmetic.eq(*aligned(element, walk.apply(self.following, later, element)))
                if later.probe.start <= index and (same > 0).all():
                    return index
        raise Undecided("no argument shows that a recursion becomes constant")


def _select(walk: Walk, sort: Sort, options: list[Value], index: Array, known: Array) -> Value:
    """options[index], for values of any sort."""
    if len(options) == 1 and known.all():
        return options[0]
    if not is_tabular(sort):
        return _Selection(sort, options, index, known, max(map(depth_of, [index, *options])))
    *arrays, known = aligned(*options, known)
    chosen = data_of(row(Table(stacked(arrays), (REAL, *sort.axes)), index), depth_of(known))
    if sort.result == REAL:
        return tabled(walk.arithmetic.blur(chosen, known), sort.axes)
    walk.arithmetic.insist(known)
    return tabled(chosen * known if sort.result == BOOL else chosen, sort.axes)


@dataclass(eq=False)
class _Selection(Function):
    sort: Sort
    options: list[Value]
    index: Array
    known: Array
    depth: int

    def apply(self, walk: Walk, argument: Value) -> Value:
        values = [walk.apply(option, argument) for option in self.options]
        return _select(walk, self.sort.parts[1], values, self.index, self.known)


def recursion(sort: Sort, *, same_rule: bool) -> Builtin:
    return Builtin(lambda _, first, following: Recursion(sort, first, following, same_rule=same_rule), 2)
