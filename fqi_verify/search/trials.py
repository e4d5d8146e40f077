"""Trying batches of instances, and keeping count of the work."""

from dataclasses import dataclass, field

import numpy as np

from fqi_verify.search.generator import Generator, Genome
from fqi_verify.search.genes import Array
from fqi_verify.search.goals import WORST, Goal
from fqi_verify.search.replaying import failure
from fqi_verify.search.shapes import Shape
from fqi_verify.search.worlds import ExactWorld, FloatWorld, IrrationalError

# Work is counted as the evaluator counts it. One unit takes about a nanosecond.
PER_GENE = 25
PER_BLOCK = 40_000
PER_REPLAY = 4_000_000

QUANTUM = 2_500_000  # the work of a batch: enough that numpy's overhead is small
MAX_BATCH = 4096
_PROBE = 48


@dataclass
class Tally:
    rng: np.random.Generator
    work: float = 0
    tried: int = 0
    met: int = 0


@dataclass
class Batch:
    shape: Shape
    genes: Array
    world: FloatWorld
    is_met: Array
    scores: list[Array]

    def genome(self, column: int) -> Genome:
        return Genome(self.shape, self.genes[:, column].copy())


@dataclass
class Trials:
    generator: Generator
    tally: Tally
    _sizes: dict[Shape, int] = field(default_factory=dict)

    def run(self, shape: Shape, genes: Array, *goals: Goal) -> Batch:
        """Score a batch. An instance that misses the hypotheses scores below WORST, by how far it misses."""
        world = self.generator.floats(shape, genes)
        is_met, shortfall = np.ones(world.batch, bool), np.zeros(world.batch)
        with np.errstate(all="ignore"):
            for assumption in self.generator.assumptions:
                slack = world.slack(assumption)
                is_met &= slack > 0
                # A strict inequality that fails by a tie has no slope to follow.
                shortfall += np.where(slack > 0, 0, np.where(slack < -1e-8, -slack, 1))
            missed = WORST - 1 - shortfall
            scores = [
                np.where(is_met, goal.score(world), missed) if is_met.any() else missed for goal in goals
            ]
        tally = self.tally
        tally.work += world.floats.work + PER_GENE * genes.size
        tally.work += PER_BLOCK * len(self.generator.layout(shape).blocks)
        tally.tried += world.batch
        tally.met += int(is_met.sum())
        return Batch(shape, genes, world, is_met, scores)

    def size(self, shape: Shape) -> int:
        """How many instances of this shape make a batch."""
        return self._sizes.get(shape, _PROBE)

    def is_new(self, shape: Shape) -> bool:
        return shape not in self._sizes

    def sample(self, shape: Shape, *goals: Goal) -> Batch:
        """A batch from the prior. Its cost sets the size of the next."""
        size, before = self.size(shape), self.tally.work
        batch = self.run(shape, self.generator.sample(shape, size, self.tally.rng), *goals)
        cost = self.tally.work - before
        if self.is_new(shape):
            self._quanta[shape] = max(QUANTUM, min(2.5 * cost, 4 * QUANTUM))
        self._sizes[shape] = int(np.clip(size * self._quanta[shape] / cost, 24, MAX_BATCH))
        return batch

    _quanta: dict[Shape, float] = field(default_factory=dict)

    def confirmed(self, genome: Genome, goal: Goal) -> ExactWorld | None:
        """The exact instance, if it is what the goal is after."""
        self.tally.work += PER_REPLAY
        try:
            world = self.generator.exactly(genome)
        except IrrationalError:
            return None
        return world if failure(self.generator.statement, goal.formula, world) == goal.verdict else None
