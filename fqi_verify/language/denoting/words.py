"""What a word of the vocabulary is, and how it gets its arguments."""

from __future__ import annotations

import ast
import inspect
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any, TypeVar

from fqi_verify.kernel import REAL, TRUE, Num, Term, Var, abstract, forall, temporary
from fqi_verify.language import sorts
from fqi_verify.language.denoting import operators
from fqi_verify.language.denoting.values import (
    Axes,
    Item,
    Refusal,
    Truth,
    Value,
    as_truth,
    as_value,
    both,
    describe,
    item_of,
)
from fqi_verify.language.kinds import Dist, Function, Kind, Number, Variable, indices_and_end, is_private
from fqi_verify.language.meanings import definitions as defs
from fqi_verify.language.prelude import entries
from fqi_verify.language.shapes import SETS, USUAL, shape

if TYPE_CHECKING:
    from fqi_verify.language.reader import Reader

Build = TypeVar("Build", bound=Callable[..., Any])

WORDS: list[Word] = []


@dataclass(frozen=True)
class Word:
    """`latex` has one template for each number of arguments: #1, #2, ... are these, and #M marks the model.

    A word of one `model` is unknown in the others. For costs, a word that depends on the objective lists the
    parameters whose sign changes, and its own name if its value's does; see `costs`.
    """

    name: str
    signature: str
    meaning: str
    latex: tuple[str, ...]
    build: Callable[..., Item | Term]
    section: str
    parameters: tuple[str, ...]  # those that can be given by position
    per_model: bool = False  # whether M.name works too
    model: str = ""
    negated_for_costs: tuple[str, ...] | None = None
    only_for_gains: bool = False  # it has no meaning for costs
    is_operator: bool = False  # `iterate` takes its bare name
    is_determined: bool = False  # a variable of this name is surely a slip
    gives: str = ""  # the sort of its value, if the prelude says
    samples: Callable[..., Iterable[tuple[str, Mapping[str, str]]]] = tuple  # calls, with their sorts

    @property
    def takes_arguments(self) -> bool:
        return "(" in self.signature

    def template(self, count: int) -> str | None:
        """The template for `count` arguments, or None if the word is set as a plain function or operator."""
        fitting = [t for t in self.latex if max(map(int, re.findall(r"#(\d)", t)), default=0) == count]
        return fitting[0] if fitting else None


@lru_cache(maxsize=1024)
def takes(build: Callable[..., object], listed: int, /, *named: str) -> bool:
    """Whether a Call fits it, with so many arguments by position and these by name."""
    try:
        inspect.signature(build).bind(*[None] * (1 + listed), **dict.fromkeys(named))
    except TypeError:
        return False
    return True


def word(signature: str, meaning: str, *latex: str, **options: Any) -> Callable[[Build], Build]:
    """Add the decorated function to the vocabulary. It takes a Call, and then its Arguments."""

    def decorate(build: Build) -> Build:
        code, section = build.__code__, build.__globals__["__doc__"]
        listed = code.co_varnames[1 : code.co_argcount]
        WORDS.append(
            Word(signature.partition("(")[0], signature, meaning, latex, build, section, listed, **options)
        )
        return build

    return decorate


@dataclass
class Call:
    """One use of a word. It collects the conditions under which its result is defined.

    `parts` are those of the model that are not the claim's own, as in `M.V(pi)`.
    """

    reader: Reader
    parts: Mapping[str, Term] = field(default_factory=dict)
    conditions: list[Term] = field(default_factory=list)

    def part(self, name: str) -> Term:
        self.reader.uses.add("model")
        return self.parts[name] if name in self.parts else self.reader.model.variables[name].parts[0]

    def model_scope(self, extra: str | None = None) -> dict[str, Item]:
        """The model's variables by name, and each field of an extra one as `name_field`."""
        scope = {name: item_of(v.sort, [self.part(name)]) for name, v in self.reader.model.variables.items()}
        if extra:
            self.reader.uses.add(extra)
            scope |= {f"{extra}_{x.field}": Value(x.var) for x in self.reader.model.extras[extra].leaves}
        return scope


