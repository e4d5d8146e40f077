"""Induction on a stronger statement than the goal, which is guessed from the goal's form."""

from functools import partial
from itertools import product

from fqi_verify.inspection import replaced
from fqi_verify.kernel import (
    NAT,
    REAL,
    App,
    Num,
    Primitive,
    Term,
    Var,
    abstract,
    bind,
    eq,
    polynomial,
    substitute,
)
from fqi_verify.prover.auto.comparisons.quotients import cancelled, line
from fqi_verify.prover.auto.comparisons.sampling import is_scalar, samples
from fqi_verify.prover.auto.knowledge.context import Context
from fqi_verify.prover.auto.knowledge.facts import Fact, Plan, Relation, together
from fqi_verify.prover.auto.knowledge.variants import applications
from fqi_verify.prover.auto.reductions.strategies import Reducer, eigenvariable, induct
from fqi_verify.prover.auto.reductions.unrolling import range_sums, reads
from fqi_verify.prover.tactics import use


def by_any_count(goal: Term, said: Relation, context: Context, prove: Reducer) -> Plan | None:
    """Put a variable, as induction and the library need, for an entry of a table that is a sum's length."""
    atoms = (atom for t in range_sums(goal) for m in polynomial(t.args[0]) for atom in m)
    count = next((t for t in atoms if isinstance(t, App) and isinstance(t.head, Var)), None)
    if count is None or (natural := prove(NAT(count), context, briefly=True)) is None:
        return None
    n = eigenvariable(REAL, goal, context)
    plan = prove(bind("forall", [n], (NAT(n) & eq(n, count)) >> replaced(goal, count, n)), context)
    return plan and (lambda: use(plan(), count, [natural()]))


def by_tail(goal: Term, said: Relation, context: Context, prove: Reducer) -> Plan | None:
    """A bound on all partial sums leaves room for the rest, which is guessed to fall as the terms do."""
    sums = applications(polynomial(said.gap), "range_sum") if is_scalar(goal) and said.kind == ">=" else []
    if (
        len(sums) != 1
        or not isinstance(n := sums[0].args[0], Var)
        or (found := line(said.gap, sums[0])) is None
    ):
        return None
    if n in found[1].free:
        return None
    f, tried = sums[0].args[1], samples(goal.free, context)
    for shape in (f(n), (n + 1) * f(n), (n + 1) ** 2 * f(n)):
        room = cancelled(found[1] * shape / substitute(shape, {n: Num(0)}))
        stronger = said.gap - room
        falls = substitute(stronger, {n: n + 1}) + Num(1) / 10**9 >= stronger
        if room is not Num(0) and not any(len(tried.failures(t)) for t in (room >= 0, falls)):
            sign = prove(room >= 0, context)
            if sign and (plan := induct(abstract([n], stronger >= 0), n, Num(0), context, prove)):
                return partial(together, goal, plan, sign)
    return None


def by_majorant(goal: Term, said: Relation, context: Context, prove: Reducer) -> Plan | None:
    """Where a hypothesis bounds each term by a sum of earlier ones, the induction is on that bound."""
    for element, fact in product(reads(goal), context.clauses):
        match fact.formula, fact.needed, element.args:
            case App(Primitive("le"), (App(head, (i,)), bound)), (m,), (Var() as n,) if head is element.head:
                sums = applications(polynomial(bound), "range_sum")
                if i is m and any(head in t.free and t.args[0] is m for t in sums):
                    stronger = replaced(goal, element, substitute(bound, {m: n}))
                    if plan := induct(abstract([n], stronger), n, Num(0), context, prove):
                        return prove(goal, context.extend([Fact(stronger, plan)]))
    return None
