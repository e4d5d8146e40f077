"""Sub-Gaussian increments: the tail of their sum, and its moment generating function.

An increment is sub-Gaussian if a hypothesis says so of a multiple of it, or if it is bounded.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial, reduce
from itertools import islice
from operator import and_

from fqi_verify.inspection import arguments, word_of
from fqi_verify.kernel import EXP, REAL, TRUE, Num, Term, Var, abstract, bind, eq, substitute
from fqi_verify.language.denoting.experiment import MASS
from fqi_verify.language.kinds import OUTCOMES
from fqi_verify.language.meanings.definitions import expect
from fqi_verify.prover.auto.knowledge.facts import Fact, Plan
from fqi_verify.prover.auto.terms.likeness import surface
from fqi_verify.prover.auto.terms.matching import match
from fqi_verify.prover.draws.chances.covers import Cover, Spot
from fqi_verify.prover.draws.chances.ranges import range_of
from fqi_verify.prover.draws.chances.tails import by_variances
from fqi_verify.prover.draws.chances.walks import Walk, deviations, pasts, walk_of
from fqi_verify.prover.draws.means import Means
from fqi_verify.prover.draws.places import Place, follows, for_each, in_range, lemma, supplied
from fqi_verify.prover.draws.rewriting import added, product, tidied, upper_bounds, written_gap


def _stated(place: Place) -> Iterator[tuple[Fact, Var, Term]]:
    """Each fact that bounds a mean by exp(z**2 / 2 * v) for all z, with its z and v."""
    for fact in place.context.clauses:
        low, high = arguments(fact.formula) if word_of(fact.formula) == "le" else (Num(0), Num(0))
        if word_of(low) == "expect" and word_of(high) == "exp":
            for z in (x for x in fact.variables if x.sort == REAL):
                terms = surface(arguments(high)[0]).items()
                if terms and all(m.count(z) == 2 for m, _ in terms):
                    yield fact, z, added([product(2 * c, [a for a in m if a is not z]) for m, c in terms])


def _variances(place: Place, walk: Walk, scale: Term) -> Iterator[tuple[Fact, Var, Term]]:
    """Those of an increment that is `scale` times what a fact speaks of, at the increment's round."""
    for fact, z, variance in _stated(place):
        rounds = {x: walk.i for x in fact.variables if x in variance.free and x.sort == REAL}
        if (variance := substitute(variance, rounds)).free.isdisjoint(fact.variables):
            yield fact, z, scale**2 * variance


def subgaussian(means: Means, event: Term, spot: Spot) -> Cover | None:
    if (said := written_gap(event)) is None or said[0] == "==" or not any(_stated(spot.outer)):
        return None
    v = spot.v
    if walk_of(said[1], spot) is None:
        return _tail_of_one(said[1], spot)
    for walk, past, mean, eps, drift in deviations(means, said[1], spot, [Num(0)]):
        scale = _scale(walk, v)
        for fact, z, variance in _variances(spot.outer, walk, scale):
            spread, sequences = walk.total(variance), [walk.sequence(t, v) for t in (walk.x, mean, variance)]
            start = partial(
                lemma, "subgaussian_increments", MASS, abstract([walk.i], past), walk.n, *sequences
            )
            premise = start(0, 0, eps, spread).premises[-1]
            place, y = spot.outer.fresh(REAL)
            each = _with_instances(fact, z, y * scale, place).prove(arguments(premise)[0](y), 2, 0.4)
            if each is None:
                continue

            def rule(level: Term, chance: Term) -> Fact:
                return supplied(start(level, chance, eps, spread), for_each(y, TRUE, each))  # noqa: B023

            if cover := by_variances(rule, walk, variance, spread, 2 * spread, eps, drift, said[0], spot):
                return cover
    return None


def _tail_of_one(gap: Term, spot: Spot) -> Cover | None:
    """For a variable that is no sum, which a hypothesis speaks of."""
    v = spot.v
    level = tidied(
        -added([product(c, m) for m, c in surface(gap).items() if not any(v in a.free for a in m)])
    )
    x, (place, y) = tidied(gap + level), spot.outer.fresh(REAL)
    for fact, z, variance in _stated(spot.outer) if gap.free.isdisjoint(spot.open) else ():
        if variance.free.isdisjoint(fact.variables):
            rule = lemma("_tail_of_one", MASS, abstract([v], x), variance, level)
            each = _with_instances(fact, z, y, place).prove(arguments(rule.premises[-1])[0](y), 2, 0.2)
            chance = each and spot.outer.granted(supplied(rule, for_each(y, TRUE, each)), level=2)
            if chance and (occurs := spot.inner.prove(x >= level, 1)):
                return spot.indicated(chance, occurs)
    return None


