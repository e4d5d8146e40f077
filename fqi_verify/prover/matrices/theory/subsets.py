"""Induction over the subsets of a finite set, and over the rows in which a matrix is not the identity."""

from collections.abc import Callable

from fqi_verify.kernel import (
    BOOL,
    REAL,
    Operand,
    Sort,
    Term,
    Theorem,
    Var,
    argmax,
    assume,
    axiom,
    eq,
    forall,
    function,
    total,
)
from fqi_verify.language.meanings.definitions import constant, indicator, is_boolean, point, pointwise, size
from fqi_verify.language.meanings.matrices import eye, matrices, side
from fqi_verify.prover.library import Declaration, Helper, results
from fqi_verify.prover.matrices.rewriting import by_rewriting
from fqi_verify.prover.tactics import (
    arith,
    congruence,
    every,
    induction,
    obtain,
    suppose,
    transport,
    use,
)
from fqi_verify.prover.theory.writing import cite, declare, hence, prove


def plus(x: Term, c: Operand, y: Term) -> Term:
    """x + c * y"""
    return pointwise(lambda s, t: s + c * t, x, y)


def _at(U: Term, a: Term, k: Term) -> Theorem:
    """|- k == a => U[k] == U[a]"""
    return suppose(eq(k, a), lambda same: congruence(U, k, a, same))


@Helper
def set_induction(K: Sort) -> Declaration:
    """What holds of the empty subset, and still when an element is added, holds of the whole set."""
    subset = function(K, REAL)
    p, whole = Var("p", function(subset, BOOL)), constant((K,), 1)
    grows = forall(
        [subset, K], lambda U, a: is_boolean(U) >> (eq(U(a), 0) >> (p(U) >> p(plus(U, 1, point(a)))))
    )

    def outside(U: Term) -> Term:
        return pointwise(lambda x: 1 - x, U)

    def enough(n: Term) -> Term:
        return forall(
            [subset], lambda U: is_boolean(U) >> ((p(U) & (total([K], outside(U)) < n)) >> p(whole))
        )

    def passes(n: Term, before: Theorem | None) -> Theorem:
        def each(U: Term, boolean: Theorem) -> Theorem:
            goal = (p(U) & (total([K], outside(U)) < n)) >> p(whole)
            if before is None:
                signs = every([K], lambda k: arith(outside(U)(k) >= 0, use(boolean, k)))
                return arith(goal, cite(results()["sum_nonnegative"], outside(U), signs))
            a = argmax(outside(U))
            more = plus(U, 1, point(a))

            def is_full(held: Theorem) -> Theorem:
                def one(k: Term) -> Theorem:
                    top = use(axiom("maximum", K), outside(U), k)
                    return arith(eq(U(k), 1), top, held, use(boolean, k))

                return suppose(p(U), lambda h: transport(p, U, whole, every([K], one), h))

            def is_not(missed: Theorem) -> Theorem:
                still = prove(is_boolean(more), lambda k: [use(boolean, k), missed, _at(U, a, k)])
                count = by_rewriting(eq(total([K], point(a)), 1))
                added = use(assume(grows), U, a, boolean, missed)
                return arith(goal, added, use(before, more, still), count)

            return arith(goal, suppose(eq(U(a), 1), is_full), suppose(eq(U(a), 0), is_not), use(boolean, a))

        return every([subset], lambda U: suppose(is_boolean(U), lambda boolean: each(U, boolean)))

    def proof() -> Theorem:
        always = induction(enough, passes(constant((), 0), None), lambda n, _, h: passes(n + 1, h))
        empty = constant((K,), 0)
        boolean = prove(is_boolean(empty), lambda _: [])

        def beyond(n: Var, large: Theorem) -> Theorem:
            return hence(p(whole), use(always, n, [large], empty, boolean), large)

        return obtain(use(axiom("archimedes"), size(K) + 1), p(whole), beyond)

    return declare([p], [p(constant((K,), 0)), grows], p(whole), proof)


def by_subsets(K: Sort, p: Callable[[Term], Term], base: Theorem, step: Callable[..., Theorem]) -> Theorem:
    """|- p of the whole set. `step` is handed U, a, |- U is a subset, |- U[a] == 0 and |- p(U)."""

    def grows(U: Var, a: Var) -> Theorem:
        return suppose(
            is_boolean(U),
            lambda boolean: suppose(
                eq(U(a), 0), lambda new: suppose(p(U), lambda h: step(U, a, boolean, new, h))
            ),
        )

    return use(set_induction(K), p, base, every([function(K, REAL), K], grows))


def _is_unit(M: Term, k: Term) -> Term:
    return eq(M(k), eye(side(M))(k))


def by_rows(K: Sort, q: Callable[[Term], Term], base: Theorem, step: Callable[..., Theorem]) -> Theorem:
    """|- q of every matrix, from q of the identity.

    `step` proves q(M). It is handed M, a row a, and a function that gives q of any matrix in which that row
    is the identity's, and every other that was. That function takes the matrix, and equations that show so.
    """
    square = matrices(K)

    def within(U: Term, M: Term) -> Term:
        return forall([K], lambda k: eq(U(k), 0) >> _is_unit(M, k))

    def p(U: Term) -> Term:
        return forall([square], lambda M: within(U, M) >> q(M))

    def at_identity(M: Term, units: Theorem) -> Theorem:
        same = by_rewriting(eq(eye(K), M), every([K], lambda k: use(units, k, [])))
        return transport(q, eye(K), M, same, base)

    def grows(U: Term, a: Term, boolean: Theorem, new: Theorem, before: Theorem) -> Theorem:
        more = plus(U, 1, point(a))

        def each(M: Term, units: Theorem) -> Theorem:
            def simpler(N: Term, *facts: Theorem) -> Theorem:
                cleared = by_rewriting(_is_unit(N, a), *facts)

                def row(k: Term, outside: Theorem) -> Theorem:
                    def other(apart: Theorem) -> Theorem:
                        return by_rewriting(_is_unit(N, k), use(units, k, [outside, apart]), apart, *facts)

                    same = suppose(eq(a, k), lambda h: transport(lambda x: _is_unit(N, x), a, k, h, cleared))
                    return arith(_is_unit(N, k), same, suppose(eq(indicator(eq(k, a)), 0), other))

                return use(before, N, every([K], lambda k: suppose(eq(U(k), 0), lambda h: row(k, h))))

            return step(M, a, simpler)

        return every([square], lambda M: suppose(within(more, M), lambda units: each(M, units)))

    empty, whole = constant((K,), 0), constant((K,), 1)
    start = every([square], lambda M: suppose(within(empty, M), lambda units: at_identity(M, units)))
    done = by_subsets(K, p, start, grows)
    return every([square], lambda M: use(done, M, prove(within(whole, M), lambda _: [])))
