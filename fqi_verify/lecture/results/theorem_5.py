"""Theorem 5, Bernstein's inequality. Its b must bound E X - X, which abs(X) <= b only puts below 2 b."""

from dataclasses import replace

import sympy as sp

from fqi_verify.language import Claim
from fqi_verify.lecture.outline import section
from fqi_verify.lecture.rare_samples import rare_loss
from fqi_verify.lecture.sampling import L, n
from fqi_verify.lecture.shape import LITERAL, Constant, Flaw, Line, Result, forms, formula

b, s, v, gap = sp.symbols("b s v B", positive=True)

# Chernoff's bound reaches the level exp(-L) at this deviation, for the weight s / (1 + B s / 3).
weight = s / (1 + gap * s / 3)
cumulant = v * weight**2 / (2 * (1 - gap * weight / 3))
deviation = sp.expand(sp.cancel((cumulant + L / n) / weight))
[best] = sp.solve(sp.diff(deviation, s), s)
radius = deviation.subs(s, best)
squared_root = radius.subs(gap, 0) ** 2
linear = radius.coeff(gap) * n / L
widest = b - (-b)
repaired = linear * widest / b

SIGNS, SIGNED_BY = (
    "L >= 0 and Var(X) >= 0",
    ["log_nonnegative(1 / delta)", "le_div(1, 1, delta)", "variance_nonnegative"],
)

ROOT_TERM = f"2 * Var(X) * L / n == {formula(squared_root, v='Var(X)')}"

PRINTED = Claim(
    "theorem_5",
    given={"X": "RandomVariable", "b": "Real", "n": "Nat", "delta": "Real"},
    constants={"c": "1/3"},
    let={"L": "log(1 / delta)"},
    assume=["abs(X) <= b", "n >= 1", "0 < delta < 1"],
    show="Pr(E(X) - mean(X, n) > sqrt(2 * Var(X) * L / n) + c * b * L / n) <= delta",
)

CORRECTED = replace(
    PRINTED,
    name="theorem_5_corrected",
    constants={"c": formula(repaired)},
    steps=[SIGNS, f"E(X) - X <= {formula(widest)}", ROOT_TERM],
    using=[*SIGNED_BY, f"bernstein_confidence_lower(b={formula(widest)})"],
)

ONE_SIDED = replace(
    PRINTED,
    name="theorem_5_one_sided",
    constants={"c": formula(linear)},
    assume=["E(X) - X <= b", *PRINTED.assume[1:]],
    steps=[SIGNS],
    using=[*SIGNED_BY, "bernstein_confidence_lower(b=b)"],
)

RARE_LOSS = rare_loss("(E(X) - mean(X, n) - sqrt(2 * Var(X) * rate)) / (b * rate)")

RESULT = Result(
    "theorem_5",
    label="Theorem 5",
    title="Bernstein's inequality",
    place=220,
    location=section("4.3"),
    forms=(
        *forms("printed", PRINTED, readings=[LITERAL], false_in=[LITERAL]),
        *forms("corrected", CORRECTED, readings=[LITERAL]),
        *forms("corrected", ONE_SIDED, readings=[LITERAL]),
    ),
    derivation=(
        Line("For E X - X <= B and the variance v, Chernoff's bound is exp(-L) at the deviation", deviation),
        Line("That is least at", sp.Eq(s, best)),
        Line("where it is", radius),
        Line("abs(X) <= b only gives", sp.Eq(gap, widest)),
        Line("So the constant of b L / n is", repaired),
    ),
    constants=(
        Constant(
            "Bernstein: ... + c b log(1 / delta) / n", printed=PRINTED, proved=CORRECTED, family=RARE_LOSS
        ),
    ),
    theory=("bernstein_confidence", "bernstein_confidence_lower"),
    flaw=Flaw("error", "abs(X) <= b lets X be 2 b below its mean, not b.", "2 b / 3 for b / 3"),
    note="It fails only for small delta, so sampling does not find the error. An exact tail does.",
)
