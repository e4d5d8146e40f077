"""Sequences of vectors and matrices: what each step keeps, and the potential that its cost comes out of."""

from functools import partial, reduce

from fqi_verify.inspection import arguments, name_of, replaced, subterms, word_of
from fqi_verify.kernel import (
    NAT,
    REAL,
    App,
    Num,
    Term,
    Theorem,
    Var,
    abstract,
    bind,
    discharge,
    eq,
    from_polynomial,
    generalise,
    substitute,
)
from fqi_verify.language.meanings.definitions import all_below
from fqi_verify.language.meanings.matrices import is_pd, is_psd
from fqi_verify.language.meanings.symbols import is_symbol
from fqi_verify.prover.auto.comparisons.signs import Host
from fqi_verify.prover.auto.knowledge.context import Context
from fqi_verify.prover.auto.knowledge.facts import Fact, Kind, Plan, Relation, compare, together
from fqi_verify.prover.auto.reductions.descent import by_descent, counts_down
from fqi_verify.prover.auto.reductions.strategies import Reducer, eigenvariable, induct
from fqi_verify.prover.auto.reductions.unrolling import reads
from fqi_verify.prover.auto.terms.likeness import surface
from fqi_verify.prover.matrices.networks import networks_of, points
from fqi_verify.prover.matrices.pieces import cited
from fqi_verify.prover.tactics import suppose, transport, use
from fqi_verify.prover.theory import automation
from fqi_verify.prover.theory.recursions import recursion_start, recursion_step


def by_potential(kind: Kind, gap: Term, context: Context, prove: Reducer) -> Plan | None:
    """Each term is compared with the fall of the potential, and what is left with its last value."""
    terms, t = surface(gap), eigenvariable(REAL, gap, context)
    sums = {m: x for m in terms for x in m if word_of(x) == "range_sum"}
    firsts = [x for x in reads(gap) if x.args[0] is Num(0)]
    if kind not in (">=", "==") or not firsts or len({arguments(x)[0] for x in sums.values()}) != 1:
        return None
    [n] = {arguments(x)[0] for x in sums.values()}
    cost: Term = Num(0)
    potential = rest = cost
    for m, c in terms.items():
        part = from_polynomial({m: c})
        moving = reduce(lambda u, x: replaced(u, x, x.head(t)), firsts, part)
        if m in sums:
            cost += replaced(part, sums[m], arguments(sums[m])[1](t))
        elif moving is not part:
            potential += moving
        else:
            rest += part
    if t not in potential.free:
        return None
    level = abstract([t], potential)
    last = prove(compare(kind, rest + level(n)), context)
    step = level(t + 1) <= level(t) + cost if kind == ">=" else eq(level(t + 1), level(t) + cost)
    each = last and prove(all_below(n, abstract([t], step)), context)
    natural = each and prove(NAT(n), context, briefly=True)
    if not (last and each and natural):
        return None
    name = "_potential_falls" if kind == ">=" else "_potential_moves"
    return partial(
        together, compare(kind, gap), last, cited(name, (), level, abstract([t], cost), n, natural, each)
    )


def by_invariant(goal: Term, context: Context, host: Host, prove: Reducer) -> Plan | None:
    """The matrices of a recursion may all be definite, or semidefinite. Then its inverses exist."""
    reads = (u for u in subterms(goal) if isinstance(u, App) and name_of(u.head) == "@recurse")
    for M in dict.fromkeys(App(u.head, u.args[:3]) for u in reads):
        Y = Var("~matrix", M.sort)
        is_square = len(M.sort.axes) == 2 and len(set(M.sort.axes)) == 1 and not M.loose
        if is_square and ("invariant", M) not in context.memo:
            context.memo["invariant", M] = None
            for kept in (is_pd, is_psd):
                first = host.establish(kept(M.args[0]), context, 1)
                if first and (plan := _by_rule(abstract([Y], kept(Y)), M, context, prove)):
                    return prove(goal, context.extend([Fact(kept(M), plan, role="hypothesis")]))
    inverted = (arguments(u)[0] for u in subterms(goal) if word_of(u) in ("inv", "det"))
    for W in dict.fromkeys(x for N in inverted for x in _elements(N) if ("invariant", x) not in context.memo):
        context.memo["invariant", W] = None
        for kept in () if host.establish(is_psd(W), context, 0) else (is_pd, is_psd):
            whole = kept(W)
            if isinstance(whole, App) and host.establish(kept(W.head(0)), context, 1):
                plan = by_recursion(whole, context, prove)
                return plan and prove(goal, context.extend([Fact(whole, plan, role="hypothesis")]))
    return None


