"""From the syntax of a formula to LaTeX."""

from __future__ import annotations

import ast
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from fqi_verify.kernel import REAL, Sort
from fqi_verify.language import sorts
from fqi_verify.language.claim import Claim, model_of
from fqi_verify.language.declaring.draws import blocks
from fqi_verify.language.denoting.abbreviations import heading
from fqi_verify.language.denoting.conditioning import is_list
from fqi_verify.language.denoting.generators import is_sort
from fqi_verify.language.denoting.words import Word
from fqi_verify.language.draw_lists import Block, Choice
from fqi_verify.language.kinds import (
    Dist,
    Element,
    Function,
    Kind,
    Number,
    Record,
    Set,
    Subset,
    as_read,
    function_of,
    indices_and_end,
    is_private,
)
from fqi_verify.language.latex.differences import differences
from fqi_verify.language.latex.names import spelt_out, symbols
from fqi_verify.language.latex.pieces import Level, Piece, filled
from fqi_verify.language.latex.ranks import MATRICES, Lets, rank
from fqi_verify.language.latex.spaces import space
from fqi_verify.language.shapes import SETS, USUAL, about
from fqi_verify.language.source import Source, canonical, parsed
from fqi_verify.language.translation import translate
from fqi_verify.language.vocabulary import vocabulary

_RELATIONS: Mapping[type[ast.cmpop], str] = {
    ast.Eq: "=",
    ast.NotEq: r"\ne",
    ast.Lt: "<",
    ast.LtE: r"\le",
    ast.Gt: ">",
    ast.GtE: r"\ge",
    ast.In: r"\in",
    ast.NotIn: r"\notin",
}
_INCLUSIONS = {**_RELATIONS, ast.LtE: r"\subseteq", ast.GtE: r"\supseteq"}
_BUILT_IN: Mapping[str, Kind] = {name: Set(X) for name, X in SETS.items()}
_OWN = "."  # before the name of a part of the model, among the sorts
_GIVEN_BY = "()"  # and before that of a word

Sorts = Mapping[str, Kind | None]


