"""Draws, in floats and exactly, against programs that list their own paths."""

from collections import defaultdict
from dataclasses import replace
from fractions import Fraction
from itertools import product
from math import prod

import numpy as np
import pytest

from fqi_verify.kernel import Var, bind, conjunction, eq, lam, unfold
from fqi_verify.language import Claim, expression, translate
from fqi_verify.language.denoting.experiment import OUTCOME, has_law
from fqi_verify.language.meanings.definitions import indicator
from fqi_verify.search.draw.generator import MAX_PAIRED_PATHS, Generator, Genome
from fqi_verify.search.witness.reading import read_instance
from fqi_verify.search.witness.replaying import describe

GIVEN = {
    "K": "Set",
    "Z": "Set",
    "n": "Nat",
    "p": "K -> Real",
    "joint": "Dist[K, Z]",
    "law": "K -> Dist[Z]",
    "f": "Z -> Real",
    "X": "RandomVariable",
    "pull": "Adapted[Dist[K]]",
}
CLAIM = Claim(
    given=GIVEN,
    draw=[
        "j, u ~ joint; y ~ X",
        "m[k] ~ uniform(range(1, 3)) for k in K if p[k] > 1/2",
        "c[0] ~ uniform(Z)",
        "a[t] ~ pull[t]; (x[t, i] ~ bernoulli(p[a[t]]) for i in range(t)); c[t + 1] ~ law[a[t]] "
        "for t in range(n)",
    ],
    let={"wins": "sum(x[t, i] for t in range(n) for i in range(t))"},
    assume=["0 <= p <= 1", "n == 2"],
    show="True",
)


def paths(w):
    """Each path of the draws above, with its probability."""

    def choices(weights):
        return [(i, Fraction(x)) for i, x in enumerate(weights) if Fraction(x)]

    def adapted(t, history):
        table = w["pull"][min(t, len(w["pull"]) - 1)]
        return next((v for h, v in table["cases"] if list(map(Fraction, h)) == history), table["default"])

    def rounds(t, history, path, mass):
        if t == int(w["n"]):
            yield path, mass
            return
        for a, first in choices(adapted(t, history)):
            coin = choices([1 - Fraction(w["p"][a]), w["p"][a]])
            for *flips, (c, last) in product(*[coin] * t, choices(w["law"][a])):
                xs = [x for x, _ in flips]
                more = {**path, "a": [*path["a"], a], "c": [*path["c"], c], "wins": path["wins"] + sum(xs)}
                weight = mass * first * last * prod(x for _, x in flips)
                yield from rounds(t + 1, [*history, a, *xs, c], more, weight)

    high = [k for k, x in enumerate(w["p"]) if Fraction(x) > Fraction(1, 2)]
    pairs = choices([x for row in w["joint"] for x in row])
    for (i, first), (o, second), ms, c in product(
        pairs, choices(w["X"]["probs"]), product((1, 2), repeat=len(high)), range(w["Z"])
    ):
        (j, u), y = divmod(i, w["Z"]), Fraction(w["X"]["values"][o])
        path = {"j": j, "u": u, "y": y, "m": sum(ms), "a": [], "c": [c], "wins": 0}
        yield from rounds(0, [j, u, y, *ms, c], path, first * second / w["Z"] / 2 ** len(high))


class Reference:
    def __init__(self, w):
        self.paths, self.f = list(paths(w)), list(map(Fraction, w["f"]))

    def mean(self, g, given=lambda _: True):
        inside = [(path, mass) for path, mass in self.paths if given(path)]
        return sum(g(path) * mass for path, mass in inside) / sum(mass for _, mass in inside)

    def cov(self, g, h, given=lambda _: True):
        return self.mean(lambda o: g(o) * h(o), given) - self.mean(g, given) * self.mean(h, given)

    def by_cell(self, key, value):
        """The mean of the square of value(event), over the events on which `key` is constant."""
        cells = defaultdict(Fraction)
        for path, mass in self.paths:
            cells[key(path)] += mass
        return sum(mass * value(lambda o, k=k: key(o) == k) ** 2 for k, mass in cells.items())


def wins(o):
    return o["wins"]


