"""The syntax of an entry of `draw`.

entry := item {";" item} {"for" ... "in" ...};  item := targets "~" law | "(" entry ")"
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from fqi_verify.errors import InputError
from fqi_verify.files import excerpt
from fqi_verify.language.source import MAX_LENGTH, Source

MAX_DEPTH = 8  # of brackets

_FORM = 'A draw reads "x ~ law", and `;` separates those that share a loop.'


@dataclass(frozen=True)
class Choice:
    names: Source
    law: Source

    @property
    def targets(self) -> list[ast.expr]:
        tree = self.names.tree
        return tree.elts if isinstance(tree, ast.Tuple) and tree.elts else [tree]


@dataclass(frozen=True)
class Block:
    """`loops` is a generator, whose `for` clauses repeat the items."""

    items: tuple[Choice | Block, ...]
    loops: Source | None

    @property
    def clauses(self) -> list[ast.comprehension]:
        return getattr(self.loops and self.loops.tree, "generators", [])

    @property
    def choices(self) -> Iterator[Choice]:
        for item in self.items:
            yield from item.choices if isinstance(item, Block) else [item]

    @property
    def sources(self) -> Iterator[Source]:
        for item in self.items:
            yield from item.sources if isinstance(item, Block) else [item.names, item.law]
        yield from filter(None, [self.loops])


def parse(text: str, place: str) -> Block:
    if len(text) > MAX_LENGTH:
        raise InputError(f"{place}: the entry is longer than the limit of {MAX_LENGTH:,} characters.")
    return _block(re.sub("[∼～˜]", "~", text), place, 0)


def _outside_brackets(pattern: str, text: str) -> Iterator[int]:
    depth = 0
    for found in re.finditer(rf"[][(){{}}]|{pattern}", text):
        depth += (found[0] in "([{") - (found[0] in ")]}")
        if not depth and found[0] not in ")]}":
            yield found.start()


def _split(separator: str, text: str) -> list[str]:
    cuts = [-1, *_outside_brackets(separator, text), len(text)]
    return [text[start + 1 : end].strip() for start, end in pairwise(cuts)]


def _block(text: str, place: str, depth: int) -> Block:
    if depth > MAX_DEPTH:
        raise InputError(f"{place}: loops in brackets nest at most {MAX_DEPTH} deep.")
    if sum(map(text.count, "([{")) != sum(map(text.count, ")]}")):
        raise InputError(f"{place}: the brackets of {excerpt(text)} do not match.")
    end = next(_outside_brackets(r"\bfor\b", text), len(text))
    if set(text[end:]) & set(";~"):
        raise InputError(
            f"{place}: a loop repeats all that stands before it, so nothing can follow {excerpt(text[end:])}."
            " Put the loop in brackets with its draws, or start another entry."
        )
    items = tuple(_item(part, place, depth) for part in _split(";", text[:end].strip().removesuffix(";")))
    return Block(items, Source(f"(... {text[end:]})", place) if text[end:] else None)


def _item(text: str, place: str, depth: int) -> Choice | Block:
    sides = _split("~", text)
    if len(sides) == 2 and all(sides):
        return Choice(Source(sides[0], place), Source(sides[1], place))
    if len(sides) == 1 and "~" in text and (text[0], text[-1]) == ("(", ")"):
        return _block(text[1:-1], place, depth + 1)
    raise InputError(f"{place}: {excerpt(text)} is not one draw. {_FORM}")
