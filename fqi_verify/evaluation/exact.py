"""One instance in exact and interval arithmetic, for replay. What it decides is certain."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, lru_cache, partial
from math import comb, isqrt
from numbers import Rational
from typing import Any

import numpy as np
from flint import ctx, fmpq, fmpz

from fqi_verify.evaluation.chances import events, tails, unions
from fqi_verify.evaluation.chances.outcomes import Paths, Space
from fqi_verify.evaluation.meanings import matrices
from fqi_verify.evaluation.numbers import reals
from fqi_verify.evaluation.numbers.algebraic import Algebraic
from fqi_verify.evaluation.numbers.arithmetic import Arithmetic, Array, Undecided
from fqi_verify.evaluation.numbers.forms import Forms
from fqi_verify.evaluation.numbers.palettes import Shared
from fqi_verify.evaluation.numbers.reals import Real
from fqi_verify.evaluation.tabulation import shape_of, stored, tabulated
from fqi_verify.evaluation.walk import Walk
from fqi_verify.kernel import BOOL, REAL, Sort, Term, Var
from fqi_verify.language.denoting.experiment import Experiment

_TAIL_TRIES = 8000
_MOST_OUTCOMES = 60_000  # of a sample, that are summed in full
_MOST_CELLS = 5_000_000
_MAX_EXPONENT = 1 << 20  # of an endpoint that is handed out as a fraction


@dataclass(frozen=True)
class Interval:
    """A number that is known to lie from `lower` to `upper`."""

    lower: Fraction
    upper: Fraction

    def __float__(self) -> float:
        return float((self.lower + self.upper) / 2)


def _each(f: Callable[..., Any], arity: int) -> Any:
    return np.frompyfunc(f, arity, 1)


def _shared(f: Callable[..., Any], arity: int) -> Any:
    return Shared.of(f, arity)


def _floats(f: Callable[..., float], arity: int) -> Any:
    return Shared.of(f, arity, float)


def _rational(x: object) -> Any:
    if not isinstance(x, (int, Fraction, Rational)):
        raise ValueError(f"{x!r} is not an exact number")
    return _ratio(int(x.numerator), int(x.denominator))


_ratio = lru_cache(maxsize=256)(fmpq)  # A palette is quick to find where equal numbers are one object.


def _fraction(x: Any) -> Fraction:
    return Fraction(int(x.p), int(x.q))


def _choose(truth: float, x: Real, y: Real) -> Real:
    return x if truth > 0 else y if truth < 0 else reals.hull(x, y)


def _widen(x: Real, radius: Real) -> Real:
    return reals.add(x, reals.hull(reals.mul(-reals.ONE, radius), radius))


@lru_cache(maxsize=256)
def _peak(P: Any, start: Any, g: Any) -> tuple[Fraction, Fraction, bool | None]:
    from fqi_verify.coverage import exact_peak

    least = min(map(min, g))
    if all(x == least for row in g for x in row):
        return least, least, True
    lower, upper, attained = exact_peak(P, start, [[x - least for x in row] for row in g])
    return lower + least, upper + least, attained


def _is_law(masses: list[Real]) -> bool:
    return all(type(x) is fmpq and x >= 0 for x in masses) and sum(masses) == 1


def _nested(data: Any) -> Any:
    return tuple(map(_nested, data)) if isinstance(data, np.ndarray) else data


class ExactArithmetic(Arithmetic):
    max_cells = 600_000
    max_work = 4_000_000

    add, mul, power = _shared(reals.add, 2), _shared(reals.mul, 2), _shared(reals.power, 2)
    inverse, abs, sqrt = _shared(reals.inverse, 1), _shared(reals.absolute, 1), _shared(reals.sqrt, 1)
    exp, log, integers = _each(reals.exp, 1), _each(reals.log, 1), _each(fmpq, 1)
    le, eq = _floats(reals.le, 2), _floats(reals.equal, 2)
    floor, is_natural = _floats(reals.floor, 1), _floats(reals.is_natural, 1)
    where, widen = _each(_choose, 3), _each(_widen, 2)
    _larger = _shared(reals.larger, 2)

    def __init__(self, max_outcomes: int) -> None:
        self.max_outcomes, self.summed_in_part = max_outcomes, False
        self.is_bound_only = False  # of some probability, whatever the attempt
        self._algebraic = Algebraic()

    def make_room(self, cells: int) -> None:
        """Allow for the product of two tables of this size. The limit on distinct numbers still holds."""
        room = min(isqrt(cells**3), _MOST_CELLS)
        self.max_cells, self.max_work = max(self.max_cells, room), max(self.max_work, 25 * room)

    def constant(self, value: Fraction) -> Array:
        return np.array([fmpq(value.numerator, value.denominator)], object)

    def total(self, x: Array) -> Array:
        return np.asarray(self.add.reduce(x, 0))

    def largest(self, x: Array) -> Array:
        return np.asarray(self._larger.reduce(x, 0))

    def blur(self, x: Array, known: Array) -> Array:
        return x if known.all() else np.where(known, x, np.array([None]))

    def multinomial(self, counts: Array, masses: Array) -> Array:
        """A product of binomial coefficients, so that the many draws of a certain outcome cost nothing."""
        binomial = _each(lambda n, k: fmpq(fmpz.bin_uiui(n, min(k, n - k))), 2)
        factors = self.mul(binomial(counts.cumsum(0), counts), self.power(masses, self.integers(counts)))
        return np.asarray(self.mul.reduce(factors, 0))

    def probability(self, n: int, masses: Array, holds: Callable[[Array], Array]) -> Array:
        law = list(masses)
        if len(law) > tails.MAX_SUPPORT or not _is_law(law) or not all(law):
            return super().probability(n, masses, holds)
        self.summed_in_part = True
        self.is_bound_only |= comb(n + len(law) - 1, n) > _MOST_OUTCOMES
        # Under binders there is one event for each of their values. Its axes are those of any one answer.
        result = np.full(holds(np.array([[n]] + [[0]] * (len(law) - 1))).shape[1:], None)
        tries = min(self.max_outcomes // 2, _TAIL_TRIES)
        for cell in np.ndindex(result.shape):
            event = partial(lambda at, counts: holds(counts)[(slice(None), *at)], cell)
            result[cell] = tails.probability(n, law, event, tries)
        return result

    def union(self, walk: Any, event: Term, law: Array, n: Array) -> Array:
        [size], masses = n, law.ravel().tolist()
        if reals.is_natural(size) <= 0 or type(size) is not fmpq or size < 1 or not _is_law(masses):
            return super().union(walk, event, law, n)
        self.summed_in_part = self.is_bound_only = True
        sure = {True: reals.ZERO, False: reals.ZERO}
        for holds in sure:
            for family in events.implying(event, holds=holds):
                with suppress(Undecided):
                    sure[holds] = max(sure[holds], unions.at_least(walk, family, law, int(size.p)))
        return np.array([reals.hull(sure[True], 1 - sure[False])], object)

    def inversion(self, M: Array) -> tuple[Array, Array] | None:
        return matrices.invert_rationals(M)

    def least_eigenvalue(self, M: Array) -> Array:
        return matrices.least_of_reals(self._algebraic, M)

    def peak(self, P: Array, start: Array, g: Array) -> tuple[Array, Array]:
        shape = np.broadcast_shapes(P.shape[3:], start.shape[1:], g.shape[2:])
        top, attained = np.full(shape, None), np.zeros(shape)
        for cell in np.ndindex(shape):
            *model, here = (
                _each(_exported, 1)(np.broadcast_to(x, x.shape[:rank] + shape)[(..., *cell)])
                for x, rank in ((P, 3), (start, 1), (g, 2))
            )
            if not all(type(x) is Fraction for part in model for x in part.flat) or None in here:
                continue
            # The supremum grows with g, so the ends of g's intervals enclose it.
            low, high = (
                _peak(*map(_nested, model), _nested(_each(lambda x, end=end: getattr(x, end, x), 1)(here)))
                for end in ("lower", "upper")
            )
            top[cell] = reals.hull(_rational(low[0]), _rational(high[1]))
            if all(type(x) is Fraction for x in here.flat):
                attained[cell] = {True: 1, False: -1, None: 0}[low[2]]
        return top, attained


class CancellingArithmetic(ExactArithmetic):
    """Slower, but it sees identities between irrational numbers."""

    def __init__(self, max_outcomes: int) -> None:
        super().__init__(max_outcomes)
        forms, roots = Forms(), self._algebraic
        self.add, self.mul = _each(partial(roots.add, forms.add), 2), _each(partial(roots.mul, forms.mul), 2)
        self.inverse = _each(partial(roots.inverse, forms.inverse), 1)
        # Equal arguments must give one object, to be one unknown of the forms.
        self.abs, self.sqrt, self.exp, self.log = (
            _each(cache(f), 1)
            for f in (reals.absolute, partial(roots.sqrt, reals.sqrt), reals.exp, reals.log)
        )
        self.power = _each(cache(partial(roots.power, reals.power)), 2)


# Each attempt at what is undecided: its bits of precision, and its arithmetic.
_ATTEMPTS: tuple[tuple[int, Callable[[], ExactArithmetic]], ...] = (
    (192, partial(ExactArithmetic, 3000)),
    (768, partial(CancellingArithmetic, _MOST_OUTCOMES)),
    (3072, partial(CancellingArithmetic, 3000)),
)


def _endpoint(end: Any, outward: int) -> Fraction | None:
    mantissa, exponent = map(int, end.man_exp())
    if exponent < -_MAX_EXPONENT:
        return Fraction(outward, 1 << (_MAX_EXPONENT // 2)) if mantissa * outward > 0 else Fraction(0)
    return None if exponent > _MAX_EXPONENT else mantissa * Fraction(2) ** exponent


def _exported(x: Real) -> Fraction | Interval | None:
    if x is None or type(x) is fmpq:
        return None if x is None else _fraction(x)
    ends = reals.enclosed(x)
    lower, upper = _endpoint(ends.low, -1), _endpoint(ends.high, 1)
    return None if lower is None or upper is None else Interval(lower, upper)


def _is_sharp(x: object) -> bool:
    if isinstance(x, Interval):
        return (x.upper - x.lower) * 10**20 <= abs(x.upper)
    return x is not None


class Exact:
    """One instance. Each value is an int or a Fraction, or nested lists of them, with no axis for a batch."""

    def __init__(self, sizes: Mapping[Sort, int], values: Mapping[Var, object]) -> None:
        self._arithmetics = [_ATTEMPTS[0][1]()]
        self._walks = [Walk(self._arithmetics[0], sizes, {})]
        self._space: Space | None = None
        for variable, value in values.items():
            self.assign(variable, value)

    def assign(self, variable: Var, value: object) -> None:
        data = stored(variable, value, _each(_rational, 1), batched=False)
        self._arithmetics[0].make_room(data.size)
        for walk in self._walks:
            walk.assign(variable, data)

    def draw(self, experiment: Experiment, **how: Any) -> Paths:
        """Make the draws, once every other variable has its value. `how` is as for a `Space`."""
        del self._walks[1:], self._arithmetics[1:]
        self._space = Space.of(experiment, self._walks[0], **how)
        with ctx.workprec(_ATTEMPTS[0][0]), np.errstate(all="ignore"):
            self._paths = self._space.build(self._walks[0])
        return self._paths

    def truth(self, formula: Term) -> bool | None:
        """True or False if that is certain, and otherwise None."""
        truth: bool | None = self.value(formula)
        return truth

    def value(self, t: Term, length: int = 1, *, is_rough: bool = False) -> Any:
        """Nested lists of Fraction, Interval, or None for undecided. A real argument is below `length`.

        If it `is_rough`, a probability that can only be bounded gets no more work than has been spent on it.
        """
        best = np.full(shape_of(self._walks[0], t.sort, length), None)
        for attempt, data in self._attempts(t, length):
            best = _each(_sharper, 2)(best, data)
            is_spent = is_rough and attempt is self._arithmetics[-1] and attempt.is_bound_only
            if all(_is_sharp(x) or (is_spent and x is not None) for x in best.flat):
                break
        return best.tolist()[0] if best.ndim == 1 else best[..., 0].tolist()

    def _attempts(self, t: Term, length: int) -> Iterator[tuple[ExactArithmetic, Array]]:
        export = {REAL: _exported, BOOL: lambda truth: truth > 0 if truth else None}.get(t.sort.result, int)
        for attempt, (bits, arithmetic) in enumerate(_ATTEMPTS):
            if attempt == len(self._walks):
                self._arithmetics.append(arithmetic())
                self._walks.append(Walk(self._arithmetics[-1], self._walks[0].sizes, self._walks[0].values))
                if self._space and self._paths.is_irrational:  # the masses are as precise as this attempt
                    with ctx.workprec(bits), np.errstate(all="ignore"):
                        if len(self._space.build(self._walks[-1]).mass) != len(self._paths.mass):
                            del self._walks[-1], self._arithmetics[-1]
                            return
            walk = self._walks[attempt]
            walk.work = 0
            try:
                with ctx.workprec(bits), np.errstate(all="ignore"):
                    data = _each(export, 1)(tabulated(walk, t, length))
            except Undecided:
                pass
            else:
                yield self._arithmetics[attempt], data
            # The last attempt has more bits only, which add nothing to a partial sum.
            if walk.work > walk.arithmetic.max_work or (
                attempt and self._arithmetics[attempt].summed_in_part
            ):
                return


def _sharper(old: Any, new: Any) -> Any:
    if isinstance(old, Interval) and isinstance(new, Interval):
        return Interval(max(old.lower, new.lower), min(old.upper, new.upper))
    return new if old is None or (isinstance(old, Interval) and new is not None) else old
