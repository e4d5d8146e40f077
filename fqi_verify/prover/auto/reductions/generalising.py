"""Induction on a stronger statement than the goal, which is guessed from the goal's form."""

from collections.abc import Iterator
from functools import partial

from fqi_verify.kernel import (
    REAL,
    Num,
    Term,
    Theorem,
    Var,
    abstract,
    bind,
    lam,
    normal,
    polynomial,
    substitute,
)
from fqi_verify.language.definitions import all_below
from fqi_verify.prover.auto.comparisons.quotients import line
from fqi_verify.prover.auto.comparisons.sampling import is_scalar, samples
from fqi_verify.prover.auto.knowledge.context import Context
from fqi_verify.prover.auto.knowledge.facts import Plan, Relation, together
from fqi_verify.prover.auto.knowledge.variants import applications
from fqi_verify.prover.auto.reductions.descent import descend
from fqi_verify.prover.auto.reductions.strategies import Reducer, arbitrary, eigenvariable, induct
from fqi_verify.prover.auto.terms.products import digest
from fqi_verify.prover.auto.terms.words import subterms
from fqi_verify.prover.tactics import use


def _read_at(t: Term, index: Term) -> set[Term]:
    reads = (u for u in subterms(t) if isinstance(u.head, Var) and u.args[0].sort == REAL)
    return {u.head for u in reads if normal(u.args[0]) is normal(index)}


def _recursions(goal: Term, context: Context) -> Iterator[tuple[Var, list[Var]]]:
    """Each length below which hypotheses tie the goal's first terms to the next, with their sequences."""
    i, tied = Var("~index"), dict[Var, None]()
    for fact in context.clauses:
        if fact.role == "hypothesis" and not fact.variables and (found := all_below.match(fact.formula)):
            n, p = found
            if isinstance(n, Var) and _read_at(p(i), i) & _read_at(p(i), i + 1) & _read_at(goal, Num(0)):
                tied[n] = None
    for n in tied:
        formulas = [goal, *(fact.formula for fact in context.stated if n in fact.formula.free)]
        sequences = {x for t in formulas for x in t.free if x.sort.axes[:1] == (REAL,) and x.name[0] != "@"}
        yield n, sorted(sequences, key=digest)


def by_shifting(goal: Term, said: Relation, context: Context, prove: Reducer) -> Plan | None:
    """What is claimed of the start of a backward recursion is shown of each of its tails."""
    at, h = arbitrary(goal, context), eigenvariable(REAL, goal, context)
    for n, sequences in _recursions(goal, context):
        tails = {x: lam([REAL], lambda i, x=x: x(i + h)) for x in sequences}
        holds = abstract([h], bind("forall", at, substitute(goal, {n: n - h, **tails})))
        if (plan := descend(holds, Num(0), n, context, prove)) is not None:
            return partial(_at_points, plan, at)
    return None


def _at_points(plan: Plan, at: list[Var]) -> Theorem:
    return use(plan(), *at)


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
