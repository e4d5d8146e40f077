"""Ordinary instances of a claim's hypotheses, on which to try a formula before it is worth proving."""

from collections.abc import Callable, Sequence
from zlib import crc32

import numpy as np

from fqi_verify.evaluation.numbers.arithmetic import Array
from fqi_verify.inspection import arguments, subterms
from fqi_verify.kernel import BOOL, REAL, KernelError, Term, Var
from fqi_verify.language.statement import Statement
from fqi_verify.search.conditions import head
from fqi_verify.search.draw.generator import Generator
from fqi_verify.search.shapes import Shape, finite_sorts
from fqi_verify.search.worlds import FloatWorld

DRAWN, KEPT = 768, 128
LEAST = 4  # so that neither rounding nor chance decides
FAILING_SHARE = 0.04
TOO_LARGE = (KernelError, OverflowError, RecursionError, MemoryError)


class Examples:
    """One batch in floats. It is the same in every process, whatever the seed of the search."""

    def __init__(self, statement: Statement) -> None:
        generator = Generator(statement, [statement.show.plain, statement.show.defined])
        self._shape = shape = max(generator.shapes, key=lambda shape: _merit(shape, generator.shapes[shape]))
        genes = generator.sample(shape, DRAWN, np.random.default_rng(0))
        drawn, is_met = generator.floats(shape, genes), np.ones(DRAWN, bool)
        for assumption in generator.assumptions:
            is_met &= drawn.slack(assumption) > 0
        genes = genes[:, is_met]
        extremeness = np.abs(np.log(np.where(genes == 0, 0.3, np.abs(genes)))).max(0, initial=0)
        genes = genes[:, np.argsort(extremeness, kind="stable")[:KEPT]]
        self._met: dict[Term, Array] = {}  # where each hypothesis of a subgoal holds
        self._world = generator.floats(shape, genes) if genes.shape[1] >= LEAST else None

    def holds(self, formula: Term, given: Sequence[Term]) -> bool | None:
        """Whether a formula holds wherever `given` do, or None if these instances cannot tell."""
        among = np.ones(1, bool)
        for hypothesis in given:
            if hypothesis not in self._met:
                self._met[hypothesis] = self._slack(hypothesis) > 0
            among = among & self._met[hypothesis]
        if among.any():
            slack = self._slack(formula)
            among, slack = np.broadcast_arrays(among, slack)
            if (among & (slack < 0)).sum() >= max(LEAST, FAILING_SHARE * among.sum()):
                return False
            if among.sum() >= LEAST and (slack[among] > 0).all():
                return True
        return None

    def typical(self, t: Term) -> float | None:
        """The mean of a number, if these instances can tell."""
        values = self._computed(t, lambda world, t: world.floats.value(t))
        return None if values is None or not np.isfinite(middle := np.mean(values)) else float(middle)

    def _slack(self, formula: Term) -> Array:
        found = self._computed(formula, FloatWorld.slack)
        return np.zeros(1) if found is None else found

    def _computed(self, formula: Term, read: Callable[[FloatWorld, Term], Array]) -> Array | None:
        if self._world is not None and not any(map(_is_guessed, subterms(formula))):
            new = [x for x in formula.free if x not in self._world.values and x.name[0] != "@"]
            is_known = set(finite_sorts([formula])) <= dict(self._shape.sizes).keys()
            if is_known and not any(x.sort.parts or x.sort == BOOL for x in new):
                for x in new:
                    self._world.assign(x, self._arbitrary(x, self._world.batch))
                try:
                    with np.errstate(all="ignore"):
                        return read(self._world, formula)
                except (*TOO_LARGE, KeyError):  # a symbol, such as an order, that the claim itself lacks
                    pass
        return None

    def _arbitrary(self, x: Var, batch: int) -> Array:
        """Values for a variable that a proof has brought in. A number is most often an index."""
        u, kind = np.random.default_rng(crc32(x.name.encode())).random((2, batch))
        if x.sort != REAL:
            return np.asarray(u * self._shape.size(x.sort)).astype(int)
        return np.asarray(np.where(kind < 0.75, np.floor(u**2 * (self._shape.limit + 1)), 3 * u - 1))


def _is_guessed(t: Term) -> bool:
    """A quantifier over functions, or an optimum: floats only guess at those, and slowly."""
    is_general = head(t) == "forall" and bool(arguments(t)[0].sort.axes[0].parts)
    return is_general or head(t) in ("has_maximum", "has_supremum", "is_upper_bound", "supremum")


def _merit(shape: Shape, share: float) -> tuple[bool, bool, float]:
    """Small and common, but with no set of one element, on which too much is true."""
    return shape.limit < 10, all(n > 1 for _, n in shape.sizes), share
