"""Pieces of syntax for the writer. Python's own printer then puts in the brackets."""

import ast
from collections.abc import Callable, Collection, Mapping, Sequence
from fractions import Fraction
from typing import Any, cast

from fqi_verify.kernel import REAL, Term
from fqi_verify.language.source import Source, canonical

Index = tuple[Term, ast.expr]

_POINT_BY_POINT = ("abs", "sqrt", "exp", "log", "max", "min", "indicator", "where")


class _Brackets(ast.NodeTransformer):
    """Python's printer brackets a lone generator and the later parts of an `and`, but not x @ y * z."""

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        if len(node.args) == 1 and isinstance(node.args[0], ast.GeneratorExp) and not node.keywords:
            node.args = [ast.Name(ast.unparse(node.args[0])[1:-1])]
        return node

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.op, ast.Mult | ast.Div) and isinstance(
            getattr(node.left, "op", None), ast.MatMult
        ):
            node.left = ast.Name(f"({ast.unparse(node.left)})")
        return node

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.AST:
        self.generic_visit(node)
        node.values = [
            ast.Name(ast.unparse(x)) if isinstance(x, ast.Compare | ast.UnaryOp) else x for x in node.values
        ]
        return node


def text(node: ast.expr) -> str:
    return ast.unparse(_Brackets().visit(_rebuilt(node, lambda _: None))).replace(" >> ", " -> ")


def call(name: str, *arguments: ast.expr) -> ast.expr:
    return ast.Call(ast.Name(name), list(arguments), [])


def number(value: Fraction) -> ast.expr:
    size: ast.expr = ast.Constant(abs(value.numerator))
    size = ast.UnaryOp(ast.USub(), size) if value < 0 else size
    return size if value.denominator == 1 else ast.BinOp(size, ast.Div(), ast.Constant(value.denominator))


def negated(node: ast.expr) -> ast.expr:
    is_negated = isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub)
    return cast(ast.UnaryOp, node).operand if is_negated else ast.UnaryOp(ast.USub(), node)


def added(x: ast.expr, y: ast.expr) -> ast.expr:
    is_negated = isinstance(y, ast.UnaryOp) and isinstance(y.op, ast.USub)
    return ast.BinOp(x, ast.Sub(), negated(y)) if is_negated else ast.BinOp(x, ast.Add(), y)


def indexed(base: ast.expr, at: Sequence[Index]) -> ast.expr:
    """f[h][s, a]: the index of a Seq has brackets of its own. The node remembers the terms of its indices."""
    if not at:
        return base
    last = max((i for i, (t, _) in enumerate(at[:-1], 1) if REAL in (t.sort, at[i][0].sort)), default=0)
    nodes = [node for _, node in at[last:]]
    node = ast.Subscript(indexed(base, at[:last]), ast.Tuple(nodes) if nodes[1:] else nodes[0])
    vars(node).update(base=base, at=at)
    return node


def mentions(node: ast.AST, names: Collection[ast.Name]) -> bool:
    return any(part in names for part in ast.walk(node))


def without_point(node: ast.expr, point: Sequence[Term]) -> ast.expr:
    """The same operations on whole functions, as far as the point stands at the end of their indices."""
    if at := vars(node).get("at"):
        terms = [t for t, _ in at]
        count = next((n for n in range(len(point), 0, -1) if terms[-n:] == [*point[:n]]), 0)
        return indexed(vars(node)["base"], at[: len(at) - count])

    def each(part: ast.expr) -> ast.expr:
        return without_point(part, point)

    match node:
        case ast.BinOp(left, operator, right):
            return ast.BinOp(each(left), operator, each(right))
        case ast.UnaryOp(ast.USub() as sign, operand):
            return ast.UnaryOp(sign, each(operand))
        case ast.Compare(first, relations, rest):
            return ast.Compare(each(first), relations, [*map(each, rest)])
        case ast.Call(ast.Name(name), arguments, []) if name in _POINT_BY_POINT:
            return call(name, *map(each, arguments))
    return node


def filled(source: Source, node: ast.expr, holes: Mapping[str, ast.expr]) -> ast.expr:
    """A copy of a piece of a formula, with its numbers as they were typed."""

    def other(part: ast.AST) -> ast.expr | None:
        if isinstance(part, ast.Constant):
            return ast.Name(source.segment(part))
        return holes.get(canonical(part.id)) if isinstance(part, ast.Name) else None

    return _rebuilt(node, other)


def _rebuilt(node: ast.expr, other: Callable[[ast.AST], ast.expr | None]) -> ast.expr:
    def each(part: Any) -> Any:
        if isinstance(part, list):
            return [*map(each, part)]
        if not isinstance(part, ast.AST):
            return part
        return other(part) or type(part)(**{key: each(value) for key, value in ast.iter_fields(part)})

    return cast(ast.expr, each(node))
