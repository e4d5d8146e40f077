import pytest
import sympy as sp

from fqi_verify.lecture.results.theorem_6 import FOOTNOTE, RESULT, exponent, printed, sharpened
from fqi_verify.lecture.shape import LITERAL, NONNEGATIVE
from proofs import families
from proofs.harness import (
    PropertyTest,
    assert_unproved,
    assert_verdict,
    each_claim,
    each_form,
    each_mutant,
    with_constant,
    with_let,
    without,
)
from proofs.sampling import (
    assert_rate_holds_in_simulation,
)

TEST = PropertyTest(families.rival_arms(noisy=False), families.rival_arms(noisy=True), examples=16, each=8)
# The footnote rules out every hasty run, and no sum could show that so large a sample is safe.
WITH_HASTY_RUNS = PropertyTest(families.hasty_runs(), families.rival_arms(noisy=False), examples=16, each=6)


@each_form(RESULT)
def test_verdict(form):
    assert_verdict(form)


@each_claim(sharpened(NONNEGATIVE))
def test_holds_on_random_instances(claim, report):
    report(*TEST.assert_holds(claim))


def test_the_exponent_is_a_half():
    assert exponent == -sp.Rational(1, 2)


@pytest.mark.parametrize("claim", [printed, sharpened], ids=["printed", "sharpened"])
def test_holds_in_simulation(claim):
    assert_rate_holds_in_simulation(claim(NONNEGATIVE), 10**6)


def test_the_printed_form_holds_on_random_instances(report):
    report(*WITH_HASTY_RUNS.assert_holds(printed(LITERAL)))


def test_the_false_variant_without_the_footnotes_k_is_caught():
    WITH_HASTY_RUNS.assert_fails(without(printed(LITERAL), FOOTNOTE.condition))


@each_mutant(
    with_constant(sharpened(NONNEGATIVE), "1/4"),
    with_let(sharpened(LITERAL), spread="0"),
)
def test_a_false_variant_is_caught(mutant):
    TEST.assert_fails(mutant)
    assert_unproved(mutant)
