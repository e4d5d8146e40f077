"""How fast a sequence of functions nears a fixed point, for a goal that does not say so.

The program gives the best bound on the next distance in terms of the last. Where that is a contraction
with an error, it is proved and unrolled, and the closed bound is one more fact for the goal.
"""

from collections.abc import Iterator
from functools import partial
from itertools import islice, product

from fqi_verify.inspection import head_of
from fqi_verify.kernel import (
    NAT,
    REAL,
    Term,
    Theorem,
    Var,
    abstract,
    discharge,
    generalise,
    substitute,
)
from fqi_verify.language.definitions import sup_norm
from fqi_verify.language.symbols import is_symbol
from fqi_verify.prover.auto.comparisons.nonlinear import atoms_of
from fqi_verify.prover.auto.comparisons.quotients import cancelled, line
from fqi_verify.prover.auto.comparisons.sampling import is_scalar
from fqi_verify.prover.auto.comparisons.signs import Host
from fqi_verify.prover.auto.knowledge.context import Context
from fqi_verify.prover.auto.knowledge.facts import Fact, Plan, law, relation
from fqi_verify.prover.auto.peaks.aggregates import holes
from fqi_verify.prover.auto.peaks.method import best_bounds, by_peaks
from fqi_verify.prover.auto.peaks.survey import Survey
from fqi_verify.prover.auto.reductions.strategies import eigenvariable
from fqi_verify.prover.auto.terms.products import digest
from fqi_verify.prover.auto.terms.words import bulky, subterms

MAX_DISTANCES = 3


def by_rates(goal: Term, context: Context, host: Host) -> Plan | None:
    if not context.naturals or is_scalar(goal) or bulky(goal) or relation(goal) is None:
        return None
    for n, term, distance in islice(_distances(Survey(goal, context, host), context), MAX_DISTANCES):
        errors = [x for x in atoms_of(goal) if not is_scalar(x) and not _has(x, term)]
        fact = _unrolled(abstract([n], distance), n, errors, context, host)
        if fact is not None and (plan := by_peaks(goal, context := context.extend([fact]), 1, host)):
            return plan
    return None


def _has(t: Term, function: Term) -> bool:
    return any(u.head is head_of(function) for u in subterms(t))


def _distances(survey: Survey, context: Context) -> Iterator[tuple[Var, Term, Term]]:
    """From each function that depends on a natural number, to each fixed point that does not."""
    counts = sorted((n for n in context.naturals if isinstance(n, Var)), key=digest)
    fixed = [t for t in survey.functions if isinstance(x := head_of(t), Var) and is_symbol(x)]
    fixed = [t for t in fixed if t.free.isdisjoint(counts)]
    best = [
        found.value for found in survey.aggregates.values() if found.kind == "max" and found.body in fixed
    ]
    weights = {
        x for found in survey.aggregates.values() if found.weights is not None for x in found.weights.free
    }
    for t, n in product((t for t in survey.functions if head_of(t) not in weights), counts):
        if any(isinstance(u.head, Var) and n in u.args for u, depth in subterms(t).items() if not depth):
            for limit in (y for y in (*best, *fixed) if holes(y) == holes(t)):
                yield n, t, sup_norm(abstract(holes(t), t - limit))


def _unrolled(distance: Term, n: Var, errors: list[Term], context: Context, host: Host) -> Fact | None:
    """The closed bound on the distance at n, which may have the errors in it."""
    j = eigenvariable(REAL, distance(n), context)
    inner = context.assuming(guard := NAT(j) & (j < n))
    last = Var("~last")
    names = {Var(f"~error{place}"): t for place, t in enumerate(errors)}
    named = inner
    for x, t in {last: distance(j), **names}.items():
        named = named.assuming(t <= x)
    for bound in dict.fromkeys(best_bounds(distance(j + 1), last, named, host)):
        if j in bound.free or (found := line(bound, last)) is None:
            continue
        rate, error = cancelled(found[0]), substitute(cancelled(found[1]), names)
        if step := by_peaks(distance(j + 1) <= error + rate * distance(j), inner, 1, host):
            rule = law("recursion_bound", distance, error, n, rate)
            signs = [host.establish(premise, context, 1) for premise in rule.premises[:-1]]
            if all(signs):
                return Fact(rule.formula, partial(_applied, rule, signs, step, j, guard))
    return None


def _applied(rule: Fact, signs: list[Plan | None], step: Plan, j: Var, guard: Term) -> Theorem:
    return rule.at({}, [*(sign() for sign in signs if sign), generalise(discharge(step(), guard), j)])
