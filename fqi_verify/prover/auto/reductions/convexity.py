"""Strategies for goals with logarithms and exponentials: of sums, under sums, and of one variable."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import takewhile

from fqi_verify.inspection import name_of, replaced
from fqi_verify.kernel import (
    EXP,
    INVERSE,
    ITE,
    LOG,
    MUL,
    POWER,
    REAL,
    SQRT,
    App,
    KernelError,
    Num,
    Primitive,
    Term,
    Theorem,
    Var,
    abstract,
    bind,
    eq,
    joined,
    monotone,
    normal,
    polynomial,
    substitute,
)
from fqi_verify.kernel.calculus import derivative
from fqi_verify.language.meanings.definitions import is_distribution
from fqi_verify.language.meanings.symbols import is_symbol
from fqi_verify.prover.auto.comparisons.elementary import Logarithms, neighbours, right_side, transcendental
from fqi_verify.prover.auto.comparisons.quotients import cancelled, factored, line
from fqi_verify.prover.auto.comparisons.sampling import is_scalar, samples
from fqi_verify.prover.auto.knowledge.context import Context
from fqi_verify.prover.auto.knowledge.facts import Fact, Plan, Relation, compare, law, relation, together
from fqi_verify.prover.auto.knowledge.variants import applications
from fqi_verify.prover.auto.reductions.strategies import Reducer, by_rule, eigenvariable, means
from fqi_verify.prover.auto.terms.likeness import is_same
from fqi_verify.prover.auto.terms.products import digest, movable
from fqi_verify.prover.auto.terms.words import is_arithmetic, subterms
from fqi_verify.prover.library import is_proving_a_claim
from fqi_verify.prover.tactics import arith, congruence, suppose, use

MAX_TANGENTS = 6
MAX_POWER = 3

_TANGENTS: dict[Term, str] = {
    LOG: "_log_below_tangent_at",
    EXP: "exp_above_tangent",
    POWER: "_power_and_tangent",
    SQRT: "_root_below_tangent_at",
    INVERSE: "_inverse_above_tangent_at",
}


def _touching(inner: App, outer: App, goal: Term) -> Iterator[Fact]:
    x, y = inner.args[0], outer.args[0]
    if inner.head is not POWER:
        yield law(_TANGENTS[inner.head], x, y)
    elif inner.args[1] is outer.args[1] and not is_proving_a_claim():
        yield law(_TANGENTS[POWER], x, y, inner.args[1])
    if inner.head is LOG and x * inner in subterms(goal):
        yield law("_log_below_tangent", y, x)


def tangents(goal: Term) -> list[Fact]:
    """Where a convex function is taken both under a sum and outside it: the tangent at the outer argument."""
    taken = [t for t in subterms(goal) if t.head in _TANGENTS and t.sort == REAL and not is_arithmetic(t)]
    pairs = [
        (inner, outer)
        for inner in taken
        for outer in taken
        if inner.head is outer.head and movable(inner) and not movable(outer) and inner.free & outer.free
    ]
    facts = (fact for inner, outer in pairs[:MAX_TANGENTS] for fact in _touching(inner, outer, goal))
    return [replace(fact, variables=movable(fact.formula), role="cited", cost=0.5) for fact in facts]


def exponentiated(t: Term) -> tuple[Term, Term, Term] | None:
    """(above, below, rest) such that t is log(above / below) + rest."""
    above: list[Term] = []
    below: list[Term] = []
    for atom in applications(polynomial(t), "log"):
        if (found := line(t, atom)) is None:
            return None
        slope, t = cancelled(found[0]), found[1]
        if not isinstance(slope, Num) or abs(slope.value) not in range(MAX_POWER + 1):
            return None
        (above if slope.value > 0 else below).extend([atom.args[0]] * int(abs(slope.value)))
    return joined(MUL, above, Num(1)), joined(MUL, below, Num(1)), cancelled(t)


def _times_exp(t: Term, exponent: Term) -> Term:
    return t if exponent is Num(0) else t * EXP(exponent)


def _positive(t: Term, context: Context, prove: Reducer) -> Term | None:
    return next((normal(x) for x in (t, -t) if prove(x > 0, context, briefly=True)), None)


def by_exponentials(goal: Term, said: Relation, context: Context, prove: Reducer) -> Plan | None:
    """To compare logarithms of sums, compare the sums."""
    logs = [x for x in applications(polynomial(said.gap), "log") if any(map(_is_sum, subterms(x)))]
    logs = [
        x for x in logs if x.free or not any(map(is_symbol, goal.free))
    ]  # the size of a set is a parameter
    if said.kind != ">=" or not logs or (found := line(said.gap, logs[0])) is None:
        return None
    rate = _positive(found[0], context, prove)
    if rate is None or (parts := exponentiated(said.gap / rate)) is None:
        return None
    ordered = law("log_monotone", parts[1], _times_exp(parts[0], parts[2]))
    if (first := by_rule(ordered, context, prove)) is None:
        return None
    rest = prove(ordered.formula >> goal, context)
    return rest and (lambda: use(rest(), first()))


def _scores(atom: Term) -> Term | None:
    """The function of which an atom is the logsumexp."""
    match atom:
        case App(Primitive("log"), (App(Primitive("sum", over), (f,)),)):
            term = f(x := Var("~score", over))
            return abstract([x], term.args[0]) if isinstance(term, App) and term.head is EXP else None
    return None


def by_shift(goal: Term, said: Relation, context: Context, prove: Reducer) -> Plan | None:
    """One logsumexp exceeds another by at most what bounds the difference of their scores."""
    logs = [(x, f) for x in applications(polynomial(said.gap), "log") if (f := _scores(x)) is not None]
    if len(logs) != 2 or logs[0][1].sort != logs[1][1].sort or said.kind not in (">=", "=="):
        return None
    lines = [(found, pair) for pair in (logs, logs[::-1]) if (found := line(said.gap, pair[0][0]))]
    # The shift may itself have one of the two in it. The other then has the plainer factor.
    for (slope, rest), ((low, g), (high, f)) in sorted(lines, key=lambda entry: entry[0][0].height):
        if said.kind == ">=" and not prove(slope < 0, context, briefly=True):
            continue
        c = (normal if isinstance(slope, Num) else cancelled)(-rest / slope - high)
        sides = [(g, f, c), (f, g, -c)][: 1 + (said.kind == "==")]
        rules = [law("logsumexp_dominated", *side, sorts=(f.sort.axes,)) for side in sides]
        plans = list(takewhile(bool, (by_rule(rule, context, prove) for rule in rules)))
        if len(plans) == len(rules):
            bound = compare(said.kind, high + c - low)
            known = Fact(bound, partial(together, bound, *filter(None, plans)), cost=0.5)
            return prove(goal, context.extend([known]))
    return None


def by_clearing(goal: Term, said: Relation, context: Context, prove: Reducer) -> Plan | None:
    """Multiply by a sum of exponentials that divides, so that terms can be compared."""
    inverses = applications(polynomial(said.gap), "inverse")
    masses = [x for x in inverses if _is_sum(x.args[0]) and any(t.head is EXP for t in subterms(x))]
    if said.kind != ">=" or len(masses) != 1 or line(said.gap, masses[0]) is None:
        return None
    scale = joined(MUL, [x.args[0] for x in inverses if _is_sum(x.args[0])], Num(1))
    cleared = cancelled(scale * said.gap) >= 0
    if (sign := prove(scale > 0, context, briefly=True)) is None or any(
        map(masses.__contains__, subterms(cleared))
    ):
        return None
    plan = prove(cleared, context)
    rest = plan and prove((cleared & (scale > 0)) >> goal, context)
    return plan and rest and (lambda: use(rest(), [plan(), sign()]))


def _is_sum(t: Term) -> bool:
    return isinstance(t, App) and name_of(t.head) in ("sum", "range_sum")


def by_divergence(goal: Term, said: Relation, context: Context, prove: Reducer) -> Plan | None:
    """A mean is not negative if it is at least a divergence, from some function of mass 1 or less."""
    has_logs = any(t.head is LOG and movable(t) for t in subterms(said.gap))
    for w, g, c in means(said.gap) if has_logs and said.kind == ">=" else ():
        at = [Var(f"~point{n}", sort) for n, sort in enumerate(w.sort.axes)]
        excess = replaced(normal(g(*at) + c), normal(ITE(w(*at) <= 0, 1, 0)), Num(0))
        expander = Logarithms(lambda t: bool(prove(t, context, briefly=True)))
        for atom in applications(polynomial(excess), "log"):
            excess = normal(replaced(excess, atom, right_side(expander.expanded(atom.args[0]))))
        inner = [atom for atom in applications(polynomial(excess), "log") if atom.free.intersection(at)]
        found = (
            line(excess, min(inner, key=lambda atom: atom.args[0] is not normal(w(*at)))) if inner else None
        )
        rate = None if found is None else _positive(found[0], context, prove)
        if rate is None or rate.free.intersection(at) or (parts := exponentiated(excess / rate)) is None:
            continue
        mass = abstract(at, _times_exp(cancelled(w(*at) * parts[1] / parts[0]), normal(-parts[2])))
        fact = law("_mean_above_divergence", w, g, c, mass, rate, sorts=(w.sort.axes,))
        is_goal = is_same(fact.formula, goal) and prove(is_distribution(w), context, briefly=True)
        if is_goal and (plan := by_rule(fact, context, prove)) is not None:
            return plan
    return None


def _forms(gap: Term, x: Var) -> Iterator[tuple[Term, Term]]:
    """(f, c) with gap == c * f. If it can be had, the sign of f' rests on no logarithm or exponential."""
    atoms = [atom for atom in transcendental(gap) if x in atom.free]
    if len(atoms) == 1 and (found := line(gap, atoms[0])) is not None:
        if atoms[0].head is EXP:
            yield found[0] + found[1] * EXP(-atoms[0].args[0]), atoms[0]
        elif x in found[0].free:
            yield from ((sign * (atoms[0] + found[1] / found[0]), sign * found[0]) for sign in (1, -1))
    yield gap, Num(1)


