"""Hypothesis strategies for property tests of MDP theory. Every number is an exact fraction.

Hypothesis draws a vector of bytes, and the decoder that the search uses turns it into an instance. So ties,
deterministic rows, absorbing states and extreme discounts are common, and a failing example shrinks.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property, lru_cache
from math import ceil, prod
from typing import Any

import numpy as np
from hypothesis import HealthCheck, given, reject, settings
from hypothesis import strategies as st

from fqi_verify.errors import InputError
from fqi_verify.evaluation.arithmetic import Array
from fqi_verify.language import Claim, Statement, expression, translate
from fqi_verify.language.definitions import A, S
from fqi_verify.mdp import Dataset, Model
from fqi_verify.search import Witness
from fqi_verify.search.climb.trials import Tally, Trials
from fqi_verify.search.draw.generator import Generator, Genome
from fqi_verify.search.shapes import Shape
from fqi_verify.search.witness.replaying import describe, failure, meets_hypotheses
from fqi_verify.search.worlds import ExactWorld, IrrationalError

__all__ = [
    "Example",
    "complete_classes",
    "datasets",
    "holds_on_examples",
    "instances",
    "mdps",
    "pair_distributions",
    "policies",
    "q_functions",
    "state_distributions",
    "v_functions",
]

_MAX_BYTES = 3000  # Hypothesis allows an example 8 KB
_USUAL_BYTES = 200  # exact arithmetic is slow, so larger shapes are drawn less often
_MAX_COUNT = 100
_SPARES = 96
_MAX_SIZE = 12


@dataclass(frozen=True, eq=False, repr=False)
class Example:
    """One exact instance of a claim. `example["gamma"]` is the value of a variable."""

    statement: Statement
    _world: ExactWorld = field(compare=False)

    @cached_property
    def meets_hypotheses(self) -> bool:
        return meets_hypotheses(self.statement, self._world)

    @cached_property
    def holds(self) -> bool | None:
        """Whether the conclusion is defined and true, or None if intervals cannot decide."""
        return self._world.exact.truth(self.statement.show.holds)

    @property
    def refutes(self) -> bool:
        """Whether it meets the hypotheses and makes the conclusion false or undefined."""
        return self.meets_hypotheses and self.holds is False

    @cached_property
    def witness(self) -> Witness:
        show = self.statement.show
        return describe(self.statement, self._world, show, failure(self.statement, show, self._world))

    def value(self, text: str) -> Any:
        """An expression in the claim's names: a Fraction, an Interval if irrational, or nested lists."""
        t = expression(self.statement.claim, text)
        if missing := sorted(x.name for x in t.free - self._world.values.keys() if x.name[0] != "@"):
            raise InputError(f"{text!r} needs {', '.join(missing)}, which this claim does not use.")
        return self._world.exact.value(t, length=self._world.shape.length)

    def __getitem__(self, name: str) -> Any:
        return self.witness.values[name]

    def __repr__(self) -> str:
        verdict = f", {self.witness.verdict}" if self.witness.verdict else ""
        lines = "".join(f"\n    {line}" for line in str(self.witness).splitlines())
        return f"<an instance of {self.statement.claim.name}{verdict}{lines}\n>"


def instances(claim: Claim) -> st.SearchStrategy[Example]:
    """Instances that are built to meet the claim's hypotheses. A few may not: see `meets_hypotheses`."""
    generator = _generator(claim)
    shares = {
        shape: share * min(1, _USUAL_BYTES / _bytes(generator, shape)) ** 3 * (shape.limit <= _MAX_COUNT)
        for shape, share in generator.shapes.items()
    }
    most = max(shares.values())
    shapes = [shape for shape, share in shares.items() for _ in range(round(12 * share / most))]
    worlds = st.sampled_from(shapes).flatmap(lambda shape: _worlds(generator, shape))
    return worlds.map(lambda world: Example(generator.statement, world))


def holds_on_examples(claim: Claim, examples: int = 60, least_met: float = 0.5) -> None:
    """A seeded property test. It fails on a counterexample, or if too few examples met the hypotheses."""
    met: list[bool] = []

    @settings(
        max_examples=examples,
        deadline=None,
        derandomize=True,
        database=None,
        suppress_health_check=list(HealthCheck),
    )
    @given(instances(claim))
    def test(example: Example) -> None:
        met.append(example.meets_hypotheses)
        if example.refutes:
            raise AssertionError(f"{claim.show} fails on {example!r}")

    test()
    if sum(met) < least_met * len(met):
        raise AssertionError(f"only {sum(met)} of {len(met)} examples met the hypotheses of {claim.name}")


def mdps(*, max_states: int = 4, max_actions: int = 3, signed: bool = False) -> st.SearchStrategy[Model]:
    """Models with rewards in [0, 1], or in [-1, 1] if `signed`, and a mu that is positive everywhere."""
    return _models(max_states, max_actions, signed, with_class=False)


def complete_classes(
    *, max_states: int = 4, max_actions: int = 2, signed: bool = False
) -> st.SearchStrategy[Model]:
    """Models like those of `mdps` whose class F holds 0, is bounded by Vmax and is closed under T."""
    return _models(max_states, max_actions, signed, with_class=True)


