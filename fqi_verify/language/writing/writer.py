"""Writing a term: by a phrase that denotes it, by the word for its definition, or else by its operations."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, count

from fqi_verify.errors import InputError
from fqi_verify.inspection import head_of, matched
from fqi_verify.kernel import (
    AND,
    BOOL,
    IMPLIES,
    INVERSE,
    MUL,
    NAT,
    NOT,
    REAL,
    TRUE,
    App,
    Defined,
    KernelError,
    Num,
    Primitive,
    Sort,
    Term,
    Var,
    abstract,
    bind,
    conjunction,
    function,
    normal,
    operands,
    substitute,
    temporary,
)
from fqi_verify.language.claim import Claim
from fqi_verify.language.denoting.experiment import MASS, OUTCOME
from fqi_verify.language.denoting.values import Domain, Item, Truth, Value
from fqi_verify.language.kinds import is_private
from fqi_verify.language.meanings import analysis
from fqi_verify.language.meanings import definitions as defs
from fqi_verify.language.meanings.symbols import is_symbol, position
from fqi_verify.language.prelude import entries
from fqi_verify.language.source import Source
from fqi_verify.language.steps import lines, nested
from fqi_verify.language.translation import names_of
from fqi_verify.language.writing import syntax
from fqi_verify.language.writing.phrases import Phrase, Phrases, words_of
from fqi_verify.language.writing.syntax import call

MAX_WORK = 1500  # parts of terms that one writer looks at. The rest is left out.

# The definitions whose word has another name.
_WORDS = {
    "expect": "E",
    "variance": "Var",
    "larger": "max",
    "smaller": "min",
    "largest": "max",
    "smallest": "min",
    "euclidean_norm": "norm",
    "weighted_norm": "norm",
}
# Each relation, and the same with its sides swapped.
_RELATIONS = {
    "le": (ast.LtE, ast.GtE),
    "lt": (ast.Lt, ast.Gt),
    "eq": (ast.Eq, ast.Eq),
}


def _choices(table: Term) -> Iterator[Term]:
    """The function to a set that extends to this table of point masses, if there is one."""
    if len(table.sort.axes) == 2 and table.sort.result == REAL:
        x, y, f = *map(temporary, table.sort.axes), temporary(function(*table.sort.axes))
        if y.sort.is_finite and (values := matched(defs.point(f(x))(y), table(x, y), frozenset([f]))):
            yield from (g for g in values.values() if y not in g.free)


class Writer:
    """Writes terms about the `variables` of a claim. Only `denotes` shows that a text is right."""

    def __init__(self, claim: Claim, variables: Sequence[Var]) -> None:
        reader = names_of(claim)
        known = {*reader.scope, *reader.model.variables}
        others: dict[str, Item] = {x.name: Value(x) for x in variables if x.name not in known}
        sets = (X for x in variables for X in (*x.sort.axes, x.sort.result) if X.is_finite)
        others |= {X.name: Domain(X, Value) for X in sets if X not in reader.sets().values()}
        self._reader = replace(reader, scope={**others, **reader.scope})
        inner = (line for step in nested(claim.steps) for line in lines(step.steps))
        self._own = Phrases(self._reader)
        self._own.add_texts([*reader.scope, claim.show, *claim.assume, *claim.lines, *inner])
        naturals = "".join(f" for {name} in Nat" for name, sort in claim.given.items() if sort == "Nat")
        self._own.add_texts([f"all(({claim.show}){naturals})"] * bool(naturals))  # at any other numbers
        self._bound: dict[Term, ast.Name] = {}
        self._boolean = {x.term for x in reader.scope.values() if isinstance(x, Value) and x.is_boolean}
        # A constant is written by its name, unless its value may stand for something else.
        typed = {
            "0",
            "1",
            "2",
            *re.findall(r"[\d.]+", " ".join([claim.show, *claim.assume, *claim.let.values()])),
        }
        named = ((reader.named(name), name) for name, text in claim.constants.items() if text not in typed)
        self._constants = {x.term: name for x, name in named if isinstance(x, Value)}
        self._work = count()
        self._hints: dict[Term, str] = {}
        self._written: dict[Term, ast.expr] = {}

    def text(self, t: Term) -> str:
        return syntax.text(self._write(t))

    def denotes(self, text: str, t: Term) -> bool:
        """Whether the text is read as a term with the normal form of `t`."""
        with suppress(InputError, KernelError):
            item = self._read(text)
            found = item.plain if isinstance(item, Truth) else item.terms[0]
            found = bind("forall", found.free - t.free & {OUTCOME}, found) if found.sort == BOOL else found
            return found is t or normal(found) is normal(t)
        return False

    def _read(self, text: str) -> Item:
        bound = {name.id: Value(x, is_boolean=x in self._boolean) for x, name in self._bound.items()}
        source = Source(text)
        return replace(self._reader, source=source, scope={**self._reader.scope, **bound}).read(source.tree)

    def holds(self, text: str) -> Term:
        """That a formula is defined and true."""
        source = Source(text)
        return replace(self._reader, source=source).truth(source.tree).holds

    def _write(self, t: Term) -> ast.expr:
        if t not in self._written:
            if next(self._work) > MAX_WORK:
                return ast.Constant(...)
            self._written[t] = self._function(t) if t.sort.parts else self._entry(t)
        return self._written[t]

    def _entry(self, t: Term) -> ast.expr:
        """A number, an element or a statement."""
        if isinstance(t, Num):
            return ast.Name(self._constants[t]) if t in self._constants else syntax.number(t.value)
        head, arguments = head_of(t), t.args if isinstance(t, App) else ()
        for split in range(len(arguments) + 1):
            if bound := self._bound.get(head(*arguments[:split])):
                return self._indexed(bound, arguments[split:])
        fitting = list(self._own.fitting(t))
        if not (fitting or arguments[:1] == (MASS,)):  # The law of the draws has no name.
            if (product := self._product(t)) is not None:
                return product
            fitting = list(words_of(self._reader).fitting(t))
        if not fitting and self._reader.minimises and t.sort == REAL:  # A cost is minus a value.
            opposite = chain(self._own.fitting(-t), words_of(self._reader).fitting(-t))
            if isinstance(head, Var | Defined) and (found := next(opposite, None)):
                return syntax.negated(self._said(*found))
        if fitting:
            return min((self._said(*each) for each in fitting), key=lambda node: len(syntax.text(node)))
        if (sort := self._sort_said(t)) is not None:
            return ast.Compare(self._write(arguments[0]), [ast.In()], [ast.Name(sort)])
        if isinstance(head, Defined):
            return self._defined(t, head, arguments)
        if isinstance(head, Primitive) and (node := self._primitive(t, head, arguments)):
            return node
        name = str(getattr(head, "name", "")).removeprefix("@")
        if isinstance(head, Var) and not is_symbol(head):
            return self._indexed(ast.Name(name), arguments)
        return call(name, *map(self._write, arguments))

    def _product(self, t: Term) -> ast.expr | None:
        """A mean whose weights are no distribution is a product, of which `t` may be an entry."""
        x, y = defs.expect.match(t) or (t, t)
        if len(x.sort.axes) != 1 or self._is_distribution(x):
            return None
        points, inner = (
            [i for i in self._bound if isinstance(i, Var) and i.sort.is_finite],
            temporary(x.sort.axes[0]),
        )

        def entry(row: list[Var], column: list[Var]) -> ast.expr:
            left, right = abstract(row, x), abstract([inner, *column], y(inner))
            return self._indexed(
                ast.BinOp(self._write(left), ast.MatMult(), self._write(right)), row + column
            )

        row, column = ([i for i in points if i in own][-1:] for own in (x.free - y.free, y.free - x.free))
        return min([entry(row, column), entry([], [])], key=lambda node: syntax.text(node).count("{"))

    def _is_distribution(self, x: Term) -> bool:
        with suppress(InputError, KernelError):
            return bool(getattr(self._read(syntax.text(self._write(x))), "mass_axes", 0))
        return False

    def _indexed(self, base: ast.expr, at: Sequence[Term]) -> ast.expr:
        return syntax.indexed(base, [(x, self._write(x)) for x in at])

    def _said(self, phrase: Phrase, values: dict[Var, Term]) -> ast.expr:
        def filled(holes: dict[str, ast.expr]) -> ast.expr:
            node = syntax.filled(phrase.source, phrase.node, holes)
            return self._indexed(node, [values[x] for x in phrase.point])

        holes, choices = {}, dict[str, ast.expr]()
        for name, hole in phrase.holes.items():
            value = substitute(hole, values)
            self._hints.setdefault(value, name)
            repeated = defs.repeated.match(value) or ()
            holes[name] = self._write(repeated[0] if len(repeated) == 1 else value)
            choices.update((name, self._write(f)) for f in _choices(value))
        if choices and self.denotes(
            syntax.text(node := filled(holes | choices)), substitute(phrase.term, values)
        ):
            return node
        return filled(holes)

    def _sort_said(self, t: Term) -> str | None:
        """The sort, if `t` says that its one argument is of a sort."""
        if not (isinstance(t, App) and len(t.args) == 1):
            return None
        if defs.is_distribution.match(t):
            return f"Dist[{', '.join(map(self._sort, t.args[0].sort.axes))}]"
        if defs.is_boolean.match(t):
            self._boolean.add(t.args[0])
            if not t.args[0].sort.axes:
                return "Bool"
            *indices, last = map(self._sort, t.args[0].sort.axes)
            return f"({', '.join(indices)} -> Subset[{last}])" if indices else f"Subset[{last}]"
        name = getattr(t.head, "name", "")
        listed = (text for text, entry in entries("sort").items() if entry.get("holds") == name)
        return "Nat" if t.head is NAT else next((f"({x})" if "->" in x else x for x in listed), None)

    def _sort(self, X: Sort) -> str:
        if not X.parts:
            return next((name for name, Y in self._reader.sets().items() if X == Y), X.name)
        domain, rest = X.parts[0], self._sort(X.parts[1])
        return f"Seq[{rest}]" if domain == REAL else f"({self._sort(domain)} -> {rest})"

    def _defined(self, t: Term, head: Defined, arguments: Sequence[Term]) -> ast.expr:
        if head.name == "always":
            return self._fold("all", arguments[0], ast.Name("Nat"))
        if head.name == "eventually":  # The word also says that its formula is defined.
            node = self._fold(head.name, arguments[0], ast.Name("Nat"))
            if self.denotes(syntax.text(node), t):
                return node
        if head.name == "all_below":
            return self._fold("all", arguments[1], call("range", self._write(arguments[0])))
        if head.name == "is_member":
            return ast.Compare(self._write(arguments[1]), [ast.In()], [self._write(arguments[0])])
        if head.name == "tends_to" and len(arguments) == 2 and arguments[1] is analysis.limit(arguments[0]):
            return self._fold("converges", arguments[0], ast.Name("Nat"))
        if head.name == "expect" and arguments[:1] == (MASS,):
            body = self._write(arguments[1](OUTCOME))
            match body:
                case ast.Call(ast.Name("indicator"), [event]):
                    return call("Pr", event)
            return call("E", body)
        word = _WORDS.get(head.name, head.name)
        if word in self._reader.vocabulary and head.name in defs.DEFINITIONS:
            arity = defs.DEFINITIONS[head.name].arity
            listed = [x for x in arguments[:arity] if not (isinstance(x, Var) and is_symbol(x))]
            node = self._indexed(call(word, *map(self._write, listed)), arguments[arity:])
            if self.denotes(syntax.text(node), t):
                return node
        return self._write(head.body(*arguments))

    def _primitive(self, t: Term, head: Primitive, arguments: Sequence[Term]) -> ast.expr | None:
        write = self._write
        match head.name, arguments:
            case "true" | "false", _:
                return ast.Constant(t is TRUE)
            case "add" | "mul", _ if not t.free and isinstance(value := normal(t), Num):
                return syntax.number(value.value)
            case "mul", (Num(1), x) | (x, Num(1)):
                return write(x)
            case "mul", (Num(0), _) | (_, Num(0)):
                return ast.Constant(0)
            case "add", (Num(0), x) | (x, Num(0)):
                return write(x)
            case "add", (x, App(first, (Num(sign), y))) if first is MUL and sign == -1:
                return syntax.added(write(x), syntax.negated(write(y)))
            case "add", (x, Num(value)) if value < 0:
                return ast.BinOp(write(x), ast.Sub(), syntax.number(-value))
            case "add", (x, y):
                return syntax.added(write(x), write(y))
            case "mul", (Num(sign), y) if sign == -1:
                return syntax.negated(write(y))
            case "mul", (x, App(first, (y,))) if first is INVERSE:
                return ast.BinOp(write(x), ast.Div(), write(y))
            case "mul" | "power" as name, (x, y):
                return ast.BinOp(write(x), ast.Mult() if name == "mul" else ast.Pow(), write(y))
            case "inverse", (x,):
                return ast.BinOp(ast.Constant(1), ast.Div(), write(x))
            case "lt", (Num(zero), App(table, _) as entry) if not zero and table in self._boolean:
                return write(entry)
            case "le" | "lt" | "eq" as name, (x, y):
                if all(isinstance(z, App) and z.head is position(z.args[0].sort) for z in (x, y)):
                    x, y = (z.args[0] for z in (x, y) if isinstance(z, App))
                swapped = isinstance(x, Num) and not isinstance(y, Num)
                x, y = (y, x) if swapped else (x, y)
                return ast.Compare(write(x), [_RELATIONS[name][swapped]()], [write(y)])
            case "not", (App(Primitive("eq"), (x, y)),):
                return ast.Compare(write(x), [ast.NotEq()], [write(y)])
            case "not", (p,):
                return self._for_some(p) or ast.UnaryOp(ast.Not(), write(p))
            case "and" | "or" as name, _:
                return ast.BoolOp(ast.And() if name == "and" else ast.Or(), [*map(write, operands(head, t))])
            case "ite", (p, x, y):
                is_plain = (x, y) == (Num(1), Num(0))
                return call("indicator", write(p)) if is_plain else call("where", *map(write, arguments))
            case "sum", _ if t is defs.size(head.over):
                return call("len", self._domain(temporary(head.over))[1])
            case "max", (f,) if self._is_outcome(x := temporary(head.over)):
                return call("max", write(f(x)))
            case "sum" | "max" | "argmax" as name, (f,):
                return self._fold(name, f)
            case "range_sum", (n, f):
                return self._fold("sum", f, call("range", write(n)))
            case "forall", (p,):
                return self._for_all(t, p)
        return None

    def _for_all(self, t: Term, p: Term) -> ast.expr:
        point, body = list[Var](), t
        while isinstance(body, App) and isinstance(body.head, Primitive) and body.head.name == "forall":
            point.append(temporary(body.head.over))
            body = body.args[0](point[-1])
        if point[0].sort == OUTCOME.sort:  # An outcome has no name.
            return self._write(p(OUTCOME))
        if self._is_outcome(point[0]):
            return self._write(p(point[0]))
        match p(x := point[0]):
            case App(Primitive("implies"), (App(_, (_, App(Primitive("lt"), (_, n)))) as guard, rest)):
                if x.sort == REAL and guard is NAT(x) & (x < n) and x not in n.free:
                    return self._write(defs.all_below(n, abstract([x], rest)))
        return self._whole(t, point, body) or self._fold("all", p)

    def _for_some(self, denied: Term) -> ast.expr | None:
        match denied:
            case App(Primitive("forall"), (p,)):
                over: ast.expr | None = None
            case App(Defined("always"), (p,)):
                over = ast.Name("Nat")
            case App(Defined("all_below"), (n, p)):
                over = call("range", self._write(n))
            case _:
                return None
        body = p(x := temporary(p.sort.parts[0]))
        is_denial = isinstance(body, App) and body.head is NOT and x.sort != OUTCOME.sort
        return (
            self._fold("any", abstract([x], body.args[0]), over)
            if isinstance(body, App) and is_denial
            else None
        )

    def _function(self, f: Term) -> ast.expr:
        if name := self._bound.get(f):
            return name
        if is_private(f.sort.axes[0]):
            return self._domain(temporary(f.sort.axes[0]))[1]
        point = [temporary(axis) for axis in f.sort.axes]
        if node := self._whole(f, point, f(*point)):
            return node
        if len(point) == 2 and (
            node := self._whole(abstract(point[::-1], f(*point)), point[::-1], f(*point))
        ):
            return ast.Attribute(node, "T")
        over = ast.Name("Nat") if point[0].sort == REAL else None
        body, loop = self._binding(f, over, self._write)
        return ast.DictComp(loop.target, body, [loop])

    def _whole(self, t: Term, point: Sequence[Var], here: Term) -> ast.expr | None:
        """In terms of whole functions, if it can be."""
        names = {x: ast.Name(f"bound{len(self._bound) + i}_") for i, x in enumerate(point)}
        self._bound.update(names.items())
        node = syntax.without_point(self._write(here), point)
        for x in point:
            del self._bound[x]
        return (
            None if syntax.mentions(node, names.values()) or not self.denotes(syntax.text(node), t) else node
        )

    def _is_outcome(self, x: Var) -> bool:
        return is_private(x.sort) and self._domain(x)[0] is x

    def _domain(self, x: Var) -> tuple[Term, ast.expr]:
        """What a generator calls its element, and what it runs over."""
        for name, entry in self._reader.scope.items():
            if isinstance(entry, Value) and entry.is_class and entry.axes[0] == x.sort:
                return entry.term(x), ast.Name(name)
        return x, ast.Name(self._sort(x.sort))

    def _fold(self, name: str, f: Term, over: ast.expr | None = None) -> ast.expr:
        tests: list[ast.expr] = []
        narrower: list[str] = []

        def is_narrowed(test: Term) -> bool:
            is_about = isinstance(test, App) and test.args == (next(reversed(self._bound)),)
            if sort := self._sort_said(test) if is_about and not (over or narrower) else None:
                narrower.append(sort)
            return bool(sort)

        def body(t: Term) -> ast.expr:
            if name == "any" and is_narrowed((parts := operands(AND, t))[0]):
                t = conjunction(parts[1:])
            while name == "all" and isinstance(t, App) and t.head is IMPLIES and not tests:
                test, t = t.args
                if not is_narrowed(test):
                    tests.append(self._write(test))
            return self._write(t)

        element, loop = self._binding(f, over, body, tests)
        loop.iter = ast.Name(narrower[0]) if narrower else loop.iter
        match element:
            case ast.Call(ast.Name(inner), [ast.GeneratorExp(innermost, loops)]) if (
                inner == name and name not in ("argmax", "eventually")
            ):
                return call(name, ast.GeneratorExp(innermost, [loop, *loops]))
        return call(name, ast.GeneratorExp(element, [loop]))

    def _binding(
        self,
        f: Term,
        over: ast.expr | None,
        write: Callable[[Term], ast.expr],
        tests: Sequence[ast.expr] = (),
    ) -> tuple[ast.expr, ast.comprehension]:
        """The body of a function, and the loop that binds its variable by a name that captures nothing."""
        element, domain = self._domain(x := temporary(f.sort.parts[0]))
        name = self._bound[element] = ast.Name(f"bound{len(self._bound)}_")
        body = write(f(x))
        del self._bound[element]
        parts = (part for node in (body, *tests) for part in ast.walk(node))
        taken = {getattr(part, "id", getattr(part, "arg", "")) for part in parts}
        taken |= {*self._reader.scope, *self._reader.vocabulary}
        name.id = next(each for each in self._names(element) if each not in taken)
        return body, ast.comprehension(name, over or domain, list(tests), 0)

    def _names(self, x: Term) -> Iterator[str]:
        initial = x.sort.name[0].lower() if x.sort.is_finite else ""
        letters = "fg" if x.sort.parts else "ijk" if x.sort == REAL else initial if initial.isalpha() else "x"
        numbered = (f"{letter}{n if n > 1 else ''}" for n in count(1) for letter in letters)
        return chain([self._hints[x]] if x in self._hints else [], numbered)
