"""Bounding the probability of an event by the mean of a function that is at least 1 on it.

An event is taken apart by its connectives, and by the maxima and absolute values in its comparisons. A union
is covered by the sum of what covers its parts, and a part by an earlier bound or by an inequality of `tails`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import combinations
from typing import NamedTuple

from fqi_verify.kernel import (
    AND,
    FALSE,
    OR,
    REAL,
    TRUE,
    App,
    Num,
    Primitive,
    Sort,
    Term,
    Theorem,
    Var,
    abstract,
    argmax,
    assume,
    axiom,
    conjunction,
    detach,
    discharge,
    joined,
    operands,
    substitute,
)
from fqi_verify.language.definitions import all_below, expect, indicator, smaller
from fqi_verify.language.experiment import MASS
from fqi_verify.language.kinds import OUTCOMES
from fqi_verify.prover.auto.knowledge.facts import Fact, Plan, compare, denial, negation
from fqi_verify.prover.auto.terms.likeness import surface
from fqi_verify.prover.auto.terms.matching import match
from fqi_verify.prover.auto.terms.words import opened
from fqi_verify.prover.draws.places import Place, follows, for_each, in_range, lemma, supplied
from fqi_verify.prover.draws.rewriting import (
    added,
    arguments,
    as_event,
    as_mean,
    as_running_maximum,
    mean_of_sum,
    product,
    summed,
    tidied,
    word_of,
    written_gap,
)
from fqi_verify.prover.tactics import arith, obtain, use

MAX_BOUNDS = 5  # of the latest facts about probabilities, which are tried in every combination

_EXTREMES = ("sup_norm", "largest", "smallest", "tv")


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


def _as_bound(fact: Fact, event: Term, bound: Term, spot: Spot) -> Fact | None:
    """A fact that `as_chance` reads as this, in that form."""
    whole = spot.outer.granted(lemma("expect_constant", MASS, 1))
    return whole and follows(spot.mean(indicator(event)) <= bound, fact, whole)


class Covering:
    """`leaf` covers a comparison that no earlier bound does."""

    def __init__(self, leaf: Leaf | None, stated: Sequence[Fact]) -> None:
        self.leaf, self.stated = leaf, stated

    def cover(self, event: Term, spot: Spot) -> Cover | None:
        """The plan `covers` may assume the event."""
        spot.outer.searcher.spend(1)
        if spot.v not in event.free:
            return None
        if (found := self._stated(event, spot.assuming(event))) is not None:
            return found
        match event:
            case App(Primitive("not"), (inner,)) if all_below.match(inner) or word_of(inner) == "forall":
                return self._some(event, inner, spot)
            case App(Primitive("not"), (inner,)) if (pushed := denial(inner)) is not None:
                return _restated(event, pushed, self.cover(pushed, spot))
            case App(Primitive("implies"), (p, q)):
                return _restated(event, negation(p) | q, self.cover(negation(p) | q, spot))
            case App(Primitive("or"), _):
                parts = operands(OR, event)
                return _union(event, parts, [self.cover(part, spot) for part in parts], spot)
            case App(Primitive("and"), _):
                return self._one_part(event, spot)
        return self._comparison(event, spot)

    def _stated(self, event: Term, spot: Spot) -> Cover | None:
        for fact in self.stated:
            unknown = {x: Var(f"!{i}", x.sort) for i, x in enumerate(fact.variables)}
            pattern = as_chance(substitute(fact.formula, unknown), spot.v)
            for found in match(_positive(pattern[0]), _positive(event))[:2] if pattern else ():
                if len(found) < len(unknown) or any(t.free & {spot.v, *spot.open} for t in found.values()):
                    continue
                instance = spot.outer.granted(fact.instance({x: found[y] for x, y in unknown.items()}))
                if instance and (said := as_chance(instance.formula, spot.v)):
                    occurs, bound = spot.inner.prove(said[0], 0), _as_bound(instance, *said, spot)
                    if occurs and bound:
                        return spot.indicated(bound, occurs)
        return None

    def _one_part(self, event: Term, spot: Spot) -> Cover | None:
        parts = operands(AND, event)
        for part in sorted(parts, key=lambda part: -part.height):
            others = [other for other in parts if other is not part]
            if (found := self.cover(part, spot.assuming(*others))) is not None:
                for each in parts:
                    found = _restated(event, each, found)
                return found
        return None

    def _some(self, event: Term, denied: Term, spot: Spot) -> Cover | None:
        *limit, p = arguments(denied)
        if spot.v in limit[0].free if limit else not p.sort.parts[0].is_finite:
            return None
        found = self._for_any(lambda x: negation(p(x)), p.sort.parts[0], limit[0] if limit else None, spot)
        if found is None:
            return None
        cover, general = found

        def at(x: Var, failure: Theorem) -> Theorem:
            instance = use(general(), x)
            return use(instance, [failure], [failure]) if limit else use(instance, [failure])

        return cover._replace(covers=lambda: obtain(assume(event), cover.term >= 1, at))

    def _for_any(
        self, part: Callable[[Var], Term], sort: Sort, length: Term | None, spot: Spot
    ) -> tuple[Cover, Plan] | None:
        """One cover for the union of some events, and that each of them gives term >= 1."""
        inner, x = spot.inner.fresh(sort)
        guard, event = TRUE if length is None else in_range(x, length), part(x)
        outer = replace(spot.outer, taken=inner.taken)
        if length is not None:
            found = self.cover(
                event, replace(spot, outer=outer, inner=inner.assuming(guard), open={**spot.open, x: length})
            )
            if found is not None and x not in (found.term + found.bound).free:
                return found, for_each(x, guard, lambda: discharge(found.covers(), event))
        each = self.cover(event, replace(spot, outer=outer.assuming(guard), inner=inner.assuming(guard)))
        if each is None:
            return None
        f, signs = abstract([x], each.term), for_each(x, guard, each.signed)
        means, bounds, total = (
            abstract([x], spot.mean(each.term)),
            abstract([x], each.bound),
            summed(length, f),
        )
        if length is None:
            rules = [
                lemma("sum_monotone", means, bounds, over=[sort]),
                lemma("term_le_sum", f, x, over=[sort]),
            ]
            rules.append(lemma("sum_monotone", abstract([x], 0), f, over=[sort]))
        else:
            rules = [
                lemma("range_sum_monotone", means, bounds, length),
                lemma("_term_of_range_sum", f, length, x),
            ]
            rules.append(lemma("range_sum_monotone", abstract([x], 0), f, length))
        mean = spot.outer.granted(supplied(rules[0], for_each(x, guard, each.mean.derive)))
        least, signed = (
            inner.assuming(guard).granted(supplied(rules[1], signs)),
            spot.outer.granted(supplied(rules[2], signs)),
        )
        if not (mean and least and signed):
            return None
        cover = Cover(
            total,
            each.covers,
            follows(total >= 0, signed).derive,
            follows(spot.mean(total) <= summed(length, bounds), mean, mean_of_sum(MASS, length, f, spot.v)),
        )
        return cover, for_each(
            x, guard, lambda: discharge(arith(total >= 1, each.covers(), least.theorem), event)
        )

    def _some_round(
        self, event: Term, part: Callable[[Term], Term], f: Term, n: Term, spot: Spot
    ) -> Cover | None:
        """A comparison of a running maximum holds of one of its terms."""
        attained = spot.inner.granted(lemma("_running_maximum_is_attained", f, n))
        found = self._for_any(lambda k: part(f(k)), REAL, n + 1, spot) if attained else None
        if attained is None or found is None:
            return None
        cover, general = found

        def at(k: Var, there: Theorem) -> Theorem:
            return use(general(), k, [there], [there, assume(event)])

        return cover._replace(covers=lambda: obtain(attained.theorem, cover.term >= 1, at))

    def _by_signs(self, event: Term, error: Term, eps: Term, spot: Spot) -> Cover | None:
        """The L1 norm is the largest of the signed sums."""
        if len(error.sort.axes) > 1 or not (error.free | eps.free).isdisjoint(spot.open):
            return None
        place, signs = spot.inner.fresh(error.sort)
        chance = partial(
            lemma, "_l1_by_signs", MASS, abstract([spot.v], error), eps, over=[OUTCOMES, *error.sort.axes]
        )
        guard, bound = arguments(arguments(chance(0).premises[-1])[0](signs))
        one = as_event(arguments(arguments(bound)[0])[1](spot.v))
        assert one is not None
        outer = replace(spot.outer, taken=place.taken).assuming(guard)
        alone = replace(spot, outer=outer, inner=outer, open={})
        each = self.cover(one, alone)
        if each is None or signs in each.bound.free or not (plan := concluded(one, each, alone)):
            return None
        whole = spot.outer.granted(supplied(chance(each.bound), for_each(signs, guard, plan)))
        return None if whole is None else spot.indicated(whole, partial(assume, event))

    def _comparison(self, event: Term, spot: Spot) -> Cover | None:
        if (said := written_gap(event)) is None or said[0] == "==":
            return self.leaf(event, spot.assuming(event)) if self.leaf else None
        kind, gap = said
        is_whole = getattr(self.leaf, "is_whole", False)
        for m, c in surface(gap).items():
            if len(m) != 1 or spot.v not in m[0].free or (is_whole and not as_running_maximum(m[0])):
                continue
            atom, rest = m[0], tidied(gap - c * m[0])
            if word_of(atom) in _EXTREMES and (body := opened(atom)) is not None:
                other = compare(kind, c * body + rest)
                return _restated(event, other, self.cover(other, spot))
            if word_of(atom) == "abs" and c > 0:
                parts = [compare(kind, sign * c * arguments(atom)[0] + rest) for sign in (1, -1)]
                return _union(event, parts, [self.cover(part, spot) for part in parts], spot)
            if word_of(atom) == "l1" and c > 0 and spot.v not in rest.free:
                return self._by_signs(event, arguments(atom)[0], tidied(rest * (-1 / c)), spot)
            if c > 0 and (running := as_running_maximum(atom)):
                return self._some_round(event, lambda x: compare(kind, c * x + rest), *running, spot)  # noqa: B023
            if word_of(atom) == "max" and c > 0:
                [f] = arguments(atom)
                found = self._for_any(lambda x: compare(kind, c * f(x) + rest), f.sort.parts[0], None, spot)  # noqa: B023
                return found and found[0]._replace(covers=partial(_at_the_top, event, f, found[1]))
        return self.leaf(event, spot.assuming(event)) if self.leaf else None


def _at_the_top(event: Term, f: Term, general: Plan) -> Theorem:
    attained = use(axiom("maximum", f.sort.parts[0]), f, argmax(f))
    return use(general(), argmax(f), [assume(event), attained])


def _positive(event: Term) -> Term:
    """With `not` taken off a comparison, so that two ways to write it match."""
    said = written_gap(event) if word_of(event) == "not" else None
    if said is None:
        return event
    low, high = arguments(arguments(event)[0])[:2]
    return high < low if said[0] == ">" else high <= low


def _restated(event: Term, consequence: Term, cover: Cover | None) -> Cover | None:
    def covers(inner: Plan) -> Theorem:
        return detach(discharge(inner(), consequence), arith(consequence, assume(event)))

    return cover and cover._replace(covers=partial(covers, cover.covers))


def _union(event: Term, parts: Sequence[Term], found: Sequence[Cover | None], spot: Spot) -> Cover | None:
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
    whole = _together([cover for _, cover in covers], spot)

    def at_least_one() -> Theorem:
        each = [t for part, cover in covers for t in (discharge(cover.covers(), part), cover.signed())]
        return arith(whole.term >= 1, assume(event), *each, *(plan() for plan in never if plan))

    return whole._replace(covers=at_least_one)


def _together(covers: Sequence[Cover], spot: Spot) -> Cover:
    t, bound = added([cover.term for cover in covers]), added([cover.bound for cover in covers])
    mean = follows(spot.mean(t) <= bound, *(cover.mean for cover in covers))
    return Cover(t, covers[0].covers, lambda: arith(t >= 0, *(cover.signed() for cover in covers)), mean)


def concluded(event: Term, cover: Cover, spot: Spot) -> Plan | None:
    """That the probability of the event is at most the bound of its cover."""
    own = indicator(event)

    def each() -> Theorem:
        return arith(own <= cover.term, discharge(cover.covers(), event), cover.signed())

    rule = lemma("expect_monotone", MASS, abstract([spot.v], own), abstract([spot.v], cover.term))
    below = spot.outer.granted(supplied(rule, for_each(spot.v, TRUE, each)))
    return None if below is None else follows(spot.mean(own) <= cover.bound, below, cover.mean).derive


class Chances:
    """Proves a bound on one probability. Each of `leaves` is one way to cover a comparison."""

    def __init__(self, goal: Term, place: Place) -> None:
        inner, v = place.fresh(OUTCOMES)
        self.goal, self.said = goal, as_chance(goal, v)
        self.spot = Spot(v, inner, inner, self.said[1] if self.said else goal)
        clauses = (fact for fact in reversed(place.context.clauses) if MASS in fact.formula.free)
        self.stated = list({f.formula: f for f in clauses if as_chance(f.formula, v)}.values())

    def prove(self, leaves: Callable[[Term, Term], Iterator[Leaf]]) -> Plan | None:
        if self.said is None or written_gap(self.goal)[0] != ">=":  # type: ignore[index]
            return None
        event, target = self.said
        whole = self.spot.outer.granted(lemma("expect_constant", MASS, 1))
        plans = []
        for bound in smaller.match(target) or [target]:
            if whole is None or (plan := self._at_most(event, bound, leaves)) is None:
                return None
            plans.append(plan)
        assert whole is not None
        if plans[1:]:
            chance = self.spot.mean(indicator(event))
            least = supplied(lemma("_below_both", chance, *arguments(target)), *plans)
            return follows(self.goal, whole, least).derive
        return lambda: arith(self.goal, whole.theorem, plans[0]())

    def _at_most(
        self, event: Term, target: Term, leaves: Callable[[Term, Term], Iterator[Leaf]]
    ) -> Plan | None:
        spot, outer = self.spot, self.spot.outer
        if isinstance(target, Num) and target.value >= 1:
            whole = outer.granted(lemma("expect_constant", MASS, 1))
            assert whole is not None
            one = Cover(
                Num(1),
                partial(arith, Num(1) >= 1),
                partial(arith, Num(1) >= 0),
                follows(spot.mean(Num(1)) <= 1, whole),
            )
            return self._concluded(event, one, target, partial(arith, Num(1) <= target))
        stated = [fact.formula for fact in outer.base.known.values() if MASS not in fact.formula.free]
        for leaf in [None] * bool(self.stated):
            if (cover := Covering(leaf, self.stated).cover(event, spot)) and (
                fits := outer.prove(cover.bound <= target, 2)
            ):
                return self._concluded(event, cover, target, fits)
        if (plan := self._by_good_events(event, target)) is not None:
            return plan
        for leaf in leaves(conjunction([event, *stated]), target):
            if (cover := Covering(leaf, self.stated).cover(event, spot)) and (
                fits := outer.prove(cover.bound <= target, 3)
            ):
                return self._concluded(event, cover, target, fits)
        return None

    def _by_good_events(self, event: Term, target: Term) -> Plan | None:
        """Show that the event cannot occur unless one does whose probability is bounded already."""
        spot, known = self.spot, []
        for fact in self.stated[:MAX_BOUNDS]:
            if (bad := self._bad_event(fact)) is not None and (
                cover := Covering(None, [fact]).cover(bad, spot)
            ):
                known.append((bad, cover))
        fitting: list[tuple[tuple[Term, Cover], ...]] = []
        for some in (some for n in range(len(known), 0, -1) for some in combinations(known, n)):
            if any(set(some) <= set(more) for more in fitting):
                continue
            events, covers = [each for each, _ in some], [cover for _, cover in some]
            if (fits := spot.outer.prove(_together(covers, spot).bound <= target, 1, 0.05)) is None:
                continue
            fitting.append(some)
            good = [_pushed(negation(each)) for each in events]
            if (never := spot.inner.assuming(*good).prove(_pushed(negation(event)), 3, 0.6)) is not None:
                either = joined(OR, events, FALSE)
                union = _union(either, events, covers, spot)
                assert union is not None

                def covers_it(
                    never: Plan = never, good: list[Term] = good, union: Cover = union, either: Term = either
                ) -> Theorem:
                    theorem = never()
                    for each in good:
                        theorem = discharge(theorem, each)
                    return detach(discharge(union.covers(), either), arith(either, theorem, assume(event)))

                return self._concluded(event, union._replace(covers=covers_it), target, fits)
        return None

    def _bad_event(self, fact: Fact) -> Term | None:
        """That the event of a fact occurs, at some of the points that the fact is about."""
        said = as_chance(fact.formula, self.spot.v)
        assert said is not None
        good, left = negation(said[0]), list(fact.premises)
        for x in reversed(fact.variables):
            limits = [p for p in left if word_of(p) == "lt" and arguments(p)[0] is x]
            if x.sort.is_finite and x.sort != OUTCOMES:
                good = Primitive("forall", x.sort)(abstract([x], good))
            elif x.sort == REAL and limits:
                good = all_below(arguments(limits[0])[1], abstract([x], good))
            else:
                return None
        return negation(good)

    def _concluded(self, event: Term, cover: Cover, target: Term, fits: Plan) -> Plan | None:
        below = concluded(event, cover, self.spot)
        return below and (lambda: arith(self.spot.mean(indicator(event)) <= target, below(), fits()))


def _pushed(p: Term) -> Term:
    return _positive(p) if written_gap(p) else p
