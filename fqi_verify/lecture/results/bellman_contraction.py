"""Equation (5): one backup shrinks an error by gamma, and moves its distribution on by a step."""

import sympy as sp

from fqi_verify.language import Claim
from fqi_verify.lecture.outline import section
from fqi_verify.lecture.setting import bandit, gamma
from fqi_verify.lecture.shape import Constant, Family, Line, Result, forms, formula, t

r, mean, error = sp.symbols("r m e")
backups = (r + gamma * (mean + error)) - (r + gamma * mean)
left = sp.expand(backups)

PRINTED = Claim(
    "bellman_contraction",
    given={"Rmax": "Real", "f": "QFunction", "nu": "PairDist"},
    let={"error": "max_a(f) - V_star"},
    steps=[
        f"T(f) - T(Q_star) == {formula(left, e='(P @ error)')}",
        "(P @ error) ** 2 <= P @ error ** 2",
        "E(nu, P @ error ** 2) == E(step(nu), error ** 2)",
    ],
    using=["jensen_square", "backup_norm_contracts(f, Q_star, nu)"],
    show="norm(T(f) - T(Q_star), nu) <= gamma * norm(error, step(nu))",
)

RESULT = Result(
    "bellman_contraction",
    label="(5)",
    title="One backup contracts in the L2 norm",
    place=130,
    location=section("3.5", 5),
    theory=("backup_norm_contracts",),
    forms=forms("printed", PRINTED),
    derivation=(Line("If the next values differ by e in the mean, the rewards cancel and leave", left),),
    constants=(
        Constant(
            "error after a backup <= c gamma error",
            printed=PRINTED,
            proved=PRINTED,
            unit="gamma * norm(error, step(nu))",
            family=Family(
                "one state, where Jensen loses nothing", {**bandit(0, discount=t), "f": [[1]], "nu": [[1]]}
            ),
        ),
    ),
)
