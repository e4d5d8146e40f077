from hypothesis import given

from fqi_verify.lecture.results.theorem_3 import ITERATES, PRINTED, RESULT, SHARPENED
from fqi_verify.strategies import instances
from proofs.harness import assert_false, assert_verdict, changed, each_form, each_mutant, without


@each_form(RESULT)
def test_verdict(form):
    assert_verdict(form)


@given(instances(ITERATES) | instances(PRINTED) | instances(SHARPENED))
def test_holds_on_random_instances(tally, example):
    tally.check(example)


@each_mutant(
    changed(PRINTED, " + gamma ** k * Vmax", ""),
    changed(PRINTED, "2 / (1 - gamma)", "0.99"),
    without(PRINTED, "is_complete(F)"),
)
def test_a_false_variant_is_caught(mutant):
    assert_false(mutant)
