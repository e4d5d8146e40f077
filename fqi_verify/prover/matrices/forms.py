"""What is known of quadratic forms: their signs, completed squares, and Cauchy-Schwarz."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache, cached_property, partial
from itertools import combinations
from typing import NamedTuple

from fqi_verify.kernel import (
    INVERSE,
    REAL,
    SQRT,
    App,
    Lam,
    Num,
    Primitive,
    Sort,
    Term,
    Theorem,
    Var,
    abstract,
    assume,
    discharge,
    eq,
    function,
    generalise,
    lam,
    normal,
    unused,
)
from fqi_verify.language import matrices
from fqi_verify.language.definitions import point, pointwise
from fqi_verify.language.matrices import form, inv, min_eig, side, times
from fqi_verify.prover.auto.comparisons.rows import Row, Signed
from fqi_verify.prover.auto.comparisons.signs import anything
from fqi_verify.prover.auto.comparisons.solver import Atom
from fqi_verify.prover.auto.knowledge.facts import Fact, Kind, Plan, Relation, compare, law, relation
from fqi_verify.prover.auto.terms.products import LENGTHS, ONE, Product, movable, summed
from fqi_verify.prover.library import may_cite, results
from fqi_verify.prover.matrices.algebra import Algebra, Bound, atoms_in, by
from fqi_verify.prover.matrices.equations import Steps, from_steps
from fqi_verify.prover.matrices.networks import (
    UNIT,
    Combination,
    Network,
    Slot,
    canonical,
    collected,
    fixed_indices,
    like,
    networks_of,
    points,
    term_of,
)
from fqi_verify.prover.matrices.rewriting import argument_of, by_rewriting, is_alike, places
from fqi_verify.prover.tactics import arith, transport

MAX_VECTORS = 12  # over one set
MAX_SCHWARZ = 6
LIMIT = 400_000  # for the linear solver


class Known(NamedTuple):
    """A comparison of a reduced combination with 0, and theorems that give it by linear arithmetic."""

    kind: Kind
    combination: Combination
    steps: Steps

    @property
    def fact(self) -> Fact:
        formula = compare(self.kind, term_of(self.combination))
        return Fact(formula, from_steps(formula, self.steps), role="cited", cost=0.7)


def at_least(algebra: Algebra, M: Term, low: Term) -> Plan | None:
    """|- low <= min_eig(M)"""

    def find() -> Plan | None:
        for bound in algebra.bounds(M):
            if is_alike(bound.matrix, M) and (plan := algebra.establish(low <= bound.low)):
                return from_steps(low <= min_eig(M), [bound.plan, plan])
        if low is Num(0) and (N := _inverted(M)) is not None:
            symmetric, regular = algebra.symmetric(N), algebra.regular(N)
            if symmetric and regular and (inner := at_least(algebra, N, low)):
                both = cache(lambda: arith(matrices.is_psd(N), symmetric(), inner()))
                if plan := by("inverse_is_psd", side(N), N, both, regular):
                    return plan
        x = _vector(algebra, M)
        each = Forms(algebra, form(x, M, x) - low * times(x, x)).settled(">=")
        return each and by("le_min_eig", side(M), M, low, lambda: generalise(each(), x))

    return algebra.asked(low <= min_eig(M), find)


def definite(algebra: Algebra, M: Term) -> Plan | None:
    """|- 0 < min_eig(M), for a symmetric M"""
    goal = min_eig(M) > 0

    def find() -> Plan | None:
        for bound in algebra.bounds(M):
            if is_alike(bound.matrix, M) and (plan := _strictness(algebra, bound)):
                return plan
        if not (symmetric := algebra.symmetric(M)) or not (weak := at_least(algebra, M, Num(0))):
            return None
        both = cache(lambda: arith(matrices.is_psd(M), symmetric(), weak()))
        if (N := _inverted(M)) is not None and (inner := algebra.is_pd(N)):
            return by("inverse_is_pd", side(N), N, inner)
        x = _vector(algebra, M)
        nonzero = times(x, x) > 0
        if each := Forms(algebra, form(x, M, x), x).settled(">"):
            plan = by(
                "pd_of_positive_form", side(M), M, both, lambda: generalise(discharge(each(), nonzero), x)
            )
        else:
            regular = algebra.regular(M)
            plan = regular and by("pd_of_invertible", side(M), M, both, regular)
        return plan

    return algebra.asked(goal, find)


def _strictness(algebra: Algebra, bound: Bound) -> Plan | None:
    if bound.strict or isinstance(bound.low, Num) or not (plan := algebra.establish(bound.low > 0)):
        return bound.strict
    return cache(lambda: arith(min_eig(bound.matrix) > 0, bound.plan(), plan()))


def _vector(algebra: Algebra, M: Term) -> Var:
    return unused(function(side(M), REAL), M.free | algebra.context.mentioned, "~vector")


def _inverted(M: Term) -> Term | None:
    N = argument_of(inv, normal(M(*points(M))))
    return N if N is not None and is_alike(inv(N), M) else None


class Forms:
    """The forms in one number, `gap`. It may be assumed that the vector `nonzero` is."""

    def __init__(self, algebra: Algebra, gap: Term, nonzero: Var | None = None) -> None:
        self.algebra, self.gap, self.nonzero = algebra, gap, nonzero
        self.bounds = algebra.bounds(gap)
        weights = (b.matrix(*points(b.matrix)) for b in self.bounds if b.matrix.free <= gap.free)
        self.rewriter = algebra.rewriter([gap, *weights])
        self.reduced, self.steps = self.rewriter.reduce(networks_of(gap))
        self._signs: dict[Network, Known | None] = {}
        self._products: dict[tuple[Term, Term, Term], tuple[Combination, Steps]] = {}

    def settled(self, kind: Kind) -> Plan | None:
        """|- gap >= 0 or gap > 0, by adding up hypotheses, signs and squares."""
        hypotheses = list(self.hypotheses())
        if plan := self._added(kind, hypotheses):
            return plan
        if self.algebra.level < 1:
            return None
        inverses = {M for atom in atoms_in(self.gap) if (M := argument_of(inv, atom)) is not None}
        for _ in range(2):
            if plan := self._added(
                kind, [*hypotheses, *self._squares(hypotheses), *self._weighted_squares()]
            ):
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
        return [(fact, said) for fact, said in inequalities if not said.gap.free.isdisjoint(self.gap.free)]

    def hypotheses(self) -> Iterator[Known]:
        """The inequalities with no variable, as they reduce."""
        for fact, said in self._related:
            for instance in self.algebra.instances(fact, ()):
                yield self._known(said.kind, said.gap, partial(instance.at, {}))
        if self.nonzero is not None:
            length = times(self.nonzero, self.nonzero)
            yield self._known(">", length, lambda: assume(length > 0))

    def _known(self, kind: Kind, gap: Term, plan: Plan) -> Known:
        combination, steps = self.rewriter.reduce(networks_of(gap))
        return Known(kind, combination, {plan: None, **steps})

    def _added(self, kind: Kind, facts: Sequence[Known]) -> Plan | None:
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
                square = partial(_square, part.term)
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
        proof = self._sum_of(factors, indices)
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
        if not (weak := at_least(self.algebra, M, Num(0))):
            return None
        if strict and (plan := self._is_positive(v, M)):
            return Signed(">", form(v, M, v), plan)
        plan = by("min_eig_bounds_form", side(M), M, v, 0, weak)
        return plan and Signed(">=", form(v, M, v), plan)

    def _is_positive(self, v: Term, M: Term) -> Plan | None:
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
        return None

    @cached_property
    def weights(self) -> list[Bound]:
        """The matrices whose forms have a lower bound, the identity among them."""
        algebra, found = self.algebra, list(self.bounds)
        for atom in atoms_in(self.gap):
            if (M := argument_of(min_eig, atom)) is not None and not movable(M):
                found.append(Bound(M, min_eig(M), partial(arith, min_eig(M) <= min_eig(M))))
            if (M := argument_of(inv, atom)) is not None and set(movable(M)) <= set(movable(self.gap)):
                plans = ((N, at_least(algebra, N, Num(0))) for N in (M, inv(M)) if algebra.symmetric(M))
                found += [Bound(N, Num(0), plan) for N, plan in plans if plan]
        found += [
            b._replace(low=Num(0), plan=plan)
            for b in found
            if b.low is not Num(0) and (plan := self._positive(b))
        ]
        for X in dict.fromkeys(side(v) for v in self.vectors):
            if plan := by("identity_is_pd", X):
                found.append(Bound(matrices.eye(X), Num(0), partial(_semidefinite, X, plan)))
        return list({(normal(b.matrix), b.low): b for b in found}.values())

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
        numbers = [self.gap, *(x for atom in atoms_in(self.gap) for x in _numbers_in(atom) if not movable(x))]
        products = [
            p for t in numbers for p in (*self.rewriter.reduce(networks_of(t))[0], *dict(networks_of(t)))
        ]
        halves = sorted((half for p in products for half in _halves(p)), key=lambda pair: pair[0])
        distinct: dict[Sort, dict[object, Term]] = {}
        written = [v for t in (self.gap, *related) for v in _written(t)]
        sums = [v for v in written if len(networks_of(v(*points(v)))) > 1]
        for v in (*sums[: MAX_VECTORS // 2], *(v for _, v in halves), *written, *self._points()):
            combination = self._entries(v)
            if combination and len(alike := distinct.setdefault(v.sort, {})) < MAX_VECTORS:
                scale = combination[max(combination, key=hash)]
                alike.setdefault(frozenset((p, c / scale) for p, c in combination.items()), v)
        return [v for alike in distinct.values() for v in alike.values()]

    def _points(self) -> list[Term]:
        """The unit vectors at the elements of the gap, and any one where it has an eigenvalue."""
        named = sorted((x for x in self.gap.free if x.sort.is_finite), key=hash)
        spectra = (argument_of(min_eig, atom) for atom in atoms_in(self.gap))
        return list(map(point, [*named, *(anything(side(M)) for M in spectra if M is not None)]))

    def _entries(self, v: Term) -> Combination:
        return self.rewriter.reduce(networks_of(v(like(points(v)[0], "v"))))[0]

    def _product(self, u: Term, M: Term, v: Term) -> Combination:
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

    def _shifted(self, u: Term, bound: Bound, v: Term) -> Combination:
        """The same with the bound taken off the diagonal."""
        product = self._product(u, bound.matrix, v)
        if bound.low is Num(0):
            return product
        plain = self._product(u, matrices.eye(side(u)), v)
        less = ((p.times(q), -a * b) for p, a in networks_of(bound.low) for q, b in plain.items())
        return collected([*product.items(), *self.rewriter.reduce(less)[0].items()])

    def _pairs(self) -> Iterator[tuple[Bound, list[Term]]]:
        for bound in self.weights:
            yield bound, [v for v in self.vectors if side(v) == side(bound.matrix)]

    def _squares(self, hypotheses: Sequence[Known]) -> Iterator[Known]:
        """The forms of single vectors, and of the sums and differences whose cross terms are at issue."""
        present = {p for c in (self.reduced, *(fact.combination for fact in hypotheses)) for p in c}
        for bound, vectors in self._pairs():
            for v in vectors:
                yield self._square(bound, v, self._shifted(v, bound, v))
                if _strictness(self.algebra, bound) and (plan := self._is_positive(v, bound.matrix)):
                    yield self._known(">", form(v, bound.matrix, v), plan)
            for u, v in combinations(vectors, 2):
                if not present.isdisjoint(cross := self._shifted(u, bound, v)):
                    ends = [*self._shifted(u, bound, u).items(), *self._shifted(v, bound, v).items()]
                    middle = [*cross.items(), *self._shifted(v, bound, u).items()]
                    for sign in (1, -1):
                        both = collected([*ends, *((p, sign * c) for p, c in middle)])
                        yield self._square(bound, pointwise(lambda x, y, sign=sign: x + sign * y, u, v), both)

    def _weighted_squares(self) -> Iterator[Known]:
        """Where the gap sums w * a * b with w >= 0: the sums of w * (a - b) ** 2, and the variance of a."""
        families: dict[tuple[Term, tuple[Var, ...]], dict[Network, None]] = {}
        for p in dict.fromkeys([*self.reduced, *dict(networks_of(self.gap))]):
            for weight, indices, halves in _weighted_halves(p):
                families.setdefault((weight, indices), {}).update(dict.fromkeys(halves))
        for (weight, indices), family in families.items():
            if (sign := self.algebra.establish(weight >= 0)) and all(
                self.algebra.natural(LENGTHS[x]) for x in indices if x in LENGTHS
            ):
                distinct = dict.fromkeys(canonical(half, self.rewriter.symmetric)[0] for half in family)
                sides = [half.term for half in distinct][: MAX_VECTORS // 2]
                bases = [a + turn * b for a, b in combinations(sides, 2) for turn in (1, -1)]
                for base in (*bases, *(a - summed(indices, weight * a) for a in sides)):
                    factors = Signed(">=", weight, sign), Signed(">=", base * base, partial(_square, base))
                    total = summed(indices, weight * base * base)
                    yield self._known(">=", total, self._sum_of(factors, indices))

    def _sum_of(self, factors: Sequence[Signed], indices: Sequence[Var]) -> Plan:
        row = Row(Atom(">=", {}), (), tuple(factors), tuple(indices))
        return cache(lambda: row.theorems(lambda natural: self.algebra.context.proved[natural]())[-1])

    def _square(self, bound: Bound, v: Term, combination: Combination) -> Known:
        def proof() -> Theorem:
            gap = form(v, bound.matrix, v) - bound.low * times(v, v)
            plan = by("min_eig_bounds_form", side(v), bound.matrix, v, bound.low, bound.plan)
            assert plan is not None
            return self._restated(term_of(combination) >= 0, plan, gap - term_of(combination))

        return Known(">=", combination, {cache(proof): None})

    def _restated(self, formula: Term, plan: Plan, *zeros: Term) -> Theorem:
        plans = (self.rewriter.vanishing(t, completes=True, is_free=True) for t in zeros)
        return arith(formula, plan(), *(each() for each in plans if each))

    def facts(self) -> Iterator[Fact]:
        """For nonlinear arithmetic: the signs of the factors at hand, and Cauchy-Schwarz among them."""
        inside = [x for atom in atoms_in(term_of(self.reduced)) for x in _numbers_in(atom) if not movable(x)]
        own = self._factors([self.reduced, *(dict(networks_of(x)) for x in inside)])
        hypotheses = [fact for fact in self.hypotheses() if len(fact.combination) < 8]
        stated = [
            x
            for fact in hypotheses
            for atom in atoms_in(term_of(fact.combination))
            for x in _numbers_in(atom)
            if not movable(x)
        ]
        near = own | self._factors(
            [*(fact.combination for fact in hypotheses), *(dict(networks_of(x)) for x in stated)]
        )
        yield from (fact.fact for fact in hypotheses if len(fact.steps) > 1)
        yield from self._squared_norms()
        yield from (known.fact for p in near if (known := self.sign(p, strict=True)))
        for atom in dict.fromkeys([*atoms_in(term_of(self.reduced)), *atoms_in(self.gap)]):
            match atom:
                case App(Primitive("sqrt"), (x,)) if plan := self.algebra.establish(x >= 0, 1):
                    yield from [Fact(x >= 0, plan, role="cited", cost=0.7)] * (not movable(x))
        has_roots = any(
            getattr(x, "head", None) is SQRT
            for t in (self.gap, *(term_of(h.combination) for h in hypotheses))
            for x in atoms_in(t)
        )
        found: list[tuple[int, Iterable[Fact]]] = []
        for bound, vectors in self._pairs():
            for v in vectors:
                square = self._shifted(v, bound, v)
                if (
                    len(square) > 1
                    and (new := self._factors([square])).keys() & own
                    and len(new.keys() - near) < 2
                ):
                    found.append((len(new.keys() - near), [self._square(bound, v, square).fact]))
            if bound.low is Num(0) and (symmetric := self.algebra.symmetric(bound.matrix)):
                for u, v in combinations(vectors, 2):
                    cross = self._factors([self._product(u, bound.matrix, v)])
                    if cross and cross.keys() <= near.keys():
                        ends = self._factors([self._product(x, bound.matrix, x) for x in (u, v)])
                        if (cross | ends).keys() & own and len(missing := ends.keys() - near) < 2:
                            found.append((len(missing), self._schwarz(u, bound, v, symmetric, has_roots)))
        for _, facts in sorted(found, key=lambda pair: pair[0])[:MAX_SCHWARZ]:
            yield from facts

    def _squared_norms(self) -> Iterator[Fact]:
        """Each hypothesis that bounds a root, as a bound on what is under it."""
        for fact, _ in self.algebra.stated if may_cite("_square_of_root_le") else ():
            match fact.formula:
                case App(Primitive("le"), (low, high)) if fact.role == "hypothesis":
                    root = normal(low)
                    if (
                        isinstance(root, App)
                        and root.head is SQRT
                        and not root.free.isdisjoint(self.gap.free)
                    ):
                        squared = law(results()["_square_of_root_le"], root.args[0], high)
                        yield fact.hence(squared.premises[-1]).then(
                            replace(squared, premises=squared.premises[::-1])
                        )

    def _factors(self, combinations: Iterable[Combination]) -> dict[Network, None]:
        parts = (part for c in combinations for p in c for part in p.components() if part.ranges)
        return dict.fromkeys(canonical(part, self.rewriter.symmetric)[0] for part in parts)

    def _schwarz(self, u: Term, bound: Bound, v: Term, symmetric: Plan, has_roots: bool) -> Iterator[Fact]:
        M = bound.matrix
        written = [form(u, M, v), form(u, M, u), form(v, M, v)]
        simple = [term_of(self._product(x, M, y)) for x, y in ((u, v), (u, u), (v, v))]
        psd = cache(lambda: arith(matrices.is_psd(M), symmetric(), bound.plan()))
        for x in (u, v):
            yield self._square(bound, x, self._product(x, M, x)).fact

        def fact(name: str, statement: Term) -> Iterator[Fact]:
            if plan := by(name, side(M), u, v, M, psd):

                def proof() -> Theorem:
                    theorem = plan()
                    for n, (old, new) in enumerate(zip(written, simple, strict=True)):
                        same = self.rewriter.vanishing(old - new, completes=True, is_free=True)
                        assert same is not None
                        context = abstract([z := Var("§form")], statement(*simple[:n], z, *written[n + 1 :]))
                        theorem = transport(context, old, new, arith(eq(old, new), same()), theorem)
                    return theorem

                yield Fact(statement(*simple), proof, role="cited", cost=0.7)

        yield from fact("form_cauchy_schwarz", lam([REAL] * 3, lambda x, a, b: x**2 <= a * b))
        if has_roots:
            yield from fact(
                "norm_cauchy_schwarz", lam([REAL] * 3, lambda x, a, b: abs(x) <= SQRT(a) * SQRT(b))
            )


def _square(x: Term) -> Theorem:
    plan = by("square_nonnegative", None, x)
    assert plan is not None
    return plan()


def _semidefinite(X: Sort, plan: Plan) -> Theorem:
    return arith(min_eig(matrices.eye(X)) >= 0, plan())


def _has_a_sign_by_laws(atom: Term) -> bool:
    return getattr(atom, "head", None) in (SQRT, INVERSE) or argument_of(matrices.det, atom) is not None


def _numbers_in(atom: Term) -> list[Term]:
    return [x for _, x in places(atom) if x.sort == REAL] if isinstance(atom, App) else []


@cache
def _halves(p: Network) -> list[tuple[int, Term]]:
    """The vectors on the two sides of each index that holds a factor together, with their lengths."""
    found = []
    for part in p.components():
        for n, kind in enumerate(part.ranges):
            at = like(kind, "v")
            sides = part.at({n: at}).components()
            if kind.sort.is_finite and len(sides) == 2:
                found += [(len(half.nodes), abstract([at], half.term)) for half in sides]
    return found


def _weighted_halves(p: Network) -> Iterator[tuple[Term, tuple[Var, ...], list[Network]]]:
    """Each way to see a network as the sum of a weight times two factors."""
    for place, (letter, slots) in enumerate(p.nodes):
        if slots and len(set(slots)) == len(slots) and all(isinstance(x, int) for x in slots):
            opened: dict[Slot, Slot] = {
                x: like(p.ranges[x], f"w{n}") for n, x in enumerate(slots) if isinstance(x, int)
            }
            indices = tuple(x for x in opened.values() if isinstance(x, Var))
            halves = p.without([place]).at(opened).components()
            if len(halves) == 2 and all(set(indices) <= set(half.elements) for half in halves):
                yield letter(*indices), indices, halves


@cache
def _written(t: Term) -> tuple[Term, ...]:
    """The vectors that a term is made of."""
    own = (
        (t,)
        if not t.loose and len(t.sort.axes) == 1 and t.sort.result == REAL and t.sort.axes[0].is_finite
        else ()
    )
    is_sum = isinstance(t, App) and isinstance(t.head, Primitive) and t.head.name in ("sum", "max", "choose")
    parts = (t.body,) if isinstance(t, Lam) else t.args if isinstance(t, App) and not is_sum else ()
    return tuple(dict.fromkeys([*own, *(v for part in parts for v in _written(part))]))
