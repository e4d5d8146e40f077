"""Limits and derivatives as native code: guessed in floats, and settled in exact arithmetic."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction
from functools import cache, partial

import numpy as np
from flint import fmpq

from fqi_verify.evaluation.analysis import extrapolation
from fqi_verify.evaluation.analysis.asymptotics import Asymptotics
from fqi_verify.evaluation.analysis.derivatives import derivative
from fqi_verify.evaluation.analysis.spans import Evaluate
from fqi_verify.evaluation.closures import Builtin
from fqi_verify.evaluation.numbers.arithmetic import Array, Undecided
from fqi_verify.evaluation.values import Table, Value, data_of, depth_of
from fqi_verify.evaluation.walk import Walk
from fqi_verify.inspection import loose_variables
from fqi_verify.kernel import App, Bound, Defined, Lam, Term, Var, abstract, eq, unfold, unused
from fqi_verify.language.meanings import analysis

_OF_SEQUENCES = ("limit", "converges", "eventually", "at_every_term")


def native(t: App, evaluate: Evaluate) -> tuple[Builtin, tuple[Term, ...]] | None:
    """See `operations.native`."""
    name = t.head.name if isinstance(t.head, Defined) else ""
    if name not in (*_OF_SEQUENCES, "tends_to", "has_rate", "slope", "differentiable"):
        return None
    if len(t.args) != (definition := getattr(analysis, name)).arity or t is not definition(*t.args):
        return None
    if name == "has_rate":
        return Builtin(lambda _, p: p, 1), (unfold(t),)
    if name == "tends_to":
        x, v = t.args
        return Builtin(lambda _, p: p, 1), (analysis.converges(x) & eq(analysis.limit(x), v),)
    closed, variables, bound = _closed(t)
    assert isinstance(closed, App)
    if name in _OF_SEQUENCES:
        terms = analysis.summed(closed.args[0])
        source = t.args[0] if terms is None else abstract(variables, terms)(*bound)
        code = partial(_of_sequence, name, closed.args[0], variables, evaluate)
        return Builtin(code, 1 + len(bound)), (source, *bound)
    known, exists, value = (abstract(variables, part)(*bound) for part in _derivative(*closed.args))
    if name == "slope":
        return Builtin(lambda walk, p, x: walk.arithmetic.blur(x, p > 0), 2), (known & exists, value)
    return Builtin(lambda _, p, q: np.where(p > 0, q, 0.0), 2), (known, exists)


_derivative = cache(derivative)


def _closed(t: Term) -> tuple[Term, list[Var], list[Term]]:
    """t with variables in place of its loose indices, those variables, and the indices."""
    sorts = {x.index: x.sort for x in loose_variables(t)}
    variables = {i: unused(sort, t.free, f"%bound {i}") for i, sort in sorted(sorts.items())}
    for i in range(t.loose):
        x = variables.get(i, Var("%none"))
        t = Lam(x.sort, t)(x)
    return t, list(variables.values()), [Bound(i, x.sort) for i, x in variables.items()]


def _of_sequence(
    name: str, x: Term, variables: list[Var], evaluate: Evaluate, walk: Walk, source: Value, *bound: Value
) -> Array:
    """`source` is the value of the sequence x, or of its terms if it is a series."""
    zero = walk.arithmetic.constant(Fraction(0))
    if zero.dtype == float:
        if name in ("limit", "converges"):
            return extrapolation.guess(walk, source, is_series=analysis.summed(x) is not None)[
                name == "limit"
            ]
        return extrapolation.throughout(walk, source, is_late=name == "eventually")
    if type(zero[0]) is not fmpq or any(type(value) not in (Table, np.ndarray) for value in bound):
        raise Undecided("a limit needs numbers that are known")
    depth = max(map(depth_of, bound), default=0)
    tables = [data_of(value, depth) for value in bound]
    result = np.full(np.broadcast_shapes((1,), *(data.shape[-depth - 1 :] for data in tables)), None)
    for cell in np.ndindex(result.shape):
        values = {
            y: np.broadcast_to(data, data.shape[: -depth - 1] + result.shape)[(..., *cell)][..., None]
            for y, data in zip(variables, tables, strict=True)
        }
        result[cell] = _settle(name, x, walk, values, evaluate)
    return result if name == "limit" else result.astype(float)


def _settle(name: str, x: Term, walk: Walk, values: dict[Var, Array], evaluate: Evaluate) -> object:
    own = Walk(walk.arithmetic, walk.sizes, walk.values | values)
    own.work = walk.work
    analyst = Asymptotics(own, evaluate)
    questions: dict[str, Callable[[Term], object]] = {
        "limit": lambda x: analyst.limit(x).limit,
        "converges": lambda x: analyst.limit(x).converges,
        "eventually": analyst.eventually,
        "at_every_term": analyst.always,
    }
    answer: object = None if name == "limit" else 0.0
    with suppress(Undecided):
        answer = questions[name](x)
    walk.work = own.work
    return answer
