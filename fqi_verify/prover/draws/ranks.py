"""A loop over a set is one over a range: round t is that of the element of rank t."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache, partial, reduce
from itertools import combinations

from fqi_verify.inspection import arguments, head_of, subterms
from fqi_verify.kernel import Sort, Term, Var, argmax, assume, discharge, eq, lam, total
from fqi_verify.language.meanings.definitions import Definition, indicator
from fqi_verify.language.meanings.symbols import is_ordered, position, rank
from fqi_verify.prover.auto.knowledge.facts import Fact, law
from fqi_verify.prover.tactics import use


@Definition
def _element_of_rank(place: Term, t: Term) -> Term:
    K = place.sort.axes
    return argmax(lam(K, lambda y: indicator(eq(total(K, lambda z: indicator(place(z) < place(y))), t))))


def nth(K: Sort, t: Term) -> Term:
    return _element_of_rank(position(K), t)


def of_order(name: str, K: Sort, *values: Term) -> Fact:
    """A result of `enumeration` as one formula. It assumes that the set is ordered, as the claim does."""
    fact = law(name, *values, sorts=(K,))
    premises = [p for p in reversed(fact.premises) if p is not is_ordered(K)]
    formula = reduce(lambda q, p: p >> q, premises, fact.formula)
    return Fact(formula, lambda: reduce(discharge, premises, fact.theorem))


@cache
def order_facts(goal: Term) -> tuple[Fact, ...]:
    """How the elements compare whose places or ranks a formula mentions."""
    places = (x for x in goal.free if x.name == "@position")
    return tuple(fact for place in sorted(places, key=hash) for fact in _order_facts(goal, place))


def _order_facts(goal: Term, place: Var) -> Iterator[Fact]:
    K = place.sort.axes[0]
    closed = dict.fromkeys(u for u in subterms(goal) if not u.loose)
    elements = [arguments(u)[0] for u in closed if head_of(u) is place and arguments(u)]
    rounds = [both[1] for x in elements if (both := _element_of_rank.match(x))]
    if not rounds and not any(rank(x) in closed for x in elements):
        order = assume(is_ordered(K))
        for x, y in combinations(elements, 2):
            yield Fact(eq(place(x), place(y)) >> eq(x, y), partial(use, order, x, y))
        return
    yield from (of_order("_each_round_has_an_element", K, t) for t in rounds)
    yield from (of_order("_rank_is_a_round", K, x) for x in elements)
    yield from (of_order("_ranks_tell_order", K, x, y) for x, y in combinations(elements, 2))
