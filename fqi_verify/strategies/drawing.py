"""Instances decoded from bytes that Hypothesis draws, and can shrink one by one.

The decoder is that of the search, so ties, deterministic rows and extreme discounts are common.
"""

from dataclasses import replace
from functools import lru_cache
from math import prod

import numpy as np
from hypothesis import reject
from hypothesis import strategies as st

from fqi_verify.evaluation.numbers.arithmetic import Array
from fqi_verify.language import Claim, translate
from fqi_verify.language.unnamed import unnamed
from fqi_verify.search.climb.trials import Tally, Trials
from fqi_verify.search.draw.generator import Generator, Genome
from fqi_verify.search.shapes import Shape
from fqi_verify.search.witness.opening import open_quantifiers
from fqi_verify.search.worlds import ExactWorld, IrrationalError

_MAX_BYTES = 3000  # Hypothesis allows an example 8 KB
_SPARES = 96


@lru_cache(maxsize=256)
def generator_of(claim: Claim) -> Generator:
    if unnamed(claim):
        from fqi_verify.checking import check  # Only such a claim needs the prover.

        claim = check(claim, cache=False).claim
    written = translate(claim)
    statement, show = open_quantifiers(written, written.show)
    return Generator(replace(statement, show=show), [show.plain, show.defined])


def _genes(generator: Generator, shape: Shape, vector: bytes) -> tuple[Array, int]:
    """The genes that the bytes stand for, and how many bytes that takes. Missing ones count as 0."""
    used = 0

    def take(*axes: int) -> Array:
        nonlocal used
        start, used = used, used + prod(axes)
        return np.frombuffer(vector[start:used].ljust(prod(axes), b"\0"), np.uint8).reshape(*axes, 1)

    return generator.prior.draw(generator.layout(shape), take), used


@lru_cache(maxsize=4096)
def byte_count(generator: Generator, shape: Shape) -> int:
    return _genes(generator, shape, b"")[1]


def worlds(generator: Generator, shape: Shape) -> st.SearchStrategy[ExactWorld]:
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

    size = min(byte_count(generator, shape), _MAX_BYTES)
    return st.binary(min_size=size, max_size=size).map(decoded)
