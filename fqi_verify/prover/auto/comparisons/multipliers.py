"""From formulas that contradict each other at one sample of the parameters, to a proof for all of them.

In each case of the formulas, some comparisons add up to a falsehood at the sample. Their weights are solved
for as polynomials in the parameters. What is left to prove is about numbers only: the signs of the weights,
and that of the sum. So the bound that the facts give is first computed, and then compared with the goal's.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence
from fractions import Fraction
from functools import partial, reduce
from typing import NamedTuple

from fqi_verify.kernel import ADD, FALSE, MUL, TRUE, Num, Term, Theorem, Var, joined, normal
from fqi_verify.prover.arithmetic.comparisons import Poly, exact
from fqi_verify.prover.arithmetic.simplex import ZERO, Budget, Exhausted, Row, Sign, Simplex
from fqi_verify.prover.auto.comparisons.parameters import Point, split
from fqi_verify.prover.auto.comparisons.quotients import Field, cancelled, identity
from fqi_verify.prover.auto.comparisons.rows import Signed, product_of
from fqi_verify.prover.auto.comparisons.signs import Host
from fqi_verify.prover.auto.comparisons.solver import Atom, Connective, Tree
from fqi_verify.prover.auto.knowledge.context import Context
from fqi_verify.prover.auto.knowledge.facts import Kind, Plan, compare, named, negation
from fqi_verify.prover.auto.terms.products import ONE, Combination, Product
from fqi_verify.prover.tactics import arith, use

SIMPLEX_WORK = 200_000
MAX_DEGREE = 24


class Literal(NamedTuple):
    sign: Sign
    terms: tuple[tuple[Product, int | Fraction], ...]

    @property
    def gap(self) -> Term:
        return joined(ADD, [c * p.term for p, c in self.terms], Num(0))


class Junction(NamedTuple):
    is_conjunction: bool
    parts: tuple[Case, ...]


Case = Literal | Term | Junction
Clash = tuple[Literal | Term, ...]


def _pushed(tree: Tree, holds: bool) -> Case:
    """A formula or its negation, with `not` moved in."""
    if isinstance(tree, Atom):
        up, down = (tuple((p, sign * c) for p, c in tree.combination.items()) for sign in (1, -1))
        if tree.operator == "=":
            return Literal("==", up) if holds else Junction(False, (Literal(">", up), Literal(">", down)))
        is_strict = (tree.operator == ">") == holds
        return Literal(">" if is_strict else ">=", up if holds else down)
    if not isinstance(tree, Connective):
        return tree if holds else normal(negation(tree))
    if tree.operator == "not":
        return _pushed(tree.parts[0], not holds)
    parts = [_pushed(part, holds != (tree.operator == "=>" and not n)) for n, part in enumerate(tree.parts)]
    return Junction((tree.operator == "and") == holds, tuple(parts))


class _Cases:
    """The sets of literals that clash at a point, which between them cover all cases."""

    def __init__(self, point: Point, host: Host) -> None:
        self.point, self.host = point, host
        self._simplex = Simplex(Budget(SIMPLEX_WORK))
        self._numbers: dict[Literal, int] = {}

    def clashes(self, pending: list[Case], known: list[Literal | Term]) -> list[Clash] | None:
        self.host.spend(1)
        known, choices = list(known), []
        for case in pending:
            if not isinstance(case, Junction):
                known.append(case)
            elif case.is_conjunction:
                pending += case.parts
            else:
                choices.append(case)
        if (clash := self._clash(known)) is not None:
            return [clash]
        if not choices:
            return None
        found: list[Clash] = []
        for part in choices[0].parts:
            below = self.clashes([part, *choices[1:]], known)
            if below is None or set(_literals(part)).isdisjoint(t for clash in below for t in clash):
                return below
            found += below
        return found

    def _clash(self, known: list[Literal | Term]) -> Clash | None:
        opaque = [t for t in known if isinstance(t, Term) and t is not TRUE]
        for t in opaque:
            if t is FALSE or any(negation(t) is other for other in opaque):
                return t, negation(t)
        asked = {self._number(t): t for t in known if isinstance(t, Literal)}
        weights = self._simplex.contradiction(asked)
        return None if weights is None else tuple(asked[n] for n in sorted(weights))

    def _number(self, literal: Literal) -> int:
        if literal not in self._numbers:
            seen: Combination = self.point.combination(dict(literal.terms))
            row: dict[Hashable, object] = {p: exact(Fraction(c)) for p, c in seen.items()}
            self._numbers[literal] = self._simplex.add(Row(row, row.pop(ONE, ZERO), literal.sign))
        return self._numbers[literal]


def _literals(case: Case) -> Iterator[Literal | Term]:
    if isinstance(case, Junction):
        for part in case.parts:
            yield from _literals(part)
    else:
        yield case


def _coefficients(
    terms: Iterable[tuple[Product, int | Fraction]], variables: frozenset[Var]
) -> dict[Product, Term]:
    found: dict[Product, Term] = {}
    for p, c in terms:
        core, scalars = split(p, variables)
        found[core] = found.get(core, Num(0)) + joined(MUL, [Num(c), *scalars], Num(1))
    return found


def _solved(
    rows: Sequence[dict[Product, Term]], field: Field, needed: int | None = None
) -> dict[Product | int, Poly] | None:
    """The weight of each row, by its position, with which only the parameters are left, and what is left."""
    pivots: list[tuple[Product, dict[Product | int, Poly]]] = []
    for n, row in enumerate(rows):
        read = {core: field.read(t) for core, t in row.items()}
        scale = reduce(lambda a, b: a * b / a.gcd(b), (below for _, below in read.values()), field.ring.one)
        vector: dict[Product | int, Poly] = {core: a * scale / b for core, (a, b) in read.items() if a != 0}
        vector[n] = scale
        for core, pivot in pivots:
            if core in vector:
                a, b = pivot[core], vector[core]
                mixed = ((key, a * vector.get(key, 0) - b * pivot.get(key, 0)) for key in vector | pivot)
                vector = {key: p for key, p in mixed if p != 0}
                common = reduce(lambda p, q: p.gcd(q), vector.values())
                vector = {key: p / common for key, p in vector.items()}
        if max(p.total_degree() for p in vector.values()) > MAX_DEGREE:
            return None
        cores = [key for key in vector if isinstance(key, Product) and key is not ONE]
        if cores:
            pivots.append((min(cores, key=lambda core: vector[core].total_degree()), vector))
        elif needed is None or needed in vector:
            return vector
    return None


def remainder(atoms: Sequence[Atom], variables: frozenset[Var]) -> Term | None:
    """What is left in the variables alone, once the other comparisons have cancelled the first."""
    rows = [_coefficients(atom.combination.items(), variables) for atom in atoms]
    field = Field(t for row in rows for t in row.values())
    if not field.ring.atoms or (vector := _solved(rows, field, 0)) is None:
        return None
    return cancelled(field.ring.write(vector.get(ONE, 0 * field.ring.one)) / field.ring.write(vector[0]))


class Weighing:
    """The lemmas with which some formulas contradict each other by linear arithmetic.

    If there are none, `doubts` are the samples at which the same weights are wrong, or else `stuck` is a
    sign that holds at all of them and was too hard to prove in passing.
    """

    def __init__(self, point: Point, context: Context, host: Host) -> None:
        self.point, self.context, self.host = point, context, host
        self.stuck: Term | None = None
        self.doubts: list[int] = []

    def lemmas(self, trees: Sequence[Tree]) -> list[Plan] | None:
        try:
            clashes = _Cases(self.point, self.host).clashes([_pushed(tree, True) for tree in trees], [])
        except Exhausted:
            return None
        plans: list[Plan] = []
        for clash in dict.fromkeys(clashes or ()):
            if (more := self._of_clash([t for t in clash if isinstance(t, Literal)])) is None:
                return None
            plans += more
        return None if clashes is None else plans

    def _of_clash(self, literals: list[Literal]) -> list[Plan] | None:
        rows = [_coefficients(literal.terms, self.point.variables) for literal in literals]
        if not (field := Field(t for row in rows for t in row.values())).ring.atoms:
            return []
        self.host.spend(len(rows))
        if (vector := _solved(rows, field)) is None:
            return None
        used = [n for n in range(len(rows)) if n in vector]
        rest = vector.get(ONE, 0 * field.ring.one)
        leading = next((vector[n] for n in used if literals[n].sign != "=="), -rest)
        turn = 1 if self.point.value(field.ring.write(leading)) > 0 else -1
        weights = {n: field.ring.write(turn * vector[n]) for n in used}
        plans = self._signs([(literals[n], turn * vector[n]) for n in used], -turn * rest, field)
        if plans is None:
            return None
        for core in dict.fromkeys(core for n in used for core in rows[n]):
            total = joined(ADD, [weights[n] * rows[n][core] for n in used if core in rows[n]], Num(0))
            value = field.ring.write(turn * rest) if core is ONE else Num(0)
            if normal(total) is not normal(value):
                if (same := identity(total, value, self.context, self.host)) is None:
                    return None
                plans.append(partial(_scaled, total, value, core.term, same))
        return plans

    def _signs(self, weighted: list[tuple[Literal, Poly]], margin: Poly, field: Field) -> list[Plan] | None:
        """That each weighted comparison holds, and that their sum, which is -margin, cannot."""
        if (room := self._signed(margin, field, strict=False)) is None:
            return None
        plans: list[Plan] = [room.plan]
        is_strict = False
        for literal, weight in weighted:
            if literal.sign == "==":
                plans.append(partial(_equation_times, literal.gap, field.ring.write(weight)))
                continue
            factor = (
                self._signed(weight, field, strict=True) if literal.sign == ">" and not is_strict else None
            )
            is_strict |= factor is not None
            if (factor := factor or self._signed(weight, field, strict=False)) is None:
                return None
            plans.append(partial(_inequality_times, literal.gap, factor))
        strict = room if is_strict else self._signed(margin, field, strict=True)
        return strict and [*plans, strict.plan]

    def _signed(self, p: Poly, field: Field, *, strict: bool) -> Signed | None:
        """That a polynomial is positive or not negative, factor by factor."""
        scale, factors = field.factors(p)
        kind: Kind = ">" if strict else ">="
        parts = []
        for f, power in factors:
            turn = -1 if self.point.value(f) < 0 else 1
            scale, value = scale * turn**power, normal(turn * f)
            if not strict and power % 2 == 0:
                parts += [Signed(">=", f * f, partial(use, named("square_nonnegative")(), f))] * (power // 2)
                continue
            goal = compare(kind, value)
            doubts = self.point.samples.failures(goal).tolist()
            is_likely = not doubts or (
                isinstance(f, Var) and self.host.oracle.holds(goal, self.context, insist=True)
            )
            if (plan := self.host.establish(goal, self.context, 1 if is_likely else 0)) is None:
                self.doubts, self.stuck = doubts, None if doubts else goal
                return None
            parts += [Signed(kind, value, plan)] * power
        if scale < 0 or (strict and not scale):
            return None
        return product_of([Signed(kind, Num(scale), partial(arith, compare(kind, Num(scale)))), *parts])


def _scaled(left: Term, right: Term, factor: Term, same: Plan) -> Theorem:
    return use(named("mul_congruence")(), left, right, factor, same())


def _equation_times(gap: Term, weight: Term) -> Theorem:
    return use(named("mul_congruence")(), 0, gap, weight)


def _inequality_times(gap: Term, weight: Signed) -> Theorem:
    result = named("mul_positive") if weight.kind == ">" else named("mul_nonnegative")
    return use(result(), weight.value, gap, weight.plan())
