"""Crossing 2^k steps at once, for small models that mix too slowly to be stepped through.

While one decision rule with matrix M stays best, u moves to M^K u, which squaring gives. The second
differences M^j (M - I)^2 u are means of (M - I)^2 u, so on the way no entry strays from its chord by more
than K^2/8 times the largest of those that its state can reach. That bounds the values passed over, and shows
that the rule does stay best.

Numbers are integers in units of 2^-512. Squaring doubles an error, so in 2^61 steps rounding costs under
2^-400, and under 2^-270 once multiplied by K^2. A rule may trail by 2^-200 a step. `_ERROR` covers all three.
"""

from fractions import Fraction
from typing import NamedTuple

import numpy as np

from fqi_verify.coverage.dynamics import Dynamics
from fqi_verify.coverage.evidence import Bounds, Budget, Leaps, Lower, Upper
from fqi_verify.coverage.targets import Targets
from fqi_verify.mdp.numbers import Array, scaled

MAX_STATES = 64
MAX_STEPS = 2**61
_BITS = 512
_TRAILING = 2 ** (_BITS - 200)
_ERROR = Fraction(1, 2**128)
_PRODUCT_COST = 400


class _Landing(NamedTuple):
    u: Array
    value: int
    highest: int
    """A bound on the values since the last landing."""


class Leaper:
    def __init__(self, dynamics: Dynamics, budget: Budget) -> None:
        P, n = dynamics.P, dynamics.size
        self.size, self.budget, self.states = n, budget, np.arange(n)
        table = np.zeros((len(P), n), dtype=object)
        np.add.at(table, (P.owners, P.columns), P.exact)
        self.P, self.d0 = scaled(table, 1 << _BITS).reshape(n, -1, n), scaled(dynamics.d0.exact, 1 << _BITS)
        self.reaches = np.eye(n, dtype=bool) | (table != 0).reshape(n, -1, n).any(axis=1)
        for _ in range(n.bit_length()):
            self.reaches = self.reaches @ self.reaches
        self.rule, self.powers = b"", [self.P[:, 0]]

    def start(self, targets: Targets, index: int) -> _Landing:
        states, heights = targets.vector(index)
        u = np.zeros(self.size, dtype=object)
        u[states] = (heights.astype(object) << _BITS) // int(heights.max())
        return _Landing(u, self.d0 @ u >> _BITS, self.d0 @ u >> _BITS)

    def leap(self, here: _Landing, power: int) -> _Landing | None:
        """Return where 2^power steps lead, or None if the best rule might change on the way."""
        self.budget.spend(60_000 + _PRODUCT_COST * self.P.size * (4 if power else 1))
        u, q = here.u, self.P @ here.u >> _BITS
        if not power:
            value = self.d0 @ q.max(axis=1) >> _BITS
            return _Landing(q.max(axis=1), value, value)
        rule = q.argmax(axis=1)
        far = self._power(rule, power) @ u >> _BITS
        second = q.max(axis=1)
        bend = np.abs((self.powers[0] @ second >> _BITS) - 2 * second + u)
        stray = np.where(self.reaches, bend, 0).max(axis=1) << 2 * power >> 3
        others = self.P - self.powers[0][:, None]
        if (np.maximum(others @ u, others @ far) + np.abs(others) @ stray >> _BITS).max() > _TRAILING:
            return None
        value = self.d0 @ far >> _BITS
        return _Landing(far, value, max(here.value, value) + (self.d0 @ stray >> _BITS))

    def _power(self, rule: Array, power: int) -> Array:
        if rule.tobytes() != self.rule:
            self.rule, self.powers = rule.tobytes(), [self.P[self.states, rule]]
        while len(self.powers) <= power:
            self.budget.spend(_PRODUCT_COST * self.size**3)
            self.powers.append(self.powers[-1] @ self.powers[-1] >> _BITS)
        return self.powers[power]

    def follow(
        self, targets: Targets, index: int, plan: Leaps, horizon: int | None
    ) -> tuple[Lower, Upper] | None:
        """Return the value where a plan ends and a bound on all steps, or None if a leap of it is unsound."""
        here = self.start(targets, index)
        head = here.highest
        for power in plan.powers:
            there = self.leap(here, power) if plan.step <= MAX_STEPS else None
            if there is None:
                return None
            here, head = there, max(head, there.highest)
        weight = targets.weight(index)
        later = Fraction(0) if plan.step == horizon else min(_fraction(here.u.max()) + _ERROR, Fraction(1))
        lower = Lower(max(_fraction(here.value) - _ERROR, Fraction(0)) * weight, plan)
        return lower, Upper(
            min(max(_fraction(head) + _ERROR, later), Fraction(1)) * weight, later * weight, plan
        )

    def search(
        self, targets: Targets, index: int, bar: Fraction, tolerance: float, horizon: int | None
    ) -> Bounds | None:
        """Return bounds on a target, close only above `bar`. Rough passes first find how high it goes."""
        best, top = int(bar / targets.weight(index) * 2**_BITS), Leaps(())
        last = MAX_STEPS if horizon is None else min(horizon, MAX_STEPS)
        for exponent in (1 / 3, 2 / 3, 1):
            margin = 1 + Fraction(tolerance**exponent)
            here, powers, step, power = self.start(targets, index), list[int](), 0, 0
            best = max(best, here.value)
            while step < last and here.u.max() > best * margin:
                power = min(power, (last - step).bit_length() - 1)
                there = self.leap(here, power)
                if there is None or there.highest > max(best, there.value) * margin:
                    power -= 1
                    continue
                powers.append(power)
                here, step, power = there, step + 2**power, power + 1
                if here.value > best:
                    best, top = here.value, Leaps(tuple(powers))
        lower, upper = (self.follow(targets, index, plan, horizon) for plan in (top, Leaps(tuple(powers))))
        return lower and upper and Bounds(lower[0], upper[1])


def _fraction(units: int) -> Fraction:
    return Fraction(units, 1 << _BITS)
