"""Equations (3) and (4): the loss of a greedy policy, by errors of f under admissible distributions.

Each series is stated as its first H terms and a remainder that goes to 0.
"""

import sympy as sp

from fqi_verify.language import Claim
from fqi_verify.lecture.outline import section
from fqi_verify.lecture.shape import Line, Result, forms, formula

q_best, q_pi, f_best, f_pi = sp.symbols("Q_best Q_pi f_best f_pi")
errors = (q_best - f_best) + (f_pi - q_pi)
slack = sp.expand(errors - (q_best - q_pi))
SLACK = formula(slack, f_pi="avg(pi, f)", f_best="avg(best, f)")

EQUATION_3 = Claim(
    "performance_decomposition_3",
    given={"Rmax": "Real", "pi": "Policy", "H": "Nat"},
    let={
        "series": "sum(gamma ** h * E(d(pi, h), V_star - avg(pi, Q_star)) for h in range(H))",
        "remainder": "gamma ** H * E(d(pi, H), V_star - V(pi))",
    },
    steps=["J_star - J(pi) == series + remainder", "abs(remainder) <= gamma ** H * 2 * Vmax"],
    using=["suboptimality_series(pi, H)", "remainder_le", "loss_bounded"],
    show="abs(J_star - J(pi) - series) <= gamma ** H * 2 * Vmax",
)

PRINTED = Claim(
    "performance_decomposition",
    given={"Rmax": "Real", "f": "QFunction", "pi": "Policy", "best": "Policy", "H": "Nat"},
    let={
        "error": "Q_star - f",
        "series": "sum(gamma ** h * (norm(error, pairs(d(pi, h), best)) + norm(error, pairs(d(pi, h), pi)))"
        " for h in range(H))",
    },
    assume=["is_greedy(pi, f)", "is_optimal(best)"],
    steps=[f"{SLACK} >= 0", "V_star - avg(pi, Q_star) <= avg(best, error) - avg(pi, error)"],
    using=["greedy_shortfall_le_errors(pi, f, best)", "greedy_loss_series(pi, f, best, H, -Rmax, Rmax)"],
    show="J_star - J(pi) <= series + gamma ** H * 2 * Vmax",
)

RESULT = Result(
    "performance_decomposition",
    label="(3), (4)",
    title="The loss of a greedy policy, by errors of f",
    place=110,
    location=section("3.3", 3, 4),
    theory=("suboptimality_series", "greedy_shortfall_le_errors", "greedy_loss_series"),
    forms=(*forms("printed", EQUATION_3), *forms("printed", PRINTED)),
    derivation=(
        Line("The errors of f at the best action and at the greedy one", errors),
        Line("They exceed the gap in Q* by this, which greediness makes non-negative", slack),
    ),
)
