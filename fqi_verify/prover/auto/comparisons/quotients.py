"""Terms as quotients of polynomials. A normal form keeps 1 / x as an atom, and here it cancels."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import cache, partial
from math import prod

from fqi_verify.inspection import replaced
from fqi_verify.kernel import (
    INVERSE,
    MUL,
    App,
    Num,
    Primitive,
    Term,
    Theorem,
    Var,
    deduce,
    eq,
    joined,
    normal,
    polynomial,
)
from fqi_verify.prover.arithmetic.cases import find
from fqi_verify.prover.arithmetic.comparisons import Poly, Ring, exact, rational
from fqi_verify.prover.auto.comparisons.signs import EVIDENT, Host
from fqi_verify.prover.auto.knowledge.context import Context
from fqi_verify.prover.auto.knowledge.facts import (
    Fact,
    Kind,
    Plan,
    by_premises,
    compare,
    law,
    relation,
    together,
)
from fqi_verify.prover.auto.terms import likeness
from fqi_verify.prover.auto.terms.products import digest, expand

MAX_OFFSET, MAX_TERMS, MAX_FACTORED = 4, 60, 16
IDENTITY_WORK = 500_000

Quotient = tuple[Poly, Poly]


@cache
def spelt(atom: Term) -> tuple[Term, Fact] | None:
    """For x ** (n + 1) and the like: its value in the power that has no offset, and the law behind it."""
    match atom:
        case App(Primitive("power"), (x, n)) if not isinstance(n, Num):
            offset = polynomial(n).get((), 0)
            if offset in range(1, MAX_OFFSET + 1):
                return x * x ** (n - 1), law("power_successor", x, n - 1)
    return None


def atoms_in(t: Term) -> list[Term]:
    return sorted({atom for m in polynomial(t) for atom in m}, key=digest)


def _parts(t: Term) -> Iterator[Term | Fact]:
    """The atoms that are independent here, and the laws that tie the others to them."""
    for atom in atoms_in(t):
        if isinstance(atom, App) and atom.head is Primitive("inverse"):
            yield law("inverse_cancels", atom.args[0])
            yield from _parts(atom.args[0])
        elif (found := spelt(atom)) is not None:
            yield found[1]
            yield from _parts(found[0])
        else:
            yield atom


class Field:
    """The quotients of polynomials in the atoms of some terms."""

    def __init__(self, terms: Iterable[Term]) -> None:
        self.ring = Ring(part for t in terms for part in _parts(t) if isinstance(part, Term))

    def read(self, t: Term) -> Quotient:
        """In lowest terms. As in the kernel, 1 / 0 is 0."""
        one = self.ring.one
        top, bottom = 0 * one, one
        for m, c in polynomial(t).items():
            a, b = exact(c) * one, one
            for p, q in map(self._atom, m):
                a, b = a * p, b * q
            top, bottom = top * b + a * bottom, bottom * b
            common = top.gcd(bottom)
            top, bottom = top / common, bottom / common
        return top, bottom

    def _atom(self, atom: Term) -> Quotient:
        if isinstance(atom, App) and atom.head is Primitive("inverse"):
            top, bottom = self.read(atom.args[0])
            return (top, bottom) if top == 0 else (bottom, top)
        if (found := spelt(atom)) is not None:
            return self.read(found[0])
        return self.ring.context.gen(self.ring.atoms.index(atom)), self.ring.one

    def factors(self, p: Poly) -> tuple[Fraction, list[tuple[Term, int]]]:
        scale, found = p.factor()
        return rational(scale), [(self.ring.write(f), int(n)) for f, n in found]


@cache
def factored(t: Term) -> tuple[Fraction, list[tuple[Term, int]]]:
    """A number, and irreducible factors with their powers, which are negative below the line."""
    field = Field([t])
    (a, above), (b, below) = map(field.factors, field.read(t))
    return a / b, [*above, *((f, -n) for f, n in below)]


def _product(scale: Fraction, factors: Iterable[tuple[Term, int]]) -> Term:
    parts = [f if n > 0 else INVERSE(f) for f, n in factors for _ in range(abs(n))]
    return joined(MUL, [Num(scale)] * (scale != 1) + parts, Num(1))


def cancelled(t: Term) -> Term:
    """In lowest terms, as a product of its factors, each with no negative constant."""
    scale, factors = factored(t)
    turns = [-1 if polynomial(f).get((), 0) < 0 else 1 for f, _ in factors]
    scale *= prod(turn ** abs(n) for turn, (_, n) in zip(turns, factors, strict=True))
    return _product(scale, ((normal(turn * f), n) for turn, (f, n) in zip(turns, factors, strict=True)))


def line(t: Term, atom: Term) -> tuple[Term, Term] | None:
    """(a, b) such that t is a * atom + b, where neither has the atom and a is not 0."""
    x = Var("~atom")
    found = likeness.line(replaced(normal(t), atom, x), x)
    return found if found and found[0] is not Num(0) else None


def by_factoring(goal: Term, context: Context, host: Host) -> Plan | None:
    """The sign of a quotient of polynomials, if that of each of its factors is evident."""
    said = relation(goal)
    if said is None or said.kind == "==" or not 1 < len(polynomial(said.gap)) <= MAX_FACTORED:
        return None
    if any(p.indices for p in expand(said.gap)):
        return None
    scale, factors = factored(said.gap)
    if not scale or (len(factors) == 1 and factors[0][1] == 1):
        return None
    parts: list[tuple[Term, int]] = []
    for f, n in factors:
        if said.kind == ">=" and n % 2 == 0:
            parts.append(((f if n > 0 else INVERSE(f)) ** 2, abs(n) // 2))
            continue
        kind: Kind = ">=" if said.kind == ">=" else ">"
        turn = next((c for c in (1, -1) if host.establish(compare(kind, normal(c * f)), context, EVIDENT)), 0)
        if not turn:
            return None
        scale *= turn ** abs(n)
        parts.append((normal(turn * f), n))
    if scale < 0 and said.kind != "!=":
        return None
    whole = _product(abs(scale), parts)
    sign = host.establish(whole >= 0 if said.kind == ">=" else whole > 0, context, EVIDENT)
    same = sign and identity(said.gap, whole if scale > 0 else -whole, context, host, 0)
    return sign and same and partial(together, goal, sign, same)


def by_cancelling(goal: Term, context: Context, level: int, host: Host) -> Plan | None:
    said = relation(goal)
    if said is None or said.kind != "==" or len(polynomial(t := said.gap)) > MAX_TERMS:
        return None
    cancels = any(isinstance(part, Fact) for part in _parts(t)) and Field([t]).read(t)[0] == 0
    return identity(t, Num(0), context, host, level) if cancels else None


def identity(left: Term, right: Term, context: Context, host: Host, level: int = 1) -> Plan | None:
    """Prove an equation that holds once its quotients are cancelled, if no denominator is 0."""
    goal, laws = eq(left, right), {}
    for fact in (part for part in _parts(normal(left - right)) if isinstance(part, Fact)):
        if (plan := by_premises(fact, lambda premise: host.establish(premise, context, level))) is None:
            return None
        laws[fact.formula] = plan
    host.spend(2 * len(laws))
    if (evidence := find(goal, tuple(laws), bool(laws), IDENTITY_WORK)) is None:
        return None

    def conclude() -> Theorem:
        return deduce(goal, *(plan() for plan in laws.values()), *evidence.laws, evidence=evidence.steps)

    return conclude
