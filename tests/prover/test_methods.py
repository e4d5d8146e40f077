"""The prover's general methods, on claims that get no hint. The claims are model-written."""

import random
from fractions import Fraction
from pathlib import Path

import pytest
from flint import arb, ctx, fmpq

from fqi_verify import check
from fqi_verify.kernel import EXP, LOG, SQRT, Num
from fqi_verify.language import Claim, load_claims
from fqi_verify.prover.auto.comparisons.enclosures import enclosure
from fqi_verify.prover.auto.terms import guidance
from fqi_verify.prover.library import results, topics
from tests.prover.proving import proved

HERE = Path(__file__).parent
CLAIMS = {claim.name: claim for claim in load_claims(HERE / "unhinted.claims.toml")}
BY_METHOD = {
    "constants": "e_between half_life b_pinsker_constant",
    "logarithms": "log_of_product power_below_eps sample_size_solved entropy_term b_power_third softmax_log",
    "slopes": "exp_quadratic_unit b_exp_chord b_log_second_order",
    "convexity": "gibbs_on_support variational_bound soft_max_nonexpansive b_entropy_collision",
    "terms": "mass_off_support mean_attains_max b_dominated_equal b_single_mass_tv absorbing_value",
    "cauchy": "range_cauchy collision paley b_hellinger",
    "witnesses": "heavy_state b_greedy_some_action",
    "induction": "backward_discounted inverse_squares harmonic_lower b_product_bound pi_monotone",
    "parameters": "relaxed_contracts avi_policy",
    "clearing": "c_softmax_floor",
    "chains": "c_suboptimal_action_test stopping_rule q_iteration_policy b_reward_affine eps_greedy_improves",
}


@pytest.mark.parametrize("name", " ".join(BY_METHOD.values()).split())
def test_a_step_of_a_textbook_needs_no_hint(name):
    assert proved(CLAIMS[name])


@pytest.mark.parametrize("claim", load_claims(HERE / "impossible.claims.toml"), ids=lambda claim: claim.name)
def test_impossible_hypotheses_are_found_so(claim):
    assert check(claim).verdict == "vacuous"


@pytest.mark.parametrize(
    ("show", "is_true"),
    [
        ("log(2) < 0.693147180559945309417233", True),
        ("log(2) < 0.693147180559945309417232", False),
        ("exp(sqrt(2)) != 4.1132503787829275", True),
        ("1 / (1 - exp(1)) > -0.582", True),
        ("2 ** sqrt(2) > 2.66515", False),
    ],
)
def test_a_constant_is_decided_to_many_digits(show, is_true):
    assert bool(proved(Claim(show=show), effort=0.02)) == is_true


def positive_constant(rng, depth):
    """As a term, and in ball arithmetic."""
    if not depth:
        x = Fraction(rng.randint(1, 30), rng.randint(7, 12))
        return Num(x), arb(fmpq(x.numerator, x.denominator))
    (s, a), (t, b) = positive_constant(rng, depth - 1), positive_constant(rng, depth - 1)
    options = [(EXP(-s), (-a).exp()), (LOG(1 + s), (1 + a).log()), (SQRT(s), a.sqrt()), (s / t, a / b)]
    return rng.choice([*options, (s + t, a + b), (s * t, a * b)])


@pytest.mark.parametrize("seed", range(12))
def test_an_enclosure_holds_the_value_and_is_proved(seed):
    with ctx.workprec(200):
        t, value = positive_constant(random.Random(seed), 3)
        found = enclosure(t, 24)
        low, high = (arb(fmpq(x.numerator, x.denominator)) for x in (found.low, found.high))
        assert not low > value and not high < value and high - low < 1e-4 * (1 + value)
    assert found.below().conclusion is (t >= found.low)
    assert found.above().conclusion is (t <= found.high)


def test_the_guidance_names_results_and_topics_that_exist():
    named = [*guidance.TRIANGLES.values(), *(name for each in guidance.ABSTRACTED.values() for name in each)]
    assert set(named) <= set(results())
    assert {*guidance.CHAINED, *guidance.STANDING.topics, *guidance.ROUTINE.topics} <= {
        t.name for t in topics()
    }
