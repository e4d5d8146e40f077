"""Families of instances near which the lecture's bounds are tight, with random sizes and parameters.

Each leaves the error bounds, the coverage and the confidence level to the strategy, which sets them at their
thresholds. The strategy also splits states and actions, and perturbs the numbers.
"""

from collections.abc import Mapping
from fractions import Fraction
from functools import partial

import numpy as np
import sympy as sp
from hypothesis import strategies as st

from fqi_verify.lecture.shape import t

_THRESHOLDS = ("eps", "C", "delta", "b")


def between(low, high):
    """Fractions on a grid of 21, from `low`, to which they shrink, to `high`."""
    return st.sampled_from([Fraction(low) + (Fraction(high) - Fraction(low)) * i / 20 for i in range(21)])


def sizes(low, high):
    """Whole numbers, spread evenly over the orders of magnitude."""
    return between(0, 1).map(lambda x: round(low * (high / low) ** x))


def _at(value, point):
    if isinstance(value, Mapping):
        return {key: _at(part, point) for key, part in value.items() if key not in _THRESHOLDS}
    if isinstance(value, list | tuple):
        return [_at(part, point) for part in value]
    number = sp.sympify(value).subs(t, point)
    return Fraction(str(number if number.is_Rational else number.evalf(12)))


def declared(result):
    """The extremal families of a result's constants, each at a random small value of its parameter."""
    members = [constant.family.instance for constant in result.constants if constant.family]
    points = between("1/5", "1/100") | between("1/100", "1/2000")
    return [points.map(partial(_at, member)) for member in members]


def _bandit(chances, low, gamma=0):
    """One state. Each action pays 1 with its chance, and else `low`."""
    return {
        "Rmax": 1,
        "gamma": gamma,
        "P": [[[1]] * len(chances)],
        "d0": [1],
        "r": [[p + (1 - p) * low for p in chances]],
        "noise": {"values": [[[1, low]] * len(chances)], "probs": [[[p, 1 - p] for p in chances]]},
    }


@st.composite
def coins(draw, low):
    """One pair whose reward is 1 or `low`, about evenly. The class holds its mean and a rival near 1."""
    model = _bandit([draw(between("1/2", "3/10"))], low)
    rival, n = draw(between(1, "9/10")), draw(sizes(20, 300))
    return {**model, "F": [model["r"], [[rival]]], "mu": [[1]], "n": n}


@st.composite
def rare_coins(draw):
    """Data that rarely plays the one action with a noisy reward, and a member that is 0 there."""
    others, rate = draw(st.integers(1, 3)), draw(between("1/100", "1/10"))
    model = _bandit([draw(between("3/5", "3/4")), *[0] * others], 0)
    zero = [[0] * (1 + others)]
    return {**model, "F": [zero, model["r"]], "mu": [[rate, *[(1 - rate) / others] * others]]}


@st.composite
def two_points(draw):
    """A variable that is -1 rarely, or about half the time, and else 1."""
    p = draw(between("1/400", "1/40") | between("1/2", "2/5"))
    return {"X": {"values": [-1, 1], "probs": [p, 1 - p]}, "n": draw(sizes(40, 300))}


@st.composite
def rival_arms(draw, noisy):
    """A good action and a bad one, and a class with a member that has them the other way round."""
    good, bad = (draw(between("3/4", 1)), draw(between("1/4", 0))) if noisy else (1, 0)
    model, share = _bandit([good, bad], 0), draw(between("1/2", "2/5"))
    n = draw(sizes(5, 14) if noisy else sizes(20, 80))  # an exact tail sums over every vector of counts
    F = [[[0, 0]], model["r"], [[bad, good]]]
    return {**model, "F": F, "mu": [[share, 1 - share]], "n": n, "k": draw(st.sampled_from([3, 0, 4]))}


@st.composite
def blind_arms(draw):
    """A good action and a bad one, and a class in which no member prefers the good one."""
    member, level = draw(rival_arms(noisy=False)), draw(between("1/2", "1/4"))
    F = [[[0, 0]], [[level, level + draw(between("1/100", "1/10"))]]]
    return {**member, "F": F, "n": 3 * member["n"], "k": draw(st.integers(1, 2))}


@st.composite
def neglected_arms(draw, seldom="good"):
    """A good action and a bad one, of which the data seldom plays one."""
    share = draw(between("1/100", "1/20"))
    mu = [share, 1 - share] if seldom == "good" else [1 - share, share]
    return {**_bandit([draw(between("3/4", 1)), draw(between(0, "1/4"))], 0), "mu": [mu]}


@st.composite
def misfits(draw):
    """A certain reward, and a class whose members all lie far below it."""
    members = draw(st.lists(between("1/10", 0), min_size=1, max_size=2))
    model = {"Rmax": 1, "gamma": 0, "P": [[[1]]], "d0": [1], "r": [[draw(between("3/4", 1))]]}
    return {**model, "F": [[[x]] for x in members], "mu": [[1]], "n": draw(sizes(2000, 2900))}


def _wait(steps, gamma, little, weight):
    """Take `little` and end, or wait some steps for 1. The exact data has `weight` on starting to wait."""
    states = range(steps + 2)
    goes = [(steps + 1, 1), *[(min(s + 1, steps + 1),) * 2 for s in states[1:]]]
    r = [[little, 0], *[[int(s == steps)] * 2 for s in states[1:]]]
    P = [[[int(s == to) for s in states] for to in row] for row in goes]
    mu = np.full((len(states), 2), (1 - weight) / (2 * len(states) - 1))
    mu[0, 1] = weight
    D = (mu[:, :, None] * np.array(P, object))[:, :, None]
    model = {"Rmax": 1, "gamma": gamma, "P": P, "r": r, "d0": [int(s == 0) for s in states]}
    F = [[[0, 0]] * len(states)]
    for _ in range(steps + 1):
        F.append([[r[s][a] + gamma * max(F[-1][goes[s][a]]) for a in (0, 1)] for s in states])
    return {**model, "mu": mu, "D": D}, F


@st.composite
def waits(draw):
    """The class holds the iterates from 0, and there are too few iterations to see that waiting pays."""
    steps, gamma = draw(st.integers(1, 2)), draw(between("1/2", "3/4"))
    model, F = _wait(steps, gamma, gamma**steps * draw(between("1/2", "1/10")), draw(between("1/6", "1/4")))
    return {**model, "F": F, "k": draw(st.integers(1, steps))}


@st.composite
def stalls(draw):
    """Most data starts to wait, so 0 fits the first backup better than Q* does. The class is left open."""
    gamma, weight = draw(between("1/2", "2/5")), draw(between("19/20", "99/100"))
    model, _ = _wait(1, gamma, gamma * draw(between("1/10", "1/4")), weight)
    return {**model, "k": draw(st.integers(5, 8))}


@st.composite
def hasty_runs(draw):
    """`waits` with so much data that only the lack of iterations is left to lose by."""
    member = draw(waits())
    n, delta = draw(sizes(10**9, 10**10)), Fraction(1, 10 ** draw(st.integers(50, 60)))
    return {**member, "n": n, "delta": delta, "C": 1 / member["mu"].min()}
