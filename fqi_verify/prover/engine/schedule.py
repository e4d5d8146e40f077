"""The order in which the methods are tried on one comparison.

Effort comes in levels. Below level 1 there is only a glance, for signs and side conditions. Each higher level
has longer searches, more of the library, and the strategies.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from fqi_verify.prover.auto.knowledge.facts import Plan
from fqi_verify.prover.auto.reductions import cases, hypotheses, integrals, logarithms, rewording
from fqi_verify.prover.auto.reductions.strategies import Strategy
from fqi_verify.prover.engine import moves
from fqi_verify.prover.engine.turns import Try


class Turn(NamedTuple):
    """A way to try a comparison, with the settings of its `Try`."""

    level: int  # the least at which it is taken
    method: Callable[[Try], Plan | None]
    stage: int
    premises: int = 0
    needs: int = 0
    nonlinear: int = 0
    work: int = 0

    def take(self, at: Try) -> Plan | None:
        premises = min(self.premises, at.level - 1)
        settings = self.stage, premises, self.needs, self.nonlinear, self.work
        return self.method(Try(at.engine, at.goal, at.context, at.level, at.trail, *settings))


def _each(*strategies: Strategy) -> Callable[[Try], Plan | None]:
    return partial(Try.each, options=strategies)


_LOGARITHMS = _each(logarithms.by_merging, logarithms.by_vanishing)
_RANGES = _each(
    integrals.by_integral,
    integrals.by_emptiness,
    integrals.by_averaging,
    integrals.by_splitting,
    integrals.by_strict_terms,
)

# Cheap and likely turns come first.
SCHEDULE = (
    Turn(1, Try.addition, 1, premises=1),
    Turn(1, _each(cases.by_absurdity), 0),
    Turn(3, Try.deviation, 2),
    Turn(2, _each(rewording.by_rounding), 2),
    Turn(1, Try.dominance, 2),
    Turn(1, Try.thresholds, 1),
    Turn(1, Try.forms, 1, nonlinear=2),
    Turn(1, Try.search, 1, needs=40, premises=1),
    Turn(1, Try.congruence, 1),
    Turn(3, moves.chain, 1),
    Turn(1, Try.points, 1),
    Turn(1, Try.integers, 1),
    Turn(1, Try.products, 1, nonlinear=1),
    Turn(1, Try.peaks, 1, premises=1),
    Turn(1, Try.sampled, 1, needs=50, premises=1),
    Turn(1, Try.logarithms, 1, nonlinear=1),
    Turn(1, Try.identities, 1, needs=50, premises=1),
    Turn(1, Try.powers, 1),
    Turn(1, _LOGARITHMS, 1),
    Turn(2, _LOGARITHMS, 2),
    Turn(2, Try.library, 2),
    Turn(2, Try.vectors, 2),
    Turn(2, Try.logarithms, 1, nonlinear=2),
    Turn(1, Try.terms, 1, premises=1),
    Turn(2, moves.extremes, 1, premises=1),
    Turn(3, moves.witnesses, 1),
    Turn(3, moves.shift, 1),
    Turn(3, moves.numerals, 2),
    Turn(3, Try.moments, 2),
    Turn(2, Try.rates, 1, work=3500),
    Turn(3, Try.theorems, 1, work=3000),
    Turn(2, _RANGES, 2),
    Turn(2, Try.peeling, 0),
    Turn(3, Try.rounds, 2, work=2500),
    Turn(3, Try.waypoint, 2, work=2500),
    Turn(2, Try.descent, 2),
    Turn(2, Try.shifting, 2, work=2000),
    Turn(2, Try.special, 2),
    Turn(2, Try.known_values, 1),
    Turn(3, Try.best_value, 2),
    Turn(2, _each(logarithms.by_taking_logarithms, rewording.by_splitting_roots), 2),
    Turn(2, Try.termwise, 2),
    Turn(2, _each(integrals.by_summing), 2),
    Turn(2, Try.cauchy, 1, premises=1),
    Turn(2, Try.chains, 2, needs=60, premises=1),
    Turn(2, _each(hypotheses.by_contraposition), 2),
    Turn(3, Try.parameters, 2),
    Turn(3, Try.invariant, 2),
    Turn(2, Try.induction, 2),
    Turn(2, Try.addition, 2),
    Turn(2, Try.forms, 2, nonlinear=3),
    Turn(2, Try.forms, 2),
    Turn(2, Try.peaks, 2),
    Turn(2, Try.sampled, 2, needs=80, premises=1),
    Turn(3, Try.restated, 1),
    Turn(2, Try.search, 2, needs=50),
    Turn(2, _each(integrals.by_stretches), 1),
    Turn(1, Try.principle, 1),
    Turn(2, Try.search, 2, needs=120),
    Turn(2, Try.products, 2, nonlinear=1),
    Turn(2, Try.library, 2, premises=1),
    Turn(2, Try.search, 2, needs=150, premises=1),
    Turn(2, Try.shifting, 2, work=20000),
    Turn(2, Try.peeling, 2),
    Turn(1, Try.search, 1, needs=110, premises=2),
    Turn(1, Try.strategies, 1),
    Turn(3, Try.sampled, 3, needs=150, premises=1),
    Turn(3, Try.search, 3, needs=140),
    Turn(2, Try.products, 2, nonlinear=2),
    Turn(2, Try.strategies, 2),
    Turn(3, Try.search, 2, needs=350, premises=2),
    Turn(3, Try.products, 3, nonlinear=3),
)
