"""How fast a sequence of functions nears a fixed point, for a goal that does not say so.

The program gives the best bound on the next distance in terms of the last. Where that is a contraction
with an error, it is proved and unrolled, and the closed bound is one more fact for the goal.
"""

from collections.abc import Iterator
from functools import partial
from itertools import islice

from fqi_verify.inspection import arguments, head_of, replaced, word_of
from fqi_verify.kernel import (
    NAT,
    REAL,
    Num,
    Term,
    Theorem,
    Var,
    abstract,
    discharge,
    generalise,
    normal,
    polynomial,
    substitute,
)
from fqi_verify.language.meanings.definitions import largest
from fqi_verify.prover.auto.comparisons.nonlinear import atoms_of
from fqi_verify.prover.auto.comparisons.quotients import atoms_in, cancelled, line
from fqi_verify.prover.auto.comparisons.sampling import is_scalar
from fqi_verify.prover.auto.comparisons.signs import Host
from fqi_verify.prover.auto.knowledge.context import Context, comparisons
from fqi_verify.prover.auto.knowledge.facts import Fact, Plan, law, relation
from fqi_verify.prover.auto.peaks.aggregates import holes
from fqi_verify.prover.auto.peaks.method import best_bound, by_peaks
from fqi_verify.prover.auto.peaks.survey import Survey
from fqi_verify.prover.auto.reductions.strategies import eigenvariable
from fqi_verify.prover.auto.reductions.thresholds import decays
from fqi_verify.prover.auto.reductions.unrolling import recursions
from fqi_verify.prover.auto.terms import guidance
from fqi_verify.prover.auto.terms.likeness import is_same
from fqi_verify.prover.auto.terms.words import bulky, subterms

MAX_SEQUENCES = MAX_LIMITS = 2


def by_rates(goal: Term, context: Context, host: Host) -> Plan | None:
    if not context.naturals or is_scalar(goal) or bulky(goal) or relation(goal) is None:
        return None
    survey = Survey(goal, context, host)
    for n, x in _sequences(survey, context)[:MAX_SEQUENCES]:
        errors = [t for t in atoms_of(goal) if not is_scalar(t) and not _reads(t, x(n))]
        errors = [t for t in errors if word_of(t) != "range_sum"]
        errors += _varying(goal, n)
        for gaps in _gaps(x, n, survey, goal):
            facts = next(filter(None, (_rates(gap, n, errors, context, host) for gap in gaps)), None)
            if facts and (plan := by_peaks(goal, context := _with(facts, context, host), 1, host)):
                return plan
    return None


def _with(rates: list[Fact], context: Context, host: Host) -> Context:
    """The context with the closed bounds, and with what a hypothesis on the count says of their powers."""
    prove = partial(host.establish, context=context, level=2)
    small = (fact for gap in comparisons(rates[0].formula) for fact in decays(gap, context, prove))
    return context.extend([*rates, *islice(small, 1)])


def _rates(gap: Term, n: Term, errors: list[Term], context: Context, host: Host) -> list[Fact]:
    i, at = Var("~count"), holes(gap(n))
    sides = (abstract([i], largest(abstract(at, sign * gap(i)))) for sign in (1, -1))
    return list(filter(None, (_unrolled(side, n, errors, context, host) for side in sides)))


def _varying(goal: Term, n: Term) -> Iterator[Term]:
    """The errors that a goal sums over the steps, as functions of the step, which it may count backwards."""
    i = Var("~count")
    for total in (t for t in atoms_of(goal) if word_of(t) == "range_sum" and is_same(arguments(t)[0], n)):
        for error in (t for t in atoms_in(arguments(total)[1](i)) if i in t.free and not is_scalar(t)):
            counts = (
                u.args[0] for u in subterms(error) if u.args[0].sort == REAL and isinstance(u.head, Var)
            )
            is_backward = any(polynomial(count).get((i,)) == -1 for count in counts)
            yield abstract([i], normal(substitute(error, {i: n - 1 - i})) if is_backward else error)


def _has(t: Term, function: Term) -> bool:
    return any(u.head is head_of(atom) for atom in atoms_in(function) for u in subterms(t))


