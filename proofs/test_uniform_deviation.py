from fractions import Fraction

from hypothesis import given, settings

from fqi_verify.lecture.results.uniform_deviation import RESULT, printed
from fqi_verify.lecture.shape import LITERAL, NONNEGATIVE, SIGNED
from fqi_verify.strategies import instances
from proofs.harness import assert_verdict, each_form, each_mutant
from proofs.sampling import (
    assert_refuted,
    binomial_chance,
    coins,
    number,
    with_let,
)


@each_form(RESULT)
def test_verdict(form):
    assert_verdict(form)


@settings(max_examples=12)
@given(instances(printed(LITERAL)))
def test_holds_on_random_instances(tally, example):
    tally.check(example)


@given(coins())
def test_the_exact_chance_of_a_deviation_is_at_most_delta(coin):
    p, other, instance = coin
    n, eps = instance["n"], number(printed(NONNEGATIVE), "eps", **instance)
    # The loss of the member f is f^2 + (1 - 2 f) times the share of heads.
    slope = max(abs(1 - 2 * f) for f in (p, other))
    assert binomial_chance(n, p, lambda j: slope * abs(Fraction(j, n) - p) > eps) <= instance["delta"]


@each_mutant(
    with_let(printed(SIGNED), eps="W ** 2 * sqrt(log(2 * N ** 2 / delta) / n) / 4"),
)
def test_a_false_variant_is_caught(mutant):
    assert_refuted(mutant)
