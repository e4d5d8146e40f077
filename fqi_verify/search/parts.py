"""The kernel variables of a statement, each with the set that its values come from."""

from dataclasses import dataclass
from typing import Literal

from fqi_verify.kernel import Sort, Var
from fqi_verify.language.kinds import Dist, Variable
from fqi_verify.language.statement import Statement

Role = Literal["bound", "discount", "natural", "element", "mass", "reward", "real"]

_ROLES: dict[str, tuple[Role, ...]] = {
    "RewardBound": ("bound",),
    "Discount": ("discount",),
    "Kernel": ("mass",),
    "Reward": ("reward",),
    "Noise": ("reward", "mass"),
    "MDP": ("mass", "reward"),
    "RandomVariable": ("real", "mass"),
    "Nat": ("natural",),
    "State": ("element",),
    "Action": ("element",),
}

# What tends to be chosen first, so that what comes later can be chosen near it or solved for.
_ORDER = ["RewardBound", "Discount", "Nat", "Kernel", "Noise", "Reward", "State", "Action", "StateDist"]
_ORDER += ["Policy", "PairDist", "MDP", "Dataset", "RandomVariable", "FunctionClass"]


@dataclass(frozen=True)
class Part:
    """`kind` is that of the variable that it belongs to. A "mass" adds up to 1 over its last `mass_axes`."""

    var: Var
    role: Role
    kind: str = ""
    depth: int = 0
    mass_axes: int = 0

    @property
    def axes(self) -> tuple[Sort, ...]:
        return self.var.sort.axes

    @property
    def lead(self) -> int:
        """How many axes only list things: the indices of a Seq, or the members of a class."""
        return self.depth + (self.kind == "FunctionClass")

    @property
    def summed(self) -> tuple[int, ...]:
        """The axes that add up to 1, in an array whose last axis is the batch."""
        return tuple(range(-1 - self.mass_axes, -1))

    @property
    def is_number(self) -> bool:
        return len(self.axes) == self.depth and self.role != "element"

    @property
    def is_positive(self) -> bool:
        return self.role == "bound" or (self.role, self.kind) == ("mass", "RandomVariable")


def parts_of(variable: Variable) -> list[Part]:
    mass_axes = len(end.over) if isinstance(end := variable.leaves[0].end, Dist) else 0
    roles = _ROLES.get(variable.kind, ("mass",) if mass_axes else ("real",))
    return [
        Part(var, role, variable.kind, variable.depth, (mass_axes or 1) * (role == "mass"))
        for var, role in zip(variable.parts, roles, strict=True)
    ]


def ordered_parts(statement: Statement) -> list[Part]:
    def place(variable: Variable) -> int:
        return _ORDER.index(variable.kind) if variable.kind in _ORDER else len(_ORDER)

    return [part for variable in sorted(statement.variables, key=place) for part in parts_of(variable)]
