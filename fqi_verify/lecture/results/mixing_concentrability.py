"""The remark that mixing bounds C, made precise: no step can raise a state above kappa times rho.

Mixing in total variation is not enough. On a chain of L moves, where one action resets and the other resets
or advances evenly, the stationary distribution of the uniform policy has C = 2^(L + 1).
"""

import sympy as sp

from fqi_verify.language import Claim
from fqi_verify.lecture.outline import section
from fqi_verify.lecture.shape import Constant, Family, Line, Result, forms, formula, t

kappa, B, rho, mu = sp.symbols("kappa B rho mu", positive=True)

# A state distribution is d0, or a mixture of rows of P. A policy may then give all of a state to one action.
weight, ratio = sp.symbols("weight ratio", positive=True)
state = sp.expand(weight * kappa * rho + (1 - weight) * kappa * rho)
worst = sp.solve([sp.Eq(ratio * mu, state), sp.Eq(rho, B * mu)], [ratio, mu], dict=True)[0][ratio]

PRINTED = Claim(
    "mixing_concentrability",
    given={"Rmax": "Real", "mu": "PairDist", "rho": "StateDist", "kappa": "Real", "B": "Real"},
    assume=["d0 <= kappa * rho", "all(P[s, a] <= kappa * rho for s in S for a in A)", "rho <= B * mu"],
    steps=["kappa >= 1", f"{formula(state)} <= {formula(worst)} * mu", f"covers(mu, {formula(worst)})"],
    using=[
        "dominated_mean_le(d0, rho, 0, kappa)",
        f"covers_of_mixing(mu, {formula(worst)}, {formula(state)})",
        f"concentrability_le(mu, {formula(worst)})",
    ],
    show=f"concentrability(mu) <= {formula(worst)}",
)

RARE_STATE = {
    "Rmax": 1,
    "gamma": 0,
    "P": [[[1, 0], [0, 1]]] * 2,
    "r": [[0, 0]] * 2,
    "d0": [1, 0],
    "rho": [1 - t, t],
    "mu": [[(1 - t) / 2] * 2, [t / 2] * 2],
    "kappa": 1 / t,
    "B": 2,
}

RESULT = Result(
    "mixing_concentrability",
    label="Mixing",
    title="Bounded transition ratios bound C",
    place=55,
    location=section("1.4"),
    added=True,
    theory=("covers_of_mixing",),
    forms=forms("printed", PRINTED),
    derivation=(
        Line("A mixture of rows that are each at their bound gives a state the mass", state),
        Line("With all of it on one action, and mu at its least, the ratio is", worst),
    ),
    constants=(
        Constant(
            "C <= c kappa B",
            printed=PRINTED,
            proved=PRINTED,
            unit="kappa * B",
            family=Family("an action that leads to a state which rho seldom visits", RARE_STATE),
        ),
    ),
    note="Mixing in total variation alone leaves C exponential in the number of states.",
)
