"""Induction on a stronger statement than the goal, which is guessed from the goal's form."""

from functools import partial

from fqi_verify.kernel import (
    Num,
    Term,
    Var,
    abstract,
    normal,
    polynomial,
    substitute,
)
from fqi_verify.prover.auto.comparisons.quotients import line
from fqi_verify.prover.auto.comparisons.sampling import is_scalar, samples
from fqi_verify.prover.auto.knowledge.context import Context
from fqi_verify.prover.auto.knowledge.facts import Plan, Relation, together
from fqi_verify.prover.auto.knowledge.variants import applications
from fqi_verify.prover.auto.reductions.strategies import Reducer, induct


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
        room = normal(found[1] * shape / substitute(shape, {n: Num(0)}))
        stronger = said.gap - room
        falls = substitute(stronger, {n: n + 1}) + Num(1) / 10**9 >= stronger
        if room is not Num(0) and not any(len(tried.failures(t)) for t in (room >= 0, falls)):
            sign = prove(room >= 0, context)
            if sign and (plan := induct(abstract([n], stronger >= 0), n, Num(0), context, prove)):
                return partial(together, goal, plan, sign)
    return None
