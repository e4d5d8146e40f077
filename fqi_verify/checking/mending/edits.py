"""The small changes that might repair a claim, the likeliest first. They are text, and nothing is checked."""

import ast
import re
import tomllib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from math import inf
from typing import Any

from fqi_verify.checking.findings import Change
from fqi_verify.errors import InputError
from fqi_verify.language import Statement
from fqi_verify.language.kinds import Dist, Number, Record, Variable, indices_and_end
from fqi_verify.language.prelude import LIBRARY
from fqi_verify.language.source import Source, canonical, free_names

MAX_NODES = 400  # of a formula that is edited

_HOLE = re.compile(r"\b_\b")
_SIGNS = {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "=="}
_MIRRORED = str.maketrans("<>", "><")
_SUMS = (ast.Add, ast.Sub)


@dataclass(frozen=True)
class Edit:
    """It is `suspect` if it may only have made one side evidently positive or negative."""

    slip: str
    change: Change
    is_suspect: bool = False


@cache
def _slips() -> Mapping[str, Any]:
    return tomllib.loads((LIBRARY / "slips.toml").read_text("utf-8"))


class _Text:
    """One formula of the claim. Each method gives it with one part changed, and the rest as it was typed."""

    def __init__(self, key: str, text: str, statement: Statement) -> None:
        self.key, self.source, self._statement = key, Source(text), statement
        nodes = list(ast.walk(self.source.tree))
        self._parents = {child: node for node in nodes for child in ast.iter_child_nodes(node)}
        self._nodes = [x for x in nodes if isinstance(x, ast.expr)] if len(nodes) <= MAX_NODES else []
        self._links = [
            link
            for x in self._nodes
            if isinstance(x, ast.Compare)
            for link in zip([x.left, *x.comparators], x.ops, x.comparators, strict=False)
            if type(link[1]) in _SIGNS
        ]

    @property
    def has_number_for_side(self) -> bool:
        return any(ast.Constant in (type(left), type(right)) for left, _, right in self._links)

    def strictness(self) -> Iterator[str]:
        """A conclusion may claim too much, and a hypothesis may ask too little."""
        swaps = {"<=": "<", ">=": ">"} if self.key == "assume" else {"<": "<=", ">": ">="}
        for left, op, _ in self._links:
            if sign := swaps.get(_SIGNS[type(op)]):
                yield self._after(left, _SIGNS[type(op)], sign)

    def directions(self) -> Iterator[str]:
        """To say of what was to equal 0 that it is at least 0 repairs nothing."""
        for left, op, right in self._links:
            if (old := _SIGNS[type(op)]) == "==" and ast.Constant in (type(left), type(right)):
                continue
            for sign in ("<=", ">=") if old == "==" else (old.translate(_MIRRORED),):
                yield self._after(left, old, sign)

    def roundings(self) -> Iterator[str]:
        for node, value in self._numbers():
            if abs(value) < 1e9 and value != round(value) != 0:
                yield self._put(node, str(round(value)))

    def numbers(self) -> Iterator[str]:
        """But for the 1 of a complement, as in 1 - p."""
        for node, value in self._numbers():
            parent = self._parents.get(node)
            is_complement = _is(parent, ast.Sub) and parent.left is node and value == 1  # type: ignore[union-attr]
            if isinstance(value, int) and value > 0 and not is_complement:
                values = dict.fromkeys([value + 1, value - 1, 2 * value, 4 * value])
                yield from (self._put(node, str(other)) for other in values if other)

    def bounds(self) -> Iterator[str]:
        for template in self._usable(_slips()["bounds"]):
            for left, op, right in self._links:
                larger = right if isinstance(op, ast.Lt | ast.LtE) else left
                is_bound = isinstance(larger, ast.BinOp) or larger is right
                if is_bound and not isinstance(op, ast.Eq) and not isinstance(larger, ast.Constant):
                    yield self._filled(template, larger)

    def terms(self) -> Iterator[str]:
        sides = [side for left, _, right in self._links for side in (right, left)]
        parts = [x for x in self._nodes if _is(self._parents.get(x), *_SUMS) and not _is(x, *_SUMS)]
        own = [self.source.tree] * (self.key not in ("show", "assume"))
        indices = {part for index in self._indices() for part in ast.walk(index)}
        for node in dict.fromkeys([*own, *sides, *parts]):
            is_complement = isinstance(getattr(self._parents.get(node), "left", None), ast.Constant)
            if not (isinstance(node, ast.Constant) or is_complement or node in indices):
                yield from (self._filled(template, node) for template in self._usable(_slips()["terms"]))

    def absolute_values(self) -> Iterator[str]:
        """One that was dropped from a bound, or one too many where a bound holds on one side only."""
        for left, op, right in self._links:
            for side in {ast.Eq: [left, right], ast.Lt: [right], ast.LtE: [right]}.get(type(op), []):
                parts = [x for x in ast.walk(side) if x is side or _is(self._parents[x], *_SUMS, ast.Mult)]
                for part in parts:
                    if isinstance(part, ast.expr) and not isinstance(part, ast.Constant):
                        yield self._filled("abs(_)", part)
        for node in self._nodes:
            match node:
                case ast.Call(ast.Name("abs"), [inner]):
                    yield self._put(node, self.source.segment(inner), _rank(inner))

    def signs(self) -> Iterator[str]:
        for node in self._nodes:
            match node:
                case ast.BinOp(left, ast.Add()):
                    yield self._after(left, "+", "-")
                case ast.BinOp(left, ast.Sub()) if not isinstance(left, ast.Constant):
                    yield self._after(left, "-", "+")
                case ast.UnaryOp(ast.USub(), inner):
                    yield self._put(node, self.source.segment(inner), _rank(inner))
        for _, op, right in self._links:
            if isinstance(op, ast.Eq) and not isinstance(right, ast.Constant | ast.UnaryOp):
                yield self._put(
                    right,
                    f"-({self.source.segment(right)})"
                    if _rank(right) == 0
                    else f"-{self.source.segment(right)}",
                )

    def shifts(self) -> Iterator[str]:
        for node in self._indices():
            text = self.source.segment(node)
            match node:
                case ast.Constant():
                    continue
                case ast.BinOp(inner, ast.Add() | ast.Sub(), ast.Constant(1)):
                    yield self._put(node, self.source.segment(inner), _rank(inner))
                case _:
                    yield from (self._put(node, f"{text} {sign} 1", 0) for sign in "+-")
        for node in self._nodes:
            match node:
                case ast.Call(ast.Name("range"), [stop]):
                    yield self._put(stop, f"1, {self.source.segment(stop)}")
                    yield self._put(stop, f"1, {self.source.segment(stop)} + 1")

    def names(self) -> Iterator[str]:
        """Another variable of the same sort."""
        sorts = {canonical(name): sort for name, sort in self._statement.claim.given.items()} | self._bound()
        for node in self._nodes:
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load) and canonical(node.id) in sorts:
                for other, sort in sorts.items():
                    is_alike = other != canonical(node.id) and sort == sorts[canonical(node.id)] != "Set"
                    yield from [self._put(node, other)] * is_alike

    def _bound(self) -> dict[str, str]:
        loops = [loop for x in self._nodes for loop in getattr(x, "generators", [])]
        over = {x.target.id: ast.unparse(x.iter) for x in loops if isinstance(x.target, ast.Name)}
        return {name: "Nat" if text.startswith("range(") else text for name, text in over.items()}

    def _indices(self) -> Iterator[ast.expr]:
        """The whole numbers that stand as an index, an exponent or an argument."""
        naturals = {canonical(v.name) for v in self._statement.variables if v.sort is Number.NATURAL}
        naturals |= {name for name, sort in self._bound().items() if sort == "Nat"}
        naturals |= set(re.findall(r"\w+", self.key.partition("(")[2]))
        for node in self._nodes:
            parent = self._parents.get(node)
            is_placed = isinstance(parent, ast.Subscript | ast.Tuple | ast.Call) or _is(parent, ast.Pow)
            if is_placed and isinstance(node, ast.Name | ast.BinOp):
                used = set(free_names(node, frozenset()))
                yield from [node] * bool(used and used <= naturals)

    def _numbers(self) -> Iterator[tuple[ast.expr, float]]:
        for node in self._nodes:
            if isinstance(node, ast.Constant) and type(node.value) in (int, float):
                yield node, node.value  # type: ignore[misc]

    def _usable(self, templates: list[str]) -> Iterator[str]:
        """Those whose names are functions, or else variables of the claim."""
        known = {"_", *(canonical(v.name) for v in self._statement.variables)}
        return (x for x in templates if known.issuperset(re.findall(r"\b[^\W\d]\w*\b(?!\()", x)))

    def _filled(self, template: str, node: ast.expr) -> str:
        outer, inner = _rank(ast.parse(template, mode="eval").body), self.source.segment(node)
        inner = f"({inner})" if _rank(node) == 0 and outer < 3 else inner
        return self._put(
            node, _tidied(_HOLE.sub(lambda _: inner, template)), min(outer, 1 + 2 * (outer == 3))
        )

    def _put(self, node: ast.expr, text: str, rank: int = 3) -> str:
        """`rank` says how tightly the new text binds."""
        (start, end), whole, parent = self.source.span(node), self.source.text, self._parents.get(node)
        is_operand = isinstance(parent, ast.BinOp | ast.UnaryOp | ast.Attribute)
        is_operand |= isinstance(parent, ast.Subscript) and parent.value is node
        is_enclosed = whole[:start].endswith("(") and whole[end:].startswith(")")
        if is_operand and not is_enclosed and rank < (1 if _is(parent, *_SUMS) else 3):
            text = f"({text})"
        return whole[:start] + text + whole[end:]

    def _after(self, left: ast.expr, old: str, new: str) -> str:
        start, whole = self.source.span(left)[1], self.source.text
        return whole[:start] + whole[start:].replace(old, new, 1)


