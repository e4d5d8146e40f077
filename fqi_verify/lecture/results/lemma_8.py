"""Lemma 8: Lemma 7 for the policy that is greedy for f[k], then f[k - 1], and so on.

After k steps the two policies are in different states, and f[0] has promised each of them a different value.
The lecture's last term covers the true values from there on, and leaves out those promises.
"""

from dataclasses import replace

import sympy as sp

from fqi_verify.language import Claim
from fqi_verify.lecture.outline import section
from fqi_verify.lecture.setting import COUNTS_DOWN, Vmax, gamma, k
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
    t,
)

true_pi, true_out, promised_pi, promised_out, span = sp.symbols("V_pi V_out f_pi f_out span")
tails = gamma**k * ((true_pi - promised_pi) - (true_out - promised_out))


def largest(least: sp.Expr) -> sp.Expr:
    """The largest that `tails` can be, if no true value is below `least`."""
    return tails.subs({true_pi: Vmax, true_out: least, promised_out: promised_pi + span})


unsigned_tail = largest(sp.S.Zero)
signed_tail = largest(-Vmax)


def last_term(reading: Reading) -> sp.Expr:
    return signed_tail if reading is SIGNED else unsigned_tail


TAILS = formula(
    tails,
    V_pi="E(d(pi, k), V(pi, k))",
    V_out="E(d(out, k), V(out, k))",
    f_pi="E(d(pi, k), max_a(f[0]))",
    f_out="E(d(out, k), max_a(f[0]))",
)

PRINTED = Claim(
    "lemma_8",
    given={"Rmax": "Real", "f": "Seq[QFunction]", "k": "Nat", "pi": "Seq[Policy]", "out": "Seq[Policy]"},
    let={
        "errors": "sum(gamma ** h * (E(pairs(d(pi, h), pi[h]), T(f[k - h - 1]) - f[k - h])"
        " + E(pairs(d(out, h), out[h]), f[k - h] - T(f[k - h - 1]))) for h in range(k))"
    },
    assume=[COUNTS_DOWN],
    show="J(pi) - J(out) <= errors + gamma ** k * Vmax",
)


def corrected(reading: Reading) -> Claim:
    last = formula(last_term(reading), span="span(max_a(f[0]))")
    return replace(
        PRINTED,
        name="lemma_8_corrected",
        let={**PRINTED.let, "tails": TAILS},
        steps=["J(pi) - J(out) <= errors + tails", f"tails <= {last}"],
        using=["countdown_telescopes(f, k, out, pi)", "countdown_tails_le(f, k, out, pi)"],
        show=f"J(pi) - J(out) <= errors + {last}",
    )


FALSE_PROMISE = {
    "Rmax": 1,
    "gamma": 1 - t,
    "P": [[[1, 0], [0, 1]], [[0, 1], [0, 1]]],
    "r": [[1, 0], [0, 0]],
    "d0": [1, 0],
    "f": [[[0, 0], [1 / (1 - t)] * 2], [[1, 1], [1, 1]]],
    "k": 1,
    "pi": [[[1, 0], [1, 0]]],
    "out": [[[0, 1], [0, 1]]],
}

# f[0] and its backup f[1] lie in [0, Vmax], so no bound on the functions would rescue the lemma.
WITHIN_BOUNDS = {
    **FALSE_PROMISE,
    "gamma": sp.Rational(2, 3),
    "f": [[[0, 0], [3, 3]], [[1, 2], [2, 2]]],
}

RESULT = Result(
    "lemma_8",
    label="Lemma 8",
    title="Non-stationary performance difference",
    place=300,
    location=section("6.2"),
    theory=("countdown_telescopes", "countdown_loss_by_bellman_error"),
    forms=(
        *forms("printed", PRINTED, false_in=READINGS, witnesses=[WITHIN_BOUNDS]),
        *forms("corrected", corrected),
    ),
    derivation=(
        Line("What telescoping leaves at step k: true values V, and those that f[0] promised", tails),
        Line("With non-negative rewards it is at most", unsigned_tail),
        Line("With signed rewards", signed_tail),
    ),
    constants=(
        Constant(
            "... + gamma^k (Vmax + c span(V_f0))",
            printed=PRINTED,
            proved=corrected(LITERAL),
            unit="gamma ** k * span(max_a(f[0]))",
            rest="errors + gamma ** k * Vmax",
            family=Family(
                "f[0] promises just enough in a dead state to lure the policy there", FALSE_PROMISE
            ),
        ),
    ),
    flaw=Flaw(
        "error",
        "The last term leaves out what f[0] promises.",
        "add gamma^k span(V_f0), which is 0 for f[0] = 0",
    ),
    note="The lecture leaves the proof as an exercise. With signed rewards, its Vmax doubles too."
    " The counterexample has every f in [0, Vmax] and no Bellman error.",
)
