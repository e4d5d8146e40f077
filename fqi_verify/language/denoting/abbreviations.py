"""A `let`, with or without parameters. It is read where it is used, as if it were written out there."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from fqi_verify.errors import suggestion
from fqi_verify.language.denoting.values import Item
from fqi_verify.language.sorts import WORDS
from fqi_verify.language.source import Source, canonical, free_names

_HEADING = re.compile(r"\s*([^\s(]+)\s*\((.*)\)\s*", re.DOTALL)


def heading(key: str) -> tuple[str, tuple[str, ...]]:
    """The name and the parameters that a key of `let` declares."""
    found = _HEADING.fullmatch(key)
    return (found[1], tuple(part.strip() for part in found[2].split(","))) if found else (key, ())


def unknown_name(name: str, known: Iterable[str]) -> str:
    advice = suggestion(canonical(name), known) or " Declare it in `given`."
    return f"unknown name {name!r}.{advice}"


@dataclass
class Abbreviation:
    """`node` of `source`, with the names of `scope`. An argument of a `let` is one too.

    A comparison means something else inside Pr or E, so `read` has an entry for each such place.
    """

    source: Source
    node: ast.expr
    scope: Scope
    parameters: tuple[str, ...] = ()
    is_argument: bool = False
    in_prelude: bool = False
    read: dict[str, Item] = field(default_factory=dict)

    def check_names(self, words: Iterable[str]) -> None:
        """Find a misspelt name without reading the formula, whose sorts may not be known yet."""
        unknown = {*free_names(self.node, frozenset(self.parameters))} - {*self.scope, *words, *WORDS}
        for node in ast.walk(self.node) if unknown else ():
            if isinstance(node, ast.Name) and canonical(node.id) in unknown:
                raise self.source.error(node, unknown_name(node.id, [*words, *self.scope, *self.parameters]))

    @cached_property
    def variables(self) -> frozenset[str]:
        """The declared variables that a `let` names, itself or through another."""
        names = () if self.is_argument else free_names(self.node, frozenset(self.parameters))
        entries = {name: self.scope[name] for name in names if name in self.scope}
        return frozenset().union(
            *(
                entry.variables if isinstance(entry, Abbreviation) else [name]
                for name, entry in entries.items()
            )
        )


Scope = Mapping[str, Item | Abbreviation]


def resolved(source: Source, node: ast.expr, scope: Scope) -> tuple[Source, ast.expr, Scope]:
    """What is written at `node`, or if that only names a `let` or an argument, what is written there."""
    while isinstance(node, ast.Name):
        entry = scope.get(canonical(node.id))
        if not isinstance(entry, Abbreviation) or entry.parameters:
            break
        source, node, scope = entry.source, entry.node, entry.scope
    return source, node, scope
