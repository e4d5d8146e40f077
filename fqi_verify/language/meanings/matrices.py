"""What the words of linear algebra mean, as closed kernel terms.

The determinant, the inverse and the least eigenvalue have no closed form over an arbitrary finite set. Each
is the function that has the properties which characterise it. `prover/matrices/theory/`
proves that there is one.
"""

from functools import cache

from fqi_verify.kernel import (
    REAL,
    SQRT,
    Defined,
    Operand,
    Sort,
    Term,
    choose,
    conjunction,
    eq,
    exists,
    forall,
    function,
    lam,
    total,
)
from fqi_verify.language.meanings import symbols
from fqi_verify.language.meanings.definitions import Definition, expect, indicator, pointwise, square


def matrices(X: Sort) -> Sort:
    return function(X, X, REAL)


def side(M: Term) -> Sort:
    """The set that the rows of a matrix run over."""
    return M.sort.axes[0]


@cache
def eye(X: Sort) -> Term:
    return Defined("eye", lam([X, X], lambda i, j: indicator(eq(i, j))))


def transposed(M: Term) -> Term:
    return lam(M.sort.axes[::-1], lambda j, i: M(i, j))


def times(x: Term, y: Term) -> Term:
    """x @ y"""
    (*left, inner), right = x.sort.axes, y.sort.axes[1:]
    cut = len(left)
    return lam([*left, *right], lambda *at: expect(x(*at[:cut]), lam([inner], lambda t: y(t, *at[cut:]))))


def scaled(c: Operand, x: Term) -> Term:
    return pointwise(lambda entry: c * entry, x)


def updated(M: Term, u: Term, v: Term) -> Term:
    """M + outer(u, v)"""
    return lam(M.sort.axes, lambda i, j: M(i, j) + u(i) * v(j))


def form(u: Term, M: Term, v: Term) -> Term:
    """u @ M @ v"""
    return times(times(u, M), v)


def is_zero(x: Term) -> Term:
    return eq(x, lam(x.sort.axes, lambda *_: 0))


@Definition
def trace(M: Term) -> Term:
    return total([side(M)], lambda i: M(i, i))


@Definition
def euclidean_norm(u: Term) -> Term:
    return SQRT(total(u.sort.axes, square(u)))


@Definition
def weighted_norm(u: Term, M: Term) -> Term:
    return SQRT(form(u, M, u))


@Definition
def _matrix_power(recur: Term, M: Term, k: Term) -> Term:
    return recur(eye(side(M)), lam([REAL, M.sort], lambda _, power: times(M, power)), k)


def matrix_power(M: Term, k: Operand) -> Term:
    return _matrix_power(symbols.recursion(M.sort), M, k)


def cofactor_laws(F: Term, C: Term, rows: Term) -> Term:
    """That F is the determinant and C its cofactors, as far as the `rows` at which that function is 1 go.

    With all rows, F is linear in each, 0 when two are equal, and 1 at the identity. Only one function is.
    """
    square_sort, X = side(F), side(rows)
    u = function(X, REAL)

    def own_row(M: Term, x: Term, k: Term) -> Term:
        return eq(rows(k), 1) >> eq(form(x, C(M), M(k)), x(k) * F(M))

    return conjunction(
        [
            eq(F(eye(X)), 1),
            forall([square_sort], lambda M: eq(F(transposed(M)), F(M))),
            forall([square_sort, u, u], lambda M, x, y: eq(F(updated(M, x, y)), F(M) + form(x, C(M), y))),
            forall([square_sort, u, X], own_row),
        ]
    )


def is_determinant(F: Term) -> Term:
    M = side(F)
    return exists([function(M, M)], lambda C: cofactor_laws(F, C, lam([M.axes[0]], lambda _: 1)))


@Definition
def det(M: Term) -> Term:
    return choose(function(M.sort, REAL), is_determinant)(M)


def is_inversion(f: Term) -> Term:
    return forall([side(f)], lambda M: ~eq(det(M), 0) >> eq(times(M, f(M)), eye(side(M))))


@Definition
def inv(M: Term) -> Term:
    return choose(function(M.sort, M.sort), is_inversion)(M)


def bounds_form(c: Operand, M: Term) -> Term:
    """c * (x @ x) <= x @ M @ x for every x."""
    return forall([function(side(M), REAL)], lambda x: c * times(x, x) <= form(x, M, x))


def is_least_quotient(c: Term, M: Term) -> Term:
    """That c is the infimum of the Rayleigh quotient, which for a symmetric M is its least eigenvalue."""
    return bounds_form(c, M) & forall([REAL], lambda b: bounds_form(b, M) >> (b <= c))


def is_least_eigenvalue(f: Term) -> Term:
    return forall([side(f)], lambda M: is_least_quotient(f(M), M))


@Definition
def min_eig(M: Term) -> Term:
    return choose(function(M.sort, REAL), is_least_eigenvalue)(M)


@Definition
def max_eig(M: Term) -> Term:
    return -min_eig(scaled(-1, M))


@Definition
def op_norm(M: Term) -> Term:
    return SQRT(max_eig(times(transposed(M), M)))


@Definition
def is_symmetric(M: Term) -> Term:
    return eq(transposed(M), M)


@Definition
def is_psd(M: Term) -> Term:
    return is_symmetric(M) & (min_eig(M) >= 0)


@Definition
def is_pd(M: Term) -> Term:
    return is_symmetric(M) & (min_eig(M) > 0)
