"""Turns for the moves that a text makes without comment. Each has a narrow trigger and a small cost.

The proofs of the library go through without them, as they are written.
"""

from collections.abc import Callable
from functools import partial, wraps

from fqi_verify.inspection import arguments, head_of, name_of
from fqi_verify.kernel import FALSE, App, Primitive, Term, generalise
from fqi_verify.prover.auto.comparisons import points
from fqi_verify.prover.auto.comparisons.bounds import by_bounds
from fqi_verify.prover.auto.comparisons.companions import equated
from fqi_verify.prover.auto.comparisons.sampling import is_scalar
from fqi_verify.prover.auto.comparisons.signs import EVIDENT
from fqi_verify.prover.auto.knowledge.context import Context
from fqi_verify.prover.auto.knowledge.facts import Plan, relation, together
from fqi_verify.prover.auto.reductions import cases, convexity, hypotheses, summands
from fqi_verify.prover.auto.reductions.strategies import both_ways, eigenvariable
from fqi_verify.prover.auto.terms import guidance
from fqi_verify.prover.auto.terms.words import bulky
from fqi_verify.prover.engine.turns import Try
from fqi_verify.prover.engine.work import Searcher
from fqi_verify.prover.library import is_proving_a_claim

SIGN_WORK, UNEQUAL_WORK = 10, 700  # for the sign of one factor, and for telling two functions apart

Method = Callable[[Try], Plan | None]


def _move(work: int) -> Callable[[Method], Method]:
    """A move has work of its own, so it starves no later turn."""

    def limited(method: Method) -> Method:
        @wraps(method)
        def take(at: Try) -> Plan | None:
            return None if is_proving_a_claim() else at.engine.besides(work, partial(method, at))

        return take

    return limited


@_move(400)
def witnesses(at: Try) -> Plan | None:
    return points.by_witnesses(at.goal, at.context, at.engine)


@_move(600)
def extremes(at: Try) -> Plan | None:
    return summands.by_extremes(at.goal, at.context, at.premises, at.engine)


@_move(1500)
def shift(at: Try) -> Plan | None:
    return at.each([convexity.by_shift])


@_move(1500)
def numerals(at: Try) -> Plan | None:
    return at.each([hypotheses.by_numerals])


@_move(250)
def chain(at: Try) -> Plan | None:
    """A chain of assumed bounds: for the goal, for each side of an equation or for each entry of a norm."""
    engine = at.engine

    def glance(context: Context, sign: Term) -> Plan | None:
        plan = engine.within(SIGN_WORK, partial(engine.establish, sign, context, EVIDENT))
        is_size = name_of(head_of(arguments(sign)[1])) in guidance.SIZES
        return plan or (engine.backward.from_library(sign, context, 0) if is_size else None)

    def prove(goal: Term, context: Context, *, briefly: bool = False) -> Plan | None:
        match goal:
            case App(Primitive("forall", over), (p,)):
                each = prove(p(x := eigenvariable(over, goal, context)), context)
                return each and (lambda: generalise(each(), x))
            case App(Primitive("and"), (p, q)):
                first = prove(p, context)
                second = first and prove(q, context)
                return first and second and partial(together, goal, first, second)
        if (said := None if bulky(goal) else relation(goal)) is None:
            return None
        if said.kind == "==":
            return both_ways(goal, said, context, prove)
        plan = by_bounds(goal, context, engine, partial(glance, context))
        return plan or cases.by_parts(goal, said, context, prove)

    return None if is_scalar(at.goal) else prove(at.goal, at.context)


def unequal(engine: Searcher, equation: Term, context: Context) -> Plan | None:
    """Two functions differ if what is known tells them apart, wherever that is."""
    is_apt = equated(equation) is not None and not is_proving_a_claim()
    find = partial(engine.prove, equation >> FALSE, context, 1)
    return engine.besides(UNEQUAL_WORK, find) if is_apt else None
