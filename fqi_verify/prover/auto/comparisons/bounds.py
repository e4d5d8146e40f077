"""A chain of inequalities, as a text writes it: each line puts an assumed bound in the place of one term.

A bound may be multiplied by any quotient whose factors have known signs. The chain is found by algebra
alone, so it costs little however large the terms are.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from heapq import heappop, heappush
from itertools import count, islice
from typing import NamedTuple

from fqi_verify.inspection import name_of
from fqi_verify.kernel import ADD, INVERSE, MUL, REAL, Num, Term, Var, joined, normal, polynomial
from fqi_verify.language.meanings.definitions import sup_norm
from fqi_verify.prover.arithmetic.comparisons import Poly
from fqi_verify.prover.auto.comparisons.companions import bridges
from fqi_verify.prover.auto.comparisons.nonlinear import atoms_of
from fqi_verify.prover.auto.comparisons.quotients import Field, Quotient, identity
from fqi_verify.prover.auto.comparisons.sampling import is_scalar
from fqi_verify.prover.auto.comparisons.signs import EVIDENT, Host
from fqi_verify.prover.auto.knowledge.context import Context
from fqi_verify.prover.auto.knowledge.facts import Fact, Plan, by_premises, law, relation, together
from fqi_verify.prover.auto.knowledge.variants import without_absolute_value
from fqi_verify.prover.auto.terms import guidance
from fqi_verify.prover.auto.terms.products import digest, movable
from fqi_verify.prover.auto.terms.words import bulky, choices, elements, subterms

MAX_LINKS, MAX_LINES = 6, 24  # in one chain, and in all that are tried
MAX_BOUNDS, MAX_INSTANCES, MAX_BRIDGES, MAX_TERMS = 30, 2, 4, 24

Glance = Callable[[Term], Plan | None]


class Bound(NamedTuple):
    """A fact that `gap` is not negative."""

    fact: Fact
    gap: Term
    is_strict: bool


class Part(NamedTuple):
    """A product that is not negative, since the facts give the signs of its factors."""

    term: Term
    facts: tuple[Fact, ...]
    is_strict: bool


def at_hand(goal: Term, context: Context) -> Iterator[Fact]:
    """The hypotheses, the latest first, at the elements and the naturals of a goal."""
    inner = sorted((x for x in goal.free if x.sort.is_finite), key=digest)  # as s is in pi[s]
    named = dict.fromkeys(
        [*elements(goal), *inner, *(n for n in reversed(context.naturals) if n in goal.free)]
    )
    for fact in reversed(context.clauses):
        if fact.role == "hypothesis" and not bulky(fact.formula) and relation(fact.formula):
            for values in islice(choices((x.sort for x in fact.variables), named), MAX_INSTANCES):
                yield fact.instance(dict(zip(fact.variables, values, strict=True)))


def _sizes(formulas: list[Term]) -> dict[Term, Term]:
    """The norms and the like, as they were written, by their normal forms."""
    written = (t for formula in formulas for t, depth in subterms(formula).items() if not depth)
    return {
        normal(t): t
        for t in written
        if name_of(t.head) in guidance.SIZES and t.sort == REAL and not movable(t)
    }


def _entries(norm: Term, goal: Term) -> Iterator[Fact]:
    """That a norm bounds its entry at the point of a goal."""
    for f in sup_norm.match(norm) or ():
        for at in islice(choices(f.sort.axes, elements(goal)), 1):
            yield from without_absolute_value(law("abs_le_sup_norm", f, *at, sorts=(f.sort.axes,)))


def _bounds(fact: Fact) -> Iterator[Bound]:
    """One for an inequality and two for an equation. A mere sign is left to `signs`."""
    said = relation(fact.formula)
    if said is not None and 1 < len(polynomial(said.gap)) <= MAX_TERMS:
        if said.kind == "==":
            yield from (Bound(fact.hence(gap >= 0), gap, False) for gap in (said.gap, normal(-said.gap)))
        elif said.kind != "!=":
            yield Bound(fact, said.gap, said.kind == ">")


def _linked(goal: Term, bounds: list[Bound]) -> list[Bound]:
    """Those that share a term with the goal, then those that share one with these, and so on."""
    atoms, found = set(atoms_of(goal)), dict[Term, Bound]()
    for _ in range(MAX_LINKS):
        shared = {atom for atom in atoms if _may_go(atom)}
        for bound in bounds:
            if not shared.isdisjoint(own := atoms_of(bound.gap >= 0)):
                found.setdefault(bound.gap, bound)
                atoms.update(own)
    return list(found.values())[:MAX_BOUNDS]


def _may_go(atom: Term) -> bool:
    """Whether a bound may take its place: it is more than a constant of the model."""
    return bool(atom.free) and not (isinstance(atom, Var) and atom.name in guidance.CONSTANTS)


def _lowest(top: Poly, bottom: Poly) -> Quotient:
    common = top.gcd(bottom)
    top, bottom = top / common, bottom / common
    return top / bottom.leading_coefficient(), bottom / bottom.leading_coefficient()


class _Chains:
    """`glance` proves the sign of one factor, if that takes next to no work."""

    def __init__(self, goal: Term, context: Context, host: Host, glance: Glance):
        self.context, self.host, self.glance = context, host, glance
        facts = list(at_hand(goal, context))
        self.sizes = _sizes([goal, *(fact.formula for fact in facts)])
        facts += (fact for size in self.sizes.values() for fact in _entries(size, goal))
        facts += islice(bridges(goal, facts), MAX_BRIDGES)
        self.bounds = _linked(goal, [bound for fact in facts for bound in _bounds(fact)])
        self.granted = cache(self._granted)
        self.sign = cache(self._sign)

    def _granted(self, bound: Bound) -> Fact | None:
        plan = by_premises(bound.fact, lambda premise: self.host.establish(premise, self.context, 0))
        return plan and Fact(bound.gap > 0 if bound.is_strict else bound.gap >= 0, plan)

    def _sign(self, f: Term, is_strict: bool) -> tuple[int, Fact] | None:
        """Which of f and -f is positive, or at least not negative."""
        for sign in (1, -1):
            turned = normal(sign * f)
            wanted = turned > 0 if is_strict else turned >= 0
            said = (b for b in self.bounds if b.gap is turned and b.is_strict >= is_strict)
            known = next(filter(None, map(self.granted, said)), None)
            written = self.sizes.get(turned, turned)
            plan = known.derive if known else self.glance(written > 0 if is_strict else written >= 0)
            if plan is not None:
                return sign, Fact(wanted, partial(together, wanted, plan))
        return None

    def part(self, field: Field, quotient: Quotient, is_strict: bool) -> Part | None:
        """A quotient that is positive, or at least not negative, by the signs of its factors."""
        (a, above), (b, below) = map(field.factors, quotient)
        scale, terms, facts = a / b, list[Term](), []
        factors = [*above, *((f, -n) for f, n in below)]
        for f, n in sorted(factors, key=lambda pair: is_scalar(pair[0])):  # the likeliest to fail first
            if n > 0 and n % 2 == 0 and not is_strict:
                terms += [f**2] * (n // 2)
                continue
            if (found := self.sign(f, is_strict or n < 0)) is None:
                return None
            scale, f = scale * found[0] ** abs(n), normal(found[0] * f)
            terms += [f if n > 0 else INVERSE(f)] * abs(n)
            facts.append(found[1])
        is_signed = scale > 0 if is_strict else scale >= 0
        return Part(joined(MUL, [Num(scale), *terms], Num(1)), tuple(facts), is_strict) if is_signed else None

    def parts(self, gap: Term, is_strict: bool) -> list[Part] | None:
        """Products that add up to the gap. The line with the fewest terms is continued first."""
        field = Field([gap, *(bound.gap for bound in self.bounds)])
        rows = [(bound, field.read(bound.gap)) for bound in self.bounds]
        free = sorted(
            (n for n, atom in enumerate(field.ring.atoms) if _may_go(atom)),
            key=lambda n: digest(field.ring.atoms[n]),
        )
        serial, seen = count(), set[str]()
        lines: list[tuple[int, int, Quotient, tuple[tuple[Bound, Part], ...]]] = []
        heappush(lines, (0, next(serial), field.read(gap), ()))
        for _ in range(MAX_LINES):
            if not lines:
                break
            _, _, rest, links = heappop(lines)
            self.host.spend(1)
            if self.host.oracle.holds(_written(field, rest) >= 0, self.context) is False:
                continue
            parts = [part for _, part in links]
            needs_margin = is_strict and not any(part.is_strict for part in parts)
            if links and (last := self.part(field, rest, needs_margin)):
                return [*parts, last]
            unused = [row for row in rows if len(links) < MAX_LINKS and row[0] not in dict(links)]
            for bound, factor, after in _following(rest, unused, free):
                if len(after[0]) > MAX_TERMS or (key := str(after)) in seen:
                    continue
                self.host.spend(0.2)
                times = needs_margin and bound.is_strict and self.part(field, factor, True)
                times = times or self.part(field, factor, False)
                if times and (fact := self.granted(bound)):
                    seen.add(key)
                    part = Part(times.term * bound.gap, (*times.facts, fact), times.is_strict)
                    size = 2 * sum(after[0].degrees()[n] > 0 for n in free) + len(links)
                    heappush(lines, (size, next(serial), after, (*links, (bound, part))))
        return None


def _written(field: Field, quotient: Quotient) -> Term:
    return field.ring.write(quotient[0]) / field.ring.write(quotient[1])


def _following(
    rest: Quotient, rows: list[tuple[Bound, Quotient]], free: list[int]
) -> Iterator[tuple[Bound, Quotient, Quotient]]:
    """Each multiple of a bound that cancels a term, with what it leaves."""
    top, bottom = rest
    linear = [n for n in free if top.degrees()[n] == 1 and not bottom.degrees()[n]]
    for bound, (high, low) in rows:
        for n in (n for n in linear if high.degrees()[n] == 1 and not low.degrees()[n]):
            mine, theirs = top.derivative(n), high.derivative(n)
            below = bottom * theirs
            yield bound, _lowest(mine * low, below), _lowest(top * theirs - mine * high, below)


def by_bounds(goal: Term, context: Context, host: Host, glance: Glance) -> Plan | None:
    said = None if bulky(goal) else relation(goal)
    if said is None or said.kind not in (">=", ">") or len(polynomial(said.gap)) > MAX_TERMS:
        return None
    chains = _Chains(goal, context, host, glance)
    if not chains.bounds or (parts := chains.parts(said.gap, said.kind == ">")) is None:
        return None
    signed = context.extend(replace(fact, cost=0.5) for part in parts for fact in part.facts)
    signs = [host.establish(p.term > 0 if p.is_strict else p.term >= 0, signed, EVIDENT) for p in parts]
    same = all(signs) and identity(said.gap, joined(ADD, [p.term for p in parts], Num(0)), signed, host, 0)
    return partial(together, goal, same, *filter(None, signs)) if same else None
