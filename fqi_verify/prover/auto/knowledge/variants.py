"""Other forms of a comparison, in which the search can use it more readily."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from fqi_verify.kernel import (
    INVERSE,
    App,
    Num,
    Polynomial,
    Primitive,
    Term,
    Theorem,
    discharge,
    from_polynomial,
    polynomial,
)
from fqi_verify.prover.auto.knowledge.facts import Fact, Relation, compare, law, relation
from fqi_verify.prover.auto.terms.products import digest
from fqi_verify.prover.theory import automation

MAX_CLEARINGS = 6
MAX_CLEARED_TERMS = 80

_CLEARING = {
    ">=": automation.cleared_nonnegative,
    ">": automation.cleared_positive,
    "==": automation.cleared_zero,
    "!=": automation.cleared_nonzero,
}


def applications(p: Polynomial, name: str) -> list[App]:
    """The atoms of a polynomial that apply a primitive."""
    found = {atom for m in p for atom in m if isinstance(atom, App) and atom.head is Primitive(name)}
    return sorted(found, key=digest)


def sides(gap: Term) -> tuple[Term, Term]:
    """(low, high), with no negative coefficient, such that gap = high - low."""
    p = polynomial(gap)
    low, high = ({m: c * sign for m, c in p.items() if c * sign > 0} for sign in (-1, 1))
    return from_polynomial(low), from_polynomial(high)


def is_integral(gap: Term, naturals: Collection[Term]) -> bool:
    return all(c.denominator == 1 and all(atom in naturals for atom in m) for m, c in polynomial(gap).items())


def variants(fact: Fact, said: Relation, naturals: Collection[Term]) -> Iterator[Fact]:
    yield from _on_support(fact, said)
    if said.kind == ">" and is_integral(said.gap, naturals):
        yield fact.then(law(automation.natural_successor, *sides(said.gap)))
    if said.kind == "!=" and said.gap in naturals:
        yield fact.then(law(automation.natural_nonzero, said.gap))
    if fact.role == "law":
        return
    if (simpler := _cleared(fact, said)) is not None:
        yield simpler
    for form in filter(None, (fact, simpler)):
        yield from without_absolute_value(form)


def _cleared(fact: Fact, said: Relation) -> Fact | None:
    """The comparison multiplied by its denominators."""
    current, gap = fact, said.gap
    for _ in range(MAX_CLEARINGS):
        p = polynomial(gap)
        if len(p) > MAX_CLEARED_TERMS:
            return None
        if not (inverses := applications(p, "inverse")):
            break
        [c] = inverses[0].args
        without = {m: k for m, k in p.items() if INVERSE(c) not in m}
        divided = {
            (*m[:n], *m[n + 1 :]): k for m, k in p.items() if m not in without for n in [m.index(INVERSE(c))]
        }
        x, y = from_polynomial(without), from_polynomial(divided)
        current, gap = current.then(law(_CLEARING[said.kind], x, y, c)), c * x + y
    return None if current is fact else replace(current, is_cleared=True)


def without_absolute_value(fact: Fact) -> Iterator[Fact]:
    """From c - abs(x) >= 0, both c - x >= 0 and c + x >= 0."""
    said = relation(fact.formula)
    if said is None or said.kind not in (">=", ">"):
        return
    p = polynomial(said.gap)
    for atom in applications(p, "abs")[:2]:
        if (c := p.get((atom,), 0)) < 0:
            for x in (atom.args[0], -atom.args[0]):
                yield fact.hence(compare(said.kind, said.gap + Num(c) * (x - atom)))


def _on_support(fact: Fact, said: Relation) -> Iterator[Fact]:
    """What holds wherever a weight is not 0 holds everywhere, once it is multiplied by that weight."""
    if fact.role == "law" or not fact.variables:
        return
    for premise in fact.premises:
        test = relation(premise)
        if test is None or len(polynomial(test.gap)) > 1 or test.gap.free.isdisjoint(fact.variables):
            continue
        if not any(x.sort.is_finite for x in test.gap.free):
            continue
        others = tuple(other for other in fact.premises if other is not premise)

        def derive(premise: Term = premise) -> Theorem:
            return discharge(fact.theorem, premise)

        whole = replace(fact, formula=premise >> fact.formula, derive=derive, premises=others)
        if test.kind == "==" and said.kind == "==":
            yield whole.then(law(automation.zero_off_support, test.gap, said.gap))
        elif test.kind == "!=" and said.kind == "==":
            yield whole.then(law(automation.zero_on_support, test.gap, said.gap))
        elif test.kind in (">", "!=") and said.kind != "!=":
            for gap in (said.gap, -said.gap) if said.kind == "==" else (said.gap,):
                yield whole.then(law(automation.weighted_on_support, test.gap, gap))
