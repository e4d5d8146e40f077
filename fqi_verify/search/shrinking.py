"""Shrinking a witness until it fits on a slide: the fewest states, actions and steps, the simplest numbers."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache
from math import lcm

import numpy as np

from fqi_verify.kernel import REAL, Sort
from fqi_verify.search.climbing import Chains, climb
from fqi_verify.search.generator import Generator, Genome
from fqi_verify.search.genes import Array, Block
from fqi_verify.search.goals import Goal
from fqi_verify.search.rounding import complexity, rational, simpler
from fqi_verify.search.shapes import Shape
from fqi_verify.search.trials import Trials
from fqi_verify.search.worlds import ExactWorld

BUDGET = 350e6  # for each of the two passes
MAX_CANDIDATES = 1500
SHORT = 2.2  # the complexity of a number such as 3/4

Edit = tuple[float, int, tuple[float, ...]]  # what it gains, where it starts, and the genes that it writes


def shrink(trials: Trials, goal: Goal, genome: Genome) -> ExactWorld | None:
    """A small exact witness made from one that floats propose, or None if exact arithmetic refuses them all.

    The first pass edits the genes that the instance was built from, so that whatever was constructed keeps
    in step. The second edits the entries themselves, which are what a reader sees.
    """
    world = _Shrinker(trials, goal, genome, may_climb=True).run()
    if world is None:
        return None
    literal, genome = trials.generator.literal(world)
    return _Shrinker(Trials(literal, trials.tally), goal, genome, may_climb=False).run() or world


class _Shrinker:
    def __init__(self, trials: Trials, goal: Goal, genome: Genome, may_climb: bool) -> None:
        self.trials, self.goal, self.may_climb = trials, goal, may_climb
        self.generator = trials.generator
        self.history = [genome]
        self.until = trials.tally.work + BUDGET

    @property
    def genome(self) -> Genome:
        return self.history[-1]

    @property
    def has_time(self) -> bool:
        return self.trials.tally.work < self.until

    def run(self) -> ExactWorld | None:
        """Floats can be misled at any step. If they were, go on from the last true witness, more warily."""
        for _ in range(3):
            self._reduce(climbing=False)
            self._simplify()
            if self.may_climb:
                self._reduce(climbing=True)
                self.until = max(self.until, self.trials.tally.work + BUDGET / 2)
                self._simplify()
                self._settle()
            while self._simplify() and self._reduce(climbing=False):
                pass
            length = len(self.history)
            world = self._last_exact()
            if world is None or len(self.history) == length:
                break
            self.goal.caution += 1
        return world

    def _last_exact(self) -> ExactWorld | None:
        """Go back in longer and longer strides, and forget what came after."""
        last = len(self.history) - 1
        for back in sorted({min(2**i - 1, last) for i in range(last.bit_length() + 2)}):
            if world := self.trials.confirmed(self.history[last - back], self.goal):
                del self.history[last - back + 1 :]
                return world
        return None

    def _settle(self) -> None:
        """Give the long numbers a short value, one at a time, and let the others climb to make up for it."""
        shape = self.genome.shape
        layout = self.generator.layout(shape)
        loose = ~layout.is_whole & ~self.generator.frozen(shape)
        pool = self.trials.sample(shape).genes
        while self.has_time:
            edits = [edit for edit in self._edits() if loose[edit[1]]]
            long = {start for gain, start, _ in edits if gain > SHORT}
            if not long:
                return
            edits = sorted((edit for edit in edits if edit[1] == min(long)), key=lambda edit: -edit[0])
            loose[min(long) : min(long) + len(edits[0][2])] = False
            genes = _applied(self.genome.genes, edits, False)
            scores = self.trials.scores(shape, genes, self.goal)
            moving = loose & ((layout.roles == "scale") | ~np.isin(self.genome.genes, (0, 1, -1)))
            for group in (slice(0, 5), slice(5, 10)):
                if len(scores[group]) and (moving.any() or scores[group].max() > 0):
                    chains = Chains(shape, genes[:, group], scores[group])
                    chains = climb(self.trials, self.goal, chains, pool, 10, frozen=~moving, until=self.until)
                    if chains.best > 0:
                        self.history.append(chains.leader)
                        break

    def _reduce(self, climbing: bool) -> bool:
        """Drop states, actions, members, outcomes and steps for as long as that leaves a witness."""
        before = len(self.history)
        given_up: set[object] = set()
        while self.has_time:
            for key, shape, genes, frozen in self._smaller():
                if key not in given_up and self.has_time:
                    if self._accept(shape, genes, frozen if climbing else None):
                        break
                    given_up.update([key] if climbing else [])
            else:
                break
        return len(self.history) > before

    def _smaller(self) -> Iterator[tuple[object, Shape, Array, Array]]:
        """Batches of smaller instances, each with the genes that must not climb back."""
        shape, genes = self.genome.shape, self.genome.genes
        layout = self.generator.layout(shape)
        is_count = layout.roles == "natural"
        for sort, size in shape.sizes:
            if size > 1:
                smaller = shape.resized(sort, size - 1)
                moves = [(i, j) for i in reversed(range(size)) for j in range(size) if j != i][:40]
                options = [_without(self.generator, self.genome, sort, i, j) for i, j in moves]
                yield sort, smaller, np.stack(options, 1), np.zeros(len(options[0]), bool)
        for gene in np.flatnonzero(is_count & (genes > 0))[:4]:
            n = int(genes[gene])
            for values in ([0, 1, 2, n // 8], [n // 2], [3 * n // 4], [n - 1] * (n < 12)):
                if values := sorted({value for value in values if value < n}):
                    options = [np.where(np.arange(len(genes)) == gene, value, genes) for value in values]
                    if shape.length > 1:  # forget the first steps, and not only the last
                        later = _shifted(self.generator, self.genome, n - values[-1])
                        options.append(np.where(np.arange(len(genes)) == gene, values[-1], later))
                    yield (gene, round(4 * values[-1] / n)), shape, np.stack(options, 1), is_count
        if shape.length > 1 and not self.may_climb:
            for length in sorted({1, (shape.length + 1) // 2, shape.length - 1}):
                shorter = _truncated(self.generator, self.genome, length)
                yield REAL, shape.resized(REAL, length), shorter[:, None], is_count
        elif shape.length > (needed := int(genes[is_count].max(initial=shape.length)) + 4):
            shorter = _truncated(self.generator, self.genome, needed)
            cut = replace(shape, length=needed)
            yield REAL, cut, shorter[:, None], self.generator.layout(cut).roles == "natural"

    def _accept(self, shape: Shape, genes: Array, frozen: Array | None) -> bool:
        """Move to the first of the candidates that is a witness or, unless `frozen` is None, climb to one."""
        scores = self.trials.scores(shape, genes, self.goal)
        if scores.max() > 0:
            self.history.append(Genome(shape, genes[:, (scores > 0).argmax()]))
            return True
        if frozen is None:
            return False
        pool = self.trials.sample(shape).genes
        best = np.argsort(-scores, kind="stable")[:6]
        chains = Chains(shape, genes[:, best], scores[best])
        chains = climb(self.trials, self.goal, chains, pool, 10, frozen=frozen, until=self.until)
        if chains.best > 0:
            self.history.append(chains.leader)
        return chains.best > 0

    def _simplify(self) -> bool:
        """Try every simpler number in one batch, and then as many of those that work as work together."""
        before, shape = len(self.history), self.genome.shape
        while self.has_time:
            edits = sorted(self._edits(), key=lambda edit: -edit[0])[:MAX_CANDIDATES]
            if not edits:
                break
            scores = self.trials.scores(shape, _applied(self.genome.genes, edits, False), self.goal)
            working, touched = [], np.zeros(len(self.genome.genes), bool)
            for edit in (edits[i] for i in np.flatnonzero(scores > 0)):
                if not touched[(where := slice(edit[1], edit[1] + len(edit[2])))].any():
                    working.append(edit)
                    touched[where] = True
            if not working:
                break
            while working and self.has_time:
                together = _applied(self.genome.genes, working, True)
                works = self.trials.scores(shape, together, self.goal) > 0
                if not works.any():
                    working = working[1:]
                    continue
                last = int(np.flatnonzero(works)[-1])
                self.history.append(Genome(shape, together[:, last]))
                working = working[last + 2 :]
        return len(self.history) > before

    def _edits(self) -> Iterator[Edit]:
        layout, frozen = self.generator.layout(self.genome.shape), self.generator.frozen(self.genome.shape)
        for block in layout.blocks.values():
            if frozen[block.start]:
                continue
            genes = self.genome.genes[block.where].tolist()
            width = block.width if block.role == "mass" else 1
            for start in range(0, block.size, width):
                for gain, new in _simpler_genes(block, tuple(genes[start : start + width])):
                    if block.low <= min(new) and max(new) <= block.high:
                        yield gain, block.start + start, new
            if block.role in ("real", "reward") and block.size > 1:
                yield from _rescaled(block, genes)


def _simpler_genes(block: Block, old: tuple[float, ...]) -> list[tuple[float, tuple[float, ...]]]:
    if block.role == "mass":
        return _simpler_rows(old)
    [x] = old
    if block.role == "place":
        return [(0.1, (float(y),)) for y in range(int(x))]
    if block.is_choice:
        return [(0.5, (float(y),)) for y in range(int(x))]
    if block.role == "natural":
        return [(1 - y / x, (y,)) for y in simpler(x) if y < x and y.is_integer()]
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


def _applied(genes: Array, edits: list[Edit], together: bool) -> Array:
    """A column for each edit: with that edit alone, or together with all those before it."""
    batch = np.repeat(genes[:, None], len(edits), 1)
    for column, (_, start, new) in enumerate(edits):
        batch[start : start + len(new), column : None if together else column + 1] = np.array(new)[:, None]
    return batch


def _tables(generator: Generator, genome: Genome) -> Iterator[tuple[Block, Array]]:
    for block in generator.layout(genome.shape).blocks.values():
        yield block, genome.genes[block.where].reshape(block.shape).copy()


def _without(generator: Generator, genome: Genome, sort: Sort, gone: int, heir: int) -> Array:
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


def _truncated(generator: Generator, genome: Genome, length: int) -> Array:
    cuts = [t[(slice(length),) * b.axes.count(REAL)].ravel() for b, t in _tables(generator, genome)]
    return np.concatenate(cuts)


def _shifted(generator: Generator, genome: Genome, by: int) -> Array:
    later = np.minimum(np.arange(genome.shape.length) + by, genome.shape.length - 1)
    return np.concatenate(
        [(t[later] if REAL in b.axes else t).ravel() for b, t in _tables(generator, genome)]
    )
