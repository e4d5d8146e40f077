"""Finding exact tails and waiting policies. `tails` checks each, so a poor proposal costs only width."""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np
from flint import fmpz_mat

from fqi_verify.coverage.backups.chain import Chain, Vector
from fqi_verify.coverage.evidence import Tail, Wait
from fqi_verify.mdp.numbers import Array

MATRIX_STATES = 600
_CEILING_STATES = 300


def propose(chain: Chain, u: Vector, step: int, period: int) -> Iterator[Tail | Wait]:
    """Yield candidates for u = u_step, the cheapest and most general first."""
    yield _waiting(step, _best_masks(chain, u, [None] * period))
    if chain.size > _CEILING_STATES:
        return
    second = chain.backup(u, period)
    ceiling = least_ceiling(chain, second, period)
    yield Tail(step, period, ceiling.fractions())
    keeping = _best_masks(chain, ceiling, [None] * period)
    # The actions that look best now may throw away what the ceiling promises, or never set out to get it.
    yield _waiting(step, keeping)
    if not all(mask.all() for mask in keeping):
        yield _waiting(step, _best_masks(chain, u, list(keeping)))
    # Once one mode is left, u moves along a line by a constant ratio, however slowly, and its end is known.
    move = (second - u).norm()
    decay = (chain.backup(second, period) - second).norm() / move if move else Fraction(0)
    if 0 < decay < 1:
        end = ((second - u * decay) * (1 / (1 - decay))).reduced()
        ceiling = least_ceiling(chain, Vector(np.maximum(end.tops, 0), end.bottom), period)
        yield Tail(step, period, ceiling.fractions(), decay)


def least_ceiling(chain: Chain, floor: Vector, period: int) -> Vector:
    """Return the least w >= floor with B^period w <= w: the value of stopping at will, by policy iteration.

    A state goes on only for a strict gain, so no policy met goes on for ever, and each system is regular.
    """
    n, w = chain.size, floor
    system, stops = np.eye(n, dtype=object).tolist(), floor.tops.tolist()
    while True:
        following, masks = w, []
        for _ in range(period):
            following, mask = chain.best_actions(following)
            masks.append(np.arange(mask.shape[1]) == mask.argmax(axis=1)[:, None])
        gaining = np.flatnonzero((following - w).tops > 0).tolist()
        if not gaining:
            return w
        moves, bottom = chain.matrix(masks)
        chain.pay_for_matrix(bottom.bit_length() + floor.bottom.bit_length() // n, solving=True)
        rows = (-moves).tolist()
        for s in gaining:
            system[s], stops[s] = rows[s], 0
            system[s][s] += bottom
        w = Vector.of_column(fmpz_mat(system).solve(fmpz_mat(n, 1, stops)), floor.bottom)


def _best_masks(chain: Chain, u: Vector, allowed: list[Array | None]) -> list[Array]:
    masks = []
    for among in allowed:
        u, mask = chain.best_actions(u, among)
        masks.append(mask)
    return masks


def _waiting(step: int, masks: list[Array]) -> Wait:
    rules = [[tuple(a for a, taken in enumerate(row) if taken) for row in mask.tolist()] for mask in masks]
    return Wait(step, tuple(tuple(rule) for rule in rules))
