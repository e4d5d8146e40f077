"""A way to prove a goal that more hints cannot spoil.

The goal is taken apart, in a way that depends on no hint. A part holds if linear arithmetic gives it from
all the hints, each read by itself, or if a search with no hint, with one, or with two finds it. None of those
searches sees the other hints, or shares an engine or an allowance. So one more hint only adds rows to the
arithmetic, and searches to the list.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence, Sized
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import combinations
from typing import NamedTuple

from fqi_verify.inspection import arguments, head_of, inside
from fqi_verify.kernel import App, KernelError, Term, Theorem, Var, normal
from fqi_verify.prover.analysis.families import is_about
from fqi_verify.prover.auto.citing.instances import Citation
from fqi_verify.prover.auto.knowledge.facts import Fact
from fqi_verify.prover.auto.terms.words import elements, opened
from fqi_verify.prover.direct import PREMISE_SHARE, Direct, added_up, rewritten
from fqi_verify.prover.known import Known, Stuck
from fqi_verify.prover.tactics import arith

SHARES = (1 / 4, 1 / 4, 1 / 15)  # of the usual work, for a search with no hint, with one and with two
MAX_HINTS = 24  # that are paired, since the work on an open goal grows with the square


class Clue(NamedTuple):
    """A proved step or an entry of `using`. `terms` are what it says, or the values that it gives."""

    terms: tuple[Term, ...]
    facts: tuple[Fact, ...] = ()
    citations: tuple[Citation, ...] = ()


# The hypotheses that are there only because of some hint, each with the variables that came with it.
Brought = Mapping[Fact, frozenset[Var]]


def confined(
    known: Known, goal: Term, chosen: Sequence[Clue], clues: Sequence[Clue], brought: Brought
) -> Known:
    """The facts that there would be if only the chosen clues had been given."""
    others = {fact for clue in clues for fact in clue.facts}.difference(*(clue.facts for clue in chosen))
    known = known.only(lambda fact: fact not in others)
    said = [goal, *(t for clue in chosen for t in clue.terms)]
    said += (fact.formula for fact in known.all if fact not in brought)
    mentioned = frozenset().union(*(t.free for t in said))
    return known.only(lambda fact: brought.get(fact, mentioned) <= mentioned)


@dataclass(frozen=True)
class Firm(Direct):
    """`known` has the facts of all the `clues`, and `citations` their rules."""

    clues: Sequence[Clue] = field(kw_only=True)
    brought: Brought = field(kw_only=True)
    failed: set[object] = field(kw_only=True, default_factory=set)

    def _each(self, goal: Term) -> Theorem:
        """That a limit exists may be provable only with the value that another part gives it."""
        try:
            return super()._each(goal)
        except Stuck:
            if not is_about(goal):
                raise
            with suppress(Stuck):
                return self._searched(goal)
            raise

    def _leaf(self, goal: Term) -> Theorem:
        if (theorem := self._from_nearby(goal) or self._added_up(goal)) is not None:
            return theorem
        if (body := opened(goal)) is not None:
            with suppress(Stuck):
                return arith(goal, replace(self, share=PREMISE_SHARE).prove(body))
        return self._searched(goal)

    def _added_up(self, goal: Term) -> Theorem | None:
        known, formulas, readers = self.known, [goal], list(self._readers(goal))
        given = known.only(lambda fact: fact.is_assumed and fact not in self.brought)
        for reader in readers:
            for rule, values in replace(reader, known=given)._instances(goal):
                with suppress(KernelError):
                    if _fits(instance := rule.fact.instance(values)):
                        formulas.append(instance.formula)
                        if (fact := reader._granted(rule, values, known)) is not None and _fits(fact):
                            known = known.adding(fact)
        facts = list({x.formula: x for reader in readers for x in reader._read(known) if _fits(x)}.values())
        if (theorem := added_up(goal, facts)) is not None:
            return theorem
        equal = list(filter(_fits, rewritten(formulas, facts)))
        return added_up(goal, [*facts, *equal]) if equal else None

    def _readers(self, goal: Term) -> Iterator[Firm]:
        """A fact is read at a few points only, so one more obtained value could displace the others."""
        points = tuple(dict.fromkeys([*self.points, *elements(goal)]))
        brought = frozenset().union(*self.brought.values()) - goal.free
        obtained = tuple(x for x in points if x in brought)
        few = (kept for count in range(len(SHARES)) for kept in combinations(obtained, count))
        for kept in dict.fromkeys([obtained, *few]):
            yield replace(self, points=tuple(x for x in points if x in kept or x not in obtained))

    def _searched(self, goal: Term) -> Theorem:
        plain = self.known.only(lambda fact: fact.role != "cited")
        for chosen, stop in self._choices(goal):
            known = confined(plain, goal, chosen, self.clues, self.brought)
            citations = [citation for clue in chosen for citation in clue.citations]
            if (key := (goal, stop, *(fact.formula for fact in known.all), *citations)) not in self.failed:
                with suppress(KernelError):
                    if plan := self.searcher.plan(goal, known.context, citations, stop=stop):
                        return plan()
                self.failed.add(key)
        raise Stuck(goal, confined(plain, goal, (), self.clues, self.brought).context)

    def _choices(self, goal: Term) -> Iterator[tuple[Sequence[Clue], float]]:
        """The order decides only how soon a proof is found. The premise of a hint gets one short search."""
        yield (), min(SHARES[0], self.share)
        if self.share == 1:
            nearest = by_relevance(goal, self.clues)[:MAX_HINTS]
            for count, share in enumerate(SHARES[1:], 1):
                for chosen in sorted(combinations(range(len(nearest)), count), key=sum):
                    yield sorted((nearest[i] for i in chosen), key=self.clues.index), share


def is_crowded(hints: Sized) -> bool:
    return len(hints) > MAX_HINTS


def _fits(fact: Fact) -> bool:
    """Whether the kernel can expand it. One that it cannot would stop the arithmetic on all the others."""
    with suppress(KernelError):
        normal(fact.formula)
        return True
    return False


def by_relevance(goal: Term, clues: Sequence[Clue]) -> list[Clue]:
    """Those that have most of their terms in common with the goal come first, and of equals the latest."""

    def overlap(clue: Clue) -> float:
        own = frozenset().union(*map(parts_of, clue.terms))
        return len(own & parts_of(goal)) / len(own) if own else 0.5

    return sorted(clues, key=overlap)[::-1]


@cache
def parts_of(t: Term) -> frozenset[Term]:
    """The compound parts of a term, without the points at which they are taken."""
    found = frozenset().union(*map(parts_of, inside(t)))
    return found | {whole} if isinstance(whole := without_point(t), App) else found


def without_point(t: Term) -> Term:
    own = list(arguments(t))
    while own and (own[-1].sort.is_finite or own[-1].loose):
        own.pop()
    return head_of(t)(*own)
