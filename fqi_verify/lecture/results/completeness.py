"""Definitions 1 and 2: a finite complete class is realizable."""

import sympy as sp

from fqi_verify.language import Claim
from fqi_verify.lecture.outline import section
from fqi_verify.lecture.setting import gamma
from fqi_verify.lecture.shape import Line, Result, forms, formula

nearest = sp.Symbol("nearest", nonnegative=True)
gain = sp.factor(nearest - gamma * nearest)

PRINTED = Claim(
    "completeness",
    given={"Rmax": "Real", "F": "FunctionClass"},
    let={"nearest": "min(sup_norm(f - Q_star) for f in F)"},
    assume=["is_complete(F)"],
    steps=[
        "all(sup_norm(T(f) - Q_star) <= gamma * sup_norm(f - Q_star) for f in F)",
        f"{formula(gain)} <= 0",
        "nearest >= 0",
        "nearest == 0",
    ],
    using=[
        "backup_approaches_optimal",
        "nearest_member_contracts",
        "mul_cancel(nearest, 0, 1 - gamma)",
        "complete_is_realizable",
    ],
    show="Q_star in F",
)

RESULT = Result(
    "completeness",
    label="Definitions 1, 2",
    title="A finite complete class holds Q*",
    place=20,
    location=section("1.3"),
    theory=("complete_is_realizable",),
    forms=forms("printed", PRINTED),
    derivation=(
        Line("The backup of the member nearest to Q* is a member too, so", sp.Le(nearest, gamma * nearest)),
        Line("Factored, with gamma < 1 this leaves the distance 0", sp.Le(gain, 0)),
    ),
    note="The lecture's argument needs 0 in F. This one does not.",
)
