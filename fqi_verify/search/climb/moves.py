"""Small random changes to a batch of genes."""

import numpy as np

from fqi_verify.evaluation.numbers.arithmetic import Array
from fqi_verify.search.draw.genes import SMALLEST, Layout


class Moves:
    """`pool` is a batch from the prior, to take single genes, rows and blocks from."""

    def __init__(self, layout: Layout, pool: Array, rng: np.random.Generator, frozen: Array) -> None:
        self._layout, self._pool, self._rng = layout, pool, rng
        self._free = ~frozen & (layout.low < layout.high)
        # A lone number matters about as much as a row of a table does.
        weight = (
            self._free
            * np.where(layout.is_choice | (layout.roles == "bound"), 0.4, 1)
            / np.sqrt(layout.block_size)
        )
        self._cumulative = np.cumsum(weight) / (weight.sum() or 1)
        self._least = np.where(layout.is_alone, 0, SMALLEST)[:, None]
        self._smooth = (self._free & ~layout.is_whole & (layout.roles != "bound"))[:, None]

    def children(self, parents: Array, earlier: Array, brood: int) -> Array:
        """`brood` variants of each parent, with the parents in turn. `earlier` is where each parent was."""
        genes = np.tile(parents, brood)
        if not self._free.any():
            return genes
        rng, count = self._rng, parents.shape[1]
        dense, onward, rows = (count * round(brood * share) for share in (0.16, 0.26, 0.42))

        # All numbers at once, for a kink that no single number can follow. Zeros stay, and mostly ones.
        some = genes[:, :dense]
        moving = self._smooth & ((abs(some) != 1) | (rng.random(dense) < 0.3))
        some *= 1 + moving * self._steps(dense, 0.3) * (2 * rng.random(some.shape, dtype=np.float32) - 1)

        # Further along the way that the parent came, which follows a ridge.
        some, before = genes[:, dense:onward], np.tile(earlier, (onward - dense) // count)
        stride = np.exp(rng.uniform(-2.5, 2.5, onward - dense))
        ratio = np.divide(some, before, out=np.ones_like(some), where=some * before > 0)
        ahead = some * np.clip(ratio, 1e-3, 1e3) ** stride
        straight = some + stride * (some - before)
        some[:] = np.where(self._smooth, np.where(rng.random(len(stride)) < 0.5, ahead, straight), some)

        self._replace_rows(genes[:, onward:rows])
        columns = np.arange(genes.shape[1])
        self._edit(genes, columns[rows:])
        for share in (0.35, 0.12):
            self._edit(genes, columns[dense:][rng.random(len(columns) - dense) < share])
        # Next to entries of ordinary size a very small one is lost in the tolerance of comparisons.
        genes *= abs(genes) >= self._least
        return np.clip(genes, self._layout.low[:, None], self._layout.high[:, None], out=genes)

    def _steps(self, count: int, most: float) -> Array:
        """Step sizes over four decades, the larger ones more often."""
        return most * np.exp(-9 * self._rng.random(count) ** 1.6)

    def _pick(self, count: int) -> Array:
        return np.searchsorted(self._cumulative, self._rng.random(count), side="right")

    def _replace_rows(self, genes: Array) -> None:
        """Take a row or a whole block from the pool, or copy a row over another of its block."""
        layout, rng, count = self._layout, self._rng, genes.shape[1]
        gene, kind = self._pick(count), np.asarray(rng.random(count))
        start = np.where(kind < 0.15, layout.block_start[gene], layout.row_start[gene])
        size = np.where(kind < 0.15, layout.block_size[gene], layout.row_size[gene])
        column = np.repeat(np.arange(count), size)
        within = np.arange(len(column)) - np.repeat(np.cumsum(size) - size, size)
        index = start[column] + within
        donor = np.asarray(rng.integers(self._pool.shape[1], size=count))
        sibling = layout.block_start[gene] + (rng.random(count) * layout.block_size[gene]).astype(int)
        twin = np.minimum(layout.row_start[sibling][column] + within, layout.size - 1)
        genes[index, column] = np.where(
            kind[column] > 0.8, genes[twin, column], self._pool[index, donor[column]]
        )

    def _edit(self, genes: Array, columns: Array) -> None:
        """Change one gene in each of the columns."""
        layout, rng, count = self._layout, self._rng, len(columns)
        gene, kind = self._pick(count), rng.random(count)
        x, step = genes[gene, columns], self._steps(count, 1.5) * rng.standard_normal(count)
        fresh = self._pool[gene, rng.integers(self._pool.shape[1], size=count)]
        sibling = layout.block_start[gene] + (rng.random(count) * layout.block_size[gene]).astype(int)
        snapped = np.round(x * (grid := rng.integers(1, 5, size=count))) / grid
        options = [x * np.exp(step), x + step / 2, fresh, genes[sibling, columns], -x, 0 * x, snapped]
        new = np.choose(np.searchsorted([0.36, 0.58, 0.78, 0.86, 0.9, 0.95], kind), options)
        whole = np.round(new)
        whole = np.where(whole == x, x + np.sign(step), whole)
        new = np.where(layout.is_whole[gene], np.where(layout.is_choice[gene], fresh, whole), new)
        genes[gene, columns] = np.where(new == x, fresh, new)
