"""What the terms of a sum say of it: a term or two are at most the whole, and Cauchy and Schwarz's bound."""

from collections.abc import Iterable, Iterator
from itertools import chain, combinations, combinations_with_replacement, islice, product
from typing import NamedTuple

from fqi_verify.inspection import arguments, name_of, word_of
from fqi_verify.kernel import (
    NOT,
    App,
    Num,
    Primitive,
    Sort,
    Term,
    Var,
    abstract,
    lam,
    normal,
    polynomial,
    substitute,
)
from fqi_verify.language.meanings.definitions import largest, pointwise, smallest
from fqi_verify.prover.auto.comparisons.companions import running_maximum
from fqi_verify.prover.auto.comparisons.nonlinear import atoms_of, by_products
from fqi_verify.prover.auto.comparisons.quotients import atoms_in
from fqi_verify.prover.auto.comparisons.sampling import is_scalar
from fqi_verify.prover.auto.comparisons.signs import Host
from fqi_verify.prover.auto.knowledge.context import Context, comparisons
from fqi_verify.prover.auto.knowledge.facts import Fact, Plan, by_premises, is_quantified, law, relation
from fqi_verify.prover.auto.reductions.strategies import means
from fqi_verify.prover.auto.reductions.unrolling import reads
from fqi_verify.prover.auto.terms.likeness import fingerprint, is_same
from fqi_verify.prover.auto.terms.products import expand, movable
from fqi_verify.prover.auto.terms.words import bulky, choices, elements, subterms
from fqi_verify.prover.library import is_proving_a_claim

MAX_SUMS = 7
MAX_FACTS = 6
MAX_POINTS = 3

_SUMS = ("sum", "range_sum")


class Summand(NamedTuple):
    """A function that is summed: over its sets, or over the naturals below a length."""

    f: Term
    length: Term | None = None


def _peeled(t: Term, binder: str) -> Term:
    """The function under one binder, or under several in a row."""
    at: list[Var] = []
    while isinstance(t, App) and name_of(t.head) == binder:
        at.append(Var(f"~axis{len(at)}", t.args[0].sort.parts[0]))
        t = t.args[0](at[-1])
    return abstract(at, t)


def _summands(formulas: Iterable[Term], points: list[Term]) -> list[Summand]:
    """Those that the formulas write, with the points in the place of the variables that are bound outside."""
    found: dict[tuple[int, Sort, Term | None], Summand] = {}
    for t in (t for formula in formulas for t in subterms(formula) if name_of(t.head) in _SUMS):
        f, length = (t.args[1], t.args[0]) if name_of(t.head) == "range_sum" else (_peeled(t, "sum"), None)
        options = ([x for x in points if x.sort == hole.sort] for hole in movable(t))
        for chosen in islice(product(*options), 2):
            g = substitute(f, dict(zip(movable(t), chosen, strict=True)))
            found.setdefault((fingerprint(g), g.sort, length), Summand(g, length))
    return list(found.values())


def _signed_parts(f: Term) -> Iterator[Term]:
    """For abs(g), twice the positive and the negative part of g."""
    at = [Var(f"~axis{n}", sort) for n, sort in enumerate(f.sort.axes)]
    match f(*at):
        case App(Primitive("abs"), (x,)):
            yield from (abstract(at, abs(x) + x), abstract(at, abs(x) - x))


def _near(goal: Term, context: Context) -> list[Term]:
    """The hypotheses on the functions of a goal, the latest first."""
    functions = {x for x in goal.free if x.sort.parts}
    return [t for t in reversed(context.hypotheses) if not bulky(t) and not functions.isdisjoint(t.free)]


def _unequal(context: Context) -> list[Fact]:
    """The facts that two elements differ."""
    denials = (f for f in context.known.values() if isinstance(f.formula, App) and f.formula.head is NOT)
    return [f for f in denials if not is_quantified(f.formula) and relation(f.formula) is None]


