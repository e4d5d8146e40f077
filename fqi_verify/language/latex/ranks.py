"""How many indices an expression has, by its syntax. That tells a row from a matrix in a product."""

import ast
from collections.abc import Callable, Mapping

from fqi_verify.kernel import Sort
from fqi_verify.language.kinds import Dist, Kind, indices_and_end
from fqi_verify.language.source import canonical

MATRICES = ("eye", "diag", "outer", "inv", "matrix_power")
_POINTWISE = ("abs", "sqrt", "exp", "log", "softmax", "sum")

Rank = int | None
Lets = Mapping[str, tuple[tuple[str, ...], ast.expr]]


def rank_of_kind(kind: Kind | None) -> Rank:
    if kind is None:
        return None
    indices, end = indices_and_end(kind)
    over: tuple[Sort, ...] = end.over if isinstance(end, Dist) else ()
    return len(indices) + len(over)


def rank(
    node: ast.expr, kind: Callable[[ast.expr], Kind | None], lets: Lets, bound: Mapping[str, Rank]
) -> Rank:
    """`kind` gives the sort of what is declared, and `bound` the ranks of the parameters of a `let`."""

    def of(part: ast.expr) -> Rank:
        return rank(part, kind, lets, bound)

    match node:
        case ast.Name(name) if canonical(name) in bound:
            return bound[canonical(name)]
        case ast.Name(name) | ast.Call(ast.Name(name)) if canonical(name) in lets:
            parameters, body = lets[canonical(name)]
            earlier = {other: entry for other, entry in lets.items() if other != canonical(name)}
            arguments = map(of, node.args if isinstance(node, ast.Call) else ())
            return rank(body, kind, earlier, dict(zip(parameters, arguments, strict=False)))
        case ast.Call(ast.Name(name)) if name in MATRICES:
            return 2
        case ast.Call(ast.Name(name), [ast.GeneratorExp(element)]) if name in _POINTWISE:
            return of(element)
        case ast.Call(ast.Name(name), [x]) if name in _POINTWISE:
            return 0 if name == "sum" else of(x)
        case ast.Attribute(x, "T") | ast.UnaryOp(_, x):
            return of(x)
        case ast.Subscript(base, index):
            whole = of(base)
            return whole and whole - (len(index.elts) if isinstance(index, ast.Tuple) else 1)
        case ast.BinOp(left, ast.MatMult(), right):
            x_rank, y_rank = of(left), of(right)
            return x_rank + y_rank - 2 if x_rank and y_rank else None
        case ast.BinOp(left, _, right):
            return max(filter(None, (of(left), of(right))), default=None)
    return rank_of_kind(kind(node))
