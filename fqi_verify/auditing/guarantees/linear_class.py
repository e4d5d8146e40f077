"""The span of a model's features, in the basis that the proved bounds speak of, and how well it fits the MDP.

In that basis each function is 1 at an anchor pair of its own, and 0 at the other anchors. Floats choose the
anchors, and any choice is sound. All the rest is exact.
"""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np
from flint import fmpq, fmpq_mat

from fqi_verify.mdp import Model
from fqi_verify.mdp.numbers import Array

_ENTRIES = 200_000  # of exact predictions that are held at once


@dataclass(frozen=True, eq=False)
class Span:
    """The pair `pairs[j]` has the features `basis[kinds[j]]`. Pairs are numbered s * actions + a."""

    pairs: Array
    kinds: Array
    basis: Array
    anchors: Array

    @property
    def dimension(self) -> int:
        return len(self.anchors)

    @property
    def leverage(self) -> Fraction:
        """The largest l1 norm of the features of a pair."""
        return _fraction(abs(self.basis).sum(axis=1, initial=fmpq(0)).max())

    @cached_property
    def floats(self) -> Array:
        return self.basis.astype(float)


def span(model: Model) -> Span:
    from scipy.linalg import qr

    pairs = np.flatnonzero(model.active)
    table = model.features.codes.reshape(model.active.size, -1)[pairs]
    _, first, kinds = np.unique(table, axis=0, return_index=True, return_inverse=True)
    rough = model.features.floats.reshape(model.active.size, -1)[pairs[first]]
    # Pivoting prefers anchors that span a large volume, which keeps the leverage small.
    order = qr((rough / np.maximum(abs(rough).max(axis=0), 1e-300)).T, mode="r", pivoting=True)[1]
    exact = model.features.exact.reshape(model.active.size, -1)[pairs[first[order]]]
    echelon, rank = fmpq_mat(*exact.T.shape, list(map(_fmpq, exact.T.flat))).rref()
    functions = np.array(echelon.entries(), dtype=object).reshape(exact.T.shape)[:rank]
    pivots = np.array([next(j for j, x in enumerate(row) if x) for row in functions], dtype=int)
    return Span(pairs, kinds.ravel(), functions.T[np.argsort(order)], pairs[first[order[pivots]]])


def misfit(model: Model, features: Span, top: Fraction) -> Fraction:
    """A bound on how far T f lies from the span, for a linear f within `top`: 0 in a linear MDP.

    It is the most, over pairs, by which the features mispredict r, plus gamma * top times the same of the row
    of P in l1. A next state at which every feature is 0 has no value, so it does not count.
    """
    featured = features.pairs[np.asarray(features.basis.astype(bool).any(axis=1))[features.kinds]]
    counts = np.isin(np.arange(model.states), featured // model.actions)
    weight, rewards = _fmpq(model.gamma * top), model.r.exact.ravel()

    def outcomes(pair: int) -> dict[int, fmpq]:
        """The reward, under the key -1, and the chance of each next state in the same units."""
        found = {-1: _fmpq(rewards[pair])}
        for state, chance in zip(model.P.support(pair).tolist(), model.P.row(pair), strict=True):
            if counts[state]:
                found[state] = found.get(state, 0) + weight * _fmpq(chance)
        return found

    at_anchors = list(map(outcomes, features.anchors.tolist()))
    place = {key: j for j, key in enumerate({-1}.union(*at_anchors))}
    known = fmpq_mat(len(at_anchors), len(place), [row.get(key, 0) for row in at_anchors for key in place])
    by_kind = np.split(features.pairs[np.argsort(features.kinds)], np.cumsum(np.bincount(features.kinds)))
    worst, step = fmpq(0), max(_ENTRIES // len(place), 1)
    for start in range(0, len(features.basis), step):
        block = features.basis[start : start + step]
        predictions = (fmpq_mat(*block.shape, list(block.flat)) * known).tolist()
        for predicted, pairs in zip(predictions, by_kind[start : start + step], strict=False):
            size = sum(map(abs, predicted))
            for pair in pairs.tolist():
                guesses = (
                    (x, predicted[place[key]] if key in place else 0) for key, x in outcomes(pair).items()
                )
                worst = max(worst, size + sum(abs(x - guess) - abs(guess) for x, guess in guesses))
    return _fraction(worst)


def _fmpq(x: Fraction) -> fmpq:
    return fmpq(x.numerator, x.denominator)


def _fraction(x: fmpq) -> Fraction:
    return Fraction(int(x.p), int(x.q))
