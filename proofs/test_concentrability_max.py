from fractions import Fraction

from hypothesis import given

from fqi_verify import Model, concentrability
from fqi_verify.lecture.results.concentrability_max import CORRECTED, RESULT
from fqi_verify.strategies import instances
from proofs.harness import assert_false, assert_verdict, changed, each_form, each_mutant


@each_form(RESULT)
def test_verdict(form):
    assert_verdict(form)


@given(instances(CORRECTED))
def test_holds_on_random_instances(tally, example):
    tally.check(example)


@each_mutant(changed(CORRECTED, "C <= c", "C < c"))
def test_a_false_variant_is_caught(mutant):
    assert_false(mutant)


def test_the_coverage_certificate_shows_a_supremum_that_no_step_reaches():
    model = Model(P=[[["1/2", "1/2"]], [[0, 1]]], d0=["1/2", "1/2"], mu="uniform")
    C = concentrability(model, method="lp")
    assert (C.lower, C.upper, C.attained) == (2, 2, False)
    assert concentrability(model, horizon=10, method="lp").upper == 2 - Fraction(1, 2**10)
