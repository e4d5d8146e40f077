from hypothesis import given

from fqi_verify.lecture.results.uniform_concentrability import AT_LEAST, AT_MOST, RESULT
from fqi_verify.strategies import instances
from proofs.harness import assert_false, assert_verdict, changed, each_form, each_mutant


@each_form(RESULT)
def test_verdict(form):
    assert_verdict(form)


@given(instances(AT_LEAST) | instances(AT_MOST))
def test_holds_on_random_instances(tally, example):
    tally.check(example)


@each_mutant(changed(AT_MOST, "len(A)*len(S)", "len(A)"), changed(AT_LEAST, "len(A)", "len(S)"))
def test_a_false_variant_is_caught(mutant):
    assert_false(mutant)
