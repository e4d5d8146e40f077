"""Writing the ends of an interval. Rounding is always outwards, so what is shown still holds the truth."""

import math
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN
from fractions import Fraction

from flint import fmpq

from fqi_verify import numerals

Ratio = Fraction | float
"""A `Fraction`, or `math.inf`."""

_POINT_BITS = 13_000
_END_BITS = 64
_SHOWN_BITS = 40


def _bits(number: Fraction) -> int:
    return max(number.numerator.bit_length(), number.denominator.bit_length())


def tidy(lower: Fraction, upper: Fraction) -> tuple[Fraction, Fraction]:
    """Return the interval with long ends cut to 17 digits. A point stays one unless it is very long."""
    if lower == upper and _bits(lower) <= _POINT_BITS:
        return lower, upper
    short_lower, short_upper = rounded(lower, upper)
    return lower if _bits(lower) <= _END_BITS else short_lower, upper if _bits(
        upper
    ) <= _END_BITS else short_upper


def rounded(lower: Fraction, upper: Fraction) -> tuple[Fraction, Fraction]:
    return Fraction(numerals.rounded(lower, 17, ROUND_FLOOR)), Fraction(
        numerals.rounded(upper, 17, ROUND_CEILING)
    )


def spell(number: Ratio) -> str:
    """Return "3/5", "2" or "inf". FLINT writes it, as Python refuses to write a very long integer."""
    return str(fmpq(number.numerator, number.denominator)) if isinstance(number, Fraction) else "inf"


def _shown(number: Fraction, digits: int, rounding: str) -> str:
    return numerals.decimal(number, digits, rounding, places=15)


def show(lower: Ratio, upper: Ratio, digits: int = 12) -> str:
    """Return "= 2", "= 100/3 = 33.3333...", or "in [1.5, 1.6]"."""
    if not isinstance(lower, Fraction):
        return "= infinity"
    if lower != upper:
        top = _shown(Fraction(upper), digits, ROUND_CEILING) if upper != math.inf else "infinity"
        return f"in [{_shown(lower, digits, ROUND_FLOOR)}, {top}]"
    if lower.denominator == 1 and _bits(lower) <= _SHOWN_BITS:
        return f"= {lower}"
    digits = min(digits, 6) if _bits(lower) <= _SHOWN_BITS else digits
    whole = Fraction(numerals.rounded(lower, digits, ROUND_HALF_EVEN)) == lower
    decimal = _shown(lower, digits, ROUND_HALF_EVEN)
    if _bits(lower) <= _SHOWN_BITS:
        return f"= {lower} ({'' if whole else 'about '}{decimal})"
    return f"= {decimal}" + ("" if whole else " (rounded)")
