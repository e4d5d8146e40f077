"""A text as a whole: its files in order, with their includes followed, each once."""

from __future__ import annotations

import os
import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from fqi_verify.errors import InputError, suggestion
from fqi_verify.files import excerpt, printable, read_text
from fqi_verify.outputs import SEAL
from fqi_verify.texts import macros, markdown, tex
from fqi_verify.texts.pages import MARKDOWN, STYLES, TEX, Include, Macro, Page, Passage

MAX_BYTES = 2**21
MAX_INCLUDE_DEPTH = 30
MAX_MACROS = 100  # that one claim or one statement needs

SETTINGS = ("_quarto.yml", "myst.yml", "_toc.yml", "_config.yml", "mkdocs.yml", "_bookdown.yml")
_SCRIPT = re.compile(r"(?:mathjax|katex|macros|head).*\.(?:html|js)", re.IGNORECASE)

_Position = tuple[int, ...]  # the line of each include on the way to a place, and then its own


class _Document:
    """A file that no other includes, with all that it includes."""

    def __init__(self, root: Page) -> None:
        self.root = root
        self.pages: dict[Page, _Position] = {}
        self.macros: defaultdict[str, list[tuple[_Position, Macro]]] = defaultdict(list)


class Book:
    """`paths` are read as text, and nothing outside `folder` is. A fault hides no other file.

    `notes` are about includes that could not be followed, and `subject` is what the text calls itself.
    """

    def __init__(self, folder: Path, paths: Sequence[Path]) -> None:
        self.folder, self._real = folder, Path(os.path.realpath(folder))
        self.subject = ""
        self.faults: list[InputError] = []
        self.notes: list[str] = []
        self.texts: dict[str, str | None] = {}  # of each file that was read, by its real path
        self.passages: list[Passage] = []
        self.chapters: dict[Passage, str] = {}
        self._pages: dict[str, Page | None] = {}
        self._macros: dict[Page, list[Macro]] = {}
        self._everywhere: defaultdict[str, dict[str, Macro]] = defaultdict(dict)  # by name, then by text
        self._homes: dict[str, tuple[_Document, Page]] = {}
        self._mentions: dict[str, int] = {}
        settings = sorted((path for path in paths if path.name in SETTINGS), key=lambda x: len(x.parts))
        self._projects = [folder, *(path.parent for path in settings)]
        for path in settings:
            self._configure(path)
        wanted = (x for x in paths if x.suffix.lower() in (*MARKDOWN, *TEX) or _SCRIPT.fullmatch(x.name))
        pages = dict.fromkeys(filter(None, map(self._page, sorted(wanted, key=self._rank))))
        self._assemble(list(pages))
        self._named: defaultdict[str, list[Passage]] = defaultdict(list)
        for passage in self.passages:
            for name in dict.fromkeys([passage.label, *passage.anchors]):
                self._named[name].append(passage)
                self._named[f"{self.relative(passage.file)}#{name}"].append(passage)
        self.references = dict(self._references())
        self._referred = {name: passage for passage, name in self.references.items()}

    @classmethod
    def around(cls, file: Path) -> Book:
        """One file, with what it includes and with the settings of the book that it is part of."""
        folder = root_of(file) or file.parent
        return cls(folder, [*filter(os.path.isfile, (folder / name for name in SETTINGS)), file])

    def relative(self, file: str) -> str:
        return Path(os.path.relpath(file, self.folder)).as_posix()

    def home(self, passage: Passage) -> str:
        """The file that includes the statement's, and that no other includes."""
        return self.relative(self._homes[passage.file][0].root.file)

    def files_under(self, path: Path) -> set[str]:
        """The names of a file and of those that it includes."""
        if not (page := self._pages.get(os.path.realpath(path))):
            return set()
        pages = self._homes[page.file][0].pages
        return {other.file for other, way in pages.items() if way[: len(pages[page])] == pages[page]}

    def passage(self, name: str, file: str = "") -> Passage:
        """What `states = name` means in `file`. Raises `ValueError` with the cause."""
        name = " ".join(name.split())
        if name in self._referred:
            return self._referred[name]
        found = self._named.get(name) or self._named.get(name.lstrip("@#"), [])
        found = [passage for passage in found if passage.file == file] or found
        if not found:
            advice = suggestion(name, self._referred) or " `fqi-verify audit` lists the labels."
            raise ValueError(f"no statement of the text has the label {excerpt(name)}.{advice}")
        if found[1:]:
            both = " or ".join(f'"{self.references[passage]}" ({passage.place})' for passage in found[:4])
            raise ValueError(
                printable(f"{len(found)} statements have the label {excerpt(name)}. Write {both}.")
            )
        return found[0]

    def enclosing(self, file: str, line: int) -> Passage | None:
        passages = self._homes[file][1].passages if file in self._homes else []
        i = bisect_right(passages, line, key=lambda passage: passage.line) - 1
        return passages[i] if i >= 0 and line <= passages[i].end else None

    def macros(
        self, texts: Iterable[str], file: str = "", line: int = 0, own: Iterable[str] = ()
    ) -> list[str]:
        """The definitions that some LaTeX needs at a place of the text, but for those that `own` replace.

        Those of the same document come first. Raises `ValueError` where the others disagree.
        """
        found: dict[str, Macro | None] = dict.fromkeys(name for x in own for name in macros.names_defined(x))
        needed: list[str] = []
        pending = [name for text in texts for name in macros.COMMAND.findall(text)]
        for name in pending:
            if name not in found and (macro := found.setdefault(name, self._macro(name, file, line))):
                needed.append(macro.text)
                pending += macros.COMMAND.findall(macro.text)[2:]
                if len(needed) > MAX_MACROS:
                    raise ValueError(f"it needs more than the limit of {MAX_MACROS} macros of the text.")
        return needed

    def _macro(self, name: str, file: str, line: int) -> Macro | None:
        if file in self._homes and (known := (document := self._homes[file][0]).macros.get(name)):
            here = (*document.pages[self._homes[file][1]], line)
            return known[max(bisect_right(known, here, key=lambda entry: entry[0]) - 1, 0)][1]
        first, *others = self._everywhere.get(name, {"": None}).values()
        if first and others and (second := others[0]):
            raise ValueError(
                printable(
                    f"the text defines {name} in two ways: in {first.file}, line {first.line}, and in "
                    f"{second.file}, line {second.line}. Give the claim `states`, or its own `macros`."
                )
            )
        return first

    def text(self, path: Path) -> str | None:
        """None for a file that cannot be read, which is one of `faults`, and for an earlier report."""
        if (real := os.path.realpath(path)) not in self.texts:
            self.texts[real] = None
            try:
                if not Path(real).is_relative_to(self._real):
                    raise InputError(f"{printable(path)}: this is a link that leaves the course's folder.")
                text = read_text(path, MAX_BYTES)
            except InputError as error:
                self.faults.append(error)
            else:
                self.texts[real] = None if SEAL in text else text
        return self.texts[real]

    def _page(self, path: Path) -> Page | None:
        real, suffix = os.path.realpath(path), path.suffix.lower()
        if real not in self._pages:
            text, name, page = self.text(path), printable(path), None
            if text is not None and suffix in (".html", ".js"):
                page = Page(name, text)
            elif text is not None:
                page = (markdown if suffix in MARKDOWN else tex).page(name, text)
            self._pages[real] = page
        return self._pages[real]

    def _configure(self, path: Path) -> None:
        """Take the title, the order of the files and the macros from the settings of a book."""
        import yaml

        text = self.text(path) or ""
        for name in re.findall(r"[\w./-]+", re.sub(r"(?m)^\s*#.*", "", text)):
            self._mentions.setdefault(_stem(path.parent / name), len(self._mentions))
        try:
            settings: Any = yaml.load(text, yaml.BaseLoader)  # It makes only text, lists and tables.
        except (yaml.YAMLError, RecursionError):
            self.notes.append(f"{printable(path)}: this is not valid YAML, so it was not used.")
            return
        for macro in macros.configured(settings, printable(path)):
            self._everywhere[macro.name].setdefault(_meaning(macro), macro)
        tables = (
            [settings, *map(settings.get, ("book", "website", "project"))] if type(settings) is dict else []
        )
        titles = (x.get("title") or x.get("site_name") for x in tables if isinstance(x, dict))
        self.subject = self.subject or next((x for x in titles if isinstance(x, str)), "")

    def _rank(self, path: Path) -> int:
        return self._mentions.get(_stem(path), len(self._mentions))

    def _assemble(self, pages: list[Page]) -> None:
        self._targets: dict[tuple[Page, Include], Page | None] = {}
        # A path in LaTeX is relative to the main file, so main files go first.
        for page in sorted(pages, key=lambda page: r"\documentclass" not in page.source):
            self._follow(page, page, [page])
        included = set(self._targets.values())
        declared = tex.environments(filter(None, self._pages.values()))
        documents = []
        for page in sorted(pages, key=included.__contains__):
            if page.file not in self._homes:
                documents.append(document := _Document(page))
                self._enter(document, page, (), declared)
        documents = [x for x in documents if any(page.passages for page in x.pages)]
        for document in documents:
            self._add_passages(document, is_alone=len(documents) == 1)
        if len(documents) == 1:
            self.subject = self.subject or documents[0].root.title

    def _follow(self, page: Page, root: Page, way: list[Page]) -> None:
        for include in page.includes:
            if (page, include) in self._targets:
                continue
            self._targets[page, include] = None
            try:
                target = self._target(page, root, include)
                if target in way and include.is_optional:
                    continue
                if target in way:
                    chain = " includes ".join(each.file for each in [*way[way.index(target) :], target])
                    raise InputError(f"this is a cycle: {chain}.")
                if target and len(way) > MAX_INCLUDE_DEPTH:
                    raise InputError(f"includes are nested deeper than the limit of {MAX_INCLUDE_DEPTH}.")
            except InputError as error:
                self.faults.append(InputError(f"{page.file}, include (line {include.line}): {error}"))
                continue
            if target:
                self._follow(target, root, [*way, target])
                self._targets[page, include] = target

    def _target(self, page: Page, root: Page, include: Include) -> Page | None:
        name = include.name
        bases = dict.fromkeys([Path(root.file).parent, Path(page.file).parent, self.folder])
        if name.startswith("/") and not page.is_tex:  # Quarto and MyST mean the project's folder.
            name, bases = (
                name.lstrip("/"),
                {x: None for x in reversed(self._projects) if Path(page.file).is_relative_to(x)},
            )
            bases = bases or {self.folder: None}
        names = dict.fromkeys([name + include.suffix, name] if name.isprintable() else [])
        paths = [Path(os.path.normpath(base / each)) for base in bases for each in names]
        inside = [path for path in paths if Path(os.path.realpath(path)).is_relative_to(self._real)]
        if found := next(filter(os.path.isfile, inside), None):
            is_text = found.suffix.lower() in (*MARKDOWN, *TEX, *STYLES, ".html", ".inc", ".def", "")
            return self._page(found) if is_text else None
        if include.is_optional:
            return None
        if name.startswith("~") or any(path not in inside for path in paths[: 2 * len(names)]):
            raise InputError(
                f"{excerpt(include.name, 200)} is outside the course's folder, and was not read."
            )
        self.notes.append(
            f"{page.file}, line {include.line}: there is no file {excerpt(name, 200)} to include."
        )
        return None

    def _enter(self, document: _Document, page: Page, way: _Position, declared: Any) -> None:
        document.pages[page] = way
        if page.file not in self._homes:
            self._homes[page.file] = document, page
            self._macros[page] = list(macros.defined_in(page))
            if Path(page.file).suffix.lower() not in STYLES:
                page.passages = _labelled(page, tex.passages(page, declared))
        entries: list[Macro | Include] = [*self._macros[page], *page.includes]
        for entry in sorted(entries, key=lambda entry: entry.line):
            if isinstance(entry, Include):
                target = self._targets.get((page, entry))
                if target and target not in document.pages and len(way) < MAX_INCLUDE_DEPTH:
                    self._enter(document, target, (*way, entry.line), declared)
            elif not (entry.yields and entry.name in document.macros):
                document.macros[entry.name].append(((*way, entry.line), entry))
                self._everywhere[entry.name].setdefault(_meaning(entry), entry)

    def _add_passages(self, document: _Document, *, is_alone: bool) -> None:
        pages = [(page, way) for page, way in document.pages.items() if self._homes[page.file][0] is document]
        headings = sorted(((*way, x.line), x.level, x.title) for page, way in pages for x in page.headings)
        level = "chapter" if any(x[1] == "chapter" for x in headings) else "section" * is_alone
        starts = [(position, title) for position, kind, title in headings if kind == level]
        placed = (((*way, passage.line), passage) for page, way in pages for passage in page.passages)
        for position, passage in sorted(placed, key=lambda entry: entry[0]):
            i = bisect_right(starts, position, key=lambda entry: entry[0])
            title = starts[i - 1][1] if i else document.root.title or self.relative(document.root.file)
            self.passages.append(passage)
            self.chapters[passage] = " ".join(title.split())

    def _references(self) -> Iterator[tuple[Passage, str]]:
        """A name for each statement that no other has: its label, or else that with its file."""
        seen: Counter[str] = Counter()
        for passage in self.passages:
            name = passage.label
            if passage.is_counted or self._named[name][1:]:
                name = f"{self.relative(passage.file)}#{name}"
            seen[name] += 1
            yield passage, name + f"#{seen[name]}" * bool(self._named[name][1:])