def _scale(walk: Walk, v: Var) -> Term:
    c = next(c for m, c in surface(walk.x).items() if any(v in atom.free for atom in m))
    return product(abs(c), [walk.scale(v)])


def _with_instances(fact: Fact, z: Var, value: Term, place: Place) -> Place:
    others = tuple(x for x in fact.variables if x is not z)
    return place.knowing(*(fact.instance({z: sign * value}, others) for sign in (1, -1)))


def by_moments(means: Means, goal: Term, place: Place) -> Plan | None:
    """A bound exp(c) on the mean of the exponential of a sum."""
    inner, v = place.fresh(OUTCOMES)
    for g, bound in upper_bounds(goal, v):
        if len(terms := surface(bound)) != 1 or word_of(g) != "exp":
            continue
        [(m, c)] = terms.items()
        if c != 1 or [word_of(atom) for atom in m] not in (["exp"], []):
            continue
        most = arguments(m[0])[0] if m else Num(0)
        if (walk := walk_of(arguments(g)[0], Spot(v, inner, inner, bound))) is None:
            fact = _of_factors(means, expect(MASS, abstract([v], g)), most, inner)
        else:
            fact = None if walk.facts else _of_a_sum(means, walk, v, most, inner)
        if fact is not None:
            return follows(goal, fact, lemma("exp_zero")).derive
    return None


def _of_factors(means: Means, mean: Term, most: Term, place: Place) -> Fact | None:
    """It is one moment or the product of two, each of which a hypothesis bounds."""
    for value in filter(None, (follows(eq(mean, mean)), means.value(mean, place))):
        factors, *others = surface(arguments(value.formula)[1])
        bounds = [fact for x in factors for fact in islice(_bounding(x, place), 1)]
        if not others and len(bounds) == len(factors) <= 2:
            a, b = [*factors, Num(1)][:2]
            c, d = [*(arguments(arguments(fact.formula)[1])[0] for fact in bounds), Num(0)][:2]
            rule = lemma("_moments_multiply", a, b, c, d, most)
            both = place.knowing(*bounds, lemma("exp_zero")).granted(rule, level=2)
            return both and follows(mean <= EXP(most), both, value)
    return None


def _bounding(moment: Term, place: Place) -> Iterator[Fact]:
    for fact, z, _ in _stated(place):
        pattern = substitute(arguments(fact.formula)[0], {z: (y := Var("!point"))})
        yield from (fact.instance({z: found[y]}) for found in match(pattern, moment) if fact.needed == (z,))


def _of_a_sum(means: Means, whole: Walk, v: Var, bound: Term, place: Place) -> Fact | None:
    """The factors that all terms of an increment share are the point z, whose sign does not matter."""
    terms = surface(whole.x)
    shared = reduce(and_, (Counter(a for a in m if a.free.isdisjoint([v, whole.i])) for m in terms))
    z = product(1, list(shared.elements()))
    walk = replace(
        whole, x=added([product(c, list((Counter(m) - shared).elements())) for m, c in terms.items()])
    )
    for past, found in pasts(means, walk, v):
        for mean in dict.fromkeys([Num(0) if found is None or v in found.free else found, Num(0)]):
            for variance, richer in _proxies(means, walk, past, mean, z, v, place):
                each = [abstract([walk.i], t) for t in (mean, variance)]
                start = (MASS, abstract([walk.i], past), walk.n, walk.sequence(walk.x, v))
                if fact := richer.granted(
                    lemma("subgaussian_sum", *start, *each, z, walk.rest, bound), level=2
                ):
                    return fact
    return None


def _proxies(
    means: Means, walk: Walk, past: Term, mean: Term, z: Term, v: Var, place: Place
) -> Iterator[tuple[Term, Place]]:
    """Variances with which an increment may be sub-Gaussian, each with the facts that would show it at z."""
    scale = _scale(walk, v)
    for fact, x, variance in _variances(place, walk, scale):
        yield variance, _with_instances(fact, x, z * scale, place)
    if (found := range_of(means.filtration, walk.x, past, walk, v)) and v not in (found[0] + found[1]).free:
        each, w = walk.each.fresh(OUTCOMES)
        rule = lemma("bounded_is_subgaussian", past(w), abstract([v], walk.x), mean, *found, z)
        if (one := each.granted(rule, level=2)) is not None:
            guard = in_range(walk.i, walk.n)
            general = bind("forall", [walk.i], guard >> bind("forall", [w], one.formula))
            known = Fact(general, for_each(walk.i, guard, for_each(w, TRUE, one.derive)))
            yield found[1] ** 2 / 4, place.knowing(known)