_OF_SIGNS = (_Text.directions, _Text.absolute_values, _Text.signs)


def _is(node: ast.AST | None, *operators: type) -> bool:
    return isinstance(node, ast.BinOp) and isinstance(node.op, operators)


def _rank(node: ast.expr) -> int:
    """0 for a sum and whatever else needs brackets in a product, 1 for a product, 2 for a power, or 3."""
    if isinstance(node, ast.BinOp):
        return 1 if _is(node, ast.Mult, ast.Div) else 2 if _is(node, ast.Pow) else 0
    return 3 if isinstance(node, ast.Name | ast.Constant | ast.Call | ast.Subscript | ast.Attribute) else 0


def _tidied(product: str) -> str:
    """With a new factor joined to its like."""
    product = re.sub(r"^(\d+) \* (\d+) \* ", lambda m: f"{int(m[1]) * int(m[2])} * ", product)
    power = r"(?: ?\*\* ?(\d+))?"
    return re.sub(
        rf"/ ?(\([^()]*\)){power} / \1{power}$",
        lambda m: f"/ {m[1]}**{int(m[2] or 1) + int(m[3] or 1)}",
        product,
    )


def _repeats(text: str) -> float:
    """How many parts have two operands alike, as in x - x. It is infinite for what is no formula."""
    try:
        nodes = [node for node in ast.walk(Source(text).tree) if not _is(node, ast.Mult)]
    except InputError:
        return inf
    operands = (
        [ast.dump(x) for x in ast.iter_child_nodes(node) if isinstance(x, ast.expr)] for node in nodes
    )
    return sum(len(set(parts)) < len(parts) for parts in operands)


