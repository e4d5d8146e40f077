"""From a task to its finding.

Cheap things come first: the witnesses at hand, a short search, the prover, and the full search for what
is still open. Each witness is replayed on every formula of the claim, proved or not.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from fqi_verify.checking.advice import advised
from fqi_verify.checking.cache import Cache
from fqi_verify.checking.certificates.claims import as_typed, certificate
from fqi_verify.checking.description import CAVEATS
from fqi_verify.checking.findings import Advice, Finding, Instances, Judgement, Scope, Verdict
from fqi_verify.checking.probing import undefined_part, values_at
from fqi_verify.checking.proofs import Proofs, Unsound, results_behind, values_for
from fqi_verify.checking.remembering import remembering
from fqi_verify.checking.settling import behind, settling
from fqi_verify.checking.tasks import FIRST_LOOK, Task
from fqi_verify.checking.understanding import understood
from fqi_verify.checking.unnamed import judged
from fqi_verify.errors import InputError
from fqi_verify.kernel import KernelError, Theorem
from fqi_verify.language import Statement
from fqi_verify.language.unnamed import unnamed
from fqi_verify.search import Approach, TooLarge, Witness, replay, search
from fqi_verify.search.plan.sizes import mentions_large_size
from fqi_verify.search.simple import is_met, simplified
from fqi_verify.settings import MAX_SEED, Settings
from fqi_verify.stack import roomy

if TYPE_CHECKING:
    from fqi_verify.prover.claims import Attempt

SECOND_LOOK = 0.25  # for an instance that meets the hypotheses, which costs less than a failed proof
SIMPLE_LOOK = 0.05  # for one whose sequences have a given closed form
GLANCE = 0.1  # for the goal that is left, and a premise that is lacking
FEW_NUMBERS = 8
LAST_TRY_AT_VACUITY = 2  # times the work of the first, once the full search has met no instance either
LEAST_FOR_STEPS = 0.35  # of the conclusion's effort, when several steps share their instances

_PAST_LIMITS = (TooLarge, KernelError, OverflowError, RecursionError, MemoryError)


@roomy
def judge(task: Task, settings: Settings, early: Callable[[Finding], None] | None = None) -> Finding:
    """The finding on one claim. Raises `InputError` if the claim cannot be understood.

    `early` gets the finding on a false claim before its repair is sought.
    """
    with remembering(settings):
        return _in_full(task, settings, early)


def _in_full(task: Task, settings: Settings, early: Callable[[Finding], None] | None) -> Finding:
    if unnamed(task.claim):
        trust = _Trust(replace(settings, certify=False, suggest=False))
        values = values_for(task, settings.effort, trust)
        finding = judged(task, values, settings.effort, lambda named: _judged(named, settings))
        return replace(finding, certificate=as_typed(finding, task.claim))
    finding = _judged(task, settings)
    if finding.witness and task.claim.expect == "true" and not task.repairs:
        if early:
            early(finding)
        from fqi_verify.checking.mending.trying import mend

        return _extended(
            finding, "a repair", lambda: replace(finding, mend=mend(task, finding, settings.effort))
        )
    return finding


def _extended(finding: Finding, sought: str, extend: Callable[[], Finding]) -> Finding:
    """The verdict stands on its own evidence, so a bug that some edit runs into does not take it away."""
    try:
        return extend()
    except Unsound:
        raise
    except Exception as error:
        warning = f"The search for {sought} ended in an internal error ({type(error).__name__})."
        return replace(finding, warnings=(*finding.warnings, warning), is_repeatable=False)


def _judged(task: Task, settings: Settings) -> Finding:
    inquiry = _Inquiry(task, settings)
    with settling(inquiry.statement, settings.effort):
        finding = inquiry.run()
    inquiry.proofs.release()
    if settings.suggest and finding.verdict in ("proved", "proved-if"):
        from fqi_verify.checking.suggesting.trying import with_hints

        return _extended(finding, "hints", lambda: with_hints(finding, task, inquiry.proofs))
    return finding


def evidence(task: Task, settings: Settings) -> str:
    """What to keep as the task's `evidence`, or nothing if some formula stays open."""
    from fqi_verify.checking.recalling import recorded

    inquiry = _Inquiry(task, settings)
    with settling(inquiry.statement, settings.effort):
        is_vacuous = inquiry.run().verdict == "vacuous"
    if is_vacuous or len(inquiry.theorems | inquiry.witnesses) < len(inquiry.formulas):
        return ""
    attempts = {i: inquiry.proofs.attempt(i) for i in inquiry.theorems}
    found = [x.to_json() for _, x in sorted(inquiry.witnesses.items(), reverse=True) if not task.witnesses]
    with settling(inquiry.statement, settings.effort):
        return recorded(inquiry.statement, attempts, [x for i, x in enumerate(found) if x not in found[:i]])


