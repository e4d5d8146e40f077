"""Covering one comparison by an inequality of the library: of Azuma and Hoeffding, Freedman, Ville or Markov.

Each reads the increments, their range and the level off the comparison. All that is only guessed: the
premises of the inequality are then proved.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

from fqi_verify.kernel import (
    EXP,
    INVERSE,
    NAT,
    RANGE_SUM,
    REAL,
    SQRT,
    App,
    Num,
    Term,
    Theorem,
    Var,
    abstract,
    assume,
    discharge,
    eq,
    normal,
    polynomial,
    specialise,
    substitute,
)
from fqi_verify.language.definitions import expect, indicator
from fqi_verify.language.experiment import MASS, Moment
from fqi_verify.language.kinds import OUTCOMES
from fqi_verify.prover.auto.knowledge.facts import Fact, negation
from fqi_verify.prover.auto.terms.likeness import is_same, surface
from fqi_verify.prover.auto.terms.products import movable
from fqi_verify.prover.auto.terms.words import opened
from fqi_verify.prover.draws.covers import Cover, Leaf, Spot
from fqi_verify.prover.draws.filtration import Draw
from fqi_verify.prover.draws.integration import Integral
from fqi_verify.prover.draws.means import Means
from fqi_verify.prover.draws.places import Place, follows, for_each, in_range, lemma, supplied
from fqi_verify.prover.draws.rewriting import (
    added,
    applications,
    arguments,
    as_event,
    as_sum,
    product,
    summed,
    tidied,
    word_of,
    written_gap,
)
from fqi_verify.prover.tactics import arith

MAX_GUESSES = 8  # of a bound on one term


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


@dataclass(frozen=True)
class Tails:
    means: Means

    def leaves(self, event: Term, target: Term) -> Iterator[Leaf]:
        """The likeliest first."""
        words = {word_of(u) for t in (event, target) for u in applications(t)}
        maximal: list[Leaf] = [
            partial(self._maximal, *way) for way in (("ville", 1), ("doob_maximal", 2), ("doob_maximal", 1))
        ]
        sharp: list[Leaf] = [
            partial(self._hoeffding, target, False),
            partial(self._bernstein, target),
            partial(self._hoeffding, target, True),
        ]
        whole: list[Leaf] = [*maximal, self._chebyshev, self._markov, self._itself]
        crude: list[Leaf] = [Whole(leaf) for leaf in whole]
        if "variance" in words:
            sharp.insert(0, sharp.pop(1))
        yield from [*sharp, *crude] if words & {"exp", "log"} else [*crude[:-1], sharp[0], crude[-1]]

    def _itself(self, event: Term, spot: Spot) -> Cover | None:
        chance = spot.mean(indicator(event))
        return spot.indicated(follows(chance <= chance), partial(assume, event))

    def _markov(self, event: Term, spot: Spot) -> Cover | None:
        sides = _sides(event, spot.v)
        return sides and _scaled(sides[1], sides[0], spot)

    def _chebyshev(self, event: Term, spot: Spot) -> Cover | None:
        if (sides := _sides(event, spot.v)) is None:
            return None
        level, x = sides
        return _scaled((arguments(x)[0] if word_of(x) == "abs" else x) ** 2, level**2, spot)

    def _maximal(self, name: str, power: int, event: Term, spot: Spot) -> Cover | None:
        experiment = self.means.filtration.experiment
        if not (experiment and experiment.has_rounds and (sides := _sides(event, spot.v))):
            return None
        for k in (k for k in spot.open if k in sides[1].free and k not in sides[0].free):
            level, x = sides
            if power == 2:
                level, x = level**2, (arguments(x)[0] if word_of(x) == "abs" else x) ** 2
            rule = lemma(name, MASS, experiment.by_rounds, _horizon(k, spot), abstract([k, spot.v], x), level)
            return _applied(rule, k, spot, also=[level <= x])
        return None

    def _walk(self, gap: Term, spot: Spot) -> Walk | None:
        place, i = spot.outer.fresh(REAL)
        if (found := _as_range_sum(gap, spot.v, i)) is None:
            return None
        length, written, x, rest = found
        n = _horizon(length, spot)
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

    def _draws(self, t: Term, v: Var, place: Place) -> Iterator[Draw]:
        yield from Integral(self.means.filtration, MASS, v).draws(t, place)
        for total in filter(None, (as_sum(atom) for m in surface(t) for atom in m if v in atom.free)):
            inner, j = place.fresh(total[0])
            yield from self._draws(
                total[2](j), v, inner if total[1] is None else inner.assuming(in_range(j, total[1]))
            )

    def _pasts(self, walk: Walk, v: Var) -> Iterator[tuple[Term, Term]]:
        """Each way to condition, as a function of the outcome, with the mean of the increment under it."""
        moments: dict[Moment, None] = {}
        for draw in self._draws(walk.x, v, walk.each):
            for depth in (n for n, i in enumerate(draw.rounds, 1) if walk.i in i.free):
                moments |= dict.fromkeys(
                    [draw.moment, Moment((*draw.site.path[:depth], -1), draw.rounds[:depth])]
                )
        place, w = walk.each.fresh(OUTCOMES)
        experiment = self.means.filtration.experiment
        assert experiment is not None
        seen = set()
        for moment in moments:
            given = experiment.given_past(moment, w)
            if given.free - {w} <= walk.each.taken and (
                mean := self.means.value(expect(given, abstract([v], walk.x)), place)
            ):
                value = _without_deltas(substitute(arguments(mean.formula)[1], {w: v}))
                if normal(value) not in seen:
                    seen.add(normal(value))
                    yield abstract([w], given), value

    def _range(self, x: Term, past: Term, walk: Walk, v: Var) -> tuple[Term, Term] | None:
        """The least value of an increment, which the past determines, and how much larger it can be."""
        low, width = [], []
        for m, c in surface(x).items():
            random, factor = (
                product(1, [a for a in m if v in a.free]),
                product(abs(c), [a for a in m if v not in a.free]),
            )
            if self.means.filtration.is_known(past, abstract([v], random), walk.each):
                low.append(product(c, m))
            elif (ends := self._ends(random, v, walk.each)) is not None:
                low.append(factor * (ends[0] if c > 0 else -ends[1]))
                width.append(factor * tidied(ends[1] - ends[0]))
            else:
                return None
        return added(low), added(width)

    def _ends(self, t: Term, v: Var, place: Place) -> tuple[Term, Term] | None:
        if as_event(t) is not None:
            return Num(0), Num(1)
        guesses = self._guesses(t, v, place)
        low = next((c for c in guesses[0] if place.prove(c <= t, 1, 0.03)), None)
        high = None if low is None else next((c for c in guesses[1] if place.prove(t <= c, 1, 0.03)), None)
        return None if low is None or high is None else (low, high)

    def _guesses(self, t: Term, v: Var, place: Place) -> tuple[list[Term], list[Term]]:
        """The numbers that the facts compare with something that has a function in common with t."""
        experiment = self.means.filtration.experiment
        assert experiment is not None
        pairs = zip(experiment.sites, experiment.laws, strict=True)
        drawn = [
            law.values.free
            for site, law in pairs
            if law.values is not None and any(experiment.drawn[x.name] in t.free for x in site.targets)
        ]
        functions = {x for x in t.free.union(*drawn) if x.sort.parts and x.sort.result == REAL}
        lows: list[Term] = []
        highs: list[Term] = []
        for fact in place.searcher.instances.enriched(t >= 0, place.context, 1).clauses:
            sides = arguments(fact.formula) if word_of(fact.formula) in ("le", "lt") else ()
            for n, side in enumerate(sides):
                other = sides[1 - n]
                is_about = functions & other.free and not any(
                    x.sort.parts and x not in functions for x in other.free if x.sort.result == REAL
                )
                if is_about and not (movable(side) or v in side.free or word_of(other) == "expect"):
                    (highs if n else lows).append(side)
                    lows += [-side] * (n and word_of(other) in ("abs", "sup_norm"))
        return tuple(
            list(dict.fromkeys([*some, *more]))[:MAX_GUESSES]
            for some, more in ((lows, [Num(0), Num(-1)]), (highs, [Num(1)]))
        )  # type: ignore[return-value]

    def _hoeffding(self, target: Term, is_exact: bool, event: Term, spot: Spot) -> Cover | None:
        if (said := written_gap(event)) is None or said[0] == "==":
            return None
        if (count := _count(said[1], spot.v)) is not None:
            return None if is_exact else self._by_count(said[1], count, target, spot)
        v = spot.v
        for walk, past, mean, eps, drift in self._deviations(said[1], spot):
            if (found := self._range(walk.x, past, walk, v)) is None:
                continue
            low, width = found
            spread = (
                RANGE_SUM(walk.n, abstract([walk.i], width**2)) if walk.i in width.free else walk.n * width**2
            )
            for level, chance in _levels(2 * eps * eps / spread, eps, target, spot.outer, is_exact):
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
                    return _applied(
                        rule,
                        walk.length,
                        spot,
                        *walk.facts,
                        drift,
                        wanted=[] if said[0] == ">" else [eps > 0, spread > 0],
                    )
        return None

    def _deviations(self, gap: Term, spot: Spot) -> Iterator[tuple[Walk, Term, Term, Term, Fact]]:
        """The walk, a past, its means, and a number by which the walk exceeds those, with the reason."""
        if (walk := self._walk(gap, spot)) is None:
            return
        for past, mean in self._pasts(walk, spot.v):
            total = RANGE_SUM(walk.length, abstract([walk.i], mean))
            eps = _cancelled(-walk.rest - (total if walk.i in mean.free else walk.length * mean))
            eps = eps if spot.v not in eps.free else tidied(-walk.rest)
            drift = total + walk.rest + eps <= 0
            if eps.free.isdisjoint({spot.v, *spot.open}) and (plan := spot.inner.prove(drift, 2, 0.15)):
                yield walk, past, mean, eps, Fact(drift, plan)

    def _bernstein(self, target: Term, event: Term, spot: Spot) -> Cover | None:
        if (said := written_gap(event)) is None or said[0] == "==":
            return None
        v = spot.v
        for walk, past, mean, eps, drift in self._deviations(said[1], spot):
            mean = (
                Num(0)
                if v in mean.free
                and polynomial(mean)
                and v not in walk.rest.free
                and walk.each.prove(mean <= 0, 1, 0.05)
                else mean
            )
            drift = drift if mean is not Num(0) else follows(walk.rest + eps <= 0)
            scale = product(
                1,
                [
                    a
                    for a in next(m for m in surface(walk.x) if any(v in a.free for a in m))
                    if v not in a.free
                ],
            )
            numbers = [u for t in (target, eps) for u in sorted(t.free, key=hash) if u.sort == REAL]
            numbers = [x for x in numbers if not spot.outer.base.states(NAT(x))]
            found = self._range(walk.x, past, walk, v)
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
            for variance, spread in self._variances(walk, past, mean, scale, spot):
                room = 2 * (spread + top * eps / 3)
                for level, chance in _levels(eps * eps / room, eps, target, spot.outer, False):
                    if spot.outer.prove(level * room <= eps**2, 2, 0.15):
                        sequences = (walk.sequence(t, v) for t in (walk.x, mean, variance))
                        rule = lemma(
                            "freedman",
                            MASS,
                            abstract([walk.i], past),
                            walk.n,
                            *sequences,
                            top,
                            eps,
                            spread,
                            level,
                            chance,
                        )
                        within = RANGE_SUM(walk.length, abstract([walk.i], variance)) <= spread
                        return _applied(
                            rule,
                            walk.length,
                            spot,
                            *walk.facts,
                            drift,
                            wanted=[within],
                            also=[eps > 0] * (said[0] != ">"),
                        )
        return None

    def _variances(
        self, walk: Walk, past: Term, mean: Term, scale: Term, spot: Spot
    ) -> Iterator[tuple[Term, Term]]:
        """The variance of an increment given the past, or a bound, and the most that these add up to."""
        v = spot.v
        for p in spot.inner.local:
            low, high = arguments(p) if word_of(p) in ("le", "lt") else (p, p)
            if word_of(low) == "range_sum" and v not in high.free and is_same(arguments(low)[0], walk.length):
                yield arguments(low)[1](walk.i), high
        place, w = walk.each.fresh(OUTCOMES)
        centred = abstract([v], (walk.x - mean) ** 2)
        if (value := self.means.value(expect(past(w), centred), place)) and w not in arguments(value.formula)[
            1
        ].free:
            each = arguments(value.formula)[1]
            named = [
                u
                for p in (*spot.inner.local, spot.target)
                for u in applications(p)
                if word_of(u) == "variance" and not u.loose
            ]
            each = next((scale**2 * u for u in named if walk.each.prove(each <= scale**2 * u, 2, 0.1)), each)
            yield each, RANGE_SUM(walk.n, abstract([walk.i], each)) if walk.i in each.free else walk.n * each

    def _by_count(self, gap: Term, count: Term, target: Term, spot: Spot) -> Cover | None:
        """The mean of the increments that the past selects, against a radius that depends on their count."""
        v, inverse = spot.v, INVERSE(count)
        terms = surface(gap)
        total = added(
            [product(c, [a for a in m if a is not inverse]) for m, c in terms.items() if inverse in m]
        )
        centre = -added([product(c, m) for m, c in terms.items() if not any(v in a.free for a in m)])
        if (walk := self._walk(total, spot)) is None or walk.rest is not Num(0):
            return None
        chosen = arguments(count)[1](walk.i)
        if (test := as_event(chosen)) is None:
            return None
        value = tidied(_where(walk.x, test))
        for past, _ in islice(self._pasts(replace(walk, x=value), v), 1):
            if (found := self._range(value, past, replace(walk, each=walk.each.assuming(test)), v)) is None:
                continue
            for level, chance in _levels(None, gap, target, spot.outer, False):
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
                    cover := _applied(rule, walk.length, spot, *walk.facts, wanted=[count >= 1], also=[wide])
                ) is not None:
                    return cover
        return None


@dataclass(frozen=True)
class Whole:
    """A leaf that takes a comparison as it stands, with its absolute values and maxima."""

    cover: Leaf
    is_whole = True

    def __call__(self, event: Term, spot: Spot) -> Cover | None:
        return self.cover(event, spot)


def _sides(event: Term, v: Var) -> tuple[Term, Term] | None:
    """A level, and a random number that the event says reaches it."""
    is_denied = word_of(event) == "not"
    inner = arguments(event)[0] if is_denied else event
    if word_of(inner) not in ("le", "lt"):
        return None
    level, x = arguments(inner)[:: -1 if is_denied else 1]
    if level is Num(0):
        level = -added([product(c, m) for m, c in surface(x).items() if not any(v in a.free for a in m)])
        level, x = tidied(level), tidied(x + level)
    return None if v in level.free else (level, x)


def _scaled(x: Term, level: Term, spot: Spot) -> Cover | None:
    """Markov's inequality."""
    if not (x * level).free.isdisjoint(spot.open) or not spot.outer.prove(level > 0, 1, 0.05):
        return None
    signed = spot.outer.prove(x / level >= 0, 2, 0.1)
    covers = signed and spot.inner.prove(x / level >= 1, 2, 0.1)
    return (
        signed
        and covers
        and Cover(x / level, covers, signed, follows(spot.mean(x / level) <= spot.mean(x) / level))
    )


