"""Optima, sums and quantifiers over sorts, and the integer part, against enumeration and an LP solver."""

import math
import random
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from scipy.optimize import linprog

from fqi_verify import InputError
from fqi_verify.evaluation import Exact, Floats
from fqi_verify.evaluation.germs import Germs
from fqi_verify.evaluation.meanings.settling import settled_by
from fqi_verify.kernel import Var, axiom, finite
from fqi_verify.language import Claim, expression, translate
from fqi_verify.prover.settling import Proposer

X, SIZE = finite("X"), 3
GIVEN = {"X": "Set", "p": "Dist[X]", "g": "X -> Real", "M": "Mat[X, X]", "x": "Real"}
SUBSETS = [np.array(bits) for bits in product([0, 1], repeat=SIZE)]


def robust_mean(p, g, M, x):
    """In the variables q and |q - p|."""
    eye, zero, one = np.eye(SIZE), np.zeros(SIZE), np.ones(SIZE)
    rows = np.block([[eye, -eye], [-eye, -eye], [zero, one]])
    return linprog([*g, *zero], rows, [*p, *-p, 0.5], [[*one, *zero]], [1]).fun


def game(p, g, M, x):
    rows, bounds = np.column_stack([-M.T, np.ones(SIZE)]), [(0, 1)] * SIZE + [(None, None)]
    return -linprog([0] * SIZE + [-1], rows, np.zeros(SIZE), [[1] * SIZE + [0]], [1], bounds).fun


FINITE = {
    "floor(x) + 10 * ceil(3 * x) + 100 * sum(floor(g))": lambda p, g, M, x: (
        math.floor(x) + 10 * math.ceil(3 * x) + 100 * np.floor(g).sum()
    ),
    "sup(g) + 2 * inf(g[i] * p[i] for i in X)": lambda p, g, M, x: g.max() + 2 * (g * p).min(),
    "max(sum(g[i] for i in U) for U in Subset[X] if len(U) != 2)": lambda p, g, M, x: max(
        g @ u for u in SUBSETS if u.sum() != 2
    ),
    "sum(sum(g[i] for i in U) ** 2 for U in Subset[X] if len(U) < 3)": lambda p, g, M, x: sum(
        (g @ u) ** 2 for u in SUBSETS[:-1]
    ),
    "prod(1 + M[i, f[i]] ** 2 / 9 for f in (X -> X) for i in X if f[i] < i)": lambda p, g, M, x: math.prod(
        1 + M[i, j] ** 2 / 9 for f in product(range(SIZE), repeat=SIZE) for i, j in enumerate(f) if j < i
    ),
    "len(argmin(abs(x - sum(g[i] for i in U)) + len(U) / 97 for U in Subset[X]))": lambda p, g, M, x: min(
        SUBSETS, key=lambda u: abs(x - g @ u) + u.sum() / 97
    ).sum(),
}
INFINITE = {
    "min(E(p, (g - c) ** 2) for c in Real)": lambda p, g, M, x: p @ g**2 - (p @ g) ** 2,
    "min(E(q, g) for q in Dist[X] if l1(q - p) <= 1 / 2)": robust_mean,
    "max(min(q @ M @ w for w in Dist[X]) for q in Dist[X])": game,
    "sup(c * x for c in Real if -1 < c < 2)": lambda p, g, M, x: max(-x, 2 * x),
    "sum(p[i] * max(E(q, M[i]) for q in Dist[X]) for i in X)": lambda p, g, M, x: p @ M.max(1),
    "max(E(q, M[i]) + g[i] for i in X for q in Dist[X])": lambda p, g, M, x: (M.max(1) + g).max(),
    "inf(f @ g for f in Vec[X] if sup_norm(f) <= 1)": lambda p, g, M, x: -abs(g).sum(),
}
REFERENCES = FINITE | INFINITE


def drawn(seed):
    rng = random.Random(seed)

    def numbers(*shape, low=-8):
        return np.array([Fraction(rng.randint(low, 8), 4) for _ in range(math.prod(shape))]).reshape(shape)

    weights = numbers(SIZE, low=1)
    return {"p": weights / weights.sum(), "g": numbers(SIZE), "M": numbers(SIZE, SIZE), "x": numbers()}


