"""Failure probabilities of the results about samples, by code that shares nothing with the evaluator."""

from fractions import Fraction
from functools import cache
from math import comb

import numpy as np
from hypothesis import strategies as st
from scipy.stats import binomtest

from fqi_verify.auditing.guarantees import many_gaps
from fqi_verify.evaluation import Exact
from fqi_verify.language import expression, translate
from fqi_verify.mdp import expected_return, fqi, greedy, optimal_q, sample_dataset

LEVELS = st.sampled_from([Fraction(1, 2), Fraction(1, 10), Fraction(1, 1000), Fraction(1, 10**9)])


@cache
def _read(claim, text):
    return expression(claim, text), translate(claim).variables


def number(claim, text, **instance):
    """A formula of the claim at the given values, as a float."""
    term, variables = _read(claim, text)
    values = {x: instance[x.name] for x in term.free if x.name in instance}
    own = [x for variable in variables for x in variable.parts if x.name in instance]
    sizes = {
        axis: size for x in own for axis, size in zip(x.sort.axes, np.shape(instance[x.name]), strict=True)
    }
    return float(Exact(sizes, values).value(term))


def binomial_chance(n, p, event):
    """The exact probability that the number of heads in n tosses is one for which `event` holds."""
    return sum(comb(n, j) * p**j * (1 - p) ** (n - j) for j in range(n + 1) if event(j))


@st.composite
def coins(draw):
    """One pair whose reward is 1 with probability p, at gamma = 0. The class holds p and one other value."""
    p, other = (Fraction(draw(st.integers(1, 10)), 10) for _ in range(2))
    instance = {
        "Rmax": 1,
        "gamma": 0,
        "F": [[[p]], [[other]]],
        "n": draw(st.integers(5, 150)),
        "delta": draw(LEVELS),
    }
    return p, other, instance


def chance_of_fit_error(p, other, n, e):
    """The wrong member is the fit, ties included, once the share of heads is as near to it as to p."""
    return binomial_chance(n, p, lambda j: (other - p) ** 2 > e and abs(j - n * other) <= abs(j - n * p))


def simulated_losses(samples, iterations, output, runs=300):
    model, rng = many_gaps(), np.random.default_rng(0)
    best = expected_return(model, greedy(optimal_q(model)))
    found = (
        fqi(sample_dataset(model, samples, rng), model.F.floats, model.gamma, iterations) for _ in range(runs)
    )
    return np.array([best - expected_return(model, getattr(run, output)) for run in found])


def is_credible(failures, delta):
    """An exact binomial test of the claim that a run fails with probability at most delta."""
    return binomtest(int(failures.sum()), len(failures), float(delta), alternative="greater").pvalue > 1e-6


def assert_rate_holds_in_simulation(claim, samples, output="stationary", iterations=30):
    """On many_gaps the bound says something and holds, and the test would see one 100,000 times too small."""
    model, delta = many_gaps(), Fraction(1, 20)
    parts = {
        "gamma": model.gamma,
        "P": model.dense(True).tolist(),
        "r": model.r.exact.tolist(),
        "F": model.F.exact.tolist(),
    }
    bound = number(claim, "bound", **parts, Rmax=1, C=30, n=samples, k=iterations, delta=delta)
    losses = simulated_losses(samples, iterations, output)
    assert bound < 2
    assert is_credible(losses > bound, delta)
    assert not is_credible(losses > bound / 10**5, delta)
