"""Taking an event apart by its connectives, and by the maxima and absolute values in its comparisons.

A union is covered by the sum of what covers its parts, and a part by an earlier bound or by a leaf.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial, reduce

from fqi_verify.inspection import arguments, word_of
from fqi_verify.kernel import (
    AND,
    ITE,
    OR,
    REAL,
    TRUE,
    App,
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
    operands,
    substitute,
)
from fqi_verify.language.denoting.experiment import MASS
from fqi_verify.language.kinds import OUTCOMES
from fqi_verify.language.meanings.definitions import all_below
from fqi_verify.prover.auto.knowledge.facts import Fact, Plan, compare, denial, negation
from fqi_verify.prover.auto.terms.likeness import surface
from fqi_verify.prover.auto.terms.matching import match
from fqi_verify.prover.auto.terms.words import opened
from fqi_verify.prover.draws.chances.covers import (
    Cover,
    Leaf,
    Spot,
    as_bound,
    as_chance,
    concluded,
    restated,
    undenied,
    union_of,
)
from fqi_verify.prover.draws.places import added_up, follows, for_each, in_range, lemma, supplied
from fqi_verify.prover.draws.rewriting import (
    as_event,
    as_running_maximum,
    decided,
    mean_of_sum,
    summed,
    tidied,
    written_gap,
)
from fqi_verify.prover.tactics import arith, obtain, use

_EXTREMES = ("sup_norm", "largest", "smallest", "tv")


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
                return restated(event, pushed, self.cover(pushed, spot))
            case App(Primitive("implies"), (p, q)):
                return restated(event, negation(p) | q, self.cover(negation(p) | q, spot))
            case App(Primitive("or"), _):
                parts = operands(OR, event)
                return union_of(event, parts, [self.cover(part, spot) for part in parts], spot)
            case App(Primitive("and"), _):
                return self._one_part(event, spot)
        return self._comparison(event, spot)

    def _stated(self, event: Term, spot: Spot) -> Cover | None:
        for fact in self.stated:
            unknown = {x: Var(f"!{i}", x.sort) for i, x in enumerate(fact.variables)}
            pattern = as_chance(substitute(fact.formula, unknown), spot.v)
            for found in match(undenied(pattern[0]), undenied(event))[:2] if pattern else ():
                if len(found) < len(unknown) or any(t.free & {spot.v, *spot.open} for t in found.values()):
                    continue
                instance = spot.outer.granted(fact.instance({x: found[y] for x, y in unknown.items()}))
                if instance and (said := as_chance(instance.formula, spot.v)):
                    occurs, bound = spot.inner.prove(said[0], 0), as_bound(instance, *said, spot)
                    if occurs and bound:
                        return spot.indicated(bound, occurs)
        return None

    def _one_part(self, event: Term, spot: Spot) -> Cover | None:
        parts = operands(AND, event)
        if fixed := [part for part in parts if part.free.isdisjoint([spot.v, *spot.open])]:
            rest, guard = conjunction(part for part in parts if part not in fixed), conjunction(fixed)
            inner = replace(spot, outer=spot.outer.assuming(*fixed), inner=spot.inner.assuming(*fixed))
            found = self.cover(rest, inner)
            found = found and _only_if(guard, fixed, found, spot)
            for part in (rest, *fixed):
                found = restated(event, part, found)
            return found
        for part in sorted(parts, key=lambda part: -part.height):
            others = [other for other in parts if other is not part]
            if (found := self.cover(part, spot.assuming(*others))) is not None:
                for each in parts:
                    found = restated(event, each, found)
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
            x, guard, lambda: discharge(added_up(total >= 1, each.covers(), least.theorem), event)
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
                return restated(event, other, self.cover(other, spot))
            if word_of(atom) == "abs" and c > 0:
                parts = [compare(kind, sign * c * arguments(atom)[0] + rest) for sign in (1, -1)]
                return union_of(event, parts, [self.cover(part, spot) for part in parts], spot)
            if word_of(atom) == "l1" and c > 0 and spot.v not in rest.free:
                return self._by_signs(event, arguments(atom)[0], tidied(rest * (-1 / c)), spot)
            if c > 0 and (running := as_running_maximum(atom)):
                return self._some_round(event, lambda x: compare(kind, c * x + rest), *running, spot)  # noqa: B023
            if word_of(atom) == "max" and c > 0:
                [f] = arguments(atom)
                found = self._for_any(lambda x: compare(kind, c * f(x) + rest), f.sort.parts[0], None, spot)  # noqa: B023
                return found and found[0]._replace(covers=partial(_at_the_top, event, f, found[1]))
        return self.leaf(event, spot.assuming(event)) if self.leaf else None


def _only_if(guard: Term, parts: Sequence[Term], cover: Cover, spot: Spot) -> Cover:
    """A cover that may assume the parts of a condition, and is 0 where that fails."""
    term, bound = ITE(guard, cover.term, 0), ITE(guard, cover.bound, 0)
    mean = ITE(guard, spot.mean(cover.term), 0)

    def by_cases(goal: Term, plan: Plan, *choices: Term) -> Theorem:
        laws = [
            discharge(decided(t, holds).theorem, guard if holds else ~guard)
            for t in choices
            for holds in (True, False)
        ]
        return arith(goal, reduce(discharge, parts, plan()), *laws)

    def covers() -> Theorem:
        return detach(by_cases(guard >> (term >= 1), cover.covers, term), arith(guard, *map(assume, parts)))

    below = Fact(
        spot.mean(term) <= bound, partial(by_cases, spot.mean(term) <= bound, cover.mean.derive, mean, bound)
    )
    return Cover(term, covers, partial(by_cases, term >= 0, cover.signed, term), below)


def _at_the_top(event: Term, f: Term, general: Plan) -> Theorem:
    attained = use(axiom("maximum", f.sort.parts[0]), f, argmax(f))
    return use(general(), argmax(f), [assume(event), attained])
