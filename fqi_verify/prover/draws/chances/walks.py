"""A random number as a sum of increments, each with its mean given the past."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

from fqi_verify.inspection import arguments, name_of, word_of
from fqi_verify.kernel import (
    FALSE,
    RANGE_SUM,
    REAL,
    TRUE,
    App,
    Num,
    Term,
    Theorem,
    Var,
    abstract,
    assume,
    bind,
    detach,
    discharge,
    eq,
    normal,
    polynomial,
    specialise,
    substitute,
)
from fqi_verify.language.denoting.experiment import MASS, Moment, conditioned, is_drawn
from fqi_verify.language.denoting.values import both
from fqi_verify.language.kinds import OUTCOMES
from fqi_verify.language.meanings.definitions import expect
from fqi_verify.prover.auto.knowledge.facts import Fact, negation
from fqi_verify.prover.auto.terms.likeness import is_same, surface
from fqi_verify.prover.draws.chances.covers import Cover, Spot
from fqi_verify.prover.draws.chances.levels import cancelled
from fqi_verify.prover.draws.filtration import Draw, weight_of
from fqi_verify.prover.draws.integration import Integral
from fqi_verify.prover.draws.means import Means
from fqi_verify.prover.draws.places import Place, for_each, in_range, lemma, supplied
from fqi_verify.prover.draws.rewriting import added, applications, as_event, as_sum, product, tidied
from fqi_verify.prover.draws.sums import as_range_sum, without_deltas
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
    is_uniform: bool  # the bound has no sum, and so treats all rounds alike
    bounds: list[Fact] = field(default_factory=list)  # on parts of x, which took some work

    def sequence(self, t: Term, v: Var) -> Term:
        return abstract([self.i, v], t)

    def informed(self, spot: Spot) -> Spot:
        """The spot, with the bounds for every round and outcome."""
        guard, v = in_range(self.i, self.n), spot.v
        general = (
            Fact(
                bind("forall", [self.i], guard >> bind("forall", [v], fact.formula)),
                for_each(self.i, guard, for_each(v, TRUE, fact.derive)),
            )
            for fact in self.bounds
        )
        return replace(spot, outer=spot.outer.knowing(*general))

    def total(self, t: Term) -> Term:
        """The sum of a term over all n rounds."""
        return RANGE_SUM(self.n, abstract([self.i], t)) if self.i in t.free else self.n * t

    def scale(self, v: Var) -> Term:
        """The factors of an increment that are not random, apart from a number."""
        first = next(m for m in surface(self.x) if any(v in atom.free for atom in m))
        return product(1, [atom for atom in first if v not in atom.free])


def walk_of(gap: Term, spot: Spot) -> Walk | None:
    place, i = spot.outer.fresh(REAL)
    if (found := as_range_sum(gap, spot.v, i)) is None:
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
    is_uniform = all(word_of(u) != "range_sum" for t in (rest, spot.target) for u in applications(t))
    return Walk(i, length, n, x, rest, place.assuming(in_range(i, n)), tuple(facts), is_uniform)


def _draws(means: Means, t: Term, v: Var, place: Place) -> Iterator[Draw]:
    yield from Integral(means.filtration, MASS, v).draws(t, place)
    for total in filter(None, (as_sum(atom) for m in surface(t) for atom in m if v in atom.free)):
        inner, j = place.fresh(total[0])
        yield from _draws(
            means, total[2](j), v, inner if total[1] is None else inner.assuming(in_range(j, total[1]))
        )


def _round_by_round(means: Means, walk: Walk, v: Var, w: Var) -> Term:
    """The distribution given the earlier entries that the increments read, whenever those were drawn."""
    reads: dict[str, list[App]] = {}
    for read in Integral(means.filtration, MASS, v).reads(walk.x):
        reads.setdefault(name_of(read.head), []).append(read)

    def is_kept(name: str, index: Sequence[Term]) -> Term:
        assert means.filtration.experiment
        parts = [is_drawn(means.filtration.experiment.sites, name, index) if name in reads else FALSE]
        for n, at in enumerate(index if name in reads else ()):
            own, *others = {read.args[n] for read in reads[name]}
            if not (others or own.loose or v in own.free):
                parts.append(
                    at < own
                    if walk.i in own.free and at.sort == REAL
                    else TRUE
                    if walk.i in own.free
                    else eq(at, own)
                )
        return both(*parts)

    return conditioned(MASS, weight_of(abstract([v], means.filtration.agree_on(is_kept, w, v))))


def pasts(means: Means, walk: Walk, v: Var) -> Iterator[tuple[Term, Term | None]]:
    """Each way to condition, as a function of the outcome, with the mean of the increment under it.

    The last has none if that has no closed form.
    """
    moments: dict[Moment, None] = {}
    for draw in _draws(means, walk.x, v, walk.each):
        for depth in (n for n, i in enumerate(draw.rounds, 1) if walk.i in i.free):
            start = Moment((*draw.site.path[:depth], -1), draw.rounds[:depth])
            moments |= dict.fromkeys([draw.moment, start])
    place, w = walk.each.fresh(OUTCOMES)
    experiment = means.filtration.experiment
    assert experiment is not None
    options = [experiment.given_past(moment, w) for moment in moments]
    options = [given for given in options if given.free - {w} <= walk.each.taken]
    reads = Integral(means.filtration, MASS, v).reads(walk.x)
    sites = {
        site.path[0]
        for site in experiment.sites
        if site.loops
        for t in site.targets
        if any(name_of(u.head) == t.name for u in reads)
    }
    if len(sites) > 1 or not options or len({u.args[:-2] for u in reads if u.head is reads[0].head}) > 1:
        options.insert(0, _round_by_round(means, walk, v, w))
    seen = set()
    for given in options:
        if mean := means.value(expect(given, abstract([v], walk.x)), place):
            value = without_deltas(substitute(arguments(mean.formula)[1], {w: v}))
            if normal(value) not in seen:
                seen.add(normal(value))
                yield abstract([w], given), value
    if not seen:
        yield abstract([w], options[0 if len(sites) > 1 else -1]), None


def _centre(walk: Walk, target: Term) -> Term:
    """A guess at the mean of an increment: its share of all that the sum is compared with, but the radius."""
    terms, exponents = surface(-walk.rest), [u for u in applications(target) if word_of(u) == "exp"]
    radii = [m for m in terms if any(word_of(a) == "sqrt" for a in m)]
    radii = radii or [
        m for m in terms if any(isinstance(a, Var) and a in u.free for a in m for u in exponents)
    ]
    return added([product(c, m) / walk.length for m, c in terms.items() if m not in radii])


def deviations(
    means: Means, gap: Term, spot: Spot, centres: Sequence[Term] = ()
) -> Iterator[tuple[Walk, Term, Term, Term, Fact]]:
    """The walk, a past, its means, and a number by which the walk exceeds those, with the reason.

    `centres` are further guesses at the mean.
    """
    if (walk := walk_of(gap, spot)) is None:
        return
    for past, found in pasts(means, walk, spot.v):
        for mean in dict.fromkeys([*centres, _centre(walk, spot.target) if found is None else found]):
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
    exponents = (
        arguments(p)[0] for p in rule.premises if word_of(p) == "le" and word_of(arguments(p)[0]) == "exp"
    )
    logarithms = (
        u for t in exponents for u in applications(t) if word_of(u) == "log" and is_same(-u, arguments(t)[0])
    )
    inverses = (spot.outer.granted(lemma("_exp_of_minus_log", u.args[0]), level=2) for u in logarithms)
    signed = (p for p in rule.premises if word_of(p) == "le" and arguments(p)[0] is Num(0))
    factors = {x: None for p in signed for m in surface(arguments(p)[1]) for x in m if isinstance(x, Var)}
    signs = (
        Fact(x >= 0, plan)
        for x in factors
        if not spot.outer.plainly(x >= 0) and (plan := spot.outer.prove(x >= 0, 1, 0.05))
    )
    spot = replace(spot, outer=spot.outer.knowing(*filter(None, inverses), *signs))
    if (chance := spot.outer.granted(rule, level=2, share=0.5)) is None or (
        within := inner.prove(in_range(k, limit), 1)
    ) is None:
        return None
    known += [
        Fact(p, plan)
        for p in rule.premises
        if word_of(p) in ("le", "lt")
        and (p.height < 9 or arguments(p)[0] is Num(0))
        and (plan := spot.outer.prove(p, 2))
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
