from fqi_verify.lecture.results.occupancy_coverage import PRINTED, RESULT
from proofs import families
from proofs.harness import (
    PropertyTest,
    assert_unproved,
    assert_verdict,
    changed,
    each_claim,
    each_form,
    each_mutant,
    without,
)

TEST = PropertyTest(families.neglected_arms("good"), families.neglected_arms("bad"), examples=40)


@each_form(RESULT)
def test_verdict(form):
    assert_verdict(form)


@each_claim(PRINTED)
def test_holds_on_random_instances(claim, report):
    report(*TEST.assert_holds(claim))


@each_mutant(
    changed(PRINTED, "2*sqrt(C)", "sqrt(C)/2"),
    changed(PRINTED, "/(1 - gamma)", ""),
    without(PRINTED, "nu <= C * mu"),
    without(PRINTED, "nu_out <= C * mu"),
)
def test_a_false_variant_is_caught(mutant):
    TEST.assert_fails(mutant)
    assert_unproved(mutant)
