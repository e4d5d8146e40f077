"""The words that the files of the prelude define, in the language itself."""

import ast
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain
from typing import Any

from fqi_verify.kernel import REAL, TRUE, Sort
from fqi_verify.language import sorts
from fqi_verify.language.denoting.abbreviations import Abbreviation
from fqi_verify.language.denoting.values import (
    Axes,
    Bundle,
    Domain,
    Item,
    Refusal,
    Truth,
    Value,
    as_value,
    both,
    item_of,
)
from fqi_verify.language.denoting.words import WORDS, Argument, Call, Word
from fqi_verify.language.kinds import Kind, Variable
from fqi_verify.language.prelude import entries, prelude
from fqi_verify.language.shapes import SETS
from fqi_verify.language.source import Source

Entry = Mapping[str, Any]


def _axes(sort: str) -> Axes:
    return Variable("", sorts.of_prelude(sort)).parts[0].sort.axes


@dataclass(frozen=True)
class Form:
    """One way to call a word. A parameter with a sort is read first, and others are written out."""

    signature: str
    entry: Entry

    @cached_property
    def _parameters(self) -> ast.arguments:
        listed = self.signature.partition("(")[2].removesuffix(")")
        function = ast.parse(f"lambda {listed}: 0", mode="eval").body
        assert isinstance(function, ast.Lambda)
        return function.args

    @cached_property
    def positional(self) -> tuple[str, ...]:
        return tuple(x.arg for x in self._parameters.args)

    @cached_property
    def defaults(self) -> dict[str, str]:
        """For a parameter that may be left out, the part of the model that it then is."""
        x = self._parameters
        pairs = [
            *zip(x.args[::-1], x.defaults[::-1], strict=False),
            *zip(x.kwonlyargs, x.kw_defaults, strict=True),
        ]
        return {parameter.arg: part.id for parameter, part in pairs if isinstance(part, ast.Name)}

    @cached_property
    def given(self) -> Mapping[str, str]:
        return dict(self.entry.get("given", {}))

    @cached_property
    def kinds(self) -> dict[str, Kind]:
        return {name: sorts.of_prelude(text) for name, text in self.given.items()}

    @cached_property
    def sources(self) -> tuple[Source, Source]:
        place = f"the prelude's {self.signature}"
        return Source(self.entry["is"], place), Source(self.entry.get("needs", "True"), place)

    def samples(self) -> Iterator[tuple[str, Mapping[str, str]]]:
        """Its calls with and without the parameters that have a default, unless an argument has no sort."""
        name, given = self.signature.partition("(")[0], self.given
        for weighted, weights in self.entry.get("averaged", {}).items():
            given = {**given, weighted: " -> ".join([*map(str, _axes(given[weights])), "Real"])}
        listed = [x for x in self.positional if x not in self.defaults]
        if "is" in self.entry and set(listed) <= set(given):
            for arguments in (listed, [*listed, *(f"{x}={x}" for x in self.defaults)])[
                : 1 + bool(self.defaults)
            ]:
                yield f"{name}({', '.join(arguments)})" if arguments else name, given

    def bound(self, listed: Sequence[Argument], named: Mapping[str, Argument]) -> dict[str, Argument] | None:
        arguments = {**dict(zip(self.positional, listed, strict=False)), **named}
        fits = {*arguments, *self.defaults} == {*self.positional, *self.defaults}
        return arguments if fits and len(listed) + len(named) == len(arguments) else None


def _build(word: Entry, forms: Sequence[Form], c: Call, /, *listed: Argument, **named: Argument) -> Item:
    fitting = [(form, bound) for form in forms if (bound := form.bound(listed, named)) is not None]
    if not fitting:
        raise Refusal(f"these arguments do not fit {word['signature']}.")
    extra = entries("extra").get(word.get("uses", ""), {})
    if (cause := word.get("unbounded", extra.get("unbounded"))) and not c.reader.model.is_bounded:
        raise Refusal(cause)
    arguments = fitting[0][1]
    for name, doubts in word.get("doubts", {}).items():
        for sort, doubt in doubts.items() if name in arguments else ():
            _check(arguments[name], _axes(sort), entries("doubt")[doubt])
    scope = c.model_scope(word.get("uses")) if word["uses_model"] else {}
    return _applied(_chosen([form for form, _ in fitting], arguments), arguments, c, scope)


