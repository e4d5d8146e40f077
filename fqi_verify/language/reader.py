"""From the syntax of a formula to what it denotes."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from itertools import count, pairwise

from fqi_verify.errors import InputError, suggestion
from fqi_verify.files import parse_number
from fqi_verify.inspection import size_of
from fqi_verify.kernel import BOOL, FALSE, REAL, TRUE, Sort, Term, Var
from fqi_verify.language import sorts
from fqi_verify.language.denoting import costs, generators, lambdas, operators
from fqi_verify.language.denoting.abbreviations import Abbreviation, Scope, resolved, unknown_name
from fqi_verify.language.denoting.chance import Chances
from fqi_verify.language.denoting.values import (
    Axes,
    Bundle,
    Domain,
    Item,
    Refusal,
    Truth,
    Value,
    as_truth,
    as_value,
    both,
    connected,
    describe,
    pointwise,
    spread,
    truth_of,
    where_positive,
)
from fqi_verify.language.denoting.words import Argument, Call, Word, takes
from fqi_verify.language.editions import Edition
from fqi_verify.language.kinds import Variable
from fqi_verify.language.meanings import definitions as defs
from fqi_verify.language.models import Model
from fqi_verify.language.prelude import BOUND, entries, message
from fqi_verify.language.shapes import SETS, USUAL
from fqi_verify.language.source import Source, canonical
from fqi_verify.language.vocabulary import WORDS, vocabulary

MAX_HEIGHT, MAX_SIZE, MAX_BOUND_VARIABLES = 300, 100_000, 16
MAX_CALLS = 20_000  # of a `let` with parameters, in one claim

_USED_IN = "\nIt is used in "
_UNSUPPORTED: Mapping[type[ast.AST], str] = {
    ast.GeneratorExp: "a generator belongs directly inside sum, max, min, all or any.",
    ast.Tuple: "a comma cannot stand here. Write a decimal with a point, and join statements with `and`.",
    ast.Slice: "slices are not supported. Write a lambda.",
}


@dataclass(slots=True)
class _Blame:
    """Within it, a refusal gets the place of the node. In the prelude, that is the word which was typed."""

    reader: Reader
    node: ast.expr

    def __enter__(self) -> None:
        pass

    def __exit__(self, _kind: object, error: BaseException | None, _trace: object) -> None:
        if isinstance(error, Refusal) and not self.reader.in_prelude:
            raise self.reader.source.error(self.node, str(error)) from None


@dataclass
class Reader:
    source: Source
    scope: Scope
    bound: Term
    model: Model
    minimises: bool = False
    parts: Mapping[str, Term] = field(default_factory=dict)  # see Call
    in_prelude: bool = False
    in_library: bool = False  # whose claims see the prelude's own words too
    declared: frozenset[str] = frozenset()  # the names of `scope` that nothing binds
    edition: Edition = field(default_factory=Edition)
    inside: str = ""  # "Pr", "E" or "mean" where the outcome of a random variable is held fixed
    depth: int = 0  # of bound variables
    chances: Chances = field(default_factory=Chances)
    uses: set[str] = field(default_factory=set)  # "model", its extras and "quantifier", once one is met
    calls: Iterator[int] = field(default_factory=count)
    marks: dict[Var, Variable] | None = None  # see `translation.marked`
    pieces: list[tuple[Reader, ast.expr, Item]] | None = None  # collects what is read, for the writer

    @property
    def vocabulary(self) -> Mapping[str, Word]:
        return vocabulary(self.model.name, in_prelude=self.in_prelude or self.in_library)

    def blaming(self, node: ast.expr) -> _Blame:
        return _Blame(self, node)

    def doubt(self, cause: str, guess: str) -> None:
        """Refuse what could mean two things. `guess` says which of them the first edition took."""
        if not self.edition.guesses(guess):
            raise Refusal(cause)

    def needed(self, weights: Value, g: Value) -> Term:
        """The condition under which g has a mean."""
        weak, strong = where_positive(weights, g), g.usable()
        guess = "a mean needs its function defined at every point, even one of probability 0"
        return strong if weak is strong or self.edition.guesses(guess) else weak

    def named(self, name: str) -> Item:
        """What one of the claim's own names stands for."""
        entry = self.scope[canonical(name)]
        return next(iter(entry.read.values())) if isinstance(entry, Abbreviation) else entry

    def sets(self) -> dict[str, Sort]:
        """The sets that a sort may name here."""
        found = {}
        for name in (*SETS, *self.scope):
            _, node, scope = resolved(self.source, ast.Name(name), self.scope)
            meant = canonical(node.id) if isinstance(node, ast.Name) else ""
            if isinstance(item := scope.get(meant), Domain):
                found[name] = item.sort
            elif meant not in scope and meant in SETS:
                found[name] = SETS[meant]
        return found

    def written(self, node: ast.expr) -> tuple[Reader, ast.expr]:
        """A reader at what is written for `node`, which may be the name of a `let` or of an argument."""
        source, node, scope = resolved(self.source, node, self.scope)
        if source is self.source and scope is self.scope:
            return self, node
        return replace(
            self, source=source, scope=scope, in_prelude=self.in_prelude and source is self.source
        ), node

    def operator(self, node: ast.expr, arity: int) -> tuple[Reader, Sequence[str], ast.expr] | None:
        """For a lambda or a `let` with so many parameters: a reader for its body, those, and the body."""
        if isinstance(node, ast.Lambda) and len(names := lambdas.parameters(self.source, node)) == arity:
            return self, names, node.body
        if (entry := self._callable(node)) and len(entry.parameters) == arity:
            return replace(self, source=entry.source, scope=entry.scope), entry.parameters, entry.node
        return None

    def read(self, node: ast.expr) -> Item:
        with self.blaming(node):
            item = self._read(node)
            # What `mean` averages may use both one draw and the sample that it is drawn in.
            (self.chances.sources if self.inside == "mean" else self.chances.of)(item)
            if any(t.height > MAX_HEIGHT or size_of(t) > MAX_SIZE for t in item.terms):
                raise Refusal(
                    f"in full, this is past the limit of {MAX_HEIGHT} levels or {MAX_SIZE:,} symbols."
                )
            if self.pieces is not None and not self.in_prelude:
                self.pieces.append((self, node, item))
            return item

    def value(self, node: ast.expr) -> Value:
        with self.blaming(node):
            return as_value(self.read(node))

    def truth(self, node: ast.expr) -> Truth:
        with self.blaming(node):
            return as_truth(self.read(node))

    def test(self, node: ast.expr) -> Truth:
        """The condition of an `if`."""
        truth = replace(self, inside=self.inside or "E").truth(node)
        if not self.inside and (chance := self.chances.of(truth)) and not chance.is_drawn:
            cause = "this could mean for one outcome or for all. Move it inside E, Var or Pr."
            raise self.source.error(node, cause)
        return truth

    def binding(self, name: str, value: Item) -> Reader:
        if self.depth == MAX_BOUND_VARIABLES:
            raise Refusal(f"more than {MAX_BOUND_VARIABLES} variables are bound here at once.")
        return replace(self, scope={**self.scope, canonical(name): value}, depth=self.depth + 1)

    def word(self, node: ast.expr) -> tuple[Word, Call, Term] | None:
        """The built-in that `node` names, a call of it, and the condition that its model is defined."""
        match node:
            case ast.Name(name) if canonical(name) not in self.scope:
                if canonical(name) in self.vocabulary:
                    return self.vocabulary[canonical(name)], Call(self, self.parts), TRUE
                if others := [w.model for w in WORDS if w.name == canonical(name) and w.meaning]:
                    cause = message("of_another_model", name=name, model=others[0])
                    raise self.source.error(node, cause)
                raise self.source.error(node, unknown_name(name, [*self.vocabulary, *self.scope]))
            case ast.Attribute(owner, name):
                known = [entry.name for entry in self.vocabulary.values() if entry.per_model]
                if name not in known:
                    advice = suggestion(name, known) or f" An {sorts.MODEL} has {', '.join(known)}."
                    raise self.source.error(node, f"unknown attribute {name!r}.{advice}")
                other = self.read(owner)
                if not (isinstance(other, Bundle) and sorts.is_model(other.kind) and not other.depth):
                    raise self.source.error(
                        owner, f"this is {describe(other)}, but only an {sorts.MODEL} has .{name}."
                    )
                parts = dict(zip(dict(other.kind.fields), other.parts, strict=True))
                return self.vocabulary[name], Call(self, parts), other.defined
        return None

    def function(self, node: ast.Lambda, axes: Axes) -> Value:
        """A lambda, whose parameters run over the first of `axes`."""
        names = lambdas.parameters(self.source, node)
        if not 0 < len(names) <= len(axes):
            usual = entries("lambda")["takes"] if axes == USUAL else ", ".join(map(str, axes))
            raise Refusal(f"here a lambda takes {usual}. For other sets, write {{x: y for x in X}}.")
        for name, axis in zip(names, axes, strict=False):
            if (meant := lambdas.suggested_set(node, name, self.sets())) not in (
                None,
                axis,
            ) and axis in USUAL:
                self.doubt(
                    f"{name} would run over {axis} here, but is named for {meant}. Write a generator with "
                    f"`for {name} in {meant}`, or keep the lambda and name it {str(axis).lower()}.",
                    f"the {name} of `lambda {', '.join(names)}` runs over {axis}",
                )

        def body(*point: Var) -> Value:
            reader = reduce(
                lambda r, pair: r.binding(pair[0], Value(pair[1])), zip(names, point, strict=True), self
            )
            value = reader.value(node.body)
            if value.term.sort != REAL:
                raise self.source.error(node.body, f"this is {describe(value)}, but a lambda gives a number.")
            for x in point:
                self.chances.check_unbound(value, x)
            return value

        return spread(axes[: len(names)], body)

    def _read(self, node: ast.expr) -> Item:
        match node:
            case ast.Constant(bool(value)):
                return Truth.of(TRUE if value else FALSE)
            case ast.Constant(int() | float()):
                if re.match(r"0\d", typed := self.source.segment(node)):
                    cause = "a comma separates arguments. Write a thousand as 1000, and zero as 0."
                    self.doubt(cause, f"{typed} is a number of its own")
                try:
                    return operators.literal(parse_number(self.source.segment(node).replace("_", "")))
                except ValueError as error:
                    raise Refusal(f"{error}.") from None
            case ast.Attribute(owner, "T") if isinstance(matrix := self.read(owner), Value):
                return operators.transpose(matrix, before_product=False)
            case ast.Name() | ast.Attribute():
                return self._name(node)
            case ast.Call():
                return self._call(node)
            case ast.Subscript(base, indices):
                nodes = indices.elts if isinstance(indices, ast.Tuple) and indices.elts else [indices]
                return reduce(self._index, nodes, self.read(base))
            case ast.UnaryOp(ast.Not(), operand):
                return self._connected(Truth.negation, self.truth(operand))
            case ast.UnaryOp(ast.USub(), operand):
                return pointwise(operators.negate, self.value(operand))
            case ast.UnaryOp(ast.UAdd(), operand):
                return pointwise(lambda x: x, self.value(operand))
            case ast.BinOp(ast.Attribute(owner, "T"), ast.MatMult(), right):
                row = operators.transpose(self.value(owner), before_product=True)
                return operators.contract(row, self.value(right), self.needed)
            case ast.BinOp(left, ast.MatMult(), right):
                return operators.contract(self.value(left), self.value(right), self.needed)
            case ast.BinOp(left, operator, right) if type(operator) in operators.ARITHMETIC:
                if starred := self.source.starred(left, right):
                    self.doubt(
                        f"{starred}* could be an optimum or a product. Write {starred}_star, or "
                        f"{starred} * (-x).",
                        f"{starred}* is {starred} times what follows",
                    )
                return pointwise(operators.ARITHMETIC[type(operator)], self.value(left), self.value(right))
            case ast.BinOp(_, ast.RShift()):
                raise Refusal("write an implication as implies(p, q), and an inequality with <= or >=.")
            case ast.BinOp():
                raise Refusal("the operators are + - * / ** and @.")
            case ast.BoolOp(operator, parts):
                if isinstance(operator, ast.And):
                    return reduce(partial(connected, Truth.and_then), map(self.truth, parts))
                return reduce(partial(self._connected, Truth.or_else), map(self.truth, parts))
            case ast.Compare(first, [ast.In() | ast.NotIn() as sign], [sort]) if generators.is_sort(
                sort, self.scope
            ):
                truth = self._on_support(generators.membership(self, first, sort))
                return truth if isinstance(sign, ast.In) else truth.negation()
            case ast.Compare(first, relations, rest):
                if any(all(isinstance(r, ast.NotEq) for r in two) for two in pairwise(relations)):
                    self.doubt(
                        "x != y != z may or may not say that x != z. Write `x != y and y != z`, and add "
                        "`and x != z` if you mean it.",
                        "x != y != z says nothing of x and z",
                    )
                sides = pairwise(map(self.read, [first, *rest]))
                return reduce(partial(connected, Truth.and_then), map(self._compare, relations, sides))
            case ast.IfExp(test, yes, no):
                if (condition := self.test(test)).compared:
                    with self.blaming(test):
                        self.doubt(
                            "this compares functions, so the choice could be made at each point or once for "
                            "all. Write where(c, x, y) for the first, or `x if all(c) else y`.",
                            "`x if c else y` chooses once: x if c holds at every point",
                        )
                return self._choose(condition, self.read(yes), self.read(no))
            case ast.Lambda():
                return self.function(node, USUAL)
            case ast.DictComp():
                return generators.function(self, node)
            case ast.SetComp():
                return generators.subset(self, node)
        raise Refusal(_UNSUPPORTED.get(type(node), "this is not part of the language of claims."))

    def _name(self, node: ast.Name | ast.Attribute) -> Item:
        if found := self.word(node):
            if found[0].takes_arguments:
                starred = f" The optimal one is {found[0].name}_star." * (
                    f"{found[0].name}_star" in self.vocabulary
                )
                raise Refusal(f"{found[0].name} needs arguments, as in {found[0].signature}.{starred}")
            return self.applied(*found, [], {})
        assert isinstance(node, ast.Name)
        entry = self.scope[canonical(node.id)]
        if not isinstance(entry, Abbreviation):
            return self._opened(entry)
        if entry.parameters:
            raise Refusal(f"{node.id} needs arguments, as in {node.id}({', '.join(entry.parameters)}).")
        self._check_capture(node.id, entry)
        if self.inside not in entry.read:
            entry.read[self.inside] = self._written_out(entry, entry.scope)
        return entry.read[self.inside]

    def _check_capture(self, used: str, entry: Abbreviation) -> None:
        for name in sorted(entry.variables):
            # Inside a `let`, a parameter of that name is plainly another thing.
            here = self.scope.get(name)
            if here is not entry.scope[name] and not (isinstance(here, Abbreviation) and here.is_argument):
                self.doubt(
                    f"{used} mentions {name}, which could be the one of `given` or the one bound here. "
                    f"Bind another name for the first, or give {used} a parameter for the second.",
                    f"the {name} in {used} is the one of `given`",
                )

    def _written_out(self, entry: Abbreviation, scope: Scope) -> Item:
        try:
            return replace(self, source=entry.source, scope=scope, depth=0, in_prelude=entry.in_prelude).read(
                entry.node
            )
        except RecursionError:
            raise Refusal(f"in full, this is past the limit of {MAX_HEIGHT} levels.") from None

    def _callable(self, node: ast.expr) -> Abbreviation | None:
        entry = self.scope.get(canonical(node.id)) if isinstance(node, ast.Name) else None
        if not (isinstance(node, ast.Name) and isinstance(entry, Abbreviation) and entry.parameters):
            return None
        self._check_capture(node.id, entry)
        return entry

    def _called(self, entry: Abbreviation, node: ast.Call) -> Item:
        name, parameters = self.source.segment(node.func), entry.parameters
        named = [(canonical(keyword.arg or ""), keyword.value) for keyword in node.keywords]
        given = [*zip(parameters, node.args, strict=False), *named]
        if len(node.args) > len(parameters) or sorted(key for key, _ in given) != sorted(parameters):
            raise Refusal(f"these arguments do not fit {name}({', '.join(parameters)}).")
        if next(self.calls) >= MAX_CALLS:
            raise Refusal(f"in full, this claim is past the limit of {MAX_CALLS:,} uses of a `let`.")
        arguments = {key: Abbreviation(self.source, x, self.scope, is_argument=True) for key, x in given}
        for argument in arguments.values():
            argument.check_names(self.vocabulary)
        try:
            return self._written_out(entry, {**entry.scope, **arguments})
        except InputError as error:
            if str(error).startswith(f"{self.source.place}:"):
                raise
            fault = str(error).partition(_USED_IN)[0]
            raise InputError(f"{fault}{_USED_IN}{self.source.shown(node)}".rstrip()) from None

    def _opened(self, item: Item) -> Item:
        """A random variable is its value at the placeholder for its outcome."""
        if isinstance(item, Bundle) and sorts.is_random_variable(item.kind) and not item.depth:
            values, law = item.parts
            return Value(values(self.chances.placeholder(law)), item.defined)
        return item

    def _call(self, node: ast.Call) -> Item:
        callee, function = self.written(node.func)
        if entry := callee._callable(function):
            return self._called(entry, node)
        found = callee.word(function)
        if not found or not found[0].takes_arguments:
            hidden = (
                isinstance(node.func, ast.Name)
                and canonical(node.func.id) in self.vocabulary.keys() & self.scope
            )
            note = " The claim's own name hides the built-in." * hidden
            cause = (
                f"{describe(self.read(node.func))} cannot be called. Index with [ ], multiply with *.{note}"
            )
            raise self.source.error(node.func, cause)
        call = replace(found[1], reader=self)
        keywords = {str(keyword.arg): Argument(call, keyword.value, True) for keyword in node.keywords}
        if len(keywords) < len(node.keywords):
            raise Refusal("an argument is given twice.")
        listed = [Argument(call, argument) for argument in node.args]
        return self.applied(found[0], call, found[2], listed, keywords)

    def applied(
        self, word: Word, call: Call, defined: Term, arguments: list[Argument], keywords: dict[str, Argument]
    ) -> Item:
        if not takes(word.build, len(arguments), *keywords):
            raise Refusal(f"these arguments do not fit {word.signature}.")
        if self.minimises and word.only_for_gains:
            raise Refusal(message("only_for_gains", name=word.name))
        is_mirrored = self.minimises and word.negated_for_costs is not None
        result = (costs.mirrored(word) if is_mirrored else word.build)(call, *arguments, **keywords)
        defined = both(defined, *call.conditions)
        self._check_detached(word, result)
        if isinstance(result, Term):
            result = Truth.of(result) if result.sort == BOOL else Value(result)
        if isinstance(result, Truth):
            return self._on_support(result.given(defined))
        return result.given(defined) if isinstance(result, Value) else result

    def _check_detached(self, word: Word, result: Item | Term) -> None:
        """A bound name is not the model's, so the model's words would not vary with it."""
        if self.in_prelude or not word.model:
            return
        hidden = [x for x in (*self.model.variables, BOUND) if x in self.scope and x not in self.declared]
        terms = [result] if isinstance(result, Term) else result.terms
        for name in hidden:
            own = self.model.variables[name].parts[0] if name != BOUND else None
            if any(own in t.free for t in terms) or (own is None and word.name not in self.model.variables):
                self.doubt(
                    f"{word.name} is about the {sorts.MODEL}'s own {name}, and not the {name} that is "
                    f"bound here. Bind another name. {message('another_model')}",
                    f"{word.name} is about the {sorts.MODEL}'s own {name}, even where that name is bound",
                )

    def _index(self, item: Item, node: ast.expr) -> Item:
        at = self.value(node)
        with self.blaming(node):
            if not (isinstance(item, Bundle) and item.depth):
                if not isinstance(item, Value):
                    raise Refusal(f"{describe(item)} takes no index.")
                entry = operators.index(item, at)
                return self._on_support(truth_of(entry)) if entry.is_boolean and not entry.axes else entry
            parts = [operators.index(Value(part, item.defined), at) for part in item.parts]
            return self._opened(
                Bundle(item.kind, tuple(p.term for p in parts), item.depth - 1, parts[0].defined)
            )

    def _compare(self, relation: ast.cmpop, sides: tuple[Item, Item]) -> Truth:
        left, right = sides
        if isinstance(relation, ast.NotEq | ast.NotIn):
            opposite = self._compare(ast.Eq() if isinstance(relation, ast.NotEq) else ast.In(), sides)
            if opposite.compared:
                self.edition.note(
                    "f != g says that functions differ somewhere, but for inside where, all and any"
                )
            return connected(Truth.negation, opposite)
        if isinstance(relation, ast.Eq) and isinstance(left, Truth) and isinstance(right, Truth):
            return connected(Truth.is_same, left, right)
        if isinstance(relation, ast.In):
            if isinstance(right, Value) and right.is_subset:
                return self._on_support(truth_of(operators.index(right, as_value(left))))
            if not (isinstance(right, Value) and right.is_class):
                raise Refusal(f"`in` needs a Subset or a {sorts.CLASS}, but this is {describe(right)}.")
            f = as_value(left).extended(USUAL)
            is_member = defs.DEFINITIONS[entries("sort")[sorts.CLASS]["member"]]
            return self._on_support(Truth.of(is_member(right.term, f.term), f.usable()))
        if type(relation) not in operators.ORDER:
            raise Refusal("the comparisons are ==, !=, <=, <, >= and >.")
        return self._on_support(operators.compare(type(relation), as_value(left), as_value(right)))

    def _connected(self, connective: Callable[..., Truth], *parts: Truth) -> Truth:
        if any(part.compared for part in parts):
            self.edition.note(
                "`or` and `not` apply to whole comparisons of functions, except inside where, all and any"
            )
        return connected(connective, *parts)

    def _on_support(self, truth: Truth) -> Truth:
        chance = None if self.inside else self.chances.of(truth)
        return truth.throughout([chance.placeholder]) if chance and not chance.is_drawn else truth

    def _choose(self, test: Truth, yes: Item, no: Item) -> Item:
        if isinstance(yes, Truth) and isinstance(no, Truth):
            return test.implies(yes).and_then(test.negation().implies(no))
        return operators.choose(test, as_value(yes), as_value(no))
