"""Trying a goal on examples, so that no work goes into one that is false. It can only save a search."""

from collections.abc import Callable
from functools import cached_property, lru_cache

from fqi_verify.kernel import AND, Term, Var, operands, substitute
from fqi_verify.language.statement import Statement
from fqi_verify.prover.auto.knowledge.context import Context
from fqi_verify.prover.auto.terms.words import bulky
from fqi_verify.search.examples import TOO_LARGE, Examples

PATIENCE = 150  # the steps of search after which examples are worth drawing


@lru_cache(maxsize=2)  # a claim has many engines, with its hints or without
def _examples_of(statement: Statement) -> Examples | None:
    try:
        return Examples(statement)
    except (*TOO_LARGE, ValueError):  # no shape is small enough
        return None


class Oracle:
    def __init__(self, statement: Statement | None, spend: Callable[[float], None]) -> None:
        self.statement, self.spend = statement, spend
        self.is_awake = False
        self.aliases: dict[Var, Term] = {}  # what a variable of the proof was put in the place of
        self._granted = frozenset(operands(AND, statement.hypotheses) if statement else ())

    @cached_property
    def _examples(self) -> Examples | None:
        return _examples_of(self.statement) if self.statement else None

    def holds(self, goal: Term, context: Context, *, insist: bool = False) -> bool | None:
        """None is no opinion. A search that has only begun gets none, unless it insists."""
        self.is_awake |= insist
        if not self.is_awake or bulky(goal) or self._examples is None:
            return None
        if (key := ("holds", goal)) not in context.memo:
            self.spend(1)
            given = [fact.formula for fact in context.stated if fact.is_assumed]
            goal, *given = (
                substitute(t, self.aliases) for t in (goal, *given) if t is goal or t not in self._granted
            )
            context.memo[key] = self._examples.holds(goal, given)
        found: bool | None = context.memo[key]
        return found

    def typical(self, t: Term) -> float | None:
        """The size of a number on the examples."""
        return self._examples.typical(substitute(t, self.aliases)) if self._examples else None
