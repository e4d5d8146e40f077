"""Lemma 1, the performance difference lemma: equations (1) and (2).

The series in (1) is stated as its first H terms and a remainder that goes to 0.
"""

import sympy as sp

from fqi_verify.language import Claim
from fqi_verify.lecture.outline import section
from fqi_verify.lecture.setting import gamma, geometric, h
from fqi_verify.lecture.shape import Line, Result, forms, formula

horizon = geometric(sp.oo)

GIVEN = {"Rmax": "Real", "pi": "Policy", "other": "Policy"}
LET = {"delta": "V(other) - V(pi)", "gap": "V(other) - avg(pi, Q(other))"}
ONE_STEP = "delta == gap + gamma * avg(pi, P @ delta)"

SERIES = Claim(
    "lemma_1_series",
    given={**GIVEN, "s": "State", "H": "Nat"},
    let={
        **LET,
        "series": "sum(gamma ** h * E(d(pi, h, start=point(s)), gap) for h in range(H))",
        "remainder": "gamma ** H * E(d(pi, H, start=point(s)), delta)",
    },
    steps=[ONE_STEP, "delta[s] == series + remainder", "abs(remainder) <= gamma ** H * 2 * Vmax"],
    using=[
        "value_difference_equation(pi, other)",
        "unrolled_from_state(delta, gap, pi, H, s)",
        "remainder_le",
        "value_difference_bounded",
    ],
    show="abs(delta[s] - series) <= gamma ** H * 2 * Vmax",
)

PRINTED = Claim(
    "lemma_1",
    given=GIVEN,
    let=LET,
    steps=[ONE_STEP],
    using=["value_difference_equation(pi, other)", "occupancy_unrolled(delta, gap, pi)"],
    show=f"J(other) - J(pi) == {formula(horizon)} * E(d(pi), gap)",
)

RESULT = Result(
    "lemma_1",
    label="Lemma 1",
    title="Performance difference",
    place=90,
    location=section("3.2", 1, 2),
    theory=("value_difference_equation", "performance_difference_by_states"),
    forms=(*forms("printed", SERIES), *forms("printed", PRINTED)),
    derivation=(
        Line(
            "The weights of the steps, which d(pi) is divided by, add up to",
            sp.Eq(sp.Sum(gamma**h, (h, 0, sp.oo)), horizon, evaluate=False),
        ),
    ),
    note="Both policies are stationary.",
)
