"""How many iterations bring the second term of Theorem 3 down to the first."""

import sympy as sp

from fqi_verify.language import Claim
from fqi_verify.lecture.outline import section
from fqi_verify.lecture.setting import Vmax, gamma, geometric, k
from fqi_verify.lecture.shape import LITERAL, Line, Result, forms, formula

a, count = sp.symbols("a k", positive=True)
balance = sp.Eq(sp.exp(-(1 - gamma) * count) * Vmax, a)
[logarithm] = sp.solve(
    balance.subs(count, sp.Symbol("x", real=True) / (1 - gamma)), sp.Symbol("x", real=True)
)
enough = logarithm / (1 - gamma)

bound = geometric(k) * a * (1 - gamma) + gamma**k * Vmax
change = sp.factor(sp.expand(bound.subs(k, k + 1) - bound))
MONOTONE = f"(1 - gamma ** (k + 1)) * a + gamma ** (k + 1) * Vmax == {formula(bound)} + {formula(change)}"

PRINTED = Claim(
    "iteration_count",
    given={"Rmax": "Real", "C": "Real", "eps": "Real", "k": "Nat"},
    let={"a": "sqrt(2 * C * eps) / (1 - gamma)"},
    assume=["C > 0", "eps > 0", f"k >= {formula(enough)}"],
    steps=["a > 0", "k >= log(Vmax / a) / (1 - gamma)", "gamma ** k <= exp(-(1 - gamma) * k)", MONOTONE],
    using=["log_div(Vmax, a)", "geometric_decay(k)", "enough_iterations(k, Vmax, a)"],
    show="gamma ** k * Vmax <= a",
)

RESULT = Result(
    "iteration_count",
    label="Choice of k",
    title="Enough iterations to reach the statistical error",
    place=180,
    location=section("3.7"),
    theory=("enough_iterations",),
    forms=forms("printed", PRINTED, readings=[LITERAL]),
    derivation=(
        Line("With a the statistical term, gamma^k Vmax is small enough once", balance),
        Line("Solved", sp.Eq(count, enough)),
        Line("One more iteration changes the bound by this, whose sign does not depend on k", change),
    ),
    note="Nothing is traded off: the bound is monotone in k.",
)