class Notation:
    """How the formulas of one claim are set. They must be ones that `translate` accepts."""

    def __init__(self, claim: Claim) -> None:
        self._words = vocabulary(claim.model_name)
        declared = sorts.declare(claim.given, claim.error)
        self._sorts: dict[str, Kind | None] = {canonical(v.name): as_read(v.sort) for v in declared}
        self._blocks, drawn = blocks(claim), translate(claim).experiment if claim.draw else None
        for name, x in drawn.drawn.items() if drawn else ():
            end = Element(x.sort.result) if x.sort.result.is_finite else Number.REAL
            self._sorts[name] = function_of(*x.sort.axes[:-1], to=end)
        self._model = {_OWN + name: v.sort for name, v in model_of(claim).variables.items()}
        self._model |= {
            _GIVEN_BY + w.name: sorts.of_prelude(w.gives) for w in self._words.values() if w.gives
        }
        abbreviations = {**claim.constants, **claim.let}
        for key, text in abbreviations.items():
            name, parameters = heading(key)
            self._sorts[canonical(name)] = (
                None if parameters else _sort(parsed(text).tree, self._sorts | self._model)
            )
        self._lets = {
            canonical(heading(key)[0]): (tuple(map(canonical, heading(key)[1])), parsed(text).tree)
            for key, text in abbreviations.items()
        }
        self._texts = [*abbreviations, *abbreviations.values(), *claim.assume, *claim.lines, claim.show]
        self._texts += [source.text for block in self._blocks for source in block.sources]
        self._symbols = self._symbols_for(self._texts)

    def symbol(self, name: str) -> str:
        return self._symbols.get(canonical(name)) or self._symbols_for([name])[canonical(name)]

    def space(self, sort: Kind) -> str:
        """The set of all values of a sort."""
        return space(sort, self._symbols)

    def latex(self, text: str, unlike: str | None = None) -> str:
        """The formula, with the parts marked in which it differs from the formula `unlike`."""
        return self._piece(text, unlike).latex

    def definition(self, name: str, text: str, unlike: str | None = None) -> str:
        """The equation that a `let` stands for."""
        parameters = dict.fromkeys(map(canonical, heading(name)[1]))
        left = self._piece(name, None, parameters).latex if parameters else self.symbol(name)
        return f"{left} = {self._piece(text, unlike, parameters).within(Level.SUM)}"

    def draws(self) -> list[str]:
        """Each entry of `draw`."""
        setter = _Setter(
            Source("True"), self._model | self._sorts, self._symbols, frozenset(), self._words, self._lets
        )
        return [setter.drawn(block) for block in self._blocks]

    def _piece(self, text: str, unlike: str | None, parameters: Sorts | None = None) -> Piece:
        source = parsed(text)
        changed = frozenset(differences(source.tree, parsed(unlike).tree) if unlike else ())
        known = self._symbols if text in self._texts else self._symbols_for([*self._texts, text])
        return _Setter(
            source,
            {**self._model, **self._sorts, **(parameters or {})},
            known,
            changed,
            self._words,
            self._lets,
        ).piece(source.tree)

    def _symbols_for(self, texts: Sequence[str]) -> dict[str, str]:
        names = set(self._sorts) | {name for name, word in self._words.items() if not word.takes_arguments}
        for node in (node for text in texts for node in ast.walk(parsed(text).tree)):
            if isinstance(node, ast.Name | ast.arg):
                names.add(canonical(node.id if isinstance(node, ast.Name) else node.arg))
        found = symbols(names, {name for name, sort in self._sorts.items() if _indices(sort)[:1] == (REAL,)})
        for name, sort in self._sorts.items():
            if (isinstance(sort, Set) or any(map(is_private, _indices(sort)))) and re.fullmatch(
                "[B-RU-Z]", name
            ):
                found[name] = rf"\mathcal{{{name}}}"
        return found


def _indices(sort: Kind | None) -> tuple[Sort, ...]:
    return indices_and_end(sort)[0] if sort else ()


def _is_operator(sort: Kind | None) -> bool:
    """Whether it stands before a function for `@`, so that a product with it needs a dot."""
    indices, end = indices_and_end(sort) if sort else ((), None)
    return isinstance(end, Dist) and "times" in about((*indices, *end.over))


def _is_product(node: ast.expr) -> bool:
    return isinstance(node, ast.BinOp) and isinstance(node.op, ast.MatMult)


def _sort(node: ast.expr, known: Sorts) -> Kind | None:
    """The sort of an expression, where its syntax shows one that changes how it is indexed."""
    match node:
        case ast.Name(name):
            return known.get(canonical(name), known.get(_OWN + name) or _BUILT_IN.get(name))
        case ast.Attribute(_, name):
            return known.get(_OWN + name)
        case ast.Call(ast.Name(name) | ast.Attribute(_, name)) if name not in known:
            return known.get(_GIVEN_BY + name)
        case ast.SetComp():
            return Subset(USUAL[0])
        case ast.IfExp(_, yes, _):
            return _sort(yes, known)
        case ast.Subscript(base, index):
            sort = _sort(base, known)
            for _ in index.elts if isinstance(index, ast.Tuple) else [index]:
                sort = sort.to if isinstance(sort, Function) else None
            return sort
        case ast.BinOp(left, operator, right) if not isinstance(operator, ast.MatMult):
            return next(filter(_is_operator, (_sort(left, known), _sort(right, known))), None)
    return None


