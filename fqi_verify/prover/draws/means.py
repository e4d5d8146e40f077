"""Proving a comparison of means over the draws."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice

from fqi_verify.inspection import arguments, replaced, word_of
from fqi_verify.kernel import (
    AND,
    REAL,
    TRUE,
    App,
    Lam,
    Num,
    Primitive,
    Term,
    Theorem,
    Var,
    abstract,
    bind,
    eq,
    lam,
    operands,
    polynomial,
    substitute,
)
from fqi_verify.language.denoting.experiment import MASS
from fqi_verify.language.kinds import OUTCOMES
from fqi_verify.language.meanings.definitions import expect, is_distribution
from fqi_verify.prover.auto.knowledge.facts import Fact, Kind, Plan, assumed, compare, is_comparison
from fqi_verify.prover.auto.terms.likeness import fingerprint, surface
from fqi_verify.prover.draws.filtration import Filtration, event_of, on_event, weight_of
from fqi_verify.prover.draws.integration import Integral, Stage, Way
from fqi_verify.prover.draws.paths import LATER, decompositions
from fqi_verify.prover.draws.places import Place, added_up, follows, for_each, lemma, supplied
from fqi_verify.prover.draws.rewriting import (
    added,
    applications,
    as_mean,
    as_running_maximum,
    as_sum,
    mean_of_sum,
    means_in,
    product,
    put,
    summed,
    tidied,
    with_plain_means,
    written_gap,
)
from fqi_verify.prover.tactics import congruence, for_all, use

MAX_SUBSTITUTES = 3  # of the facts about every outcome that are put into one mean


@dataclass(frozen=True)
class Means:
    filtration: Filtration
    _stages: dict[tuple[object, ...], list[Stage]] = field(default_factory=dict)

    def prove(self, goal: Term, place: Place, level: int) -> Plan | None:
        goal = with_plain_means(goal)
        place = _with_maxima(goal, place)
        if (plan := self._merged(goal, place, [0])) is not None:
            return plan
        levels = range(1, min(level, 2) + 1)
        for way in decompositions(self.filtration, goal, place):
            if (plan := self._merged(goal, place, [1], way)) is not None:
                return plan
        simpler, equal = self.evaluated(goal, place)
        if equal and means_in(simpler):
            plan = self._merged(simpler, place, [0, *levels]) or place.prove(simpler, 1, 0.2)
        elif equal:
            plan = _with_powers(simpler, place).prove(simpler, level, 0.7)
        if plan is not None:
            return partial(_hence, goal, plan, *equal)
        if not means_in(simpler):
            return None
        return (level > 1 and self._by_conditioning(goal, place)) or self._merged(goal, place, levels)

    def _by_conditioning(self, goal: Term, place: Place) -> Plan | None:
        """Given what a conditional mean is given, that mean and all else that is known are numbers."""
        inner, v = place.fresh(OUTCOMES)
        inner, w = inner.fresh(OUTCOMES)
        integral, equal = Integral(self.filtration, MASS, v), []
        for word in (u for u in means_in(goal) if not u.loose and u.args[0] is MASS):
            stages = integral.stages(word.args[1](v), inner) if _conditions(word.args[1](v), v) else ()
            for plain in [s for s in islice(stages, 2) if all(u.args[0] is MASS for u in means_in(s.term))]:
                equal.append(put(goal, plain.equal))
                goal = arguments(equal[-1].formula)[1]
        if (said := written_gap(goal)) is None:
            return None
        t, c, swaps = _split(said[1], MASS, v)
        for event in _conditions(t, v)[:1]:
            if (stage := integral.given(abstract([v], event), t, w, inner)) is None:
                return None
            if (each := self._under_any(said[0], stage.term, c, inner)) is None:
                return None
            plan = self.pointwise(integral, said[0], stage.term, c, inner.knowing(each), 0)
            start = arguments(equal[0].formula)[0] if equal else goal
            return plan and partial(_hence, start, plan, stage.equal, *swaps, *equal)
        return None

    def _under_any(self, kind: Kind, word: Term, c: Term, place: Place) -> Fact | None:
        """Compare a conditional mean plus c with 0, from nothing but that its distribution is one."""
        measure = arguments(word)[0]
        inner, nu = place.fresh(measure.sort)
        inner, u = inner.assuming(is_distribution(nu)).fresh(OUTCOMES)
        whole = replaced(word, measure, nu)
        terms = surface(arguments(whole)[1](u)).items()
        fixed = added([product(d, m) for m, d in terms if u not in product(1, m).free])
        apart = [
            product(d, [*(a for a in m if u not in a.free), expect(nu, abstract([u], moving))])
            for m, d in terms
            if u in (moving := product(1, [a for a in m if u in a.free])).free
        ]
        plain = compare(kind, added([*apart, fixed, c]))
        is_one, constant = (
            self.filtration.is_distribution(measure, place),
            inner.granted(lemma("expect_constant", nu, fixed)),
        )
        if not (is_one and constant and (plan := inner.prove(plain, 3, 0.8))):
            return None
        general = for_each(nu, is_distribution(nu), partial(_hence, compare(kind, whole + c), plan, constant))
        return Fact(compare(kind, word + c), lambda: use(general(), measure, is_one()))

    def evaluated(self, goal: Term, place: Place) -> tuple[Term, list[Fact]]:
        """The goal with the value of each mean that has one in closed form, and that it says the same."""
        equal, tried = [], set()
        while words := [u for u in means_in(goal) if not u.loose and u not in tried]:
            tried.add(words[0])
            if (value := self.value(words[0], place) or self._ratio(words[0], place)) is not None:
                equal.append(put(goal, value))
                goal = arguments(equal[-1].formula)[1]
        for f in dict.fromkeys(_tables_of_means(goal)):
            if (fact := self._at_each_point(goal, f, place)) is not None:
                equal.append(fact)
                goal = arguments(fact.formula)[1]
        return goal, equal

    def _at_each_point(self, t: Term, f: Term, place: Place) -> Fact | None:
        """That t keeps its value when the means in the entries of a table are worked out."""
        at = []
        for X in f.sort.axes:
            place, x = place.fresh(X)
            at.append(x)
        entry, equal = self.evaluated(f(*at), place)
        if means_in(entry):
            return None
        around, same = (
            abstract([g := Var("~table", f.sort)], replaced(t, f, g)),
            follows(eq(f(*at), entry), *equal),
        )
        new = abstract(at, entry)
        return Fact(eq(t, around(new)), lambda: congruence(around, f, new, for_all(at, same.theorem)))

    def _ratio(self, word: Term, place: Place) -> Fact | None:
        """Bayes' rule, for an event that comes after what is averaged."""
        measure, g = arguments(word)
        if measure is MASS or event_of(measure) is None:
            return None
        inside = arguments(measure)[1]
        ratio = expect(MASS, lam([OUTCOMES], lambda v: inside(v) * g(v))) / expect(MASS, inside)
        value, equal = self.evaluated(ratio, place)
        return None if means_in(value) else follows(eq(word, value), *equal)

    def stages(self, integral: Integral, t: Term, place: Place) -> list[Stage]:
        if (key := (integral.measure, integral.v, integral.first, t, place.local)) not in self._stages:
            self._stages[key] = list(integral.stages(t, place))
        return self._stages[key]

    def value(self, word: Term, place: Place) -> Fact | None:
        """That a mean equals a term in which nothing is averaged over the draws."""
        measure, g = arguments(word)
        if (event := event_of(measure)) is None:
            return None
        inner, v = place.fresh(OUTCOMES)
        integral = Integral(self.filtration, measure, v, (), LATER)
        value = None
        for stage in integral.stages(g(v), inner):
            if (found := self._constant(integral, stage.term, event, inner)) is not None:
                value = follows(eq(word, found[0]), stage.equal, *found[1])
                if v in stage.term.free:
                    break
        return value

    def _constant(
        self, integral: Integral, t: Term, event: Term, place: Place
    ) -> tuple[Term, list[Fact]] | None:
        """The one value that a term has throughout the event, and facts that make this its mean."""
        v, facts = integral.v, []
        if v in t.free and not any(v in atom.free for m in polynomial(t) for atom in m):
            t = added([product(c, m) for m, c in polynomial(t).items()])
        for w in (x for x in event.free if x.sort == OUTCOMES and x not in t.free):
            family = abstract([v], lam([OUTCOMES], lambda _, t=t: t))
            if v in t.free and (frozen := self.filtration.frozen(event, w, family, place)) is not None:
                t, facts = substitute(t, {v: w}), [frozen]
        constant = None if v in t.free else place.granted(lemma("expect_constant", integral.measure, t))
        return None if constant is None else (t, [*facts, constant])

    def _merged(self, goal: Term, place: Place, levels: Sequence[int], *first: Way) -> Plan | None:
        """A goal that is linear in means under one distribution compares the mean of one term with 0."""
        if (said := written_gap(goal)) is None:
            return None
        measures = dict.fromkeys(u.args[0] for u in means_in(goal) if not u.args[0].loose)
        inner, v = place.fresh(OUTCOMES)
        for measure in [m for m in reversed(measures) if event_of(m) is not None][:2]:
            inside, outside, swaps = _split(said[1], measure, v)
            integral = Integral(self.filtration, measure, v, first, LATER)
            t, c, scale = _unscaled(said[0], tidied(inside), outside, v, place)
            for level in levels if inside is not Num(0) else ():
                if (plan := self._signed(integral, said[0], t, c, inner, level, 2)) is not None:
                    if scale is not None:
                        rule = lemma("mul_nonnegative", arguments(scale.formula)[1], integral.of(t) + c)
                        plan = supplied(rule, scale.derive, plan).derive
                    return partial(_hence, goal, plan, *swaps)
        return None

    def _signed(
        self, integral: Integral, kind: Kind, t: Term, c: Term, place: Place, level: int, depth: int
    ) -> Plan | None:
        """A plan that compares the mean of t, plus c, with 0."""
        goal, stages = compare(kind, integral.of(t) + c), self.stages(integral, t, place)
        stated = (f.formula for f in place.context.clauses if f.role != "law" and is_comparison(f.formula))
        has_bounds = level == 1 and any(map(means_in, stated))
        likely = list(dict.fromkeys([stages[-1], *stages[1:2], *stages]))
        for stage in likely[: 1 if integral.first else 2 if level > 1 else 5]:
            plan = self.pointwise(integral, kind, stage.term, c, place, level)
            if plan is None and has_bounds:
                plan = place.prove(compare(kind, integral.of(stage.term) + c), 1, 0.1)
            if plan is not None:
                return partial(_hence, goal, plan, stage.equal)
        for other, less in self._substitutes(integral, kind, t, place) if depth and level < 2 else ():
            if (plan := self._signed(integral, kind, other, c, place, level, depth - 1)) is not None:
                return partial(_hence, goal, plan, less)
        return None

    def pointwise(
        self, integral: Integral, kind: Kind, t: Term, c: Term, place: Place, level: int
    ) -> Plan | None:
        """The mean of t, plus c, is on the side of 0 that t + c is on throughout the event."""
        v, measure, event = integral.v, integral.measure, event_of(integral.measure)
        if event is None or (kind == ">" and measure is not MASS):
            return None
        inner, wanted = _with_squares(t, _with_powers(t + c, place)).assuming(event(v)), compare(kind, t + c)
        simpler, equal = _with_given_elements(wanted, event(v), v)
        each = inner.prove(simpler, level, 0.5 if integral.first else 0.25)
        if each is None and equal and level:
            each, equal = inner.prove(wanted, level, 0.25), []
        if each is None:
            return None
        facts = []
        for sign in (1, -1) if kind == "==" else (1,):
            g = abstract([v], sign * t)
            one = partial(_hence, compare(">" if kind == ">" else ">=", sign * (t + c)), each, *equal)
            if measure is MASS:
                name = "_mean_positive" if kind == ">" else "_mean_nonnegative"
                rule = supplied(lemma(name, MASS, g, sign * c), for_each(v, TRUE, one))
            else:
                rule = lemma("_conditioned_nonnegative", MASS, weight_of(event), g, sign * c)
                rule = supplied(rule, on_event(event, v, one))
            if (fact := place.granted(rule, level=2)) is None:
                return None
            facts.append(fact)
        return follows(compare(kind, integral.of(t) + c), *facts).derive

    def _substitutes(
        self, integral: Integral, kind: Kind, t: Term, place: Place
    ) -> Iterator[tuple[Term, Fact]]:
        """What is left of t once a fact about every outcome has cancelled one of its terms."""
        v, found = integral.v, 0
        ours = {fingerprint(product(1, m)): c for m, c in surface(t).items() if any(v in a.free for a in m)}
        for fact in reversed(place.context.clauses):
            if [x.sort for x in fact.variables] != [OUTCOMES] or fact.premises or MASS in fact.formula.free:
                continue
            said = written_gap(substitute(fact.formula, {fact.variables[0]: v}))
            if said is None or (kind == "==" and said[0] != "=="):
                continue
            theirs = {fingerprint(product(1, m)): c for m, c in surface(said[1]).items()}
            ratios = [ours[key] / c for key, c in theirs.items() if key in ours]
            ratios = [ratio for ratio in ratios if said[0] == "==" or ratio > 0]
            if ratios and (found := found + 1) <= MAX_SUBSTITUTES:
                less = ratios[0] * said[1]
                sign: Kind = "==" if said[0] == "==" else ">="
                if (plan := self.pointwise(integral, sign, less, Num(0), place, 1)) is not None:
                    yield tidied(t - less), Fact(compare(sign, integral.of(less)), plan)


