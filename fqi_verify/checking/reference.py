"""The results of the library that `using` can name, for a reader to look up."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from fqi_verify.checking.description import wrapped
from fqi_verify.errors import InputError, suggestion
from fqi_verify.files import excerpt
from fqi_verify.kernel import IMPLIES, App
from fqi_verify.prover.auto.catalogue import example_sorts
from fqi_verify.prover.library import Result, results
from fqi_verify.prover.wording import written


@dataclass(frozen=True)
class Entry:
    """Arguments fill `variables` in order. The premises and the conclusion are the kernel's own."""

    name: str
    variables: tuple[str, ...]
    summary: str
    premises: tuple[str, ...]
    conclusion: str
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
    return [_entry(result) for result in chosen]


def _entry(result: Result) -> Entry:
    variables, formula = result.statement(*example_sorts(result))
    premises = []
    while isinstance(formula, App) and formula.head is IMPLIES:
        premise, formula = formula.args
        premises.append(written(premise))
    names = tuple(x.name for x in variables)
    return Entry(result.name, names, result.summary, tuple(premises), written(formula), _topic(result))


def _topic(result: Result) -> str:
    return (sys.modules[result.__module__].__doc__ or "").partition("\n")[0].split(". ")[0].rstrip(".")


def _mentions(result: Result, word: str) -> bool:
    return word.casefold() in f"{result.name} {result.summary} {_topic(result)}".casefold()


def listing(entries: Sequence[Entry], *, full: bool) -> str:
    """The entries under their topics. With `full`, each has its exact statement."""
    lines = []
    for topic, group in groupby(entries, lambda entry: entry.topic):
        lines += ["", topic]
        for entry in group:
            lines += [f"  {entry.name}({', '.join(entry.variables)})", f"      {entry.summary}"]
            if full:
                lines += wrapped("; ".join(entry.premises), "      if    ")
                lines += wrapped(entry.conclusion, "      then  " if entry.premises else "      always ")
    return "\n".join(lines[1:])
