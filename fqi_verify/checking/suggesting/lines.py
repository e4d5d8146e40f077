"""The proof of a claim as a tree of lines, each with the ways to write down what it used."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count

from fqi_verify.checking.citing import name_in
from fqi_verify.checking.proofs import Proofs
from fqi_verify.checking.suggesting.reading import Derivation, Use, values_in
from fqi_verify.inspection import name_of, subterms, word_of
from fqi_verify.kernel import BOOL, TRUE, Term, Theorem, Var, abstract, normal
from fqi_verify.language import Claim
from fqi_verify.language.denoting.experiment import OUTCOME
from fqi_verify.language.meanings.definitions import DEFINITIONS
from fqi_verify.language.meanings.symbols import is_symbol
from fqi_verify.language.statement import INDUCTION, Outline
from fqi_verify.language.steps import Step, nested
from fqi_verify.language.writing import Writer
from fqi_verify.prover.auto.citing.catalogue import example_sorts, heads
from fqi_verify.prover.auto.knowledge.facts import is_comparison
from fqi_verify.prover.library import Result, results

MAX_LENGTH = 300  # of a formula that anyone would paste
MAX_OF_METHODS = 2  # of the results that the prover's methods applied
MAX_MAIN, LEAST_LINES = 4, 20  # new steps for one goal, and lines of the kernel behind each

_BOOKKEEPING = frozenset(["sum", "range_sum", "inverse", "ite", "expect", "is_distribution", "all_below"])
_NO_OUTLINE = Outline("", TRUE)


@dataclass(frozen=True)
class Setting:
    """What all the lines of a claim share. A result cannot be named if a claim has `hidden` its name."""

    claim: Claim
    applied: Mapping[Theorem, str]
    hidden: Container[str]


@dataclass(eq=False)
class Line:
    """A step at any depth, or the conclusion. One that stayed open has no `theorem`.

    As a fact, it `says` one of some terms. It may use the lines `before` it and its `inner` ones, and speak
    of the `variables`. `hints` are those in force there. `work` is that of its own goal.
    """

    setting: Setting
    step: Step
    goal: Term
    says: tuple[Term, ...]
    theorem: Theorem | None
    work: float
    before: tuple[Line, ...]
    inner: Sequence[Line]
    variables: tuple[Var, ...]
    hints: tuple[str, ...]
    name: str = field(default="", init=False)

    def nested(self) -> Iterator[Line]:
        for line in self.inner:
            yield from line.nested()
        yield self

    @cached_property
    def _derivation(self) -> Derivation:
        assert self.theorem
        steps = {t for line in (*self.before, *self.inner) if line.theorem for t in line.says}
        return Derivation(self.theorem, steps, self.setting.applied)

    @cached_property
    def needs(self) -> list[Line]:
        """Of two lines that say the same, the first serves."""
        known = [line for line in (*self.before, *self.inner) if line.theorem]
        first = {t: line for line in reversed(known) for t in line.says}
        used = {first[t] for t in self._derivation.steps}
        return [line for line in known if line in used or line.step.obtain]

    @cached_property
    def cites(self) -> set[str]:
        """The names of all that it used."""
        return {INDUCTION, *(use.name for use in self._derivation.chosen), *(x.name for x in self.needs)}

    def wordings(self) -> Iterator[Step]:
        """Its table with a `using` of its own, in each way."""
        own = [hint for hint in self.hints if name_in(hint) in self.cites]
        named = set(map(name_in, own))
        steps = [x.name for x in self.needs if x in self.before and not (x.step.obtain or x.name in named)]
        for hints in self.citations():
            new = (hint for hint in hints if name_in(hint) not in named)
            yield replace(self.step, using=(*steps, *own, *new))
        if main := self._main_lines():
            new = (hint for hint in next(self.citations()) if name_in(hint) not in named)
            yield replace(self.step, steps=(*self.step.steps, *main), using=(*steps, *own, *new))

    def citations(self) -> Iterator[list[str]]:
        """The results with their values, by name alone, and with the main ones of the prover's methods."""
        chosen = [use for use in self._derivation.chosen if use.name not in self.setting.hidden]
        yield self._hints(chosen)
        yield list(dict.fromkeys(use.name for use in chosen))
        if main := self._of_methods():
            yield self._hints([*chosen, *main])
            yield self._hints(chosen) + list(dict.fromkeys(use.name for use in main))

    def _main_lines(self) -> list[Step]:
        """The last facts that the claim can word, and that took some proving. Each names its own results."""
        assert self.theorem
        parts = {normal(t) for t in subterms(self.goal) if t.sort == BOOL and not t.loose}
        known, found = self.theorem.hypotheses, dict[str, Step]()

        def is_main(fact: Theorem) -> bool:
            t = fact.conclusion
            if len(found) == MAX_MAIN or not (is_comparison(t) or word_of(t) in DEFINITIONS):
                return False
            if not fact.hypotheses <= known or normal(t) in parts or fact in self.setting.applied:
                return False
            line = replace(self, theorem=fact, step=Step(show=""), says=(t,), inner=())
            if (
                len(line._derivation.lines) >= LEAST_LINES
                and 0 < len(text := self._text(t)) <= MAX_LENGTH / 2
            ):
                found[text] = replace(next(line.wordings()), show=text)
                return True
            return False

        Derivation(self.theorem, self._derivation.steps, self.setting.applied, is_main)
        return list(reversed(found.values()))

    def _of_methods(self) -> list[Use]:
        """Those that conclude most of the goal's words, but for the bookkeeping of sums and means."""
        words = _words(*self.says)
        uses = [
            (len(words & _words(use.instance.conclusion)), use)
            for use in self._derivation.of_methods()
            if use.name not in self.setting.hidden and _is_notable(results()[use.name])
        ]
        most = max((shared for shared, _ in uses), default=0)
        return [use for shared, use in uses if shared == most > 0][:MAX_OF_METHODS]

    def _hints(self, uses: Iterable[Use]) -> list[str]:
        return list(dict.fromkeys(map(self._hint, uses)))

    def _hint(self, use: Use) -> str:
        """With each value that the claim can name, and that is not the variable's default."""
        values = ((x.name, value) for x, value in values_in(use.instance).items() if value is not x)
        texts = ((key, self._text(_at_the_outcome(value))) for key, value in values if key.isidentifier())
        arguments = ", ".join(f"{key}={text}" for key, text in texts if text)
        return f"{use.name}({arguments})" if arguments else use.name

    @cached_property
    def _writer(self) -> Writer:
        return Writer(self.setting.claim, [x for x in self.variables if x is not OUTCOME])

    def _text(self, t: Term) -> str:
        if any(x.name[0] in "#%!?~" and not is_symbol(x) for x in t.free.difference(self.variables)):
            return ""
        text = self._writer.text(t)
        return text if len(text) <= MAX_LENGTH and self._writer.denotes(text, t) else ""


