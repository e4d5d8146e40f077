from fractions import Fraction

from hypothesis import given

from fqi_verify.lecture.results.uniform_deviation import RESULT, printed
from fqi_verify.lecture.shape import NONNEGATIVE, SIGNED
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
    binomial_chance,
    coins,
    number,
)

TEST = PropertyTest(families.coins(-1), examples=30)


@each_form(RESULT)
def test_verdict(form):
    assert_verdict(form)


@each_claim(printed(SIGNED))
def test_holds_on_random_instances(claim, report):
    report(*TEST.assert_holds(claim))


@given(coins())
def test_the_exact_chance_of_a_deviation_is_at_most_delta(coin):
    p, other, instance = coin
    n, eps = instance["n"], number(printed(NONNEGATIVE), "eps", **instance)
    # The loss of the member f is f^2 + (1 - 2 f) times the share of heads.
    slope = max(abs(1 - 2 * f) for f in (p, other))
    assert binomial_chance(n, p, lambda j: slope * abs(Fraction(j, n) - p) > eps) <= instance["delta"]


@each_mutant(
    with_let(printed(SIGNED), eps="W ** 2 * sqrt(log(2 * N ** 2 / delta) / (4 * n))"),
)
def test_a_false_variant_is_caught(mutant):
    TEST.assert_fails(mutant)
