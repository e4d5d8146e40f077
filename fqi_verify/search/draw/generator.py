"""The one source of instances for a claim: numpy batches it, Hypothesis draws it, the rest edit its genes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from math import lcm, prod

import numpy as np

from fqi_verify.discounted import REWARDS
from fqi_verify.evaluation.chances.outcomes import MAX_PATHS, Paths
from fqi_verify.evaluation.numbers.arithmetic import Array
from fqi_verify.inspection import subterms
from fqi_verify.kernel import TRUE, Num, Term, Var
from fqi_verify.language.denoting.experiment import IS_LISTED
from fqi_verify.language.statement import Statement
from fqi_verify.search.conditions import head
from fqi_verify.search.draw.adapted import Adapter
from fqi_verify.search.draw.decoder import Decoder
from fqi_verify.search.draw.genes import Layout
from fqi_verify.search.draw.prior import Prior
from fqi_verify.search.plan.recipes import Solving, literal_plan, make_plan
from fqi_verify.search.plan.sizes import counts, shapes
from fqi_verify.search.rounding import rational
from fqi_verify.search.shapes import Shape
from fqi_verify.search.worlds import ExactWorld, FloatWorld, World

MAX_PAIRED_PATHS = 48


@dataclass(frozen=True, eq=False)
class Genome:
    shape: Shape
    genes: Array  # one vector


def _before_draws(statement: Statement) -> Statement:
    """Without the hypotheses about the draws, which are made last. Those are left to the `Adapter`."""
    random = statement.experiment.variables if statement.experiment else ()
    return replace(
        statement, assumptions=tuple(f for f in statement.assumptions if f.holds.free.isdisjoint(random))
    )


class Generator:
    """Instances for judging the terms `about`, built to meet the hypotheses and then `aim`.

    A `literal` one builds nothing: its genes are the entries of the instance. The parts in `given` are
    literal too, and the rest are built round them. No gene of `fixed` or of `given` is moved.
    """

    def __init__(
        self,
        statement: Statement,
        about: Sequence[Term],
        *,
        aim: Term = TRUE,
        solving: Solving = "together",
        literal: bool = False,
        fixed: Var | None = None,
        given: frozenset[Var] = frozenset(),
    ) -> None:
        self.statement, self.about, self.fixed, self.given = statement, tuple(about), fixed, given
        self.assumptions = [formula.holds for formula in statement.assumptions]
        self.terms = [
            *about,
            *self.assumptions,
            *(statement.experiment.terms if statement.experiment else ()),
        ]
        self.assumptions[:0] = [IS_LISTED] if statement.experiment else []
        self.held: float | Array = 0.0  # the frozen genes of a sample
        if statement.experiment and not aim.free.isdisjoint(statement.experiment.variables):
            aim = TRUE
        self.plan = (
            literal_plan(statement)
            if literal
            else make_plan(
                _before_draws(statement), self.terms, aim=aim, fixed=fixed, solving=solving, given=given
            )
        )
        self.counted = frozenset(x for t in counts(self.terms) for x in t.free) - given
        self._layouts: dict[Shape, Layout] = {}
        self._known: dict[float, Fraction] = {}  # the genes that stand for a fraction too long to guess

    @cached_property
    def shapes(self) -> Mapping[Shape, float]:
        return shapes(self.statement, self.plan, self.terms)

    @cached_property
    def prior(self) -> Prior:
        typed = sorted({t.value for t in subterms(*self.terms) if isinstance(t, Num)})
        return Prior(typed, episodic=any(recipe.closure for recipe in self.plan.recipes))

    @cached_property
    def breadth(self) -> float:
        """How much search the claim deserves beside one of ordinary size, by how many genes it has."""
        usual = max(self.shapes, key=lambda shape: self.shapes[shape])
        few = len(self.shapes) / 50 + max(map(self.size, self.shapes)) / 8
        return min(few, max(1, self.size(usual) / 32), 2.5)

    @cached_property
    def _adapter(self) -> Adapter:
        return Adapter(self.statement)

    @cached_property
    def _most_paths(self) -> int:
        """Conditioning on a list compares each outcome with each."""
        in_pairs = any(head(t) == "conditioned" and t.loose for t in subterms(*self.terms))
        return MAX_PAIRED_PATHS if in_pairs else MAX_PATHS

    def size(self, shape: Shape) -> int:
        """How many numbers an instance has."""
        return sum(prod(map(shape.size, recipe.part.axes)) for recipe in self.plan.recipes)

    def layout(self, shape: Shape) -> Layout:
        if shape not in self._layouts:
            signed = self.statement.claim.rewards == "signed"
            self._layouts[shape] = Layout(self.plan, shape, self.counted, signed)
        return self._layouts[shape]

    def frozen(self, shape: Shape) -> Array:
        """Which genes no climbing or shrinking may change."""
        mask = np.zeros(self.layout(shape).size, bool)
        for x in self.given if self.fixed is None else {self.fixed, *self.given}:
            mask[self.layout(shape).blocks[x, "value"].where] = True
        return mask

    def idle(self, shape: Shape) -> Array:
        """Which genes make no difference to any term."""
        layout, used = self.layout(shape), frozenset().union(*(t.free for t in self.terms))
        declared = {x for variable in self.statement.variables for x in variable.parts}
        has_noise = (REWARDS, "value") in layout.blocks
        mask = np.zeros(layout.size, bool)
        for block in layout.blocks.values():
            part = block.part
            is_mean = has_noise and part.is_mean_reward and block.field == "value"
            shapes_others = part.is_noise or part.role == "bound" or part.var not in declared
            mask[block.where] = is_mean or not (shapes_others or part.var in used)
        return mask

    def sample(self, shape: Shape, batch: int, rng: np.random.Generator) -> Array:
        def take(*axes: int) -> Array:
            count = prod(axes) * batch
            words = rng.bit_generator.random_raw(count // 8 + 1).astype("<u8", copy=False)
            return words.view(np.uint8)[:count].reshape(*axes, batch)

        genes = self.prior.draw(self.layout(shape), take)
        genes[self.frozen(shape)] = self.held
        return genes

    def floats(self, shape: Shape, genes: Array) -> FloatWorld:
        world = FloatWorld(shape, genes.shape[1])
        if shape.most_steps:
            world.floats.limit_steps(shape.most_steps)
        with np.errstate(all="ignore"):
            Decoder(self.plan, self.layout(shape), self.statement.bounds, genes, world).run()
            self._draw(world, most=self._most_paths)
        return world

    def _draw(self, world: World, **how: int) -> None:
        def draw(built: int, until: int | None) -> Paths:
            world.draw(self.statement.experiment, built=built, until=until, **how)
            assert world.paths is not None
            return world.paths

        if self._adapter.builds:
            self._adapter.run(world, draw)
        else:
            world.draw(self.statement.experiment, **how)

    def exactly(self, genome: Genome) -> ExactWorld:
        """The instance in fractions. It is only proposed: whoever relies on it checks the hypotheses."""
        genes = np.array([self.fraction(x) for x in genome.genes.tolist()], dtype=object).reshape(-1, 1)
        world = ExactWorld(genome.shape)
        Decoder(self.plan, self.layout(genome.shape), self.statement.bounds, genes, world).run()
        self._draw(world)
        return world

    def fraction(self, gene: float) -> Fraction:
        return self._known[gene] if gene in self._known else rational(gene)

    def gene(self, value: Fraction) -> float:
        """The gene that stands for exactly this number."""
        self._known[float(value)] = value
        return float(value)

    def literal(self, world: ExactWorld) -> tuple[Generator, Genome]:
        """A literal generator, and the genome from which it decodes the same instance."""
        plain = Generator(self.statement, self.about, literal=True, fixed=self.fixed)
        return plain, Genome(world.shape, plain.encoded(world))

    def encoded(self, world: ExactWorld) -> Array:
        """The genes that give the literal parts their values in `world`. All others are 0."""
        layout = self.layout(world.shape)
        genes = np.zeros(layout.size)
        for block in (block for block in layout.blocks.values() if block.recipe.is_literal):
            rows = (world.values | world.as_drawn)[block.part.var].reshape(-1, block.width)
            if block.role == "discount":
                rows = rows / (1 - rows)
            elif block.role == "reward":
                rows = rows / world.numbers(self.statement.bounds[1])
            elif block.role == "mass":
                scales = [lcm(*(x.denominator for x in row)) for row in rows]
                rows = rows * np.array([n if n < 10**9 else 1 for n in scales], dtype=object)[:, None]
            genes[block.where] = [self.gene(Fraction(x)) for x in rows.ravel()]
        return genes

    def variants(self, aim: Term, resolved: bool) -> list[Generator]:
        """Other ways to build instances: on a thin set that meets `aim`, or with the equations `resolved`."""
        found = [Generator(self.statement, self.about, aim=aim, given=self.given)]
        if resolved and any(recipe.equations for recipe in self.plan.recipes):
            ways: tuple[Solving, ...] = ("apart", "never")
            found += [Generator(self.statement, self.about, solving=way, given=self.given) for way in ways]
        return [other for other in found if other.plan.constraints != self.plan.constraints]
