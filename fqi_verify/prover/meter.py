"""The work that each step of a proof takes, and a limit on the whole."""

from collections.abc import Callable
from math import inf
from typing import NamedTuple

from fqi_verify.kernel import Term, Theorem
from fqi_verify.language.statement import Outline
from fqi_verify.prover.auto.knowledge.context import Context
from fqi_verify.prover.auto.knowledge.facts import Plan
from fqi_verify.prover.engine.work import Searcher


class Overrun(Exception):
    """The limit is passed. No retry catches this."""


class Followed(NamedTuple):
    theorem: Theorem
    work: float  # with that of its inner steps


class Meter:
    """Every search and every outline of a prover passes through it."""

    def __init__(self, limit: float = inf) -> None:
        self.work, self.limit = 0.0, limit
        self.followed: dict[Outline, Followed] = {}

    def search(self, engine: Searcher, goal: Term, context: Context, work: float, stop: float) -> Plan | None:
        """A limit only cuts a search short, so one that stays below it is the usual search."""
        before, room = engine.work, (self.limit - self.work) / work if work > 0 else 1
        try:
            plan = engine.attempt(goal, context, work, min(stop, room))
        finally:
            self.work += engine.work - before
        if self.work > self.limit:
            raise Overrun
        return plan

    def follow(self, outline: Outline, prove: Callable[[], Theorem]) -> Theorem:
        before, theorem = self.work, prove()
        self.followed[outline] = Followed(theorem, self.work - before)
        return theorem
