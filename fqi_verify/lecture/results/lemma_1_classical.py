"""Lemma 1 with the roles of the policies swapped, which turns its terms into advantages."""

import sympy as sp

from fqi_verify.language import Claim
from fqi_verify.lecture.outline import section
from fqi_verify.lecture.setting import gamma
from fqi_verify.lecture.shape import Line, Result, forms, formula

# At one state, under the actions of `other`: the mean reward, and the mean next values of both policies.
v, q, v_other, r, next_v, next_other, delta, onward = sp.symbols("V Q V_o r N N_o delta onward")
[solution] = sp.solve(
    [
        sp.Eq(v_other, r + gamma * next_other),
        sp.Eq(q, r + gamma * next_v),
        sp.Eq(onward, next_other - next_v),
        sp.Eq(delta, v_other - v),
    ],
    [delta, v_other, r, next_other],
    dict=True,
)
recursion = sp.expand(solution[delta])
gain = recursion.subs(onward, 0)
MEANINGS = {"V": "V(pi)", "Q": "avg(other, Q(pi))", "onward": "avg(other, P @ delta)"}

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
        f"gain == {formula(gain, **MEANINGS)}",
        f"delta == {formula(recursion, **MEANINGS)}",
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
    derivation=(
        Line(
            "The Bellman equations of both policies give the gap in value by its mean one step onward",
            sp.Eq(delta, recursion),
        ),
        Line("So each step adds the advantage", gain),
    ),
)
