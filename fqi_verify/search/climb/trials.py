"""Trying batches of instances, and keeping count of the work."""

from dataclasses import dataclass

import numpy as np

from fqi_verify.evaluation.numbers.arithmetic import Array
from fqi_verify.kernel import conjunction
from fqi_verify.search.climb.goals import WORST, Goal
from fqi_verify.search.climb.margins import FLAT, Margins
from fqi_verify.search.conditions import condition
from fqi_verify.search.draw.generator import Generator, Genome
from fqi_verify.search.shapes import Shape
from fqi_verify.search.witness.replaying import failure
from fqi_verify.search.worlds import ExactWorld, FloatWorld, IrrationalError

# Work is counted as the evaluator counts it, in array elements. These put the rest on the same scale.
PER_GENE = 25
PER_INSTANCE = 250
PER_BATCH = 300_000
PER_REPLAY = 3_000_000

QUANTUM = 3_200_000  # the work of a batch: enough that numpy's overhead is small
MAX_BATCH = 3072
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
    scores: dict[Goal, Array]

    def plainest(self, among: Array) -> int:
        """The instance with the fewest very large and very small numbers, where rounding misleads least."""
        genes = self.genes[:, among]
        extremeness = (np.log(np.where(genes == 0, 1, abs(genes))) ** 2).sum(0)
        return int(np.flatnonzero(among)[extremeness.argmin()])

    def genome(self, among: Array) -> Genome:
        return Genome(self.shape, self.genes[:, self.plainest(among)].copy())


class Trials:
    def __init__(self, generator: Generator, tally: Tally) -> None:
        self.generator, self.tally = generator, tally
        self._sizes: dict[Shape, int] = {}
        self._quanta: dict[Shape, float] = {}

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
            scores = {g: np.where(is_met, g.score(world), missed) if is_met.any() else missed for g in goals}
            if any(each.max() > 0 for each in scores.values()):
                # A climb would learn to meet an equation only to within the evaluator's tolerance.
                narrowly = Margins(world, caution=None).of(condition(conjunction(self.generator.assumptions)))
                scores = {g: np.where((s > 0) & (narrowly <= 0), FLAT, s) for g, s in scores.items()}
        tally = self.tally
        tally.work += world.work + PER_GENE * genes.size + PER_INSTANCE * world.batch + PER_BATCH
        tally.tried += world.batch
        tally.met += int(is_met.sum())
        return Batch(shape, genes, world, is_met, scores)

    def scores(self, shape: Shape, genes: Array, goal: Goal) -> Array:
        return self.run(shape, genes, goal).scores[goal]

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
        quantum = self._quanta.setdefault(shape, max(QUANTUM, min(2.5 * cost, 4 * QUANTUM)))
        # The first batch is mostly overhead, so its cost understates how many instances fit.
        wanted = size * quantum / cost * (2 if self.is_new(shape) and cost < quantum / 2 else 1)
        self._sizes[shape] = int(np.clip(wanted, 24, MAX_BATCH))
        return batch

    def pool(self, shape: Shape) -> Array:
        """Genes from the prior, for a climb to borrow from."""
        if self.is_new(shape):
            self.sample(shape)
        return self.generator.sample(shape, 128, self.tally.rng)

    def exactly(self, genome: Genome) -> ExactWorld | None:
        self.tally.work += PER_REPLAY + 1000 * PER_GENE * len(genome.genes)
        try:
            return self.generator.exactly(genome)
        except IrrationalError:
            return None

    def confirmed(self, genome: Genome, goal: Goal) -> ExactWorld | None:
        """The exact instance, if it is what the goal is after."""
        world = self.exactly(genome)
        is_wanted = world and failure(self.generator.statement, goal.formula, world) == goal.verdict
        return world if is_wanted else None
