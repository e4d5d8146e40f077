"""Sums and maxima over a range: cases on its length, a sum below an integral, a maximum above a mean."""

from collections.abc import Iterator
from functools import partial
from itertools import product

from fqi_verify.inspection import arguments, replaced, word_of
from fqi_verify.kernel import (
    LOG,
    NAT,
    REAL,
    SQRT,
    App,
    Num,
    Term,
    Theorem,
    Var,
    abstract,
    discharge,
    from_polynomial,
    normal,
    polynomial,
    substitute,
)
from fqi_verify.language.meanings.definitions import all_below, larger
from fqi_verify.prover.auto.comparisons.companions import running_maximum
from fqi_verify.prover.auto.comparisons.elementary import neighbours, transcendental
from fqi_verify.prover.auto.comparisons.quotients import cancelled, line
from fqi_verify.prover.auto.comparisons.sampling import is_scalar, samples
from fqi_verify.prover.auto.knowledge.context import Context
from fqi_verify.prover.auto.knowledge.facts import (
    Fact,
    Plan,
    Relation,
    by_premises,
    compare,
    is_comparison,
    law,
    negation,
    relation,
    together,
    transported,
)
from fqi_verify.prover.auto.knowledge.variants import applications
from fqi_verify.prover.auto.reductions.strategies import Reducer, by_rule, eigenvariable
from fqi_verify.prover.auto.reductions.unrolling import range_sums, reads
from fqi_verify.prover.auto.terms.likeness import is_same
from fqi_verify.prover.auto.terms.products import movable
from fqi_verify.prover.auto.terms.words import subterms
from fqi_verify.prover.library import may_cite
from fqi_verify.prover.tactics import arith


def _unless_empty(goal: Term, total: App, full: Plan, context: Context, prove: Reducer) -> Plan | None:
    """The goal, from a plan for the case that a sum has terms."""
    n, f = total.args
    if (some := prove(n > 0, context, briefly=True)) is not None:
        return partial(together, goal, some, full)
    around = abstract([x := Var("~place")], replaced(goal, total, x))
    if (plan := prove(around(0), context.assuming(n <= 0))) is None:
        return None
    empty = partial(transported, around, Num(0), total, partial(law("range_sum_empty", f, n).at, {}), plan)
    return lambda: arith(goal, discharge(empty(), n <= 0), full())


def by_emptiness(goal: Term, said: Relation, context: Context, prove: Reducer) -> Plan | None:
    """A range from m to n is empty, or else an induction on n can start at m."""
    for total in range_sums(goal):
        n = total.args[0]
        if any(m and c < 0 for m, c in polynomial(n).items()) and not prove(n >= 0, context, briefly=True):
            full = prove((normal(n) >= 0) >> goal, context)
            return full and _unless_empty(goal, total, full, context, prove)
    return None


def by_splitting(goal: Term, said: Relation, context: Context, prove: Reducer) -> Plan | None:
    """Of two sums of the same terms, the longer is the shorter and a rest."""
    others = [
        t for formula in (goal, *(fact.formula for fact in context.supposed)) for t in range_sums(formula)
    ]
    for total, other in product(range_sums(goal), others) if may_cite("range_sum_split") else ():
        (n, f), (m, g) = total.args, other.args
        if is_same(f, g) and normal(n - m).free:
            rule = law("range_sum_split", f, m, normal(n - m))
            if (same := by_premises(rule, partial(prove, context=context, briefly=True))) is not None:
                around = abstract([x := Var("~place")], replaced(goal, total, x))
                parts = other + arguments(arguments(rule.formula)[1])[1]
                plan = prove(around(parts), context)
                return plan and partial(transported, around, parts, total, same, plan)
    return None


def by_stretches(goal: Term, said: Relation, context: Context, prove: Reducer) -> Plan | None:
    """Where a hypothesis is about a stretch of a sequence, the goal's index lies within it or beyond."""
    there: list[Fact] = []
    for element, fact in product(
        reads(goal) if context.supposed else [], (f for f in context.clauses if f.role == "hypothesis")
    ):
        index = next((t.args[0] for t in subterms(fact.formula) if t.head is element.head), None)
        for i in fact.needed[:1] if is_comparison(fact.formula) else ():
            if index is not None and polynomial(index).get((i,)) == 1:
                others = tuple(x for x in fact.variables if x is not i)
                there.append(fact.instance({i: normal(element.args[0] - index + i)}, others))
    for inside in (c for fact in there for c in fact.premises if is_comparison(c) and not movable(c)):
        if not any(prove(c, context, briefly=True) for c in (inside, negation(inside))):
            plan = prove((inside >> goal) & (negation(inside) >> goal), context.extend(there))
            return plan and partial(together, goal, plan)
    return None


