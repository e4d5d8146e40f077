"""The results of the library that `using` can name, for a reader to look up."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from fqi_verify.checking.description import wrapped
from fqi_verify.errors import InputError, suggestion
from fqi_verify.files import excerpt
from fqi_verify.kernel import IMPLIES, App
from fqi_verify.prover.auto.catalogue import example_sorts
from fqi_verify.prover.library import Result, Topic, topics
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
    public = {name: topic for topic in topics() for name in sorted(topic.names) if not name.startswith("_")}
    if len(words) == 1 and words[0] in public:
        chosen = [words[0]]
    else:
        chosen = [
            name for name, topic in public.items() if all(_mentions(topic, name, word) for word in words)
        ]
    if not chosen:
        asked = " ".join(words)
        raise InputError(f"no result of the library mentions {excerpt(asked)}.{suggestion(asked, public)}")
    return [_entry(public[name].results[name], public[name]) for name in chosen]


def _entry(result: Result, topic: Topic) -> Entry:
    variables, formula = result.statement(*example_sorts(result))
    premises = []
    while isinstance(formula, App) and formula.head is IMPLIES:
        premise, formula = formula.args
        premises.append(written(premise))
    names = tuple(x.name for x in variables)
    return Entry(result.name, names, result.summary, tuple(premises), written(formula), topic.title)


def _mentions(topic: Topic, name: str, word: str) -> bool:
    return word.casefold() in f"{name} {topic.results[name].summary} {topic.title}".casefold()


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
