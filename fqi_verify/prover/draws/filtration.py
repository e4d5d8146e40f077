"""Conditioning on what two outcomes have in common: the past at a moment, or a list of random values."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from fqi_verify.inspection import name_of
from fqi_verify.kernel import (
    FALSE,
    ITE,
    NAT,
    REAL,
    TRUE,
    App,
    Num,
    Term,
    Theorem,
    Var,
    abstract,
    bind,
    conjunction,
    detach,
    discharge,
    eq,
    generalise,
    lam,
    normal,
    substitute,
)
from fqi_verify.language.denoting.experiment import MASS, Experiment, Law, Moment, Site, conditioned, is_known
from fqi_verify.language.denoting.values import both, provided
from fqi_verify.language.kinds import OUTCOMES
from fqi_verify.language.meanings.definitions import expect, indicator
from fqi_verify.prover.auto.knowledge.facts import Fact, Plan, assumed, clauses
from fqi_verify.prover.draws.agreement import Agreement, reflexive
from fqi_verify.prover.draws.places import Place, follows, lemma, supplied
from fqi_verify.prover.tactics import arith, for_all, use


def event_of(measure: Term) -> Term | None:
    """The event that a distribution of the outcome is conditioned on, as a property of the outcome."""
    if measure is MASS:
        return lam([OUTCOMES], lambda _: TRUE)
    if (parts := conditioned.match(measure)) is None or len(parts) != 2 or parts[0] is not MASS:
        return None
    v = Var("~inside", OUTCOMES)
    inside = parts[1](v)
    is_event = isinstance(inside, App) and inside.head is ITE and inside.args[1:] == (Num(1), Num(0))
    return abstract([v], inside.args[0]) if isinstance(inside, App) and is_event else None


def weight_of(event: Term) -> Term:
    return lam([OUTCOMES], lambda v: indicator(event(v)))


def on_event(event: Term, v: Var, plan: Plan) -> Plan:
    """For all v at which the indicator is not 0, what a plan proves from the event at v."""

    def derive() -> Theorem:
        theorem = discharge(plan(), event(v))
        assert isinstance(theorem.conclusion, App)
        return generalise(arith(~eq(indicator(event(v)), 0) >> theorem.conclusion.args[1], theorem), v)

    return derive


@dataclass(frozen=True)
class Draw:
    """One use of a site: its loops have these values."""

    site: Site
    law: Law
    fact: Term
    rounds: tuple[Term, ...]

    @property
    def moment(self) -> Moment:
        return Moment(self.site.path, self.rounds)

    def at(self, t: Term) -> Term:
        return substitute(t, {loop.x: i for loop, i in zip(self.site.loops, self.rounds, strict=True)})


class Filtration:
    """The draws of one claim, or with no experiment, only what a claim's hypotheses say is known."""

    def __init__(self, experiment: Experiment | None) -> None:
        self.experiment = experiment
        self._predictable = [assumed(fact) for fact in experiment.predictable] if experiment else []
        self._conditional: dict[Term, Fact | None] = {}

    def agreement(self, place: Place, w: Var, v: Var, hypothesis: Term) -> Agreement:
        stated = (fact for fact in place.context.clauses if is_known.match(fact.formula))
        return Agreement(w, v, hypothesis, [*self._predictable, *stated])

    def alike(self, moment: Moment) -> Term:
        """The relation between two outcomes that have the same past."""
        assert self.experiment
        return lam([OUTCOMES] * 2, partial(self.experiment.agree, moment))

    def agree_on(self, is_kept: Callable[[str, Sequence[Term]], Term], w: Term, v: Term) -> Term:
        """That two outcomes have the same entries of each name, at the indices that are kept."""
        assert self.experiment

        def on(x: Var) -> Term:
            index = [Var(f"%index{i}", X) for i, X in enumerate(x.sort.axes[:-1])]
            kept = both(*(NAT(i) for i in index if i.sort == REAL), is_kept(x.name, index))
            return (
                TRUE
                if kept is FALSE
                else bind("forall", index, provided(kept, eq(x(*index, w), x(*index, v))))
            )

        return both(*map(on, self.experiment.drawn.values()))

    def draws_of(self, read: App, place: Place) -> Iterator[Draw]:
        """The draw that gave an entry, if the facts at hand say which that is."""
        assert self.experiment
        index = read.args[:-1]
        for site, law, fact in zip(
            self.experiment.sites, self.experiment.laws, self.experiment.distributed, strict=True
        ):
            for target in (target for target in site.targets if target.name == name_of(read.head)):
                naturals = (NAT(i) for i in index if i.sort == REAL)
                if place.plainly(conjunction([*naturals, site.draws(target, index)])) is not None:
                    rounds = site.rounds_of(target, index)
                    yield Draw(site, law, fact, tuple(_tidy(rounds[loop.x]) for loop in site.loops))

    def has_law(self, draw: Draw, w: Var, place: Place) -> Fact | None:
        """That the draw has its law, given the past of w."""
        clause = next(
            c for c in clauses(assumed(draw.fact)) if name_of(getattr(c.formula, "head", TRUE)) == "has_law"
        )
        return place.granted(
            clause.instance(dict(zip(clause.variables, (*draw.rounds, w), strict=True))), level=2
        )

    def is_conditional(self, alike: Term, place: Place) -> Fact | None:
        """For a relation between outcomes, which must be shown to be an equivalence."""
        if alike not in self._conditional:
            self._conditional[alike] = self._is_conditional(
                alike, Place(place.searcher, place.base, place.taken)
            )
        return self._conditional[alike]

    def _is_conditional(self, alike: Term, place: Place) -> Fact | None:
        inner, w = place.fresh(OUTCOMES)
        inner, v = inner.fresh(OUTCOMES)
        inner, u = inner.fresh(OUTCOMES)
        cells = lam([OUTCOMES], lambda x: weight_of(alike(x)))
        own = is_reflexive(alike(w, w), inner)
        same = Agreement(w, v, alike(w, v)).equal(cells(w, u), inner)
        if own is None or same is None:
            return None
        either = eq(cells(w, v), 0) | eq(cells(w, v), 1)
        rule = supplied(
            lemma("_cells_are_conditional", MASS, cells),
            lambda: generalise(arith(eq(cells(w, w), 1), own()), w),
            lambda: for_all([w, v], arith(either)),
            lambda: generalise(on_event(alike(w), v, lambda: generalise(same(), u))(), w),
        )
        return place.granted(rule)

    def is_known(self, C: Term, x: Term, place: Place) -> Plan | None:
        inner, w = place.fresh(C.sort.axes[0])
        inner, v = inner.fresh(w.sort)
        event, possible = event_of(C(w)), C(w, v) > 0
        hypothesis = possible if event is None else event(v)
        if (same := self.agreement(place, w, v, hypothesis).equal(x(w), inner)) is None:
            return None

        def derive() -> Theorem:
            theorem = same()
            if event is not None:
                inside = lemma("_inside_its_event", MASS, weight_of(event), v).theorem
                theorem = detach(discharge(theorem, hypothesis), arith(hypothesis, inside))
            return arith(is_known(C, x), for_all([w, v], discharge(theorem, possible)))

        return derive

    def frozen(self, event: Term, w: Var, family: Term, place: Place) -> Fact | None:
        """Given an event that mentions w, family(v, v) has the mean of family(w, v)."""
        inner, v = place.fresh(OUTCOMES)
        inner, u = inner.fresh(OUTCOMES)
        if (same := self.agreement(place, w, v, event(v)).equal(family(w, u), inner)) is None:
            return None
        moving = lam([OUTCOMES], lambda x: family(x, x))
        diagonal = on_event(
            event, v, lambda: arith(eq(moving(v), family(w, v)), use(generalise(same(), u), v))
        )
        return supplied(lemma("_conditioned_congruence", MASS, weight_of(event), moving, family(w)), diagonal)

    def is_distribution(self, measure: Term, place: Place) -> Plan | None:
        """An event has positive probability if an outcome that it mentions is in it, or if that is known."""
        if (event := event_of(measure)) is None or measure is MASS:
            return None
        inside, known = weight_of(event), []
        inner, v = place.fresh(OUTCOMES)
        signs = lambda: generalise(arith(inside(v) >= 0), v)  # noqa: E731
        for w in (x for x in event.free if x.sort == OUTCOMES):
            if (own := is_reflexive(event(w), inner)) is not None:
                is_in = follows(eq(inside(w), 1), Fact(event(w), own))
                known.append(
                    place.granted(
                        supplied(lemma("_event_of_an_outcome", MASS, inside, w), signs, is_in.derive)
                    )
                )
        positive = next((lambda f=f: f.theorem for f in known if f), None) or place.prove(
            expect(MASS, inside) > 0, 2
        )
        found = positive and place.granted(
            supplied(lemma("_conditioned_is_distribution", MASS, inside), signs, positive)
        )
        return found.derive if found else None


def is_reflexive(goal: Term, place: Place) -> Plan | None:
    """A formula whose parts each say that a thing equals itself."""

    def part(_: Place, p: Term) -> Plan | None:
        if isinstance(p, App) and name_of(p.head) == "eq" and p.args[0] is p.args[1]:
            return lambda: reflexive(p.args[0])
        return (lambda: arith(TRUE)) if p is TRUE else None

    return place.opening(goal, part)


def _tidy(i: Term) -> Term:
    return normal(i) if i.sort == REAL else i
