"""The bound on a union, against sums over every sample."""

import random
from fractions import Fraction
from itertools import product
from math import comb, prod

import numpy as np
import pytest
from flint import fmpq

from fqi_verify.evaluation import Undecided
from fqi_verify.evaluation.chances import unions
from fqi_verify.evaluation.meanings import samples
from fqi_verify.evaluation.numbers import palettes, reals
from fqi_verify.evaluation.numbers.palettes import Shared
from tests.evaluation.support import exact, term

GIVEN = {"F": "FunctionClass", "mu": "PairDist", "g": "QFunction", "n": "Nat", "t": "Real"}
D, ROWS = "sample(mu, n)", "transitions(mu)"
MISS = f"norm(fit(F, {D}, v) - T(v), mu) ** 2"
BEATS = f"any(loss({D}, u, v) < loss({D}, g, v) for u in F for v in F)"

RECOGNISED = [
    BEATS,
    f"any(E({D}, u) >= t for u in F)",
    f"all(E({D}, u) > t for u in F)",
    f"any({MISS} > t for v in F)",
    f"all({MISS} <= t for v in F)",
    f"fit(F, {D}, g) != g",
    f"any(abs(loss({D}, u, v) - loss({ROWS}, u, v)) > t for u in F for v in F)",
    f"max(E({ROWS}, excess(u, g)) - E({D}, excess(u, g)) - sqrt(log(2) / n) for u in F) > 0",
    f"min(-2 * E({D}, u) for u in F) + max(E({D}, v) for v in F) / 2 <= -t or E({D}, g) < -t",
    f"any(sup_norm(u - v) > 1 and (t - 1/2) * E({D}, u * v) >= 0 for u in F for v in F)",
    f"all(implies(max(u) > 0, E({D}, u * exp(v)) < t) for u in F for v in F)",
    f"any(implies(E({D}, u) <= t, E({D}, v * w) > t) for u in F for v in F for w in F)",
]
OTHERS = [f"E({D}, g) ** 2 > t", f"E({D}, g) > 0 and E({D}, g * g) > t", f"E({D}, g) == t"]


def distribution(rng, size):
    weights = [rng.choice([0, 1, 1, 2, 5]) for _ in range(size)]
    weights[rng.randrange(size)] += 1
    return [Fraction(weight, sum(weights)) for weight in weights]


def random_instance(seed):
    rng = random.Random(seed)
    states, actions, outcomes = rng.choice([(2, 1, 1), (3, 1, 1), (2, 1, 2), (2, 2, 1), (1, 2, 2)])

    def table(entry):
        return [[entry() for _ in range(actions)] for _ in range(states)]

    shared, mu = distribution(rng, states), distribution(rng, states * actions)
    F = [table(lambda: rng.choice([-1, 0, 1, 1, Fraction(1, 2)])) for _ in range(rng.randint(2, 3))]
    return {
        "gamma": rng.choice([Fraction(1, 2), Fraction(9, 10)]),
        "P": table(lambda: shared if rng.random() < 0.5 else distribution(rng, states)),
        "r": table(lambda: 0),
        "noise.values": table(lambda: [rng.randint(-1, 1) for _ in range(outcomes)]),
        "noise.probs": table(lambda: distribution(rng, outcomes)),
        "mu": np.reshape(mu, (states, actions)).tolist(),
        "F": F,
        "g": F[0],
        "n": rng.randint(1, 3),
        "t": Fraction(rng.randint(0, 4), 4),
    }


def by_pairs(t, values):
    """The ends of the enclosure that a sample with too many outcomes would get."""

    def too_many(*_):
        raise Undecided

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(samples.Statistic, "_by_counts", too_many)
        found = exact(t, values)
    return getattr(found, "lower", found), getattr(found, "upper", found)


@pytest.mark.parametrize("event", [*RECOGNISED, *OTHERS])
def test_the_enclosure_holds_the_exact_probability(event):
    t, informative = term(f"Pr({event})", **GIVEN), 0
    for values in map(random_instance, range(30)):
        truth, (low, high) = exact(t, values), by_pairs(t, values)
        assert low <= getattr(truth, "upper", truth) and getattr(truth, "lower", truth) <= high, values
        informative += 0 < low < 1 or 0 < high < 1
    assert informative >= 3 * (event in RECOGNISED)


def moments(values):
    """E X and E X^2, where X counts the pairs (u, v) of BEATS, from every sequence of rows."""
    P, mu, chances, paid = (np.array(values[key]) for key in ("P", "mu", "noise.probs", "noise.values"))
    rows = list(product(*map(range, chances.shape), range(len(P))))

    def loss(data, u, v):
        return sum((u[s][a] - paid[s, a, i] - values["gamma"] * max(v[t])) ** 2 for s, a, i, t in data)

    mean = square = 0
    for data in product(rows, repeat=values["n"]):
        if mass := prod(mu[s, a] * chances[s, a, i] * P[s, a, t] for s, a, i, t in data):
            F = values["F"]
            count = sum(loss(data, u, v) < loss(data, values["g"], v) for u in F for v in F)
            mean, square = mean + mass * count, square + mass * count**2
    return mean, square


