"""Definition 3 writes C as a maximum. Only a supremum exists."""

import sympy as sp

from fqi_verify.language import Claim
from fqi_verify.lecture.outline import section
from fqi_verify.lecture.setting import HALF, h
from fqi_verify.lecture.shape import LITERAL, Flaw, Instance, Line, Result, forms

LEAK: Instance = {"Rmax": 1, "gamma": 0, "P": [[[HALF, HALF]], [[0, 1]]], "r": [[0], [0]], "d0": [HALF, HALF]}
UNIFORM = [[HALF], [HALF]]

mass = sp.Function("m")
leaking = sp.Eq(mass(h + 1), mass(h) + LEAK["P"][0][0][1] * (1 - mass(h)))
ratio = sp.expand(sp.rsolve(leaking, mass(h), {mass(0): LEAK["d0"][1]}) / UNIFORM[1][0])
supremum = sp.limit(ratio, h, sp.oo)

PRINTED = Claim(
    "concentrability_max",
    given={"Rmax": "Real", "mu": "PairDist", "C": "Real"},
    assume=["concentrability(mu) == C"],
    show="is_attained(mu)",
)

CORRECTED = Claim(
    "concentrability_max_corrected",
    given={"Rmax": "Real", "mu": "PairDist", "c": "Real"},
    let={"C": "concentrability(mu)"},
    assume=["is_finite(C)"],
    steps=["covers(mu, C)"],
    using=["concentrability_covers", "concentrability_le"],
    show="covers(mu, C) and implies(covers(mu, c), C <= c)",
)

RESULT = Result(
    "concentrability_max",
    label="Definition 3",
    title="The maximum that defines C exists",
    place=40,
    location=section("1.4"),
    theory=("concentrability_le",),
    forms=(
        *forms(
            "printed",
            PRINTED,
            readings=[LITERAL],
            false_in=[LITERAL],
            witnesses=[{**LEAK, "mu": UNIFORM, "C": supremum}],
        ),
        *forms("corrected", CORRECTED, readings=[LITERAL]),
    ),
    derivation=(
        Line("Half of the mass of one state leaks into an absorbing one at each step", leaking),
        Line("Its ratio to a uniform mu at step h", ratio),
        Line("The supremum, which no step reaches", supremum),
    ),
    flaw=Flaw("slip", "No step need reach the largest ratio.", "write sup for max"),
)
