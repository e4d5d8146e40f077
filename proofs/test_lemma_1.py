from fqi_verify.lecture.results.lemma_1 import PRINTED, RESULT, SERIES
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


@each_claim(SERIES, PRINTED)
def test_holds_on_random_instances(claim, report):
    report(*TEST.assert_holds(claim))


@each_mutant(
    changed(PRINTED, "d(pi)", "d(other)"),
    changed(PRINTED, "1/(1 - gamma)", "1"),
    changed(SERIES, "gamma ** H * 2 * Vmax", "0"),
)
def test_a_false_variant_is_caught(mutant):
    TEST.assert_fails(mutant)
    assert_unproved(mutant)
