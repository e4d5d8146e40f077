"""The steps of a proof as their author wrote them: a formula, or a table that also says how to prove it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from fqi_verify.errors import InputError, suggestion

MAX_DEPTH = 8

Tidy = Callable[[str, object], Any]  # checks the value at a place such as "steps 2 using"


@dataclass(frozen=True, kw_only=True)
class Step:
    """For all `given` that meet `assume`, `show` holds. With `obtain`, it holds for some value instead."""

    name: str = ""
    given: Mapping[str, str] = field(default_factory=dict)
    assume: tuple[str, ...] = ()
    obtain: Mapping[str, str] = field(default_factory=dict)
    show: str
    induction: str = ""
    cases: tuple[str, ...] = ()
    take: tuple[str, ...] = ()
    unfold: tuple[str, ...] = ()
    steps: tuple[str | Step, ...] = ()
    using: tuple[str, ...] = ()

    @property
    def conclusion(self) -> str:
        return f"any({_whole(self.show)}{_loops(self.obtain)})" if self.obtain else self.show

    @property
    def text(self) -> str:
        """All that it says, as one formula."""
        return _for_all(self.given, self.assume, self.conclusion)

    def table(self) -> dict[str, Any]:
        return {key: listed(getattr(self, key)) for key in KEYS if getattr(self, key)}


KEYS = tuple(f.name for f in fields(Step))
TABLES = ("given", "obtain")
LISTS = ("assume", "cases", "take", "unfold", "steps", "using")


def listed(value: object) -> object:
    """The value of a key, as TOML or JSON holds it."""
    if isinstance(value, tuple):
        return [entry.table() if isinstance(entry, Step) else entry for entry in value]
    return value


def step_of(
    table: Mapping[str, object], key: str, tidy: Tidy, blame: Callable[[str, str], InputError]
) -> Step:
    """`key` is the place of the table."""
    if key.count("steps") > MAX_DEPTH:
        raise blame(key, f"steps are nested deeper than the limit of {MAX_DEPTH}.")
    for name in table.keys() - KEYS:
        advice = suggestion(str(name), KEYS) or f" The keys of a step are {', '.join(KEYS)}."
        raise blame(key, f"unknown key {str(name)[:60]!r}.{advice}")
    if "show" not in table:
        raise blame(key, "there is no `show`, the formula of this step.")
    step = Step(**{name: tidy(f"{key} {name}", value) for name, value in table.items()})
    if step.name and not step.name.isidentifier():
        raise blame(f"{key} name", "a name is a letter and then letters, digits or _.")
    if step.obtain and (len(step.obtain) > 1 or step.given or step.assume):
        raise blame(f"{key} obtain", "a step obtains one value, and then has no `given` or `assume`.")
    if step.induction and step.given.get(step.induction, "").strip() != "Nat":
        raise blame(f"{key} induction", "expected the name of a Nat in the step's own `given`.")
    return step


def nested(steps: Sequence[str | Step]) -> Iterator[Step]:
    """The tables among some steps, at any depth."""
    for step in steps:
        if isinstance(step, Step):
            yield step
            yield from nested(step.steps)


def lines(steps: Sequence[str | Step]) -> tuple[str, ...]:
    """Each step as a formula of its own. One that mentions an obtained value speaks of every such value."""
    found: list[str] = []
    obtaining: list[Step] = []
    for step in steps:
        text = step if isinstance(step, str) else step.text
        for earlier in reversed(obtaining):
            if not earlier.obtain.keys().isdisjoint(re.findall(r"\w+", text)):
                text = _for_all(earlier.obtain, [earlier.show], text)
        found.append(text)
        if isinstance(step, Step) and step.obtain:
            obtaining.append(step)
    return tuple(found)


def _whole(text: str) -> str:
    """In brackets, if it may bind less tightly than `and`."""
    return f"({text})" if re.search(r"\b(or|if|lambda)\b|[^\x00-\x7f]", text) else text


def _loops(given: Mapping[str, str]) -> str:
    return "".join(f" for {x} in {f'({sort})' if '>' in sort else sort}" for x, sort in given.items())


def _for_all(given: Mapping[str, str], assume: Sequence[str], show: str) -> str:
    if assume:
        show = f"implies({' and '.join(map(_whole, assume))}, {show})"
    return f"all({_whole(show)}{_loops(given)})" if given else show
