"""The rate n^(-1/4): Theorem 3 at the eps that Hoeffding's inequality gives."""

import sympy as sp

from fqi_verify.language import Claim
from fqi_verify.lecture.outline import section
from fqi_verify.lecture.results import theorem_3, uniform_deviation
from fqi_verify.lecture.sampling import (
    PAID,
    SOME_ERROR,
    Errors,
    Iterations,
    L,
    Propagation,
    W,
    n,
    rate,
    root,
    settled,
)
from fqi_verify.lecture.setting import C, gamma, geometric, k
from fqi_verify.lecture.shape import LITERAL, READINGS, Line, Result, forms, formula

ERRORS = Errors(
    count=uniform_deviation.TAILS,
    let={"eps": uniform_deviation.EPS, "e": "2 * eps"},
    steps=[f"{uniform_deviation.DEVIATES} <= delta", f"{SOME_ERROR} <= {uniform_deviation.DEVIATES}"],
    using=[uniform_deviation.HOEFFDING, "fit_errors_need_deviation(e=e, eps=eps)"],
)

GREEDY = "greedy(fqi(F, D)[k], ties)"
spread = sp.Symbol("spread", positive=True)

BY_THEOREM_3 = Propagation(
    GREEDY,
    theorem_3.guarantee.subs(theorem_3.b, root),
    theorem_3.CHANGE_OF_MEASURE,
    f"fqi_failure(e=e, c=C, t=bound, {PAID})",
)
BY_SHARPENED_THEOREM_3 = Propagation(
    GREEDY,
    geometric(sp.oo) * (theorem_3.shared * geometric(k) * root + gamma**k * spread),
    theorem_3.COVERED,
    "fqi_failure_sharp(e=e, c=C, t=bound)",
    let={"spread": "span(Q_star)"},
)

statistical = root / (1 - gamma)
BALANCED = Iterations(
    f"k >= log(Vmax / ({formula(statistical)})) / (1 - gamma)",
    statistical,
    f"enough_iterations(k, Vmax, {formula(statistical)})",
)

balanced = settled(BY_THEOREM_3.bound, statistical)
in_n = balanced.subs(root, sp.sqrt(2 * C * W**2 * sp.sqrt(L / (2 * n))))
exponent = in_n.as_coeff_exponent(n)[1]


def order(rate: Claim, error: str, bound: sp.Expr, exponent: sp.Expr) -> Claim:
    """That the bound of a rate falls as n to this exponent. `error` is its e, at a fixed logarithm L."""
    more = f"({2 ** (-1 / exponent)} * n)"
    later = formula(bound, n=more, **{root.name: "sqrt(C * smaller)"})
    return Claim(
        f"{rate.name}_order",
        given=dict.fromkeys(["Rmax", "C", "W", "L", "n"], "Real"),
        let={"e": error.format(n="n"), "smaller": error.format(n=more), "bound": rate.let["bound"]},
        assume=["C >= 0", "L >= 0", "n > 0"],
        steps=["smaller == e / 4", "C * e >= 0", "sqrt(C * smaller) == sqrt(C * e) / 2"],
        show=f"{later} == bound / 2",
    )


printed = rate("slow_rate", ERRORS, BY_THEOREM_3, theorem_3.COVERED, BALANCED)
sharpened = rate("slow_rate_sharpened", ERRORS, BY_SHARPENED_THEOREM_3, theorem_3.COVERED)
ORDER = order(printed(LITERAL), "2 * W ** 2 * sqrt(L / (2 * {n}))", balanced, exponent)
SHARPENED = forms("sharpened", sharpened, readings=READINGS)

RESULT = Result(
    "slow_rate",
    label="Slow rate",
    title="The loss falls as n^(-1/4)",
    place=190,
    location=section("3.7"),
    forms=(*forms("printed", printed), *forms("printed", ORDER, readings=[LITERAL]), *SHARPENED),
    derivation=(
        Line("Theorem 3 for the squared error e = 2 eps, with enough iterations", balanced),
        Line("At Hoeffding's eps, its exponent of n is", exponent),
    ),
    theory=("fit_errors_need_deviation",),
    note="The printed form needs the k that the lecture chooses. The sharpened form holds for every k.",
)
