"""Carrying a genome over to another shape."""

from collections.abc import Iterator

import numpy as np

from fqi_verify.evaluation.numbers.arithmetic import Array
from fqi_verify.kernel import REAL, Sort
from fqi_verify.search.draw.generator import Generator, Genome
from fqi_verify.search.draw.genes import Block


def _tables(generator: Generator, genome: Genome) -> Iterator[tuple[Block, Array]]:
    for block in generator.layout(genome.shape).blocks.values():
        yield block, genome.genes[block.where].reshape(block.shape).copy()


def without(generator: Generator, genome: Genome, sort: Sort, gone: int, heir: int) -> Array:
    """The genes without one element of a sort. Whatever led to it, or named it, now has `heir` instead."""
    pieces = []
    for block, table in _tables(generator, genome):
        if block.role == "element" and block.part.var.sort.result == sort:
            table = np.where(table == gone, heir, table)
            table = table - (table > gone)
        for axis in (i for i, each in enumerate(block.axes) if each == sort):
            if block.role == "mass" and axis >= len(block.axes) - block.part.mass_axes:
                along = np.moveaxis(table, axis, 0)
                along[heir] += along[gone]
            table = np.delete(table, gone, axis)
        pieces.append(table.ravel())
    return np.concatenate([np.zeros(0), *pieces])


def reindexed(generator: Generator, genome: Genome, length: int, skipped: int = 0) -> Array:
    """The genes with each Seq cut or continued to this length, after its first elements are skipped."""
    indices = np.minimum(np.arange(length) + skipped, genome.shape.length - 1)
    tables = [
        table[np.ix_(*[indices] * block.axes.count(REAL))] for block, table in _tables(generator, genome)
    ]
    return np.concatenate([np.zeros(0), *(table.ravel() for table in tables)])
