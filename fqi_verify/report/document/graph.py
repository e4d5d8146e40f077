"""Which results rest on which, laid out in layers so that every arrow points down.

This is Sugiyama's method: drop the arrows that others imply, assign layers of bounded width, order each layer
by barycentres, and place it by isotonic regression.
"""

import textwrap
from bisect import bisect, insort
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from graphlib import TopologicalSorter
from itertools import accumulate, pairwise
from random import Random
from statistics import fmean

LAYER_SIZE = 6
NODE_WIDTH, NODE_HEIGHT, LAYER_HEIGHT, GAP = 136, 42, 76, 14
_LINE_LENGTH = 17
_SWEEPS = 12
_EFFORT = 3000  # slots to order, over all starts
_FULL_LAYERS = 10  # past this many, a graph grows wider instead, as long arrows are costly

Point = tuple[float, float]
_Slot = tuple[str, str, int]  # a node (its key, "", 0), or where an arrow crosses a layer (from, to, layer)


@dataclass(frozen=True)
class Node:
    anchor: str
    label: str
    verdict: str
    uses: tuple[str, ...] = ()  # anchors

    @property
    def lines(self) -> list[str]:
        """The label on at most two lines, broken after underscores too."""
        spaced = self.label.replace("-", "\u2011").replace("_", "-")
        lines = textwrap.wrap(spaced, _LINE_LENGTH) or [""]
        if len(lines) > 2:
            lines = textwrap.wrap(spaced, _LINE_LENGTH, break_on_hyphens=False)
        if len(lines) > 2:
            lines = [lines[0], lines[1][: _LINE_LENGTH - 1] + "…"]
        return [line.replace("-", "_").replace("\u2011", "-") for line in lines]


@dataclass(frozen=True)
class Graph:
    nodes: tuple[Node, ...]

    @classmethod
    def acyclic(cls, nodes: Sequence[Node]) -> "Graph":
        """Without the arrows that would close a cycle, as when the parts of two results use each other."""
        known = {node.anchor: node for node in nodes}
        kept: dict[str, Node] = {}
        seen, pending = set(), [(key, False) for key in reversed(known)]
        while pending:
            key, is_done = pending.pop()
            if is_done:
                kept[key] = replace(known[key], uses=tuple(filter(kept.__contains__, known[key].uses)))
            elif key in known and key not in seen:
                seen.add(key)
                pending += [(key, True), *((used, False) for used in known[key].uses)]
        return cls(tuple(kept[key] for key in known))

    def ancestors(self) -> dict[str, frozenset[str]]:
        """All that each node rests on, with every node after those that it uses."""
        uses = {node.anchor: node.uses for node in self.nodes}
        found: dict[str, frozenset[str]] = {}
        for key in TopologicalSorter(uses).static_order():
            found[key] = frozenset(uses[key]).union(*(found[used] for used in uses[key]))
        return found

    def arrows(self) -> list[tuple[str, str]]:
        """The pairs (used, user) that no longer path implies."""
        ancestors = self.ancestors()
        return [
            (used, node.anchor)
            for node in self.nodes
            for used in node.uses
            if not any(used in ancestors[other] for other in node.uses)
        ]

    def downstream_of_errors(self) -> frozenset[str]:
        """The nodes that are refuted or unproved, and all that rest on one."""
        errors = {
            node.anchor for node in self.nodes if node.verdict.endswith(("refuted", "corrected", "open"))
        }
        return frozenset(key for key, above in self.ancestors().items() if errors & {key, *above})


@dataclass(frozen=True)
class Layout:
    width: float
    height: float
    centres: Mapping[str, Point]
    routes: Mapping[
        tuple[str, str], Sequence[Point]
    ]  # the centre of its slot in each layer that an arrow meets


def lay_out(graph: Graph) -> Layout:
    arrows = graph.arrows()
    depth = _depths(graph, arrows)
    layers: list[list[_Slot]] = [[] for _ in range(max(depth.values(), default=0) + 1)]
    for node in graph.nodes:
        layers[depth[node.anchor]].append((node.anchor, "", 0))
    chains: dict[tuple[str, str], list[_Slot]] = {}
    for used, user in arrows:
        crossings = [(used, user, layer) for layer in range(depth[used] + 1, depth[user])]
        for slot in crossings:
            layers[slot[2]].append(slot)
        chains[used, user] = [(used, "", 0), *crossings, (user, "", 0)]
    links = [link for chain in chains.values() for link in pairwise(chain)]
    layers = _ordered(layers, links)
    x = _placed(layers, links)
    at = {
        slot: (x[slot], NODE_HEIGHT / 2 + i * LAYER_HEIGHT)
        for i, layer in enumerate(layers)
        for slot in layer
    }
    return Layout(
        max(x.values(), default=0) + NODE_WIDTH / 2,
        NODE_HEIGHT + (len(layers) - 1) * LAYER_HEIGHT,
        {node.anchor: at[node.anchor, "", 0] for node in graph.nodes},
        {arrow: [at[slot] for slot in chain] for arrow, chain in chains.items()},
    )


