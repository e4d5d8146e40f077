"""Replay has three values, and what it decides is certain."""

import random
from fractions import Fraction

import mpmath
import pytest
from flint import ctx

from fqi_verify.discounted import PAIR, PEAK, Mdp
from fqi_verify.evaluation import Exact, Interval
from fqi_verify.kernel import EXP, INVERSE, ITE, LOG, NAT, SQRT, Num, Var, argmax, eq, finite, function, lam
from fqi_verify.language.meanings.symbols import position
from tests.evaluation.support import exact, formula, is_narrow, term

TIE = "exp(log(2)) <= 2"  # true, but no interval shows it
COIN = {"X.values": [0, 1], "X.probs": [Fraction(1, 2)] * 2}


@pytest.mark.parametrize(
    "text",
    [
        "sqrt(9/4) == 3/2",
        "sqrt(2) ** 2 == 2",
        "sqrt(2) * sqrt(8) <= 4",
        "sqrt(2) + sqrt(8) == sqrt(18)",
        "1 / sqrt(2) == sqrt(2) / 2",
        "(8/27) ** (2/3) == 4/9",
        "2 ** (3/2) == sqrt(8)",
        "0 * exp(1) == 0",
        "exp(0) + log(1) == 1",
        "max(exp(1), 3) == 3",
        "exp(1) <= max(exp(1), 2)",
        "0 ** 0 == 1",
        "(-2) ** -3 == -1/8",
        "exp(1) + 1e-150 > exp(1)",
        "exp(-1e6) > 0",
        "exp(1) / (exp(1) + exp(2)) + exp(2) / (exp(2) + exp(1)) == 1",
        "log(1 + sqrt(2)) * 2 <= log(sqrt(2) + 1) + log(1 + sqrt(2))",
        "(exp(1) * exp(1) - 1) / (exp(1) - 1) == exp(1) + 1",
    ],
)
def test_what_is_decided(text):
    assert exact(formula(text), {}) is True
    assert exact(formula(f"not ({text})"), {}) is False


@pytest.mark.parametrize(
    "text",
    [
        TIE,
        f"not {TIE}",
        f"(1 if {TIE} else 0) == 0",
        f"(1 if {TIE} else 0) == 1",
        f"Pr(X > 0 and {TIE}) < 1/4",
        f"Pr(mean(X, 2) > 0 and {TIE}) > 1/4",
        f"all({TIE} for i in range(2))",
        "1 / (exp(log(2)) - 2) > 0",
        f"(1 if {TIE} else 0) == (1 if exp(log(3)) <= 3 else 0)",
    ],
)
def test_an_undecided_comparison_decides_nothing(text):
    assert exact(formula(text, X="RandomVariable"), COIN) is None


@pytest.mark.parametrize(
    ("text", "truth"),
    [(f"{TIE} and 1 < exp(0)", False), (f"{TIE} or exp(1) > 2", True), (f"(1 if {TIE} else 0) < 2", True)],
)
def test_the_rest_may_decide(text, truth):
    assert exact(formula(text), {}) is truth


def test_a_choice_between_values_that_may_tie_is_undecided():
    K = finite("K")
    f = Var("f", function(K, Num(0).sort))
    best = argmax(lam([K], lambda k: ITE(f(k) > 0, EXP(LOG(2)), 2)))
    assert Exact({K: 2}, {f: [0, 1]}).value(f(best)) is None
    assert Exact({K: 3}, {f: [0, 1, 1]}).value(argmax(f)) == 1


@pytest.mark.parametrize(
    ("text", "k", "truth"),
    [
        ("k ** k ** k ** k > 0", 9, None),
        ("exp(exp(exp(k))) > 0", 9, None),
        ("k ** k ** k > 0", 9, True),
        ("(1/2) ** k < 1e-100", 10**12, True),
        ("iterate(lambda x: x * x, 3, k) > 0", 200, True),
        ("iterate(lambda x: x + 1 / x, 3, k) > 0", 200, True),
        ("iterate(lambda x: x + 1, 0, k) > 0", 10**30, None),
        ("iterate(lambda x: min(x + 1, 7), 0, k) == 7", 10**30, True),
        ("sum(i for i in range(k)) > 0", 10**9, None),
        ("all(i + j >= -k for i in range(k) for j in range(k))", 1999, None),
    ],
)
def test_huge_numbers_and_ranges_end_quickly(text, k, truth):
    assert exact(formula(text, k="Nat"), {"k": k}) is truth


def test_irrational_values_are_narrow_intervals():
    assert is_narrow(exact(term("sqrt(2) + exp(1)"), {}), 2**0.5 + 2.718281828459045)
    values = {"gamma": Fraction(1, 2), "P": [[[1], [1]]], "r": [[0, 0]], "pi": [[1, 0]], "g": [[1, 2]]}
    assert is_narrow(
        exact(term("V(pi, reward=exp(g))", pi="Policy", g="QFunction"), values)[0], 5.43656365691809
    )


