"""Taking the latest draw out of a mean: it is replaced by its own mean, given the past."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations, islice
from typing import NamedTuple

from fqi_verify.inspection import arguments, replaced, word_of
from fqi_verify.kernel import (
    BOOL,
    REAL,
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
from fqi_verify.language.denoting.experiment import MASS, OUTCOME
from fqi_verify.language.kinds import OUTCOMES
from fqi_verify.language.meanings.definitions import expect, indicator
from fqi_verify.prover.auto.knowledge.facts import Fact, assumed, negation
from fqi_verify.prover.auto.terms.likeness import is_equal, is_same, surface
from fqi_verify.prover.auto.terms.matching import match
from fqi_verify.prover.draws.filtration import Draw, Filtration, event_of
from fqi_verify.prover.draws.places import Place, follows, for_each, in_range, lemma, supplied
from fqi_verify.prover.draws.reordering import Reordering
from fqi_verify.prover.draws.rewriting import (
    added,
    applications,
    as_mean,
    as_sum,
    decided,
    either,
    equations,
    mean_of_sum,
    product,
    put,
    summed,
    tidied,
)
from fqi_verify.prover.draws.sums import counted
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
            return self._counted(t, place) or self._rewritten(t, place) or self.termwise(t, place)
        place.searcher.spend(3)
        own: tuple[Callable[[Term, Place], Stage | None], ...] = (
            self._rewritten,
            self._as_assumed,
            self._tower,
            self._latest,
            self._counted,
            self._pulled_out,
            self._by_rounds,
            self.termwise,
        )
        ways: tuple[Callable[[Term, Place], Stage | None], ...] = (
            *(partial(way, self) for way in self.first),
            *own,
            *(partial(way, self) for way in self.last),
            self._out_of_turn,
            self._by_test,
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

    def _as_assumed(self, t: Term, place: Place) -> Stage | None:
        """A mean under a random law is 0 where a hypothesis says so, as that of a martingale's increment."""
        laws = [a for m in surface(t) for a in m if word_of(a) == "expect" and self.v in arguments(a)[0].free]
        for fact in place.base.clauses if laws else ():
            if (
                fact.role == "hypothesis"
                and word_of(fact.formula) == "eq"
                and arguments(fact.formula)[1] is Num(0)
            ):
                unknown = {x: Var(f"!{n}", x.sort) for n, x in enumerate(fact.needed)}
                pattern = substitute(arguments(fact.formula)[0], unknown)
                for found in (
                    found for a in laws for found in match(pattern, a) if len(found) == len(unknown)
                ):
                    zero = place.granted(fact.instance({x: found[y] for x, y in unknown.items()}), level=0)
                    if zero and (each := put(t, zero)) and arguments(each.formula)[1] is not t:
                        return Stage(tidied(arguments(each.formula)[1]), self.pointwise(each))
        return None

    def _counted(self, t: Term, place: Place) -> Stage | None:
        facts = []
        for whole in dict.fromkeys(atom for m in surface(t) for atom in m if word_of(atom) == "range_sum"):
            if self.v not in whole.free and (equal := counted(whole, place)) is not None:
                facts.append(self.pointwise(each := put(t, equal)))
                t = arguments(each.formula)[1]
        start = arguments(facts[0].formula)[0] if facts else None
        return None if start is None else Stage(t, follows(eq(start, self.of(t)), *facts))

    def _pulled_out(self, t: Term, place: Place) -> Stage | None:
        """A sum within another of its length comes out as a factor, as the average does in a variance."""
        _, i = place.fresh(REAL)
        for whole in (atom for m in surface(t) for atom in m if word_of(atom) == "range_sum"):
            n, f = arguments(whole)
            terms = surface(f(i)).items()
            sums = (
                a for m, _ in terms for a in m if word_of(a) == "range_sum" and is_same(arguments(a)[0], n)
            )
            if any(self.v in a.free and i not in a.free for a in sums):
                inside = (
                    summed(n, abstract([i], product(1, [a for a in m if i in a.free]))) for m, _ in terms
                )
                outside = (product(c, [a for a in m if i not in a.free]) for m, c in terms)
                each = put(
                    t, follows(eq(whole, added([x * y for x, y in zip(outside, inside, strict=True)])))
                )
                return Stage(arguments(each.formula)[1], self.pointwise(each))
        return None

    def _by_test(self, t: Term, place: Place) -> Stage | None:
        """By cases on a condition about the indices of draws, or on whether two draws are the same one."""
        tests = [
            u.args[0]
            for m in surface(t)
            if any(self.v in a.free for a in m)
            for u in applications(product(1, m))
            if word_of(u) == "ite"
        ]
        indices = frozenset().union(*(i.free for u in self.reads(t) for i in u.args[:-1])) - {self.v}
        tests = [p for p in tests if not p.loose and p.free and p.free <= indices and word_of(p) != "le"]
        for first, second in combinations(self.draws(t, place), 2):
            pairs = zip(first.rounds, second.rounds, strict=False) if first.site is second.site else ()
            tests += [eq(i, j) for i, j in pairs if i is not j and i.height == j.height == 1]
        for test in [p for p in tests if not (place.plainly(p) or place.plainly(~p))][:1]:
            yes, no = (self._in_case(t, test, holds, place) for holds in (True, False))
            if all(self.reads(stage.term) for stage in (yes, no)):
                return None
            both = either(self.of(t), test, yes.equal, no.equal)
            new = no.term + indicator(test) * (yes.term - no.term)
            return Stage(tidied(new), follows(eq(self.of(t), self.of(tidied(new))), both))
        return None

    def _in_case(self, t: Term, test: Term, holds: bool, place: Place) -> Stage:
        case, facts = test if holds else ~test, []
        equal = [
            decided(u, holds)
            for u in applications(t)
            if word_of(u) == "ite" and u.args[0] is test and not u.loose
        ]
        is_equation = word_of(plain := test if holds else negation(test)) == "eq"
        for fact in [*equal, *[follows(plain, assumed(case))] * is_equation]:
            facts.append(self.pointwise(each := put(t, fact)))
            t = arguments(each.formula)[1]
        *_, last = self.stages(t, place.assuming(case))
        start = arguments(facts[0].formula)[0] if facts else self.of(t)
        return Stage(last.term, follows(eq(start, self.of(last.term)), *facts, last.equal))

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

    def given(self, alike: Term, t: Term, w: Var, place: Place) -> Stage | None:
        """The term's mean among outcomes that are alike, with each number that they share held fixed."""
        inner, u = place.fresh(OUTCOMES)
        agreement = self.filtration.agreement(place, w, u, alike(w, u))

        def held(x: Term) -> Term:
            if agreement.equal(there := substitute(x, {self.v: w}), inner):
                return there
            numbers = isinstance(x, App) and all(y.sort in (REAL, BOOL) for y in x.args)
            return x.head(*map(held, x.args)) if numbers and isinstance(x, App) else x

        family = abstract([w, self.v], held(t))
        if (frozen := self.filtration.frozen(alike(w), w, family, inner)) is None:
            return None
        new = substitute(arguments(frozen.formula)[1], {w: self.v})
        equal = self._through(alike, w, t, new, frozen, inner)
        return None if equal is None else Stage(new, equal)

    def draws(self, t: Term, place: Place) -> list[Draw]:
        """Those that a term reads outside any loop of its own, the latest first."""
        reads = [u for u in self.reads(t) if not u.loose and not any(self.v in i.free for i in u.args[:-1])]
        found = list(dict.fromkeys(d for u in reads for d in islice(self.filtration.draws_of(u, place), 1)))
        return sorted(
            found,
            key=lambda d: sum(bool(place.plainly(d.moment.precedes(e.moment))) for e in found if e is not d),
        )

    def _latest(self, t: Term, place: Place) -> Stage | None:
        for draw in self.draws(t, place):
            alike, law = self.filtration.alike(draw.moment), partial(self.filtration.has_law, draw)
            if (stage := self._without(draw, alike, law, t, place)) is not None:
                return stage
        return None

    def _out_of_turn(self, t: Term, place: Place) -> Stage | None:
        for draw in self.draws(t, place):
            assert self.filtration.experiment
            order = Reordering(self.filtration, self.filtration.experiment, draw)
            if order.is_worthwhile and (stage := self._without(draw, order.alike, order.has_law, t, place)):
                return stage
        return None

    def _without(
        self, draw: Draw, alike: Term, law: Callable[[Var, Place], Fact | None], t: Term, place: Place
    ) -> Stage | None:
        """Average over a draw, which has its law among outcomes that are alike, the terms that they fix."""
        inner, w = place.fresh(OUTCOMES)
        hollow, zs, inner = self.hollowed(t, draw, inner)
        inner, u = inner.fresh(OUTCOMES)
        agreement = self.filtration.agreement(place, w, u, alike(w, u))
        parts = [product(c, m) for m, c in surface(hollow).items() if any(a.free.intersection(zs) for a in m)]
        ready = [p for p in parts if agreement.equal(substitute(self.weight * p, {self.v: w}), inner)]
        g, mean = abstract(zs, self.weight * added(ready)), draw.at(draw.law.mean)
        family = abstract([self.v], lam([OUTCOMES], lambda x: g(*self._values(draw, x))))
        frozen = self.filtration.frozen(alike(w), w, family, inner) if ready else None
        if frozen is None or (known := law(w, inner)) is None:
            return None
        there = substitute(g, {self.v: w})
        goal = eq(arguments(frozen.formula)[0], substitute(mean, {OUTCOME: w})(there))
        found = Fact(goal, lambda: arith(goal, frozen.theorem, use(known.theorem, there)))
        old = abstract(zs, added(ready))(*self._values(draw, self.v))
        new = added([_averaged(substitute(mean, {OUTCOME: self.v}), zs, part) for part in ready])
        equal = self._through(alike, w, old, new, found, inner)
        return None if equal is None else self.changed(t, old, new, equal)

    def _values(self, draw: Draw, at: Term) -> list[Term]:
        assert self.filtration.experiment
        return [draw.at(x)(at) for x in self.filtration.experiment.values_of(draw.site)]

    def hollowed(self, t: Term, draw: Draw, place: Place) -> tuple[Term, list[Var], Place]:
        """The term with a variable for each value that a draw gives."""
        zs = []
        for value in self._values(draw, self.v):
            place, z = place.fresh(value.sort)
            for read in (u for u in self.reads(t) if not u.loose and is_equal(u, value)):
                t = replaced(t, read, z)
            zs.append(z)
        return t, zs, place

    def _sums(self, t: Term, kept: Term | None) -> Iterator[tuple[Term | None, Term, Term]]:
        """Each length or set, with the sum over it of all terms of t whose draws change from term to term.

        Once no draw is left, they are those that hold another sum, which may be a count.
        """
        groups: dict[tuple[Sort, Term | None], list[tuple[Term, Term]]] = {}
        for m, c in surface(t).items():
            for n, atom in enumerate(m):
                found = None if atom is kept else as_sum(atom)
                if found is None or (found[1] is not None and self.v in found[1].free):
                    continue
                sort, length, f = found
                is_due = (self.v in u.free and u.loose for u in applications(f))
                if any(is_due) or (
                    self.v not in t.free and any(word_of(u) == "range_sum" for u in applications(f))
                ):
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
