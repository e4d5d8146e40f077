"""Covering one comparison by an exponential inequality: of Azuma and Hoeffding, or of Freedman.

Each reads the increments, their range and the level off the comparison. All that is only guessed: the
premises of the inequality are then proved.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice

from fqi_verify.inspection import arguments, word_of
from fqi_verify.kernel import (
    INVERSE,
    NAT,
    RANGE_SUM,
    REAL,
    SQRT,
    Num,
    Term,
    Var,
    abstract,
    polynomial,
)
from fqi_verify.language.denoting.experiment import MASS
from fqi_verify.language.kinds import OUTCOMES
from fqi_verify.language.meanings.definitions import expect
from fqi_verify.prover.auto.knowledge.facts import Fact, Kind
from fqi_verify.prover.auto.terms.likeness import is_same, surface
from fqi_verify.prover.draws.chances.covers import Cover, Spot
from fqi_verify.prover.draws.chances.levels import levels
from fqi_verify.prover.draws.chances.ranges import range_of
from fqi_verify.prover.draws.chances.walks import Walk, applied, deviations, pasts, walk_of
from fqi_verify.prover.draws.means import Means
from fqi_verify.prover.draws.places import follows, lemma
from fqi_verify.prover.draws.rewriting import added, applications, as_event, product, tidied, written_gap


def hoeffding(means: Means, is_exact: bool, event: Term, spot: Spot) -> Cover | None:
    if (said := written_gap(event)) is None or said[0] == "==":
        return None
    if (count := _count(said[1], spot.v)) is not None:
        return None if is_exact else _by_count(means, said[1], count, spot)
    v = spot.v
    for walk, past, mean, eps, drift in deviations(means, said[1], spot):
        if (found := range_of(means.filtration, walk.x, past, walk, v)) is None:
            continue
        low, width = found
        spread = walk.total(width**2)
        for level, chance in levels(2 * eps * eps / spread, eps, spot.target, spot.outer, is_exact):
            if spot.outer.prove(level * spread <= 2 * eps**2, 2, 0.15):
                sequences = (walk.sequence(t, v) for t in (walk.x, mean, low))
                rule = lemma(
                    "azuma_hoeffding",
                    MASS,
                    abstract([walk.i], past),
                    walk.n,
                    *sequences,
                    abstract([walk.i], width),
                    eps,
                    spread,
                    level,
                    chance,
                )
                return applied(
                    rule,
                    walk.length,
                    walk.informed(spot),
                    *walk.facts,
                    drift,
                    wanted=[] if said[0] == ">" else [eps > 0, spread > 0],
                )
    return None


def bernstein(means: Means, event: Term, spot: Spot) -> Cover | None:
    if (said := written_gap(event)) is None or said[0] == "==":
        return None
    v = spot.v
    for walk, past, mean, eps, drift in deviations(means, said[1], spot):
        mean = (
            Num(0)
            if v in mean.free
            and polynomial(mean)
            and v not in walk.rest.free
            and walk.each.prove(mean <= 0, 1, 0.05)
            else mean
        )
        drift = drift if mean is not Num(0) else follows(walk.rest + eps <= 0)
        scale = walk.scale(v)
        numbers = [u for t in (spot.target, eps) for u in sorted(t.free, key=hash) if u.sort == REAL]
        numbers = [x for x in numbers if not spot.outer.base.states(NAT(x))]
        found = range_of(means.filtration, walk.x, past, walk, v)
        tops = [
            *(scale * x for x in numbers),
            *([found[1]] if found else []),
            *(2 * scale * x for x in numbers),
            scale,
        ]
        top = next(
            (b for b in tops if walk.i not in b.free and walk.each.prove(walk.x - mean <= b, 1, 0.03)),
            None,
        )
        if top is None:
            continue
        for variance, spread in _variances(means, walk, past, mean, scale, spot):
            sequences = [walk.sequence(t, v) for t in (walk.x, mean, variance)]
            rule = partial(
                lemma, "freedman", MASS, abstract([walk.i], past), walk.n, *sequences, top, eps, spread
            )
            room = 2 * (spread + top * eps / 3)
            if cover := by_variances(rule, walk, variance, spread, room, eps, drift, said[0], spot):
                return cover
    return None


def multiplicative(means: Means, event: Term, spot: Spot) -> Cover | None:
    """Increments of one sign have second moments of at most their means, times their size."""
    if (said := written_gap(event)) is None or said[0] == "==":
        return None
    v = spot.v
    for walk, past, mean, eps, drift in deviations(means, said[1], spot):
        if v in mean.free or (found := range_of(means.filtration, walk.x, past, walk, v)) is None:
            continue
        low, width = found
        if polynomial(low) and polynomial(low + width):
            continue
        top, variance = (Num(0), -width * mean) if polynomial(low) else (width, width * mean)
        spread, sequences = walk.total(variance), [walk.sequence(t, v) for t in (walk.x, mean, variance)]
        start = (MASS, abstract([walk.i], past), walk.n, *sequences)
        rule = partial(lemma, "bernstein_increments", *start, top, eps, spread)
        return by_variances(
            rule, walk, variance, spread, 2 * (spread + top * eps / 3), eps, drift, said[0], spot
        )
    return None


def by_variances(
    rule: Callable[[Term, Term], Fact],
    walk: Walk,
    variance: Term,
    spread: Term,
    room: Term,
    eps: Term,
    drift: Fact,
    kind: Kind,
    spot: Spot,
) -> Cover | None:
    """For a rule that takes a level L and exp(-L), and needs L * room <= eps**2."""
    for level, chance in levels(eps * eps / room, eps, spot.target, spot.outer, False):
        if spot.outer.prove(level * room <= eps**2, 2, 0.15):
            within = RANGE_SUM(walk.length, abstract([walk.i], variance)) <= spread
            return applied(
                rule(level, chance), walk.length, walk.informed(spot), *walk.facts, drift, wanted=[within]
            )
    return None


def _variances(
    means: Means, walk: Walk, past: Term, mean: Term, scale: Term, spot: Spot
) -> Iterator[tuple[Term, Term]]:
    """The variance of an increment given the past, or a bound, and the most that these add up to."""
    v = spot.v
    for p in spot.inner.local:
        low, high = arguments(p) if word_of(p) in ("le", "lt") else (p, p)
        if word_of(low) == "range_sum" and v not in high.free and is_same(arguments(low)[0], walk.length):
            yield arguments(low)[1](walk.i), high
    place, w = walk.each.fresh(OUTCOMES)
    centred = abstract([v], (walk.x - mean) ** 2)
    if (value := means.value(expect(past(w), centred), place)) and w not in arguments(value.formula)[1].free:
        each = arguments(value.formula)[1]
        named = [
            u
            for p in (*spot.inner.local, spot.target)
            for u in applications(p)
            if word_of(u) == "variance" and not u.loose
        ]
        each = next((scale**2 * u for u in named if walk.each.prove(each <= scale**2 * u, 2, 0.1)), each)
        yield each, walk.total(each)


def _by_count(means: Means, gap: Term, count: Term, spot: Spot) -> Cover | None:
    """The mean of the increments that the past selects, against a radius that depends on their count."""
    v, inverse = spot.v, INVERSE(count)
    terms = surface(gap)
    total = added([product(c, [a for a in m if a is not inverse]) for m, c in terms.items() if inverse in m])
    centre = -added([product(c, m) for m, c in terms.items() if not any(v in a.free for a in m)])
    if (walk := walk_of(total, spot)) is None or walk.rest is not Num(0):
        return None
    chosen = arguments(count)[1](walk.i)
    if (test := as_event(chosen)) is None:
        return None
    value = tidied(_where(walk.x, test))
    for past, _ in islice(pasts(means, replace(walk, x=value), v), 1):
        if (
            found := range_of(means.filtration, value, past, replace(walk, each=walk.each.assuming(test)), v)
        ) is None:
            continue
        for level, chance in levels(None, gap, spot.target, spot.outer, False):
            radius = tidied(total * inverse - centre - gap)
            rule = lemma(
                "selected_mean",
                MASS,
                abstract([walk.i], past),
                walk.n,
                walk.sequence(walk.x, v),
                walk.sequence(chosen, v),
                walk.sequence(found[0], v),
                centre,
                found[1],
                level,
                chance,
            )
            wide = found[1] * SQRT(level / (2 * count)) <= radius
            if (
                cover := applied(rule, walk.length, spot, *walk.facts, wanted=[count >= 1], also=[wide])
            ) is not None:
                return cover
    return None


def _count(gap: Term, v: Var) -> Term | None:
    """The random sum by which the gap divides."""
    divisors = (arguments(a)[0] for m in surface(gap) for a in m if word_of(a) == "inverse" and v in a.free)
    return next((t for t in divisors if word_of(t) == "range_sum"), None)


def _where(t: Term, test: Term) -> Term:
    """What a sum of choices and indicators is where the test holds."""

    def taken(atom: Term) -> Term:
        return arguments(atom)[1] if word_of(atom) == "ite" and is_same(arguments(atom)[0], test) else atom

    return added([product(c, list(map(taken, m))) for m, c in surface(t).items()])
