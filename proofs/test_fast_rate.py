import sympy as sp
from hypothesis import given, settings

from fqi_verify.auditing import judge
from fqi_verify.lecture.results.fast_rate import (
    LEVEL,
    RESULT,
    corrected,
    promised,
    rerun,
    sharpened,
    some_pair,
)
from fqi_verify.lecture.shape import LITERAL, NONNEGATIVE
from fqi_verify.strategies import instances
from proofs.harness import assert_verdict, each_form, each_mutant, without
from proofs.sampling import (
    assert_refuted,
    chance_of_fit_error,
    coins,
    number,
)


@each_form(RESULT)
def test_verdict(form):
    assert_verdict(form)


@settings(max_examples=12)
@given(instances(sharpened(LITERAL)))
def test_holds_on_random_instances(tally, example):
    tally.check(example)


def test_the_lectures_route_gives_28_thirds():
    assert rerun == sp.Rational(28, 3)


def test_the_printed_union_bound_is_a_false_step():
    finding = judge(RESULT.forms[0]).finding
    assert "log(N**2/delta)" in finding.steps[finding.first_false_step].text


def test_the_parity_construction_breaks_the_printed_bound():
    assert promised < 1
    assert some_pair > LEVEL


@given(coins())
def test_the_exact_chance_of_an_error_is_at_most_delta(coin):
    p, other, instance = coin
    e = number(sharpened(NONNEGATIVE), "e", **instance)
    assert chance_of_fit_error(p, other, instance["n"], e) <= instance["delta"]


@each_mutant(without(corrected(LITERAL), "is_complete(F)"))
def test_a_false_variant_is_caught(mutant):
    assert_refuted(mutant)
