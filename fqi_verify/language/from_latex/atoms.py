"""A formula as it stands on the page: a row of atoms, each with its scripts. No sort is known yet."""

from __future__ import annotations

from collections.abc import Container, Iterator
from dataclasses import dataclass, field, replace
from enum import Enum, auto

from fqi_verify.language.from_latex import symbols


class Shape(Enum):
    LETTER = auto()
    NUMBER = auto()
    WORD = auto()
    SIGN = auto()
    BRACKET = auto()  # `text` is the opening one
    STACK = auto()  # a fraction, a root, or cases
    HOLE = auto()  # of a pattern
    BRACES = auto()  # which print nothing, and are gone once the row is finished


@dataclass(frozen=True)
class Atom:
    """`marks` are its accents, primes and stars, by name. Atoms that print alike are equal."""

    shape: Shape
    text: str
    start: int = field(compare=False)
    end: int = field(compare=False)
    parts: tuple[Row, ...] = ()
    font: str = ""
    marks: tuple[str, ...] = ()
    sub: Row = ()
    sup: Row = ()
    is_spaced: bool = field(default=False, compare=False)

    @property
    def sign(self) -> str:
        """Its text if it is a sign, or a word that joins statements."""
        is_joint = self.shape is Shape.WORD and self.text in symbols.CONNECTIVES
        return self.text if self.shape is Shape.SIGN or is_joint else ""

    @property
    def bracket(self) -> str:
        return self.text if self.shape is Shape.BRACKET else ""

    @property
    def is_symbol(self) -> bool:
        return self.shape in (Shape.LETTER, Shape.WORD)

    @property
    def is_bare(self) -> bool:
        return not (self.marks or self.sub or self.sup)

    @property
    def is_operator(self) -> bool:
        """Whether it waits for what follows it, as a sum or a logarithm does."""
        is_function = self.shape is Shape.WORD and "\\" + self.text in symbols.FUNCTIONS
        return is_function or self.sign in (r"\sum", r"\prod", r"\nabla", r"\neg", *symbols.QUANTIFIERS)

    @property
    def ends_operand(self) -> bool:
        return not (self.is_operator or self.sign in symbols.INFIX or self.sign in symbols.CONNECTIVES)

    @property
    def unscripted(self) -> Atom:
        return replace(self, sub=(), sup=())


Row = tuple[Atom, ...]


def split(row: Row, signs: Container[str]) -> list[Row]:
    cuts = [-1, *positions(row, signs), len(row)]
    return [row[cuts[i] + 1 : cuts[i + 1]] for i in range(len(cuts) - 1)]


def positions(row: Row, signs: Container[str]) -> list[int]:
    return [i for i, atom in enumerate(row) if atom.sign and atom.sign in signs]


def is_term_boundary(row: Row, i: int) -> bool:
    """Whether a plus or a minus stands at i, between two operands."""
    return row[i].sign in symbols.SIGNS and i > 0 and row[i - 1].ends_operand


def inside(row: Row, brackets: Container[str] = ("(",)) -> Row:
    """The row without one pair of brackets round all of it."""
    is_wrapped = len(row) == 1 and row[0].bracket and row[0].bracket in brackets and row[0].is_bare
    return row[0].parts[0] if is_wrapped else row


def walk(row: Row) -> Iterator[Atom]:
    for atom in row:
        yield atom
        for part in (*atom.parts, atom.sub, atom.sup):
            yield from walk(part)
