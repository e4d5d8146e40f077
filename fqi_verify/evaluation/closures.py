"""Functions that are called and not tabulated, and the values of the bound variables that they keep."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeAlias

from fqi_verify.evaluation.values import Value, depth_of
from fqi_verify.evaluation.walk import Walk


class Function(ABC):
    depth: int

    @abstractmethod
    def apply(self, walk: Walk, argument: Value) -> Value: ...


@dataclass(slots=True, eq=False)
class Builtin(Function):
    """Native code, which runs once it has all its arguments."""

    run: Callable[..., Value]
    arity: int
    given: tuple[Value, ...] = ()
    depth: int = 0

    def apply(self, walk: Walk, argument: Value) -> Value:
        given = (*self.given, argument)
        if len(given) == self.arity:
            return self.run(walk, *given)
        return Builtin(self.run, self.arity, given, max(self.depth, depth_of(argument)))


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