def _check(argument: Argument, axes: Axes, doubt: Entry) -> None:
    if not (argument.is_named and doubt.get("unless_named")) and argument.value().axes == axes:
        if "guess" not in doubt:
            with argument.blamed():
                raise Refusal(doubt["cause"])
        argument.doubt(doubt["cause"], doubt["guess"])


def _chosen(forms: Sequence[Form], arguments: Mapping[str, Argument]) -> Form:
    """Among forms that differ in the sort of a parameter, the one for the shape of its argument."""
    differing = (name for name in forms[0].given if len({form.given.get(name) for form in forms}) > 1)
    if (name := next(differing, None)) is None:
        return forms[0]
    axes = arguments[name].value().as_distributions().axes

    def distance(form: Form) -> tuple[bool, bool]:
        own = _axes(form.given[name])
        return (own[:1] == (REAL,)) != (axes[:1] == (REAL,)), own != axes

    return min(forms, key=distance)


def _applied(form: Form, arguments: Mapping[str, Argument], c: Call, model: Mapping[str, Item]) -> Item:
    if form.entry.get("makes_model"):
        return _second_model(c, [arguments[name] for name in form.positional])
    scope: dict[str, Item | Abbreviation] = {name: model[part] for name, part in form.defaults.items()}
    scope |= model
    for name, argument in arguments.items():
        caller = argument.call.reader
        scope[name] = Abbreviation(
            caller.source, argument.node, caller.scope, is_argument=True, in_prelude=caller.in_prelude
        )
    order = arguments if form.entry["reads_as_typed"] else form.kinds
    typed = (name for name in order if name in arguments and name in form.kinds)
    read = {name: arguments[name].of_kind(form.kinds[name]) for name in typed}
    for name, weights in form.entry.get("averaged", {}).items():
        read[name] = Value(arguments[name].integrand(as_value(read[weights]).term))
    for name, cause in form.entry.get("refuses", {}).items():
        with arguments[name].blamed():
            raise Refusal(cause)
    body, needs = form.sources
    reader = replace(c.reader, source=body, scope=scope | read, depth=0, in_prelude=True)
    if form.given or model:
        reader = replace(reader, parts=c.parts, minimises=False)
    item = reader.read(body.tree)
    if "needs" in form.entry:  # It stands for all the conditions of the body.
        c.conditions.append(replace(reader, source=needs).truth(needs.tree).holds)
        item = Truth.of(item.plain) if isinstance(item, Truth) else replace(as_value(item), defined=TRUE)
    if "gives" in form.entry:
        value = as_value(item)
        item = replace(
            as_value(item_of(sorts.of_prelude(form.entry["gives"]), [value.term])), defined=value.defined
        )
    return item


def _second_model(c: Call, arguments: Sequence[Argument]) -> Bundle:
    c.model_scope()
    kind = c.reader.model.other
    parts = [as_value(x.of_kind(sort)).term for x, (_, sort) in zip(arguments, kind.fields, strict=True)]
    return Bundle(kind, tuple(parts), 0, both(*c.conditions))


def _set(X: Sort, _: Call) -> Domain:
    return Domain(X, Value)


def _words(file: Entry, model: str) -> Iterator[Word]:
    for name, entry in file.get("set", {}).items():
        if name in SETS:
            build = partial(_set, SETS[name])
            yield Word(name, name, entry["meaning"], tuple(entry["latex"]), build, file["title"], ())
    for name, entry in file.get("word", {}).items():
        forms = [
            Form(signature, {**each, "reads_as_typed": file.get("reads_as_typed")})
            for signature, listed in entry["form"].items()
            for each in (listed if isinstance(listed, list) else [listed])
        ]
        signature, negated = entry.get("signature", ", ".join(entry["form"])), entry.get("negated_for_costs")
        whole = {
            "uses_model": bool(model),
            **entry,
            "signature": signature,
        }
        yield Word(
            name,
            signature,
            entry.get("meaning", ""),
            tuple(entry.get("latex", ())),
            partial(_build, whole, forms),
            section=file["title"],
            parameters=max((form.positional for form in forms), key=len),
            model=model,
            negated_for_costs=None if negated is None else tuple(negated),
            samples=lambda forms=forms: chain.from_iterable(form.samples() for form in forms),
            gives=forms[-1].entry.get("gives", ""),
            **{
                key: entry[key]
                for key in ("per_model", "only_for_gains", "is_operator", "is_determined")
                if key in entry
            },
        )


for _stem, _file in prelude().items():
    WORDS += _words(_file, _stem if "model" in _file else _file.get("of_model", ""))
