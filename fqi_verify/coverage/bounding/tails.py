"""The exact checks behind each claim about infinitely many steps. Nothing here searches."""

from fractions import Fraction
from itertools import count

import numpy as np
from flint import fmpq_mat, fmpz_mat

from fqi_verify.coverage.backups.chain import Chain, Vector
from fqi_verify.coverage.evidence import Tail, Wait
from fqi_verify.mdp.numbers import Array


def check_tail(chain: Chain, u: Vector, tail: Tail) -> tuple[Fraction, Fraction] | None:
    """For u = u_H, return bounds on the steps from H on and on all but finitely many, or None if unsound.

    The first is the larger of the second and some values at single steps.
    """
    if not tail.period:
        return u.peak(), u.peak()
    near, following = _cycle(chain, u, tail.period)
    if tail.ceiling is None:
        # The supremum is then the largest of finitely many values.
        return (near, Fraction(0)) if following <= u else None
    w = Vector.of(tail.ceiling)
    later, after = _cycle(chain, w, tail.period)
    if 0 <= tail.decay < 1 and after <= w and following - u * tail.decay <= w * (1 - tail.decay):
        return max(near, later), later
    return None


def _cycle(chain: Chain, u: Vector, period: int) -> tuple[Fraction, Vector]:
    """Return the largest d0 . B^j u for j < `period`, and B^period u."""
    largest = chain.value(u)
    for _ in range(period - 1):
        u = chain.backup(u)
        largest = max(largest, chain.value(u))
    return largest, chain.backup(u)


def waiting_limit(chain: Chain, u: Vector, wait: Wait) -> Fraction:
    """Return a value that the steps come arbitrarily close to, or pass.

    If M is the matrix of one cycle of waiting, u_(H+kp) >= M^k u_H. The running means of M^k u_H tend to
    z = u_H - (I - M) y, for any y with (I - M)^2 y = (I - M) u_H, and a supremum is at least a mean.
    """
    n, actions = chain.size, range(chain.dynamics.actions)
    moves, bottom = chain.matrix(
        np.array([[a in chosen for a in actions] for chosen in rule]) for rule in wait.rules
    )
    chain.pay_for_matrix(2 * bottom.bit_length(), solving=True)
    change = -moves
    for s in range(n):
        change[s, s] += bottom
    sides = zip((change * change).tolist(), (change * u.column()).tolist(), strict=True)
    echelon, divisor, rank = fmpz_mat([left + right for left, right in sides]).rref()
    y = fmpz_mat(n, 1)
    for row in echelon.tolist()[:rank]:
        y[next(s for s in range(n) if row[s]), 0] = row[n]
    limit = Vector.of_column(fmpq_mat(u.column() * divisor - change * y) / divisor, u.bottom)
    return _cycle(chain, limit, len(wait.rules))[0]


def first_step_at(chain: Chain, u: Vector, tail: Tail, bound: Fraction) -> int | None:
    """Return the first step from H on whose value equals `bound`, that of a sound tail, if any does.

    An entry of u_h meets the ceiling just when an action that is best for the ceiling leads only to entries
    that met it a step before. That is a map on sets of states, so it repeats.
    """
    step, start = tail.step, u
    for _ in range(tail.period):
        if chain.value(u) == bound:
            return step
        step, u = step + 1, chain.backup(u)
    if tail.decay or (tail.period and tail.ceiling is None):
        return None  # Each later value is held below the bound by one that was just seen.
    ceilings = [Vector.of(tail.ceiling if tail.period and tail.ceiling else [start.peak()] * chain.size)]
    masks: list[Array] = []
    for _ in range(max(tail.period, 1)):
        following, mask = chain.best_actions(ceilings[-1])
        ceilings.append(following)
        masks.append(mask)
    high_enough = [chain.value(w) == bound for w in ceilings]
    unchanged = (ceilings[-1] - ceilings[0]).tops == 0
    P, elsewhere = chain.dynamics.P, chain.dynamics.d0.floats == 0
    tight, seen = (u - ceilings[0]).tops == 0, set()
    for cycle in count():
        if tight.tobytes() in seen:
            break
        seen.add(tight.tobytes())
        for phase, mask in enumerate(masks):
            chain.budget.spend(chain.step_cost(0))
            if high_enough[phase] and (tight | elsewhere).all():
                return step + cycle * len(masks) + phase
            tight = (mask & np.logical_and.reduceat(tight[P.columns], P.starts[:-1]).reshape(mask.shape)).any(
                axis=1
            )
        tight &= unchanged
    return None
