"""From genes to an instance that is built to meet the hypotheses."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fqi_verify.discounted import CHANCES, REWARDS, Mdp
from fqi_verify.evaluation.numbers.arithmetic import Array
from fqi_verify.kernel import Term, Var
from fqi_verify.search.draw import bounds, equations, shaping
from fqi_verify.search.draw.genes import NEAREST, Field, Layout
from fqi_verify.search.plan.recipes import PREVIOUS, Plan, Recipe
from fqi_verify.search.worlds import World

_GAMMA = Mdp().gamma
_SELF_PASSES = 4  # for a policy that is greedy for its own values, these are steps of policy iteration


@dataclass
class Decoder:
    plan: Plan
    layout: Layout
    bounds: tuple[Term, Term]
    genes: Array
    world: World

    def run(self) -> None:
        for stage in self.plan.stages:
            if stage[0].part.depth == 1 and any(
                recipe.rules or recipe.anchors or recipe.equations for recipe in stage
            ):
                self._build_sequences(stage)
            else:
                for recipe in stage:
                    self._build(recipe)

    def _gene(self, recipe: Recipe, field: Field, index: int | None = None, default: Any = None) -> Array:
        """A block of genes, or its part for one index, with axes that match those of the values."""
        block = self.layout.blocks.get((recipe.part.var, field))
        if block is None:
            return np.array(default)
        padding = [1] * (len(recipe.part.axes) - len(block.shape)) * bool(block.shape)
        genes = block.of(self.genes).reshape(*block.shape, *padding, -1)
        return genes[index] if index is not None and block.shape else genes

    def _build(self, recipe: Recipe) -> None:
        x = recipe.part.var
        drawn = self._drawn(recipe, None)
        self.world.assign(x, drawn)
        if recipe.rules or recipe.equations or recipe.closure or recipe.deterministic:
            for _ in range(_SELF_PASSES if any(x in rule.free for rule in recipe.rules) else 1):
                self.world.assign(x, self._constrained(recipe, drawn, None))
            if recipe.part.is_mean_reward and REWARDS in self.world.values:
                self._centre_noise(self.world.values[x], drawn)

    def _build_sequences(self, stage: tuple[Recipe, ...]) -> None:
        world = self.world
        tables = {recipe.part.var: self._own(recipe, None).copy() for recipe in stage}
        for x, table in tables.items():
            world.assign(x, table)
        indices = range(world.shape.length)
        is_backward = any(rule.backward for recipe in stage for rule in recipe.rules)
        for index in reversed(indices) if is_backward else indices:
            for recipe in stage * len(stage):
                x = recipe.part.var
                before = index + (1 if is_backward else -1)
                if recipe.anchors:
                    previous = tables[x][before if before in indices else index]
                    world.assign(Var(PREVIOUS, x.sort.parts[1]), previous.copy())
                drawn = self._drawn(recipe, index, is_first=before not in indices)
                tables[x] = tables[x].copy()
                tables[x][index] = self._constrained(recipe, drawn, index)
                if recipe.rules or index == (0 if is_backward else indices[-1]):
                    world.assign(x, tables[x])
        for recipe in stage:
            world.assign(recipe.part.var, self._solved(recipe, tables[recipe.part.var]))

    def _own(self, recipe: Recipe, index: int | None) -> Array:
        """The value that the genes give, before any anchor or hypothesis is looked at."""
        part, world = recipe.part, self.world
        value = self._gene(recipe, "value", index)
        if part.role == "element":
            return value.astype(int)
        if part.role == "discount":
            return world.divide(value, 1 + value)
        if part.role == "mass":
            total = value.sum(part.summed, keepdims=True)
            if (total == 0).any():
                value = np.where(total == 0, 1, value)
                total = value.sum(part.summed, keepdims=True)
            return world.divide(value, total)
        if part.is_mean_reward and REWARDS in world.values:
            return np.asarray((world.values[REWARDS] * world.values[CHANCES]).sum(2))
        if part.role == "reward":
            return value * world.numbers(self.bounds[1])
        if (part.var, "scale") not in self.layout.blocks:
            return value
        unit = world.numbers(self.bounds[1])
        if isinstance(_GAMMA, Var) and _GAMMA in world.values and not part.lists_outcomes:
            unit = np.where(
                self._gene(recipe, "unit") == 1, world.divide(unit, 1 - world.values[_GAMMA]), unit
            )
        return np.asarray(value * (self._gene(recipe, "scale", index) * unit))

    def _drawn(self, recipe: Recipe, index: int | None, is_first: bool = False) -> Array:
        own = value = self._own(recipe, index)
        self.world.charge(3 + 3 * len(recipe.anchors), own)
        choice = self._gene(recipe, "anchor", index, 0)
        for number, anchor in enumerate(recipe.anchors, 1):
            if (choice == number).any() and not (is_first and any(x.name == PREVIOUS for x in anchor.free)):
                at = self.world.numbers(anchor)
                if recipe.part.role == "real":
                    near = at + own
                else:
                    near = at + self._gene(recipe, "share", index) * (own - at)
                value = np.where(choice == number, near, value)
        for rule in recipe.shaping:
            value = shaping.shaped(self.world, rule, value, index, self._gene(recipe, "gap", default=1))
        return value

    def _range(self, recipe: Recipe) -> tuple[Any, Any]:
        if recipe.part.role == "reward":
            return self.world.numbers(self.bounds[0]), self.world.numbers(self.bounds[1])
        low = -np.inf if recipe.part.is_signed else 0
        return low, 1 if recipe.part.role in ("mass", "discount", "truth") else np.inf

    def _constrained(self, recipe: Recipe, drawn: Array, index: int | None) -> Array:
        part, world = recipe.part, self.world
        if not (recipe.rules or recipe.equations or recipe.closure or recipe.deterministic):
            return drawn
        world.charge(30 + 12 * len(recipe.rules), drawn)
        within = bounds.bounds(world, recipe, drawn, index, *self._range(recipe))
        place, gap = self._gene(recipe, "place", default=NEAREST), self._gene(recipe, "gap", default=1)

        if part.role == "mass":
            x = bounds.spread(world, drawn, within, gap, part.summed)
        elif part.role == "integer":
            block = self.layout.blocks[part.var, "value"]
            x = bounds.counted(world, drawn, within, place, int(block.low), int(block.high))
        elif part.role == "truth":
            x = bounds.decided(drawn, within)
        else:
            x = bounds.placed(world, drawn, within, place, gap, part.is_number)
        x = x if part.role == "real" else np.where(self._is_valid(recipe, x), x, drawn)
        if recipe.deterministic:
            x = (np.arange(x.shape[-2])[:, None] == x.argmax(-2, keepdims=True)).astype(int).astype(x.dtype)
        x = x if part.depth else self._solved(recipe, x, within.pinned)
        return equations.close(world, recipe.closure, x, within.pinned) if recipe.closure else x

    def _solved(self, recipe: Recipe, x: Array, pinned: Array | None = None) -> Array:
        if not recipe.equations:
            return x
        solution = equations.solve(
            self.world, recipe, x, np.zeros(x.shape, bool) if pinned is None else pinned
        )
        return np.where(self._is_valid(recipe, solution), solution, x)

    def _is_valid(self, recipe: Recipe, x: Array) -> Array:
        """For each instance, whether all entries are in the range of the part's sort."""
        part, (low, high) = recipe.part, self._range(recipe)
        inside = (x > low if part.is_positive else x >= low) & (
            x < high if part.role == "discount" else x <= high
        )
        return np.asarray(inside.reshape(-1, self.world.batch).all(0))

    def _centre_noise(self, r: Array, mean: Array) -> None:
        """Give the noise the mean r, and narrow it as far as the bounds on rewards then require."""
        world = self.world
        low, high = (world.numbers(bound) for bound in self.bounds)
        offsets, centre = world.values[REWARDS] - mean[:, :, None], r[:, :, None]
        room = world.divide(np.where(offsets > 0, high, low) - centre, offsets)
        narrowing = np.minimum(np.where(offsets == 0, 1, room).min(2, keepdims=True), 1)
        world.assign(REWARDS, centre + narrowing * offsets)
