"""Using a hypothesis such as M.r == r by putting one side in place of the other, everywhere."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from fqi_verify.kernel import Term, Theorem, Var, abstract, eq, substitute
from fqi_verify.prover.auto.comparisons.companions import equated
from fqi_verify.prover.auto.knowledge.facts import Fact
from fqi_verify.prover.auto.terms import guidance
from fqi_verify.prover.tactics import transport


class Elimination(NamedTuple):
    """A variable, its value, and the fact that equates them in either order."""

    variable: Var
    value: Term
    fact: Fact

    def of(self, formula: Term) -> Term:
        return substitute(formula, {self.variable: self.value})

    def forward(self, fact: Fact) -> Fact:
        """The same fact, of the value."""
        if self.variable not in fact.formula.free:
            return fact
        return replace(
            fact,
            formula=self.of(fact.formula),
            derive=lambda: self._carry(fact.formula, self.variable, self.value, fact.theorem),
        )

    def backward(self, formula: Term, theorem: Theorem) -> Theorem:
        """|- formula, from the theorem that says the same of the value."""
        if self.variable not in formula.free:
            return theorem
        return self._carry(formula, self.value, self.variable, theorem)

    def _carry(self, formula: Term, old: Term, new: Term, theorem: Theorem) -> Theorem:
        equal = self.fact.hence(eq(old, new)).theorem
        return transport(abstract([self.variable], formula), old, new, equal, theorem)


def _elimination(fact: Fact) -> Elimination | None:
    sides = equated(fact.formula)
    for x, value in (sides, sides[::-1]) if sides is not None else ():
        if isinstance(x, Var) and x not in value.free and x not in guidance.AMBIENT.values():
            return Elimination(x, value, fact)
    return None


def eliminate(facts: Sequence[Fact]) -> tuple[list[Fact], list[Elimination]]:
    """The facts without the variables that they define, and those definitions in the order of their use."""
    remaining, done = list(facts), []
    while (found := next(filter(None, map(_elimination, remaining)), None)) is not None:
        remaining = [found.forward(fact) for fact in remaining if fact is not found.fact]
        done.append(found)
    return remaining, done
