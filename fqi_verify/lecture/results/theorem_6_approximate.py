"""Theorem 6 for any finite class that holds 0, and so for every MDP.

(4) and (7) use neither completeness nor realizability. They need only a bound on the error of each
regression, which `approximate_completeness` gives.
"""

from dataclasses import replace

import sympy as sp

from fqi_verify.language import Claim
from fqi_verify.lecture.outline import section
from fqi_verify.lecture.results import approximate_completeness, slow_rate, theorem_3
from fqi_verify.lecture.results.nonstationary_rates import nonstationary_rate
from fqi_verify.lecture.sampling import PAID, SOME_ERROR, rate, root
from fqi_verify.lecture.setting import Vmax, gamma, geometric, k
from fqi_verify.lecture.shape import READINGS, SIGNED, Line, Reading, Result, forms, formula

# (6), with each regression at its bound and with nothing assumed of Q*.
error = sp.Function("error")
recursion = sp.Eq(error(k + 1), root + gamma * error(k))
solved = sp.rsolve(recursion, error(k), {error(0): Vmax})
above, under = sp.fraction(sp.cancel(solved.diff(root)))
per_iterate = root * (-above) / (-under) + sp.factor(solved.subs(root, 0))
loss = 2 * geometric(sp.oo) * per_iterate

RELAXED, EITHER = theorem_3.CHANGE_OF_MEASURE, approximate_completeness.IN_EITHER_NORM
BY_RECURSION = replace(slow_rate.BY_THEOREM_3, bound=loss)

printed = rate("theorem_6_approximate", approximate_completeness.IN_SUP_NORM, BY_RECURSION, RELAXED)


def at_every_iteration(reading: Reading) -> Claim:
    """One event covers all the iterations up to k, so the data may choose when to stop."""
    claim, bound = printed(reading), formula(loss, k="j")
    loses = f"Pr(max(J_star - J(greedy(fqi(F, D)[j], ties)) - ({bound}) for j in range(k + 1)) > 0)"
    paid = PAID.format(least="-Rmax" if reading is SIGNED else 0)
    return replace(
        claim,
        name="theorem_6_approximate_every_k",
        let={name: text for name, text in claim.let.items() if name != "bound"},
        steps=[*claim.steps[:-1], "C * e >= 0", f"{loses} <= {SOME_ERROR}"],
        using=[*claim.using[:-1], f"fqi_failure_ever(k=k, e=e, c=C, ties=ties, {paid})"],
        show=f"{loses} <= delta",
    )


relaxed = rate("theorem_6_approximate_relaxed", EITHER, BY_RECURSION, RELAXED)
nonstationary = nonstationary_rate("theorem_6_approximate_nonstationary", EITHER, RELAXED)
sharpened = rate(
    "theorem_6_approximate_sharpened", EITHER, slow_rate.BY_SHARPENED_THEOREM_3, theorem_3.COVERED
)

# `fqi-verify guarantee` evaluates these, so each is proved at the width of every reading.
FAST, NONSTATIONARY, SHARPENED = (
    forms("sharpened", claim, readings=READINGS) for claim in (relaxed, nonstationary, sharpened)
)

RESULT = Result(
    "theorem_6_approximate",
    label="Theorem 6, any class",
    title="The loss is O(eta + n^(-1/2))",
    place=284,
    location=section("4.3"),
    added=True,
    forms=(
        *forms("printed", at_every_iteration, readings=READINGS),
        *forms("printed", printed, readings=READINGS),
        *FAST,
        *NONSTATIONARY,
        *SHARPENED,
    ),
    derivation=(
        Line("By (6), the worst error of an iterate is at most the solution of", recursion),
        Line("From Vmax, that is", per_iterate),
        Line("(4) has two such terms at every step", loss),
    ),
    note="Q* need not be in F. The sharpened form has the e of the sharpened regression bound, and also"
    " covers the non-stationary output, and C in place of C_F.",
)
