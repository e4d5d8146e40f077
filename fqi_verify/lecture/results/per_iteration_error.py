"""Under Assumption 1, one regression misses the backup by at most 2 eps in mean square."""

import sympy as sp

from fqi_verify.language import Claim
from fqi_verify.lecture.outline import section
from fqi_verify.lecture.setting import ASSUMPTION_1, HALF, THREE_REWARDS, bandit, eps, three_rewards
from fqi_verify.lecture.shape import Constant, Family, Line, Result, forms, formula, t

fitted, backup = sp.symbols("L_f L_T")
worst = (fitted + eps) - (backup - eps)
at_a_tie = worst.subs(fitted, backup)

PRINTED = Claim(
    "per_iteration_error",
    given={
        "Rmax": "Real",
        "F": "FunctionClass",
        "mu": "PairDist",
        "D": "Dataset",
        "g": "QFunction",
        "f": "QFunction",
        "eps": "Real",
    },
    let={"gap": "loss(transitions(mu), f, g) - loss(transitions(mu), T(g), g)"},
    assume=["is_complete(F)", "g in F", "is_fit(f, F, D, g)", ASSUMPTION_1],
    steps=[
        "loss(transitions(mu), f, g) == E(mu, (f - T(g)) ** 2) + loss(transitions(mu), T(g), g)",
        "norm(f - T(g), mu) ** 2 == gap",
        "T(g) in F",
        *(f"abs(loss(D, {u}, g) - loss(transitions(mu), {u}, g)) <= eps" for u in ("f", "T(g)")),
        f"gap <= {formula(worst, L_f='loss(D, f, g)', L_T='loss(D, T(g), g)')}",
        "loss(D, f, g) <= loss(D, T(g), g)",
        f"gap <= {formula(at_a_tie)}",
    ],
    using=[
        "loss_decomposition(f, g, mu)",
        "norm_squared(f - T(g), mu)",
        "backup_is_member(F, g)",
        "member_loss_close(F, D, f, g)",
        "member_loss_close(F, D, T(g), g)",
        "fit_beats_member(F, D, f, g, T(g))",
    ],
    show="norm(f - T(g), mu) ** 2 <= 2 * eps",
)

BOTH_WAYS = {
    **bandit(HALF),
    "noise": {"values": [[THREE_REWARDS]], "probs": [[three_rewards(HALF, HALF)]]},
    "F": [[[HALF]], [[HALF + t]]],
    "mu": [[1]],
    "D": [[[[p] for p in three_rewards(HALF + t / 2, HALF - 2 * t**2)]]],
    "g": [[HALF]],
    "f": [[HALF + t]],
    "eps": t**2 / 2,
}

RESULT = Result(
    "per_iteration_error",
    label="Per-iteration error",
    title="One regression misses by at most 2 eps",
    place=160,
    location=section("3.6"),
    theory=("fit_error_le",),
    forms=forms("printed", PRINTED),
    derivation=(
        Line(
            "The gap between the population losses, by the empirical losses of the fit and the backup", worst
        ),
        Line("The fit has the smaller one, which leaves", at_a_tie),
    ),
    constants=(
        Constant(
            "squared error <= c eps",
            printed=PRINTED,
            proved=PRINTED,
            unit="eps",
            family=Family(
                "the data flatters a wrong member by eps, and harms the right one by eps", BOTH_WAYS
            ),
        ),
    ),
)
