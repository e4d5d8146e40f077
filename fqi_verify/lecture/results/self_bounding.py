"""Solving x <= sqrt(8 beta x) + 4 beta / 3 for x: by the lecture's AM-GM step, and exactly."""

from dataclasses import replace

import sympy as sp

from fqi_verify.language import Claim
from fqi_verify.lecture.outline import section
from fqi_verify.lecture.setting import HALF
from fqi_verify.lecture.shape import LITERAL, Constant, Family, Line, Result, forms, formula

x, beta, weight = sp.symbols("x beta w", positive=True)
root, offset = sp.sqrt(8 * beta * x), 4 * beta / 3


def am_gm(w: sp.Expr) -> sp.Expr:
    """sqrt(a b) <= w a + b / (4 w), applied to the root."""
    return w * x + root**2 / x / (4 * w)


split = am_gm(weight)
[largest] = sp.solve(sp.Eq(x, split + offset), x, check=False)
by_weight = sp.factor(largest / beta)
by_halves = by_weight.subs(weight, HALF)
[best] = [w for w in sp.solve(sp.diff(by_weight, weight), weight) if w < 1]
exact = sp.expand(sp.radsimp(sp.expand(by_weight.subs(weight, best))))

PRINTED = Claim(
    "self_bounding",
    given={"x": "Real", "beta": "Real"},
    constants={"c": "32/3"},
    assume=["x >= 0", "beta >= 0", "x <= sqrt(8 * beta * x) + 4 * beta / 3"],
    steps=[f"sqrt(8 * beta * x) <= {formula(am_gm(HALF))}", f"x <= {formula(by_halves * beta)}"],
    using=["am_gm(x, 8 * beta)"],
    show="x <= c * beta",
)

SHARPENED = replace(
    PRINTED,
    name="self_bounding_sharpened",
    constants={"c": formula(exact)},
    steps=[f"x <= {formula(offset)} or ({formula(x - offset)}) ** 2 <= {formula(root**2)}"],
)

RESULT = Result(
    "self_bounding",
    label="Self-bounding step",
    title="Solving the self-bounding inequality",
    place=240,
    location=section("4.3"),
    forms=(
        *forms("printed", PRINTED, readings=[LITERAL]),
        *forms("sharpened", SHARPENED, readings=[LITERAL]),
    ),
    derivation=(
        Line("AM-GM with a weight w", sp.Le(root, split)),
        Line("Then x / beta is at most", by_weight),
        Line("The lecture's w = 1/2 gives", by_halves),
        Line("The best weight is", sp.Eq(weight, best)),
        Line("It gives", exact),
    ),
    constants=(
        Constant(
            "x <= c beta",
            printed=PRINTED,
            proved=SHARPENED,
            family=Family("x at the root", {"x": exact, "beta": 1}, ratio="x / beta"),
        ),
    ),
)
