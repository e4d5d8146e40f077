"""From floats to the small fractions that they stand for."""

from fractions import Fraction
from functools import lru_cache
from math import floor, log10


def simplest(low: Fraction, high: Fraction) -> Fraction:
    """The fraction in [low, high] with the least denominator, and then the least size."""
    if low <= 0 <= high:
        return Fraction(0)
    if high < 0:
        return -simplest(-high, -low)
    whole = floor(low)
    if whole == low or whole + 1 <= high:
        return Fraction(whole if whole == low else whole + 1)
    return whole + 1 / simplest(1 / (high - whole), 1 / (low - whole))


def complexity(x: Fraction) -> float:
    """How hard a number is to read: 0 for 0, 1 for 1, and more with each digit. Trailing zeros are cheap."""

    def digits(n: int) -> float:
        zeros = 0
        while n % 10 == 0:
            n, zeros = n // 10, zeros + 1
        return log10(n) + 0.6 * zeros

    if not x:
        return 0.0
    return 1 + digits(abs(x.numerator)) + 1.1 * digits(x.denominator) + 0.2 * (x < 0)


@lru_cache(maxsize=2**14)
def rational(x: float, tolerance: float = 1e-14) -> Fraction:
    """The easiest fraction to read within a relative `tolerance` of x."""
    exact = Fraction(x)
    if not x:
        return exact
    room = abs(exact) * Fraction(tolerance)
    decimal = Fraction(f"{x:.{max(0, round(-log10(tolerance)))}e}")
    return min(simplest(exact - room, exact + room), decimal, key=complexity)


@lru_cache(maxsize=2**12)
def simpler(x: float) -> tuple[float, ...]:
    """Numbers that are easier to read than x, easiest first: the smallest ones, and roundings of x."""
    near = [rational(x, tolerance) for tolerance in (0.5, 0.25, 0.1, 0.03, 1e-2, 1e-3, 1e-4, 1e-6, 1e-9)]
    sign = -1 if x < 0 else 1
    small = [sign * Fraction(n) for n in ("1", "2", "1/2", "3", "1/3", "4", "1/4", "2/3", "3/4", "9")]
    scale = floor(log10(abs(x))) if x else 0
    tens = [sign * Fraction(10) ** e for e in (scale // 2, 3 * scale // 4, scale - 1, scale, scale + 1)]
    known = complexity(rational(x))
    options = {Fraction(0), Fraction(1), -rational(x), *near, *small, *tens}
    return tuple(float(y) for y in sorted(options, key=lambda y: (complexity(y), y)) if complexity(y) < known)
