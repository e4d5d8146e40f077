"""The means and maxima of a problem, and what is known point by point of the functions inside them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice, product

from fqi_verify.inspection import arguments, word_of
from fqi_verify.kernel import (
    ADD,
    EXP,
    ITE,
    LOG,
    MUL,
    REAL,
    App,
    Num,
    Primitive,
    Sort,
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
from fqi_verify.language.meanings.definitions import difference, expect, is_distribution, l1
from fqi_verify.prover.auto.comparisons.parameters import split
from fqi_verify.prover.auto.comparisons.quotients import cancelled
from fqi_verify.prover.auto.comparisons.sampling import is_scalar
from fqi_verify.prover.auto.comparisons.signs import Host
from fqi_verify.prover.auto.knowledge.context import Context
from fqi_verify.prover.auto.knowledge.facts import Fact, clauses, law, relation
from fqi_verify.prover.auto.knowledge.laws import laws, steps_of, subject, unfoldings
from fqi_verify.prover.auto.knowledge.variants import without_absolute_value
from fqi_verify.prover.auto.peaks.aggregates import Aggregate, generic, holes
from fqi_verify.prover.auto.peaks.relatives import component_means, relations
from fqi_verify.prover.auto.terms.likeness import surface
from fqi_verify.prover.auto.terms.products import Product, expand, hole, movable
from fqi_verify.prover.auto.terms.words import bulky, elements, opened, subterms
from fqi_verify.prover.tactics import for_all, use
from fqi_verify.prover.theory import automation

MAX_UNROLLED = 5  # steps of recursions
MAX_MERGED = 3  # sums of means, one inside another


def _renaming(variables: Iterable[Var]) -> dict[Var, Term] | None:
    """To the generic point, unless two of the variables have one sort, or one is a number."""
    names: dict[Var, Term] = {x: hole(x.sort, ()) for x in variables}
    return names if len(set(names.values())) == len(names) and all(x.sort.is_finite for x in names) else None


def _generalising(t: Term) -> dict[Var, Term] | None:
    """The same for the elements that a term names, and its holes."""
    return _renaming([*(x for x in elements(t) if isinstance(x, Var)), *movable(t)])


def _nested(t: Term, name: str) -> tuple[list[Var], Term]:
    """The variables and the body of some maxima, or some sums, one inside another."""
    at: list[Var] = []
    while isinstance(t, App) and isinstance(t.head, Primitive) and t.head.name == name:
        at.append(Var(f"~inner{len(at)}", t.head.over))
        t = t.args[0](at[-1])
    return at, t


def _indices(formula: Term, context: Context) -> list[Term]:
    """Those at which it reads the sequences that hypotheses speak of."""
    reads = (t for t in subterms(formula) if t.head in context.fixed and t.args[0].sort == REAL)
    return [i for t in reads if not movable(i := t.args[0]) and i.free <= context.naturals.keys()]


def _sides(goal: Term) -> Iterator[Term]:
    """A side of a goal about one point that is a multiple of a function, as a weighted bound is."""
    names = _generalising(goal)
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
        self.aggregates: dict[tuple[Term, Sort], Aggregate] = {}
        self.peaks: dict[Term, Term] = {}  # the function of each maximum that has no hole
        self.functions: dict[Term, None] = {}  # the variables and symbols, at the generic point
        self._seen: set[Term] = set()
        self._unrolled: set[Term] = set()
        self._indices = _indices(goal, context)
        if not any(i.free for i in self._indices):
            stated = (
                fact.formula
                for fact in context.clauses
                if fact.role == "hypothesis" and not bulky(fact.formula)
            )
            self._indices += islice(
                dict.fromkeys(i for t in stated for i in _indices(t, context) if i.free), 1
            )
        self._walk(goal)
        for fact in context.clauses if self.aggregates or self.peaks else ():
            self._take(fact)
        self.sides = list(_sides(goal))
        means = [found for found in self.aggregates.values() if found.kind == "mean"]
        for found, side in product({found.weights: found for found in means}.values(), self.sides):
            if set(holes(side)) == set(at := generic(found.f)) and found.weights is not None:
                value = expect(found.weights, f := abstract(at, side))
                self.aggregates.setdefault((normal(value), f.sort), found._replace(value=value, f=f))
        match goal:
            case App(Primitive("le" | "lt" | "eq"), (low, high)):
                self._merge(substitute(high - low, _generalising(goal) or {}), MAX_MERGED)
        for found, other in product(means, dict.fromkeys(found.weights for found in means)):
            if found.weights is not None and other is not None and other.sort == found.weights.sort:
                self._take_shift(found.f, found.weights, other)
        assumed = [fact for fact in self.facts.values() if fact.role == "hypothesis" and not fact.premises]
        for w, fact in product(dict.fromkeys(found.weights for found in means), assumed):
            if w is not None and not movable(w) and set(holes(fact.formula)) == set(generic(w)):
                self._take_averaged(w, fact)

    def _merge(self, t: Term, depth: int) -> None:
        """The terms that are means with the same weights, or are equal to such, make one mean."""
        groups: dict[Term | None, list[tuple[Term, Aggregate]]] = {}
        for p, c in expand(t).items():
            core, scalars = split(p, frozenset(x for x in t.free if x.sort == REAL))
            if (found := self._means.get(core)) is not None:
                groups.setdefault(found.weights, []).append((joined(MUL, [Num(c), *scalars], Num(1)), found))
        for weights, group in groups.items():
            if weights is not None and len({found.value for _, found in group}) > 1 and depth:
                at, first = generic(group[0][1].f), group[0][0]
                body = joined(ADD, [cancelled(c / first) * found.f(*at) for c, found in group], Num(0))
                for f in (abstract(at, body), abstract(at, -body)):
                    value = expect(weights, f)
                    self.aggregates.setdefault(
                        (normal(value), f.sort), group[0][1]._replace(value=value, f=f)
                    )
                self._merge(body, depth - 1)

    @cached_property
    def _means(self) -> dict[Product, Aggregate]:
        """Each mean that is one product, or that an equation makes one."""
        equations = (said for fact in self.facts.values() if (said := relation(fact.formula)))
        gaps = [Num(0), *(sign * said.gap for said in equations if said.kind == "==" for sign in (1, -1))]
        return {
            p: found
            for found in self.aggregates.values()
            if found.kind == "mean"
            for gap in gaps
            if len(terms := expand(found.value + gap)) == 1
            for p, c in terms.items()
            if c == 1
        }

    def _take_shift(self, f: Term, weights: Term, other: Term) -> None:
        """A mean moves little with its weights."""
        distance = normal(l1(difference(weights, other)))
        for fact in list(self.facts.values()) if weights is not other else ():
            said = relation(fact.formula)
            slope = polynomial(said.gap).get((distance,), 0) if said else 0
            if said and slope < 0 and not movable(bound := normal((distance - said.gap / slope) / 2)):
                rule = law("expect_difference_le", weights, other, f, bound, sorts=(f.sort.axes,))
                self._take(replace(rule, variables=holes(rule.formula)))

    def _take_averaged(self, weights: Term, fact: Fact) -> None:
        """What is assumed at every point holds of the mean, however many terms it has."""
        if (said := relation(fact.formula)) is not None and said.kind == ">=":
            inside = from_polynomial({m: c for m, c in polynomial(said.gap).items() if any(map(holes, m))})
            g, c = abstract(generic(weights), inside), normal(inside - said.gap)
            rule = law("le_expect", weights, g, c, sorts=(weights.sort.axes,))
            if len(expand(inside)) > 1:
                self.facts.setdefault((normal(rule.formula), *rule.premises), rule)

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
        if (body := opened(t.args[0]) if t.head is LOG else None) is not None:
            return self._walk(LOG(body))
        if (body := opened(t)) is not None:
            return self._walk(body)
        if isinstance(t.head, Var) and holes(general := substitute(t, _generalising(t) or {})):
            self.functions[general] = None
        match t:
            case App(Primitive("max" | "sum"), _) | App(Primitive("log"), (App(Primitive("sum"), _),)):
                self._aggregate(t)
            case App(Primitive("range_sum"), _) if not movable(t) and len(self._unrolled) < MAX_UNROLLED:
                self._unroll(t, [fact for p in expand(t) for fact in unfoldings(p) if fact.cost < 1])
            case App(Primitive("forall" | "choose" | "range_sum"), _):
                pass
            case App(Primitive(), parts):
                for argument in parts:
                    self._walk(argument)
                if t.head is ITE and holes(t):
                    self._take_all(_of_choice(parts[0]))
            case App(Var("@recurse") as symbol, parts) if len(self._unrolled) < MAX_UNROLLED:
                if not movable(whole := symbol(*parts[:3])):
                    self._unroll(whole, steps_of(whole))
            case App(Var(), _) if (fixed_point := subject(normal(t))) is not None:
                self._take_all(laws(fixed_point))
        return None

    def _unroll(self, t: Term, steps: Sequence[Fact]) -> None:
        if steps and normal(t) not in self._unrolled:
            self._unrolled.add(normal(t))
            for fact in steps:
                self._take_if(fact)

    def _aggregate(self, t: App) -> None:
        if (general := substitute(t, _generalising(t) or {})) is not t:
            self._walk(general)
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
            key = normal(t), found.f.sort
            if key not in self.aggregates and set(movable(found.f)).isdisjoint(names.values()):
                self.aggregates[key] = found
                self._walk(found.body)
                self._take_all(relations(found))
                for mean in component_means(found):
                    self._walk(mean)

    def _readings(self, t: App, name: str, at: list[Var], body: Term) -> Iterator[Aggregate]:
        if name == "max":
            yield Aggregate("max", t, abstract(at, body))
            return
        is_soft = t.head is Primitive("log")
        if is_soft and isinstance(body, App) and body.head is EXP:
            yield Aggregate("soft", t, abstract(at, body.args[0]))
        factors = operands(MUL, body)
        splits = [arguments(body)] if len(factors) > 2 else []
        splits += [(w, joined(MUL, factors[:n] + factors[n + 1 :], Num(1))) for n, w in enumerate(factors)]
        for w, g in splits:
            if w.free.issuperset(at) and not g.free.isdisjoint(at) and len(expand(w)) <= 4:
                weights = abstract(at, w)
                if (plan := self.host.establish(is_distribution(weights), self.context, 0)) is None:
                    continue
                if not is_soft:
                    yield Aggregate("mean", t, abstract(at, g), normal(weights), plan)
                elif isinstance(g, App) and g.head is EXP:
                    yield Aggregate("soft", t, abstract(at, g.args[0]), normal(weights), plan)
                return


def _of_choice(condition: Term) -> Iterator[Fact]:
    """The larger of two numbers is at least each."""
    if (said := relation(condition)) is not None and said.kind == ">=":
        fact = law(automation.indicator_of_sign, said.gap)
        yield from clauses(replace(fact, variables=holes(fact.formula)))
