"""The boxed bound for every regression at once, and its two repairs.

The union bound over the N targets puts delta / N in place of delta, so log(N / delta) becomes
log(N^2 / delta). The lecture leaves the logarithm as it was.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import sympy as sp

from fqi_verify.language import Claim
from fqi_verify.lecture.outline import section
from fqi_verify.lecture.rare_samples import rare_pair
from fqi_verify.lecture.results import bernstein_step, fast_rate_fixed
from fqi_verify.lecture.sampling import (
    INTERVAL,
    SOME_ERROR,
    Errors,
    L,
    N,
    W,
    binomial_tail,
    delta,
    n,
    sampled,
)
from fqi_verify.lecture.setting import HALF
from fqi_verify.lecture.shape import (
    LITERAL,
    READINGS,
    SIGNED,
    Constant,
    Flaw,
    Line,
    Reading,
    Result,
    forms,
    formula,
)

logarithm = sp.log(N / delta).subs(delta, delta / N)

# The lecture's own route: the sample mean of Y is at most 0 at the fit, so x = E Y is at most the radius.
x = sp.Symbol("x", positive=True)
under_root, offset = 2 * bernstein_step.variance_factor * L / n, bernstein_step.linear * L / n
by_halves = HALF * x + under_root / (4 * HALF) + offset
[largest] = sp.solve(sp.Eq(x, by_halves), x)
rerun = sp.cancel(largest / (W**2 * L / n))

# With r = 0 and uniform mu and P, let F hold 0 and Vmax times each parity function but the constant. Every
# backup is 0, and u beats 0 against v if u(s) v(s') is positive on enough rows.
STATES, ROWS, DISCOUNT = 2**7, 65, sp.Rational(99, 100)
share = sp.Symbol("q", positive=True)
lead = share * (2 * DISCOUNT - 1) + (1 - share) * (-2 * DISCOUNT - 1)
[tie] = sp.solve(lead, share)
agreements = sp.floor(ROWS * tie) + 1
one_pair = binomial_tail(ROWS, agreements, HALF).evalf(6)
# These events are pairwise independent. Replay finds that out for itself, and takes only the level from here.
some_pair = (STATES - 1) ** 2 * one_pair - sp.binomial((STATES - 1) ** 2, 2) * one_pair**2
LEVEL = sp.floor(10 * some_pair) / 10

UNIFORM = [sp.Rational(1, STATES)] * STATES
PARITIES = {
    "Rmax": 1 - DISCOUNT,
    "gamma": DISCOUNT,
    "P": [[UNIFORM]] * STATES,
    "r": [[0]] * STATES,
    "d0": UNIFORM,
    "noise": {"values": [[[0]]] * STATES, "probs": [[[1]]] * STATES},
    "F": [[[(-1) ** (k & s).bit_count() if k else 0] for s in range(STATES)] for k in range(STATES)],
    "mu": [[mass] for mass in UNIFORM],
    "n": ROWS,
    "delta": LEVEL,
}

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
AT_BEST = replace(
    BY_BERNSTEIN,
    constants={"c": fast_rate_fixed.BEST},
    using=[f"fit_errors_best(e=e, delta=delta, {INTERVAL})"],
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


by_bernstein = repaired("fast_rate_by_bernstein", BY_BERNSTEIN, "each_fit_error_bernstein")
by_hoeffding = repaired("fast_rate_by_hoeffding", BY_HOEFFDINGS_LEMMA, "each_fit_error_sharp")
sharpened = repaired("fast_rate_sharpened", AT_BEST, "each_fit_error_best")


def boxed(name: str, count: str, *steps: str, using: Sequence[str] = ()) -> Callable[[Reading], Claim]:
    """The lecture's 32/3 Vmax^2, with `count` in the logarithm. It follows from the sharper bound."""
    return sampled(
        name,
        count=count,
        constants={"c": "32/3"},
        let={"e": f"c * Vmax ** 2 * log({count} / delta) / n"},
        steps=[fast_rate_fixed.IN_NUMBERS, *steps, f"0 <= {formula(fast_rate_fixed.sharp)} * {UNIT} <= e"],
        using=[*using, f"fast_rate_constant_scaled({UNIT})", *BY_HOEFFDINGS_LEMMA.using],
        show=UNION,
    )


corrected = boxed("fast_rate_corrected", PAIRS)


def printed(reading: Reading) -> Claim:
    """Where W is Vmax, 32/3 has room for a logarithm that is twice as large."""
    doubled = f"0 <= {formula(logarithm)} <= 2 * log(N / delta)"
    claim = boxed("fast_rate", "N", doubled, using=["log_of_square_level(N, delta)"])(reading)
    return replace(claim, steps=(), using=()) if reading in FALSE_IN else claim


FALSE_IN = (LITERAL, SIGNED)
RARE_PAIR = rare_pair(
    "max(norm(fit(F, D, v) - T(v), mu) ** 2 for v in F) / (W ** 2 * rate)", fast_rate_fixed.worst_mean
)

RESULT = Result(
    "fast_rate",
    label="Fast rate",
    title="Every regression errs by O(1 / n)",
    place=260,
    location=section("4.3"),
    forms=(
        *forms("printed", printed, readings=READINGS, false_in=FALSE_IN, witnesses=[PARITIES]),
        *forms("corrected", corrected),
        *forms("corrected", by_bernstein),
        *forms("sharpened", sharpened, readings=READINGS),
        *forms("sharpened", by_hoeffding),
    ),
    derivation=(
        Line("With delta / N for delta, the logarithm L is", logarithm),
        Line("By the corrected Bernstein step and AM-GM, x = E Y at the fit obeys", sp.Le(x, by_halves)),
        Line("So the lecture's route gives W^2 L / n the constant", rerun),
        Line("Against the printed bound: if u(s) v(s') is 1 on a share q of the rows, u leads 0 by", lead),
        Line(f"Of n = {ROWS} rows, it needs", agreements),
        Line("The chance of that, for one pair of parities", one_pair),
        Line("By Bonferroni's inequality, some fit errs by Vmax^2 with probability at least", some_pair),
    ),
    constants=(
        Constant(
            "e = c W^2 log(N^2 / delta) / n, by Bernstein",
            proved=by_bernstein(SIGNED),
            family=RARE_PAIR,
        ),
        Constant(
            "e = c W^2 log(N^2 / delta) / n, by Hoeffding",
            proved=by_hoeffding(SIGNED),
            family=RARE_PAIR,
        ),
        Constant("e = c W^2 log(N^2 / delta) / n, at best", proved=sharpened(SIGNED), family=RARE_PAIR),
    ),
    theory=("fit_error_bernstein", "each_fit_error_sharp", "each_fit_error_best"),
    flaw=Flaw(
        "error",
        "The union bound over f' does not leave log(N / delta) as it was.",
        "log(N^2 / delta) for log(N / delta)",
    ),
    note=f"The counterexample has {STATES} states, r = 0 and uniform mu and P, and F holds 0 and every parity"
    " function but the constant. The constant 32/3 can stay, by Hoeffding's lemma. The lecture's own route,"
    " once repaired, gives the weaker second part of the corrected form.",
)
