"""Running the search on the goals of one claim, and keeping count of its work."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property

from fqi_verify.inspection import name_of
from fqi_verify.kernel import Term, Theorem, Var
from fqi_verify.language.statement import Statement
from fqi_verify.language.translation import without_hints
from fqi_verify.prover.analysis.engine import Analyst
from fqi_verify.prover.auto.citing.catalogue import heads
from fqi_verify.prover.auto.citing.instances import Citation
from fqi_verify.prover.auto.knowledge.context import Context
from fqi_verify.prover.auto.knowledge.facts import Fact, Plan
from fqi_verify.prover.known import Stuck, conjuncts_of
from fqi_verify.prover.meter import Meter


def _engine(statement: Statement) -> tuple[Analyst, frozenset[Term]]:
    """The search, and the hypotheses that it is not to index. The laws of draws have their own strategy."""
    if not (statement.experiment or "is_known" in map(name_of, heads(statement.hypotheses))):
        return Analyst((), statement), frozenset()
    from fqi_verify.prover.draws.strategy import DrawEngine  # only such claims pay for it

    engine = DrawEngine((), statement)
    return engine, frozenset(engine.withheld)


class Searches:
    """One engine takes them all, and keeps what it finds. `allowance` is the work for one goal."""

    def __init__(self, statement: Statement, meter: Meter | None = None) -> None:
        self.statement, self.meter = statement, meter or Meter()
        self.engine, self.withheld = _engine(statement)
        self.allowance = 0.0

    @cached_property
    def apart(self) -> Searches:
        return _Apart(self)

    def brought(self, facts: Iterable[Fact]) -> dict[Fact, frozenset[Var]]:
        """The hypotheses that came with a step, as those of a model do, each with its new variables."""
        bare = self.apart.statement
        added = set(conjuncts_of(self.statement.hypotheses)).difference(conjuncts_of(bare.hypotheses))
        own = bare.hypotheses.free.union(*(variable.parts for variable in bare.variables))
        return {fact: fact.formula.free - own for fact in facts if fact.formula in added}

    def note(self, name: str, instance: Theorem) -> None:
        self.engine.instances.applied[instance] = name

    def plan(
        self, goal: Term, context: Context, citations: Sequence[Citation], share: float = 1, stop: float = 1
    ) -> Plan | None:
        """A search with a `share` of the allowance, which is cut short after the part `stop` of that."""
        self.engine.instances.citations = citations
        return self.meter.search(self.engine, goal, context.extend([]), self.allowance * share, stop)

    def solve(self, goal: Term, context: Context, citations: Sequence[Citation], share: float = 1) -> Theorem:
        if (plan := self.plan(goal, context, citations, share)) is None:
            raise self.stuck(goal)
        return plan()

    def stuck(self, goal: Term) -> Stuck:
        """Where the latest search ended."""
        return Stuck(goal if self.engine.left is None else self.engine.left, self.engine.left_in)

    def close(self) -> None:
        """Free the facts."""
        self.engine.left_in = Context()
        self.__dict__.pop("apart", None)


class _Apart(Searches):
    """Each search has a new engine, which sees the claim without its hints.

    So whatever a strategy does or remembers, the outcome depends on the arguments of `plan` alone.
    """

    def __init__(self, whole: Searches) -> None:
        self._whole, self.engine, self.withheld = whole, whole.engine, whole.withheld
        self.statement, self.meter = without_hints(whole.statement), whole.meter
        self.apart = self

    def plan(
        self, goal: Term, context: Context, citations: Sequence[Citation], share: float = 1, stop: float = 1
    ) -> Plan | None:
        self.engine, self.allowance = _engine(self.statement)[0], self._whole.allowance
        self.engine.instances.applied = self._whole.engine.instances.applied
        try:
            return super().plan(goal, context, citations, share, stop)
        finally:
            self._whole.engine.work += self.engine.work
