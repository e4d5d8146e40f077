"""The lecture's bounds with C and C_F as cvxpy computes them, by the LP over admissible flows."""

import math
from fractions import Fraction

import pytest
from hypothesis import given, seed, settings

from fqi_verify import Model, concentrability, relaxed_concentrability
from fqi_verify.lecture import results
from fqi_verify.search.witness.reading import read_instance
from fqi_verify.strategies import Example, instances
from proofs.harness import SEED

MARGIN = Fraction(1, 10**6)


def with_coefficient(example, C):
    document = {**example.witness.to_json(), "C": C}
    return Example(example.statement, read_instance(example.statement, document, "example"))


@pytest.mark.parametrize(
    ("result", "name", "coefficient"),
    [
        ("change_of_measure", "change_of_measure", concentrability),
        ("theorem_3", "theorem_3", concentrability),
        ("relaxed_concentrability", "relaxed_theorem_3", relaxed_concentrability),
    ],
)
def test_the_lp_gives_the_least_coefficient_that_a_bound_can_use(result, name, coefficient):
    """The evaluator, which uses no solver, accepts the upper end as C, and nothing below the lower end."""
    by_lp = []

    @seed(SEED)
    @settings(max_examples=20)
    @given(instances(results()[result].claim(name), climb=False))
    def test(example):
        if not example.meets_hypotheses:
            return
        values = example.witness.values
        found = coefficient(
            Model(**{x: values[x] for x in ("P", "d0", "mu", "r", "gamma", "F") if x in values})
        )
        assert found.upper < math.inf
        tightest = with_coefficient(example, found.upper * (1 + MARGIN))
        assert tightest.meets_hypotheses and tightest.holds is not False
        assert not with_coefficient(example, found.lower * (1 - MARGIN) - MARGIN).meets_hypotheses
        by_lp.append(found.method == "lp")

    test()
    assert sum(by_lp) >= 8
