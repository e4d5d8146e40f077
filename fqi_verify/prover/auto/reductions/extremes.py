"""Suprema over a sort, and extremes under a condition: a goal about one becomes a goal about its members."""

from collections.abc import Iterator
from functools import partial

from fqi_verify.inspection import arguments, head_of, name_of, replaced, word_of
from fqi_verify.kernel import (
    ITE,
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
    exists,
    lam,
    normal,
    polynomial,
    substitute,
    total,
)
from fqi_verify.language.meanings import definitions as defs
from fqi_verify.language.meanings import optima
from fqi_verify.language.meanings.symbols import is_ordered, position
from fqi_verify.prover.auto.knowledge.context import Context
from fqi_verify.prover.auto.knowledge.facts import (
    Fact,
    Plan,
    Relation,
    by_premises,
    is_trivial,
    law,
    negation,
    relation,
)
from fqi_verify.prover.auto.reductions.optimisers import targets
from fqi_verify.prover.auto.reductions.strategies import Reducer, eigenvariable
from fqi_verify.prover.auto.terms.products import movable
from fqi_verify.prover.auto.terms.words import subterms
from fqi_verify.prover.tactics import arith, exhibit, for_all, obtain, suppose, transport, use
from fqi_verify.prover.theory import optima as theory


def _written(formula: Term) -> Iterator[App]:
    return (t for t, depth in subterms(formula).items() if not depth and not movable(t))


def _conditional(t: App) -> Fact | None:
    """That an extreme under a condition is attained."""
    if not (defs.largest.match(t) or defs.smallest.match(t)) or len(t.args[0].sort.axes) != 1:
        return None
    k, largest = Var("~member", t.args[0].sort.axes[0]), bool(defs.largest.match(t))
    match t.args[0](k):
        case App(head, (condition, value, _)) if head is ITE:
            member, f = abstract([k], condition), abstract([k], value)
            if theory.among(largest, member, f) is t:
                return law(
                    theory.largest_among if largest else theory.smallest_among, member, f, sorts=(k.sort,)
                )
    return None


def has_extreme(goal: Term) -> bool:
    return any(optima.supremum.match(t) or _conditional(t) for t in _written(goal))


def by_members(goal: Term, said: Relation, context: Context, prove: Reducer) -> Plan | None:
    for x, y in _maybe_equal(goal, context):
        return _apart(x, y, goal, context, prove)
    for t in _written(goal):
        if (attained := _conditional(t)) is not None:
            return _named(t, attained, goal, context, prove)
        if optima.supremum.match(t):
            return _bounded(t, goal, said, context, prove) or _at_maximiser(t, goal, context, prove)
    return None


def by_distinctness(goal: Term, said: Relation, context: Context, prove: Reducer) -> Plan | None:
    """Where the hypotheses speak of x < y only, the goal at x == y is a case of its own."""
    premises = (premise for fact in context.clauses if fact.variables for premise in fact.premises)
    if any(
        word_of(t) == "lt" and all(name_of(head_of(x)) == "@position" for x in arguments(t)) for t in premises
    ):
        for x, y in _maybe_equal(goal, context):
            return _apart(x, y, goal, context, prove)
    return None


def _maybe_equal(goal: Term, context: Context) -> Iterator[tuple[Term, Term]]:
    """Elements x <= y such that the goal says nothing if they are one."""
    for fact in context.supposed:
        match fact.formula:
            case App(Primitive("le"), (App(Var("@position"), (x,)), App(Var("@position"), (Var() as y,)))):
                is_open = not fact.variables and not context.states(position(x.sort)(x) < position(x.sort)(y))
                if is_open and y in goal.free and is_trivial(substitute(goal, {y: x})):
                    yield x, y


def _apart(x: Term, y: Term, goal: Term, context: Context, prove: Reducer) -> Plan | None:
    """Arithmetic could not see inside an extreme that it is the same at equal elements."""
    place, ordered = position(x.sort), context.states(is_ordered(x.sort))
    plan = ordered and prove((place(x) < place(y)) >> goal, context)
    order = plan and prove(place(x) <= place(y), context, briefly=True)
    if not (ordered and plan and order and isinstance(y, Var)):
        return None
    holds = abstract([y], goal)

    def conclude() -> Theorem:
        same = suppose(eq(x, y), lambda equal: transport(holds, x, y, equal, arith(holds(x))))
        return arith(goal, same, plan(), order(), use(ordered.theorem, x, y))

    return conclude