def world(claim, values):
    parts = {part.name: part for variable in translate(claim).variables for part in variable.parts}
    return {parts[name]: value for name, value in values.items()}


def exactly(claim, values):
    return Exact({X: SIZE}, {x: value.tolist() for x, value in world(claim, values).items()})


@pytest.mark.parametrize("text", REFERENCES)
@pytest.mark.parametrize("seed", range(3))
def test_each_value_agrees_with_its_reference(text, seed):
    claim, values = Claim(given=GIVEN, show=f"{text} == 0"), drawn(seed)
    expected = REFERENCES[text](**{name: value.astype(float) for name, value in values.items()})
    with settled_by(Proposer()):
        exact = exactly(claim, values)
        assert exact.truth(translate(claim).show.defined) is True
        assert float(exact.value(expression(claim, text))) == pytest.approx(expected, abs=1e-7)
    if text in FINITE:
        floats = Floats({X: SIZE}, {x: v.astype(float)[..., None] for x, v in world(claim, values).items()})
        assert floats.value(expression(claim, text))[0] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("text", "is_defined"),
    [
        ("max(c for c in Real if c < x)", False),
        ("sup(c for c in Real if c < x)", True),
        ("sup(f @ p for f in Vec[X])", False),
        ("inf(c for c in Real if c * c < 0)", False),
        ("max(1 - 1 / (n + 1) for n in Nat)", False),
        ("max(len(U) for U in Subset[X] if len(U) > 3)", False),
        # The maximum over c is not attained at the first element, but the one over both is.
        ("max(c for i in X for c in Real if c < 1 or (rank(i) > 0 and c <= 2))", True),
    ],
)
def test_an_optimum_is_defined_only_where_it_exists(text, is_defined):
    claim = Claim(given=GIVEN, show=f"{text} == 0")
    with settled_by(Proposer()):
        assert exactly(claim, drawn(0)).truth(translate(claim).show.defined) is is_defined


class Liar:
    def theorem(self, formula):
        return axiom("archimedes")

    def points(self, wanted, formula):
        return [{x.name: Fraction(-7) for x in wanted}]


@pytest.mark.parametrize(
    "show",
    [
        "all(c * c >= 0 for c in Real)",
        "all(q @ q <= 1 for q in Dist[X])",
        "max(-(c - 1 / 3) ** 2 for c in Real) < 0",
    ],
)
def test_nothing_rests_on_the_word_of_a_settler(show):
    claim = Claim(given=GIVEN, show=show)
    with settled_by(Liar()):
        assert exactly(claim, drawn(0)).truth(translate(claim).show.holds) is None


def test_a_sum_over_infinitely_many_values_is_refused():
    with pytest.raises(InputError, match="infinitely many"):
        translate(Claim(show="sum(J(pi) for pi in Policy) >= 0"))


@pytest.mark.parametrize(
    ("show", "truth"),
    [
        ("c * log(x) < sqrt(x) < x / c", True),
        ("c * log(x) <= 1", False),
        ("c * abs(log(1 + 1 / x) - 1 / x) < 1 / x", True),
        ("log(1 + 1 / x) >= 1 / x", False),
        ("c * (exp(1 / x) - 1) < 1 / sqrt(x)", True),
        ("(1 - 1 / x) ** sqrt(x) > 1 / 2", True),
        ("(x + 1) / (x - 1) - 1 == 2 / (x - 1)", True),
        ("c > 1", None),
        ("c * x > x", None),
        ("sqrt(2 * x) > sqrt(x) * 3", None),
        ("exp(x) > 0 and floor(x) > c", None),
    ],
)
def test_a_family_decides_what_holds_for_every_constant_once_t_is_large(show, truth):
    formula = translate(Claim(given={"x": "Real", "c": "Real"}, show=show)).show.holds
    assert Germs({}, {Var("x"): 9}, {9: {2: Fraction(1)}}, [Var("c")]).truth(formula) is truth
    if truth is not None:
        assert Exact({}, {Var("x"): 10**12, Var("c"): 50}).truth(formula) is truth
