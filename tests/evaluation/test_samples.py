"""Probabilities of events of n draws, against binomial and multinomial laws from scipy."""

from fractions import Fraction
from itertools import product
from math import comb

import numpy as np
import pytest
import sympy
from scipy.stats import binom, multinomial

from fqi_verify.evaluation import Interval
from fqi_verify.evaluation.meanings.samples import count_vectors
from fqi_verify.evaluation.symbolic import Regime
from tests.evaluation.support import batch, exact, floats, formula, fractions, symbolic, term

GIVEN = {"X": "RandomVariable", "n": "Nat", "t": "Real"}
TAIL = term("Pr(mean(X, n) >= t)", **GIVEN)


def draws(values, probs, n, t):
    return {"X.values": fractions(values), "X.probs": fractions(probs), "n": n, "t": Fraction(t)}


def three_point_tail(probs, n, least):
    """Pr(c2 - c0 >= least) for multinomial counts, by conditioning on c0."""
    c0 = np.arange(n + 1)
    return (binom.pmf(c0, n, probs[0]) * binom.sf(c0 + least - 1, n - c0, probs[2] / (1 - probs[0]))).sum()


@pytest.mark.parametrize(("parts", "most"), list(product(range(5), range(4))))
def test_count_vectors_come_once_each_in_order_of_their_sum(parts, most):
    vectors = count_vectors(parts, most)
    assert len(set(map(tuple, vectors.T))) == vectors.shape[1] == comb(most + parts, parts)
    assert (vectors >= 0).all() and (np.diff(vectors.sum(0)) >= 0).all() and vectors.sum(0).max() <= most


def test_a_tiny_tail_is_exact():
    values = draws("[1, -1]", "[1/80, 79/80]", 6, 0)
    expected = sum(comb(6, k) * Fraction(79 ** (6 - k), 80**6) for k in range(3, 7))
    assert exact(TAIL, values) == expected
    assert floats(TAIL, values) == pytest.approx(float(expected), rel=1e-12)


def test_a_batch_of_unequal_sizes_keeps_relative_accuracy():
    sizes = [*[1, 2, 3] * 60, 40, 700, 5000]
    found = batch(TAIL, [draws("[0, 1]", "[2/3, 1/3]", n, "1/2") for n in sizes])
    np.testing.assert_allclose(found, [binom.sf((n - 1) // 2, n, 1 / 3) for n in sizes], rtol=1e-9)


def test_three_points_reach_hundreds_of_draws():
    cases = [draws("[-1, 0, 1]", "[1/2, 1/4, 1/4]", n, "1/5") for n in (5, 100, 300)]
    expected = [three_point_tail([0.5, 0.25, 0.25], n, n // 5) for n in (5, 100, 300)]
    np.testing.assert_allclose(batch(TAIL, cases), expected, rtol=1e-9)
    assert float(exact(TAIL, cases[1])) == pytest.approx(expected[1], rel=1e-9)


def test_equal_values_and_empty_outcomes_cost_nothing():
    values = draws("[0, 1, 0, 1, 7, 0]", "[1/6, 1/6, 1/6, 1/6, 0, 1/3]", 500, "1/2")
    assert isinstance(exact(TAIL, values), Fraction)
    for found in (exact(TAIL, values), floats(TAIL, values)):
        assert float(found) == pytest.approx(binom.sf(249, 500, 1 / 3), rel=1e-9)


def test_outcomes_that_one_statistic_tells_apart_are_not_merged():
    t = term("Pr(mean(X**2, n) >= 1/2 and mean(X, n) > 0)", **GIVEN)
    law = multinomial(4, [0.5, 0.25, 0.25])
    expected = sum(
        law.pmf(c) for c in product(range(5), repeat=3) if sum(c) == 4 and c[1] <= 2 and c[2] > c[0]
    )
    assert float(exact(t, draws("[-1, 0, 1]", "[1/2, 1/4, 1/4]", 4, 0))) == pytest.approx(expected)


def test_a_certain_outcome_allows_any_number_of_draws():
    values = draws("[1, 1]", "[1/2, 1/2]", 10**9, 1)
    assert exact(TAIL, values) == floats(TAIL, values) == 1


def test_too_many_outcomes_leave_floats_undecided_for_that_instance_only():
    found = batch(TAIL, [draws("[-1, 0, 1]", "[1/2, 1/4, 1/4]", n, 1) for n in (10**5, 1)])
    assert np.isnan(found[0]) and found[1] == pytest.approx(0.25)


@pytest.mark.parametrize(("n", "t"), [(100_000, "19/1000"), (10**7, "3/1000")])
def test_a_partial_sum_bounds_a_far_tail_from_below(n, t):
    values = draws("[-1, 0, 1]", "[1/10, 4/5, 1/10]", n, t)
    c0 = np.arange(n // 12, n // 9)
    truth = (binom.pmf(c0, n, 0.1) * binom.sf(c0 + int(n * Fraction(t)) - 1, n - c0, 1 / 9)).sum()
    found = exact(TAIL, values)
    assert isinstance(found, Interval) and truth < 1e-39
    assert truth / 50 < found.lower <= truth * (1 + 1e-6) <= found.upper


def test_a_partial_sum_bounds_a_near_certainty_from_above():
    values = draws("[-1, 0, 1]", "[1/10, 4/5, 1/10]", 100_000, "19/1000")
    assert exact(formula("Pr(mean(X, n) < t) >= 1 - 1e-42", **GIVEN), values) is False
    assert exact(formula("Pr(mean(X, n) < t) >= 1 - 1e-30", **GIVEN), values) is None


def test_the_mean_excess_loss_of_a_hundred_thousand_rows():
    """Y is 0 in the first state, and 1 -+ 2 gamma in the others, so nine kinds of row merge into three."""
    values = {
        "gamma": Fraction(99, 100),
        "P": fractions("[[[0, 1/2, 1/2]]]").repeat(3, 0),
        "r": [[0]] * 3,
        "noise.values": [[[0]]] * 3,
        "noise.probs": [[[1]]] * 3,
        "n": 100_000,
        "mu": fractions("[[4/5], [1/10], [1/10]]"),
        "f": [[0], [1], [-1]],
    }
    event = "1/5 - E(sample(mu, n), excess(f, f)) > sqrt(8/5 * log(1e40) / n) + 4 * log(1e40) / (3 * n)"
    assert exact(formula(f"Pr({event}) > 1e-40", mu="PairDist", f="QFunction", n="Nat"), values) is True


def test_a_symbolic_law():
    p = sympy.Symbol("p")
    values = {"X.values": [0, 1], "X.probs": [1 - p, p], "n": 3, "t": Fraction(1, 2)}
    assert sympy.expand(symbolic(TAIL, values, Regime(p, 0, 1))) == 3 * p**2 - 2 * p**3
