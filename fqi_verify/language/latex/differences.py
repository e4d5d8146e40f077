"""The smallest parts in which one formula differs from another."""

import ast
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher, get_close_matches

_ALIKE = 0.7  # how much of its text an operand shares with the one that it replaces

Operand = tuple[str, ast.expr]  # with the sign that it has in a sum


def differences(ours: ast.expr, theirs: ast.expr) -> Iterator[ast.expr]:
    """The parts of `ours` that `theirs` lacks or has otherwise."""
    if ast.dump(ours) == ast.dump(theirs):
        return
    for operators in ((ast.And,), (ast.Add, ast.Sub), (ast.Mult,)):
        mine, others = _operands(ours, operators), _operands(theirs, operators)
        if len(mine) > 1 or len(others) > 1:
            found = list(_aligned(mine, others))
            yield from [ours] if found == [node for _, node in mine] else found
            return
    (shape, parts), (their_shape, their_parts) = _opened(ours), _opened(theirs)
    if shape != their_shape or len(parts) != len(their_parts):
        yield ours
        return
    found = [x for part, other in zip(parts, their_parts, strict=True) for x in differences(part, other)]
    yield from [ours] if len(parts) > 1 and found == list(parts) else found


def _aligned(ours: Sequence[Operand], theirs: Sequence[Operand]) -> Iterator[ast.expr]:
    a, b = ([sign + ast.dump(node) for sign, node in side] for side in (ours, theirs))
    for _, start, end, their_start, their_end in SequenceMatcher(None, a, b, autojunk=False).get_opcodes():
        mine, others = ours[start:end], theirs[their_start:their_end]
        if [sign for sign, _ in mine] != [sign for sign, _ in others]:
            for sign, node in mine:
                alike = {ast.unparse(other): other for their_sign, other in others if their_sign == sign}
                close = get_close_matches(ast.unparse(node), alike, n=1, cutoff=_ALIKE)
                yield from differences(node, alike[close[0]]) if close else [node]
            continue
        for (_, node), (_, other) in zip(mine, others, strict=True):
            yield from differences(node, other)


def _operands(node: ast.expr, operators: tuple[type[ast.AST], ...]) -> list[Operand]:
    if isinstance(node, ast.BoolOp) and isinstance(node.op, operators):
        return [("", value) for value in node.values]
    if isinstance(node, ast.BinOp) and isinstance(node.op, operators):
        return [*_operands(node.left, operators), ("-" * isinstance(node.op, ast.Sub), node.right)]
    return [("", node)]


def _opened(node: ast.expr) -> tuple[object, Sequence[ast.expr]]:
    """What must agree for two nodes to be compared part by part, and those parts."""
    match node:
        case ast.BinOp(left, operator, right):
            return type(operator), [left, right]
        case ast.UnaryOp(sign, operand):
            return type(sign), [operand]
        case ast.BoolOp(connective, parts):
            return type(connective), parts
        case ast.Compare(first, relations, rest):
            return list(map(type, relations)), [first, *rest]
        case ast.Call(function, [ast.GeneratorExp(element, loops)]):
            return list(map(ast.dump, [function, *loops])), [element]
        case ast.Call(function, arguments, keywords) if not any(
            isinstance(a, ast.GeneratorExp) for a in arguments
        ):
            return [ast.dump(function), *(k.arg for k in keywords)], [
                *arguments,
                *(k.value for k in keywords),
            ]
        case ast.Subscript(base, index):
            return ast.Subscript, [base, *(index.elts if isinstance(index, ast.Tuple) else [index])]
        case ast.IfExp(test, yes, no):
            return ast.IfExp, [test, yes, no]
        case ast.Lambda(parameters, body):
            return ast.dump(parameters), [body]
    return ast.dump(node), []
