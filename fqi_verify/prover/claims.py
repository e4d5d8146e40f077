"""Proving the formulas of a claim."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from fqi_verify.kernel import (
    AND,
    FALSE,
    TRUE,
    KernelError,
    Term,
    Theorem,
    assume,
    detach,
    discharge,
    operands,
)
from fqi_verify.language.statement import Formula, Statement
from fqi_verify.prover.auto.context import Context
from fqi_verify.prover.auto.elimination import Elimination, eliminate
from fqi_verify.prover.auto.facts import Fact, assumed
from fqi_verify.prover.auto.goals import Engine
from fqi_verify.prover.citations import Lemma, citation
from fqi_verify.prover.tactics import conjoin, conjuncts
from fqi_verify.prover.wording import written

__all__ = ["Attempt", "Lemma", "Prover", "prove"]

WORK = 9000  # steps of search for one formula at effort 1
VACUITY_SHARE = 0.4


@dataclass(frozen=True)
class Attempt:
    """A theorem that passes `Statement.is_proved_by`, or else the goal that is left.

    The rest is what the proof used, through steps too: positions in `assume`, results of the library, and
    earlier claims.
    """

    theorem: Theorem | None
    left: str = ""
    assumptions: frozenset[int] = frozenset()
    results: tuple[str, ...] = ()
    lemmas: tuple[str, ...] = ()


def _conjuncts(formula: Term) -> list[Term]:
    return [part for part in operands(AND, formula) if part is not TRUE]


class Prover:
    """Proves formulas under the hypotheses of one statement, and goes on to use each that it has proved."""

    def __init__(
        self, statement: Statement, *, lemmas: Mapping[str, Lemma] | None = None, effort: float = 1.0
    ) -> None:
        self.statement, self.effort = statement, effort
        self._lemmas = lemmas or {}
        self._engine = Engine([citation(hint, self._lemmas, statement) for hint in statement.hints])
        self._pending = [assumed(part) for part in _conjuncts(statement.hypotheses)]
        self._eliminations: list[Elimination] = []
        if not statement.hints:  # their arguments speak of the variables as they were declared
            self._pending, self._eliminations = eliminate(self._pending)
        self._context = Context()
        self._context.fixed = statement.hypotheses.free

    def learn(self, theorem: Theorem) -> None:
        """Use a theorem that proves a formula of the statement."""
        self._remember(detach(theorem, conjoin(self.statement.hypotheses, assume)))

    def _remember(self, theorem: Theorem) -> None:
        fact = Fact(theorem.conclusion, lambda: theorem, cost=0.5)
        for elimination in self._eliminations:
            fact = elimination.forward(fact)
        self._pending.append(fact)

    def _derive(self, goal: Term, allowance: float, eliminations: Sequence[Elimination]) -> Theorem | None:
        if eliminations:
            theorem = self._derive(eliminations[0].of(goal), allowance, eliminations[1:])
            return None if theorem is None else eliminations[0].backward(goal, theorem)
        if self._pending:
            self._context, self._pending = self._context.extend(self._pending), []
        plan = self._engine.attempt(goal, self._context, allowance)
        return None if plan is None else plan()

    def prove(self, formula: Formula | None, share: float = 1.0) -> Attempt:
        """Prove a formula, or for None that the hypotheses are contradictory. `share` scales the work."""
        goal = FALSE if formula is None else formula.holds
        allowance = WORK * self.effort * share * (VACUITY_SHARE if formula is None else 1)
        try:
            theorem = self._derive(goal, allowance, self._eliminations)
        except KernelError:  # a product is too large to expand, or the search for evidence ran out of work
            theorem = None
        if theorem is None:
            return Attempt(None, written(goal if self._engine.left is None else self._engine.left))
        self._remember(theorem)
        names = sorted(set(self._applied(theorem)))
        return Attempt(
            self._closed(theorem),
            assumptions=self._assumptions(theorem),
            results=tuple(name for name in names if name not in self._lemmas),
            lemmas=tuple(name for name in names if name in self._lemmas),
        )

    def close(self) -> None:
        """Free the facts. Nothing more can be proved after this."""
        self._context, self._pending = Context(), []

    def _closed(self, theorem: Theorem) -> Theorem:
        hypotheses = self.statement.hypotheses
        for part, given in conjuncts(assume(hypotheses)).items():
            if part in theorem.hypotheses and part is not hypotheses:
                theorem = detach(discharge(theorem, part), given)
        return discharge(theorem, hypotheses)

    def _assumptions(self, theorem: Theorem) -> frozenset[int]:
        used = theorem.hypotheses.difference(*map(_conjuncts, self.statement.standing))
        formulas = enumerate(self.statement.assumptions)
        return frozenset(n for n, formula in formulas if not used.isdisjoint(_conjuncts(formula.holds)))

    def _applied(self, theorem: Theorem) -> Iterator[str]:
        applied = self._engine.instances.applied
        seen, pending = {theorem}, [theorem]
        while pending:
            if (step := pending.pop()) in applied:
                yield applied[step]
            else:
                pending += [premise for premise in step.premises if premise not in seen]
                seen.update(step.premises)


def prove(
    statement: Statement,
    formula: Formula | None,
    *,
    known: Iterable[Theorem] = (),
    lemmas: Mapping[str, Lemma] | None = None,
    effort: float = 1.0,
) -> Attempt:
    """Prove one formula. `known` are theorems of other formulas of the same statement."""
    prover = Prover(statement, lemmas=lemmas, effort=effort)
    for theorem in known:
        prover.learn(theorem)
    return prover.prove(formula)
