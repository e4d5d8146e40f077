"""Changes to a genome that make its numbers easier to read."""

from collections.abc import Iterator
from fractions import Fraction
from functools import lru_cache
from math import lcm
from typing import TypeAlias

import numpy as np

from fqi_verify.evaluation.numbers.arithmetic import Array
from fqi_verify.search.draw.generator import Generator, Genome
from fqi_verify.search.draw.genes import Block
from fqi_verify.search.rounding import complexity, rational, simpler

Edit: TypeAlias = tuple[
    float, int, tuple[float, ...]
]  # what it gains, where it starts, and the genes it writes


def edits(generator: Generator, genome: Genome) -> list[Edit]:
    """Every edit of one number, one distribution or one whole function, the most gainful first."""
    frozen, found = generator.frozen(genome.shape), []
    for block in generator.layout(genome.shape).blocks.values():
        genes = [] if frozen[block.start] else genome.genes[block.where].tolist()
        width = block.width if block.role == "mass" else 1
        for start in range(0, len(genes), width):
            for gain, new in _simpler_genes(block, tuple(genes[start : start + width])):
                if block.low <= min(new) and max(new) <= block.high:
                    found.append((gain, block.start + start, new))
        if block.role in ("real", "reward") and len(genes) > 1:
            found += _rescaled(block, genes)
    return sorted(found, key=lambda edit: -edit[0])


def difficulty(generator: Generator, genome: Genome) -> float:
    """How hard the whole instance is to read."""
    values = generator.floats(genome.shape, genome.genes[:, None]).values.values()
    return sum(
        complexity(rational(x, 1e-12)) for table in values for x in np.nan_to_num(table).ravel().tolist()
    )


def unscaled(generator: Generator, genome: Genome) -> Genome:
    """The same instance with every scale 1, so that a short gene is a short entry."""
    genes, blocks = genome.genes.copy(), generator.layout(genome.shape).blocks
    for (x, field), block in blocks.items():
        if field == "scale":
            values = blocks[x, "value"].where
            genes[values] = (genes[values].reshape(block.size, -1) * genes[block.where, None]).ravel()
            genes[block.where] = 1
    return Genome(genome.shape, genes)


def _simpler_genes(block: Block, old: tuple[float, ...]) -> list[tuple[float, tuple[float, ...]]]:
    if block.role == "mass":
        return _simpler_rows(old)
    [x] = old
    if block.role == "place":
        return [(0.1, (float(y),)) for y in range(int(x))]
    if block.is_choice:
        return [(0.5, (float(y),)) for y in range(int(x))]
    if block.role == "integer":
        smaller = [y for y in simpler(x) if abs(y) <= abs(x) and y.is_integer()]
        return [(1 - abs(y / x) or 0.1, (y,)) for y in smaller]
    if block.role == "discount":
        gamma = (odds := rational(x)) / (1 + odds)
        options = {
            *(rational(y) for y in simpler(float(gamma))),
            *(1 - rational(y) for y in simpler(1 / (1 + x))),
        }
        gains = [(complexity(gamma) - complexity(y), y) for y in sorted(options) if 0 <= y < 1]
        return [(gain, (float(y / (1 - y)),)) for gain, y in gains if gain > 0]
    return [(complexity(rational(x)) - complexity(rational(y)), (y,)) for y in simpler(x)]


@lru_cache(maxsize=2**10)
def _simpler_rows(weights: tuple[float, ...]) -> list[tuple[float, tuple[float, ...]]]:
    """Whole-number weights whose distribution is easier to read: point masses, roundings, one entry less."""

    def cost(row: tuple[float, ...]) -> float:
        if not all(x.is_integer() and x < 1e12 for x in row):
            return sum(complexity(rational(x / sum(row))) for x in row) + 0.01
        return sum(complexity(Fraction(int(x), int(sum(row)))) for x in row if x)

    row = np.array(weights) if sum(weights) else np.ones(len(weights))
    options = [*np.eye(len(row))[:24], 1.0 * (row > 0)]
    if np.count_nonzero(row) > 1:
        options += [np.where(np.arange(len(row)) == i, 0, row) for i in np.flatnonzero(row)[:24]]
        for total in (2, 3, 4, 5, 10, 20, 50, 100, 1e3, 1e4, 1e5, 1e6, 1e9):
            for rounded in (np.round(total * row / row.sum()), np.ceil(total * row / row.sum())):
                rounded[row.argmax()] += total - rounded.sum()
                options += [rounded] * bool(rounded.min() >= 0)
    now = cost(tuple(row.tolist()))
    gains = [(now - cost(option), option) for option in dict.fromkeys(tuple(x.tolist()) for x in options)]
    return [(gain, option) for gain, option in gains if gain > 1e-9]


def _rescaled(block: Block, genes: list[float]) -> Iterator[Edit]:
    """Changes to a whole function, for numbers that can only move together."""
    old = [rational(x) for x in genes]
    top, least = max(map(abs, old)), min(old)
    options = [[x - least for x in old]]
    if top:
        options += [[x / top for x in old], [x * lcm(*(y.denominator for y in old)) for x in old]]
        options += [[Fraction(round(n * x), n) for x in old] for n in (1, 2, 4, 10, 100)]
    for value in sorted({x for x in old if old.count(x) > 1})[:6]:
        options += [[rational(y) if x == value else x for x in old] for y in simpler(float(value))]
    for new in options:
        gain = sum(map(complexity, old)) - sum(map(complexity, new))
        if gain > 1e-9 and block.low <= min(new) and max(new) <= block.high:
            yield gain, block.start, tuple(map(float, new))


def applied(genes: Array, edits: list[Edit], together: bool) -> Array:
    """A column for each edit: with that edit alone, or together with all those before it."""
    batch = np.repeat(genes[:, None], len(edits), 1)
    for column, (_, start, new) in enumerate(edits):
        batch[start : start + len(new), column : None if together else column + 1] = np.array(new)[:, None]
    return batch