def policies(model: Model) -> st.SearchStrategy[Array]:
    """Stationary policies `pi[s, a]`, deterministic and not."""
    return _tables("Policy", model)


def state_distributions(model: Model) -> st.SearchStrategy[Array]:
    return _tables("StateDist", model)


def pair_distributions(model: Model) -> st.SearchStrategy[Array]:
    return _tables("PairDist", model)


def v_functions(model: Model) -> st.SearchStrategy[Array]:
    return _tables("VFunction", model)


def q_functions(model: Model) -> st.SearchStrategy[Array]:
    return _tables("QFunction", model)


@st.composite
def datasets(draw: st.DrawFn, model: Model) -> Dataset:
    """Counts of the transitions that the model can give, from typical of mu to as lopsided as can be."""
    law = model.mu.exact[:, :, None] * model.dense(True)
    lopsided = draw(pair_distributions(model))[:, :, None] * draw(state_distributions(model)) * (law > 0)
    share = draw(st.sampled_from([Fraction(n, 10) for n in (0, 10, 5, 1)])) if lopsided.any() else 0
    scale = draw(st.sampled_from([1, 4, 12, 100, 10_000]))
    count = np.frompyfunc(ceil, 1, 1)(scale * ((1 - share) * law + share * lopsided)).astype(int)
    state, action, successor = seen = np.nonzero(count)
    return Dataset(state, action, model.r.exact[state, action], successor, count[seen])


@lru_cache(maxsize=256)
def _generator(claim: Claim) -> Generator:
    statement = translate(claim)
    return Generator(statement, [statement.show.plain, statement.show.defined])


def _genes(generator: Generator, shape: Shape, vector: bytes) -> tuple[Array, int]:
    """The genes that the bytes stand for, and how many bytes that takes. Missing ones count as 0."""
    used = 0

    def take(*axes: int) -> Array:
        nonlocal used
        start, used = used, used + prod(axes)
        return np.frombuffer(vector[start:used].ljust(prod(axes), b"\0"), np.uint8).reshape(*axes, 1)

    return generator.prior.draw(generator.layout(shape), take), used


@lru_cache(maxsize=4096)
def _bytes(generator: Generator, shape: Shape) -> int:
    return _genes(generator, shape, b"")[1]


def _worlds(generator: Generator, shape: Shape) -> st.SearchStrategy[ExactWorld]:
    def decoded(vector: bytes) -> ExactWorld:
        genes = _genes(generator, shape, vector)[0]
        # Where construction falls short of the hypotheses, the bytes seed a batch of spares.
        trials = Trials(generator, Tally(np.random.default_rng(list(vector))))
        if generator.assumptions and not trials.run(shape, genes).is_met[0]:
            spares = trials.run(shape, generator.sample(shape, _SPARES, trials.tally.rng))
            genes = spares.genes[:, [spares.is_met.argmax()]] if spares.is_met.any() else genes
        try:
            return generator.exactly(Genome(shape, genes[:, 0]))
        except IrrationalError:
            reject()

    size = min(_bytes(generator, shape), _MAX_BYTES)
    return st.binary(min_size=size, max_size=size).map(decoded)


def _at(generator: Generator, states: int, actions: int, others: int = 1) -> st.SearchStrategy[ExactWorld]:
    if not 1 <= min(states, actions) <= max(states, actions) <= _MAX_SIZE:
        raise InputError(f"these strategies take from 1 to {_MAX_SIZE} states, and as many actions.")
    sorts = [sort for sort, _ in next(iter(generator.shapes)).sizes]
    sizes = tuple((sort, {S: states, A: actions}.get(sort, others)) for sort in sorts)
    return _worlds(generator, Shape(sizes, 0, 1))


def _tables(sort: str, model: Model) -> st.SearchStrategy[Array]:
    generator = _generator(Claim(given={"x": sort}, show="x == x"))
    [x] = generator.statement.variables[0].parts
    return _at(generator, model.states, model.actions).map(lambda world: world.values[x][..., 0])


def _models(max_states: int, max_actions: int, signed: bool, with_class: bool) -> st.SearchStrategy[Model]:
    closed = ["0 in F", "all(sup_norm(f) <= Vmax for f in F)", "is_complete(F)"]
    claim = Claim(
        given={"mu": "PairDist"} | ({"F": "FunctionClass"} if with_class else {}),
        assume=["mu > 0", *closed * with_class],
        show="r == r",
        rewards="signed" if signed else "nonnegative",
    )
    generator = _generator(claim)
    _at(generator, max_states, max_actions)  # refuses a bad size now, and not in the middle of a test

    def examples(sizes: tuple[int, int, int]) -> st.SearchStrategy[Example]:
        states, actions, seeds = sizes
        worlds = _at(generator, states, actions, 1 + seeds * max(states - 1, 1))
        return worlds.map(lambda world: Example(generator.statement, world))

    def model(example: Example) -> Model:
        values = dict(example.witness.values)
        if with_class:
            values["F"] = list(dict.fromkeys(values["F"]))
        return Model(**values)

    sizes = st.tuples(st.integers(1, max_states), st.integers(1, max_actions), st.integers(1, 3))
    return sizes.flatmap(examples).filter(lambda example: example.meets_hypotheses).map(model)
