from hypothesis import given, settings

from fqi_verify.lecture.results.relaxed_rates import RESULT, fast
from fqi_verify.lecture.shape import LITERAL, NONNEGATIVE
from fqi_verify.strategies import instances
from proofs.harness import assert_verdict, each_form, each_mutant
from proofs.sampling import (
    assert_rate_holds_in_simulation,
    assert_refuted,
    with_constant,
)


@each_form(RESULT)
def test_verdict(form):
    assert_verdict(form)


@settings(max_examples=12)
@given(instances(fast(LITERAL)))
def test_holds_on_random_instances(tally, example):
    tally.check(example)


def test_holds_in_simulation():
    assert_rate_holds_in_simulation(fast(NONNEGATIVE), 10**6)


@each_mutant(with_constant(fast(LITERAL), "1/100000"))
def test_a_false_variant_is_caught(mutant):
    assert_refuted(mutant)
