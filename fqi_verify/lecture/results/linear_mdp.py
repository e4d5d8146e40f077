"""In a linear MDP, the backup of a linear function is linear."""

import sympy as sp

from fqi_verify.language import Claim
from fqi_verify.lecture.outline import section
from fqi_verify.lecture.setting import gamma
from fqi_verify.lecture.shape import Line, Result, forms, formula

phi, theta, onward = sp.symbols("phi theta m_V")
share = phi * theta + gamma * phi * onward
weight = sp.collect(share, phi).coeff(phi)
WEIGHT = formula(weight, theta="theta[i]", m_V="(m[i] @ max_a(f))")

PRINTED = Claim(
    "linear_mdp",
    given={
        "Rmax": "Real",
        "n": "Nat",
        "phi": "Seq[QFunction]",
        "m": "Seq[VFunction]",
        "theta": "Seq[Real]",
        "w": "Seq[Real]",
    },
    let={"f": "sum(w[i] * phi[i] for i in range(n))"},
    assume=[
        "all(P[s, a] == sum(phi[i][s, a] * m[i] for i in range(n)) for s in S for a in A)",
        "r == sum(theta[i] * phi[i] for i in range(n))",
    ],
    steps=["P @ max_a(f) == sum((m[i] @ max_a(f)) * phi[i] for i in range(n))"],
    using=["linear_backup(f, phi, m, theta, n)"],
    show=f"T(f) == sum(({WEIGHT}) * phi[i] for i in range(n))",
)

RESULT = Result(
    "linear_mdp",
    label="Linear MDPs",
    title="The linear class of a linear MDP is complete",
    place=30,
    location=section("1.3"),
    theory=("linear_backup",),
    forms=forms("printed", PRINTED),
    derivation=(
        Line("One feature's share of the backup, where m_V is the mean of V_f under its measure", share),
        Line("So its new weight is", weight),
    ),
    note="The weights are unbounded. The new ones can be larger, so a bounded class need not be complete.",
)