def _depths(graph: Graph, arrows: Sequence[tuple[str, str]]) -> dict[str, int]:
    """Each node's layer. One that uses nothing sits just above its first user, to keep arrows short."""
    uses = {node.anchor: node.uses for node in graph.nodes}
    users = defaultdict(list)
    for used, user in arrows:
        users[used].append(user)
    depth: dict[str, int] = {}
    sizes: dict[int, int] = defaultdict(int)

    capacity = max(LAYER_SIZE, len(uses) // _FULL_LAYERS)

    def put(key: str, layer: int, direction: int) -> None:
        while sizes[layer] >= capacity:
            layer += direction
        depth[key] = layer
        sizes[layer] += 1

    for key in graph.ancestors():
        if uses[key]:
            put(key, 1 + max(depth.get(used, 0) for used in uses[key]), 1)
    for key in uses:
        if not uses[key] and users[key]:
            put(key, min(depth[user] for user in users[key]) - 1, -1)
    top, below = min(depth.values(), default=0), max(depth.values(), default=-1) + 1
    for key in uses:
        if key not in depth:
            put(key, below, 1)
    return {key: layer - top for key, layer in depth.items()}


def _ordered(layers: list[list[_Slot]], links: Sequence[tuple[_Slot, _Slot]]) -> list[list[_Slot]]:
    """The order with the fewest crossings that sweeps down and up come upon, from several starts."""
    above, below = defaultdict(list), defaultdict(list)
    for upper, lower in links:
        above[lower].append(upper)
        below[upper].append(lower)
    rank = {slot: (i + 0.5) / len(layer) for layer in layers for i, slot in enumerate(layer)}

    def crossings(layer: list[_Slot]) -> int:
        count, ends = 0, list[float]()
        for end in (end for slot in layer for end in sorted(rank[lower] for lower in below[slot])):
            count += len(ends) - bisect(ends, end)
            insort(ends, end)
        return count

    tried, chance = [], Random(0)
    for sweep in range(_SWEEPS * max(1, _EFFORT // (len(rank) + 100))):
        if sweep and not sweep % _SWEEPS:
            rank.update({slot: chance.random() for slot in rank})
        near = below if sweep % 2 else above
        for layer in reversed(layers) if sweep % 2 else layers:
            layer.sort(key=lambda slot: fmean(rank[other] for other in near[slot] or [slot]))
            rank.update({slot: (i + 0.5) / len(layer) for i, slot in enumerate(layer)})
        tried.append((sum(map(crossings, layers)), sweep, [list(layer) for layer in layers]))
    return min(tried)[2]


def _placed(layers: list[list[_Slot]], links: Sequence[tuple[_Slot, _Slot]]) -> dict[_Slot, float]:
    """Each slot as near to its neighbours as the order allows, within the width of the widest layer."""
    neighbours = defaultdict(list)
    for upper, lower in links:
        neighbours[lower].append(upper)
        neighbours[upper].append(lower)
    packed: dict[_Slot, float] = {}
    used = []
    for layer in layers:
        widths = [GAP if slot[1] else NODE_WIDTH + GAP for slot in layer]
        packed |= {
            s: end - (w + GAP) / 2 for s, w, end in zip(layer, widths, accumulate(widths), strict=True)
        }
        used.append(sum(widths))
    room = [max(used) - width for width in used]
    x = {slot: packed[slot] + spare / 2 for layer, spare in zip(layers, room, strict=True) for slot in layer}
    for _ in range(_SWEEPS):
        for layer, spare in zip(layers, room, strict=True):
            wanted = [
                fmean(x[other] for other in neighbours[slot] or [slot]) - packed[slot] for slot in layer
            ]
            weights = [len(neighbours[slot]) + 0.01 for slot in layer]
            shifts = (min(max(shift, 0), spare) for shift in _increasing(wanted, weights))
            x |= {slot: round(packed[slot] + shift) for slot, shift in zip(layer, shifts, strict=True)}
    return x


def _increasing(values: Sequence[float], weights: Sequence[float]) -> list[float]:
    """The nearest increasing sequence, by pooling neighbours. scipy's takes longer to load than a report."""
    pools: list[tuple[float, float, int]] = []
    for mean, weight in zip(values, weights, strict=True):
        size = 1
        while pools and pools[-1][0] >= mean:
            before, more, count = pools.pop()
            mean, weight, size = (
                (before * more + mean * weight) / (more + weight),
                more + weight,
                count + size,
            )
        pools.append((mean, weight, size))
    return [mean for mean, _, size in pools for _ in range(size)]
