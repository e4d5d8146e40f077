from fqi_verify.strategies import instances
from hypothesis import given

from fqi_verify.lecture.results.lemma_4 import RESULT, corrected, sharpened
from fqi_verify.lecture.shape import LITERAL, SIGNED
from proofs.harness import assert_false, assert_verdict, changed, each_form, each_mutant, without


@each_form(RESULT)
def test_verdict(form):
    assert_verdict(form)


@given(instances(corrected(LITERAL)) | instances(sharpened(SIGNED)))
def test_holds_on_random_instances(tally, example):
    tally.check(example)


@each_mutant(
    changed(sharpened(SIGNED), "4*W**2/3", "W ** 2 / 2"), without(corrected(LITERAL), LITERAL.bounded)
)
def test_a_false_variant_is_caught(mutant):
    assert_false(mutant)
