"""Taking a draw out of its turn: it keeps its law, given all later draws that do not depend on it.

Let h be a function of the draw, less its mean. It has the mean 0 on the event that the past is that of an
outcome w. The proof goes through the rest of the list, with an induction for each loop, and narrows the event
by asking that one more draw come out as in w. The event fixes that draw's law, so the mean is only scaled.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial, reduce
from itertools import groupby

from fqi_verify.inspection import arguments, name_of
from fqi_verify.kernel import (
    FALSE,
    NAT,
    REAL,
    TRUE,
    Num,
    Term,
    Theorem,
    Var,
    abstract,
    assume,
    axiom,
    bind,
    discharge,
    eq,
    generalise,
    lam,
    substitute,
)
from fqi_verify.language.denoting.experiment import (
    MASS,
    OUTCOME,
    Experiment,
    Moment,
    Site,
    Target,
    conditioned,
    either,
    has_law,
    is_drawn,
)
from fqi_verify.language.denoting.values import both, negated, provided
from fqi_verify.language.kinds import OUTCOMES
from fqi_verify.language.meanings.definitions import expect, indicator, size
from fqi_verify.language.meanings.symbols import rank
from fqi_verify.prover.auto.knowledge.facts import Fact, Plan, assumed, together
from fqi_verify.prover.draws.filtration import Draw, Filtration, on_event, weight_of
from fqi_verify.prover.draws.places import Place, every, follows, for_each, lemma, supplied
from fqi_verify.prover.draws.ranks import nth, of_order
from fqi_verify.prover.draws.rewriting import applications, indicator_of_both, put
from fqi_verify.prover.tactics import arith, for_all, use

Link = Callable[[Theorem], Theorem]  # from the mean 0 on one event, that on the next
Entries = Sequence[tuple[str, tuple[Term, ...]]]  # names and indices
Ties = Mapping[str, Mapping[int, Term]]

_END = 10**6  # the place of an item after all others


def _ties(experiment: Experiment, draw: Draw) -> Ties:
    """For each name with entries that may depend on the draw, the indices that those have in common."""
    tied = {target.name: dict(enumerate(map(draw.at, target.index))) for target in draw.site.targets}
    before = None
    while tied != before:
        before = dict(tied)
        for site, law in zip(experiment.sites, experiment.laws, strict=True):
            terms = (law.mean, law.defined) if site.path[0] >= draw.site.path[0] else ()
            for read in (u for t in terms for u in applications(t) if u.args[-1] is OUTCOME):
                shared = tied.get(name_of(read.head)) if read.head in experiment.drawn.values() else {}
                for target in site.targets if shared is not None else ():
                    fixed = {read.args[n]: i for n, i in (shared or {}).items()}
                    own = {n: fixed[x] for n, x in enumerate(target.index) if x in fixed and x.height == 1}
                    tied[target.name] = {
                        n: i for n, i in tied.get(target.name, own).items() if own.get(n) is i
                    }
    return tied


def _is_drawn_by(site: Site, target: Target, index: Sequence[Term], stop: Moment) -> Term:
    """Where the stop has a number for a loop over a set, that counts the rounds."""
    at = site.rounds_of(target, index)
    rounds = [at[loop.x] for loop in site.loops]
    counted = [
        rank(x) if x.sort.is_finite and y.sort == REAL else x
        for x, y in zip(rounds, stop.rounds, strict=False)
    ]
    then = Moment(site.path, (*counted, *rounds[len(counted) :]))
    return both(site.draws(target, index), then.precedes(stop))


@dataclass(frozen=True)
class Reordering:
    """One draw, as if it were made as late as can be."""

    filtration: Filtration
    experiment: Experiment
    draw: Draw

    @cached_property
    def ties(self) -> Ties:
        return _ties(self.experiment, self.draw)

    @property
    def is_worthwhile(self) -> bool:
        """Whether any later draw is left to condition on."""
        first = self.draw.site.path[0]
        later = (s for s in self.experiment.sites if s.path[0] > first or (s.path[0] == first and s.loops))
        return any(self.ties.get(target.name) != {} for site in later for target in site.targets)

    def is_spared(self, name: str, index: Sequence[Term]) -> Term:
        """That an entry cannot depend on the draw."""
        tied = self.ties.get(name)
        return TRUE if tied is None else negated(both(*(eq(index[n], i) for n, i in tied.items())))

    def is_made(self, name: str, index: Sequence[Term], stop: Moment) -> Term:
        sites = self.experiment.sites
        return either(*(_is_drawn_by(s, t, index, stop) for s in sites for t in s.targets if t.name == name))

    def is_past(self, name: str, index: Sequence[Term]) -> Term:
        return is_drawn(self.experiment.sites, name, index, self.draw.moment)

    def is_kept(self, name: str, index: Sequence[Term], stop: Moment) -> Term:
        """That an entry is in the draw's past, or is spared and comes before the stop."""
        return either(
            self.is_past(name, index), both(self.is_made(name, index, stop), self.is_spared(name, index))
        )

    def agree(self, stop: Moment, w: Term, v: Term) -> Term:
        return self.filtration.agree_on(lambda name, index: self.is_kept(name, index, stop), w, v)

    @property
    def alike(self) -> Term:
        return lam([OUTCOMES] * 2, lambda w, v: self.agree(Moment((_END,)), w, v))

    def has_law(self, w: Var, place: Place) -> Fact | None:
        """That the draw has its law, given all that is kept of w."""
        mean = substitute(self.draw.at(self.draw.law.mean), {OUTCOME: w})
        values = [self.draw.at(x) for x in self.experiment.values_of(self.draw.site)]
        place, g = place.fresh(mean.sort.parts[0])
        place, v = place.fresh(OUTCOMES)
        f, first = abstract([v], g(*(x(v) for x in values))), self.draw.site.path[0]
        chain = _Chain(self, w, v, f(v) - mean(g))
        later = [site for site in self.experiment.sites if site.path[0] >= first]
        if (law := self.filtration.has_law(self.draw, w, place)) is None:
            return None
        if (link := chain.through(later, (), Moment((first,)), Moment((_END,)), place)) is None:
            return None
        ends, events = [], [self.filtration.alike(self.draw.moment)(w), self.alike(w)]
        for inside in map(weight_of, events):
            if (plan := self.filtration.is_distribution(conditioned(MASS, inside), place)) is None:
                return None
            ends.append(
                place.granted(supplied(lemma("_centred_on_an_event", MASS, inside, f, mean(g)), plan))
            )
        start, end = ends
        if start is None or end is None:
            return None
        given = conditioned(MASS, weight_of(events[1]))

        def derive() -> Theorem:
            centred = link(arith(chain.is_centred(Moment((first,))), start.theorem, use(law.theorem, g)))
            return generalise(arith(eq(expect(given, f), mean(g)), centred, end.theorem), g)

        return Fact(has_law(given, mean, *values), derive)


