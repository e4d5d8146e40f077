"""Eigenvalues as exact algebraic numbers, so that a tie between them is settled.

An irrational one is an interval, with its minimal polynomial kept beside it. A sum, product, inverse or root
of such numbers gets its own, and each algebraic number is one object, which equals itself.
"""

from collections.abc import Callable
from typing import Any

from flint import fmpq, fmpq_mat, fmpq_poly

from fqi_verify.evaluation.numbers import reals
from fqi_verify.evaluation.numbers.reals import Between, Real, Surd

_MAX_DEGREE, _MAX_BITS, _MAX_OPERATIONS = 36, 2000, 2000


class Algebraic:
    """Past any of the limits, an operation goes on with intervals alone."""

    def __init__(self) -> None:
        self._polynomials: dict[Real, Any] = {}
        self._roots: dict[str, list[Real]] = {}
        self._operations = 0

    def least_eigenvalue(self, M: Any) -> Real:
        """Of a symmetric rational matrix."""
        roots = self._real_roots(M.charpoly())
        for x in roots:
            if all(reals.le(x, y) > 0 for y in roots):
                return x
        ends = [reals.enclosed(x) for x in roots]
        return Between(min(x.low for x in ends), min(x.high for x in ends))

    def add(self, plain: Callable[..., Real], x: Real, y: Real) -> Real:
        def polynomial(p: Any, q: Any) -> Any:
            A, B = _companion(p), _companion(q)
            return (_kronecker(A, B**0) + _kronecker(A**0, B)).charpoly()

        return self._settled(plain(x, y), polynomial, x, y)

    def mul(self, plain: Callable[..., Real], x: Real, y: Real) -> Real:
        return self._settled(plain(x, y), lambda *ps: _kronecker(*map(_companion, ps)).charpoly(), x, y)

    def inverse(self, plain: Callable[..., Real], x: Real) -> Real:
        return self._settled(plain(x), lambda p: fmpq_poly(p.coeffs()[::-1]), x)

    def sqrt(self, plain: Callable[..., Real], x: Real) -> Real:
        is_positive = reals.le(x, reals.ZERO) < 0
        return self._settled(plain(x), lambda p: p(fmpq_poly([0, 0, 1])), x) if is_positive else plain(x)

    def power(self, plain: Callable[..., Real], x: Real, n: Real) -> Real:
        if type(n) is not fmpq or n.q != 1 or not 0 < n <= _MAX_DEGREE:
            return plain(x, n)
        return self._settled(plain(x, n), lambda p: (_companion(p) ** int(n.p)).charpoly(), x)

    def _real_roots(self, p: Any) -> list[Real]:
        return [x for factor, _ in p.factor()[1] for x in self._roots_of_irreducible(factor)]

    def _roots_of_irreducible(self, p: Any) -> list[Real]:
        p = p / p.leading_coefficient()
        if p.degree() == 1:
            return [-p[0]]
        if p.degree() == 2 and not p[1]:
            return [Surd(p[0]), Surd(-p[0])] if p[0] < 0 else []
        if (key := str(p)) not in self._roots:
            # Arb isolates the roots, and gives a real one an imaginary part of exactly 0.
            balls = [z.real for z, _ in p.numer().complex_roots() if z.imag.is_zero()]
            self._roots[key] = [Between(ball.lower(), ball.upper()) for ball in balls]
            self._polynomials |= dict.fromkeys(self._roots[key], p)
        return self._roots[key]

    def _polynomial(self, x: Real) -> Any:
        if type(x) is fmpq:
            return fmpq_poly([-x, 1])
        return fmpq_poly([-abs(x.square), 0, 1]) if type(x) is Surd else self._polynomials.get(x)

    def _settled(self, result: Real, vanishing: Callable[..., Any], *operands: Real) -> Real:
        """The one root of a polynomial that the result can be, given that it is some root."""
        if not self._polynomials or type(result) is not Between or self._operations > _MAX_OPERATIONS:
            return result
        polynomials = [self._polynomial(x) for x in operands]
        if any(p is None or p.numer().height_bits() > _MAX_BITS for p in polynomials):
            return result
        if polynomials[0].degree() * polynomials[-1].degree() ** (len(operands) - 1) > _MAX_DEGREE:
            return result
        self._operations += 1
        possible = [x for x in self._real_roots(vanishing(*polynomials)) if reals.equal(x, result) >= 0]
        return possible[0] if len(possible) == 1 else result


def _companion(p: Any) -> Any:
    """A matrix whose eigenvalues are the roots of a monic polynomial."""
    n = p.degree()
    return fmpq_mat([[-p[i] if j == n - 1 else int(i == j + 1) for j in range(n)] for i in range(n)])


def _kronecker(A: Any, B: Any) -> Any:
    return fmpq_mat([[a * b for a in left for b in right] for left in A.tolist() for right in B.tolist()])
