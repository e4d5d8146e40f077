"""Positive definite matrices, by eliminating one pivot at a time: their determinants and their factors."""

from collections.abc import Callable

from fqi_verify.kernel import (
    LOG,
    REAL,
    SQRT,
    Sort,
    Term,
    Theorem,
    assume,
    eq,
    exists,
    forall,
    function,
)
from fqi_verify.language.meanings.definitions import point, pointwise, size
from fqi_verify.language.meanings.matrices import (
    det,
    eye,
    form,
    is_symmetric,
    scaled,
    side,
    times,
    trace,
    transposed,
    updated,
)
from fqi_verify.prover.library import Declaration, Result, results
from fqi_verify.prover.matrices.rewriting import by_rewriting
from fqi_verify.prover.matrices.theory.determinants import det_identity, det_row_operation, det_transposed
from fqi_verify.prover.matrices.theory.subsets import by_rows, plus
from fqi_verify.prover.tactics import (
    arith,
    congruence,
    every,
    exhibit,
    nonlinear,
    obtain,
    suppose,
    use,
)
from fqi_verify.prover.theory.writing import cite, declare, functions, prove


def is_positive_form(M: Term) -> Term:
    def sign(x: Term) -> Term:
        return (form(x, M, x) >= 0) & ((times(x, x) > 0) >> (form(x, M, x) > 0))

    return forall([function(side(M), REAL)], sign)


def sum_of_squares(x: Term, a: Term) -> Theorem:
    """|- x[a] ** 2 <= x @ x"""
    signs = every([side(x)], lambda k: cite(results()["square_nonnegative"], x(k)))
    return cite(results()["term_le_sum"], pointwise(lambda entry: entry**2, x), a, signs)


def _by_pivots(M: Term, p: Callable[[Term], Term], base: Theorem, step: Callable[..., Theorem]) -> Theorem:
    """|- p(M), where M is assumed symmetric and positive. The Schur complement of a pivot is positive too.

    `step` proves p(A). It is handed A, a, the complement with the identity's row and column at a,
    |- p of that, |- A[a, a] > 0, and the equations of symmetry and of 1 / A[a, a].
    """

    def q(A: Term) -> Term:
        return is_symmetric(A) >> (is_positive_form(A) >> p(A))

    def eliminated(
        A: Term, a: Term, simpler: Callable[..., Theorem], symmetric: Theorem, positive: Theorem
    ) -> Theorem:
        e, r, m = point(a), A(a), A(a, a)
        equations = [arith(eq(transposed(A), A), symmetric)]
        unit = by_rewriting(eq(times(e, e), 1))
        pivot = arith(m > 0, use(positive, e), unit, by_rewriting(eq(form(e, A, e), m)))
        equations.append(cite(results()["inverse_cancels"], m, pivot))
        schur = updated(updated(A, scaled(-1 / m, r), r), e, e)

        def sign(x: Term) -> list[Theorem]:
            y = plus(x, -times(r, x) / m, e)
            value = by_rewriting(eq(form(x, schur, x), form(y, A, y) + x(a) ** 2), *equations)
            length = by_rewriting(eq(times(x, x), times(y, y) - y(a) ** 2 + x(a) ** 2))
            return [
                value,
                length,
                use(positive, y),
                *(cite(results()["square_nonnegative"], z(a)) for z in (x, y)),
            ]

        mirrored = arith(is_symmetric(schur), by_rewriting(eq(transposed(schur), schur), *equations))
        before = use(simpler(schur, *equations), mirrored, prove(is_positive_form(schur), sign))
        return step(A, a, schur, before, pivot, equations)

    def passes(A: Term, a: Term, simpler: Callable[..., Theorem]) -> Theorem:
        return suppose(
            is_symmetric(A), lambda h: suppose(is_positive_form(A), lambda g: eliminated(A, a, simpler, h, g))
        )

    always = by_rows(side(M), q, arith(q(eye(side(M))), base), passes)
    return use(always, M, assume(is_symmetric(M)), assume(is_positive_form(M)))


@Result
def det_of_positive_form(K: Sort) -> Declaration:
    """a symmetric M with x @ M @ x > 0 for x != 0 has det(M) > 0 and log(det(M)) <= trace(M) - len(D)"""
    [M] = functions("M", (K, K))

    def bounded(A: Term) -> Term:
        return (det(A) > 0) & (LOG(det(A)) <= trace(A) - size(K))

    def step(
        A: Term, a: Term, schur: Term, before: Theorem, pivot: Theorem, equations: list[Theorem]
    ) -> Theorem:
        """By one operation on rows and one on columns, the complement has the determinant det(A) / m."""
        e, r, m = point(a), A(a), A(a, a)
        u = scaled(1 / m, plus(e, -1, r))
        half = transposed(updated(A, u, r))
        by_row = by_rewriting(
            eq(m * det(half), det(A)),
            use(det_row_operation(K), A, u, e),
            use(det_transposed(K), updated(A, u, r)),
            equations[1],
        )
        by_column = use(det_row_operation(K), half, plus(e, -1 / m, r), e)
        product = nonlinear(
            eq(m * det(schur), det(A)), by_row, by_rewriting(eq(det(schur), det(half)), by_column, *equations)
        )
        traces = by_rewriting(eq(trace(schur), trace(A) - times(r, r) / m + 1))
        return arith(
            bounded(A),
            before,
            traces,
            product,
            cite(results()["le_div"], m, times(r, r), m, pivot, sum_of_squares(r, a)),
            cite(results()["mul_positive"], m, det(schur), pivot, before),
            cite(results()["log_mul"], m, det(schur), pivot, before),
            cite(results()["log_le_sub_one"], m, pivot),
        )

    def proof() -> Theorem:
        return _by_pivots(M, bounded, arith(bounded(eye(K)), det_identity(K), results()["log_one"]()), step)

    return declare([M], [is_symmetric(M), is_positive_form(M)], bounded(M), proof)


@Result
def factor_of_positive_form(K: Sort) -> Declaration:
    """a symmetric M with x @ M @ x > 0 for x != 0 is L @ L.T for some L"""
    [M] = functions("M", (K, K))

    def is_factor(A: Term, L: Term) -> Term:
        return eq(A, times(L, transposed(L)))

    def has_factor(A: Term) -> Term:
        return exists([M.sort], lambda L: is_factor(A, L))

    def step(
        A: Term, a: Term, schur: Term, before: Theorem, pivot: Theorem, equations: list[Theorem]
    ) -> Theorem:
        e, m = point(a), A(a, a)
        root = cite(results()["sqrt_squared"], m, pivot)
        E = updated(eye(K), plus(scaled(SQRT(m) / m, A(a)), -1, e), e)
        whole = by_rewriting(eq(A, times(times(E, schur), transposed(E))), root, *equations)

        def extended(L: Term, factor: Theorem) -> Theorem:
            same = congruence(
                lambda X: times(times(E, X), transposed(E)), schur, times(L, transposed(L)), factor
            )
            equal = prove(is_factor(A, times(E, L)), lambda i, j: [use(whole, i, j), use(same, i, j)])
            return exhibit(lambda other: is_factor(A, other), times(E, L), equal)

        return obtain(before, has_factor(A), extended)

    def proof() -> Theorem:
        base = exhibit(lambda L: is_factor(eye(K), L), eye(K), by_rewriting(is_factor(eye(K), eye(K))))
        return _by_pivots(M, has_factor, base, step)

    return declare([M], [is_symmetric(M), is_positive_form(M)], has_factor(M), proof)
