"""Drawing round a family of instances: its members are enlarged and perturbed, and the rest is built."""

from collections.abc import Mapping
from copy import copy
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache
from typing import Any

import numpy as np
from hypothesis import strategies as st

from fqi_verify.discounted import CHANCES, REWARDS, Mdp
from fqi_verify.errors import InputError, suggestion
from fqi_verify.evaluation.numbers.arithmetic import Array
from fqi_verify.kernel import REAL, Sort, Var
from fqi_verify.language import Statement
from fqi_verify.search.climb.trials import Tally, Trials
from fqi_verify.search.climb.views import has_tail
from fqi_verify.search.draw.generator import Generator
from fqi_verify.search.plan.parts import Part, ordered_parts
from fqi_verify.search.shapes import MAX_LENGTH, Shape
from fqi_verify.search.witness.reading import read_instance, size_keys
from fqi_verify.search.worlds import ExactWorld

_SPLITS = (0, 0, 0, 1, 2)
_SPREADS = (0, 0, 1e-3, 0.01, 0.1)  # the largest relative change that a perturbation makes
_TRIES = 12  # perturbations, of which the first that keeps the hypotheses is taken


def near(
    draw: st.DrawFn, generator: Generator, shape: Shape, family: st.SearchStrategy[Mapping[str, Any]]
) -> tuple[Generator, Shape]:
    """A generator that holds a variant of one member, and `shape` with the sizes that the member sets."""
    member = draw(family)
    tables = _read(generator.statement, member)
    for key, sort in size_keys(generator.statement).items():
        shape = shape.resized(sort, int(member[key])) if key in member else shape
    parts = [part for part in ordered_parts(generator.statement) if part.var in tables]
    sorts = list(dict.fromkeys(sort for part in parts for sort in part.axes if sort.is_finite))
    rng = np.random.default_rng(list(draw(st.binary(min_size=2, max_size=2))))
    splits, spread = draw(st.sampled_from(_SPLITS)) if sorts else 0, draw(st.sampled_from(_SPREADS))
    if splits and any(map(has_tail, generator.about)):
        spread = 0  # equal twins count as one outcome of a sample, and unequal ones multiply its sum
    for _ in range(splits):
        tables = _split(parts, tables, sorts[rng.integers(len(sorts))], rng)
    holder = copy(_builder(generator, frozenset(tables)))
    world = _world(generator, parts, tables, shape)
    holder.held = _perturbed(holder, world, spread, rng)
    return holder, world.shape


def _read(statement: Statement, member: Mapping[str, Any]) -> dict[Var, Array]:
    place, names = f"the family of {statement.claim.name}", [v.name for v in statement.variables]
    if not isinstance(member, Mapping):
        raise InputError(f"{place}: expected a dict with values for some of {', '.join(names)}.")
    for name in member:
        if name not in [*names, *size_keys(statement)]:
            advice = suggestion(str(name), names) or f" The variables are {', '.join(names)}."
            raise InputError(f"{place}: the claim has no variable {name!r}.{advice}")
    chosen = tuple(variable for variable in statement.variables if variable.name in member)
    world = read_instance(replace(statement, variables=chosen, experiment=None), _listed(member), place)
    for fact in statement.standing:
        if not (own := [v for v in statement.variables if fact.free & set(v.parts)]):
            continue
        if missing := [v.name for v in own if v not in chosen] if own[-1] in chosen else []:
            raise InputError(f"{place}: a value for {own[-1].name} needs one for {', '.join(missing)}.")
        if own[-1] in chosen and world.exact.truth(fact) is False:
            raise InputError(f"{place}, {own[-1].name}: this is not a value that it can take.")
    tables = dict(world.values)
    if (
        isinstance(r := Mdp().r, Var)
        and r in tables
        and REWARDS not in tables
        and any(REWARDS in v.parts for v in statement.variables)
    ):
        certain = tables[r][:, :, None]  # rewards that are given without their noise have none
        tables |= {REWARDS: certain, CHANCES: 0 * certain + 1}
    return tables


def _listed(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _listed(part) for key, part in value.items()}
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return list(map(_listed, value)) if isinstance(value, list | tuple) else value


def _split(
    parts: list[Part], tables: dict[Var, Array], sort: Sort, rng: np.random.Generator
) -> dict[Var, Array]:
    """One element of a sort becomes two that are alike and share its mass, so every value stays the same."""
    size = next(tables[part.var].shape[part.axes.index(sort)] for part in parts if sort in part.axes)
    twin, share = int(rng.integers(size)), Fraction(int(rng.integers(1, 8)), 8)
    tables = dict(tables)
    for part in parts:
        for axis in (i for i, each in enumerate(part.axes) if each == sort):
            tables[part.var] = tables[part.var].take([*range(size), twin], axis)
            if axis >= len(part.axes) - part.mass_axes:
                along = np.moveaxis(tables[part.var], axis, 0)
                along[twin], along[size] = along[twin] * (1 - share), along[size] * share
    return tables


@lru_cache(maxsize=256)
def _builder(generator: Generator, given: frozenset[Var]) -> Generator:
    builder = Generator(generator.statement, generator.about, given=given)
    builder.prior = generator.prior  # computed once, for all the copies
    return builder


def _world(generator: Generator, parts: list[Part], tables: dict[Var, Array], shape: Shape) -> ExactWorld:
    """The tables, at a shape that is long enough for each Seq and has a place for each element."""
    for part in parts:
        for sort, size in zip(part.axes, tables[part.var].shape, strict=False):
            shape = shape.resized(sort, size if sort.is_finite else max(size, shape.length))
    for part in parts:
        if part.role == "element":
            sort = part.var.sort.result
            shape = shape.resized(sort, max(shape.size(sort), tables[part.var].max() + 1))
        if part.role == "integer" and part.var in generator.counted and shape.length > 1:
            shape = shape.resized(REAL, max(shape.length, min(int(tables[part.var].max()) + 2, MAX_LENGTH)))
    world = ExactWorld(shape)
    for part in parts:
        table = tables[part.var]
        for axis in range(part.depth):
            table = table.take(range(shape.length), axis, mode="clip")  # the last element repeats
        world.assign(part.var, table)
    return world


def _perturbed(holder: Generator, world: ExactWorld, spread: float, rng: np.random.Generator) -> Array:
    """The genes of the member. Some of its variables are perturbed, if the hypotheses can survive that."""
    layout, frozen = holder.layout(world.shape), holder.frozen(world.shape)
    centre = holder.encoded(world)[:, None]
    if not spread:
        return np.asarray(centre[frozen])
    is_moved = (rng.random((layout.size, _TRIES)) < 0.4)[layout.block_start] & ~layout.is_whole[:, None]
    moved = centre * (1 + spread * rng.integers(-10, 11, is_moved.shape) / 10)
    options = np.where(is_moved, np.clip(moved, layout.low[:, None], layout.high[:, None]), centre)
    options = options[:, np.argsort(~(options != centre).any(0), kind="stable")]
    holder.held = np.repeat(options[frozen], 4, 1)
    is_met = Trials(holder, Tally(rng)).run(world.shape, holder.sample(world.shape, 4 * _TRIES, rng)).is_met
    return np.asarray(holder.held[:, [is_met.argmax()]] if is_met.any() else centre[frozen])