def _words(*terms: Term) -> set[str]:
    return {name_of(head) for t in terms for head in heads(t)}


def _is_notable(result: Result) -> bool:
    return not _words(result.statement(*example_sorts(result))[1]) <= _BOOKKEEPING


def _at_the_outcome(value: Term) -> Term:
    """A function of the outcome of the draws is typed as a random value."""
    if (axes := value.sort.axes).count(OUTCOME.sort) != 1:
        return value
    before = [Var(f"%index{i}", X) for i, X in enumerate(axes[: axes.index(OUTCOME.sort)])]
    return abstract(before, value(*before, OUTCOME))


def lines_of(proofs: Proofs, hidden: Container[str]) -> Line:
    """The conclusion, with the steps before it. Each of those has a name, if only one that is made up."""
    statement, followed = proofs.statement, proofs.meter.followed
    claim, attempts = statement.claim, [proofs.attempt(i) for i in range(len(proofs.formulas))]
    setting = Setting(claim, {x: name for attempt in attempts for name, x in attempt.instances}, hidden)

    def block(
        steps: Sequence[str | Step],
        outlines: Sequence[Outline | None],
        before: tuple[Line, ...],
        variables: tuple[Var, ...],
        hints: tuple[str, ...],
    ) -> list[Line]:
        found: list[Line] = []
        for entry, outline in zip(steps, outlines, strict=True):
            step, outline = Step(show=entry) if isinstance(entry, str) else entry, outline or _NO_OUTLINE
            visible, own, force = (*before, *found), (*variables, *outline.variables), step.using or hints
            inner = block(step.steps, outline.steps, visible, own, force)
            own += tuple(x.obtained[0] for x in outline.steps if x.obtained)
            theorem, work = followed.get(outline, (None, 0.0))
            work -= sum(followed[x].work for x in outline.steps if x in followed)
            found.append(
                Line(setting, step, outline.goal, (outline.term,), theorem, work, visible, inner, own, force)
            )
            variables += outline.obtained[:1] if outline.obtained else ()
        return found

    declared = tuple(x for variable in statement.variables for x in variable.parts)
    outlines = [formula.outline for formula in proofs.formulas]
    top = block([*claim.steps, claim.show], outlines, (), declared, tuple(claim.using))
    for line, formula, attempt in zip(top, proofs.formulas, attempts, strict=True):
        line.says += (formula.holds,)
        if line.theorem is None:  # It was proved as a plain formula, if at all.
            line.goal, line.theorem, line.work = formula.holds, attempt.theorem, attempt.work
    taken = {*(step.name for step in nested(claim.steps)), *map(name_in, claim.hints)}
    names = (name for n in count(1) if (name := f"step{n}") not in taken and name not in hidden)
    for line in (*top[:-1], *(x for each in top for x in each.nested() if x is not each)):
        made_up = next(names)
        line.name = line.step.name or made_up
    return top[-1]
