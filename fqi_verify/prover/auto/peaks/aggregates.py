"""Means and maxima, and by how much one can exceed another."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, NamedTuple

from fqi_verify.kernel import Term, Theorem, Var, abstract
from fqi_verify.language.meanings.definitions import largest
from fqi_verify.prover.auto.comparisons.signs import anything
from fqi_verify.prover.auto.knowledge.facts import Fact, Plan, named
from fqi_verify.prover.auto.terms.products import hole, movable
from fqi_verify.prover.tactics import arith, for_all, use
from fqi_verify.prover.theory.maxima import largest_le, le_largest


class Aggregate(NamedTuple):
    """A number that is made from all values of `f`.

    A `soft` one is the logarithm of a sum or a mean of exp(f). It is `plain` if f is that number everywhere.
    """

    kind: Literal["mean", "max", "soft", "plain"]
    value: Term
    f: Term
    weights: Term | None = None
    is_mean: Plan | None = None  # that the weights are a distribution

    def may_exceed(self, other: Aggregate) -> bool:
        """Whether `excess` applies."""
        kinds = self.kind, other.kind
        if self is other or self.f.sort != other.f.sort or kinds == ("plain", "plain"):
            return False
        if "soft" in kinds:
            return self.kind == other.kind and self.weights is other.weights
        return "plain" in kinds or other.kind == "max" or self.weights is other.weights

    @property
    def body(self) -> Term:
        return self.f(*generic(self.f))


def generic(f: Term) -> list[Var]:
    """The point at which functions are compared: the first hole of each sort."""
    return [hole(sort, ()) for sort in f.sort.axes]


def holes(t: Term) -> tuple[Var, ...]:
    return tuple(x for x in movable(t) if x.name[0] == "?")


def top_of(f: Term) -> Term:
    return largest(f) if f.sort.axes else f


def below_top(f: Term, at: Sequence[Term]) -> Theorem:
    """|- f(at) <= top_of(f)"""
    return use(le_largest(f.sort.axes), f, *at) if at else arith(f <= f)


def excess(high: Aggregate, low: Aggregate, gap: Term) -> Fact:
    """high <= low + max(gap), where the gap is the difference of their bodies, as a function."""
    axes, most = high.f.sort.axes, top_of(gap)
    formula = high.value <= low.value + most

    def derive() -> Theorem:
        at = [Var(f"~inner{n}", sort) for n, sort in enumerate(axes)]
        own = dict(zip(generic(high.f), at, strict=True))
        facts = [below_top(gap, [own.get(x, x) for x in generic(gap)])]
        if high.kind == "soft":
            each = for_all(at, arith(high.f(*at) <= low.f(*at) + most, *facts))
            if high.weights is not None and high.is_mean is not None:
                rule = named("log_mean_exp_dominated")(axes)
                return use(rule, high.weights, high.f, low.f, most, high.is_mean(), each)
            return use(named("logsumexp_dominated")(axes), high.f, low.f, most, each)
        if low.kind == "max":
            facts.append(below_top(low.f, at))
        g = abstract(at, int(high.kind != "plain") * high.f(*at) - int(low.kind == "mean") * low.f(*at))
        bound = most + int(low.kind != "mean") * low.value - int(high.kind == "plain") * high.value
        each = for_all(at, arith(g(*at) <= bound, *facts))
        mean = high if high.kind == "mean" else low
        if mean.weights is not None and mean.is_mean is not None:
            return use(named("expect_le")(axes), mean.weights, g, bound, mean.is_mean(), each)
        if high.kind == "max":
            return use(largest_le(axes), g, bound, each)
        return use(each, *map(anything, axes))

    return Fact(formula, derive, holes(formula))
