"""That there is a determinant, and the laws of it that need an induction over the rows of a matrix.

The determinant of the rows and columns in a set U is built up one element at a time. With a new element a,
its row r, its column c and m = M[a, a], it is (m - 1) det(M) + det(M - outer(c, r)), each over U.
"""

# Tried with: det

from collections.abc import Callable

from fqi_verify.kernel import (
    NAT,
    REAL,
    Sort,
    Term,
    Theorem,
    Var,
    assume,
    axiom,
    eq,
    exists,
    forall,
    function,
    lam,
    total,
)
from fqi_verify.language.meanings.definitions import constant, point, size
from fqi_verify.language.meanings.matrices import (
    cofactor_laws,
    det,
    eye,
    form,
    inv,
    is_determinant,
    is_inversion,
    is_symmetric,
    matrices,
    scaled,
    side,
    times,
    transposed,
    updated,
)
from fqi_verify.prover.library import Declaration, Helper, Result, results
from fqi_verify.prover.matrices.rewriting import by_rewriting
from fqi_verify.prover.matrices.theory.subsets import by_rows, by_subsets, plus
from fqi_verify.prover.tactics import (
    arith,
    congruence,
    conjoin,
    conjuncts,
    every,
    exhibit,
    nonlinear,
    obtain,
    suppose,
    transport,
    use,
)
from fqi_verify.prover.theory.sums import summed
from fqi_verify.prover.theory.writing import cite, declare, functions, hence, prove


def _laws(theorem: Theorem) -> list[Theorem]:
    return list(conjuncts(theorem).values())


def _all_of(formula: Term, *parts: Theorem) -> Theorem:
    return conjoin(formula, lambda wanted: next(part for part in parts if part.conclusion is wanted))


def _partial(F: Term, C: Term, U: Term) -> Term:
    """The laws for the rows in U, and that no other row has a cofactor."""
    K = side(U)
    idle = forall([matrices(K), K], lambda M, i: eq(U(i), 0) >> eq(C(M, i), constant((K,), 0)))
    return cofactor_laws(F, C, U) & idle


