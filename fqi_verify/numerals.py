"""Numbers as plain text. Whatever rounds a number for a reader does it here."""

from decimal import MAX_EMAX, MIN_EMIN, ROUND_HALF_EVEN, Context, Decimal
from fractions import Fraction
from math import isfinite
from typing import TypeAlias

Numeric: TypeAlias = Fraction | Decimal | int | float

MAX_DIGITS = 20  # of a numerator or a denominator that is written out


def rounded(value: Numeric, digits: int, rounding: str = ROUND_HALF_EVEN) -> Decimal:
    """To this many significant digits, without trailing zeros."""
    context = Context(prec=digits, rounding=rounding, Emax=MAX_EMAX, Emin=MIN_EMIN)
    return context.divide(*value.as_integer_ratio()).normalize(context)


def decimal(value: Numeric, digits: int = 6, rounding: str = ROUND_HALF_EVEN, *, places: int = 7) -> str:
    """Such as 0.25 or 1.5e+9. A number with more than `places` digits before the point gets an exponent."""
    if isinstance(value, float) and not isfinite(value):
        return str(value)
    short = rounded(value, digits, rounding)
    return format(short, "f" if -5 < short.adjusted() < places else "e")


def number(value: Fraction | int | float, *, exact: bool = True, digits: int = 6) -> str:
    """A fraction, or a few digits and an exponent. What is inexact or too long is rounded, after a tilde."""
    if isinstance(value, float):
        return decimal(value, digits)
    size = max(abs(value.numerator), value.denominator)
    if exact and size >= 10**7 and Fraction(rounded(value, 4)) == value:
        return decimal(value)
    return str(value) if exact and size < 10**MAX_DIGITS else f"~{decimal(value, digits)}"


def digits_apart(one: Fraction, other: Fraction) -> int:
    """How many digits it takes to tell two numbers apart."""
    return next((n for n in (6, 12, 24, 48) if rounded(one, n) != rounded(other, n)), 6)
