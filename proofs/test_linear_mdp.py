from fqi_verify.lecture.results.linear_mdp import PRINTED, RESULT
from proofs.harness import (
    PropertyTest,
    assert_unproved,
    assert_verdict,
    changed,
    each_claim,
    each_form,
    each_mutant,
)

TEST = PropertyTest(examples=40)


@each_form(RESULT)
def test_verdict(form):
    assert_verdict(form)


@each_claim(PRINTED)
def test_holds_on_random_instances(claim, report):
    report(*TEST.assert_holds(claim))


@each_mutant(changed(PRINTED, "*gamma", ""))
def test_a_false_variant_is_caught(mutant):
    TEST.assert_fails(mutant)
    assert_unproved(mutant)
