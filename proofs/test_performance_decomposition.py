from fqi_verify.lecture.results.performance_decomposition import EQUATION_3, PRINTED, RESULT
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

TEST = PropertyTest()


@each_form(RESULT)
def test_verdict(form):
    assert_verdict(form)


@each_claim(EQUATION_3, PRINTED)
def test_holds_on_random_instances(claim, report):
    report(*TEST.assert_holds(claim))


@each_mutant(without(PRINTED, "is_greedy(pi, f)"), changed(PRINTED, "series", "series / 2"))
def test_a_false_variant_is_caught(mutant):
    TEST.assert_fails(mutant)
    assert_unproved(mutant)
