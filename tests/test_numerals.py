from decimal import ROUND_CEILING, ROUND_FLOOR
from fractions import Fraction

import pytest

from fqi_verify.numerals import decimal, number


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (Fraction(2, 3), "2/3"),
        (Fraction(1, 10**40), "1e-40"),
        (Fraction(10**400, 3), "~3.33333e+399"),
        (1 / 3, "0.333333"),
        (float("inf"), "inf"),
    ],
)
def test_a_rounded_fraction_is_marked(value, text):
    assert number(value) == text


def test_rounding_goes_the_way_that_is_asked_for():
    assert [decimal(Fraction(-200, 3), 3, way) for way in (ROUND_FLOOR, ROUND_CEILING)] == ["-66.7", "-66.6"]