REFERENCES = {
    "E(wins * y + f[u])": lambda r: r.mean(lambda o: o["wins"] * o["y"] + r.f[o["u"]]),
    "Pr(a[1] == j and c[2] != c[0])": lambda r: r.mean(
        lambda o: o["a"][1] == o["j"] and o["c"][2] != o["c"][0]
    ),
    "Var(sum(m[k] for k in K if p[k] > 1/2) + wins)": lambda r: r.cov(*[lambda o: o["m"] + o["wins"]] * 2),
    "Cov(wins, f[c[2]])": lambda r: r.cov(wins, lambda o: r.f[o["c"][2]]),
    "E(wins, given=c[0] == c[1])": lambda r: r.mean(wins, lambda o: o["c"][0] == o["c"][1]),
    "Pr(wins == 1, given=c[0] == c[2])": lambda r: r.mean(wins, lambda o: o["c"][0] == o["c"][2]),
    "E(E(wins, given=[y, c[1]]) ** 2)": lambda r: r.by_cell(
        lambda o: (o["y"], o["c"][1]), lambda event: r.mean(wins, event)
    ),
    "E(Cov(wins, y, given=[a[t] for t in range(n)]) ** 2)": lambda r: r.by_cell(
        lambda o: tuple(o["a"]), lambda event: r.cov(wins, lambda o: o["y"], event)
    ),
    "E(uniform(Z), f) + 0 * E(wins)": lambda r: sum(r.f) / len(r.f),
}
REFERENCES["bernoulli"] = None  # it is in the list of draws
TEXTS = [text for text in REFERENCES if REFERENCES[text]]


@pytest.fixture(scope="module")
def instances():
    """Some of the search's own, each in floats beside its batch, and as the JSON of a witness."""
    statement = translate(CLAIM)
    generator = Generator(statement, [expression(CLAIM, text) for text in TEXTS])
    shape = next(s for s in generator.shapes if {n for _, n in s.sizes} == {2} and s.limit == 2)
    genes = generator.sample(shape, 40, np.random.default_rng(0))
    world = generator.floats(shape, genes)
    exact = {i: generator.exactly(Genome(shape, genes[:, i])) for i in range(40)}
    chosen = sorted(
        (i for i in exact if len(exact[i].paths.mass) <= MAX_PAIRED_PATHS),
        key=lambda i: -len(exact[i].paths.mass),
    )
    return statement, world, {i: describe(statement, exact[i]).to_json() for i in chosen[:6]}


@pytest.mark.parametrize("text", TEXTS)
def test_values(text, instances):
    statement, batch, documents = instances
    t = expression(CLAIM, text)
    for i, document in documents.items():
        expected = REFERENCES[text](Reference(document))
        assert read_instance(statement, document, "witness").exact.value(t) == expected
        assert batch.numbers(t)[i] == pytest.approx(float(expected), abs=1e-9)


def test_the_instances_adapt(instances):
    assert any(table["cases"] for document in instances[2].values() for table in document["pull"])


def has_its_law(experiment, site, law):
    values, at = experiment.values_of(site), Var("at", OUTCOME.sort)
    same = lam(law.sorts, lambda *z: indicator(conjunction(map(eq, z, [x(at) for x in values]))))
    whole = unfold(has_law(experiment.given_past(site.moment, OUTCOME), law.mean, *values))
    return bind("forall", [OUTCOME, at], whole.args[0](same))


def test_the_paths_are_a_space_of_which_the_prover_speaks(instances):
    """A hypothesis about all functions is linear, so it is tried on indicators."""
    draw = [
        "j, u ~ joint",
        "y[k] ~ bernoulli(p[k]) for k in K",
        "a[t] ~ pull[t]; c[t] ~ law[a[t]] for t in range(n)",
    ]
    statement, documents = translate(replace(CLAIM, draw=draw, let={})), instances[2]
    cases = [[[0, 0, 1, 0], [0, 1]], [[0, 0, 1, 0, 1, 0], ["1/3", "2/3"]]]
    pull = [{"default": [1, 0], "cases": [case]} for case in cases]
    own = {"p": ["1/2", 0], "joint": [["1/2", 0], [0, "1/2"]], "law": [[0, 1], ["1/4", "3/4"]], "pull": pull}
    experiment = statement.experiment
    for document in [next(iter(documents.values())) | own]:
        exact = read_instance(statement, document, "witness").exact
        assert all(exact.truth(fact) for fact in (*experiment.facts[:2], *experiment.supported))
        for site, law in zip(experiment.sites, experiment.laws, strict=True):
            assert exact.truth(site.each(has_its_law(experiment, site, law)))
        for leaf, fact in zip(experiment.adapted, experiment.predictable, strict=True):
            assert all(exact.truth(fact.args[0](t)) for t in range(4)), leaf