@dataclass
class Argument:
    """An argument not yet read. A method that returns a term adds its conditions to the call."""

    call: Call
    node: ast.expr
    is_named: bool = False  # it was given by keyword
    _item: Item | None = None

    def blamed(self) -> AbstractContextManager[None]:
        return self.call.reader.blaming(self.node)

    def holding(self, item: Item) -> Argument:
        """The same place in the formula, with another value."""
        return replace(self, _item=item)

    def item(self) -> Item:
        if self._item is None:
            self._item = self.call.reader.read(self.node)
        return self._item

    def value(self) -> Value:
        with self.blamed():
            return as_value(self.item())

    def truth(self) -> Truth:
        with self.blamed():
            return as_truth(self.item())

    def numeric(self) -> Value:
        """A number or a real function, still with its own conditions."""
        with self.blamed():
            if not self.value().is_numeric:
                raise Refusal(f"this is {describe(self.value())}, but a number or a real function is needed.")
        return self.value()

    def whole(self, value: Value) -> Term:
        self.call.conditions.append(value.usable())
        return value.term

    def _expect(self, axes: Axes | None) -> None:
        """A lambda runs over the usual sets, except where only a function on other sets can stand."""
        if axes and axes[:2] not in (USUAL, USUAL[:1]) and self.is_lambda and self._item is None:
            reader, node = self.call.reader.written(self.node)
            assert isinstance(node, ast.Lambda)
            self._item = reader.function(node, axes)

    @property
    def is_lambda(self) -> bool:
        return isinstance(self.call.reader.written(self.node)[1], ast.Lambda)

    def function(self, axes: Axes | None = None) -> Term:
        """A real function on `axes`, or on whatever axes it has."""
        with self.blamed():
            self._expect(axes)
            if axes is None and not self.numeric().axes:
                raise Refusal(
                    "a number could be either kind of function. Write `lambda s: 0` or `lambda s, a: 0`."
                )
            return self.whole(self.value().extended(self.value().axes if axes is None else axes))

    def integrand(self, weights: Term) -> Term:
        """A function to be averaged, which need be defined only where `weights` is positive."""
        with self.blamed():
            self._expect(weights.sort.axes)
            g = self.value().extended(weights.sort.axes)
        self.call.conditions.append(self.call.reader.needed(Value(weights), g))
        return g.term

    def family(self, axes: Axes) -> Value:
        """A real function on `axes`, whose values may be functions too. It keeps its conditions."""
        with self.blamed():
            self._expect(axes)
            value = self.numeric()
            return value if value.axes[: len(axes)] == axes else value.extended(axes)

    def doubt(self, cause: str, guess: str) -> None:
        with self.blamed():
            self.call.reader.doubt(cause, f"`{self.call.reader.source.segment(self.node)}` {guess}")

    def _check_mass(self, axes: Axes, mass_axes: int, noun: str) -> None:
        """Refuse what is a distribution only if a set has one element, and so was surely meant otherwise."""
        value = self.value()
        guess = f"is taken as {noun}, which it is only for some sizes of {' and '.join(SETS)}"
        if value.mass_axes and (value.axes, value.mass_axes) != (axes, mass_axes):
            is_joint = value.mass_axes == len(value.axes)
            found = "one distribution" if is_joint else "a distribution for each point"
            advice = "".join(
                f" {x['for_rows']}" for x in entries("sort").values() if "for_rows" in x and not is_joint
            )
            self.doubt(f"this is {found}, but {noun} is needed.{advice}", guess)
        if not value.axes and isinstance(value.term, Num | Var):
            self.doubt(
                f"this is a number, but {noun} is needed. A uniform one is written as 1 / len(...).", guess
            )

    def number(self) -> Term:
        return self.function(())

    def natural(self) -> Term:
        term = self.number()
        self.call.conditions.append(operators.is_natural(self.value()))
        return term

    def element(self) -> Term:
        with self.blamed():
            if not self.value().term.sort.is_finite:
                raise Refusal(f"this is {describe(self.value())}, but an element of a set is needed.")
        return self.whole(self.value())

    def distribution(self, axes: Axes | None = None) -> Term:
        with self.blamed():
            self._expect(axes)
            if axes is not None and self.numeric().axes not in ((), axes):
                raise Refusal(
                    f"this is {describe(self.value())}, but this distribution must be {shape(axes)}."
                )
        p = self.function(axes)
        self._check_mass(p.sort.axes, len(p.sort.axes), "one distribution")
        if self.value().mass_axes != len(p.sort.axes):
            self.call.conditions.append(defs.is_distribution(p))
        return p

    def of_kind(self, kind: Kind) -> Item:
        """A value of this sort."""
        return item_of(kind, [self._term_of(kind)])

    def _term_of(self, kind: Kind) -> Term:
        indices, end = indices_and_end(kind)
        if indices and is_private(indices[0]):
            with self.blamed():
                if not self.value().is_class:
                    raise Refusal(f"this is {describe(self.value())}, but a {sorts.CLASS} is needed.")
            return self.value().term
        if isinstance(kind, Function) and kind.is_sequence:
            return self._steps(kind.to) if self.call.reader.model.length else self._sequence(kind)
        if isinstance(kind, Dist):
            return self.distribution(kind.over)
        if not isinstance(end, Dist):
            return self.natural() if kind == Number.NATURAL else self.function(indices)
        self._item = self.value().as_distributions()
        laws, entry = self.function((*indices, *end.over)), sorts.about(kind)
        if is_named := "meaning" in entry:
            self._check_mass(laws.sort.axes, len(end.over), f"a {entry['name']}")
        if (self.value().mass_axes, self.value().axes) != (len(end.over), laws.sort.axes):
            each = forall(indices, lambda *x: defs.is_distribution(laws(*x)))
            self.call.conditions.append(defs.DEFINITIONS[entry["holds"]](laws) if is_named else each)
        return laws

    def _steps(self, kind: Kind) -> Term:
        """A Seq that is read below the model's length only. One element stands for all."""
        if self.value().axes[:1] != (REAL,):
            return defs.repeated(self._term_of(kind))
        h, call = temporary(REAL), Call(self.call.reader)
        element = operators.index(self.value(), Value(h, natural=True))
        term = replace(self, call=call).holding(element)._term_of(kind)
        if (needed := both(*call.conditions)) is not TRUE:
            length = self.call.part(self.call.reader.model.length)
            self.call.conditions.append(defs.all_below(length, abstract([h], needed)))
        return abstract([h], term)

    def _sequence(self, kind: Function) -> Term:
        """A Seq that is read at every index."""
        value, entry = self.value(), sorts.about(kind)
        value = value.as_distributions() if "holds" in entry else value
        with self.blamed():
            if value.term.sort != Variable("", kind).parts[0].sort or value.is_boolean:
                wanted = sorts.about(kind.to).get("name", "...")
                raise Refusal(f"this is {describe(value)}, but a Seq[{wanted}] is needed.")
        term = self.whole(value)
        if "holds" in entry and value.mass_axes != 1:
            self.call.conditions.append(defs.DEFINITIONS[entry["holds"]](term))
        return term
