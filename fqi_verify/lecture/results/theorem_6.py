"""Theorem 6, the rate n^(-1/2): Theorem 3 at the error that the repaired fast rate gives."""

import sympy as sp

from fqi_verify.lecture.outline import section
from fqi_verify.lecture.results import fast_rate, slow_rate, theorem_3
from fqi_verify.lecture.sampling import Iterations, L, W, n, rate, root, settled
from fqi_verify.lecture.setting import C, Vmax
from fqi_verify.lecture.shape import LITERAL, READINGS, Line, Result, forms, formula

# gamma^k is at most exp(-(1 - gamma) k), which is to fall as fast as the statistical term.
decayed = -sp.expand_log(sp.log(1 / sp.sqrt(n)))

ENOUGH = f"{formula(decayed)} / (1 - gamma)"
FOOTNOTE = Iterations(f"k >= {ENOUGH}", Vmax / sp.sqrt(n), "iterations_for_samples(k, n, Vmax)")

with_footnote = settled(slow_rate.BY_THEOREM_3.bound, FOOTNOTE.remainder)
in_n = with_footnote.subs(root, sp.sqrt(C * fast_rate.rerun * W**2 * L / n))
exponent = in_n.as_coeff_exponent(n)[1]

printed = rate("theorem_6", fast_rate.BY_BERNSTEIN, slow_rate.BY_THEOREM_3, theorem_3.COVERED, FOOTNOTE)
sharpened = rate(
    "theorem_6_sharpened", fast_rate.AT_BEST, slow_rate.BY_SHARPENED_THEOREM_3, theorem_3.COVERED
)
ORDER = slow_rate.order(printed(LITERAL), f"{fast_rate.rerun} * W ** 2 * L / {{n}}", with_footnote, exponent)
SHARPENED = forms("sharpened", sharpened, readings=READINGS)

RESULT = Result(
    "theorem_6",
    label="Theorem 6",
    title="The loss falls as n^(-1/2)",
    place=270,
    location=section("4.3"),
    main=True,
    forms=(*forms("printed", printed), *forms("printed", ORDER, readings=[LITERAL]), *SHARPENED),
    derivation=(
        Line("gamma^k is at most 1 / sqrt(n) once (1 - gamma) k reaches", decayed),
        Line("Then Theorem 3 gives, for the squared error e", with_footnote),
        Line("At the corrected fast rate, its exponent of n is", exponent),
    ),
    note="It needs the k of its footnote. The footnote's union bound over the iterations is not needed, and"
    " would not be valid, as the iterates depend on the data.",
)
