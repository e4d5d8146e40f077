import math
from dataclasses import replace
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fqi_verify.kernel import KernelError, finite
from fqi_verify.language import translate
from fqi_verify.lecture.results.theorem_5 import CORRECTED, ONE_SIDED, PRINTED, RESULT
from fqi_verify.prover.library import Stated, claim_of
from fqi_verify.search import search
from proofs import families
from proofs.harness import (
    PropertyTest,
    assert_unproved,
    assert_verdict,
    changed,
    each_claim,
    each_form,
    each_mutant,
    with_constant,
)
from proofs.sampling import (
    LEVELS,
    binomial_chance,
)

TEST = PropertyTest(families.two_points(), examples=30)


@each_form(RESULT)
def test_verdict(form):
    assert_verdict(form)


@each_claim(CORRECTED, ONE_SIDED)
def test_holds_on_random_instances(claim, report):
    report(*TEST.assert_holds(claim))


def exact_failure(p, n, delta, c):
    """X is -1 with probability p, and else 1."""
    logarithm = -math.log(delta)
    radius = math.sqrt(8 * p * (1 - p) * logarithm / n) + c * logarithm / n
    return binomial_chance(n, p, lambda j: 2 * (Fraction(j, n) - p) > radius)


@given(st.integers(2, 200), st.integers(1, 120), LEVELS)
def test_the_exact_tail_is_at_most_delta(rarity, n, delta):
    assert exact_failure(Fraction(1, rarity), n, delta, Fraction(CORRECTED.constants["c"])) <= delta


def test_the_exact_tail_exceeds_the_printed_bound():
    delta = Fraction(1, 26400)
    assert exact_failure(Fraction(1, 80), 6, delta, Fraction(PRINTED.constants["c"])) > delta


def test_the_search_refutes_the_printed_form_with_no_hint():
    [outcome] = search(translate(PRINTED))
    assert outcome.witness.verdict == "refuted"


@pytest.mark.parametrize("factor", [1, Fraction(199, 100)])
def test_the_kernel_rejects_the_proof_below_two_thirds(factor):
    def proof(times_b):
        claim, bound = claim_of("bernstein_bounded"), f"{times_b} * b"
        keys = {key: [x.replace("2 * b", bound) for x in getattr(claim, key)] for key in ("assume", "using")}
        return Stated(replace(claim, name="variant", **keys))((finite("X"),))

    assert proof(2).rule == "generalise"
    with pytest.raises(KernelError):
        proof(factor)


@each_mutant(PRINTED, with_constant(CORRECTED, "2/5"), changed(CORRECTED, "2 * Var(X)", "Var(X)"))
def test_a_false_variant_is_caught(mutant):
    TEST.assert_fails(mutant)
    assert_unproved(mutant)
