"""Proving a bound on one probability: from earlier bounds, or with each kind of leaf in turn."""

from __future__ import annotations

from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import combinations

from fqi_verify.inspection import arguments, word_of
from fqi_verify.kernel import (
    FALSE,
    OR,
    REAL,
    TRUE,
    Num,
    Primitive,
    Term,
    Theorem,
    abstract,
    assume,
    conjunction,
    detach,
    discharge,
    joined,
    substitute,
)
from fqi_verify.language.denoting.experiment import MASS
from fqi_verify.language.kinds import OUTCOMES
from fqi_verify.language.meanings.definitions import all_below, indicator, size, smaller
from fqi_verify.prover.auto.knowledge.facts import Fact, Plan, negation
from fqi_verify.prover.auto.terms.likeness import surface
from fqi_verify.prover.draws.chances.covers import (
    Cover,
    Spot,
    as_chance,
    concluded,
    together,
    undenied,
    union_of,
)
from fqi_verify.prover.draws.chances.events import Covering
from fqi_verify.prover.draws.chances.guesses import good_events
from fqi_verify.prover.draws.chances.leaves import leaves
from fqi_verify.prover.draws.means import Means
from fqi_verify.prover.draws.places import Place, follows, for_each, lemma, supplied
from fqi_verify.prover.draws.rewriting import applications, decided, product, summed, written_gap
from fqi_verify.prover.tactics import arith

MAX_BOUNDS = 5  # of the latest facts about probabilities, which are tried in every combination


class Chances:
    """Proves a bound on one probability."""

    def __init__(self, goal: Term, place: Place) -> None:
        inner, v = place.fresh(OUTCOMES)
        self.goal, self.said = goal, as_chance(goal, v)
        self.spot = Spot(v, inner, inner, self.said[1] if self.said else goal)
        clauses = (fact for fact in reversed(place.context.clauses) if MASS in fact.formula.free)
        self.stated = list({f.formula: f for f in clauses if as_chance(f.formula, v)}.values())

    def prove(self, means: Means) -> Plan | None:
        if self.said is None or written_gap(self.goal)[0] != ">=":  # type: ignore[index]
            return None
        event, target = self.said
        whole = self.spot.outer.granted(lemma("expect_constant", MASS, 1))
        plans = []
        for bound in smaller.match(target) or [target]:
            if whole is None or (plan := self._at_most(event, bound, means)) is None:
                return None
            plans.append(plan)
        assert whole is not None
        if plans[1:]:
            chance = self.spot.mean(indicator(event))
            least = supplied(lemma("_below_both", chance, *arguments(target)), *plans)
            return follows(self.goal, whole, least).derive
        return lambda: arith(self.goal, whole.theorem, plans[0]())

    def _at_most(self, event: Term, target: Term, means: Means) -> Plan | None:
        spot, outer = replace(self.spot, target=target), self.spot.outer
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
        for good in good_events(means, event, spot):
            if (plan := self._given(good, target, means)) is not None:
                return plan
        for leaf in leaves(means, conjunction([event, *stated]), target):
            if (cover := Covering(leaf, self.stated).cover(event, spot)) and (
                fits := _fits(cover.bound, target, outer)
            ):
                return self._concluded(event, cover, target, fits)
        return None

    def _given(self, good: Term, target: Term, means: Means) -> Plan | None:
        """By way of an event that is guessed, as if its probability had been a step."""
        assert self.said
        outer, event = self.spot.outer, self.said[0]
        step = self.spot.mean(indicator(negation(good))) <= target
        likely = outer.searcher.within(
            outer.searcher.allowance * 0.3, partial(Chances(step, outer).prove, means)
        )
        if likely is None:
            return None
        richer = Chances(self.goal, outer.knowing(Fact(step, likely)))
        return richer._by_good_events(substitute(event, {self.spot.v: richer.spot.v}), target)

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
            if (fits := spot.outer.prove(together(covers, spot).bound <= target, 1, 0.05)) is None:
                continue
            fitting.append(some)
            good = [_pushed(negation(each)) for each in events]
            if (never := spot.inner.assuming(*good).prove(_pushed(negation(event)), 3, 0.6)) is not None:
                either = joined(OR, events, FALSE)
                union = union_of(either, events, covers, spot)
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


def _fits(bound: Term, target: Term, place: Place) -> Plan | None:
    """An exponential of logarithms is compared with the target through its logarithm."""
    if word_of(bound) == "exp" and any(word_of(u) == "log" for u in applications(bound)):
        fact = place.granted(lemma("_exp_below", arguments(bound)[0], target), level=3)
        if fact is not None:
            return fact.derive
    if word_of(bound) == "sum" and (plan := _each_fits(arguments(bound)[0], target, place)) is not None:
        return plan
    return place.prove(bound <= target, 3)


def _each_fits(f: Term, target: Term, place: Place) -> Plan | None:
    """A union of events that each count under a condition: each has an equal share of the target."""
    inner, k = place.fresh(f.sort.parts[0])
    [(m, c), *others] = surface(target).items() or [((), Fraction(0))]
    if others or size(k.sort) not in m or word_of(f(k)) != "ite" or arguments(f(k))[2] is not Num(0):
        return None
    (test, chance, _), at = arguments(f(k)), m.index(size(k.sort))
    share = product(c, m[:at] + m[at + 1 :])
    signed = inner.prove(share >= 0, 1, 0.1)
    if signed is None or (below := inner.assuming(test).prove(chance <= share, 3, 0.5)) is None:
        return None

    def each() -> Theorem:
        cases = (discharge(decided(f(k), holds).theorem, test if holds else ~test) for holds in (True, False))
        return arith(f(k) <= share, signed(), discharge(below(), test), *cases)

    rule = supplied(lemma("sum_monotone", f, abstract([k], share), over=[k.sort]), for_each(k, TRUE, each))
    return follows(summed(None, f) <= target, rule).derive


def _pushed(p: Term) -> Term:
    return undenied(p) if written_gap(p) else p
