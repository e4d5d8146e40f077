"""The formulas that are part of one, as they were typed."""

import ast
from collections.abc import Iterator

from fqi_verify.language.source import Source
from fqi_verify.language.writing import syntax


def pieces(text: str, *, with_values: bool = False) -> Iterator[str]:
    """Each under its quantifiers, and the whole first. `with_values` adds that each value exists."""
    source = Source(text)
    return (syntax.text(syntax.filled(source, piece, {})) for piece in _pieces(source.tree, with_values))


def _pieces(node: ast.expr, with_values: bool) -> Iterator[ast.expr]:
    yield node
    match node:
        case ast.BoolOp(ast.And(), parts):
            for part in parts:
                yield from _pieces(part, with_values)
        case ast.Compare(first, relations, rest) if relations[1:]:
            for left, relation, right in zip([first, *rest], relations, rest, strict=False):
                yield from _pieces(ast.Compare(left, [relation], [right]), with_values)
        case ast.Call(ast.Name("all"), [ast.GeneratorExp(body, loops)]):
            yield from (syntax.call("all", ast.GeneratorExp(x, loops)) for x in _pieces(body, with_values))
        case ast.Call(ast.Name("implies"), [premise, body]):
            yield from (syntax.call("implies", premise, x) for x in _pieces(body, with_values))
        case _ if with_values:
            for value in (x for x in ast.walk(node) if isinstance(x, ast.Call | ast.Name | ast.Subscript)):
                yield from (syntax.call("is_finite", x) for x in (value, syntax.call("sup_norm", value)))
