from fqi_verify.lecture.results.lemma_8 import RESULT
from proofs import families
from proofs.harness import (
    PropertyTest,
    assert_unproved,
    assert_verdict,
    changed,
    each_claim,
    each_form,
    each_mutant,
)

CORRECTED, SIGNED = map(RESULT.claim, ["lemma_8_corrected", "lemma_8_corrected_signed"])

TEST = PropertyTest(*families.declared(RESULT), examples=40)


@each_form(RESULT)
def test_verdict(form):
    assert_verdict(form)


@each_claim(CORRECTED, SIGNED)
def test_holds_on_random_instances(claim, report):
    report(*TEST.assert_holds(claim))


@each_mutant(
    RESULT.claim("lemma_8"), changed(CORRECTED, "span(", "0.9 * span("), changed(SIGNED, "2*Vmax", "Vmax")
)
def test_a_false_variant_is_caught(mutant):
    TEST.assert_fails(mutant)
    assert_unproved(mutant)
