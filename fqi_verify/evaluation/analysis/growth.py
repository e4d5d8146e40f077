"""The arithmetic of leading terms: how a sequence behaves for large n, with a bound from FAR on."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from flint import fmpq

from fqi_verify.evaluation.numbers import reals
from fqi_verify.evaluation.numbers.arithmetic import Undecided
from fqi_verify.evaluation.numbers.reals import ONE, ZERO, Real

FAR = 48


class Scale(NamedTuple):
    """base ** n * n ** degree * log(n) ** logs, with rational parts. Tuples compare as these grow."""

    base: Any = ONE
    degree: Any = ZERO
    logs: Any = ZERO

    def times(self, other: Scale, sign: int = 1) -> Scale:
        return Scale(
            self.base * other.base**sign, self.degree + sign * other.degree, self.logs + sign * other.logs
        )

    def at(self, n: int) -> Real:
        powers = reals.mul(reals.power(self.base, fmpq(n)), reals.power(fmpq(n), self.degree))
        return reals.mul(powers, reals.power(reals.log(fmpq(n)), self.logs))

    def ratio(self) -> Real:
        """A bound on the ratio of each value to the one before, from FAR on."""
        return reals.mul(self.base, reals.power(1 + fmpq(1, FAR), max(self.degree + max(self.logs, 0), ZERO)))

    def values(self) -> Real:
        """An enclosure of its values from FAR on, if it does not grow."""
        return reals.hull(ZERO, self.at(FAR)) if reals.le(self.ratio(), ONE) > 0 else None

    def least_tail(self) -> Real:
        """A lower bound on the sum of its values from FAR on, if that is finite."""
        if self.logs:
            return ZERO
        if self.base == 1:  # by the integral
            return reals.mul(reals.power(fmpq(FAR), self.degree + 1), -1 / (self.degree + 1))
        return reals.mul(self.at(FAR), 1 / (1 - self.base)) if self.degree >= 0 else self.at(FAR)

    def tail(self) -> Real:
        """A bound on the sum of its values from FAR on."""
        if reals.le(ONE, self.ratio()) < 0:
            return reals.mul(self.at(FAR), reals.inverse(reals.add(ONE, reals.mul(-ONE, self.ratio()))))
        if self.base == 1 and self.degree < -1 and self.logs <= 0:  # by the integral
            return reals.mul(reals.power(fmpq(FAR - 1), self.degree + 1), -1 / (self.degree + 1))
        return None


UNIT = Scale()


def sign_of(x: Real) -> int:
    """1 or -1 if that is certain, and otherwise 0."""
    return 1 if reals.le(x, ZERO) < 0 else -1 if reals.le(ZERO, x) < 0 else 0


def is_zero(x: Real) -> bool:
    return type(x) is fmpq and x == 0


def _any_of(x: Real) -> Real:
    """An interval stands for one number, and equals itself. This one stands for no number met before."""
    return replace(x) if type(x) is reals.Between else x


@dataclass(frozen=True)
class Growth:
    """A sequence that, divided by `scale`, tends to `lead`, and from FAR on lies in `box`.

    The box is None where no bound is known. A lead of 0 says only that the sequence is of a smaller order.
    """

    lead: Real
    scale: Scale = UNIT
    box: Real = None

    @staticmethod
    def constant(x: Real) -> Growth:
        return Growth(x, UNIT, x)

    @property
    def vanishes(self) -> bool:
        return is_zero(self.box)

    @property
    def limit(self) -> Real:
        """None unless it surely has a finite one."""
        if self.vanishes or (self.scale < UNIT and self.lead is not None):
            return ZERO
        return self.lead if self.scale == UNIT else None

    @property
    def escapes(self) -> int:
        """The sign of the infinity to which it surely tends, or 0."""
        return sign_of(self.lead) if self.scale > UNIT else 0

    def against(self, scale: Scale) -> Growth:
        """The same sequence, on a scale that is no smaller."""
        if scale == self.scale or self.vanishes:
            return replace(self, scale=scale)
        box = reals.mul(self.box, self.scale.times(scale, -1).values())
        return Growth(None if self.lead is None else ZERO, scale, box)

    def _joined(self, other: Growth, join: Callable[[Real, Real], Real]) -> Growth:
        scale = max((x.scale for x in (self, other) if not x.vanishes), default=UNIT)
        x, y = self.against(scale), other.against(scale)
        return Growth(join(x.lead, y.lead), scale, join(_any_of(x.box), _any_of(y.box)))

    def __add__(self, other: Growth) -> Growth:
        return self._joined(other, reals.add)

    def __mul__(self, other: Growth) -> Growth:
        if self.vanishes or other.vanishes:
            return Growth.constant(ZERO)
        lead = None if self.lead is None or other.lead is None else reals.mul(self.lead, other.lead)
        return Growth(lead, self.scale.times(other.scale), reals.mul(self.box, other.box))

    def __neg__(self) -> Growth:
        return self * Growth.constant(-ONE)

    def __abs__(self) -> Growth:
        return Growth(reals.absolute(self.lead), self.scale, reals.absolute(self.box))

    def larger(self, other: Growth) -> Growth:
        if side := sign_of((gap := self + -other).lead):
            winner = self if side > 0 else other
            return winner if sign_of(gap.box) or gap.vanishes else replace(winner, box=None)
        return self._joined(other, reals.larger)

    def power(self, exponent: Real) -> Growth:
        if self.vanishes:
            return Growth.constant(reals.power(ZERO, exponent))
        is_whole = type(exponent) is fmpq and exponent.q == 1
        if is_whole and exponent >= 0:
            box = self.box
        elif sign_of(self.lead) > 0 or (is_whole and sign_of(self.lead)):
            box = self.box if sign_of(self.box) else None
        elif is_zero(self.lead) and sign_of(exponent) > 0:  # The power of a negative number is taken as 0.
            box = None
        else:
            raise Undecided("the base of a power may vanish")
        scale = UNIT
        if self.scale != UNIT:
            base = reals.power(self.scale.base, exponent)
            if type(base) is not fmpq or type(exponent) is not fmpq:
                raise Undecided("a rate of growth is irrational")
            scale = Scale(base, self.scale.degree * exponent, self.scale.logs * exponent)
        return Growth(reals.power(self.lead, exponent), scale, reals.power(box, exponent))

    def exp(self) -> Growth:
        if self.limit is not None:
            return Growth(reals.exp(self.limit), UNIT, reals.exp(self.against(UNIT).box))
        if self.escapes >= 0:
            raise Undecided("an exponential grows")
        if self.scale < Scale(degree=ONE):
            return Growth(ZERO, UNIT, reals.hull(ZERO, ONE) if sign_of(self.box) < 0 else None)
        # The exponent is below -c * n for a c > 0, and exp(-c) < 1 / (1 + c).
        is_boxed = sign_of(self.box) < 0 and self.scale == Scale(degree=ONE)
        mantissa, shift = map(int, reals.enclosed(self.box if is_boxed else self.lead).high.man_exp())
        c = -mantissa * fmpq(2) ** shift
        return Growth(ZERO, Scale(1 / (1 + c)), reals.hull(ZERO, ONE) if is_boxed else None)

    def log(self) -> Growth:
        if sign_of(self.lead) <= 0:
            raise Undecided("the argument of a logarithm may vanish")
        result = Growth(reals.log(self.lead), UNIT, reals.log(self.box) if sign_of(self.box) > 0 else None)
        if self.scale.logs:
            raise Undecided("a logarithm is nested")
        for factor, scale in (
            (reals.log(self.scale.base), Scale(degree=ONE)),
            (self.scale.degree, Scale(logs=ONE)),
        ):
            result += Growth(factor, scale, factor)
        return result
