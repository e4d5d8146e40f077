"""An exact instance as plain data, and the same as JSON."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from typing import Any, Literal, TypeAlias

Failure: TypeAlias = Literal["refuted", "ill-defined"]

_BROKEN = {"<=": ">", "<": ">=", "==": "!=", "!=": "=="}


@dataclass(frozen=True)
class Sides:
    """The comparison that fails: `left relation right` was claimed, at `point`.

    If they are not `exact`, the sides are irrational and these are rounded.
    """

    left: Fraction
    right: Fraction
    relation: str
    exact: bool = True
    point: tuple[tuple[str, int], ...] = ()

    def __str__(self) -> str:
        gap = abs(self.left - self.right) / (abs(self.left) + abs(self.right) or 1)
        digits = next((n for n in (6, 12) if not 0 < gap < 10 ** (2 - n)), 24)
        sides = self.left, self.right
        is_short = self.exact and all(max(abs(x.numerator), x.denominator) < 10**9 for x in sides)
        left, right = (x if is_short else f"{Decimal(x.numerator) / x.denominator:.{digits}g}" for x in sides)
        place = " at " + ", ".join(f"{axis} {index}" for axis, index in self.point) if self.point else ""
        return f"left side {left} {_BROKEN[self.relation]} right side {right}{place}"


@dataclass(frozen=True)
class Witness:
    """`values` has a key for each variable, and Fractions in nested tuples; a State or an Action is an int.

    `extras` holds the further keys of the JSON, such as "|S|" where no value shows the number of states.
    """

    verdict: Failure | None
    values: Mapping[str, Any]
    kinds: Mapping[str, str]
    states: int
    actions: int
    sides: Sides | None = None
    extras: Mapping[str, Any] = field(default_factory=dict)

    def to_json(self) -> dict[str, Any]:
        return {name: _json(value) for name, value in {**self.values, **self.extras}.items()}

    def __str__(self) -> str:
        lines = [f"{name} = {_text(value)}" for name, value in {**self.values, **self.extras}.items()]
        return "\n".join([str(self.sides), *lines] if self.sides else lines)


def _json(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _json(part) for key, part in value.items()}
    if isinstance(value, tuple | list):
        return [_json(part) for part in value]
    return str(value) if isinstance(value, Fraction) else value


def _text(value: Any) -> str:
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{key}: {_text(part)}" for key, part in value.items()) + "}"
    return "[" + ", ".join(map(_text, value)) + "]" if isinstance(value, tuple | list) else str(value)
