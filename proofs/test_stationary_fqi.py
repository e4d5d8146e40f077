from hypothesis import given

from fqi_verify.lecture.results.stationary_fqi import PRINTED, RESULT
from fqi_verify.strategies import instances
from proofs.harness import assert_false, assert_verdict, changed, each_form, each_mutant, without


@each_form(RESULT)
def test_verdict(form):
    assert_verdict(form)


@given(instances(PRINTED))
def test_holds_on_random_instances(tally, example):
    tally.check(example)


@each_mutant(changed(PRINTED, " / (1 - gamma)", ""), without(PRINTED, "out[0] == pi"))
def test_a_false_variant_is_caught(mutant):
    assert_false(mutant)
