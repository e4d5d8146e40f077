from fqi_verify.lecture.results.change_of_measure import PRINTED, RESULT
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

TEST = PropertyTest(*families.declared(RESULT))


@each_form(RESULT)
def test_verdict(form):
    assert_verdict(form)


@each_claim(PRINTED)
def test_holds_on_random_instances(claim, report):
    report(*TEST.assert_holds(claim))


@each_mutant(
    changed(PRINTED, "sqrt(C)", "0.99 * sqrt(C)"), without(PRINTED, "concentrability(mu) <= C", "C >= 1")
)
def test_a_false_variant_is_caught(mutant):
    TEST.assert_fails(mutant)
    assert_unproved(mutant)
