"""Theorem 3, the guarantee of FQI, and the bound on each iterate that leads to it."""

from dataclasses import replace

import sympy as sp

from fqi_verify.language import Claim
from fqi_verify.lecture.outline import section
from fqi_verify.lecture.setting import (
    ADMISSIBLE,
    HALF,
    IS_RUN,
    NU,
    RUN,
    SMALL_ERRORS,
    THREE_REWARDS,
    Vmax,
    bandit,
    gamma,
    geometric,
    k,
    three_rewards,
)
from fqi_verify.lecture.shape import Constant, Family, Line, Result, forms, formula, t

b = sp.Symbol("b", positive=True)
per_iterate = geometric(k) * b + gamma**k * Vmax
guarantee = 2 * geometric(sp.oo) * per_iterate

# The two policies of (4) play different actions wherever the loss is not 0, so their errors x and y lie on
# disjoint pairs and share one budget, x^2 + y^2 <= 1.
x = sp.Symbol("x", positive=True)
both_errors = x + sp.sqrt(1 - x**2)
[balanced] = sp.solve(sp.diff(both_errors, x), x)
shared = both_errors.subs(x, balanced)

COVERED = "concentrability(mu) <= C"
CHANGE_OF_MEASURE = "relaxed_concentrability(mu, F) <= C"
RELAXATION = "relaxed_le_concentrability(F, mu, C)"

# What every guarantee starts from: each regression misses little, and its miss carries over from the data.
FITS = ("eps >= 0", SMALL_ERRORS)
FITS_BY = ("deviation_nonnegative(F, D, mu, eps)", "iterates_miss_little(F, D, f, k, mu, eps)")
OPENING = (*FITS, CHANGE_OF_MEASURE, "C >= 0")
OPENING_BY = (*FITS_BY, RELAXATION, "relaxed_concentrability_nonnegative(F, mu, C)")

# The sum in (7), and what it is at most. Both guarantees end with it.
ERRORS = "sum(gamma ** j * norm(f[k - j] - T(f[k - j - 1]), mu) for j in range(k))"
PER_ITERATE = formula(per_iterate, b="sqrt(2 * C * eps)")
SUMMED = (
    "all(f[j] in F for j in range(k + 1))",
    f"errors <= {formula(geometric(k))} * sqrt(2 * eps)",
    f"sqrt(C) * errors + gamma ** k * Vmax <= {PER_ITERATE}",
)
SUMMED_BY = (
    "iterates_are_members(F, D, f, k)",
    "discounted_misses_le(f, k, mu, sqrt(2 * eps))",
    "sqrt_mul(C, 2 * eps)",
)


def equation_7(nu: str) -> str:
    return f"norm(f[k] - Q_star, {nu}) <= sqrt(C) * errors + gamma ** k * Vmax"


ITERATES = Claim(
    "theorem_3_iterates",
    given={**RUN, **ADMISSIBLE},
    let={"nu": NU, "errors": ERRORS},
    assume=[*IS_RUN, COVERED],
    steps=[*OPENING, *SUMMED, equation_7("nu")],
    using=[*OPENING_BY, *SUMMED_BY, "class_error_propagation(F, f, k, pis, h, mu, C)"],
    show="norm(f[k] - Q_star, nu) <= (1 - gamma ** k) / (1 - gamma) * sqrt(2 * C * eps) + gamma ** k * Vmax",
)

# The steps of pi in (4), with their weights gamma^h, make up its occupancy.
EQUATION_4 = "J_star - J(pi) <= (norm(f[k] - Q_star, nu_best) + norm(f[k] - Q_star, nu_pi)) / (1 - gamma)"

