"""The means and maxima of a problem, and what is known point by point of the functions inside them.

A mean or a maximum of f exceeds that of g by at most the largest value of f - g. That is all there is to the
monotonicity and the contraction of an operator that is built from them, however it was written.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import Literal, NamedTuple

from fqi_verify.inspection import word_of
from fqi_verify.kernel import (
    ADD,
    EXP,
    MUL,
    REAL,
    App,
    Num,
    Primitive,
    Term,
    Theorem,
    Var,
    abstract,
    discharge,
    from_polynomial,
    joined,
    normal,
    operands,
    polynomial,
    substitute,
)
from fqi_verify.language.definitions import difference, expect, is_distribution, l1, largest
from fqi_verify.prover.auto.comparisons.sampling import is_scalar
from fqi_verify.prover.auto.comparisons.signs import Host, anything
from fqi_verify.prover.auto.knowledge.context import Context
from fqi_verify.prover.auto.knowledge.facts import Fact, Plan, clauses, law, named, relation
from fqi_verify.prover.auto.knowledge.laws import common_factor, laws, steps_of, subject
from fqi_verify.prover.auto.knowledge.variants import without_absolute_value
from fqi_verify.prover.auto.terms.likeness import surface
from fqi_verify.prover.auto.terms.products import expand, hole, movable
from fqi_verify.prover.auto.terms.words import bulky, elements, opened, subterms
from fqi_verify.prover.tactics import arith, for_all, use
from fqi_verify.prover.theory.maxima import largest_le, le_largest

MAX_UNROLLED = 3  # steps of recursions


class Aggregate(NamedTuple):
    """A number that is made from all values of `f`. It is `plain` if f is that number everywhere."""

    kind: Literal["mean", "max", "soft", "plain"]
    value: Term
    f: Term
    weights: Term | None = None
    is_mean: Plan | None = None  # that the weights are a distribution

    def may_exceed(self, other: Aggregate) -> bool:
        """Whether `excess` applies."""
        kinds = self.kind, other.kind
        if self is other or self.f.sort != other.f.sort or kinds == ("plain", "plain"):
            return False
        if "soft" in kinds:
            return self.kind == other.kind
        return "plain" in kinds or other.kind == "max" or self.weights is other.weights

    @property
    def body(self) -> Term:
        return self.f(*generic(self.f))


def generic(f: Term) -> list[Var]:
    """The point at which functions are compared: the first hole of each sort."""
    return [hole(sort, ()) for sort in f.sort.axes]


def holes(t: Term) -> tuple[Var, ...]:
    return tuple(x for x in movable(t) if x.name[0] == "?")


def _renaming(variables: Iterable[Var]) -> dict[Var, Term] | None:
    """To the generic point, unless two of the variables have one sort, or one is a number."""
    names: dict[Var, Term] = {x: hole(x.sort, ()) for x in variables}
    return names if len(set(names.values())) == len(names) and all(x.sort.is_finite for x in names) else None


def top_of(f: Term) -> Term:
    return largest(f) if f.sort.axes else f


def below_top(f: Term, at: Sequence[Term]) -> Theorem:
    """|- f(at) <= top_of(f)"""
    return use(le_largest(f.sort.axes), f, *at) if at else arith(f <= f)


def excess(high: Aggregate, low: Aggregate, gap: Term) -> Fact:
    """high <= low + max(gap), where the gap is the difference of their bodies, as a function."""
    axes, most = high.f.sort.axes, top_of(gap)
    formula = high.value <= low.value + most

    def derive() -> Theorem:
        at = [Var(f"~inner{n}", sort) for n, sort in enumerate(axes)]
        own = dict(zip(generic(high.f), at, strict=True))
        facts = [below_top(gap, [own.get(x, x) for x in generic(gap)])]
        if high.kind == "soft":
            each = for_all(at, arith(high.f(*at) <= low.f(*at) + most, *facts))
            return use(named("logsumexp_dominated")(axes), high.f, low.f, most, each)
        if low.kind == "max":
            facts.append(below_top(low.f, at))
        g = abstract(at, int(high.kind != "plain") * high.f(*at) - int(low.kind == "mean") * low.f(*at))
        bound = most + int(low.kind != "mean") * low.value - int(high.kind == "plain") * high.value
        each = for_all(at, arith(g(*at) <= bound, *facts))
        mean = high if high.kind == "mean" else low
        if mean.weights is not None and mean.is_mean is not None:
            return use(named("expect_le")(axes), mean.weights, g, bound, mean.is_mean(), each)
        if high.kind == "max":
            return use(largest_le(axes), g, bound, each)
        return use(each, *map(anything, axes))

    return Fact(formula, derive, holes(formula))


def _nested(t: Term, name: str) -> tuple[list[Var], Term]:
    """The variables and the body of some maxima, or some sums, one inside another."""
    at: list[Var] = []
    while isinstance(t, App) and isinstance(t.head, Primitive) and t.head.name == name:
        at.append(Var(f"~inner{len(at)}", t.head.over))
        t = t.args[0](at[-1])
    return at, t


def _sides(goal: Term) -> Iterator[Term]:
    """A side of a goal about one point that is a multiple of a function, as a weighted bound is."""
    names = _renaming(x for x in elements(goal) if isinstance(x, Var))
    match goal:
        case App(Primitive("le" | "lt" | "eq"), (low, high)) if names:
            for side in (low, high):
                parts = {m: c for m, c in polynomial(substitute(side, names)).items() if any(map(holes, m))}
                if len(parts) == 1 and any(is_scalar(atom) for m in parts for atom in m):
                    yield from (sign * from_polynomial(parts) for sign in (1, -1))


class Survey:
    """The facts that are comparisons at the generic point, and the aggregates in them and in a goal."""

    def __init__(self, goal: Term, context: Context, host: Host) -> None:
        self.context, self.host = context, host
        self.facts: dict[tuple[Term, ...], Fact] = {}
        self.aggregates: dict[Term, Aggregate] = {}
        self.peaks: dict[Term, Term] = {}  # the function of each maximum that has no hole
        self._seen: set[Term] = set()
        self._unrolled: set[Term] = set()
        self._walk(goal)
        read = (t for t in subterms(goal) if isinstance(t.head, Var) and t.args[0].sort == REAL)
        self._indices = [t.args[0] for t in read if t.head in context.fixed and t.head.sort.parts[0] == REAL]
        self._indices = [i for i in self._indices if not movable(i) and i.free <= context.naturals.keys()]
        for fact in context.clauses if self.aggregates or self.peaks else ():
            self._take(fact)
        self.sides = list(_sides(goal))
        means = [found for found in self.aggregates.values() if found.weights is not None]
        for found, side in product({found.weights: found for found in means}.values(), self.sides):
            if set(holes(side)) == set(at := generic(found.f)) and found.weights is not None:
                value = expect(found.weights, f := abstract(at, side))
                self.aggregates.setdefault(normal(value), found._replace(value=value, f=f))
        for found, other in product(means, dict.fromkeys(found.weights for found in means)):
            if found.weights is not None and other is not None and other.sort == found.weights.sort:
                self._take_shift(found.f, found.weights, other)

    def _take_shift(self, f: Term, weights: Term, other: Term) -> None:
        """A mean moves little with its weights."""
        distance = normal(l1(difference(weights, other)))
        for fact in list(self.facts.values()) if weights is not other else ():
            said = relation(fact.formula)
            slope = polynomial(said.gap).get((distance,), 0) if said else 0
            if said and slope < 0 and not movable(bound := normal((distance - said.gap / slope) / 2)):
                rule = law("expect_difference_le", weights, other, f, bound, sorts=(f.sort.axes,))
                self._take(replace(rule, variables=holes(rule.formula)))

    def _take(self, fact: Fact) -> None:
        said = None if bulky(fact.formula) else relation(fact.formula)
        if said is None or said.kind == "!=":
            return
        if numbers := [x for x in fact.needed if x.sort == REAL]:
            others = tuple(x for x in fact.variables if x not in numbers)
            for i in dict.fromkeys(normal(i - back) for i in self._indices for back in (0, 1)):
                self._take_if(fact.instance(dict.fromkeys(numbers, i), others))
            return
        conditions = [t for t in fact.premises if holes(t) and relation(t) is not None]
        if conditions and fact.role != "law":
            self._take_mean(fact, conditions[0])
        elif (names := _renaming(fact.needed)) is not None:
            fact = fact.instance(names, tuple(x for x in names.values() if isinstance(x, Var)))
            if (key := (normal(fact.formula), *fact.premises)) not in self.facts:
                self.facts[key] = fact
                self._walk(fact.formula)
                for form in without_absolute_value(fact):
                    self.facts.setdefault((normal(form.formula), *form.premises), form)

    def _take_if(self, fact: Fact) -> None:
        plain = (t for t in fact.premises if not movable(t))
        if all(self.host.establish(t, self.context, 0) for t in plain):
            self._take(fact)

    def _take_mean(self, fact: Fact, condition: Term) -> None:
        """What holds wherever a weight is positive holds of the mean."""
        match condition, fact.formula:
            case App(Primitive("lt"), (Num(zero), App(_, (*_, Var() as x)) as w)), App(
                Primitive("le"), (low, high)
            ) if not zero and x in fact.variables:
                parts = [from_polynomial({m: c}) for m, c in surface(high - low).items()]
            case _:
                return
        g, c = (joined(ADD, [t for t in parts if (x in t.free) == has], Num(0)) for has in (True, False))
        rule = law("_mean_nonnegative_on_support", abstract([x], w), abstract([x], g), c, sorts=((x.sort,),))
        *own, everywhere = rule.premises
        others = tuple(t for t in fact.premises if t is not condition)
        if any(x in t.free for t in others):
            return

        def derive() -> Theorem:
            each = for_all([x], discharge(fact.theorem, condition))
            return use(discharge(rule.theorem, everywhere), each)

        self._take(
            Fact(rule.formula, derive, tuple(y for y in fact.variables if y is not x), (*others, *own))
        )

    def _take_all(self, facts: Iterable[Fact]) -> None:
        for fact in facts:
            self._take(fact)

    def _walk(self, t: Term) -> None:
        if t in self._seen or not isinstance(t, App) or t.sort.parts or t.sort.is_finite or is_scalar(t):
            return None
        self._seen.add(t)
        if (body := opened(t)) is not None:
            return self._walk(body)
        match t:
            case App(Primitive("max" | "sum"), _) | App(Primitive("log"), (App(Primitive("sum"), _),)):
                self._aggregate(t)
            case App(Primitive("forall" | "choose" | "range_sum"), _):
                pass
            case App(Primitive(), arguments):
                for argument in arguments:
                    self._walk(argument)
            case App(Var("@recurse") as symbol, arguments) if len(self._unrolled) < MAX_UNROLLED:
                if not movable(whole := symbol(*arguments[:3])) and (steps := steps_of(whole)):
                    self._unrolled.add(whole)
                    for fact in steps:
                        self._take_if(fact)
            case App(Var(), _) if (fixed_point := subject(normal(t))) is not None:
                self._take_all(laws(fixed_point))
        return None

    def _aggregate(self, t: App) -> None:
        named_points = [x for x in elements(t) if isinstance(x, Var)]
        if named_points and (names := _renaming([*named_points, *movable(t)])) is not None:
            self._walk(substitute(t, names))
            return
        name = "max" if word_of(t) == "max" else "sum"
        at, body = _nested(t.args[0] if t.head is Primitive("log") else t, name)
        if (names := _renaming(at)) is None:
            return
        if name == "max" and not movable(t):
            self.peaks.setdefault(normal(t), normal(abstract(at, body)))
            self._walk(substitute(body, names))
            return
        for found in self._readings(t, name, at, body):
            if normal(t) not in self.aggregates and set(movable(found.f)).isdisjoint(names.values()):
                self.aggregates[normal(t)] = found
                self._walk(found.body)
                self._take_all(_laws(found))

    def _readings(self, t: App, name: str, at: list[Var], body: Term) -> Iterator[Aggregate]:
        if name == "max":
            yield Aggregate("max", t, abstract(at, body))
        elif t.head is Primitive("log"):
            if isinstance(body, App) and body.head is EXP:
                yield Aggregate("soft", t, abstract(at, body.args[0]))
        else:
            factors = operands(MUL, body)
            for n, w in enumerate(factors):
                g = joined(MUL, factors[:n] + factors[n + 1 :], Num(1))
                if w.free.issuperset(at) and not g.free.isdisjoint(at) and len(expand(w)) <= 2:
                    weights = abstract(at, w)
                    if (plan := self.host.establish(is_distribution(weights), self.context, 0)) is not None:
                        yield Aggregate("mean", t, abstract(at, g), normal(weights), plan)
                        return


def _laws(found: Aggregate) -> Iterator[Fact]:
    """A soft maximum is nearly the maximum, and a factor that is not negative leaves a maximum."""
    sorts = (found.f.sort.axes,)
    facts = []
    if found.kind == "soft":
        facts.append(law("log_sum_exp", found.f, sorts=sorts))
    elif found.kind == "max" and (split := common_factor(normal(found.body))) and is_scalar(split[0]):
        facts.append(law("largest_affine", abstract(generic(found.f), split[1]), split[0], 0, sorts=sorts))
    for fact in facts:
        yield from clauses(replace(fact, variables=holes(fact.formula)))
