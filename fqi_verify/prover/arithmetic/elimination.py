"""Refuting polynomial comparisons. Variables and factors are removed first, as that loses nothing."""

from collections.abc import Callable, Iterator, Sequence
from itertools import product

from fqi_verify.kernel import INVERSE, App, Term, normal
from fqi_verify.prover.arithmetic.comparisons import (
    Comparison,
    Poly,
    Proof,
    Ring,
    Summand,
    compared,
    contradiction,
)
from fqi_verify.prover.arithmetic.identities import Identities
from fqi_verify.prover.arithmetic.simplex import Budget, Sign

MAX_DEGREE = 24
MAX_PAIRS = 12  # of a lower and an upper bound on a variable
EXTRA_DEGREES = 4

Facts = list[Comparison]


def refute(literals: Sequence[Term], budget: Budget) -> Proof | None:
    """A contradiction from some of the literals, which are comparisons."""
    said = [found for literal in literals if (found := compared(literal))]
    ring = Ring(atom for _, p in said for m in sorted(p, key=hash) for atom in m)
    return _Refuter(ring, budget).refute([Comparison(ring, ring.read(p), sign) for sign, p in said])


def _parts(p: Poly, x: int) -> tuple[Poly, Poly]:
    """(a, b) such that p = a * x + b, where b does not mention x."""
    b = p.subs({x: 0})
    return (p - b) / p.context().gen(x), b


def _unit(p: Poly) -> str:
    """The same for all positive multiples of p."""
    return str(p / abs(p.leading_coefficient()))