PRINTED = Claim(
    "theorem_3",
    given={**RUN, "pi": "Policy"},
    let={"nu_best": "pairs(d(pi), greedy(Q_star))", "nu_pi": "pairs(d(pi), pi)", "errors": ERRORS},
    assume=[*IS_RUN, COVERED, "is_greedy(pi, f[k])"],
    steps=[
        *OPENING,
        *SUMMED,
        EQUATION_4,
        equation_7("nu_best"),
        equation_7("nu_pi"),
        f"J_star - J(pi) <= {formula(guarantee, b='sqrt(2 * C * eps)')}",
    ],
    using=[
        *OPENING_BY,
        *SUMMED_BY,
        "greedy_loss_le_norms(pi, f[k], greedy(Q_star))",
        "occupancy_error_propagation(F, f, k, pi, greedy(Q_star), mu, C)",
        "occupancy_error_propagation(F, f, k, pi, pi, mu, C)",
    ],
    show="J_star - J(pi) <= 2 / (1 - gamma)"
    " * ((1 - gamma ** k) / (1 - gamma) * sqrt(2 * C * eps) + gamma ** k * Vmax)",
)

SHARPENED = replace(
    PRINTED,
    name="theorem_3_sharpened",
    let={},
    steps=[*FITS, "C >= 1"],
    using=[*FITS_BY, "actions_le_concentrability(mu, C)", "fqi_guarantee_sharp(F, D, f, k, pi, mu, C, eps)"],
    show=f"J_star - J(pi) <= ({formula(shared)} * (1 - gamma ** k) / (1 - gamma) * sqrt(2 * C * eps)"
    " + gamma ** k * span(Q_star)) / (1 - gamma)",
)

FITTED_TIE = {
    **bandit(HALF + t, HALF - t),
    "noise": {
        "values": [[THREE_REWARDS] * 2],
        "probs": [[three_rewards(HALF + side, HALF) for side in (t, -t)]],
    },
    "F": [[[0, 0]], [[HALF + t, HALF - t]], [[HALF, HALF]]],
    "mu": [[HALF, HALF]],
    "D": [[[[p / 2] for p in three_rewards(HALF + side / 2, HALF + 2 * t**2)] for side in (t, -t)]],
    "f": [[[0, 0]], [[HALF, HALF]]],
    "k": 1,
    "C": 2,
    "eps": t**2 / 2,
    "pi": [[0, 1]],
}

NO_ITERATION = {
    **bandit(1, 0),
    "noise": {"values": [[[1], [0]]], "probs": [[[1], [1]]]},
    "F": [[[0, 0]], [[1, 0]]],
    "mu": [[HALF, HALF]],
    "D": [[[[HALF]], [[HALF]]]],
    "f": [[[0, 0]]],
    "k": 0,
    "C": 2,
    "eps": 0,
    "pi": [[t, 1 - t]],
}

RESULT = Result(
    "theorem_3",
    label="Theorem 3",
    title="The guarantee of FQI",
    place=170,
    location=section("3.7"),
    theory=("fqi_worst_error_bound", "fqi_bound", "fqi_bound_sharp"),
    main=True,
    forms=(*forms("printed", ITERATES), *forms("printed", PRINTED), *forms("sharpened", SHARPENED)),
    derivation=(
        Line("(7) summed, with every error at its bound b = sqrt(2 C eps)", per_iterate),
        Line("(4) has two such terms at every step", guarantee),
        Line("Errors on disjoint pairs share one budget, so together they are at most", both_errors),
        Line("At its largest, this replaces the 2", shared),
    ),
    constants=(
        Constant(
            "loss <= c sqrt(2 C eps) / (1 - gamma)^2 + ...",
            printed=PRINTED,
            proved=SHARPENED,
            unit="(1 - gamma ** k) * sqrt(2 * C * eps) / (1 - gamma) ** 2",
            family=Family("two actions 2t apart, and data on which the fit ties them", FITTED_TIE),
        ),
        Constant(
            "loss <= ... + c gamma^k Vmax / (1 - gamma)",
            printed=PRINTED,
            proved=SHARPENED,
            unit="gamma ** k * Vmax / (1 - gamma)",
            family=Family("no iteration, so the policy may take the worse of two actions", NO_ITERATION),
        ),
    ),
    note="Realizability follows from completeness. The sharpened form needs C, not C_F.",
)
