"""Adapted values are built to meet their hypotheses. Witnesses are run again here, in plain Python."""

from dataclasses import replace
from fractions import Fraction
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from fqi_verify.language import Claim, load_claims, translate
from fqi_verify.search import replay, search
from fqi_verify.search.draw.generator import Generator
from fqi_verify.search.witness.families import breaks

CLAIMS = {claim.name: claim for claim in load_claims(Path(__file__).with_name("adapted.claims.toml"))}


@cache
def witness(name):
    (outcome,) = search(translate(CLAIMS[name]), shrinks=name == "a_gambler_who_cannot_borrow")
    assert outcome.witness is not None
    return outcome.witness.to_json()


def at(rounds, t, history):
    table = rounds[min(t, len(rounds) - 1)]
    cases = {tuple(map(Fraction, key)): value for key, value in table["cases"]}
    return cases.get(history, table["default"])


def paths(n, law, history=(), mass=Fraction(1)):
    """Each history of n draws, with its probability. `law` gives the weights of 0, 1, ... after a history."""
    if len(history) == n:
        yield history, mass
        return
    for value, weight in enumerate(map(Fraction, law(history))):
        yield from paths(n, law, (*history, value), mass * weight) if weight else ()


@pytest.mark.parametrize("name", CLAIMS)
def test_refuted(name):
    statement = translate(CLAIMS[name])
    assert replay(statement, statement.show, witness(name)).verdict == "refuted"


@pytest.mark.parametrize("name", CLAIMS)
def test_most_instances_meet_the_hypotheses_on_adapted_values(name):
    statement = translate(CLAIMS[name])
    generator = Generator(statement, [statement.show.holds])
    shape = next(s for s in reversed(generator.shapes) if s.limit == 5 and {n for _, n in s.sizes} == {2})
    world = generator.floats(shape, generator.sample(shape, 40, np.random.default_rng(0)))
    adapted = {leaf.var for leaf in statement.experiment.adapted}
    own = [formula.holds for formula in statement.assumptions if adapted & formula.holds.free]
    assert own and all((world.slack(formula) > 0).mean() > 0.8 for formula in own)


def test_the_greedy_learner_is_greedy_and_its_mean_is_biased():
    w = witness("greedy_mean_is_unbiased")
    p, mean = list(map(Fraction, w["p"])), 0

    def arm(history):
        return at(w["pull"], len(history), history)

    def pays(history, k):
        return [x for t, x in enumerate(history) if arm(history[:t]) == k]

    for path, mass in paths(int(w["n"]), lambda history: [1 - p[arm(history)], p[arm(history)]]):
        for history in (path[:t] for t in range(int(w["n"]))):
            seen = [pays(history, k) for k in range(int(w["K"]))]
            scores = [Fraction(sum(xs), len(xs)) if xs else 2 for xs in seen]
            assert scores[arm(history)] == max(scores)
        mean += mass * Fraction(sum(pays(path, w["arm"])), len(pays(path, w["arm"])))
    assert mean != p[w["arm"]]


def test_the_gambler_never_borrows_and_varies_too_much():
    w, square = witness("a_gambler_who_cannot_borrow"), 0
    for path, mass in paths(int(w["n"]), lambda _: ["1/2", "1/2"]):
        wealth = 1
        for t, b in enumerate(path):
            bet = Fraction(at(w["bet"], t, path[:t]))
            assert 0 <= bet <= wealth
            wealth += bet * (2 * b - 1)
        square += mass * (wealth - 1) ** 2
    assert square > 4 * int(w["n"])


def test_the_martingale_is_centred_and_its_third_moments_do_not_add_up():
    w, gap = witness("third_moments_add_up"), 0
    for path, mass in paths(int(w["n"]), lambda history: at(w["law"], len(history), history)):
        gains = []
        for t, z in enumerate(path):
            law, gain = (list(map(Fraction, at(w[name], t, path[:t]))) for name in ("law", "gain"))
            assert np.dot(law, gain) == 0 and max(map(abs, gain)) <= 1
            gains.append(gain[z])
        gap += mass * (sum(gains) ** 3 - sum(x**3 for x in gains))
    assert gap != 0


COINS = Claim(
    given={"p": "Real", "n": "Nat"},
    constants={"c": "?"},
    draw=["x[i] ~ bernoulli(p) for i in range(n)"],
    assume=["0 < p < 1", "n >= 1"],
    show="Var(sum(x[i] for i in range(n))) <= c * n * p**2",
)


@pytest.mark.parametrize(
    ("show", "family", "verdict"),
    [
        (COINS.show, {"1/7": "1/t"}, "refuted"),  # the variance is n * p * (1 - p)
        (COINS.show, {"1/7": "1 - 1/t"}, None),
        (COINS.show, {}, None),
        (COINS.show, {"1/7": "-1/t"}, None),  # no law
        (COINS.show, {"1/7": "1/t", "3": "t"}, None),  # the paths cannot be listed
        ("x[0] <= c * p", {"1/7": "1/t"}, "refuted"),
        ("x[n - 1] <= 1 + c * p", {"1/7": "1/t", "3": "t"}, None),
        ("Var(sum(x[i] for i in range(n))) <= c * n * p", {"1/7": "1/t"}, None),
    ],
)
def test_a_family_with_draws_breaks_only_what_fails_for_every_constant(show, family, verdict):
    assert breaks(replace(COINS, show=show), {"p": "1/7", "n": 3}, family, "family") == verdict
