from fqi_verify.lecture.results.relaxed_concentrability import PRINTED, RESULT
from proofs import families
from proofs.harness import (
    PropertyTest,
    assert_unproved,
    assert_verdict,
    assuming,
    changed,
    each_claim,
    each_form,
    each_mutant,
)

TEST = PropertyTest(*families.declared(RESULT))


@each_form(RESULT)
def test_verdict(form):
    assert_verdict(form)


@each_claim(PRINTED)
def test_holds_on_random_instances(claim, report):
    report(*TEST.assert_holds(claim))


@each_mutant(
    changed(PRINTED, "<= C", "== C"), assuming(changed(PRINTED, "<= C", "<= 0.99 * C"), "is_finite(C)")
)
def test_a_false_variant_is_caught(mutant):
    TEST.assert_fails(mutant)
    assert_unproved(mutant)
