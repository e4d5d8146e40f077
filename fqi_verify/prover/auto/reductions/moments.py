"""Bounding the chance of any event about one draw, as `deviations` does for a sample mean."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from fqi_verify.inspection import arguments, word_of
from fqi_verify.kernel import AND, ITE, App, Num, Term, Var, abstract, bind, operands
from fqi_verify.language.meanings.definitions import expect, pointwise
from fqi_verify.prover.auto.comparisons.quotients import cancelled
from fqi_verify.prover.auto.comparisons.signs import Host
from fqi_verify.prover.auto.knowledge.context import Context
from fqi_verify.prover.auto.knowledge.facts import Fact, Plan, generalised, law, negation, together
from fqi_verify.prover.auto.reductions.deviations import Side, demanded, level_of, proxies
from fqi_verify.prover.auto.reductions.strategies import eigenvariable
from fqi_verify.prover.auto.terms.products import movable
from fqi_verify.prover.auto.terms.words import subterms
from fqi_verify.prover.library import is_proving_a_claim

MAX_MOMENTS = 3


def _means(formula: Term) -> list[App]:
    return [t for t, depth in subterms(formula).items() if depth < 2 and expect.match(t) and not movable(t)]


def _is_chance(t: App) -> bool:
    return word_of(t.args[1](*(Var("~point", sort) for sort in t.args[1].sort.axes))) == "ite"


def _exponential(side: Side, delta: Term, is_even: bool) -> Iterator[Fact]:
    """The tails of a variable that is sub-Gaussian, by a hypothesis or by its range."""
    known, options = side.context, list(proxies(side.context, side.g))
    if not options and (moments := side.settled(side.cite("_bounded_draw", side.g, side.bottom, side.top))):
        known = known.extend([moments])
        options = [(pointwise(lambda y: y - side.mean, side.g), (side.top - side.bottom) ** 2 / 4)]
    share = cancelled(delta / (1 + is_even))
    for h, proxy in options:
        rule = replace(side, context=known).settled(side.cite("_subgaussian_draw", h, proxy, level_of(share)))
        same = [] if word_of(share) == "exp" else [side.settled(law("exp_neg_log_div", 1, share))]
        for part in operands(AND, rule.formula)[2 * is_even : 2 + is_even] if rule and all(same) else ():
            assert rule is not None
            yield rule.hence(arguments(part)[0] <= delta, *filter(None, same))


def _covers(side: Side, event: Term, delta: Term, stated: list[Term]) -> Iterator[Fact]:
    """Events whose chance is at most delta, by Markov's inequality for each mean at hand or by Chernoff's."""
    means = dict.fromkeys(t for formula in stated for t in _means(formula) if not _is_chance(t))
    for mean in [t for t in means if t.args[0] is side.distribution][:MAX_MOMENTS]:
        if (fact := side.settled(side.cite("_markov_draw", mean.args[1], mean, delta))) is not None:
            yield fact
    if any(word_of(t) in ("exp", "log") for t in subterms(event & (delta >= 0))):
        yield from _exponential(side, delta, any(word_of(t) == "abs" for t in subterms(event)))


def by_moments(goal: Term, context: Context, host: Host) -> Plan | None:
    """A bound from above on the chance of an event about one draw, or from below on the opposite."""
    chances = [t for t in _means(goal) if _is_chance(t)]
    if len(chances) != 1 or is_proving_a_claim() or len((chance := chances[0]).args[0].sort.axes) != 1:
        return None
    distribution, counted = chance.args
    x = eigenvariable(distribution.sort.axes[0], goal, context)
    event = arguments(counted(x))[0]
    values = [t for t in subterms(event) if isinstance(t.head, Var) and t.args[-1] is x]
    if len(values) != 1 or (found := demanded(goal, chance, context, host)) is None:
        return None
    is_bad, delta, enough = found
    bad, side = (
        event if is_bad else negation(event),
        Side(distribution, Num(1), (), context, host, abstract([x], values[0])),
    )
    stated = [goal, *context.hypotheses]
    for cover in _covers(side, bad, delta, stated):
        above = arguments(arguments(cover.formula)[0])[1]
        inside = host.establish(bad >> arguments(above(x))[0], side.informed(bad), 2)
        if inside is not None:
            below = abstract([x], ITE(bad, 1, 0))
            pointwise_plan = partial(generalised, [x], partial(together, below(x) <= above(x), inside))
            known = context.extend([Fact(bind("forall", [x], below(x) <= above(x)), pointwise_plan)])
            ordered = replace(side, context=known).settled(side.cite("expect_monotone", below, above))
            mass = side.settled(side.cite("mass_total"))
            if ordered and mass:
                return partial(together, goal, enough, *(partial(f.at, {}) for f in (ordered, mass, cover)))
    return None
