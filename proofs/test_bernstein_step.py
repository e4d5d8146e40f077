import math

import numpy as np
from scipy.stats import binom

from fqi_verify.lecture.results.bernstein_step import RARE_COINS, RESULT, corrected
from fqi_verify.lecture.shape import LITERAL
from proofs.harness import (
    PropertyTest,
    assert_verdict,
    each_claim,
    each_form,
    each_mutant,
    without,
)

TEST = PropertyTest(examples=24)


@each_form(RESULT)
def test_verdict(form):
    assert_verdict(form)


@each_claim(corrected(LITERAL))
def test_holds_on_random_instances(claim, report):
    report(*TEST.assert_holds(claim))


def test_the_construction_fails_by_an_independent_sum():
    """Y is 0 in state 0. Elsewhere it is 1 - 2 gamma if the next state is the same, and else 1 + 2 gamma."""
    n, gamma, delta = int(RARE_COINS["n"]), float(RARE_COINS["gamma"]), float(RARE_COINS["delta"])
    mean, logarithm = 1 / 5, math.log(2 / delta)
    least = mean - math.sqrt(8 * mean * logarithm / n) - 4 * logarithm / (3 * n)
    moved = np.arange(n // 6, n // 4)
    same = np.floor((moved * (1 + 2 * gamma) - n * least) / (4 * gamma))
    assert (binom.pmf(moved, n, 1 / 5) * binom.sf(same, moved, 1 / 2)).sum() > 9 * delta


@each_mutant(without(corrected(LITERAL), LITERAL.bounded))
def test_a_false_variant_is_caught(mutant):
    TEST.assert_fails(mutant)
