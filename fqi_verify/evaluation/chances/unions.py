"""A lower bound on the probability of a union of events of n draws, from its pairs.

Let X count the events that occur. As (X - k)(X - k - 1) >= 0 for every whole k, the union has probability at
least ((2k + 1) E X - E X^2) / (k (k + 1)). For k = 1 that is Bonferroni's inequality.

There can be 10^8 pairs, so they are counted by kind. An event has two indices, and its score at a draw is a
function of what each index sees of that draw. The law of a draw is a mixture of laws under which those two
views are independent. So the joint law of two scores follows from that of their two left views and that of
their two right views, and there are far fewer of those. Nothing about the law or the events is assumed.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from functools import cache
from itertools import product
from math import comb, gcd, lcm, prod
from typing import Any, TypeAlias

import numpy as np
from flint import fmpq, fmpz_mpoly_ctx

from fqi_verify.evaluation.chances.events import Means
from fqi_verify.evaluation.compiler import evaluate
from fqi_verify.evaluation.numbers import reals
from fqi_verify.evaluation.numbers.arithmetic import Array, Undecided
from fqi_verify.evaluation.numbers.palettes import distinct_rows, jointly, palette
from fqi_verify.evaluation.walk import Walk
from fqi_verify.kernel import App, Defined, Primitive, Term, Var, abstract
from fqi_verify.language.meanings.definitions import indicator

Law: TypeAlias = frozenset[tuple[tuple[int, ...], int]]  # a whole weight for each tuple of whole scores

_POINTWISE = frozenset(["add", "mul", "power", "inverse", "abs", "sqrt", "exp", "log"])
_MAX_CELLS = 5_000_000
_MAX_PRODUCTS = 500_000_000  # of machine integers. A longer integer counts as 100
_MAX_KINDS = 500_000  # pairs of kinds, times the cells of the joint law of each
_MAX_WORDS = 5_000_000  # in all the generating functions
_BITS = 64  # of the rational that replaces an irrational score


def at_least(walk: Walk, events: Means, law: Array, n: int) -> Any:
    """A rational that the probability of the union is not below. `law` is a distribution of rationals."""
    left, right, scores = _views(walk, events)
    weights = _whole(law.ravel())
    (firsts, by_left), (seconds, by_right) = distinct_rows(left.T), distinct_rows(right.T)
    _allow(len(firsts) * len(seconds), _MAX_CELLS)
    joint = np.zeros((len(firsts), len(seconds)), object)
    np.add.at(joint, (by_left, by_right), weights)
    # Proportional rows of the joint law make up one product in the mixture.
    scales = np.gcd.reduce(joint, 1)
    conditionals, group = distinct_rows(joint // np.maximum(scales, 1)[:, None])
    marginals = np.where(group == np.arange(len(conditionals))[:, None], scales, 0)
    lefts = _kinds(firsts.T, scores.shape[0], marginals)
    rights = _kinds(seconds.T, scores.shape[1], conditionals)
    _allow(len(lefts) * len(rights) * scores.size**2 * len(conditionals), _MAX_KINDS)
    chances = _Chances(n, strict=events.strict)
    mean = square = reals.ZERO
    for (one, pairs, singles), (other, more_pairs, more_singles) in product(lefts, rights):
        low, high = chances.of(_law(np.tensordot(one, other, (0, 0)), scores))
        mean += singles * more_singles * low
        square += pairs * more_pairs * high
    if not mean:
        return reals.ZERO
    k = max((square / mean).floor(), 1)
    return ((2 * k + 1) * mean - square) / (k * (k + 1))


def _allow(cost: int, limit: int) -> None:
    if cost > limit:
        raise Undecided("a union has too many kinds of events")


def _views(walk: Walk, events: Means) -> tuple[Array, Array, Array]:
    """Codes left[i, x] and right[j, x], and scores such that event (i, j) scores draw x by their entry.

    A score is rounded down and an event that fails its guard scores -1, which only makes events smaller.
    """
    allowed = indicator(events.guard)
    score = events.score * allowed + (allowed - 1)
    sides = events.indices[:-1], events.indices[-1:]
    if (parts := _parts(score, frozenset(sides[0]), frozenset(sides[1]))) is None:
        sides, parts = (events.indices, ()), {score: 0}
    draws = [walk.sizes[x.sort] for x in events.row]
    codes: list[Array] = []
    values: dict[Term, Array] = {}
    for side, indices in enumerate(sides):
        own = [part for part in parts if parts[part] == side]
        shape = (*(walk.sizes[x.sort] for x in indices), *draws, 1)
        _allow(prod(shape), _MAX_CELLS)
        found, columns = jointly([evaluate(walk, abstract([*indices, *events.row], t)).data for t in own])
        codes.append(np.broadcast_to(found, shape).reshape(-1, prod(draws)))
        values |= {t: np.expand_dims(column, 1 - side) for t, column in zip(own, columns, strict=True)}
    shape = tuple(int(side.max()) + 1 for side in codes)
    _allow(prod(shape) ** 2, _MAX_KINDS)

    @cache
    def value(t: Term) -> Array:
        if t in values:
            return values[t]
        assert isinstance(t, App)
        if isinstance(t.head, Defined):
            return value(t.head.body(*t.args))
        assert isinstance(t.head, Primitive)
        operation: Callable[..., Array] = getattr(walk.arithmetic, t.head.name)
        return operation(*map(value, t.args))

    rounded = np.frompyfunc(_rounded_down, 1, 1)(np.broadcast_to(value(score), shape))
    return codes[0], codes[1], _whole(rounded)


def _parts(score: Term, left: frozenset[Var], right: frozenset[Var]) -> dict[Term, int] | None:
    """Terms in the left indices (0) or in the right ones (1), which arithmetic combines into the score."""
    found: dict[Term, int] = {}
    pending, seen = [score], set()
    while pending:
        if (t := pending.pop()) in seen:
            continue
        seen.add(t)
        match t:
            case _ if not (t.free & left and t.free & right):
                found[t] = int(bool(t.free & right))
            case App(Defined(_, body), arguments):
                pending.append(body(*arguments))
            case App(Primitive(name), arguments) if name in _POINTWISE:
                pending += arguments
            case _:
                return None
    return found


def _rounded_down(x: reals.Real) -> Any:
    if type(x) is fmpq:
        return x
    if x is None or not abs(low := reals.enclosed(x).low) < 2**_BITS:
        raise Undecided("a score is not known")
    return fmpq((low * 2**_BITS).lower().floor().unique_fmpz(), 2**_BITS)


def _whole(rationals: Array) -> Array:
    """The same positive multiple of each, as Python's integers."""
    codes, values = palette(rationals)
    scale = lcm(*(int(x.q) for x in values))
    return np.broadcast_to(np.array([int((x * scale).p) for x in values], object)[codes], rationals.shape)


