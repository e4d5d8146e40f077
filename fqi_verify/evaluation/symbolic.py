"""One instance whose numbers are sympy expressions, for extremal families.

It gives closed forms, which are evidence that a constant is sharp. No verdict rests on it.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, lru_cache
from itertools import islice
from typing import Any

import numpy as np
import sympy

from fqi_verify.evaluation.meanings.admissible import backward_induction
from fqi_verify.evaluation.numbers.arithmetic import Arithmetic, Array, Undecided
from fqi_verify.evaluation.tabulation import stored, tabulated
from fqi_verify.evaluation.walk import Walk
from fqi_verify.kernel import BOOL, REAL, Sort, Term, Var

Expr = Any
Signs = frozenset[int]  # those that an expression may have

_ANY: Signs = frozenset([-1, 0, 1])
_PEAK_STEPS = 24


@dataclass(frozen=True)
class Regime:
    """The parameter lies strictly between `low` and `high`.

    With a `limit`, which is one of the two, a comparison need only hold near enough to that end.
    """

    parameter: Expr
    low: Expr = 0
    high: Expr = sympy.oo
    limit: Expr | None = None

    def __post_init__(self) -> None:
        if self.limit is not None and self.limit not in (self.low, self.high):
            raise ValueError("the limit of a parameter is one end of its range")

    def at(self, t: Expr) -> Expr:
        """The parameter as a function of t > 0. It covers the range, and nears the limit as t nears 0."""
        near, other = map(sympy.sympify, (self.low, self.high))
        if self.limit == self.high:
            near, other = other, near
        if near.is_finite and other.is_finite:
            return (near + other * t) / (1 + t)
        if near.is_finite:
            return near + sympy.sign(other) * t
        return (other if other.is_finite else -sympy.sign(near) * t) + sympy.sign(near) / t


def _assumed(x: Expr) -> Signs:
    """What sympy's assumptions say of the sign."""
    excluded = {-1: x.is_nonnegative, 0: x.is_nonzero, 1: x.is_nonpositive}
    return frozenset(sign for sign in _ANY if not excluded[sign])


def _of_polynomial(p: Expr, t: Expr, *, near: bool) -> Signs:
    """The signs of a polynomial in t, for all t > 0 or for those near 0."""
    poly = sympy.Poly(p, t)
    lowest = _assumed(poly.EC())
    if near:
        return _ANY if 0 in lowest else lowest
    if not poly.domain.is_Numerical or poly.domain.is_EX:
        return _assumed(sympy.factor(p))
    touches = False
    for factor, multiplicity in poly.terms_gcd()[1].sqf_list()[1]:
        if factor.count_roots(0):
            if multiplicity % 2:
                return _ANY
            touches = True
    return lowest | {0} if touches else lowest


@lru_cache(maxsize=20_000)
def _signs(x: Expr, regime: Regime | None) -> Signs:
    if x.is_Rational or regime is None or not x.has(regime.parameter):
        found = _assumed(x)
        return found if len(found) == 1 else found & _assumed(sympy.simplify(x))
    t, near = sympy.Dummy("t", positive=True), regime.limit is not None
    y = sympy.together(x.subs(regime.parameter, regime.at(t)))
    if y.is_rational_function(t):
        top, bottom = (_of_polynomial(p, t, near=near) for p in sympy.fraction(_cancelled(y)))
        return frozenset(a * b for a in top for b in bottom - {0})
    if len(found := _assumed(y)) > 1:
        found &= _assumed(y := sympy.factor(sympy.simplify(y)))
    if near and len(found) > 1:
        try:
            leading = _assumed(y.as_leading_term(t).subs(sympy.log(t), -1 / t))
        except (sympy.PoleError, NotImplementedError, ValueError):
            return found
        return found if 0 in leading else leading
    return found


@lru_cache(maxsize=20_000)
def _tidy(x: Expr) -> Expr:
    return x if x.is_Atom else _cancelled(x) if x.is_rational_function() else sympy.factor_terms(x)


def _cancelled(x: Expr) -> Expr:
    """With rational coefficients, a field of fractions does it several times as fast."""
    if x.free_symbols:
        with suppress(ValueError):
            return _field(*sympy.ordered(x.free_symbols))(x).as_expr()
    return sympy.cancel(x)


@cache
def _field(*unknowns: Expr) -> Any:
    return sympy.ZZ.frac_field(*unknowns).field


def _each(f: Callable[..., Any], *arrays: Array) -> Array:
    return np.asarray(np.frompyfunc(f, len(arrays), 1)(*arrays))


