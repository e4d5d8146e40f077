from fqi_verify.lecture.results import lemma_8
from fqi_verify.lecture.results.nonstationary_fqi import BY_ERRORS, PRINTED, RESULT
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

TEST = PropertyTest(*families.declared(lemma_8.RESULT), examples=24)


@each_form(RESULT)
def test_verdict(form):
    assert_verdict(form)


@each_claim(BY_ERRORS, PRINTED)
def test_holds_on_random_instances(claim, report):
    report(*TEST.assert_holds(claim))


@each_mutant(changed(BY_ERRORS, " + gamma ** k * Vmax", ""), without(BY_ERRORS, "f[0] == 0"))
def test_a_false_variant_is_caught(mutant):
    TEST.assert_fails(mutant)
    assert_unproved(mutant)
