"""The results of the library that `using` can name, for a reader to look up."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from fqi_verify.checking.description import one_line, wrapped
from fqi_verify.errors import InputError, suggestion
from fqi_verify.files import excerpt
from fqi_verify.kernel import AND, IMPLIES, App, Term, conjunction, operands
from fqi_verify.language import Claim, translate
from fqi_verify.language.denoting.abbreviations import heading
from fqi_verify.language.kinds import is_private
from fqi_verify.prover import forms, stored
from fqi_verify.prover.auto.citing.catalogue import example_sorts
from fqi_verify.prover.library import Filed, Result, Stated, Topic, topics

STATEMENTS = Path(__file__).parents[1] / "library" / "proofs" / "statements.jsonl"


class Said(NamedTuple):
    """The premises and the conclusion are the kernel's own, but that the draws stand for their laws.

    `where` has the abbreviations in them.
    """

    premises: tuple[str, ...]
    conclusion: str
    where: tuple[str, ...]


@cache
def kept() -> dict[str, Said]:
    """By `Entry.key`, what scripts/store_statements.py wrote. Writing the whole library takes seconds."""
    rows = map(json.loads, STATEMENTS.read_text("utf-8").splitlines())
    return {key: Said(tuple(premises), conclusion, tuple(where)) for key, premises, conclusion, where in rows}


@dataclass(frozen=True)
class Entry:
    result: Result
    topic: str

    @property
    def variables(self) -> tuple[str, ...]:
        """Arguments fill them in order."""
        return tuple(x.name for x in self.result.statement(*example_sorts(self.result))[0])

    @property
    def key(self) -> str:
        """Of the result's term, and of the text whose phrases it is written with."""
        variables, formula = (result := self.result).statement(*example_sorts(self.result))
        text = result.topic.digest(result.name) if isinstance(result, Filed) else ""
        return stored.digest(f"{result.name} {text} {variables} {formula.digest}")

    def said(self) -> Said:
        return kept().get(self.key) or self.written()

    def written(self) -> Said:
        from fqi_verify.language.writing import Writer

        claim, sorts = Claim(show="True"), example_sorts(self.result)
        if isinstance(self.result, Stated):
            generic = forms.parameters(self.result.claim)
            form = forms.form_of(generic, sorts)[0]
            claim, sorts = forms.spelt_out(self.result.claim, form), forms.own_sorts(generic, form)
        variables, formula = self.result.statement(*sorts)
        claim = replace(claim, steps=(), using=())
        writer, premises = Writer(claim, variables), [f"draw {one_line(entry)}" for entry in claim.draw]
        implied = _of_draws(claim) if claim.draw else ()
        while isinstance(formula, App) and formula.head is IMPLIES:
            premise, formula = formula.args
            if premise not in implied:
                premises.append(writer.text(premise))
        conclusion, where = writer.text(formula), list[str]()
        for key, text in reversed([*claim.constants.items(), *claim.let.items()]):
            if re.search(rf"\b{heading(key)[0]}\b", " ".join([*premises, conclusion, *where])):
                where.insert(0, f"{key} = {one_line(text)}")
        return Said(tuple(premises), conclusion, tuple(where))

    def json(self) -> dict[str, object]:
        about = {"name": self.result.name, "variables": self.variables, "summary": self.result.summary}
        return {**about, **self.said()._asdict(), "topic": self.topic}


def _of_draws(claim: Claim) -> Sequence[Term]:
    """The premises that only say what a draw, or the random variable that it is from, is."""
    statement = translate(claim, is_total=True)
    unnamed = (
        fact for fact in statement.standing if any(is_private(X) for x in fact.free for X in x.sort.axes)
    )
    return operands(
        AND, conjunction([*unnamed, *(statement.experiment.facts if statement.experiment else ())])
    )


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
    return [Entry(public[name].results[name], public[name].title) for name in chosen]


def _mentions(topic: Topic, name: str, word: str) -> bool:
    return word.casefold() in f"{name} {topic.results[name].summary} {topic.title}".casefold()


def listing(entries: Sequence[Entry], *, full: bool) -> str:
    """The entries under their topics. With `full`, each has its exact statement."""
    lines = []
    for topic, group in groupby(entries, lambda entry: entry.topic):
        lines += ["", topic]
        for entry in group:
            lines += [f"  {entry.result.name}({', '.join(entry.variables)})", f"      {entry.result.summary}"]
            if full:
                said = entry.said()
                lines += wrapped("; ".join(said.premises), "      if    ")
                lines += wrapped(said.conclusion, "      then  " if said.premises else "      always ")
                lines += wrapped("; ".join(said.where), "      where ")
    return "\n".join(lines[1:])
