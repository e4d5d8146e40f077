"""The best value of a constant, from the side of the counterexamples.

Instances climb with the constant held just past the furthest value refuted so far. Then the constant alone
moves, as far as the best of them still refutes. For a constant that is a factor, this maximises a ratio.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import pairwise
from math import ceil, floor, inf, log10
from typing import Literal

import numpy as np

from fqi_verify.evaluation.numbers.arithmetic import Array
from fqi_verify.inspection import arguments
from fqi_verify.kernel import LE, REAL, TRUE, Operand, Term, Var, forall, term
from fqi_verify.language.kinds import Number, Variable
from fqi_verify.language.statement import Formula, Statement
from fqi_verify.search.climb.climbing import CHAINS, GENERATIONS, Chains, climb, starts
from fqi_verify.search.climb.goals import Goal
from fqi_verify.search.climb.schedule import CLIMB
from fqi_verify.search.climb.trials import Tally, Trials
from fqi_verify.search.conditions import head
from fqi_verify.search.draw.generator import Generator, Genome
from fqi_verify.search.hunting import BUDGET
from fqi_verify.search.plan.requirements import is_piecewise_linear
from fqi_verify.search.shapes import MAX_CELLS, Shape
from fqi_verify.search.shrink.shrinking import shrink
from fqi_verify.search.witness.instance import Witness
from fqi_verify.search.witness.opening import open_quantifiers
from fqi_verify.search.witness.replaying import describe, failure, value_at

FAR = 1e4  # a constant refuted at this many times its typed size is not chased further
DIGITS = 4


@dataclass(frozen=True)
class Threshold:
    """A constant that works is `direction` `value`, and is not `value`: `witness` refutes the claim there.

    `limit` estimates the best constant. If the refuted values keep `growing`, `trail` has some that show it.
    """

    direction: Literal["at least", "at most"]
    value: Fraction
    witness: Witness
    limit: float
    growing: bool = False
    trail: tuple[Fraction, ...] = ()


@dataclass(frozen=True)
class Maximum:
    """The ratio at `witness`, or if that is not `exact`, a lower bound on it."""

    value: Fraction
    exact: bool
    witness: Witness
    growing: bool = False
    trail: tuple[Fraction, ...] = ()


def threshold(
    statement: Statement, constant: Var, start: Fraction, *, seed: int = 0, effort: float = 1.0
) -> Threshold | None:
    """How far from working the values of a real variable can be shown to be. None if none is refuted."""
    statement, show = open_quantifiers(statement, statement.show)
    return _Chase(replace(statement, show=show), constant, float(start), seed, effort).run()


def maximise(
    statement: Statement, top: Term, bottom: Operand = 1, *, seed: int = 0, effort: float = 1.0
) -> Maximum | None:
    """The largest top / bottom that is found where the hypotheses hold and bottom > 0."""
    c, bottom = Var("#ratio"), term(bottom)
    opened = replace(
        statement,
        variables=(*statement.variables, Variable(c.name, Number.REAL)),
        assumptions=(*statement.assumptions, Formula("", bottom > 0, TRUE, bottom > 0)),
        show=Formula("", top <= c * bottom, TRUE, top <= c * bottom),
    )
    found = threshold(opened, c, Fraction(1), seed=seed, effort=effort)
    if found is None:
        return None
    ratio = value_at(opened, top / bottom, found.witness)
    values = {name: x for name, x in found.witness.values.items() if name != c.name}
    variables = tuple(variable for variable in found.witness.variables if variable.name in values)
    witness = replace(found.witness, verdict=None, values=values, variables=variables, sides=None)
    if isinstance(ratio, Fraction):
        return Maximum(ratio, True, witness, found.growing, found.trail)
    return Maximum(found.value, False, witness, found.growing, found.trail)


def _one_sided(t: Term) -> Term:
    """An equation fails on both sides of its constant, so follow one of its two inequalities."""
    if head(t) == "forall":
        [body] = arguments(t)
        return forall(body.sort.axes[:1], lambda x: _one_sided(body(x)))
    return LE(*arguments(t)) if head(t) == "eq" and arguments(t)[0].sort == REAL else t


class _Chase:
    """Values are kept multiplied by `side`, so that further from working always means larger."""

    def __init__(self, statement: Statement, constant: Var, start: float, seed: int, effort: float) -> None:
        show = statement.show
        self.generator = Generator(statement, [show.plain, show.defined], fixed=constant)
        self.trials = Trials(self.generator, Tally(np.random.default_rng(seed)))
        self.goal = Goal(replace(show, plain=_one_sided(show.plain)), "refuted")
        self.start, self.scale = start, abs(start) or 1.0
        self.budget = effort * BUDGET * self.generator.breadth
        # A constant that divides, or is squared, means something else once it changes sign.
        self.keeps_sign = bool(start) and not all(
            is_piecewise_linear(t, constant) for t in self.generator.terms
        )
        self.side = 1
        self.records: list[tuple[float, Genome]] = []  # each refutes all values short of its own
        self.leaders: dict[Shape, tuple[float, Genome]] = {}

    @property
    def frontier(self) -> float:
        return self.records[-1][0] if self.records else -inf

    def run(self) -> Threshold | None:
        tally, shares = self.trials.tally, self.generator.shapes
        self.side = self._direction()
        for shape in shares:
            if tally.work < 0.4 * self.budget:
                self._episode(shape, 0)
        spent = dict.fromkeys(shares, 0.0)
        while tally.work < 0.75 * self.budget and self.frontier < FAR * self.scale:
            shape, before = min(spent, key=lambda s: (spent[s] + CLIMB) / shares[s]), tally.work
            self._episode(shape, GENERATIONS // 2)
            spent[shape] += tally.work - before
        earlier = -inf
        while earlier < self.frontier < FAR * self.scale and tally.work < 1.2 * self.budget:
            earlier = self.frontier + 1e-5 * abs(self.frontier)
            for _ in range(2):
                self._episode(self.records[-1][1].shape, GENERATIONS, alone=True)
        if not self.records:
            return None
        trail = next(filter(None, map(self._trail, self._families())), ())
        for reach, genome in reversed(self.records):
            value = trail[-1] if trail and reach == self.frontier else self._short_of(reach)
            if world := shrink(self.trials, self.goal, self._at(genome, value)):
                statement = self.generator.statement
                witness = describe(
                    statement, world, statement.show, failure(statement, statement.show, world)
                )
                trail = tuple(self.side * x for x in trail if reach == self.frontier)
                direction: Literal["at least", "at most"] = "at least" if self.side > 0 else "at most"
                limit = self.side * (inf if trail else reach)
                return Threshold(direction, self.side * value, witness, limit, bool(trail), trail)
        return None

    def _direction(self) -> int:
        """1 if instances break the claim more easily when the constant is smaller, and otherwise -1."""
        balance = 0.0
        for shape in sorted(self.generator.shapes, key=lambda s: -self.generator.shapes[s])[:5]:
            genes = self.generator.sample(shape, 200, self.trials.tally.rng)
            for factor in (1.5, 30):
                low, high = (
                    sorted([self.start * factor, self.start / factor]) if self.start else (-factor, factor)
                )
                scores = [self._scores(shape, genes, np.array(x)) for x in (low, high)]
                balance += (scores[0] > 0).sum() - (scores[1] > 0).sum()
                balance += np.sign(scores[0] - scores[1]).mean() / 100
        return 1 if balance >= 0 else -1

    def _scores(self, shape: Shape, genes: Array, values: Array) -> Array:
        genes = np.where(self.generator.frozen(shape)[:, None], values, genes)
        return self.trials.scores(shape, genes, self.goal)

    def _at(self, genome: Genome, value: Fraction) -> Genome:
        gene = self.generator.gene(self.side * value)
        return Genome(genome.shape, np.where(self.generator.frozen(genome.shape), gene, genome.genes))

    def _episode(self, shape: Shape, generations: int, alone: bool = False) -> None:
        rng = self.trials.tally.rng
        self.goal.view = int(rng.integers(self.goal.views))
        if self.records:
            held = self.frontier + (abs(self.frontier) or self.scale) * rng.choice([0.2, 0.02, 1e-3])
        else:  # nothing is refuted yet, so make it easier than it was typed
            easing = rng.choice([1.2, 2, 10]) ** (-1 if self.side * self.start > 0 else 1)
            held = self.side * self.start * easing if self.start else -self.scale / easing
        self.generator.held = self.side * held
        if self.trials.is_new(shape):
            self.trials.sample(shape)
        batch = self.trials.sample(shape, self.goal)
        chains = starts(shape, batch.genes, batch.scores[self.goal], 4 if alone else CHAINS)
        if shape in self.leaders and (alone or rng.random() < 0.3):
            genes = chains.genes.copy()
            genes[:, : 4 if alone else 1] = self.leaders[shape][1].genes[:, None]
            genes[self.generator.frozen(shape)] = self.generator.held
            chains = Chains(shape, genes, self.trials.scores(shape, genes, self.goal))
        chains = climb(self.trials, self.goal, chains, batch.genes, generations, enough=inf)
        if chains.best <= 0 and not generations:
            return
        leader = chains.leader
        reach = self._reach(leader)
        if reach > self.leaders.get(shape, (-inf,))[0]:
            is_record = reach > self.frontier + 1e-7 * abs(reach)
            if is_record and not self.trials.confirmed(self._at(leader, self._short_of(reach)), self.goal):
                self.goal.caution += 1
                return
            self.leaders[shape] = reach, leader
            self.records += [(reach, leader)] * is_record

    def _reach(self, genome: Genome) -> float:
        """The furthest value at which one instance breaks the claim."""
        rungs = self.scale * np.geomspace(1e-9, 1.01 * FAR, 44)
        values = np.concatenate([-rungs[::-1], [0], rungs])
        values = values[values * self.side * self.start > 0] if self.keeps_sign else values
        genes = np.repeat(genome.genes[:, None], len(values), 1)
        reach = -inf
        for _ in range(5):
            breaks = self._scores(genome.shape, genes, self.side * values) > 0
            if not breaks.any():
                break
            last = np.flatnonzero(breaks)[-1]
            reach = float(values[last])
            if last + 1 == len(values):
                break
            values = np.linspace(values[last], values[last + 1], len(values))
        return reach

    def _short_of(self, reach: float) -> Fraction:
        """A value of a few digits that is just short of `reach`."""
        size = max(abs(reach), self.scale / 1000)
        step = Fraction(10) ** (floor(log10(size * (1 - 1e-6))) + 1 - DIGITS)
        return (ceil(Fraction(reach) / step - Fraction(1, 100)) - 1) * step

    def _families(self) -> Iterator[Sequence[tuple[float, Genome]]]:
        """Instances whose reach may grow without bound, as a parameter of theirs grows geometrically."""
        reach, genome = self.records[-1]
        if reach >= FAR * self.scale:
            yield [(x * (1 + 2 * 10.0**-DIGITS), genome) for x in self.scale * np.array([1, 10, 100, 1000])]
        layout = self.generator.layout(genome.shape)
        size = abs(genome.genes)
        is_extreme = (size > 300) | ((size > 0) & (size < 1 / 300))
        milder = []
        for power in (0.25, 0.5, 0.75, 1) if is_extreme.any() else ():
            genes = np.where(is_extreme, np.copysign(size**power, genome.genes), genome.genes)
            milder.append(Genome(genome.shape, np.where(layout.is_whole, genes.round(), genes)))
        yield [(self._reach(each), each) for each in milder]
        for sort, count in genome.shape.sizes:
            shapes = [genome.shape.resized(sort, n) for n in (2, 4, 8, 16)]
            if count >= 3 and all(shapes[-1].cells(b.axes) <= MAX_CELLS for b in layout.blocks.values()):
                for shape in shapes * 3:
                    self._episode(shape, GENERATIONS // 2)
                yield [self.leaders[shape] for shape in shapes if shape in self.leaders]

    def _trail(self, family: Sequence[tuple[float, Genome]]) -> tuple[Fraction, ...]:
        """The exactly refuted values of a family, if its steps do not shrink as they would near a limit."""
        steps = [after[0] - before[0] for before, after in pairwise(family)]
        if len(steps) < 3 or not 0.02 * self.scale < steps[0] < inf:
            return ()
        if any(later < 0.85 * earlier for earlier, later in pairwise(steps)):
            return ()
        values = tuple(self._short_of(reach) for reach, _ in family)
        pairs = zip(values, family, strict=True)
        is_exact = all(self.trials.confirmed(self._at(genome, x), self.goal) for x, (_, genome) in pairs)
        return values if is_exact else ()
