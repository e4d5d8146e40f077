"""The remark that a linear class can be made finite, made precise: round each weight to a grid.

The cube of weights is cut into q^d equal cells, one for each k with entries below q, and F holds the
function at the centre of each. F is in general not complete, but its inherent Bellman error is small.
"""

from dataclasses import replace

import sympy as sp

from fqi_verify.language import Claim
from fqi_verify.language.steps import Step
from fqi_verify.lecture.outline import section
from fqi_verify.lecture.shape import Constant, Family, Line, Result, forms, formula, t

B, q, k, m = sp.symbols("B q k m", positive=True)
left_end = -B + 2 * B * k / q
centre = sp.factor((left_end + left_end.subs(k, k + 1)) / 2)
radius = sp.simplify(centre - left_end)
middle = sp.simplify(centre.subs({k: m, q: 2 * m + 1}))

GIVEN = {"Rmax": "Real", "D": "Set", "phi": "S, A -> Vec[D]", "B": "Real", "m": "Nat"}
LET = {
    "q": "2 * m + 1",
    "centre(k)": formula(centre),
    "cell(x)": "{i: min(floor(q * (x[i] + B) / (2 * B)), q - 1) for i in D}",
}
CUBE = ["B > 0", "all(l1(phi[s, a]) <= 1 for s in S for a in A)"]
RADIUS = formula(radius)
ZERO = f"centre(m) == {formula(middle)}"
ROUNDING = (
    Step(
        given={"i": "D"},
        show=f"0 <= cell(w)[i] < q and abs(w[i] - centre(cell(w))[i]) <= {RADIUS}",
        using=("abs_le_sup_norm(w, i)", "nearest_centre(w[i], B, q)"),
    ),
    Step(
        show=f"sup_norm(phi @ w - phi @ centre(cell(w))) <= {RADIUS}",
        using=(f"linear_functions_near(phi, w, centre(cell(w)), {RADIUS})",),
    ),
)

PRINTED = Claim(
    "linear_cover",
    given={**GIVEN, "w": "Vec[D]"},
    let=LET,
    assume=[*CUBE, "sup_norm(w) <= B"],
    steps=ROUNDING[:1],
    using=ROUNDING[1].using,
    show=ROUNDING[1].show,
)

CELLS = replace(
    PRINTED,
    name="linear_cover_cells",
    steps=[ROUNDING[0], ZERO],
    using=[],
    show="0 <= cell(w) < q and centre(m) == 0",
)

INHERENT_ERROR = Claim(
    "linear_cover_inherent_error",
    given={**GIVEN, "F": "FunctionClass"},
    let={**LET, "is_linear(f)": "any(sup_norm(v) <= B and f == phi @ v for v in Vec[D])"},
    assume=[
        *CUBE,
        "all(phi @ centre(cell(u)) in F for u in Vec[D] if sup_norm(u) <= B)",
        "all(is_linear(T(f)) for f in F)",
    ],
    steps=[
        Step(
            given={"w": "Vec[D]"},
            assume=("sup_norm(w) <= B",),
            show=f"any(sup_norm(f - phi @ w) <= {RADIUS} for f in F)",
            steps=(*ROUNDING, Step(show="phi @ centre(cell(w)) in F", take=("w",))),
        ),
    ],
    using=[f"inherent_error_of_a_cover(F, phi, B, {RADIUS})"],
    show=f"all(any(sup_norm(f - T(g)) <= {RADIUS} for f in F) for g in F)",
)

CORNER = {"Rmax": 1, "D": 1, "phi": [[[1 - t]]], "B": 1, "m": 1, "w": [1]}

RESULT = Result(
    "linear_cover",
    label="Linear classes",
    title="A grid of weights covers a bounded linear class",
    place=15,
    location=section("1.2"),
    added=True,
    theory=("linear_functions_near",),
    forms=(*forms("printed", PRINTED), *forms("printed", CELLS), *forms("printed", INHERENT_ERROR)),
    derivation=(
        Line("Cell k of a weight has the centre", centre),
        Line("Rounding to it moves the weight by at most", radius),
        Line("For q = 2m + 1, cell m has the centre", middle),
    ),
    constants=(
        Constant(
            "distance to the grid <= c B / q",
            printed=PRINTED,
            proved=PRINTED,
            unit="B / q",
            family=Family("a weight at the end of its range, and a feature near 1", CORNER),
        ),
    ),
    note="The inherent Bellman error of the grid is at most B / q if T maps it into the linear class.",
)
