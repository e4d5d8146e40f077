"""The empirical and the population mean of the excess loss Y."""

import sympy as sp

from fqi_verify.language import Claim
from fqi_verify.lecture.outline import section
from fqi_verify.lecture.shape import Line, Result, forms, formula

miss, noise = sp.symbols("miss xi")
excess = sp.expand((miss - noise) ** 2 - noise**2)
given_pair = excess.subs(noise, 0)

PRINTED = Claim(
    "excess_loss",
    given={"Rmax": "Real", "mu": "PairDist", "D": "Dataset", "f": "QFunction", "g": "QFunction"},
    let={"Y": "excess(f, g)", "rows": "transitions(mu)", "miss": "f - T(g)", "xi": "target(g) - T(g)"},
    steps=[
        f"Y == {formula(excess)}",
        "E(rows, Y) == loss(rows, f, g) - loss(rows, T(g), g)",
        f"E(rows, Y) == E(mu, {formula(given_pair)})",
    ],
    using=["excess_mean(f, g, mu)"],
    show="E(D, Y) == loss(D, f, g) - loss(D, T(g), g) and E(rows, Y) == norm(miss, mu) ** 2",
)

RESULT = Result(
    "excess_loss",
    label="The variable Y",
    title="The two means of the excess loss",
    place=200,
    location=section("4.1"),
    theory=("excess_mean",),
    forms=forms("printed", PRINTED),
    derivation=(
        Line("Y, by the miss f - T f' and the noise xi of the target", excess),
        Line("The noise has mean 0 at each pair, which leaves", given_pair),
    ),
)
