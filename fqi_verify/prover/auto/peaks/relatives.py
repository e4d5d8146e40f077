"""The plainer aggregates to which one is related, and the laws that relate them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from fqi_verify.kernel import (
    MUL,
    Num,
    Term,
    Var,
    abstract,
    from_polynomial,
    joined,
    polynomial,
)
from fqi_verify.language.meanings.definitions import expect
from fqi_verify.prover.auto.comparisons.sampling import is_scalar
from fqi_verify.prover.auto.knowledge.facts import Fact, clauses, law
from fqi_verify.prover.auto.knowledge.variants import applications
from fqi_verify.prover.auto.peaks.aggregates import Aggregate, generic, holes
from fqi_verify.prover.auto.terms.likeness import surface


def _affine(found: Aggregate) -> tuple[Term, Term, Term] | None:
    """(g, c, u) such that its function is c * g + u, unless it is g itself."""
    at = [Var(f"~inner{n}", sort) for n, sort in enumerate(found.f.sort.axes)]
    terms = surface(found.f(*at))
    inside = {m: c for m, c in terms.items() if any(not atom.free.isdisjoint(at) for atom in m)}
    common = [x for x in next(iter(inside), ()) if is_scalar(x) and all(x in m for m in inside)][:1]
    if not inside or (not common and inside == terms):
        return None
    rest = from_polynomial({m: c for m, c in terms.items() if m not in inside})
    for x in common:
        inside = {(*m[:n], *m[n + 1 :]): c for m, c in inside.items() for n in [m.index(x)]}
    return abstract(at, from_polynomial(inside)), joined(MUL, common, Num(1)), rest


def _laws(found: Aggregate) -> Iterator[Fact]:
    sorts, parts = (found.f.sort.axes,), _affine(found)
    if found.kind == "soft" and found.weights is not None:
        yield law("log_mean_exp_within", found.weights, found.f, sorts=sorts)
    elif found.kind == "soft":
        yield law("log_sum_exp", found.f, sorts=sorts)
    elif found.kind == "max" and parts:
        yield law("largest_affine", *parts, sorts=sorts)
    elif found.weights is not None:
        if parts and parts[2] is not Num(0):
            yield law("expect_constant", found.weights, parts[2], sorts=sorts)
        for atom in applications(polynomial(found.weights(*(at := generic(found.f)))), "exp"):
            yield from [law("softmax_near_maximum", abstract(at, atom.args[0]), sorts=sorts)] * (len(at) == 1)


def relations(found: Aggregate) -> Iterator[Fact]:
    """A soft maximum is nearly the maximum, and a constant or a factor leaves a maximum or a mean."""
    for fact in _laws(found):
        yield from clauses(replace(fact, variables=holes(fact.formula)))


def component_means(found: Aggregate) -> Iterator[Term]:
    """Those that a mean is made of: of a plainer function, under each law of a mixture, or in two stages."""
    if found.kind != "mean" or found.weights is None:
        return
    if parts := _affine(found):
        yield expect(found.weights, parts[0])
    first, *others = at = [Var(f"~inner{n}", sort) for n, sort in enumerate(found.f.sort.axes)]
    terms = polynomial(found.weights(*at))
    for m in terms:
        own = [atom for atom in m if not atom.free.isdisjoint(at)]
        early = [atom for atom in own if atom.free.isdisjoint(others)]
        if len(terms) > 1 and own:
            yield expect(abstract(at, joined(MUL, own, Num(1))), found.f)
        elif others and 0 < len(early) < len(m):
            late = abstract(others, joined(MUL, [atom for atom in m if atom not in early], Num(1)))
            inner = abstract([first], expect(late, found.f(first)))
            yield expect(abstract([first], joined(MUL, early, Num(1))), inner)