def by_strict_terms(goal: Term, said: Relation, context: Context, prove: Reducer) -> Plan | None:
    """A sum exceeds a multiple of its length if each term exceeds the factor."""
    sums = range_sums(goal) if said.kind == ">" and context.supposed else []
    if len({t.args[0] for t in sums}) != 1 or not may_cite("_sum_positive"):
        return None
    n, i, terms = sums[0].args[0], eigenvariable(REAL, goal, context), list[Term]()
    low, high = arguments(goal) if word_of(goal) == "lt" else arguments(negation(goal))[::-1]
    rest = high - low
    for total in sums:
        if (found := line(replaced(rest, total, x := Var("~place")), x)) is None:
            return None
        terms.append(found[0] * total.args[1](i))
        rest = replaced(rest, total, Num(0))
    rule = law("_sum_positive", abstract([i], sum(terms[1:], terms[0])), cancelled(rest / n), n)
    return by_rule(rule, context, prove) if normal(rule.formula) is normal(goal) else None


def _as_power(t: Term, i: Var, last: Term) -> tuple[Term, Term | None, Term] | None:
    """(c, u, a) such that t may be at most c * u ** a, for a line u in i. Logarithms are taken at `last`."""
    if i not in t.free or word_of(t) == "log":
        return substitute(t, {i: last}), None, Num(0)
    if (found := line(t, i)) is not None and i not in found[1].free and word_of(t) != "mul":
        return Num(1), t, Num(1)
    if (both := larger.match(t)) is not None:
        return _as_power(both[i in both[1].free], i, last)
    parts = [_as_power(x, i, last) for x in arguments(t)]
    match word_of(t), parts:
        case "mul", [(c, u, a), (d, v, b)] if u is None or v is None or u is v:
            return c * d, v if u is None else u, a + b
        case "inverse", [(c, u, a)]:
            return 1 / c, u, -a
        case "sqrt", [(c, u, a)]:
            return c if normal(c) is Num(1) else SQRT(normal(c)), u, a / 2
        case "power", [(c, u, a), (b, None, _)] if normal(c) is Num(1) and i not in arguments(t)[1].free:
            return c, u, a * b
    return None


def _raised(u: Term, a: Term) -> Term:
    if not isinstance(a, Num) or a.value.denominator > 2:
        return u**a
    whole, half = divmod(abs(a.value), 1)
    size = u ** int(whole) * (SQRT(u) if half else Num(1))
    return normal(size) if a.value > 0 else 1 / size


def _integrals(f: Term, n: Term, i: Var) -> Iterator[tuple[Term, Term, Term]]:
    """(c, g, G) where the terms may be at most c * g, and g at most the growth of G over one step."""
    match _as_power(f(i), i, n - 1):
        case c, u, a if u is not None and (slope := line(u, i)) is not None:
            a, more = normal(a), normal(a + 1)
            for v in (normal(u - slope[0]), normal(u)):
                area = LOG(v) if more is Num(0) else _raised(v, more) / more
                yield normal(c), abstract([i], _raised(normal(u), a)), abstract([i], area / slope[0])


def by_integral(goal: Term, said: Relation, context: Context, prove: Reducer) -> Plan | None:
    """Bound a sum of powers by their integral. The first term may be kept as it is."""
    sums = range_sums(goal) if is_scalar(goal) and said.kind in (">=", ">") else []
    if len(sums) != 1 or not may_cite("_sum_below_area"):
        return None
    (total,), i = sums, eigenvariable(REAL, goal, context)
    if len(samples(goal.free, context).failures(goal >> replaced(goal, total, total - 10**6))):
        return None  # the goal bounds the sum from below
    (n, f), inner = total.args, context.assuming(normal(total.args[0]) >= 1)
    for (c, g, area), kept in product(_integrals(f, n, i), (1, 0)):
        rule = law("_sum_below_area", f, g, area, c, kept, normal(n))
        rest, tried = replaced(goal, total, arguments(rule.formula)[1]), samples(goal.free, inner)
        first = (n > kept) >> (f(kept) <= c * (area(kept + 1) - area(kept)))
        is_apt = all((tried.values(t) > 0).all() for t in (first, rest))
        if is_apt and (bound := by_rule(rule, inner, prove)) and (enough := prove(rest, inner)):
            facts = [Fact(rule.formula, bound), Fact(rest, enough)]
            if (plan := prove(goal, inner.extend(facts))) and (whole := prove(NAT(n) | (n <= 0), context)):
                return _unless_empty(goal, total, partial(_counted, goal, n, plan, whole), context, prove)
    return None


