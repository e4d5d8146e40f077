"""C_F is at most C, and the guarantees of FQI hold with it in place of C."""

from dataclasses import replace

import sympy as sp

from fqi_verify.language import Claim
from fqi_verify.lecture.outline import section
from fqi_verify.lecture.results import nonstationary_fqi, theorem_3
from fqi_verify.lecture.setting import HALF, C, bandit
from fqi_verify.lecture.shape import LITERAL, Constant, Family, Line, Result, forms, formula, t

mu_1, mu_2, g_1, g_2 = sp.symbols("mu_1 mu_2 g_1 g_2", positive=True)
at_worst = (C * mu_1 * g_1 + C * mu_2 * g_2) / (mu_1 * g_1 + mu_2 * g_2)
ceiling = sp.cancel(at_worst)

PRINTED = Claim(
    "relaxed_concentrability",
    given={"Rmax": "Real", "F": "FunctionClass", "mu": "PairDist"},
    let={"C": "concentrability(mu)"},
    using=["relaxed_le_concentrability(F, mu, C)"],
    show=f"relaxed_concentrability(mu, F) <= {formula(ceiling)}",
)


def relaxed(claim: Claim) -> Claim:
    """The same claim, with the hypothesis on C weakened to one on C_F."""
    weaker = theorem_3.CHANGE_OF_MEASURE
    return replace(
        claim,
        name=f"relaxed_{claim.name}",
        assume=[weaker if line == theorem_3.COVERED else line for line in claim.assume],
        steps=[line for line in claim.steps if line != weaker],
        using=[hint for hint in claim.using if hint != theorem_3.RELAXATION],
    )


ONE_RESIDUAL = {**bandit(0, 0), "F": [[[0, 0]], [[1, 0]]], "mu": [[HALF - t, HALF + t]]}

RESULT = Result(
    "relaxed_concentrability",
    label="Relaxed C",
    title="C_F is at most C, and can replace it",
    place=280,
    location=section("5"),
    theory=("relaxed_le_concentrability", "residual_change_of_measure"),
    forms=(
        *forms("printed", PRINTED),
        *forms("printed", relaxed(theorem_3.ITERATES)),
        *forms("printed", relaxed(theorem_3.PRINTED)),
        *forms("printed", relaxed(nonstationary_fqi.PRINTED), readings=[LITERAL]),
    ),
    derivation=(
        Line("With nu at its bound C mu on each of two pairs, the ratio of the means of g is", at_worst),
        Line("Whatever g is, that is", ceiling),
    ),
    constants=(
        Constant(
            "C_F <= c C",
            printed=PRINTED,
            proved=PRINTED,
            unit="C",
            family=Family("a residual that lives on the rarer of two actions", ONE_RESIDUAL),
        ),
    ),
    note="0/0 counts as 0. The change of measure for an arbitrary g still needs C.",
)
