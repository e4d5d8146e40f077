"""The rates as numbers: the term `bound` of a claim that the audit proves, in interval arithmetic."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import ROUND_CEILING, Context, Decimal
from fractions import Fraction
from functools import cache

from fqi_verify.auditing.guarantees.hypotheses import Hypotheses
from fqi_verify.auditing.guarantees.request import MAX_ITERATIONS, MAX_SAMPLES
from fqi_verify.errors import InputError
from fqi_verify.evaluation import Exact
from fqi_verify.kernel import Term
from fqi_verify.language import Claim, expression
from fqi_verify.lecture.results import relaxed_rates, slow_rate, theorem_6
from fqi_verify.lecture.shape import Form

ITERATION_SHARE = Fraction(1, 100)  # of a target: iterations cost far less than samples

# For each rate, its claims by the coefficient that they assume. The sharpened Theorem 3 needs C itself.
RATES: Mapping[str, Mapping[str, Sequence[Form]]] = {
    "slow": {"C": slow_rate.SHARPENED, "C_F": relaxed_rates.SLOW},
    "fast": {"C": theorem_6.SHARPENED, "C_F": relaxed_rates.FAST},
    "nonstationary": {"C_F": relaxed_rates.NONSTATIONARY},
}

_UPWARDS = Context(prec=6, rounding=ROUND_CEILING)


@dataclass(frozen=True)
class Bound:
    """With probability at least 1 - delta the loss is at most `value`, by `claim`. It is rounded up."""

    value: Decimal
    claim: str
    coefficient: str
    says_nothing: bool


@dataclass(frozen=True)
class Rate:
    """One claim, at the numbers of a model."""

    claim: Claim
    coefficient: str
    hypotheses: Hypotheses
    delta: Fraction

    def upper(self, samples: int, iterations: int, *, coverage: Fraction | None = None) -> Fraction:
        known = self.hypotheses
        numbers = {
            "gamma": known.gamma,
            "Rmax": known.Rmax,
            "N": known.members,
            "spread": known.spread,
            "n": samples,
            "k": iterations,
            "delta": self.delta,
            "C": known.coverage[self.coefficient] if coverage is None else coverage,
        }
        term = _bound(self.claim)
        value = Exact({}, {x: numbers[x.name] for x in term.free}).value(term)
        if value is None:
            raise InputError(f"the bound of {self.claim.name} is too large to evaluate at these numbers.")
        return value if isinstance(value, Fraction) else Fraction(value.upper)

    def at(self, samples: int, iterations: int) -> Bound:
        exact = self.upper(samples, iterations)
        rounded = _UPWARDS.divide(exact.numerator, exact.denominator)
        return Bound(rounded, self.claim.name, self.coefficient, exact >= self.hypotheses.largest_loss)

    def needed(self, target: Fraction) -> tuple[int, int] | None:
        """The least samples that bring the bound down to `target`, and iterations that leave room for it."""
        remainder = target * ITERATION_SHARE
        iterations = _least(lambda k: self.upper(1, k, coverage=Fraction(0)) <= remainder, MAX_ITERATIONS)
        samples = iterations and _least(lambda n: self.upper(n, iterations) <= target, MAX_SAMPLES)
        return (samples, iterations) if samples and iterations else None


def rates(name: str, hypotheses: Hypotheses, delta: Fraction) -> list[Rate]:
    """The claims of a rate that apply. Which is least does not depend on the data, so it may be chosen."""
    return [
        Rate(form.claim, coefficient, hypotheses, delta)
        for coefficient, forms in RATES[name].items()
        for form in forms
        if hypotheses.hold and coefficient in hypotheses.coverage and form.reading is hypotheses.reading
    ]


def footnote_iterations(samples: int, gamma: Fraction) -> int:
    """The count that Theorem 6 asks for."""
    claim = Claim(given={"n": "Nat", "gamma": "Real"}, show="n >= 1")
    term = expression(claim, theorem_6.ENOUGH)
    value = Exact({}, {x: {"n": samples, "gamma": gamma}[x.name] for x in term.free}).value(term)
    return min(max(1, -int(-getattr(value, "upper", value) // 1)), MAX_ITERATIONS)


@cache
def _bound(claim: Claim) -> Term:
    """The claim's own `bound`, in which the two abbreviations that look into the model are numbers."""
    measured = {name: "Real" for name in ("N", "spread") if name in claim.let}
    kept = {name: text for name, text in claim.let.items() if name not in measured}
    return expression(replace(claim, given={**claim.given, **measured}, let=kept), "bound")


def _least(is_enough: Callable[[int], bool], limit: int) -> int | None:
    """The least positive count up to `limit` that is enough, if every larger one is too."""
    low, high = 0, 1
    while not is_enough(high):
        if high >= limit:
            return None
        low, high = high, min(4 * high, limit)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if is_enough(middle) else (middle, high)
    return high
