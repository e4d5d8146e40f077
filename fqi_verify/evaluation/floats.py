"""A batch of instances in floating point, for search. It only ever proposes: exact replay decides.

A truth value is a slack to climb on. Tolerances are relative, so that tiny probabilities compare properly.
That works because a sum which cancels to rounding error is set to 0, so zeros stay exact.
"""

from collections.abc import Mapping
from fractions import Fraction
from functools import cache, lru_cache
from itertools import islice
from math import lgamma
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fqi_verify.evaluation.chances.outcomes import Paths, Space
from fqi_verify.evaluation.meanings import matrices
from fqi_verify.evaluation.meanings.admissible import backward_induction
from fqi_verify.evaluation.numbers.arithmetic import Arithmetic, Array, Undecided, signs
from fqi_verify.evaluation.tabulation import shape_of, stored, tabulated
from fqi_verify.evaluation.walk import Walk
from fqi_verify.kernel import REAL, Sort, Term, Var
from fqi_verify.language.denoting.experiment import Experiment

TOLERANCE = 1e-9  # of a comparison
_CANCELLED = 1e-11
_CALL, _NODE = 800, 6000  # what a call to numpy and the walk round an operation cost, in array elements
_DOUBLINGS = 14  # of the number of steps, in the search for a limit


@lru_cache(maxsize=4096)
def _constant(top: int, bottom: int) -> Array:
    try:
        return np.array([top / bottom])
    except OverflowError:
        return np.array([np.nan])


@cache
def _log_factorials(most: int) -> Array:
    return np.array([lgamma(n + 1) for n in range(most + 1)])


def _decided(slack: Array) -> Array:
    slack[slack != slack] = 0
    return slack


class FloatArithmetic(Arithmetic):
    max_cells = 2_000_000
    max_work = 50_000_000
    max_outcomes = 60_000
    is_approximate = True

    def __init__(self) -> None:
        self.work = 0

    def _counted(self, x: Array, passes: int = 1) -> Array:
        self.work += passes * (x.size + _CALL) + _NODE
        return x

    def constant(self, value: Fraction) -> Array:
        return _constant(value.numerator, value.denominator)

    def integers(self, x: Array) -> Array:
        return x.astype(float)

    def add(self, x: Array, y: Array) -> Array:
        result: Array = x + y
        result *= np.abs(result) > _CANCELLED * np.abs(x if x.size < y.size else y)
        return self._counted(result, 5)

    def total(self, x: Array) -> Array:
        if len(x) < 3:
            return self.add(*x) if len(x) == 2 else np.asarray(x[0])
        result: Array = self._counted(x, 2).sum(0)
        if not x.min() >= 0:
            result *= np.abs(result) > _CANCELLED * x.max(0)
        return result

    def mul(self, x: Array, y: Array) -> Array:
        return self._counted(x * y)

    def power(self, x: Array, y: Array) -> Array:
        if y.size == 1 and y.flat[0] == 2:
            return self.mul(x, x)
        whole = np.round(y)
        y = np.where(np.abs(y - whole) <= TOLERANCE * np.abs(whole), whole, y)
        is_open = ((x == 0) & (y < 0)) | ((x < 0) & (y != whole) & (y == y))
        return self._counted(np.where(is_open, 0.0, x**y), 20)

    def inverse(self, x: Array) -> Array:
        return self._counted(np.where(x == 0, 0.0, 1 / x), 4)

    def abs(self, x: Array) -> Array:
        return self._counted(np.abs(x))

    def sqrt(self, x: Array) -> Array:
        return self._counted(np.sqrt(np.maximum(x, 0)), 3)

    def exp(self, x: Array) -> Array:
        return self._counted(np.exp(x), 5)

    def log(self, x: Array) -> Array:
        return self._counted(np.log(np.where((x <= 0) | (np.abs(x - 1) < 1e-14), 1.0, x)), 10)

    def largest(self, x: Array) -> Array:
        return np.asarray(self._counted(x).max(0))

    def le(self, x: Array, y: Array) -> Array:
        size = self._counted(np.abs(x) + np.abs(y), 10)
        return _decided(np.where(size == 0, 1.0, np.minimum((y - x) / size + TOLERANCE, 1.0)))

    def is_nonnegative(self, x: Array) -> Array:
        return _decided(self._counted(np.where(x == 0, 1.0, x / (1 + np.abs(x))), 8))

    def eq(self, x: Array, y: Array) -> Array:
        gap, size = self._counted(np.abs(x - y), 12), np.abs(x) + np.abs(y)
        return _decided(np.where((gap <= TOLERANCE * size) & (size < np.inf), 1.0, -gap / size))

    def floor(self, x: Array) -> Array:
        return np.asarray(np.floor(x + TOLERANCE))

    def is_natural(self, x: Array) -> Array:
        return np.asarray(signs((np.abs(x - np.round(x)) <= TOLERANCE) & (x > -0.5)) * np.isfinite(x))

    def where(self, truth: Array, x: Array, y: Array) -> Array:
        return self.blur(self._counted(np.where(truth > 0, x, y), 6), truth != 0)

    def blur(self, x: Array, known: Array) -> Array:
        return x if known.all() else np.where(known, x, np.nan)

    def widen(self, x: Array, radius: Array) -> Array:
        return x

    def insist(self, known: Array) -> None:
        """One instance that has overflowed must not spoil its batch."""

    def multinomial(self, counts: Array, masses: Array) -> Array:
        draws = self._counted(counts, 25).sum(0)
        # Only a law with one outcome has more draws than the table is long, and there the factorials cancel.
        table = _log_factorials(min(1 << int(draws.max()).bit_length(), self.max_outcomes))
        logs = counts * np.maximum(np.log(masses), -1e300) - table.take(counts, mode="clip")
        return np.asarray(np.exp(logs.sum(0) + table.take(draws, mode="clip")))

    def inversion(self, M: Array) -> tuple[Array, Array]:
        return matrices.invert_floats(self._counted(M, 60))

    def least_eigenvalue(self, M: Array) -> Array:
        return matrices.least_of_floats(self._counted(M, 100))

    def peak(self, P: Array, start: Array, g: Array) -> tuple[Array, Array]:
        """The best of the first steps, and of policies that first follow one stationary rule for long."""
        best = np.array([-np.inf])
        for u in islice(backward_induction(self, P, g), 2 * len(P) + 8):
            best = np.maximum(best, (start * u).sum(0))
        if (self.le(u.max(0), best) > 0).all():
            return best, np.ones(1)
        rule = (P * u).sum(2).argmax(1)
        M = (P * (rule[:, None] == np.arange(P.shape[1]).reshape(-1, *[1] * (u.ndim - 1)))[:, :, None]).sum(1)
        top = best
        for _ in range(_DOUBLINGS):
            M = self._counted(np.einsum("ij...,jk...->ik...", M, M), 2 * len(M) + 4)
            top = np.maximum(top, np.einsum("i...,ij...,j...->...", start, M, u))
        attained = top - best <= _CANCELLED * np.abs(best)
        return np.where(attained, best, top), signs(attained)


