"""Numbers as text that needs no typesetting."""

from decimal import Context, Decimal
from fractions import Fraction

MAX_DIGITS = 24

_LOWERED = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def indexed(letter: str, index: int) -> str:
    return letter + str(index).translate(_LOWERED)


def power_of_ten(exponent: int) -> str:
    return "10" + str(exponent).translate(_RAISED)


def exact(value: Fraction | int) -> str:
    """A fraction, or a few digits times a power of ten. Only one too long to read is rounded, and says so."""
    size = max(abs(value.numerator), value.denominator)
    if size >= 10**7 and Fraction(short := _rounded(value, 4)) == value:
        return _written(short)
    return str(value).replace("-", "−") if size < 10**MAX_DIGITS else decimal(value)


def decimal(value: Fraction | int, unlike: Fraction | None = None) -> str:
    """Six digits, or as many as tell the value from `unlike`."""
    digits = next((n for n in range(6, 40) if unlike is None or _rounded(value, n) != _rounded(unlike, n)), 6)
    short = _rounded(value, digits)
    return "≈" * (Fraction(short) != value) + _written(short)


def measured(value: float, digits: int = 4) -> str:
    """A float, to few enough digits that another processor gives the same."""
    return _written(Decimal(f"{value + 0.0:.{digits}g}"))


def _rounded(value: Fraction | int, digits: int) -> Decimal:
    context = Context(prec=digits)
    return context.divide(Decimal(value.numerator), Decimal(value.denominator)).normalize(context)


def _written(number: Decimal) -> str:
    if not number.is_finite() or -5 < number.adjusted() < 7:
        return f"{number:f}".replace("-", "−").replace("Infinity", "∞")
    digits = f"{number:e}".partition("e")[0].replace("-", "−")
    return f"{digits}×" * (digits != "1") + power_of_ten(number.adjusted())
