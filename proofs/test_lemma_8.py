from fqi_verify.strategies import instances
from hypothesis import given

from fqi_verify.lecture.results.lemma_8 import RESULT, corrected
from fqi_verify.lecture.shape import LITERAL, SIGNED
from proofs.harness import assert_false, assert_verdict, changed, each_form, each_mutant


@each_form(RESULT)
def test_verdict(form):
    assert_verdict(form)


@given(instances(corrected(LITERAL)) | instances(corrected(SIGNED)))
def test_holds_on_random_instances(tally, example):
    tally.check(example)


@each_mutant(
    changed(corrected(LITERAL), "span(", "0.9 * span("), changed(corrected(SIGNED), "2*Vmax", "Vmax")
)
def test_a_false_variant_is_caught(mutant):
    assert_false(mutant)
