"""Taking the latest draw out of a mean: it is replaced by its own mean, given the past."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import NamedTuple

from fqi_verify.kernel import (
    TRUE,
    App,
    Num,
    Sort,
    Term,
    Var,
    abstract,
    eq,
    generalise,
    lam,
    normal,
    polynomial,
    substitute,
)
from fqi_verify.language.definitions import expect
from fqi_verify.language.experiment import MASS, OUTCOME
from fqi_verify.language.kinds import OUTCOMES
from fqi_verify.prover.auto.knowledge.facts import Fact
from fqi_verify.prover.auto.terms.likeness import is_same, surface
from fqi_verify.prover.auto.terms.words import replaced
from fqi_verify.prover.draws.filtration import Draw, Filtration, event_of
from fqi_verify.prover.draws.places import Place, follows, for_each, in_range, lemma, supplied
from fqi_verify.prover.draws.rewriting import (
    added,
    applications,
    arguments,
    as_mean,
    as_sum,
    equations,
    mean_of_sum,
    product,
    put,
    summed,
    tidied,
    word_of,
)
from fqi_verify.prover.tactics import arith, use

MAX_STAGES = 12


class Stage(NamedTuple):
    """A term in the outcome, and that it has the mean of the term that was given."""

    term: Term
    equal: Fact


def _averaged(mean: Term, zs: Sequence[Var], t: Term) -> Term:
    """The mean of a product, with the factors that are not drawn in front."""
    [(m, c)] = surface(t).items()
    drawn = [atom for atom in m if not atom.free.isdisjoint(zs)]
    return product(c, [*(atom for atom in m if atom not in drawn), mean(abstract(zs, product(1, drawn)))])


Way = Callable[["Integral", Term, Place], Stage | None]


@dataclass(frozen=True)
class Integral:
    """Means under `measure`, which is MASS or MASS given an event, of terms in the outcome v."""

    filtration: Filtration
    measure: Term
    v: Var
    first: tuple[Way, ...] = ()  # further ways to take a step, which come before these and after them
    last: tuple[Way, ...] = ()

    def of(self, t: Term) -> Term:
        return expect(self.measure, abstract([self.v], t))

    def reads(self, t: Term) -> list[App]:
        drawn = self.filtration.experiment.drawn.values() if self.filtration.experiment else ()
        return [u for u in applications(t) if u.head in drawn and u.args[-1] is self.v]

    def stages(self, t: Term, place: Place) -> Iterator[Stage]:
        """The term, and then what is left of it as each draw is taken out."""
        stage = Stage(t, follows(eq(self.of(t), self.of(t))))
        for _ in range(MAX_STAGES):
            yield stage
            if (step := self.step(stage.term, place)) is None:
                return
            stage = Stage(step.term, follows(eq(self.of(t), self.of(step.term)), stage.equal, step.equal))

    def step(self, t: Term, place: Place) -> Stage | None:
        if self.v not in t.free:
            return None
        place.searcher.spend(3)
        own: tuple[Callable[[Term, Place], Stage | None], ...] = (
            self._rewritten,
            self._tower,
            self._latest,
            self._by_rounds,
            self.termwise,
        )
        ways: tuple[Callable[[Term, Place], Stage | None], ...] = (
            *(partial(way, self) for way in self.first),
            *own,
            *(partial(way, self) for way in self.last),
        )
        return next(filter(None, (way(t, place) for way in ways)), None)

    def changed(self, t: Term, old: Term, new: Term, equal: Fact) -> Stage:
        """With `new` for some terms of the sum t, which add up to `old`."""
        result = tidied(t - old + new)
        return Stage(result, follows(eq(self.of(t), self.of(result)), equal))

    def pointwise(self, equal: Fact) -> Fact:
        """The means of the two sides of an equation that holds on every outcome."""
        sides = (abstract([self.v], side) for side in arguments(equal.formula))
        return supplied(lemma("_mean_congruence", self.measure, *sides), for_each(self.v, TRUE, equal.derive))

    def _rewritten(self, t: Term, place: Place) -> Stage | None:
        for equal in equations(t, self.v, place):
            each = put(t, equal)
            return Stage(arguments(each.formula)[1], self.pointwise(each))
        return None

    def _by_rounds(self, t: Term, place: Place) -> Stage | None:
        """A product of two sums of one length is a sum, each term of which reads no later than its round."""
        old, new, facts = [], [], []
        for m, c in surface(t).items():
            sums = [atom for atom in m if word_of(atom) == "range_sum"]
            if len(sums) == 2 and is_same(*(arguments(atom)[0] for atom in sums)):
                (n, f), (_, g) = map(arguments, sums)
                if (fact := place.granted(lemma("_product_of_sums", f, g, n), level=0)) is not None:
                    rest = product(c, [atom for atom in m if atom not in sums])
                    facts.append(put(rest * arguments(fact.formula)[0], fact))
                    old.append(product(c, m))
                    new.append(rest * arguments(fact.formula)[1])
        if not any(self.v in part.free for part in old):
            return None
        each = follows(eq(added(old), added(new)), *facts)
        return self.changed(t, added(old), added(new), self.pointwise(each))

    @property
    def weight(self) -> Term:
        return Num(1) if self.measure is MASS else arguments(self.measure)[1](self.v)

    def _through(self, alike: Term, w: Var, x: Term, y: Term, equal: Fact, place: Place) -> Fact | None:
        """That x and y have one mean, if once they are weighted, y at w is the mean of x on the cell of w."""
        if (conditional := self.filtration.is_conditional(alike, place)) is None:
            return None
        assert isinstance(conditional.formula, App)
        weighted = [abstract([self.v], self.weight * t) for t in (x, y)]
        rule = lemma("_tower", MASS, conditional.formula.args[1], *weighted)
        plain = place.granted(
            supplied(rule, lambda: conditional.theorem, lambda: generalise(equal.theorem, w))
        )
        if plain is None or self.measure is MASS:
            return plain
        both = (abstract([self.v], t) for t in (self.weight, x, y))
        return supplied(lemma("_conditioned_mean", MASS, *both), lambda: plain.theorem)

    def _tower(self, t: Term, place: Place) -> Stage | None:
        """A conditional mean, times what its condition determines, has the mean of what is inside it."""
        inner, w = place.fresh(OUTCOMES)
        for m, c in surface(t).items():
            for n, atom in enumerate(m):
                both = as_mean(atom)
                if both is None or self.v not in both[0].free or (event := event_of(both[0])) is None:
                    continue
                alike, rest = abstract([self.v], event), product(c, m[:n] + m[n + 1 :])
                family = abstract([self.v], lam([OUTCOMES], lambda u: self.weight * rest * both[1](u)))  # noqa: B023
                if (frozen := self.filtration.frozen(alike(w), w, family, inner)) is not None:
                    old, new = rest * atom, rest * both[1](self.v)
                    if (equal := self._through(alike, w, new, old, frozen, inner)) is not None:
                        return self.changed(t, old, new, equal)
        return None

    def draws(self, t: Term, place: Place) -> list[Draw]:
        """Those that a term reads outside any loop of its own, the latest first."""
        reads = [u for u in self.reads(t) if not u.loose and not any(self.v in i.free for i in u.args[:-1])]
        found = list(dict.fromkeys(d for u in reads for d in islice(self.filtration.draws_of(u, place), 1)))
        return sorted(
            found,
            key=lambda d: sum(bool(place.plainly(d.moment.precedes(e.moment))) for e in found if e is not d),
        )

    def _latest(self, t: Term, place: Place) -> Stage | None:
        inner, w = place.fresh(OUTCOMES)
        for draw in self.draws(t, place):
            hollow, zs, inside = self.hollowed(t, draw, inner)
            alike = self.filtration.alike(draw.moment)
            inside, u = inside.fresh(OUTCOMES)
            agreement = self.filtration.agreement(place, w, u, alike(w, u))
            parts = [
                product(c, m) for m, c in surface(hollow).items() if any(a.free.intersection(zs) for a in m)
            ]
            ready = [p for p in parts if agreement.equal(substitute(self.weight * p, {self.v: w}), inside)]
            if ready and (
                found := self.conditional_mean(draw, abstract(zs, self.weight * added(ready)), w, inside)
            ):
                mean = substitute(draw.at(draw.law.mean), {OUTCOME: self.v})
                old = abstract(zs, added(ready))(*self._values(draw, self.v))
                new = added([_averaged(mean, zs, part) for part in ready])
                if (equal := self._through(alike, w, old, new, found, inside)) is not None:
                    return self.changed(t, old, new, equal)
        return None

    def _values(self, draw: Draw, at: Term) -> list[Term]:
        assert self.filtration.experiment
        return [draw.at(x)(at) for x in self.filtration.experiment.values_of(draw.site)]

    def hollowed(self, t: Term, draw: Draw, place: Place) -> tuple[Term, list[Var], Place]:
        """The term with a variable for each value that a draw gives."""
        zs = []
        for value in self._values(draw, self.v):
            place, z = place.fresh(value.sort)
            for read in (
                u for u in self.reads(t) if not u.loose and is_same(u, value) and normal(u) is normal(value)
            ):
                t = replaced(t, read, z)
            zs.append(z)
        return t, zs, place

    def conditional_mean(self, draw: Draw, g: Term, w: Var, place: Place) -> Fact | None:
        """The mean of g at what is drawn, given the past of w. The past must determine g."""
        event = self.filtration.alike(draw.moment)(w)
        family = abstract([self.v], lam([OUTCOMES], lambda u: g(*self._values(draw, u))))
        frozen = self.filtration.frozen(event, w, family, place)
        if frozen is None or (law := self.filtration.has_law(draw, w, place)) is None:
            return None
        assert isinstance(frozen.formula, App)
        there = substitute(g, {self.v: w})
        goal = eq(frozen.formula.args[0], substitute(draw.at(draw.law.mean), {OUTCOME: w})(there))
        return Fact(goal, lambda: arith(goal, frozen.theorem, use(law.theorem, there)))

    def _sums(self, t: Term, kept: Term | None) -> Iterator[tuple[Term | None, Term, Term]]:
        """Each length or set, with the sum over it of all terms of t whose draws change from term to term."""
        groups: dict[tuple[Sort, Term | None], list[tuple[Term, Term]]] = {}
        for m, c in surface(t).items():
            for n, atom in enumerate(m):
                found = None if atom is kept else as_sum(atom)
                if found is None or (found[1] is not None and self.v in found[1].free):
                    continue
                sort, length, f = found
                if any(u.loose for u in applications(f) if self.v in u.free):
                    each = product(c, m[:n] + m[n + 1 :]) * f(Var("~term", sort))
                    key = sort, length if length is None else normal(length)
                    groups.setdefault(key, []).append((each, product(c, m)))
                    break
        for (sort, length), members in groups.items():
            terms, old = zip(*members, strict=True)
            yield length, abstract([Var("~term", sort)], added(terms)), added(old)

    def termwise(self, t: Term, place: Place, kept: Term | None = None) -> Stage | None:
        for length, f, old in self._sums(t, kept):
            inner, i = place.fresh(f.sort.parts[0])
            guard = TRUE if length is None else in_range(i, length)
            if (step := self.step(tidied(f(i)), inner.assuming(guard))) is None:
                continue
            before, after = (abstract([i], self.of(each)) for each in (f(i), step.term))
            if length is None:
                rule = lemma("sum_congruence", before, after, over=[i.sort])
            else:
                rule = lemma("range_sum_congruence", before, after, length)
            if (equal := place.granted(supplied(rule, for_each(i, guard, step.equal.derive)))) is not None:
                new = Num(0) if not polynomial(step.term) else summed(length, abstract([i], step.term))
                swaps = (mean_of_sum(self.measure, length, g, self.v) for g in (f, abstract([i], step.term)))
                merged = self.pointwise(follows(eq(old, summed(length, f))))
                return self.changed(
                    t, old, new, follows(eq(self.of(old), self.of(new)), equal, merged, *swaps)
                )
        return None
