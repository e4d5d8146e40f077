"""With a generative model the learner chooses mu. This is the best that it can do for C, and for C_F."""

import sympy as sp

from fqi_verify.language import Claim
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

BY_DESIGN = Claim(
    "generative_model_by_design",
    given={"Rmax": "Real", "F": "FunctionClass", "mu": "PairDist", "D": "Set", "phi": "S, A -> Vec[D]"},
    let={"gram(nu)": "sum(nu[s, a] * outer(phi[s, a], phi[s, a]) for s in S for a in A)"},
    assume=["det(gram(mu)) != 0", "all(det(gram(nu)) <= det(gram(mu)) for nu in PairDist)", LINEAR],
    steps=["all(phi[s, a] @ inv(gram(mu)) @ phi[s, a] <= len(D) for s in S for a in A)"],
    using=["kiefer_wolfowitz(phi, mu)", "leverage_coverage(F, mu, len(D), phi)"],
    show="relaxed_concentrability(mu, F) <= len(D)",
)

RESULT = Result(
    "generative_model",
    label="Generative model",
    title="The best mu has C = |A| sum(m), and C_F <= d",
    place=57,
    location=section("1.4"),
    theory=("least_concentrability",),
    forms=(*forms("printed", AT_LEAST), *forms("printed", ATTAINED), *forms("printed", BY_DESIGN)),
    derivation=(
        Line("If the greatest probabilities m of the states add up to M, the pairs need the mass", needed),
        Line("That is at most 1, so C is at least", least),
    ),
    note="The bound on C_F is for a mu that maximises the determinant of the features' second moments."
    " That such a mu exists, by compactness, is not checked.",
)
