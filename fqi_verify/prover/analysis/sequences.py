"""What the methods of analysis share: a finding, and a few views of a term."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

from fqi_verify.inspection import word_of
from fqi_verify.kernel import (
    ADD,
    MUL,
    App,
    Lam,
    Num,
    Sort,
    Term,
    Theorem,
    Var,
    abstract,
    unused,
)
from fqi_verify.prover import library
from fqi_verify.prover.auto.knowledge.context import Context
from fqi_verify.prover.auto.knowledge.facts import Fact, Plan

_ZERO, _ONE = Num(0), Num(1)


class Found(NamedTuple):
    """The limit, and for a rate the derivative too, with a plan for the theorem that says so."""

    values: tuple[Term, ...]
    plan: Plan


def new(sort: Sort, context: Context, *terms: Term) -> Var:
    """A variable of which nothing is known."""
    return unused(sort, context.mentioned.union(context.fixed, *(t.free for t in terms)), "~n")


def is_available(name: str) -> bool:
    return name in library.results() and library.may_cite(name)


@cache
def tidy(t: Term) -> Term:
    """The same term without the terms 0 and the factors 1 that the rules leave."""
    if isinstance(t, Lam):
        x = unused(t.domain, t.free)
        return abstract([x], tidy(t(x)))
    if not isinstance(t, App):
        return t
    parts = [tidy(part) for part in t.args]
    if len(parts) == 2 and t.head in (ADD, MUL):
        if t.head is MUL and _ZERO in parts:
            return _ZERO
        if (unit := _ZERO if t.head is ADD else _ONE) in parts:
            return parts[parts[0] is unit]
    if word_of(t) in ("sum", "range_sum") and isinstance(parts[-1], Lam) and parts[-1].body is _ZERO:
        return _ZERO
    return t.head(*parts)


def sides(equation: Term) -> tuple[Term, Term]:
    """The two numbers or functions that a formula equates."""
    assert isinstance(equation, App)
    if word_of(equation) == "eq":
        return equation.args[0], equation.args[1]
    x = unused(equation.args[0].sort.parts[0], equation.free)
    left, right = sides(equation.args[0](x))
    return abstract([x], left), abstract([x], right)


def granted(rule: Fact, *premises: Plan) -> Theorem:
    return rule.at({}, [plan() for plan in premises])
