"""Backward induction: from an upper bound on a natural number down to the number itself."""

from functools import partial

from fqi_verify.kernel import (
    BOOL,
    NAT,
    REAL,
    App,
    Lam,
    Term,
    Theorem,
    Var,
    abstract,
    assume,
    bind,
    eq,
    function,
    lam,
    normal,
    polynomial,
    variables,
)
from fqi_verify.language.definitions import all_below
from fqi_verify.prover.auto.knowledge.context import Context
from fqi_verify.prover.auto.knowledge.facts import Plan, Relation
from fqi_verify.prover.auto.reductions.strategies import Reducer, arbitrary, assumed_bounds, eigenvariable
from fqi_verify.prover.auto.terms.products import movable
from fqi_verify.prover.auto.terms.words import name_of, replaced, subterms
from fqi_verify.prover.library import Declaration, Helper
from fqi_verify.prover.tactics import arith, characterised, every, split, suppose, transport, use
from fqi_verify.prover.theory.automation import induction_up_to
from fqi_verify.prover.theory.writing import declare


def _passes_down(holds: Term, n: Term, top: Term, i: Var) -> Term:
    return all_below(top, abstract([i], (n <= i) >> (holds(i + 1) >> holds(i))))


@Helper
def induction_down_to() -> Declaration:
    """What holds at top, and passes from i + 1 to i between n and top, holds at n"""
    holds, (n, top, i) = Var("holds", function(REAL, BOOL)), variables("n top i")
    premises = [NAT(n), NAT(top), n <= top, holds(top), _passes_down(holds, n, top, i)]

    def proof() -> Theorem:
        *bounds, base, passes = map(assume, premises)

        steps = arith(NAT(top - n), *bounds)

        def step(j: Term) -> Theorem:
            def within(known: Theorem) -> Theorem:
                natural = arith(NAT(top - j - 1), known, *bounds)
                return arith(
                    holds(top - j) >> holds(top - (j + 1)),
                    use(passes, top - j - 1),
                    natural,
                    known,
                    steps,
                    *bounds,
                )

            return suppose(NAT(j) & (j < top - n), within)

        counted = lam([REAL], lambda j: holds(top - j))
        return use(induction_up_to(), counted, top - n, steps, base, every([REAL], step))

    return declare([holds, n, top], premises, holds(n), proof)


def _tops(n: Var, context: Context) -> list[Term]:
    """The upper bounds on n that are assumed. A strict one may be reached or not, so it gives two."""
    found: dict[Term, None] = {}
    for top, is_strict in reversed(assumed_bounds(n, -1, context)):
        if top.free:
            is_beyond = is_strict and polynomial(top).get((), 0) > 0  # as in range(H + 1)
            found.update({} if is_beyond else {top: None})
            found.update({normal(top - 1): None} if is_strict else {})
    return list(found)[:2]


def counts_down(goal: Term, context: Context) -> list[Var]:
    """The naturals that a recursion or the length of a sum in the goal is the shorter for."""
    lengths = (t.args[2 if name_of(t.head) == "@recurse" else 0] for t in subterms(goal) if _is_counted(t))
    falling = {m[0] for length in lengths for m, c in polynomial(length).items() if len(m) == 1 and c < 0}
    return [n for n in context.naturals if isinstance(n, Var) and n in falling]


def _is_counted(t: App) -> bool:
    return name_of(t.head) == "range_sum" or (name_of(t.head) == "@recurse" and len(t.args) > 2)


def by_descent(goal: Term, said: Relation, context: Context, prove: Reducer) -> Plan | None:
    """Show the goal for each number from a bound down to n. The hypotheses keep speaking of n itself."""
    at = arbitrary(goal, context)
    indices = (t.args[0] for t in subterms(goal) if isinstance(t.head, Var) and not t.args[0].sort.parts)
    read = {x for index in indices for x in index.free}
    for n in counts_down(goal, context) or [n for n in context.naturals if isinstance(n, Var) and n in read]:
        holds = abstract([n], bind("forall", at, goal))
        for top in _tops(n, context):
            if (plan := descend(holds, n, top, context, prove)) is not None:
                return partial(lambda plan: use(plan(), *at), plan)
    return None


def descend(holds: Term, n: Term, top: Term, context: Context, prove: Reducer) -> Plan | None:
    step = _passes_down(holds, n, top, eigenvariable(REAL, holds(top) & holds(n), context))
    plans = []
    for place, premise in enumerate([NAT(n), NAT(top), n <= top, holds(top), step]):
        if (plan := prove(premise, context, briefly=place < 3)) is None:
            return None
        plans.append(plan)
    return lambda: use(induction_down_to(), holds, n, top, *(plan() for plan in plans))


def by_unrolling(goal: Term, context: Context, prove: Reducer) -> Plan | None:
    """Write each recursion of the goal as one step from the element that the induction hypothesis has."""
    earlier = {
        (*t.args[:2], normal(t.args[2] + 1)): t for f in context.supposed for t in _elements(f.formula)
    }
    unrolled, equations = goal, []
    for t in _elements(goal):
        if (before := earlier.get((*t.args[:2], normal(t.args[2])))) is not None:
            if (natural := prove(NAT(before.args[2]), context, briefly=True)) is None:
                return None
            x, following = Var("~place", t.sort), _tidied(t.args[1](before.args[2], before))
            hollow = abstract([x], replaced(unrolled, t, x))
            unrolled = hollow(following)
            equations.append((hollow, following, t, before.args[2], natural))
    if not equations or any((*t.args[:2], normal(t.args[2])) in earlier for t in _elements(unrolled)):
        return None
    if (plan := prove(unrolled, context)) is None:
        return None

    def conclude() -> Theorem:
        theorem = plan()
        for hollow, following, t, m, natural in reversed(equations):
            assert isinstance(t.head, Var)
            step = use(split(use(characterised(t.head), *t.args[:2]))[1], m, natural())
            theorem = transport(hollow, following, t, _mirrored(following, t, step), theorem)
        return theorem

    return conclude


def _mirrored(a: Term, b: Term, equal: Theorem) -> Theorem:
    return every(a.sort.axes, lambda *x: arith(eq(a(*x), b(*x)), use(equal, *x)))


def _elements(formula: Term) -> list[App]:
    """The elements of recursions that a formula names outright."""
    applied = (t for t, depth in subterms(formula).items() if not depth and name_of(t.head) == "@recurse")
    found = (App(t.head, t.args[:3]) for t in applied if len(t.args) > 2)
    return [t for t in dict.fromkeys(found) if not movable(t)]


def _tidied(t: Term) -> Term:
    """With the index of each sequence in its normal form, so that r[H - 1 - (H - h - 1)] is r[h]."""
    if isinstance(t, Lam):
        x = Var(f"~tidy{t.height}", t.domain)
        return abstract([x], _tidied(t(x)))
    if not isinstance(t, App) or name_of(t.head) == "@recurse":
        return t
    is_sequence = isinstance(t.head, Var)
    return t.head(*(normal(x) if is_sequence and x.sort == REAL else _tidied(x) for x in t.args))
