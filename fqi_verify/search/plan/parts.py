"""The kernel variables of a statement, each with the set that its values come from."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from fqi_verify.discounted import A, S, U
from fqi_verify.kernel import Sort, Var
from fqi_verify.language.kinds import Bool, Dist, Element, Leaf, Number, Subset, Variable, is_private
from fqi_verify.language.statement import Statement

Role = Literal["bound", "discount", "integer", "element", "truth", "mass", "reward", "real"]

_NUMBERS: dict[Number, Role] = {
    Number.BOUND: "bound",
    Number.FRACTION: "discount",
    Number.NATURAL: "integer",
    Number.INTEGER: "integer",
    Number.BOUNDED: "reward",
    Number.REAL: "real",
}


@dataclass(frozen=True)
class Part:
    """A leaf of a variable, as the search sees it. A "mass" adds up to 1 over its last `mass_axes`."""

    leaf: Leaf
    is_ambient: bool = False

    @cached_property
    def role(self) -> Role:
        match self.leaf.end:
            case Dist():
                return "mass"
            case Element():
                return "element"
            case Bool() | Subset():
                return "truth"
            case number:
                return _NUMBERS[number]

    @property
    def var(self) -> Var:
        return self.leaf.var

    @cached_property
    def axes(self) -> tuple[Sort, ...]:
        return self.var.sort.axes

    @property
    def depth(self) -> int:
        return self.leaf.depth

    @property
    def mass_axes(self) -> int:
        return len(self.leaf.own_axes) if self.role == "mass" else 0

    @property
    def lead(self) -> int:
        """How many axes only list things: the indices of a Seq, or the members of a class."""
        return self.depth + self.lists_members

    @property
    def summed(self) -> tuple[int, ...]:
        """The axes that add up to 1, in an array whose last axis is the batch."""
        return tuple(range(-1 - self.mass_axes, -1))

    @property
    def source_axis(self) -> int | None:
        """For a kernel, which leads from a set to a distribution on it: the axis that it leaves."""
        is_kernel = self.mass_axes == 1 and self.axes[-1] in self.axes[:-1]
        return self.axes.index(self.axes[-1]) if is_kernel else None

    @property
    def is_discrete(self) -> bool:
        return self.role in ("integer", "element", "truth")

    @property
    def is_number(self) -> bool:
        return len(self.axes) == self.depth and self.role not in ("element", "truth")

    @property
    def is_positive(self) -> bool:
        return self.role == "bound" or (isinstance(self.leaf.end, Dist) and self.leaf.end.is_positive)

    @property
    def is_signed(self) -> bool:
        return self.leaf.end in (Number.REAL, Number.INTEGER)

    @cached_property
    def lists_members(self) -> bool:
        return not self.leaf.field and any(map(is_private, self.axes))

    @cached_property
    def lists_outcomes(self) -> bool:
        """Whether it holds the values or the probabilities of a random variable."""
        return bool(self.leaf.field) and any(map(is_private, self.axes))

    @property
    def is_noise(self) -> bool:
        return self.is_ambient and U in self.axes

    @property
    def is_mean_reward(self) -> bool:
        return self.is_ambient and self.role == "reward" and not self.is_noise

    def is_law(self, *over: Sort, given: tuple[Sort, ...] = ()) -> bool:
        """Whether it is a distribution over these sets for each point of `given`, or a Seq of such."""
        return self.mass_axes == len(over) and self.axes[self.depth :] == (*given, *over)


def parts_of(variable: Variable) -> list[Part]:
    return [Part(leaf, variable.is_ambient) for leaf in variable.leaves]


def ordered_parts(statement: Statement) -> list[Part]:
    groups = filter(None, map(parts_of, statement.variables))
    return [part for group in sorted(groups, key=lambda group: _place(group[0])) for part in group]


def _place(part: Part) -> tuple[int, ...]:
    """What is freest comes last, so that it can be chosen near what came before, or solved for."""
    result = part.var.sort.result
    earliest = [
        part.role == "bound",
        part.role == "discount",
        part.role == "integer",
        part.is_ambient and part.source_axis is not None,
        part.is_noise,
        part.is_ambient and not part.mass_axes,
        result == S,
        result == A,
        part.is_discrete,
        part.role == "mass",
        part.lists_outcomes,
        part.lists_members,
        True,
    ]
    return earliest.index(True), (len(part.axes) - part.depth) * bool(part.mass_axes), part.mass_axes
