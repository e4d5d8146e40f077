"""Values for the number variables of a goal that meet what is assumed of them. They only guide the search."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import count
from zlib import crc32

import numpy as np

from fqi_verify.evaluation import Floats
from fqi_verify.evaluation.numbers.arithmetic import Array
from fqi_verify.kernel import REAL, App, Defined, Lam, Primitive, Sort, Term, Var
from fqi_verify.prover.auto.knowledge.context import Context
from fqi_verify.prover.auto.knowledge.facts import is_quantified
from fqi_verify.prover.auto.terms.products import digest, movable

DRAWN, KEPT = 4000, 200
LARGEST_NATURAL = 120


@cache
def is_scalar(t: Term) -> bool:
    """Whether a term is computed from number variables only."""
    return all(x.sort == REAL for x in t.free) and not movable(t) and not _chooses(t)


@cache
def _chooses(t: Term) -> bool:
    if isinstance(t, Lam | Defined):
        return _chooses(t.body)
    if isinstance(t, App):
        return any(map(_chooses, (t.head, *t.args)))
    return isinstance(t, Primitive) and t.name == "choose"


class Samples:
    """Some instances. A hypothesis that none of them meets is passed over."""

    def __init__(
        self, variables: Sequence[Var], naturals: frozenset[Var], hypotheses: Sequence[Term]
    ) -> None:
        serial = count(3)
        self._sizes: dict[Sort, int] = defaultdict(lambda: next(serial))
        drawn = {x: _drawn(x, is_natural=x in naturals) for x in variables}
        floats, kept = Floats(self._sizes, drawn), np.ones(DRAWN, bool)
        for hypothesis in hypotheses:
            meets = kept & (floats.slack(hypothesis) > 0)
            kept = meets if meets.any() else kept
        self.count = min(int(kept.sum()), KEPT)
        self._floats = Floats(self._sizes, {x: values[kept][:KEPT] for x, values in drawn.items()})

    def values(self, t: Term) -> Array:
        return np.broadcast_to(self._floats.value(t), (self.count,))

    def failures(self, formula: Term) -> Array:
        """The positions of the instances where a formula is false."""
        return np.flatnonzero(self.values(formula) < 0)


@lru_cache(maxsize=256)
def _drawn(x: Var, *, is_natural: bool) -> Array:
    """Mostly between 0 and 1, where rates and errors lie. Three digits keep exact arithmetic cheap."""
    u, kind = np.random.RandomState(crc32(x.name.encode())).random_sample((2, DRAWN))
    if is_natural:
        return np.asarray(np.floor(LARGEST_NATURAL**u - 0.3))
    wide = 10 ** (4 * u - 2)
    values = np.select([kind < 0.55, kind < 0.8], [0.02 + 0.96 * u, wide], -np.sqrt(wide))
    unit = 10 ** (np.floor(np.log10(np.abs(values))) - 2)
    return np.asarray(np.round(values / unit) * unit)


_samples = lru_cache(maxsize=64)(Samples)


def samples(variables: frozenset[Var], context: Context) -> Samples:
    """Instances of some variables, and of those that the hypotheses tie to them."""
    facts = [fact.formula for fact in context.known.values() if fact.role == "hypothesis"]
    facts = [t for t in facts if is_scalar(t) and not is_quantified(t)]
    while more := [t.free for t in facts if t.free & variables and not t.free <= variables]:
        variables = variables.union(*more)
    hypotheses = tuple(t for t in facts if t.free and t.free <= variables)
    return _samples(
        tuple(sorted(variables, key=digest)), variables.intersection(context.naturals), hypotheses
    )