def test_a_softmax_is_a_policy():
    values = {"gamma": Fraction(1, 2), "P": [[[1], [1], [1]]], "r": [[1, 0, 0]], "d0": [1]}
    softmax = "(lambda s, a: exp(Q_star[s, a]) / sum(exp(Q_star[s, b]) for b in A))"
    assert exact(formula(f"1.152 < J({softmax}) < 1.153"), values) is True  # 2e / (e + 2)


def test_a_quotient_of_numbers_that_may_be_zero_is_not_cancelled():
    zero = EXP(LOG(2)) - 2
    assert Exact({}, {}).truth(eq(zero / zero, 1)) is None


def test_values_that_the_kernel_leaves_open_are_zero():
    for t in (INVERSE(0), SQRT(-1), LOG(0), LOG(-SQRT(2)), Num(-1) ** Fraction(1, 2), Num(0) ** -1):
        assert Exact({}, {}).truth(eq(t, 0)) is True


def test_a_supremum_of_huge_or_irrational_numbers():
    values = {
        "P": [[[0, 1]], [[0, 1]]],
        "d0": [1, 0],
        "gamma": 0,
        "r": [[0], [0]],
        "mu": [[Fraction(1, 2)]] * 2,
    }
    ratio = term("relaxed_concentrability(mu, F)", mu="PairDist", F="FunctionClass")
    assert exact(ratio, {**values, "F": [[[0], [Fraction(3**2500, 2**3000)]]]}) == 2
    assert exact(ratio, {**values, "F": [[[0], [3**2500]]]}) == 2
    mdp, g = Mdp(), lam(PAIR, lambda s, _: EXP(position(s.sort)(s)))
    assert is_narrow(exact(PEAK(mdp.P, mdp.d0, g), values), 2.718281828459045)


def test_naturals():
    cases = {Num(0): True, Num(-1): False, SQRT(4): True, SQRT(2): False, EXP(1): False, EXP(LOG(2)): None}
    assert {t: Exact({}, {}).truth(NAT(t)) for t in cases} == cases


def test_assigning_forgets_what_depends_on_the_variable():
    x = Var("x")
    evaluator = Exact({}, {x: 1})
    assert evaluator.value(x + 1) == 2
    evaluator.assign(x, Fraction(1, 2))
    assert evaluator.value(x + 1) == Fraction(3, 2)


def test_a_float_is_refused_and_the_precision_is_left_alone():
    before = ctx.prec
    with pytest.raises(ValueError, match="exact"):
        Exact({}, {Var("x"): 0.1})
    exact(formula(TIE), {})
    assert ctx.prec == before


def random_expression(rng, depth):
    """A term, and its value from mpmath. Logarithms and powers keep clear of the points where they jump."""
    if not depth:
        x = Fraction(rng.randint(-6, 6), rng.choice([1, 2, 3]))
        return Num(x), mpmath.mpf(x.numerator) / x.denominator
    (s, x), (t, y) = random_expression(rng, depth - 1), random_expression(rng, rng.randrange(depth))
    n = rng.randint(0, 5)
    return rng.choice(
        [
            lambda: (s + t, x + y),
            lambda: (s * t, x * y),
            lambda: ((s + t) * s - s * t, x * x),
            lambda: ((s + t) / (abs(t) + 1) * (abs(t) + 1) - s - t, mpmath.mpf(0)),
            lambda: (abs(s), abs(x)),
            lambda: (SQRT(s), mpmath.sqrt(max(x, 0))),
            lambda: (-SQRT(abs(s)), -mpmath.sqrt(abs(x))),
            lambda: (s**n, x**n),
            lambda: (EXP(-abs(s)), mpmath.exp(-abs(x))),
            lambda: (LOG(abs(s) + Fraction(1, 2)), mpmath.log(abs(x) + 0.5)),
            lambda: (-1 / (abs(s) + 1), -1 / (abs(x) + 1)),
            lambda: ((abs(s) + 1) ** Fraction(n - 2, 3), (abs(x) + 1) ** (mpmath.mpf(n - 2) / 3)),
            lambda: (ITE(s <= t, t, s), max(x, y)),
        ]
    )()


def test_enclosures_hold_the_value_from_mpmath():
    rng = random.Random(0)
    with mpmath.workprec(6000):
        for _ in range(200):
            t, expected = random_expression(rng, 4)
            found = Exact({}, {}).value(t)
            ends = (found.lower, found.upper) if isinstance(found, Interval) else (found, found)
            low, high = (mpmath.mpf(end.numerator) / end.denominator for end in ends)
            error = (1 + abs(expected)) * mpmath.mpf(2) ** -1200
            assert low - error <= expected <= high + error, t
            assert high - low <= (1 + abs(expected)) * 1e-12, t
