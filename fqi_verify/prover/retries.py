"""The search on a whole formula, with all its hints or with fewer.

A search is limited, so one more fact can crowd out the one that it needs. But it depends on nothing except
its goal, its hints and the steps proved so far. A retry is therefore the very search that the claim would get
without the hints that are left out.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from fqi_verify.kernel import Term, Theorem, Var
from fqi_verify.language.statement import Hint
from fqi_verify.prover.auto.knowledge.context import Context
from fqi_verify.prover.auto.knowledge.facts import Fact, Plan
from fqi_verify.prover.auto.reductions.elimination import eliminate


class Help(NamedTuple):
    """Entries of `using`, and proved steps. The search stops after the `share` of its usual work."""

    hints: tuple[Hint, ...]
    steps: tuple[Fact, ...]
    share: float = 1

    def lessened(self) -> Iterator[Help]:
        """Without each one hint or step, the latest first."""
        hints, steps = self.hints, self.steps
        if (count := len(hints) + len(steps)) > 1:
            share = 1 if count == 2 else 1 / count  # so a failure costs a few searches, however many hints
            yield from (Help(hints[:n] + hints[n + 1 :], steps, share) for n in reversed(range(len(hints))))
            yield from (Help(hints, steps[:n] + steps[n + 1 :], share) for n in reversed(range(len(steps))))


class Grounds:
    """The hypotheses of a claim, maybe with the variables that they define put in."""

    def __init__(self, hypotheses: Sequence[Fact], fixed: frozenset[Var], *, eliminating: bool) -> None:
        self._facts, self._eliminations = eliminate(hypotheses) if eliminating else (list(hypotheses), [])
        self._fixed = fixed
        self._path: list[tuple[Fact | None, Context]] = []  # the context after each of the latest steps

    def _context(self, steps: Sequence[Fact]) -> Context:
        if not self._path:
            empty = Context()
            empty.fixed = self._fixed
            self._path = [(None, empty.extend(self._facts))]
        for place, step in enumerate(steps, 1):
            if place == len(self._path) or self._path[place][0] is not step:
                fact = step
                for elimination in self._eliminations:
                    fact = elimination.forward(fact)
                self._path[place:] = [(step, self._path[place - 1][1].extend([fact]))]
        return self._path[len(steps)][1]

    def derive(
        self, goal: Term, steps: Sequence[Fact], search: Callable[[Term, Context], Plan | None]
    ) -> Theorem | None:
        goals = [goal]
        for elimination in self._eliminations:
            goals.append(elimination.of(goals[-1]))
        if (plan := search(goals.pop(), self._context(steps))) is None:
            return None
        theorem = plan()
        for elimination in reversed(self._eliminations):
            theorem = elimination.backward(goals.pop(), theorem)
        return theorem
