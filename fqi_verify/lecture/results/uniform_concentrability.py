"""With uniform data, C is at most |S||A|. The lecture says that it is equal."""

import sympy as sp

from fqi_verify.language import Claim
from fqi_verify.lecture.outline import section
from fqi_verify.lecture.setting import HALF
from fqi_verify.lecture.shape import LITERAL, Constant, Family, Flaw, Line, Result, forms, formula, t

states, actions, mass = sp.symbols("S A m", positive=True)
ratio = mass / (1 / (states * actions))
least, most = ratio.subs(mass, 1 / states), ratio.subs(mass, 1)
SIZES = {"S": "len(S)", "A": "len(A)"}

GIVEN = {"Rmax": "Real", "mu": "PairDist"}
UNIFORM = ["mu == 1 / (len(S) * len(A))"]

PRINTED = Claim(
    "uniform_concentrability", given=GIVEN, assume=UNIFORM, show="concentrability(mu) == len(S) * len(A)"
)

AT_MOST = Claim(
    "uniform_concentrability_at_most",
    given=GIVEN,
    assume=UNIFORM,
    steps=[f"covers(mu, {formula(most, **SIZES)})"],
    using=["uniform_covers", "concentrability_le"],
    show=f"concentrability(mu) <= {formula(most, **SIZES)}",
)

AT_LEAST = Claim(
    "uniform_concentrability_at_least",
    given=GIVEN,
    assume=UNIFORM,
    using=["actions_le_concentrability(mu, concentrability(mu))"],
    show=f"{formula(least, **SIZES)} <= concentrability(mu)",
)

TWO_STATES = {"Rmax": 1, "gamma": 0, "P": [[[HALF, HALF]]] * 2, "r": [[0], [0]], "mu": [[HALF], [HALF]]}

RESULT = Result(
    "uniform_concentrability",
    label="Uniform data",
    title="A uniform mu gives C = |S||A|",
    place=50,
    location=section("1.4"),
    theory=("uniform_covers",),
    forms=(
        *forms("printed", PRINTED, readings=[LITERAL], false_in=[LITERAL]),
        *forms("corrected", AT_LEAST, readings=[LITERAL]),
        *forms("corrected", AT_MOST, readings=[LITERAL]),
    ),
    derivation=(
        Line("A state of mass m, with one action played there, has the ratio", ratio),
        Line("Some state has mass at least 1/|S|", least),
        Line("None has more than 1", most),
    ),
    constants=(
        Constant(
            "C <= c |S||A|",
            printed=PRINTED,
            proved=AT_MOST,
            unit="len(S) * len(A)",
            family=Family("nearly all mass starts in one of two states", {**TWO_STATES, "d0": [1 - t, t]}),
        ),
    ),
    flaw=Flaw("slip", "Equality needs a state that can be reached for sure.", "|A| <= C <= |S||A|"),
)
