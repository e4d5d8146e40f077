"""The setting of the results about n independent transitions, and the one argument behind every rate.

A rate joins a bound e on the squared error of every regression, which fails with probability at most delta,
to a bound on the loss of FQI in terms of e, which never fails.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal

import sympy as sp

from fqi_verify.language import Claim
from fqi_verify.lecture.setting import Vmax, gamma, k
from fqi_verify.lecture.shape import Reading, formula

n, N, W, L, delta, e = sp.symbols("n N W L delta e", positive=True)

INTERVAL = "F=F, bottom={low}, top=Vmax"
PAID = "low={least}, high=Rmax"
SOME_ERROR = "Pr(any(norm(fit(F, D, v) - T(v), mu) ** 2 > e for v in F))"
ONE_ERROR = "Pr(norm(fit(F, D, g) - T(g), mu) ** 2 > e)"


def sampled(
    name: str,
    *,
    count: str,
    show: str,
    steps: Sequence[str],
    using: Sequence[str],
    given: Mapping[str, str] | None = None,
    constants: Mapping[str, str] | None = None,
    let: Mapping[str, str] | None = None,
    assume: Sequence[str] = (),
    complete: bool = True,
) -> Callable[[Reading], Claim]:
    """A claim about the sample D, for a bounded class, with a union bound over `count` events.

    The reading fills in INTERVAL and PAID, where a hint has them.
    """
    return lambda reading: Claim(
        name,
        given={
            "Rmax": "Real",
            "F": "FunctionClass",
            "mu": "PairDist",
            "n": "Nat",
            "delta": "Real",
            **(given or {}),
        },
        constants=constants or {},
        rewards=reading.rewards,
        let={
            "W": reading.width,
            "N": "len(F)",
            "rows": "transitions(mu)",
            "D": "sample(mu, n)",
            **(let or {}),
        },
        assume=[*["is_complete(F)"] * complete, reading.bounded, "n >= 1", "0 < delta < 1", *assume],
        steps=[
            f"W > 0 and log({count} / delta) >= 0",
            f"all({reading.low} <= target(v) <= Vmax for v in F)",
            *steps,
        ],
        using=[
            hint.format(low=reading.low, least="-Rmax" if reading.rewards == "signed" else 0)
            for hint in ["class_levels(delta)", f"targets_within({INTERVAL}, {PAID})", *using]
        ],
        show=show,
    )


def binomial_tail(draws: int, least: int, p: sp.Expr) -> sp.Expr:
    """The probability of at least `least` successes."""
    return sp.Add(*(sp.binomial(draws, j) * p**j * (1 - p) ** (draws - j) for j in range(least, draws + 1)))


def rounded_up(constant: sp.Expr, places: int) -> str:
    """A constant as a decimal that is no smaller."""
    return str(Decimal(int(sp.ceiling(constant * 10**places))).scaleb(-places).normalize())


@dataclass(frozen=True)
class Errors:
    """A squared error `e`, and the steps which show that SOME_ERROR is at most delta."""

    count: str
    let: Mapping[str, str]
    steps: Sequence[str]
    using: Sequence[str]
    constants: Mapping[str, str] = field(default_factory=dict)
    complete: bool = True  # whether the class must be


@dataclass(frozen=True)
class Propagation:
    """The loss of `policy` is at most `bound`, a formula in sqrt(C e), if no squared error exceeds e."""

    policy: str
    bound: sp.Expr
    covered: str
    using: str
    given: Mapping[str, str] = field(default_factory=dict)
    let: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Iterations:
    """A condition on k under which gamma ** k * Vmax is at most `remainder`."""

    condition: str
    remainder: sp.Expr
    using: str


root = sp.Symbol("sqrt(C * e)", positive=True)


def settled(bound: sp.Expr, remainder: sp.Expr) -> sp.Expr:
    """A bound with the geometric series summed to the end, and `remainder` for gamma ** k * Vmax."""
    return bound.subs(Vmax, 0).subs(gamma**k, 0) + bound.subs(root, 0).subs(gamma**k, remainder / Vmax)


def _settling(bound: sp.Expr, iterations: Iterations) -> tuple[list[str], list[str]]:
    """The steps and the hints from a bound for every k to its settled form."""
    statistical, weight = settled(bound, sp.S.Zero), bound.subs(root, 0) / (gamma**k * Vmax)
    remainder = formula(iterations.remainder)
    return (
        [f"gamma ** k * Vmax <= {remainder}", f"{formula(bound)} <= bound"],
        [iterations.using, f"settled_bound(k, {formula(statistical)}, {formula(weight)}, Vmax, {remainder})"],
    )


def rate(
    name: str, errors: Errors, propagation: Propagation, covered: str, iterations: Iterations | None = None
) -> Callable[[Reading], Claim]:
    """With probability at least 1 - delta, the policy that FQI returns loses at most `bound`."""
    loses = f"Pr(J_star - J({propagation.policy}) > bound)"
    bound = settled(propagation.bound, iterations.remainder) if iterations else propagation.bound
    steps, using = _settling(propagation.bound, iterations) if iterations else ([], [])
    coverage = ["relaxed_le_concentrability(F, mu, C)", "relaxed_concentrability_nonnegative(F, mu, C)"]
    return sampled(
        name,
        count=errors.count,
        given={"C": "Real", "k": "Nat", "ties": "QFunction", **propagation.given},
        constants=errors.constants,
        let={**errors.let, **propagation.let, "bound": formula(bound)},
        assume=["0 in F", covered, *([iterations.condition] if iterations else [])],
        steps=[*errors.steps, f"{propagation.covered} and C >= 0", *steps, f"{loses} <= {SOME_ERROR}"],
        using=[*errors.using, *coverage, *using, propagation.using],
        show=f"{loses} <= delta",
        complete=errors.complete,
    )