class Floats:
    """Many instances of the same sizes. Each array has one axis for each argument, and then the batch."""

    def __init__(self, sizes: Mapping[Sort, int], values: Mapping[Var, ArrayLike]) -> None:
        self._arithmetic = FloatArithmetic()
        self._walk = Walk(self._arithmetic, sizes, {})
        for variable, value in values.items():
            self.assign(variable, value)

    @property
    def work(self) -> int:
        """A count of the array elements handled so far, which follows the CPU time and is repeatable."""
        return self._arithmetic.work

    def limit_steps(self, most: int) -> None:
        """Leave undecided what takes more steps, since a batch is as slow as its longest recursion."""
        self._arithmetic.max_steps = most

    def assign(self, variable: Var, value: ArrayLike) -> None:
        data = stored(variable, value, lambda x: np.asarray(x, float, order="C"), batched=True)
        self._walk.assign(variable, data)

    def draw(self, experiment: Experiment, **how: Any) -> Paths:
        """Make the draws, once every other variable has its value. `how` is as for a `Space`."""
        with np.errstate(all="ignore"):
            paths = Space.of(experiment, self._walk, **how).build(self._walk)
        self._arithmetic.work += paths.work
        return paths

    def value(self, t: Term, length: int = 1) -> Array:
        """The value of `t`, with NaN where it is undecided. A real argument runs from 0 to length - 1."""
        self._walk.work = 0
        try:
            with np.errstate(all="ignore"):
                return tabulated(self._walk, t, length)
        except Undecided:
            return np.full(shape_of(self._walk, t.sort, length), np.nan if t.sort.result == REAL else 0)

    def slack(self, formula: Term) -> Array:
        """From -1 to 1 for each instance: positive where the formula holds, and 0 where it is undecided."""
        return self.value(formula)
