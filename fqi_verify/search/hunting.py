"""The search: sample every shape, climb from the nearest instances, and shrink what is found."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil

import numpy as np

from fqi_verify.evaluation.numbers.arithmetic import Array
from fqi_verify.inspection import subterms
from fqi_verify.kernel import AND, TRUE, Primitive, Term, operands
from fqi_verify.language.statement import Formula, Statement
from fqi_verify.search.climb.climbing import CHAINS, NEARLY_TIED, climb, outgrow, starts
from fqi_verify.search.climb.goals import TIED, WORST, Approach, Goal
from fqi_verify.search.climb.margins import FLAT
from fqi_verify.search.climb.schedule import Schedule
from fqi_verify.search.climb.trials import Batch, Tally, Trials
from fqi_verify.search.conditions import head
from fqi_verify.search.draw.generator import Generator, Genome
from fqi_verify.search.shapes import Shape
from fqi_verify.search.shrink.shrinking import shrink
from fqi_verify.search.witness.instance import Witness
from fqi_verify.search.witness.opening import open_quantifiers
from fqi_verify.search.witness.replaying import describe, failure, meets_hypotheses

BUDGET = 8e8  # the work of a search that finds nothing, for one formula at effort 1
ROUGHLY_TIED = 3e-3
BLIND_TRIES = 16
_SAMPLES_KEPT = 8  # of the instances that meet the hypotheses in floats, to confirm that one does exactly


class TooLarge(Exception):
    """Not even the smallest instances of a claim can be evaluated."""


@dataclass(frozen=True)
class Outcome:
    """`met_hypotheses` is counted in floats, but it is 0 unless one instance met them exactly.

    `closest` is None if there is a witness, or if no instance met the hypotheses. `was_evaluated` says
    whether the formula had a truth value on some instance that met them.
    """

    witness: Witness | None
    tried: int
    met_hypotheses: int
    closest: Approach | None
    was_evaluated: bool = False


def search(
    statement: Statement,
    formulas: Sequence[Formula] | None = None,
    *,
    seed: int = 0,
    effort: float = 1.0,
    shrinks: bool = True,
) -> tuple[Outcome, ...]:
    """Look for an instance that meets the hypotheses and breaks each formula, by default the conclusion.

    Unless it `shrinks`, a witness is left as it was found. Raises TooLarge if not even the smallest instances
    can be evaluated.
    """
    # Formulas whose quantifiers add the same variables are tried on the same instances.
    pairs = [open_quantifiers(statement, f) for f in ([statement.show] if formulas is None else formulas)]
    outcomes: dict[int, Outcome] = {}
    for variables, wider in {wider.variables: wider for wider, _ in pairs}.items():
        alike = {i: formula for i, (other, formula) in enumerate(pairs) if other.variables == variables}
        hunt = _Hunt(wider, list(alike.values()), seed, effort, shrinks)
        outcomes |= zip(alike, hunt.run(), strict=True)
    return tuple(outcomes[i] for i in range(len(pairs)))


def _is_guessed(t: Term) -> bool:
    is_over_sort = isinstance(t, Primitive) and t.name == "forall" and not t.over.is_finite
    return is_over_sort or head(t) in ("has_supremum", "has_maximum")


@dataclass(eq=False)
class _Quarry:
    """What is known about one formula. An ill-defined one keeps a goal, as a counterexample outranks that."""

    formula: Formula
    goals: list[Goal]
    witness: Witness | None = None
    nearest: tuple[float, Batch, int] | None = None
    was_evaluated: bool = False


class _Hunt:
    def __init__(
        self, statement: Statement, formulas: Sequence[Formula], seed: int, effort: float, shrinks: bool
    ) -> None:
        self.statement, self.shrinks = statement, shrinks
        self.tally = Tally(np.random.default_rng(seed))
        generator = Generator(statement, [t for f in formulas for t in (f.plain, f.defined)])
        self.main = Trials(generator, self.tally)
        breadth = min(generator.breadth, 1 + 1.5 * effort)
        self.budget = effort * BUDGET * breadth * min(0.7 + 0.3 * len(formulas), 3)
        assumed = set(operands(AND, statement.conditions)) | {TRUE}
        self.quarries = [
            _Quarry(
                f,
                [Goal(f, "refuted"), *[Goal(f, "ill-defined")] * bool({*operands(AND, f.defined)} - assumed)],
            )
            for f in formulas
        ]
        shares = generator.shapes
        self.schedules = {goal: Schedule(shares, goal) for q in self.quarries for goal in q.goals}
        self.variants: dict[Goal, list[Trials]] = {}
        self.unseen = sorted(shares, key=lambda shape: (1 + generator.size(shape)) ** 0.7 / shares[shape])
        self.meeting: list[tuple[Trials, Genome]] = []
        self.is_guessed = statement.is_quantified and any(map(_is_guessed, subterms(*generator.terms)))
        self.blind_tries = ceil(BLIND_TRIES * effort**0.5) * self.is_guessed

    @property
    def open(self) -> list[_Quarry]:
        return [quarry for quarry in self.quarries if quarry.goals]

    @property
    def goes_on(self) -> bool:
        return bool(self.open) and self.tally.work < self.budget

    def run(self) -> tuple[Outcome, ...]:
        tally = self.tally
        self._survey()
        while self.goes_on:
            quarry, before = min(self.open, key=lambda q: self.schedules[q.goals[0]].climbs), tally.work
            goal = quarry.goals[-1] if tally.rng.random() < 0.07 else quarry.goals[0]
            shape, goal.view = self.schedules[goal].next()
            self._episode(quarry, goal, shape)
            goal.view = 0
            self.schedules[goal].spend(shape, tally.work - before)
            until = min(tally.work + (tally.work - before) / 3, self.budget)
            while self.open and self.unseen and tally.work < until:
                self._visit()
        is_met = any(quarry.witness for quarry in self.quarries) or any(
            (world := trials.exactly(genome)) and meets_hypotheses(self.statement, world)
            for trials, genome in self.meeting
        )
        met = tally.met if is_met else 0
        return tuple(
            Outcome(
                q.witness,
                tally.tried,
                met,
                self._closest(q) if met else None,
                was_evaluated=bool(q.witness or (met and q.was_evaluated)),
            )
            for q in self.quarries
        )

    def _survey(self) -> None:
        """Sample the small and common shapes, for a part of the budget. The rest come between the climbs."""
        is_decided = False
        enough = max(0.12 * self.budget, min(0.6 * self.budget, 0.06 * BUDGET))
        claims = [self.statement.conditions >> quarry.formula.holds for quarry in self.quarries]
        while self.open and self.unseen:
            if is_decided and self.tally.work > (enough if self.tally.met else 0.6 * self.budget):
                break
            world = self._visit().world
            is_decided = is_decided or any(world.slack(claim).any() for claim in claims)
        if not is_decided and not any(quarry.witness for quarry in self.quarries):
            if self.statement.is_quantified:
                raise TooLarge("its quantifiers or sums range over too much for any instance to settle it")
            raise TooLarge("its sums, ranges or numbers are too large for any instance to be evaluated")

    def _visit(self) -> Batch:
        """Sample the next shape that has not been: a small batch to learn its cost, and then a full one."""
        shape = self.unseen.pop(0)
        batch = self._sample(self.main, shape)
        if self.goes_on:
            self._sample(self.main, shape)
        # The other ways to build instances take turns, two goals at a visit.
        goals = [goal for quarry in self.open for goal in quarry.goals]
        turn = 2 * len(self.unseen)
        for goal in dict.fromkeys(goals[i % len(goals)] for i in (turn, turn + 1) if goals):
            variants = self._variants(goal) if self.goes_on else []
            for trials in [*variants, *variants[len(self.unseen) % 2 :][:1]]:
                if self.goes_on:
                    self._sample(trials, shape)
        return batch

    def _variants(self, goal: Goal) -> list[Trials]:
        if goal not in self.variants:
            others = self.main.generator.variants(goal.term, resolved=goal.verdict == "refuted")
            self.variants[goal] = [Trials(other, self.tally) for other in others]
        return self.variants[goal]

    def _sample(self, trials: Trials, shape: Shape) -> Batch:
        """Sample a batch for all open formulas."""
        wanted = [(quarry, goal) for quarry in self.open for goal in quarry.goals]
        is_first = trials.is_new(shape)
        batch = trials.sample(shape, *(goal for _, goal in wanted))
        if batch.is_met.any() and len(self.meeting) < _SAMPLES_KEPT:
            self.meeting.append((trials, batch.genome(batch.is_met)))
        for quarry, goal in wanted:
            self._note_truth(quarry, batch)
            scores = batch.scores[goal]
            if goal in quarry.goals and scores.max() > 0:
                for among in self._promising(batch, goal):
                    if goal in quarry.goals:
                        self._try(trials, quarry, goal, batch.genome(among))
            elif goal in quarry.goals and is_first and self.blind_tries:
                self._try_blindly(trials, quarry, goal, batch)
            self.schedules[goal].note(shape, goal.view, float(np.where(scores > 0, FLAT, scores).max()))
            if quarry.goals[:1] == [goal] and not goal.view and (is_first or quarry.nearest is None):
                self._note(quarry, batch)
        return batch

    def _promising(self, batch: Batch, goal: Goal) -> list[Array]:
        """What floats take for witnesses. Where that is a guess, also the surest of those, and any one."""
        found = batch.scores[goal] > 0
        if not self.is_guessed:
            return [found]
        slack = np.where(found, batch.world.slack(goal.term), -np.inf)
        one = np.arange(len(found)) == self.tally.rng.choice(np.flatnonzero(found))
        return [found, slack >= min(slack.max() / 2, slack.max()), one]

    def _try_blindly(self, trials: Trials, quarry: _Quarry, goal: Goal, batch: Batch) -> None:
        """Floats only guess at such a quantifier, so some instances are tried whatever they say."""
        self.blind_tries -= 1
        genome = batch.genome(batch.is_met if batch.is_met.any() else ~batch.is_met)
        if trials.confirmed(genome, goal):
            self._try(trials, quarry, goal, genome)

    def _episode(self, quarry: _Quarry, goal: Goal, shape: Shape) -> None:
        """Sample one shape, and climb from the best of the sample."""
        rng, schedule, variants = self.tally.rng, self.schedules[goal], self._variants(goal)
        trials = variants[rng.integers(len(variants))] if variants and rng.random() < 0.3 else self.main
        batches = [self._sample(trials, shape) for _ in range(2) if goal in quarry.goals]
        genes = np.concatenate([batch.genes for batch in batches], axis=1)
        scores = np.concatenate([batch.scores[goal] for batch in batches])
        # Once a case of equality is known, most climbs give up early on a chain that heads for one.
        has_ties = goal.view in schedule.tied_views
        tied = ROUGHLY_TIED if has_ties and rng.random() < 0.7 else NEARLY_TIED
        scores = np.where(scores > -tied, FLAT, scores)
        # On an identity every instance is a tie, and sampling is all there is to do.
        if goal not in quarry.goals or (scores.max() == FLAT and (scores >= WORST).mean() > 0.1):
            return
        # Chains that keep their discount and their counts cannot all slide into one degenerate corner.
        layout = trials.generator.layout(shape)
        frozen = np.isin(layout.roles, ["discount", "integer"]) & (
            rng.random() < (0.55 if has_ties else 0.25)
        )
        chains = starts(shape, genes, scores, min(CHAINS, max(3, trials.size(shape) // 12)))
        chains = climb(trials, goal, chains, genes, frozen=frozen, tied=tied, until=self.budget)
        chains = outgrow(trials, goal, chains, self.budget)
        leader, shape = chains.leader, chains.shape
        if chains.best >= WORST and len(self.meeting) < _SAMPLES_KEPT:
            self.meeting.append((trials, leader))
        if chains.best > 0:
            self._try(trials, quarry, goal, leader)
            return
        schedule.note(shape, goal.view, chains.best)
        if goal.verdict == "refuted":
            goal.view = 0
            self._note(quarry, trials.run(shape, leader.genes[:, None]))

    def _note_truth(self, quarry: _Quarry, batch: Batch) -> None:
        if not quarry.was_evaluated and batch.is_met.any():
            quarry.was_evaluated = bool(batch.world.slack(quarry.formula.holds)[batch.is_met].any())

    def _note(self, quarry: _Quarry, batch: Batch) -> None:
        """Keep the closest approach, for which a tie counts."""
        self._note_truth(quarry, batch)
        if batch.is_met.any():
            with np.errstate(all="ignore"):
                scores = quarry.goals[0].score(batch.world, tie=TIED)
            scores = np.where(batch.is_met & (scores <= 0), scores, WORST)
            if scores.max() > (quarry.nearest[0] if quarry.nearest else WORST):
                quarry.nearest = float(scores.max()), batch, batch.plainest(scores == scores.max())

    def _try(self, trials: Trials, quarry: _Quarry, goal: Goal, genome: Genome) -> None:
        """Turn what floats propose into an exact witness."""
        before = self.tally.work
        # Where a hypothesis asks for an irrational number, simpler values may yet make it rational.
        world = trials.confirmed(genome, goal)
        if self.shrinks and (world or goal.caution in (2, 6)):
            world = shrink(trials, goal, genome)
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
            return quarry.goals[0].approach(batch.world.column(column), self.statement)
