"""Terms as quotients of polynomials. A normal form keeps 1 / x as an atom, and here it cancels."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import cache

from fqi_verify.kernel import App, Num, Primitive, Term, Theorem, deduce, eq, normal, polynomial
from fqi_verify.prover.arithmetic.cases import find
from fqi_verify.prover.arithmetic.comparisons import Poly, Ring, exact, rational
from fqi_verify.prover.auto.context import Context
from fqi_verify.prover.auto.facts import Fact, Plan, by_premises, law, relation
from fqi_verify.prover.auto.products import digest
from fqi_verify.prover.auto.signs import Host

MAX_OFFSET, MAX_TERMS = 4, 60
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
