"""What is known of the best value of a constant."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal

from fqi_verify.checking.description import MARGIN, one_line, under, wrapped
from fqi_verify.checking.findings import SCHEMA
from fqi_verify.checking.sides import two_sides
from fqi_verify.language import Claim
from fqi_verify.numerals import decimal, number
from fqi_verify.search import Witness


@dataclass(frozen=True, repr=False)
class Bracket:
    """One constant, with the others as typed. Good values are `direction` ("at least", "at most") the best.

    There is no direction if the claim is not monotone in the constant, as an equation is not.
    `witness` refutes the claim at `refuted_at`, and the kernel proves it at `proved_at`, which is a formula
    such as "2" or "sqrt(2)". `sharp` says that the witness refutes every value short of `proved_at`.
    `trail` holds refuted values that run away, where no constant seems to work.
    """

    name: str
    typed: str
    show: str
    direction: str | None = None
    refuted_at: Fraction | None = None
    witness: Witness | None = None
    proved_at: str | None = None
    sharp: bool = False
    trail: tuple[Fraction, ...] = ()

    @property
    def growing(self) -> bool:
        return bool(self.trail)

    @property
    def status(self) -> Literal["sharp", "bracketed", "unbounded", "open"]:
        if self.growing:
            return "unbounded"
        return "sharp" if self.sharp else "bracketed" if self.direction and self.proved_at else "open"

    def json(self) -> dict[str, Any]:
        refuted = None if self.refuted_at is None else str(self.refuted_at)
        inner = self.proved_at if self.sharp else refuted
        lower, upper = (self.proved_at, inner) if self.direction == "at most" else (inner, self.proved_at)
        return {
            "name": self.name,
            "typed": self.typed,
            "status": self.status,
            "direction": self.direction,
            "lower": (self.direction and lower) or "-inf",
            "upper": (self.direction and upper) or "inf",
            "refuted_at": refuted,
            "witness": self.witness.to_json() if self.witness else None,
            "proved_at": self.proved_at,
            "growing": self.growing,
            "trail": [str(value) for value in self.trail],
        }

    def __repr__(self) -> str:
        heading = f"{self.status:{MARGIN}}{self.name}   {self._gist()} (typed: {one_line(self.typed)})"
        return under(heading, self._evidence())

    def _gist(self) -> str:
        if self.refuted_at is None:
            return "no value was refuted"
        if self.direction is None:
            return "the values that work do not all lie to one side"
        if self.growing:
            return "no constant seems to work: the ratio keeps growing"
        if self.sharp:
            return f"the best value is {self.proved_at}"
        refuted, upward = _decimal(self.refuted_at), self.direction == "at least"
        if self.proved_at is None:
            return f"it must be {'above' if upward else 'below'} {refuted}"
        lower, upper = (refuted, self.proved_at) if upward else (self.proved_at, refuted)
        return f"the best value lies between {lower} and {upper}"

    def _evidence(self) -> Iterator[str]:
        if self.growing:
            yield from wrapped(f"refuted at {self.name} = {', '.join(map(_decimal, self.trail))}")
        else:
            yield f"proved at {self.name} = {self.proved_at}" if self.proved_at else "no value was proved"
        if self.witness and self.refuted_at is not None:
            sides = two_sides(self.witness.sides, self.show)
            yield f"refuted at {self.name} = {_decimal(self.refuted_at)}: {sides}".removesuffix(": ")
            if self.sharp:
                beyond = "below" if self.direction == "at least" else "above"
                yield f"the same instance refutes every value {beyond} {self.proved_at}"
            yield ""
            yield from self.witness.lines()


def _decimal(value: Fraction) -> str:
    """1.999 reads better than 1999/1000, where it is exact."""
    short = decimal(value, 15, places=15)
    return short if Fraction(short) == value else number(value)


@dataclass(frozen=True, repr=False)
class Tightening:
    """A bracket for each constant of a claim."""

    claim: Claim
    brackets: tuple[Bracket, ...]

    def __getitem__(self, name: str) -> Bracket:
        return {bracket.name: bracket for bracket in self.brackets}[name]

    def json(self) -> dict[str, Any]:
        return {"schema": SCHEMA, "name": self.claim.name, "constants": [b.json() for b in self.brackets]}

    def __repr__(self) -> str:
        heading = under(f"{one_line(self.claim.name)}: {one_line(self.claim.show)}", [])
        return "\n\n".join([heading, *map(repr, self.brackets)])
