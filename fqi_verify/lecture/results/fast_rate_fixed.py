"""The boxed bound on one regression. It is true, by an argument that needs neither Lemma 4 nor Theorem 5.

With D = f - T g and the noise xi = y - T g, the excess loss is Y = D^2 - 2 D xi. Given the pair, xi has mean
0 and range W, so Hoeffding's lemma bounds E exp(-s Y).
"""

from collections.abc import Callable

import sympy as sp

from fqi_verify.language import Claim
from fqi_verify.lecture.outline import section
from fqi_verify.lecture.rare_samples import rare_pair
from fqi_verify.lecture.sampling import INTERVAL, ONE_ERROR, W, rounded_up, sampled
from fqi_verify.lecture.setting import HALF
from fqi_verify.lecture.shape import READINGS, SIGNED, Constant, Line, Reading, Result, forms, formula

s, D = sp.symbols("s D", positive=True)
exponent = -s * D**2 + (2 * s * D) ** 2 * W**2 / 8
[best] = sp.solve(sp.diff(exponent, s), s)
at_best = exponent.subs(s, best)

# exp is convex and D^2 lies in [0, W^2], so the bound lies below its chord, which falls by this much.
drop = 1 - sp.exp(at_best.subs(D, W))
sharp = 1 / drop

LIGHT_TAILS = (
    f"all(E(rows, exp(-{formula(best)} * excess(u, g)))"
    f" <= 1 - ({formula(drop)}) * E(rows, excess(u, g)) / W ** 2 for u in F)"
)
IN_NUMBERS = f"{formula(drop)} > 0 and 0 < {formula(sharp)} <= 2.5415"


# Hoeffding's lemma forgets that a distant member leaves little room for noise. With W = 1, the worst case is
# the guess 1 for a coin of mean m. These are the two parts of its E exp(-s Y).
m = sp.Symbol("m", positive=True)
heads, tails = m * sp.exp(s * (1 - m) ** 2), (1 - m) * sp.exp(-s * (1 - m**2))
balance = sp.powsimp(sp.factor(-heads.diff(s) / tails.diff(s)))
[tilt] = sp.solve(sp.expand_log(sp.log(balance), force=True), s, simplify=False, check=False)
moment = heads + tails
for_a_coin = (1 - m) ** 2 / (1 - moment.subs(s, tilt))
worst_mean = sp.nsolve(for_a_coin.diff(m), m, HALF)
largest = for_a_coin.subs(m, worst_mean)
BEST, TILT = rounded_up(largest, 3), rounded_up(tilt.subs(m, worst_mean), 2)


def bound(name: str, constant: str, unit: str) -> Callable[[Reading], Claim]:
    rate = "W ** 2 * log(N / delta) / n"
    return sampled(
        name,
        count="N",
        given={"g": "QFunction"},
        constants={"c": constant},
        let={"e": f"c * {unit} * log(N / delta) / n"},
        assume=["g in F"],
        steps=[IN_NUMBERS, LIGHT_TAILS, f"0 <= {formula(sharp)} * {rate} <= e"],
        using=[
            "fast_rate_constant",
            f"excess_mgfs(g=g, mu=mu, {INTERVAL})",
            f"fast_rate_constant_scaled({rate})",
            f"fit_error_sharp(g=g, e=e, delta=delta, {INTERVAL})",
        ],
        show=f"{ONE_ERROR} <= delta",
    )


printed = bound("fast_rate_fixed", "32/3", "Vmax ** 2")
sharpened = bound("fast_rate_fixed_sharpened", formula(sharp), "W ** 2")

optimal = sampled(
    "fast_rate_fixed_best",
    count="N",
    given={"g": "QFunction"},
    constants={"c": BEST},
    let={"e": "c * W ** 2 * log(N / delta) / n"},
    assume=["g in F"],
    steps=[
        f"all(E(rows, exp(-{TILT} * excess(u, g) / W ** 2))"
        f" <= 1 - E(rows, excess(u, g)) / ({BEST} * W ** 2) for u in F)"
    ],
    using=[
        f"excess_mgfs_best(g=g, mu=mu, {INTERVAL})",
        f"fit_error_best(g=g, e=e, delta=delta, {INTERVAL})",
    ],
    show=f"{ONE_ERROR} <= delta",
)

RARE_PAIR = rare_pair("norm(fit(F, D, g) - T(g), mu) ** 2 / (Vmax ** 2 * rate)", worst_mean)

RESULT = Result(
    "fast_rate_fixed",
    label="Fast rate, one f'",
    title="One regression errs by O(1 / n)",
    place=250,
    location=section("4.3"),
    forms=(
        *forms("printed", printed),
        *forms("sharpened", sharpened, readings=READINGS),
        *forms("sharpened", optimal, readings=READINGS),
    ),
    derivation=(
        Line("Given the pair, Hoeffding's lemma bounds log E exp(-s Y) by", exponent),
        Line("That is least at", sp.Eq(s, best)),
        Line("where it is", at_best),
        Line("By convexity, E exp(-s Y) is at most 1 less E Y / W^2 times", drop),
        Line("So the constant of W^2 log(N / delta) / n is", sharp),
        Line("For the guess 1 at a coin of mean m, E exp(-s Y) is exactly", moment),
        Line("That is least at", sp.Eq(s, tilt)),
        Line("The constant that this gives is largest at", sp.Eq(m, worst_mean.evalf(4))),
        Line("where it is this, which no other law exceeds by 0.001", largest.evalf(6)),
    ),
    constants=(
        Constant(
            "error^2 <= e = c Vmax^2 log(N / delta) / n",
            printed=printed(SIGNED),
            proved=optimal(SIGNED),
            value="e / (Vmax ** 2 * log(N / delta) / n)",
            family=RARE_PAIR,
        ),
    ),
    theory=("excess_mgf", "fit_error_sharp", "excess_mgf_best"),
    note="True in every reading, though the printed proof passes through Lemma 4 and Theorem 5.",
)
