"""Rational sequences that obey a linear recurrence with constant coefficients.

If the order of such a recurrence is at most r, then 2r terms determine the shortest one. Its roots say how
the sequence behaves for ever.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import factorial, lcm
from typing import Any

from flint import arb, fmpq, fmpq_poly

from fqi_verify.evaluation.numbers.reals import ONE, ZERO

_X = fmpq_poly([0, 1])


def _shortest(terms: Sequence[Any]) -> Any:
    """The characteristic polynomial of the shortest recurrence, by Berlekamp and Massey's algorithm."""
    now, before, order, gap, last = fmpq_poly([1]), fmpq_poly([1]), 0, 1, ONE
    for i in range(len(terms)):
        if miss := sum((now[j] * terms[i - j] for j in range(order + 1)), ZERO):
            corrected = now - miss / last * before * _X**gap
            if 2 * order <= i:
                before, order, gap, last = now, i + 1 - order, 0, miss
            now = corrected
        gap += 1
    return fmpq_poly([now[order - j] for j in range(order + 1)])


@dataclass(frozen=True)
class Recurrent:
    """The sequence that has these `terms` from the index `start` on. They are twice its order, or more."""

    terms: Sequence[Any]
    start: int

    @cached_property
    def _polynomial(self) -> Any:
        return _shortest(self.terms)

    @cached_property
    def _factors(self) -> list[tuple[Any, int]]:
        """The irreducible factors, but for the root 0, which only delays the sequence."""
        return [(f / f[f.degree()], k) for f, k in self._polynomial.factor()[1] if f[0]]

    @property
    def is_overdetermined(self) -> bool:
        return bool(2 * self._polynomial.degree() + 2 <= len(self.terms))

    @property
    def vanishes(self) -> bool:
        """Whether it is 0 from the end of its terms on."""
        return not self._factors

    @property
    def period(self) -> int:
        """A stride at which no root of unity is left but 1, and no negative root."""
        orders = (
            2 if f.degree() == 1 and f[0] > 0 else int(f.numer().is_cyclotomic()) for f, _ in self._factors
        )
        return lcm(*filter(None, orders))

    def coefficient(self, root: Any) -> Any:
        """The c of the term c * n ** (k - 1) * root ** n, where k is the multiplicity of a positive root."""
        k = next((k for f, k in self._factors if f == _X - root), 0)
        if not k:
            return ZERO
        isolating = self._polynomial // (_X - root)
        value = sum((c * x for c, x in zip(isolating.coeffs(), self.terms, strict=False)), ZERO)
        others = self._polynomial // (_X - root) ** k
        return value / (others(root) * factorial(k - 1) * root ** (k - 1 + self.start))

    def leading(self) -> tuple[Any, Any, int]:
        """(c, root, degree), for which the sequence is (c + o(1)) * root ** n * n ** degree."""
        roots = {-f[0]: k for f, k in self._factors if f.degree() == 1 and f[0] < 0}
        top = max(roots, default=ZERO)
        radius = max((_radius(f) for f, _ in self._factors if f != _X - top), default=ZERO)
        return (self.coefficient(top), top, roots[top] - 1) if radius <= top else (ZERO, radius, 0)

    def converges(self) -> bool | None:
        """It does unless a root of size 1 or more is present, other than a simple root 1."""
        others = [f for f, k in self._factors if (f, k) != (_X - 1, 1)]
        if all(_radius(f) < 1 for f in others):
            return True
        sizes = (abs(z) for f in others for z, _ in f.complex_roots())
        # An irreducible polynomial that reads the same backwards has the inverse of each root as a root too.
        is_mirrored = any(f.coeffs() == f.coeffs()[::-1] or f == _X - 1 for f in others)
        return False if is_mirrored or any(size >= 1 for size in sizes) else None


def _radius(f: Any) -> Any:
    """A rational that is larger than the size of each root of f, and only just."""
    top = max((abs(z).upper() for z, _ in f.complex_roots()), default=arb(0))
    return fmpq((top * 2**40).upper().floor().unique_fmpz() + 1, 2**40)
