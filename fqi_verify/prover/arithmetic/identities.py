"""Sums of products of comparisons and squares that expand to 0, as in the Positivstellensatz."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from itertools import combinations_with_replacement, islice
from math import prod

from flint import fmpq

from fqi_verify.prover.arithmetic.comparisons import Comparison, Poly, Ring, Summand
from fqi_verify.prover.arithmetic.simplex import ZERO, Budget, Row, Simplex

MAX_EVIDENT, MAX_EXACT, MAX_SUMMANDS = 150, 60, 6000

Terms = dict[Hashable, fmpq]


class Identities:
    """Each method gives summands that add up to 0, not all of them multiples of equations."""

    def __init__(self, ring: Ring, facts: Sequence[Comparison], budget: Budget) -> None:
        self.ring, self.facts, self.budget = ring, facts, budget
        self.degree = max(fact.p.total_degree() for fact in facts)
        self._equations = [fact for fact in facts if fact.sign == "==" and fact.p.total_degree() > 1]

    def linear(self) -> list[Summand] | None:
        """From the facts as they are. One summand is positive."""
        one = self.ring.one
        return self._exactly([Summand(one), *(Summand(one, (fact,)) for fact in self.facts)], weak=False)

    def evident(self) -> list[Summand] | None:
        """From few products, of no higher degree than the facts. One summand is positive."""
        if found := self.linear():
            return found
        summands = list(islice(self._summands(max(self.degree, 2)), MAX_EVIDENT + 1))
        if len(summands) > MAX_EVIDENT or len(summands := self._useful(summands)) > MAX_EXACT:
            return None
        return self._exactly(summands, weak=False)

    def find(self, extra: int) -> list[Summand] | None:
        """From the products whose degree is up to `extra` above that of the facts."""
        degree = self.degree + extra
        summands = list(islice(self._summands(degree), MAX_SUMMANDS + 1))
        if len(summands) > MAX_SUMMANDS:
            return None
        if found := self._among(summands):
            return found
        from fqi_verify.prover.arithmetic import proposals

        products = self._products(degree)
        blocks = [(s, self._monomials((degree - s.expanded().total_degree()) // 2)) for s in products]
        equations = list(self._multiples(degree))
        for squares in proposals.squares(blocks, equations, self._reduced, self.budget):
            if found := self._among([*equations, *squares]):
                return found
        return None

    def _reduced(self, p: Poly, taken: list[Summand] | None = None) -> Poly:
        """The remainder by the nonlinear equations. The multiples that were added go into `taken`."""
        for equation in self._equations:
            quotient, rest = divmod(p, equation.p)
            if quotient != 0:
                if taken is not None:
                    taken.append(Summand(-quotient, (equation,)))
                return self._reduced(rest, taken)
        return p

    def _monomials(self, degree: int) -> list[Poly]:
        """Those that no equation reduces."""
        degrees = zip(*(fact.p.degrees() for fact in self.facts), strict=True)
        present = [x for x, column in zip(self.ring.context.gens(), degrees, strict=True) if max(column) > 0]
        choices = islice(combinations_with_replacement([self.ring.one, *present], degree), MAX_SUMMANDS + 1)
        monomials = (prod(chosen, start=self.ring.one) for chosen in choices)
        return [m for m in monomials if self._reduced(m) == m]

    def _products(
        self, degree: int, first: int = 0, chosen: tuple[Comparison, ...] = ()
    ) -> Iterator[Summand]:
        """Of inequalities. Only a strict one is repeated, as a square is no more than non-negative."""
        yield Summand(self.ring.one, chosen)
        for n, fact in enumerate(self.facts[first:], first):
            if fact.sign != "==" and (left := degree - fact.p.total_degree()) >= 0:
                is_spent = fact.sign == ">=" or fact in chosen
                yield from self._products(left, n + is_spent, (*chosen, fact))

    def _multiples(self, degree: int) -> Iterator[Summand]:
        for fact in self.facts:
            if fact.sign == "==":
                for m in self._monomials(degree - fact.p.total_degree()):
                    if self._reduced(m * fact.p) != 0:
                        yield Summand(m, (fact,))

    def _summands(self, degree: int) -> Iterator[Summand]:
        """With the squares of monomials, and those that complete the square of a variable in a fact."""
        yield from self._multiples(degree)
        slopes = (f.p.derivative(x) for f in self.facts for x, n in enumerate(f.p.degrees()) if n > 1)
        factors = {str(f): f for slope in slopes for f, _ in slope.factor()[1] if len(f) > 1}
        roots: dict[int, list[Poly]] = {0: []}
        for summand in self._products(degree):
            yield summand
            room = (degree - sum(factor.p.total_degree() for factor in summand.factors)) // 2
            if room not in roots:
                roots[room] = self._monomials(room)[1:]
                for f in factors.values():
                    if f.total_degree() <= room:
                        roots[room] += [f * m for m in self._monomials(room - f.total_degree())]
            yield from (summand._replace(root=root) for root in roots[room])

    def _terms(self, summand: Summand) -> Terms:
        p = self._reduced(summand.expanded())
        self.budget.spend(10 + 3 * len(p))
        return dict(p.terms())

    def _useful(self, summands: list[Summand]) -> list[Summand]:
        """Without those that have a term which no other can cancel."""
        entries = []
        for summand in summands:
            signs = (False, True) if summand.sign == "==" else (False,)
            terms = self._terms(summand).items()
            entries.append((summand, [(m, (c > 0) != turned) for m, c in terms for turned in signs]))
        while True:
            offers = Counter(offer for _, offered in entries for offer in offered)
            self.budget.spend(offers.total())
            kept = [
                (summand, offered)
                for summand, offered in entries
                if all(
                    offers[m, False] + offers[m, True] > 2 if summand.sign == "==" else offers[m, not sign]
                    for m, sign in offered
                )
            ]
            if len(kept) == len(entries):
                return [summand for summand, _ in kept]
            entries = kept

    def _among(self, summands: list[Summand]) -> list[Summand] | None:
        summands = self._useful(summands)
        if len(summands) > MAX_EXACT:
            from fqi_verify.prover.arithmetic import proposals

            summands = proposals.support(summands, self._reduced, self.budget)
        return self._exactly(summands, weak=False) or self._exactly(summands, weak=True)

    def _exactly(self, summands: list[Summand], *, weak: bool) -> list[Summand] | None:
        """If `weak`, no summand need be positive. The monomial 1 is an unknown like any other."""
        simplex = Simplex(self.budget)
        rows = {
            simplex.add(Row(self._terms(s), ZERO, ">" if weak and s.sign == ">=" else s.sign)): s
            for s in summands
        }
        if (weights := simplex.contradiction(rows)) is None:
            return None
        found = [rows[n]._replace(weight=c * rows[n].weight) for n, c in weights.items()]
        self._reduced(sum((summand.expanded() for summand in found), 0 * self.ring.one), found)
        return found