def _by_facts(goal: Term, facts: Iterable[Fact], context: Context, level: int, host: Host) -> Plan | None:
    def settled(fact: Fact) -> Fact | None:
        if any(host.oracle.holds(premise, context) is False for premise in fact.premises):
            return None
        plan = by_premises(fact, lambda premise: host.establish(premise, context, level))
        return plan and Fact(fact.formula, plan, role="cited")

    given = list(islice(filter(None, map(settled, facts)), MAX_FACTS))
    lengths = (t.args[0] for fact in given for t in subterms(fact.formula) if name_of(t.head) == "range_sum")
    counts = filter(None, (settled(law("range_sum_constant", 1, n)) for n in dict.fromkeys(lengths)))
    return by_products(goal, context, 2, host, [*given, *counts, *_unequal(context)]) if given else None


def by_terms(goal: Term, context: Context, level: int, host: Host) -> Plan | None:
    """Bound the terms at the elements that a goal names by their sums, and a sum by its largest term."""
    named = (x for t in (goal, *(f.formula for f in _unequal(context))) if not bulky(t) for x in elements(t))
    points, near = list(dict.fromkeys(named))[:MAX_POINTS], _near(goal, context)
    functions = [s.f for s in _summands([goal, *near], points) if s.length is None]
    for said in filter(None, map(relation, near)):
        for w, g, c in islice(means(said.gap), 1):
            excess = pointwise(lambda weight, value, c=c: weight * (value + c), w, g)
            functions = [pointwise(lambda value: -value, excess), *[excess] * (said.kind == "=="), *functions]
    for fact in (f for f in context.clauses if f.role == "hypothesis" and f.variables and not f.premises):
        known = relation(fact.formula) if all(x.sort.is_finite for x in fact.variables) else None
        if (
            known is not None
            and len(polynomial(known.gap)) > 1
            and known.gap.free - {*fact.variables} <= goal.free
        ):
            functions.append(abstract(fact.variables, known.gap))
    functions += [part for f in functions for part in _signed_parts(f)]
    sizes = (atom for atom in atoms_of(goal) if word_of(atom) == "abs" and not is_proving_a_claim())
    atoms = [*atoms_of(goal), *(atom for size in sizes for atom in atoms_in(arguments(size)[0]))]
    read = {atom.head for atom in atoms if isinstance(atom, App)}

    def facts() -> Iterator[Fact]:
        for atom in atoms_of(goal):
            if isinstance(atom, App) and name_of(atom.head) == "max":
                f = _peeled(atom, "max")
                yield law("_sum_le_size_times_max", f, sorts=(f.sort.axes,))
        for f, n in _summands([goal, *near], []):
            for k in context.naturals:
                if n is not None and isinstance(k, Var) and k not in n.free:
                    yield law("_term_le_sum_below", f, k, n)
        for f in [f for f in functions if not read.isdisjoint(f.free)][:MAX_SUMS]:
            places = list(product(*([x for x in points if x.sort == X] for X in f.sort.axes)))
            for (x,), (y,) in combinations(places, 2) if len(f.sort.axes) == 1 else ():
                yield law("_two_terms_le_sum", f, x, y, sorts=(x.sort,))
            yield from (law("term_le_sum", f, *at, sorts=(f.sort.axes,)) for at in places)

    return _by_facts(goal, facts(), context, level, host)


def _multiplied(goal: Term) -> set[Term]:
    """The atoms of a goal that multiply more than its parameters, or stand under a root."""
    monomials = (m for gap in comparisons(goal) for m in polynomial(gap))
    products = ([x for x in m if not is_scalar(x)] for m in monomials)
    roots = (x for root in atoms_of(goal) if word_of(root) == "sqrt" for x in atoms_in(arguments(root)[0]))
    return {x for m in products if len(m) > 1 for x in m}.union(roots)


