"""Extremes, sums and products over a sort that is not a set: `Dist[X]`, `Real`, `Subset[X]` and the like."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from fqi_verify.kernel import NAT, REAL, TRUE, Term, Var, abstract, substitute, temporary
from fqi_verify.language.denoting import folds
from fqi_verify.language.denoting.folds import Loop
from fqi_verify.language.denoting.values import (
    Domain,
    Item,
    Refusal,
    Truth,
    Value,
    as_value,
    both,
    provided,
    spread,
)
from fqi_verify.language.kinds import Bool, Element, Subset, indices_and_end
from fqi_verify.language.meanings import optima

Fold = Callable[[Loop, Value], Value]


@dataclass(frozen=True)
class Extreme:
    """The supremum or infimum over the inner `for` clauses, with `left` clauses still outside it.

    `present` says that those clauses give an element, and `attained` that at a point one of them is extreme.
    """

    value: Value
    left: int
    present: Term = TRUE
    attained: Callable[..., Term] = lambda *_: TRUE


def _members(loop: Loop, condition: Term) -> Term:
    is_of_sort = NAT(loop.x) if loop.domain.is_naturals else loop.domain.visits(loop.x)
    return abstract([loop.x], both(is_of_sort, condition))


def extreme(largest: bool, must_attain: bool, loop: Loop, inner: Extreme) -> Extreme:
    """One more `for` clause. A maximum over several need be attained only over all of them together."""
    signed: Callable[[Term], Term] = (lambda t: t) if largest else (lambda t: -t)
    is_last, counted = inner.left == 1, both(loop.test.plain, inner.present)

    def parts(*point: Term) -> tuple[Term, Term]:
        here = inner.value.at(*point)
        member = _members(loop, counted if largest else both(counted, here.finite))
        return member, abstract([loop.x], signed(here.term))

    def over_sort(*point: Term) -> Value:
        here, (member, f) = inner.value.at(*point), parts(*point)
        is_implied = is_last and must_attain and inner.attained(*point) is TRUE
        bounded = (
            TRUE if is_implied else provided(TRUE if is_last else present, optima.has_supremum(member, f))
        )
        defined = loop.defined(both(here.defined, provided(inner.present, here.finite) if largest else TRUE))
        return replace(
            here, term=signed(optima.supremum(member, f)), defined=both(defined, bounded), finite=TRUE
        )

    def attained(*point: Term) -> Term:
        if (within := inner.attained(*point)) is TRUE:
            return TRUE if loop.domain.is_finite else optima.has_maximum(*parts(*point))
        is_top = signed(value.at(*point).term) <= signed(inner.value.at(*point).term)
        return loop.some(both(counted, within, is_top))

    if loop.domain.is_finite:
        value, present = folds.extreme(largest, loop, inner.value, inner.present)
    else:
        present = loop.some(counted)
        value = spread(inner.value.axes, over_sort)
    if not is_last:
        return Extreme(value, inner.left - 1, present, attained)
    whole = value.given(present) if loop.domain.is_finite else value
    point = [temporary(axis) for axis in whole.axes]
    if must_attain and attained(*point) is not TRUE:
        whole = spread(whole.axes, lambda *x: _also(value.at(*x), attained(*x)))
    return Extreme(whole, 0)


def _also(number: Value, condition: Term) -> Value:
    return replace(number, defined=both(number.defined, condition))


def best(sign: int, loop: Loop, item: Item) -> Item:
    """A value that passes the test, and at which sign * item is largest."""
    element = as_value(item)
    if loop.domain.is_finite:
        return folds.best(sign, loop, element)
    if element.axes:
        raise Refusal("this needs a number for each value of the sort.")
    member = _members(loop, loop.test.plain)
    f = abstract([loop.x], element.term if sign > 0 else -element.term)
    found = loop.domain.element(optima.maximiser(member, f))
    assert isinstance(found, Value | Truth)
    return found.given(
        both(loop.defined(both(element.defined, element.finite)), optima.has_maximum(member, f))
    )


def listed(fold: Fold) -> Fold:
    """A sum or a product. Over a sort with finitely many values, it is one over a list of them."""
    return partial(_over_list, fold)


def _over_list(fold: Fold, loop: Loop, element: Value) -> Value:
    if loop.domain.kind is None or loop.domain.is_naturals:
        return fold(loop, element)
    indices, end = indices_and_end(loop.domain.kind)
    if REAL in indices or not isinstance(end, Bool | Element | Subset):
        raise Refusal(
            "this sort has infinitely many values, so it has no sum or product. Those run over a set, "
            "a range, or a sort such as Subset[X] or (X -> Y)."
        )
    member, i = _members(loop, TRUE), temporary(REAL)
    at: dict[Var, Term] = {loop.x: optima.listing(member)(i)}
    term, defined, finite = (substitute(t, at) for t in element.terms)
    test = Truth.of(substitute(loop.test.plain, at), substitute(loop.test.defined, at))
    over = Loop(Domain(REAL, Value, optima.member_count(member)), i, test)
    return fold(over, replace(element, term=term, defined=defined, finite=finite))
