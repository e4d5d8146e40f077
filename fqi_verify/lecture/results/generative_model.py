"""With a generative model the learner chooses mu. This is the best that it can do for C, and for C_F."""

import sympy as sp

from fqi_verify.language import Claim
from fqi_verify.language.steps import Step
from fqi_verify.lecture.outline import section
from fqi_verify.lecture.results.linear_coverage import LINEAR
from fqi_verify.lecture.shape import Line, Result, forms, formula

# Any action can be played last, so each pair at a state of reach m needs the mass m / C.
actions, total, C = sp.symbols("A M C", positive=True)
needed = actions * total / C
[least] = sp.solve(sp.Eq(needed, 1), C)

LEAST = formula(least, A="len(A)", M="sum(m)")
REACH = {"m": "{s: peak({(t, a): indicator(t == s) for t in S for a in A}) for s in S}"}

AT_LEAST = Claim(
    "generative_model",
    given={"Rmax": "Real", "mu": "PairDist"},
    let=REACH,
    using=["least_concentrability(mu, concentrability(mu))"],
    show=f"{LEAST} <= concentrability(mu)",
)

ATTAINED = Claim(
    "generative_model_attained",
    given={"Rmax": "Real"},
    let={**REACH, "mu": f"{{(s, a): m[s] / ({LEAST}) for s in S for a in A}}"},
    steps=["m >= 0 and sum(m) >= 1", f"{LEAST} > 0", "mu in PairDist", f"m <= {LEAST} * mu"],
    using=["state_reach_within", f"covers_of_state_reach(mu, {LEAST})"],
    show=f"concentrability(mu) <= {LEAST}",
)

SOME = "any(relaxed_concentrability(mu, F) <= len(D) for mu in PairDist)"

BY_DESIGN = Claim(
    "generative_model_by_design",
    given={"Rmax": "Real", "F": "FunctionClass", "D": "Set", "phi": "S, A -> Vec[D]"},
    assume=[LINEAR],
    steps=[
        Step(
            obtain={"design": "PairDist"},
            show="all((phi[s, a] @ w) ** 2 <= len(D) * E(design, (phi @ w) ** 2)"
            " for s in S for a in A for w in Vec[D])",
            using=("covering_design_exists(phi)",),
        ),
        Step(show=SOME, take=("design",), using=("design_coverage(F, design, len(D), phi)",)),
    ],
    show=SOME,
)

RESULT = Result(
    "generative_model",
    label="Generative model",
    title="The best mu has C = |A| sum(m), and C_F <= d",
    place=57,
    location=section("1.4"),
    theory=("least_concentrability", "covering_design_exists"),
    forms=(*forms("printed", AT_LEAST), *forms("printed", ATTAINED), *forms("printed", BY_DESIGN)),
    derivation=(
        Line("If the greatest probabilities m of the states add up to M, the pairs need the mass", needed),
        Line("That is at most 1, so C is at least", least),
    ),
    note="The mu with C_F <= d is a design of Kiefer and Wolfowitz, which depends on the features alone.",
)
