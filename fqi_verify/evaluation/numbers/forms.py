"""Cancellation among irrational numbers, such as that the weights of a softmax add up to exactly 1.

No interval shows that. So each irrational number is also kept as a rational function of earlier ones, its
form. An identity between forms holds whatever those numbers are, as no denominator is 0. A constant form is
that rational, and numbers with the same form become one object, which equals itself.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

from flint import fmpq, fmpq_mpoly_ctx

from fqi_verify.evaluation.numbers import reals
from fqi_verify.evaluation.numbers.reals import Between, Real

Form: TypeAlias = tuple[Any, Any]  # a numerator and a monic denominator, with no common factor

_UNKNOWNS, _MAX_TERMS, _MAX_BITS, _MAX_DEGREE, _MAX_OPERATIONS = 96, 40, 400, 24, 10_000


class Forms:
    """The field operations of `reals`. Past any of the limits they go on with intervals alone."""

    def __init__(self) -> None:
        self._ring = fmpq_mpoly_ctx.get(("x", _UNKNOWNS))
        self._one, self._unused = self._ring.constant(1), list(self._ring.gens())
        self._forms: dict[Real, Form] = {}
        self._numbers: dict[str, Real] = {}
        self._operations = 0

    def add(self, x: Real, y: Real) -> Real:
        return self._named(reals.add(x, y), lambda f, g: (f[0] * g[1] + g[0] * f[1], f[1] * g[1]), x, y)

    def mul(self, x: Real, y: Real) -> Real:
        return self._named(reals.mul(x, y), lambda f, g: (f[0] * g[0], f[1] * g[1]), x, y)

    def inverse(self, x: Real) -> Real:
        return self._named(reals.inverse(x), lambda f: (f[1], f[0]), x)

    def _form(self, x: Real) -> Form | None:
        if type(x) is fmpq:
            return (self._ring.constant(x), self._one) if x.height_bits() <= _MAX_BITS else None
        if x not in self._forms and self._unused:
            self._forms[x] = (self._unused.pop(), self._one)
            self._numbers[str(self._forms[x])] = x
        return self._forms.get(x)

    def _named(self, result: Real, combine: Callable[..., Form], *operands: Real) -> Real:
        """A result is an interval only if its operands are known, and for an inverse known not to be 0."""
        if type(result) is not Between or result in operands or self._operations > _MAX_OPERATIONS:
            return result
        self._operations += 1
        forms = [self._form(x) for x in operands]
        if None in forms:
            return result
        top, bottom = combine(*forms)
        common = top.gcd(bottom)
        common *= (bottom / common).leading_coefficient()
        form = top, bottom = top / common, bottom / common
        if top.is_constant() and bottom.is_constant():
            return top.leading_coefficient() if len(top) else reals.ZERO
        if not all(map(_is_small, form)):
            return result
        result = self._numbers.setdefault(str(form), result)
        self._forms[result] = form
        return result


def _is_small(p: Any) -> bool:
    return (
        len(p) <= _MAX_TERMS
        and p.total_degree() <= _MAX_DEGREE
        and all(c.height_bits() <= _MAX_BITS for c in p.coeffs())
    )
