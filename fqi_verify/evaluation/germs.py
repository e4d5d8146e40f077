"""Instances whose numbers are functions of a natural number t. What is decided holds for all large t.

A number is a quotient of polynomials in t, log t, and factors of which only this is known: each tends to a
positive number. An arbitrary positive constant is such a factor, and so is what a root, a logarithm or an
exponential leaves once its order is taken out. A sign is known if the terms of the highest order agree on it.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, reduce
from typing import Any, TypeAlias

import numpy as np
from flint import fmpq, fmpq_mpoly_ctx

from fqi_verify.evaluation.chances.outcomes import History, Space
from fqi_verify.evaluation.numbers import reals
from fqi_verify.evaluation.numbers.arithmetic import Arithmetic, Array, Undecided
from fqi_verify.evaluation.tabulation import stored, tabulated
from fqi_verify.evaluation.walk import Walk
from fqi_verify.kernel import Sort, Term, Var
from fqi_verify.language.denoting.experiment import Experiment

Powers: TypeAlias = Mapping[int, Fraction]  # a sum of multiples of powers of t

MAX_FACTORS, MAX_TERMS, MAX_POWER = 30, 600, 40

_RING = fmpq_mpoly_ctx.get(("x", 2 + MAX_FACTORS), "lex")
_T, _LOG_T, *_FACTORS = _RING.gens()


@dataclass(frozen=True)
class Germ:
    top: Any
    bottom: Any

    def __hash__(self) -> int:
        return hash((str(self.top), str(self.bottom)))

    @property
    def rational(self) -> Any:
        """The number itself, if it is a constant."""
        if not (self.top.is_constant() and self.bottom.is_constant()):
            return None
        return self.top.leading_coefficient() if len(self.top) else reals.ZERO


Number: TypeAlias = Germ | None  # None for one of which nothing is known


def _quotient(top: Any, bottom: Any = 1) -> Number:
    top, bottom = top + 0 * _T, bottom + 0 * _T
    common = top.gcd(bottom)
    common *= (bottom / common).leading_coefficient()
    top, bottom = top / common, bottom / common
    return Germ(top, bottom) if len(top) + len(bottom) <= MAX_TERMS else None


def _add(x: Number, y: Number) -> Number:
    return x and y and _quotient(x.top * y.bottom + y.top * x.bottom, x.bottom * y.bottom)


def _mul(*xs: Number) -> Number:
    return reduce(lambda x, y: x and y and _quotient(x.top * y.top, x.bottom * y.bottom), xs)


def _sub(x: Number, y: Number) -> Number:
    return _add(x, _mul(_quotient(-1), y))


def _leading(x: Number) -> tuple[int, tuple[int, int]] | None:
    """The sign, and the powers of t and of log t in the order."""
    if x is None or x.top.is_zero():
        return None if x is None else (0, (0, 0))
    sign, order = 1, np.zeros(2, int)
    for p, side in ((x.top, 1), (x.bottom, -1)):
        highest = p.monoms()[0][:2]
        signs = {1 if c > 0 else -1 for powers, c in p.terms() if powers[:2] == highest}
        if len(signs) > 1:
            return None
        sign, order = sign * signs.pop(), order + side * np.array([int(n) for n in highest])
    return sign, (int(order[0]), int(order[1]))


def _sign(x: Number) -> int | None:
    return leading[0] if (leading := _leading(x)) else None


def _is_small(x: Number) -> bool:
    return (leading := _leading(x)) is not None and leading[1] < (0, 0)


def _inverse(x: Number) -> Number:
    return None if x is None or _sign(x) is None else x if x.top.is_zero() else _quotient(x.bottom, x.top)


def _monomial(base: Any, power: int) -> Number:
    return _quotient(base ** max(power, 0), base ** max(-power, 0))


def _truth(signs: set[int], x: Number, y: Number) -> float:
    """Whether the sign of y - x is one of these."""
    sign = _sign(_sub(y, x))
    return 0.0 if sign is None else 1.0 if sign in signs else -1.0


def _chosen(truth: float, x: Number, y: Number) -> Number:
    return x if truth > 0 else y if truth < 0 else None


def _floor(x: Number) -> float:
    return reals.floor(x and x.rational)


def _is_natural(x: Number) -> float:
    if x is None or x.rational is not None:
        return reals.is_natural(x.rational) if x else 0.0
    is_whole = x.bottom == 1 and all(c.q == 1 and not any(powers[1:]) for powers, c in x.top.terms())
    return 1.0 if is_whole and _sign(x) == 1 else -1.0 if _sign(x) == -1 else 0.0


def _each(f: Callable[..., Any], arity: int, dtype: type = object) -> Any:
    each = np.frompyfunc(f, arity, 1)
    return lambda *arrays: np.asarray(each(*arrays), dtype)


class GermArithmetic(Arithmetic):
    max_cells, max_work, max_outcomes = 5000, 40_000, 0

    def __init__(self) -> None:
        self._unused = list(_FACTORS)
        self._root, self._exp, self._log = cache(self._new_root), cache(self._new_exp), cache(self._new_log)
        self.add, self.mul, self.inverse = _each(_add, 2), _each(_mul, 2), _each(_inverse, 1)
        self.sqrt, self.exp, self.log = _each(self._root, 1), _each(self._exp, 1), _each(self._log, 1)
        self.power = _each(self._power, 2)

    add: Any = None
    mul: Any = None
    inverse: Any = None
    sqrt: Any = None
    exp: Any = None
    log: Any = None
    power: Any = None
    integers = staticmethod(_each(lambda n: _quotient(int(n)), 1))
    abs = staticmethod(_each(lambda x: None if _sign(x) is None else _mul(_quotient(_sign(x)), x), 1))
    le = staticmethod(_each(lambda x, y: _truth({0, 1}, x, y), 2, float))
    eq = staticmethod(_each(lambda x, y: _truth({0}, x, y), 2, float))
    floor, is_natural = staticmethod(_each(_floor, 1, float)), staticmethod(_each(_is_natural, 1, float))
    where = staticmethod(_each(_chosen, 3))
    blur = staticmethod(_each(lambda x, known: x if known else None, 2))
    widen = staticmethod(_each(lambda x, radius: x if _sign(radius) == 0 else None, 2))

    def factor(self) -> Number:
        return _quotient(self._unused.pop()) if self._unused else None

    def constant(self, value: Fraction) -> Array:
        return np.array([_quotient(fmpq(value.numerator, value.denominator))], object)

    def total(self, x: Array) -> Array:
        return np.asarray(reduce(self.add, x))

    def largest(self, x: Array) -> Array:
        return np.asarray(reduce(lambda a, b: self.where(self.le(a, b), b, a), x))

    def multinomial(self, counts: Array, masses: Array) -> Array:
        raise Undecided("a family has no samples")

    def peak(self, P: Array, start: Array, g: Array) -> tuple[Array, Array]:
        raise Undecided("a supremum over all steps is not found for a family")

    def _new_root(self, x: Number) -> Number:
        if x is None or (leading := _leading(x)) is None or any(n % 2 for n in leading[1]):
            return None
        if type(root := reals.sqrt(x.rational)) is fmpq or leading[0] < 0:
            return _quotient(root if leading[0] > 0 else 0)
        return _mul(self.factor(), _monomial(_T, leading[1][0] // 2), _monomial(_LOG_T, leading[1][1] // 2))

    def _new_exp(self, x: Number) -> Number:
        """1 + x + x**2 * (1/2 + ...) for a small x."""
        if _sign(x) == 0 or _is_small(x):
            return _add(_add(_quotient(1), x), _mul(self.factor(), x, x))
        return self.factor() if (leading := _leading(x)) and leading[1] == (0, 0) else None

    def _new_log(self, x: Number) -> Number:
        """d - d**2 / 2 + d**3 * (1/3 - ...) for a small d = x - 1."""
        d, leading = _sub(x, _quotient(1)), _leading(x)
        if leading is None or _sign(d) is None:
            return None
        if leading[0] <= 0 or _sign(d) == 0:
            return _quotient(0)
        if _is_small(d):
            return _add(_sub(d, _mul(_quotient(fmpq(1, 2)), d, d)), _mul(self.factor(), d, d, d))
        if leading[1] == (0, 0):
            return _mul(_quotient(_sign(d)), self.factor())
        return _mul(_quotient(leading[1][0] * _LOG_T), self.factor()) if leading[1][0] else None

    def _power(self, x: Number, y: Number) -> Number:
        n = y.rational if y else None
        if n is not None and n.q == 1 and abs(n) <= MAX_POWER:
            return _mul(_quotient(1), *[x if n > 0 else _inverse(x)] * abs(int(n)))
        if _sign(x) == 0 and _sign(y) == 1:
            return x
        return self._exp(_mul(y, self._log(x))) if _sign(x) == 1 else None


class Germs:
    """`values` are as for `Exact`. A number that is a key of `family` stands for that function of t.

    The `constants` are any positive numbers, and how large t must be may depend on them.
    """

    def __init__(
        self,
        sizes: Mapping[Sort, int],
        values: Mapping[Var, object],
        family: Mapping[Fraction, Powers],
        constants: list[Var],
    ) -> None:
        arithmetic = GermArithmetic()

        def germ(x: Fraction) -> Number:
            terms = (
                _mul(arithmetic.constant(c)[0], _monomial(_T, k)) for k, c in family.get(x, {0: x}).items()
            )
            return reduce(_add, terms, _quotient(0))

        data = {x: stored(x, value, _each(germ, 1), batched=False) for x, value in values.items()}
        self._walk = Walk(
            arithmetic, sizes, data | {c: np.array([arithmetic.factor()], object) for c in constants}
        )

    def draw(self, experiment: Experiment, cases: Mapping[History, int] | None) -> None:
        """Make the draws. Each weight must have one sign, and each loop one length, for all large t."""
        with np.errstate(all="ignore"):
            Space.of(experiment, self._walk, cases=cases).build(self._walk)

    def truth(self, formula: Term) -> bool | None:
        try:
            with np.errstate(all="ignore"):
                truth = tabulated(self._walk, formula, 1).flat[0]
        except Undecided:
            return None
        return bool(truth > 0) if truth else None