class _Refuter:
    def __init__(self, ring: Ring, budget: Budget) -> None:
        self.ring, self.budget = ring, budget

    def refute(self, facts: Facts) -> Proof | None:
        self.budget.spend(500 + 20 * sum(len(fact.p) for fact in facts))
        distinct: dict[str, Comparison] = {}
        for fact in sorted(facts, key=lambda fact: fact.sign == ">="):
            if not fact.p.is_constant():
                distinct.setdefault(_unit(fact.p) + "=" * (fact.sign == "=="), fact)
            elif not _is_true(fact):
                return fact.proof
        facts = list(distinct.values())
        if not facts or max(fact.p.total_degree() for fact in facts) > MAX_DEGREE:
            return None
        identities = Identities(self.ring, facts, self.budget)
        if summands := identities.evident():
            return contradiction(self.ring, summands)
        if solved := min(self._solvable(facts), key=lambda entry: entry[0], default=None):
            return self._substitute(facts, *solved[1:])
        for fact in facts:
            factors = fact.p.factor()[1]
            if sum(power for _, power in factors) > 1:
                return self._divide(facts, fact, min((f for f, _ in factors), key=len))
        x = self._linear_variable(facts)
        if x is not None and self._pairs(facts, x) <= 1:
            return self._project(facts, x, {})
        for extra in range(EXTRA_DEGREES + 1):
            if (summands := identities.find(extra)) is not None:
                return self._vanish(facts, summands)
            if x is not None and extra == 0 and (proof := self._project(facts, x, {})):
                return proof
        return None

    def _by_sign(
        self, p: Poly, facts: Facts, then: Callable[[Comparison, Facts], Proof | None]
    ) -> Proof | None:
        """Refute each of p > 0, -p > 0 and p == 0. `then` is given the case, and the facts with it."""
        signs: list[tuple[Poly, Sign]] = [(p, ">"), (-p, ">"), (p, "==")]
        proofs: list[Proof] = []
        given: set[Term] = set()
        for case in (Comparison(self.ring, q, sign) for q, sign in signs):
            if case.p.is_constant():
                if _is_true(case):
                    return then(case, facts)
                continue
            summands = Identities(self.ring, [case, *facts], self.budget).linear()
            proof = contradiction(self.ring, summands) if summands else then(case, [case, *facts])
            if proof is None or normal(case.formula) not in proof.given:
                return proof
            proofs.append(proof.closed())
            given |= proof.given - {normal(case.formula)}
        return Proof(frozenset(given), Proof().then(*proofs).steps)

    def _solvable(self, facts: Facts) -> Iterator[tuple[tuple[int, ...], Comparison, int]]:
        """Each equation with a variable that it is linear in, after the cost of putting that in."""
        for fact, (x, atom) in product(facts, enumerate(self.ring.atoms)):
            if fact.sign == "==" and fact.p.degrees()[x] == 1:
                a, _ = _parts(fact.p, x)
                is_inverse = isinstance(atom, App) and atom.head is INVERSE
                growth = (fact.p.total_degree() - 1) * max(other.p.degrees()[x] for other in facts)
                yield (fact.p.total_degree() > 1, not is_inverse, a.total_degree(), growth, len(a)), fact, x

    def _substitute(self, facts: Facts, equation: Comparison, x: int) -> Proof | None:
        a, b = _parts(equation.p, x)
        variable = self.ring.context.gen(x)

        def put(case: Comparison, facts: Facts) -> Proof | None:
            others = [fact for fact in facts if fact is not equation]
            if case.sign == "==":
                rest = [Summand(self.ring.one, (equation,)), Summand(-variable, (case,))]
                return self.refute([*others, Comparison(self.ring, b, "==", rest)])
            return self.refute([without(fact, case) for fact in others])

        def without(fact: Comparison, case: Comparison) -> Comparison:
            if not (degree := fact.p.degrees()[x]):
                return fact
            scaled = Summand(self.ring.one, (fact, *[case] * degree))
            if a.is_constant():
                scaled = Summand(case.p**degree, (fact,))
            rest, quotient = scaled.expanded(), 0 * a
            while (power := rest.degrees()[x]) > 0:
                self.budget.spend(len(rest) * len(equation.p))
                part = rest // variable**power / a * variable ** (power - 1)
                rest, quotient = rest - part * equation.p, quotient + part
            return Comparison(self.ring, rest, fact.sign, [scaled, Summand(-quotient, (equation,))])

        return self._by_sign(a, facts, put)

    def _divide(self, facts: Facts, fact: Comparison, factor: Poly) -> Proof | None:
        def divided(case: Comparison, facts: Facts) -> Proof | None:
            whole, rest = Summand(self.ring.one, (fact,)), fact.p / case.p
            if case.sign == "==":
                new = Comparison(self.ring, 0 * rest, fact.sign, [whole, Summand(-rest, (case,))])
            else:
                new = Comparison(self.ring, rest, fact.sign, [whole], (case,))
            return self.refute([new if other is fact else other for other in facts])

        return self._by_sign(factor, facts, divided)

    def _linear_variable(self, facts: Facts) -> int | None:
        """The variable that is cheapest to project away, of those that no fact has a power of."""
        degrees = [max(column) for column in zip(*(fact.p.degrees() for fact in facts), strict=True)]
        costs = [(self._pairs(facts, x), x) for x, degree in enumerate(degrees) if degree == 1]
        return min(costs)[1] if costs and min(costs)[0] <= MAX_PAIRS else None

    def _pairs(self, facts: Facts, x: int) -> float:
        slopes = [a for fact in facts if (a := _parts(fact.p, x)[0]) != 0]
        lower = sum(a.leading_coefficient() > 0 for a in slopes)
        return lower * (len(slopes) - lower) + 1.5 * sum(not a.is_constant() for a in slopes)

    def _project(self, facts: Facts, x: int, slopes: dict[Comparison, Comparison]) -> Proof | None:
        """Fourier and Motzkin's method: each lower bound on x is below each upper bound."""
        if left := [fact for fact in facts if fact.p.degrees()[x] > 0 and fact not in slopes]:
            a = _parts(left[0].p, x)[0]
            return self._by_sign(
                a, facts, lambda case, more: self._project(more, x, slopes | {left[0]: case})
            )
        one, kept = self.ring.one, [fact for fact in facts if fact not in slopes]
        lower: Facts = []
        upper: Facts = []
        sums = []
        for fact, case in slopes.items():
            if case.sign == "==":
                sums.append([Summand(one, (fact,)), Summand(-self.ring.context.gen(x), (case,))])
            else:
                (lower if case.p == _parts(fact.p, x)[0] else upper).append(fact)
        sums += [
            [Summand(one, (f, slopes[g])), Summand(one, (g, slopes[f]))] for f, g in product(lower, upper)
        ]
        for first, second in sums:
            sign: Sign = ">" if ">" in (first.sign, second.sign) else ">="
            kept.append(Comparison(self.ring, first.expanded() + second.expanded(), sign, [first, second]))
        return self.refute(kept)

    def _vanish(self, facts: Facts, summands: list[Summand]) -> Proof | None:
        """From a sum that expands to 0. Unless a summand is positive, a factor of each must be 0."""
        if any(summand.sign == ">" for summand in summands):
            return contradiction(self.ring, summands)

        def unsure(summand: Summand) -> list[Poly]:
            roots = [] if summand.root is None else [summand.root]
            return [*roots, *(factor.p for factor in summand.factors if factor.sign == ">=")]

        def cost(n: int) -> tuple[bool, int]:
            return summands[n].sign == "==", sum(p.total_degree() for p in unsure(summands[n]))

        weight, factors, root = summands[n := min(range(len(summands)), key=cost)]
        p = unsure(summands[n])[0]

        def signed(case: Comparison, facts: Facts) -> Proof | None:
            if case.sign == "==":
                return self.refute(facts)
            if root is not None:
                new = Summand(weight, (*factors, case, case))
            else:
                new = Summand(weight, tuple(case if factor.p == p else factor for factor in factors))
            return self._vanish(facts, [*summands[:n], new, *summands[n + 1 :]])

        return self._by_sign(p, facts, signed)


def _is_true(fact: Comparison) -> bool:
    """Of a comparison of a constant."""
    if fact.p == 0:
        return fact.sign != ">"
    return fact.sign != "==" and bool(fact.p.leading_coefficient() > 0)