def _bordered(
    F: Term, C: Term, U: Term, a: Term, new: Theorem, boolean: Theorem, laws: Theorem
) -> tuple[Term, Term, Theorem]:
    """The determinant and cofactors with one more row and column, and their laws."""
    K = side(U)
    square, vector, e = matrices(K), function(K, REAL), point(a)
    one, symmetric, bilinear, own, idle = _laws(laws)

    def parts(M: Term) -> tuple[Term, Term, Term, Term]:
        c = transposed(M)(a)
        return M(a, a), c, M(a), updated(M, scaled(-1, c), M(a))

    def cofactor(M: Term, i: Term, j: Term) -> Term:
        m, c, r, N = parts(M)
        borders = e(i) * e(j) * F(M) - e(j) * times(C(M), r)(i) - e(i) * times(c, C(M))(j)
        return (m - 1) * C(M, i, j) + C(N, i, j) + borders

    G, D = lam([square], lambda M: (M(a, a) - 1) * F(M) + F(parts(M)[3])), lam([square, K, K], cofactor)
    more = plus(U, 1, e)

    def written_out(M: Term, u: Term, v: Term) -> Theorem:
        m, c, r, N = parts(M)
        borders = u(a) * v(a) * F(M) - v(a) * form(u, C(M), r) - u(a) * form(c, C(M), v)
        return by_rewriting(eq(form(u, D(M), v), (m - 1) * form(u, C(M), v) + form(u, C(N), v) + borders))

    def times_by(c: Term, equation: Theorem) -> Theorem:
        return use(results()["mul_congruence"](), *getattr(equation.conclusion, "args", ()), c, equation)

    def at_identity() -> Theorem:
        return by_rewriting(
            eq(G(eye(K)), 1), one, use(bilinear, eye(K), scaled(-1, e), e), use(idle, eye(K), a, new)
        )

    def is_bilinear(M: Term, u: Term, v: Term) -> Theorem:
        m, c, r, N = parts(M)
        moved, p, q = updated(M, u, v), plus(c, v(a), u), plus(r, u(a), v)
        instances = [
            (moved, scaled(-1, p), q),
            (moved, scaled(-1, c), r),
            (N, u, v),
            (M, u, v),
            *((moved, u, scaled(v(a), q)), (M, u, plus(v, v(a), q))),
            *((moved, scaled(u(a), c), v), (M, plus(u, u(a), c), v)),
        ]
        scaled_one = times_by(m + u(a) * v(a) - 1, use(bilinear, M, u, v))
        facts = [use(bilinear, *instance) for instance in instances]
        return arith(eq(G(moved), G(M) + form(u, D(M), v)), written_out(M, u, v), scaled_one, *facts)

    def same_row(M: Term, u: Term) -> list[Theorem]:
        """The cofactors of M and of N agree against the row by which they differ."""
        _, c, r, N = parts(M)
        return [use(bilinear, *x) for x in ((N, u, r), (M, plus(u, -1, c), r), (M, scaled(-1, c), r))]

    def is_own(M: Term, u: Term, k: Term) -> Theorem:
        m, c, r, N = parts(M)

        def goal(row: Term) -> Term:
            return eq(form(u, D(M), M(row)), u(row) * G(M))

        def old(held: Theorem) -> Theorem:
            rows = [use(own, *x, k, held) for x in ((M, scaled(m - 1, u)), (M, scaled(u(a), c)), (N, u))]
            return arith(goal(k), written_out(M, u, M(k)), *rows, *same_row(M, scaled(c(k), u)))

        lost = times_by(u(a), use(bilinear, M, scaled(-1, c), r))
        border = arith(goal(a), written_out(M, u, r), lost, *same_row(M, u))
        is_new = suppose(eq(a, k), lambda same: transport(goal, a, k, same, border))
        return arith(eq(more(k), 1) >> goal(k), suppose(eq(U(k), 1), old), is_new)

    def is_idle(M: Term, i: Term, outside: Theorem) -> Theorem:
        rows = [use(idle, X, i, [outside, use(boolean, i)]) for X in (M, parts(M)[3])]
        return by_rewriting(
            eq(D(M, i), constant((K,), 0)), *rows, arith(eq(e(i), 0), outside, use(boolean, i))
        )

    def is_transposed(M: Term) -> Theorem:
        facts = times_by(M(a, a) - 1, use(symmetric, M)), use(symmetric, parts(M)[3])
        return arith(eq(G(transposed(M)), G(M)), *facts)

    theorem = _all_of(
        _partial(G, D, more),
        at_identity(),
        every([square], is_transposed),
        every([square, vector, vector], is_bilinear),
        every([square, vector, K], is_own),
        every([square, K], lambda M, i: suppose(eq(more(i), 0), lambda h: is_idle(M, i, h))),
    )
    return G, D, theorem


@Helper
def determinant_exists(K: Sort) -> Declaration:
    square = matrices(K)
    values, tables = function(square, REAL), function(square, square)
    chosen = lam([square], det)

    def built(U: Term) -> Term:
        return exists([values], lambda F: exists([tables], lambda C: _partial(F, C, U)))

    def found(F: Term, C: Term, U: Term, laws: Theorem) -> Theorem:
        inner = exhibit(lambda other: _partial(F, other, U), C, laws)
        return exhibit(lambda other: exists([tables], lambda C: _partial(other, C, U)), F, inner)

    def opened(some: Theorem, goal: Term, proof: Callable[[Term, Term, Theorem], Theorem]) -> Theorem:
        return obtain(some, goal, lambda F, inner: obtain(inner, goal, lambda C, laws: proof(F, C, laws)))

    def base() -> Theorem:
        F, C, U = lam([square], lambda _: 1), lam([square, K, K], lambda *_: 0), constant((K,), 0)
        zero = prove(eq(U, U), lambda _: [])
        idle = every([square, K], lambda M, i: suppose(eq(U(i), 0), lambda _: zero))
        laws = conjoin(cofactor_laws(F, C, U), lambda law: prove(law, lambda *_: []))
        return found(F, C, U, _all_of(_partial(F, C, U), *_laws(laws), idle))

    def step(U: Term, a: Term, boolean: Theorem, new: Theorem, some: Theorem) -> Theorem:
        more = plus(U, 1, point(a))

        def extended(F: Term, C: Term, laws: Theorem) -> Theorem:
            G, D, theorem = _bordered(F, C, U, a, new, boolean, laws)
            return found(G, D, more, theorem)

        return opened(some, built(more), extended)

    def proof() -> Theorem:
        whole = constant((K,), 1)

        def is_chosen(F: Term, C: Term, laws: Theorem) -> Theorem:
            some = exhibit(lambda other: cofactor_laws(F, other, whole), C, laws)
            return use(axiom("choice", values), is_determinant, F, some)

        return opened(by_subsets(K, built, base(), step), is_determinant(chosen), is_chosen)

    return declare([], [], is_determinant(chosen), proof)


