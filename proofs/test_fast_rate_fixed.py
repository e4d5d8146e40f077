from fractions import Fraction

import sympy as sp
from hypothesis import given

from fqi_verify.lecture.results.fast_rate_fixed import RESULT, printed, sharp, sharpened
from fqi_verify.lecture.shape import NONNEGATIVE, SIGNED
from proofs import families
from proofs.harness import (
    PropertyTest,
    assert_verdict,
    each_claim,
    each_form,
    each_mutant,
    with_constant,
    without,
)
from proofs.sampling import (
    chance_of_fit_error,
    coins,
    number,
)

TEST = PropertyTest(families.coins(-1), examples=30)


@each_form(RESULT)
def test_verdict(form):
    assert_verdict(form)


@each_claim(printed(SIGNED), sharpened(SIGNED))
def test_holds_on_random_instances(claim, report):
    report(*TEST.assert_holds(claim))


def test_the_constant_is_below_the_printed_one_in_every_reading():
    assert 2.54 < sharp < 2.55
    assert 2**2 * sharp < sp.Rational(32, 3)


@given(coins())
def test_the_exact_chance_of_an_error_is_at_most_delta(coin):
    p, other, instance = coin
    e = number(sharpened(NONNEGATIVE), "e", **instance)
    assert chance_of_fit_error(p, other, instance["n"], e) <= instance["delta"]


def test_the_exact_chance_shows_a_constant_that_is_too_small():
    instance = {"Rmax": 1, "gamma": 0, "F": [[[Fraction(1, 2)]], [[1]]], "n": 99, "delta": Fraction(1, 10**7)}
    e = number(with_constant(sharpened(NONNEGATIVE), "1.4"), "e", **instance)
    assert chance_of_fit_error(Fraction(1, 2), 1, 99, e) > instance["delta"]


@each_mutant(with_constant(sharpened(SIGNED), "1.4"), without(printed(SIGNED), "is_complete(F)"))
def test_a_false_variant_is_caught(mutant):
    TEST.assert_fails(mutant)
