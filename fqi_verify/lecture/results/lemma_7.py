"""Lemma 7: the loss of a greedy policy, by the Bellman error of f under two occupancies."""

import sympy as sp

from fqi_verify.language import Claim
from fqi_verify.lecture.outline import section
from fqi_verify.lecture.setting import bandit, gamma
from fqi_verify.lecture.shape import Constant, Family, Line, Result, forms, formula, t

# Means under the occupancy of pi and under that of the greedy policy, where f and V_f agree.
start, backup, value, own, backup_out, own_out = sp.symbols("V_0 T_pi V_pi f_pi T_out f_out")
return_pi = start + (backup - value) / (1 - gamma)
return_out = start + (backup_out - own_out) / (1 - gamma)
bound = ((backup - own) + (own_out - backup_out)) / (1 - gamma)
slack = sp.cancel((bound - (return_pi - return_out)) * (1 - gamma)) / (1 - gamma)
SLACK = formula(slack, V_pi="E(d(pi), max_a(f))", f_pi="E(nu, f)")

PRINTED = Claim(
    "lemma_7",
    given={"Rmax": "Real", "pi": "Policy", "f": "QFunction", "out": "Policy"},
    let={
        "nu": "pairs(d(pi), pi)",
        "nu_out": "pairs(d(out), out)",
        "bound": "(E(nu, T(f) - f) + E(nu_out, f - T(f))) / (1 - gamma)",
    },
    assume=["is_greedy(out, f)"],
    steps=[
        "J(pi) == E(d0, max_a(f)) + E(nu, T(f) - max_a(f)) / (1 - gamma)",
        "J(out) == E(d0, max_a(f)) + E(nu_out, T(f) - f) / (1 - gamma)",
        f"bound - (J(pi) - J(out)) == {SLACK}",
    ],
    using=["return_by_bellman_error(pi, f)", "greedy_return_by_bellman_error(out, f)"],
    show="J(pi) - J(out) <= bound",
)

NEAR_TIE = {**bandit(1, 0), "pi": [[1, 0]], "f": [[0, t]], "out": [[0, 1]]}

RESULT = Result(
    "lemma_7",
    label="Lemma 7",
    title="Performance difference by Bellman error",
    place=290,
    location=section("6.1"),
    theory=("greedy_loss_by_bellman_error",),
    forms=forms("printed", PRINTED),
    derivation=(
        Line("The return of pi, by the residual of V_f under its occupancy", return_pi),
        Line("That of the greedy policy", return_out),
        Line("The bound exceeds their difference by this, and V_f is at least f", slack),
    ),
    constants=(
        Constant(
            "loss <= c Bellman errors / (1 - gamma)",
            printed=PRINTED,
            proved=PRINTED,
            unit="bound",
            family=Family("f prefers the worse of two actions, by t", NEAR_TIE),
        ),
    ),
    note="The lecture leaves the proof as an exercise.",
)
