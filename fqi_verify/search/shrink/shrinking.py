"""Shrinking a witness to fit on a slide: the fewest states, actions and steps, and the simplest numbers."""

from collections.abc import Iterator
from math import inf

import numpy as np

from fqi_verify.evaluation.numbers.arithmetic import Array
from fqi_verify.kernel import REAL
from fqi_verify.search.climb.climbing import Chains, climb
from fqi_verify.search.climb.goals import Goal
from fqi_verify.search.climb.trials import Trials
from fqi_verify.search.draw.generator import Genome
from fqi_verify.search.draw.resizing import reindexed, without
from fqi_verify.search.shapes import Shape
from fqi_verify.search.shrink.edits import Edit, applied, difficulty, edits, unscaled
from fqi_verify.search.worlds import ExactWorld

# A phase of shrinking may take as much work as this many batches of one instance, within these bounds.
BATCHES, LEAST_WORK, MOST_WORK = 200, 1.5e8, 6e8
MAX_CANDIDATES = 1500
SHORT = 2.2  # the complexity of a number such as 3/4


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
        self.trials, self.generator, self.goal, self.may_climb = trials, trials.generator, goal, may_climb
        self.history = [genome]
        self.is_wary = False
        self.until = trials.tally.work
        trials.run(genome.shape, genome.genes[:, None], goal)
        self.phase = min(max(BATCHES * (trials.tally.work - self.until), LEAST_WORK), MOST_WORK)

    @property
    def genome(self) -> Genome:
        return self.history[-1]

    @property
    def has_time(self) -> bool:
        return self.trials.tally.work < self.until

    def run(self) -> ExactWorld | None:
        """Floats can be misled at any step. If they were, go on from the last true witness and check each."""
        self._shrink()
        length = len(self.history)
        world = self._last_exact()
        if world is None or len(self.history) == length:
            return world
        self.is_wary = True
        self._shrink()
        return self._last_exact()

    def _shrink(self) -> None:
        self.until = self.trials.tally.work + self.phase
        self._reduce(climbing=False)
        self._simplify()
        if self.may_climb and not self.is_wary:
            self._reduce(climbing=True)
            self.until = max(self.until, self.trials.tally.work) + self.phase
            self._simplify()
            unsettled = self.genome
            self._settle()
            self.until = max(self.until, self.trials.tally.work + self.phase / 4)
            self._simplify()
            if difficulty(self.generator, self.genome) > difficulty(self.generator, unsettled):
                self.history.append(unsettled)
        self.until = max(self.until, self.trials.tally.work + self.phase / 4)
        while self._reduce(climbing=False) | self._simplify():
            pass

    def _adopt(self, genome: Genome) -> bool:
        if self.is_wary and not self.trials.confirmed(genome, self.goal):
            return False
        self.history.append(genome)
        return True

    def _last_exact(self) -> ExactWorld | None:
        """Go back in longer and longer strides, and forget what came after."""
        last = len(self.history) - 1
        for back in sorted({min(2**i - 1, last) for i in range(last.bit_length() + 2)}):
            if world := self.trials.confirmed(self.history[last - back], self.goal):
                del self.history[last - back + 1 :]
                return world
        return None

    def _climbed(self, shape: Shape, genes: Array, moving: Array, steps: int, enough: float = 0) -> bool:
        """Climb from the best few candidates, and adopt the witness if that reaches one."""
        scores = self.trials.scores(shape, genes, self.goal)
        best = np.argsort(-scores, kind="stable")[:6]
        chains, pool = Chains(shape, genes[:, best], scores[best]), self.trials.pool(shape)
        chains = climb(
            self.trials, self.goal, chains, pool, steps, frozen=~moving, enough=enough, until=self.until
        )
        return chains.best > 0 and self._adopt(chains.leader)

    def _reduce(self, climbing: bool) -> bool:
        """Drop states, actions, members, outcomes and steps for as long as that leaves a witness."""
        before = len(self.history)
        given_up: set[object] = set()
        while self.has_time:
            for key, shape, genes in self._smaller():
                if key in given_up or not self.has_time:
                    continue
                works = self.trials.scores(shape, genes, self.goal) > 0
                if works.any() and self._adopt(Genome(shape, genes[:, works.argmax()])):
                    break
                if climbing and self._climbed(
                    shape, genes, self.generator.layout(shape).roles != "integer", 10
                ):
                    break
                given_up.update([key] * climbing)
            else:
                break
        return len(self.history) > before

    def _smaller(self) -> Iterator[tuple[object, Shape, Array]]:
        """Batches of smaller instances, each under a key that says what is made smaller."""
        generator, genome = self.generator, self.genome
        shape, genes = genome.shape, genome.genes
        is_count = generator.layout(shape).roles == "integer"
        needed = int(genes[is_count].max(initial=0)) + 2
        for length in [needed] if self.may_climb else sorted({1, (shape.length + 1) // 2, shape.length - 1}):
            if 0 < length < shape.length:
                yield REAL, shape.resized(REAL, length), reindexed(generator, genome, length)[:, None]
        for sort, size in shape.sizes:
            if moves := [(i, j) for i in reversed(range(size)) for j in range(size) if j != i][:40]:
                options = [without(generator, genome, sort, i, j) for i, j in moves]
                yield sort, shape.resized(sort, size - 1), np.stack(options, 1)
        for gene in np.flatnonzero(is_count & (genes > 0))[:4]:
            n, here = int(genes[gene]), np.arange(len(genes)) == gene
            for step, values in enumerate(([0, 1, 2, n // 8], [n // 2], [3 * n // 4], [n - 1] * (n < 12))):
                if values := sorted({value for value in values if value < n}):
                    options = [np.where(here, value, genes) for value in values]
                    if shape.length > 1:  # forget the first steps, and not only the last
                        later = reindexed(generator, genome, shape.length, n - values[-1])
                        options.append(np.where(here, values[-1], later))
                    yield (gene, step), shape, np.stack(options, 1)

    def _simplify(self) -> bool:
        """Try every simpler number in one batch, and then as many of those that work as work together."""
        before, shape = len(self.history), self.genome.shape
        refused: set[Edit] = set()
        while self.has_time:
            options = [edit for edit in edits(self.generator, self.genome) if edit not in refused]
            working = self._working(options[:MAX_CANDIDATES]) if options else []
            if not working:
                break
            while working and self.has_time:
                together = applied(self.genome.genes, working[: 1 if self.is_wary else None], True)
                last = int(np.flatnonzero(self.trials.scores(shape, together, self.goal) > 0).max(initial=-1))
                if last < 0 or not self._adopt(Genome(shape, together[:, last])):
                    refused.add(working[0])
                working = working[max(last, 0) + 1 :]
        return len(self.history) > before

    def _working(self, options: list[Edit]) -> list[Edit]:
        """For each gene, the best edit that leaves a witness by itself."""
        scores = self.trials.scores(self.genome.shape, applied(self.genome.genes, options, False), self.goal)
        working, touched = [], np.zeros(len(self.genome.genes), bool)
        for edit in (options[i] for i in np.flatnonzero(scores > 0)):
            if not touched[(where := slice(edit[1], edit[1] + len(edit[2])))].any():
                working.append(edit)
                touched[where] = True
        return working

    def _settle(self) -> None:
        """Give the long numbers a short value, one at a time, and let the others climb to make up for it."""
        if not any(gain > SHORT for gain, _, _ in edits(self.generator, self.genome)):
            return
        shape = self.genome.shape
        layout = self.generator.layout(shape)
        loose = ~layout.is_whole & (layout.roles != "scale")

        # A wider margin leaves room for rounding, and is mostly found where numbers are at their bounds.
        self._climbed(shape, unscaled(self.generator, self.genome).genes[:, None], loose, 6, enough=inf)
        self._simplify()
        while self.has_time:
            options = [edit for edit in edits(self.generator, self.genome) if loose[edit[1]]]
            start = min((start for gain, start, _ in options if gain > SHORT), default=None)
            if start is None:
                return
            options = [edit for edit in options if edit[1] == start]
            loose[start : start + min(len(edit[2]) for edit in options)] = False
            genes = applied(self.genome.genes, options, False)
            now = self.genome.genes
            moving = loose & np.where(layout.roles == "mass", now != 0, ~np.isin(now, (0, 1, -1)))
            if moving.any() and not self._climbed(shape, genes[:, :5], moving, 8) and len(options) > 5:
                self._climbed(shape, genes[:, 5:10], moving, 8)