def _tables_of_means(t: Term) -> Iterator[Term]:
    """The largest vectors and matrices in a term whose entries have means over the draws."""
    if isinstance(t, App) and MASS in t.free and t not in means_in(t):
        for x in t.args:
            is_table = isinstance(x, Lam) and x.sort.result == REAL and all(X.is_finite for X in x.sort.axes)
            yield from (
                [x] * ({u.args[0] for u in means_in(x)} == {MASS})
                if is_table and OUTCOMES not in x.sort.axes
                else _tables_of_means(x)
            )


def _unscaled(kind: Kind, t: Term, c: Term, v: Var, place: Place) -> tuple[Term, Term, Fact | None]:
    """Without the divisors that all terms of an inequality share, and that their product is not negative."""
    terms = [*surface(t), *surface(c)] if kind == ">=" else []
    shared = [
        a for a in dict.fromkeys(terms[0] if terms else ()) if word_of(a) == "inverse" and v not in a.free
    ]
    shared = [a for a in shared if all(m.count(a) == 1 for m in terms)]
    if not shared or (plan := place.prove(product(1, shared) >= 0, 0)) is None:
        return t, c, None
    t, c = (
        added([product(d, [a for a in m if a not in shared]) for m, d in surface(x).items()]) for x in (t, c)
    )
    return t, c, Fact(product(1, shared) >= 0, plan)


