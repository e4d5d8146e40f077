"""The vector of numbers that an instance is decoded from. A batch is a matrix, one column an instance."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from math import prod
from typing import Literal

import numpy as np

from fqi_verify.evaluation.numbers.arithmetic import Array
from fqi_verify.kernel import Sort, Var
from fqi_verify.search.plan.cones import DEFINITE
from fqi_verify.search.plan.parts import Part
from fqi_verify.search.plan.recipes import Plan, Recipe
from fqi_verify.search.shapes import Shape

# value   the entries themselves: weights for a distribution, gamma / (1 - gamma) for the discount
# anchor  which anchor the part is near, 0 for none
# scale   how far a function is from its anchor, in units of Rmax or, if `unit` is 1, of Vmax
# share   how much of a distribution or reward is its own and not its anchor's
# place   where it goes between its bounds: one of the four below
# gap     how far it stays from a strict bound
Field = Literal["value", "anchor", "scale", "unit", "share", "place", "gap"]
NEAREST, LOWEST, HIGHEST, INSIDE = range(4)

MAX_HORIZON = 1e7
MAX_NATURAL = 10**12
MAX_REAL = 1e60
HUGE = 1e12
SMALLEST = 1e-6


@dataclass(frozen=True)
class Block:
    """The genes of one field of one part. `low` and `high` bound them."""

    recipe: Recipe
    field: Field
    axes: tuple[Sort, ...]
    shape: tuple[int, ...]
    start: int
    low: float
    high: float

    @property
    def part(self) -> Part:
        return self.recipe.part

    @property
    def size(self) -> int:
        return prod(self.shape)

    @property
    def where(self) -> slice:
        return slice(self.start, self.start + self.size)

    @property
    def role(self) -> str:
        return self.part.role if self.field == "value" else self.field

    @property
    def is_choice(self) -> bool:
        return self.role in ("element", "truth", "anchor", "unit", "place")

    @property
    def is_number(self) -> bool:
        return self.part.is_number

    @property
    def width(self) -> int:
        """The length of a row: one distribution, or one run along the last axis."""
        return prod(self.shape[-(self.part.mass_axes if self.role == "mass" else 1) :])

    def of(self, genes: Array) -> Array:
        return genes[self.where].reshape(*self.shape, genes.shape[1])


class Layout:
    """Where each block lies in the vector, at one shape."""

    def __init__(self, plan: Plan, shape: Shape, counted: frozenset[Var], signed: bool) -> None:
        self.shape = shape
        self.blocks: dict[tuple[Var, Field], Block] = {}
        self.size = 0
        for recipe in plan.recipes:
            part, literal = recipe.part, recipe.is_literal
            most = shape.limit if part.var in counted else MAX_NATURAL
            ranges: Mapping[str, tuple[float, float]] = {
                "bound": (1e-6, 1e6),
                "discount": (0, MAX_HORIZON),
                "integer": (-most * part.is_signed, most),
                "truth": (0, 1),
                "mass": (SMALLEST * part.is_positive, HUGE if literal else 1e9),
                "reward": (-signed, 1),
                "real": (-MAX_REAL, MAX_REAL) if part.is_number or literal else (-HUGE, HUGE),
            }
            if part.role == "element":
                self._add(recipe, "value", part.axes, 0, shape.size(part.var.sort.result) - 1)
            else:
                self._add(recipe, "value", part.axes, *ranges[part.role])
            lead = part.axes[: part.lead]
            if recipe.anchors:
                self._add(recipe, "anchor", lead, 0, len(recipe.anchors))
            if part.role == "real" and not part.is_number and not literal:
                self._add(recipe, "scale", lead, 0, HUGE)
                self._add(recipe, "unit", (), 0, 1)
            elif recipe.anchors:
                self._add(recipe, "share", lead, 0, 1)
            if part.role == "truth":
                continue
            if any(rule.relation != "==" for rule in recipe.rules) and part.role != "mass":
                self._add(recipe, "place", (), NEAREST, INSIDE)
            relations = {rule.relation for rule in (*recipe.rules, *recipe.shaping)}
            if relations & {"<", DEFINITE} or (recipe.rules and part.is_number):
                self._add(recipe, "gap", (), 1e-7, 1)

        def each(attribute: str, kind: type = float) -> Array:
            blocks = self.blocks.values()
            return np.repeat([getattr(b, attribute) for b in blocks], [b.size for b in blocks]).astype(kind)

        self.low, self.high = each("low"), each("high")
        self.block_start, self.block_size = each("start", int), each("size", int)
        self.row_size = each("width", int)
        self.row_start = np.arange(self.size) - (np.arange(self.size) - self.block_start) % self.row_size
        self.roles = each("role", str)
        self.is_choice = each("is_choice", bool)
        self.is_alone = (self.roles == "real") & each("is_number", bool)
        self.is_whole = self.is_choice | (self.roles == "integer")

    def _add(self, recipe: Recipe, field: Field, axes: tuple[Sort, ...], low: float, high: float) -> None:
        block = Block(recipe, field, axes, tuple(map(self.shape.size, axes)), self.size, low, high)
        self.blocks[recipe.part.var, field] = block
        self.size += block.size
