"""For a linear class, C_F asks mu to cover directions in the space of features, and no single pair."""

import sympy as sp

from fqi_verify.language import Claim
from fqi_verify.lecture.outline import section
from fqi_verify.lecture.shape import Line, Result, forms, formula

# With two features, in the basis where mu has the second moments m and nu has at most c times those.
c, m_1, m_2, w_1, w_2 = sp.symbols("c m_1 m_2 w_1 w_2", positive=True)
at_worst = (c * m_1 * w_1**2 + c * m_2 * w_2**2) / (m_1 * w_1**2 + m_2 * w_2**2)
ceiling = sp.cancel(at_worst)

GIVEN = {
    "Rmax": "Real",
    "F": "FunctionClass",
    "mu": "PairDist",
    "D": "Set",
    "phi": "S, A -> Vec[D]",
    "c": "Real",
}
LINEAR = "all(any(f - T(g) == phi @ w for w in Vec[D]) for f in F for g in F)"
COVERED = "all(peak((phi @ w) ** 2) <= c * E(mu, (phi @ w) ** 2) for w in Vec[D])"

PRINTED = Claim(
    "linear_coverage",
    given=GIVEN,
    assume=["c >= 0", LINEAR, COVERED],
    using=["feature_coverage(F, mu, c, phi)"],
    show=f"relaxed_concentrability(mu, F) <= {formula(ceiling)}",
)

BY_LEVERAGE = Claim(
    "linear_coverage_by_leverage",
    given=GIVEN,
    let={"Sigma": "sum(mu[s, a] * outer(phi[s, a], phi[s, a]) for s in S for a in A)"},
    assume=["det(Sigma) != 0", "all(phi[s, a] @ inv(Sigma) @ phi[s, a] <= c for s in S for a in A)", LINEAR],
    using=["leverage_coverage(F, mu, c, phi)"],
    show=PRINTED.show,
)

RESULT = Result(
    "linear_coverage",
    label="Linear classes",
    title="C_F measures the coverage of features",
    place=282,
    location=section("5"),
    theory=("feature_coverage",),
    forms=(*forms("printed", PRINTED), *forms("printed", BY_LEVERAGE)),
    derivation=(
        Line(
            "With nu at its bound along each of two features, the ratio of the means of (phi w)^2 is",
            at_worst,
        ),
        Line("Whatever the weights are, that is", ceiling),
    ),
    note="The largest leverage of a pair under mu is one such c, whatever the dynamics are.",
)
