"""The distributions of one policy, step by step. One pass forwards serves every pair at once."""

from fractions import Fraction
from functools import lru_cache
from typing import Any

import numpy as np

from fqi_verify.coverage.evidence import OutOfWork
from fqi_verify.coverage.ranking import RANKED, Ranking, Row
from fqi_verify.coverage.targets import HUGE
from fqi_verify.mdp.model import Model
from fqi_verify.mdp.numbers import Array, Numbers, read_entries
from fqi_verify.mdp.policies import Schedule
from fqi_verify.mdp.rows import Rows

LOST = Fraction(1, 10**280)
"""More than all the mass that a walk in floats loses to underflow, or gains by keeping its support."""

_LEAST = 1e-305
_EXACT_WORK = 300_000
_CANDIDATES = 64


class Walk:
    """`mass` is the law of the state at `step`: exact, or in floats within `error`, with exact support."""

    def __init__(self, model: Model, schedule: Schedule, exact: bool) -> None:
        self.model, self.rules, self.exact = model, schedule.rules, exact
        self.mass, self.step, self.work = model.d0.view(exact), 0, 0
        P = model.P
        sources = np.bincount(P.columns, minlength=model.states)[~model.terminal]
        longest = int(np.diff(P.starts).max() + sources.max()) + model.actions
        self._step_error = 0 if exact else Fraction(longest + 16, 2**52)
        self._moves = lru_cache(maxsize=1)(self._moves_under)

    @property
    def rule(self) -> Rows:
        return self.rules[min(self.step, len(self.rules) - 1)]

    @property
    def error(self) -> Fraction:
        """A bound on the relative error of `pairs`, and of a sum of its entries or over its steps."""
        return Fraction(0) if self.exact else (self.step + 2) * self._step_error + Fraction(256, 2**52)

    def pairs(self) -> tuple[Array, Array]:
        """Return the active pairs that have mass at this step, as s * actions + a, and their masses."""
        rule = self.rule
        pairs = rule.owners * self.model.actions + rule.columns
        kept = np.flatnonzero((self.mass != 0)[rule.owners] & self.model.active.ravel()[pairs])
        return pairs[kept], self.mass[rule.owners[kept]] * rule.view(self.exact)[kept]

    def _moves_under(self, rule: Rows) -> tuple[Any, Any]:
        from scipy import sparse

        rows, size = self.model.P.take(rule.owners * self.model.actions + rule.columns), self.model.states
        layout = rows.columns, rows.starts[rule.starts]
        chances = rows.floats * rule.floats[rows.owners]
        return tuple(
            sparse.csc_array((x, *layout), shape=(size, size)) for x in (chances, np.ones(len(chances)))
        )

    def advance(self) -> None:
        """Take a step. An exact walk raises `OutOfWork` when its numbers grow too long."""
        if self.exact:
            rule, P, following = self.rule, self.model.P, np.zeros(len(self.mass), dtype=object)
            self.work += 20 + len(self.mass) // 20
            for state in np.flatnonzero(self.mass).tolist():
                for action, share in zip(rule.support(state).tolist(), rule.row(state), strict=True):
                    row, mass = state * self.model.actions + action, self.mass[state] * share
                    self.work += len(P.support(row)) * (1 + mass.denominator.bit_length() // 300) ** 2 + 3
                    if self.work > _EXACT_WORK:
                        raise OutOfWork
                    for successor, chance in zip(P.support(row).tolist(), P.row(row), strict=True):
                        following[successor] += mass * chance
        else:
            chances, links = self._moves(self.rule)
            following = chances @ self.mass
            following[self.model.terminal] = 0  # That mass is gone, and its long sum is the least accurate.
            if following.min() < _LEAST:
                following = np.maximum(following, _LEAST * (links @ self.mass > 0))
        self.mass, self.step = following, self.step + 1

    def start(self) -> Numbers:
        """Return `mass` as a start distribution. In floats it is lowered, so that it sums to at most 1."""
        return read_entries(self.mass.tolist() if self.exact else self.mass * float(1 - 2 * self.error), str)


def ranked(masses: Array, mu: Numbers | None, error: Fraction) -> Ranking:
    """Rank the pairs by `masses[s, a]`, known within `error` and `LOST`, over mu if it is given."""
    rough = masses.astype(float)
    data = np.ones(masses.shape) if mu is None else mu.floats
    ratios = np.where((data > 0) & (masses != 0), rough / np.maximum(data, 1 / HUGE), -1).ravel()
    order = np.argsort(-ratios, kind="stable")[: np.count_nonzero(ratios >= 0)]
    # Floats can misorder only near ties, and numbers that are too small for them.
    sure = data.ravel()[order] >= 1 / HUGE
    count = len(order) if masses.dtype == object else _CANDIDATES * RANKED
    listed = np.concatenate([order[:count], order[count:][~sure[count:]]])
    lost, groups = LOST if error else Fraction(0), dict[tuple[int, Fraction, Fraction], list[int]]()
    for state, action in zip(*(index.tolist() for index in np.divmod(listed, masses.shape[1])), strict=True):
        mass, share = Fraction(masses[state, action]), Fraction(1) if mu is None else mu.at(state, action)
        ends = max(mass * (1 - error) - lost, Fraction(0)) / share, (mass * (1 + error) + lost) / share
        groups.setdefault((state, *ends), []).append(action)
    others = ratios[order[count:][sure[count:]]]
    rest = (
        Fraction(float(others.max())) * (1 + 2 * error) + lost * Fraction(2 * HUGE)
        if len(others)
        else Fraction(0)
    )
    return Ranking.of([Row(state, tuple(actions), *ends) for (state, *ends), actions in groups.items()], rest)
