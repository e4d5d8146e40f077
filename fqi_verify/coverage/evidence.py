"""Bounds on one target, each with the reason that it holds. Below, u_h = B^h v, and value_h = d0 . u_h."""

from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property

from fqi_verify.mdp.numbers import Array


@dataclass(frozen=True)
class Tail:
    """An exact upper bound on all steps from H = `step` on.

    With period p = 0 it is the largest entry of u_H. Otherwise let w be `ceiling` (u_H if None) and c be
    `decay`. If u_(H+p) <= c u_H + (1 - c) w and B^p w <= w, then by convexity of B u_(H+kp+j) <= c^k u_(H+j)
    + (1 - c^k) B^j w, so the values at H + j and d0 . B^j w, for j < p, bound the rest.
    """

    step: int
    period: int = 0
    ceiling: tuple[Fraction, ...] | None = None
    decay: Fraction = Fraction(0)


@dataclass(frozen=True)
class Wait:
    """An exact lower bound: the limit of a policy that waits ever longer, then acts for `step` steps.

    While waiting it cycles through `rules`, last first. `rules[j][s]` lists actions, taken with equal
    chances.
    """

    step: int
    rules: tuple[tuple[tuple[int, ...], ...], ...]


@dataclass(frozen=True)
class Rounded:
    """A bound in floats, with its rounding error, from `step` backups.

    With period p = 0, a lower bound is the value at that step, and later steps are bounded by the largest
    entry of u. Otherwise u is settled, in at most `sweeps` sweeps, to a vector that B^p cannot raise (or
    lower).
    """

    step: int
    period: int = 0
    sweeps: int = 0


@dataclass(frozen=True)
class Leaps:
    """A bound from leaps of 2^k steps, for each k in `powers`: the value or the peak where they end."""

    powers: tuple[int, ...]

    @cached_property
    def step(self) -> int:
        return sum(1 << power for power in self.powers)


@dataclass(frozen=True)
class Lower:
    value: Fraction
    reason: int | Wait | Rounded | Leaps
    """An integer is a step whose value is known exactly."""
    planned: tuple[Array, ...] | None = field(default=None, compare=False)
    """The decision rules of its steps, the last first, if the LP gave them all."""

    @property
    def step(self) -> int | None:
        """The step that reaches the value, or None if it is a limit."""
        reason = self.reason
        if isinstance(reason, Wait) or (isinstance(reason, Rounded) and reason.period):
            return None
        return reason if isinstance(reason, int) else reason.step

    @property
    def merit(self) -> tuple[Fraction, bool, int]:
        """Of two bounds with one value, a step beats a limit, and an early step a late one."""
        return self.value, self.step is not None, -(self.step or 0)


@dataclass(frozen=True)
class Upper:
    value: Fraction
    later: Fraction
    """All but finitely many steps are at most this."""
    reason: Tail | Rounded | Leaps
    by_lp: bool = field(default=False, compare=False)
    """Whether the LP's dual bounds all the steps before the tail."""


@dataclass(frozen=True)
class Bounds:
    """The weighted supremum of one target lies between these."""

    lower: Lower
    upper: Upper

    def __and__(self, other: "Bounds") -> "Bounds":
        lower = max(self.lower, other.lower, key=lambda bound: bound.merit)
        return Bounds(lower, min(self.upper, other.upper, key=lambda bound: (bound.value, bound.later)))


class OutOfWork(Exception):
    """The budget is spent. What was found so far still holds."""


class Budget:
    """Work is counted, not timed, so a busy machine changes no result. A unit is about a nanosecond."""

    def __init__(self, units: float) -> None:
        self.left, self.spent = int(units), 0

    def spend(self, units: int) -> None:
        """Pay for work before it is done."""
        self.require(units)
        self.record(units)

    def require(self, units: int) -> None:
        if units > self.left:
            raise OutOfWork

    def record(self, units: int) -> None:
        self.left, self.spent = self.left - units, self.spent + units
