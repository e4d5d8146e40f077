"""Bound variables: which of them a term uses, their values, and the functions that keep those."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import TypeAlias

from fqi_verify.kernel import App, Lam, Term
from fqi_verify.search.evaluation.values import Function, Value
from fqi_verify.search.evaluation.walk import Walk


@dataclass(slots=True)
class Frame:
    """The values of the bound variables, by de Bruijn index, and of the terms met so far that use them."""

    bound: tuple[Value, ...] = ()
    memo: dict[int, Value] = field(default_factory=dict)


Code: TypeAlias = Callable[[Walk, Frame], Value]


@dataclass(slots=True, eq=False)
class Closure(Function):
    body: Code
    bound: tuple[Value, ...]
    depth: int

    def apply(self, walk: Walk, argument: Value) -> Value:
        return self.body(walk, Frame((argument, *self.bound)))


@cache
def loose_indices(t: Term) -> frozenset[int]:
    if not t.loose:
        return frozenset()
    if isinstance(t, Lam):
        return frozenset(i - 1 for i in loose_indices(t.body) if i)
    if isinstance(t, App):
        return loose_indices(t.head).union(*map(loose_indices, t.args))
    return frozenset([t.loose - 1])
