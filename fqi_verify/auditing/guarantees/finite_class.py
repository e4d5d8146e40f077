"""How far a finite class is from complete. Floats pick out the cases that exact arithmetic then decides."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from fqi_verify.mdp import Model, backup, missing_backups
from fqi_verify.mdp.numbers import Array

_DOUBT = 1e-9  # of the largest value: far more than rounding can move a distance


@dataclass(frozen=True)
class MissingBackup:
    """T F[member] is not in F. F[nearest] comes closest to it, at `distance` in the sup norm."""

    member: int
    nearest: int
    distance: float


@dataclass(frozen=True)
class Gaps:
    """The furthest that a backup lies from F: in the sup norm, and as a mean square under mu."""

    missing: tuple[MissingBackup, ...]
    largest: Fraction
    mean_square: Fraction


def gaps(model: Model) -> Gaps:
    members, F = missing_backups(model), model.F
    if not members:
        return Gaps((), Fraction(0), Fraction(0))
    scale = max(abs(F.floats).max(), abs(model.r.floats).max(), 1e-290)
    largest, mean = np.empty((2, len(members), len(F)))
    for row, member in enumerate(members):
        misses = abs(F.floats - backup(model, F.floats[member])).reshape(len(F), -1) / scale
        largest[row], mean[row] = misses.max(axis=1), np.sqrt(misses**2 @ model.mu.floats.ravel())

    def furthest(rough: Array, exactly: Callable[[Array], Fraction]) -> Fraction:
        nearest = rough.min(axis=1)

        def from_class(row: int) -> Fraction:
            target = backup(model, F.exact[members[row]])
            return min(exactly(f - target) for f in F.exact[rough[row] <= nearest[row] + _DOUBT])

        return Fraction(max(map(from_class, np.flatnonzero(nearest >= nearest.max() - _DOUBT).tolist())))

    def missing(member: int, nearest: int) -> MissingBackup:
        gap = abs(F.exact[nearest] - backup(model, F.exact[member])).max()
        return MissingBackup(member, nearest, float(gap))

    return Gaps(
        tuple(map(missing, members, largest.argmin(axis=1).tolist())),
        furthest(largest, lambda miss: abs(miss).max()),
        furthest(mean, lambda miss: (model.mu.exact * miss * miss).sum()),
    )
