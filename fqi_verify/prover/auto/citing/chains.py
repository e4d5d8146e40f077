"""Guessing a chain of bounds: replace a word of the goal by what a result bounds it with, and go on.

Each goal on the way is tried on examples, and a bound that loses too much is dropped. So a few results are
picked out of many, however deep the chain. They are only handed to the search, which does the proving.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache, lru_cache
from typing import NamedTuple

from fqi_verify.inspection import name_of
from fqi_verify.kernel import (
    LE,
    LT,
    REAL,
    App,
    Monomial,
    Num,
    Primitive,
    Term,
    Var,
    abstract,
    from_polynomial,
)
from fqi_verify.kernel.normal import collect
from fqi_verify.language.meanings.definitions import expect, sup_norm
from fqi_verify.prover.auto.citing import catalogue
from fqi_verify.prover.auto.citing.backward import Backward, conclusions
from fqi_verify.prover.auto.citing.instances import CITED_COST, Instances, scene_of
from fqi_verify.prover.auto.citing.rules import Rule, Scene, candidates, instance
from fqi_verify.prover.auto.comparisons.sampling import is_scalar
from fqi_verify.prover.auto.knowledge.context import Context
from fqi_verify.prover.auto.knowledge.facts import Fact, law
from fqi_verify.prover.auto.terms import guidance
from fqi_verify.prover.auto.terms.likeness import fingerprint, is_same, surface
from fqi_verify.prover.auto.terms.matching import match, unknowns
from fqi_verify.prover.auto.terms.products import digest
from fqi_verify.prover.auto.terms.words import subterms, word

MAX_DEPTH = 5
WIDTH = 4  # the goals that are kept at each depth
MAX_WORDS = 5  # of one of them
PER_RESULT = 2


class Link(NamedTuple):
    """What is left to be shown not negative, after some bounds."""

    gap: Term
    facts: tuple[Fact, ...]


def written_gap(formula: Term) -> Term | None:
    match formula:
        case App(Primitive("le" | "lt" | "eq"), (low, high)) if low.sort == REAL:
            return high - low
    return None


def _tidy(t: Term) -> Term:
    """With one spelling of each word."""
    first: dict[int, Term] = {}
    terms = (([first.setdefault(fingerprint(x), x) for x in m], c) for m, c in surface(t).items())
    return from_polynomial(collect((tuple(sorted(m, key=digest)), c) for m, c in terms))


@cache
def _words(gap: Term) -> list[Term]:
    return sorted({atom for m in surface(gap) for atom in m if not is_scalar(atom)}, key=digest)


def _line(gap: Term, atom: Term) -> tuple[Term, Term] | None:
    """(a, b) such that the gap is a * atom + b."""
    slope: dict[Monomial, Fraction] = {}
    rest: dict[Monomial, Fraction] = {}
    for m, c in surface(_tidy(gap)).items():
        others = tuple(x for x in m if not is_same(x, atom))
        if len(others) < len(m) - 1:
            return None
        (rest if others == m else slope)[others] = c
    return (from_polynomial(slope), from_polynomial(rest)) if slope else None


@lru_cache(maxsize=4096)
def _patterns(whole: Rule) -> dict[Term, list[tuple[Rule, Term]]]:
    """Each word that a conclusion of a rule bounds, by its head."""
    found: dict[Term, list[tuple[Rule, Term]]] = {}
    for rule in conclusions(whole):
        gap = written_gap(rule.fact.formula)
        for atom in _words(gap) if gap is not None else ():
            if isinstance(atom, App) and word(atom) is not None and unknowns(atom):
                found.setdefault(atom.head, []).append((rule, atom))
    return found


def _with_norms(gap: Term) -> list[Term]:
    """The gap, and the same with a norm for the terms that are taken at one point or under one mean."""
    groups: dict[tuple[Term, ...], list[tuple[Term, Term]]] = {}
    for m, c in surface(gap).items():
        words = [atom for atom in m if not is_scalar(atom)]
        if len(words) == 1:
            scale = from_polynomial({tuple(atom for atom in m if atom is not words[0]): c})
            if (mean := expect.match(words[0])) is not None:
                at = [Var(f"~axis{n}", sort) for n, sort in enumerate(mean[0].sort.axes)]
                groups.setdefault((*at, mean[0]), []).append((scale * words[0], scale * mean[1](*at)))
            elif at := [x for x in getattr(words[0], "args", ()) if isinstance(x, Var) and x.sort.is_finite]:
                groups.setdefault(tuple(at), []).append((scale * words[0],) * 2)
    found = [gap]
    for key, terms in groups.items():
        taken, inside = (sum(column, Num(0)) for column in zip(*terms, strict=True))
        g = abstract(dict.fromkeys(x for x in key if isinstance(x, Var) and x.sort.is_finite), _tidy(-inside))
        found.append(_tidy(gap - taken - sup_norm(g)))
    return found


class Chains:
    def __init__(self, goal: Term, context: Context, instances: Instances) -> None:
        self.goal, self.context, self.instances, self.host = goal, context, instances, instances.host
        self.scene = scene_of(goal, context)
        self.axes = catalogue.axes_in(self.scene)
        self._bounds: dict[int, list[Fact]] = {}
        self._matching: dict[Term, list[tuple[Rule, Term]]] = {}
        self._seen: set[int] = set()
        assumed = (fact.formula for fact in context.known.values() if fact.role == "hypothesis")
        gaps = (gap for gap in map(written_gap, assumed) if gap is not None)
        self._given = list(dict.fromkeys(x for gap in gaps for x in _words(gap) if isinstance(x, App)))

    def __iter__(self) -> Iterator[list[Fact]]:
        """The facts of the chains that have come to an end, and at last those of the best at each depth."""
        links = self._kept([Link(wider, ()) for gap in _gaps(self.goal) for wider in _with_norms(gap)])
        if links and (whole := self._concluded(links[0], 2)).facts:
            yield list(whole.facts)
        if margins := list(self._margins()):
            yield margins
        best: list[Link] = []
        for depth in range(MAX_DEPTH):
            longer = [
                step._replace(gap=t)
                for link in links
                for step in self._steps(link)
                for t in _with_norms(step.gap)
            ]
            links = self._kept(sorted(longer, key=self._distance))
            best += links[: max(WIDTH - 2 * depth, 1)]
            links = [self._concluded(link, 1) if not depth else link for link in links]
            if ended := [link for link in links if not self._loose(link.gap)]:
                yield _facts(ended)
                best = [link for link in best if link not in ended]
        if best:
            yield _facts(best)

    def _margins(self) -> Iterator[Fact]:
        """For a strict goal, the results by which the word on its larger side is positive."""
        match self.goal:
            case App(Primitive("lt"), (_, App() as high)) if word(high) is not None:
                for fact in self._bounding(high):
                    if getattr(fact.formula, "head", None) is LT and is_same(fact.formula, high > 0):
                        yield fact

    def restated(self) -> Iterator[Link]:
        """The goal, where an identity has put one mean in the place of several of its words."""
        for gap in _gaps(self.goal):
            for link in self._steps(Link(gap, ()), any_equation=True):
                [fact], new = link.facts, set(_words(link.gap)).difference(_words(gap))
                is_mean = len(new) == 1 and any(map(expect.match, new))
                if is_mean and len(_words(link.gap)) < len(_words(gap)) and self._holds(link.gap >= 0):
                    yield from [link] * all(self.host.establish(t, self.context, 0) for t in fact.premises)

    def _kept(self, links: Sequence[Link]) -> list[Link]:
        kept: list[Link] = []
        for link in links:
            if len(kept) < WIDTH and (key := fingerprint(link.gap)) not in self._seen:
                premises = link.facts[-1].premises if link.facts else ()
                if self._holds(link.gap >= 0) and all(
                    self.host.establish(t, self.context, 0) for t in premises
                ):
                    self._seen.add(key)
                    kept.append(link)
        return kept

    def _concluded(self, link: Link, level: int) -> Link:
        """With nothing left, if what is left is the very conclusion of a result about one of its words."""
        loose = self._loose(link.gap)
        if len(loose) < 2 or (level > 1 and any(x.args[-1].sort.is_finite for x in loose)):
            return link  # bounding one word at a time, or the search at a point, does as well for less
        goal = link.gap >= 0 if link.facts else self.goal
        rules = dict.fromkeys(r for x in loose for r, pattern in self._rules(x) if _is_telling(pattern))
        if (plan := Backward(self.instances).first(rules, goal, self.context, level)) is None:
            return link
        return Link(Num(0), (*link.facts, Fact(goal, plan, cost=CITED_COST, role="cited")))

    def _holds(self, formula: Term) -> bool:
        return bool(self.host.oracle.holds(formula, self.context))

    def _loose(self, gap: Term) -> list[App]:
        """The words that are still to be bounded: no hypothesis has them, and they are no norm that helps."""
        found = []
        for x in _words(gap):
            if isinstance(x, App) and word(x) is not None and not any(is_same(x, t) for t in self._given):
                is_size = not (x.args[-1].sort.is_finite or expect.match(x))
                line = _line(gap, x)
                found += [x] * (line is not None and not (is_size and self._holds(line[0] >= 0)))
        return found

    def _distance(self, link: Link) -> int:
        return sum(3 + sum(not depth for depth in subterms(x).values()) for x in self._loose(link.gap))

    def _steps(self, link: Link, *, any_equation: bool = False) -> Iterator[Link]:
        for atom in self._loose(link.gap):
            line = _line(link.gap, atom)
            for fact in self._bounding(atom):
                gap = written_gap(fact.formula)
                if line is None or gap is None or fact in link.facts or (own := _line(gap, atom)) is None:
                    continue
                new = Link(_tidy(line[1] - line[0] / own[0] * own[1]), (*link.facts, fact))
                if len(_words(new.gap)) > MAX_WORDS:
                    continue
                if getattr(fact.formula, "head", None) in (LE, LT):
                    yield from [new] * self._holds(line[0] * own[0] >= 0)
                elif any_equation or self._distance(new) < self._distance(link):
                    yield new  # the search unfolds other equations itself

    def _bounding(self, atom: App) -> list[Fact]:
        """The instances of results that mention a word, and whose premises hold in the examples."""
        if (key := fingerprint(atom)) not in self._bounds:
            self._bounds[key] = [
                fact
                for fact in (*self._triangles(atom), *self._instances(atom))
                if not any(
                    self.host.oracle.holds(premise, self.context) is False for premise in fact.premises
                )
            ]
        return self._bounds[key]

    def _rules(self, atom: App) -> list[tuple[Rule, Term]]:
        """Those whose conclusion has a word that matches, with that word."""
        if atom not in self._matching:
            inside = {name_of(head) for head in Scene(atom >= 0, []).words}
            entries = catalogue.bounding(
                name_of(atom.head), inside, {*inside, *map(name_of, self.scene.words)}
            )
            rules = (
                catalogue.as_rule(e.result, s)
                for e in entries
                for s in catalogue.sort_choices(e.result, self.axes)
            )
            alike = [each for rule in rules for each in _patterns(rule).get(atom.head, ())]
            self.host.spend(0.2 * len(alike))
            self._matching[atom] = [(rule, pattern) for rule, pattern in alike if match(pattern, atom)]
        return self._matching[atom]

    def _instances(self, atom: App) -> Iterator[Fact]:
        for rule, pattern in self._rules(atom):
            for start in match(pattern, atom):
                self.host.spend(3)
                for _, values in candidates(rule, self.scene, start, eager=False)[:PER_RESULT]:
                    fact = instance(rule, values, CITED_COST)
                    if fact is not None and not fact.variables:
                        yield self.instances.recorded(replace(fact, role="cited"), rule.name)

    def _triangles(self, atom: App) -> Iterator[Fact]:
        """Through each norm that a hypothesis has, if it shares a term with this one."""
        for other in self._given if name_of(atom.head) in guidance.TRIANGLES else ():
            if other.head is atom.head and other.args[1:] == atom.args[1:] and not is_same(other, atom):
                at = [Var(f"~axis{n}", sort) for n, sort in enumerate(atom.args[0].sort.axes)]
                whole, part = surface(atom.args[0](*at)), surface(other.args[0](*at))
                for sign in sorted({whole[m] / c for m, c in part.items() if m in whole} & {1, -1}):
                    first = from_polynomial({m: sign * c for m, c in part.items()})
                    sides = abstract(at, first), abstract(at, _tidy(from_polynomial(whole) - first))
                    name = guidance.TRIANGLES[name_of(atom.head)]
                    fact = law(name, *sides, *atom.args[1:], sorts=(sides[0].sort.axes,))
                    yield self.instances.recorded(replace(fact, cost=CITED_COST, role="cited"), name)


def _is_telling(pattern: Term) -> bool:
    """Whether it is more than a norm of anything at all."""
    return sum(not depth and word(t) is not None for t, depth in subterms(pattern).items()) > 1


def _facts(links: Sequence[Link]) -> list[Fact]:
    return list(dict.fromkeys(fact for link in links for fact in link.facts))


def _gaps(goal: Term) -> list[Term]:
    match goal:
        case App(Primitive("le" | "lt"), (App(Primitive("abs"), (x,)), bound)):
            return [_tidy(bound - x), _tidy(bound + x)]
        case App(Primitive("le" | "lt"), (low, high)):
            return [_tidy(high - low)]
    return []
