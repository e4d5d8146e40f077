"""The bounds drawn from Lemma 8 ask mu to cover the first k steps of two policies, and nothing else."""

import sympy as sp

from fqi_verify.language import Claim
from fqi_verify.lecture.outline import section
from fqi_verify.lecture.results import lemma_8, occupancy_coverage
from fqi_verify.lecture.setting import COUNTS_DOWN, geometric, k
from fqi_verify.lecture.shape import SIGNED, Line, Reading, Result, forms, formula

each_step = 2 * occupancy_coverage.each
statistical = geometric(k) * each_step


def last_term(reading: Reading) -> sp.Expr:
    return lemma_8.last_term(reading).subs(lemma_8.span, 0)


def printed(reading: Reading) -> Claim:
    least = "-Rmax" if reading is SIGNED else "0"
    return Claim(
        "nonstationary_coverage",
        given={
            "Rmax": "Real",
            "f": "Seq[QFunction]",
            "k": "Nat",
            "best": "Policy",
            "out": "Seq[Policy]",
            "mu": "PairDist",
            "C": "Real",
        },
        let={"error": "max(norm(f[j + 1] - T(f[j]), mu) for j in range(k))"},
        assume=[
            "k >= 1",
            "f[0] == 0",
            "is_optimal(best)",
            COUNTS_DOWN,
            "all(pairs(d(best, h), best) <= C * mu for h in range(k))",
            "all(pairs(d(out, h), out[h]) <= C * mu for h in range(k))",
        ],
        steps=["all(norm(f[j + 1] - T(f[j]), mu) <= error for j in range(k))"],
        using=[
            "misses_le_largest(f, k, mu)",
            f"nonstationary_bound_by_steps(f, k, out, best, mu, C, error, {least}, Rmax)",
        ],
        show=f"J_star - J(out) <= {formula(statistical)} + {formula(last_term(reading))}",
    )


RESULT = Result(
    "nonstationary_coverage",
    label="Coverage for Lemma 8",
    title="k steps of two policies need be covered",
    place=315,
    location=section("6.2"),
    added=True,
    forms=forms("printed", printed),
    derivation=(
        Line("A step of Lemma 8 has two mean errors, which together are at most", each_step),
        Line("Discounted over k steps", statistical),
    ),
    note="C bounds only the steps h < k of an optimal policy and of the output. With signed rewards the last"
    " term doubles, as in Lemma 8.",
)