def _by_cofactors(K: Sort, goal: Term, proof: Callable[..., Theorem]) -> Callable[[], Theorem]:
    """`proof` is handed the cofactors and their laws."""
    return lambda: obtain(determinant_exists(K), goal, lambda C, laws: proof(C, *_laws(laws)))


@Result
def det_identity(K: Sort) -> Declaration:
    """det(eye(D)) == 1"""
    goal = eq(det(eye(K)), 1)
    return declare([], [], goal, _by_cofactors(K, goal, lambda C, one, *_: one))


@Result
def det_transposed(K: Sort) -> Declaration:
    """det(M.T) == det(M)"""
    [M] = functions("M", (K, K))
    goal = eq(det(transposed(M)), det(M))
    return declare([M], [], goal, _by_cofactors(K, goal, lambda C, one, symmetric, *_: use(symmetric, M)))


@Result
def det_affine(K: Sort) -> Declaration:
    """det(M + t * outer(u, v)) is affine in t"""
    [M], (u, v), t = functions("M", (K, K)), functions("u v", (K,)), Var("t")
    goal = eq(det(updated(M, scaled(t, u), v)), det(M) + t * (det(updated(M, u, v)) - det(M)))

    def proof(C: Term, one: Theorem, symmetric: Theorem, bilinear: Theorem, own: Theorem) -> Theorem:
        return nonlinear(goal, use(bilinear, M, u, v), use(bilinear, M, scaled(t, u), v))

    return declare([M, u, v, t], [], goal, _by_cofactors(K, goal, proof))


@Result
def det_row_operation(K: Sort) -> Declaration:
    """det(M + outer(u, v @ M)) == (1 + u @ v) * det(M)"""
    [M], (u, v) = functions("M", (K, K)), functions("u v", (K,))
    goal = eq(det(updated(M, u, times(v, M))), (1 + times(u, v)) * det(M))

    def proof(C: Term, one: Theorem, symmetric: Theorem, bilinear: Theorem, own: Theorem) -> Theorem:
        rows = summed((K,), lambda k: use(own, M, scaled(v(k), u), k, []))
        return arith(goal, use(bilinear, M, u, times(v, M)), rows)

    return declare([M, u, v], [], goal, _by_cofactors(K, goal, proof))


@Result
def inverse_on_the_right(K: Sort) -> Declaration:
    """det(M) != 0 gives M @ inv(M) == eye(D)"""
    [M], square = functions("M", (K, K)), matrices(K)
    law = is_inversion(lam([square], inv))

    def exists_one(C: Term, one: Theorem, symmetric: Theorem, bilinear: Theorem, own: Theorem) -> Theorem:
        f = lam([square, K, K], lambda N, j, i: C(N, i, j) / det(N))

        def inverts(N: Term, regular: Theorem) -> Theorem:
            rows = every([K, K], lambda i, k: use(own, N, point(i), k, []))
            return by_rewriting(
                eq(times(N, f(N)), eye(K)), rows, cite(results()["inverse_cancels"], det(N), regular)
            )

        each = every([square], lambda N: suppose(~eq(det(N), 0), lambda regular: inverts(N, regular)))
        return use(axiom("choice", f.sort), is_inversion, f, each)

    def proof() -> Theorem:
        return use(_by_cofactors(K, law, exists_one)(), M, assume(~eq(det(M), 0)))

    return declare([M], [~eq(det(M), 0)], eq(times(M, inv(M)), eye(K)), proof)


@Result
def inverse_on_the_left(K: Sort) -> Declaration:
    """det(M) != 0 gives inv(M) @ M == eye(D)"""
    [M] = functions("M", (K, K))
    goal = eq(times(inv(M), M), eye(K))

    def proof() -> Theorem:
        mirrored = cite(inverse_on_the_right, transposed(M), use(det_transposed(K), M))
        return by_rewriting(goal, cite(inverse_on_the_right, M), mirrored)

    return declare([M], [~eq(det(M), 0)], goal, proof)


