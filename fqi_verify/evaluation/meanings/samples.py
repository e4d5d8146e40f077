"""The mean of a statistic of n independent draws: a sum over the vectors of counts, with multinomial weights.

Outcomes of mass 0 are left out, and outcomes that the statistic cannot tell apart are merged first.
"""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache
from math import prod
from typing import TypeAlias

import numpy as np

from fqi_verify.evaluation.numbers.arithmetic import Array, Undecided
from fqi_verify.evaluation.values import Table, Value, data_of, depth_of, number, tabled
from fqi_verify.evaluation.walk import Split, Walk
from fqi_verify.inspection import loose_indices
from fqi_verify.kernel import ITE, App, Bound, Defined, Lam, Num, Sort, Term
from fqi_verify.language.meanings.definitions import expect

Evaluate: TypeAlias = Callable[[Walk, Term, tuple[Value, ...]], Value]
Feature: TypeAlias = tuple[Term, tuple[Sort, ...]]  # g, and the binders round it, the innermost first

_CHUNK = 60_000  # cells of empirical distributions at a time, to stay in the cache
_WASTE = 10_000  # padding that costs less than a split of the batch


@lru_cache(maxsize=32)
def count_vectors(parts: int, most: int) -> Array:
    """The vectors of naturals with a sum up to `most`, as columns in order of their sum."""
    if parts == 1:
        return np.arange(most + 1)[None]
    if not parts:
        return np.zeros((0, 1), int)
    shorter = count_vectors(parts - 1, most)
    sums = shorter.sum(0)
    ends = np.searchsorted(sums, np.arange(most + 1), "right")
    column = np.arange(ends.sum()) - np.repeat(ends.cumsum() - ends, ends)
    return np.vstack([shorter[:, column], np.repeat(np.arange(most + 1), ends) - sums[column]])


def _features(statistic: Term) -> list[Feature] | None:
    """Each g such that the statistic uses expect(D, g), provided that it makes no other use of D."""
    if not isinstance(statistic, Lam):
        return None
    found: list[Feature] = []
    pending: list[Feature] = [(statistic.body, ())]
    seen = set()
    while pending:
        entry = t, binders = pending.pop()
        if entry in seen or len(binders) not in loose_indices(t):
            continue
        seen.add(entry)
        D = Bound(len(binders), statistic.domain)
        match t:
            case Lam(domain, body):
                pending.append((body, (domain, *binders)))
            case App(Defined("expect"), (nu, g)) if nu is D and t is expect(D, g):
                if any(i == len(binders) or not binders[i].is_finite for i in _up_to(g, len(binders))):
                    return None
                found.append((g, binders))
            case App(Defined(_, body), arguments) if D in arguments:
                pending.append((body(*arguments), binders))
            case App(head, arguments):
                pending += [(part, binders) for part in (head, *arguments)]
            case _:
                return None
    return found


def _up_to(t: Term, last: int) -> list[int]:
    return [i for i in loose_indices(t) if i <= last]


class Statistic:
    """What the term of a statistic says about it, beside its value."""

    def __init__(self, term: Term, evaluate: Evaluate) -> None:
        self._features, self._evaluate = _features(term), evaluate
        body = term.body if isinstance(term, Lam) else term
        self._is_indicator = isinstance(body, App) and body.head is ITE and body.args[1:] == (Num(1), Num(0))
        self._event = None
        if self._is_indicator and isinstance(term, Lam) and isinstance(body, App) and not term.loose:
            self._event = Lam(term.domain, body.args[0])

    def mean(self, walk: Walk, law: Table, n: Value, statistic: Value) -> Array:
        try:
            return self._by_counts(walk, law, n, statistic)
        except Undecided:
            if self._event is None or law.depth or depth_of(n):
                raise
            return walk.arithmetic.union(walk, self._event, law.data, number(n))

    def _by_counts(self, walk: Walk, law: Table, n: Value, statistic: Value) -> Array:
        sample = _Sample(walk, law, number(n), statistic)
        if self._features:
            walk.afford(len(sample.rows) ** 2)
        if self._features is not None:
            sample.merge([self._column(walk, sample.level, statistic.bound, *f) for f in self._features])
        return sample.mean(is_indicator=self._is_indicator)

    def _column(
        self, walk: Walk, level: int, outer: tuple[Value, ...], g: Term, binders: tuple[Sort, ...]
    ) -> Array:
        """The values of g, by outcome, then by the values of all the binders, then by instance."""

        def under(left: int, depth: int, bound: tuple[Value, ...]) -> Value:
            if not left:
                return self._evaluate(walk, g, bound)
            if left - 1 not in loose_indices(g):
                return under(left - 1, depth, (None, *bound))
            X = binders[left - 1]
            data, axes = walk.over(depth, walk.sizes[X], lambda x: under(left - 1, depth + 1, (x, *bound)))
            return tabled(np.moveaxis(data, 0, len(axes)), (*axes, X))

        data = under(len(binders), level, (None, *outer)).data
        return np.reshape(data, (prod(walk.sizes[X] for X in g.sort.axes), -1, data.shape[-1]))


