from fractions import Fraction

import pytest

from fqi_verify.report.document.blocks import Strong
from fqi_verify.report.document.counterexample import failure
from fqi_verify.report.document.numbers import exact, measured
from fqi_verify.search import Sides, Witness


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (0, "0"),
        (Fraction(-3, 5), "−3/5"),
        (Fraction(1, 26400), "1/26400"),
        (10**7, "10⁷"),
        (10**7 + 1, "10000001"),
        (Fraction(25, 10**41), "2.5×10⁻⁴⁰"),
        (Fraction(1, 3**60), "≈2.35898×10⁻²⁹"),
        (Fraction(1, 10**5000), "10⁻⁵⁰⁰⁰"),
    ],
)
def test_a_number_is_exact_or_says_that_it_is_not(value, text):
    assert exact(value) == text


def test_two_sides_that_differ_are_not_shown_alike():
    sides = Sides(1 + Fraction(1, 3 * 10**9), Fraction(1), "<=", exact=False)
    assert failure(Witness("refuted", {}, (), {}, sides))[1:3] == [Strong("1.00000000033 ≤ 1"), " (rounded)"]


def test_a_measured_number_is_short():
    values = [-0.0, 1 / 3, 100.0, 123456.0, 3.7975e-5, float("inf")]
    assert list(map(measured, values)) == ["0", "0.3333", "100", "123500", "3.798×10⁻⁵", "∞"]
