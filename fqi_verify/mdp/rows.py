"""Sparse tables with a distribution in each row: a transition kernel, or a policy."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from fqi_verify.errors import InputError
from fqi_verify.mdp.numbers import (
    Array,
    Numbers,
    Place,
    check_sum,
    common_denominator,
    exact_sum,
    flatten,
    namer,
    read_entries,
    read_only,
    refuse_negatives,
    scaled,
)

_INTEGER_BITS = 1024


@dataclass(frozen=True, eq=False)
class Rows:
    """Row i gives `columns[k]` the weight `weights[k]`, for k from `starts[i]` up to `starts[i + 1]`.

    Weights are positive, no row is empty, a column may repeat, and each row means its weights over their sum.
    """

    starts: Array
    columns: Array
    weights: Numbers

    def __len__(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def owners(self) -> Array:
        """The row of each entry."""
        return np.repeat(np.arange(len(self)), np.diff(self.starts))

    @cached_property
    def floats(self) -> Array:
        """The probabilities, each within k + 3 roundings or 2^-1073, where k is the length of its row."""
        weights = self.weights.floats
        return read_only(weights / np.add.reduceat(weights, self.starts[:-1])[self.owners])

    @cached_property
    def exact(self) -> Array:
        """The probabilities as an array of `Fraction`."""
        return read_only(np.array([p for row in range(len(self)) for p in self.row(row)], dtype=object))

    def view(self, exact: bool) -> Array:
        return self.exact if exact else self.floats

    @cached_property
    def _known_rows(self) -> dict[bytes, tuple[Fraction, list[Fraction]]]:
        # Rows with the same weights are the rule in hand-made models, so each is worked out once.
        return {}

    def _worked_out(self, start: int, end: int) -> tuple[Fraction, list[Fraction]]:
        codes = self.weights.codes[start:end]
        known = self._known_rows.get(codes.tobytes())
        if known is None:
            total = exact_sum(self.weights, codes, "a row of probabilities")
            weights = [self.weights.value(code) for code in codes.tolist()]
            known = total, weights if total == 1 else [weight / total for weight in weights]
            self._known_rows[codes.tobytes()] = known
        return known

    def row(self, row: int) -> list[Fraction]:
        """Return the exact probabilities of one row."""
        return self._worked_out(self.starts[row], self.starts[row + 1])[1]

    def total(self, row: int) -> Fraction:
        """Return the sum of the weights of one row."""
        return exact_sum(self.weights, self.weights.codes[self.starts[row] : self.starts[row + 1]], "a row")

    def support(self, row: int) -> Array:
        return self.columns[self.starts[row] : self.starts[row + 1]]

    def first_rescaled(self) -> int | None:
        """Return the first row whose weights do not sum to exactly 1."""
        spans = enumerate(pairwise(self.starts.tolist()))
        return next((row for row, span in spans if self._worked_out(*span)[0] != 1), None)

    def take(self, rows: Array) -> "Rows":
        lengths = self.starts[rows + 1] - self.starts[rows]
        starts = np.concatenate([[0], np.cumsum(lengths)])
        entries = np.repeat(self.starts[rows] - starts[:-1], lengths) + np.arange(starts[-1])
        return Rows(starts, self.columns[entries], self.weights.take(entries))

    @cached_property
    def _whole_weights(self) -> Array | None:
        table = replace(self.weights, codes=np.arange(len(self.weights.distinct))).exact
        scale = common_denominator(table, _INTEGER_BITS)
        return None if scale is None else scaled(table, scale)[self.weights.codes]

    def expect(self, values: Array) -> Array:
        """Return the mean of `values` under each row: exactly, unless `values` holds floats."""
        exact = values.dtype == object
        scale = common_denominator(values.flat, _INTEGER_BITS) if exact else None
        if scale is not None and self._whole_weights is not None:
            # Sums of integers need no gcd for each term.
            weights = self._whole_weights
            sums = np.add.reduceat(
                weights * scaled(values, scale)[..., self.columns], self.starts[:-1], axis=-1
            )
            return np.asarray(
                np.frompyfunc(Fraction, 2, 1)(sums, np.add.reduceat(weights, self.starts[:-1]) * scale)
            )
        terms = self.view(exact) * values[..., self.columns]
        return np.asarray(np.add.reduceat(terms, self.starts[:-1], axis=-1))

    def mix(self, masses: Array, size: int) -> Array:
        """Return the sum of the rows, each times its mass."""
        result = np.zeros(size, dtype=masses.dtype)
        np.add.at(result, self.columns, masses[self.owners] * self.view(masses.dtype == object))
        return result


def make_rows(rows: Array, columns: Array, weights: Numbers, count: int, entry: Place, row: Place) -> Rows:
    """Return `count` distributions from entries in any order. `entry` and `row` name places for messages."""
    refuse_negatives(weights, entry)
    kept = np.flatnonzero(weights.floats)
    kept = kept[np.argsort(rows[kept], kind="stable")]
    # Looking at no more rows than there are entries keeps a wild count from taking memory.
    starts = np.searchsorted(rows[kept], np.arange(min(count, len(kept) + 1) + 1))
    empty = starts[1:] == starts[:-1]
    if empty.any():
        raise InputError(f"{row(int(np.argmax(empty)))} sums to 0, but a distribution must sum to 1.")
    table = Rows(starts, columns[kept], weights.take(kept))
    sums = np.add.reduceat(table.weights.floats, starts[:-1])
    for doubtful in np.flatnonzero(np.abs(sums - 1) > 0.99e-6).tolist():
        codes = table.weights.codes[starts[doubtful] : starts[doubtful + 1]]
        check_sum(exact_sum(weights, codes, row(doubtful)), row(doubtful))
    return table


def dense_entries(value: Any, key: str, axes: dict[str, int | None]) -> tuple[Array, Any, tuple[int, ...]]:
    """Return the flat positions of the entries of a table that may not be 0, those entries, and its shape."""
    entries, shape = flatten(value, key, axes)
    # Most of a dense table is zeros, which need no further look.
    if isinstance(entries, list):
        present = (not (type(entry) in (int, float, str) and entry in (0, "0.0")) for entry in entries)
        positions = np.flatnonzero(np.fromiter(present, dtype=bool, count=len(entries)))
        return positions, [entries[k] for k in positions], shape
    positions = np.flatnonzero(entries)
    return positions, entries[positions], shape


def read_dense_rows(value: Any, key: str, axes: dict[str, int | None]) -> Rows:
    """Return a nested list or an array with a distribution along its last axis."""
    positions, entries, shape = dense_entries(value, key, axes)
    place = namer(key, list(axes), shape)

    def entry(index: int) -> str:
        return place(int(positions[index]))

    rows, columns = np.divmod(positions, shape[-1])
    count, row = math.prod(shape[:-1]), namer(key, list(axes), shape[:-1])
    return make_rows(rows, columns, read_entries(entries, entry), count, entry, row)
