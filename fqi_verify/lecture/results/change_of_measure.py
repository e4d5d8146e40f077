"""A norm under an admissible distribution is at most sqrt(C) times that under the data."""

import sympy as sp

from fqi_verify.language import Claim
from fqi_verify.lecture.outline import section
from fqi_verify.lecture.setting import ADMISSIBLE, NU, C, bandit
from fqi_verify.lecture.shape import LITERAL, Constant, Family, Line, Result, forms, formula, t

under_mu = sp.Symbol("x", positive=True)
mean_square = C * under_mu**2
factor = sp.simplify(sp.sqrt(mean_square) / under_mu)

PRINTED = Claim(
    "change_of_measure",
    given={"Rmax": "Real", "g": "QFunction", "mu": "PairDist", "C": "Real", **ADMISSIBLE},
    let={"nu": NU},
    assume=["concentrability(mu) <= C"],
    steps=["C >= 1", "nu <= C * mu", "E(nu, g ** 2) <= C * E(mu, g ** 2)"],
    using=[
        "actions_le_concentrability(mu, C)",
        "admissible_le_covered(mu, C, pis, h, pis[h])",
        "expect_le_of_dominated(nu, mu, g ** 2, C)",
        "change_of_measure(g, mu, C, pis, h, pis[h])",
    ],
    show=f"norm(g, nu) <= {formula(factor)} * norm(g, mu)",
)

RARE_ACTION = {**bandit(0, 0), "g": [[1, 0]], "mu": [[t, 1 - t]], "C": 1 / t, "pis": [[[1, 0]]], "h": 0}

RESULT = Result(
    "change_of_measure",
    label="Change of measure",
    title="From the data to any admissible distribution",
    place=60,
    location=section("1.4"),
    theory=("peak_le_covered", "worst_norm_le_covered", "change_of_measure"),
    forms=forms("printed", PRINTED, readings=[LITERAL]),
    derivation=(
        Line("If the norm under mu is x, the mean square under nu is at most", mean_square),
        Line("So the norms differ by at most the factor", factor),
    ),
    constants=(
        Constant(
            "norm under nu <= c sqrt(C) norm under mu",
            printed=PRINTED,
            proved=PRINTED,
            unit="sqrt(C) * norm(g, mu)",
            family=Family("g lives on an action that the data plays with probability t", RARE_ACTION),
        ),
    ),
)
