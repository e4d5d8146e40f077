from dataclasses import replace

from hypothesis import given

from fqi_verify.lecture.results.lemma_4 import RESULT
from fqi_verify.lecture.shape import LITERAL
from fqi_verify.strategies import instances
from proofs.harness import assert_false, assert_verdict, changed, each_form, each_mutant, without

CORRECTED, SHARPENED = map(RESULT.claim, ["lemma_4_corrected", "lemma_4_sharpened_signed"])


@each_form(RESULT)
def test_verdict(form):
    assert_verdict(form)


@given(instances(CORRECTED) | instances(SHARPENED))
def test_holds_on_random_instances(tally, example):
    tally.check(example)


@each_mutant(
    changed(replace(SHARPENED, using=()), "4*W**2/3", "W ** 2 / 2"), without(CORRECTED, LITERAL.bounded)
)
def test_a_false_variant_is_caught(mutant):
    assert_false(mutant)