def _named(extreme: App, attained: Fact, goal: Term, context: Context, prove: Reducer) -> Plan | None:
    """Let k be where it is attained."""
    if (exists_one := by_premises(attained, lambda premise: prove(premise, context))) is None:
        return None
    k, x = eigenvariable(extreme.args[0].sort.axes[0], goal, context), Var("~place")
    (is_best, holds, value), hollow = _attaining(attained, k), abstract([x], replaced(goal, extreme, x))
    is_known = any(extreme in subterms(formula) for formula in context.hypotheses)
    given = holds if is_known else is_best
    if (plan := prove(bind("forall", [k], given >> hollow(value)), context)) is None:
        return None

    def at(j: Var, fact: Theorem) -> Theorem:
        there = substitute(value, {k: j})
        return transport(hollow, there, extreme, arith(eq(there, extreme), fact), use(plan(), j, fact))

    return lambda: obtain(exists_one(), goal, at)


def _bounded(top: App, goal: Term, said: Relation, context: Context, prove: Reducer) -> Plan | None:
    """A supremum is below what bounds each member, and above what one of them reaches."""
    (member, f), sorts = top.args, top.args[1].sort.axes
    slope = polynomial(said.gap).get((normal(top),), 0)
    if not slope or said.kind == "!=" or not isinstance(goal, App):
        return None
    if said.kind == "==":
        low, high = goal.args
        first = prove(low <= high, context)
        second = first and prove(high <= low, context)
        return first and second and (lambda: arith(goal, first(), second()))
    k = eigenvariable(sorts[0], goal, context)
    at_member = replaced(goal, top, f(k))
    rest = normal(top - said.gap / slope)
    here = relation(at_member)
    if here is None or here.gap is not normal(slope * (f(k) - rest)):
        return None
    if slope < 0:
        each = prove(bind("forall", [k], member(k) >> at_member), context) if said.kind == ">=" else None
        some = each and (
            prove(optima.has_supremum(member, f), context, briefly=True)
            or prove(exists(sorts, member), context)
        )
        if not (each and some):
            return None

        def below() -> Theorem:
            bound = _generalised(each(), k, member(k) >> (f(k) <= rest))
            return arith(goal, use(theory.supremum_below(*sorts), member, f, rest, some(), bound))

        return below
    reached = prove(~bind("forall", [k], ~(member(k) & at_member)), context)
    bounded = reached and prove(optima.has_supremum(member, f), context)
    if not (reached and bounded):
        return None
    return lambda: obtain(
        reached(),
        goal,
        lambda j, fact: arith(goal, fact, use(theory.supremum_is_bound(*sorts), member, f, bounded(), j)),
    )


def _generalised(theorem: Theorem, k: Var, formula: Term) -> Theorem:
    return for_all([k], arith(formula, use(theorem, k)))


def _at_maximiser(top: App, goal: Term, context: Context, prove: Reducer) -> Plan | None:
    """Any other goal about a maximum is one about a best member."""
    (member, f), sorts = top.args, top.args[1].sort.axes
    if (attained := prove(optima.has_maximum(member, f), context)) is None:
        return None
    k, x = eigenvariable(sorts[0], goal, context), Var("~place")
    hollow, best = abstract([x], replaced(goal, top, x)), optima.maximiser(member, f)
    given = member(k) & eq(top, f(k)) & optima.is_upper_bound(member, f, f(k))
    if (plan := prove(bind("forall", [k], given >> hollow(f(k))), context)) is None:
        return None

    def conclude() -> Theorem:
        facts = use(theory.maximum_is_supremum(*sorts), member, f, attained())
        bound = use(theory.supremum_is_bound(*sorts), member, f, facts)
        equal = arith(eq(top, f(best)), facts)
        bound = transport(lambda c: optima.is_upper_bound(member, f, c), top, f(best), equal, bound)
        return transport(
            hollow, f(best), top, arith(eq(f(best), top), equal), use(plan(), best, [facts, bound])
        )

    return conclude


