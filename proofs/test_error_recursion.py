from fqi_verify.lecture.results.error_recursion import EQUATION_6, PRINTED, RESULT, STAYS_ADMISSIBLE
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

TEST = PropertyTest(examples=40)


@each_form(RESULT)
def test_verdict(form):
    assert_verdict(form)


@each_claim(EQUATION_6, STAYS_ADMISSIBLE, PRINTED)
def test_holds_on_random_instances(claim, report):
    report(*TEST.assert_holds(claim))


@each_mutant(changed(EQUATION_6, "sqrt(C)", "1"), without(PRINTED, "f[0] == 0"))
def test_a_false_variant_is_caught(mutant):
    TEST.assert_fails(mutant)
    assert_unproved(mutant)