def _with_maxima(goal: Term, place: Place) -> Place:
    """With Doob's inequality for each running maximum of squares, which holds on every outcome."""
    inner, v = place.fresh(OUTCOMES)
    k, facts = Var("~round"), []
    inside = (u for mean in means_in(goal) if not mean.loose for u in applications(mean.args[1](v)))
    for whole in inside:
        if (found := as_running_maximum(whole)) and word_of(square := found[0](k)) == "power":
            fact = inner.granted(lemma("doob_square", abstract([k], arguments(square)[0]), found[1]))
            if fact and arguments(square)[1] is Num(2):
                same = follows(whole <= arguments(fact.formula)[1], fact)
                facts.append(Fact(bind("forall", [v], same.formula), for_each(v, TRUE, same.derive)))
    return place.knowing(*facts)


def _with_powers(goal: Term, place: Place) -> Place:
    """With the exponential that bounds each power, if the goal has both."""
    powers = [u.args for u in applications(goal) if _is_power(u) and not u.loose and u.args[1].free]
    if not any(word_of(u) == "exp" for u in applications(goal)):
        return place
    facts = list(filter(None, (place.granted(lemma("power_le_exp", *both)) for both in powers)))
    return place.knowing(*facts)


def _with_squares(t: Term, place: Place) -> Place:
    """With the square of each random size that a hypothesis bounds, if a mean of its square is at hand."""
    inside = (u for mean in applications(t) if word_of(mean) == "expect" for u in applications(mean))
    squared = {u.args[0].free for u in inside if word_of(u) == "mul" and u.args[:1] == u.args[1:]}
    facts = []
    for fact in place.base.clauses if squared else ():
        match fact.formula:
            case App(Primitive("le"), (App(Primitive("abs"), (x,)), c)) if fact.role == "hypothesis":
                if any(x.free & free for free in squared):
                    facts.append(fact.then(lemma("_bounded_square", x, c)))
    return place.knowing(*facts)


