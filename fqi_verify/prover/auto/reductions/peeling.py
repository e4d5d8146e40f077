"""Stripping the maxima, minima, absolute values and means from a comparison, from the outside in.

An extreme on the small side is bounded at an arbitrary point, or in each of its cases, which loses nothing.
One on the large side is at least its value at a point that has come up, or at least either of its cases.
Means under one law are compared point by point. Under two laws, a mixed mean is first added and subtracted.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain, islice, permutations, product

from fqi_verify.inspection import arguments, head_of, name_of, word_of
from fqi_verify.kernel import (
    ADD,
    EXP,
    LOG,
    App,
    Num,
    Primitive,
    Sort,
    Term,
    Theorem,
    Var,
    abstract,
    argmax,
    axiom,
    from_polynomial,
    generalise,
    joined,
    normal,
)
from fqi_verify.language.meanings.definitions import expect, is_distribution, span, tv
from fqi_verify.prover.auto.knowledge.context import Context
from fqi_verify.prover.auto.knowledge.facts import Kind, Plan, by_premises, compare, law, together
from fqi_verify.prover.auto.reductions import extremes
from fqi_verify.prover.auto.reductions.layers import (
    NORMS,
    Layers,
    Part,
    below_maximum,
    cases,
    depth,
    is_extreme,
    is_mean,
    with_means,
)
from fqi_verify.prover.auto.reductions.strategies import MEANS, Reducer, arbitrary, eigenvariable
from fqi_verify.prover.auto.reductions.unrolling import Step, reads, recursions, rolled, tidied, unrolled
from fqi_verify.prover.auto.terms.likeness import fingerprint, is_equal, is_same, surface
from fqi_verify.prover.auto.terms.products import digest, movable
from fqi_verify.prover.auto.terms.words import subterms
from fqi_verify.prover.library import may_cite
from fqi_verify.prover.tactics import arith, suppose, use

MAX_LAYERS = 80  # in all branches
BELOW_MAXIMUM, BELOW_NORM = "expect_le_largest", "abs_le_sup_norm"
DISTANCE, NEAR, THROUGH = "expect_difference_le_tv_span", "expect_difference_le", "mean_through_map"
JENSEN, GIBBS = "mean_le_certainty_equivalent", "soft_maximum_bound"

Points = tuple[Term, ...]  # those that have come up, the latest first
Option = tuple[Term, Sequence[Plan]]  # a bound on a part, with the laws that say so
Closer = Callable[[Term, Term, Layers], Plan | None]  # proves a comparison of this gap with no search


def _only_point(nu: Term) -> Term | None:
    """Where a law has all its mass, if it is written so."""
    match nu(x := Var("~inside", nu.sort.axes[0])):
        case App(Primitive("ite"), (App(Primitive("eq"), (y, at)), Num(1), Num(0))) if y is x:
            return None if x in at.free else at
    return None


def _opposed(means: list[Part]) -> Iterator[tuple[Part, Part]]:
    for one, other in permutations(means, 2):
        if one.term.args[0].sort == other.term.args[0].sort and is_same(one.factor, -other.factor):
            yield one, other


def _gained(part: Part, value: Term, laws: Sequence[Plan]) -> Theorem:
    return part.weighted(part.margin(value), *(plan() for plan in laws))


class _Peeler(Layers):
    def __init__(
        self, kind: Kind, context: Context, prove: Reducer, close: Closer, steps: list[Step]
    ) -> None:
        super().__init__(context, prove, steps)
        self.kind, self.close, self.layers = kind, close, 0
        self.mixed: list[Sort] = []  # the laws on each set are mixed once on the way to a leaf

    def peel(self, whole: Term, points: Points = ()) -> Plan | None:
        self.layers += 1
        if self.layers > MAX_LAYERS:
            return None
        gap = self.spread(whole)
        parts = [part for part in self.parts(gap) if self.is_open(part.term, part.sign)]
        means = [part for part in parts if is_mean(part.term)]
        for part in means:
            if (at := _only_point(part.term.args[0])) is not None:
                equal = partial(use, axiom("sum_delta", at.sort), part.term.args[1], at)
                return self.at_one(gap, part, [(part.term.args[1](at), [equal])], (at, *points))
        outer = sorted((part for part in parts if is_extreme(part.term)), key=lambda x: not x.is_lossless)
        for part in outer:
            if part.is_lossless:
                return (self.in_each_case if cases(part.term) else self.at_any_point)(gap, part, points)
            if options := list(self.options(part.term, points)):
                return self.at_one(gap, part, options, points)
        eager = chain(self.recursive(gap, parts), self.norms(gap, points), self.soft(parts, means))
        for part, option in islice(eager, 1) if self.steps else self.soft(parts, means):
            if (plan := self.at_one(gap, part, [option], points)) is not None:
                return plan
        before = list(self.mixed)
        for nu, group in self.groups(means, outer, gap):
            if (plan := self.under(gap, nu, group, points)) is not None:
                self.mixed = before
                return plan
        bounded = (self.at_one(gap, part, [option], points) for part, option in self.bounds(gap, parts))
        goal = compare(self.kind, gap)
        return (
            self.close(goal, gap, self) or next(filter(None, bounded), None) or self.prove(goal, self.context)
        )

    def in_each_case(self, gap: Term, part: Part, points: Points) -> Plan | None:
        goal, plans = compare(self.kind, gap), {}
        for value in cases(part.term):
            if (plan := self.peel(part.at(gap, value), points)) is None:
                return None
            plans[value] = plan

        def case(value: Term) -> Theorem:
            margin = part.margin(value)
            return suppose(margin >= 0, lambda h: arith(goal, plans[value](), part.weighted(margin, h)))

        return lambda: arith(goal, *map(case, plans))

    def at_any_point(self, gap: Term, part: Part, points: Points) -> Plan | None:
        [f] = part.term.args
        x, best = eigenvariable(f.sort.axes[0], gap, self.context), argmax(f)
        if (plan := self.peel(part.at(gap, f(x)), (x, *points))) is None:
            return None
        attained = partial(_gained, part, f(best), [partial(below_maximum, f, best)])
        return partial(together, compare(self.kind, gap), lambda: use(generalise(plan(), x), best), attained)

    def options(self, extreme: App, points: Points) -> Iterator[Option]:
        """Those of an extreme on the large side."""
        yield from ((value, ()) for value in cases(extreme))
        for f in () if cases(extreme) else extreme.args:
            fixed = sorted((x for x in self.context.fixed if points and x not in f.free), key=digest)
            at_hand = ([x for x in some if x.sort == f.sort.axes[0]] for some in (points, fixed))
            found = next(filter(None, at_hand), [])[:2]
            yield from ((f(x), [partial(below_maximum, f, x)]) for x in found)
            inside = self.parts(self.spread(f(x := eigenvariable(f.sort.axes[0], f, self.context))))
            for nu in (t.args[0] for t, *_ in inside if not found and is_mean(t) and x not in t.free):
                if nu.sort == f.sort and may_cite(BELOW_MAXIMUM):
                    plan = by_premises(law(BELOW_MAXIMUM, nu, f, sorts=(f.sort.axes,)), self.briefly)
                    yield from [(expect(nu, f), [plan])] if plan else []

    def recursive(self, gap: Term, parts: list[Part]) -> Iterator[tuple[Part, Option]]:
        """An element that a hypothesis bounds by the one that the induction hypothesis speaks of."""
        held = {t for fact in self.context.supposed for t in reads(tidied(fact.formula))}
        for part in (x for x in parts if reads(x.term) and isinstance(x.term.head, Var)):
            own, points = {t for t in held if t.head is part.term.head}, list(part.term.args)
            for known, fact in self._instances(points, self.context) if own - set(reads(part.term)) else ():
                value = from_polynomial(surface(part.term - part.sign * tidied(known)))
                is_apt = {t for t in reads(value) if t.head is part.term.head} == own
                if is_apt and (plan := by_premises(fact, self.briefly)):
                    yield part, (value, [plan])

    def soft(self, parts: list[Part], means: list[Part]) -> Iterator[tuple[Part, Option]]:
        """The logarithm of a sum of exponentials is at least a mean with its entropy."""
        for part, mean in product((x for x in parts if x.term.head is LOG and x.sign > 0), means):
            nu, x = mean.term.args[0], Var("~inside", mean.term.args[0].sort.axes[0])
            match part.term.args[0], mean.term.args[1](x):
                case App(Primitive("sum", over), (f,)), App(head, (mass,)) if over == x.sort and head is LOG:
                    if mass is nu(x) and word_of(f(x)) == "exp" and may_cite(GIBBS):
                        g = abstract([x], arguments(f(x))[0])
                        if plan := by_premises(law(GIBBS, g, nu, sorts=(over,)), self.briefly):
                            yield part, (expect(nu, g) - mean.term, [plan])

    def norms(self, gap: Term, points: Points) -> Iterator[tuple[Part, Option]]:
        """A norm on the large side is at least a value inside it, if that cancels terms of the gap."""
        own = {fingerprint(from_polynomial({m: c})) for m, c in surface(gap).items()}
        for part in (x for x in self.parts(gap) if x.sign > 0 and word_of(x.term) in ("abs", "sup_norm")):
            [f] = part.term.args
            for at in product(*([x for x in points if x.sort == axis] for axis in f.sort.axes)):
                for value in (self.spread(f(*at)), self.spread(-f(*at))) if may_cite(BELOW_NORM) else ():
                    terms = surface(-part.weight * value).items()
                    if any(fingerprint(from_polynomial({m: c})) in own for m, c in terms):
                        laws = [law(BELOW_NORM, f, *at, sorts=(f.sort.axes,)).derive] if at else []
                        yield part, (value, laws)

    def at_one(self, gap: Term, part: Part, options: list[Option], points: Points) -> Plan | None:
        rest = part.at(gap, Num(0)).free  # a case is likeliest to serve if it has the same variables
        for value, laws in sorted(options, key=lambda x: -len(x[0].free & rest) / (1 + len(x[0].free))):
            if (plan := self.peel(part.at(gap, value), points)) is not None:
                return partial(together, compare(self.kind, gap), plan, partial(_gained, part, value, laws))
        return None

    def groups(self, means: list[Part], outer: list[Part], gap: Term) -> Iterator[tuple[Term, list[Part]]]:
        """Each law, with the means that are to be taken point by point under it."""
        for nu in {normal(part.term.args[0]): part.term.args[0] for part in means}.values():
            group = [part for part in means if is_equal(part.term.args[0], nu)]
            is_alone = sum(part.term.args[0].sort == nu.sort for part in means) == 1 and bool(recursions(nu))
            if len(group) > 1 or is_alone or any(part.term.args[0].sort == nu.sort for part in outer):
                yield nu, group
                return
        for one, other in sorted(_opposed(means), key=lambda pair: -self.mentions(pair[1].term, gap)):
            (p, f), g = one.term.args, other.term.args[1]
            if not is_equal(f, g) and p.sort not in self.mixed and isinstance(mixed := expect(p, g), App):
                self.mixed.append(p.sort)
                yield p, [one, other._replace(term=mixed)]
                self.mixed.pop()

    def mentions(self, mean: App, gap: Term) -> int:
        """How many facts and norms speak of the function of a mean. That one is kept under both laws."""
        own = {t.args[:2] for t in subterms(mean.args[1]) if name_of(t.head) == "@recurse"}
        stated = (fact for fact in self.context.clauses if fact not in self.context.supposed)
        facts = [fact.formula for fact in stated if word_of(fact.formula) == "le"]
        norms = [*facts, *(t for t in subterms(gap) if name_of(t.head) in NORMS)]
        free = mean.args[1].free.difference(self.context.naturals)
        return sum(free <= t.free and own <= {u.args[:2] for u in subterms(t)} for t in norms)

    def under(self, gap: Term, nu: Term, group: list[Part], points: Points) -> Plan | None:
        if (is_law := self.is_law(nu)) is None:
            return None
        x = eigenvariable(nu.sort.axes[0], gap, self.context)
        inside = joined(ADD, [part.factor * part.term.args[1](x) for part in group], Num(0))
        rest = gap - joined(ADD, [part.factor * part.term for part in group], Num(0))
        if (plan := self.peel(inside + rest, (x, *points))) is None:
            return None
        rule, g = MEANS[self.kind], abstract([x], inside)
        return lambda: use(rule(nu.sort.axes), nu, g, rest, generalise(plan(), x), is_law())

    def bounds(self, gap: Term, parts: list[Part]) -> Iterator[tuple[Part, Option]]:
        """The bounds that may lose something: by the distance of two laws, and by Jensen's inequality."""
        for one, other in _opposed([part for part in parts if is_mean(part.term)]):
            (p, f), (q, g) = one.term.args, other.term.args
            if one.sign > 0 and is_equal(f, g) and may_cite(DISTANCE):
                yield from ((one, (other.term, [plan])) for plan in self.by_maps(p, q, f))
                options = self.distances(p, q, f, gap, parts)
                yield from ((one, (other.term - bound, plans)) for bound, plans in options)
        yield from self.through_maps([part for part in parts if is_mean(part.term)])
        for part in (part for part in parts if part.term.head is LOG and part.sign > 0):
            if (
                is_mean(inner := self.spread(part.term.args[0]))
                and isinstance(inner, App)
                and may_cite(JENSEN)
            ):
                nu, x = inner.args[0], eigenvariable(inner.args[0].sort.axes[0], gap, self.context)
                if isinstance(power := inner.args[1](x), App) and power.head is EXP:
                    g = abstract([x], power.args[0])
                    if plan := by_premises(law(JENSEN, nu, g, 1, sorts=(nu.sort.axes,)), self.briefly):
                        yield part, (expect(nu, g), [plan])

    def through_maps(self, means: list[Part]) -> Iterator[tuple[Part, Option]]:
        """A mean over another set is near one through a map, if a hypothesis measures the image of a law."""
        said = [fact.formula for fact in self.context.clauses if word_of(fact.formula) == "le"]
        if not (may_cite(THROUGH) and any(word_of(arguments(t)[0]) == "tv" for t in said)):
            return
        for part, other in permutations(means, 2):
            (q, g), p = part.term.args, other.term.args[0]
            read = (
                t for formula in said for t in subterms(formula) if p.sort != q.sort and t.head is head_of(g)
            )
            for t in read:
                at = [x for x in movable(t) if x.sort == p.sort.axes[0]]
                if len(at) == 1 and t.args[-1].sort == q.sort.axes[0] and is_equal(t.head(*t.args[:-1]), g):
                    phi = abstract(at, t.args[-1])
                    rule = law(THROUGH, p, phi, q, g, sorts=(*p.sort.axes, *q.sort.axes))
                    if not movable(phi) and (plan := by_premises(rule, self.briefly)):
                        lifted = expect(p, abstract(at, g(phi(*at))))
                        yield part, (lifted - part.sign * arguments(rule.formula)[1], [plan])
                        break

    def by_maps(self, p: Term, q: Term, f: Term) -> Iterator[Plan]:
        """That two laws give f one mean, as a map of the hypotheses permutes or lumps the points."""
        [over] = p.sort.axes
        maps = (x for x in self.context.fixed if x.sort.axes == (over,) and x.sort.result.is_finite)
        for phi in sorted(maps, key=digest):
            rules = [law("lumped_means", p, q, f, phi, sorts=(over, phi.sort.result))]
            if phi.sort.result == over:
                both = product(("mirrored_means", "permuted_means"), ((p, q), (q, p)))
                rules += [law(name, *laws, f, phi, sorts=(over,)) for name, laws in both]
            for rule in rules:
                if all(map(self.briefly, rule.premises[:-1])):
                    yield from filter(None, [by_premises(rule, partial(self.prove, context=self.context))])

    def distances(self, p: Term, q: Term, f: Term, gap: Term, parts: list[Part]) -> Iterator[Option]:
        """Bounds on E(q, f) - E(p, f). The span of f stays if the gap has it, or else bounded by a weight."""
        laws = {x for x in p.free | q.free if x.sort.parts}

        def measures(t: Term) -> bool:
            return any(name_of(u.head) == "abs" and laws <= u.free for u in subterms(t))

        formulas = [t for t in (gap, *(fact.formula for fact in self.context.clauses)) if measures(t)]
        near = formulas and by_premises(law(DISTANCE, p, q, f, sorts=(p.sort.axes,)), self.briefly)
        if not near:
            return
        if any(is_same(t, span(f)) for t in subterms(gap)):
            self.hold(span(f))
        else:
            heads = {t.head for formula in formulas for t in subterms(formula)}
            for part in (x for x in parts if x.sign > 0 and x.term.head in heads and not depth(x.term)):
                if measures(part.term) or isinstance(part.term.head, Var):
                    for c in (part.weight, 2 * part.weight):
                        rule = law("mul_monotone", span(f), c, tv(p, q))
                        if plan := by_premises(rule, partial(self.prove, context=self.context)):
                            yield tv(p, q) * c, [near, plan]
        for c in (arguments(t)[1] for t in formulas if word_of(t) == "le" and not movable(arguments(t)[1])):
            if plan := by_premises(law(NEAR, p, q, f, c, sorts=(p.sort.axes,)), self.briefly):
                yield c * span(f), [plan]
        yield tv(p, q) * span(f), [near]