def _counted(goal: Term, n: Term, plan: Plan, whole: Plan) -> Theorem:
    return arith((n > 0) >> goal, discharge(plan(), normal(n) >= 1), whole())


def by_averaging(goal: Term, said: Relation, context: Context, prove: Reducer) -> Plan | None:
    """The largest term is one of the terms, and at least their mean. The least square is at most the mean."""
    tops = (t for t, depth in subterms(goal).items() if depth < 2 and not movable(t))
    for top in tops if said.kind in (">=", ">") and may_cite("_largest_above_mean") else ():
        if (
            (f := running_maximum(top)) is None
            or range_sums(goal)
            or not (found := line(said.gap, normal(top)))
        ):
            continue
        n = normal(top.args[2] + 1)
        if found[0] is Num(-1):
            rule = law("largest_below_le", f, found[1], n)
            return by_rule(rule, context, prove) if said.kind == ">=" else None
        has_root = bool(applications(polynomial(said.gap), "sqrt"))
        rule = law("_least_square_below_mean" if has_root else "_largest_above_mean", f, n - 1)
        if prove(found[0] >= 0, context, briefly=True) and (plan := by_rule(rule, context, prove)):
            return prove(goal, context.extend([*_summed(context, n, prove), Fact(rule.formula, plan)]))
    return None


def _summed(context: Context, n: Term, prove: Reducer) -> Iterator[Fact]:
    """Each hypothesis that links x[i] to x[i + 1], added up or compounded over the first n steps."""
    for fact in (f for f in context.clauses if f.role == "hypothesis" and len(f.variables) == 1):
        (i,), said = fact.variables, relation(fact.formula)
        if said is None or said.kind != ">=" or i.sort != REAL:
            continue
        later = {m: c for m, c in polynomial(said.gap).items() if any(_is_next(x, i) for x in m)}
        if later and i not in n.free:
            potential = abstract([i], normal(substitute(from_polynomial(later), {i: i - 1})))
            rest = normal(said.gap - potential(i + 1) + potential(i))
            rate = cancelled(1 - rest / potential(i))
            rule = law("_potential_falls", abstract([i], -potential(i)), abstract([i], rest), n)
            if i not in rate.free and rest is not Num(0):
                rule = law("_steps_compound", potential, rate, n)
            if (plan := by_rule(rule, context, prove)) is not None:
                yield Fact(rule.formula, plan)


def by_summing(goal: Term, said: Relation, context: Context, prove: Reducer) -> Plan | None:
    """Add up the steps of a sequence, to bound their number or to use a logarithmic bound on it."""
    for fact in context.stated if is_scalar(goal) and may_cite("_steps_compound") else ():
        found = fact.role == "hypothesis" and all_below.match(fact.formula)
        if found and (facts := list(_summed(context, found[0], prove))):
            return prove(goal, context.extend([*facts, law("range_sum_constant", 1, found[0])]))
    counts = {x for t in neighbours(goal, context) if transcendental(t) for x in t.free}
    for element in (t for t in reads(goal) if t.args[0] in counts and may_cite("_steps_compound")):
        for fact in _summed(context, element.args[0], prove) if said.kind in (">=", ">") else ():
            known = relation(fact.formula)
            if known is not None and element not in subterms(rest := normal(said.gap - known.gap)):
                plan = prove(compare(said.kind, rest), context)
                return plan and partial(together, goal, plan, fact.derive)
    return None


def _is_next(atom: Term, i: Var) -> bool:
    return any(isinstance(t.head, Var) and t.args[0] is normal(i + 1) for t in subterms(atom))
