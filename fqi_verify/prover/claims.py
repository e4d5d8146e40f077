"""Proving the formulas of a claim."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from fqi_verify.kernel import (
    FALSE,
    KernelError,
    Term,
    Theorem,
    assume,
    detach,
)
from fqi_verify.language.statement import Formula, Hint, Outline, Statement
from fqi_verify.prover.analysis.engine import Analyst
from fqi_verify.prover.auto.catalogue import heads
from fqi_verify.prover.auto.context import Context
from fqi_verify.prover.auto.elimination import Elimination, eliminate
from fqi_verify.prover.auto.facts import assumed
from fqi_verify.prover.auto.instances import Citation
from fqi_verify.prover.auto.words import name_of
from fqi_verify.prover.citations import STEP, Lemma, citation
from fqi_verify.prover.known import Known, Stuck, conjuncts_of, given_together, proved
from fqi_verify.prover.leftovers import Leftovers, Nearest
from fqi_verify.prover.steps import Scope
from fqi_verify.prover.tactics import conjoin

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
    place: str = ""  # of the step where an outline is stuck
    nearest: Nearest | None = None


def _engine(statement: Statement, citations: Sequence[Citation]) -> tuple[Analyst, list[Term]]:
    """The search, and the hypotheses that it is to index. The laws of draws have a strategy of their own."""
    parts = conjuncts_of(statement.hypotheses)
    if not (statement.experiment or "is_known" in map(name_of, heads(statement.hypotheses))):
        return Analyst(citations, statement), parts
    from fqi_verify.prover.draws.strategy import DrawEngine  # only such claims pay for it

    engine = DrawEngine(citations, statement)
    return engine, [part for part in parts if part not in engine.withheld]


class Prover:
    """Proves formulas under the hypotheses of one statement, and goes on to use each that it has proved."""

    def __init__(
        self, statement: Statement, *, lemmas: Mapping[str, Lemma] | None = None, effort: float = 1.0
    ) -> None:
        self.statement, self.effort = statement, effort
        self._lemmas = lemmas or {}
        self._citations = {hint: citation(hint, self._lemmas, statement) for hint in statement.citations}
        cited = [self._citations[hint] for hint in statement.hints if hint in self._citations]
        self._engine, hypotheses = _engine(statement, cited)
        self._allowance = 0.0  # for each goal of an outline
        self._pending = [assumed(part) for part in hypotheses]
        names = frozenset(x for variable in statement.variables for x in variable.parts)
        known = Known(tuple(self._pending), are_assumed=True)
        self._scope = Scope(self, self._cite, known, known, statement.hints, names)
        self._eliminations: list[Elimination] = []
        if (
            not statement.hints and statement.show.outline is None and not statement.experiment
        ):  # their arguments speak of the variables as they were declared
            self._pending, self._eliminations = eliminate(self._pending)
        self._context = Context()
        self._context.fixed = statement.hypotheses.free

    def learn(self, theorem: Theorem) -> None:
        """Use a theorem that proves a formula of the statement."""
        self._remember(detach(theorem, conjoin(self.statement.hypotheses, assume)))

    def _remember(self, theorem: Theorem) -> None:
        fact = proved(theorem)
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

    def _cite(self, hint: Hint) -> Citation:
        """A hint that names a step gives nothing until that step is proved."""
        return self._citations.get(hint, lambda _: [])

    def note(self, name: str, instance: Theorem) -> None:
        self._engine.instances.applied[instance] = name

    def solve(self, goal: Term, context: Context, citations: Sequence[Citation], share: float = 1) -> Theorem:
        self._engine.instances.citations = citations
        if (plan := self._engine.attempt(goal, context.extend([]), self._allowance * share)) is None:
            raise self._stuck(goal)
        return plan()

    def _follow(self, goal: Term, outline: Outline, allowance: float) -> Theorem:
        self._allowance, before = allowance, self._scope
        theorem = before.prove(outline)
        restated = before.restated(goal, outline, theorem)
        self._scope = before.after(outline, theorem)
        return restated

    def prove(self, formula: Formula | None, share: float = 1.0) -> Attempt:
        """Prove a formula, or for None that the hypotheses are contradictory. `share` scales the work."""
        goal = FALSE if formula is None else formula.holds
        allowance = WORK * self.effort * share * (VACUITY_SHARE if formula is None else 1)
        try:
            if formula is not None and formula.outline is not None:
                theorem: Theorem | None = self._follow(goal, formula.outline, allowance)
            else:
                theorem = self._derive(goal, allowance, self._eliminations)
        except Stuck as stuck:
            return self._failure(formula, stuck)
        except KernelError:  # a product is too large to expand, or the search for evidence ran out of work
            theorem = None
        if theorem is None:
            return self._failure(formula, self._stuck(goal))
        self._remember(theorem)
        names = sorted(set(self._applied(theorem)))
        return Attempt(
            given_together(theorem, [self.statement.hypotheses]),
            assumptions=self._assumptions(theorem),
            results=tuple(name for name in names if name not in self._lemmas),
            lemmas=tuple(name for name in names if name in self._lemmas),
        )

    def _stuck(self, goal: Term) -> Stuck:
        return Stuck(goal if self._engine.left is None else self._engine.left, self._engine.left_in)

    def _failure(self, formula: Formula | None, stuck: Stuck) -> Attempt:
        if formula is None:
            return Attempt(None, "False")
        leftovers = Leftovers(self.statement, formula, stuck.left, stuck.context)
        return Attempt(None, leftovers.goal(), place=stuck.place, nearest=leftovers.nearest(self._engine))

    def close(self) -> None:
        """Free the facts. Nothing more can be proved after this."""
        self._context, self._pending, self._engine.left_in = Context(), [], Context()
        self._scope = Scope(self, self._cite, Known(()), Known(()))

    def _assumptions(self, theorem: Theorem) -> frozenset[int]:
        used = theorem.hypotheses.difference(*map(conjuncts_of, self.statement.standing))
        formulas = enumerate(self.statement.assumptions)
        return frozenset(n for n, formula in formulas if not used.isdisjoint(conjuncts_of(formula.holds)))

    def _applied(self, theorem: Theorem) -> Iterator[str]:
        applied = self._engine.instances.applied
        seen, pending = {theorem}, [theorem]
        while pending:
            if (step := pending.pop()) in applied and applied[step] != STEP:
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
