"""Backward induction in exact arithmetic. A vector has one denominator, so a step needs no gcd."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np
from flint import fmpq_mat, fmpz_mat

from fqi_verify.coverage.dynamics import Dynamics
from fqi_verify.coverage.evidence import Budget, OutOfWork
from fqi_verify.coverage.targets import Targets, integers
from fqi_verify.mdp.numbers import MAX_DENOMINATOR_BITS, Array, scaled

_MACHINE_BITS = 62


@dataclass(frozen=True, eq=False)
class Vector:
    """The entries `tops / bottom`. Machine integers hold only entries in [-1, 1], so none overflows."""

    tops: Array
    bottom: int

    @staticmethod
    def of(entries: Iterable[Fraction]) -> "Vector":
        fractions = np.array(list(entries), dtype=object)
        bottom = math.lcm(*(x.denominator for x in fractions))
        return Vector(scaled(fractions, bottom), bottom)

    @staticmethod
    def of_column(column: fmpq_mat, divisor: int) -> "Vector":
        tops, bottom = column.numer_denom()
        return Vector(
            np.array([int(top) for top in tops.entries()], dtype=object), int(bottom) * divisor
        ).reduced()

    def column(self) -> fmpz_mat:
        return fmpz_mat(len(self.tops), 1, self.tops.tolist())

    def fractions(self) -> tuple[Fraction, ...]:
        return tuple(Fraction(top, self.bottom) for top in self.tops.tolist())

    def reduced(self) -> "Vector":
        common = math.gcd(self.bottom, *self.tops.tolist())
        return Vector(self.tops // common, self.bottom // common)

    def peak(self) -> Fraction:
        return Fraction(int(self.tops.max()), self.bottom)

    def norm(self) -> Fraction:
        return Fraction(int(np.abs(self.tops).max()), self.bottom)

    def __sub__(self, other: "Vector") -> "Vector":
        if self.bottom == other.bottom:
            return Vector(self.tops - other.tops, self.bottom)
        bottom = math.lcm(self.bottom, other.bottom)
        mine, theirs = self.tops.astype(object), other.tops.astype(object)
        return Vector(mine * (bottom // self.bottom) - theirs * (bottom // other.bottom), bottom)

    def __mul__(self, factor: Fraction) -> "Vector":
        return Vector(self.tops.astype(object) * factor.numerator, self.bottom * factor.denominator)

    def __le__(self, other: "Vector") -> bool:
        return bool(((self - other).tops <= 0).all())


class Chain:
    """The operator B of some dynamics. Each operation is paid for from `budget`."""

    def __init__(self, dynamics: Dynamics, budget: Budget) -> None:
        self.dynamics, self.size, self.budget = dynamics, dynamics.size, budget

    @property
    def _scale(self) -> int:
        if self.dynamics.denominator is None:
            raise OutOfWork
        return self.dynamics.denominator

    @cached_property
    def _probabilities(self) -> Vector:
        scale = self._scale
        return _narrowed(scaled(self.dynamics.P.exact, scale), scale)

    @cached_property
    def _start(self) -> Vector:
        return _narrowed(*integers(self.dynamics.d0.exact, 4 * MAX_DENOMINATOR_BITS))

    @property
    def deterministic(self) -> bool:
        return self.dynamics.transitions == len(self.dynamics.P)

    def target(self, targets: Targets, index: int) -> Vector:
        states, heights = targets.vector(index)
        tops = np.zeros(self.size, dtype=heights.dtype)
        tops[states] = heights
        return _narrowed(tops, int(heights.max()))

    def step_cost(self, bits: int) -> int:
        """Return the price of one backup of a vector whose denominator has `bits` bits."""
        own = self._scale.bit_length()
        each = 10 if bits + own <= _MACHINE_BITS else 120 + bits // 10 + bits * own // 1000
        return 25_000 + bits * bits // 300 + self.dynamics.transitions * each

    def cost_of_steps(self, steps: int) -> int:
        return steps * self.step_cost(steps * (self._scale - 1).bit_length() // 2)

    def action_values(self, u: Vector) -> Vector:
        """Return the mean of u at the next state, for each state and action."""
        self.budget.spend(self.step_cost(u.bottom.bit_length()))
        P, weights = self.dynamics.P, self._probabilities
        bottom = u.bottom * weights.bottom
        tops = u.tops.astype(object, copy=False) if bottom >> _MACHINE_BITS else u.tops
        sums = np.add.reduceat(weights.tops * tops[P.columns], P.starts[:-1])
        return Vector(sums.reshape(self.size, -1), bottom)

    def backup(self, u: Vector, steps: int = 1) -> Vector:
        for _ in range(steps):
            q = self.action_values(u)
            u = Vector(q.tops.max(axis=1), q.bottom)
        return u

    def best_actions(self, u: Vector, among: Array | None = None) -> tuple[Vector, Array]:
        """Return B u for u >= 0, and a mask of the actions that give it. `among` masks those allowed."""
        q = self.action_values(u)
        tops = q.tops if among is None else np.where(among, q.tops, -1)
        best = tops.max(axis=1)
        return Vector(best, q.bottom), tops == best[:, None]

    def value(self, u: Vector) -> Fraction:
        """Return d0 . u."""
        bottom = u.bottom * self._start.bottom
        tops = u.tops.astype(object, copy=False) if bottom >> _MACHINE_BITS else u.tops
        return Fraction(int(self._start.tops @ tops), bottom)

    def matrix(self, masks: Iterable[Array]) -> tuple[fmpz_mat, int]:
        """Return the transition matrix, and its denominator, of following `masks` from the last to the first.

        Each rule takes the actions of its mask with equal chances.
        """
        P, product, bottom = self.dynamics.P, None, 1
        for mask in masks:
            counts = mask.sum(axis=1).astype(object)
            common = math.lcm(*counts)
            bottom *= common * self._scale
            self.pay_for_matrix(bottom.bit_length())
            entries = (mask * (common // counts)[:, None]).ravel()[P.owners] * self._probabilities.tops
            table = np.zeros((self.size, self.size), dtype=object)
            np.add.at(table, (P.owners // self.dynamics.actions, P.columns), entries)
            factor = fmpz_mat(table.tolist())
            product = factor if product is None else factor * product
        return product, bottom

    def pay_for_matrix(self, bits: int, solving: bool = False) -> None:
        """Pay for a product of matrices with entries of `bits` bits, or for solving a system."""
        words, n = 1 + bits // 64, self.size
        self.budget.spend(40_000 + 300 * n * n + n**3 * words * (min(words, 64) * 5 if solving else 1))


def _narrowed(tops: Array, bottom: int) -> Vector:
    return Vector(tops.astype(object if bottom >> _MACHINE_BITS else np.int64), bottom)
