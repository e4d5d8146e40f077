"""Work is counted in steps of search, so a busy machine changes nothing."""

from __future__ import annotations

import gc
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from math import inf
from typing import Final, Literal, TypeVar

from fqi_verify.kernel import FALSE, KernelError, Term
from fqi_verify.language.statement import Statement
from fqi_verify.prover.auto.citing.backward import Backward
from fqi_verify.prover.auto.citing.instances import Citation, Instances
from fqi_verify.prover.auto.comparisons.oracle import PATIENCE, Oracle
from fqi_verify.prover.auto.comparisons.solver import Solver
from fqi_verify.prover.auto.knowledge.context import Context
from fqi_verify.prover.auto.knowledge.facts import Plan
from fqi_verify.prover.auto.reductions import strategies
from fqi_verify.prover.auto.reductions.strategies import Strategy

T = TypeVar("T")

TOP_LEVEL = 3

PEELED: Final = "peeled"
Trail = tuple[Strategy | Literal["peeled"], ...]  # what led to a goal


class Exhausted(Exception):
    """The work that was allowed is done."""


class Stopped(Exception):
    """The search is cut short, wherever it is."""


@contextmanager
def _uncollected() -> Iterator[None]:
    """Nearly all that a search makes lives until it ends, so collecting before then only costs time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


class Searcher(ABC):
    """A search within an allowance of work, with what its methods share."""

    def __init__(self, citations: Sequence[Citation], statement: Statement | None = None) -> None:
        self.oracle = Oracle(statement, self.spend)
        self._spent, self._stop = 0.0, inf
        self.solver = Solver()
        self.instances = Instances(citations, self)
        self.backward = Backward(self.instances)
        self.allowance = self.work = 0.0  # what is left for the goal at hand, and what all have taken
        self.left: Term | None = None  # the part of the latest goal that is open
        self.left_in = Context()  # and what is known there
        self._nesting = 0
        self._whole: Term = FALSE  # the latest goal

    def spend(self, work: float) -> None:
        self.allowance -= work
        self.work += work
        self._spent += work
        self.oracle.is_awake |= self._spent > PATIENCE
        if self._spent > self._stop:
            raise Stopped
        if self.allowance < 0:
            raise Exhausted

    def attempt(self, goal: Term, context: Context, allowance: float, share: float = 1) -> Plan | None:
        """With a `share` below 1 it is the same search, but ends after that part of the work."""
        self._stop = allowance * share if share < 1 else inf
        self.allowance, self.left, self._nesting, self._spent = allowance, goal, 0, 0
        self.oracle.is_awake = False
        self.left_in = context
        self._whole = goal
        try:
            with _uncollected():
                return self.prove(goal, context, TOP_LEVEL)
        except (Exhausted, Stopped):
            return None
        finally:  # both are large, and a claim may be kept for long
            self._stop = inf
            self.solver.close()
            self.solver = Solver()
            context.memo.clear()

    @abstractmethod
    def prove(self, goal: Term, context: Context, level: int, trail: Trail = ()) -> Plan | None:
        """A plan for a theorem whose conclusion is exactly the goal."""

    @abstractmethod
    def establish(self, premise: Term, context: Context, level: int) -> Plan | None:
        """Prove a side condition, for all values of the indices in it."""

    def within(self, allowance: float, find: Callable[[], T | None]) -> T | None:
        """Give up on one line of search while there is work left for others."""
        reserve = max(self.allowance - allowance, 0)
        self.allowance -= reserve
        try:
            return find()
        except Exhausted:
            if not reserve:
                raise
            return None
        finally:
            self.allowance += reserve

    def besides(self, allowance: float, find: Callable[[], T | None]) -> T | None:
        """One line of search with work of its own, so that the others lose none."""
        reserve, self.allowance = self.allowance, allowance
        try:
            return find()
        except (Exhausted, KernelError):  # or one of its terms is too large to expand
            return None
        finally:
            self.allowance = reserve

    def reducer(self, level: int, trail: Trail) -> strategies.Reducer:
        def prove(goal: Term, context: Context, *, briefly: bool = False) -> Plan | None:
            return self.prove(goal, context, 0 if briefly else level, trail)

        return prove
