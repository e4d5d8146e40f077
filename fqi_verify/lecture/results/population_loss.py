"""The backup minimises the population loss, over all functions."""

import sympy as sp

from fqi_verify.language import Claim
from fqi_verify.lecture.outline import section
from fqi_verify.lecture.shape import Line, Result, forms, formula

f, mean, second = sp.symbols("f m s")
loss = f**2 - 2 * f * mean + second
[best] = sp.solve(sp.diff(loss, f), f)
regret = sp.factor(loss - loss.subs(f, best))

PRINTED = Claim(
    "population_loss",
    given={"Rmax": "Real", "mu": "PairDist", "f": "QFunction", "g": "QFunction"},
    let={"rows": "transitions(mu)"},
    steps=[
        "loss(rows, f, g) == E(mu, (f - T(g)) ** 2) + loss(rows, T(g), g)",
        f"loss(rows, f, g) - loss(rows, T(g), g) == E(mu, {formula(regret, m='T(g)')})",
    ],
    using=["loss_decomposition(f, g)", "backup_minimises_loss"],
    show="loss(rows, T(g), g) <= loss(rows, f, g)",
)

RESULT = Result(
    "population_loss",
    label="Population loss",
    title="T f' minimises the population loss",
    place=70,
    location=section("2.3"),
    theory=("backup_minimises_loss",),
    forms=forms("printed", PRINTED),
    derivation=(
        Line("At one pair, where the target has mean m and mean square s, the loss is", loss),
        Line("It is least at", sp.Eq(f, best)),
        Line("Any other f loses more by", regret),
    ),
)
