"""The claims of a course's folder. They share their names, and each may belong to a statement of the text."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from fqi_verify.errors import InputError
from fqi_verify.files import excerpt, printable
from fqi_verify.language.claim import Claim, Origin
from fqi_verify.language.loading.claim_files import MAX_REPAIRS, ClaimFile, Files, Table, duplicate
from fqi_verify.language.loading.readings import Memory
from fqi_verify.texts.book import Book, root_of
from fqi_verify.texts.listing import listed
from fqi_verify.texts.pages import CLAIMS, MARKDOWN, Passage

_UNNAMED = re.compile(r"line_\d+")


class Folder:
    """`entries` has the claims of each file, with a fault in the place of a bad one.

    The `states` of a claim there is the reference of its statement in `book`, however it came by one.
    """

    def __init__(
        self, path: Path, *, deep: bool = True, also: Path | None = None, memory: Memory | None = None
    ) -> None:
        paths = listed(path, deep=deep)
        paths += [also] if also else []
        self.path, self.book = path, Book(path, paths)
        holders = [x for x in paths if x.name.lower().endswith((CLAIMS, *MARKDOWN))]
        texts = {os.path.realpath(x): self.book.text(x) for x in holders}
        if not (self.book.texts or self.book.faults):
            kinds = "*.claims.toml, Markdown or LaTeX"
            raise InputError(f"{printable(path)}: there is no file of {kinds} in this folder.")
        self.files = Files({real: text for real, text in texts.items() if text is not None})
        self.faults = list(self.book.faults)
        members: dict[ClaimFile, None] = {}
        for holder in (x for x in holders if texts[os.path.realpath(x)] is not None):
            try:
                members[self.files.read(holder)] = None
            except InputError as error:
                self.faults.append(error)
        self._share_settings(list(members))
        self._tables = {x.key: x for file in reversed(members) for x in file.tables if isinstance(x, Table)}
        self._named: dict[str, Claim] = {}
        self.entries = {file: file.entries(self._macros, memory) for file in members}
        for entries in self.entries.values():
            entries[:] = map(self._unique, entries)
        self.entries = {file: list(self._placed(file)) for file in members}

    def _share_settings(self, members: Sequence[ClaimFile]) -> None:
        for name, setting in ((name, x) for file in members for name, x in file.own.items()):
            first = self.files.shared.setdefault(name, setting)
            if first is not setting and not isinstance(setting, InputError):
                self.files.shared[name] = error = InputError(f"{setting.place()}: {duplicate(first)}")
                self.faults.append(error)

    def _unique(self, entry: Claim | InputError) -> Claim | InputError:
        """A block with no name is named after its line, as one in another file may be."""
        if isinstance(entry, InputError) or _UNNAMED.fullmatch(entry.name):
            return entry
        first = self._named.setdefault(entry.name, entry)
        return entry if first is entry else entry.error("", duplicate(first))

    def _placed(self, file: ClaimFile) -> Iterator[Claim | InputError]:
        for table, entry in zip(file.tables, self.entries[file], strict=True):
            if isinstance(entry, Claim):
                try:
                    passage = self._passage(vars(entry), entry.origin)
                    states = self.book.references[passage] if passage else ""
                    entry = entry if states == entry.states else replace(entry, states=states)
                except ValueError as error:
                    entry = entry.error("states", str(error))
            if isinstance(entry, InputError) and isinstance(table, Table):
                with suppress(ValueError):  # Its statement must not pass for proved without it.
                    if passage := self._passage(table.content, table.origin):
                        entry.states = self.book.references[passage]
            yield entry

    def _passage(self, table: Mapping[str, Any], origin: Origin, depth: int = 0) -> Passage | None:
        """The statement of a claim: that of what it corrects, the one that it names, or the one round it."""
        states, corrects = table.get("states"), table.get("corrects")
        named = self.book.passage(states, origin.file) if states and isinstance(states, str) else None
        if isinstance(corrects, str) and corrects in self._tables and depth < MAX_REPAIRS:
            false = self._tables[corrects]
            content = vars(self._named[corrects]) if corrects in self._named else false.content
            inherited = None
            with suppress(ValueError):  # It is reported in its own place.
                inherited = self._passage(content, false.origin, depth + 1)
            if inherited and named and inherited is not named:
                theirs = excerpt(self.book.references[inherited])
                raise ValueError(
                    f"a repair belongs to the statement of the claim that it corrects, {theirs}."
                )
            named = inherited or named
        return named or self.book.enclosing(origin.file, origin.line or 0)

    def _macros(
        self, table: Mapping[str, Any], origin: Origin, texts: Sequence[str], own: Sequence[str]
    ) -> list[str]:
        passage = self._passage(table, origin)
        if passage and passage.file != origin.file:
            return self.book.macros(texts, passage.file, passage.end, own)
        return self.book.macros(texts, origin.file, origin.line or 0, own)


def course_at(path: Path, memory: Memory | None = None) -> tuple[Folder, list[Passage]]:
    """The course that a folder is, or that a file is part of, with the statements under that path."""
    if path.is_dir():
        return (folder := Folder(path, memory=memory)), folder.book.passages
    if not path.exists():
        raise InputError(f"{printable(path)}: no such file or folder.")
    root = root_of(path)
    folder = Folder(root or path.parent, deep=root is not None, also=path, memory=memory)
    if not (files := folder.book.files_under(path)):
        cause = "\n".join(map(str, folder.book.faults))
        raise InputError(cause or f"{printable(path)}: expected a folder, or a file of Markdown or LaTeX.")
    return folder, [passage for passage in folder.book.passages if passage.file in files]
