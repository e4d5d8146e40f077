"""Proving the formulas of a claim."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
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
from fqi_verify.language.denoting.experiment import OUTCOME
from fqi_verify.language.statement import Formula, Hint, Outline, Statement
from fqi_verify.prover.auto.citing.instances import Citation
from fqi_verify.prover.auto.knowledge.facts import Fact, assumed
from fqi_verify.prover.citations import STEP, Lemma, citation
from fqi_verify.prover.firm import confined, is_crowded
from fqi_verify.prover.known import Known, Stuck, conjuncts_of, given_together, proved
from fqi_verify.prover.leftovers import Leftovers
from fqi_verify.prover.library import is_proving_a_claim
from fqi_verify.prover.meter import Meter
from fqi_verify.prover.nearest import Nearest
from fqi_verify.prover.retries import Grounds, Help
from fqi_verify.prover.searches import Searches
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
    leftovers: Leftovers | str = ""
    assumptions: frozenset[int] = frozenset()
    results: tuple[str, ...] = ()
    lemmas: tuple[str, ...] = ()
    place: str = ""  # of the step where an outline is stuck
    instances: tuple[tuple[str, Theorem], ...] = ()
    work: int = 0
    is_crowded: bool = False  # some open goal had more hints than are tried apart

    @property
    def left(self) -> str:
        return self.leftovers if isinstance(self.leftovers, str) else self.leftovers.goal

    @property
    def way(self) -> str:
        return "" if isinstance(self.leftovers, str) else self.leftovers.way

    def neighbours(self) -> Iterator[Nearest]:
        """The results that come near the goal that is left, the nearest first."""
        return iter(()) if isinstance(self.leftovers, str) else self.leftovers.neighbours()

    @cached_property
    def nearest(self) -> Nearest | None:
        return next(self.neighbours(), None)


class Prover:
    """Proves formulas under the hypotheses of one statement, and goes on to use each that it has proved."""

    def __init__(
        self,
        statement: Statement,
        *,
        lemmas: Mapping[str, Lemma] | None = None,
        effort: float = 1.0,
        meter: Meter | None = None,
    ) -> None:
        self.statement, self.effort = statement, effort
        self._lemmas = lemmas or {}
        self._citations = {hint: citation(hint, self._lemmas, statement) for hint in statement.citations}
        self._searches = searches = Searches(statement, meter)
        self._hypotheses = tuple(
            assumed(x) for x in conjuncts_of(statement.hypotheses) if x not in searches.withheld
        )
        names = frozenset(x for variable in statement.variables for x in variable.parts)
        known = Known(self._hypotheses, are_assumed=True)
        self._start = self._scope = Scope(searches, self._cite, known, known, statement.hints, names)
        self._steps: tuple[Fact, ...] = ()
        self._grounds: dict[tuple[bool, tuple[Fact, ...]], Grounds] = {}
        self._laws_defined: dict[Term, Theorem] = {}

    def learn(self, theorem: Theorem) -> None:
        """Use a theorem that proves a formula of the statement."""
        self._remember(detach(theorem, conjoin(self.statement.hypotheses, assume)))

    def _remember(self, theorem: Theorem) -> None:
        self._steps += (proved(theorem),)

    def _cite(self, hint: Hint) -> Citation:
        """A hint that names a step gives nothing until that step is proved."""
        return self._citations.get(hint, lambda _: [])

    def _derive(self, goal: Term, given: Help, searches: Searches) -> Theorem | None:
        # The arguments of a hint speak of the variables as they were declared.
        eliminating = not given.hints and not self.statement.experiment
        hypotheses = self._hypotheses
        if searches is not self._searches:
            hypotheses = confined(Known(hypotheses), goal, (), (), self._searches.brought(hypotheses)).all
        if (key := (eliminating, hypotheses)) not in self._grounds:
            fixed = self.statement.hypotheses.free
            self._grounds[key] = Grounds(hypotheses, fixed, eliminating=eliminating)
        search = partial(searches.plan, citations=list(map(self._cite, given.hints)), stop=given.share)
        try:
            return self._grounds[key].derive(goal, given.steps, search)
        except KernelError:  # a product is too large to expand, or the search for evidence ran out of work
            return None

    @property
    def _first_searches(self) -> Searches:
        """Until some hint is at hand, a formula gets the very search that it would in a claim with none."""
        return self._searches if self.statement.hints or self._steps else self._searches.apart

    def _with_all(self, goal: Term) -> Theorem | None:
        return self._derive(goal, Help(self.statement.hints, self._steps), self._first_searches)

    def _retry(self, goal: Term, outline: Outline | None) -> Theorem | None:
        """A claim of the library gets no retry, since its proof is meant to be as it is written."""
        theorem = None if is_proving_a_claim() else next(filter(None, self._retries(goal, outline)), None)
        if theorem is not None and outline is not None and outline.term is goal:
            self._scope = self._scope.after(outline, theorem)
        return theorem

    def _retries(self, goal: Term, outline: Outline | None) -> Iterator[Theorem | None]:
        whole = Help(self.statement.hints, self._steps)
        if outline is not None:
            yield self._with_all(goal)
        # An outline has been tried firmly. But with draws its goal is not that of the plain formula.
        is_new = outline is None or (outline.term is not goal and {*outline.variables} <= {OUTCOME})
        if is_new and (whole.hints or whole.steps):
            yield self._firmly(goal)
        if whole.hints or whole.steps:
            yield self._derive(goal, Help((), ()), self._searches.apart)
        yield from (self._derive(goal, given, self._searches) for given in whole.lessened())

    def _firmly(self, goal: Term) -> Theorem | None:
        scope = replace(self._start, everything=self._start.hypotheses.adding(*self._steps))
        with suppress(Stuck, KernelError):
            return self._restated(goal, lambda own: scope.firmly(Outline("", own)))
        return None

    def _follow(self, goal: Term, outline: Outline) -> Theorem:
        before = self._scope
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
        searches, engine = self._searches, self._searches.engine
        searches.allowance = WORK * self.effort * share * (VACUITY_SHARE if formula is None else 1)
        outline = None if formula is None else formula.outline
        theorem, stuck, before = None, None, engine.work
        try:
            theorem = self._with_all(goal) if outline is None else self._follow(goal, outline)
        except Stuck as error:
            stuck = error
        except KernelError:  # as in a search. The latest one may have been for another goal.
            stuck = Stuck(goal, self._scope.everything.context)
        if theorem is None:
            stuck = stuck or self._first_searches.stuck(goal)
            stuck.is_crowded |= is_crowded([*self._steps, *self.statement.hints])
            if (theorem := self._retry(goal, outline)) is None:
                return replace(self._failure(formula, stuck), work=ceil(engine.work - before))
        self._remember(theorem)
        instances = tuple(self._applied(theorem))
        names = sorted({name for name, _ in instances})
        return Attempt(
            given_together(theorem, [self.statement.hypotheses]),
            assumptions=assumptions_in(self.statement, theorem),
            results=tuple(name for name in names if name not in self._lemmas),
            lemmas=tuple(name for name in names if name in self._lemmas),
            instances=instances,
            work=ceil(engine.work - before),
        )

    def _failure(self, formula: Formula | None, stuck: Stuck) -> Attempt:
        if formula is None:
            return Attempt(None, "False")
        leftovers = Leftovers(self.statement, formula, stuck, list(map(self._cite, self.statement.hints)))
        return Attempt(None, leftovers, place=stuck.place, is_crowded=stuck.is_crowded)

    def close(self) -> None:
        """Free the facts. Nothing more can be proved after this."""
        self._hypotheses, self._steps, self._grounds = (), (), {}
        self._searches.close()
        self._start = self._scope = Scope(self._searches, self._cite, Known(()), Known(()))

    def _applied(self, theorem: Theorem) -> Iterator[tuple[str, Theorem]]:
        applied = self._searches.engine.instances.applied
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
