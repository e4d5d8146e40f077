"""An exact instance as plain data, and the same as JSON."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from itertools import starmap
from typing import Any, Literal, TypeAlias

from fqi_verify.discounted import A, S
from fqi_verify.kernel import Sort
from fqi_verify.language.kinds import Dist, Set, Variable
from fqi_verify.numerals import digits_apart, number
from fqi_verify.search.witness.histories import Drawn
from fqi_verify.search.witness.layout import Layout, Style
from fqi_verify.search.witness.slide import PLAIN, slide

Failure: TypeAlias = Literal["refuted", "ill-defined"]

SIZE_KEYS = {S: "|S|", A: "|A|"}

_BROKEN = {"<=": ">", "<": ">=", "==": "!=", "!=": "=="}
_MIRRORED = str.maketrans("<>", "><")


@dataclass(frozen=True)
class Sides:
    """The comparison that fails: `left relation right` was claimed, at `point`.

    Each coordinate is an index, after the name of a `Set` or a noun such as "state".
    If they are not `exact`, the sides are irrational and these are rounded.
    """

    left: Fraction
    right: Fraction
    relation: str
    exact: bool = True
    point: tuple[tuple[str, int], ...] = ()
    outcome: Drawn | None = None  # of the draws, if the comparison is claimed of each

    def text(self, way: Literal["plain", "mirrored", "unknown"] = "plain") -> str:
        """`way` says how the author wrote it: as `a <= b`, as `b >= a`, or in a way that is not known."""
        digits = digits_apart(self.left, self.right)
        left, right = (number(x, exact=self.exact, digits=digits) for x in (self.left, self.right))
        place = " at " + ", ".join(starmap(_coordinate, self.point)) if self.point else ""
        if way == "unknown":
            return f"it needs {left} {self.relation} {right}{place}"
        broken = _BROKEN[self.relation]
        if way == "mirrored":
            left, broken, right = right, broken.translate(_MIRRORED), left
        return f"left side {left} {broken} right side {right}{place}"

    def __str__(self) -> str:
        return self.text()


@dataclass(frozen=True)
class Witness:
    """`values` has a key for each of `variables`, and `sizes` one for each set that the claim depends on.

    A number is a Fraction, a function a tuple, a Set its size, an element its index, a Bool a bool, and a
    Subset a tuple of indices.
    """

    verdict: Failure | None
    values: Mapping[str, Any]
    variables: tuple[Variable, ...]
    sizes: Mapping[Sort, int]
    sides: Sides | None = None
    payoff: str = "reward"  # what the claim calls r
    continued: tuple[str, ...] = ()  # each Seq that goes on by its hypothesis, and not by repeating

    def to_json(self) -> dict[str, Any]:
        """It has the keys "|S|" and "|A|" too, where no value shows those sizes."""
        leaves = [leaf for variable in self.variables for leaf in variable.leaves]
        shown = {variable.sort.sort for variable in self.variables if isinstance(variable.sort, Set)}
        shown.update(*(leaf.var.sort.axes if isinstance(leaf.end, Dist) else leaf.indices for leaf in leaves))
        sizes = {
            key: self.sizes[sort] for sort, key in SIZE_KEYS.items() if sort in self.sizes.keys() - shown
        }
        return {name: _json(value) for name, value in self.values.items()} | sizes

    def layout(self, style: Style) -> Layout:
        layout = Layout(self.variables, self.values, self.sizes, self.payoff, style, self.continued)
        if self.sides and self.sides.outcome:
            layout.notes.append(f"It fails on the draws {layout.history(self.sides.outcome)}.")
        return layout

    def lines(self) -> list[str]:
        """The instance as it would stand on a slide."""
        return slide(self.layout(PLAIN))

    def __str__(self) -> str:
        return "\n".join([*[str(self.sides)] * bool(self.sides), *self.lines()])


def _coordinate(axis: str, index: int) -> str:
    is_noun = axis in ("state", "action", "index", "member", "outcome")
    return f"{axis} {index}" if is_noun else f"element {index} of {axis}"


def _json(value: Any) -> Any:
    if isinstance(value, Fraction):
        return str(value)
    if isinstance(value, tuple | list):
        return [_json(part) for part in value]
    return {key: _json(part) for key, part in value.items()} if isinstance(value, Mapping) else value
