"""Measuring ways to write a proof down. The one that is offered has been proved as its author would paste it.

No trial runs longer than the proof that it is to replace.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from math import inf

from fqi_verify.checking.citing import name_in
from fqi_verify.checking.findings import Finding, Hints
from fqi_verify.checking.proofs import Proofs
from fqi_verify.checking.suggesting.lines import Line, lines_of
from fqi_verify.checking.tasks import Task
from fqi_verify.errors import InputError
from fqi_verify.kernel import KernelError, Theorem, assume
from fqi_verify.language import Claim
from fqi_verify.language.statement import Outline
from fqi_verify.language.steps import Step, nested
from fqi_verify.prover.known import Stuck
from fqi_verify.prover.meter import Meter, Overrun

QUICK = 50  # steps of search, in which one goal is not worth a hint
BRIEF = 300  # and in which a whole proof is over before anyone waits for it
GAIN = 0.8  # a script that is no shorter must cut the work to this


def with_hints(finding: Finding, task: Task, proofs: Proofs) -> Finding:
    """The finding with the work of its proof, and the best script, if one saves work, or lines at no cost."""
    before = least = sum(proofs.attempt(i).work for i in range(len(proofs.formulas)))
    script, best = _Script(task, proofs), None
    is_quick = before <= QUICK or script.is_quick
    for claim in script.claims():
        is_shorter = best is None and script.is_plain and _length(claim) < _length(task.claim)
        limit = least if is_shorter else GAIN * least
        is_promising = claim != task.claim and (is_shorter or not is_quick)
        if is_promising and (work := _work(proofs, replace(task, claim=claim), limit)) <= limit:
            best, least = Hints(tuple(claim.steps), tuple(claim.using), int(work), before), int(work)
        if is_quick or least <= QUICK:
            break
    return replace(finding, hints=best, work=before, is_quick=is_quick or (best is None and before <= BRIEF))


def _plain(step: str | Step) -> str | Step:
    return step.show if isinstance(step, Step) and step == Step(show=step.show) else step


def _length(claim: Claim) -> int:
    return len(claim.steps) + sum(len(step.steps) for step in nested(claim.steps)) + len(claim.hints)


def _work(old: Proofs, task: Task, limit: float) -> float:
    """Infinite unless every formula is proved."""
    with suppress(InputError, Overrun):
        proofs = old.of_another(task, Meter(limit))
        positions = range(len(proofs.formulas))
        if all(proofs.attempt(i).theorem for i in positions):
            return sum(proofs.attempt(i).work for i in positions)
    return inf


class _Script:
    """The lines that the proof of the conclusion needs."""

    def __init__(self, task: Task, proofs: Proofs) -> None:
        self._task, self._proofs, self._claim = task, proofs, task.claim
        self._last = lines_of(proofs, task.lemmas)
        self._lines = [self._last]
        for line in self._lines:
            self._lines += (x for x in line.needs if x not in self._lines)
        self._cited = set().union(*(line.cites for line in self._lines))
        self._using = [hint for hint in self._claim.using if name_in(hint) in self._cited]
        self.is_plain = all(isinstance(step, str) for step in self._claim.steps)
        self.is_quick = all(
            x.work <= QUICK for line in (*self._last.before, self._last) for x in line.nested()
        )

    def claims(self) -> Iterator[Claim]:
        """The shortest first."""
        seen = set()
        for claim in self._claims():
            if (key := repr((claim.steps, claim.using))) not in seen:
                seen.add(key)
                yield claim

    def _claims(self) -> Iterator[Claim]:
        with suppress(InputError):  # It has too many entries.
            yield (pruned := self._written({}))
            if self.is_plain:
                ways = [list(line.citations()) for line in reversed(self._lines)]
                for way in (1, 0, 2, 3):
                    hints = (hint for own in ways for hint in own[way if way < len(own) else 0])
                    yield replace(pruned, using=list(dict.fromkeys([*self._using, *hints])))
            yield self._written(self._best_tables())

    def _best_tables(self) -> dict[Line, Step]:
        """Each round tries one more wording of every slow line, and takes the other lines as they were."""
        best: dict[Line, Step] = {}
        works = {line: line.work for line in self._lines}
        if self.is_plain:  # Beside a table, a formula is proved in another way.
            limits = {line: max(2 * line.work, 4 * QUICK) for line in self._lines}
            works = self._trial({self._last: self._last.step}, limits)
            best = {self._last: self._last.step} if len(self._lines) == 1 else {}
        slow = [line for line in self._lines if works[line] > QUICK]
        pending = {
            line: iter({repr(x): x for x in line.wordings() if x != line.step}.values()) for line in slow
        }
        while tables := {
            line: x for line in slow if works[line] > QUICK and (x := next(pending[line], None))
        }:
            limits = {line: min(works[line], max(2 * line.work, 4 * QUICK)) for line in tables}
            for line, work in self._trial(best | tables, limits).items():
                if work < inf and work <= works[line] * (GAIN if line in best else 1):
                    best[line], works[line] = tables[line], work
        return best

    def _trial(self, tables: Mapping[Line, Step], limits: Mapping[Line, float]) -> dict[Line, float]:
        """The work of each line that has a limit."""
        meter = _Trial(limits)
        with suppress(InputError, Overrun, KernelError):
            proofs = self._proofs.of_another(replace(self._task, claim=self._written(tables)), meter)
            outlines = [formula.outline for formula in proofs.formulas]
            meter.lines = dict(self._paired([*self._kept(self._last.before), self._last], outlines))
            with closing(proofs.new_prover()) as prover:
                for formula in proofs.formulas[: len(outlines) - (self._last in tables)]:
                    prover.prove(formula)
        return {line: meter.works.get(line, inf) for line in limits}

    def _paired(
        self, lines: Sequence[Line], outlines: Sequence[Outline | None]
    ) -> Iterator[tuple[Outline, Line]]:
        for line, outline in zip(lines, outlines, strict=False):
            if outline:
                yield outline, line
                yield from self._paired(self._kept(line.inner), outline.steps)

    def _kept(self, lines: Iterable[Line]) -> list[Line]:
        return [line for line in lines if line in self._lines]

    def _written(self, tables: Mapping[Line, Step]) -> Claim:
        """The claim with those tables. That of the conclusion is a last step."""
        named = {name_in(hint) for table in tables.values() for hint in table.using}

        def written(line: Line) -> str | Step:
            step = tables.get(line, line.step)
            step = replace(
                step,
                name=line.name if line.name in named else step.name,
                steps=tuple(map(written, self._kept(line.inner)))
                + tuple(map(_plain, step.steps[len(line.inner) :])),
                using=tuple(x for x in step.using if line in tables or name_in(x) in self._cited),
            )
            return step if line is self._last or line.step in self._claim.steps else _plain(step)

        lines = [*self._kept(self._last.before), *[self._last] * (self._last in tables)]
        steps = list(map(written, lines))
        inherited = set().union(*(x.cites for x in self._lines if not tables.get(x, x.step).using))
        return replace(self._claim, steps=steps, using=[x for x in self._using if name_in(x) in inherited])


class _Trial(Meter):
    """It measures the lines that have `limits`. Any other is taken as proved, and so is one that fails."""

    def __init__(self, limits: Mapping[Line, float]) -> None:
        super().__init__()
        self._limits = limits
        self.lines: Mapping[Outline, Line] = {}
        self.works: dict[Line, float] = {}

    def follow(self, outline: Outline, prove: Callable[[], Theorem]) -> Theorem:
        if (line := self.lines.get(outline)) is None:
            return prove()
        is_known = line.theorem and line.theorem.conclusion is outline.term
        theorem = line.theorem if line.theorem and is_known else assume(outline.term)
        if not self._limits.keys().isdisjoint(line.nested()):
            outer = self.work, self.limit
            self.work, self.limit = 0, self._limits.get(line, 0)
            with suppress(Stuck, KernelError, Overrun):
                prove()
                self.works[line] = self.work
            self.work, self.limit = outer
        return theorem
