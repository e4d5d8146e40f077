"""Notation as data: a pattern of LaTeX with holes, and the plain formula that it stands for."""

import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from fqi_verify.language.from_latex import symbols
from fqi_verify.language.from_latex.atoms import Atom, Row, Shape, is_term_boundary, positions, walk
from fqi_verify.language.from_latex.faults import Fault
from fqi_verify.language.from_latex.layout import laid_out
from fqi_verify.language.from_latex.names import spelt
from fqi_verify.language.from_latex.phrases import HOLE, with_stand_ins
from fqi_verify.language.from_latex.tokens import Macros, expand, tokenised
from fqi_verify.language.source import Source

_FOLDER = Path(__file__).parents[2] / "library" / "notation"
_SEPARATORS = (",", ";", r"\mid", r"\|")

Captures = Mapping[int, Row]


@dataclass(frozen=True)
class Rule:
    """`guards` has the sorts that each hole may have. A rule that `is_own` speaks of the claim's names.

    One with a `guess` is for drafts only, and that says what it takes the notation to mean.
    """

    pattern: Row
    template: str
    guards: tuple[tuple[str, ...], ...]
    is_own: bool
    guess: str = ""

    @cached_property
    def is_infix(self) -> bool:
        """Whether it matches a whole row: it starts with a hole, or it is a relation."""
        return _is_hole(self.pattern[0]) or bool(positions(self.pattern, symbols.COMPARISONS))

    @cached_property
    def head(self) -> str:
        """The text of its first atom, unless that is a hole."""
        return self.pattern[0].text * (self.pattern[0].shape is not Shape.HOLE)

    @cached_property
    def landmarks(self) -> frozenset[str]:
        return frozenset(atom.text for atom in self.pattern if atom.shape is not Shape.HOLE)

    @cached_property
    def operand(self) -> int | None:
        """The hole that ends it, as in an operator and its operand."""
        return int(self.pattern[-1].text) if _is_hole(self.pattern[-1]) and not self.is_infix else None


@dataclass(frozen=True)
class Notation:
    """`usual` has the sorts that the field gives to a letter, the likeliest first.

    `model` is a formula for the claim's own model.
    """

    own: Sequence[Rule]
    field: Sequence[Rule]
    usual: Mapping[str, Sequence[str]]
    model: str


def rule(pattern: str, meaning: str, macros: Macros, *, is_own: bool) -> Rule:
    """`meaning` is a template, and then maybe a semicolon and the sorts of the holes."""
    row = laid_out(expand(tokenised(pattern), macros))
    template, _, listed = meaning.partition(";")
    typed = sorted(int(atom.text) for atom in walk(row) if atom.shape is Shape.HOLE)
    if not row or all(map(_is_hole, row)):
        raise Fault("a pattern needs a symbol of its own.", *row)
    if typed != list(range(1, len(typed) + 1)):
        raise Fault("the holes of a pattern are #1, #2 and so on, each once.", *row)
    if any(int(number) > len(typed) for number in HOLE.findall(template)):
        raise Fault("the formula uses a hole that the pattern lacks.", *row)
    guards = [tuple(guard.strip() for guard in each.split("|")) for each in listed.split(",") if each.strip()]
    if len(guards) not in (0, len(typed)):
        raise Fault("after the semicolon comes one sort for each hole.", *row)
    if is_own:
        plain = Source(with_stand_ins(template)).text
        template = plain.replace(with_stand_ins("#1")[:-1], "#")
    return Rule(row, template.strip(), tuple(guards or [("Any",)] * len(typed)), is_own)


@cache
def field_notation(model: str) -> Notation:
    """The tables `any` and `model` of each file. A pattern is also read with each variant of its symbol."""
    rules: list[Rule] = []
    usual: dict[str, Sequence[str]] = {}
    own = ""
    for file, section in _sections(model):
        own = file.get("model", own)
        for letters, listed in section.pop("usual", {}).items():
            usual |= dict.fromkeys(letters.split(), listed)
        section.pop("guess", None)
        rules += _rules(section, file.get("variants", {}))
    return Notation((), rules, usual, own)


