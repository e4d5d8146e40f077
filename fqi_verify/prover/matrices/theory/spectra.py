"""That there is a least eigenvalue: the largest c with c * (x @ x) <= x @ M @ x for every x."""

from fqi_verify.kernel import REAL, Sort, Term, Theorem, Var, assume, axiom, choose, eq, exists, function, lam
from fqi_verify.language.meanings.definitions import l1, point
from fqi_verify.language.meanings.matrices import (
    bounds_form,
    form,
    is_least_eigenvalue,
    is_least_quotient,
    matrices,
    min_eig,
    side,
    times,
)
from fqi_verify.prover.library import Declaration, Helper, Result, results
from fqi_verify.prover.matrices.rewriting import by_rewriting
from fqi_verify.prover.matrices.theory.pivots import sum_of_squares
from fqi_verify.prover.tactics import arith, conjuncts, every, exhibit, nonlinear, obtain, suppose, use
from fqi_verify.prover.theory.sums import summed
from fqi_verify.prover.theory.writing import cite, declare, functions


def _length_nonnegative(x: Term) -> Theorem:
    return summed((side(x),), lambda i: cite(results()["square_nonnegative"], x(i)))


def _bounded(M: Term, x: Term) -> Theorem:
    """|- -l1(M) * (x @ x) <= x @ M @ x"""

    def entry(i: Term, j: Term) -> Theorem:
        squares = [cite(results()["square_nonnegative"], x(i) + sign * x(j)) for sign in (1, -1)]
        small = arith(abs(x(i) * x(j)) <= times(x, x), sum_of_squares(x, i), sum_of_squares(x, j), *squares)
        scaled = cite(results()["mul_monotone"], abs(x(i) * x(j)), times(x, x), abs(M(i, j)), small)
        product = cite(results()["abs_mul"], M(i, j), x(i) * x(j))
        return arith(-abs(M(i, j)) * times(x, x) <= M(i, j) * x(i) * x(j), scaled, product)

    return arith(-l1(M) * times(x, x) <= form(x, M, x), summed(M.sort.axes, entry))


def _least_quotient(M: Term) -> Theorem:
    """The bounds on the form have a least upper bound, which is a bound too."""
    K = side(M)
    vector, a = function(K, REAL), Var("a", K)
    unit = by_rewriting(eq(times(point(a), point(a)), 1))

    def above(x: Term, top: Term, *facts: Theorem) -> Theorem:
        def one(c: Term) -> Theorem:
            return suppose(bounds_form(c, M), lambda h: nonlinear(c <= top, use(h, x), *facts))

        return every([REAL], one)

    lowest = every([vector], lambda x: _bounded(M, x))
    top = form(point(a), M, point(a))
    some = use(
        axiom("completeness"), lambda c: bounds_form(c, M), -l1(M), top, lowest, above(point(a), top, unit)
    )

    def is_bound(s: Term, laws: Theorem) -> Theorem:
        upper, least = conjuncts(laws).values()

        def at(x: Term) -> Theorem:
            length, value = times(x, x), form(x, M, x)

            def divided(positive: Theorem) -> Theorem:
                facts = positive, cite(results()["inverse_cancels"], length, positive)
                below = use(least, value / length, above(x, value / length, *facts))
                return nonlinear(s * length <= value, below, *facts)

            zero = suppose(eq(length, 0), lambda h: nonlinear(s * length <= value, h, use(lowest, x)))
            return arith(s * length <= value, suppose(length > 0, divided), zero, _length_nonnegative(x))

        return exhibit(lambda c: is_least_quotient(c, M), s, every([vector], at), upper)

    return obtain(some, exists([REAL], lambda c: is_least_quotient(c, M)), is_bound)


@Helper
def least_eigenvalue_exists(K: Sort) -> Declaration:
    square = matrices(K)
    f = lam([square], lambda M: choose(REAL, lambda c: is_least_quotient(c, M)))

    def at(M: Term) -> Theorem:
        def is_chosen(c: Term, law: Theorem) -> Theorem:
            return use(axiom("choice", REAL), lambda c: is_least_quotient(c, M), c, law)

        return obtain(_least_quotient(M), is_least_quotient(f(M), M), is_chosen)

    def proof() -> Theorem:
        return use(axiom("choice", f.sort), is_least_eigenvalue, f, every([square], at))

    return declare([], [], is_least_eigenvalue(lam([square], min_eig)), proof)


@Result
def min_eig_bounds_form(K: Sort) -> Declaration:
    """c <= min_eig(M) gives c * (x @ x) <= x @ M @ x"""
    [M], [x], c = functions("M", (K, K)), functions("x", (K,)), Var("c")

    def proof() -> list[Theorem]:
        bound, _ = conjuncts(use(least_eigenvalue_exists(K), M)).values()
        return [
            use(bound, x),
            cite(results()["mul_monotone"], c, min_eig(M), times(x, x), _length_nonnegative(x)),
        ]

    return declare([M, x, c], [c <= min_eig(M)], c * times(x, x) <= form(x, M, x), proof)


@Result
def le_min_eig(K: Sort) -> Declaration:
    """c * (x @ x) <= x @ M @ x for every x gives c <= min_eig(M)"""
    [M], c = functions("M", (K, K)), Var("c")

    def proof() -> Theorem:
        _, greatest = conjuncts(use(least_eigenvalue_exists(K), M)).values()
        return use(greatest, c, assume(bounds_form(c, M)))

    return declare([M, c], [bounds_form(c, M)], c <= min_eig(M), proof)
