"""Climbing: many chains at once, each replaced by the best of its variants."""

from dataclasses import dataclass
from math import inf

import numpy as np

from fqi_verify.evaluation.numbers.arithmetic import Array
from fqi_verify.search.climb.goals import Goal
from fqi_verify.search.climb.moves import Moves
from fqi_verify.search.climb.trials import Trials
from fqi_verify.search.draw.generator import Genome
from fqi_verify.search.draw.resizing import reindexed
from fqi_verify.search.shapes import Shape

CHAINS = 20
GENERATIONS = 40
STALLED = 0.12  # a chain that closes less of its gap than this in WINDOW generations will not close it
WINDOW = 5
HALVING = 3
NEARLY_TIED = 2e-5  # a chain that gets this near without crossing has found a case of equality


@dataclass
class Chains:
    shape: Shape
    genes: Array
    scores: Array

    @property
    def best(self) -> float:
        return float(self.scores.max())

    @property
    def leader(self) -> Genome:
        return Genome(self.shape, self.genes[:, self.scores.argmax()].copy())


def climb(
    trials: Trials,
    goal: Goal,
    chains: Chains,
    pool: Array,
    generations: int = GENERATIONS,
    *,
    frozen: Array | None = None,
    enough: float = 0,
    tied: float = NEARLY_TIED,
    until: float = inf,
) -> Chains:
    """Climb until a score passes `enough`, every chain has stalled, or the work reaches `until`.

    `frozen` marks the genes that stay as they are.
    The weaker half of the chains is dropped every few generations, and the rest get their share.
    """
    shape, generator = chains.shape, trials.generator
    still = generator.frozen(shape) | generator.idle(shape) | (False if frozen is None else frozen)
    moves = Moves(generator.layout(shape), pool, trials.tally.rng, still)
    genes, scores = chains.genes, chains.scores
    best = chains
    trail, past = [genes] * 3, [scores] * (WINDOW + 1)
    for generation in range(1, generations + 1):
        if best.best > enough or trials.tally.work > until:
            break
        count = genes.shape[1]
        brood = max(trials.size(shape) // count, 6)
        batch = trials.run(shape, moves.children(genes, trail[0], brood), goal)
        by_parent = batch.scores[goal].reshape(brood, count)
        # Of equally good variants take a late one, which is a sparse edit: that drifts along plateaus.
        winner = brood - 1 - by_parent[::-1].argmax(0)
        column = winner * count + np.arange(count)
        is_better = batch.scores[goal][column] >= scores
        genes = np.where(is_better, batch.genes[:, column], genes)
        scores = np.where(is_better, batch.scores[goal][column], scores)
        trail, past = [*trail[1:], genes], [*past[1:], scores]
        if scores.max() >= best.best:
            best = Chains(shape, genes, scores)

        gain = scores - past[0]
        alive = (generation < WINDOW) | (gain > (STALLED if enough == 0 else 1e-5) * abs(scores))
        alive &= (enough > 0) | (scores < -tied)
        kept = np.flatnonzero(alive)
        if generation % HALVING == 0 and len(kept) > 3:
            promise = scores + np.minimum(scores - past[-3], 0.5 * abs(scores))
            kept = kept[np.argsort(-promise[kept], kind="stable")[: max(3, (count + 1) // 2)]]
        if not len(kept):
            break
        genes, scores = genes[:, kept], scores[kept]
        trail, past = [x[:, kept] for x in trail], [x[kept] for x in past]
    return best


def outgrow(trials: Trials, goal: Goal, chains: Chains, until: float) -> Chains:
    """While a climb ends with a count of steps or draws at its limit, go on under the next larger limit."""
    generator = trials.generator
    while -1 < chains.best <= -NEARLY_TIED and trials.tally.work < until:
        leader, layout = chains.leader, generator.layout(chains.shape)
        larger = [
            s for s in generator.shapes if s.sizes == leader.shape.sizes and s.limit > leader.shape.limit
        ]
        pressed = (leader.genes >= 0.75 * layout.high)[layout.roles == "integer"]
        if not larger or not pressed.any():
            break
        shape = min(larger, key=lambda s: s.limit)
        genes = np.repeat(reindexed(generator, leader, shape.length)[:, None], 4, 1)
        counts = np.flatnonzero(generator.layout(shape).roles == "integer")[: len(pressed)][pressed]
        genes[counts] = np.geomspace(leader.shape.limit, shape.limit, 4).round()
        lifted = Chains(shape, genes, trials.scores(shape, genes, goal))
        further = climb(trials, goal, lifted, trials.pool(shape), until=until)
        if further.best <= chains.best:
            break
        chains = further
    return chains


def starts(shape: Shape, genes: Array, scores: Array, count: int) -> Chains:
    """The best of each of `count` equal groups, which differ more than the `count` best of all would."""
    count = min(count, len(scores))
    columns = scores[: len(scores) // count * count].reshape(-1, count).argmax(0) * count + np.arange(count)
    return Chains(shape, genes[:, columns], scores[columns])
