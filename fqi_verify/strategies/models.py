"""Strategies for concrete models, and for tables and datasets that fit one."""

from fractions import Fraction
from math import ceil

import numpy as np
from hypothesis import strategies as st

from fqi_verify.discounted import A, S
from fqi_verify.errors import InputError
from fqi_verify.evaluation.numbers.arithmetic import Array
from fqi_verify.language import Claim
from fqi_verify.mdp import Dataset, Model
from fqi_verify.search.draw.generator import Generator
from fqi_verify.search.shapes import Shape
from fqi_verify.search.worlds import ExactWorld
from fqi_verify.strategies import drawing
from fqi_verify.strategies.examples import Example

_MAX_SIZE = 12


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


def _at(generator: Generator, states: int, actions: int, others: int = 1) -> st.SearchStrategy[ExactWorld]:
    if not 1 <= min(states, actions) <= max(states, actions) <= _MAX_SIZE:
        raise InputError(f"these strategies take from 1 to {_MAX_SIZE} states, and as many actions.")
    sorts = [sort for sort, _ in next(iter(generator.shapes)).sizes]
    sizes = tuple((sort, {S: states, A: actions}.get(sort, others)) for sort in sorts)
    return drawing.worlds(generator, Shape(sizes, 0, 1))


def _tables(sort: str, model: Model) -> st.SearchStrategy[Array]:
    generator = drawing.generator_of(Claim(given={"x": sort}, show="x == x"))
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
    generator = drawing.generator_of(claim)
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
