"""The rates as numbers: the bound of a statement that the kernel proves, in interval arithmetic."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import ROUND_CEILING, Decimal
from fractions import Fraction
from functools import cache

from fqi_verify.auditing.guarantees.hypotheses import Hypotheses
from fqi_verify.auditing.guarantees.request import MAX_ITERATIONS, MAX_SAMPLES
from fqi_verify.errors import InputError
from fqi_verify.evaluation import Exact
from fqi_verify.kernel import Term
from fqi_verify.language import Claim, expression
from fqi_verify.lecture.results import relaxed_rates, slow_rate, theorem_6, theorem_6_approximate
from fqi_verify.lecture.shape import SIGNED, Form
from fqi_verify.numerals import rounded

ITERATION_SHARE = Fraction(1, 100)  # of a target: iterations cost far less than samples

# For each rate, its claims by the coefficient that they assume. The sharpened Theorem 3 needs C itself.
RATES: Mapping[str, Mapping[str, Sequence[Form]]] = {
    "slow": {"C": slow_rate.SHARPENED, "C_F": relaxed_rates.SLOW},
    "fast": {"C": theorem_6.SHARPENED, "C_F": relaxed_rates.FAST},
    "nonstationary": {"C_F": relaxed_rates.NONSTATIONARY},
}
# The same for a finite class that is not complete.
APPROXIMATE_RATES: Mapping[str, Mapping[str, Sequence[Form]]] = {
    "fast": {"C": theorem_6_approximate.SHARPENED, "C_F": theorem_6_approximate.FAST},
    "nonstationary": {"C_F": theorem_6_approximate.NONSTATIONARY},
}


@dataclass(frozen=True)
class Bound:
    """With probability at least 1 - delta the loss is at most `value`, by `claim`. It is rounded up."""

    value: Decimal
    claim: str
    coefficient: str
    says_nothing: bool


@dataclass(frozen=True)
class Rate:
    """The bound of one claim or library result. `numbers` gives its variables, for a count of samples."""

    claim: str
    coefficient: str
    bound: Term
    numbers: Callable[[int], Mapping[str, object]]
    hypotheses: Hypotheses

    def upper(self, samples: int, iterations: int) -> Fraction:
        numbers = {**self.numbers(samples), "n": samples, "k": iterations, "gamma": self.hypotheses.gamma}
        value = Exact({}, {x: numbers[x.name] for x in self.bound.free}).value(self.bound)
        if value is None:
            raise InputError(f"the bound of {self.claim} is too large to evaluate at these numbers.")
        return value if isinstance(value, Fraction) else Fraction(value.upper)

    def at(self, samples: int, iterations: int) -> Bound:
        exact = self.upper(samples, iterations)
        return Bound(
            rounded(exact, 6, ROUND_CEILING),
            self.claim,
            self.coefficient,
            exact >= self.hypotheses.largest_loss,
        )

    def needed(self, target: Fraction) -> tuple[int, int] | None:
        """The least samples that bring the bound down to `target`, and iterations that leave room for it."""
        # Without coverage or misfit to pay for, only the term in gamma^k is left.
        start = replace(self, numbers=lambda n: {**self.numbers(n), "C": 0, "c": 0, "eps": 0})
        room = target - (0 if self.hypotheses.complete else self.upper(MAX_SAMPLES, MAX_ITERATIONS))
        if room <= 0:
            return None
        iterations = _least(lambda k: start.upper(1, k) <= room * ITERATION_SHARE, MAX_ITERATIONS)
        samples = iterations and _least(lambda n: self.upper(n, iterations) <= target, MAX_SAMPLES)
        return (samples, iterations) if samples and iterations else None


def rates(known: Hypotheses, delta: Fraction) -> dict[str, list[Rate]]:
    """The statements that apply, by rate. Which is least does not depend on the data, so it may be chosen."""
    if not known.hold:
        return {}
    return _of_finite_class(known, delta) if known.kind == "finite" else _of_linear_class(known, delta)


def _of_finite_class(known: Hypotheses, delta: Fraction) -> dict[str, list[Rate]]:
    def rate(claim: Claim, coefficient: str) -> Rate:
        numbers = {
            "Rmax": known.Rmax,
            "N": known.members,
            "spread": known.spread,
            "eta": known.distance,
            "inherent": known.inherent_error,
            "delta": delta,
            "C": known.coverage[coefficient],
        }
        return Rate(claim.name, coefficient, _bound(claim), lambda _: numbers, known)

    return {
        name: [
            rate(form.claim, coefficient)
            for coefficient, forms in claims.items()
            for form in forms
            if coefficient in known.coverage and form.reading is known.reading
        ]
        for name, claims in (RATES if known.complete else APPROXIMATE_RATES).items()
    }


def _of_linear_class(known: Hypotheses, delta: Fraction) -> dict[str, list[Rate]]:
    from fqi_verify.prover.library import claim_of

    dimension, leverage = known.dimension or 0, known.leverage or 0
    name = "linear_fqi" if known.complete else "linear_fqi_misspecified"
    claims = {"fast": claim_of(name), "nonstationary": claim_of(f"{name}_nonstationary")}
    rounding, constant = (Fraction(claims["fast"].let[each]) for each in ("rounding", "constant"))

    def numbers(samples: int) -> Mapping[str, object]:
        # Any grid is sound. This one balances the logarithm of its size against the rounding to it.
        parts = rounding * leverage * samples / (2 * constant * max(dimension, 1))
        return {
            "d": dimension,
            "m": max(math.ceil(parts), 1),
            "leverage": leverage,
            "eps": known.distance / 2,
            "bottom": known.least_value,
            "top": known.Vmax,
            "low": -known.Rmax if known.reading is SIGNED else 0,
            "high": known.Rmax,
            "delta": delta,
            "c": known.coverage["C_F"],
        }

    coefficient = "C_F" if known.C_F else "C"
    return {
        rate: [Rate(claim.name, coefficient, expression(claim, "bound"), numbers, known)]
        for rate, claim in claims.items()
    }


def footnote_iterations(samples: int, gamma: Fraction) -> int:
    """The count that Theorem 6 asks for."""
    claim = Claim(given={"n": "Nat", "gamma": "Real"}, show="n >= 1")
    term = expression(claim, theorem_6.ENOUGH)
    value = Exact({}, {x: {"n": samples, "gamma": gamma}[x.name] for x in term.free}).value(term)
    return min(max(1, -int(-getattr(value, "upper", value) // 1)), MAX_ITERATIONS)


@cache
def _bound(claim: Claim) -> Term:
    """The claim's own `bound`, in which the abbreviations that look into the model are numbers."""
    measured = {name: "Real" for name in ("N", "spread", "eta", "inherent") if name in claim.let}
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
