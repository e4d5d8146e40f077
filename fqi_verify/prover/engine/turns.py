"""The ways to try one comparison."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

from fqi_verify.inspection import word_of
from fqi_verify.kernel import Term
from fqi_verify.language.meanings.definitions import expect
from fqi_verify.prover.auto.citing import rounds, witnesses
from fqi_verify.prover.auto.citing.chains import Chains
from fqi_verify.prover.auto.citing.theorems import Theorems
from fqi_verify.prover.auto.comparisons import points
from fqi_verify.prover.auto.comparisons.elementary import (
    by_logarithms,
    identities,
    is_elementary,
    is_logarithmic,
)
from fqi_verify.prover.auto.comparisons.linear import by_addition
from fqi_verify.prover.auto.comparisons.nonlinear import by_congruence, by_products
from fqi_verify.prover.auto.comparisons.parameters import Point, parameters
from fqi_verify.prover.auto.comparisons.sampling import is_scalar
from fqi_verify.prover.auto.comparisons.saturation import Search
from fqi_verify.prover.auto.knowledge.context import Context
from fqi_verify.prover.auto.knowledge.facts import (
    Fact,
    Plan,
    is_trivial,
    relation,
    together,
)
from fqi_verify.prover.auto.peaks.method import by_peaks
from fqi_verify.prover.auto.peaks.rates import by_rates
from fqi_verify.prover.auto.reductions import (
    cases,
    convexity,
    descent,
    deviations,
    dominance,
    exceptions,
    generalising,
    hypotheses,
    integers,
    integrals,
    invariants,
    logarithms,
    moments,
    naming,
    peeling,
    rewording,
    strategies,
    summands,
    thresholds,
    waypoints,
)
from fqi_verify.prover.auto.reductions.layers import Layers
from fqi_verify.prover.auto.reductions.strategies import Strategy
from fqi_verify.prover.auto.terms.products import movable
from fqi_verify.prover.auto.terms.words import subterms
from fqi_verify.prover.engine.work import PEELED, Searcher, Trail
from fqi_verify.prover.matrices.method import by_forms, by_vectors

WORK_PER_STEP = 12  # with all that a search spends on side conditions
PART_WORK = (100, 400, 2500)  # by level, for each part that peeling leaves
JOINT_WORK = 500  # on a goal with all the theorems that apply, once each has failed alone
MAX_STRATEGIES = 3  # applied one inside another

STRATEGIES: Sequence[Strategy] = (
    hypotheses.by_witness,
    strategies.both_ways,
    strategies.by_induction,
    descent.by_descent,
    strategies.maximum_principle,
    strategies.by_squares,
    strategies.under_mean,
    strategies.under_sum,
    cases.by_parts,
    cases.by_cases,
)
# Each of these applies to few goals, and is then likely to succeed.
SPECIAL: Sequence[Strategy] = (
    cases.by_settling,
    hypotheses.by_alternatives,
    hypotheses.by_witness,
    hypotheses.by_limit,
    generalising.by_any_count,
    exceptions.by_exception,
    rewording.by_simplifying,
    naming.by_naming,
    thresholds.by_like_terms,
    convexity.by_clearing,
    convexity.by_divergence,
    convexity.by_exponentials,
    convexity.by_slopes,
    generalising.by_tail,
    generalising.by_majorant,
)
_INDUCTIONS = (
    strategies.by_induction,
    descent.by_descent,
    descent.by_shifting,
    generalising.by_tail,
    generalising.by_majorant,
)
_ONCE = (
    hypotheses.by_limit,
    hypotheses.by_best_value,
    hypotheses.by_contraposition,
    exceptions.by_exception,
    thresholds.by_decay,
    thresholds.by_like_terms,
    hypotheses.by_witness,
    strategies.maximum_principle,
    strategies.both_ways,
    convexity.by_exponentials,
)


# They make the goal smaller, so any number may be applied.
_FREE = (
    cases.by_settling,
    rewording.by_simplifying,
    rewording.by_rounding,
    integrals.by_emptiness,
    logarithms.by_vanishing,
    PEELED,
)


def is_inducting(trail: Trail) -> bool:
    """Whether a goal is the very base or step of an induction."""
    return bool(trail) and trail[-1] in _INDUCTIONS


def _may_follow(strategy: Strategy, trail: Trail) -> bool:
    # After the maximum principle the point is fixed, which weakens the hypothesis.
    if strategy in _INDUCTIONS:
        return not {*_INDUCTIONS, strategies.maximum_principle, PEELED}.intersection(trail)
    return strategy not in trail or strategy not in _ONCE


@dataclass(frozen=True)
class Try:
    """One try at a comparison. Each public method is a way to make it."""

    engine: Searcher
    goal: Term
    context: Context
    level: int
    trail: Trail
    stage: int = 0  # how much of the library it sees, or the level of its subgoals
    premises: int = 0  # the level at which side conditions are proved
    needs: int = 0  # that a search may meet
    nonlinear: int = 0  # the level of the nonlinear solver
    work: int = 0  # that it may take, in steps

    def _rich(self) -> Context:
        return self.engine.instances.enriched(self.goal, self.context, self.stage)

    def addition(self) -> Plan | None:
        return by_addition(self.goal, self._rich(), self.premises, self.engine)

    def congruence(self) -> Plan | None:
        return by_congruence(self.goal, self._rich(), self.engine)

    def products(self) -> Plan | None:
        return by_products(self.goal, self._rich(), self.nonlinear, self.engine)

    def points(self) -> Plan | None:
        rich = self._rich()
        is_apt = points.is_about_points(self.goal, self.context)
        return points.by_instances(self.goal, rich, self.engine) if is_apt else None

    def peaks(self) -> Plan | None:
        return by_peaks(self.goal, self._rich(), self.premises, self.engine)

    def rates(self) -> Plan | None:
        find = partial(by_rates, self.goal, self._rich(), self.engine)
        is_apt = not (self.trail or descent.runs_back(self.goal, self.context))
        return self.engine.within(self.work, find) if is_apt else None

    def library(self) -> Plan | None:
        return self.engine.backward.from_library(self.goal, self.context, self.premises)

    def theorems(self) -> Plan | None:
        return None if is_scalar(self.goal) else self.engine.within(self.work, self._by_theorems)

    def _by_theorems(self) -> Plan | None:
        """Each is tried alone as soon as it is found, and at last all together."""
        engine, found = self.engine, list[Fact]()
        for find in Theorems(self.goal, self.context, engine.instances):
            found += (facts := engine.within(self.work / 2, find) or [])
            alone = replace(self, context=self.context.extend(facts), needs=30, premises=1)
            if facts and (plan := alone.addition() or alone.peaks() or alone.sampled()):
                return plan
        jointly = partial(engine.prove, self.goal, self.context.extend(found), 1, self.trail)
        return engine.within(JOINT_WORK, jointly) if found else None

    def invariant(self) -> Plan | None:
        engine = self.engine
        holds = partial(engine.oracle.holds, context=self.context, insist=True)
        find = partial(
            invariants.by_invariant, self.goal, self.context, holds, engine.reducer(self.stage, ())
        )
        return None if self.trail else engine.within(engine.allowance * 0.6, find)

    def parameters(self) -> Plan | None:
        engine = self.engine
        prove = engine.reducer(self.stage, self.trail)
        find = partial(naming.by_parameters, self.goal, self.context, prove, engine.oracle.aliases)
        return None if self.trail else engine.within(engine.allowance * 0.6, find)

    def known_values(self) -> Plan | None:
        engine = self.engine
        prove = engine.reducer(self.stage, (hypotheses.by_best_value,))
        find = partial(witnesses.by_known_values, self.goal, self.context, engine.instances, prove)
        return None if self.trail else engine.within(engine.allowance * 0.6, find)

    def best_value(self) -> Plan | None:
        return self._reduce([hypotheses.by_best_value])

    def terms(self) -> Plan | None:
        return summands.by_terms(self.goal, self.context, self.premises, self.engine)

    def cauchy(self) -> Plan | None:
        return summands.by_cauchy_schwarz(self.goal, self.context, self.premises, self.engine)

    def logarithms(self) -> Plan | None:
        is_apt = is_elementary(self.goal, self.context)
        return by_logarithms(self.goal, self.context, self.nonlinear, self.engine) if is_apt else None

    def identities(self) -> Plan | None:
        goal = self.goal
        facts = (
            identities(goal, self.context, self.engine) if any(map(is_logarithmic, subterms(goal))) else []
        )
        facts += convexity.tangents(goal)
        return self._saturated(self.context.extend(facts)) if facts else None

    def integers(self) -> Plan | None:
        said, trail = relation(self.goal), (*self.trail, strategies.both_ways)
        if not said or strategies.both_ways in self.trail or not integers.is_rounded(self.goal, self.context):
            return None
        reducer = self.engine.reducer(min(self.level, 2), trail)
        return integers.by_integrality(self.goal, said, self.context, self.engine, reducer)

    def forms(self) -> Plan | None:
        """A goal about matrices, as it reduces: by nonlinear arithmetic if the turn has that."""
        engine = self.engine

        def prove(goal: Term, richer: Context) -> Plan | None:
            if self.nonlinear:
                return by_addition(goal, richer, 0, engine) or by_products(
                    goal, richer, self.nonlinear, engine
                )
            return engine.within(engine.allowance * 0.4, partial(engine.prove, goal, richer, 1, self.trail))

        return by_forms(self.goal, self._rich(), engine, prove)

    def vectors(self) -> Plan | None:
        """A goal about matrices, through the form of a matrix or as a sum of any squares."""
        engine = self.engine
        find = partial(by_vectors, self.goal, self.context, engine, engine.reducer(2, self.trail))
        return engine.within(engine.allowance * 0.6, find)

    def glance(self) -> Plan | None:
        """A sum of multiples of the facts at hand."""
        return self._saturated(self.context)

    def search(self) -> Plan | None:
        """The same, with instances of the library."""
        return self._saturated(self._rich())

    def sampled(self) -> Plan | None:
        """The same, with the parameters fixed at a sample."""
        return self._sampled(self._rich())

    def _saturated(self, context: Context) -> Plan | None:
        if (key := ("search", self.goal, self.stage)) not in context.memo:
            self.engine.spend(1)
            context.memo[key] = Search(self.goal, context, self.engine, self.stage, None)
        return self._resumed(context.memo[key])

    def _sampled(self, context: Context) -> Plan | None:
        if (key := ("sampled", self.goal, self.stage)) not in context.memo:
            self.engine.spend(3)
            variables = parameters(self.goal, context)
            point = None if variables is None else Point(variables, context)
            context.memo[key] = point and Search(self.goal, context, self.engine, self.stage, point)
        search: Search | None = context.memo[key]
        if search is None:
            return None
        return self._resumed(search) or (search.table.finish(2) if self.premises else None)

    def _resumed(self, search: Search) -> Plan | None:
        return self.engine.within(WORK_PER_STEP * self.needs, partial(search.run, self.needs, self.premises))

    def chains(self) -> Plan | None:
        goal, instances = self.goal, self.engine.instances
        if is_scalar(goal) or not self.engine.oracle.holds(goal, self.context, insist=True):
            return None
        for facts in Chains(goal, instances.enriched(goal, self.context, 1), instances):
            rich = instances.enriched(goal, self.context.extend(facts), 1)
            search = self._saturated if parameters(goal, rich) is None else self._sampled
            if (plan := search(rich)) is not None:
                return plan
        return None

    def restated(self) -> Plan | None:
        """Turn the goal into a comparison of means by an identity, and show that point by point."""
        return self.engine.within(self.engine.allowance * 0.4, self._restated)

    def _restated(self) -> Plan | None:
        engine, goal, context = self.engine, self.goal, self.context
        if self.trail or not any(map(expect.match, subterms(goal))) or not engine.oracle.holds(goal, context):
            return None
        for link in islice(Chains(goal, context, engine.instances).restated(), 2):
            if (plan := replace(self, goal=link.gap >= 0)._reduce([strategies.under_mean])) is not None:
                richer = context.extend([*link.facts, Fact(link.gap >= 0, plan, cost=0.5)])
                return engine.prove(goal, richer, 1, self.trail)
        return None

    def each(self, options: Sequence[Strategy]) -> Plan | None:
        return next(filter(None, (self._reduce([strategy]) for strategy in options)), None)

    def strategies(self) -> Plan | None:
        return self._reduce(STRATEGIES)

    def thresholds(self) -> Plan | None:
        return self._reduce([thresholds.by_threshold, thresholds.by_decay])

    def special(self) -> Plan | None:
        return self._reduce(SPECIAL)

    def principle(self) -> Plan | None:
        return self._reduce([strategies.maximum_principle])

    def descent(self) -> Plan | None:
        return self._reduce([descent.by_descent]) if descent.counts_down(self.goal, self.context) else None

    def shifting(self) -> Plan | None:
        find = partial(self._reduce, [descent.by_shifting])
        return self.engine.within(self.work, find) if descent.horizons(self.goal, self.context) else None

    def rounds(self) -> Plan | None:
        """Each term is tried as the step of an induction is, and may take the `work`."""
        engine, each = self.engine, self.engine.reducer(self.stage, (strategies.by_induction,))

        def prove(goal: Term, context: Context) -> Plan | None:
            return engine.within(self.work, partial(each, goal, context))

        find = partial(rounds.by_rounds, self.goal, self.context, engine.instances, prove)
        return None if self.trail else engine.within(engine.allowance * 0.6, find)

    def waypoint(self) -> Plan | None:
        """Each half may take the `work`."""
        engine, context = self.engine, self.context

        def prove(half: Term) -> Plan | None:
            return engine.within(self.work, partial(engine.prove, half, context, self.stage, self.trail))

        holds = partial(engine.oracle.holds, context=context, insist=True)
        return waypoints.by_waypoint(self.goal, context, holds, prove)

    def deviation(self) -> Plan | None:
        find = partial(deviations.by_deviation, self.goal, self.context, self.engine)
        return self.engine.within(self.engine.allowance * 0.5, find)

    def moments(self) -> Plan | None:
        find = partial(moments.by_moments, self.goal, self.context, self.engine)
        return self.engine.within(self.engine.allowance * 0.4, find)

    def powers(self) -> Plan | None:
        return logarithms.by_powers(self.goal, self.context, self.engine)

    def termwise(self) -> Plan | None:
        """Sums of logarithms or roots are compared term by term, before any induction."""
        is_apt = any(word_of(t) in ("log", "sqrt") and movable(t) for t in subterms(self.goal))
        is_apt = is_apt and self.engine.oracle.holds(self.goal, self.context, insist=True) is not False
        return self._reduce([strategies.under_sum]) if is_apt else None

    def dominance(self) -> Plan | None:
        """That a function is monotone may take an induction of its own, even within another."""
        is_anew = self.level > 1 and dominance.by_dominance not in self.trail
        return replace(self, trail=() if is_anew else self.trail)._reduce([dominance.by_dominance])

    def peeling(self) -> Plan | None:
        """At stage 0 what is left must be a sum of the facts at its points. Later it gets a search."""
        engine, trail = self.engine, (*self.trail, PEELED)

        def prove(goal: Term, context: Context, *, briefly: bool = False) -> Plan | None:
            if not (briefly or self.stage):
                return None
            level = 0 if briefly else self.stage
            find = partial(engine.prove, goal, context, level, trail)
            known = engine.backward.from_library(goal, context, 1) if level == 1 else None
            return known or engine.within(min(engine.allowance * 0.5, PART_WORK[level]), find)

        def close(goal: Term, gap: Term, layers: Layers) -> Plan | None:
            if is_trivial(goal):
                return partial(together, goal)
            rich = engine.instances.enriched(self.goal, self.context, 2 if self.stage else 1)
            facts = layers.known(gap, rich)
            engine.spend(5 + len(facts) / 2)
            return by_addition(goal, self.context, 0, engine, facts)

        if PEELED in self.trail or not peeling.is_layered(self.goal, self.context, prove):
            return None
        find = partial(peeling.by_peeling, self.goal, self.context, prove, close)
        share = 0.8 if self.stage > 1 and is_inducting(self.trail) else 0.3
        return engine.within(engine.allowance * share, find)

    def unrolling(self) -> Plan | None:
        prove = self.engine.reducer(self.level, (*self.trail, PEELED))
        find = partial(peeling.by_peeling, self.goal, self.context, prove, None)
        return self.engine.within(self.engine.allowance * 0.55, find)

    def step(self) -> Plan | None:
        """The base or the step of an induction."""
        quick = (replace(self, stage=stage).peeling() for stage in (0, 1))
        plain = partial(self.engine.prove, self.goal, self.context, 1, (*self.trail, PEELED))
        plan = next(filter(None, quick), None) or self.engine.within(PART_WORK[1], plain)
        return plan or self.unrolling() or replace(self, stage=2).peeling()

    def induction(self) -> Plan | None:
        is_apt = strategies.is_inductive(self.goal, self.context) and not descent.runs_back(
            self.goal, self.context
        )
        return self._reduce([strategies.by_induction]) if is_apt else None

    def _reduce(self, options: Sequence[Strategy]) -> Plan | None:
        engine, trail = self.engine, self.trail
        if (said := relation(self.goal)) is None or sum(s not in _FREE for s in trail) >= MAX_STRATEGIES:
            return None
        share = 0.6 if len(options) == 1 or options is SPECIAL else 0.4
        for strategy in options:
            if _may_follow(strategy, trail):
                reducer = engine.reducer(self.stage, (*trail, strategy))
                find = partial(strategy, self.goal, said, self.context, reducer)
                if (plan := engine.within(engine.allowance * share, find)) is not None:
                    return plan
        return None