def _holding(variable: Variable) -> list[str]:
    """The keys of `hypotheses` that suit a variable."""
    indices, end = indices_and_end(variable.sort)
    if end is Number.REAL and indices:
        return ["square"] * (len(indices) == 2 and indices[0] == indices[1]) + ["function"]
    if isinstance(end, Number):
        return [end.value]
    return ["distribution"] if isinstance(end, Dist) else ["record"] * isinstance(end, Record)


def _conditions(statement: Statement, table: str) -> Iterator[str]:
    used = statement.show.holds.free.union(*(formula.holds.free for formula in statement.assumptions))
    index = next((x for x in "ijkm" if x not in statement.claim.given), "index")
    for variable in sorted(statement.variables, key=lambda variable: variable.is_ambient):
        for key in _holding(variable) if used.intersection(variable.parts) else ():
            for template in _slips()[table].get(key, ()):
                text = (variable.name + f"[{index}]" * variable.depth).join(_HOLE.split(template))
                yield f"all({text} for {index} in Nat)" if variable.depth else text


def ordinary(statement: Statement) -> list[str]:
    """What holds of an instance that is no corner case."""
    return list(_conditions(statement, "ordinary"))


def _hypotheses(statement: Statement) -> Iterator[Edit]:
    return (
        Edit("a missing hypothesis", Change("assume", "", x)) for x in _conditions(statement, "hypotheses")
    )


def edits(statement: Statement, *, is_undefined: bool) -> Iterator[Edit]:
    """A formula that has no value needs a hypothesis, or another index."""
    claim = statement.claim
    show = [_Text("show", claim.show, statement)]
    named = [
        _Text(f"{key} {name}", text, statement)
        for key in ("constants", "let")
        for name, text in getattr(claim, key).items()
    ]
    assumed = [_Text("assume", text, statement) for text in claim.assume]

    def each(slip: str, method: Callable[[_Text], Iterator[str]], texts: list[_Text]) -> Iterator[Edit]:
        for text in texts:
            is_suspect = text.has_number_for_side and method in _OF_SIGNS
            for new in method(text):
                if _repeats(new) <= _repeats(text.source.text):
                    yield Edit(slip, Change(text.key, text.source.text, new), is_suspect)

    if is_undefined:
        yield from each("a strict inequality", _Text.strictness, assumed)
        yield from _hypotheses(statement)
        yield from each("an index off by one", _Text.shifts, show + named + assumed)
        return
    yield from each("a strict inequality", _Text.strictness, show)
    yield from each("a constant", _Text.roundings, named + show)
    yield from each("a lost factor", _Text.bounds, show)
    yield from each("an index off by one", _Text.shifts, show + named)
    yield from each("a constant", _Text.numbers, named + show)
    yield from each("a sign", _Text.signs, show + named)
    yield from each("an absolute value", _Text.absolute_values, show)
    yield from each("a strict inequality", _Text.strictness, assumed)
    yield from _hypotheses(statement)
    yield from each("another variable", _Text.names, show + named)
    yield from each("a lost factor", _Text.terms, show + named)
    yield from each("the direction", _Text.directions, show)
    yield from each("an index off by one", _Text.shifts, assumed)
    yield from each("a lost factor", _Text.terms, assumed)
