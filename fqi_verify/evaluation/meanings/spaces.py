"""What a quantifier over a sort runs through, and the values at which it is tried."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from math import prod
from random import Random

import numpy as np

from fqi_verify.evaluation.numbers.arithmetic import Array, Undecided
from fqi_verify.evaluation.values import Table, Value, data_of, row
from fqi_verify.evaluation.walk import Walk
from fqi_verify.kernel import REAL, TRUE, App, Primitive, Sort, Term, Var, abstract
from fqi_verify.language.kinds import Bool, Dist, Element, Number, Scalar, Variable, function_of
from fqi_verify.language.meanings import definitions as defs
from fqi_verify.language.sorts import standing_fact

MAX_TABLES = 2**16
MAX_CORNERS = 64
_MIXTURES = 12
_SCALES = (0.5, 0.25, 0.1, 0.04, 0.015)
_STEPS = 3  # of a sequence that is tried. The last repeats.

_UNIT = 20
_REALS = [0, *(sign * x for x in (20, 10, 40, 5, 15, 60, 2, 200, 20_000) for sign in (1, -1))]  # in 1 / _UNIT
_WHOLES = [*range(9), 12, 20, 50]


@dataclass(frozen=True)
class Space:
    """The tables of a sort whose entries are `end`s. `guard` is the property of being one."""

    sort: Sort
    end: Scalar
    guard: Term

    @classmethod
    def of(cls, member: Term) -> Space:
        """The narrowest space outside which the connectives alone make a property false."""
        x = Var("#member", member.sort.axes[0])
        guards = ((end, guard) for end, guard in _guards(x) if guard is not TRUE)
        plain = Element(x.sort.result) if x.sort.result.is_finite else Number.REAL
        end, guard = next((g for g in guards if truth_without(g[1], member(x)) is False), (plain, TRUE))
        return cls(x.sort, end, abstract([x], guard))

    @property
    def is_finite(self) -> bool:
        return isinstance(self.end, Bool | Element) and all(axis.is_finite for axis in self.sort.axes)

    @property
    def mass_axes(self) -> int:
        return len(self.end.over) if isinstance(self.end, Dist) else 0

    def shape(self, sizes: Mapping[Sort, int], steps: int = _STEPS) -> tuple[int, ...]:
        if not all(axis == REAL or axis.is_finite for axis in self.sort.axes):
            raise Undecided("a quantifier ranges over functions of functions")
        return tuple(steps if axis == REAL else sizes[axis] for axis in self.sort.axes)

    def probes(self, walk: Walk) -> Table:
        """Some of its tables, or all if it is finite, as a sequence. The corners of a simplex come first."""
        shape, a = self.shape(walk.sizes), walk.arithmetic
        if isinstance(self.end, Bool | Element):
            base = walk.sizes[self.end.of] if isinstance(self.end, Element) else 2
            digits = _digits(base, prod(shape), MAX_TABLES if self.is_finite else MAX_CORNERS)
            if self.is_finite and len(digits) != base ** min(prod(shape), MAX_TABLES.bit_length()):
                raise Undecided("a quantifier ranges over too many tables")
            data = a.integers(digits) if self.sort.result == REAL else digits
        else:
            top, bottom = _fractions(self.end, shape, self.mass_axes)
            data = a.mul(a.integers(top), a.inverse(a.integers(bottom)))
        walk.afford(data.size)
        return Table(data.reshape(len(data), *shape, 1), (REAL, *self.sort.axes))

    def tried(self, walk: Walk, depth: int, score: Callable[[Table], Array]) -> Table:
        """The probes. Where numbers are only a guess, they close in on the value with the highest score."""
        start = probes = self.probes(walk)
        if walk.arithmetic.is_approximate and (self.mass_axes or self.end == Number.REAL):
            for scale in _SCALES:
                best = data_of(row(probes, np.nan_to_num(score(probes), nan=-np.inf).argmax(0)), depth)
                steps = data_of(start, depth) - (best if self.mass_axes else 0)
                probes = Table(np.concatenate([best[None], best + scale * steps]), start.axes)
        return probes


def at_each(walk: Walk, depth: int, f: Value, probes: Table) -> Array:
    """The values of f along a new first axis."""
    return walk.over(depth, len(probes.data), lambda i: walk.apply(f, row(probes, i)))[0]


def _guards(x: Var) -> Iterator[tuple[Scalar, Term]]:
    axes = x.sort.axes
    if x.sort.result != REAL or not all(axis == REAL or axis.is_finite for axis in axes):
        return
    if REAL not in axes:
        yield Bool(), defs.is_boolean(x)
    laws: list[tuple[tuple[Sort, ...], Scalar]] = [
        (axes[:n], Dist(axes[n:])) for n in range(len(axes)) if REAL not in axes[n:]
    ]
    laws += [(axes, Number.NATURAL), (axes, Number.INTEGER)]
    for indices, end in laws:
        variable = Variable(x.name, function_of(*indices, to=end))
        if variable.parts == (x,):
            yield end, standing_fact(variable, (TRUE, TRUE))


def _picker() -> Callable[[int], int]:
    """Of all that `Random` offers, only this stream is the same in every version of Python."""
    stream = Random(0).random
    return lambda count: int(stream() * count)


def _picked(count: int, rows: int, cells: int) -> Array:
    pick = _picker()
    return np.array([[pick(count) for _ in range(cells)] for _ in range(rows)], int)


@lru_cache(maxsize=64)
def _digits(base: int, cells: int, most: int) -> Array:
    """All lists of so many digits, in the order of a dictionary, or some of them if there are too many."""
    if (count := base ** min(cells, most.bit_length())) > most:
        return _picked(base, MAX_CORNERS, cells)
    return np.arange(count)[:, None] // base ** np.arange(cells)[::-1] % base


@lru_cache(maxsize=256)
def _fractions(end: Scalar, shape: tuple[int, ...], mass_axes: int) -> tuple[Array, Array]:
    """The numerators and the denominators of the probes, each as one flat row."""
    cells = prod(shape)
    if cells > MAX_TABLES // MAX_CORNERS:
        raise Undecided("a quantifier ranges over tables that are too large")
    if mass_axes:
        outcomes = prod(shape[-mass_axes:])
        corners = np.eye(outcomes, dtype=int)[_digits(outcomes, cells // outcomes, MAX_CORNERS)]
        mixtures = 1 + _picked(4, _MIXTURES, cells).reshape(_MIXTURES, -1, outcomes) ** 2
        top = np.concatenate([corners, np.ones_like(corners[:1]), mixtures])
        bottom = np.broadcast_to(top.sum(-1, keepdims=True), top.shape)
        return top.reshape(-1, cells), bottom.reshape(-1, cells)
    unit = _UNIT if end == Number.REAL else 1
    numbers = np.array(_REALS if unit > 1 else _WHOLES + [-n for n in _WHOLES[1:]] * (end == Number.INTEGER))
    if cells == 1:
        return numbers[:, None], np.array([[unit]])
    bits = _digits(2, cells, MAX_CORNERS // 2)[: MAX_CORNERS // 2]
    signs = [] if end == Number.NATURAL else [unit * (2 * bits - 1)]
    mixtures = numbers[_picked(len(numbers), _MIXTURES, cells)]
    return np.concatenate([unit * bits, *signs, mixtures]), np.array([[unit]])


def truth_without(guard: Term, formula: Term) -> bool | None:
    """The truth value that the connectives give a formula wherever `guard` is false, if they give it one."""
    if formula is guard:
        return False
    match formula:
        case App(Primitive("not"), (p,)):
            truth = truth_without(guard, p)
            return None if truth is None else not truth
        case App(Primitive("implies"), (p, q)):
            return truth_without(guard, ~p | q)
        case App(Primitive("and" | "or" as name), parts):
            truths, decisive = {truth_without(guard, part) for part in parts}, name == "or"
            return decisive if decisive in truths else None if None in truths else not decisive
    return None