def _anchors(x: Var, goal: Term, context: Context) -> list[Term]:
    """Where a function of x may be least: at 0, 1, a bound on x or another variable."""
    lines = (line(said.gap, x) for said in map(relation, neighbours(goal, context)) if said is not None)
    bounds = [normal(-found[1] / found[0]) for found in lines if found and isinstance(found[0], Num)]
    return list(
        dict.fromkeys([Num(0), Num(1), *filter(is_scalar, bounds), *sorted(goal.free - {x}, key=digest)])
    )


def by_slopes(goal: Term, said: Relation, context: Context, prove: Reducer) -> Plan | None:
    """A function that is not negative at some point, and rises away from it, is nowhere negative."""
    if said.kind != ">=" or not is_scalar(goal) or not transcendental(goal):
        return None
    tried, turns = samples(goal.free, context), list[Term]()
    for x in sorted({x for atom in transcendental(goal) for x in atom.free}, key=digest):
        for f, factor in _forms(said.gap, x):
            try:
                slope, smooth = derivative(f, x)
            except KernelError:  # it has a root, a power or cases
                continue
            for a in _anchors(x, goal, context):
                between = [
                    substitute(smooth & (slope * (x - a) >= 0), {x: x + (a - x) * t / 8}) for t in (0, 4, 7)
                ]
                start = substitute(smooth & (f >= 0), {x: a})
                if not any(len(tried.failures(t)) for t in (factor > 0, start, *between)):
                    plan = _rising(abstract([x], f), a, x, context, prove)
                    rest = plan and prove((f >= 0) >> goal, context)
                    if plan and rest:
                        return partial(_detached, rest, plan)
            turns += [
                x <= m
                for m in _roots(slope, x)
                if len(tried.failures(x <= m)) and len(tried.failures(x >= m))
            ]
    for side in turns[:1]:  # it rises and then falls
        if (plan := prove((side >> goal) & (~side >> goal), context)) is not None:
            return partial(together, goal, plan)
    return None


