"""The two displays that apply Theorem 5 to Y(u; g) for every u in F: with Var Y, and then with Lemma 4."""

from collections.abc import Callable
from dataclasses import replace

import sympy as sp

from fqi_verify.language import Claim
from fqi_verify.lecture.outline import section
from fqi_verify.lecture.results import lemma_4, theorem_5
from fqi_verify.lecture.sampling import INTERVAL, W, sampled
from fqi_verify.lecture.setting import HALF, Vmax
from fqi_verify.lecture.shape import (
    LITERAL,
    NONNEGATIVE,
    SIGNED,
    Flaw,
    Instance,
    Line,
    Reading,
    Result,
    forms,
    formula,
)

variance_factor = lemma_4.crude.subs(lemma_4.W, W)
largest = W**2  # Y is a difference of two squares in [0, W^2]
linear = theorem_5.repaired * largest


def falls_short(variance: str, slope: sp.Expr) -> str:
    """The chance that for some u the sample mean of Y is below its mean by more than Bernstein's radius."""
    gap = "E(rows, excess(u, g)) - E(D, excess(u, g))"
    return f"Pr(max({gap} - (sqrt(2 * {variance} * L / n) + {formula(slope)} * L / n) for u in F) > 0)"


def by_mean(factor: sp.Expr, slope: sp.Expr) -> str:
    return falls_short(f"{formula(factor)} * E(rows, excess(u, g))", slope)


def displays(name: str, factor: sp.Expr, slope: sp.Expr) -> Callable[[Reading], Claim]:
    """Both displays, where Var Y <= factor * E Y and the term in L / n has the coefficient `slope`."""
    first, second = falls_short("Var(rows, excess(u, g))", slope), by_mean(factor, slope)
    size = f"delta=delta, b={formula(slope / theorem_5.repaired)}"
    return sampled(
        name,
        count="N",
        given={"g": "QFunction"},
        let={"L": "log(N / delta)"},
        assume=["g in F"],
        steps=[
            f"all(abs(excess(u, g)) <= {formula(largest)} for u in F)",
            f"{first} <= delta",
            f"all(Var(rows, excess(u, g)) <= {formula(factor)} * E(rows, excess(u, g)) for u in F)",
        ],
        using=[
            f"excesses_within(g=g, {INTERVAL})",
            f"excess_radius_defined(F, g, {formula(factor)}, delta, mu, n)",
            f"excess_bernstein(F, g, {size})",
            f"excess_variances(g=g, mu=mu, {INTERVAL})",
            f"excess_variance_to_mean(F, g, v={formula(factor)}, {size})",
        ],
        show=f"{second} <= delta and {first} <= delta",
    )


FACTOR, SLOPE = 4 * Vmax**2, 4 * Vmax**2 / 3
printed = displays("bernstein_step", FACTOR, SLOPE)


def alone(name: str, chance: str) -> Callable[[Reading], Claim]:
    """One printed display, for the readings in which each has a counterexample of its own."""
    return lambda reading: replace(printed(reading), name=name, steps=(), using=(), show=f"{chance} <= delta")


first_display = alone("bernstein_step_first", falls_short("Var(rows, excess(u, g))", SLOPE))
second_display = alone("bernstein_step", by_mean(FACTOR, SLOPE))
corrected = displays("bernstein_step_corrected", variance_factor, linear)

# Y is 0 in state 0, and 1 - 2 gamma or 1 + 2 gamma elsewhere, so Var Y is 4.7 E Y. The error shows in the
# square root, so n is large, and replay adds up a part of the tail.
RARE_COINS: Instance = {
    "Rmax": sp.Rational(1, 100),
    "gamma": sp.Rational(99, 100),
    "P": [[[0, HALF, HALF]]] * 3,
    "r": [[0]] * 3,
    "d0": [1, 0, 0],
    "noise": {"values": [[[0]]] * 3, "probs": [[[1]]] * 3},
    "F": [[[0], [0], [0]], [[0], [1], [-1]]],
    "mu": [[sp.Rational(4, 5)], [sp.Rational(1, 10)], [sp.Rational(1, 10)]],
    "n": 200_000,
    "delta": sp.Rational(1, 10**50),
    "g": [[0], [1], [-1]],
}

# In state 0, Y is near 4 unless the rare move is made, when it is near -4. That is twice as far below its
# mean as the printed Theorem 5 allows for, and eight such moves in 19 rows break the first display.
RARE, SWING = sp.Rational(1, 100), [[-1], [1], [-1]]
RARE_MOVES = {
    **RARE_COINS,
    "P": [[[0, 1 - RARE, RARE]], *[[[0, HALF, HALF]]] * 2],
    "F": [[[0], [0], [0]], SWING, [[RARE_COINS["gamma"] * (1 - 2 * RARE)], [0], [0]]],
    "mu": [[1], [0], [0]],
    "n": 19,
    "delta": sp.Rational(68, 10**13),
    "g": SWING,
}
WIDE = (LITERAL, SIGNED)

RESULT = Result(
    "bernstein_step",
    label="Bernstein step",
    title="Theorem 5 and Lemma 4, applied to Y",
    place=230,
    location=section("4.3"),
    forms=(
        *forms("printed", first_display, false_in=WIDE, witnesses=[RARE_MOVES]),
        *forms("printed", second_display, false_in=WIDE, witnesses=[RARE_COINS]),
        *forms("printed", printed, readings=[NONNEGATIVE]),
        *forms("corrected", corrected),
    ),
    derivation=(
        Line("The corrected Lemma 4 bounds Var Y by E Y times", variance_factor),
        Line("The corrected Theorem 5 at b = W^2 multiplies L / n by", linear),
    ),
    theory=("excess_bernstein", "excess_variance_to_mean"),
    flaw=Flaw(
        "error",
        "The first display inherits the error of Theorem 5, and the second that of Lemma 4 too.",
        "2 W^2 / 3 for 4 Vmax^2 / 3, and 8 W^2 for 8 Vmax^2",
    ),
)
