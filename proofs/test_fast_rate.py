import sympy as sp
from hypothesis import given

from fqi_verify.lecture.results.fast_rate import RESULT, corrected, rerun, sharpened
from fqi_verify.lecture.shape import LITERAL, NONNEGATIVE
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

TEST = PropertyTest(families.coins(0), examples=30)


@each_form(RESULT)
def test_verdict(form):
    assert_verdict(form)


@each_claim(sharpened(NONNEGATIVE))
def test_holds_on_random_instances(claim, report):
    report(*TEST.assert_holds(claim))


def test_the_lectures_route_gives_28_thirds():
    assert rerun == sp.Rational(28, 3)


@given(coins())
def test_the_exact_chance_of_an_error_is_at_most_delta(coin):
    p, other, instance = coin
    e = number(sharpened(NONNEGATIVE), "e", **instance)
    assert chance_of_fit_error(p, other, instance["n"], e) <= instance["delta"]


@each_mutant(with_constant(sharpened(NONNEGATIVE), "1.4"), without(corrected(LITERAL), "is_complete(F)"))
def test_a_false_variant_is_caught(mutant):
    TEST.assert_fails(mutant)
