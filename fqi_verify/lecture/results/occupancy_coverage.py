"""Lemma 7 asks mu to cover two discounted occupancies, and no single step."""

import sympy as sp

from fqi_verify.language import Claim
from fqi_verify.lecture.outline import section
from fqi_verify.lecture.results import lemma_7
from fqi_verify.lecture.setting import C
from fqi_verify.lecture.shape import Line, Result, forms, formula

# For nu <= C mu, Cauchy-Schwarz is the least over s of this bound on the mean of g, from 2 g <= s + g^2 / s.
s, error = sp.symbols("s error", positive=True)
by_squares = (s + C * error**2 / s) / 2
[best] = sp.solve(sp.diff(by_squares, s), s)
each = by_squares.subs(s, best)
bound = sp.simplify(
    lemma_7.bound.subs({lemma_7.backup: lemma_7.own + each, lemma_7.backup_out: lemma_7.own_out - each})
)

PRINTED = Claim(
    "occupancy_coverage",
    given={**lemma_7.PRINTED.given, "mu": "PairDist", "C": "Real"},
    let={"nu": "pairs(d(pi), pi)", "nu_out": "pairs(d(out), out)", "error": "norm(f - T(f), mu)"},
    assume=["is_greedy(out, f)", "nu <= C * mu", "nu_out <= C * mu"],
    steps=[
        "C >= 1",
        "J(pi) - J(out) <= (E(nu, T(f) - f) + E(nu_out, f - T(f))) / (1 - gamma)",
        f"E(nu, T(f) - f) <= {formula(each)}",
        f"E(nu_out, f - T(f)) <= {formula(each)}",
    ],
    using=[
        "greedy_loss_by_bellman_error(out, f, pi)",
        "dominated_mean_le(nu, mu, f - T(f), C)",
        "dominated_mean_le(nu_out, mu, f - T(f), C)",
    ],
    show=f"J(pi) - J(out) <= {formula(bound)}",
)

RESULT = Result(
    "occupancy_coverage",
    label="Coverage for Lemma 7",
    title="Two occupancies need be covered",
    place=296,
    location=section("6.2"),
    added=True,
    forms=forms("printed", PRINTED),
    derivation=(
        Line("For nu <= C mu and any s > 0, the mean Bellman error under nu is at most", by_squares),
        Line("At the best s, that is", each),
        Line("So the bound of Lemma 7 is at most", bound),
    ),
    note="C bounds only the occupancies of the rival and of the greedy policy.",
)