def _applied(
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
            theorem = supplied(
                Fact(theorem.conclusion, partial(_itself, theorem), premises=(fact.formula,)), fact.derive
            ).theorem
        return arith(ever, discharge(specialise(assume(never), k), never), within(), theorem)

    return spot.indicated(chance, occurs)


def _itself(theorem: Theorem) -> Theorem:
    return theorem


def _horizon(length: Term, spot: Spot) -> Term:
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


def _cancelled(t: Term) -> Term:
    """The normal form, in which a factor cancels its inverse, and two equal roots are multiplied."""
    parts = []
    for m, c in polynomial(t).items():
        left = Counter(m)
        for atom in [atom for atom in left if word_of(atom) == "inverse"]:
            both = min(left[atom], left[arguments(atom)[0]])
            left.subtract({atom: both, arguments(atom)[0]: both})
        roots = [
            arguments(atom)[0] for atom in left if word_of(atom) == "sqrt" for _ in range(left[atom] // 2)
        ]
        atoms = [a for a in left for _ in range(left[a] % 2 if word_of(a) == "sqrt" else left[a])]
        parts.append(_cancelled(product(c, [*atoms, *roots])) if roots else product(c, atoms))
    return normal(added(parts))


def _levels(
    exact: Term | None, eps: Term, target: Term, place: Place, is_exact: bool
) -> Iterator[tuple[Term, Term]]:
    """Some levels L, each with exp(-L) as simply as it can be written."""

    def found(word: str, *terms: Term) -> list[App]:
        inside = (u for t in terms for u in reversed(applications(t)))
        return [
            u
            for u in inside
            if word_of(u) == word and not u.loose and not any(x.sort == OUTCOMES for x in u.free)
        ]

    stated = [fact.formula for fact in place.base.known.values() if MASS not in fact.formula.free]
    options: list[tuple[Term, Term]] = [(-u.args[0], u) for u in found("exp", target)]
    options += [(u, normal(1 / u.args[0])) for u in found("log", eps) or found("log", *stated)]
    yield from [] if is_exact else islice(dict.fromkeys(options), 4)
    if exact is not None:
        yield (level := _cancelled(exact)), EXP(-level)


def _count(gap: Term, v: Var) -> Term | None:
    """The random sum by which the gap divides."""
    divisors = (arguments(a)[0] for m in surface(gap) for a in m if word_of(a) == "inverse" and v in a.free)
    return next((t for t in divisors if word_of(t) == "range_sum"), None)


def _where(t: Term, test: Term) -> Term:
    """What a sum of choices and indicators is where the test holds."""

    def taken(atom: Term) -> Term:
        return arguments(atom)[1] if word_of(atom) == "ite" and is_same(arguments(atom)[0], test) else atom

    return added([product(c, list(map(taken, m))) for m, c in surface(t).items()])
