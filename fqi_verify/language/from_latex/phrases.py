"""Plain formulas, put together with just the brackets that they need."""

import ast
import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, IntEnum, auto
from functools import lru_cache

from fqi_verify.kernel import REAL
from fqi_verify.language.denoting.values import Axes, Item, Truth, Value
from fqi_verify.language.source import free_names

HOLE = re.compile(r"#([1-9]\d*)")
_STAND_IN = "_hole_"


class Level(IntEnum):
    """How tightly a formula holds together."""

    LOOSE = auto()
    OR = auto()
    AND = auto()
    NOT = auto()
    COMPARISON = auto()
    SUM = auto()
    PRODUCT = auto()
    SIGNED = auto()
    POWER = auto()
    ATOM = auto()


class Role(Enum):
    """What the plain language has no value for. Each waits for a neighbour, and is an error without one."""

    ROW = "a transposed vector needs a vector or a matrix after it"
    ONES = "a vector of ones is read only where it is added to a function or compared with one"
    IDENTITY = "I is read only where it is added to a square matrix or compared with one"


@dataclass(frozen=True)
class Phrase:
    """A plain formula, and what it denotes. One that stands for ones or the identity is their factor.

    A sum that ends in a factor without its variable has that factor's names as its `tail`. It has one value
    with the factor inside or outside, but a logarithm or a maximum of it does not.
    """

    text: str
    tree: ast.expr
    item: Item
    role: Role | None = None
    tail: frozenset[str] | None = None

    @property
    def names(self) -> frozenset[str]:
        return frozenset(free_names(self.tree, frozenset()))

    @property
    def axes(self) -> Axes:
        return self.item.axes if isinstance(self.item, Value) else ()

    @property
    def is_statement(self) -> bool:
        return isinstance(self.item, Truth)

    @property
    def is_numeric(self) -> bool:
        return isinstance(self.item, Value) and self.item.is_numeric

    @property
    def is_number(self) -> bool:
        return self.is_numeric and not self.axes

    @property
    def is_whole(self) -> bool:
        return self.is_number and isinstance(self.item, Value) and (self.item.integer or self.item.natural)

    @property
    def is_element(self) -> bool:
        return isinstance(self.item, Value) and self.item.term.sort.is_finite

    @property
    def is_sequence(self) -> bool:
        return self.axes[:1] == (REAL,)


def level(node: ast.AST) -> Level:
    match node:
        case ast.BoolOp(operator):
            return Level.AND if isinstance(operator, ast.And) else Level.OR
        case ast.UnaryOp(operator):
            return Level.NOT if isinstance(operator, ast.Not) else Level.SIGNED
        case ast.Compare():
            return Level.COMPARISON
        case ast.BinOp(_, ast.Add() | ast.Sub()):
            return Level.SUM
        case ast.BinOp(_, operator):
            return Level.POWER if isinstance(operator, ast.Pow) else Level.PRODUCT
        case ast.IfExp() | ast.Lambda():
            return Level.LOOSE
    return Level.ATOM


def _needed(parent: ast.AST, child: ast.AST) -> Level:
    match parent:
        case ast.BinOp(left, ast.Pow()):
            return Level.ATOM if child is left else Level.POWER
        case ast.BinOp(left):
            return Level(level(parent) + (child is not left))
        case ast.UnaryOp(ast.USub() | ast.UAdd()):
            return Level.SIGNED
        case ast.BoolOp() | ast.Compare() | ast.UnaryOp():
            return Level(level(parent) + 1)
        case ast.Subscript(base) | ast.Attribute(base) | ast.Call(base) if child is base:
            return Level.ATOM
        case ast.IfExp() | ast.comprehension():
            return Level.OR
    return Level.LOOSE


def with_stand_ins(template: str) -> str:
    """The template as a formula, with a name in each hole."""
    return HOLE.sub(lambda hole: _STAND_IN + hole[1], template)


@lru_cache(maxsize=4096)
def outline(template: str) -> tuple[tuple[Level, ...], frozenset[str], frozenset[str]]:
    """What each hole needs, in the order typed; the names that the template uses; and those that it binds."""
    tree = ast.parse(with_stand_ins(template).replace("->", ">>"), mode="eval")
    holes = [
        (child.col_offset, _needed(parent, child))
        for parent in ast.walk(tree)
        for child in ast.iter_child_nodes(parent)
        if isinstance(child, ast.Name) and child.id.startswith(_STAND_IN)
    ]
    used = {name for name in free_names(tree, frozenset()) if not name.startswith(_STAND_IN)}
    bound = {node.arg for node in ast.walk(tree) if isinstance(node, ast.arg)}
    bound |= {n.id for n in ast.walk(tree) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    return tuple(need for _, need in sorted(holes)), frozenset(used), frozenset(bound)


def filled(template: str, parts: Sequence[Phrase]) -> str:
    needs = iter(outline(template)[0])

    def entry(hole: re.Match[str]) -> str:
        part = parts[int(hole[1]) - 1]
        return part.text if level(part.tree) >= next(needs) else f"({part.text})"

    return HOLE.sub(entry, template)


def holes(count: int, first: int = 1, between: str = ", ") -> str:
    return between.join(f"#{i}" for i in range(first, first + count))
