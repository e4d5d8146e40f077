"""Limits along a family, whose logarithms are expanded by hand."""

import pytest
import sympy as sp

from fqi_verify.auditing.families import limit
from fqi_verify.courses.algebra import t

FIVE_TERMS = t - t**2 / 2 + t**3 / 3 - t**4 / 4 + t**5 / 5


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (sp.log((1 + t) / (1 - t)) / t, 2),
        ((sp.log(1 + t) - t) / t**2, sp.Rational(-1, 2)),
        (sp.log(2 + t) + t * sp.log(t), sp.log(2)),
        ((sp.log(1 + t) - FIVE_TERMS) / t**6, sp.Rational(-1, 6)),  # It is the remainder of the series.
        (sp.log(1 + sp.sqrt(2) * t) / t, sp.sqrt(2)),
    ],
)
def test_limits(value, expected):
    assert limit(value) == expected
