"""The rates hold with C_F in place of C."""

from fqi_verify.lecture.results import fast_rate, slow_rate, theorem_3
from fqi_verify.lecture.results.nonstationary_rates import nonstationary_rate
from fqi_verify.lecture.sampling import rate
from fqi_verify.lecture.shape import READINGS, Result, forms

RELAXED = theorem_3.CHANGE_OF_MEASURE

slow = rate("relaxed_slow_rate", slow_rate.ERRORS, slow_rate.BY_THEOREM_3, RELAXED)
fast = rate("relaxed_fast_rate", fast_rate.AT_BEST, slow_rate.BY_THEOREM_3, RELAXED)
nonstationary = nonstationary_rate("relaxed_nonstationary_rate", fast_rate.AT_BEST, RELAXED)

# `fqi-verify guarantee` evaluates these, so each is proved at the width of every reading.
SLOW, FAST, NONSTATIONARY = (
    forms("printed", claim, readings=READINGS) for claim in (slow, fast, nonstationary)
)

RESULT = Result("relaxed_concentrability", forms=(*SLOW, *FAST, *NONSTATIONARY))
