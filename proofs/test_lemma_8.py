from hypothesis import given

from fqi_verify.lecture.results.lemma_8 import RESULT
from fqi_verify.strategies import instances
from proofs.harness import assert_false, assert_verdict, changed, each_form, each_mutant

CORRECTED, SIGNED = map(RESULT.claim, ["lemma_8_corrected", "lemma_8_corrected_signed"])


@each_form(RESULT)
def test_verdict(form):
    assert_verdict(form)


@given(instances(CORRECTED) | instances(SIGNED))
def test_holds_on_random_instances(tally, example):
    tally.check(example)


@each_mutant(changed(CORRECTED, "span(", "0.9 * span("), changed(SIGNED, "2*Vmax", "Vmax"))
def test_a_false_variant_is_caught(mutant):
    assert_false(mutant)
