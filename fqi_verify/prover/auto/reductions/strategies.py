"""Ways to reduce one comparison to others."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial
from itertools import chain, product
from typing import Protocol

from fqi_verify.inspection import name_of, replaced, word_of
from fqi_verify.kernel import (
    ADD,
    AND,
    LOG,
    MUL,
    NAT,
    REAL,
    App,
    Num,
    Primitive,
    Sort,
    Term,
    Theorem,
    Var,
    abstract,
    bind,
    conjunction,
    discharge,
    from_polynomial,
    joined,
    lam,
    normal,
    polynomial,
    substitute,
)
from fqi_verify.language.meanings.definitions import all_below, expect, is_distribution, variance
from fqi_verify.language.meanings.symbols import is_symbol
from fqi_verify.prover.auto.comparisons.companions import running_maximum
from fqi_verify.prover.auto.knowledge.context import Context
from fqi_verify.prover.auto.knowledge.facts import (
    Fact,
    Plan,
    Relation,
    by_premises,
    compare,
    is_comparison,
    law,
    relation,
)
from fqi_verify.prover.auto.knowledge.variants import applications, sides
from fqi_verify.prover.auto.terms.likeness import is_same, surface
from fqi_verify.prover.auto.terms.products import LENGTHS, ONE, Product, digest, expand, movable, summed
from fqi_verify.prover.auto.terms.words import bulky, opened, subterms
from fqi_verify.prover.library import Result
from fqi_verify.prover.tactics import arith, for_all, use
from fqi_verify.prover.theory import automation

SHIFTS = [Fraction(n, 2) for n in (0, 1, -1, 2, -2)]


class Reducer(Protocol):
    """Proves a subgoal with the effort that is left to a strategy."""

    def __call__(self, goal: Term, context: Context, *, briefly: bool = False) -> Plan | None: ...


Strategy = Callable[[Term, Relation, Context, Reducer], Plan | None]
MEANS = {">=": automation.mean_nonnegative, ">": automation.mean_positive, "==": automation.mean_zero}


def eigenvariable(sort: Sort, goal: Term, context: Context) -> Var:
    names = {x.name for x in (*goal.free, *context.mentioned)}
    return next(Var(f"~{n}", sort) for n in range(len(names) + 1) if f"~{n}" not in names)


def arbitrary(goal: Term, context: Context) -> list[Var]:
    """The elements in a goal of which nothing is assumed, so that it may be proved for all of them."""
    return sorted((x for x in goal.free - context.fixed if x.sort.is_finite), key=digest)


def generalised(goal: Term, context: Context) -> tuple[Term, Callable[[Plan], Theorem]]:
    """The goal at all elements of which only their own properties are assumed, and the way back from that."""
    assumed = [fact for fact in context.clauses if fact.role == "hypothesis" and not _is_conjunction(fact)]
    order = [f for f in assumed if not f.variables and not f.premises and _is_about_points(f.formula)]
    fixed = {x for fact in assumed if fact not in order for x in fact.formula.free} & context.fixed
    at = sorted((x for x in goal.free - fixed if x.sort.is_finite), key=digest)
    order = [fact for fact in order if not fact.formula.free.isdisjoint(at)]
    if not order:
        return bind("forall", at, goal), lambda plan: use(plan(), *at)
    given = conjunction(fact.formula for fact in order)
    return bind("forall", at, given >> goal), lambda plan: use(plan(), *at, [fact.theorem for fact in order])


def _is_conjunction(fact: Fact) -> bool:
    return getattr(fact.formula, "head", None) is AND


def _is_about_points(formula: Term) -> bool:
    """Such as that two are in order or in one class, or that one is in a subset."""
    is_plain = all(
        x.sort.is_finite or (x.sort.parts and all(y.is_finite for y in x.sort.axes)) for x in formula.free
    )
    return (
        is_plain
        and (is_comparison(formula) or word_of(formula) == "eq")
        and any(x.sort.is_finite for x in formula.free)
    )


def by_rule(fact: Fact, context: Context, prove: Reducer) -> Plan | None:
    return by_premises(fact, lambda premise: prove(premise, context))


def both_ways(goal: Term, said: Relation, context: Context, prove: Reducer) -> Plan | None:
    """An equation is two inequalities, and a disequation either of two strict ones."""
    if said.kind == "==":
        first = prove(said.gap >= 0, context)
        second = first and prove(said.gap <= 0, context)
        return first and second and (lambda: arith(goal, first(), second()))
    if said.kind == "!=":
        strict = prove(said.gap > 0, context) or prove(said.gap < 0, context)
        return strict and (lambda: arith(goal, strict()))
    return None


def maximum_principle(goal: Term, said: Relation, context: Context, prove: Reducer) -> Plan | None:
    """What is to hold at every point need only be shown where it comes nearest to failing."""
    at = arbitrary(goal, context)
    if not at or said.kind not in (">=", ">") or not _has_fixed_point(goal, context):
        return None
    gap = abstract(at, said.gap)
    axes = gap.sort.axes
    general = [eigenvariable(x.sort, goal, context) for x in at]
    general = [Var(f"{x.name}_{n}", x.sort) for n, x in enumerate(general)]
    least = bind("forall", general, said.gap <= gap(*general))
    if (plan := prove(goal, context.assuming(least))) is None:
        return None

    def conclude() -> Theorem:
        rule = for_all(at, discharge(arith(compare(said.kind, said.gap), plan()), least))
        result = automation.nonnegative_at_least if said.kind == ">=" else automation.positive_at_least
        return use(result(axes), gap, rule, *at)

    return conclude


def _has_fixed_point(goal: Term, context: Context) -> bool:
    """Whether the goal has a symbol, or a function that a hypothesis mentions."""
    return any(x.sort.parts and (is_symbol(x) or x in context.fixed) for x in goal.free)


def by_squares(goal: Term, said: Relation, context: Context, prove: Reducer) -> Plan | None:
    """To bound roots, compare squares."""
    p = polynomial(said.gap)
    if said.kind not in (">=", ">") or not any(
        m.count(root) % 2 for root in applications(p, "sqrt") for m in p
    ):
        return None
    low, high = sides(said.gap)
    if low is Num(0) or len(polynomial(low)) + len(polynomial(high)) > 6:
        return None
    result = automation.le_by_squares if said.kind == ">=" else automation.lt_by_squares
    fact = law(result, low, high)
    if prove(high >= 0, context, briefly=True) is None:
        return None
    return by_rule(fact, context, prove)


def weights(p: Product) -> Iterator[tuple[Term, Term]]:
    """(w, g) such that the product is the sum of w * g, for each atom w that has all of its own indices."""
    for n, atom in enumerate(p.atoms):
        own = [x for x in getattr(atom, "args", ()) if x in p.indices and x not in LENGTHS]
        if own and len(set(own)) == len(own) == len(atom.free.intersection(p.indices)):
            rest = joined(MUL, p.atoms[:n] + p.atoms[n + 1 :], Num(1))
            yield abstract(own, atom), abstract(own, summed([x for x in p.indices if x not in own], rest))


def under_mean(goal: Term, said: Relation, context: Context, prove: Reducer) -> Plan | None:
    """A comparison of means holds if it holds at each point."""
    if said.kind == "!=":
        return None
    on_support = {">=": "_mean_nonnegative_on_support", "==": "_mean_zero_on_support"}
    tried: set[Term] = set()
    for w, g, c in chain(means_as_written(goal), means(said.gap)):
        if normal(g) not in tried and prove(is_distribution(w), context, briefly=True) is not None:
            tried.add(normal(g))
            results: list[Result | str] = [MEANS[said.kind]]
            if said.kind in on_support and _support_matters(w, g, context):
                results.append(on_support[said.kind])
            for fact in (law(result, w, g, c, sorts=(w.sort.axes,)) for result in results):
                if is_same(fact.formula, goal) and (plan := by_rule(fact, context, prove)) is not None:
                    return plan
    return None


def _support_matters(w: Term, g: Term, context: Context) -> bool:
    """Whether the terms of a mean, or the condition of a hypothesis, mention its weights."""
    conditions = (t for fact in context.clauses if fact.role == "hypothesis" for t in fact.premises)
    weights = {x for x in w.free if x.sort.parts}
    return any(not weights.isdisjoint(t.free) for t in (g, *conditions))


def means_as_written(goal: Term) -> Iterator[tuple[Term, Term, Term]]:
    """(nu, g, c) such that the gap is E(nu, g) + c, where g keeps the squares that the goal wrote."""
    match goal:
        case App(Primitive("le" | "lt" | "eq"), (low, high)):
            gap = surface(high - low)
        case _:
            return
    means = {atom: _as_mean(atom) for m in gap for atom in m}
    for nu in list(dict.fromkeys(mean[0] for mean in means.values() if mean is not None))[:1]:
        at = [Var(f"~point{n}", sort) for n, sort in enumerate(nu.sort.axes)]
        inside, outside = [], []
        for m, c in gap.items():
            own = [(n, mean[1]) for n, atom in enumerate(m) if (mean := means[atom]) and mean[0] is nu]
            if own:
                n, g = own[0]
                inside.append(from_polynomial({m[:n] + m[n + 1 :]: c}) * g(*at))
            else:
                outside.append(from_polynomial({m: c}))
        yield nu, abstract(at, joined(ADD, inside, Num(0))), joined(ADD, outside, Num(0))


def _as_mean(t: Term) -> tuple[Term, ...] | None:
    body = opened(t) if variance.match(t) else t
    return None if body is None else expect.match(body)


def means(gap: Term) -> Iterator[tuple[Term, Term, Term]]:
    """The same from the normal form, for the weights that most of its products have."""
    products = expand(gap)
    weighted = {p: dict(weights(p)) for p in products}
    counts = Counter(w for options in weighted.values() for w in options)
    for w, _ in counts.most_common(2):
        at = [Var(f"~point{n}", sort) for n, sort in enumerate(w.sort.axes)]
        inside = [c * weighted[p][w](*at) for p, c in products.items() if w in weighted[p]]
        outside = [c * p.term for p, c in products.items() if w not in weighted[p]]
        yield w, abstract(at, joined(ADD, inside, Num(0))), joined(ADD, outside, Num(0))


def _kind(x: Var) -> tuple[Sort, Term | None]:
    return x.sort, LENGTHS.get(x)


def under_sum(goal: Term, said: Relation, context: Context, prove: Reducer) -> Plan | None:
    """A comparison of sums holds if it holds term by term."""
    products = expand(said.gap)
    if said.kind not in (">=", "==") or not (products := {p: c for p, c in products.items() if p is not ONE}):
        return None
    constant = expand(said.gap).get(ONE, 0)
    for sort, length in dict.fromkeys(map(_kind, next(iter(products)).indices)):
        at = Var("~point", sort)
        terms = []
        for p, c in products.items():
            options = [x for x in p.indices if _kind(x) == (sort, length)]
            if not options:
                break
            x = min(options, key=lambda x: sum(getattr(a, "args", [x])[-1] is x for a in p.atoms))
            inner = summed([y for y in p.indices if y is not x], joined(MUL, p.atoms, Num(1)))
            terms.append(c * substitute(inner, {x: at}))
        else:
            body = joined(ADD, terms, Num(0))
            masses = _masses(abstract([at], body), context, prove) if length is None else []
            for shifts in product(SHIFTS, repeat=len(masses)):
                if sum(shifts) == constant:
                    shifted = joined(
                        ADD, [body, *(c * w(at) for c, w in zip(shifts, masses, strict=True) if c)], Num(0)
                    )
                    if (plan := _termwise(abstract([at], shifted), said, length, context, prove)) is not None:
                        if not any(shifts):
                            return plan
                        known = Fact(compare(said.kind, summed([at], shifted)), plan)
                        return prove(goal, context.extend([known]), briefly=True)
    return None


def _masses(f: Term, context: Context, prove: Reducer) -> list[Var]:
    """The distributions in a term with cases or curves. A multiple of one adds a constant to the sum."""
    if not any(name_of(t.head) in ("abs", "ite", "log", "sqrt") for t in subterms(f)):
        return []
    own = sorted((x for x in f.free if x.sort == f.sort), key=digest)
    return [w for w in own if prove(is_distribution(w), context, briefly=True)][:2]


def _termwise(f: Term, said: Relation, length: Term | None, context: Context, prove: Reducer) -> Plan | None:
    zero, name = lam(f.sort.axes, lambda _: 0), "sum_monotone" if said.kind == ">=" else "sum_congruence"
    if length is None:
        return by_rule(law(name, zero, f, sorts=(f.sort.axes,)), context, prove)
    return by_rule(law(f"range_{name}", zero, f, length), context, prove)


def assumed_bounds(n: Var, sign: int, context: Context) -> list[tuple[Term, bool]]:
    """The bounds on n in other naturals, lower for the sign 1 and upper for -1, and if each is strict."""
    found = []
    for fact in context.known.values():
        said = None if bulky(fact.formula) else relation(fact.formula)
        if said is not None and said.kind in (">=", ">") and polynomial(said.gap).get((n,)) == sign:
            bound = normal(n - sign * said.gap)
            if n not in bound.free and all(x in context.naturals for x in bound.free):
                found.append((bound, said.kind == ">"))
    return found


def _starts(n: Var, context: Context) -> list[Term]:
    """Where an induction on n may start: at each lower bound that is assumed, or else at 0."""
    starts = (normal(bound + int(is_strict)) for bound, is_strict in assumed_bounds(n, 1, context))
    return list(dict.fromkeys([Num(0), *starts]))[:3]


def is_inductive(goal: Term, context: Context) -> bool:
    """Whether a goal takes a sequence at a natural number, and so is likely to need induction."""
    outright = (t for t, depth in subterms(goal).items() if not depth)
    sequences = (t for t in outright if isinstance(t.head, Var) or name_of(t.head) == "range_sum")
    indices = (t.args[2] if name_of(t.head) == "@recurse" and t.args[2:] else t.args[0] for t in sequences)
    return any(not i.sort.parts and not i.free.isdisjoint(context.naturals) for i in indices)


def by_induction(goal: Term, said: Relation, context: Context, prove: Reducer) -> Plan | None:
    """Show the goal for each number up to n in turn. The hypotheses keep speaking of n itself."""
    if "samples" in bulky(goal):
        return None
    whole, back = generalised(goal, context)
    inside = {x for m in polynomial(said.gap) for atom in m if not isinstance(atom, Var) for x in atom.free}
    for n in reversed([n for n in context.naturals if isinstance(n, Var) and n in inside]):
        starts = _starts(n, context)
        for start in starts[1:] if starts[1:] and LOG(n) in subterms(goal) else starts:  # log(0) has no law
            if (plan := induct(_of_number(whole, n), n, start, context, prove)) is not None:
                return partial(back, plan)
    return None


def _of_number(formula: Term, n: Var) -> Term:
    """The formula as a property of n. A maximum over the whole range stays as it is, as a bound on all."""
    maxima = [t for t in subterms(formula) if not movable(t) and running_maximum(t) is not None]
    names = {Var(f"~whole{place}"): t for place, t in enumerate(maxima) if n not in t.args[1].free}
    frozen = formula
    for x, t in names.items():
        frozen = replaced(frozen, t, x)
    return substitute(abstract([n], frozen), names) if n in frozen.free else abstract([n], formula)


def induct(holds: Term, n: Term, start: Term, context: Context, prove: Reducer) -> Plan | None:
    j = eigenvariable(REAL, holds(n), context)
    shifted = abstract([j], holds(j if start is Num(0) else j + start))
    steps = n if start is Num(0) else n - start
    if (natural := prove(NAT(steps), context, briefly=True)) is None:
        return None
    if (base := prove(holds(start), context)) is None:
        return None
    if (step := prove(all_below(steps, abstract([j], shifted(j) >> shifted(j + 1))), context)) is None:
        return None
    return lambda: use(automation.induction_up_to(), shifted, steps, natural(), base(), step())
