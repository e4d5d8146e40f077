"""Reading claims from TOML files and from the `claim` blocks of Markdown, with their settings and imports."""

from __future__ import annotations

import os
from collections import ChainMap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import Any

from fqi_verify.errors import InputError
from fqi_verify.files import FilePath, excerpt, printable, read_text
from fqi_verify.language.claim import Claim, Origin
from fqi_verify.language.loading.fences import Fault, claim_blocks
from fqi_verify.language.loading.readings import Memory, with_latex_read
from fqi_verify.language.loading.shared import Macros, Setting, Settings, claim_within, setting
from fqi_verify.language.loading.toml_text import Piece, pieces
from fqi_verify.texts.pages import CLAIMS, MARKDOWN

MAX_BYTES = 2**21
MAX_CLAIMS = 1000
MAX_REPAIRS = 30  # in a chain, each of the one before
MAX_IMPORT_DEPTH = 30


def load_claims(path: FilePath) -> list[Claim]:
    """The claims of a `.claims.toml`, `.md` or `.qmd` file, in order. The first bad one is an InputError."""
    claims = []
    for entry in read_claims(path):
        if isinstance(entry, InputError):
            raise entry
        claims.append(entry)
    return claims


def read_claims(path: FilePath) -> list[Claim | InputError]:
    """Like `load_claims`, but a bad claim is an error in its place in the list, and hides no other."""
    return Files().read(path).entries()


@dataclass(eq=False)
class ClaimFile:
    """`settings` are its `own` and those that it imports. `tables` are its claims, or faults in their place.

    A claim is made only once every setting that it could name has been read.
    """

    name: str
    path: Path
    tables: list[Table | InputError] = field(default_factory=list)
    imports: list[ClaimFile] = field(default_factory=list)
    own: dict[str, Setting | InputError] = field(default_factory=dict)
    settings: dict[str, Setting | InputError] = field(default_factory=dict)
    visible: Settings = field(default_factory=dict)

    def entries(self, macros: Macros | None = None, memory: Memory | None = None) -> list[Claim | InputError]:
        """Without `macros`, a claim in Markdown has those of its file and of what that includes."""
        macros = macros or (_own_macros(self.path) if self.path.suffix.lower() in MARKDOWN else None)
        lines: dict[str, int | None] = {}
        found = []
        for table in self.tables:
            entry = table if isinstance(table, InputError) else table.claim(self.visible, macros, memory)
            if isinstance(entry, Claim) and entry.name in lines:
                entry = entry.error("", f"duplicate name: line {lines[entry.name]} has it too. Rename one.")
            elif isinstance(entry, Claim):
                lines[entry.name] = entry.origin.line
            found.append(entry)
        return found


def _own_macros(path: Path) -> Macros:
    from fqi_verify.texts.book import Book

    book = cache(partial(Book.around, path))

    def macros(_: Mapping[str, Any], origin: Origin, texts: Sequence[str], own: Sequence[str]) -> list[str]:
        return book().macros(texts, printable(path), origin.line or 0, own)

    return macros


class Files:
    """Reads each file once, however many import it.

    `members` has the text of each file of a course by its real path. They all see the `shared` settings.
    """

    def __init__(self, members: Mapping[str, str] | None = None) -> None:
        self.done: dict[str, ClaimFile] = {}
        self.wanted: dict[str, None] = {}  # with those that are missing or cannot be read
        self.shared: dict[str, Setting | InputError] = {}
        self._members = members or {}
        self._open: dict[str, str] = {}

    def read(self, path: FilePath) -> ClaimFile:
        real = os.path.realpath(path)
        self.wanted[real] = None
        if real not in self.done:
            self._open[real] = name = printable(os.fspath(path))
            try:
                self.done[real] = self._parsed(ClaimFile(name, Path(path)), self._members.get(real))
            finally:
                del self._open[real]
        return self.done[real]

    def _parsed(self, file: ClaimFile, member: str | None) -> ClaimFile:
        text = read_text(file.path, MAX_BYTES) if member is None else member
        file.visible = file.settings if member is None else ChainMap(self.shared, file.settings)
        is_markdown = file.path.suffix.lower() in MARKDOWN
        found = _markdown_pieces(file.name, text) if is_markdown else pieces(text)
        tables = list(islice((x for piece in found for x in _tables(file.name, piece)), 2 * MAX_CLAIMS + 1))
        if len(tables) > 2 * MAX_CLAIMS or sum(not _is_preamble(x) for x in tables) > MAX_CLAIMS:
            raise InputError(f"{file.name}: more than the limit of {MAX_CLAIMS:,} claims.")
        for table in tables:
            if isinstance(table, Table) and table.is_import:
                self._import(file, table)
            elif isinstance(table, Table) and table.holds_settings:
                _add_settings(file, table)
        file.settings.update(file.own)
        file.tables += (x for x in tables if not _is_preamble(x))
        if member is None and not (file.tables or file.settings or file.imports):
            example = (
                "a fenced block marked `claim`" if is_markdown else "a table: [my_claim], and then a `show`"
            )
            raise InputError(f"{file.name}: there is no claim in this file. A claim is {example}.")
        return file

    def _import(self, file: ClaimFile, table: Table) -> None:
        place = f"{file.name}, import (line {table.origin.line})"
        for name in table.content if isinstance(table.content, list) else [table.content]:
            try:
                imported = self.read(self._target(file.path, name))
            except InputError as error:
                file.tables.append(InputError(f"{place}: {error}"))
                continue
            file.imports.append(imported)
            # A fault with no name may be a setting, a claim or an import that this file is missing.
            faults = (x for x in imported.tables if isinstance(x, InputError) and x.name is None)
            file.tables += [InputError(f"{place}: {fault}") for fault in islice(faults, 1)]
            for key, found in imported.settings.items():
                if file.settings.setdefault(key, found) is not found:
                    file.settings[key] = InputError(f"{place}: two files have a setting of this name.")

    def _target(self, path: Path, name: object) -> Path:
        if not (isinstance(name, str) and name.lower().endswith((CLAIMS, *MARKDOWN)) and name.isprintable()):
            raise InputError(f"expected the name of a .claims.toml or Markdown file, not {excerpt(name)}.")
        target = path.parent / name.replace("\\", "/")
        if os.path.realpath(target) in self._open:
            chain = " imports ".join([*self._open.values(), printable(target)])
            raise InputError(f"this is a cycle: {chain}.")
        if len(self._open) > MAX_IMPORT_DEPTH:
            raise InputError(f"imports are nested deeper than the limit of {MAX_IMPORT_DEPTH}.")
        if os.path.exists(target) and not os.path.isfile(target):
            raise InputError(f"{printable(target)}: this is not a regular file.")
        return target


