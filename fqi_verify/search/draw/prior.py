"""From random bytes to genes, with the extreme, tied and sparse instances that break claims made common.

Each byte picks one of 256 entries of a table, and byte 0 picks the plainest, so Hypothesis can draw and
shrink the same bytes that numpy draws in bulk.
"""

from collections.abc import Callable, Sequence
from fractions import Fraction
from math import prod
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from fqi_verify.discounted import Mdp, S
from fqi_verify.evaluation.numbers.arithmetic import Array
from fqi_verify.search.draw.genes import HIGHEST, INSIDE, LOWEST, MAX_REAL, NEAREST, Block, Layout
from fqi_verify.search.shapes import is_declared

Take: TypeAlias = Callable[..., Array]  # the next bytes, of the given shape and then a batch axis


def _table(*mixture: tuple[float, ArrayLike]) -> Array:
    """256 entries, shared among some lists in proportion to their weights."""
    ends = np.cumsum([weight for weight, _ in mixture])
    counts = np.diff(np.round(256 * ends / ends[-1]).astype(int), prepend=0)
    lists = [np.atleast_1d(entries) for _, entries in mixture]
    return np.concatenate([x[np.arange(n) * len(x) // n] for x, n in zip(lists, counts, strict=True) if n])


def _even(*entries: ArrayLike) -> Array:
    return _table(*((1, x) for x in entries))


def _tempers(*weights: Sequence[float]) -> Array:
    """For each temper of an instance (extreme, on a grid, generic), a table of styles."""
    return np.stack([_table(*((w, i) for i, w in enumerate(row))) for row in weights])


_UNIFORM = np.arange(1, 129) * 37 % 128 / 128 + 1 / 256
_DECADES = np.array([m * 10.0**e for e in (0, -1, 1, -2, 2, -3, 3) for m in (1, 2, 5)])

# In an episode every step leads to a later state, and the last mostly has no reward. In a chain the start
# is the first state, the last action leads to the next one, and no action leads further.
_NONE, _EPISODE, _CHAIN = range(3)
_STORIES = _table((83, _NONE), (7, _EPISODE), (10, _CHAIN))
_TEMPER = _table((0.4, 0), (0.35, 1), (0.25, 2))

_ENTRIES = np.stack(
    [
        _even(0, 1),
        _even(1, -1),
        _even(0, 1, -1),
        _table((6, 0), (2, 1), (1, -1)),
        _even(1.0),
        _even(0.0),
        _even(0, 1, 0.5, 0.25, 0.75, -1, -0.5, 0, 1),
        _even(0, 1, 2, 3, -1, -2, 4) / 4,
        _even(_UNIFORM, -_UNIFORM),
        _even(_UNIFORM),
        _table((2, 0), (2, 1), (2, [0.1, 0.01, 1e-3, 0.9, 0.99]), (1, [-1, -0.1, -0.01])),
    ]
)
_ENTRY_STYLES = _tempers(
    [5, 5, 3, 3, 1, 0.7, 0, 0, 0, 0, 1],
    [2, 2, 2, 1, 0.5, 0.3, 5, 3, 1, 1, 2],
    [1, 1, 1, 0, 0, 0, 2, 1, 6, 4, 2],
)

# Each distribution has a favourite entry of weight 1. These are the weights of the others.
_WEIGHTS = np.stack(
    [
        _even(0.0),
        _even(0, 1),
        _even(1.0),
        _table((4, 0), (3, [0.1, 0.01, 1e-3, 0.05, 1e-5])),
        _table((3, 0), (6, [1, 0.5, 2, 1 / 3, 3, 0.25])),
        _even(_UNIFORM, 1 / _UNIFORM),
        _table((1, _DECADES), (1, _UNIFORM**3)),
    ]
)
_WEIGHT_STYLES = _tempers([12, 2, 1, 2, 1, 0, 0], [4, 3, 1.5, 2, 5, 1, 1], [1, 1, 1, 1, 2, 6, 3])
_ANY, _FIRST, _LAST, _SAME, _NEXT, _ROUND, _PARTNER = range(7)
_FAVOURITES = np.stack(
    [
        _even(_ANY),
        _even(_FIRST),
        _even(_SAME, _ANY),
        _even(_NEXT),
        _even(_NEXT, _SAME, _NEXT, _FIRST),
        _even(_SAME, _LAST, _NEXT),
        _even(_SAME),
        _even(_ROUND),
        _even(_PARTNER),
    ]
)
_KERNEL_STYLES = _table((4, 0), (0.3, 1), (3, 2), (1.5, 3), (1.5, 4), (2, 5), (0.5, 6), (0.4, 7), (0.4, 8))
_OTHER_STYLES = _table((3, 1), (7, 0))

_SCALARS = {
    "discount": _table(
        (20, 1),
        (7, 0),
        (22, [1 / 3, 1 / 2, 2, 3, 4]),
        (20, [9, 9, 19]),
        (12, [99, 999, 99, 9999, 999, 999999]),
        (5, [1 / 9, 1 / 99, 1 / 999]),
        (14, np.round(_UNIFORM / (1 - _UNIFORM), 3)),
    ),
    "bound": _table((6, 1), (4, [2, 0.5, 10, 0.1, 3, 100, 0.01])),
    "scale": _table((8, 1), (1.5, 0), (6, [0.5, 2, 0.25, 3, 1 / 3, 4]), (4, _DECADES), (2, _UNIFORM)),
    "share": _table((2, 1), (1, 0), (7, [0.5, 0.1, 0.25, 0.01, 0.1, 1e-3])),
    "gap": _even(1, 0.5, 0.25, 0.1, 0.01, 1e-4),
    "unit": _even(0, 1),
}
_PLACES = {
    "function": _table((6, NEAREST), (3, INSIDE), (0.5, LOWEST), (0.5, HIGHEST)),
    "between constants": _table((6, INSIDE), (3, NEAREST), (0.5, LOWEST), (0.5, HIGHEST)),
    "bounding": _table((3, LOWEST), (3, HIGHEST), (3, INSIDE), (1, NEAREST)),
}
_FALSE_SHARES = _table((5, 128), (2, 200), (2, 56), (0.5, 256), (0.5, 0))  # out of 256
_NATURALS = _table((8, [0, 1, 2, 3]), (3, np.arange(4, 13)), (3, np.geomspace(13, 1e4, 40).round()))


class Prior:
    """`typed` are the numbers in the claim. If it is `episodic`, most MDPs end in finitely many steps."""

    def __init__(self, typed: Sequence[Fraction], episodic: bool) -> None:
        own = [
            float(y) for x in typed if 1 / MAX_REAL < abs(x) < MAX_REAL for y in (abs(x), -abs(x), 1 / abs(x))
        ]
        self._reals = _table(
            (22, [0, 1, 0.5, 1, 2, 0.25, 0.75, 1 / 3, 3]),
            (14, [-1, -0.5, -2, -0.1, -10, -0.01, -3, -0.75]),
            (22, _UNIFORM),
            (12, _DECADES),
            (5, np.round(8 * _UNIFORM, 1)),
            (9, [10.0**-e for e in (2, 3, 4, 5, 6, 8, 10, 14, 20, 30, 40)]),
            (3, [1e4, 1e6, 1e9, -1e4]),
            (4, [0.9, 0.99, 0.999, 1.01]),
            (8, own or [1]),
        )
        self._stories = _table((90, _EPISODE), (10, _NONE)) if episodic else _STORIES

    def draw(self, layout: Layout, take: Take) -> Array:
        temper, story = _TEMPER[take()], self._stories[take()]
        genes = np.empty((layout.size, len(temper)))
        for block in layout.blocks.values():
            # Now and then a block goes against the temper of its instance.
            own = np.where(take() < 200, temper, _TEMPER[take()])
            drawn = self._block(block, own, story, take)
            genes[block.where] = np.clip(drawn, block.low, block.high).reshape(block.size, -1)
        return genes

    def _block(self, block: Block, temper: Array, story: Array, take: Take) -> Array:
        if block.role == "mass":
            return _weights(block, temper, story, take)
        if block.role in ("real", "reward") and not block.part.is_number:
            return _entries(block, temper, story, take)
        byte = take(*block.shape)
        if block.shape and block.field != "value":
            byte = np.where(take() < 160, byte[-1:], byte)  # most sequences and classes are of a piece
        if block.role == "real":
            return self._reals[byte]
        if block.role == "integer":
            n = _NATURALS[byte] if block.high > 10**4 else np.ceil(block.high * (byte / 255) ** 1.2 - 0.4)
            return np.where(take(*block.shape) > 150, 0 - n, n) if block.part.is_signed else n
        if block.role == "truth":
            return _patterned(block, 1.0 * (byte >= _FALSE_SHARES[take()]), take)
        if block.role == "element":
            return np.where(story == _CHAIN, block.high, byte.astype(int) * (block.high + 1) // 256)
        if block.role == "anchor":
            return np.ceil(block.high * np.maximum(0, (byte - 100.0) / 155) ** 1.5)
        if block.role == "place":
            varies = any(rule.edge.free for rule in block.recipe.rules) and block.part.role != "discount"
            kind = "function" if not block.part.is_number else "bounding" if varies else "between constants"
            return _PLACES[kind][byte]
        return _SCALARS[block.role][byte]


def _entries(block: Block, temper: Array, story: Array, take: Take) -> Array:
    entries: Array = _ENTRIES[_ENTRY_STYLES[temper, take()], take(*block.shape)]
    if block.low == 0:
        entries = np.where(take() < 128, abs(entries), entries)
    if block.part.lists_outcomes:
        # Equal values would only make the support smaller.
        ladder = np.linspace(-1.0 * (take() > 127), 1, block.shape[-1])
        return np.where(take() < 100, ladder, entries)
    if len(block.shape) > 1:
        entries = np.where(take() > 220, entries[..., :1, :], entries)  # the last axis does not matter
    if S in block.axes and block.shape[axis := block.axes.index(S)] > 1:
        by_state = np.moveaxis(entries, axis, 0)
        by_state[-1] *= (story != _EPISODE) | (take() > 190)
        if block.role == "reward":
            by_state[:-1] *= (story != _CHAIN) | (take() > 127)
    return _patterned(block, entries, take)


def _patterned(block: Block, entries: Array, take: Take) -> Array:
    """Now and then a square table is symmetric, and a function on a set of the user's is monotone."""
    axes = block.axes[block.part.lead :]
    if axes and is_declared(axes[-1]):
        rising, way = np.sort(entries, -2), take()
        entries = np.where(way > 235, rising[..., ::-1, :], np.where(way > 195, rising, entries))
    if len(axes) > 1 and axes[-1] == axes[-2]:
        is_upper = np.tri(block.shape[-1], dtype=bool)[..., None]
        entries = np.where(is_upper & (take() > 170), entries.swapaxes(-2, -3), entries)
    return entries


def _weights(block: Block, temper: Array, story: Array, take: Take) -> Array:
    width, rows = block.width, block.size // block.width
    weights: Array = _WEIGHTS[_WEIGHT_STYLES[temper, take()], take(rows, width)]
    source = block.part.source_axis
    is_kernel, actions = source is not None, 1 if source is None else prod(block.shape[source + 1 : -1])
    state = (np.arange(rows) // actions % width)[:, None]
    manner = _FAVOURITES[(_KERNEL_STYLES if is_kernel else _OTHER_STYLES)[take()], take(rows)]
    anywhere = take(rows).astype(int) * width // 256
    following = np.minimum(state + 1, width - 1)
    partner = np.minimum(state ^ 1, width - 1)
    targets: Any = (anywhere, 0, width - 1, state, following, (state + 1) % width, partner)
    favourite: Array = np.choose(manner, targets)
    is_chain = story == _CHAIN
    if is_kernel:
        is_episode = story == _EPISODE
        onward = (np.arange(rows) % actions == actions - 1)[:, None]
        off = np.where(favourite > following, state, favourite)
        favourite = np.where(is_chain, np.where(onward, following, off), favourite)
        favourite = np.where(is_episode & (favourite <= state), following, favourite)
        weights *= ~(is_episode & (np.arange(width)[:, None] <= state[:, None]))
    if is_kernel or block.part.var is Mdp().d0:
        favourite = np.where(is_chain & (not is_kernel), 0, favourite)
        weights *= ~is_chain
    if block.part.is_positive:
        weights = np.where(weights > 0, weights, _WEIGHTS[5 + take() // 128, take(rows, width)])
    np.put_along_axis(weights, favourite[:, None], 1, axis=1)
    return weights
