from fqi_verify.lecture.results.self_consistency import CONVERSE, IS_VALUE, PRINTED, RESULT
from proofs.harness import (
    PropertyTest,
    assert_unproved,
    assert_verdict,
    each_claim,
    each_form,
    each_mutant,
    without,
)

TEST = PropertyTest()


@each_form(RESULT)
def test_verdict(form):
    assert_verdict(form)


@each_claim(IS_VALUE, CONVERSE, PRINTED)
def test_holds_on_random_instances(claim, report):
    report(*TEST.assert_holds(claim))


@each_mutant(
    without(IS_VALUE, "is_greedy(out, f)"),
    without(CONVERSE, "is_greedy(out, f)"),
    without(PRINTED, "T(f) == f", "T(f) <= f"),
)
def test_a_false_variant_is_caught(mutant):
    TEST.assert_fails(mutant)
    assert_unproved(mutant)
