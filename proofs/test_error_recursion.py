from hypothesis import given

from fqi_verify.lecture.results.error_recursion import EQUATION_6, PRINTED, RESULT, STAYS_ADMISSIBLE
from fqi_verify.strategies import instances
from proofs.harness import assert_false, assert_verdict, changed, each_form, each_mutant, without


@each_form(RESULT)
def test_verdict(form):
    assert_verdict(form)


@given(instances(EQUATION_6) | instances(STAYS_ADMISSIBLE) | instances(PRINTED))
def test_holds_on_random_instances(tally, example):
    tally.check(example)


@each_mutant(changed(EQUATION_6, "sqrt(C)", "1"), without(PRINTED, "f[0] == 0"))
def test_a_false_variant_is_caught(mutant):
    assert_false(mutant)
