"""The boxed bound for every regression at once, and its two repairs.

The union bound over the N targets puts delta / N in place of delta, so log(N / delta) becomes
log(N^2 / delta). The lecture leaves the logarithm as it was.
"""

from collections.abc import Callable
from dataclasses import replace

import sympy as sp

from fqi_verify.language import Claim
from fqi_verify.lecture.outline import section
from fqi_verify.lecture.results import bernstein_step, fast_rate_fixed, self_bounding
from fqi_verify.lecture.sampling import (
    FAIR_SIGN,
    INTERVAL,
    SOME_ERROR,
    Errors,
    L,
    N,
    W,
    binomial_tail,
    delta,
    forced,
    n,
    sampled,
)
from fqi_verify.lecture.setting import HALF
from fqi_verify.lecture.shape import (
    LITERAL,
    READINGS,
    SIGNED,
    Constant,
    Family,
    Flaw,
    Line,
    Reading,
    Result,
    forms,
    formula,
)

logarithm = sp.log(N / delta).subs(delta, delta / N)

# The lecture's own route: the sample mean of Y is at most 0 at the fit, so x = E Y is at most the radius.
x = bernstein_step.mean
offset = bernstein_step.radius.subs(x, 0)
by_halves = HALF * x + (bernstein_step.radius - offset) ** 2 / x / (4 * HALF) + offset
[largest] = sp.solve(sp.Eq(x, by_halves), x)
rerun = sp.cancel(largest / (W**2 * L / n))

# The printed bound fails on 2^9 states with r = 0 and uniform mu and P, where F holds 0 and Vmax times each
# parity function. Every backup is 0, and u beats 0 against v if u(s) v(s') is positive on enough rows.
STATES, ROWS, DISCOUNT, LEVEL = 2**9, 74, sp.Rational(99, 100), HALF
agreements = sp.floor(ROWS * (1 + 1 / (2 * DISCOUNT)) / 2) + 1
one_pair = binomial_tail(ROWS, agreements, HALF)
# Distinct parities are pairwise independent, so the second moment bounds the union from below.
pairs = (STATES - 1) ** 2
some_pair = pairs * one_pair / (1 + (pairs - 1) * one_pair)
promised = self_bounding.by_halves * sp.log(STATES / LEVEL) / ROWS

PAIRS = "N ** 2"
UNION = f"{SOME_ERROR} <= delta"
UNIT = f"W ** 2 * {formula(logarithm)} / n"

BY_BERNSTEIN = Errors(
    count=PAIRS,
    constants={"c": formula(rerun)},
    let={"e": f"c * {UNIT}"},
    steps=[UNION],
    using=[f"fit_errors_bernstein(e=e, delta=delta, {INTERVAL})"],
)
BY_HOEFFDINGS_LEMMA = replace(
    BY_BERNSTEIN,
    constants={"c": formula(fast_rate_fixed.sharp)},
    steps=[fast_rate_fixed.IN_NUMBERS, UNION],
    using=["fast_rate_constant", f"fit_errors_sharp(e=e, delta=delta, {INTERVAL})"],
)


def repaired(name: str, found: Errors, each: str) -> Callable[[Reading], Claim]:
    """The bound for one target at the level delta / N, by the result `each`, and then the union."""
    return sampled(
        name,
        count=PAIRS,
        constants=found.constants,
        let=found.let,
        steps=[*found.steps[:-1], "all(Pr(norm(fit(F, D, v) - T(v), mu) ** 2 > e) <= delta / N for v in F)"],
        using=[*found.using[:-1], f"{each}(e=e, delta=delta, {INTERVAL})", "fit_errors_union(F, e, delta)"],
        show=UNION,
    )


corrected = repaired("fast_rate_corrected", BY_BERNSTEIN, "each_fit_error_bernstein")
sharpened = repaired("fast_rate_sharpened", BY_HOEFFDINGS_LEMMA, "each_fit_error_sharp")


def printed(reading: Reading) -> Claim:
    """With the lecture's step where the bound is false. Where W is Vmax, 32/3 has a factor 2 to spare."""
    claim = sampled(
        "fast_rate",
        count="N",
        constants={"c": "32/3"},
        let={"e": "c * Vmax ** 2 * log(N / delta) / n"},
        steps=[
            fast_rate_fixed.IN_NUMBERS,
            f"0 <= {formula(logarithm)} <= 2 * log(N / delta)",
            f"0 <= {formula(fast_rate_fixed.sharp)} * {UNIT} <= e",
        ],
        using=[
            "log_of_square_level(N, delta)",
            f"fast_rate_constant_scaled({UNIT})",
            *BY_HOEFFDINGS_LEMMA.using,
        ],
        show=UNION,
    )(reading)
    if reading in FALSE_IN:
        return replace(claim, steps=[f"{formula(logarithm)} <= log(N / delta)"], using=())
    return claim


FALSE_IN = (LITERAL, SIGNED)
COIN = Family(
    fast_rate_fixed.COIN.description,
    FAIR_SIGN,
    forced(f"n / (W ** 2 * {formula(logarithm)})", "any(norm(fit(F, D, v) - T(v), mu) >= 1 for v in F)"),
)

RESULT = Result(
    "fast_rate",
    label="Fast rate",
    title="Every regression errs by O(1 / n)",
    place=260,
    location=section("4.3"),
    forms=(
        *forms("printed", printed, readings=READINGS, false_in=FALSE_IN, may_stay_open=True),
        *forms("corrected", corrected),
        *forms("sharpened", sharpened, readings=READINGS),
    ),
    derivation=(
        Line("With delta / N for delta, the logarithm L is", logarithm),
        Line("The lecture's route, from the corrected Bernstein step", sp.Le(x, bernstein_step.radius)),
        Line("Its AM-GM step", sp.Le(x, by_halves)),
        Line("So the constant of W^2 L / n is", rerun),
        Line("Hoeffding's lemma gives instead", fast_rate_fixed.sharp),
        Line(
            f"Against the printed bound: {STATES - 1} parities, n = {ROWS}. Rows on which a pair must agree",
            agreements,
        ),
        Line("The chance of that, for one pair", one_pair.evalf(4)),
        Line("So some fit has the squared error Vmax^2 with probability at least", some_pair.evalf(4)),
        Line(f"At delta = {LEVEL}, the printed bound is Vmax^2 times", promised.evalf(4)),
    ),
    constants=(
        Constant(
            "e = c W^2 log(N^2 / delta) / n, by Bernstein",
            proved=corrected(SIGNED),
            family=COIN,
        ),
        Constant(
            "e = c W^2 log(N^2 / delta) / n, by Hoeffding",
            proved=sharpened(SIGNED),
            family=COIN,
        ),
    ),
    theory=("fit_errors_union", "fit_error_bernstein"),
    flaw=Flaw(
        "error",
        "The union bound over f' does not leave log(N / delta) as it was.",
        "log(N^2 / delta), and W for Vmax",
    ),
    note="The counterexample is too large to replay, so the printed form is not refuted. Its last step is.",
)
