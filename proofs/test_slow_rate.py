import sympy as sp
from hypothesis import given, settings

from fqi_verify.lecture.results.slow_rate import RESULT, exponent, sharpened
from fqi_verify.lecture.shape import LITERAL, NONNEGATIVE
from fqi_verify.strategies import instances
from proofs.harness import assert_verdict, each_form, each_mutant
from proofs.sampling import (
    assert_rate_holds_in_simulation,
    assert_refuted,
    with_let,
)


@each_form(RESULT)
def test_verdict(form):
    assert_verdict(form)


@settings(max_examples=12)
@given(instances(sharpened(LITERAL)))
def test_holds_on_random_instances(tally, example):
    tally.check(example)


def test_the_exponent_is_a_quarter():
    assert exponent == -sp.Rational(1, 4)


def test_holds_in_simulation():
    assert_rate_holds_in_simulation(sharpened(NONNEGATIVE), 10**8)


@each_mutant(with_let(sharpened(LITERAL), e="0"))
def test_a_false_variant_is_caught(mutant):
    assert_refuted(mutant)
