"""Assumption 1 holds with high probability, by Hoeffding's inequality and a union bound over the pairs."""

import sympy as sp

from fqi_verify.lecture.outline import section
from fqi_verify.lecture.rare_samples import fair_sign
from fqi_verify.lecture.sampling import INTERVAL, N, delta, n, sampled
from fqi_verify.lecture.shape import SIGNED, Constant, Line, Result, forms, formula

# A squared error lies in [0, W^2], so eps is measured in units of W^2.
x = sp.Symbol("x", positive=True)
one_pair = 2 * sp.exp(-2 * n * x)
all_pairs = N**2 * one_pair
logarithm = sp.log(all_pairs.subs(x, 0) / delta)
squared = logarithm / sp.cancel(-sp.diff(all_pairs, x) / all_pairs)

TAILS = formula(all_pairs.subs(x, 0))
EPS = f"W ** 2 * sqrt({formula(squared)})"
DEVIATES = "Pr(any(abs(loss(D, u, v) - loss(rows, u, v)) > eps for u in F for v in F))"
HOEFFDING = f"loss_concentration(eps=eps, delta=delta, {INTERVAL})"

UNIT = f"(W ** 2 * sqrt({formula(logarithm)} / n))"
COIN = fair_sign("max(abs(loss(D, u, v) - loss(rows, u, v)) for u in F for v in F) / (W ** 2 * sqrt(rate))")

printed = sampled(
    "uniform_deviation",
    count=TAILS,
    let={"eps": EPS},
    steps=["all(0 <= (u - target(v)) ** 2 <= W ** 2 for u in F for v in F)"],
    using=[f"squared_errors_within({INTERVAL})", HOEFFDING],
    show=f"{DEVIATES} <= delta",
)

RESULT = Result(
    "uniform_deviation",
    label="Assumption 1",
    title="Every empirical loss is near its mean",
    place=80,
    location=section("3.1"),
    forms=forms("printed", printed),
    derivation=(
        Line("With x = (eps / W^2)^2, Hoeffding bounds the chance that one pair deviates by", one_pair),
        Line("There are N^2 pairs", all_pairs),
        Line("That is delta at", sp.Eq(x, squared)),
    ),
    constants=(
        Constant(
            "eps = c W^2 sqrt(log(2 N^2 / delta) / n)",
            proved=printed(SIGNED),
            value=f"eps / {UNIT}",
            family=COIN,
        ),
    ),
    theory=("loss_concentration",),
    note="The lecture gives eps up to a constant. An interval of width W holds F and the targets.",
)
