"""Bounding the probability of an event by the mean of a function that is at least 1 on it: its cover."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

from fqi_verify.inspection import arguments, word_of
from fqi_verify.kernel import (
    BOOL,
    TRUE,
    Term,
    Theorem,
    Var,
    abstract,
    assume,
    detach,
    discharge,
)
from fqi_verify.language.denoting.experiment import MASS
from fqi_verify.language.meanings.definitions import expect, indicator
from fqi_verify.prover.auto.knowledge.facts import Fact, Plan, negation
from fqi_verify.prover.auto.terms.likeness import surface
from fqi_verify.prover.draws.places import Place, follows, for_each, lemma, supplied
from fqi_verify.prover.draws.rewriting import added, as_event, as_mean, product, tidied, written_gap
from fqi_verify.prover.tactics import arith, for_all, use


class Cover(NamedTuple):
    """`term` is in the outcome. Only `covers` may assume the event."""

    term: Term
    covers: Plan  # term >= 1
    signed: Plan  # term >= 0
    mean: Fact  # the mean of the term <= a bound

    @property
    def bound(self) -> Term:
        return arguments(self.mean.formula)[1]


@dataclass(frozen=True)
class Spot:
    """A part of an event. `outer` assumes nothing of the outcome, and `inner` that this part occurs.

    `open` are the variables of the ranges that the event runs over, if one cover is to serve for all of them.
    """

    v: Var
    outer: Place
    inner: Place
    target: Term  # the bound that is wanted of the whole event
    open: Mapping[Var, Term] = field(default_factory=dict)

    def mean(self, t: Term) -> Term:
        return expect(MASS, abstract([self.v], t))

    def assuming(self, *formulas: Term) -> Spot:
        return replace(self, inner=self.inner.assuming(*formulas))

    def indicated(self, chance: Fact, occurs: Plan) -> Cover:
        """From a bound on the probability of an event, and a plan that it occurs."""
        t = arguments(arguments(chance.formula)[0])[1](self.v)
        return Cover(t, lambda: arith(t >= 1, occurs()), partial(arith, t >= 0), chance)


Leaf = Callable[[Term, Spot], Cover | None]


def as_chance(formula: Term, v: Var) -> tuple[Term, Term] | None:
    """An event in v and a bound, such that the formula says that the event is at most so likely."""
    if (said := written_gap(formula)) is None or said[0] == ">":
        return None
    gap = surface(said[1])
    chances = [(m, event) for m in gap if len(m) == 1 and (mean := as_mean(m[0])) and mean[0] is MASS
               and (event := as_event(mean[1](v))) is not None]  # fmt: skip
    if not chances:
        return None
    m, event = max(chances, key=lambda entry: (gap[entry[0]] < 0, entry[1].height))
    rest = added([product(c / abs(gap[m]), other) for other, c in gap.items() if other != m])
    return (event, rest) if gap[m] < 0 else (negation(event), tidied(1 + rest))


def as_bound(fact: Fact, event: Term, bound: Term, spot: Spot) -> Fact | None:
    """A fact that `as_chance` reads as this, in that form."""
    whole = spot.outer.granted(lemma("expect_constant", MASS, 1))
    return whole and follows(spot.mean(indicator(event)) <= bound, fact, whole)


def undenied(event: Term) -> Term:
    """With `not` taken off a comparison, so that two ways to write it match."""
    said = written_gap(event) if word_of(event) == "not" else None
    if said is None:
        return event
    low, high = arguments(arguments(event)[0])[:2]
    return high < low if said[0] == ">" else high <= low


def restated(event: Term, consequence: Term, cover: Cover | None) -> Cover | None:
    def covers(inner: Plan) -> Theorem:
        return detach(discharge(inner(), consequence), arith(consequence, assume(event)))

    return cover and cover._replace(covers=partial(covers, cover.covers))


def union_of(event: Term, parts: Sequence[Term], found: Sequence[Cover | None], spot: Spot) -> Cover | None:
    """A part that cannot occur needs no cover."""
    covers = [(part, cover) for part, cover in zip(parts, found, strict=True) if cover]
    if not covers:
        return None
    never = [
        spot.inner.prove(negation(part), 1, 0.1)
        for part, cover in zip(parts, found, strict=True)
        if not cover
    ]
    if None in never:
        return None
    whole = together([cover for _, cover in covers], spot)

    def at_least_one() -> Theorem:
        each = [t for part, cover in covers for t in (discharge(cover.covers(), part), cover.signed())]
        return arith(whole.term >= 1, assume(event), *each, *(plan() for plan in never if plan))

    return whole._replace(covers=at_least_one)


def together(covers: Sequence[Cover], spot: Spot) -> Cover:
    t, bound = added([cover.term for cover in covers]), added([cover.bound for cover in covers])
    mean = follows(spot.mean(t) <= bound, *(cover.mean for cover in covers))
    return Cover(t, covers[0].covers, lambda: arith(t >= 0, *(cover.signed() for cover in covers)), mean)


def concluded(event: Term, cover: Cover, spot: Spot) -> Plan | None:
    """That the probability of the event is at most the bound of its cover."""
    own = indicator(event)

    def each() -> Theorem:
        """In variables first, since arithmetic can lose sight of a term with many nested sums."""
        p, x = Var("p", BOOL), Var("x")
        general = for_all([p, x], arith((p >> (x >= 1)) >> ((x >= 0) >> (indicator(p) <= x))))
        return use(general, event, cover.term, discharge(cover.covers(), event), cover.signed())

    rule = lemma("expect_monotone", MASS, abstract([spot.v], own), abstract([spot.v], cover.term))
    below = spot.outer.granted(supplied(rule, for_each(spot.v, TRUE, each)))
    return None if below is None else follows(spot.mean(own) <= cover.bound, below, cover.mean).derive