@pytest.mark.parametrize("seed", range(25))
def test_the_bound_is_the_best_from_two_moments(seed, monkeypatch):
    monkeypatch.setattr(unions, "_MAX_KINDS", 10**7)
    values = random_instance(seed)
    mean, square = moments(values)
    best = max(((2 * k + 1) * mean - square) / Fraction(k * (k + 1)) for k in range(1, 10))
    assert abs(by_pairs(term(f"Pr({BEATS})", **GIVEN), values)[0] - best) < Fraction(1, 10**40)


@pytest.mark.parametrize("words", [0, 100, 400])
def test_too_little_work_only_widens_the_enclosure(words, monkeypatch):
    t = term(f"Pr({BEATS})", **GIVEN)
    lows = [by_pairs(t, random_instance(seed))[0] for seed in range(15)]
    monkeypatch.setattr(unions, "_MAX_WORDS", words)
    weaker = [by_pairs(t, random_instance(seed))[0] for seed in range(15)]
    assert weaker != lows and all(0 <= x <= y for x, y in zip(weaker, lows, strict=True))


@pytest.mark.parametrize("change", [{"n": Fraction(3, 2)}, {"n": 0}, {"mu": [[2], [-1]]}, {"mu": [[1], [1]]}])
def test_what_is_no_sample_gets_no_bound(change):
    values = next(x for x in map(random_instance, range(20)) if np.shape(x["mu"]) == (2, 1))
    assert by_pairs(term(f"Pr({BEATS})", **GIVEN), values | change) == (None, None)


def test_pairwise_independent_parities_get_bonferronis_bound():
    size, n = 32, 41
    values = {
        "gamma": Fraction(99, 100),
        "P": [[[Fraction(1, size)] * size]] * size,
        "r": [[0]] * size,
        "noise.values": [[[0]]] * size,
        "noise.probs": [[[1]]] * size,
        "mu": [[Fraction(1, size)]] * size,
        "F": [[[(-1) ** (k & s).bit_count() * bool(k)] for s in range(size)] for k in range(size)],
        "n": n,
        "t": Fraction(1, 2),
    }
    events, p = (size - 1) ** 2, Fraction(sum(comb(n, k) for k in range(31, n + 1)), 2**n)
    found = exact(term(f"Pr(any({MISS} > t for v in F))", **GIVEN), values)
    assert 0 <= events * p - comb(events, 2) * p**2 - found.lower < Fraction(1, 10**40)


@pytest.mark.parametrize("operation", [reals.add, reals.mul, reals.larger])
def test_a_large_array_gives_what_its_cells_would(operation, monkeypatch):
    monkeypatch.setattr(palettes, "_SMALL", 0)
    rng, shared, plain = np.random.default_rng(0), Shared.of(operation, 2), np.frompyfunc(operation, 2, 1)
    for shapes in [((4, 1, 3), (5, 3)), ((1,), (6, 2, 1)), ((3, 3, 1), (3, 3, 1))] * 10:
        x, y = (np.frompyfunc(fmpq, 2, 1)(rng.integers(-1, rng.integers(3), shape), 2) for shape in shapes)
        y.flat[0] = None if rng.random() < 0.2 and operation is reals.add else y.flat[0]
        assert shared(x, y).tolist() == plain(x, y).tolist()
        for axis in range(2):
            assert shared.reduce(shared(x, y), axis).tolist() == plain.reduce(plain(x, y), axis).tolist()


@pytest.mark.parametrize(
    "text",
    ["J(greedy(g))", "sup_norm(Q_star)", f"Pr(J(greedy(fqi(F, {D})[2])) < J_star)", "max(d(greedy(g)))"],
)
def test_sharing_changes_no_value(text, monkeypatch):
    t, values = term(text, **GIVEN), random_instance(0)
    values |= {"r": values["mu"], "d0": values["P"][0][0]}
    plain = exact(t, values)
    monkeypatch.setattr(palettes, "_SMALL", 0)
    assert exact(t, values) == plain is not None


def test_intervals_with_the_same_ends_stay_different_numbers(monkeypatch):
    monkeypatch.setattr(palettes, "_SMALL", 0)
    x = np.array([reals.hull(reals.ZERO, reals.ONE) for _ in range(2)], object)
    assert Shared.of(reals.le, 2, float)(x[:, None], x).tolist() == [[1, 0], [0, 1]]
