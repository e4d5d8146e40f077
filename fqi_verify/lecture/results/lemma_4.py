"""Lemma 4: the variance of the excess loss is bounded by its mean.

The lecture bounds f + T f' - 2y by 2 Vmax. Each of f - y and T f' - y can be as large as the width W of the
interval that holds them, and W is 2 Vmax unless all of them are non-negative.
"""

from collections.abc import Callable, Sequence

import sympy as sp

from fqi_verify.language import Claim
from fqi_verify.lecture.outline import section
from fqi_verify.lecture.shape import (
    LITERAL,
    READINGS,
    SIGNED,
    Constant,
    Family,
    Flaw,
    Line,
    Reading,
    Result,
    forms,
    formula,
    t,
)

f, backup, y = sp.symbols("f Tg y")
W, mean = sp.symbols("W m", positive=True)
factored = sp.factor((f - y) ** 2 - (backup - y) ** 2)
second_factor = sp.cancel(factored / (f - backup))
crude = second_factor.subs({f: W, backup: W, y: 0}) ** 2

# On [0, W], a target of mean m has variance at most m (W - m), and f is at most m below it, say.
per_unit = mean**2 + 4 * mean * (W - mean)
[worst_mean] = sp.solve(sp.diff(per_unit, mean), mean)
sharp = per_unit.subs(mean, worst_mean)

FACTORED = f"Y == {formula(factored, Tg='T(g)', y='target(g)')}"
SECOND_FACTOR = formula(second_factor, Tg="T(g)", y="target(g)")
SECOND_MOMENT = "Var(rows, Y) <= E(rows, Y ** 2)"
MEAN = "E(rows, Y) == norm(f - T(g), mu) ** 2"


def statement(name: str, factor: str, steps: Sequence[str], *results: str) -> Callable[[Reading], Claim]:
    return lambda reading: Claim(
        name,
        given={"Rmax": "Real", "F": "FunctionClass", "mu": "PairDist", "f": "QFunction", "g": "QFunction"},
        let={"W": reading.width, "Y": "excess(f, g)", "rows": "transitions(mu)"},
        assume=["is_complete(F)", reading.bounded, "f in F", "g in F"],
        steps=[*(f"{reading.low} <= {x} <= Vmax" for x in ("f", "target(g)")), *steps],
        using=[
            "variance_le_second_moment(rows, Y)",
            f"member_within(F, f, {reading.low}, Vmax)",
            f"member_within(F, g, {reading.low}, Vmax)",
            f"target_within(g, {reading.low}, Vmax, {'-Rmax' if reading is SIGNED else 0}, Rmax)",
            f"excess_factor_le(f, g, {reading.low}, Vmax)",
            "excess_mean(f, g, mu)",
            *(f"{result}(f, g, mu, {reading.low}, Vmax)" for result in results),
        ],
        show=f"Var(rows, Y) <= {factor} * E(rows, Y)",
    )


printed = statement(
    "lemma_4",
    "4 * Vmax ** 2",
    [FACTORED, f"abs({SECOND_FACTOR}) <= 2 * Vmax", MEAN, SECOND_MOMENT],
    "excess_variance",
)
corrected = statement(
    "lemma_4_corrected",
    formula(crude),
    [FACTORED, f"abs({SECOND_FACTOR}) <= 2 * W", MEAN, SECOND_MOMENT],
    "excess_variance",
)
sharpened = statement(
    "lemma_4_sharpened",
    formula(sharp),
    [SECOND_MOMENT, f"E(rows, Y ** 2) <= {formula(sharp)} * E(rows, Y)"],
    "excess_second_moment",
    "excess_variance_sharp",
)

up = worst_mean / W
RARE_COIN = {
    "Rmax": t,
    "gamma": 1 - t,
    "P": [[[0, up, 1 - up, 0]], *[[[0, 0, 0, 1]]] * 3],
    "r": [[0]] * 4,
    "d0": [1, 0, 0, 0],
    "noise": {"values": [[[0]]] * 4, "probs": [[[1]]] * 4},
    "F": [
        [[value] for value in f]
        for f in ([0] * 4, [0, 1, -1, 0], [(1 - t) * (2 * up - 1), 0, 0, 0], [-1, 0, 0, 0])
    ],
    "mu": [[t], [0], [0], [1 - t]],
    "f": [[-1], [0], [0], [0]],
    "g": [[0], [1], [-1], [0]],
}

RESULT = Result(
    "lemma_4",
    label="Lemma 4",
    title="The variance of Y is bounded by its mean",
    place=210,
    location=section("4.2"),
    theory=("excess_second_moment", "excess_variance", "excess_variance_sharp"),
    forms=(
        *forms("printed", printed, readings=READINGS, false_in=[LITERAL, SIGNED]),
        *forms("corrected", corrected),
        *forms("sharpened", sharpened, readings=READINGS),
    ),
    derivation=(
        Line("Y is a difference of squares", factored),
        Line("On an interval of width W, the square of the second factor is at most", crude),
        Line("Averaged over a target of mean m, it is at most", per_unit),
        Line("That is largest at", sp.Eq(mean, worst_mean)),
        Line("where it is", sharp),
    ),
    constants=(
        Constant(
            "Var Y <= c Vmax^2 E Y",
            printed=printed(LITERAL),
            proved=sharpened(LITERAL),
            unit="Vmax ** 2 * E(rows, Y)",
            family=Family("a rare state whose target is near Vmax or -Vmax, and f at -Vmax", RARE_COIN),
        ),
    ),
    flaw=Flaw(
        "error",
        "f and its target can be 2 Vmax apart, not Vmax.",
        "4 W^2 for 4 Vmax^2, where W = 2 Vmax",
    ),
)
