"""A number as a sum of squares of any length and with any weights, which a semidefinite program proposes."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cache, cached_property, partial, reduce
from itertools import chain, combinations, combinations_with_replacement, islice, product
from typing import NamedTuple

from flint import fmpq_mpoly_ctx

from fqi_verify.kernel import ADD, REAL, Num, Term, Theorem, Var, abstract, assume, discharge, joined, lam
from fqi_verify.language.meanings import matrices
from fqi_verify.language.meanings.definitions import difference
from fqi_verify.language.meanings.matrices import form, inv, side, times
from fqi_verify.prover.arithmetic.comparisons import Poly, Summand, exact
from fqi_verify.prover.arithmetic.simplex import Budget, Exhausted
from fqi_verify.prover.auto.comparisons.rows import Signed, product_of
from fqi_verify.prover.auto.knowledge.facts import Kind, Plan, compare
from fqi_verify.prover.auto.terms.products import summed
from fqi_verify.prover.matrices.algebra import Algebra, Bound, atoms_in, by, inverted
from fqi_verify.prover.matrices.equations import from_steps
from fqi_verify.prover.matrices.forms import Forms
from fqi_verify.prover.matrices.networks import (
    UNIT,
    Combination,
    Network,
    Occurrence,
    canonical,
    collected,
    networks_of,
    occurrences,
    points,
    term_of,
)
from fqi_verify.prover.matrices.signs import Known, strictness
from fqi_verify.prover.matrices.vectors import halves_of, weighted_parts
from fqi_verify.prover.tactics import arith

MAX_ELEMENTS, MAX_BASIS = 10, 20  # of one family, and with their multiples by numbers
MAX_FAMILIES, MAX_FACTORS = 9, 4
WORK, WORK_PER_STEP = 3_000_000, 4000  # in the units of arithmetic

_ONE = Signed(">", Num(1), lambda: arith(Num(1) > 0))
_T, _X, *_U = fmpq_mpoly_ctx.get(("t", "x", *(f"u{n}" for n in range(MAX_BASIS))), "lex").gens()


class Family(NamedTuple):
    """Vectors or summands, their inner product, and the sign of the square of any combination of them."""

    elements: list[Term]
    product: Callable[[Term, Term], Combination]
    square: Callable[[Term], Signed]


class Block(NamedTuple):
    """A signed factor times the squares of one family, whose elements may have numbers as their weights."""

    factor: Signed
    family: Family
    basis: list[tuple[Network, Term]]


def by_gram_matrices(forms: Forms, kind: Kind) -> Plan | None:
    """|- gap >= 0 or gap > 0. Where that fails, it tries again with the numbers at hand as weights."""
    goal, program = compare(kind, forms.gap), _Program(forms)
    denial = Signed(">" if kind == ">=" else ">=", -forms.gap, lambda: assume(~goal))
    for factors, scales in program.stages():
        facts = [forms.known(*_times(factor, fact)) for factor in factors for fact in program.facts]
        facts += [forms.known(*_times(factor, denial)) for factor in factors if factor.kind == ">"]
        blocks = [
            Block(factor, family, [(scale, v) for scale in scales for v in family.elements])
            for factor, family in product(factors, program.families)
            if family.elements
        ]
        with suppress(Exhausted):
            for squares in _Table(forms, facts, blocks).proposed():
                if plan := forms.added(kind, [*facts, *squares]):
                    return from_steps(goal, [partial(_without, ~goal, plan)])
    return None


def _without(denial: Term, plan: Plan) -> Theorem:
    return discharge(plan(), denial)


def _times(factor: Signed, fact: Signed) -> Signed:
    if factor is _ONE:
        return fact
    both = (Signed(x.kind, x.value, from_steps(compare(x.kind, x.value), [x.plan])) for x in (factor, fact))
    return product_of(list(both))


def _signed(known: Known) -> Signed:
    return Signed(known.kind, term_of(known.combination), from_steps(known.fact.formula, known.steps))


class _Program:
    def __init__(self, forms: Forms) -> None:
        self.forms = forms
        hypotheses = [known for known in forms.hypotheses() if known.combination]
        self.present = dict.fromkeys(
            p for c in (forms.reduced, *(x.combination for x in hypotheses)) for p in c
        )
        self.numeric = [x for x in hypotheses if all(not p.ranges and not p.elements for p in x.combination)]
        self.facts = [*map(_signed, hypotheses), *self._signs(), *self._traces(), *self._spreads()]
        self.families = list(
            islice((self._of_numbers(), *self._of_forms(), *self._of_weights()), MAX_FAMILIES)
        )

    def _signs(self) -> Iterator[Signed]:
        parts = (part for p in self.present for part in (p, *p.components()))
        yield _ONE
        yield from map(_signed, filter(None, (self.forms.sign(p, strict=True) for p in dict.fromkeys(parts))))
        for bound, vectors in self.forms.pairs():
            for v in vectors if strictness(self.forms.algebra, bound) else ():
                if plan := self.forms.is_positive(v, bound.matrix):
                    yield Signed(">", form(v, bound.matrix, v), plan)

    def _traces(self) -> Iterator[Signed]:
        """The product of two semidefinite matrices has no negative trace."""
        algebra = self.forms.algebra
        if any(_is_cycle(part) for p in self.forms.reduced for part in p.components()):
            for a, b in combinations_with_replacement(self.forms.weights, 2):
                if a.low is b.low is Num(0) and side(a.matrix) == side(b.matrix):
                    yield from _trace(algebra, a.matrix, b.matrix)
            for a in (a for a in self.forms.weights if a.low is Num(0)):
                if (other := _paired_with(a.matrix, self.forms)) is not None:
                    yield from _trace(algebra, a.matrix, other)

    def _spreads(self) -> Iterator[Signed]:
        """Jensen's inequality: the mean of the form of f - E(f), where the gap has the mean of that of f."""
        forms = self.forms
        for p in forms.reduced:
            for weight, indices, halves in weighted_parts(p, forms.is_weight, count=1):
                for f in dict.fromkeys(v for _, v in halves_of(halves[0]) if set(indices) <= v.free):
                    mean = lam(f.sort.axes, lambda i, f=f, w=weight, at=indices: summed(at, w.term * f(i)))
                    for bound in (b for b in forms.weights if b.low is Num(0) and side(b.matrix) == side(f)):
                        yield forms.weighted(weight, indices, _form(bound, difference(f, mean)))

    def stages(self) -> Iterator[tuple[list[Signed], list[Network]]]:
        """The signed numbers that may multiply a square, and the numbers that may multiply its terms."""
        degrees: dict[Term, int] = {}
        cofactors: dict[Network, None] = {}
        for p in self.forms.reduced:
            letters = [letter for letter, slots in p.nodes if not slots]
            degrees |= {x: max(degrees.get(x, 0), letters.count(x)) for x in letters}
            cofactors[Network((), tuple((x, ()) for x in letters))] = None
        inside = (x for atom in atoms_in(self.forms.gap) if isinstance(x := atom, Var) and x.sort == REAL)
        singles = [Network((), ((x, ()),)) for x in dict.fromkeys([*degrees, *inside])]
        signs = (self.forms.sign(p, strict=True) for p in dict.fromkeys([*singles, *cofactors]) if p != UNIT)
        factors = {x.value: x for x in map(_signed, [*filter(None, signs), *self.numeric])}
        weights = [_ONE, *islice(factors.values(), MAX_FACTORS)]
        yield weights, [UNIT]
        likely = sorted(singles, key=lambda p: -degrees.get(p.nodes[0][0], 0))
        for scale in likely[:2]:
            yield weights, [UNIT, scale]

    def _of_forms(self) -> Iterator[Family]:
        forms = self.forms
        columns, parts = self._solved
        vectors = [*forms.vectors, *columns, *(v for p in parts for _, v in halves_of(p))]
        weights = {(b.matrix, b.low): b for b in (*forms.weights, *forms.identities(vectors))}
        for bound in weights.values():
            own = [v for v in vectors if side(v) == side(bound.matrix)]
            yield Family(
                _independent(own, forms.entries), partial(forms.shifted, bound), partial(_form, bound)
            )

    @cached_property
    def _solved(self) -> tuple[list[Term], list[Network]]:
        """Columns of inverses, and the parts of z @ M @ z for each z that solves a system in M."""
        forms, columns, parts = self.forms, [], list[Network]()
        for M in inverted(forms.gap, term_of(forms.reduced)):
            columns += (own := [times(inv(M), e) for e in forms.units() if side(e) == side(M)])
            for z in (z for z in (*forms.vectors, *own) if side(z) == side(M)):
                if M in inverted(z(*points(z))):
                    parts += (q for p, _ in networks_of(form(z, M, z)) for q in forms.rewriter.unrolled(p))
        return columns, parts

    def _of_numbers(self) -> Family:
        """The sums that are squared somewhere, and 1."""
        rewriter = self.forms.rewriter
        factors = (
            [canonical(x, rewriter.symmetric)[0] for x in p.components()]
            for p in (*self.present, *self._solved[1])
        )
        squared = [x.term for own in factors for x in own if x.ranges and own.count(x) > 1]
        elements = _independent([Num(1), *squared], self._reduced)[: MAX_ELEMENTS // 2] if squared else []
        return Family(elements, partial(self._mean, UNIT, ()), partial(self.forms.weighted_square, UNIT, ()))

    def _reduced(self, t: Term) -> Combination:
        return self.forms.rewriter.reduce(networks_of(t))[0]

    def _of_weights(self) -> Iterator[Family]:
        """Sums with weights that are not negative, such as a distribution and the steps of a chain."""
        forms = self.forms
        found: dict[tuple[Network, tuple[Var, ...]], list[Term]] = {}
        for p in dict.fromkeys([*self.present, *dict(networks_of(forms.gap)), *self._solved[1]]):
            for weight, indices, halves in weighted_parts(p, forms.is_weight):
                found.setdefault((weight, indices), []).extend(half.term for half in halves)
        for (weight, indices), parts in found.items():
            sums = [v(x) for v in forms.vectors for x in indices if x.sort == side(v)]
            means = [summed(indices, weight.term * a) for a in parts[:2] if len(weight.nodes) == 1]
            yield Family(
                _independent([*parts, *means, *sums], self._reduced),
                partial(self._mean, weight, indices),
                partial(forms.weighted_square, weight, indices),
            )

    def _mean(self, weight: Network, indices: Sequence[Var], a: Term, b: Term) -> Combination:
        parts = (
            (reduce(Network.summed_over, indices, weight.times(p).times(q)), c * d)
            for p, c in networks_of(a)
            for q, d in networks_of(b)
        )
        return self.forms.rewriter.reduce(parts)[0]


def _is_cycle(p: Network) -> bool:
    return len(p.nodes) > 1 and all(sum(isinstance(x, int) for x in slots) > 1 for _, slots in p.nodes)


def _paired_with(M: Term, forms: Forms) -> Term | None:
    """The symmetric N for which trace(M @ N) is the part of the gap that is linear in M."""
    i, j = points(M)
    [(entry, _), *others] = networks_of(M(i, j))
    parts = []
    for p, c in forms.reduced.items() if not others else ():
        found = list(occurrences(entry, (i, j), p, ()))
        if len(found) == 1 and (rest := _with_slots(found[0], i, j)) is not None:
            parts.append((rest, c / 2))
    half = abstract([i, j], term_of(collected(parts)))
    return lam(M.sort.axes, lambda k, m: half(k, m) + half(m, k)) if parts else None


def _with_slots(where: Occurrence, i: Var, j: Var) -> Network | None:
    """What is left of a network, open where the matrix stood."""
    ends = [where.values[i], where.values[j]]
    is_summed = ends[0] != ends[1] and all(isinstance(x, int) for x in ends)
    return where.rest.at({ends[0]: i, ends[1]: j}) if is_summed else None


def _trace(algebra: Algebra, M: Term, N: Term) -> Iterator[Signed]:
    first = algebra.is_psd(M)
    second = first and algebra.is_psd(N)
    if first and second and (plan := by("trace_of_product_nonnegative", side(M), M, N, first, second)):
        yield Signed(">=", matrices.trace(times(M, N)), plan)


class _Table:
    """The program as polynomials, which is how `proposals` takes it.

    Each block is a power of t and has the u for its basis. `reduced` takes those to networks, as powers of x.
    """

    def __init__(self, forms: Forms, facts: Sequence[Known], blocks: Sequence[Block]) -> None:
        self.forms, self.facts, self.blocks = forms, [fact for fact in facts if fact.combination], blocks
        self.budget = _Metered(forms.algebra.host.spend)
        self._numbers: dict[Network, int] = {}
        self._entry = cache(self._computed)

    def _computed(self, monomial: tuple[int, ...]) -> Poly:
        place, _, *powers = map(int, monomial)
        if place < len(self.blocks):
            factor, family, basis = self.blocks[place]
            (a, u), (b, v) = (basis[n] for n, power in enumerate(powers) for _ in range(power))
            scale = [(q.times(a).times(b), d / 2) for q, d in networks_of(factor.value)]
            inner = [*family.product(u, v).items(), *family.product(v, u).items()]
            combination, _ = self.forms.rewriter.reduce(
                (p.times(q), c * d) for p, c in inner for q, d in scale
            )
        else:
            combination = self.facts[place - len(self.blocks)].combination
        numbered = ((c, self._numbers.setdefault(p, len(self._numbers))) for p, c in combination.items())
        return sum((exact(c) * _X**n for c, n in numbered), 0 * _X)

    def reduced(self, p: Poly) -> Poly:
        return sum((c * self._entry(monomial) for monomial, c in p.terms()), 0 * _X)

    def proposed(self) -> Iterator[list[Known]]:
        """Few squares that may add up to 0 with the facts: of two terms if those will do, and else of any."""
        from fqi_verify.prover.arithmetic import proposals  # its solvers load slowly

        squared = [(Summand(_T**n), _U[: len(block.basis)]) for n, block in enumerate(self.blocks)]
        given = [
            Summand(_T**n, root=None if fact.kind == ">" else _X**0)
            for n, fact in enumerate(self.facts, len(self.blocks))
        ]
        plain = [(Summand(summand.weight), [_X**0]) for summand in given]
        roundings = proposals.squares([*squared, *plain], [], self.reduced, self.budget)
        for squares in chain([list(self._pairs(squared, given))], roundings):
            useful = [x for x in squares if x.root is not None and self.reduced(x.expanded()) != 0]
            vertex = proposals.support([*given, *useful], self.reduced, self.budget)
            if any(summand.sign == ">" for summand in vertex):
                yield [self._known(summand) for summand in vertex if not any(summand is x for x in given)]

    def _pairs(
        self, squared: Sequence[tuple[Summand, Sequence[Poly]]], given: Sequence[Summand]
    ) -> Iterator[Summand]:
        present = {m for summand in given for m in self.reduced(summand.weight).monoms()}
        for summand, basis in squared:
            yield from (summand._replace(root=u) for u in basis)
            for u, v in combinations(basis, 2):
                if not present.isdisjoint(self.reduced(summand.weight * u * v).monoms()):
                    yield from (summand._replace(root=root) for root in (u + v, u - v))

    def _known(self, summand: Summand) -> Known:
        assert summand.root is not None
        factor, family, basis = self.blocks[int(summand.weight.monoms()[0][0])]
        terms = ((Fraction(int(c.p), int(c.q)), basis[m.index(1) - 2]) for m, c in summand.root.terms())
        parts = [(c, scale, v) for c, (scale, v) in terms]
        self.forms.algebra.host.spend(len(parts) ** 2)
        return self.forms.known(*_times(factor, family.square(_combined(parts))))


class _Metered(Budget):
    """It counts the work of arithmetic as steps of search too."""

    def __init__(self, spend: Callable[[float], None]) -> None:
        super().__init__(WORK)
        self._spend = spend

    def spend(self, work: float) -> None:
        super().spend(work)
        self._spend(work / WORK_PER_STEP)


def _form(bound: Bound, v: Term) -> Signed:
    plan = by("min_eig_bounds_form", side(v), bound.matrix, v, bound.low, bound.plan)
    assert plan is not None
    return Signed(">=", form(v, bound.matrix, v) - bound.low * times(v, v), plan)


def _combined(parts: Sequence[tuple[Fraction, Network, Term]]) -> Term:
    def at(*point: Term) -> Term:
        return joined(ADD, [c * scale.term * v(*point) for c, scale, v in parts], Num(0))

    return lam(parts[0][2].sort.axes, at)


def _independent(terms: Iterable[Term], entries: Callable[[Term], Combination]) -> list[Term]:
    """The first that are no combination of those before them."""
    rows: list[tuple[Network, Combination]] = []
    kept: list[Term] = []
    for t in dict.fromkeys(terms):
        row = entries(t)
        for pivot, other in rows:
            if pivot in row:
                row = collected(
                    [*row.items(), *((p, -c * row[pivot] / other[pivot]) for p, c in other.items())]
                )
        if row and len(kept) < MAX_ELEMENTS:
            rows.append((next(iter(row)), row))
            kept.append(t)
    return kept
