"""Determinants, inverses and least eigenvalues. A matrix is an array with its rows and columns first.

The kernel leaves the inverse of a singular matrix open, and it is taken to be 0.
"""

from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import Any

import numpy as np
from flint import arb, fmpq, fmpq_mat

from fqi_verify.evaluation.closures import Builtin
from fqi_verify.evaluation.numbers import reals
from fqi_verify.evaluation.numbers.algebraic import Algebraic
from fqi_verify.evaluation.numbers.arithmetic import Arithmetic, Array, Undecided
from fqi_verify.evaluation.numbers.reals import Real
from fqi_verify.evaluation.values import Table, Value
from fqi_verify.evaluation.walk import Walk
from fqi_verify.kernel import App, Defined, Term
from fqi_verify.language.meanings import matrices

_SINGULAR, _DOUBTFUL = 1e13, 1e6  # condition numbers, in floats
_NOISE = 1e-13  # relative to the largest entry or eigenvalue


def _determinant(walk: Walk, M: Table) -> Array:
    return _inversion(walk, M)[0]


def _inverse(walk: Walk, M: Table) -> Table:
    return Table(_inversion(walk, M)[1], M.axes)


def _inversion(walk: Walk, M: Table) -> tuple[Array, Array]:
    walk.spend(M.data[..., 0].size * len(M.data))
    return walk.arithmetic.inversion(M.data) or _by_traces(walk, M.data)


def _least_eigenvalue(walk: Walk, M: Table) -> Array:
    """A quadratic form is that of the symmetric part."""
    a = walk.arithmetic
    walk.spend(M.data[..., 0].size * len(M.data))
    return a.least_eigenvalue(a.mul(a.constant(Fraction(1, 2)), a.add(M.data, M.data.swapaxes(0, 1))))


_NATIVE: Mapping[str, Callable[[Walk, Table], Value]] = {
    "det": _determinant,
    "inv": _inverse,
    "min_eig": _least_eigenvalue,
}


def native(t: App) -> tuple[Builtin, tuple[Term, ...]] | None:
    match t:
        case App(Defined(name), (M,)) if name in _NATIVE and len(M.sort.axes) == 2:
            if M.sort == matrices.matrices(matrices.side(M)) and t is getattr(matrices, name)(M):
                return Builtin(_NATIVE[name], 1), (M,)
    return None


def _by_traces(walk: Walk, M: Array) -> tuple[Array, Array]:
    """The method of Faddeev and LeVerrier. It has no pivot, so it needs no comparison."""
    a: Arithmetic = walk.arithmetic
    n = len(M)
    identity = a.integers(np.eye(n, dtype=int).reshape(n, n, *[1] * (M.ndim - 2)))
    adjugate = identity
    for k in range(1, n + 1):
        walk.spend(M[..., 0].size * n)
        product = a.dot(M[:, :, None], adjugate[None], 1)
        minors = a.mul(a.constant(Fraction(1, k)), a.total(product[range(n), range(n)]))
        if k < n:
            adjugate = a.sub(a.mul(minors, identity), product)
    return minors, a.mul(adjugate, a.inverse(minors))


def _stack(M: Array) -> tuple[Array, Array]:
    """The matrices as numpy takes them, with the identity for one that is not finite, and which those are."""
    stack = np.moveaxis(M, (0, 1), (-2, -1))
    unknown = np.asarray(~np.isfinite(stack).all((-2, -1)))
    return np.where(unknown[..., None, None], np.eye(len(M)), stack), unknown


def invert_floats(M: Array) -> tuple[Array, Array]:
    """Where rounding could pass for a difference between two sides, the result is undecided."""
    stack, unknown = _stack(M)
    determinant = np.linalg.det(stack)
    singular = ~(np.abs(determinant) > 0)
    inverse = np.linalg.inv(np.where(singular[..., None, None], np.eye(len(M)), stack))
    condition = (np.abs(inverse) @ np.abs(stack)).max((-2, -1))  # which the scale of a row does not change
    singular |= ~(condition < _SINGULAR)
    factor = np.where(unknown | (~singular & (condition > _DOUBTFUL)), np.nan, ~singular)
    inverse *= np.abs(inverse) > _NOISE * np.abs(inverse).max(-2, keepdims=True)
    return determinant * factor, np.moveaxis(inverse, (-2, -1), (0, 1)) * factor


def least_of_floats(M: Array) -> Array:
    stack, unknown = _stack(M)
    spectrum = np.linalg.eigvalsh(stack)
    least, size = spectrum[..., 0], np.abs(spectrum).max(-1)
    is_zero = np.abs(least) <= _NOISE * size
    return np.where(unknown | (~is_zero & (np.abs(least) * _DOUBTFUL < size)), np.nan, least * ~is_zero)


def invert_rationals(M: Array) -> tuple[Array, Array] | None:
    if not all(type(x) is fmpq for x in M.flat):
        return None
    determinant, inverse = np.empty(M.shape[2:], object), np.full(M.shape, reals.ZERO, object)
    for cell in np.ndindex(determinant.shape):
        matrix = fmpq_mat(M[(..., *cell)].tolist())
        determinant[cell] = matrix.det()
        if determinant[cell]:
            inverse[(..., *cell)] = matrix.inv().tolist()
    return determinant, inverse


def least_of_reals(numbers: Algebraic, M: Array) -> Array:
    least = np.empty(M.shape[2:], object)
    for cell in np.ndindex(least.shape):
        least[cell] = _least(numbers, M[(..., *cell)])
    return least


def _least(numbers: Algebraic, M: Array) -> Real:
    """By Weyl's inequality, it is within the summed errors of the entries of that of a rational matrix."""
    if any(x is None for x in M.flat):
        return None
    if len(M) == 1:
        return M[0, 0]
    near = np.frompyfunc(_rational_near, 1, 1)(M)
    near = np.where(np.tri(len(M), dtype=bool), near, near.T)
    radius = reals.ZERO
    for x, y in zip(M.flat, near.flat, strict=True):
        radius = reals.add(radius, reals.absolute(reals.add(x, -y)))
    least = numbers.least_eigenvalue(fmpq_mat(near.tolist()))
    return reals.add(least, reals.hull(reals.mul(-reals.ONE, radius), radius))


def _rational_near(x: Real) -> Any:
    if type(x) is fmpq:
        return x
    mantissa, exponent = map(int, arb(reals.enclosed(x).low).man_exp())
    if exponent > reals.MAX_BITS:
        raise Undecided("an entry of a matrix is too large")
    return reals.ZERO if exponent < -reals.MAX_BITS else mantissa * fmpq(2) ** exponent