@cache
def guessing(model: str) -> tuple[Notation, Mapping[str, str]]:
    """The notation with what a draft may guess, and the sorts of the names that a guess may bring in."""
    field, rules, implied = field_notation(model), list[Rule](), dict[str, str]()
    for file, section in _sections(model):
        implied |= file.get("implied", {})
        for guess in section.get("guess", ()):
            that, others = guess.pop("that"), guess.pop("variants", {})
            respelt = {key: section[key] for key in section if key.startswith((*others,))}
            rules += (replace(x, guess=that) for x in _rules(respelt, others) if x not in field.field)
            rules += (replace(x, guess=that, is_own=True) for x in _rules(guess, {}))
    return replace(field, field=[*field.field, *rules]), implied


def _sections(model: str) -> Iterator[tuple[dict[str, Any], dict[str, Any]]]:
    files = (tomllib.loads(path.read_text("utf-8")) for path in sorted(_FOLDER.glob("*.toml")))
    return ((file, file.get(key, {})) for file in files for key in ("any", model))


def _rules(table: Mapping[str, str | list[str]], variants: Mapping[str, Sequence[str]]) -> Iterator[Rule]:
    for pattern, meanings in table.items():
        head = next((head for head in variants if pattern.startswith(head)), "")
        for variant in (head, *variants.get(head, ())):
            for meaning in [meanings] if isinstance(meanings, str) else meanings:
                yield rule(variant + pattern[len(head) :], meaning, {}, is_own=False)


def _is_hole(atom: Atom) -> bool:
    return atom.shape is Shape.HOLE and atom.is_bare and not atom.font


def at_start(found: Rule, row: Row) -> Iterator[tuple[Captures, Atom, int]]:
    """Each match but for the operand: what the holes hold, the scripts left over, and the atoms used."""
    pattern = found.pattern[:-1] if found.operand else found.pattern
    if found.is_infix or len(row) < len(found.pattern) or not _is_like(pattern[0], row[0]):
        return
    last, own = row[len(pattern) - 1], pattern[-1]
    spare = replace(last, sub=() if own.sub else last.sub, sup=() if own.sup else last.sup)
    if not (found.operand and (spare.sub or spare.sup)):
        kept = replace(last, sub=last.sub if own.sub else (), sup=last.sup if own.sup else ())
        for captures in matches(pattern, (*row[: len(pattern) - 1], kept)):
            yield captures, spare, len(pattern)


def matches(pattern: Row, row: Row) -> Iterator[Captures]:
    if not pattern or not row:
        yield from [] if pattern or row else [{}]
    elif not _is_hole(pattern[0]):
        for captures in _atom_matches(pattern[0], row[0]):
            yield from ({**captures, **rest} for rest in matches(pattern[1:], row[1:]))
    else:
        # Beside a sign, a hole holds one term: #1 - #2 does not match a - b + c.
        is_term = bool(positions(pattern, symbols.SIGNS + symbols.PRODUCTS))
        is_single = len(pattern) > 1 and _is_hole(pattern[1])
        for n in range(1, 2 if is_single else len(row) + 1):
            if row[n - 1].sign in _SEPARATORS or (is_term and is_term_boundary(row, n - 1)):
                break
            if len(pattern) > 1 or n == len(row):
                yield from ({int(pattern[0].text): row[:n], **rest} for rest in matches(pattern[1:], row[n:]))


def _is_like(pattern: Atom, atom: Atom) -> bool:
    if pattern.shape is Shape.HOLE:
        return atom.is_symbol and pattern.marks == atom.marks and pattern.font in ("", atom.font)
    own = (pattern.shape, pattern.text, pattern.font, pattern.marks, len(pattern.parts))
    return own == (atom.shape, atom.text, atom.font, atom.marks, len(atom.parts))


def _atom_matches(pattern: Atom, atom: Atom) -> Iterator[Captures]:
    if not _is_like(pattern, atom):
        return
    found: list[Captures] = [{}]
    if pattern.shape is Shape.HOLE:
        bare = replace(atom.unscripted, marks=(), font="" if pattern.font else atom.font)
        found = [{int(pattern.text): (bare,)}]
    own = (*pattern.parts, pattern.sub, pattern.sup)
    for part, row in zip(own, (*atom.parts, atom.sub, atom.sup), strict=False):
        is_word = len(part) == 1 and part[0].shape is Shape.WORD and part[0].is_bare
        if not (is_word and part[0].text == spelt(row)):
            found = [{**captures, **more} for more in matches(part, row) for captures in found]
    yield from found