def by_target(goal: Term, whole: Term, context: Context, prove: Reducer) -> Plan | None:
    """That an optimum exists, from the value or the bound that the whole formula gives it."""
    is_attained = bool(optima.has_maximum.match(goal))
    if not (arguments := optima.has_maximum.match(goal) or optima.has_supremum.match(goal)):
        return None
    for kind, c in targets(optima.supremum(*arguments), whole):
        if kind == "==" or not is_attained:
            result = theory.bound_is_attained if is_attained else theory.supremum_below
            rule = law(result, *arguments, c, sorts=arguments[1].sort.axes[:1]).hence(goal)
            return by_premises(rule, lambda premise: prove(premise, context))
    return None


def at_first(p: Term, goal: Term, context: Context, prove: Reducer) -> Plan | None:
    """Show that p fails at the first or the last element that meets a condition in it, as at a threshold."""
    over = p.sort.parts[0]
    k, place = eigenvariable(over, goal, context), position(over)
    tests = (t for t in subterms(p(k)) if relation(t) and t.free.isdisjoint([k, place]))
    members = (abstract(movable(t), t) for t in tests if [x.sort for x in movable(t)] == [over])
    for member in [*list(dict.fromkeys(members))[:2], lam([over], lambda _: TRUE)] if place in p.free else ():
        for result in (theory.smallest_among, theory.largest_among):
            rule = law(result, member, place, sorts=(over,))
            there = by_premises(rule, lambda premise: prove(premise, context))
            if there and (plan := prove(bind("forall", [k], _attaining(rule, k)[0] >> ~p(k)), context)):
                return partial(_exhibited, p, goal, there, plan)
    return None


def _exhibited(p: Term, goal: Term, there: Plan, plan: Plan) -> Theorem:
    return obtain(there(), goal, lambda k, fact: exhibit(lambda x: negation(p(x)), k, use(plan(), k, fact)))


def _attaining(attained: Fact, k: Term) -> tuple[Term, Term, Term]:
    """That k is a best member, the same with the value of the extreme, and that value."""
    assert isinstance(attained.formula, App) and isinstance(attained.formula.args[0], App)
    match attained.formula.args[0].args[0](k):
        case App(_, (App(_, (App(_, (inside, App(_, (_, value)))), beats)) as holds,)):
            return inside & beats, holds, value
    raise AssertionError(attained)


def from_maximum(goal: Term, context: Context, prove: Reducer) -> Plan | None:
    """What has a maximum has a supremum, and a count of elements has a maximum."""
    if arguments := optima.has_maximum.match(goal):
        return _largest_count(goal, *arguments, context=context, prove=prove)
    if not (arguments := optima.has_supremum.match(goal)):
        return None
    rule = law(theory.maximum_is_supremum, *arguments, sorts=arguments[1].sort.axes).hence(goal)
    return by_premises(rule, lambda premise: prove(premise, context))


def _largest_count(goal: Term, member: Term, f: Term, *, context: Context, prove: Reducer) -> Plan | None:
    match f(eigenvariable(f.sort.axes[0], goal, context)):
        case App(Primitive("sum", over), (Lam(_, App(Primitive("ite"), (_, Num(), Num()))),)):
            size = total([over], lam([over], lambda _: 1))
            rule = law(theory.naturals_have_maximum, member, f, size, sorts=f.sort.axes[:1]).hence(goal)
            some, empty = exists(f.sort.axes[:1], member), lam([over], lambda _: 0)

            def premise(p: Term) -> Plan | None:
                if p is some and empty.sort == f.sort.axes[0] and (plan := prove(member(empty), context)):
                    return lambda: exhibit(member, empty, plan())
                return prove(p, context)

            return by_premises(rule, premise)
    return None


def bounds(goal: Term, context: Context) -> Iterator[Fact]:
    """Of each optimum that a hypothesis says there is: it bounds the members, and a maximiser is one."""
    for fact in context.known.values():
        if arguments := optima.has_maximum.match(fact.formula) or optima.has_supremum.match(fact.formula):
            sorts = arguments[1].sort.axes
            if optima.has_maximum.match(fact.formula):
                best = fact.then(law(theory.maximum_is_supremum, *arguments, sorts=sorts))
                yield from [best] * any(optima.maximiser.match(t) for t in _written(goal))
                fact = best.hence(optima.has_supremum(*arguments))
            yield fact.then(law(theory.supremum_is_bound, *arguments, sorts=sorts))
