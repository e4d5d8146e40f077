"""Numbers in the characters of print, which need no typesetting."""

import re
from fractions import Fraction

from fqi_verify import numerals

_LOWERED = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def indexed(letter: str, index: int) -> str:
    return letter + str(index).translate(_LOWERED)


def power_of_ten(exponent: int) -> str:
    return "10" + str(exponent).translate(_RAISED)


def printed(numeral: str) -> str:
    """What `numerals` writes as ~-2.5e-40, as ≈−2.5×10⁻⁴⁰."""
    digits, _, exponent = numeral.partition("e")
    if exponent:
        digits = re.sub(r"(?<![\d.])1×", "", f"{digits}×") + power_of_ten(int(exponent))
    return digits.replace("-", "−").replace("~", "≈").replace("inf", "∞")


def exact(value: Fraction | int) -> str:
    """Only a number too long to read is rounded, and it says so."""
    return printed(numerals.number(value))


def measured(value: float, digits: int = 4) -> str:
    """A float, to few enough digits that another processor gives the same."""
    return printed(numerals.decimal(value, digits))
