"""The theorem of a claim as it reads without its hints, which is the one that later claims cite.

A step or a hint may bring variables with hypotheses of their own: a model, an extra of it, or the order of a
set. The rest of the claim does not mention those, so the theorem is taken at values that meet them.
"""

from contextlib import suppress

from fqi_verify.kernel import (
    ITE,
    REAL,
    TRUE,
    KernelError,
    Sort,
    Term,
    Theorem,
    Var,
    assume,
    axiom,
    choose,
    detach,
    eq,
    exists,
    forall,
    function,
    lam,
    maximum,
    substitute,
)
from fqi_verify.language.kinds import Dist, Leaf, Number, Variable
from fqi_verify.language.meanings.definitions import constant, point
from fqi_verify.language.meanings.symbols import is_ordered, position
from fqi_verify.language.prelude import entries
from fqi_verify.language.statement import Statement
from fqi_verify.prover.analysis.engine import Analyst
from fqi_verify.prover.known import Known, conjuncts_of, given_together
from fqi_verify.prover.library import Declaration, Helper
from fqi_verify.prover.matrices.theory.subsets import by_subsets, plus
from fqi_verify.prover.tactics import conjoin, exhibit, for_all, obtain, use
from fqi_verify.prover.theory.writing import prove

WORK = 2000  # steps of search for one hypothesis, at any effort


def unhinted(theorem: Theorem, hinted: Statement, plain: Statement) -> Theorem | None:
    """A theorem of the conclusion of `plain`, from one of `hinted`. None if the hints change what it says."""
    own = plain.goal(plain.show).free
    values: dict[Var, Term] = {}
    for variable in hinted.variables:
        values |= {x.var: _simplest(x, variable, hinted, values) for x in variable.leaves if x.var not in own}
    orders = {}
    for X in _ordered(hinted):
        if position(X) not in own:
            values[position(X)], orders[_is_injective(_numbering(X))] = _numbering(X), can_be_ordered(X)
    stated = conjuncts_of(plain.hypotheses)

    def met(hypothesis: Term) -> Theorem:
        if hypothesis in stated:
            return assume(hypothesis)
        return orders.get(hypothesis) or _searched(hypothesis, stated)

    with suppress(KernelError):
        instance = use(for_all(values, theorem), *values.values())
        shown = detach(instance, conjoin(substitute(hinted.hypotheses, values), met))
        if shown.conclusion is plain.show.holds:
            return given_together(shown, [plain.hypotheses])
    return None


def _simplest(leaf: Leaf, variable: Variable, statement: Statement, earlier: dict[Var, Term]) -> Term:
    axes = leaf.var.sort.axes
    if name := entries("extra").get(variable.name, {}).get("simplest", {}).get(leaf.field):
        (other,) = next(v.parts for v in statement.variables if v.name == name)
        return lam(axes, lambda *i: earlier.get(other, other)(*i[: len(other.sort.axes)]))
    if isinstance(leaf.end, Dist):
        mass = point(*(choose(X, lambda _: TRUE) for X in leaf.own_axes))
        return lam(axes, lambda *i: mass(*i[-len(leaf.own_axes) :]))
    return constant(axes, int(leaf.end in (Number.NATURAL, Number.BOUND)))


def _searched(goal: Term, stated: list[Term]) -> Theorem:
    known = Known(()).assuming(*(hypothesis for hypothesis in stated if hypothesis.free <= goal.free))
    if (plan := Analyst(()).attempt(goal, known.context, WORK)) is None:
        raise KernelError("the simplest values do not meet a hypothesis")
    return plan()


def _ordered(statement: Statement) -> list[Sort]:
    sets = (x.sort.axes[0] for fact in statement.standing for x in fact.free if x.sort.axes)
    return sorted({X for X in sets if X.is_finite and is_ordered(X) in statement.standing})


def _is_injective(f: Term) -> Term:
    return forall(f.sort.axes * 2, lambda x, y: eq(f(x), f(y)) >> eq(x, y))


def _numbering(X: Sort) -> Term:
    return choose(function(X, REAL), _is_injective)


@Helper
def can_be_ordered(K: Sort) -> Declaration:
    """The elements of a finite set can be given distinct numbers: each in turn gets one above all others."""
    numbers = function(K, REAL)

    def parts(U: Term, f: Term) -> Term:
        return forall([K, K], lambda x, y: (eq(U(x), 1) & eq(f(x), f(y))) >> eq(x, y))

    def some(U: Term) -> Term:
        return exists([numbers], lambda f: parts(U, f))

    def grows(U: Term, a: Term, _: Theorem, __: Theorem, before: Theorem) -> Theorem:
        more = plus(U, 1, point(a))

        def raised(f: Term, apart: Theorem) -> Theorem:
            g = lam([K], lambda x: ITE(eq(x, a), maximum([K], f) + 1, f(x)))

            def pair(x: Term, y: Term) -> list[Theorem]:
                return [use(apart, x, y), *(use(axiom("maximum", K), f, z) for z in (x, y))]

            return exhibit(lambda h: parts(more, h), g, prove(parts(more, g), pair))

        return obtain(before, some(more), raised)

    def proof() -> Theorem:
        empty, chosen = constant((K,), 0), _numbering(K)
        start = exhibit(lambda f: parts(empty, f), empty, prove(parts(empty, empty), lambda x, y: []))

        def taken(f: Term, apart: Theorem) -> Theorem:
            return use(
                axiom("choice", numbers),
                lam([numbers], _is_injective),
                f,
                prove(_is_injective(f), lambda x, y: use(apart, x, y)),
            )

        return obtain(by_subsets(K, some, start, grows), _is_injective(chosen), taken)

    return [], _is_injective(_numbering(K)), proof