class SymbolicArithmetic(Arithmetic):
    max_cells = 20_000
    max_work = 200_000
    max_outcomes = 300

    def __init__(self, regime: Regime | None) -> None:
        self.regime = regime

    def _truth(self, x: Expr, wanted: set[int]) -> float:
        """Whether the sign of x is one of `wanted`."""
        signs = _signs(x, self.regime)
        return 1.0 if signs <= wanted else 0.0 if signs & wanted else -1.0

    def _is(self, x: Expr, wanted: set[int]) -> bool:
        if not (truth := self._truth(x, wanted)):
            raise Undecided(f"the sign of {x} is not the same throughout the regime, or is not known")
        return truth > 0

    def _plus_or_minus(self, x: Expr) -> int:
        """A factor that makes x non-negative."""
        return 1 if self._truth(x, {0, 1}) > 0 or not self._is(x, {-1, 0}) else -1

    def constant(self, value: Fraction) -> Array:
        return np.array([sympy.Rational(value.numerator, value.denominator)], object)

    def integers(self, x: Array) -> Array:
        return _each(sympy.Integer, x.astype(int))

    def add(self, x: Array, y: Array) -> Array:
        return _each(lambda a, b: _tidy(a + b) if a != 0 != b else a + b, x, y)

    def mul(self, x: Array, y: Array) -> Array:
        return np.asarray(x * y)

    def total(self, x: Array) -> Array:
        return _each(_tidy, x.sum(0))

    def power(self, x: Array, y: Array) -> Array:
        def one(base: Expr, exponent: Expr) -> Expr:
            if (exponent.is_integer and exponent.is_nonnegative) or self._is(base, {1}):
                return base**exponent
            if self._is(base, {0}):
                return sympy.Integer(self._is(exponent, {0}))
            if exponent.is_integer is None:
                raise Undecided(f"it is not known whether {exponent} is whole")
            return base**exponent if exponent.is_integer else sympy.S.Zero

        return _each(one, x, y)

    def inverse(self, x: Array) -> Array:
        return _each(lambda a: sympy.S.Zero if self._is(a, {0}) else 1 / a, x)

    def abs(self, x: Array) -> Array:
        return _each(lambda a: self._plus_or_minus(a) * a, x)

    def sqrt(self, x: Array) -> Array:
        def one(a: Expr) -> Expr:
            if self._plus_or_minus(a) < 0:
                return sympy.S.Zero
            outside = inside = sympy.S.One
            for factor in sympy.Mul.make_args(sympy.factor(a)):
                base, exponent = factor.as_base_exp()
                if exponent.is_Integer and abs(exponent) > 1 and len(_signs(base, self.regime) - {0}) == 1:
                    outside *= (self._plus_or_minus(base) * base) ** (exponent // 2)
                    inside *= base ** (exponent % 2)
                else:
                    inside *= factor
            return outside * sympy.sqrt(inside)

        return _each(one, x)

    def exp(self, x: Array) -> Array:
        return _each(sympy.exp, x)

    def log(self, x: Array) -> Array:
        return _each(lambda a: sympy.log(a) if self._is(a, {1}) else sympy.S.Zero, x)

    def largest(self, x: Array) -> Array:
        larger = np.frompyfunc(lambda a, b: a if self._plus_or_minus(a - b) > 0 else b, 2, 1)
        return np.asarray(larger.reduce(x, 0))

    def le(self, x: Array, y: Array) -> Array:
        return _each(lambda a, b: self._truth(b - a, {0, 1}), x, y).astype(float)

    def eq(self, x: Array, y: Array) -> Array:
        return _each(lambda a, b: self._truth(b - a, {0}), x, y).astype(float)

    def floor(self, x: Array) -> Array:
        return _each(lambda a: sympy.floor(a) if a.is_number else np.nan, _each(_tidy, x)).astype(float)

    def is_natural(self, x: Array) -> Array:
        whole = _each(lambda a: {True: 1, False: -1, None: 0}[_tidy(a).is_integer], x).astype(float)
        return np.asarray(np.minimum(whole, self.is_nonnegative(x)))

    def where(self, truth: Array, x: Array, y: Array) -> Array:
        self.insist((truth != 0) | (x == y))
        return np.where(truth > 0, x, y)

    def blur(self, x: Array, known: Array) -> Array:
        self.insist(known)
        return x

    def widen(self, x: Array, radius: Array) -> Array:
        return self.blur(x, self.is_nonnegative(-radius) > 0)

    def multinomial(self, counts: Array, masses: Array) -> Array:
        factors = _each(lambda n, k, p: sympy.binomial(n, k) * p**k, counts.cumsum(0), counts, masses)
        return np.asarray(factors.prod(0))

    def peak(self, P: Array, start: Array, g: Array) -> tuple[Array, Array]:
        """The best of the first steps, once no state can beat it or the induction repeats itself."""
        means: list[Array] = []
        seen: list[Array] = []
        for u in islice(backward_induction(self, P, g), _PEAK_STEPS):
            means.append(self.dot(start, u))
            best = self.largest(np.stack(np.broadcast_arrays(*means)))
            closed = self.le(u, best).min(0)
            for earlier in seen:
                closed = np.maximum(closed, self.le(u, earlier).min(0))
            if (closed > 0).all():
                return best, np.ones(1)
            seen.append(u)
        raise Undecided("the largest mean over the admissible distributions is not reached in a few steps")


def _expression(x: object) -> Expr:
    result = sympy.sympify(x, strict=True)
    if result.has(sympy.Float):
        raise ValueError(f"{x!r} is not exact")
    return result


class Symbolic:
    """One instance, as nested lists of sympy expressions. What cannot be decided raises `Undecided`."""

    def __init__(
        self, sizes: Mapping[Sort, int], values: Mapping[Var, object], regime: Regime | None = None
    ) -> None:
        self._walk = Walk(SymbolicArithmetic(regime), sizes, {})
        for variable, value in values.items():
            self.assign(variable, value)

    def assign(self, variable: Var, value: object) -> None:
        self._walk.assign(variable, stored(variable, value, lambda x: _each(_expression, x), batched=False))

    def truth(self, formula: Term) -> bool:
        return bool(self.value(formula))

    def value(self, t: Term, length: int = 1) -> Any:
        """An expression, or nested lists of them. A real argument runs from 0 to length - 1."""
        self._walk.work = 0
        with np.errstate(all="ignore"):
            data = tabulated(self._walk, t, length)
        if t.sort.result == REAL:
            data = _each(lambda x: sympy.factor(x) if x.is_rational_function() else x, data)
        elif t.sort.result == BOOL:
            self._walk.arithmetic.insist(data != 0)
            data = data > 0
        return data.tolist()[0] if data.ndim == 1 else data[..., 0].tolist()