def _elements(N: Term) -> list[App]:
    """The square matrices of the claim's own sequences that a matrix is made of."""
    found = (
        u for u in subterms(N) if isinstance(u, App) and isinstance(u.head, Var) and not is_symbol(u.head)
    )
    whole = (App(u.head, u.args[:1]) for u in found if isinstance(u.args[0], Var) and u.args[0].sort == REAL)
    return [W for W in whole if len(W.sort.axes) == 2 and len(set(W.sort.axes)) == 1]


def by_recursion(goal: App, context: Context, prove: Reducer) -> Plan | None:
    """That each element of a recursion has a property, whose parts may need each other."""
    M, *others = goal.args
    if isinstance(M, App) and name_of(M.head) == "@recurse" and len(M.args) == 3 and not others:
        return _by_rule(goal.head, M, context, prove)
    if name_of(goal.head) not in ("is_psd", "is_pd", "is_symmetric"):
        return None
    whole = (x for p, _ in networks_of(M(*points(M))) for x, slots in p.nodes if len(slots) == 2)
    read = {at for x in whole if isinstance(x, App) and isinstance(x.head, Var) for at in x.args}
    for n in (n for n in context.naturals if isinstance(n, Var) and n in read):
        if counts_down(goal, context):
            return _downwards(goal, n, context, prove)
        if plan := induct(abstract([n], goal), n, Num(0), context, prove):
            return plan
    return None


def _downwards(goal: App, n: Var, context: Context, prove: Reducer) -> Plan | None:
    """The last matrix may be only semidefinite, and each step from a semidefinite one give a definite one."""
    said, own = Relation(">=", Num(0)), {x for x in goal.free if x.sort.parts}
    is_given = any(own & fact.formula.free for fact in context.predicates.get(goal.head, ()))
    bounds = (arguments(f.formula) for f in context.clauses if word_of(f.formula) == "lt")
    tops = [high for low, high in bounds if low is n and name_of(goal.head) == "is_pd" and not is_given]
    for top in tops[:1]:
        k = eigenvariable(REAL, goal, context)
        kept, guard = is_psd(substitute(goal.args[0], {n: k})), NAT(k) & (k <= top)
        each = by_descent(kept, said, context.assuming(guard), prove)
        within = each and prove(substitute(guard, {k: n + 1}), context)
        if each and within:
            later = Fact(
                substitute(kept, {k: n + 1}), partial(_at, k, guard, each, n + 1, within), role="hypothesis"
            )
            return prove(goal, context.extend([later]))
    return by_descent(goal, said, context, prove)


def _at(k: Var, guard: Term, each: Plan, value: Term, within: Plan) -> Theorem:
    return use(generalise(discharge(each(), guard), k), value, within())


def _by_rule(kept: Term, M: App, context: Context, prove: Reducer) -> Plan | None:
    """The rule of a `recurrence` keeps the property, whatever it is given."""
    first, rule, n = M.args
    t, Y = eigenvariable(REAL, M, context), Var("~matrix", M.sort)
    keeps = all_below(n, abstract([t], bind("forall", [Y], kept(Y) >> kept(rule(t, Y)))))
    natural = prove(NAT(n), context, briefly=True)
    start = natural and prove(kept(first), context)
    if not (natural and start and (each := prove(keeps, context))):
        return None
    x, guard = M.head(first, rule), NAT(t) & (t < n)

    def onward(within: Theorem, before: Theorem) -> Theorem:
        same = use(recursion_step(M.sort.axes), first, rule, t, [within])
        return transport(kept, rule(t, x(t)), x(t + 1), same, use(each(), t, within, x(t), before))

    def proof() -> Theorem:
        base = transport(kept, first, x(0), use(recursion_start(M.sort.axes), first, rule), start())
        step = suppose(guard, lambda within: suppose(kept(x(t)), partial(onward, within)))
        holds = abstract([t], kept(x(t)))
        return use(automation.induction_up_to(), holds, n, natural(), base, generalise(step, t))

    return proof
