"""The words that the files of the prelude define, in the language itself."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

from fqi_verify.kernel import TRUE
from fqi_verify.language import sorts
from fqi_verify.language.abbreviations import Abbreviation, heading
from fqi_verify.language.kinds import Kind, indices_and_end
from fqi_verify.language.models import prelude
from fqi_verify.language.source import Source
from fqi_verify.language.values import Item, Refusal, Truth, as_value, item_of
from fqi_verify.language.words import WORDS, Argument, Call, Word


@dataclass(frozen=True)
class Form:
    """One way to call a word. A parameter with a sort is read first, and others are written out."""

    signature: str
    body: str
    given: Mapping[str, str]
    needs: str | None
    gives: str | None

    @cached_property
    def parameters(self) -> tuple[str, ...]:
        return heading(self.signature)[1]

    @cached_property
    def kinds(self) -> dict[str, Kind]:
        return {name: sorts.parse(text, sorts.SETS, name) for name, text in self.given.items()}

    @cached_property
    def sources(self) -> tuple[Source, Source]:
        place = f"the prelude's {self.signature}"
        return Source(self.body, place), Source(self.needs or "True", place)

    def bound(self, listed: Sequence[Argument], named: Mapping[str, Argument]) -> dict[str, Argument] | None:
        arguments = {**dict(zip(self.parameters, listed, strict=False)), **named}
        fits = len(listed) + len(named) == len(self.parameters) and arguments.keys() == set(self.parameters)
        return arguments if fits else None


def _build(
    forms: Sequence[Form], is_of_model: bool, c: Call, /, *listed: Argument, **named: Argument
) -> Item:
    fitting = [(form, bound) for form in forms if (bound := form.bound(listed, named)) is not None]
    if not fitting:
        raise Refusal(f"these arguments do not fit {_signature(forms)}.")
    if len(fitting) > 1:  # They differ in the sort of the first argument.
        axes = fitting[0][1][name := fitting[0][0].parameters[0]].value().axes
        fitting = [(form, bound) for form, bound in fitting if indices_and_end(form.kinds[name])[0] == axes]
        if not fitting:
            wanted = " or a ".join(dict.fromkeys(form.given[name] for form in forms))
            raise Refusal(f"{name} must be a {wanted} here.")
    return _applied(*fitting[0], c, is_of_model)


def _applied(form: Form, arguments: Mapping[str, Argument], c: Call, is_of_model: bool) -> Item:
    scope: dict[str, Item | Abbreviation] = dict(c.model_scope) if is_of_model else {}
    for name, argument in arguments.items():
        caller = argument.call.reader
        scope[name] = (
            argument.of_kind(form.kinds[name])
            if name in form.kinds
            else Abbreviation(caller.source, argument.node, caller.scope, is_argument=True)
        )
    body, needs = form.sources
    reader = replace(c.reader, source=body, scope=scope, depth=0, in_prelude=True)
    if form.given or is_of_model:
        reader = replace(reader, parts=c.parts, minimises=False)
    item = reader.read(body.tree)
    if form.needs is not None:  # It stands for all the conditions of the body.
        c.conditions.append(replace(reader, source=needs).truth(needs.tree).holds)
        item = Truth.of(item.plain) if isinstance(item, Truth) else replace(as_value(item), defined=TRUE)
    if form.gives:
        value = as_value(item)
        item = replace(
            as_value(item_of(sorts.parse(form.gives, sorts.SETS, ""), [value.term])), defined=value.defined
        )
    return item


def _signature(forms: Sequence[Form]) -> str:
    return ", ".join(dict.fromkeys(form.signature for form in forms))


def _forms(table: Mapping[str, Any]) -> Iterator[Form]:
    for signature, entries in table.items():
        for entry in entries if isinstance(entries, list) else [entries]:
            yield Form(signature, entry["is"], entry.get("given", {}), entry.get("needs"), entry.get("gives"))


def _register_all() -> None:
    for stem, file in prelude().items():
        for name, entry in file["word"].items():
            forms, negated = list(_forms(entry["form"])), entry.get("negated_for_costs")
            WORDS.append(
                Word(
                    name,
                    _signature(forms),
                    entry.get("meaning", ""),
                    tuple(entry.get("latex", ())),
                    partial(_build, forms, "model" in file),
                    section=file["title"],
                    per_mdp=entry.get("per_mdp", False),
                    model=stem if "model" in file else "",
                    parameters=max((form.parameters for form in forms), key=len),
                    negated_for_costs=None if negated is None else tuple(negated),
                )
            )


_register_all()
