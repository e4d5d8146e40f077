"""Instances are built to meet the hypotheses, in floats and in fractions alike."""

from fractions import Fraction

import numpy as np
import pytest

from fqi_verify.language import Claim, translate
from fqi_verify.search.climb.trials import Tally, Trials
from fqi_verify.search.draw.generator import Generator, Genome
from fqi_verify.search.rounding import complexity, rational, simpler, simplest
from fqi_verify.search.witness.replaying import meets_hypotheses

SORTS = {
    "q": "QFunction",
    "v": "VFunction",
    "f": "QFunction",
    "qs": "Seq[QFunction]",
    "pis": "Seq[Policy]",
    "pi": "Policy",
    "mu": "PairDist",
    "nu": "PairDist",
    "M": "MDP",
    "F": "FunctionClass",
    "D": "Dataset",
    "eps": "Real",
    "k": "Nat",
    "X": "RandomVariable",
}

# The variables, the hypotheses, and the least share of instances that must meet them.
CASES = [
    ("q pi", ["is_greedy(pi, q)", "is_deterministic(pi)"], 1),
    ("pi", ["is_greedy(pi, Q(pi))"], 0.99),
    ("q eps", ["sup_norm(q - Q_star) < eps", "eps <= 1/100"], 0.9),
    ("q", ["sup_norm(q - Q_star) <= 1/1000", "0.9 < gamma < 0.91"], 0.99),
    ("mu eps", ["concentrability(mu) <= eps"], 0.99),
    ("mu nu", ["mu > 0", "nu <= 2 * mu"], 0.99),
    ("M eps", ["M.r == r", "all(tv(P[s, a], M.P[s, a]) <= eps for s in S for a in A)"], 1),
    ("qs k", ["qs[0] == 0", "all(qs[i + 1] == T(qs[i]) for i in range(k))"], 1),
    ("qs k", ["qs[k] == 0", "all(qs[i] == T(qs[i + 1]) for i in range(k))"], 1),
    ("qs pis k", ["all(is_greedy(pis[i], qs[i]) and qs[i + 1] == Q(pis[i]) for i in range(k))"], 0.99),
    ("q mu", ["E(mu, q - T(q)) == 0"], 0.8),
    ("v pi", ["v == T(v, pi)"], 0.8),
    ("X", ["E(X) == 1/7"], 0.99),
    ("k", ["k >= 3 / (1 - gamma)"], 1),
    ("F f D", ["is_complete(F)", "Q_star in F", "f in F", "r > 0"], 0.8),
    ("F f q D", ["0 in F", "q in F", "is_fit(f, F, D, q)"], 0.99),
]


@pytest.mark.parametrize(("names", "assume", "least"), CASES, ids=[case[1][-1] for case in CASES])
def test_construction(names, assume, least):
    statement = translate(Claim(given={x: SORTS[x] for x in names.split()}, assume=assume, show="r == r"))
    generator = Generator(statement, [statement.show.plain])
    shape = max(generator.shapes, key=generator.shapes.get)
    trials = Trials(generator, Tally(np.random.default_rng(0)))
    batch = trials.run(shape, generator.sample(shape, 300, trials.tally.rng))
    assert batch.is_met.mean() >= least
    assert (batch.world.slack(statement.hypotheses) > 0).mean() >= least

    columns = np.flatnonzero(batch.is_met)[:6]
    worlds = [generator.exactly(Genome(shape, batch.genes[:, column])) for column in columns]
    assert sum(meets_hypotheses(statement, world) for world in worlds) >= 5

    literal, genome = generator.literal(worlds[0])
    again = literal.exactly(genome)
    assert all((table == worlds[0].values[x]).all() for x, table in again.values.items())


def test_the_simplest_fraction_of_an_interval():
    for low, high in [(Fraction(i, 37), Fraction(i + j, 37)) for i in range(-40, 40, 3) for j in (0, 1, 5)]:
        least = min(d for d in range(1, 38) if (high * d) // 1 >= low * d)
        assert low <= simplest(low, high) <= high
        assert simplest(low, high).denominator == least


@pytest.mark.parametrize("text", ["1/3", "-22/7", "0", "999999/1000000", "1e-40", "3e25"])
def test_a_float_goes_back_to_its_fraction(text):
    assert rational(float(Fraction(text))) == Fraction(text)


def test_simpler_numbers_include_roundings():
    options = simpler(0.66671)
    assert {0, 1, 2 / 3} <= set(options)
    assert all(complexity(rational(x)) < complexity(Fraction("0.66671")) for x in options)
