"""Whether a concrete model meets the hypotheses of the rates, decided exactly, and the numbers they name.

The theorems know no terminal states or forbidden actions. They apply to an equivalent MDP, in which a
terminal state keeps to itself with reward and value 0, and a forbidden action copies an allowed one. It has
no data on those pairs, so its C is infinite. But its C_F is the model's, so only bounds in C_F are used.
"""

from __future__ import annotations

from dataclasses import dataclass
from decimal import ROUND_CEILING
from fractions import Fraction

import numpy as np

from fqi_verify.auditing.guarantees.finite_class import MissingBackup, gaps
from fqi_verify.auditing.guarantees.linear_class import Span, misfit, span
from fqi_verify.auditing.guarantees.request import ClassName
from fqi_verify.coverage import Coverage, concentrability, relaxed_concentrability
from fqi_verify.lecture.shape import LITERAL, NONNEGATIVE, SIGNED, Reading
from fqi_verify.mdp import Model, backup
from fqi_verify.numerals import rounded


@dataclass(frozen=True, kw_only=True)
class Hypotheses:
    """`Rmax` is the least reward bound at which the rewards and the class fit the reading."""

    kind: ClassName
    gamma: Fraction
    Rmax: Fraction
    reading: Reading
    rewards_may_vary: bool  # whether observed rewards may differ from their means
    C: Coverage
    C_F: Coverage | None  # None for the tables, where it says no more than C
    uses_C: bool  # whether the claims that assume C itself apply
    distance: Fraction  # no backup is further from the class, in the sup norm
    inherent_error: Fraction | None  # the same as a mean square under mu, where it is known
    # Of a finite class:
    members: int | None = None
    has_zero: bool = True
    missing: tuple[MissingBackup, ...] = ()
    spread: Fraction | None = None  # the span of Q*, or for a class that is not complete a bound on it
    # Of the others:
    dimension: int | None = None
    leverage: Fraction | None = None
    features: Span | None = None

    @property
    def complete(self) -> bool:
        return not self.distance

    @property
    def Vmax(self) -> Fraction:
        return self.Rmax / (1 - self.gamma)

    @property
    def least_value(self) -> Fraction:
        """The lower end of the class."""
        return self.Vmax * (0 if self.reading is NONNEGATIVE else -1)

    @property
    def largest_loss(self) -> Fraction:
        """No policy loses more than this."""
        return self.Vmax * (2 if self.reading is SIGNED else 1)

    @property
    def coverage(self) -> dict[str, Fraction]:
        """Certain upper bounds on whichever of C and C_F are known to be finite. One on C bounds C_F too."""
        uppers = {
            "C": self.C.upper if self.uses_C else np.inf,
            "C_F": min(self.C.upper, (self.C_F or self.C).upper),
        }
        return {name: Fraction(upper) for name, upper in uppers.items() if upper < np.inf}

    @property
    def hold(self) -> bool:
        return self.has_zero and bool(self.coverage)


def hypotheses(model: Model, kind: ClassName, noise: Fraction, effort: float) -> Hypotheses:
    """The hypotheses for data whose rewards are the model's own, plus or minus `noise`."""
    C_F = None if kind == "tabular" else relaxed_concentrability(model, method="induction", effort=effort)
    C = concentrability(model, method="induction", effort=effort)
    r, gamma = model.r.take(model.active), model.gamma
    rewards = [r.value(code) for code in np.unique(r.codes).tolist()] + [*(model.reward_range or ())]
    Rmax, is_signed = max(map(abs, rewards)) + noise, min(rewards) < noise
    if kind == "finite":
        F, found = model.F.exact, gaps(model)
        # A finite complete class holds Q*, the one fixed point of T.
        optimal = None if found.missing else next(f for f in F if (backup(model, f) == f).all())
        return Hypotheses(
            kind=kind,
            gamma=gamma,
            Rmax=Fraction(max(Rmax, (1 - gamma) * abs(F).max()) or 1),
            reading=SIGNED if is_signed else LITERAL if F.min() < 0 else NONNEGATIVE,
            rewards_may_vary=model.reward_range is not None,
            C=C,
            C_F=C_F,
            uses_C=model.space.mask is None,
            distance=found.largest,
            inherent_error=found.mean_square,
            members=len(F),
            has_zero=any(not f.any() for f in F),
            missing=found.missing,
            spread=Fraction(np.ptp(model.r.exact) / (1 - gamma) if optimal is None else np.ptp(optimal)),
        )
    Rmax, features = Rmax or Fraction(1), span(model) if kind == "linear" else None
    off_span = _rounded_up(misfit(model, features, Rmax / (1 - gamma))) if features else Fraction(0)
    return Hypotheses(
        kind=kind,
        gamma=gamma,
        Rmax=Rmax,
        # A backup off the span is matched by shrinking a linear function, which may be negative somewhere.
        reading=SIGNED if is_signed else LITERAL if off_span else NONNEGATIVE,
        rewards_may_vary=model.reward_range is not None,
        C=C,
        C_F=C_F,
        uses_C=False,
        distance=2 * off_span,
        inherent_error=None if off_span else Fraction(0),
        dimension=features.dimension if features else int(np.count_nonzero(model.active)),
        leverage=_rounded_up(features.leverage) if features else Fraction(1),
        features=features,
    )


def _rounded_up(x: Fraction) -> Fraction:
    return Fraction(rounded(x, 12, ROUND_CEILING))