def _averaged(goal: Term, context: Context, prove: Reducer) -> Term:
    return with_means(goal, lambda nu: prove(is_distribution(nu), context, briefly=True))


def is_layered(goal: Term, context: Context, prove: Reducer) -> bool:
    """Whether there is a step to write out, or more layers than the search takes in its stride."""
    return depth(_averaged(goal, context, prove)) > 1 or bool(unrolled(goal, context, prove)[1])


def _stripped(goal: App, context: Context, prove: Reducer, close: Closer, steps: list[Step]) -> Plan | None:
    (low, high), name, plans = goal.args, name_of(goal.head), []
    for gap in (high - low, low - high)[: 1 + (name == "eq")]:
        peeler = _Peeler(">" if name == "lt" else ">=", context, prove, close, steps)
        if (plan := peeler.peel(gap, tuple(arbitrary(goal, context)))) is None:
            return None
        plans.append(plan)
    return partial(together, goal, *plans)


def by_peeling(goal: Term, context: Context, prove: Reducer, close: Closer | None) -> Plan | None:
    """Write out one step of each recursion. With `close`, strip the layers too."""
    inner, trace = unrolled(goal, context, prove)
    if (
        close
        and isinstance(inner, App)
        and depth(_averaged(inner, context, prove))
        and not extremes.has_extreme(inner)
    ):
        plan = _stripped(inner, context, prove, close, [step for _, step in trace])
    else:
        plan = prove(inner, context) if trace else None
    return plan and partial(rolled, trace, plan)
