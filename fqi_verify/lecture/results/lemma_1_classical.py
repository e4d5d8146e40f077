"""Lemma 1 with the roles of the policies swapped, which turns its terms into advantages."""

import sympy as sp

from fqi_verify.language import Claim
from fqi_verify.lecture.outline import section
from fqi_verify.lecture.shape import Line, Result, forms, formula

v, q = sp.symbols("V Q")
swapped = sp.expand(-(v - q))

PRINTED = Claim(
    "lemma_1_classical",
    given={"Rmax": "Real", "pi": "Policy", "other": "Policy", "s": "State", "H": "Nat"},
    let={
        "delta": "V(other) - V(pi)",
        "gain": "avg(other, advantage(pi))",
        "series": "sum(gamma ** h * E(d(other, h, start=point(s)), gain) for h in range(H))",
        "remainder": "gamma ** H * E(d(other, H, start=point(s)), delta)",
    },
    steps=[
        f"gain == {formula(swapped, V='V(pi)', Q='avg(other, Q(pi))')}",
        "delta == gain + gamma * avg(other, P @ delta)",
        "delta[s] == series + remainder",
        "abs(remainder) <= gamma ** H * 2 * Vmax",
    ],
    using=[
        "value_difference_equation(other, pi)",
        "unrolled_from_state(delta, gain, other, H, s)",
        "remainder_le",
        "value_difference_bounded",
    ],
    show="abs(delta[s] - series) <= gamma ** H * 2 * Vmax",
)

RESULT = Result(
    "lemma_1_classical",
    label="Lemma 1, classical",
    title="Performance difference by advantages",
    place=100,
    location=section("3.2"),
    theory=("performance_difference",),
    forms=forms("printed", PRINTED),
    derivation=(Line("Swapping the policies negates each term V - Q of Lemma 1, to the advantage", swapped),),
)