@dataclass(frozen=True)
class Table:
    """One top-level key of the TOML, with what it holds."""

    key: str
    content: Any
    origin: Origin

    @property
    def is_import(self) -> bool:
        return self.key == "import" and not isinstance(self.content, dict)

    @property
    def holds_settings(self) -> bool:
        return self.key == "setting" and isinstance(self.content.get("show", {}), dict)

    def claim(self, settings: Settings, macros: Macros | None, memory: Memory | None) -> Claim | InputError:
        try:
            for key in ("states", "partial", "corrects", "cited"):
                if isinstance(value := self.content.get(key), str) and not value.strip():
                    place = self.origin.place(self.key, key)
                    raise InputError(f"{place}: this is empty. Fill it in, or remove the key.")
            unread = claim_within(
                self.key, self.content, replace(self.origin, is_partial=True), settings, macros
            )
            return with_latex_read(unread, memory)
        except InputError as error:
            error.name, error.states = self.key, str(self.content.get("states", ""))
            return error


def _is_preamble(table: Table | InputError) -> bool:
    return isinstance(table, Table) and (table.is_import or table.holds_settings)


def _add_settings(file: ClaimFile, table: Table) -> None:
    lines, own = table.origin.key_lines, file.own
    for name, content in table.content.items():
        key_lines = {
            key.removeprefix(f"{name} "): n for key, n in lines.items() if key.startswith(f"{name} ")
        }
        origin = Origin(file.name, lines.get(name, table.origin.line), key_lines, noun="setting")
        try:
            if name in own:
                raise InputError(f"{origin.place(name)}: {duplicate(own[name])}")
            own[name] = setting(name, content, origin, file.visible)
        except InputError as error:
            own[name] = error
            file.tables.append(error)


def duplicate(first: Setting | Claim | InputError) -> str:
    place = (
        "" if isinstance(first, InputError) else f": {first.origin.file}, line {first.origin.line} has it too"
    )
    return f"duplicate name{place}. Rename one."


def _markdown_pieces(file: str, text: str) -> Iterator[Piece | InputError]:
    for block in claim_blocks(text) if "claim" in text.lower() else ():
        if isinstance(block, Fault):
            yield InputError(f"{file}, line {block.line}: {block.cause}")
            continue
        found = pieces(block.content, block.line + 1)
        # A block with no header is one claim, named on its fence or else after its line.
        named = f"[{block.name or f'line_{block.line}'}]\n{block.content}"
        is_preamble = found[0].key_lines.keys() <= {"import"} and found[0].key_lines
        yield from found if found[1:] or is_preamble else pieces(named, block.line)


def _tables(file: str, piece: Piece | InputError) -> Iterator[Table | InputError]:
    if isinstance(piece, InputError):
        yield piece
        return
    try:
        tables = piece.parse(file)
    except InputError as error:
        error.name = None if piece.name in ("", "setting") else piece.name
        yield error
        return
    for key, content in tables.items():
        line = piece.key_lines.get("" if piece.name else key)
        table = Table(key, content, Origin(file, line, piece.key_lines))
        if not (isinstance(content, dict) or table.is_import):
            cause = "write its header with single brackets" if piece.name else "put [my_claim] above it"
            fault = InputError(f"{file}, line {line}: {excerpt(key)} belongs to no claim: {cause}.")
            fault.name = piece.name or None
            yield fault
            return
        yield table