def _reads(t: Term, element: Term) -> bool:
    """Whether a term has that very element of a sequence, at any point."""
    own = {(head_of(u), *_before_point(u)) for u in atoms_in(element)}
    return any((u.head, *_before_point(u)) in own for u in subterms(t))


def _before_point(t: Term) -> Iterator[Term]:
    return (x for x in arguments(t) if not x.sort.is_finite)


def _is_fixed(t: Term) -> bool:
    return any(x.name in guidance.EQUATIONS for x in t.free)


def _sequences(survey: Survey, context: Context) -> list[tuple[Term, Term]]:
    """Each sequence of functions, with the plainest count at which it is taken."""
    means = (found.weights for found in survey.aggregates.values())
    weights = {x for w in means if w is not None for x in w.free}
    bodies = [found.body for found in survey.aggregates.values()]
    signs = {head_of(m[0]): c for f in reversed(bodies) for m, c in polynomial(f).items() if len(m) == 1}
    found: dict[Term, tuple[Term, Term]] = {}
    for t in (
        t
        for t in survey.functions
        if head_of(t) not in weights and (recursions(t) or any(_has(f, t) for f in bodies))
    ):
        reads = (u for u, depth in subterms(t).items() if not depth and isinstance(u.head, Var))
        counts = (n for u in reads for n in u.args if n.sort == REAL and n.free)
        for n in islice((n for n in counts if n.free <= context.naturals.keys()), 1):
            sign = -1 if signs.get(head_of(t)) == -1 else 1
            x = abstract([i := Var("~count")], sign * replaced(t, n, i))
            found[normal(x)] = min(found.get(normal(x), (n, x)), (n, x), key=lambda pair: pair[0].height)
    return list(found.values())


def _gaps(x: Term, n: Term, survey: Survey, goal: Term) -> Iterator[list[Term]]:
    """The sequence less each fixed point that the goal may be about, and then less its own next element."""
    bodies = (found.body for found in survey.aggregates.values() if holes(found.body) == holes(x(n)))
    limits = [y for y in bodies if _is_fixed(y) and n.free.isdisjoint(y.free)] if _is_fixed(goal) else []
    i = Var("~count")
    yield [abstract([i], x(i) - y) for y in sorted(limits, key=lambda y: len(y.free))[:MAX_LIMITS]]
    yield [] if _is_fixed(x) and not recursions(x(n)) else [abstract([i], x(i) - x(i + 1))]


def _unrolled(distance: Term, n: Term, errors: list[Term], context: Context, host: Host) -> Fact | None:
    """The closed bound on the distance at n, which may have the errors in it."""
    j = eigenvariable(REAL, distance(n), context)
    inner = context.assuming(guard := NAT(j) & (j < n))
    last = Var("~last")
    names = {Var(f"~error{place}"): t(j) if t.sort.parts else t for place, t in enumerate(errors)}
    named = inner
    for x, t in {last: distance(j), **names}.items():
        named = named.assuming(t <= x)
    bound = best_bound(distance(j + 1), last, named, host)
    if bound is None or j in bound.free or (found := line(bound, last)) is None:
        return None
    rate, error = cancelled(found[0]), substitute(cancelled(found[1]), names)
    if error is not Num(0) and guidance.CONSTANTS.issuperset(x.name for x in error.free):
        return None  # it is no better than the range of the functions
    step = by_peaks(distance(j + 1) <= error + rate * distance(j), inner, 1, host)
    is_steady = j not in error.free
    name = "recursion_bound" if is_steady else "_recursion_convolved"
    rule = law(name, distance, error if is_steady else abstract([j], error), n, rate)
    signs = [host.establish(premise, context, 1) for premise in rule.premises[:-1] if step]
    return Fact(rule.formula, partial(_applied, rule, signs, step, j, guard)) if step and all(signs) else None


def _applied(rule: Fact, signs: list[Plan | None], step: Plan, j: Var, guard: Term) -> Theorem:
    return rule.at({}, [*(sign() for sign in signs if sign), generalise(discharge(step(), guard), j)])
