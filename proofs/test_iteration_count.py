from fqi_verify.lecture.results.iteration_count import PRINTED, RESULT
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


@each_claim(PRINTED)
def test_holds_on_random_instances(claim, report):
    report(*TEST.assert_holds(claim))


@each_mutant(changed(PRINTED, "<= a", "<= a / 2"))
def test_a_false_variant_is_caught(mutant):
    TEST.assert_fails(mutant)
    assert_unproved(mutant)
