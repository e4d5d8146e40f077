"""Goals that a guess makes simple: a sample size or a count at its threshold, and terms that agree."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial
from itertools import combinations, product

import numpy as np

from fqi_verify.inspection import word_of
from fqi_verify.kernel import (
    INVERSE,
    LOG,
    App,
    Num,
    Primitive,
    Term,
    Var,
    eq,
    from_polynomial,
    normal,
    polynomial,
)
from fqi_verify.prover.auto.comparisons.quotients import atoms_in, cancelled, line
from fqi_verify.prover.auto.comparisons.sampling import is_scalar, samples
from fqi_verify.prover.auto.knowledge.context import Context
from fqi_verify.prover.auto.knowledge.facts import Fact, Plan, Relation, by_premises, law, together
from fqi_verify.prover.auto.knowledge.variants import applications, sides
from fqi_verify.prover.auto.reductions.rewording import plainer
from fqi_verify.prover.auto.reductions.strategies import Reducer, by_rule
from fqi_verify.prover.auto.terms.words import subterms
from fqi_verify.prover.library import is_proving_a_claim
from fqi_verify.prover.theory import automation

MAX_TERMS = 6


def _thresholds(gap: Term, context: Context) -> Iterator[tuple[Var, Term]]:
    """The variables of a gap that a hypothesis puts above a formula."""
    for fact in context.known.values():
        match fact.formula:
            case App(Primitive("le"), (App() as bound, Var() as n)) if fact.role == "hypothesis":
                if n in gap.free and n not in bound.free and bound.free and is_scalar(bound):
                    yield n, bound


def by_threshold(goal: Term, said: Relation, context: Context, prove: Reducer) -> Plan | None:
    """What only gains as a number grows is shown at its least value, once roots are squared."""
    for n, bound in _thresholds(said.gap, context) if said.kind == ">=" and is_scalar(goal) else ():
        if any(n in root.free for root in applications(polynomial(said.gap), "sqrt")):
            return _squared(said.gap, context, prove)
        if (found := line(said.gap, INVERSE(n))) is not None and n not in (found[0] * found[1]).free:
            rule = law(automation.beyond_threshold, found[1], found[0], n, bound)
            last = found[1] * bound + found[0]
            simple = cancelled(last)
            if (same := prove(eq(simple, last), context)) and (plan := prove(simple >= 0, context)):
                return by_rule(
                    rule, context.extend([Fact(last >= 0, partial(together, last >= 0, same, plan))]), prove
                )
    return None


def decays(gap: Term, context: Context, prove: Callable[[Term], Plan | None]) -> Iterator[Fact]:
    """Where a count is above a multiple of log(B), its power is likely to be below 1 / B."""
    powers = applications(polynomial(gap), "power")
    for (n, bound), power in product(_thresholds(gap, context), powers):
        x = power.args[0]
        is_inverted = INVERSE(LOG(x)) in atoms_in(bound)  # the multiple is negative
        name = "_power_after_logarithm" if is_inverted else "_power_after_horizon"
        is_usual = (is_inverted or INVERSE(normal(1 - x)) in atoms_in(bound)) and not is_proving_a_claim()
        for log in applications(polynomial(bound), "log") if power.args[1] is n else ():
            small = power <= cancelled(log.args[0] if is_inverted else 1 / log.args[0])
            if context.states(small) is not None:
                continue
            if is_usual and (plan := by_premises(rule := law(name, x, n, log.args[0]), prove)):
                yield Fact(rule.formula, plan, cost=0.5)
            elif plan := prove(small):
                yield Fact(small, plan, cost=0.5)


def by_decay(goal: Term, said: Relation, context: Context, prove: Reducer) -> Plan | None:
    """That is shown first."""
    small = next(decays(said.gap, context, partial(prove, context=context)), None)
    return None if small is None else prove(goal, context.extend([small]))


def _squared(gap: Term, context: Context, prove: Reducer) -> Plan | None:
    low, high = sides(gap)
    if len(polynomial(low)) > 1:  # a product such as (1 - x)**3 has terms of both signs
        root, *others = applications(polynomial(gap), "sqrt")
        if others or (found := line(gap, root)) is None:
            return None
        low, high = -found[0] * root, found[1]
    simple = plainer(squares := high**2 - low**2)
    if (same := prove(eq(simple, squares), context)) and (plan := prove(simple >= 0, context)):
        known = Fact(low**2 <= high**2, partial(together, low**2 <= high**2, same, plan))
        return by_rule(law(automation.le_by_squares, low, high), context.extend([known]), prove)
    return None


def by_like_terms(goal: Term, said: Relation, context: Context, prove: Reducer) -> Plan | None:
    """Products of fractional powers that agree at the samples are first shown to be equal."""
    powers = (n for t in subterms(goal) if word_of(t) == "power" for n in t.args[1:])
    is_apt = any(isinstance(n := normal(t), Num) and n.value.denominator > 1 for t in powers)
    terms = [from_polynomial({m: Fraction(1)}) for m in sorted(polynomial(said.gap), key=hash) if m]
    if not is_apt or not is_scalar(goal) or not 2 < len(terms) <= MAX_TERMS:
        return None
    tried, facts = samples(goal.free, context), list[Fact]()
    for a, b in combinations(terms, 2):
        if len(facts) < len(terms) - 1 and np.allclose(tried.values(a), tried.values(b), rtol=1e-6, atol=0):
            facts += [Fact(eq(a, b), plan)] if (plan := prove(eq(a, b), context)) else []
    return prove(goal, context.extend(facts)) if facts else None