def _roots(slope: Term, x: Var) -> Iterator[Term]:
    for f, _ in factored(slope)[1]:
        if (found := line(f, x)) is not None and isinstance(found[0], Num):
            yield normal(-found[1] / found[0])


def _detached(implication: Plan, premise: Plan) -> Theorem:
    return use(implication(), premise())


def _rising(f: Term, a: Term, x: Var, context: Context, prove: Reducer) -> Plan | None:
    z = eigenvariable(REAL, f(a) + x, context)
    if (start := prove(f(a) >= 0, context)) is None:
        return None
    sides: list[Plan] = []
    for low, high, g in ((a, x, f), (x, a, abstract([z], -f(z)))):
        slope, smooth = derivative(g(z), z)
        throughout = bind("forall", [z], ((low <= z) & (z <= high)) >> (smooth & (slope >= 0)))
        if (empty := prove(high <= low, context, briefly=True)) is not None:
            sides.append(empty)
        elif (plan := prove(throughout, context)) is not None:
            sides.append(partial(_monotone, g, low, high, plan))
        else:
            return None
    return lambda: arith(f(x) >= 0, start(), *(side() for side in sides), _congruent(f, a, x))


def _monotone(g: Term, low: Term, high: Term, plan: Plan) -> Theorem:
    return arith((low <= high) >> (g(low) <= g(high)), use(monotone(g), low, high), plan())


def _congruent(f: Term, a: Term, x: Term) -> Theorem:
    return suppose(eq(a, x), lambda same: congruence(f, a, x, same))
