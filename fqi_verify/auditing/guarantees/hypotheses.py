"""Whether a concrete model meets the hypotheses of the rates, decided exactly, and the numbers they name."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from fqi_verify.coverage import Coverage, concentrability, relaxed_concentrability
from fqi_verify.lecture.shape import LITERAL, NONNEGATIVE, SIGNED, Reading
from fqi_verify.mdp import Model, backup, missing_backups


@dataclass(frozen=True)
class MissingBackup:
    """T F[member] is not in F. F[nearest] comes closest to it, at `distance` in the sup norm."""

    member: int
    nearest: int
    distance: float


@dataclass(frozen=True)
class Hypotheses:
    """`Rmax` is the least reward bound at which the rewards and the class fit the reading."""

    members: int
    gamma: Fraction
    Rmax: Fraction
    reading: Reading
    has_zero: bool
    missing: tuple[MissingBackup, ...]
    C: Coverage
    C_F: Coverage
    spread: Fraction | None  # the span of Q*, which a complete class holds

    @property
    def Vmax(self) -> Fraction:
        return self.Rmax / (1 - self.gamma)

    @property
    def largest_loss(self) -> Fraction:
        """No policy loses more than this."""
        return self.Vmax * (2 if self.reading is SIGNED else 1)

    @property
    def coverage(self) -> dict[str, Fraction]:
        """Certain upper bounds on whichever of C and C_F are known to be finite. One on C bounds C_F too."""
        uppers = {"C": self.C.upper, "C_F": min(self.C.upper, self.C_F.upper)}
        return {name: Fraction(upper) for name, upper in uppers.items() if upper < np.inf}

    @property
    def hold(self) -> bool:
        return self.has_zero and not self.missing and bool(self.coverage)


def hypotheses(model: Model, noise: Fraction, effort: float) -> Hypotheses:
    """The hypotheses for data whose rewards are r(s, a) + noise or r(s, a) - noise."""
    F, r, gamma = model.F.exact, model.r.exact, model.gamma
    missing = tuple(_nearest(model, member) for member in missing_backups(model))
    # A finite complete class holds Q*, the one fixed point of T.
    optimal = None if missing else next(f for f in F if (backup(model, f) == f).all())
    return Hypotheses(
        members=len(F),
        gamma=gamma,
        Rmax=Fraction(max(abs(r).max() + noise, (1 - gamma) * abs(F).max()) or 1),
        reading=SIGNED if r.min() < noise else LITERAL if F.min() < 0 else NONNEGATIVE,
        has_zero=any(not f.any() for f in F),
        missing=missing,
        C=concentrability(model, method="induction", effort=effort),
        C_F=relaxed_concentrability(model, method="induction", effort=effort),
        spread=None if optimal is None else Fraction(optimal.max() - optimal.min()),
    )


def _nearest(model: Model, member: int) -> MissingBackup:
    nearest = int(abs(model.F.floats - backup(model, model.F.floats[member])).max(axis=(1, 2)).argmin())
    gap = abs(model.F.exact[nearest] - backup(model, model.F.exact[member])).max()
    return MissingBackup(member, nearest, float(gap))
