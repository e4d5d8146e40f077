"""The comparison that a witness breaks, the way round that its author wrote it."""

import ast
from collections.abc import Iterator

from fqi_verify.checking.slide import number
from fqi_verify.language.source import Source
from fqi_verify.search import Sides

_BROKEN = {"<=": ">", "<": ">=", "==": "!=", "!=": "=="}
_MIRRORED = str.maketrans("<>", "><")


def two_sides(sides: Sides | None, formula: str) -> str:
    """A term has `a >= b` as `b <= a`, so only the text can say which side is the left one."""
    if sides is None:
        return ""
    for digits in (6, 12, 24, 48):
        left, right = (number(x, exact=sides.exact, digits=digits) for x in (sides.left, sides.right))
        if left != right or sides.left == sides.right:
            break
    place = " at " + ", ".join(f"{axis} {index}" for axis, index in sides.point) if sides.point else ""
    ways = set(_ways(Source(formula).tree))
    if ways == {"<"}:
        return f"left side {left} {_BROKEN[sides.relation]} right side {right}{place}"
    if ways == {">"}:
        return f"left side {right} {_BROKEN[sides.relation].translate(_MIRRORED)} right side {left}{place}"
    return f"it needs {left} {sides.relation} {right}{place}"


def _ways(node: ast.expr) -> Iterator[str]:
    """For each comparison that a formula may fail by, ">" if its sides are swapped, "<" if not, or "?"."""
    match node:
        case ast.Compare(_, operators):
            for operator in operators:
                is_plain = isinstance(operator, ast.Lt | ast.LtE | ast.Eq | ast.NotEq)
                yield "<" if is_plain else ">" if isinstance(operator, ast.Gt | ast.GtE) else "?"
        case ast.BoolOp(_, parts):
            for part in parts:
                yield from _ways(part)
        case ast.Call(ast.Name("all"), [ast.GeneratorExp(part)]) | ast.Call(ast.Name("implies"), [_, part]):
            yield from _ways(part)
        case _:
            yield "?"