def root_of(file: Path) -> Path | None:
    """The nearest folder above a file that has the settings of a book, within its repository."""
    for depth in range(len(file.resolve().parents)):
        folder = Path(os.path.normpath(file.parent / ("../" * depth)))
        if any(os.path.isfile(folder / name) for name in SETTINGS):
            return folder
        if os.path.exists(folder / ".git"):
            break
    return None


def _stem(path: Path) -> str:
    return os.path.splitext(os.path.normpath(path))[0]


def _labelled(page: Page, more: Iterable[Passage]) -> list[Passage]:
    """In order. A statement with no label goes by its title, or else is counted."""
    counts: Counter[str] = Counter()
    found = []
    for passage in sorted([*page.passages, *more], key=lambda passage: passage.line):
        label = " ".join((passage.label or passage.title).split())
        counts[passage.kind] += not label
        counted = f"{passage.kind}-{counts[passage.kind]}"
        found.append(replace(passage, label=label or counted, is_counted=not label))
    return found


def _meaning(macro: Macro) -> str:
    """The same for two spellings of a definition."""
    text = re.sub(r"^\\(?:newcommand\{\\\w+\}(?:\[\d\])?|def\\[a-zA-Z]+[#\d\s]*)", "", macro.text)
    return re.sub(r"(?<![a-zA-Z]) | (?![a-zA-Z])", "", text)
