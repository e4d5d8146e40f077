"""The results of the library that `using` can name, for a reader to look up."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from textwrap import fill

from fqi_verify.checking.slide import WIDTH
from fqi_verify.errors import InputError, suggestion
from fqi_verify.files import excerpt
from fqi_verify.language import Claim, translate
from fqi_verify.prover.auto.catalogue import example_sorts
from fqi_verify.prover.library import Result, results
from fqi_verify.prover.wording import written


@dataclass(frozen=True)
class Entry:
    """Arguments fill `variables` in order. `statement` is written from the kernel's term."""

    name: str
    variables: tuple[str, ...]
    summary: str
    statement: str
    topic: str


def look_up(words: Sequence[str] = ()) -> list[Entry]:
    """The result that a lone word names, or else those with every word in their name, summary or topic."""
    public = {name: result for name, result in results().items() if not name.startswith("_")}
    if len(words) == 1 and words[0] in public:
        chosen = [public[words[0]]]
    else:
        chosen = [result for result in public.values() if all(_mentions(result, word) for word in words)]
        chosen.sort(key=lambda result: result.__module__)
    if not chosen:
        asked = " ".join(words)
        raise InputError(f"no result of the library mentions {excerpt(asked)}.{suggestion(asked, public)}")
    scope = translate(Claim(show="gamma < 1"))
    entries = []
    for result in chosen:
        variables, formula = result.statement(*example_sorts(result))
        names = tuple(x.name for x in variables)
        entries.append(Entry(result.name, names, result.summary, written(formula, scope), _topic(result)))
    return entries


def _topic(result: Result) -> str:
    return (sys.modules[result.__module__].__doc__ or "").partition("\n")[0].split(". ")[0].rstrip(".")


def _mentions(result: Result, word: str) -> bool:
    return word.casefold() in f"{result.name} {result.summary} {_topic(result)}".casefold()


def listing(entries: Sequence[Entry], *, full: bool) -> str:
    """The entries under their topics. With `full`, each has its exact statement."""

    def set_in(text: str) -> str:
        return fill(
            text, WIDTH + 10, initial_indent=" " * 6, subsequent_indent=" " * 8, break_on_hyphens=False
        )

    lines = []
    for topic, group in groupby(entries, lambda entry: entry.topic):
        lines += ["", topic]
        for entry in group:
            lines += [f"  {entry.name}({', '.join(entry.variables)})", set_in(entry.summary)]
            lines += [set_in(f"exactly: {entry.statement}")] if full else []
    return "\n".join(lines[1:])
