"""From the cells of a table to arrays of numbers. Each distinct cell of a chunk is looked at once."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from fqi_verify.errors import InputError
from fqi_verify.files import excerpt
from fqi_verify.mdp.cells import text_of
from fqi_verify.mdp.headings import normal
from fqi_verify.mdp.numbers import MAX_MAGNITUDE, Array
from fqi_verify.mdp.tables import Table

_TYPED_VALUES = 4096

Steps = dict[str, Array]
"""An array for each role; "row", the row of each step; and "part", the repeated headers before it."""


def read_steps(
    table: Table, columns: Mapping[str, int], readers: Mapping[str, Callable[[str], Any]]
) -> Iterator[Steps]:
    """Yield the steps of a table in chunks, without its empty rows and repeated headers."""
    headings = [normal(heading) for heading in table.headings]
    for role, place in columns.items():
        if headings.count(headings[place]) > 1:
            raise InputError(f"{table.name}: there are two {role} columns.")
    first = parts = 0
    for chunk in table.chunks(sorted(set(columns.values()))):
        cells = {role: _Cells(table, role, chunk[c]) for role, c in columns.items() if role != "reward"}
        blank = cells["state"].where(lambda text: not text)
        for column in cells.values() if blank.any() else ():
            blank &= column.where(lambda text: not text)
        # Joined logs repeat their header.
        header = np.logical_and.reduce(
            [cells[role].spelling(table.headings[columns[role]]) for role in ("state", "action")]
        )
        kept = np.flatnonzero(~blank & ~header)
        steps = {"row": first + kept, "part": (parts + np.cumsum(header))[kept]}
        steps |= {role: column.read(readers[role], kept, first) for role, column in cells.items()}
        if "reward" in columns:
            rewards = chunk[columns["reward"]]
            steps["reward"] = _floats(rewards, kept)
            if not (np.abs(steps["reward"]) <= MAX_MAGNITUDE).all():
                steps["reward"] = _Cells(table, "reward", rewards).read(readers["reward"], kept, first)
        first, parts = first + len(blank), parts + int(header.sum())
        if len(kept):
            yield steps


def _floats(cells: Array, kept: Array) -> Array:
    """Return cells that may all differ as floats, or as NaN if some need a closer look."""
    if cells.dtype.kind == "f" and cells.dtype.itemsize < 8:
        # A narrow float means its own shortest decimal. That matters only for the few that were typed.
        distinct, codes = np.unique(cells[kept], return_inverse=True)
        if len(distinct) <= _TYPED_VALUES:
            return np.asarray(distinct.astype(str).astype(float)[codes])
    try:
        return cells[kept].astype(float)
    except (ValueError, TypeError, OverflowError):
        return np.full(len(kept), np.nan)


class _Cells:
    def __init__(self, table: Table, role: str, cells: Array) -> None:
        import pandas as pd

        self.table = table
        try:
            self.codes, distinct = pd.factorize(cells.astype(cells.dtype.newbyteorder("="), copy=False))
        except TypeError:
            raise InputError(
                f"{table.name}: the {role} {excerpt(cells[0])} is not a number or a name."
            ) from None
        narrow = cells.dtype.kind == "f" and cells.dtype.itemsize < 8
        # pandas gives a missing value the code -1, which is the last text.
        self.texts = [
            *map(text_of, (distinct.astype(cells.dtype).astype(str) if narrow else distinct).tolist()),
            "",
        ]

    def where(self, holds: Callable[[str], bool]) -> Array:
        return np.asarray(np.fromiter(map(holds, self.texts), dtype=bool)[self.codes])

    def spelling(self, heading: str) -> Array:
        wanted = heading.strip().lower()
        return self.where(lambda text: text.lstrip("#\ufeff ").lower() == wanted)

    def read(self, reader: Callable[[str], Any], kept: Array, first: int) -> Array:
        codes = self.codes[kept] % len(self.texts)
        used, values = np.bincount(codes, minlength=len(self.texts)) > 0, []
        for code in np.flatnonzero(used).tolist():
            try:
                values.append(reader(self.texts[code]))
            except ValueError as error:
                cause = str(error) + "." * (not str(error).endswith("?"))
                raise InputError(
                    f"{self.table.place(first + int(kept[np.argmax(codes == code)]))}: {cause}"
                ) from None
        return np.asarray(np.array(values)[(np.cumsum(used) - 1)[codes]])


class Tally:
    """Exact sums by key, in memory that grows with the distinct keys and not with the rows."""

    def __init__(self) -> None:
        self._parts: list[tuple[Array, Array]] = [(np.zeros(0, dtype=np.int64), np.zeros(0, dtype=np.int64))]
        self._mass = 0.0

    def add(self, keys: Array, amounts: Array | None = None) -> None:
        if amounts is None:
            keys, amounts = np.unique(keys, return_counts=True)
        if amounts.dtype.kind in "iu":
            self._mass += float(amounts.sum(dtype=float))
            amounts = amounts.astype(object if self._mass > 2.0**62 else np.int64)
        self._parts.append((keys, amounts))
        if sum(len(keys) for keys, _ in self._parts[1:]) > len(self._parts[0][0]):
            self.sums()

    def sums(self) -> tuple[Array, Array]:
        """Return the keys in order, and the sum for each."""
        self._parts = [summed(*map(np.concatenate, zip(*self._parts, strict=True)))]
        return self._parts[0]


def summed(keys: Array, amounts: Array) -> tuple[Array, Array]:
    order = np.argsort(keys, kind="stable")
    starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    return keys[order[starts]], np.add.reduceat(amounts[order], starts)
