"""The compiled inner loops. Each call is short and releases the interpreter, for threads and Ctrl-C."""

from collections.abc import Callable
from typing import Any, cast

import numba
import numpy as np

from fqi_verify.coverage.backups.lanes import add, add_multiple, flushed, larger, load, store, zero
from fqi_verify.mdp.numbers import Array

NEGLIGIBLE = 2.0**-950
"""More than a sum of doubles can lose to underflow."""

SUM_LENGTH = 256
"""d0 . u is summed in runs of this length, so that few roundings touch any one term."""


def _compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    try:
        return cast(Callable[..., Any], numba.njit(function, nogil=True, cache=True, error_model="numpy"))
    except RuntimeError:  # No directory for the cache is writable.
        return cast(Callable[..., Any], numba.njit(function, nogil=True, error_model="numpy"))


@_compiled
def widen(
    starts: Array, sources: Array, order: Array, seen: Array, sizes: Array, done: int, size: int
) -> int:
    """For each of `len(sizes)` steps, add the predecessors of the first `size` states in `order` to it.

    The first `done` states have had theirs added. Returns the new `done`; `sizes` gets the size after each
    step.
    """
    for step in range(len(sizes)):
        end = size
        for i in range(done, end):
            for k in range(starts[order[i]], starts[order[i] + 1]):
                if not seen[sources[k]]:
                    seen[sources[k]] = True
                    order[size] = sources[k]
                    size += 1
        done = end
        sizes[step] = size
    return done


@_compiled
def induct(
    starts: Array,
    columns: Array,
    chances: Array,
    actions: int,
    d0: Array,
    negligible: float,
    order: Array,
    sizes: Array,
    u: Array,
    spare: Array,
    values: Array,
    peaks: Array,
) -> None:
    """Apply B once for each entry of `sizes`, on that many states of `order`. The buffers take turns.

    `values` gets d0 . u, and `peaks` the largest entry of u. An entry below `negligible` becomes 0, which
    keeps slow subnormal numbers away.
    """
    one = np.uint64(1)
    for step in range(len(sizes)):
        value, run, peak = zero(u), zero(u), zero(u)
        for i in range(sizes[step]):
            state = order[i]
            row = np.uint64(state * actions)
            k = np.uint64(starts[row])
            best = zero(u)
            for _ in range(actions):
                row += one
                end = np.uint64(starts[row])
                mean = zero(u)
                while k < end:
                    mean = add_multiple(mean, chances[k], load(u, columns[k]))
                    k += one
                best = larger(best, mean)
            best = flushed(best, negligible)
            store(spare, state, best)
            run = add_multiple(run, d0[state], best)
            if (i + 1) & (SUM_LENGTH - 1) == 0:
                value, run = add(value, run), zero(u)
            peak = larger(peak, best)
        store(values, step, add(value, run))
        store(peaks, step, peak)
        u, spare = spare, u


@_compiled
def relax(
    starts: Array,
    columns: Array,
    chances: Array,
    actions: int,
    w: Array,
    backwards: bool,
    rounding: float,
    error: float,
    raising: bool,
) -> bool:
    """Move each w[j, s] in place to (B w[j - 1])(s), upwards only or downwards only. Tell whether any moved.

    The backup is rounded up if `rounding` is 1 and down if it is -1. It is computed from differences and kept
    between the least and the largest successor, so it is exact where w is constant: that is what lets the
    tight inequality B w <= w be met in floats. With one phase, a state's chance of staying put is solved for.
    """
    period, size = w.shape
    moved = False
    for phase in range(period):
        source = w[phase - 1 if phase else period - 1]
        for i in range(size):
            state = size - 1 - i if backwards else i
            own, best = w[phase, state], 0.0
            for row in range(state * actions, (state + 1) * actions):
                gain, spread, mass, least, most = 0.0, 0.0, 0.0, np.inf, -np.inf
                for k in range(starts[row], starts[row + 1]):
                    if period > 1 or columns[k] != state:
                        other = source[columns[k]]
                        gain += chances[k] * (other - own)
                        spread += chances[k] * abs(other - own)
                        mass += chances[k]
                        least, most = min(least, other), max(most, other)
                mean = own
                if most >= least:
                    gain += rounding * (error * spread + NEGLIGIBLE)
                    mean = own + gain / mass
                    # Rounding to nearest keeps the side of `own`; one more unit keeps the side of the truth.
                    if gain != 0 and (gain > 0) == raising:
                        mean += rounding * abs(mean) * 2.0**-51
                        mean = max(mean, own) if raising else min(mean, own)
                    mean = min(max(mean, least), most)
                best = max(best, mean)
            if best > own if raising else best < own:
                w[phase, state] = best
                moved = True
    return moved