def _kinds(view: Array, codes: int, weights: Array) -> list[tuple[Array, int, int]]:
    """The distinct joint laws [group, code, code] of view[i] and view[j], under each row of `weights`.

    Each comes with the number of pairs (i, j) that have it, and the number of those in which i is j.
    """
    size, groups = len(view), len(weights)
    is_short = weights.sum() < 2**63
    _allow(groups * (size * codes) ** 2, _MAX_CELLS)
    _allow(groups * (size * codes) ** 2 * view.shape[1] * (1 if is_short else 100), _MAX_PRODUCTS)
    dtype = np.int64 if is_short else object
    seen = (view[:, None] == np.arange(codes)[:, None]).reshape(size * codes, -1).astype(int).astype(dtype)
    laws = np.stack([(seen * row) @ seen.T for row in weights.astype(dtype)])
    by_pair = laws.reshape(groups, size, codes, size, codes).transpose(1, 3, 0, 2, 4)
    kinds, which = distinct_rows(by_pair.reshape(size * size, -1))
    pairs, singles = (np.bincount(x, minlength=len(kinds)).tolist() for x in (which, which[:: size + 1]))
    return list(zip(kinds.astype(object).reshape(-1, groups, codes, codes), pairs, singles, strict=True))


def _law(weights: Array, scores: Array) -> Law:
    """Of two scores, from the weights of the codes [left, other left, right, other right]."""
    law = Counter[tuple[int, ...]]()
    for a, b, c, d in np.argwhere(weights):
        law[scores[a, c], scores[b, d]] += weights[a, b, c, d]
    return frozenset(law.items())


class _Chances:
    """Bounds on the probability that the sums of n draws of some scores are all positive."""

    def __init__(self, n: int, *, strict: bool) -> None:
        self.n, self.least, self.words = n, int(strict), 0
        self.of = cache(self._of)

    def _of(self, law: Law) -> tuple[Any, Any]:
        """Exact, unless the work allowed is spent."""
        weights = dict(law)
        total = sum(weights.values())
        if len(next(iter(weights))) == 1:
            return self._expanded(weights, total) or (reals.ZERO, reals.ONE)
        first, second = Counter[tuple[int, ...]](), Counter[tuple[int, ...]]()
        for (x, y), weight in law:
            first[x,] += weight
            second[y,] += weight
        one, other = self.of(frozenset(first.items())), self.of(frozenset(second.items()))
        if all(x == y for x, y in weights):
            return one
        if all(weights.get(x + y, 0) * total == first[x] * second[y] for x in first for y in second):
            return one[0] * other[0], one[1] * other[1]
        smaller = min(one[1], other[1])
        return (self._expanded(weights, total) if smaller else None) or (reals.ZERO, smaller)

    def _expanded(self, weights: dict[tuple[int, ...], int], total: int) -> tuple[Any, Any] | None:
        """By the n-th power of the generating function."""
        n, axes = self.n, list(zip(*weights, strict=True))
        lows = [min(axis) for axis in axes]
        steps = [gcd(*(x - min(axis) for x in axis)) or 1 for axis in axes]
        on_grid = prod(
            n * (max(axis) - min(axis)) // step + 1 for axis, step in zip(axes, steps, strict=True)
        )
        unit = gcd(*weights.values())
        words = min(on_grid, comb(n + len(weights) - 1, n)) * (20 + n * (total // unit).bit_length() // 64)
        if self.words + words > _MAX_WORDS:
            return None
        self.words += words
        terms = {
            tuple((x - low) // step for x, low, step in zip(point, lows, steps, strict=True)): weight // unit
            for point, weight in weights.items()
        }
        power = fmpz_mpoly_ctx.get(("x", len(axes))).from_dict(terms) ** n
        needed = [-((n * low - self.least) // step) for low, step in zip(lows, steps, strict=True)]
        hits = sum(c for at, c in power.terms() if all(x >= y for x, y in zip(at, needed, strict=True)))
        chance = fmpq(hits, (total // unit) ** n)
        return chance, chance
