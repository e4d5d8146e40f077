"""The comparison that a witness breaks, the way round that its author wrote it."""

import ast
from collections.abc import Iterator

from fqi_verify.language.source import Source
from fqi_verify.search import Sides


def two_sides(sides: Sides | None, formula: str) -> str:
    """A term has `a >= b` as `b <= a`, so only the text can say which side is the left one."""
    if sides is None:
        return ""
    match tree := Source(formula).tree:
        case ast.Call(ast.Name("is_psd" | "is_pd" | "is_symmetric")):
            cause = "it is not symmetric" if sides.relation == "==" else "by its least eigenvalue"
            return f"{cause}: {sides.text('unknown')}"
    ways = set(_ways(tree))
    return sides.text("plain" if ways == {"<"} else "mirrored" if ways == {">"} else "unknown")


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
