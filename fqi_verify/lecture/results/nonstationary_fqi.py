"""The bounds drawn from Lemma 8 for f[0] = 0, which save a factor 1 / (1 - gamma) on Theorem 3."""

from dataclasses import replace

import sympy as sp

from fqi_verify.language import Claim
from fqi_verify.lecture.outline import section
from fqi_verify.lecture.results import lemma_8, theorem_3
from fqi_verify.lecture.setting import COUNTS_DOWN, IS_RUN, RUN, Vmax, geometric, k
from fqi_verify.lecture.shape import LITERAL, SIGNED, Flaw, Line, Result, forms, formula

statistical = geometric(k) * 2 * theorem_3.b
saving = sp.simplify(theorem_3.guarantee.subs(Vmax, 0) / statistical)
signed_tail = lemma_8.signed_tail.subs(lemma_8.span, 0)

BY_ERRORS = Claim(
    "nonstationary_fqi_errors",
    given={
        "Rmax": "Real",
        "mu": "PairDist",
        "C": "Real",
        "f": "Seq[QFunction]",
        "k": "Nat",
        "out": "Seq[Policy]",
    },
    let={"error": "max(norm(f[j + 1] - T(f[j]), mu) for j in range(k))"},
    assume=["k >= 1", "f[0] == 0", theorem_3.COVERED, COUNTS_DOWN],
    steps=["C >= 1", "all(norm(f[j + 1] - T(f[j]), mu) <= error for j in range(k))"],
    using=[
        "actions_le_concentrability(mu, C)",
        "misses_le_largest(f, k, mu)",
        "nonstationary_bound(f, k, out, mu, C, error)",
    ],
    show="J_star - J(out) <= (1 - gamma ** k) / (1 - gamma) * 2 * sqrt(C) * error + gamma ** k * Vmax",
)

PRINTED = Claim(
    "nonstationary_fqi",
    given={**RUN, "out": "Seq[Policy]"},
    assume=[*IS_RUN, theorem_3.COVERED, COUNTS_DOWN],
    steps=theorem_3.OPENING,
    using=[
        *theorem_3.OPENING_BY,
        "nonstationary_fqi_guarantee(F, D, f, k, out, mu=mu, c=C, eps=eps)",
    ],
    show="J_star - J(out) <= (1 - gamma ** k) / (1 - gamma) * 2 * sqrt(2 * C * eps) + gamma ** k * Vmax",
)

SAVING = Claim(
    "nonstationary_fqi_saving",
    given={"Rmax": "Real", "b": "Real", "k": "Nat"},
    show=f"2 / (1 - gamma) * (1 - gamma ** k) / (1 - gamma) * b"
    f" == ({formula(saving)}) * ({formula(statistical)})",
)


def corrected(claim: Claim) -> Claim:
    show = claim.show.replace("gamma ** k * Vmax", formula(signed_tail))
    *opening, bound = claim.using
    using = [*opening, f"{bound[:-1]}, low=-Rmax, high=Rmax)"]
    return replace(claim, name=f"{claim.name}_corrected", using=using, show=show)


RESULT = Result(
    "nonstationary_fqi",
    label="Non-stationary FQI",
    title="A non-stationary output saves 1 / (1 - gamma)",
    place=310,
    location=section("6.2"),
    theory=("countdown_loss",),
    forms=(
        *forms("printed", SAVING, readings=[LITERAL]),
        *forms("printed", BY_ERRORS, false_in=[SIGNED]),
        *forms("printed", PRINTED, false_in=[SIGNED]),
        *forms("corrected", corrected(BY_ERRORS), readings=[SIGNED]),
        *forms("corrected", corrected(PRINTED), readings=[SIGNED]),
    ),
    derivation=(
        Line("Lemma 8 has two errors of size b = sqrt(2 C eps) at each of k steps", statistical),
        Line("Theorem 3's term is larger by the factor", saving),
        Line("With signed rewards and f[0] = 0, the last term of the corrected Lemma 8 is", signed_tail),
    ),
    flaw=Flaw("error", "With signed rewards, two values can be 2 Vmax apart.", "double the last term"),
    note="The rates need k large.",
)
