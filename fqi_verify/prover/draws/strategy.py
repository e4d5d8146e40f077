"""The goals that the search hands over: what is known of the past, means, and probabilities."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from fqi_verify.inspection import arguments, name_of, word_of
from fqi_verify.kernel import FALSE, App, Primitive, Term, Var, abstract, assume, discharge, eq
from fqi_verify.language.denoting.experiment import MASS, is_conditional, is_known
from fqi_verify.language.kinds import OUTCOMES
from fqi_verify.language.meanings.definitions import is_distribution
from fqi_verify.language.statement import Statement
from fqi_verify.prover.analysis.engine import Analyst
from fqi_verify.prover.auto.citing.catalogue import heads
from fqi_verify.prover.auto.citing.instances import Citation
from fqi_verify.prover.auto.comparisons.signs import EVIDENT
from fqi_verify.prover.auto.knowledge.context import Context
from fqi_verify.prover.auto.knowledge.facts import Fact, Plan, assumed, is_comparison
from fqi_verify.prover.auto.terms.likeness import is_equal
from fqi_verify.prover.draws.chances.bounds import Chances
from fqi_verify.prover.draws.chances.moments import by_moments
from fqi_verify.prover.draws.curved import by_shape
from fqi_verify.prover.draws.exchanges import by_bad_event, by_symmetry
from fqi_verify.prover.draws.filtration import Filtration, event_of
from fqi_verify.prover.draws.means import Means
from fqi_verify.prover.draws.places import Place, follows
from fqi_verify.prover.draws.ranks import of_order
from fqi_verify.prover.draws.rewriting import applications, means_in, put, with_plain_means
from fqi_verify.prover.draws.samples import as_draws
from fqi_verify.prover.draws.standing import by_certainty, of_counts, of_elements, of_hypotheses, of_outcomes
from fqi_verify.prover.draws.sums import by_ranks, summed_loops
from fqi_verify.prover.engine import moves
from fqi_verify.prover.engine.turns import Try
from fqi_verify.prover.engine.work import TOP_LEVEL, Trail
from fqi_verify.prover.library import is_proving_a_claim
from fqi_verify.prover.tactics import arith, for_all

_DERIVATIVES = frozenset(["slope"])  # these are worked out first
_CURVED = frozenset(["power", "ite", "exp"])  # the mean of a sum under one of these is no sum of means
MAX_DETOURS = 1


class DrawEngine(Analyst):
    """The search, which tries these methods first. `withheld` are the hypotheses that only they can use."""

    def __init__(self, citations: Sequence[Citation], statement: Statement) -> None:
        super().__init__(citations, statement)
        experiment = statement.experiment
        self.filtration = Filtration(experiment)
        self.withheld = (*experiment.distributed, *experiment.predictable) if experiment else ()
        self._under_way: set[str] = set()
        self._detours = 0

    def _prove(self, goal: Term, context: Context, level: int, trail: Trail) -> Plan | None:
        if level > 1 and not (self._nesting or self._under_way or trail):
            context = self._with_standing_facts(goal, context)
        if (
            level > EVIDENT
            and context.states(goal) is None
            and _DERIVATIVES.isdisjoint(map(name_of, heads(goal)))
        ):
            is_mean = level > 0 and is_comparison(goal) and MASS in goal.free
            if is_mean and not self._nesting and not trail:
                self.left, self.left_in = goal, context
            plan = self.backward.head_on(goal, context, level) if is_mean else None
            if (plan := plan or self._about_draws(goal, context, level)) is not None:
                return plan
        return super()._prove(goal, context, level, trail)

    def _with_standing_facts(self, goal: Term, context: Context) -> Context:
        place, experiment = Place(self, context, goal.free | context.mentioned), self.filtration.experiment
        facts = list(of_counts(goal, place)) if is_comparison(goal) else []
        if goal is self._whole and experiment:
            facts += [*of_hypotheses(Means(self.filtration), place), *of_elements(goal, place)]
        return place.knowing(*(fact for fact in facts if context.states(fact.formula) is None)).base

    def _about_draws(self, goal: Term, context: Context, level: int) -> Plan | None:
        place = Place(self, context, goal.free | context.mentioned)
        if (both := is_known.match(goal)) is not None:
            return self.filtration.is_known(both[0], both[1], place)
        if self.filtration.experiment is None:
            return None
        for fact in self.withheld:
            if is_equal(fact, goal):
                return partial(assume, fact)
        if (both := is_conditional.match(goal)) is not None:
            inner, w = place.fresh(OUTCOMES)
            event = event_of(both[1](w)) if both[0] is MASS else None
            found = None if event is None else self.filtration.is_conditional(abstract([w], event), inner)
            return None if found is None else lambda: found.theorem
        if (law := is_distribution.match(goal)) is not None:
            return self.filtration.is_distribution(law[0], place)
        if level > 0 and is_comparison(goal) and MASS in goal.free and means_in(goal):
            return self._about_means(goal, place, level)
        if level > 0 and is_comparison(goal):
            return self._once("cases", partial(_by_test, goal, place, level), 0.3)
        if word_of(goal) == "eq" and arguments(goal)[0].sort.is_finite:
            return by_certainty(goal, self.filtration.experiment, place)
        return self._predictable(goal, place)

    def _about_means(self, goal: Term, place: Place, level: int) -> Plan | None:
        means, chances = Means(self.filtration), Chances(goal, place)
        methods: dict[str, Callable[[], Plan | None]] = {
            "chain": partial(self._by_chain, means, goal, place, level),
            "samples": partial(self._without_samples, goal, place, level),
            "ranks": partial(self._by_ranks, goal, place, level),
            "symmetry": partial(by_symmetry, means, goal, place),
            "seldom": partial(by_bad_event, means, goal, place),
            "chances": partial(chances.prove, means),
            "moments": partial(by_moments, means, goal, place),
            "shapes": partial(by_shape, means, goal, place),
        }
        for name, find in methods.items() if level > 1 else ():
            if (plan := self._once(name, find)) is not None:
                return plan
        return self._once("means", partial(means.prove, goal, place, level))

    def _by_chain(self, means: Means, goal: Term, place: Place, level: int) -> Plan | None:
        """Follow the assumed bounds before any mean is worked out, after which they would no longer match."""
        facts = [] if is_proving_a_claim() else list(of_outcomes(means, goal, place))
        is_apt = facts or level == TOP_LEVEL
        return moves.chain(Try(self, goal, place.knowing(*facts).context, level, ())) if is_apt else None

    def _without_samples(self, goal: Term, place: Place, level: int) -> Plan | None:
        same, plain = [], goal
        for fact in as_draws(self.filtration, goal, place):
            same.append(put(plain, fact))
            plain = arguments(same[-1].formula)[1]
        plan = self.prove(plain, place.context, level) if same else None
        return plan and follows(goal, Fact(plain, plan), *same).derive

    def _by_ranks(self, goal: Term, place: Place, level: int) -> Plan | None:
        """Where it matters in which order the draws of a loop over a set come."""
        assert self.filtration.experiment
        plain = with_plain_means(goal)
        curved = (u for mean in means_in(plain) for u in applications(mean.args[1]) if word_of(u) in _CURVED)
        for K in {K: None for u in curved for K in summed_loops(u, self.filtration.experiment)}:
            sums = Primitive("sum", K)
            stated = (f for f in place.context.stated if is_comparison(f.formula))
            stated = (f for f in stated if any(u.head is sums for u in applications(f.formula)))
            same = [(f, by_ranks(f.formula, K)) for f in stated]
            facts = [follows(arguments(equal.formula)[1], f, equal) for f, equal in same]
            equal, context = (
                by_ranks(goal, K),
                place.context.extend([of_order("_size_is_natural", K), *facts]),
            )
            if (plan := self.prove(arguments(equal.formula)[1], context, level)) is not None:
                return lambda: arith(goal, plan(), equal.theorem)
        return None

    def afresh(self, find: Callable[[], Fact | None]) -> Fact | None:
        """For the premises of a lemma, which may need the method that has applied it."""
        if self._detours >= MAX_DETOURS:
            return None
        under_way, self._under_way, self._detours = self._under_way, {"chances"}, self._detours + 1
        try:
            return find()
        finally:
            self._under_way, self._detours = under_way, self._detours - 1

    def _once(self, name: str, find: Callable[[], Plan | None], share: float = 0.7) -> Plan | None:
        """A method is not tried on the goals that it leaves."""
        if name in self._under_way:
            return None
        left = self.left, self.left_in
        self._under_way.add(name)
        try:
            return self.within(self.allowance * share, find)
        finally:
            self._under_way.remove(name)
            self.left, self.left_in = left

    def _predictable(self, goal: Term, place: Place) -> Plan | None:
        """That something depends on the past alone, as a lemma's `Adapted` variable must."""
        outcomes: list[Var] = []
        inner, body = place, goal
        while isinstance(body, App) and body.head is Primitive("forall", OUTCOMES):
            inner, x = inner.fresh(OUTCOMES)
            outcomes, body = [*outcomes, x], body.args[0](x)
        match body if len(outcomes) == 2 else None:
            case App(Primitive("implies"), (p, q)):
                plan = self.filtration.agreement(place, outcomes[0], outcomes[1], p).shows(q, inner)
                return plan and (lambda: for_all(outcomes, discharge(plan(), p)))
        return None


def _by_test(goal: Term, place: Place, level: int) -> Plan | None:
    """By cases on whether a random element is a given one, which then takes its place."""
    tests = (u.args[0] for u in applications(goal) if word_of(u) == "ite" and not u.args[0].loose)
    for test in (p for p in tests if word_of(p) == "eq" and arguments(p)[0].sort.is_finite):
        old, new = sorted(arguments(test), key=lambda side: -side.height)
        if old is not new and old.height > 1 and sum(old in u.args for u in applications(goal)) > 1:
            yes, no = (
                put(goal, follows(eq(old, new), assumed(test))),
                put(goal, follows(eq(test, FALSE), assumed(~test))),
            )
            inner, there = place.assuming(test), arguments(yes.formula)[1]
            first = _by_test(there, inner, level) or inner.prove(there, level, 0.5)
            second = first and place.assuming(~test).prove(arguments(no.formula)[1], level, 0.9)
            if first and second:
                cases = [(first, yes, test), (second, no, ~test)]
                return lambda: arith(
                    goal, *(discharge(arith(goal, plan(), same.theorem), p) for plan, same, p in cases)
                )
            return None
    return None
