"""The search: sample every shape, climb from the nearest instances, and shrink what is found."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from fqi_verify.kernel import TRUE
from fqi_verify.language.statement import Formula, Statement
from fqi_verify.search.climbing import NEARLY_TIED, climb, starts
from fqi_verify.search.generator import Generator, Genome
from fqi_verify.search.goals import TIED, WORST, Approach, Goal
from fqi_verify.search.margins import FLAT
from fqi_verify.search.replaying import describe, failure, meets_hypotheses
from fqi_verify.search.shapes import Shape
from fqi_verify.search.shrinking import shrink
from fqi_verify.search.trials import Batch, Tally, Trials
from fqi_verify.search.witness import Witness

BUDGET = 1e9  # the work of a search that finds nothing, for one formula at effort 1
CHAINS = 24
GENERATIONS = 40
SAMPLES = 2
FROZEN = 0.35

_SAMPLES_KEPT = 8  # of the instances that meet the hypotheses in floats, to confirm that one does exactly


class TooLarge(Exception):
    """Not even the smallest instances of a claim can be evaluated."""


@dataclass(frozen=True)
class Outcome:
    """`met_hypotheses` is counted in floats, but it is 0 unless one instance met them exactly.

    `closest` is None if there is a witness, or if no instance met the hypotheses.
    """

    witness: Witness | None
    tried: int
    met_hypotheses: int
    closest: Approach | None


def search(
    statement: Statement, formulas: Sequence[Formula] | None = None, *, seed: int = 0, effort: float = 1.0
) -> tuple[Outcome, ...]:
    """Look for an instance that meets the hypotheses and breaks each formula, by default the conclusion.

    Raises TooLarge if not even the smallest instances can be evaluated.
    """
    formulas = [statement.show] if formulas is None else formulas
    return _Hunt(statement, formulas, seed, effort).run() if formulas else ()


@dataclass(eq=False)
class _Quarry:
    """What is known about one formula. An ill-defined one keeps a goal, as a counterexample outranks that."""

    formula: Formula
    goals: list[Goal]
    witness: Witness | None = None
    nearest: tuple[float, Batch, int] | None = None
    best: dict[Shape, float] = field(default_factory=dict)
    episodes: int = 0


class _Hunt:
    def __init__(self, statement: Statement, formulas: Sequence[Formula], seed: int, effort: float) -> None:
        self.statement = statement
        self.tally = Tally(np.random.default_rng(seed))
        self.quarries = [
            _Quarry(f, [Goal(f, "refuted"), *[Goal(f, "ill-defined")] * (f.defined is not TRUE)])
            for f in formulas
        ]
        self.main = Trials(
            Generator(statement, [t for f in formulas for t in (f.plain, f.defined)]), self.tally
        )
        self.shares = self.main.generator.shapes
        self.budget = effort * BUDGET * self.main.generator.breadth * min(0.7 + 0.3 * len(formulas), 3)
        self.others: dict[Goal, list[Trials]] = {}
        self.spent: Counter[Shape] = Counter()
        self.meeting: list[tuple[Trials, Genome]] = []

    @property
    def open(self) -> list[_Quarry]:
        return [quarry for quarry in self.quarries if quarry.goals]

    def run(self) -> tuple[Outcome, ...]:
        self._survey()
        while self.open and self.tally.work < self.budget:
            quarry, before = min(self.open, key=lambda quarry: quarry.episodes), self.tally.work
            shape = min(self.shares, key=lambda s: (self.spent[s] + 4e6) / self._promise(quarry, s))
            self._episode(quarry, shape)
            self.spent[shape] += round(self.tally.work - before)
        is_met = any(quarry.witness for quarry in self.quarries) or any(
            (world := trials.exactly(genome)) and meets_hypotheses(self.statement, world)
            for trials, genome in self.meeting
        )
        return tuple(
            Outcome(
                q.witness, self.tally.tried, self.tally.met * is_met, self._closest(q) if is_met else None
            )
            for q in self.quarries
        )

    def _survey(self) -> None:
        """Sample each shape, small ones first. With little effort only the commonest are reached."""
        commonest = sorted(self.shares, key=lambda shape: -self.shares[shape])[
            : max(5, int(self.budget / 1e7))
        ]
        is_decided = False
        for shape in (shape for shape in self.shares if shape in commonest):
            if not self.open or (is_decided and self.tally.work > 0.6 * self.budget and self.tally.met):
                break
            world = self._sample(self.main, shape).world
            is_decided = is_decided or any(
                world.slack(self.statement.goal(q.formula)).any() for q in self.quarries
            )
            if is_decided and self.open and self.tally.work < 0.3 * self.budget:
                self._sample(self.main, shape)
        if not is_decided and not any(quarry.witness for quarry in self.quarries):
            raise TooLarge("its sums, ranges or numbers are too large for any instance to be evaluated")
        for goal in [goal for quarry in self.open for goal in quarry.goals]:
            self.others[goal] = self._variants(goal)
            for trials in self.others[goal]:
                for shape in commonest[:3]:
                    if self.open and self.tally.work < self.budget:
                        self._sample(trials, shape)

    def _variants(self, goal: Goal) -> list[Trials]:
        """Other ways to build instances: aimed at a thin set where the goal is met, or with no equation solved."""
        main = self.main.generator
        aimed = Generator(self.statement, main.about, aim=goal.term)
        variants = [aimed] * (aimed.plan.constraints > main.plan.constraints)
        if any(recipe.equations for recipe in main.plan.recipes) and goal.verdict == "refuted":
            variants.append(Generator(self.statement, main.about, solving=False))
        return [Trials(generator, self.tally) for generator in variants]

    def _promise(self, quarry: _Quarry, shape: Shape) -> float:
        """The share of the work that a shape deserves, by how near it has come."""
        score, top = quarry.best.get(shape), max(quarry.best.values(), default=0.0)
        if score is None or top <= FLAT:
            return self.shares[shape] * (0.3 if score is not None and score < WORST <= top else 1)
        return self.shares[shape] * (0.1 if score <= -1 < top else 1 if score > 3 * top - 0.05 else 0.4)

    def _sample(self, trials: Trials, shape: Shape) -> Batch:
        """Sample a batch for all open formulas."""
        wanted = [(quarry, goal) for quarry in self.open for goal in quarry.goals]
        is_first = trials.is_new(shape)
        batch = trials.sample(shape, *(goal for _, goal in wanted))
        if batch.is_met.any() and len(self.meeting) < _SAMPLES_KEPT:
            self.meeting.append((trials, batch.plainest(batch.is_met)))
        for quarry, goal in wanted:
            scores = batch.scores[goal]
            if goal in quarry.goals and scores.max() > 0:
                self._try(trials, quarry, goal, batch.plainest(scores > 0))
            if goal in quarry.goals and goal.verdict == "refuted" and not goal.view:
                quarry.best[shape] = max(
                    quarry.best.get(shape, -np.inf), float(scores[scores <= 0].max(initial=-9))
                )
                if is_first or quarry.nearest is None:
                    self._note(quarry, batch)
        return batch

    def _episode(self, quarry: _Quarry, shape: Shape) -> None:
        rng = self.tally.rng
        goal = quarry.goals[-1] if rng.random() < 0.1 else quarry.goals[0]
        others = self.others[goal]
        trials = others[rng.integers(len(others))] if others and rng.random() < 0.3 else self.main
        quarry.episodes += 1
        goal.view = quarry.episodes % goal.views
        batches = [self._sample(trials, shape) for _ in range(SAMPLES) if goal in quarry.goals]
        genes = np.concatenate([batch.genes for batch in batches], axis=1)
        scores = np.concatenate([batch.scores[goal] for batch in batches])
        scores = np.where(scores > -NEARLY_TIED, FLAT, scores)
        # On an identity every instance is a tie, and sampling is all there is to do.
        if goal in quarry.goals and not (scores.max() == FLAT and (scores >= WORST).mean() > 0.1):
            # Chains that keep their discount and their counts cannot all slide into one degenerate corner.
            roles = trials.generator.layout(shape).roles
            frozen = np.isin(roles, ["discount", "natural"]) & (rng.random() < FROZEN)
            chains = starts(shape, genes, scores, min(CHAINS, max(3, trials.size(shape) // 12)))
            chains = climb(trials, goal, chains, genes, GENERATIONS, frozen=frozen, until=self.budget)
            if chains.best > 0:
                self._try(trials, quarry, goal, chains.leader)
            elif goal.verdict == "refuted":
                if not goal.view:
                    quarry.best[shape] = max(quarry.best.get(shape, -np.inf), chains.best)
                goal.view = 0
                self._note(quarry, trials.run(shape, chains.leader.genes[:, None]))
            if chains.best >= WORST and len(self.meeting) < _SAMPLES_KEPT:
                self.meeting.append((trials, chains.leader))
        goal.view = 0

    def _note(self, quarry: _Quarry, batch: Batch) -> None:
        """Keep the closest approach, for which a tie counts."""
        if batch.is_met.any():
            with np.errstate(all="ignore"):
                scores = quarry.goals[0].score(batch.world, tie=TIED)
            scores = np.where(batch.is_met & (scores <= 0), scores, WORST)
            if scores.max() > (quarry.nearest[0] if quarry.nearest else WORST):
                quarry.nearest = float(scores.max()), batch, int(scores.argmax())

    def _try(self, trials: Trials, quarry: _Quarry, goal: Goal, genome: Genome) -> None:
        """Turn what floats propose into an exact witness."""
        before = self.tally.work
        # Where a hypothesis asks for an irrational number, simpler values may yet make it rational.
        is_worth_it = trials.confirmed(genome, goal) or goal.caution in (2, 6)
        world = shrink(trials, goal, genome) if is_worth_it else None
        if world is None:
            goal.caution += 1
            return
        self.budget += self.tally.work - before  # shrinking takes nothing from the other formulas
        quarry.witness = describe(self.statement, world, quarry.formula, goal.verdict)
        quarry.goals = [] if goal.verdict == "refuted" else quarry.goals[:1]
        for other in self.open:
            if failure(self.statement, other.formula, world) == "refuted":
                other.witness, other.goals = describe(self.statement, world, other.formula, "refuted"), []

    def _closest(self, quarry: _Quarry) -> Approach | None:
        if quarry.witness or not quarry.nearest:
            return None
        _, batch, column = quarry.nearest
        with np.errstate(all="ignore"):
            return quarry.goals[0].approach(batch.world.column(column))