@Result
def inverse_is_symmetric(K: Sort) -> Declaration:
    """a symmetric M with det(M) != 0 has a symmetric inverse"""
    [M] = functions("M", (K, K))

    def proof() -> Theorem:
        equations = hence(eq(transposed(M), M)), cite(inverse_on_the_right, M)
        return by_rewriting(eq(transposed(inv(M)), inv(M)), *equations)

    return declare([M], [is_symmetric(M), ~eq(det(M), 0)], is_symmetric(inv(M)), proof)


@Result
def det_product(K: Sort) -> Declaration:
    """det(M @ N) == det(M) * det(N)"""
    (M, N), square = functions("M N", (K, K)), matrices(K)

    def splits(left: Term, right: Term) -> Term:
        return eq(det(times(left, right)), det(left) * det(right))

    def q(left: Term) -> Term:
        return forall([square], lambda right: splits(left, right))

    def step(A: Term, a: Term, simpler: Callable[..., Theorem]) -> Theorem:
        """Both sides are affine in A[a, a], so it is enough to clear the row where that is 1 or 2."""
        e = point(a)

        def at_pivot(pivot: int, B: Term) -> Theorem:
            t = pivot - A(a, a)
            moved = updated(A, scaled(t, e), e)
            w = plus(moved(a), -1, e)
            cleared = updated(moved, lam([K], lambda i: -moved(i, a) / pivot), w)
            before = simpler(cleared)

            def through(X: Term, product: Term) -> Theorem:
                facts = use(before, updated(X, e, times(w, X))), use(det_row_operation(K), X, e, w)
                return by_rewriting(eq(det(product), pivot * det(cleared) * det(X)), *facts)

            facts = [
                through(B, updated(times(A, B), scaled(t, e), B(a))),
                through(eye(K), moved),
                det_identity(K),
            ]
            facts += [use(det_affine(K), times(A, B), e, B(a), t), use(det_affine(K), A, e, e, t)]
            slope = det(updated(times(A, B), e, B(a))) - det(updated(A, e, e)) * det(B)
            gap = det(times(A, B)) - det(A) * det(B)
            return nonlinear(eq(gap + t * (slope - gap), 0), *facts)

        return every([square], lambda B: nonlinear(splits(A, B), at_pivot(1, B), at_pivot(2, B)))

    def proof() -> Theorem:
        base = every([square], lambda B: by_rewriting(splits(eye(K), B), det_identity(K)))
        return use(by_rows(K, q, base, step), M, N)

    return declare([M, N], [], splits(M, N), proof)


@Result
def det_scaled_identity(K: Sort) -> Declaration:
    """det(c * eye(D)) == c ** len(D)"""
    c = Var("c")

    def stretched(U: Term) -> Term:
        return lam([K, K], lambda i, j: (1 + (c - 1) * U(i)) * eye(K)(i, j))

    def p(U: Term) -> Term:
        return NAT(total([K], U)) & eq(det(stretched(U)), c ** total([K], U))

    def step(U: Term, a: Term, boolean: Theorem, new: Theorem, before: Theorem) -> Theorem:
        e, count, (natural, value) = point(a), total([K], U), _laws(before)
        more = plus(U, 1, e)
        grown = by_rewriting(eq(count + 1, total([K], more)))
        operation = use(det_row_operation(K), stretched(U), scaled(c - 1, e), e)

        def entry(i: Term, j: Term) -> Theorem:
            goal = eq(
                updated(stretched(U), scaled(c - 1, e), times(e, stretched(U)))(i, j), stretched(more)(i, j)
            )
            row = by_rewriting(eq(times(e, stretched(U))(j), e(j)), new)
            return nonlinear(goal, row, by_rewriting(eq(e(i) * e(j), e(i) * eye(K)(i, j))))

        same = congruence(
            det,
            updated(stretched(U), scaled(c - 1, e), times(e, stretched(U))),
            stretched(more),
            every([K, K], entry),
        )
        facts = (
            operation,
            same,
            value,
            cite(results()["power_successor"], c, count, natural),
            by_rewriting(eq(times(e, e), 1)),
        )
        next_one = nonlinear(eq(det(stretched(more)), c ** (count + 1)), *facts)
        return transport(
            lambda n: NAT(n) & eq(det(stretched(more)), c**n),
            count + 1,
            total([K], more),
            grown,
            arith(NAT(count + 1) & next_one.conclusion, natural, next_one),
        )

    def proof() -> Theorem:
        return by_subsets(K, p, arith(p(constant((K,), 0)), det_identity(K)), step)

    return declare([c], [], eq(det(scaled(c, eye(K))), c ** size(K)), proof)
