"""Moving a drawn value onto a thin set: the solutions of some equations, or the complete classes."""

from fractions import Fraction

import numpy as np

from fqi_verify import discounted
from fqi_verify.discounted import Mdp
from fqi_verify.evaluation.numbers.arithmetic import Array
from fqi_verify.kernel import Term, Var
from fqi_verify.search.plan.recipes import Recipe
from fqi_verify.search.worlds import World

NEWTON_STEPS = 4
MAX_UNKNOWNS, MAX_EQUATIONS = 40, 60

_MEMBER = Var("#member", discounted.QFUNCTION)


def solve(world: World, recipe: Recipe, x: Array, pinned: Array) -> Array:
    """Newton's method, which ends exactly on the solution of piecewise linear equations.

    An instance keeps `x` if that does not happen.
    """
    part, unknowns = recipe.part, x[..., 0].size
    if unknowns > MAX_UNKNOWNS:
        return x
    length = max(world.shape.length, world.shape.limit)
    h = Fraction(1, 64) if x.dtype == object else 1 / 64

    def residual(at: Array) -> Array:
        world.assign(part.var, at)
        tables = [world.numbers(equation, length) for equation in recipe.equations]
        return np.concatenate(
            [np.broadcast_to(t.reshape(-1, t.shape[-1]), (t[..., 0].size, world.batch)) for t in tables]
        )

    def moved(at: Array, by: Array) -> Array:
        by = by.reshape(*x.shape[:-1], -1) * ~pinned
        if part.role != "mass":
            return at + by
        return np.asarray(at + by - x * by.sum(part.summed, keepdims=True))

    now, left = x, residual(x)
    if len(left) > MAX_EQUATIONS:
        return x
    noise = 0 if x.dtype == object else 1e-12 * (1 + abs(left).max(0))
    # A distribution moves where it has mass, and ties go to later entries, alike in floats and fractions.
    preference = (1 + np.arange(unknowns) / 1024)[:, None]
    if part.role == "mass":
        preference = preference * (x.reshape(unknowns, -1).astype(float) + 1e-3)
    for _ in range(NEWTON_STEPS):
        if (abs(left) <= noise).all():
            break
        world.charge(len(left) * (3 * unknowns + 8), left)
        before = abs(left).max(0)
        units = np.eye(unknowns, dtype=int).astype(x.dtype)[..., None]
        slopes = np.stack([(residual(moved(now, h * unit)) - left) / h for unit in units], axis=1)
        now = moved(now, _basic_solution(world, slopes, -left, preference))
        now = np.where(abs(now) > world.tolerance * abs(x), now, 0)
        left = residual(now)
        if part.role == "mass" or (abs(abs(left).max(0) - before) <= noise).all():
            break
    return np.where((abs(left) <= noise).all(0), now, x)


def _basic_solution(world: World, matrix: Array, right: Array, preference: Array) -> Array:
    """A solution of each system that changes few unknowns, by Gauss-Jordan elimination."""
    rows, _, batch = matrix.shape
    each = np.arange(batch)
    floor = 100 * world.tolerance * abs(matrix).max((0, 1))
    pivots = []
    for i in range(rows):
        column = (abs(matrix[i]).astype(float) * preference).argmax(0)
        pivot = matrix[i, column, each]
        factor = world.divide(1, np.where(abs(pivot) > floor, pivot, 0))
        row, value, entries = matrix[i] * factor, right[i] * factor, matrix[:, column, each]
        matrix, right = matrix - entries[:, None] * row, right - entries * value
        matrix[i], right[i] = row, value
        pivots.append(column)
    solution: Array = 0 * matrix[0]
    for i, column in enumerate(pivots):
        solution[column, each] += right[i]
    return solution


def _settled(world: World, operator: tuple[Term, ...], seeds: Array) -> Array:
    """The seeds with the value V* in each absorbing state. Any other would approach it for ever."""
    gamma, P = (world.numbers(t) for t in operator[:2])
    states = np.arange(len(P))
    absorbing = (P[states, :, states] == 1).all(1, keepdims=True) & (gamma > 0)
    value = world.numbers(Mdp(*operator).V_star)[:, None]
    is_top = (seeds >= value) | (seeds == seeds.max(2, keepdims=True))
    return np.where(absorbing & is_top, value, seeds)


def close(world: World, operator: tuple[Term, ...], seeds: Array, required: Array) -> Array:
    """A class of the same size that is closed under T, where the backups of its first seed come to an end.

    It lists a seed and then its backups, until one is known; then the next seed, `required` ones first.
    If there is no room to finish with a seed, copies of the first member take its place.
    """
    size, each = len(seeds), np.arange(world.batch)
    seeds = np.where(required, seeds, _settled(world, operator, seeds))
    order = np.argsort(~required.any((1, 2)), axis=0, kind="stable")
    seeds = np.take_along_axis(seeds, order[:, None, None], axis=0)
    members = seeds.copy()
    used, closed = np.zeros(world.batch, int), np.zeros(world.batch, int)
    for i in range(1, size + 1):
        world.assign(_MEMBER, members[i - 1].copy())
        image = world.numbers(discounted.backup(*operator, _MEMBER))
        is_known = (abs(members[:i] - image) <= world.tolerance * abs(image)).all((1, 2)).any(0)
        closed, used = np.where(is_known, i, closed), used + is_known
        if i < size:
            members[i] = np.where(is_known, np.moveaxis(seeds[used, :, :, each], 0, -1), image)
    return np.where(np.arange(size)[:, None, None, None] < closed, members, members[:1])
