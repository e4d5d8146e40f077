"""Taking the slack out of an instance. It works in floats, so it only proposes."""

import numpy as np

from fqi_verify.evaluation.numbers.arithmetic import Array
from fqi_verify.search.climb.climbing import NEARLY_TIED, Chains, climb, starts
from fqi_verify.search.climb.goals import WORST, Goal
from fqi_verify.search.climb.margins import FLAT
from fqi_verify.search.climb.trials import Trials
from fqi_verify.search.draw.genes import NEAREST, Block
from fqi_verify.search.shapes import Shape

_CHAINS = 6
_MAX_FREE = 3  # numbers that are moved to their thresholds in one instance
_ZOOMS = 2
_MOST_WORK = 1.6e9  # that of two whole searches, after which one example is tightened no further
# A confidence level may be tiny, and a tail is a staircase in it, so the rungs cover many orders.
_RUNGS = np.concatenate(
    [np.geomspace(1e-40, 1e-4, 16), np.geomspace(2e-4, 0.99, 14), np.geomspace(1.5, 1e3, 6)]
)


def tightened(trials: Trials, goal: Goal, shape: Shape, steps: int) -> list[tuple[Array, float]]:
    """Genes with little slack and their scores, in the order in which to try them exactly.

    The tightest of a batch has its free numbers set at their thresholds, after `steps` steps of climbing.
    """
    batches = [trials.sample(shape, goal) for _ in range(1 if trials.generator.given else 2)]
    genes = np.concatenate([batch.genes for batch in batches], axis=1)
    scores = np.concatenate([batch.scores[goal] for batch in batches])
    scores = np.where((scores > -NEARLY_TIED) & (scores <= 0), FLAT, scores)
    column = _tightest(genes, scores, trials.generator.layout(shape).roles == "mass")
    best = Chains(shape, genes[:, [column]], scores[[column]])
    first = genes[:, column], best.best
    if steps and best.best <= 0 and best.best != FLAT:
        chains = climb(trials, goal, starts(shape, genes, scores, _CHAINS), genes, steps, until=_MOST_WORK)
        best = Chains(shape, chains.leader.genes[:, None], np.array([chains.best]))
    free = _free_numbers(trials, shape)
    for i in trials.tally.rng.permutation(len(free))[:_MAX_FREE]:
        if WORST <= best.best <= 0 and trials.tally.work < _MOST_WORK:
            best = _at_threshold(trials, goal, best, free[i])
    if (best.leader.genes == first[0]).all():
        return [first]
    return [_rounded(trials, goal, best), first]


def _tightest(genes: Array, scores: Array, is_mass: Array) -> int:
    """Of nearly equal scores, that with the fewest tiny probabilities, which make exact checks slow."""
    rarity = (np.log(np.where(genes[is_mass] > 0, genes[is_mass], 1)) ** 2).sum(0)
    return int((np.where(scores > 0, 1, scores) - 0.02 * rarity / (100 + rarity)).argmax())


def _free_numbers(trials: Trials, shape: Shape) -> list[Block]:
    generator = trials.generator
    layout, still = generator.layout(shape), generator.frozen(shape) | generator.idle(shape)
    return [
        b for b in layout.blocks.values() if b.size == 1 and layout.is_alone[b.start] and not still[b.start]
    ]


def _at_threshold(trials: Trials, goal: Goal, best: Chains, block: Block) -> Chains:
    """Move one number alone to where the claim is tightest.

    An error bound ends at the error that it bounds, since the decoder keeps it inside the hypotheses. A
    confidence level ends at the edge of a step of its tail, which is summed in full at every rung.
    """
    genes, values = best.leader.genes, np.array([0, *_RUNGS])
    points = max(17, trials.size(best.shape) // 4)
    if place := trials.generator.layout(best.shape).blocks.get((block.part.var, "place")):
        genes[place.where] = NEAREST
    for _ in range(1 + _ZOOMS):
        batch = np.repeat(genes[:, None], len(values), 1)
        batch[block.where] = values
        scores = trials.scores(best.shape, batch, goal)
        top = int(scores.argmax())
        if scores[top] > best.best:
            best = Chains(best.shape, batch[:, [top]], scores[[top]])
        if not FLAT < scores[top] <= 0 or (scores == scores[top]).sum() > 1 or top == 0:
            break
        values = np.geomspace(values[top - 1] or values[top], values[min(top + 1, len(values) - 1)], points)
    return best


def _rounded(trials: Trials, goal: Goal, best: Chains) -> tuple[Array, float]:
    """The genes with as few digits as keep their score, which are quicker to check and easier to read."""
    genes, frozen = best.leader.genes, trials.generator.frozen(best.shape)
    options = np.array([[float(f"{x:.{digits}g}") for digits in (1, 2, 3, 4, 6, 17)] for x in genes])
    options[frozen] = genes[frozen, None]
    scores = trials.scores(best.shape, options, goal)
    is_kept = scores > 0 if best.best > 0 else scores >= 1.002 * best.best
    column = int(is_kept.argmax()) if is_kept.any() else -1
    return options[:, column], float(scores[column])
