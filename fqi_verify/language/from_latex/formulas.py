"""One formula of LaTeX as plain text, or an error that points into it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache

from fqi_verify.errors import InputError
from fqi_verify.files import printable
from fqi_verify.language import sorts
from fqi_verify.language.from_latex import lines, statements
from fqi_verify.language.from_latex.atoms import Row
from fqi_verify.language.from_latex.faults import Ambiguous, Fault, Misfit, most_telling
from fqi_verify.language.from_latex.grammar import Parser
from fqi_verify.language.from_latex.layout import laid_out
from fqi_verify.language.from_latex.phrases import Phrase
from fqi_verify.language.from_latex.scope import Unsorted
from fqi_verify.language.from_latex.tokens import Macro, Macros, define, expand, tokenised
from fqi_verify.language.source import MAX_LENGTH, pointed_at


@contextmanager
def blaming(text: str, place: str) -> Iterator[None]:
    try:
        yield
    except Fault as fault:
        line = printable(re.sub(r"\s", " ", text))
        start, end = (len(printable(re.sub(r"\s", " ", text[:i]))) for i in (fault.start, fault.end))
        raise InputError(pointed_at(place, line, start, end) + printable(fault.cause)) from None
    except Unsorted as unsorted:
        raise InputError(
            f"{place}: {unsorted} is not known yet here. Draw it or define it earlier."
        ) from None
    except RecursionError:
        raise InputError(f"{place}: the formula nests deeper than the limit.") from None


@lru_cache(maxsize=64)
def macros_of(definitions: tuple[str, ...]) -> Macros:
    """Those of a text, where a definition that cannot be read matters only if it is used."""
    macros: dict[str, Macro] = {}
    for text in definitions:
        define(macros, text, is_strict=False)
    return macros


def atoms_of(text: str, macros: Macros) -> Row:
    if len(text) > MAX_LENGTH:
        raise Fault(f"the formula is longer than the limit of {MAX_LENGTH:,} characters.")
    return laid_out(expand(tokenised(text), macros))


def read(p: Parser, row: Row, *, as_steps: bool = False) -> list[Phrase]:
    rows = lines.steps(row) if as_steps else [lines.whole(row)]
    if not (rows and all(rows)):
        raise Fault("the formula is empty.")
    found = [statements.displayed(p, each) for each in rows]
    for phrase, each in zip(found, rows, strict=True):
        if phrase.role:
            raise Misfit(f"{phrase.role.value}.", *each)
    return found


def read_with_parameters(p: Parser, row: Row, parameters: Sequence[str]) -> str:
    """The body of a `let`, whose parameters have no sorts. All the sorts that fit must give one reading."""
    usual = [sort for name in parameters for sort in p.notation.usual.get(name, ())]
    declared = [text.strip() for text in p.given.values() if text.strip() != "Set"]
    plain = [name for name in sorts.NAMES if name not in ("Int", "Bool", "RandomVariable", sorts.MODEL)]
    kinds = {
        sorts.parse(text, p.reader.sets(), "%"): text
        for text in (*usual, *declared, *plain, *p.reader.sets())
        if all(word in (*sorts.WORDS, *p.reader.sets()) for word in re.findall(r"\w+", text))
    }
    readings: dict[str, Mapping[str, str]] = {}
    failures: list[Misfit] = []

    def attempt(inner: Parser, chosen: Mapping[str, str]) -> None:
        try:
            inner.work.symbols.clear()
            readings.setdefault(read(inner, row)[0].text, chosen)
        except Unsorted as unsorted:
            if str(unsorted) not in parameters:
                raise
            for sort in kinds.values():
                attempt(inner.of_sort(str(unsorted), sort), {**chosen, str(unsorted): sort})
        except Misfit as failure:
            failures.append(failure)

    attempt(replace(p, unsorted=p.unsorted | {*parameters}), {})
    if len(readings) > 1:
        first, second, *_ = (
            f"`{text}` ({', '.join(f'{name}: {sort}' for name, sort in chosen.items())})"
            for text, chosen in readings.items()
        )
        raise Ambiguous(
            f"by the sorts of its parameters this could be {first} or {second}. Write the plain form.", *row
        )
    if not readings:
        raise most_telling(failures)
    return next(iter(readings))