@dataclass(frozen=True)
class _Setter:
    source: Source
    sorts: Sorts  # of every name in scope that is not the vocabulary's
    symbols: Mapping[str, str]
    changed: frozenset[ast.expr]
    words: Mapping[str, Word]
    lets: Lets

    def piece(self, node: ast.expr) -> Piece:
        piece = self._unmarked(node)
        return replace(piece, latex=rf"\changed{{{piece.latex}}}") if node in self.changed else piece

    def drawn(self, item: Block | Choice, is_inner: bool = False) -> str:
        if isinstance(item, Choice):
            names = replace(self, source=item.names)._listed(item.targets)
            return rf"{names} \sim {replace(self, source=item.law).piece(item.law.tree).latex}"
        inner, ranges = replace(self, source=item.loops or self.source)._bound("", item.clauses)
        text = r";\ ".join(inner.drawn(each, is_inner=True) for each in item.items)
        text += rf" \text{{ for }} {', '.join(ranges)}" * bool(ranges)
        return rf"\left({text}\right)" if is_inner else text

    def _condition(self, node: ast.expr) -> str:
        """What follows the bar of a conditional mean."""
        match node:
            case ast.List(parts) | ast.Tuple(parts):
                return ", ".join(map(self._condition, parts))
            case ast.BinOp(left, ast.Add(), right) if is_list(node):
                return f"{self._condition(left)}, {self._condition(right)}"
        return self._at(node, Level.IMPLICATION)

    def _at(self, node: ast.expr, level: Level) -> str:
        return self.piece(node).within(level)

    def _listed(self, nodes: Sequence[ast.expr]) -> str:
        return ", ".join(self._at(node, Level.IMPLICATION) for node in nodes)

    def _unmarked(self, node: ast.expr) -> Piece:
        match node:
            case ast.Constant(bool(value)):
                return Piece(spelt_out(str(value).lower()))
            case ast.Constant():
                return _number(self.source.segment(node))
            case ast.Name(name) if canonical(name) in self.sorts or canonical(name) not in self.words:
                return Piece(self.symbols[canonical(name)])
            case ast.Attribute(owner, "T") if not isinstance(_sort(owner, self.sorts), Record):
                return Piece(rf"{self.piece(owner).under('^')}^\top", Level.APPLIED)
            case ast.Name() | ast.Attribute():
                return self._word(node, [], {})
            case ast.Call(ast.Name(name) as head, arguments, keywords) if canonical(name) in self.sorts:
                named = (f"{spelt_out(str(k.arg))} = {self._at(k.value, Level.SUM)}" for k in keywords)
                listed = ", ".join(filter(None, [self._listed(arguments), *named]))
                return Piece(rf"{self.piece(head).latex}\left({listed}\right)", Level.APPLIED)
            case ast.DictComp(key, value, loops):
                inner, ranges = self._bound("", loops)
                point = inner._listed(key.elts if isinstance(key, ast.Tuple) else [key])
                point = rf"\left({point}\right)" if isinstance(key, ast.Tuple) else point
                return Piece(
                    rf"\left({point} \mapsto {inner.piece(value).latex} : {', '.join(ranges)}\right)"
                )
            case ast.List() | ast.Tuple():
                return Piece(rf"\left({self._condition(node)}\right)")
            case ast.Starred(inner_list):
                return Piece(self._condition(inner_list))
            case ast.ListComp(element, loops) | ast.GeneratorExp(element, loops):
                inner, ranges = self._bound("", loops)
                return Piece(rf"\left({inner._condition(element)}\right)_{{{', '.join(ranges)}}}")
            case ast.SetComp(_, loops):
                return Piece(rf"\left\{{{', '.join(self._bound('', loops)[1])}\right\}}")
            case ast.Call(ast.Name(name), [ast.GeneratorExp(element, loops) | ast.ListComp(element, loops)]):
                return self._fold(name, element, loops)
            case ast.Call(
                ast.Name("max" | "min" as name),
                ([_, _, *_] as arguments) | [ast.List(arguments) | ast.Tuple(arguments)],
            ):
                return Piece(rf"\{name}\left\{{{self._listed(arguments)}\right\}}", Level.FRACTION)
            case ast.Call(function, arguments, keywords):
                return self._word(function, arguments, {str(k.arg): k.value for k in keywords})
            case ast.Subscript():
                return self._indexed(node)
            case ast.UnaryOp(ast.Not(), operand):
                return Piece(rf"\neg {self._at(operand, Level.APPLIED)}", Level.RELATION)
            case ast.UnaryOp(sign, operand):
                x = self.piece(operand)
                level = Level.SUM if x.level == Level.OPERATOR else Level.SIGNED
                return Piece("+-"[isinstance(sign, ast.USub)] + x.within(Level.OPERATOR), level)
            case ast.BinOp(left, operator, right):
                return self._arithmetic(left, operator, right)
            case ast.BoolOp(connective, parts):
                word = rf" \text{{ {type(connective).__name__.lower()} }} "
                return Piece(word.join(self._at(part, Level.RELATION) for part in parts), Level.CONNECTIVE)
            case ast.Compare(first, [ast.In() | ast.NotIn() as sign], [sort]) if is_sort(sort, self.sorts):
                return Piece(
                    f"{self._at(first, Level.SUM)} {_RELATIONS[type(sign)]} {self._space(sort)}",
                    Level.RELATION,
                )
            case ast.Compare(first, relations, rest):
                signs = _INCLUSIONS if isinstance(_sort(first, self.sorts), Subset) else _RELATIONS
                links = [
                    f"{signs[type(r)]} {self._at(x, Level.SUM)}" for r, x in zip(relations, rest, strict=True)
                ]
                return Piece(" ".join([self._at(first, Level.SUM), *links]), Level.RELATION)
            case ast.IfExp(test, ast.Constant(1) as yes, ast.Constant(0) as no) if (
                not {yes, no} & self.changed
            ):
                return Piece(rf"\mathbf{{1}}\left[{self.piece(test).latex}\right]", Level.FRACTION)
            case ast.IfExp(test, yes, no):
                words = (self._at(yes, Level.SUM), self._at(test, Level.CONNECTIVE), self._at(no, Level.SUM))
                return Piece(r"{} \text{{ if }} {} \text{{ else }} {}".format(*words), Level.BINDER)
            case ast.Lambda(parameters, body):
                names = [canonical(parameter.arg) for parameter in parameters.args]
                inner = replace(self, sorts={**self.sorts, **{name: Element(USUAL[0]) for name in names}})
                point = ", ".join(self.symbols[name] for name in names)
                point = rf"\left({point}\right)" if len(names) > 1 else point
                return Piece(rf"{point} \mapsto {inner.piece(body).latex}", Level.BINDER)
        raise self.source.error(node, "this is not part of the language of claims.")

    def _word(self, head: ast.expr, arguments: Sequence[ast.expr], keywords: Mapping[str, ast.expr]) -> Piece:
        name = head.attr if isinstance(head, ast.Attribute) else canonical(self.source.segment(head))
        owner = self.piece(head.value).latex if isinstance(head, ast.Attribute) else ""
        word, named, ordered = self.words[name], dict(keywords), list(arguments)
        for parameter in word.parameters[len(ordered) :]:
            if parameter not in named:
                break
            ordered.append(named.pop(parameter))
        if word.takes_arguments and not ordered:  # an operator, as an argument of `iterate` or of a `let`
            bare = word.latex[0].removesuffix(" #1") if word.latex else "#1"
            return filled(spelt_out(name) + "#M" if re.search(r"#\d", bare) else bare, [], owner)
        if name == "norm" and len(ordered) == 1 and self._is_matrix(ordered[0]):
            return filled(r"\left\|#1\right\|_F", [self.piece(ordered[0])], owner)
        places = ", ".join(f"#{i + 1}" for i in range(len(ordered)))
        template = word.template(len(ordered)) or rf"{spelt_out(name)}#M\left({places}\right)"
        pieces = [self.piece(argument) for argument in ordered]
        if name == "uniform" and isinstance(over := ordered[0], ast.Call) and len(over.args) < 3:
            loop = ast.comprehension(ast.Name(""), over, [], 0)
            pieces = [Piece(rf"\left\{{n : {self._range('', 'n', loop)}\right\}}")]
        if "given" in named:
            pieces[-1] = Piece(rf"{pieces[-1].latex} \mid {self._condition(named.pop('given'))}")
        piece = filled(template, pieces, owner)
        options = ", ".join(
            f"{spelt_out(key)} = {self._at(value, Level.SUM)}" for key, value in named.items()
        )
        return Piece(rf"{piece.latex}\left[{options}\right]", Level.APPLIED) if named else piece

    def _arithmetic(self, left: ast.expr, operator: ast.operator, right: ast.expr) -> Piece:
        x, y = self.piece(left), self.piece(right)
        match operator:
            case ast.Add() | ast.Sub():
                sign = "+-"[isinstance(operator, ast.Sub)]
                return Piece(f"{x.within(Level.SUM)} {sign} {y.within(Level.OPERATOR)}", Level.SUM)
            case ast.Div():
                return _quotient(x, y)
            case ast.Pow():
                exponent = re.sub(r"^(-?)\\frac\{(-?\w+)\}\{(\w+)\}$", r"\1\2/\3", y.latex)
                exponent = rf"\odot {exponent}" if self._is_matrix(left) else exponent
                return Piece(f"{x.under('^')}^{{{exponent}}}", Level.FRACTION)
            case ast.MatMult() if self._is_row(left):
                return Piece(f"{x.within(Level.OPERATOR)} {y.within(Level.FRACTION)}", Level.OPERATOR)
            case ast.MatMult() if self._rank(left) == 1 and (self._rank(right) or 0) > 1:
                return Piece(rf"{x.under('^')}^\top {y.within(Level.FRACTION)}", Level.OPERATOR)
            case ast.MatMult() if _is_product(left) and (self._rank(left) or 0) > 1:
                return Piece(f"{x.latex} {y.within(Level.FRACTION)}", Level.OPERATOR)
            case ast.MatMult() if (self._rank(left) or 0) > 1:
                return Piece(f"{x.within(Level.PRODUCT)} {y.within(Level.APPLIED)}", Level.OPERATOR)
            case ast.MatMult():
                return Piece(rf"\left\langle {self._listed([left, right])}\right\rangle ")
            case ast.Mult():
                signed, open_ended = x.level == Level.SIGNED, y.level == Level.OPERATOR
                first, second = x.latex if signed else x.within(Level.PRODUCT), y.within(Level.OPERATOR)
                dotted = _is_operator(_sort(left, self.sorts)) or _needs_dot(first, second)
                level = [[Level.PRODUCT, Level.OPERATOR], [Level.SIGNED, Level.SUM]][signed][open_ended]
                if self._is_matrix(left) or self._is_matrix(right):  # Side by side, they would be `@`.
                    if self._rank(left) and self._rank(right):
                        return Piece(rf"{first} \odot {second}", level)
                    dotted |= self._is_matrix(left) and self._rank(right) is None
                return Piece(first + (r" \cdot " if dotted else r"\, ") + second, level)
        raise self.source.error(left, "the operators are + - * / ** and @.")

    def _rank(self, node: ast.expr) -> int | None:
        """A parameter of a `let` has no sort, so a capital stands for a matrix and any other for a vector."""
        guessed = {
            x: 1 + x[0].isupper() for x, sort in self.sorts.items() if sort is None and x not in self.lets
        }
        return rank(node, lambda part: _sort(part, self.sorts), self.lets, guessed)

    def _is_matrix(self, node: ast.expr) -> bool:
        """Whether a product or a power of it would be taken for one of matrices."""
        match node:
            case ast.BinOp(left, operator, right):
                both = all if isinstance(operator, ast.MatMult) else any
                return both(map(self._is_matrix, (left, right)))
            case ast.UnaryOp(_, x) | ast.Attribute(x, "T"):
                return self._is_matrix(x)
            case ast.Name(name) if canonical(name) in self.lets:
                earlier = {key: entry for key, entry in self.lets.items() if key != canonical(name)}
                return replace(self, lets=earlier)._is_matrix(self.lets[canonical(name)][1])
            case ast.Call(ast.Name(name)) if name in MATRICES:
                return True
        sort = _sort(node, self.sorts)
        indices, end = indices_and_end(sort) if sort else ((), None)
        axes = (*indices, *(end.over if isinstance(end, Dist) else ()))
        return len(axes) == 2 and axes != USUAL and REAL not in axes

    def _is_row(self, node: ast.expr) -> bool:
        """Whether it is a vector that is set with its transpose sign already."""
        starts_as_row = isinstance(node, ast.BinOp) and _is_product(node) and self._rank(node.left) == 1
        return (starts_as_row or getattr(node, "attr", "") == "T") and self._rank(node) == 1

    def _indexed(self, node: ast.expr) -> Piece:
        """A member of a Seq gets a subscript, and a function its arguments."""
        indices: list[ast.expr] = []
        while isinstance(node, ast.Subscript) and not (indices and node in self.changed):
            indices[:0] = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
            node = node.value
        piece, sort = self.piece(node), _sort(node, self.sorts)
        axes, end = indices_and_end(sort) if sort else ((), None)

        def is_element(entry: tuple[int, ast.expr]) -> bool:
            place, index = entry
            return (
                axes[place] != REAL
                if place < len(axes)
                else bool(sort) or isinstance(_sort(index, self.sorts), Element)
            )

        for is_point, run in groupby(enumerate(indices), is_element):
            at = [self._at(index, Level.SUM) for _, index in run]
            if not is_point:
                piece = Piece(f"{piece.under('_')}_{{{', '.join(at)}}}")
                continue
            if isinstance(end, Dist) and (conditions := sum(axis != REAL for axis in axes)):
                outcome = at[conditions:] or [r"\cdot"] * (len(at) == conditions)
                at = [r" \mid ".join([*outcome, ", ".join(at[:conditions])])]
            piece = Piece(rf"{piece.within(Level.ATOM)}\left({', '.join(at)}\right)", Level.APPLIED)
        return piece

    def _bound(self, fold: str, loops: Sequence[ast.comprehension]) -> tuple[_Setter, list[str]]:
        """A setter for what stands under some `for` clauses, and the range of each."""
        inner, ranges = self, []
        for loop in loops:
            variable, domain = canonical(self.source.segment(loop.target)), _sort(loop.iter, inner.sorts)
            over = inner._range(fold, self.symbols[variable], loop)
            of = domain.sort if isinstance(domain, Set) else domain.of if isinstance(domain, Subset) else None
            inner = replace(inner, sorts={**inner.sorts, variable: of and Element(of)})
            tests = r" \text{ and } ".join(inner._at(test, Level.RELATION) for test in loop.ifs)
            ranges.append(over + rf" \text{{ with }} {tests}" * bool(tests))
        return inner, ranges

    def _fold(self, name: str, element: ast.expr, loops: Sequence[ast.comprehension]) -> Piece:
        inner, ranges = self._bound(name, loops)
        body = inner.piece(element)
        if name in ("all", "any"):
            quantifier = r"\forall" if name == "all" else r"\exists"
            return Piece(rf"{quantifier} {', '.join(ranges)} : {body.latex}", Level.BINDER)
        if name in ("lim", "converges", "eventually"):
            far = rf"{self.symbols[canonical(self.source.segment(loops[0].target))]} \to \infty"
            if name == "eventually":
                return Piece(rf"{body.latex} \text{{ eventually as }} {far}", Level.BINDER)
            limit = rf"\lim_{{{far}}} {body.within(Level.OPERATOR)}"
            return (
                Piece(limit, Level.OPERATOR)
                if name == "lim"
                else Piece(rf"{limit} \text{{ exists}}", Level.RELATION)
            )
        sign = rf"\operatorname{{{name}}}" if name.startswith("arg") else rf"\{name}"
        signs = " ".join(rf"{sign}_{{{over}}}" for over in ranges)
        return Piece(f"{signs} {body.within(Level.OPERATOR)}", Level.OPERATOR)

    def _space(self, node: ast.expr) -> str:
        sets = {
            name: sort.sort for name, sort in {**_BUILT_IN, **self.sorts}.items() if isinstance(sort, Set)
        }
        # A set that is a parameter of a `let` is known by its name alone.
        sets |= {name: Sort(name) for name, sort in self.sorts.items() if sort is None}
        return space(sorts.parse(self.source.segment(node), sets, ""), self.symbols)

    def _range(self, fold: str, x: str, loop: ast.comprehension) -> str:
        """What follows a quantifier, or stands under a sum. For a sum it may close that and open the top."""
        if is_sort(loop.iter, self.sorts):
            if fold == "sum" and not loop.ifs and self.source.segment(loop.iter) == "Nat":
                return rf"{x} = 0}}^{{\infty"
            return rf"{x} \in {self._space(loop.iter)}"
        is_range = isinstance(loop.iter, ast.Call) and self.source.segment(loop.iter.func) == "range"
        if not (isinstance(loop.iter, ast.Call) and is_range) or len(loop.iter.args) > 2:
            return rf"{x} \in {self._at(loop.iter, Level.SUM)}"
        *first, end = loop.iter.args
        start = self._at(first[0], Level.SUM) if first else "0"
        match end:
            case ast.BinOp(last, ast.Add(), ast.Constant(1)):
                top, bound = self._at(last, Level.SUM), rf"\le {self._at(last, Level.SUM)}"
            case _:
                top, bound = f"{self._at(end, Level.SUM)} - 1", f"< {self._at(end, Level.SUM)}"
        return (
            f"{x} = {start}}}^{{{top}"
            if fold in ("sum", "prod") and not loop.ifs
            else rf"{start} \le {x} {bound}"
        )


