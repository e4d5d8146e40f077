"""A random number as a sum of increments, each with its mean given the past."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from fqi_verify.kernel import (
    RANGE_SUM,
    REAL,
    Num,
    Term,
    Theorem,
    Var,
    abstract,
    assume,
    detach,
    discharge,
    eq,
    normal,
    polynomial,
    specialise,
    substitute,
)
from fqi_verify.language.definitions import expect
from fqi_verify.language.experiment import MASS, Moment
from fqi_verify.language.kinds import OUTCOMES
from fqi_verify.prover.auto.knowledge.facts import Fact, negation
from fqi_verify.prover.auto.terms.likeness import is_same, surface
from fqi_verify.prover.auto.terms.words import opened
from fqi_verify.prover.draws.chances.covers import (
    Cover,
    Spot,
)
from fqi_verify.prover.draws.chances.levels import cancelled
from fqi_verify.prover.draws.filtration import Draw
from fqi_verify.prover.draws.integration import Integral
from fqi_verify.prover.draws.means import Means
from fqi_verify.prover.draws.places import Place, for_each, in_range, lemma, supplied
from fqi_verify.prover.draws.rewriting import (
    added,
    arguments,
    as_event,
    as_sum,
    product,
    summed,
    tidied,
    word_of,
)
from fqi_verify.prover.tactics import arith


@dataclass(frozen=True)
class Walk:
    """A gap that is the sum of x over i < length, plus `rest`. It is studied for all i < n, at `each`."""

    i: Var
    length: Term
    n: Term
    x: Term
    rest: Term
    each: Place
    facts: tuple[Fact, ...]  # which show that the gap is this

    def sequence(self, t: Term, v: Var) -> Term:
        return abstract([self.i, v], t)


def walk_of(means: Means, gap: Term, spot: Spot) -> Walk | None:
    place, i = spot.outer.fresh(REAL)
    if (found := _as_range_sum(gap, spot.v, i)) is None:
        return None
    length, written, x, rest = found
    n = horizon(length, spot)
    if spot.v in n.free or not x.free.isdisjoint(spot.open):
        return None
    facts = []
    if x is not written:
        same = spot.inner.assuming(in_range(i, length)).prove(eq(written, x), 1)
        rule = lemma("range_sum_congruence", abstract([i], written), abstract([i], x), length)
        if not (
            same and (fact := spot.inner.granted(supplied(rule, for_each(i, in_range(i, length), same))))
        ):
            return None
        facts.append(fact)
    return Walk(i, length, n, x, rest, place.assuming(in_range(i, n)), tuple(facts))


def _draws(means: Means, t: Term, v: Var, place: Place) -> Iterator[Draw]:
    yield from Integral(means.filtration, MASS, v).draws(t, place)
    for total in filter(None, (as_sum(atom) for m in surface(t) for atom in m if v in atom.free)):
        inner, j = place.fresh(total[0])
        yield from _draws(
            means, total[2](j), v, inner if total[1] is None else inner.assuming(in_range(j, total[1]))
        )


def pasts(means: Means, walk: Walk, v: Var) -> Iterator[tuple[Term, Term]]:
    """Each way to condition, as a function of the outcome, with the mean of the increment under it."""
    moments: dict[Moment, None] = {}
    for draw in _draws(means, walk.x, v, walk.each):
        for depth in (n for n, i in enumerate(draw.rounds, 1) if walk.i in i.free):
            moments |= dict.fromkeys(
                [draw.moment, Moment((*draw.site.path[:depth], -1), draw.rounds[:depth])]
            )
    place, w = walk.each.fresh(OUTCOMES)
    experiment = means.filtration.experiment
    assert experiment is not None
    seen = set()
    for moment in moments:
        given = experiment.given_past(moment, w)
        if given.free - {w} <= walk.each.taken and (
            mean := means.value(expect(given, abstract([v], walk.x)), place)
        ):
            value = _without_deltas(substitute(arguments(mean.formula)[1], {w: v}))
            if normal(value) not in seen:
                seen.add(normal(value))
                yield abstract([w], given), value


def deviations(means: Means, gap: Term, spot: Spot) -> Iterator[tuple[Walk, Term, Term, Term, Fact]]:
    """The walk, a past, its means, and a number by which the walk exceeds those, with the reason."""
    if (walk := walk_of(means, gap, spot)) is None:
        return
    for past, mean in pasts(means, walk, spot.v):
        total = RANGE_SUM(walk.length, abstract([walk.i], mean))
        eps = cancelled(-walk.rest - (total if walk.i in mean.free else walk.length * mean))
        eps = eps if spot.v not in eps.free else tidied(-walk.rest)
        drift = total + walk.rest + eps <= 0
        if eps.free.isdisjoint({spot.v, *spot.open}) and (plan := spot.inner.prove(drift, 2, 0.15)):
            yield walk, past, mean, eps, Fact(drift, plan)


def applied(
    rule: Fact, k: Term, spot: Spot, *facts: Fact, wanted: Sequence[Term] = (), also: Sequence[Term] = ()
) -> Cover | None:
    """An inequality whose event is that something happens by round n, if it does at round k.

    That follows by adding up the facts, the first of `wanted` that can be proved, and those of `also`.
    """
    ever = as_event(arguments(arguments(rule.formula)[0])[1](spot.v))
    assert ever is not None
    never = negation(ever)
    limit, unless = arguments(never)
    inner, known = spot.inner, list(facts)
    for options in (wanted, *([p] for p in also)):
        known += islice((Fact(p, plan) for p in options if (plan := inner.prove(p, 2, 0.1))), 1)
    if (chance := spot.outer.granted(rule, level=2)) is None or (
        within := inner.prove(in_range(k, limit), 1)
    ) is None:
        return None
    known += [
        Fact(p, plan)
        for p in rule.premises
        if word_of(p) in ("le", "lt") and p.height < 9 and (plan := spot.outer.prove(p, 2))
    ]
    if (then := inner.assuming(*(fact.formula for fact in known)).prove(negation(unless(k)), 1)) is None:
        return None

    def occurs() -> Theorem:
        theorem = then()
        for fact in known:
            theorem = detach(discharge(theorem, fact.formula), fact.theorem)
        return arith(ever, discharge(specialise(assume(never), k), never), within(), theorem)

    return spot.indicated(chance, occurs)


def horizon(length: Term, spot: Spot) -> Term:
    """The most that a length can be."""
    last = normal(substitute(length, {x: n - 1 for x, n in spot.open.items()}))
    return (
        length
        if length.free.isdisjoint(spot.open)
        else normal(last + 1)
        if polynomial(last).get((), 0) < 0
        else last
    )


def _as_range_sum(t: Term, v: Var, i: Var) -> tuple[Term, Term, Term, Term] | None:
    """The length, term i as written and simplified, and the rest, if only one range makes t random."""
    length, written, simple, rest = None, [], [], []
    found: tuple[Term, Term, Term, Term] | None
    for m, c in surface(t).items():
        random = [atom for atom in m if v in atom.free]
        factor = product(c, [atom for atom in m if v not in atom.free])
        if not random:
            rest.append(factor)
            continue
        total = as_sum(random[0])
        if random[1:]:
            return None
        if total and total[1] is not None:
            found = total[1], total[2](i), total[2](i), Num(0)
        elif total:
            y = Var(f"~term{random[0].height}", total[0])
            if (inner := _as_range_sum(total[2](y), v, i)) is None:
                return None
            each, simpler, left = (summed(None, abstract([y], part)) for part in inner[1:])
            found = inner[0], each, _without_deltas(simpler), left if inner[3] is not Num(0) else Num(0)
        elif (body := opened(random[0])) is None or (found := _as_range_sum(body, v, i)) is None:
            return None
        if length is not None and not is_same(length, found[0]):
            return None
        length = found[0]
        written.append(factor * found[1])
        simple.append(factor * found[2])
        rest += [factor * found[3]] * (found[3] is not Num(0))
    return None if length is None else (length, added(written), added(simple), added(rest))


def _without_deltas(t: Term) -> Term:
    """With the one term of each sum that an indicator of equality leaves."""
    parts, is_changed = [], False
    for m, c in surface(t).items():
        atoms = list(m)
        for n, total in (
            (n, total) for n, atom in enumerate(m) if (total := as_sum(atom)) and total[1] is None
        ):
            y = Var(f"~term{m[n].height}", total[0])
            terms = [_at_its_point(product(d, each), each, y) for each, d in surface(total[2](y)).items()]
            if None not in terms:
                atoms[n], is_changed = added([term for term in terms if term is not None]), True
        parts.append(product(c, atoms))
    return added(parts) if is_changed else t


def _at_its_point(whole: Term, atoms: Sequence[Term], y: Var) -> Term | None:
    for atom in atoms:
        event = as_event(atom)
        if event is not None and word_of(event) == "eq" and y in arguments(event):
            [at] = [side for side in arguments(event) if side is not y] or [y]
            if y not in at.free:
                c = next(iter(surface(whole).values()))
                return substitute(product(c, [other for other in atoms if other is not atom]), {y: at})
    return None
