"""The strategy for the instances of a claim: what Hypothesis chooses, and what it steers by."""

from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any

import numpy as np
from hypothesis import reject, target
from hypothesis import strategies as st
from hypothesis.errors import InvalidArgument

from fqi_verify.language import Claim
from fqi_verify.search.climb.goals import Goal
from fqi_verify.search.climb.margins import FLAT
from fqi_verify.search.climb.trials import Tally, Trials
from fqi_verify.search.draw.generator import Generator, Genome
from fqi_verify.search.shapes import Shape
from fqi_verify.strategies import drawing, families
from fqi_verify.strategies.examples import Example
from fqi_verify.strategies.tightening import tightened

_USUAL_BYTES = 200  # exact arithmetic is slow, so larger shapes are drawn less often
_RESOLUTION = 24  # how many times as often as the rarest shape the commonest is drawn

# An example is left as drawn (None), or is tightened with some steps of climbing. The steps rise, so that
# Hypothesis shrinks towards the plain draw, and takes a promising example further by trying the next entry.
_CLIMBS = (2, 4, 8, 20)
_SEEDS = st.binary(min_size=3, max_size=3)


def instances(
    claim: Claim, *, around: st.SearchStrategy[Mapping[str, Any]] | None = None, climb: bool = True
) -> st.SearchStrategy[Example]:
    """Instances that are built to meet the claim's hypotheses, most of them with little slack.

    A few may miss the hypotheses: see `meets_hypotheses`. `around` draws values for some of the variables,
    laid out as in a witness, and each instance is then built round those. Without `climb`, no instance is
    improved step by step, which is quicker and finds less.
    """
    generator = drawing.generator_of(claim)
    shapes, climbs = st.sampled_from(_shapes(generator)), _CLIMBS if climb else ()

    @st.composite
    def examples(draw: st.DrawFn) -> Example:
        shape = draw(shapes)
        if around is not None:
            holder, shape = families.near(draw, generator, shape, around)
            return _tight(holder, shape, draw(st.sampled_from([0, *climbs])), draw(_SEEDS))
        steps = draw(st.sampled_from([None, None, None, 0, 0, 0, *climbs]))
        if steps is None:
            return Example(generator.statement, draw(drawing.worlds(generator, shape)))
        return _tight(generator, shape, steps, draw(_SEEDS))

    return examples()


def _tight(generator: Generator, shape: Shape, steps: int, seed: bytes) -> Example:
    statement, tally = generator.statement, Tally(np.random.default_rng(list(seed)))
    goal = Goal(statement.show, "refuted")
    goal.view = int(tally.rng.integers(goal.views))
    if not generator.given and (others := _variants(generator)) and tally.rng.random() < 0.3:
        generator = others[tally.rng.integers(len(others))]
    trials = Trials(generator, tally)
    found = None
    for genes, score in tightened(trials, goal, shape, steps):
        if world := trials.exactly(Genome(shape, genes)):
            found = Example(statement, world)
            if found.meets_hypotheses:
                _steer(statement.claim, goal.view, score)
                break
    return found or reject()


def _steer(claim: Claim, view: int, score: float) -> None:
    # Hypothesis takes one score for a label, so of two instances of a claim in one test the first steers.
    if score > FLAT:
        with suppress(InvalidArgument):
            target(score, label=f"nearness to the bound of {claim.name}, measure {view + 1}")


@lru_cache(maxsize=256)
def _shapes(generator: Generator) -> list[Shape]:
    """Each shape, as many times as it should be drawn."""
    shares = {
        shape: share * min(1, _USUAL_BYTES / drawing.byte_count(generator, shape)) ** 2
        for shape, share in generator.shapes.items()
    }
    most = max(shares.values())
    return [shape for shape, share in shares.items() for _ in range(round(_RESOLUTION * share / most))]


@lru_cache(maxsize=256)
def _variants(generator: Generator) -> list[Generator]:
    """Those that aim at where the conclusion is false, and at where it is undefined."""
    show = generator.statement.show
    return [
        *generator.variants(show.fails, resolved=True),
        *generator.variants(~show.defined, resolved=False),
    ]
