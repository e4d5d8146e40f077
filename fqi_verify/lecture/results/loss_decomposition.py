"""The population loss is the squared distance to the backup, plus noise that f cannot change."""

import sympy as sp

from fqi_verify.language import Claim
from fqi_verify.lecture.outline import section
from fqi_verify.lecture.shape import Line, Result, forms, formula

miss, noise = sp.symbols("miss xi")
expanded = sp.expand((miss + noise) ** 2)
cross = expanded - miss**2 - noise**2

PRINTED = Claim(
    "loss_decomposition",
    given={"Rmax": "Real", "mu": "PairDist", "f": "QFunction", "g": "QFunction"},
    let={"rows": "transitions(mu)", "miss": "f - T(g)", "xi": "T(g) - target(g)"},
    steps=[
        f"loss(rows, f, g) == E(rows, {formula(expanded)})",
        f"E(rows, {formula(cross)}) == 0",
        "E(rows, miss ** 2) == norm(miss, mu) ** 2",
    ],
    using=["cross_term_vanishes(miss, g, mu)", "rows_mean(miss ** 2, mu)"],
    show="loss(rows, f, g) == norm(miss, mu) ** 2 + loss(rows, T(g), g)",
)

RESULT = Result(
    "loss_decomposition",
    label="Loss decomposition",
    title="The cross term of the squared loss vanishes",
    place=150,
    location=section("3.6"),
    theory=("cross_term_vanishes", "loss_decomposition"),
    forms=forms("printed", PRINTED),
    derivation=(
        Line("The squared error, where the noise xi has mean 0 at each pair", expanded),
        Line("The term whose mean vanishes", cross),
    ),
    note="Realizability, which the lecture later cites for this, is not needed.",
)
