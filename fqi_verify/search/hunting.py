"""The search: sample every shape, climb from the nearest instances, and shrink what is found."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from fqi_verify.kernel import TRUE
from fqi_verify.language.statement import Formula, Statement
from fqi_verify.search.climbing import NEARLY_TIED, Chains, climb, starts
from fqi_verify.search.generator import Generator, Genome
from fqi_verify.search.goals import WORST, Approach, Goal
from fqi_verify.search.margins import FLAT
from fqi_verify.search.replaying import describe, failure
from fqi_verify.search.shapes import Shape
from fqi_verify.search.shrinking import shrink
from fqi_verify.search.trials import Batch, Tally, Trials
from fqi_verify.search.witness import Witness

BUDGET = 1e9  # the work of a search that finds nothing, for one formula at effort 1
CHAINS = 24
GENERATIONS = 40


class TooLarge(Exception):
    """Not even the smallest instances of a claim can be evaluated."""


@dataclass(frozen=True)
class Outcome:
    """`closest` is None if there is a witness, or if no instance met the hypotheses."""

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
    """What is known about one formula."""

    formula: Formula
    goals: list[Goal]
    witness: Witness | None = None
    nearest: tuple[float, Batch, int] | None = None
    best: dict[Shape, float] = field(default_factory=dict)
    refusals: int = 0


class _Hunt:
    def __init__(self, statement: Statement, formulas: Sequence[Formula], seed: int, effort: float) -> None:
        self.statement = statement
        self.tally = Tally(np.random.default_rng(seed))
        self.budget = effort * BUDGET * min(0.7 + 0.3 * len(formulas), 3)
        self.trials = Trials(
            Generator(statement, [t for f in formulas for t in (f.plain, f.defined)]), self.tally
        )
        self.shares = dict(self.trials.generator.shapes)
        self.quarries = [
            _Quarry(f, [Goal(f, "refuted"), *[Goal(f, "ill-defined")] * (f.defined is not TRUE)])
            for f in formulas
        ]

    @property
    def open(self) -> list[_Quarry]:
        """An ill-defined formula stays open, since a counterexample would outrank its witness."""
        return [quarry for quarry in self.quarries if quarry.goals]

    @property
    def goes_on(self) -> bool:
        return bool(self.open) and self.tally.work < self.budget

    def run(self) -> tuple[Outcome, ...]:
        self._survey()
        spent = dict.fromkeys(self.shares, 0.0)
        turn = 0
        while self.goes_on:
            quarry, before = self.open[turn % len(self.open)], self.tally.work
            shape = min(spent, key=lambda s: (spent[s] + 4e6) / (self.shares[s] * self._promise(quarry, s)))
            self._episode(quarry, shape)
            spent[shape] += self.tally.work - before
            turn += 1
        return tuple(map(self._outcome, self.quarries))

    def _survey(self) -> None:
        """Sample each shape, small ones first. With little effort only the commonest are reached."""
        affordable = sorted(self.shares, key=lambda shape: -self.shares[shape])[
            : max(5, int(self.budget / 8e6))
        ]
        is_decided = False
        for shape in self.shares:
            if shape in affordable and self.open and (self.tally.work < self.budget or not is_decided):
                world = self._sample(shape).world
                is_decided = is_decided or any(
                    world.slack(self.statement.goal(quarry.formula)).any() for quarry in self.quarries
                )
                if is_decided and self.open:
                    self._sample(shape)
        if not is_decided and not any(quarry.witness for quarry in self.quarries):
            raise TooLarge("its sums, ranges or numbers are too large for any instance to be evaluated")

    def _promise(self, quarry: _Quarry, shape: Shape) -> float:
        """How much more or less than its share a shape deserves, by how near it has come."""
        score, top = quarry.best.get(shape), max(quarry.best.values(), default=0.0)
        if score is None or top <= FLAT:
            return 0.3 if score is not None and score < WORST <= top else 1
        return 0.15 if score <= -1 < top else 1 if score > 3 * top - 0.05 else 0.5

    def _sample(self, shape: Shape) -> Batch:
        """Sample a batch for all open formulas. Its scores are for their goals, in order."""
        wanted = [(quarry, goal) for quarry in self.open for goal in quarry.goals]
        batch = self.trials.sample(shape, *(goal for _, goal in wanted))
        for (quarry, goal), scores in zip(wanted, batch.scores, strict=True):
            if goal in quarry.goals and scores.max() > 0:
                self._try(quarry, goal, batch.genome(int(scores.argmax())))
            elif goal.verdict == "refuted":
                quarry.best[shape] = max(quarry.best.get(shape, -np.inf), float(scores.max()))
                if self.tally.tried < 4000 or quarry.nearest is None:
                    self._note(quarry, batch)
        return batch

    def _episode(self, quarry: _Quarry, shape: Shape) -> None:
        goals = [goal for each in self.open for goal in each.goals]
        goal = quarry.goals[-1] if self.tally.rng.random() < 0.15 else quarry.goals[0]
        batches = [self._sample(shape) for _ in range(3) if goals == [g for q in self.open for g in q.goals]]
        if goal not in quarry.goals:
            return
        genes = np.concatenate([batch.genes for batch in batches], axis=1)
        scores = np.concatenate([batch.scores[goals.index(goal)] for batch in batches])
        if scores.max() == FLAT and (scores >= WORST).mean() > 0.1:
            return  # as on an identity: every instance is a tie, so sampling is all there is
        scores = np.where(scores > -NEARLY_TIED, FLAT, scores)
        layout = self.trials.generator.layout(shape)
        # Chains that keep their discount and their counts cannot all slide into the same degenerate corner.
        frozen = np.isin(layout.roles, ["discount", "natural"]) & (self.tally.rng.random() < 0.35)
        chains = starts(shape, genes, scores, min(CHAINS, max(3, self.trials.size(shape) // 12)))
        chains = climb(self.trials, goal, chains, genes, GENERATIONS, frozen=frozen, until=self.budget)
        if chains.best > 0:
            self._try(quarry, goal, chains.leader)
        elif goal.verdict == "refuted":
            self._climbed(quarry, chains)

    def _climbed(self, quarry: _Quarry, chains: Chains) -> None:
        quarry.best[chains.shape] = max(quarry.best.get(chains.shape, -np.inf), chains.best)
        if quarry.nearest is None or chains.best > quarry.nearest[0]:
            self._note(quarry, self.trials.run(chains.shape, chains.leader.genes[:, None]))

    def _note(self, quarry: _Quarry, batch: Batch) -> None:
        """Keep the closest approach, for which a tie counts."""
        if batch.is_met.any() and quarry.goals:
            with np.errstate(all="ignore"):
                scores = quarry.goals[0].score(batch.world, tie=-1e-12)
            scores = np.where(batch.is_met & (scores <= 0), scores, WORST)
            if scores.max() > (quarry.nearest[0] if quarry.nearest else WORST):
                quarry.nearest = float(scores.max()), batch, int(scores.argmax())

    def _try(self, quarry: _Quarry, goal: Goal, genome: Genome) -> None:
        """Turn what floats propose into an exact witness. Rounding can mend one that is not yet exact."""
        before = self.tally.work
        is_worth_it = quarry.refusals in (0, 2, 8) or self.trials.confirmed(genome, goal)
        world = shrink(self.trials, goal, genome) if is_worth_it else None
        if world is None:
            quarry.refusals += 1
            goal.distrust()
            return
        self.budget += self.tally.work - before  # shrinking takes nothing from the other formulas
        quarry.witness = describe(self.statement, world, quarry.formula, goal.verdict)
        quarry.goals = [] if goal.verdict == "refuted" else quarry.goals[:1]
        for other in self.open:
            if failure(self.statement, other.formula, world) == "refuted":
                other.witness, other.goals = describe(self.statement, world, other.formula, "refuted"), []

    def _outcome(self, quarry: _Quarry) -> Outcome:
        closest = None
        if quarry.nearest and not quarry.witness:
            _, batch, column = quarry.nearest
            with np.errstate(all="ignore"):
                closest = quarry.goals[0].approach(batch.world.column(column))
        return Outcome(quarry.witness, self.tally.tried, self.tally.met, closest)
