"""Instances under construction. Floats and exact numbers look alike here, so one decoder serves both."""

from abc import ABC, abstractmethod
from fractions import Fraction
from typing import Any

import numpy as np

from fqi_verify.evaluation import Exact, Floats, Interval
from fqi_verify.evaluation.chances.outcomes import MAX_PATHS, Paths
from fqi_verify.evaluation.numbers.arithmetic import Array
from fqi_verify.kernel import Sort, Term, Var
from fqi_verify.language.denoting.experiment import Experiment
from fqi_verify.language.kinds import OUTCOMES
from fqi_verify.search.rounding import simplest
from fqi_verify.search.shapes import Shape

PER_PASS = 3000  # what a call to numpy costs, in array elements


class IrrationalError(Exception):
    """An exact instance would need a number that is not a fraction, or that could not be decided."""


class World(ABC):
    """Every array has the batch as its last axis. Indices of a Seq are tabulated below `length`."""

    tolerance: float

    def __init__(self, shape: Shape, batch: int) -> None:
        self.shape, self.batch = shape, batch
        self.values: dict[Var, Array] = {}
        self._work = 0
        self.experiment: Experiment | None = None
        self.paths: Paths | None = None
        self.as_drawn: dict[Var, Array] = {}  # the adapted variables, before they were built

    def size(self, sort: Sort) -> int:
        """In the shape and in `values`, OUTCOMES are the situations that adapted variables tell apart."""
        return len(self.paths.mass) if self.paths and sort == OUTCOMES else self.shape.size(sort)

    @abstractmethod
    def assign(self, x: Var, value: Array) -> None: ...

    @abstractmethod
    def enclosure(self, t: Term, length: int = 1) -> tuple[Array, Array]:
        """A lower and an upper bound on each value of `t`, which are equal if it is rational."""

    @abstractmethod
    def truth(self, t: Term, length: int = 1) -> Array: ...

    @abstractmethod
    def divide(self, top: Any, bottom: Array) -> Array:
        """The quotient, with x / 0 = 0."""

    @abstractmethod
    def _drawn(self, experiment: Experiment, **how: Any) -> Paths: ...

    def draw(self, experiment: Experiment | None, **how: Any) -> None:
        """Make the draws, if there are any, once every variable has its value. `how` is as for a `Space`."""
        if experiment:
            self.experiment, self.paths = experiment, self._drawn(experiment, **how)

    def draw_like(self, other: "World") -> None:
        if other.paths:
            self.draw(other.experiment, cases=other.paths.space.cases, built=other.paths.space.built)

    def charge(self, passes: int, like: Array) -> None:
        """Count this many operations on an array that were done outside the evaluator."""
        self._work += passes * (PER_PASS + like.size)

    def numbers(self, t: Term, length: int = 1) -> Array:
        return self.enclosure(t, length)[0]


class FloatWorld(World):
    tolerance = 1e-11

    def __init__(self, shape: Shape, batch: int) -> None:
        super().__init__(shape, batch)
        self.floats = Floats(dict(shape.sizes), {})

    @property
    def work(self) -> int:
        """That of the evaluator, and an allowance for what is done with each array that goes in or out."""
        return self.floats.work + self._work

    def assign(self, x: Var, value: Array) -> None:
        self.charge(5, value)
        self.values[x] = value
        self.floats.assign(x, value)

    def _drawn(self, experiment: Experiment, **how: Any) -> Paths:
        return self.floats.draw(experiment, **{"most": MAX_PATHS, **how})

    def enclosure(self, t: Term, length: int = 1) -> tuple[Array, Array]:
        value = self.floats.value(t, length=length)
        self.charge(5, value)
        return value, value

    def truth(self, t: Term, length: int = 1) -> Array:
        return self.numbers(t, length) > 0

    def slack(self, formula: Term) -> Array:
        return np.broadcast_to(self.numbers(formula), (self.batch,))

    def divide(self, top: Any, bottom: Array) -> Array:
        quotient: Array = top / np.where(bottom == 0, np.inf, bottom)
        return quotient

    def column(self, index: int) -> "FloatWorld":
        """One instance of the batch, alone."""
        world = FloatWorld(self.shape, 1)
        for x, value in self.values.items():
            world.assign(x, value[..., [min(index, value.shape[-1] - 1)]])
        world.draw_like(self)
        return world


class ExactWorld(World):
    """A batch of one, in arrays of Fractions."""

    tolerance = 0

    def __init__(self, shape: Shape) -> None:
        super().__init__(shape, 1)
        self.exact = Exact(dict(shape.sizes), {})

    def _drawn(self, experiment: Experiment, **how: Any) -> Paths:
        return self.exact.draw(experiment, **how)

    def assign(self, x: Var, value: Array) -> None:
        self.values[x] = np.asarray(np.frompyfunc(int if x.sort.result.is_finite else _fraction, 1, 1)(value))
        self.exact.assign(x, self.values[x][..., 0].tolist())

    def _table(self, t: Term, length: int) -> Array:
        return np.array(self.exact.value(t, length=length), dtype=object)[..., None]

    def enclosure(self, t: Term, length: int = 1) -> tuple[Array, Array]:
        ends = np.frompyfunc(_outward, 1, 2)(self._table(t, length))
        return np.asarray(ends[0]), np.asarray(ends[1])

    def truth(self, t: Term, length: int = 1) -> Array:
        return self._table(t, length).astype(bool)

    def divide(self, top: Any, bottom: Array) -> Array:
        quotient: Array = np.frompyfunc(lambda x, y: Fraction(x) / y if y else Fraction(0), 2, 1)(top, bottom)
        return quotient


def _fraction(x: Any) -> Fraction:
    return x if type(x) is Fraction else Fraction(x)


def _outward(x: Fraction | Interval | None) -> tuple[Fraction, Fraction]:
    if x is None:
        raise IrrationalError
    if not isinstance(x, Interval):
        return x, x
    room = max(abs(x.lower), abs(x.upper)) / 10**12
    return simplest(x.lower - room, x.lower), simplest(x.upper, x.upper + room)
