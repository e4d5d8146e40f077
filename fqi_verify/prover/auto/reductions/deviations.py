"""Bounding the chance of any event about one sample mean.

The goal says how small the chance must be. Each tail bound has an event of that chance on either side of the
true mean. That the goal's event lies within those is then a claim about one number, the deviation.
An event about some member of a finite family gets the union bound first.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial

from fqi_verify.inspection import arguments, replaced, word_of
from fqi_verify.kernel import (
    LOG,
    NAT,
    REAL,
    SQRT,
    App,
    Num,
    Primitive,
    Term,
    Theorem,
    Var,
    abstract,
    argmax,
    axiom,
    bind,
    discharge,
    eq,
    exists,
    lam,
    normal,
    substitute,
    total,
)
from fqi_verify.language.meanings.definitions import expect, is_distribution, largest, pointwise, variance
from fqi_verify.prover.auto.comparisons.quotients import atoms_in, cancelled, line
from fqi_verify.prover.auto.comparisons.signs import Host
from fqi_verify.prover.auto.knowledge.context import Context
from fqi_verify.prover.auto.knowledge.facts import Fact, Plan, by_premises, law, negation, relation, together
from fqi_verify.prover.auto.knowledge.variants import without_absolute_value
from fqi_verify.prover.auto.reductions.strategies import eigenvariable
from fqi_verify.prover.auto.terms.likeness import is_same
from fqi_verify.prover.auto.terms.products import movable
from fqi_verify.prover.auto.terms.words import elements, opened, subterms
from fqi_verify.prover.library import is_proving_a_claim
from fqi_verify.prover.tactics import arith, exhibit, for_all, suppose, use
from fqi_verify.prover.theory import automation


def _event(chance: Term) -> Term:
    """The event of a chance, as a property of the empirical distribution."""
    statistic = arguments(chance)[3]
    return abstract([D := Var("~sample", statistic.sort.parts[0])], arguments(statistic(D))[0])


def _averaged(event: Term) -> Term | None:
    """The function on whose sample mean alone an event depends."""
    formula = event(D := Var("~sample", event.sort.parts[0]))
    for t, depth in subterms(formula).items():
        if not depth and (found := expect.match(t)) and found[0] is D and not movable(t):
            return None if D in found[1].free | replaced(formula, t, Num(0)).free else found[1]
    return None


def _assumed_bounds(context: Context) -> Iterator[Term]:
    """What the hypotheses compare the values of a function with."""
    for whole in (fact for fact in context.clauses if fact.role == "hypothesis" and fact.variables):
        for said in filter(None, (relation(f.formula) for f in (whole, *without_absolute_value(whole)))):
            values = [atom for atom in atoms_in(said.gap) if movable(atom)]
            found = line(said.gap, values[0]) if len(values) == 1 else None
            if found is not None and isinstance(found[0], Num):
                yield normal(-found[1] / found[0])


def level_of(share: Term) -> Term:
    """L such that exp(-L) is the share."""
    return normal(-arguments(share)[0]) if word_of(share) == "exp" else LOG(normal(1 / share))


@dataclass(frozen=True)
class Side:
    """The upper tail of the mean of g over n draws from a law."""

    distribution: Term
    n: Term
    sampling: tuple[Plan, ...]  # that it is a law, that n is natural, and that n >= 1
    context: Context
    host: Host
    g: Term

    @property
    def mean(self) -> Term:
        return expect(self.distribution, self.g)

    @cached_property
    def opposite(self) -> Side:
        return replace(self, g=pointwise(lambda value: normal(-value), self.g))

    @cached_property
    def top(self) -> Term:
        """The least bound on g among the numbers at hand."""
        at = [Var(f"~axis{n}", sort) for n, sort in enumerate(self.g.sort.axes)]
        assumed, best = list(_assumed_bounds(self.context)), None
        for c in dict.fromkeys(map(normal, [*assumed, *(-c for c in assumed), Num(0), Num(1)])):
            is_better = best is None or self.host.establish(c <= best, self.context, 0)
            if is_better and self.host.establish(bind("forall", at, self.g(*at) <= c), self.context, 1):
                best = c
        return largest(self.g) if best is None else best

    @property
    def bottom(self) -> Term:
        return normal(-self.opposite.top)

    @property
    def spread(self) -> Term:
        """The variance, or what a hypothesis bounds it by."""
        own = variance(self.distribution, self.g)
        for fact in self.context.known.values():
            match fact.formula:
                case App(Primitive("le"), (low, high)) if is_same(low, own) and fact.role == "hypothesis":
                    return high
        return own

    def cite(self, name: str, *values: Term) -> Fact:
        return law(name, self.distribution, *values, sorts=(self.distribution.sort.axes,))

    def chance(self, event: Term) -> Term:
        return arguments(self.cite("chance_monotone", event, event, self.n).formula)[0]

    def weakened(self, p: Term, q: Term, implied: Theorem) -> Theorem:
        """|- Pr(p) <= Pr(q), from the implication at the sample."""
        rule, D = self.cite("chance_monotone", p, q, self.n), Var("~sample", self.distribution.sort)
        always = for_all([D], arith(arguments(rule.premises[-1])[0](D), implied))
        return rule.at({}, [*(plan() for plan in self.sampling), always])

    def settled(self, fact: Fact) -> Fact | None:
        plan = by_premises(fact, lambda premise: self.host.establish(premise, self.context, 2))
        return plan and Fact(fact.formula, plan)

    def informed(self, event: Term) -> Context:
        """With the range of the mean, and what is known of the roots and the other means in an event."""
        closed = [t for t in subterms(event) if not movable(t)]
        known = [
            self.cite("expect_within", self.g, self.bottom, self.top),
            self.cite("variance_nonnegative", self.g),
        ]
        known += [
            law(f"sqrt_{name}", *t.args)
            for t in closed
            if t.head is SQRT
            for name in ("nonnegative", "squared")
        ]
        facts = list(filter(None, map(self.settled, known)))
        for other in (t for t in closed if expect.match(t) and t.args[0].sort != self.distribution.sort):
            if plan := self.host.establish(
                eq(other, self.mean), self.context, 1
            ):  # g reads only some columns
                facts.append(Fact(eq(other, self.mean), plan))
        return self.context.extend(facts)

    def bounds(self, share: Term, words: set[str]) -> Iterator[Fact]:
        """The tail bounds with this chance that suit the words of a claim."""
        bernstein = "_bernstein_tail_event" if word_of(share) == "exp" else "_bernstein_event"

        def bound(name: str, *values: Term) -> Fact:
            return self.cite(name, self.g, self.n, level_of(share), *values)

        for centred, proxy in proxies(self.context, self.g):
            yield bound("_subgaussian_either", proxy, centred)
        top, bottom, mean = self.top, self.bottom, self.mean
        if "variance" in words:
            is_plain = (top - bottom).free.isdisjoint(x for x in mean.free if x.sort.parts)
            yield bound(bernstein, normal(top - (bottom if is_plain else mean)), self.spread)
            return
        yield bound("_hoeffding_event", bottom, top)
        if top is Num(0):
            square = expect(self.distribution, pointwise(lambda value: value**2, self.g))
            yield bound("_signed_event", square if word_of(bottom) else normal(bottom * mean))
        if bottom is Num(0):
            yield bound(bernstein, top, top * mean)

    def at(self, event: Term, x: Term) -> Term:
        """An event, where the sample mean is x above the true one."""
        D = Var("~sample", self.distribution.sort)
        formula = replaced(event(D), expect(D, self.g) - self.mean, x)
        return replaced(formula, expect(D, self.g), self.mean + x)


def proxies(context: Context, g: Term) -> Iterator[tuple[Term, Term]]:
    """(h, v) for each hypothesis that bounds the mean of exp(z * h) by exp(z ** 2 * v / 2) for every z."""
    for fact in (fact for fact in context.clauses if fact.role == "hypothesis" and fact.variables):
        match fact.formula, fact.variables:
            case App(_, (App(_, (_, moment)), bound)), (z,) if (
                word_of(bound) == "exp" and moment.sort == g.sort
            ):
                if z.sort == REAL and z not in (v := cancelled(2 * arguments(bound)[0] / z**2)).free:
                    once = substitute(moment, {z: Num(1)})
                    yield pointwise(lambda y: arguments(y)[0] if word_of(y) == "exp" else y, once), v


def _covered(side: Side, bad: Term, delta: Term, words: set[str]) -> Plan | None:
    """That the chance of a bad event is at most delta."""
    context, host = side.informed(side.at(bad, Num(0))), side.host
    x, D = eigenvariable(REAL, side.at(bad, delta), context), Var("~sample", side.distribution.sort)
    inside: list[tuple[Side, Plan]] = []  # each is a claim about x, the deviation of its side
    tails: list[Fact] = []

    def within(own: Side, hypothesis: Term, facts: Iterator[Fact], share: Term) -> bool:
        for fact in facts:
            chance, bound = arguments(fact.formula)
            plan = host.establish(hypothesis >> own.at(_event(chance), x), context, 2)
            same = [] if normal(bound) is normal(share) else [own.settled(law("exp_neg_log_div", 1, share))]
            if plan and all(same) and (known := own.settled(fact)):
                inside.append((own, plan))
                tails.append(known.hence(chance <= share, *filter(None, same)))
                return True
        return False

    if words.isdisjoint(("log", "exp")):
        spread = side.spread if "variance" in words else (side.top - side.bottom) ** 2 / 4
        rule = side.cite("_chebyshev_event", side.g, side.n, delta, spread)
        if not within(side, side.at(bad, x), iter([rule]), delta):
            return None
    else:
        wanted = []
        for own, there in ((side, side.at(bad, x)), (side.opposite, side.at(bad, -x))):
            if (empty := host.establish(there >> (x <= 0), context, 1)) is None:
                wanted.append((own, there & (x >= 0)))
            else:
                inside.append((own, empty))
        share = cancelled(delta / max(len(wanted), 1))
        if not wanted or not all(within(*pair, pair[0].bounds(share, words), share) for pair in wanted):
            return None
    events = [_event(arguments(tail.formula)[0]) for tail in tails]
    union = abstract([D], events[0](D) | events[-1](D)) if events[1:] else events[0]
    either = side.settled(side.cite("chance_of_either", events[0], events[-1], side.n))

    def conclude() -> Theorem:
        cases = (use(for_all([x], plan()), expect(D, own.g) - own.mean) for own, plan in inside)
        order = side.weakened(bad, union, arith(bad(D) >> union(D), *cases))
        return arith(side.chance(bad) <= delta, order, *(fact.theorem for fact in (*tails, either) if fact))

    return conclude


def _member(formula: Term) -> tuple[Term, Term, Plan] | None:
    """(p, y, plan), where the formula says that p holds somewhere, and the plan that it then holds at y."""
    match formula:
        case App(Primitive("not"), (App(Primitive("forall", over), (p,)),)) if over.is_finite:
            rule = law(automation.counterexample, p, sorts=(over,))
            there = next(t for t in elements(rule.formula) if t.sort == over and t not in elements(formula))
            return lam([over], lambda y: negation(p(y))), there, partial(discharge, rule.theorem, formula)
    for top in (t for t, depth in subterms(formula).items() if not depth and not movable(t)):
        inner: Term = top
        while word_of(inner) in ("largest", "sup_norm") and (body := opened(inner)) is not None:
            inner = body
        if word_of(inner) == "max":
            f, over = arguments(inner)[0], arguments(inner)[0].sort.parts[0]
            p = abstract([y := Var("~member", over)], replaced(formula, top, f(y)))
            return p, argmax(f), partial(use, axiom("maximum", over), f, argmax(f))
    return None


def _alternatives(formula: Term) -> list[Term]:
    if word_of(formula) == "not" and word_of(negation(formula)) == "and":
        return [negation(part) for part in arguments(negation(formula))]
    return list(arguments(formula)) if word_of(formula) == "or" else [formula]


def _either(side: Side, bad: Term, parts: list[Term], delta: Term, words: set[str]) -> Plan | None:
    D, half = Var("~sample", side.distribution.sort), cancelled(delta / 2)
    first = _bounded(side, parts[0], half, words)
    second = first and _bounded(side, parts[1], half, words)
    union = second and side.settled(side.cite("chance_of_either", *parts, side.n))
    if not (first and second and union):
        return None
    some = abstract([D], parts[0](D) | parts[1](D))
    order = partial(side.weakened, bad, some, arith(bad(D) >> some(D)))
    return partial(together, side.chance(bad) <= delta, order, first, second, union.derive)


def _bounded(side: Side, bad: Term, delta: Term, words: set[str]) -> Plan | None:
    """That the chance of a bad event is at most delta, which is shared out equally if it is a union."""
    D = Var("~sample", side.distribution.sort)
    if delta is Num(0):
        never = side.settled(side.cite("chance_zero", bad, side.n))
        return never.derive if never else None
    if (g := _averaged(bad)) is not None:
        return _covered(replace(side, g=g), bad, delta, words)
    if len(parts := _alternatives(bad(D))) > 1:
        return _either(side, bad, [abstract([D], part) for part in parts], delta, words)
    if (found := _member(bad(D))) is None:
        return None
    (p, there, reason), over = found, found[1].sort
    y, size = eigenvariable(over, bad(D) & (delta >= 0), side.context), total([over], lambda _: 1)
    share = cancelled(delta / size)
    each, some = abstract([y, D], p(y)), abstract([D], exists([over], p))
    union = side.settled(law("union_bound", side.distribution, each, side.n, sorts=(D.sort.axes, (over,))))
    whole = side.host.establish(size * share <= delta, side.context, 1)
    if not (union and whole and (plan := _bounded(side, each(y), share, words))):
        return None

    def conclude() -> Theorem:
        implied = arith(bad(D) >> some(D), suppose(bad(D), lambda h: exhibit(p, there, h, reason())))
        chances = abstract([y], side.chance(each(y)))
        added = law("sum_monotone", chances, lam([over], lambda _: share), sorts=((over,),))
        facts = (side.weakened(bad, some, implied), added.at({}, [for_all([y], plan())]), union.theorem)
        return arith(side.chance(bad) <= delta, *facts, whole())

    return conclude


def demanded(goal: Term, chance: Term, context: Context, host: Host) -> tuple[bool, Term, Plan] | None:
    """Whether a goal wants a chance or its opposite to be small, how small, and a plan that this suffices."""
    p = eigenvariable(REAL, goal, context)
    said = relation(hollow := replaced(goal, chance, p))
    if said is None or said.kind != ">=" or (found := line(said.gap, p)) is None:
        return None
    slope, rest = found
    is_bad = host.establish(slope <= 0, context, 0) is not None
    delta = cancelled(-rest / slope if is_bad else 1 + rest / slope)
    enough = host.establish(((p if is_bad else 1 - p) <= delta) >> hollow, context, 1)
    return enough and (is_bad, delta, lambda: use(for_all([p], enough()), chance))


def by_deviation(goal: Term, context: Context, host: Host) -> Plan | None:
    """A bound from above on the chance of an event about a sample mean, or from below on the opposite."""
    chances = [t for t, depth in subterms(goal).items() if not depth and word_of(t) == "over_samples"]
    if len(chances) != 1 or movable(chance := chances[0]) or is_proving_a_claim():
        return None
    _, distribution, n, statistic = chance.args
    D = Var("~sample", distribution.sort)
    if word_of(statistic(D)) == "ite" and normal(goal) is normal(eq(chance, 1)):
        sure = by_deviation(chance >= 1, context, host)
        rule = law("chance_within", distribution, _event(chance), n, sorts=(D.sort.axes,))
        within = sure and by_premises(rule, lambda premise: host.establish(premise, context, 2))
        return sure and within and partial(together, goal, sure, within)
    if word_of(statistic(D)) != "ite" or (found := demanded(goal, chance, context, host)) is None:
        return None
    sampling = [host.establish(t, context, 2) for t in (is_distribution(distribution), NAT(n), n >= 1)]
    (is_bad, delta, enough), event = found, _event(chance)
    side = Side(distribution, n, tuple(filter(None, sampling)), context, host, distribution)
    stated = [goal, *context.hypotheses]
    words = {word_of(t) for formula in stated for t, depth in subterms(formula).items() if not depth}
    bad = event if is_bad else abstract([D], negation(event(D)))
    plan = _bounded(side, bad, delta, words) if all(sampling) else None
    complement = plan and side.settled(side.cite("chance_complement", event, n))
    return partial(together, goal, enough, plan, complement.derive) if plan and complement else None
