"""The meaning of each primitive and each symbol, and the definitions that have native code."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import partial

import numpy as np

from fqi_verify import discounted
from fqi_verify.evaluation import analysis, far
from fqi_verify.evaluation.closures import Builtin
from fqi_verify.evaluation.meanings import admissible, bellman, matrices, quantifiers, samples, sequences
from fqi_verify.evaluation.numbers.arithmetic import Array, Undecided, signs
from fqi_verify.evaluation.values import Far, Table, Value, number
from fqi_verify.evaluation.walk import Walk
from fqi_verify.inspection import loose_indices
from fqi_verify.kernel import (
    BOOL,
    REAL,
    App,
    Defined,
    Lam,
    Num,
    Primitive,
    Term,
    Var,
)
from fqi_verify.language.meanings import definitions as defs
from fqi_verify.language.meanings import symbols


def _add(walk: Walk, x: Value, y: Value) -> Value:
    return far.add(walk.arithmetic, x, y) if Far in (type(x), type(y)) else walk.arithmetic.add(x, y)


def _le(walk: Walk, x: Value, y: Value) -> Array:
    return far.le(walk.arithmetic, x, y) if Far in (type(x), type(y)) else walk.arithmetic.le(x, y)


def _eq(walk: Walk, x: Value, y: Value) -> Array:
    if Far in (type(x), type(y)):
        return np.asarray(np.minimum(_le(walk, x, y), _le(walk, y, x)))
    return walk.arithmetic.eq(x, y)


def _nat(walk: Walk, x: Value) -> Array:
    return far.is_natural(walk.arithmetic, x) if type(x) is Far else walk.arithmetic.is_natural(x)


def _not_negative(walk: Walk, x: Value, sign: int) -> Array:
    """Whether sign * x >= 0."""
    if sign < 0:
        x = far.scaled(walk.arithmetic, Fraction(-1), x)
    return (
        _le(walk, walk.arithmetic.constant(Fraction(0)), x)
        if type(x) is Far
        else walk.arithmetic.is_nonnegative(x)
    )


def _argmax(walk: Walk, f: Table) -> Array:
    """The first maximiser."""
    is_top = walk.arithmetic.le(walk.arithmetic.largest(f.data), f.data)
    first: Array = (is_top >= 0).argmax(0)
    walk.arithmetic.insist(first == np.where(is_top.max(0) > 0, (is_top > 0).argmax(0), -1))
    return first


def _undecidable(*_: object) -> Array:
    raise Undecided("a quantifier ranges over an infinite set")


def _unspecified(*_: object) -> Array:
    raise Undecided("a value is known only by a property of it")


def _numeric(name: str, arity: int) -> Builtin:
    return Builtin(lambda walk, *xs: getattr(walk.arithmetic, name)(*map(number, xs)), arity)


_PRIMITIVES: Mapping[str, Value] = {
    "true": np.array([1.0]),
    "false": np.array([-1.0]),
    "not": Builtin(lambda _, p: -p, 1),
    "and": Builtin(lambda _, p, q: np.minimum(p, q), 2),
    "or": Builtin(lambda _, p, q: np.maximum(p, q), 2),
    "implies": Builtin(lambda _, p, q: np.maximum(-p, q), 2),
    "le": Builtin(_le, 2),
    "lt": Builtin(lambda walk, x, y: -_le(walk, y, x), 2),
    "eq": Builtin(_eq, 2),
    "nat": Builtin(_nat, 1),
    "add": Builtin(_add, 2),
    **{name: _numeric(name, 2) for name in ("mul", "power")},
    **{name: _numeric(name, 1) for name in ("inverse", "abs", "sqrt", "exp", "log")},
    "ite": Builtin(lambda walk, p, x, y: walk.arithmetic.where(p, number(x), number(y)), 3),
    "range_sum": Builtin(sequences.range_sum, 2),
    "forall": Builtin(_undecidable, 1),
    "sum": Builtin(lambda walk, f: walk.arithmetic.total(f.data), 1),
    "max": Builtin(lambda walk, f: walk.arithmetic.largest(f.data), 1),
    "argmax": Builtin(_argmax, 1),
    "choose": Builtin(_unspecified, 1),
}

_SYMBOLS: Mapping[Var, Builtin] = {
    discounted.Q_STAR: Builtin(bellman.optimal_value, 3),
    discounted.VALUE: Builtin(bellman.value, 4),
    discounted.VALUE_FROM: Builtin(bellman.value_from, 4),
    discounted.OCCUPANCY: Builtin(bellman.occupancy, 4),
    discounted.PEAK: Builtin(admissible.peak, 3),
}


def meaning(t: Primitive | Var) -> Callable[[Walk], Value]:
    """The value of a primitive or of a symbol."""
    match t:
        case Primitive("eq", X) if X.is_finite:
            return lambda walk: Table(signs(np.eye(walk.sizes[X], dtype=bool))[..., None], (X, X))
        case Primitive("eq", X) if X == BOOL:
            value = Builtin(lambda _, p, q: np.minimum(np.maximum(-p, q), np.maximum(p, -q)), 2)
        case Primitive("forall", X) if X.is_finite:
            value = Builtin(lambda _, p: p.data.min(0), 1)
        case Primitive("forall", X) if X == BOOL:
            cases = [_PRIMITIVES["true"], _PRIMITIVES["false"]]
            value = Builtin(lambda walk, p: np.minimum(*(walk.apply(p, case) for case in cases)), 1)
        case Primitive(name):
            value = _PRIMITIVES[name]
        case Var("@position", sort):
            return lambda walk: Table(
                walk.arithmetic.integers(np.arange(walk.sizes[sort.axes[0]])[:, None]), sort.axes
            )
        case Var("@recurse", sort):
            value = sequences.recursion(sort.axes[0], same_rule=False)
        case _:
            value = _SYMBOLS[t]
    return lambda _: value


def is_sequence(t: Term) -> bool:
    """Whether `t` is a sequence whose elements come from one computation."""
    return (
        isinstance(t, App)
        and isinstance(t.head, Var)
        and (t.head.name, len(t.args)) in (("@recurse", 2), ("@V_from", 4))
    )


def native(t: App, evaluate: samples.Evaluate) -> tuple[Builtin, tuple[Term, ...]] | None:
    """Code to run in place of an application, and the terms to give it.

    A definition is recognised by rebuilding the application, so another of the same name is only unfolded.
    """
    match t:
        case App(Primitive("le" | "lt" as name), (a, b)) if Num(0) in (a, b):
            x, sign = (b, 1) if a is Num(0) else (a, -1)
            if name == "le":
                return Builtin(partial(_not_negative, sign=sign), 1), (x,)
            return Builtin(lambda walk, x: -_not_negative(walk, x, -sign), 1), (x,)
        case App(Var("@recurse", sort), (_, Lam(_, rule))) if 0 not in loose_indices(rule):
            return sequences.recursion(sort.axes[0], same_rule=True), t.args
        case App(Defined("all_below"), (n, p)) if p.sort.axes == (REAL,) and t is defs.all_below(n, p):
            return Builtin(sequences.all_below, 2), t.args
        case App(Defined("bounds_admissible" | "reaches" as name), (Var("@recurse"), *rest)):
            if len(rest) == 4 and t is getattr(discounted, name)(*rest):
                return Builtin(getattr(admissible, name), 4), tuple(rest)
        case App(Defined("over_samples"), (Var("@recurse"), law, n, statistic)):
            if t is symbols.over_samples(law, n, statistic):
                return Builtin(samples.Statistic(statistic, evaluate).mean, 3), (law, n, statistic)
    return (
        quantifiers.native(t, evaluate)
        or matrices.native(t)
        or analysis.native(t, lambda walk, u: evaluate(walk, u, ()))
    )
