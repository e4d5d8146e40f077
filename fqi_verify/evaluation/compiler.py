"""From a term to the Python function that evaluates it. Each term is compiled once, for every arithmetic."""

from __future__ import annotations

from functools import cache, partial

import numpy as np

from fqi_verify.evaluation import far, operations
from fqi_verify.evaluation.closures import Builtin, Closure, Code, Frame
from fqi_verify.evaluation.numbers.arithmetic import Undecided
from fqi_verify.evaluation.values import Table, Value, data_of, depth_of, is_tabular, number, tabled
from fqi_verify.evaluation.walk import Split, Walk
from fqi_verify.inspection import loose_indices
from fqi_verify.kernel import (
    BOOL,
    ITE,
    MUL,
    App,
    Bound,
    Defined,
    Lam,
    Num,
    Primitive,
    Term,
    Var,
)
from fqi_verify.language.meanings.symbols import is_symbol


def evaluate(walk: Walk, t: Term, bound: tuple[Value, ...] = ()) -> Value:
    return compiled(t)(walk, Frame(bound))


@cache
def compiled(t: Term) -> Code:
    if isinstance(t, Bound):
        index = t.index
        return lambda _, frame: frame.bound[index]
    code, key = _code(t), id(t)  # terms live for ever, and an int hashes faster
    if t.sort == BOOL:
        code = partial(_three_valued, code)

    def in_frame(walk: Walk, frame: Frame) -> Value:
        value = frame.memo.get(key)
        if value is None:
            value = frame.memo[key] = code(walk, frame)
        return value

    def closed(walk: Walk, frame: Frame) -> Value:
        entry = walk.memo.get(key)
        if entry is None:
            try:
                value = code(walk, Frame())
            except Split as split:
                if not is_tabular(t.sort):
                    raise
                data = walk.in_parts(split.groups, lambda part: data_of(closed(part, frame), 0))
                value = tabled(data, t.sort.axes)
            entry = walk.memo[key] = (t, value)
        return entry[1]

    return in_frame if t.loose else closed


def _three_valued(code: Code, walk: Walk, frame: Frame) -> Value:
    try:
        return code(walk, frame)
    except Undecided:
        return np.zeros(1)


def _code(t: Term) -> Code:
    match t:
        case Num(value):
            return lambda walk, _: walk.arithmetic.constant(value)
        case Var() if not is_symbol(t):
            axes = t.sort.axes
            return lambda walk, _: tabled(walk.values[t], axes)
        case Var() | Primitive():
            make = operations.meaning(t)
            return lambda walk, _: make(walk)
        case Defined(_, body):
            # `lambda x: floor(x)` is the term `floor`, and needs the same native code.
            call = t(Bound(0, t.sort.parts[0])) if t.sort.parts and not is_tabular(t.sort) else None
            if isinstance(call, App) and operations.native(call, evaluate):
                inner = compiled(call)
                return lambda *_: Closure(inner, (), 0)
            return compiled(body)
        case Lam():
            return _function(t)
    assert isinstance(t, App)
    return _lazy(t) or _application(t)


def _function(t: Lam) -> Code:
    body, used, domain, tabular = compiled(t.body), tuple(loose_indices(t)), t.domain, is_tabular(t.sort)

    def code(walk: Walk, frame: Frame) -> Value:
        bound = frame.bound
        depth = max([depth_of(bound[i]) for i in used], default=0)
        if not tabular:
            return Closure(body, bound, depth)
        data, axes = walk.over(depth, walk.sizes[domain], lambda x: body(walk, Frame((x, *bound))))
        return Table(data, (domain, *axes))

    return code


def _application(t: App) -> Code:
    head, arguments = t.head, t.args
    if len(arguments) > 1 and (isinstance(head, Defined) or (isinstance(head, Var) and is_symbol(head))):
        # A computed function that is indexed is a term of its own, so that all its uses share it.
        rest = head(*arguments[:-1])
        if is_tabular(rest.sort) or operations.is_sequence(rest):
            return _call(compiled(rest), arguments[-1:])
    if native := operations.native(t, evaluate):
        return _call(lambda *_: native[0], native[1])
    if isinstance(head, Defined) and (body := _under(head.body, len(arguments))) is not None:
        inner, parts = compiled(body), [compiled(argument) for argument in reversed(arguments)]
        return lambda walk, frame: inner(walk, Frame(tuple([part(walk, frame) for part in parts])))
    return _call(compiled(head), arguments)


def _under(t: Term, binders: int) -> Term | None:
    if not binders:
        return t
    return _under(t.body, binders - 1) if isinstance(t, Lam) else None


def _call(function: Code, arguments: tuple[Term, ...]) -> Code:
    parts = [compiled(argument) for argument in arguments]

    def code(walk: Walk, frame: Frame) -> Value:
        f, values = function(walk, frame), [part(walk, frame) for part in parts]
        if type(f) is Builtin and f.arity == len(values) and not f.given:
            return f.run(walk, *values)
        return walk.apply(f, *values)

    return code


def _lazy(t: App) -> Code | None:
    """The operations that look at the terms of their arguments, or may leave one unevaluated."""
    match t:
        case App(Primitive("and" | "or" | "implies" as name), (p, q)):
            first, second = compiled(p), compiled(q)
            flip, direction = -1 if name == "implies" else 1, -1 if name == "and" else 1
            combine = np.minimum if name == "and" else np.maximum

            def connective(walk: Walk, frame: Frame) -> Value:
                truth = flip * first(walk, frame)
                return truth if (truth == direction).all() else combine(truth, second(walk, frame))

            return connective
        case App(head, (condition, yes, no)) if head is ITE:
            test, then, otherwise = compiled(condition), compiled(yes), compiled(no)

            def choice(walk: Walk, frame: Frame) -> Value:
                truth = test(walk, frame)
                if (truth > 0).all():
                    return then(walk, frame)
                if (truth < 0).all():
                    return otherwise(walk, frame)
                return walk.arithmetic.where(truth, number(then(walk, frame)), number(otherwise(walk, frame)))

            return choice
        case App(head, (Num(factor), x) | (x, Num(factor))) if head is MUL:
            operand = compiled(x)
            return lambda walk, frame: far.scaled(walk.arithmetic, factor, operand(walk, frame))
    return None
