"""The signs of networks: of squares, of forms in semidefinite matrices, and of sums of those."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cache, partial
from itertools import permutations
from typing import NamedTuple

from fqi_verify.kernel import (
    INVERSE,
    RANGE_SUM,
    REAL,
    SQRT,
    App,
    Num,
    Primitive,
    Term,
    Theorem,
    Var,
    abstract,
    assume,
    discharge,
    eq,
    generalise,
    substitute,
)
from fqi_verify.language.meanings import matrices
from fqi_verify.language.meanings.definitions import point
from fqi_verify.language.meanings.matrices import form, min_eig, side, times
from fqi_verify.prover.auto.comparisons.rows import Row, Signed
from fqi_verify.prover.auto.comparisons.solver import Atom
from fqi_verify.prover.auto.knowledge.facts import Fact, Kind, Plan, compare
from fqi_verify.prover.auto.terms.products import LENGTHS, guard, summed
from fqi_verify.prover.matrices.algebra import Algebra, Bound, by
from fqi_verify.prover.matrices.equations import Steps, from_steps, within_ranges
from fqi_verify.prover.matrices.letters import argument_of
from fqi_verify.prover.matrices.networks import (
    UNIT,
    Combination,
    Network,
    canonical,
    fixed_indices,
    like,
    networks_of,
    points,
    term_of,
)
from fqi_verify.prover.matrices.rewriting import Rewriter, by_rewriting
from fqi_verify.prover.tactics import arith


class Known(NamedTuple):
    """A comparison of a reduced combination with 0, and theorems that give it by linear arithmetic."""

    kind: Kind
    combination: Combination
    steps: Steps

    @property
    def fact(self) -> Fact:
        formula = compare(self.kind, term_of(self.combination))
        return Fact(formula, from_steps(formula, self.steps), role="cited", cost=0.7)


def strictness(algebra: Algebra, bound: Bound) -> Plan | None:
    if bound.strict or isinstance(bound.low, Num) or not (plan := algebra.establish(bound.low > 0)):
        return bound.strict
    return cache(lambda: arith(min_eig(bound.matrix) > 0, bound.plan(), plan()))


class Signs:
    """It may be assumed that the vector `nonzero` is."""

    def __init__(self, algebra: Algebra, rewriter: Rewriter, nonzero: Var | None) -> None:
        self.algebra, self.rewriter, self.nonzero = algebra, rewriter, nonzero
        self._signs: dict[Network, Known | None] = {}

    def known(self, kind: Kind, gap: Term, plan: Plan) -> Known:
        combination, steps = self.rewriter.reduce(networks_of(gap))
        return Known(kind, combination, {plan: None, **steps})

    def sum_of(self, factors: Sequence[Signed], indices: Sequence[Var]) -> Plan:
        row = Row(Atom(">=", {}), (), tuple(factors), tuple(indices))
        return cache(lambda: row.theorems(lambda natural: self.algebra.context.proved[natural]())[-1])

    def is_weight(self, t: Term) -> bool:
        lengths = (LENGTHS[x] for x in t.free if x in LENGTHS)
        return bool(self.algebra.establish(t >= 0)) and all(map(self.algebra.natural, lengths))

    def weighted(self, weight: Network, indices: Sequence[Var], summand: Signed) -> Signed:
        signs = (Signed(">=", t, plan) for t in weight.atoms([]) if (plan := self.algebra.establish(t >= 0)))
        own = summand._replace(plan=from_steps(summand.value >= 0, [summand.plan]))
        return Signed(">=", summed(indices, weight.term * own.value), self.sum_of([*signs, own], indices))

    def weighted_square(self, weight: Network, indices: Sequence[Var], base: Term) -> Signed:
        return self.weighted(weight, indices, Signed(">=", base * base, partial(square_nonnegative, base)))

    def longer_sums(self, combination: Combination) -> Iterator[Known]:
        """Of two sums of the same signed terms, that over the longer range is the larger."""
        sums = [(p, n, x) for p in combination for n, x in enumerate(p.ranges) if x in LENGTHS]
        for (p, n, short), (q, _, long) in permutations(sums, 2):
            t = like(long, "longer")
            each, ends = p.at({n: t}), (LENGTHS[short], LENGTHS[long])
            is_same = canonical(each.summed_over(t), self.rewriter.symmetric)[0] == q
            if short is not long and is_same and (known := self.sign(each)):
                plans = [*map(self.algebra.natural, ends), self.algebra.establish(ends[0] <= ends[1])]
                signed = partial(_over_range, each.term >= 0, t, known.steps)
                f = abstract([t], each.term)
                if all(plans) and (plan := by("_longer_sum", None, f, *ends, *filter(None, plans), signed)):
                    yield self.known(">=", RANGE_SUM(ends[1], f) - RANGE_SUM(ends[0], f), plan)

    def sign(self, p: Network, *, strict: bool = False) -> Known | None:
        """That a network is not negative, because it is its own mirror image about signed factors."""
        if p not in self._signs:
            self._signs[p] = self._sign(p, strict)
        return self._signs[p]

    def _sign(self, p: Network, strict: bool) -> Known | None:
        symmetric = self.rewriter.symmetric
        steps: Steps = {}
        factors: list[Signed] = []
        indices: list[Var] = []
        pending = [p]
        while pending:
            parts = Counter(canonical(part, symmetric)[0] for part in pending.pop().components())
            for part, count in parts.items():
                own = self._single(part, strict) if count % 2 or (strict and not part.ranges) else None
                if own is not None:
                    factors += [own] * count
                    continue
                square = partial(square_nonnegative, part.term)
                factors += [Signed(">=", part.term * part.term, square)] * (count // 2)
                if count % 2:
                    if not (fixed := fixed_indices(part, symmetric)):
                        return None
                    opened = {n: like(part.ranges[n], f"m{len(indices) + k}") for k, n in enumerate(fixed)}
                    indices += opened.values()
                    pending.append(part.at(dict(opened.items())))
        if any(x in LENGTHS and not self.algebra.natural(LENGTHS[x]) for x in indices):
            return None
        factors = factors or [Signed(">", Num(1), lambda: arith(Num(1) > 0))]
        is_strict = all(f.kind == ">" for f in factors) and not any(x in LENGTHS for x in indices)
        whole = UNIT
        for factor in factors:
            [(q, _)] = networks_of(factor.value)
            whole = whole.times(q)
        for x in indices:
            whole = whole.summed_over(x)
        combination = self.rewriter.oriented([(whole, Fraction(1))], steps)
        proof = self.sum_of(factors, indices)
        return Known(">" if is_strict else ">=", combination, {proof: None, **steps})

    def _single(self, p: Network, strict: bool) -> Signed | None:
        """The sign of a number, or of a form about one matrix in the middle."""
        algebra = self.algebra
        match p:
            case Network((), ((letter, (*before, Term() as at, other)),)) if (
                at is other and at.sort.is_finite
            ):
                if about := self._about(point(at), letter(*before), strict=False):
                    return Signed(
                        ">=",
                        p.term,
                        cache(
                            lambda: arith(p.term >= 0, about.plan(), by_rewriting(eq(about.value, p.term)))
                        ),
                    )
        if not p.ranges:
            if len(p.nodes) == 1 and (plan := self._positive_power(*p.atoms([]))):
                return Signed(">", p.term, plan)
            level = int(any(map(_has_a_sign_by_laws, p.atoms([]))))
            weak = algebra.establish(p.term >= 0, level)
            strong = weak and strict and algebra.establish(p.term > 0, level)
            return Signed(">", p.term, strong) if strong else weak and Signed(">=", p.term, weak)
        if strict and (x := self._nonzero(p)) is not None:
            return Signed(">", times(x[0], x[0]), x[1])
        for place, (letter, slots) in enumerate(p.nodes):
            match slots:
                case (*before, int(i), int(j)) if i != j and not any(type(x) is int for x in before):
                    left, right = like(p.ranges[i], "left"), like(p.ranges[j], "right")
                    halves = p.without([place]).at({i: left, j: right}).components()
                    sides = [canonical(x.at({right: left}), self.rewriter.symmetric)[0] for x in halves]
                    if left.sort == right.sort != REAL and len(sides) == 2 and sides[0] == sides[1]:
                        return self._about(abstract([left], sides[0].term), letter(*before), strict)
        return None

    def _positive_power(self, t: Term) -> Plan | None:
        """|- 0 < t, for a power such as lam ** len(D), or its inverse"""
        match t:
            case App(Primitive("inverse"), (x,)) if plan := self._positive_power(x):
                return by("inverse_positive", None, x, plan)
            case App(Primitive("power"), (x, y)) if plan := self.algebra.establish(x > 0):
                return by("real_power_positive", None, x, y, plan)
        return None

    def _about(self, v: Term, M: Term, strict: bool) -> Signed | None:
        if not (weak := self.algebra.at_least(M, Num(0))):
            return None
        if strict and (plan := self.is_positive(v, M)):
            return Signed(">", form(v, M, v), plan)
        plan = by("min_eig_bounds_form", side(M), M, v, 0, weak)
        return plan and Signed(">=", form(v, M, v), plan)

    def is_positive(self, v: Term, M: Term) -> Plan | None:
        """|- 0 < v @ M @ v"""
        nonzero = self._is_nonzero(v)
        pd = nonzero and self.algebra.is_pd(M)
        return nonzero and pd and by("form_positive", side(M), M, v, pd, nonzero)

    def _nonzero(self, p: Network) -> tuple[Term, Plan] | None:
        if len(p.ranges) == 1 and len(p.nodes) == 2 and p.nodes[0] == p.nodes[1]:
            [i] = p.indices()
            v = abstract([i], p.atoms([i])[0])
            if i.sort.is_finite and (plan := self._is_nonzero(v)):
                return v, plan
        return None

    def _is_nonzero(self, v: Term) -> Plan | None:
        """|- 0 < v @ v"""
        if v is self.nonzero:
            return lambda: assume(times(v, v) > 0)
        if fact := self.algebra.context.states(times(v, v) > 0):
            return partial(fact.at, {})
        if fact := self.algebra.context.states(~matrices.is_zero(v)):
            return by("nonzero_vector", side(v), v, partial(fact.at, {}))
        return None if self.nonzero is None else self._is_image(v, self.nonzero)

    def _is_image(self, v: Term, x: Var) -> Plan | None:
        """|- 0 < v @ v, where v is B @ x and B.T @ B is known to have an inverse"""
        [i], j = points(v), like(points(x)[0], "column")
        column, _ = self.rewriter.simplified(substitute(v(i), {x: point(j)}))
        B = abstract([i, j], column)
        M = times(matrices.transposed(B), B)
        if not (x in v.free and self.algebra.denied(~eq(matrices.det(M), 0))):
            return None
        same, positive = self.algebra.vanishing(times(v, v) - form(x, M, x)), self.is_positive(x, M)
        return same and positive and from_steps(times(v, v) > 0, [same, positive])


def _over_range(formula: Term, t: Var, steps: Steps) -> Theorem:
    return generalise(discharge(within_ranges(from_steps(formula, steps)(), [t]), guard(t)), t)


def square_nonnegative(x: Term) -> Theorem:
    plan = by("square_nonnegative", None, x)
    assert plan is not None
    return plan()


def _has_a_sign_by_laws(atom: Term) -> bool:
    return getattr(atom, "head", None) in (SQRT, INVERSE) or argument_of(matrices.det, atom) is not None
