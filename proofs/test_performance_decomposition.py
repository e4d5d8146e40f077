from hypothesis import given

from fqi_verify.lecture.results.performance_decomposition import EQUATION_3, PRINTED, RESULT
from fqi_verify.strategies import instances
from proofs.harness import assert_false, assert_verdict, changed, each_form, each_mutant, without


@each_form(RESULT)
def test_verdict(form):
    assert_verdict(form)


@given(instances(EQUATION_3) | instances(PRINTED))
def test_holds_on_random_instances(tally, example):
    tally.check(example)


@each_mutant(without(PRINTED, "is_greedy(pi, f)"), changed(PRINTED, "series", "series / 2"))
def test_a_false_variant_is_caught(mutant):
    assert_false(mutant)
