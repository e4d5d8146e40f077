"""An `Adapted` variable in a witness: for each round, a default and the histories that get another value."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from typing import Any

from fqi_verify.errors import InputError
from fqi_verify.evaluation.chances.outcomes import Entry, History, Paths
from fqi_verify.kernel import REAL
from fqi_verify.language.kinds import Variable, is_adapted

MAX_CASES = 2000


class Drawn(tuple[int | Fraction, ...]):
    """A history that knows which entry each of its values is."""

    entries: Sequence[Entry] = ()

    @classmethod
    def of(cls, values: History, entries: Sequence[Entry]) -> Drawn:
        drawn = cls(values)
        drawn.entries = tuple(entries[: len(values)])
        return drawn


def by_history(tables: Sequence[Sequence[Any]], paths: Paths, rounds: int) -> tuple[dict[str, Any], ...]:
    """`tables` has the values by round and situation. The commonest of a round is its default."""
    found = []
    for t in range(rounds):
        table, now = tables[min(t, len(tables) - 1)], min(t, len(paths.starts) - 1)
        if now < 0:
            return ({"default": table[0], "cases": ()},)
        reached = zip(paths.histories(paths.starts[now]), paths.situations[now, :, 0], strict=True)
        values = {history: table[situation] for history, situation in reached}
        [(default, _)] = Counter(values.values()).most_common(1)
        cases = tuple((Drawn.of(h, paths.entries), value) for h, value in values.items() if value != default)
        found.append({"default": default, "cases": cases})
    while len(found) > 1 and found[-1] == found[-2]:
        found.pop()
    return tuple(found)


def by_situation(
    variables: Sequence[Variable],
    document: Mapping[str, Any],
    place: str,
    number: Callable[[Any, str], Fraction],
) -> tuple[dict[str, Any], dict[History, int]]:
    """The document with each adapted variable as lists by round and situation, and each history's situation.

    Situation 0 is that of the histories which no case names.
    """
    read: dict[str, list[tuple[Any, dict[History, Any]]]] = {}
    for name in (v.name for v in variables if is_adapted(v.sort) and v.name in document):
        if not (isinstance(rounds := document[name], list | tuple) and rounds):
            raise InputError(f"{place}, {name}: expected a list with a table for each round.")
        read[name] = [_round(each, f"{place}, {name}[{t}]", number) for t, each in enumerate(rounds)]
    named = dict.fromkeys(h for rounds in read.values() for _, cases in rounds for h in cases)
    if len(named) > MAX_CASES:
        raise InputError(f"{place}: more than the limit of {MAX_CASES:,} histories.")
    tables = {
        name: [[default, *(cases.get(h, default) for h in named)] for default, cases in rounds]
        for name, rounds in read.items()
    }
    return {**document, **tables}, {history: i for i, history in enumerate(named, 1)}


def _round(
    table: object, where: str, number: Callable[[Any, str], Fraction]
) -> tuple[Any, dict[History, Any]]:
    cases = table.get("cases", ()) if isinstance(table, Mapping) else None
    if not (isinstance(table, Mapping) and "default" in table and isinstance(cases, list | tuple)):
        raise InputError(f'{where}: expected {{"default": value, "cases": [[history, value], ...]}}.')
    found: dict[History, Any] = {}
    for case in cases:
        match case:
            case [[*values], value]:
                if (history := tuple(number(x, where) for x in values)) in found:
                    raise InputError(f"{where}: a history has two cases.")
                found[history] = value
            case _:
                raise InputError(f"{where}: a case is [history, value], and a history lists what was drawn.")
    return table["default"], found


def spelt_out(drawn: Drawn, element: Callable[..., str], number: Callable[[Fraction], str]) -> str:
    """As "s[0] = s1, x[0] = 1"."""

    def one(entry: Entry, value: int | Fraction) -> str:
        x, index = entry
        at = ", ".join(
            str(i) if X == REAL else element(X, i) for X, i in zip(x.sort.axes, index, strict=False)
        )
        shown = number(Fraction(value)) if x.sort.result == REAL else element(x.sort.result, value)
        return f"{x.name}[{at}] = {shown}" if at else f"{x.name} = {shown}"

    return ", ".join(map(one, drawn.entries, drawn))
