"""The optimal action values are at most Vmax in size."""

import sympy as sp

from fqi_verify.language import Claim
from fqi_verify.lecture.outline import section
from fqi_verify.lecture.setting import Rmax, bandit, gamma
from fqi_verify.lecture.shape import Constant, Family, Line, Result, forms, formula, t

x = sp.Symbol("x")
one_step = sp.Eq(x, Rmax + gamma * x)
[ceiling] = sp.solve(one_step, x)

PRINTED = Claim(
    "value_bound",
    given={"Rmax": "Real"},
    steps=[
        "sup_norm(Q_star) <= Rmax + gamma * sup_norm(Q_star)",
        f"sup_norm(Q_star) <= {formula(ceiling)}",
    ],
    using=["optimality_equation", "optimal_value_bounded"],
    show="sup_norm(Q_star) <= Vmax",
)

RESULT = Result(
    "value_bound",
    label="Boundedness",
    title="Q* is at most Vmax in size",
    place=10,
    location=section("1.2"),
    theory=("optimal_value_bounded",),
    forms=forms("printed", PRINTED),
    derivation=(
        Line("One backup keeps a bound x that satisfies", one_step),
        Line("Solved", sp.Eq(x, ceiling)),
    ),
    constants=(
        Constant(
            "sup_norm(Q*) <= c Vmax",
            printed=PRINTED,
            proved=PRINTED,
            unit="Vmax",
            family=Family("one state that pays Rmax for ever", bandit(1, discount=1 - t)),
        ),
    ),
)
