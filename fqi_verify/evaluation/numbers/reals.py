"""Real numbers for replay: exact where that is cheap, and otherwise enclosed.

A number is a rational, the signed root of a rational, an interval with Arb endpoints, or None for one of
which nothing is known. An interval object stands for one real number, so it equals itself. It keeps two
endpoints because a ball cannot hold [1e-40, 1], which is what a partial sum says of a probability.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

from flint import arb, fmpq

MAX_BITS = 1 << 14  # of an exact numerator or denominator
_REACH = 1 << 50  # of an index

ZERO, ONE = fmpq(0), fmpq(1)


@dataclass(frozen=True, slots=True)
class Surd:
    """The irrational x with x |x| = square."""

    square: Any


@dataclass(frozen=True, slots=True, eq=False)
class Between:
    low: Any
    high: Any


Real: TypeAlias = Any  # fmpq | Surd | Between | None


def between(low: Any, high: Any) -> Between | None:
    """From the bottom of the ball `low` to the top of the ball `high`."""
    return Between(low.lower(), high.upper()) if low.is_finite() and high.is_finite() else None


def enclosed(x: Real) -> Between:
    if type(x) is Between:
        return x
    ball = arb(x) if type(x) is fmpq else arb(abs(x.square)).sqrt() * (1 if x.square > 0 else -1)
    return Between(ball.lower(), ball.upper())


def _tame(x: Any) -> Real:
    return x if x.height_bits() <= MAX_BITS else enclosed(x)


def _square(x: Real) -> Any:
    return x * abs(x) if type(x) is fmpq else x.square


def _root(square: Any) -> Real:
    top, bottom = abs(square.p), square.q
    if top.is_square() and bottom.is_square():
        return _tame(fmpq(top.isqrt() * (1 if square > 0 else -1), bottom.isqrt()))
    return Surd(square) if square.height_bits() <= MAX_BITS else enclosed(Surd(square))


def _is(x: Real, value: Any) -> bool:
    return type(x) is fmpq and x == value


def _increasing(f: Callable[[Any], Any], x: Real) -> Between | None:
    x = enclosed(x)
    return between(f(x.low), f(x.high))


def add(x: Real, y: Real) -> Real:
    if type(x) is fmpq is type(y):
        z = x + y
        return z if z.height_bits() <= MAX_BITS else enclosed(z)
    if x is None or y is None:
        return None
    if _is(x, 0) or _is(y, 0):
        return y if _is(x, 0) else x
    if type(x) is Surd is type(y) and type(ratio := _root(x.square / y.square)) is fmpq:
        return mul(ratio + 1, y)
    x, y = enclosed(x), enclosed(y)
    return between(x.low + y.low, x.high + y.high)


def mul(x: Real, y: Real) -> Real:
    if type(x) is fmpq is type(y):
        z = x * y
        return z if z.height_bits() <= MAX_BITS else enclosed(z)
    if _is(x, 0) or _is(y, 0):
        return ZERO
    if _is(x, 1) or _is(y, 1):
        return y if _is(x, 1) else x
    if x is None or y is None:
        return None
    if type(x) is not Between and type(y) is not Between:
        return _root(_square(x) * _square(y))
    x, y = enclosed(x), enclosed(y)
    corners = [a * b for a in (x.low, x.high) for b in (y.low, y.high)]
    return Between(min(c.lower() for c in corners), max(c.upper() for c in corners))


def inverse(x: Real) -> Real:
    if type(x) is fmpq:
        return 1 / x if x else ZERO
    if type(x) is Surd:
        return Surd(1 / x.square)
    return None if x is None or x.low <= 0 <= x.high else between(1 / x.high, 1 / x.low)


def absolute(x: Real) -> Real:
    if type(x) is fmpq:
        return abs(x)
    if x is None or le(ZERO, x) > 0:
        return x
    if le(x, ZERO) > 0:
        return mul(-ONE, x)
    return Between(arb(0), max(x.low.abs_upper(), x.high))


def sqrt(x: Real) -> Real:
    if le(x, ZERO) > 0:
        return ZERO
    if type(x) is fmpq:
        return _root(x)
    return None if x is None else _increasing(lambda end: max(end, arb(0)).sqrt(), x)


def exp(x: Real) -> Real:
    if x is None or _is(x, 0):
        return None if x is None else ONE
    result = _increasing(arb.exp, x)
    return result and Between(max(result.low, arb(0)), result.high)


def log(x: Real) -> Real:
    sign = le(x, ZERO)
    return ZERO if sign > 0 or _is(x, 1) else _increasing(arb.log, x) if sign < 0 else None


def power(x: Real, y: Real) -> Real:
    if _is(x, 1) or _is(y, 0):
        return ONE
    if x is None or y is None:
        return None
    if type(y) is fmpq and y.q == 1:
        return _whole_power(x, y.p)
    sign = le(x, ZERO)
    if sign >= 0:
        # The kernel leaves these open, but for the positive powers of 0. Only whole powers are not 0.
        is_whole = is_natural(absolute(y))
        return ZERO if sign > 0 and (is_whole < 0 or (_is(x, 0) and equal(y, ZERO) < 0)) else None
    if type(x) is fmpq is type(y) and y.q <= 64:
        root = fmpq(x.p.root(int(y.q)), x.q.root(int(y.q)))
        if root**y.q == x or y.q == 2:
            return _whole_power(root if root**y.q == x else _root(x), y.p)
    return exp(mul(y, log(x)))


def _whole_power(x: Real, n: Any) -> Real:
    if n < 0:
        return inverse(_whole_power(x, -n))
    if _is(x, 0) or n == 1:
        return x
    odd = bool(n % 2)
    if type(x) is fmpq and abs(x) == 1:
        return x if odd else ONE
    if type(x) is fmpq and x.height_bits() * n <= MAX_BITS:
        return x**n
    if type(x) is Surd:
        return mul(_whole_power(abs(x.square), n // 2) if n > 1 else ONE, x if odd else ONE)
    if n.bit_length() > 1000:
        return None
    return _increasing(lambda end: end**n, x if odd else absolute(x))


def le(x: Real, y: Real) -> float:
    """1, -1, or 0 for undecided."""
    if type(x) is fmpq is type(y):
        return 1.0 if x <= y else -1.0
    if x is None or y is None:
        return 0.0
    if x is y:
        return 1.0
    if type(x) is not Between and type(y) is not Between:
        return 1.0 if _square(x) <= _square(y) else -1.0
    x, y = enclosed(x), enclosed(y)
    return 1.0 if x.high <= y.low else -1.0 if x.low > y.high else 0.0


def equal(x: Real, y: Real) -> float:
    if type(x) is fmpq is type(y):
        return 1.0 if x == y else -1.0
    return min(le(x, y), le(y, x))


def larger(x: Real, y: Real) -> Real:
    if type(x) is fmpq is type(y):
        return y if x <= y else x
    if le(y, x) > 0:
        return x
    if le(x, y) > 0:
        return y
    if x is None or y is None:
        return None
    x, y = enclosed(x), enclosed(y)
    return Between(max(x.low, y.low), max(x.high, y.high))


def hull(x: Real, y: Real) -> Real:
    """A number that is x, y, or between them."""
    if x is None or y is None:
        return None
    if type(x) is not Between and type(y) is not Between and equal(x, y) > 0:
        return x
    x, y = enclosed(x), enclosed(y)
    return Between(min(x.low, y.low), max(x.high, y.high))


def floor(x: Real) -> float:
    """Infinite beyond the reach of an index, and NaN when undecided."""
    if type(x) is fmpq:
        whole = x.floor()
        return float(whole) if abs(whole) < _REACH else float("inf") if whole > 0 else float("-inf")
    if x is None:
        return float("nan")
    x = enclosed(x)
    if x.low >= _REACH or x.high <= -_REACH:
        return float("inf") if x.low > 0 else float("-inf")
    if not -_REACH < x.low <= x.high < _REACH:
        return float("nan")
    low, high = x.low.floor(), x.high.floor()
    return float(low) if low == high else float("nan")


def is_natural(x: Real) -> float:
    if type(x) is fmpq:
        return 1.0 if x.q == 1 and x >= 0 else -1.0
    if type(x) is Surd or le(ZERO, x) < 0:
        return -1.0
    whole = floor(x)
    return equal(x, fmpq(int(whole))) if abs(whole) < _REACH else 0.0
