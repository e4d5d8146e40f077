"""An enclosure of the probability of an event of n draws, from some of the vectors of counts.

The vectors at which the event surely holds give a lower bound, and those at which it surely fails an upper
one. Which vectors are tried affects only the width. The mass of a rare event lies round its most likely
vector, so that is looked for first, and its neighbours are then tried in order of their mass.
"""

import heapq
from collections.abc import Callable, Iterable
from functools import cache
from itertools import permutations, product, starmap
from math import lgamma, log
from typing import Any

import numpy as np
from flint import arb, ctx, fmpq

from fqi_verify.evaluation.numbers.arithmetic import Array
from fqi_verify.evaluation.numbers.reals import Between, between

Counts = tuple[int, ...]

MAX_SUPPORT = 40
_AT_ONCE = 150
_BITS = 128


def probability(n: int, masses: list[Any], holds: Callable[[Array], Array], tries: int) -> Between | None:
    """`masses` are positive rationals that add up to 1, and `holds` gives a truth value for each column."""
    lattice = _Lattice(n, masses, holds)
    common = lattice.truths([lattice.centre])[0]
    rare = -common or 1.0
    lattice.spread(lattice.likeliest(rare), rare, tries)
    # A bound needs few digits of its own. Only the subtraction from 1 takes the full precision.
    with ctx.workprec(_BITS):
        logs, whole = [arb(mass).log() for mass in masses], arb(n + 1).lgamma()
        term = cache(lambda j, count: count * logs[j] - arb(count + 1).lgamma())
        mass = {1.0: arb(0), -1.0: arb(0)}
        for counts, truth in lattice.seen.items():
            if truth:
                mass[truth] += sum(starmap(term, enumerate(counts)), whole).exp()
    return between(mass[1.0], 1 - mass[-1.0])


class _Lattice:
    """The vectors of counts that add up to n, and the truth of the event at those that have been tried."""

    def __init__(self, n: int, masses: list[Any], holds: Callable[[Array], Array]) -> None:
        self.n, self.holds = n, holds
        self.logs = [log(int(mass.p)) - log(int(mass.q)) for mass in masses]
        self.seen: dict[Counts, float] = {}
        floors = [int((mass * fmpq(n)).floor()) for mass in masses]
        floors[floors.index(max(floors))] += n - sum(floors)
        self.centre = tuple(floors)
        units = np.eye(len(masses), dtype=int)
        self.steps = np.array([a - b for a, b in permutations(units, 2)])
        reach = {2: 1, 3: 3, 4: 2, 5: 1, 6: 1}.get(len(masses))
        grid = product(range(-reach, reach + 1), repeat=len(masses) - 1) if reach else ()
        self.directions = np.array([*self.steps, *((*move, -sum(move)) for move in grid if any(move))])

    def weight(self, counts: Counts) -> float:
        return sum(count * x - lgamma(count + 1) for count, x in zip(counts, self.logs, strict=True))

    def truths(self, points: list[Counts]) -> list[float]:
        new = [point for point in dict.fromkeys(points) if point not in self.seen]
        if new:
            self.seen.update(zip(new, map(float, self.holds(np.array(new).T)), strict=True))
        return [self.seen[point] for point in points]

    def around(self, point: Counts, moves: Array) -> list[Counts]:
        moved = np.array(point) + moves
        return [tuple(counts) for counts in moved[(moved >= 0).all(1)].tolist()]

    def best_of(self, points: Iterable[Counts], wanted: float) -> Counts | None:
        listed = list(points)
        hits = [point for point, truth in zip(listed, self.truths(listed), strict=True) if truth == wanted]
        return max(hits, key=self.weight, default=None)

    def likeliest(self, wanted: float) -> Counts:
        """Go out from the centre until the truth is `wanted`, then climb with shorter and shorter strides."""
        corners = [tuple(corner) for corner in (self.n * np.eye(len(self.logs), dtype=int)).tolist()]
        stride, best = max(int(self.n**0.5) // 8, 1), None
        while best is None and stride <= self.n:
            best = self.best_of(self.around(self.centre, stride * self.directions), wanted)
            stride *= 2
        best = best or self.best_of(corners, wanted) or self.centre
        for _ in range(200):
            floor = self.weight(best)
            heavier = (p for p in self.around(best, stride * self.directions) if self.weight(p) > floor)
            if (better := self.best_of(heavier, wanted)) is not None:
                best = better
            elif not (stride := stride // 2):
                break
        return best

    def spread(self, start: Counts, wanted: float, tries: int) -> None:
        """Try the neighbours of the vectors at which the truth is `wanted`, the heaviest first."""
        frontier, queued = [(0.0, start)], {start}
        while frontier and tries > 0:
            points = [heapq.heappop(frontier)[1] for _ in range(min(len(frontier), _AT_ONCE))]
            tries -= len(points) + 2
            for point, truth in zip(points, self.truths(points), strict=True):
                for neighbour in self.around(point, self.steps) if truth == wanted else ():
                    if neighbour not in queued:
                        queued.add(neighbour)
                        heapq.heappush(frontier, (-self.weight(neighbour), neighbour))
