"""Quantifiers, optima and listings over a sort, and the integer part.

Each is tried at some values of the sort, which for a finite one are all. For an infinite one, floats take
what those show as a guess. Exact arithmetic takes only a counterexample, and `settling` must do the rest.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, partial
from math import prod

import numpy as np

from fqi_verify.evaluation.closures import Builtin
from fqi_verify.evaluation.meanings import samples, sequences
from fqi_verify.evaluation.meanings.grounding import Evaluate, TooLong, is_exactly
from fqi_verify.evaluation.meanings.settling import Question, has_settler
from fqi_verify.evaluation.meanings.spaces import Space, at_each
from fqi_verify.evaluation.numbers.arithmetic import Array, Undecided
from fqi_verify.evaluation.values import Far, Table, Value, data_of, depth_of, number, row
from fqi_verify.evaluation.walk import Walk
from fqi_verify.inspection import loose_variables
from fqi_verify.kernel import (
    BOOL,
    REAL,
    App,
    Bound,
    KernelError,
    Lam,
    Primitive,
    Term,
    Var,
    lam,
    unfold,
    unused,
)
from fqi_verify.language.kinds import Number
from fqi_verify.language.meanings import definitions as defs
from fqi_verify.language.meanings import optima

MAX_CELLS = 200  # the values of the variables bound further out, at each of which a question is settled anew
_WHOLE_IN_FLOATS = 2.0**50


def native(t: App, evaluate: samples.Evaluate) -> tuple[Builtin, tuple[Term, ...]] | None:
    """See `operations.native`."""
    if is_exactly(t, optima.floor):
        return Builtin(_floor, 1), t.args
    is_universal = isinstance(t.head, Primitive) and t.head.name == "forall" and not t.head.over.is_finite
    if is_universal or is_exactly(t, defs.always):
        run: Callable[..., Value] = _Over.universal
        own = t.args
    elif found := next((d for d in _OPTIMA if is_exactly(t, d)), None):
        run, own = _OPTIMA[found], t.args[: found.arity]
    else:
        return None
    if own[0].sort.axes[0].result == BOOL:  # No sort of the language has such values.
        return None
    outer = sorted({x for part in own for x in loose_variables(part)}, key=lambda x: x.index)
    over = _Over(t.head, own, tuple(outer), lambda walk, part: evaluate(walk, part, ()))

    def whole(walk: Walk, *values: Value) -> Value:
        functions, bound = values[: len(own)], values[len(own) : len(own) + len(outer)]
        return walk.apply(run(over, walk, bound, *functions), *values[len(own) + len(outer) :])

    return Builtin(whole, len(t.args) + len(outer)), (*own, *outer, *t.args[len(own) :])


def _floor(walk: Walk, x: Value) -> Array:
    whole = walk.arithmetic.floor(number(x))
    known = np.abs(whole) < _WHOLE_IN_FLOATS
    return walk.arithmetic.blur(walk.arithmetic.integers(np.where(known, whole, 0).astype(int)), known)


@dataclass(frozen=True)
class _Over:
    """A binder with its functions. They may mention the variables `outer`, whose values are `bound`."""

    head: Term
    functions: tuple[Term, ...]
    outer: tuple[Bound, ...]
    evaluate: Evaluate

    @cached_property
    def variables(self) -> list[Var]:
        taken = list(frozenset().union(*(f.free for f in self.functions)))
        for x in self.outer:
            taken.append(unused(x.sort, taken, "#outer"))
        return taken[len(taken) - len(self.outer) :]

    @cached_property
    def closed(self) -> list[Term]:
        """The functions, with `variables` in the place of `outer`."""
        by_index = {x.index: y for x, y in zip(self.outer, self.variables, strict=True)}
        closed = list(self.functions)
        for index in range(max(by_index, default=-1) + 1):
            y = by_index.get(index, Var("#unused"))
            closed = [Lam(y.sort, f)(y) for f in closed]
        return closed

    @cached_property
    def claim(self) -> Term:
        """What a quantifier says of each value."""
        whole = unfold(self.head(*self.closed))
        assert isinstance(whole, App)
        return whole.args[0]

    @cached_property
    def space(self) -> Space:
        if len(self.functions) > 1 or self.head.sort.result != BOOL:
            return Space.of(self.closed[0])
        return Space.of(lam(self.claim.sort.axes, lambda x: ~self.claim(x)))

    def universal(self, walk: Walk, bound: Sequence[Value], p: Value) -> Array:
        space, truth, depth = self.space, np.zeros(1), depth_of(p)
        if space.sort == REAL and space.end == Number.NATURAL:
            truth = sequences.at_all_naturals(walk, p)
            if (
                truth.all()
                or Far in map(type, bound)
                or not (walk.arithmetic.is_approximate or has_settler())
            ):
                return truth
        truths = partial(at_each, walk, depth, p)
        tried = truths(space.tried(walk, depth, lambda probes: -truths(probes))).min(0)
        if space.is_finite or walk.arithmetic.is_approximate:
            return np.where(truth == 0, tried, truth)
        truth = np.where(truth == 0, np.minimum(tried, 0), truth)
        shape = self._shape(bound, truth)
        truth = np.broadcast_to(truth, shape).copy()
        for cell in map(tuple, np.argwhere(truth == 0)[:MAX_CELLS]):
            with suppress(Undecided, TooLong, KernelError):
                truth[cell] = self._question(walk, bound, shape, cell).is_universal(self.claim)
        return truth

    def optimum(self, walk: Walk, bound: Sequence[Value], member: Value, f: Value) -> list[Value]:
        """The fields of an `Optimum`, then the first probe that is best, and whether that is a maximiser."""
        a, space, depth = walk.arithmetic, self.space, max(depth_of(member), depth_of(f))

        def at(probes: Table) -> Sequence[Array]:
            return np.broadcast_arrays(*(at_each(walk, depth, g, probes) for g in (member, f)))

        def score(probes: Table) -> Array:
            """With no member among them, that of the one which is nearest to being one."""
            inside, values = at(probes)
            return np.where(inside.max(0) > 0, np.where(inside > 0, values, -np.inf), inside)

        probes = space.tried(walk, depth, score)
        inside, values = at(probes)
        some = inside.max(0)
        values = a.where(inside, values, np.take_along_axis(values, inside.argmax(0)[None], 0))
        top = a.largest(values)
        is_top = np.minimum(inside, a.le(top, values))
        first = (is_top >= 0).argmax(0)
        is_first = np.take_along_axis(is_top, first[None], 0)[0] > 0
        if space.is_finite or a.is_approximate:
            some = some if space.is_finite else np.maximum(some, 0)
            return [some, some, a.blur(top, some > 0), row(probes, first), is_first]
        shape = self._shape(bound, top)
        bounded, attained, known = np.zeros(shape), np.zeros(shape), np.zeros(shape, bool)
        value = np.broadcast_to(top, shape).copy()
        best = np.broadcast_to(np.where(some > 0, np.where(inside > 0, is_top, -2).argmax(0), -1), shape)
        for cell in np.ndindex(shape) if prod(shape) <= MAX_CELLS else ():
            with suppress(Undecided, TooLong, KernelError):
                question = self._question(walk, bound, shape, cell)
                found = question.optimum(
                    self.closed[0], self.closed[1], probes.data[best[cell]] if best[cell] >= 0 else None
                )
                bounded[cell], attained[cell], known[cell] = *found[:2], found.value is not None
                value[cell] = value[cell] if found.value is None else found.value[0]
        is_first = is_first & known & (a.le(value, top) > 0)
        return [bounded, attained, a.blur(value, known), row(probes, first), is_first]

    def maximiser(self, walk: Walk, bound: Sequence[Value], member: Value, f: Value) -> Value:
        *_, first, is_first = self.optimum(walk, bound, member, f)
        walk.arithmetic.insist(is_first)
        return first

    def listing(self, walk: Walk, *_: Value) -> Table:
        """Of a whole finite space."""
        space = self.space
        if not (space.is_finite and space.guard is self.closed[0]):
            raise Undecided("only a whole finite sort is listed")
        return space.probes(walk)

    def count(self, walk: Walk, *_: Value) -> Array:
        return walk.arithmetic.constant(Fraction(len(self.listing(walk).data)))

    def _shape(self, bound: Sequence[Value], like: Array) -> tuple[int, ...]:
        if not all(type(value) in (np.ndarray, Table) for value in bound):
            return like.shape
        shapes = (
            value.data.shape[len(value.axes) :] if type(value) is Table else value.shape for value in bound
        )
        return np.broadcast_shapes(like.shape, *shapes)

    def _question(
        self, walk: Walk, bound: Sequence[Value], shape: tuple[int, ...], cell: tuple[int, ...]
    ) -> Question:
        if any(type(value) not in (np.ndarray, Table) for value in bound):
            raise Undecided("a quantifier depends on a value that is no table")
        values = dict(walk.values)
        for x, value in zip(self.variables, bound, strict=True):
            data = data_of(value, len(shape) - 1)
            values[x] = np.broadcast_to(data, data.shape[: -len(shape)] + shape)[(..., *cell, None)]
        walk.spend(walk.arithmetic.max_cells // MAX_CELLS)
        return Question(Walk(walk.arithmetic, walk.sizes, values), self.evaluate, self.space)


def _field(position: int, over: _Over, *arguments: Value) -> Value:
    return over.optimum(*arguments)[position]


_OPTIMA: dict[defs.Definition, Callable[..., Value]] = {
    optima.has_supremum: partial(_field, 0),
    optima.has_maximum: partial(_field, 1),
    optima.supremum: partial(_field, 2),
    optima.maximiser: _Over.maximiser,
    optima.listing: _Over.listing,
    optima.member_count: _Over.count,
}