def _is_power(t: App) -> bool:
    return word_of(t) == "power" and t.sort == REAL


def _conditions(t: Term, v: Var) -> list[Term]:
    """The events on which the random means in a term are conditioned."""
    measures = (u.args[0] for u in means_in(t) if not u.args[0].loose and v in u.args[0].free)
    return [event for event in map(event_of, measures) if event is not None]


def _hence(goal: Term, plan: Plan, *facts: Fact) -> Theorem:
    return added_up(goal, plan(), *(fact.theorem for fact in facts))


def _with_given_elements(goal: Term, event: Term, v: Var) -> tuple[Term, list[Fact]]:
    """The goal with each element that the event fixes put in, and that it says the same."""
    equal = []
    for part in operands(AND, event):
        if word_of(part) == "eq" and arguments(part)[0].sort.is_finite:
            old, new = sorted(arguments(part), key=lambda side: v not in side.free)
            same = put(goal, follows(eq(old, new), assumed(event)))
            if v not in new.free and arguments(same.formula)[1] is not goal:
                equal.append(same)
                goal = arguments(same.formula)[1]
    return goal, equal


def _split(t: Term, measure: Term, v: Var) -> tuple[Term, Term, list[Fact]]:
    """x and c such that t is the mean of x, as a term in v, plus c, and some facts that show it."""
    inside, outside, swaps = [], [], []
    for m, c in surface(t).items():
        for n, atom in sorted(enumerate(m), key=lambda entry: -entry[1].height):
            rest, mean, total = product(c, m[:n] + m[n + 1 :]), as_mean(atom), as_sum(atom)
            if mean and mean[0] is measure:
                inside.append(rest * mean[1](v))
                break
            if total and means_in(atom):
                i = Var(f"~term{atom.height}", total[0])
                x, left, _ = _split(total[2](i), measure, v)
                if x is not Num(0):
                    inside.append(rest * summed(total[1], abstract([i], x)))
                    swaps.append(mean_of_sum(measure, total[1], abstract([i], rest * x), v))
                    outside += [rest * summed(total[1], abstract([i], left))] * (left is not Num(0))
                    break
        else:
            outside.append(product(c, m))
    return added(inside), added(outside), swaps