class _Sample:
    """A law and a size for each cell: that is, for each instance and each value of the binders."""

    def __init__(self, walk: Walk, law: Table, n: Array, statistic: Value) -> None:
        self.walk, self.statistic, self.axes = walk, statistic, law.axes
        self.level = max(map(depth_of, (law, n, statistic)))
        data, rank = data_of(law, self.level), len(law.axes)
        self.sizes, self.n = data.shape[:rank], data_of(n, self.level)
        masses = data.reshape(-1, *data.shape[rank:])
        self.rows = np.flatnonzero(self._possible(masses).reshape(len(masses), -1).any(1))
        self.rows = self.rows if len(self.rows) else np.zeros(1, int)
        self.masses = masses[self.rows]

    def _possible(self, masses: Array) -> Array:
        return self.walk.arithmetic.eq(masses, self.walk.arithmetic.constant(Fraction(0))) <= 0

    def merge(self, columns: list[Array]) -> None:
        """Move the mass of each outcome to the first that agrees with it in every column."""
        a, count = self.walk.arithmetic, len(self.rows)
        same = np.ones((count, count, 1), bool)
        for column in columns:
            self.walk.spend(count * count * column.shape[1])
            same = same & (a.eq(column[self.rows, None], column[self.rows]) > 0).all(2)
        first = (same | np.eye(count, dtype=bool)[..., None]).argmax(0)
        moves = first[:, None] == np.arange(count)[:, None]
        moves = moves.reshape(count, count, *[1] * self.level, -1)
        self.masses = a.total(np.where(moves, self.masses[:, None], a.constant(Fraction(0))))

    def mean(self, *, is_indicator: bool) -> Array:
        a = self.walk.arithmetic
        self.shape = np.broadcast_shapes(self.masses.shape[1:], self.n.shape)
        masses = np.broadcast_to(self.masses, (len(self.rows), *self.shape)).reshape(len(self.rows), -1)
        possible = self._possible(masses)
        support = np.maximum(possible.sum(0), 1)
        order = np.argsort(~possible, axis=0, kind="stable")[: support.max()]
        masses, self.places = np.take_along_axis(masses, order, 0), self.rows[order]
        draws = np.maximum(np.broadcast_to(a.floor(self.n), self.shape).ravel(), 0)
        outcomes = np.where(np.isfinite(draws), 1.0, np.inf)
        for j in range(1, len(order)):
            outcomes = np.where(j < support, np.round(outcomes * (draws + j) / j), outcomes)
        known = outcomes <= a.max_outcomes
        if is_indicator and known.size == 1 and not known.all() and np.isfinite(draws).all():
            one = a.constant(Fraction(1))
            return a.probability(int(draws[0]), masses[:, 0], lambda c: a.eq(self._values(c[..., None]), one))
        draws, outcomes = np.where(known, draws, 0).astype(int), np.where(known, outcomes, 1).astype(int)
        by_instance = outcomes.reshape(-1, self.shape[-1]).max(0)
        if by_instance.max() * len(by_instance) > 2 * by_instance.sum() + _WASTE:
            # Within a group the sizes differ by less than a factor of 2, so no part is split again.
            raise Split(np.log2(np.maximum(by_instance, _WASTE // 2 // len(by_instance))).astype(int))
        return a.blur(self._sum(masses, draws, support, outcomes), known.reshape(self.shape))

    def _sum(self, masses: Array, draws: Array, support: Array, outcomes: Array) -> Array:
        a = self.walk.arithmetic
        step = max(_CHUNK // (prod(self.sizes) * max(len(draws), self.walk.batch)), 8)
        sizes = np.unique(support)
        groups = [(m, np.flatnonzero(support == m) if len(sizes) > 1 else slice(None)) for m in sizes]
        total = a.constant(Fraction(0))
        for start in range(0, outcomes.max(), step):
            which = np.arange(start, min(start + step, outcomes.max()))[:, None]
            counts = np.zeros((len(masses), len(which), len(draws)), int)
            for m, cells in groups:
                vectors = count_vectors(int(m) - 1, int(draws[cells].max()))
                counts[: m - 1, :, cells] = vectors.take(np.minimum(which, outcomes[cells] - 1), 1)
                counts[m - 1][:, cells] = draws[cells] - counts[: m - 1, :, cells].sum(0)
            weights = np.where(
                which < outcomes, a.multinomial(counts, masses[:, None]), a.constant(Fraction(0))
            )
            total = a.add(total, a.dot(weights.reshape(-1, *self.shape), self._values(counts)))
        return total

    def _values(self, counts: Array) -> Array:
        """The statistic at counts[outcome, sample, cell], by sample."""
        a, (_, length, cells) = self.walk.arithmetic, counts.shape
        self.walk.spend(prod(self.sizes) * length * max(cells // self.shape[-1], 1))
        spread = np.zeros((prod(self.sizes), length, cells), int)
        spread[self.places, :, np.arange(cells)] = counts.swapaxes(1, 2)
        data = a.mul(a.integers(spread.reshape(*self.sizes, length, *self.shape)), a.inverse(self.n))
        D = Table(data, self.axes)
        return self.walk.over(self.level, length, lambda _: self.walk.apply(self.statistic, D))[0]
