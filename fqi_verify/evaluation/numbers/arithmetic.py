"""What the walk needs of a kind of number.

Every operation is on numpy arrays, and broadcasts. A truth value is a float in every arithmetic: positive for
true, negative for false, and 0 for undecided. So `and` is a minimum, `or` a maximum and `not` a change of
sign, which is Kleene's logic of three values.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from fqi_verify.kernel import Term

Array: TypeAlias = NDArray[Any]


class Undecided(Exception):
    """A value cannot be found, or not at a bearable cost. The comparison round it is then undecided."""


def signs(holds: Array) -> Array:
    return np.where(holds, 1.0, -1.0)


class Arithmetic(ABC):
    """Where the kernel leaves a value open (the root of a negative, the logarithm of 0), the value is 0."""

    max_cells: int  # in one array
    max_steps = 2000  # of a range or a recursion
    max_work = float("inf")  # cells, over all binders, for one question
    max_outcomes: int  # of a sample, to be listed
    is_approximate = False  # it only proposes, so it may guess

    @abstractmethod
    def constant(self, value: Fraction) -> Array:
        """An array of shape (1,)."""

    @abstractmethod
    def integers(self, x: Array) -> Array: ...

    @abstractmethod
    def add(self, x: Array, y: Array) -> Array: ...

    @abstractmethod
    def mul(self, x: Array, y: Array) -> Array: ...

    @abstractmethod
    def power(self, x: Array, y: Array) -> Array: ...

    @abstractmethod
    def inverse(self, x: Array) -> Array: ...

    @abstractmethod
    def abs(self, x: Array) -> Array: ...

    @abstractmethod
    def sqrt(self, x: Array) -> Array: ...

    @abstractmethod
    def exp(self, x: Array) -> Array: ...

    @abstractmethod
    def log(self, x: Array) -> Array: ...

    @abstractmethod
    def total(self, x: Array) -> Array:
        """The sum along the first axis."""

    @abstractmethod
    def largest(self, x: Array) -> Array:
        """The maximum along the first axis."""

    @abstractmethod
    def le(self, x: Array, y: Array) -> Array: ...

    @abstractmethod
    def eq(self, x: Array, y: Array) -> Array: ...

    @abstractmethod
    def floor(self, x: Array) -> Array:
        """Floats: infinite beyond the reach of an index, and NaN where undecided."""

    @abstractmethod
    def is_natural(self, x: Array) -> Array: ...

    @abstractmethod
    def where(self, truth: Array, x: Array, y: Array) -> Array: ...

    @abstractmethod
    def blur(self, x: Array, known: Array) -> Array:
        """`x` where `known`, and an unknown number elsewhere."""

    @abstractmethod
    def widen(self, x: Array, radius: Array) -> Array:
        """A number of which only this is known: it is within `radius` of x."""

    @abstractmethod
    def multinomial(self, counts: Array, masses: Array) -> Array:
        """(sum of counts)! times the product of mass ** count / count!, along the first axis."""

    @abstractmethod
    def peak(self, P: Array, start: Array, g: Array) -> tuple[Array, Array]:
        """The supremum of the mean of g over the admissible distributions, and whether it is attained."""

    def probability(self, n: int, masses: Array, holds: Callable[[Array], Array]) -> Array:
        """The probability of an event of n draws, when there are too many vectors of counts to list.

        `holds` takes some of them, as columns, and gives the truth of the event for each along a first axis.
        """
        raise Undecided("a sample has too many outcomes")

    def union(self, walk: Any, event: Term, law: Array, n: Array) -> Array:
        """The probability of a closed predicate of the sample, when one draw has too many outcomes."""
        raise Undecided("a sample has too many outcomes")

    def inversion(self, M: Array) -> tuple[Array, Array] | None:
        """The determinant and the inverse over the first two axes, if this kind of number has a quick way."""
        return None

    def least_eigenvalue(self, M: Array) -> Array:
        """Of a symmetric matrix, over the first two axes."""
        raise Undecided("an eigenvalue has no closed form")

    def is_nonnegative(self, x: Array) -> Array:
        """The truth of x >= 0, for a comparison that is written against 0."""
        return self.le(self.constant(Fraction(0)), x)

    def insist(self, known: Array) -> None:
        """Called where no unknown number can stand in for what is not `known`, as for an index."""
        if not known.all():
            raise Undecided("a choice depends on a comparison that is undecided")

    def negative(self, x: Array) -> Array:
        return self.mul(self.constant(Fraction(-1)), x)

    def sub(self, x: Array, y: Array) -> Array:
        return self.add(x, self.negative(y))

    def dot(self, x: Array, y: Array, axis: int = 0) -> Array:
        return self.total(np.moveaxis(self.mul(x, y), axis, 0) if axis else self.mul(x, y))