def by_extremes(goal: Term, context: Context, level: int, host: Host) -> Plan | None:
    """An extreme in a product bounds the terms that a goal names, and has the sign that all terms have."""
    inside = _multiplied(goal)

    def facts() -> Iterator[Fact]:
        for t in (t for t, depth in subterms(goal).items() if inside and depth < 2 and not movable(t)):
            if (f := running_maximum(t)) is not None and normal(t) in inside:
                n = normal(t.args[2] + 1)
                yield law("largest_below_le", f, 0, n)
                named = dict.fromkeys(u.args[0] for u in reads(goal) if not movable(u))
                yield from (law("le_largest_below", f, k, n) for k in islice(named, MAX_POINTS))
            elif (largest.match(t) or smallest.match(t)) and inside.issuperset(atoms_in(t)):
                f = t.args[0] if largest.match(t) else pointwise(lambda x: -x, t.args[0])
                sorts = (f.sort.axes,)
                yield law("largest_le", f, 0, sorts=sorts)
                places = choices(f.sort.axes, elements(goal))
                yield from (law("le_largest", f, *at, sorts=sorts) for at in islice(places, MAX_POINTS))

    return _by_facts(goal, facts(), context, level, host)


def _is_curved(goal: Term) -> bool:
    """Whether a goal multiplies two sums, or has a root or a square under or over one."""
    products = [p for gap in comparisons(goal) for p in expand(gap)]
    has_sum = any(name_of(t.head) in _SUMS for t in subterms(goal))
    has_root = any(t.head is Primitive("sqrt") for t in subterms(goal))
    has_square = any(p.indices and len(set(p.atoms)) < len(p.atoms) for p in products)
    monomials = (m for gap in comparisons(goal) for m in polynomial(gap))
    has_two = any(sum(name_of(getattr(x, "head", x)) in _SUMS for x in m) > 1 for m in monomials)
    return has_sum and (has_root or has_square or has_two)


def _under_root(f: Term) -> Iterator[tuple[Term, Term]]:
    """The two factors, where the terms are roots of products."""
    at = [Var(f"~axis{n}", sort) for n, sort in enumerate(f.sort.axes)]
    match f(*at):
        case App(Primitive("sqrt"), (App(Primitive("mul"), (u, v)),)):
            yield abstract(at, u), abstract(at, v)


def _caps(context: Context) -> Iterator[Term]:
    """The variables by which a hypothesis bounds a product at every point."""
    for fact in (fact for fact in context.clauses if fact.role == "hypothesis" and fact.variables):
        match fact.formula:
            case App(Primitive("le"), (App(Primitive("mul"), _), Var() as c)) if not movable(c):
                yield c


def by_cauchy_schwarz(goal: Term, context: Context, level: int, host: Host) -> Plan | None:
    """For any three sums at hand whose terms satisfy w ** 2 <= u * v in the examples."""
    if not _is_curved(goal) or not host.oracle.holds(goal, context, insist=True):
        return None
    own = _summands([goal], [])[:MAX_SUMS]
    sums = list(dict.fromkeys(chain(own, _summands(_near(goal, context), []))))[:MAX_SUMS]

    caps = list(islice(_caps(context), 1))

    def rule(w: Summand, u: Term, v: Term) -> Fact:
        if w.length is None:
            return law("_cauchy_schwarz", w.f, u, v, sorts=(w.f.sort.axes,))
        return law("_cauchy_schwarz_below", w.f, u, v, w.length)

    def facts() -> Iterator[Fact]:
        yield from (rule(w, *pair) for w in own for pair in _under_root(w.f))
        for w in sums:
            alike = [s for s in sums if (s.f.sort, s.length) == (w.f.sort, w.length) and s is not w]
            one = Summand(lam(w.f.sort.axes, lambda *_: Num(1)), w.length)
            if w in own:
                yield from (rule(w, u.f, pointwise(lambda _, c=c: c, w.f)) for u in alike for c in caps)
            for u, v in combinations_with_replacement(dict.fromkeys([*alike, one]), 2):
                if {w, u, v}.intersection(own) and u != v:
                    yield rule(w, u.f, v.f)
        for w in (w for w in own if w.length is None and not is_proving_a_claim()):
            if any(is_same(pointwise(lambda x: x**2, w.f), u.f) for u in sums):
                yield law("_squares_below_square", w.f, sorts=(w.f.sort.axes,))

    return _by_facts(goal, facts(), context, level, host)
