from fractions import Fraction

from fqi_verify import Model, concentrability
from fqi_verify.lecture.results.concentrability_max import CORRECTED, RESULT
from proofs.harness import (
    PropertyTest,
    assert_unproved,
    assert_verdict,
    changed,
    each_claim,
    each_form,
    each_mutant,
)

TEST = PropertyTest()


@each_form(RESULT)
def test_verdict(form):
    assert_verdict(form)


@each_claim(CORRECTED)
def test_holds_on_random_instances(claim, report):
    report(*TEST.assert_holds(claim))


@each_mutant(changed(CORRECTED, "C <= c", "C < c"))
def test_a_false_variant_is_caught(mutant):
    TEST.assert_fails(mutant)
    assert_unproved(mutant)


def test_the_coverage_certificate_shows_a_supremum_that_no_step_reaches():
    model = Model(P=[[["1/2", "1/2"]], [[0, 1]]], d0=["1/2", "1/2"], mu="uniform")
    C = concentrability(model, method="lp")
    assert (C.lower, C.upper, C.attained) == (2, 2, False)
    assert concentrability(model, horizon=10, method="lp").upper == 2 - Fraction(1, 2**10)
