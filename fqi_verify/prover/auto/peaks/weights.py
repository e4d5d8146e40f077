"""The weights with which the columns of a program add up to a falsehood, in floats. They only pick facts."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from fqi_verify.prover.auto.comparisons.parameters import Point
from fqi_verify.prover.auto.comparisons.signs import Host
from fqi_verify.prover.auto.peaks.program import Column, Line, Peak, Place, Program, own_holes
from fqi_verify.prover.auto.terms.products import ONE, Product

CHOICE_COST = 20  # of a column that holds in one case only, so that a proof has few cases
STRICT = "strict"

Case = Mapping[int, int]  # the alternative that some choices take. The others take their first


class Weights:
    """The linear program at one sample. Its first choice is how the goal fails.

    With `prices` for some numbers it looks for no falsehood, but for the cheapest bound in terms of those.
    """

    def __init__(
        self, program: Program, point: Point, host: Host, prices: Mapping[Product, float] | None = None
    ) -> None:
        import highspy  # only the claims that come so far pay for it

        self._optimal = highspy.HighsModelStatus.kOptimal
        self.point, self.host, self._choices = point, host, program.choices
        self._seen: dict[tuple[Line, Place], list[tuple[Product, bool, float]]] = {}
        optional = [column for choice in program.choices for side in choice for column in side]
        self.columns = [*optional, *program.columns]
        self._places = {column: n for n, column in enumerate(optional)}
        self._free = np.array([-np.inf if line.kind == "==" else 0 for line, _ in self.columns])
        costs = np.where(self._free < 0, 0, 1.0 if prices is None else 1e-8)
        costs[: len(optional)] *= CHOICE_COST
        keys: dict[Hashable, int] = {ONE: 0, STRICT: 1}
        values, rows, starts = list[float](), list[int](), list[int]()
        for n, column in enumerate(self.columns):
            starts.append(len(rows))
            entries = self._entries(*column)
            is_idle = prices is not None and all(key is STRICT or key in prices for key, _ in entries)
            for key, c in () if is_idle else entries:
                if prices is not None and isinstance(key, Product) and key in prices:
                    costs[n] += c * prices[key]
                else:
                    rows.append(keys.setdefault(key, len(keys)))
                    values.append(c)
        self._solver: Any = highspy.Highs()  # type: ignore[no-untyped-call]
        for option in {"output_flag": False, "threads": 1, "simplex_iteration_limit": 5000}.items():
            self._solver.setOptionValue(*option)
        low, high = np.zeros(len(keys)), np.zeros(len(keys))
        low[1], high[1] = 1e-3, np.inf
        self._solver.addRows(len(keys), low, high, 0, [], [], [])
        upper = np.full(len(starts), np.inf)
        self._solver.addCols(len(starts), costs, self._free, upper, len(values), starts, rows, values)
        self._solver.addCol(0, 0, np.inf, 2, [0, 1], [1, 1])  # what the sum has to spare
        self._taken: dict[int, int] = {}
        host.spend(len(self.columns) / 40)

    def _entries(self, line: Line, place: Place) -> list[tuple[Hashable, float]]:
        if (key := (line, () if isinstance(place, Peak) else place)) not in self._seen:
            terms = Column(replace(line, peak=None), place).atom().combination if key[1] else line.terms
            seen = self.point.combination(dict(terms))
            self._seen[key] = [(p, bool(own_holes(p)), float(c)) for p, c in seen.items()]
        entries: list[tuple[Hashable, float]]
        entries = [((p, place) if moves else p, c) for p, moves, c in self._seen[key]]
        return [*entries, *([line.peak] if line.peak else []), *[(STRICT, 1)] * (line.kind == ">")]

    def forbid(self, line: Line) -> None:
        for n, column in enumerate(self.columns):
            if column.line is line:
                self._solver.changeColBounds(n, 0, 0)

    def support(self, case: Case) -> list[Column] | None:
        """The columns that have a weight."""
        for n, choice in enumerate(self._choices):
            if self._taken.get(n) != (taken := case.get(n, 0)):
                self._taken[n] = taken
                for side, place in (
                    (k, self._places[c]) for k, columns in enumerate(choice) for c in columns
                ):
                    bounds = (0, 0) if side != taken else (self._free[place], np.inf) if n else (1, 1)
                    self._solver.changeColBounds(place, *bounds)
        self.host.spend(2 + len(self.columns) / 200)
        self._solver.run()
        if self._solver.getModelStatus() != self._optimal:
            return None
        weights = np.abs(self._solver.getSolution().col_value[:-1])
        return [self.columns[n] for n in np.flatnonzero(weights > 1e-9)]
