"""Equations between networks, and the theorems that use one inside a larger sum."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, reduce
from typing import TypeAlias

from fqi_verify.kernel import (
    AND,
    MUL,
    Num,
    Term,
    Theorem,
    Var,
    abstract,
    assume,
    axiom,
    discharge,
    eq,
    generalise,
    joined,
    operands,
    substitute,
)
from fqi_verify.prover.auto.knowledge.facts import Fact, Plan
from fqi_verify.prover.auto.terms.products import LENGTHS, guard, summed
from fqi_verify.prover.matrices.networks import (
    Combination,
    Network,
    Occurrence,
    filled,
    flipped,
    like,
    term_of,
)
from fqi_verify.prover.tactics import arith, conjuncts, use
from fqi_verify.prover.theory import substitution

Steps: TypeAlias = dict[Plan, None]  # theorems that are proved once they are needed, in order


def over_holes(formula: Term, holes: Iterable[Var], derive: Plan) -> Fact:
    """A fact at all values of some indices. Its proof may assume that they are in their ranges."""
    variables = tuple(holes)
    return Fact(formula, derive, variables, tuple(guard(x) for x in variables if x in LENGTHS))


def from_steps(formula: Term, steps: Iterable[Plan]) -> Plan:
    return cache(lambda: arith(formula, *(step() for step in steps)))


def within_ranges(theorem: Theorem, indices: Iterable[Var]) -> Theorem:
    """With each index assumed to be in its range by one hypothesis, and not by the parts of that."""
    for x in indices:
        for part in operands(AND, guard(x)) if x in LENGTHS else ():
            if part in theorem.hypotheses:
                theorem = use(discharge(theorem, part), conjuncts(assume(guard(x)))[part])
    return theorem


@dataclass(frozen=True, eq=False)
class Equation:
    """The combination is 0 at all values of the holes. It serves to replace its `lead`."""

    combination: Combination
    lead: Network
    holes: tuple[Var, ...]
    steps: Sequence[Plan]

    @cached_property
    def letters(self) -> frozenset[Term]:
        return frozenset(letter for letter, _ in self.lead.nodes)

    @cached_property
    def gap(self) -> Term:
        return term_of(self.combination)

    @cached_property
    def fact(self) -> Fact:
        return over_holes(eq(self.gap, 0), self.holes, from_steps(eq(self.gap, 0), self.steps))


class Uses:
    """`naturals` shows that the length of a range is natural, which summing over it needs."""

    def __init__(self, symmetries: Mapping[Term, Fact], naturals: dict[Term, Plan]) -> None:
        self.symmetries, self.naturals = symmetries, naturals

    def of_equation(self, equation: Equation, where: Occurrence) -> Theorem:
        indices = where.rest.indices()
        values = filled(where.values, indices)
        zero = equation.fact.at(values)
        return self._spread(substitute(equation.gap, values), zero, where.rest.atoms(indices), indices)

    def of_symmetries(self, p: Network, turned: Sequence[int]) -> Theorem:
        """|- p is the same with some nodes transposed"""
        indices = p.indices()
        changed = Network(p.ranges, tuple(p.nodes[n] for n in turned))
        before = changed.atoms(indices)
        after = Network(p.ranges, tuple(map(flipped, changed.nodes))).atoms(indices)

        def one(n: int) -> tuple[Term, Term, Theorem]:
            letter, slots = changed.nodes[n]
            fact = self.symmetries[letter]
            at = (indices[x] if isinstance(x, int) else x for x in slots)
            return before[n], after[n], fact.at(dict(zip(fact.variables, at, strict=True)))

        def times(x: tuple[Term, Term, Theorem], y: tuple[Term, Term, Theorem]) -> tuple[Term, Term, Theorem]:
            return x[0] * y[0], x[1] * y[1], use(substitution.equal_products(), *x[:2], *y[:2], x[2], y[2])

        a, b, same = reduce(times, map(one, range(len(turned))))
        zero = use(substitution.equal_gap(), a, b, same)
        return self._spread(a - b, zero, p.without(turned).atoms(indices), indices)

    def of_delta(self, p: Network, place: int, gone: int | Var, kept: int | Term) -> Theorem:
        """|- the identity matrix at this place lets one of its slots stand for the other"""
        indices = p.indices()
        x = indices[gone] if isinstance(gone, int) else gone
        y = indices[kept] if isinstance(kept, int) else kept
        rest = p.without([place])
        if isinstance(gone, int):
            own = Network(p.ranges, tuple(node for node in rest.nodes if gone in node[1]))
            others = Network(p.ranges, tuple(node for node in rest.nodes if gone not in node[1]))
            f = abstract([x], joined(MUL, own.atoms(indices), Num(1)))
            equal = use(axiom("sum_delta", x.sort), f, y)
            a, b = _sides(equal)
            zero = use(substitution.equal_gap(), a, b, equal)
            return self._spread(a - b, zero, others.atoms(indices), [z for z in indices if z is not x])
        z = like(x, "z")
        f = abstract([z], rest.at({x: z}).term)
        return use(substitution.at_equal_elements(x.sort), f, x, y)

    def _spread(self, gap: Term, zero: Theorem, atoms: Sequence[Term], indices: Sequence[Var]) -> Theorem:
        """From |- gap == 0, the same of a sum of its multiples. No normal form is computed on the way."""
        if atoms:
            factor = joined(MUL, atoms, Num(1))
            gap, zero = factor * gap, use(substitution.multiple_of_zero(), gap, factor, zero)
        for x in reversed(indices):
            f = abstract([x], gap)
            if x in LENGTHS:
                each = generalise(discharge(zero, guard(x)), x)
                length = LENGTHS[x]
                zero = use(substitution.range_sum_of_zeros(), f, length, self.naturals[length](), each)
            else:
                zero = use(substitution.sum_of_zeros(x.sort), f, generalise(zero, x))
            gap = summed([x], gap)
        return zero


def _sides(equation: Theorem) -> tuple[Term, ...]:
    return tuple(getattr(equation.conclusion, "args", ()))