@dataclass(frozen=True)
class _Chain:
    """The events that v agrees with w up to each stop. On each, h has the mean 0."""

    order: Reordering
    w: Var
    v: Var
    h: Term

    def event(self, stop: Moment) -> Term:
        return self.order.agree(stop, self.w, self.v)

    def is_centred(self, stop: Moment) -> Term:
        return eq(expect(MASS, abstract([self.v], indicator(self.event(stop)) * self.h)), 0)

    def through(
        self, sites: Sequence[Site], rounds: tuple[Term, ...], start: Moment, end: Moment, place: Place
    ) -> Link | None:
        """Some items of one list, in one round of each loop round them."""
        depth, links = len(rounds), []
        items = [list(group) for _, group in groupby(sites, lambda site: site.path[depth])]
        stops = [start, *(Moment(item[0].path[: depth + 1], rounds) for item in items[1:]), end]
        for item, before, after in zip(items, stops, stops[1:], strict=False):
            one = self._loop if len(item[0].loops) > depth else self._site
            if (link := one(item, rounds, before, after, place)) is None:
                return None
            links.append(link)
        return lambda theorem: reduce(lambda known, link: link(known), links, theorem)

    def _loop(
        self, sites: Sequence[Site], rounds: tuple[Term, ...], start: Moment, end: Moment, place: Place
    ) -> Link | None:
        loop, path = sites[0].loops[len(rounds)], sites[0].path[: len(rounds) + 1]
        outer = {each.x: i for each, i in zip(sites[0].loops, rounds, strict=False)}
        count = size(loop.x.sort) if loop.high is None else substitute(loop.high, outer)
        if loop.high is None:
            natural: Plan | None = of_order("_size_is_natural", loop.x.sort).derive
        else:
            natural = place.prove(NAT(count))
        inner, t = place.fresh(REAL)
        inner, now = inner.fresh(loop.x.sort) if loop.high is None else (inner, t)
        shifts = (by for site in sites for target in site.targets for x, by in target.slots if x is loop.x)
        guard = both(NAT(t), t < count, *(NAT(t + by) for by in shifts if isinstance(by, Num) and by.value))
        is_now = TRUE if now is t else eq(rank(now), t)
        inner = inner.assuming(guard)

        def at(i: Term, item: int = -1) -> Moment:
            """The factor keeps a bound apart from an equal one, so that every round gives one formula."""
            return Moment((*path, item), (*rounds, 1 * i if i.sort == REAL else i))

        links = [
            self._same(start, at(Num(0)), place),
            self._same(at(t), at(now), inner.assuming(is_now)),
            self.through(sites, at(now).rounds, at(now), at(now, _END), inner),
            self._same(at(now, _END), at(t + 1), inner.assuming(is_now)),
            self._same(at(count), end, place),
        ]
        if natural is None or len(found := list(filter(None, links))) < len(links):
            return None
        first, *steps, last = found

        def link(theorem: Theorem) -> Theorem:
            holds = abstract([t], (t <= count) >> self.is_centred(at(t)))
            before = self.is_centred(at(t))
            after = reduce(lambda known, step: step(known), steps, assume(before))
            after = discharge(discharge(after, before), guard)
            ranked = []
            if now is not t:
                after = use(generalise(discharge(after, is_now), now), nth(now.sort, t))
                ranked.append(of_order("_each_round_has_an_element", now.sort, t).theorem)
            passes = arith(NAT(t) >> (holds(t) >> holds(t + 1)), after, *ranked)
            base = arith(holds(0), first(theorem))
            whole = use(axiom("induction"), holds, count, base, generalise(passes, t), [natural()])
            return last(arith(self.is_centred(at(count)), whole))

        return link

    def _site(
        self, sites: Sequence[Site], rounds: tuple[Term, ...], start: Moment, end: Moment, place: Place
    ) -> Link | None:
        """By cases on whether this draw is made, comes later and is spared."""
        [site], order = sites, self.order
        n = order.experiment.sites.index(site)
        draw = Draw(site, order.experiment.laws[n], order.experiment.distributed[n], rounds)
        entries = [(target.name, tuple(map(draw.at, target.index))) for target in site.targets]
        is_made = both(*(draw.at(both(loop.test, loop.reaches(loop.x))) for loop in site.loops))
        spared = (order.is_spared(*entry) for entry in entries)
        is_new = both(is_made, *spared, order.draw.moment.precedes(draw.moment))
        unchanged = self._same(start, end, place.assuming(negated(is_new)), entries, is_made)
        if unchanged is None or is_new is FALSE:
            return unchanged
        if (narrowed := self._narrowed(draw, entries, start, end, place.assuming(is_new))) is None:
            return None
        cases = ((narrowed, is_new), (unchanged, negated(is_new)))
        return lambda theorem: arith(
            self.is_centred(end), *(discharge(link(theorem), p) for link, p in cases)
        )

    def _narrowed(
        self,
        draw: Draw,
        entries: Entries,
        start: Moment,
        end: Moment,
        place: Place,
    ) -> Link | None:
        filtration, w, v, event = self.order.filtration, self.w, self.v, self.event(start)
        values = [self.order.experiment.drawn[name](*index) for name, index in entries]
        as_in_w = lam(
            [x.sort.result for x in values], lambda *z: indicator(both(*map(eq, (x(w) for x in values), z)))
        )
        mean = abstract([OUTCOME], draw.at(draw.law.mean))
        inner, any_function = place.fresh(as_in_w.sort)
        conditional = filtration.is_conditional(filtration.alike(draw.moment), place)
        same = filtration.agreement(place, w, v, event).equal(mean(w, any_function), inner)
        law = same and filtration.has_law(draw, v, place)
        joined = self._joined(start, end, place, entries, TRUE, are_new=True)
        if not (conditional and same and law and joined):
            return None
        cells, hit = arguments(conditional.formula)[1], abstract([v], as_in_w(*(x(v) for x in values)))
        if (known := filtration.is_known(cells, abstract([v], indicator(event) * self.h), inner)) is None:
            return None

        def chance() -> Theorem:
            fixed = use(generalise(same(), any_function), as_in_w)
            return arith(eq(expect(cells(v), hit), mean(w, as_in_w)), fixed, use(law.theorem, as_in_w))

        inside, h = abstract([v], indicator(event)), abstract([v], self.h)
        rule = lemma("_still_centred", MASS, cells, inside, h, hit, mean(w, as_in_w))
        premises = (conditional.derive, known, on_event(abstract([v], event), v, chance))
        still = place.granted(supplied(rule, *premises, assumed(self.is_centred(start)).derive))
        if still is None:
            return None
        factors = follows(
            eq(indicator(self.event(end)), inside(v) * hit(v)),
            joined,
            indicator_of_both(event, arguments(hit(v))[0]),
        )
        return self._link(start, end, factors, still)

    def _same(
        self, start: Moment, end: Moment, place: Place, entries: Entries = (), is_made: Term = TRUE
    ) -> Link | None:
        if self.event(start) is self.event(end):
            return lambda theorem: theorem
        if (joined := self._joined(start, end, place, entries, is_made)) is None:
            return None
        return self._link(
            start, end, follows(eq(indicator(self.event(end)), indicator(self.event(start))), joined)
        )

    def _link(self, start: Moment, end: Moment, indicators: Fact, *facts: Fact) -> Link:
        """From the indicator of the later event, and facts that may assume the mean 0 on the earlier."""
        each = put(indicator(self.event(end)) * self.h, indicators)
        sides = (abstract([self.v], side) for side in arguments(each.formula))
        means = supplied(lemma("_mean_congruence", MASS, *sides), for_each(self.v, TRUE, each.derive))

        def link(theorem: Theorem) -> Theorem:
            known = (discharge(fact.theorem, self.is_centred(start)) for fact in facts)
            return arith(self.is_centred(end), theorem, means.theorem, *known)

        return link

    def _joined(
        self, start: Moment, end: Moment, place: Place, entries: Entries, is_made: Term, are_new: bool = False
    ) -> Fact | None:
        """That to agree up to the end is to agree up to the start, and on the entries if they are new.

        They are all that may be drawn in between. Three small facts are much quicker to show than their sum.
        """
        order, plans, equations = self.order, [], []
        for name, x in order.experiment.drawn.items():
            inner, index = place, []
            for axis in x.sort.axes[:-1]:
                inner, i = inner.fresh(axis)
                index.append(i)
            naturals = both(*(NAT(i) for i in index if i.sort == REAL))
            old, new = (both(naturals, order.is_kept(name, index, stop)) for stop in (start, end))
            own = [at for other, at in entries if other == name]
            if new is old and not (own and are_new):
                continue
            is_own = either(*(both(*map(eq, index, at)) for at in own))
            before, after = (order.is_made(name, index, stop) for stop in (start, end))
            past, spared = order.is_past(name, index), order.is_spared(name, index)
            parts = (
                naturals >> (after >> (before | (is_own & is_made))),
                naturals >> ((before | (is_own & is_made)) >> after),
                (is_own & is_made) >> ((naturals & spared) if are_new else (past | ~spared)),
            )
            if (shown := every(parts, inner.plainly)) is None:
                return None
            wanted = old | is_own if are_new else old
            same, own = abstract(index, eq(x(*index, self.w), x(*index, self.v))), own * are_new
            plans.append((index, old, new, same, own, partial(together, eq(new, wanted), *shown.values())))
            equations += [same(*at) for at in own]
        goal = eq(self.event(end), both(self.event(start), *equations))
        return Fact(goal, lambda: arith(goal, *(t for each in plans for t in _both_ways(*each))))


def _both_ways(
    index: list[Var], old: Term, new: Term, same: Term, own: list[tuple[Term, ...]], equivalence: Plan
) -> list[Theorem]:
    """Implications between agreeing where `new` holds, and agreeing where `old` does and at some entries."""
    few, many = (TRUE if p is FALSE else bind("forall", index, provided(p, same(*index))) for p in (old, new))
    general, at_entries = for_all(index, equivalence()), both(*(same(*at) for at in own))

    def read(clause: Term, *at: Term) -> list[Theorem]:
        return [use(general, *at), *([] if clause is TRUE else [use(assume(clause), *at)])]

    def implied(clause: Term, p: Term, *facts: Theorem) -> Theorem:
        return arith(TRUE) if clause is TRUE else for_all(index, arith(provided(p, same(*index)), *facts))

    return [
        discharge(implied(few, old, *read(many, *index)), many),
        discharge(discharge(implied(many, new, *read(few, *index), assume(at_entries)), few), at_entries),
        *(discharge(arith(same(*at), *read(many, *at)), many) for at in own),
    ]