@dataclass(frozen=True)
class _Trust:
    """A cited claim may be taken on trust if it stays open: it is searched and tried as any other."""

    settings: Settings

    def __call__(self, task: Task) -> bool:
        if unnamed(task.claim):  # It would be assumed at one value of its "?", which is more than was cited.
            return False
        known = _OPEN.setdefault(task, {})
        if self not in known:
            found = Cache(self.settings).finding(task) or _judged(task, self.settings)
            known[self] = found.verdict == "not-refuted"
        return known[self]


_OPEN: WeakKeyDictionary[Task, dict[_Trust, bool]] = WeakKeyDictionary()


class _Inquiry:
    """The evidence on one claim so far. Formulas go by position: the steps, then the conclusion."""

    def __init__(self, task: Task, settings: Settings) -> None:
        self.task, self.settings = task, settings
        self.proofs = Proofs.of(
            task, settings.effort, _Trust(replace(settings, certify=False, suggest=False))
        )
        self.statement, self.formulas = self.proofs.statement, self.proofs.formulas
        self.positions = range(len(self.formulas))
        self.last = self.positions[-1]
        self.witnesses: dict[int, Witness] = {}
        self.theorems: dict[int, Theorem] = {}
        self.conditional: dict[int, Theorem] = {}  # These rest on cited claims, so the search goes on.
        self.contradiction: Attempt | None = None
        self.closest: dict[int, Approach] = {}
        self.advice: dict[int, tuple[str, Advice]] = {}
        self.instances = Instances()
        self.was_met = False
        self.can_be_met = False  # by sequences in closed form, on which no formula is evaluated
        self.evaluated: set[int] = set()  # the formulas that had a truth value on an instance that counts
        self.too_large = ""
        self.lacked_memory = False

    def run(self) -> Finding:
        task = self.task
        self._recall()
        for witness in task.witnesses:
            self._replay(witness)
        known = self.proofs.recalled
        if known and len(self.theorems) == len(self.formulas) and (self.was_met or known.example is None):
            self._try_simple_sequences()
            return self._finding()
        early = [i for i in self._open() if task.steps_first_look or i == self.last]
        self._search(early, task.search * self._first_look())
        self._try_simple_sequences()
        if self._may_be_vacuous() and task.first_look < SECOND_LOOK:
            self._search([self.last], task.search * SECOND_LOOK)
        self._try_vacuity(1)
        if self.contradiction is None:
            for i in self.positions:
                if i not in self.witnesses and (theorem := self.proofs.attempt(i, self.witnesses).theorem):
                    (self.conditional if self.proofs.conditions(i) else self.theorems)[i] = theorem
            # Even a proved conclusion is searched, if no instance has met the hypotheses yet.
            late = {*self._open(), *[self.last] * self._may_be_vacuous()}
            self._search(sorted(late - set(early) if task.first_look >= 1 else late), task.search)
            if self.theorems:  # They may come from a contradiction, or lead to one.
                self._try_vacuity(LAST_TRY_AT_VACUITY)
            self._advise()
        return self._finding()

    def _first_look(self) -> float:
        """The first samples all but cover a claim about a few numbers, so the prover waits for no more."""
        parts = [part for variable in self.statement.variables for part in variable.parts]
        is_flat = parts and not (self.statement.is_quantified or any(part.sort.parts for part in parts))
        look = self.task.first_look
        return look * min(len(parts) / FEW_NUMBERS, 1) if is_flat and look < 1 else look

    def _recall(self) -> None:
        if known := self.proofs.recalled:
            from fqi_verify.checking.recalling import is_example

            self.theorems |= {i: x.theorem for i, x in known.attempts.items() if x.theorem}
            if known.example is not None and is_example(self.statement, known.example):
                self.was_met, self.instances = True, Instances(1, 1)
                self._replay(known.example, [self.last])
            for witness in known.witnesses:
                with suppress(InputError):  # It may be of other variables than the claim has now.
                    self._replay(witness)

    def _advise(self) -> None:
        for i in self.positions:
            if self._verdict(i) == "not-refuted" and (attempt := self.proofs.attempt(i)).left:
                left, advice, witness = advised(self.statement, self.formulas[i], attempt, self._glance)
                self.advice[i] = left, advice
                if witness:
                    with suppress(InputError):
                        self._replay(witness.to_json())

    def _glance(self, other: Statement) -> Witness | None:
        """A short search for a counterexample to another claim."""
        try:
            return search(other, seed=self.settings.seed, effort=GLANCE * self.settings.effort)[0].witness
        except _PAST_LIMITS as error:
            self.lacked_memory |= isinstance(error, MemoryError)
            return None

    def _try_simple_sequences(self) -> None:
        """Each closed form has its own few questions to the prover, which the search may have used up."""
        effort = SIMPLE_LOOK * self.settings.effort * self.task.search
        if not (effort and self.statement.is_quantified and self._may_be_vacuous()):
            return
        try:
            for simple in simplified(self.statement):
                with settling(self.statement, effort):
                    if is_met(simple, effort):
                        self.can_be_met, self.instances = True, Instances(self.instances.tried + 1, 1)
                        return
        except _PAST_LIMITS as error:
            self.lacked_memory |= isinstance(error, MemoryError)

    def _try_vacuity(self, share: float) -> None:
        if self._may_be_vacuous():
            attempt = self.proofs.contradiction(self.theorems.values(), share)
            self.contradiction = attempt if attempt.theorem else None

    def _open(self) -> list[int]:
        """An ill-defined formula stays open, as a counterexample would outrank its witness."""
        return [i for i in self.positions if i not in self.theorems and self._verdict(i) != "refuted"]

    def _may_be_vacuous(self) -> bool:
        """The search counts the hypotheses as met only once an instance has met them exactly."""
        return bool(self.statement.assumptions) and not (self.witnesses or self.was_met or self.can_be_met)

    def _search(self, positions: Iterable[int], effort: float) -> None:
        """The conclusion is searched alone, so that writing steps never weakens its search."""
        wanted = list(positions)
        if self.last in wanted:
            self._search_together([self.last], effort)
        if steps := [i for i in wanted if i != self.last and self._verdict(i) != "refuted"]:
            self._search_together(steps, effort * max(1 / len(steps), LEAST_FOR_STEPS))

    def _search_together(self, positions: list[int], effort: float) -> None:
        if not effort:
            return
        # Each shorter search has a seed of its own, so that no two count the same instances.
        seed = self.settings.seed + (MAX_SEED + 1) * ((effort < 1) + (effort == SECOND_LOOK))
        formulas, effort = [self.formulas[i] for i in positions], effort * self.settings.effort
        try:
            outcomes = search(self.statement, formulas, seed=seed, effort=effort)
        except _PAST_LIMITS as error:
            self.too_large = self._reason(error)
            return
        for i, outcome in zip(positions, outcomes, strict=True):
            self.was_met |= outcome.met_hypotheses > 0
            self.evaluated.update([i] if outcome.was_evaluated else [])
            if i == self.last:
                tried, met = self.instances.tried, self.instances.met_hypotheses
                self.instances = Instances(tried + outcome.tried, met + outcome.met_hypotheses)
            if outcome.closest:
                self.closest[i] = outcome.closest
            if outcome.witness:
                self._record(i, outcome.witness)
        for outcome in outcomes:
            if outcome.witness and len(self.formulas) > 1:
                self._replay(outcome.witness.to_json())

    def _replay(self, values: Mapping[str, object], positions: Iterable[int] = ()) -> None:
        for i in positions or self.positions:
            if self._verdict(i) != "refuted":
                try:
                    if witness := replay(self.statement, self.formulas[i], values):
                        self._record(i, witness)
                except _PAST_LIMITS as error:
                    self.too_large = self._reason(error)

    def _reason(self, error: Exception) -> str:
        self.lacked_memory |= isinstance(error, MemoryError)
        return str(error)[:200] if isinstance(error, TooLarge | KernelError) else "it is too large"

    def _record(self, position: int, witness: Witness) -> None:
        if position in self.theorems:
            raise Unsound(
                f"In the claim {self.task.name!r}, {self.formulas[position].text!r} is both proved and "
                f"{witness.verdict}, by {witness.to_json()}."
            )
        if position not in self.witnesses or witness.verdict == "refuted":
            self.witnesses[position] = witness

    def _verdict(self, position: int) -> Verdict:
        if self.contradiction:
            return "vacuous"
        if position in self.witnesses:
            return "refuted" if self.witnesses[position].verdict == "refuted" else "ill-defined"
        if position in self.conditional:
            return "proved-if"
        return "proved" if position in self.theorems else "not-refuted"

    def _judgement(self, position: int) -> Judgement:
        text, verdict = self.formulas[position].text, self._verdict(position)
        if position in self.witnesses:
            witness = self.witnesses[position]
            values = tuple(values_at(self.statement, witness))
            part = undefined_part(self.statement, text, witness) if verdict == "ill-defined" else ""
            return Judgement(text, verdict, witness, values=values, undefined=part)
        attempt = self.contradiction or self.proofs.attempt(position)
        closest = self.closest.get(position)
        left, advice = self.advice.get(position) or (attempt.left, None)
        found = Judgement(text, verdict, None, closest, left, attempt.results, attempt.lemmas)
        conditions = self.proofs.conditions(position) if verdict == "proved-if" else []
        names = tuple(statement.claim.name for statement in conditions)
        return replace(found, caveat=self._caveat(position), conditions=names, advice=advice)

    def _caveat(self, position: int) -> str:
        verdict = self._verdict(position)
        unmet = "no instance was found to meet the hypotheses"
        if verdict in ("proved", "proved-if") and self._may_be_vacuous():
            return f"{CAVEATS[verdict]}: {unmet}"
        if verdict == "not-refuted" and position not in self.evaluated:
            if self.can_be_met and not (self.was_met or self.witnesses or self.too_large):
                return f"{CAVEATS[verdict]}: the hypotheses can be met, but not by an instance that was tried"
            is_unmet = self._may_be_vacuous() and not self.too_large
            return f"{CAVEATS[verdict]}: {unmet if is_unmet else 'it could not be evaluated on any instance'}"
        return ""

    def _finding(self) -> Finding:
        judgements = [self._judgement(i) for i in self.positions]
        unused: tuple[int, ...] = ()
        if self.contradiction or self.last in self.theorems:
            attempt = self.contradiction or self.proofs.attempt(self.last)
            unused = tuple(i for i in range(len(self.task.claim.assume)) if i not in attempt.assumptions)
        finding = Finding(
            self.task.claim,
            judgements[-1],
            tuple(judgements[:-1]),
            self.instances,
            tuple(self._warnings(unused)),
            understood(self.statement),
            unused,
            results_behind(self.theorems.values()) if self.theorems else (),
            is_repeatable=not (self.lacked_memory or self.proofs.lacked_memory),
            scope=Scope.of(self.statement),
        )
        if not self.settings.certify:
            return finding
        absurd = self.contradiction.theorem if self.contradiction else None
        standing = [i for i in self.conditional if i not in self.witnesses]
        theorems = self.theorems | {i: self.conditional[i] for i in standing}
        cited = {x.claim.name: x.claim for i in standing for x in self.proofs.conditions(i)}
        proofs = [absurd or theorems.get(i) for i in self.positions]
        effort = self.settings.effort
        settled = {i: behind(self.statement, self.formulas[i], x, effort) for i, x in self.witnesses.items()}
        return replace(finding, certificate=certificate(finding, proofs, list(cited.values()), settled))

    def _warnings(self, unused: tuple[int, ...]) -> Iterable[str]:
        if self.contradiction:
            return
        if self.too_large:
            yield f"The search could not evaluate all of this claim: {self.too_large.rstrip('.')}."
        elif self.instances.tried and self._may_be_vacuous():
            yield f"No instance met {self._unmet()}, so the claim may be vacuous."
            if mentions_large_size(self.statement):
                yield "If that takes a large set or horizon, it is beyond the sizes that the search tries."
        for i in (i for i in self.conditional if i in self.witnesses):
            names = ", ".join(_quoted(x.claim.name) for x in self.proofs.conditions(i))
            text = _quoted(self.formulas[i].text)
            yield f"{text} fails, yet follows from {names}, so a cited claim is false."
        for i in unused:
            yield f"The proof did not use the hypothesis {_quoted(self.statement.assumptions[i].text)}."
        if len(self.witnesses) < len(self.formulas):
            for name in self.proofs.unusable():
                yield f"`using` names {_quoted(name)}, which is not proved and so was not used."

    def _unmet(self) -> str:
        """The first hypothesis that no instance meets together with those before it, by bisection."""
        assumptions = self.statement.assumptions
        met, unmet = 0, len(assumptions)
        while unmet - met > 1:
            middle = (met + unmet) // 2
            fewer = replace(self.statement, assumptions=assumptions[:middle])
            try:
                (outcome,) = search(fewer, seed=self.settings.seed, effort=FIRST_LOOK * self.settings.effort)
            except _PAST_LIMITS as error:
                self.lacked_memory |= isinstance(error, MemoryError)
                return "the hypotheses"
            met, unmet = (middle, unmet) if outcome.met_hypotheses else (met, middle)
        together = " together with those before it" if unmet > 1 else ""
        return f"the hypothesis {_quoted(assumptions[unmet - 1].text)}{together}"


def _quoted(text: str) -> str:
    return f"`{' '.join(text.split())}`"