def _number(typed: str) -> Piece:
    digits, _, exponent = typed.replace("_", "").lower().partition("e")
    if not exponent:
        return Piece(digits)
    power = f"10^{{{int(exponent)}}}"
    return Piece(power, Level.FRACTION) if digits == "1" else Piece(rf"{digits} \cdot {power}", Level.PRODUCT)


def _quotient(x: Piece, y: Piece) -> Piece:
    """A sign goes before the fraction, and a numerator with a fraction of its own goes after it."""
    if r"\frac" in x.latex:
        first, second = rf"\frac{{1}}{{{y.latex}}}", x.within(Level.OPERATOR)
        level = Level.OPERATOR if x.level == Level.OPERATOR else Level.PRODUCT
        return Piece(first + (r" \cdot " if _needs_dot(first, second) else r"\, ") + second, level)
    if x.level == Level.SIGNED and x.latex.startswith("-"):
        return Piece(rf"-\frac{{{x.latex[1:]}}}{{{y.latex}}}", Level.SIGNED)
    return Piece(rf"\frac{{{x.latex}}}{{{y.latex}}}", Level.FRACTION)


def _needs_dot(first: str, second: str) -> bool:
    """Whether two factors side by side would read as a number, a word, or a function and its argument."""
    first, second = (re.sub(r"\\changed\{", "", factor) for factor in (first, second))
    if re.match(r"[\d.]|\\mathrm|\\mathbf", second) or re.search(r"(?<!_\{)\\mathrm\{[^{}]*\}+$", first):
        return True
    is_number = re.search(r"(?:^|[\s-])[\d.]+\}?$", first)
    if second.startswith(r"\frac"):
        return bool(is_number or first.endswith("}"))
    return second.startswith(r"\left(") and not (
        is_number or re.search(r"\\gamma$|\\right\)$|^\\frac", first)
    )
