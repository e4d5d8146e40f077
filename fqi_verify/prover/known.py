"""The facts at one place in the outline of a proof, and the search that is left to close each goal."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

from fqi_verify.kernel import TRUE, App, Primitive, Term, Theorem, assume, conjunction, detach, discharge
from fqi_verify.prover.auto.citing.instances import Citation
from fqi_verify.prover.auto.knowledge.context import Context
from fqi_verify.prover.auto.knowledge.facts import Fact, assumed
from fqi_verify.prover.tactics import conjuncts


class Stuck(Exception):
    """A goal that the search could not prove, what was known there, and the place of its step."""

    def __init__(self, left: Term, context: Context) -> None:
        self.left, self.context, self.place = left, context, ""


class Searcher(Protocol):
    withheld: frozenset[Term]  # the hypotheses that are kept out of every list of facts: the laws of draws

    def solve(self, goal: Term, context: Context, citations: Sequence[Citation], share: float = 1) -> Theorem:
        """With a share of the work of one step. Raises `Stuck`."""

    def note(self, name: str, instance: Theorem) -> None:
        """Record that a theorem is an instance of the rule of this name."""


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

    def assuming(self, *formulas: Term) -> Known:
        facts = tuple(assumed(part) for formula in formulas for part in conjuncts_of(formula))
        return Known(facts, self, are_assumed=True) if facts else self


def proved(theorem: Theorem) -> Fact:
    return Fact(theorem.conclusion, lambda: theorem, cost=0.5)


def conjuncts_of(formula: Term) -> list[Term]:
    match formula:
        case App(Primitive("and"), (p, q)):
            return [*conjuncts_of(p), *conjuncts_of(q)]
    return [] if formula is TRUE else [formula]


def given_together(theorem: Theorem, premises: Sequence[Term]) -> Theorem:
    """|- the conjunction of the premises => p, from a theorem of p that assumes their conjuncts."""
    if not premises:
        return theorem
    whole = conjunction(premises)
    if not theorem.hypotheses.isdisjoint(conjuncts_of(whole)):
        for part, given in conjuncts(assume(whole)).items():
            if part in theorem.hypotheses and part is not whole:
                theorem = detach(discharge(theorem, part), given)
    return discharge(theorem, whole)
