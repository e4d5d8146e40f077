"""Where to climb next, from how the samples and climbs so far have gone."""

from collections import Counter
from collections.abc import Mapping
from math import inf

from fqi_verify.search.climb.climbing import NEARLY_TIED
from fqi_verify.search.climb.goals import WORST, Goal
from fqi_verify.search.climb.margins import FLAT
from fqi_verify.search.climb.views import has_tail
from fqi_verify.search.shapes import Shape

CLIMB = 4e7  # about the work of one climb


class Schedule:
    """Each shape gets work in proportion to its share, corrected by how near it has come."""

    def __init__(self, shares: Mapping[Shape, float], goal: Goal) -> None:
        self._shares = shares
        self._spent = dict.fromkeys(shares, 0.0)
        self._best: dict[Shape, float] = {}
        self._climbs = Counter(dict.fromkeys(range(goal.views), 0))
        # Those in which a case of equality attracts the search. A tail and its bound meet at probability 1.
        self.tied_views = {1} if has_tail(goal.formula.plain) else set()

    @property
    def climbs(self) -> int:
        return self._climbs.total()

    def next(self) -> tuple[Shape, int]:
        """A shape and a view."""
        shape = min(self._shares, key=lambda s: (self._spent[s] + CLIMB) / self._promise(s))
        view = min(self._climbs, key=lambda v: (self._climbs[v] + 0.5) * (4 if v in self.tied_views else 1))
        self._climbs[view] += 1
        return shape, view

    def spend(self, shape: Shape, work: float) -> None:
        self._spent[shape] += work

    def note(self, shape: Shape, view: int, score: float) -> None:
        if score > -2 * NEARLY_TIED:
            self.tied_views.add(view)
        if not view:
            self._best[shape] = max(self._best.get(shape, -inf), score)

    def _promise(self, shape: Shape) -> float:
        score, top = self._best.get(shape), max(self._best.values(), default=0.0)
        if score is None:
            return self._shares[shape]
        if top <= FLAT:
            return self._shares[shape] * (0.3 if score < WORST <= top else 1)
        return self._shares[shape] * (0.1 if score <= -1 < top else 1 if score > 3 * top - 0.2 else 0.5)
