"""One formula with one part changed, and the rest as it was typed."""

import ast
import re
import tomllib
from collections.abc import Iterator, Mapping
from functools import cache, cached_property
from itertools import permutations
from typing import Any

from fqi_verify.language import Statement
from fqi_verify.language.kinds import Dist, Number, Record, Set, Variable, indices_and_end
from fqi_verify.language.prelude import LIBRARY
from fqi_verify.language.shapes import USUAL
from fqi_verify.language.source import Source, canonical, free_names

MAX_NODES = 400  # of a formula that is edited

HOLE = re.compile(r"\b_\b")
_SIGNS = {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "=="}
_MIRRORED = str.maketrans("<>", "><")
_SUMS, _PRODUCTS = (ast.Add, ast.Sub), (ast.Mult, ast.Div)


@cache
def slips() -> Mapping[str, Any]:
    return tomllib.loads((LIBRARY / "slips.toml").read_text("utf-8"))


class Text:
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
                least = 2 if _is(parent, ast.Pow, *_PRODUCTS) else 1  # A 1 there is not written.
                least -= isinstance(parent, ast.Subscript | ast.Call)  # An index starts from 0.
                values = dict.fromkeys([value + 1, value - 1, 2 * value, 4 * value])
                yield from (self._put(node, str(other)) for other in values if other >= least)

    def bounds(self) -> Iterator[str]:
        for template in self._usable(slips()["bounds"]):
            yield from (self._filled(template, larger) for larger in self._bounds())

    def terms(self) -> Iterator[str]:
        sides = [side for left, _, right in self._links for side in (right, left)]
        parts = [x for x in self._nodes if _is(self._parents.get(x), *_SUMS) and not _is(x, *_SUMS)]
        own = [self.source.tree] * (self.key not in ("show", "assume"))
        indices = {part for index in self._indices() for part in ast.walk(index)}
        for node in dict.fromkeys([*own, *sides, *parts]):
            is_complement = isinstance(getattr(self._parents.get(node), "left", None), ast.Constant)
            is_bare = isinstance(node, ast.Constant) or (node in sides and self._is_named(node))
            if not (is_bare or is_complement or node in indices):
                yield from (self._filled(template, node) for template in self._usable(slips()["terms"]))

    def halves(self) -> Iterator[str]:
        for node in self._nodes:
            match node:
                case ast.BinOp(x, ast.Div(), ast.Constant(2)):
                    yield self._put(node, self.source.segment(x), _rank(x))
                case ast.BinOp(_, ast.Div(), ast.Constant(int(value)) as divisor) if not value % 2:
                    yield self._put(divisor, str(value // 2))

    def powers(self) -> Iterator[str]:
        """A square too many, or one that a factor has lost."""
        for node in self._nodes:
            match node:
                case ast.BinOp(base, ast.Pow(), ast.Constant(2)):
                    yield self._put(node, self.source.segment(base), _rank(base))
        for node in self._factors():
            text = self.source.segment(node)
            yield self._put(node, f"{text}**2" if _rank(node) == 3 else f"({text})**2", 2)

    def roots(self) -> Iterator[str]:
        for node in self._nodes:
            match node:
                case ast.Call(ast.Name("sqrt"), [inner]):
                    yield self._put(node, self.source.segment(inner), _rank(inner))
        yield from (self._filled("sqrt(_)", x) for x in dict.fromkeys([*self._bounds(), *self._factors()]))

    def spare_factors(self) -> Iterator[str]:
        for node in self._nodes:
            match node:
                case ast.BinOp(x, ast.Mult() | ast.Div() as op, y):
                    for kept, dropped in [(x, y), (y, x)][: 1 + isinstance(op, ast.Mult)]:
                        if not _is(dropped, *_PRODUCTS):
                            yield self._put(node, self.source.segment(kept), _rank(kept))

    def factors(self) -> Iterator[str]:
        """One that comes from a variable or a set, or a number under a function that magnifies it."""
        typed, assumed = re.findall(r"\w+", self.source.text), " ".join(self._statement.claim.assume)
        names = [(X.name, "set") for X in USUAL if X.name in typed]
        for x in self._statement.variables:
            is_fraction = re.search(rf"\b{re.escape(x.name)} *<=? *1\b", assumed) and x.sort is Number.REAL
            names += [(x.name, "set")] * isinstance(x.sort, Set) + [(x.name, "fraction")] * bool(is_fraction)
            names += [(x.name, "natural")] * (x.sort is Number.NATURAL)
        templates = [x.replace("__", name) for name, key in names for x in slips()["factors"][key]]
        calls = [x for x in self._nodes if isinstance(x, ast.Call) and len(x.args) == 1]
        inside = [x.args[0] for x in calls if ast.unparse(x.func) in ("exp", "log", "ln", "sqrt")]
        yield from (self._filled(template, x) for x in inside for template in ("2 * _", "_ / 2", "_ / 4"))
        yield from (self._filled("1 + _", x) for x in calls if ast.unparse(x.func) in ("log", "ln"))
        for node in dict.fromkeys([*self._summands(), *self._bounds(), *inside]):
            yield from (self._filled(template, node) for template in templates)

    def words(self) -> Iterator[str]:
        """One word for another, and a matrix for its transpose or its inverse."""
        table, variables = slips()["words"], self._statement.variables
        pairs = [pair for alike in table["alike"] for pair in permutations(alike)]
        policies = [name for name, sort in self._statement.claim.given.items() if sort == "Policy"]
        pairs += [(old, new.replace("__", x)) for old, new in table["values"].items() for x in policies]
        squares = (x.name for x in variables if "square" in holding(x))
        pairs += [(name, HOLE.sub(name, template)) for name in squares for template in table["square"]]
        for node in self._nodes:
            match node:
                case ast.Name(name) if not isinstance(self._parents.get(node), ast.Attribute):
                    yield from (self._put(node, new) for old, new in pairs if old == name)
                case ast.BinOp(_, ast.MatMult() | ast.Add()) if self._is_bracketed(node) and _is(
                    self._parents.get(node), ast.MatMult
                ):
                    yield self._put(node, f"inv({self.source.segment(node)})")
                case ast.Attribute(inner, "T") | ast.Call(ast.Name("inv"), [inner]):
                    yield self._put(node, self.source.segment(inner), _rank(inner))

    def orders(self) -> Iterator[str]:
        for node in self._nodes:
            match node:
                case ast.BinOp(x, ast.MatMult() | ast.Div() | ast.Sub(), y) if _rank(x) > 1 < _rank(y):
                    pass
                case ast.Call(ast.Name(), [ast.Name() as x, ast.Name() as y]):
                    pass
                case _:
                    continue
            (a, b), (c, d), text = self.source.span(x), self.source.span(y), self.source.text
            if ast.Constant not in (type(x), type(y)):
                yield text[:a] + text[c:d] + text[b:c] + text[a:b] + text[d:]

    def absolute_values(self) -> Iterator[str]:
        """One that was dropped from a bound, or one too many where a bound holds on one side only."""
        for left, op, right in self._links:
            smaller = left if self.key == "assume" else right  # A hypothesis may ask too little.
            for side in {ast.Eq: [left, right], ast.Lt: [smaller], ast.LtE: [smaller]}.get(type(op), []):
                for x in (
                    x for x in ast.walk(side) if isinstance(x, ast.expr) and not isinstance(x, ast.Constant)
                ):
                    is_argument = isinstance(self._parents.get(x), ast.Call) and _is(x, ast.Sub)
                    if x is side or is_argument or _is(self._parents.get(x), *_SUMS, ast.Mult):
                        yield self._filled("abs(_)", x)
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

    def opposites(self) -> Iterator[str]:
        for _, op, right in self._links:
            if isinstance(op, ast.Eq) and not isinstance(right, ast.Constant | ast.UnaryOp):
                text = self.source.segment(right)
                yield self._put(right, f"-{text}" if _rank(right) else f"-({text})")

    def shifts(self) -> Iterator[str]:
        """To take a 1 away goes before putting one in."""
        for node in sorted(
            self._indices(), key=lambda x: not isinstance(getattr(x, "right", x), ast.Constant)
        ):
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
        for loop in (x for x in self._nodes if isinstance(x, ast.GeneratorExp)):  # It forgot its own index.
            own, (start, end) = ast.unparse(loop.generators[0].target), self.source.span(loop.elt)
            whole, used = self.source.text, set(free_names(loop.elt, frozenset()))
            for name in (x for x in sorted(used) if own not in used and sorts.get(x) == sorts.get(own, "")):
                yield whole[:start] + re.sub(rf"\b{name}\b", own, whole[start:end]) + whole[end:]

    def separations(self, number: int) -> Iterator[str]:
        """If it is one bound, the formula which says that the number lies between its sides."""
        match self._main:
            case ast.Compare(left, [op], [right]) if type(op) in _SIGNS and not isinstance(op, ast.Eq):
                if ast.Constant not in (type(left), type(right)):
                    sign = _SIGNS[type(op)]
                    yield self._after(left, sign, f"{sign[0]}= {number} {sign[0]}=")

    def keeps_subject(self, new: str) -> bool:
        """Whether another text has the same left side, which is what a claim is about."""
        end = self.source.span(self._main.left)[1] if isinstance(self._main, ast.Compare) else 0
        return new.startswith(self.source.text[: end + 2 * bool(end)])

    @cached_property
    def _main(self) -> ast.expr:
        """What stands under the quantifiers and the premises."""
        node = self.source.tree
        while isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("all", "implies"):
            node = getattr(node.args[-1], "elt", node.args[-1])
        return node

    def _bounds(self) -> Iterator[ast.expr]:
        """The side of each comparison that says how large the other is, or all that a name stands for."""
        yield from [self.source.tree] * self.key.startswith("let")
        for left, op, right in self._links:
            larger = left if isinstance(op, ast.Gt | ast.GtE) else right
            is_bare = isinstance(larger, ast.Constant) or self._is_named(larger)
            if (isinstance(larger, ast.BinOp) or larger is right) and not is_bare:
                yield larger

    def _is_named(self, node: ast.expr) -> bool:
        """Whether it is a `let`, which is better repaired where it is defined."""
        return isinstance(node, ast.Name) and node.id in self._statement.claim.let

    def _factors(self) -> Iterator[ast.expr]:
        parts = [x for x in self._nodes if _is(self._parents.get(x), *_PRODUCTS)]
        parts += (x for x in self._summands() if isinstance(x, ast.Call))
        return (x for x in parts if isinstance(x, ast.Name | ast.Call) or _is(x, *_SUMS))

    def _summands(self) -> Iterator[ast.expr]:
        """Those of the bounds."""
        pending = list(self._bounds())
        while pending:
            if _is(node := pending.pop(), *_SUMS) and isinstance(node, ast.BinOp):
                pending += [node.left, node.right]
            else:
                yield node

    def _bound(self) -> dict[str, str]:
        loops = [loop for x in self._nodes for loop in getattr(x, "generators", [])]
        over = {x.target.id: ast.unparse(x.iter) for x in loops if isinstance(x.target, ast.Name)}
        return {name: "Nat" if text.startswith("range(") else text for name, text in over.items()}

    def _indices(self) -> Iterator[ast.expr]:
        """The whole numbers that stand as an index, an exponent, a factor or an argument."""
        naturals = {canonical(v.name) for v in self._statement.variables if v.sort is Number.NATURAL}
        naturals |= {name for name, sort in self._bound().items() if sort == "Nat"}
        naturals |= set(re.findall(r"\w+", self.key.partition("(")[2]))
        for node in self._nodes:
            parent = self._parents.get(node)
            is_placed = isinstance(parent, ast.Subscript | ast.Tuple | ast.Call) or _is(
                parent, ast.Pow, *_PRODUCTS
            )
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
        return self._put(node, _tidied(HOLE.sub(lambda _: inner, template)), min(outer, 1 + 2 * (outer == 3)))

    def _put(self, node: ast.expr, text: str, rank: int = 3) -> str:
        """`rank` says how tightly the new text binds."""
        (start, end), whole, parent = self.source.span(node), self.source.text, self._parents.get(node)
        is_operand = isinstance(parent, ast.BinOp | ast.UnaryOp | ast.Attribute)
        is_operand |= isinstance(parent, ast.Subscript) and parent.value is node
        needs_brackets = is_operand and rank < (1 if _is(parent, *_SUMS) else 3)
        if rank and _is(parent, *_PRODUCTS) and (rank > 1 or getattr(parent, "left", None) is node):
            needs_brackets = False
        if is_operand and self._is_bracketed(node):
            start, end = start - 1, end + 1
        return whole[:start] + (f"({text})" if needs_brackets else text) + whole[end:]

    def _is_bracketed(self, node: ast.expr) -> bool:
        (start, end), whole = self.source.span(node), self.source.text
        is_argument = isinstance(self._parents.get(node), ast.Call)
        return whole[:start].endswith("(") and whole[end:].startswith(")") and not is_argument

    def _after(self, left: ast.expr, old: str, new: str) -> str:
        start, whole = self.source.span(left)[1], self.source.text
        return whole[:start] + whole[start:].replace(old, new, 1)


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
    product = re.sub(r"^([^\W\d]\w*) \* (\d+) \* ", r"\2 * \1 * ", re.sub(r"^(\w+) \* 1 /", r"\1 /", product))
    power = r"(?: ?\*\* ?(\d+))?"
    return re.sub(
        rf"/ ?(\([^()]*\)){power} / \1{power}$",
        lambda m: f"/ {m[1]}**{int(m[2] or 1) + int(m[3] or 1)}",
        product,
    )


def holding(variable: Variable) -> list[str]:
    """The keys of `hypotheses` that suit a variable."""
    indices, end = indices_and_end(variable.sort)
    if end is Number.REAL and indices:
        return ["square"] * (len(indices) == 2 and indices[0] == indices[1]) + ["function"]
    if isinstance(end, Number):
        return [end.value]
    return ["distribution"] if isinstance(end, Dist) else ["record"] * isinstance(end, Record)
