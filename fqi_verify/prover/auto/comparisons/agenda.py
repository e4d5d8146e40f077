"""The order in which a search meets its needs."""

from collections.abc import Collection, Iterable
from heapq import heappop, heappush
from itertools import count
from typing import NamedTuple

from fqi_verify.prover.auto.terms.products import ONE, Product

Need = tuple[Product, int]  # a row is wanted in which the product has this sign

SPECULATION = 2.5  # the extra cost of multiplying two facts, or of guessing a point
MAX_GROWTH = 8  # how much larger than those of the goal a product may become


class Task(NamedTuple):
    cost: float
    serial: int
    need: Need
    origin: int  # the row that brought the need
    is_speculative: bool


class Agenda:
    """Needs by their cost: that of the facts on the way to them, and of the loose ends that those left."""

    def __init__(self) -> None:
        self.supplied: set[Need] = set()  # each product of a row, with its sign there
        self.met: dict[Need, float] = {}
        self._tasks: list[Task] = []
        self._best: dict[Need, float] = {}
        self._serial = count()
        self._largest = 0

    def __bool__(self) -> bool:
        return bool(self._tasks)

    def pop(self) -> Task:
        return heappop(self._tasks)

    def revisit(self, task: Task) -> None:
        """Come back to a need later, with more speculative means."""
        later = task._replace(cost=task.cost + SPECULATION, serial=next(self._serial), is_speculative=True)
        heappush(self._tasks, later)

    def start(self, entries: list[Need], cost: float, origin: int, postponed: Collection[Product]) -> None:
        """Take in the signed products of a row that meets no need."""
        self.supplied.update(entries)
        for p, sign in entries:
            self._largest = max(self._largest, p.size)
            self._push((p, -sign), cost + SPECULATION * (p in postponed), origin)

    def follow(self, entries: list[Need], cost: float, origin: int, parent: Need) -> None:
        """Take in the other products of a row that meets `parent`. The fewer are new, the better."""
        novel = {p for p, sign in entries if (p, -sign) not in self.supplied}
        cost += 0.5 * (len(novel) - 1) if novel else -0.4
        self.supplied.update([*entries, parent])
        for p, sign in entries:
            if p.size <= self._largest + MAX_GROWTH:
                is_multiple = p.indices == parent[0].indices and set(p.atoms) > set(parent[0].atoms)
                cost_here = cost + 0.8 * is_multiple  # as c * x is of x: it repeats the search from x
                self._push(
                    (p, -sign), cost_here + 0.4 * max(p.size - max(parent[0].size, self._largest), 0), origin
                )

    def is_familiar(self, products: Iterable[Product]) -> bool:
        """Whether rows have at least two of some products already, and at least half."""
        seen = [(p, 1) in self.supplied or (p, -1) in self.supplied for p in products if p is not ONE]
        return sum(seen) >= max(2, len(seen) / 2)

    def _push(self, need: Need, cost: float, origin: int) -> None:
        if cost < self._best.get(need, cost + 1):
            self._best[need] = cost
            heappush(self._tasks, Task(cost, next(self._serial), need, origin, False))
