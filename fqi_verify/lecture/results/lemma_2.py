"""Lemma 2: two maxima differ by no more than the functions do where the larger of them peaks."""

import sympy as sp

from fqi_verify.language import Claim
from fqi_verify.lecture.outline import section
from fqi_verify.lecture.shape import LITERAL, Constant, Family, Line, Result, forms, formula, t

f, g, u, v = sp.symbols("f g u v")
squares = (f - g) ** 2 - (u - v) ** 2
slack = sp.factor(squares)

PRINTED = Claim(
    "lemma_2",
    given={"Rmax": "Real", "f": "QFunction", "g": "QFunction", "rho": "StateDist", "pi": "Policy"},
    let={"u": "max_a(f)", "v": "max_a(g)"},
    assume=["is_greedy(pi, max(f, g))"],
    steps=[
        f"all(implies(pi[s, a] > 0, ({formula(slack)})[s, a] >= 0) for s in S for a in A)",
        "(u - v) ** 2 <= avg(pi, (f - g) ** 2)",
        "E(rho, (u - v) ** 2) <= E(pairs(rho, pi), (f - g) ** 2)",
    ],
    using=["maxima_differ_less(f, g)", "value_gap_square_le(f, g, pi)", "value_gap_norm_le(f, g, pi, rho)"],
    show="norm(u - v, rho) <= norm(f - g, pairs(rho, pi))",
)

CLOSE_SECOND = {"Rmax": 1, "f": [[1, 0]], "g": [[0, t]], "rho": [1], "pi": [[1, 0]]}

RESULT = Result(
    "lemma_2",
    label="Lemma 2",
    title="From V-functions to Q-functions",
    place=120,
    location=section("3.4"),
    theory=("maxima_differ_less", "value_gap_norm_le"),
    forms=forms("printed", PRINTED, readings=[LITERAL]),
    derivation=(
        Line(
            "With u and v the two maxima, at an action that pi plays both factors have one sign",
            sp.Eq(squares, slack, evaluate=False),
        ),
    ),
    constants=(
        Constant(
            "norm(V_f - V_g) <= c norm(f - g)",
            printed=PRINTED,
            proved=PRINTED,
            unit="norm(f - g, pairs(rho, pi))",
            family=Family("g peaks at another action than f, by t", CLOSE_SECOND),
        ),
    ),
    note="It holds under any tie-breaking, randomised too.",
)
