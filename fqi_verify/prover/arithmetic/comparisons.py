"""Comparisons of polynomials with 0, and how derivations and cases on them become the kernel's steps."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, cached_property
from math import prod
from typing import NamedTuple, TypeAlias

from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx

from fqi_verify.kernel import (
    LE,
    REAL,
    App,
    Case,
    Polynomial,
    Primitive,
    Step,
    Sum,
    Term,
    eq,
    from_polynomial,
    normal,
    polynomial,
)
from fqi_verify.prover.arithmetic.simplex import Sign

Poly: TypeAlias = fmpq_mpoly


def exact(c: Fraction) -> fmpq:
    return fmpq(c.numerator, c.denominator)


def rational(c: fmpq) -> Fraction:
    return Fraction(int(c.p), int(c.q))


@cache
def compared(literal: Term) -> tuple[Sign, Polynomial] | None:
    """How a literal compares which polynomial with 0, if it does."""
    match literal:
        case App(Primitive("le"), (_, p)):
            return ">=", polynomial(p)
        case App(Primitive("eq", over), (_, p)) if over == REAL:
            return "==", polynomial(p)
        case App(Primitive("not"), (App(Primitive("le"), (_, p)),)):
            return ">", polynomial(-p)
    return None


class Ring:
    """The polynomials in some atoms."""

    def __init__(self, atoms: Iterable[Term]) -> None:
        self.atoms = list(dict.fromkeys(atoms))
        self.context = fmpq_mpoly_ctx.get(("x", len(self.atoms)), "degrevlex")
        self.one = self.context.constant(1)

    def read(self, p: Polynomial) -> Poly:
        return self.context.from_dict({tuple(map(m.count, self.atoms)): exact(c) for m, c in p.items()})

    def write(self, p: Poly) -> Term:
        return from_polynomial(
            {
                tuple(atom for atom, n in zip(self.atoms, powers, strict=True) for _ in range(n)): rational(c)
                for powers, c in p.terms()
            }
        )


class Summand(NamedTuple):
    """The weight, times the polynomials of the factors, times the square of the root if there is one."""

    weight: Poly
    factors: tuple[Comparison, ...] = ()
    root: Poly | None = None

    @property
    def sign(self) -> Sign:
        signs = {factor.sign for factor in self.factors}
        return "==" if "==" in signs else ">=" if ">=" in signs or self.root is not None else ">"

    def expanded(self) -> Poly:
        square = 1 if self.root is None else self.root**2
        return prod((factor.p for factor in self.factors), start=self.weight * square)


class Proof(NamedTuple):
    """Steps after which something follows by propagation from the given literals."""

    given: frozenset[Term] = frozenset()
    steps: tuple[Step, ...] = ()

    def then(self, *others: Proof) -> Proof:
        steps = dict.fromkeys(step for proof in (self, *others) for step in proof.steps)
        return Proof(self.given.union(*(proof.given for proof in others)), tuple(steps))

    def closed(self) -> Proof:
        """A contradiction as a clause, so that it can rule out one of the given literals."""
        return Proof(self.given, (*self.steps, Case(tuple(sorted(self.given, key=hash)))))


@dataclass(frozen=True, eq=False)
class Comparison:
    """p compares so with 0. If there are summands, that is because they add up to p times the `scale`."""

    ring: Ring
    p: Poly
    sign: Sign
    summands: Sequence[Summand] = ()
    scale: tuple[Comparison, ...] = ()  # all positive

    @cached_property
    def formula(self) -> Term:
        if self.sign == ">":
            return ~LE(0, self.ring.write(-self.p))
        return eq(0, self.ring.write(self.p)) if self.sign == "==" else LE(0, self.ring.write(self.p))

    @cached_property
    def proof(self) -> Proof:
        if not self.summands:
            return Proof(frozenset([normal(self.formula)]))
        proof = Proof()
        for way in (1, -1) if self.sign == "==" else (1,):
            denial = Comparison(self.ring, -way * self.p, ">=" if self.sign == ">" else ">")
            summands = [summand._replace(weight=way * summand.weight) for summand in self.summands]
            step = _sum(self.ring, [*summands, Summand(self.ring.one, (*self.scale, denial))])
            proof = proof.then(Proof(steps=(step,)))
        sources = [*self.scale, *(factor for summand in self.summands for factor in summand.factors)]
        if self.sign == "==":
            proof = proof.then(Proof(steps=(Case((~self.formula, *(c.formula for c in sources))),)))
        return Proof().then(*(source.proof for source in sources), proof)


def contradiction(ring: Ring, summands: Sequence[Summand]) -> Proof:
    """From summands that add up to 0, of which one is positive."""
    sources = (factor.proof for summand in summands for factor in summand.factors)
    return Proof().then(*sources, Proof(steps=(_sum(ring, summands),)))


def _sum(ring: Ring, summands: Iterable[Summand]) -> Sum:
    return Sum(
        tuple(
            (ring.write(weight), *(c.formula for c in factors), *([] if root is None else [ring.write(root)]))
            for weight, factors, root in summands
        )
    )
