"""Showing that a number is not negative by adding up hypotheses, signs and squares of two terms."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property, partial
from itertools import combinations

from fqi_verify.kernel import (
    Num,
    Sort,
    Term,
    Theorem,
    Var,
    assume,
    normal,
)
from fqi_verify.language.meanings import matrices
from fqi_verify.language.meanings.definitions import point, pointwise
from fqi_verify.language.meanings.matrices import form, inv, min_eig, side, times
from fqi_verify.prover.auto.comparisons.signs import anything
from fqi_verify.prover.auto.comparisons.solver import Atom
from fqi_verify.prover.auto.knowledge.facts import Fact, Kind, Plan, Relation, compare, relation
from fqi_verify.prover.auto.terms.products import ONE, Product, movable, summed
from fqi_verify.prover.matrices.algebra import Algebra, Bound, atoms_in, by, inverted, is_equation
from fqi_verify.prover.matrices.equations import Steps, from_steps
from fqi_verify.prover.matrices.letters import argument_of
from fqi_verify.prover.matrices.networks import (
    UNIT,
    Combination,
    Network,
    canonical,
    collected,
    like,
    networks_of,
    points,
    term_of,
)
from fqi_verify.prover.matrices.signs import Known, Signs, strictness
from fqi_verify.prover.matrices.vectors import halves_of, numbers_in, weighted_parts, written_in
from fqi_verify.prover.tactics import arith

MAX_VECTORS = 12  # over one set
LIMIT = 400_000  # for the linear solver


class Forms(Signs):
    """The forms in one number, `gap`."""

    def __init__(self, algebra: Algebra, gap: Term, nonzero: Var | None = None) -> None:
        self.algebra, self.gap, self.bounds = algebra, gap, algebra.bounds(gap)
        self.free = gap.free | algebra.rewriter([gap]).simplified(gap)[0].free
        weights = (b.matrix(*points(b.matrix)) for b in self.bounds if b.matrix.free <= self.free)
        solved = (said.gap for _, said in self._related if inverted(said.gap))
        super().__init__(algebra, algebra.rewriter([gap, *weights, *solved]), nonzero)
        self.reduced, self.steps = self.rewriter.reduce(networks_of(gap))
        self._products: dict[tuple[Term, Term, Term], tuple[Combination, Steps]] = {}

    def settled(self, kind: Kind) -> Plan | None:
        """|- gap >= 0 or gap > 0, by adding up hypotheses, signs and squares."""
        hypotheses = list(self.hypotheses())
        if plan := self.added(kind, hypotheses):
            return plan
        if self.algebra.level < 1:
            return None
        inverses = inverted(self.gap, term_of(self.reduced))
        for _ in range(2):
            if plan := self.added(kind, [*hypotheses, *self._squares(hypotheses), *self._weighted_squares()]):
                return plan
            before = self.reduced
            while inverses and self.rewriter.derive_one():
                pass
            self.reduced, self.steps = self.rewriter.reduce(networks_of(self.gap))
            if self.reduced == before:
                break
            hypotheses, self._products = list(self.hypotheses()), {}
        return None

    @cached_property
    def _related(self) -> list[tuple[Fact, Relation]]:
        stated = ((fact, relation(fact.formula)) for fact, _ in self.algebra.stated if not fact.variables)
        inequalities = ((fact, said) for fact, said in stated if said and said.kind in (">=", ">"))
        return [(fact, said) for fact, said in inequalities if not said.gap.free.isdisjoint(self.free)]

    def hypotheses(self) -> Iterator[Known]:
        """The inequalities with no variable, as they reduce, and those between sums of different lengths."""
        for fact, said in self._related:
            for instance in self.algebra.instances(fact, ()):
                yield self.known(said.kind, said.gap, partial(instance.at, {}))
        yield from self.longer_sums(self.reduced)
        if self.nonzero is not None:
            length = times(self.nonzero, self.nonzero)
            yield self.known(">", length, lambda: assume(length > 0))

    def added(self, kind: Kind, facts: Sequence[Known]) -> Plan | None:
        present = dict.fromkeys(p for c in (self.reduced, *(fact.combination for fact in facts)) for p in c)
        wanted = [p for p in present if p in self.reduced or len(facts) < 40]
        facts = [*facts, *filter(None, (self.sign(p, strict=kind == ">") for p in wanted if p != UNIT))]
        denial = Known(">" if kind == ">=" else ">=", {p: -c for p, c in self.reduced.items()}, {})
        names: dict[Network, Product] = {UNIT: ONE}  # the solver tells its unknowns apart by identity alone
        atoms = [
            Atom(x.kind, {names.setdefault(p, Product((), ())): c for p, c in x.combination.items()})
            for x in (denial, *facts)
        ]
        self.algebra.host.spend(2 + len(facts) / 10)
        if (core := self.algebra.host.solver.linear_core(atoms, LIMIT)) is None:
            return None
        steps = [*self.steps, *(step for n in core if n for step in facts[n - 1].steps)]
        return from_steps(compare(kind, self.gap), dict.fromkeys(steps))

    @cached_property
    def weights(self) -> list[Bound]:
        """The matrices whose forms have a lower bound, the identity among them."""
        algebra, found = self.algebra, list(self.bounds)
        for atom in dict.fromkeys([*atoms_in(self.gap), *atoms_in(term_of(self.reduced))]):
            if (M := argument_of(min_eig, atom)) is not None and not movable(M):
                found.append(Bound(M, min_eig(M), partial(arith, min_eig(M) <= min_eig(M))))
            if (M := argument_of(inv, atom)) is not None and set(movable(M)) <= set(movable(self.gap)):
                plans = ((N, algebra.at_least(N, Num(0))) for N in (M, inv(M)) if algebra.symmetric(M))
                found += [Bound(N, Num(0), plan) for N, plan in plans if plan]
        found += [
            b._replace(low=Num(0), plan=plan)
            for b in found
            if b.low is not Num(0) and (plan := self._positive(b))
        ]
        found += self.identities(self.vectors)
        return list({(normal(b.matrix), b.low): b for b in found}.values())

    def identities(self, vectors: Iterable[Term]) -> Iterator[Bound]:
        for X in dict.fromkeys(map(side, vectors)):
            if plan := by("identity_is_pd", X):
                yield Bound(matrices.eye(X), Num(0), partial(_semidefinite, X, plan))

    def _positive(self, bound: Bound) -> Plan | None:
        if argument_of(min_eig, normal(bound.low)) is not None or not (
            plan := self.algebra.establish(bound.low >= 0)
        ):
            return None
        return cache(lambda: arith(min_eig(bound.matrix) >= 0, bound.plan(), plan()))

    @cached_property
    def vectors(self) -> list[Term]:
        """Those that the gap was written with, and the halves of its products."""
        related = [fact.formula for fact, _ in self._related if fact.role == "hypothesis"]
        if any(argument_of(min_eig, atom) is not None for atom in atoms_in(self.gap)):  # an eigenvector
            equations = (
                fact for fact, _ in self.algebra.stated if is_equation(fact) and fact.role == "hypothesis"
            )
            related += (
                x for fact in equations for x in sorted(fact.formula.free - {*fact.variables}, key=hash)
            )
        numbers = [self.gap, *(x for atom in atoms_in(self.gap) for x in numbers_in(atom) if not movable(x))]
        products = [
            p for t in numbers for p in (*self.rewriter.reduce(networks_of(t))[0], *dict(networks_of(t)))
        ]
        halves = sorted((half for p in products for half in halves_of(p)), key=lambda pair: pair[0])
        products = [p for _, said in self._related for p, _ in networks_of(said.gap) if inverted(p.term)]
        stated = [v for p in products for _, v in halves_of(p)]
        distinct: dict[Sort, dict[object, Term]] = {}
        written = [v for t in (self.gap, *related) for v in written_in(t)]
        sums = [v for v in written if len(networks_of(v(*points(v)))) > 1]
        for v in (*sums[: MAX_VECTORS // 2], *(v for _, v in halves), *written, *self.units(), *stated):
            combination = self.entries(v)
            if combination and len(alike := distinct.setdefault(v.sort, {})) < MAX_VECTORS:
                scale = combination[max(combination, key=hash)]
                alike.setdefault(frozenset((p, c / scale) for p, c in combination.items()), v)
        return [v for alike in distinct.values() for v in alike.values()]

    def units(self) -> list[Term]:
        """The unit vectors at the elements of the gap, and any one where it has an eigenvalue."""
        named = sorted((x for x in self.gap.free if x.sort.is_finite), key=hash)
        spectra = (argument_of(min_eig, atom) for atom in atoms_in(self.gap))
        return list(map(point, [*named, *(anything(side(M)) for M in spectra if M is not None)]))

    def entries(self, v: Term) -> Combination:
        return self.rewriter.reduce(networks_of(v(like(points(v)[0], "v"))))[0]

    def product(self, u: Term, M: Term, v: Term) -> Combination:
        """u @ M @ v as it reduces. This spares the kernel's normal form, and so has no proof."""
        if (u, M, v) not in self._products:
            i, j = (like(points(u)[0], label) for label in ("left", "right"))
            parts = (
                (p.times(q).times(r).summed_over(i).summed_over(j), a * b * c)
                for p, a in networks_of(u(i))
                for q, b in networks_of(M(i, j))
                for r, c in networks_of(v(j))
            )
            self._products[u, M, v] = self.rewriter.reduce(parts)
        return self._products[u, M, v][0]

    def shifted(self, bound: Bound, u: Term, v: Term) -> Combination:
        """The same with the bound taken off the diagonal."""
        product = self.product(u, bound.matrix, v)
        if bound.low is Num(0):
            return product
        plain = self.product(u, matrices.eye(side(u)), v)
        less = ((p.times(q), -a * b) for p, a in networks_of(bound.low) for q, b in plain.items())
        return collected([*product.items(), *self.rewriter.reduce(less)[0].items()])

    def pairs(self) -> Iterator[tuple[Bound, list[Term]]]:
        for bound in self.weights:
            yield bound, [v for v in self.vectors if side(v) == side(bound.matrix)]

    def _squares(self, hypotheses: Sequence[Known]) -> Iterator[Known]:
        """The forms of single vectors, and of the sums and differences whose cross terms are at issue."""
        present = {p for c in (self.reduced, *(fact.combination for fact in hypotheses)) for p in c}
        for bound, vectors in self.pairs():
            for v in vectors:
                yield self.square(bound, v, self.shifted(bound, v, v))
                if strictness(self.algebra, bound) and (plan := self.is_positive(v, bound.matrix)):
                    yield self.known(">", form(v, bound.matrix, v), plan)
            for u, v in combinations(vectors, 2):
                if not present.isdisjoint(cross := self.shifted(bound, u, v)):
                    ends = [*self.shifted(bound, u, u).items(), *self.shifted(bound, v, v).items()]
                    middle = [*cross.items(), *self.shifted(bound, v, u).items()]
                    for sign in (1, -1):
                        both = collected([*ends, *((p, sign * c) for p, c in middle)])
                        yield self.square(bound, pointwise(lambda x, y, sign=sign: x + sign * y, u, v), both)

    def _weighted_squares(self) -> Iterator[Known]:
        """Where the gap sums w * a * b with w >= 0: the sums of w * (a - b) ** 2, and the variance of a."""
        families: dict[tuple[Network, tuple[Var, ...]], dict[Network, None]] = {}
        for p in dict.fromkeys([*self.reduced, *dict(networks_of(self.gap))]):
            for weight, indices, halves in weighted_parts(p, self.is_weight):
                families.setdefault((weight, indices), {}).update(dict.fromkeys(halves))
        for (weight, indices), family in families.items():
            if len(weight.nodes) == 1:
                distinct = dict.fromkeys(canonical(half, self.rewriter.symmetric)[0] for half in family)
                sides = [half.term for half in distinct][: MAX_VECTORS // 2]
                bases = [a + turn * b for a, b in combinations(sides, 2) for turn in (1, -1)]
                for base in (*bases, *(a - summed(indices, weight.term * a) for a in sides)):
                    yield self.known(*self.weighted_square(weight, indices, base))

    def square(self, bound: Bound, v: Term, combination: Combination) -> Known:
        def proof() -> Theorem:
            gap = form(v, bound.matrix, v) - bound.low * times(v, v)
            plan = by("min_eig_bounds_form", side(v), bound.matrix, v, bound.low, bound.plan)
            assert plan is not None
            return self.restated(term_of(combination) >= 0, plan, gap - term_of(combination))

        return Known(">=", combination, {cache(proof): None})

    def restated(self, formula: Term, plan: Plan, *zeros: Term) -> Theorem:
        plans = (self.rewriter.vanishing(t, completes=True, is_free=True) for t in zeros)
        return arith(formula, plan(), *(each() for each in plans if each))


def _semidefinite(X: Sort, plan: Plan) -> Theorem:
    return arith(min_eig(matrices.eye(X)) >= 0, plan())
