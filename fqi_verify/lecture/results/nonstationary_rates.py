"""The rates of the non-stationary output, which save a factor 1 / (1 - gamma) on those of Theorem 3."""

from collections.abc import Callable

from fqi_verify.language import Claim
from fqi_verify.lecture.results import fast_rate, nonstationary_fqi, slow_rate, theorem_3, theorem_6
from fqi_verify.lecture.sampling import PAID, Errors, Iterations, Propagation, rate, root
from fqi_verify.lecture.setting import Vmax, gamma, k
from fqi_verify.lecture.shape import LITERAL, SIGNED, Line, Reading, Result, forms

statistical = nonstationary_fqi.statistical.subs(theorem_3.b, root)


def propagation(reading: Reading) -> Propagation:
    signed = reading.rewards == "signed"
    return Propagation(
        "nonstationary(fqi(F, D), k, rest, ties)",
        statistical + (nonstationary_fqi.signed_tail if signed else gamma**k * Vmax),
        theorem_3.CHANGE_OF_MEASURE,
        f"nonstationary_failure(e=e, c=C, t=bound, {PAID})",
        given={"rest": "Seq[Policy]"},
    )


def nonstationary_rate(
    name: str, errors: Errors, covered: str = theorem_3.COVERED, iterations: Iterations | None = None
) -> Callable[[Reading], Claim]:
    return lambda reading: rate(name, errors, propagation(reading), covered, iterations)(reading)


slow = nonstationary_rate("nonstationary_slow_rate", slow_rate.ERRORS)
fast = nonstationary_rate("nonstationary_fast_rate", fast_rate.AT_BEST)
summary = nonstationary_rate("nonstationary_summary", fast_rate.BY_BERNSTEIN, iterations=theorem_6.FOOTNOTE)

RESULT = Result(
    "nonstationary_fqi",
    forms=(
        *forms("printed", slow, readings=[LITERAL]),
        *forms("printed", fast, readings=[LITERAL]),
        *forms("printed", summary),
        *forms("corrected", slow, readings=[SIGNED]),
        *forms("corrected", fast, readings=[SIGNED]),
    ),
    derivation=(Line("For the squared error e, the statistical term of each rate is", statistical),),
)
