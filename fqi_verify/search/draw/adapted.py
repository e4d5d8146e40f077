"""Building `Adapted` values to meet their hypotheses, round by round and history by history.

The draws are made up to the start of a round, since a hypothesis about that round may read them. A number is
then clipped or solved for, a function is centred, and a choice is the first that the hypotheses allow.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial

import numpy as np

from fqi_verify.evaluation.chances.outcomes import Paths, by_outcome
from fqi_verify.evaluation.numbers.arithmetic import Array
from fqi_verify.inspection import arguments, head_of, subterms
from fqi_verify.kernel import (
    ITE,
    NAT,
    REAL,
    Num,
    Term,
    Var,
    abstract,
    bind,
    conjunction,
    eq,
    normal,
    substitute,
)
from fqi_verify.language.kinds import OUTCOMES
from fqi_verify.language.meanings.definitions import all_below
from fqi_verify.language.statement import Statement
from fqi_verify.search.conditions import Condition, Junction, Quantifier, condition
from fqi_verify.search.draw import bounds
from fqi_verify.search.draw.genes import NEAREST
from fqi_verify.search.plan.parts import Part
from fqi_verify.search.plan.recipes import Recipe
from fqi_verify.search.plan.requirements import Binder, Requirement, Requirements, pointwise, solved
from fqi_verify.search.worlds import World

_GAP = 8  # a strict bound is kept by 1 / this of the room


@dataclass(frozen=True)
class _Local:
    """A term about one element of a variable, as a function of the round and of the axes that are `kept`."""

    term: Term
    kept: tuple[bool, ...]  # for each axis after the round

    def shaped(self, values: Array) -> Array:
        return np.expand_dims(values, tuple(n for n, is_kept in enumerate(self.kept) if not is_kept))


def _local(x: Var, binders: Sequence[Binder], inside: Term, whole: Callable[[Term], Term]) -> _Local | None:
    """`whole` makes the term from the condition that it applies. Its round is the latest that is read."""
    limits, reads = dict(binders), [arguments(t) for t in subterms(inside) if head_of(t) is x]
    options: list[tuple[bool, Fraction, Var | None, tuple[Term, ...]]] = []
    for read in (read for read in reads if len(read) > 1 and read[1] in limits and not read[0].loose):
        b = next((y for y in limits if y.sort == REAL and y in read[0].free), None)
        if isinstance(shift := normal(read[0] if b is None else read[0] - b), Num):
            options.append((b is not None, shift.value, b, read))
    if not options:
        return None
    _, by, b, read = max(options, key=lambda option: option[:2])
    t, point = Var("#round"), [i for i in read[1:] if isinstance(i, Var) and i in limits]
    count = None if b is None else limits[b]
    body = whole(eq(t, by) if b is None else NAT(b) if count is None else NAT(b) & (b < count))
    for y, limit in reversed([(y, limit) for y, limit in binders if y is not b and y not in point]):
        if body.sort == REAL or (y.sort == REAL and limit is None):
            return None
        body = bind("forall", [y], body) if limit is None else all_below(limit, abstract([y], body))
    kept = [i in point for i in read[1:]] + [False] * (len(x.sort.axes) - len(read))
    return _Local(abstract([t, *point], substitute(body, {} if b is None else {b: t - by})), tuple(kept))


def _parts(c: Condition, binders: tuple[Binder, ...] = ()) -> Iterator[tuple[tuple[Binder, ...], Term]]:
    if isinstance(c, Junction) and c.every:
        for part in c.parts:
            yield from _parts(part, binders)
    elif isinstance(c, Quantifier) and c.every:
        yield from _parts(c.body, (*binders, (c.x, c.limit)))
    else:
        yield binders, c.term


def _gap(need: Requirement, applies: Term) -> Term:
    gap = need.left - need.right
    return ITE(conjunction([applies, *need.guards, *[gap > 0] * (need.relation != "==")]), gap, 0)


@dataclass(frozen=True)
class _Build:
    """A choice must pass the `tests`. A number has the rules of the recipe, and then `gaps` to close."""

    recipe: Recipe
    tests: tuple[_Local, ...]
    gaps: tuple[tuple[_Local, _Local], ...]  # as it counts, and its two sides' plain difference

    @classmethod
    def of(cls, part: Part, hypotheses: Sequence[Term]) -> _Build:
        x, recipe = part.var, Recipe(part)
        if part.role in ("element", "truth"):
            parts = (each for p in hypotheses for each in _parts(condition(p)))
            tests = (_local(x, binders, p, lambda applies: applies >> p) for binders, p in parts)  # noqa: B023
            return cls(recipe, tuple(test for test in tests if test and all(test.kept)), ())
        requirements, gaps = Requirements(lambda need: solved(need, part) is None), []
        needs = [need for p in hypotheses for need in requirements.of(p) if x in need.free]
        for need in needs:
            if not need.free.isdisjoint(hidden.var for hidden in requirements.hidden):
                continue
            if (rule := solved(need, part)) is not None:
                recipe.rules.append(rule)
            elif inner := pointwise(need):
                needs += inner
            elif part.role == "real" and need.relation in ("==", "<="):
                sides = need.left - need.right
                counted = _local(x, need.binders, sides, partial(_gap, need))
                plain = _local(x, need.binders, sides, lambda _: sides)  # noqa: B023
                gaps += [(counted, plain)] if counted and plain else []
        return cls(recipe, (), tuple(gaps))

    def at(self, t: int, drawn: Array, world: World, suppose: Callable[[Array], None]) -> Array:
        """Element t for each history, near the one that was drawn. `suppose` tries a value in the world."""
        part, now = self.recipe.part, Num(t)
        if self.tests:
            count, best, is_found = (
                2 if part.role == "truth" else world.size(part.var.sort.result),
                drawn,
                False,
            )
            for step in range(count):
                suppose(option := (drawn + step) % count)
                passes = np.all(
                    [np.broadcast_to(world.truth(p.term(now)), drawn.shape) for p in self.tests], 0
                )
                best, is_found = np.where(passes & ~np.array(is_found), option, best), passes | is_found
                if np.all(is_found):
                    break
            return best
        low, high = -np.inf if part.is_signed else 0, 1 if part.role == "mass" else np.inf
        within, gap = (
            bounds.bounds(world, self.recipe, drawn, t, low, high),
            world.divide(1, np.array([_GAP])),
        )
        if part.role == "mass":
            return bounds.spread(world, drawn, within, gap, part.summed)
        if part.role == "integer":
            return bounds.counted(world, drawn, within, np.array(NEAREST), int(max(low, -(10**6))), 10**6)
        x = bounds.placed(world, drawn, within, np.array(NEAREST), gap, False)
        for counted, plain in self.gaps:
            x = _centred(x, now, counted, plain, within, world, suppose)
        return x


def _centred(
    x: Array,
    now: Term,
    counted: _Local,
    plain: _Local,
    within: bounds.Bounds,
    world: World,
    suppose: Callable[[Array], None],
) -> Array:
    """Shift x to close a gap that is linear in it. It shrinks into its bounds round a constant that does."""

    def gap(local: _Local, value: Array) -> Array:
        suppose(value)
        return local.shaped(world.numbers(local.term(now)))

    if not (abs(left := gap(counted, x)) > world.tolerance).any():
        return x
    at_zero = gap(plain, 0 * x)
    slope = gap(plain, 0 * x + 1) - at_zero
    constant, shifted = -world.divide(at_zero, slope), x - world.divide(left, slope)
    excess = np.minimum(np.maximum(shifted, within.low), within.high) - constant
    room = np.where(shifted == constant, 1, world.divide(excess, shifted - constant))
    moved = tuple(n for n, is_kept in enumerate(counted.kept) if not is_kept)
    inside = constant + np.minimum(room.min(moved, keepdims=True), 1) * (shifted - constant)
    return np.where(abs(left) > world.tolerance, inside, x)


class Adapter:
    """For the variables that the plan cannot build, since it has no draws and solves few equations."""

    def __init__(self, statement: Statement) -> None:
        experiment, self.builds = statement.experiment, []
        self.variables = [leaf.var for leaf in experiment.adapted] if experiment else []
        self.reads_draws = False
        for part in (Part(leaf) for leaf in experiment.adapted if leaf.depth == 1) if experiment else ():
            assert experiment is not None
            own = [formula.plain for formula in statement.assumptions if part.var in formula.plain.free]
            build = _Build.of(part, own)
            reads = any(not p.free.isdisjoint(experiment.variables) for p in own)
            if build.tests or build.gaps or (reads and build.recipe.rules):
                self.builds.append(build)
                self.reads_draws |= reads

    def run(self, world: World, draw: Callable[[int, int | None], Paths]) -> None:
        """`draw(built, until)` makes the draws up to a round, where the first `built` go by history."""
        tables = {x: world.values[x] for x in self.variables}
        world.as_drawn, t = dict(tables), 0
        if not self.reads_draws:  # so the situations can stand for the histories
            for t in range(world.shape.length):
                tables = self._round(t, tables, world)
            draw(0, None)
            return
        situations = world.shape.size(OUTCOMES)
        while len((paths := draw(t, t)).starts) > t:
            seen = {x: by_outcome(x, table, paths.situations) for x, table in tables.items()}
            for x, table in self._round(t, seen, world).items():
                tables[x] = _with_round(x, tables[x], t, table[t], situations)
                world.assign(x, tables[x])
            t += 1
        for x, table in tables.items():
            world.assign(x, table)
        draw(t, None)

    def _round(self, t: int, tables: dict[Var, Array], world: World) -> dict[Var, Array]:
        tables = dict(tables)

        def suppose(x: Var, value: Array) -> None:
            tables[x] = np.concatenate([tables[x][:t], value[None], tables[x][t + 1 :]])
            world.assign(x, tables[x])

        for build in self.builds:
            x = build.recipe.part.var
            suppose(x, build.at(t, tables[x][t], world, partial(suppose, x)))
        return tables


def _with_round(x: Var, table: Array, t: int, values: Array, situations: int) -> Array:
    """The table with a value for each history in round t. The later rounds keep their situations."""
    axis = x.sort.axes.index(OUTCOMES)
    histories = values.shape[axis - 1]
    width = max(table.shape[axis], -(-histories // situations) * situations)
    rounds = np.minimum(np.arange(max(len(table), t + 2)), len(table) - 1)
    table = table[rounds].take(np.arange(width) % table.shape[axis], axis)
    table[t] = values.take(np.minimum(np.arange(width), histories - 1), axis - 1)
    return np.asarray(table)
