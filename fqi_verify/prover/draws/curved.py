"""Bounds on the mean of a size or a maximum, which reduce to means that the draws can be taken out of."""

from __future__ import annotations

from collections.abc import Iterator

from fqi_verify.inspection import arguments, word_of
from fqi_verify.kernel import LOG, TRUE, Term, Var, abstract, bind
from fqi_verify.language.denoting.experiment import MASS
from fqi_verify.language.kinds import OUTCOMES
from fqi_verify.language.meanings.definitions import expect, size
from fqi_verify.prover.auto.knowledge.facts import Fact, Plan
from fqi_verify.prover.auto.terms.likeness import surface
from fqi_verify.prover.draws.chances.levels import cancelled
from fqi_verify.prover.draws.means import Means
from fqi_verify.prover.draws.places import Place, follows, for_each, lemma, supplied
from fqi_verify.prover.draws.rewriting import (
    added,
    applications,
    means_in,
    product,
    summed,
    tidied,
    upper_bounds,
    written_out,
)


def by_shape(means: Means, goal: Term, place: Place) -> Plan | None:
    inner, v = place.fresh(OUTCOMES)
    for g, bound in upper_bounds(goal, v):
        fact = _of_a_maximum(g, bound, v, inner) or _by_squares(g, bound, v, inner)
        if word_of(g) == word_of(logarithm := tidied(bound)) == "log":
            rule = lemma("_mean_of_logarithm", MASS, abstract([v], arguments(g)[0]), arguments(logarithm)[0])
            fact = inner.granted(rule, level=2)
        if fact is not None:
            return follows(goal, fact).derive
    if facts := list(_members(means, goal, v, inner)):
        simpler, equal = means.evaluated(goal, place)
        plan = place.knowing(*facts).prove(simpler, 2, 0.5)
        return plan and follows(goal, Fact(simpler, plan), *equal).derive
    return None


def _by_squares(g: Term, bound: Term, v: Var, place: Place) -> Fact | None:
    """By Jensen's inequality for the square. A sum or a maximum of sizes is bounded by their squares."""
    square, known, roots = None, [], (word_of(u) == "sqrt" for u in applications(bound))
    if word_of(g) in ("abs", "sqrt"):
        square = arguments(g)[0] ** 2 if word_of(g) == "abs" else arguments(g)[0]
    elif word_of(g) in ("sum", "max"):
        k = Var("~term", arguments(g)[0].sort.parts[0])
        if word_of(each := arguments(g)[0](k)) == "abs":
            squares = summed(None, abstract([k], arguments(each)[0] ** 2))
            square = size(k.sort) * squares if word_of(g) == "sum" else squares
            known = [lemma("_norms_by_squares", abstract([k], arguments(each)[0]), over=[k.sort])]
    if square is None or not any(roots):
        return None
    most, mean = cancelled(bound**2), expect(MASS, abstract([v], square))
    parts = [(g**2 <= square, 0.2), (most <= bound**2, 0.2), (mean <= most, 0.7)]
    plans = []
    for part, share in parts:
        if (plan := place.knowing(*known).prove(part, 2, share)) is None:
            return None
        plans.append(Fact(part, plan))
    rule = lemma("_mean_by_squares", MASS, abstract([v], g), abstract([v], square), bound)
    below = follows(mean <= bound**2, *plans[1:])
    return place.granted(supplied(rule, for_each(v, TRUE, plans[0].derive), below.derive), level=2)


def _of_a_maximum(g: Term, bound: Term, v: Var, place: Place) -> Fact | None:
    """By moment generating functions. The bound tells the variance, or else the point to take them at."""
    if word_of(g) != "max" or not any(word_of(u) == "log" for u in applications(bound)):
        return None
    k = Var("~term", arguments(g)[0].sort.parts[0])
    each, over = arguments(g)[0](k), (OUTCOMES, k.sort)
    is_absolute = word_of(each) == "abs"
    f = abstract([k, v], arguments(each)[0] if is_absolute else each)
    if any(word_of(u) == "sqrt" for u in applications(bound)):
        square = surface(cancelled(bound**2 / 2))
        variance = added([product(c, [a for a in m if word_of(a) != "log"]) for m, c in square.items()])
        name = "subgaussian_absolute_maximum" if is_absolute else "subgaussian_maximum"
        return place.granted(lemma(name, MASS, f, variance, bound, over=over), level=2)
    logarithm = LOG(size(k.sort))
    for m, c in surface(bound).items():
        if logarithm in m:
            z = cancelled(1 / product(c, [atom for atom in m if atom is not logarithm]))
            rule = lemma(
                "moment_of_a_maximum",
                MASS,
                abstract([k, v], each),
                z,
                cancelled(z * bound - logarithm),
                over=over,
            )
            if (fact := place.granted(rule, level=2)) is not None:
                wanted = expect(MASS, abstract([v], g)) <= bound
                plan = place.knowing(fact).prove(wanted, 2)
                return plan and Fact(wanted, plan)
    return None


def _members(means: Means, goal: Term, v: Var, place: Place) -> Iterator[Fact]:
    """That the mean of a maximum is at least the mean of each member, where that has a closed form."""
    for word in (u for u in means_in(goal) if not u.loose and word_of(u) == "expect" and u.args[0] is MASS):
        terms = surface(written_out(word.args[1](v)))
        for m, c in terms.items() if len(terms) == 1 else ():
            if len(m) == 1 and word_of(m[0]) == "max":
                inner, k = place.fresh(arguments(m[0])[0].sort.parts[0])
                member, top = abstract([v], arguments(m[0])[0](k)), abstract([v], m[0])
                value = means.value(expect(MASS, member), inner)
                if value and (below := inner.granted(lemma("expect_monotone", MASS, member, top))):
                    least = c * arguments(value.formula)[1]
                    each = follows(least <= word if c > 0 else word <= least, value, below)
                    yield Fact(bind("forall", [k], each.formula), for_each(k, TRUE, each.derive))
