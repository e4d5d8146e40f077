import sympy as sp

from fqi_verify.lecture.results.slow_rate import RESULT, exponent, sharpened
from fqi_verify.lecture.shape import LITERAL, NONNEGATIVE
from proofs import families
from proofs.harness import (
    PropertyTest,
    assert_verdict,
    each_claim,
    each_form,
    each_mutant,
    with_let,
)
from proofs.sampling import (
    assert_rate_holds_in_simulation,
)

TEST = PropertyTest(families.rival_arms(noisy=False), examples=12, each=8)


@each_form(RESULT)
def test_verdict(form):
    assert_verdict(form)


@each_claim(sharpened(LITERAL))
def test_holds_on_random_instances(claim, report):
    report(*TEST.assert_holds(claim))


def test_the_exponent_is_a_quarter():
    assert exponent == -sp.Rational(1, 4)


def test_holds_in_simulation():
    assert_rate_holds_in_simulation(sharpened(NONNEGATIVE), 10**8)


@each_mutant(with_let(sharpened(LITERAL), e="0"))
def test_a_false_variant_is_caught(mutant):
    TEST.assert_fails(mutant)
