"""The proofs of a task's formulas. The prover proposes, and only `Statement.is_proved_by` accepts."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Container, Iterable
from contextlib import closing
from dataclasses import replace
from functools import cached_property
from itertools import chain
from time import process_time
from typing import TYPE_CHECKING, cast
from weakref import WeakKeyDictionary, proxy

from fqi_verify.checking.citing import cited, cited_first
from fqi_verify.checking.conditions import conditions, on_trust
from fqi_verify.checking.findings import Rejection
from fqi_verify.checking.remembering import QUICK, remembered
from fqi_verify.checking.tasks import Task
from fqi_verify.checking.unnamed import Choice, Values
from fqi_verify.errors import InputError
from fqi_verify.kernel import KernelError, Theorem, normal
from fqi_verify.language import Formula, Statement, translate
from fqi_verify.language.translation import without_hints
from fqi_verify.language.unnamed import unnamed

if TYPE_CHECKING:
    from fqi_verify.checking.recalling import Recalled
    from fqi_verify.prover.claims import Attempt, Prover
    from fqi_verify.prover.meter import Meter

Trust = Callable[[Task], bool] | None  # whether a claim with `cited` may be used without a proof

# By effort and trust. A lemma that could not be understood has None.
_PROOFS: defaultdict[tuple[float, Trust], WeakKeyDictionary[Task, Proofs | None]] = defaultdict(
    WeakKeyDictionary
)


class Unsound(RuntimeError):
    """The toolkit contradicts itself. It is a bug, and no verdict is given."""


class Proofs:
    """The attempts on one claim, each made at most once. They depend on neither the seed nor the process,
    but for what `trust` lets them assume.

    A formula goes by its position in `formulas`: the steps, then the conclusion.
    """

    def __init__(
        self, task: Task, effort: float, trust: Trust, share: float = 1.0, meter: Meter | None = None
    ) -> None:
        """`share` scales the work on this claim, and not on those that it cites."""
        self.statement = translate(task.claim)
        self.formulas = (*self.statement.steps, self.statement.show)
        self.lacked_memory = False  # in an attempt on this claim, or on one that it cites
        self._lemmas = {name: Proofs._of_lemma(lemma, effort, trust) for name, lemma in cited(task).items()}
        self._task, self._effort, self._last_share = proxy(task), effort * share, task.proof_effort
        self._meter, self._trust = meter, trust
        self._trusted = {
            name: lemma._plain
            for name, lemma in self._lemmas.items()
            if lemma and lemma.statement.claim.cited and trust and trust(cast(Task, task.lemmas[name]))
        }
        # What a proof here may come to rest on, through its lemmas too.
        inherited = (lemma._assumable.values() for lemma in self._lemmas.values() if lemma)
        self._assumable: dict[int, Statement] = {id(x): x for x in chain(self._trusted.values(), *inherited)}
        self._attempts: dict[int, Attempt] = {}
        self._wary_attempts: dict[int, Attempt] = {}
        self._as_lemma: list[Theorem | None] = []
        self._seconds = 0.0
        self.recalled: Recalled | None = None
        if task.evidence:
            from fqi_verify.checking.recalling import recalled

            self.recalled = recalled(self.statement, task.evidence)
            self._attempts |= self.recalled.attempts
        if self.statement.citations and not self._attempts:
            _ = self._prover  # A mistake in `using` is bad input even if the claim turns out to be false.

    @classmethod
    def of(cls, task: Task, effort: float, trust: Trust = None) -> Proofs:
        known = _PROOFS[effort, trust]
        proofs = known[task] = known.get(task) or cls(task, effort, trust)
        return proofs

    @classmethod
    def _of_lemma(cls, lemma: Task | Rejection, effort: float, trust: Trust) -> Proofs | None:
        """From the bottom up, so that the stack is no deeper if the claims below were not judged here."""
        if isinstance(lemma, Rejection):
            return None
        known = _PROOFS[effort, trust]
        for task in cited_first(lemma, known):
            try:
                known[task] = cls.of(named(task, effort, trust), effort, trust)
            except InputError:
                known[task] = None  # It is reported in its own place.
        return known[lemma]

    def of_another(self, task: Task, meter: Meter) -> Proofs:
        """Of the same claim with other hints."""
        return Proofs(replace(task, evidence=""), self._effort, self._trust, meter=meter)

    @cached_property
    def meter(self) -> Meter:
        from fqi_verify.prover.meter import Meter

        return self._meter or Meter()

    def attempt(self, position: int, false: Container[int] = ()) -> Attempt:
        """The attempt on a formula, after those on the steps before it that are not known to be `false`."""
        if position in self._attempts:
            return self._attempts[position]
        for i in range(position + 1):
            if i not in self._attempts and (i not in false or i == position):
                self._attempts[i] = self._attempt(self._prover, i)
                if self.conditions(i) and (outright := self._outright(i)).theorem:
                    self._attempts[i] = outright
        return self._attempts[position]

    def _attempt(self, prover: Prover, position: int) -> Attempt:
        share = self._last_share if position == len(self.statement.steps) else 1.0
        start = process_time()
        attempt = self._prove(prover, self.formulas[position], share)
        self._seconds += process_time() - start
        return attempt

    def _outright(self, position: int) -> Attempt:
        """With nothing on trust: naming a cited claim is to put no condition on a proof that needs none."""
        for i, attempt in self._attempts.items():
            if attempt.theorem and i not in self._wary_attempts:
                self._wary_attempts[i] = self._attempt(self._wary_prover, i)
        return self._wary_attempts[position]

    def conditions(self, position: int) -> list[Statement]:
        """The cited claims that the proof of a formula takes on trust."""
        theorem = self.attempt(position).theorem if self._assumable else None
        formula, assumable = self.formulas[position], self._assumable.values()
        return (theorem and conditions(theorem, self.statement, formula, assumable)) or []

    def theorem(self) -> Theorem | None:
        """It may have `conditions`, unless nothing is trusted."""
        theorem = self.attempt(len(self.statement.steps)).theorem
        self.release()
        return theorem

    @cached_property
    def _plain(self) -> Statement:
        """What a later claim cites. A hint may bring a model or an order, which that claim need not have."""
        plain = without_hints(self.statement)
        is_same = plain.goal(plain.show) is self.statement.goal(self.statement.show)
        return self.statement if is_same else plain

    def _plain_theorem(self) -> Theorem | None:
        if (theorem := self.theorem()) is None or self._plain is self.statement:
            return theorem
        from fqi_verify.prover.unhinted import unhinted

        return unhinted(theorem, self.statement, self._plain) or theorem

    def _theorem_of(self, name: str) -> Theorem | None:
        """Of a cited claim. What may rest on trust is not kept, as that depends on the seed."""
        if (lemma := self._lemmas[name]) is None:
            return None
        if not lemma._as_lemma and (lemma._assumable or lemma.recalled):
            lemma._as_lemma.append(lemma._plain_theorem())
        if not lemma._as_lemma:
            below = {each: x for each in lemma._lemmas if (x := lemma._theorem_of(each))}
            task = cast(Task, self._task.lemmas[name])
            lemma._as_lemma.append(remembered(task, lemma._effort, lemma._plain, below, lemma._searched))
            lemma.release()
        return lemma._as_lemma[0]

    def _searched(self) -> tuple[Theorem | None, bool]:
        theorem = self._plain_theorem()
        return theorem, not self.lacked_memory and self._seconds >= QUICK

    def contradiction(self, known: Iterable[Theorem], share: float) -> Attempt:
        """Try to show that the hypotheses cannot all hold, given theorems of some formulas.

        It has a prover of its own, as one that had learnt a contradiction would prove the rest from it.
        That takes nothing on trust.
        """
        with closing(self.new_prover(trusting=False)) as prover:
            for theorem in known:
                prover.learn(theorem)
            return self._prove(prover, None, share)

    def release(self) -> None:
        """Keep the attempts, and let the prover go."""
        for name in ("_prover", "_wary_prover"):
            if prover := self.__dict__.pop(name, None):
                prover.close()

    def unusable(self) -> list[str]:
        """The claims that `using` names and that have no proof."""
        return [name for name in self._lemmas if name not in self._trusted and not self._theorem_of(name)]

    @cached_property
    def _prover(self) -> Prover:
        return self.new_prover()

    @cached_property
    def _wary_prover(self) -> Prover:
        return self.new_prover(trusting=False)

    def new_prover(self, *, trusting: bool = True) -> Prover:
        # The prover and its theory load late: a claim that is refuted at once needs neither, nor does replay.
        from fqi_verify.prover.claims import Lemma, Prover
        from fqi_verify.prover.library import results

        lemmas: dict[str, Lemma] = {}
        for hint in self.statement.citations:
            if hint.name in self._lemmas:
                if (lemma := self._lemmas[hint.name]) is None:
                    lemmas[hint.name] = Lemma(None, None)
                    continue
                is_trusted = hint.name in self._trusted
                theorem = on_trust(lemma._plain) if is_trusted else self._theorem_of(hint.name)
                is_plain = not theorem or theorem.conclusion is lemma._plain.goal(lemma._plain.show)
                said = lemma._plain if is_plain else lemma.statement
                is_usable = trusting or not theorem or said.is_proved_by(theorem, said.show)
                brought = (v for v in lemma.statement.variables if v.is_ambient and v not in said.variables)
                spare = tuple(x for variable in brought for x in variable.parts)
                lemmas[hint.name] = Lemma(said, theorem if is_usable else None, spare)
                self.lacked_memory |= lemma.lacked_memory
            elif hint.name not in results():  # The prover will refuse it, and may suggest one of these.
                others = (name for name in self._task.lemmas if name != hint.name and name not in results())
                lemmas = dict.fromkeys(others, Lemma(None, None)) | lemmas
        return Prover(self.statement, lemmas=lemmas, effort=self._effort, meter=self.meter)

    def _prove(self, prover: Prover, formula: Formula | None, share: float) -> Attempt:
        from fqi_verify.prover.claims import Attempt

        try:
            normal(self.statement.goal(formula))  # If it is too large, no proof can exist, and this says why.
            attempt = prover.prove(formula, share=share)
        except (KernelError, RecursionError, MemoryError) as error:
            self.lacked_memory |= isinstance(error, MemoryError)
            cause = (
                str(error).partition("\n")[0][:200] if isinstance(error, KernelError) else "it is too large"
            )
            return Attempt(None, f"the whole formula, which the kernel cannot take: {cause}")
        if (theorem := attempt.theorem) is not None and not (
            self.statement.is_proved_by(theorem, formula)
            or (formula and conditions(theorem, self.statement, formula, self._assumable.values()))
        ):
            raise Unsound(f"The prover's theorem does not state the claim {self.statement.claim.name!r}.")
        return attempt


def values_for(task: Task, effort: float, trust: Trust = None) -> Values:
    """For the constants that are typed as "?"."""
    choice = Choice.of(task, effort)
    Proofs.of(choice.task(task, choice.candidates[0]), effort, trust)  # Faults are found in the whole claim.
    return choice.best(task, lambda each: Proofs.of(each, effort, trust).theorem() is not None)


def named(task: Task, effort: float, trust: Trust = None) -> Task:
    """The task, with a value for each "?"."""
    if not unnamed(task.claim):
        return task
    return Choice.of(task, effort).task(task, values_for(task, effort, trust))


def proof_of(task: Task, effort: float = 1.0) -> Theorem | None:
    """The theorem that states the claim, if the prover finds one. There is no search."""
    return Proofs.of(named(task, effort), effort).theorem()


def results_behind(theorems: Iterable[Theorem]) -> tuple[str, ...]:
    """The names of the library results that the proofs pass through, at any depth."""
    from fqi_verify.prover import library

    return tuple(
        sorted({result.name for theorem in theorems for result in library.cited(theorem, deep=True)})
    )
