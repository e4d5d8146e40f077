"""Proving the formulas of a claim."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from math import ceil

from fqi_verify.kernel import (
    FALSE,
    KernelError,
    Term,
    Theorem,
    assume,
    conjunction,
    detach,
)
from fqi_verify.language.statement import Formula, Hint, Outline, Statement
from fqi_verify.prover.analysis.engine import Analyst
from fqi_verify.prover.auto.citing.catalogue import heads
from fqi_verify.prover.auto.citing.instances import Citation
from fqi_verify.prover.auto.knowledge.context import Context
from fqi_verify.prover.auto.knowledge.facts import Fact, assumed
from fqi_verify.prover.auto.terms.words import name_of
from fqi_verify.prover.citations import STEP, Lemma, citation
from fqi_verify.prover.known import Known, Stuck, conjuncts_of, given_together, proved
from fqi_verify.prover.leftovers import Leftovers, Nearest
from fqi_verify.prover.library import is_proving_a_claim
from fqi_verify.prover.retries import Grounds, Help
from fqi_verify.prover.steps import Scope
from fqi_verify.prover.tactics import conjoin, conjuncts

__all__ = ["Attempt", "Lemma", "Prover", "prove"]

WORK = 9000  # steps of search for one formula at effort 1
VACUITY_SHARE = 0.4


@dataclass(frozen=True)
class Attempt:
    """A theorem that passes `Statement.is_proved_by`, or else the goal that is left.

    The rest is what the proof used, through steps too: positions in `assume`, results of the library, and
    earlier claims, of which `instances` has each use. `work` is in steps of search.
    """

    theorem: Theorem | None
    left: str = ""
    assumptions: frozenset[int] = frozenset()
    results: tuple[str, ...] = ()
    lemmas: tuple[str, ...] = ()
    place: str = ""  # of the step where an outline is stuck
    nearest: Nearest | None = None
    instances: tuple[tuple[str, Theorem], ...] = ()
    work: int = 0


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
        self._engine, hypotheses = _engine(statement, list(map(self._cite, statement.hints)))
        self.withheld = frozenset(conjuncts_of(statement.hypotheses)).difference(hypotheses)
        self._allowance = 0.0  # for each goal of an outline
        self._hypotheses = [assumed(part) for part in hypotheses]
        names = frozenset(x for variable in statement.variables for x in variable.parts)
        known = Known(tuple(self._hypotheses), are_assumed=True)
        self._scope = Scope(self, self._cite, known, known, statement.hints, names)
        self._steps: tuple[Fact, ...] = ()
        self._grounds: dict[bool, Grounds] = {}
        self._laws_defined: dict[Term, Theorem] = {}

    def learn(self, theorem: Theorem) -> None:
        """Use a theorem that proves a formula of the statement."""
        self._remember(detach(theorem, conjoin(self.statement.hypotheses, assume)))

    def _remember(self, theorem: Theorem) -> None:
        self._steps += (proved(theorem),)

    def _derive(self, goal: Term, allowance: float, given: Help) -> Theorem | None:
        # The arguments of a hint speak of the variables as they were declared.
        eliminating = not given.hints and not self.statement.experiment
        if eliminating not in self._grounds:
            fixed = self.statement.hypotheses.free
            self._grounds[eliminating] = Grounds(self._hypotheses, fixed, eliminating=eliminating)
        self._engine.instances.citations = list(map(self._cite, given.hints))
        search = partial(self._engine.attempt, allowance=allowance, share=given.share)
        try:
            return self._grounds[eliminating].derive(goal, given.steps, search)
        except KernelError:  # a product is too large to expand, or the search for evidence ran out of work
            return None

    def _retry(self, goal: Term, allowance: float, outline: Outline | None) -> Theorem | None:
        """A claim of the library gets no retry, since its proof is meant to be as it is written."""
        whole = Help(self.statement.hints, self._steps)
        for given in () if is_proving_a_claim() else (*[whole] * (outline is not None), *whole.lessened()):
            if (theorem := self._derive(goal, allowance, given)) is not None:
                if outline is not None and outline.term is goal:
                    self._scope = self._scope.after(outline, theorem)
                return theorem
        return None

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
        restated = self._restated(goal, partial(before.restated, outline=outline, theorem=theorem))
        self._scope = before.after(outline, theorem)
        return restated

    def _restated(self, goal: Term, restate: Callable[[Term], Theorem]) -> Theorem:
        """Every formula of a claim with draws says that their laws are defined. That is proved once."""
        if self.statement.experiment is None:
            return restate(goal)
        own = conjunction(part for part in conjuncts_of(goal) if part not in self._laws_defined)
        parts = conjuncts(restate(own)) | self._laws_defined
        shared = conjuncts_of(conjunction(self.statement.experiment.definedness))
        self._laws_defined = {part: parts[part] for part in shared if part in parts}
        return conjoin(goal, parts.__getitem__)

    def prove(self, formula: Formula | None, share: float = 1.0) -> Attempt:
        """Prove a formula, or for None that the hypotheses are contradictory. `share` scales the work."""
        goal = FALSE if formula is None else formula.holds
        allowance = WORK * self.effort * share * (VACUITY_SHARE if formula is None else 1)
        outline = None if formula is None else formula.outline
        theorem, stuck, before = None, None, self._engine.work
        try:
            if outline is None:
                theorem = self._derive(goal, allowance, Help(self.statement.hints, self._steps))
            else:
                theorem = self._follow(goal, outline, allowance)
        except Stuck as error:
            stuck = error
        except KernelError:  # as in a search
            pass
        if theorem is None:
            stuck = stuck or self._stuck(goal)
            if (theorem := self._retry(goal, allowance, outline)) is None:
                return replace(self._failure(formula, stuck), work=ceil(self._engine.work - before))
        self._remember(theorem)
        instances = tuple(self._applied(theorem))
        names = sorted({name for name, _ in instances})
        return Attempt(
            given_together(theorem, [self.statement.hypotheses]),
            assumptions=assumptions_in(self.statement, theorem),
            results=tuple(name for name in names if name not in self._lemmas),
            lemmas=tuple(name for name in names if name in self._lemmas),
            instances=instances,
            work=ceil(self._engine.work - before),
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
        self._hypotheses, self._steps, self._grounds, self._engine.left_in = [], (), {}, Context()
        self._scope = Scope(self, self._cite, Known(()), Known(()))

    def _applied(self, theorem: Theorem) -> Iterator[tuple[str, Theorem]]:
        applied = self._engine.instances.applied
        seen, pending = {theorem}, [theorem]
        while pending:
            if (step := pending.pop()) in applied and applied[step] != STEP:
                yield applied[step], step
            else:
                pending += [premise for premise in step.premises if premise not in seen]
                seen.update(step.premises)


def assumptions_in(statement: Statement, theorem: Theorem) -> frozenset[int]:
    """The positions in `assume` of what a theorem has among its hypotheses."""
    used = theorem.hypotheses.difference(*map(conjuncts_of, statement.standing))
    formulas = enumerate(statement.assumptions)
    return frozenset(n for n, formula in formulas if not used.isdisjoint(conjuncts_of(formula.holds)))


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
