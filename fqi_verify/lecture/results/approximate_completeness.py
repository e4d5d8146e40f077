"""The fast rate without completeness: each regression pays for the inherent Bellman error eta.

Let h be the member nearest to T g, D = f - T g, H = h - T g, and xi = y - T g the noise. The loss of f
exceeds that of h by Z = D^2 - H^2 - 2 (D - H) xi, and the fit has a sample mean of Z that is at most 0.
Lengths are in units of W here, so xi has range 1, and D^2 and H^2 lie in [0, 1].
"""

from collections.abc import Callable
from dataclasses import replace

import sympy as sp

from fqi_verify.language import Claim
from fqi_verify.lecture.outline import section
from fqi_verify.lecture.results import fast_rate
from fqi_verify.lecture.sampling import INTERVAL, Errors, rounded_up, sampled
from fqi_verify.lecture.shape import READINGS, Line, Reading, Result, forms

s, D, H = sp.symbols("s D H", positive=True)
exponent = -s * (D**2 - H**2) + (2 * s * (D - H)) ** 2 / 8

# Adding a square removes the product of D and H.
square = s**2 * (D + H) ** 2 / 2
separated = sp.collect(sp.expand(exponent + square), [D, H])
[best] = sp.solve(sp.diff(separated.coeff(D, 2), s), s)
at_best = sp.expand(separated.subs(s, best))

# exp is convex, so each factor lies below its chord over [0, 1].
sampling = 1 / (1 - sp.exp(at_best.coeff(D, 2)))
in_sup_norm = sampling * at_best.coeff(H, 2)
in_mean = sampling * (sp.exp(at_best.coeff(H, 2)) - 1)

ETA = "max(min(sup_norm(u - T(v)) for u in F) for v in F)"
INHERENT = "max(min(E(mu, (u - T(v)) ** 2) for u in F) for v in F)"
WORST_COST, MEAN_COST = f"{rounded_up(in_sup_norm, 3)} * eta ** 2", f"{rounded_up(in_mean, 3)} * inherent"
STATISTICAL = f"{rounded_up(sampling, 3)} * {fast_rate.UNIT}"

IN_SUP_NORM = Errors(
    count=fast_rate.PAIRS,
    let={"eta": ETA, "e": f"{WORST_COST} + {STATISTICAL}"},
    steps=[f"{STATISTICAL} >= 0", "e >= 0", fast_rate.UNION],
    using=[f"fit_errors_misspecified(eta=eta, e=e, delta=delta, {INTERVAL})"],
    complete=False,
)
IN_EITHER_NORM = replace(
    IN_SUP_NORM,
    let={"eta": ETA, "inherent": INHERENT, "e": f"min({WORST_COST}, {MEAN_COST}) + {STATISTICAL}"},
    steps=[f"{STATISTICAL} >= 0", "eta ** 2 >= 0 and inherent >= 0", "e >= 0", fast_rate.UNION],
    using=[
        "inherent_error_nonnegative(F, mu)",
        f"fit_errors_misspecified_either(e=e, delta=delta, {INTERVAL})",
    ],
)


def bound(name: str, errors: Errors) -> Callable[[Reading], Claim]:
    return sampled(
        name,
        count=errors.count,
        let=errors.let,
        steps=errors.steps[:-1],
        using=errors.using,
        show=fast_rate.UNION,
        complete=False,
    )


printed = bound("approximate_completeness", IN_SUP_NORM)
sharpened = bound("approximate_completeness_sharpened", IN_EITHER_NORM)

RESULT = Result(
    "approximate_completeness",
    label="Without completeness",
    title="Every regression errs by O(eta^2 + 1 / n)",
    place=274,
    location=section("1.3"),
    added=True,
    theory=("fit_error_by_comparison",),
    forms=(*forms("printed", printed, readings=READINGS), *forms("sharpened", sharpened, readings=READINGS)),
    derivation=(
        Line("Given the pair, and with W = 1, Hoeffding's lemma bounds log E exp(-s Z) by", exponent),
        Line("That is at most", separated),
        Line("The term in D is least at", sp.Eq(s, best)),
        Line("where the bound is", at_best),
        Line("By convexity in D^2, the constant of W^2 log(N^2 / delta) / n is", sampling),
        Line("With H at most eta, that of eta^2 is", in_sup_norm),
        Line("By convexity in H^2, that of the mean of H^2 is instead", in_mean),
    ),
    note="eta is the furthest that a backup of a member lies from F, in the sup norm. The sharpened form may"
    " measure that distance under mu instead.",
)
