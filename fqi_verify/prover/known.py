"""The facts at one place in the outline of a proof, and the search that is left to close each goal."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from fqi_verify.kernel import AND, TRUE, Term, Theorem, assume, conjunction, detach, discharge, operands
from fqi_verify.prover.auto.knowledge.context import Context
from fqi_verify.prover.auto.knowledge.facts import Fact, assumed
from fqi_verify.prover.tactics import conjuncts


class Stuck(Exception):
    """A goal that the search could not prove, what was known there, and the place of its step."""

    def __init__(self, left: Term, context: Context) -> None:
        self.left, self.context, self.place = left, context, ""
        self.is_crowded = False  # it had more hints than are tried apart


@dataclass(frozen=True, eq=False)
class Known:
    """Facts, on top of others. They are indexed when a search first needs them."""

    facts: tuple[Fact, ...]
    below: Known | None = None
    are_assumed: bool = False

    @cached_property
    def all(self) -> tuple[Fact, ...]:
        return (*(self.below.all if self.below else ()), *self.facts)

    @cached_property
    def context(self) -> Context:
        context = (self.below.context if self.below else Context()).extend(self.facts)
        if self.are_assumed:
            context.fixed = context.fixed.union(*(fact.formula.free for fact in self.facts))
        return context

    def adding(self, *facts: Fact) -> Known:
        return Known(facts, self) if facts else self

    def only(self, is_kept: Callable[[Fact], bool]) -> Known:
        """As if the other facts had never been added."""
        below, facts = self.below and self.below.only(is_kept), tuple(filter(is_kept, self.facts))
        if below is self.below and len(facts) == len(self.facts):
            return self
        return Known(facts, below, self.are_assumed) if facts or below is None else below

    def assuming(self, *formulas: Term) -> Known:
        facts = tuple(assumed(part) for formula in formulas for part in conjuncts_of(formula))
        return Known(facts, self, are_assumed=True) if facts else self


def proved(theorem: Theorem) -> Fact:
    return Fact(theorem.conclusion, lambda: theorem, cost=0.5)


def conjuncts_of(formula: Term) -> list[Term]:
    return [part for part in operands(AND, formula) if part is not TRUE]


@lru_cache(maxsize=8)  # every step of a claim has the same hypotheses
def _split(whole: Term) -> dict[Term, Theorem]:
    return conjuncts(assume(whole))


def given_together(theorem: Theorem, premises: Sequence[Term]) -> Theorem:
    """|- the conjunction of the premises => p, from a theorem of p that assumes their conjuncts."""
    if not premises:
        return theorem
    whole = conjunction(premises)
    if not theorem.hypotheses.isdisjoint(conjuncts_of(whole)):
        for part, given in _split(whole).items():
            if part in theorem.hypotheses and part is not whole:
                theorem = detach(discharge(theorem, part), given)
    return discharge(theorem, whole)
