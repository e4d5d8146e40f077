from fqi_verify.lecture.results.generative_model import AT_LEAST, ATTAINED, RESULT
from proofs.harness import (
    PropertyTest,
    assert_unproved,
    assert_verdict,
    changed,
    each_claim,
    each_form,
    each_mutant,
)

TEST = PropertyTest(examples=30)


@each_form(RESULT)
def test_verdict(form):
    assert_verdict(form)


@each_claim(AT_LEAST, ATTAINED)
def test_holds_on_random_instances(claim, report):
    report(*TEST.assert_holds(claim))


@each_mutant(changed(AT_LEAST, "<= conc", "<= 0.99 * conc"), changed(ATTAINED, "(mu) <=", "(mu) <= 0.99 *"))
def test_a_false_variant_is_caught(mutant):
    TEST.assert_fails(mutant)
    assert_unproved(mutant)
