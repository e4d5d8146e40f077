"""What one file of a text holds, whatever its markup."""

import re
from bisect import bisect_right
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property

MARKDOWN = (".md", ".qmd", ".markdown", ".rmd", ".myst", ".mdx", ".pdc")
TEX = (".tex", ".ltx")
STYLES = (".sty", ".cls")
CLAIMS = ".claims.toml"

# What each kind is called in a heading, and what is short for it in a label or an environment.
_NAMES = {
    "theorem": "theorem|th[eé]or[eè]me|teorema|satz",
    "lemma": "lemma|lemme|lema",
    "proposition": "proposition|proposici[oó]n|proposizione",
    "corollary": "corollary|corollaire|korollar|coroll?ario",
}
_SHORT = {"thm": "theorem", "lem": "lemma", "prp": "proposition", "prop": "proposition", "cor": "corollary"}
KIND = "|".join(_NAMES.values())


def kind_of(word: str) -> str:
    """The kind of statement that a word names, or nothing."""
    word = word.lower()
    return _SHORT.get(word) or next((kind for kind, name in _NAMES.items() if re.fullmatch(name, word)), "")


@dataclass(frozen=True, eq=False)
class Passage:
    """A theorem, lemma, proposition or corollary, from `line` to `end`. `title` and `body` are markup.

    `anchors` are its other names. If the text gives it no label, it `is_counted` among those of its file.
    """

    kind: str
    label: str
    _: KW_ONLY
    file: str
    line: int
    end: int
    title: str = ""
    body: str = ""
    is_tex: bool = False
    anchors: tuple[str, ...] = ()
    is_counted: bool = False

    @property
    def place(self) -> str:
        return f"{self.file}, line {self.line}"


@dataclass(frozen=True)
class Include:
    """`suffix` is what `name` may leave out. Nothing is said if an `is_optional` one is not there."""

    name: str
    line: int
    suffix: str = ""
    is_optional: bool = False


@dataclass(frozen=True)
class Macro:
    """`text` is the whole definition of `name`. One that `yields` leaves an earlier one in force."""

    name: str
    text: str
    file: str
    line: int
    yields: bool = False


@dataclass(frozen=True)
class Heading:
    level: str  # "chapter" or "section"
    title: str
    line: int


@dataclass(eq=False)
class Page:
    """`source` is the file's text with its comments and its code blanked, line for line."""

    file: str
    source: str
    is_tex: bool = False
    title: str = ""
    passages: list[Passage] = field(default_factory=list)
    includes: list[Include] = field(default_factory=list)
    headings: list[Heading] = field(default_factory=list)

    def line_at(self, position: int) -> int:
        return bisect_right(self._starts, position)

    def group(self, position: int, opening: str = "{") -> tuple[str | None, int]:
        """What the next pair of brackets holds, if it comes at once, and the position after it."""
        start = _SPACE.match(self.source, position).end()  # type: ignore[union-attr]
        if not self.source.startswith(opening, start) or start not in self._closings:
            return None, position
        return self.source[start + 1 : self._closings[start]], self._closings[start] + 1

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *(found.end() for found in re.finditer("\n", self.source))]

    @cached_property
    def _closings(self) -> dict[int, int]:
        """Where each bracket closes. As in TeX, braces nest, and a square one ends at the first `]`."""
        closings: dict[int, int] = {}
        levels: list[list[int]] = [[-1]]  # for each open brace: its position, then the open square brackets
        for found in re.finditer(r"\\.|[][{}]", self.source, re.DOTALL):
            if found[0] == "{":
                levels.append([found.start()])
            elif found[0] == "}" and levels[1:]:
                closings[levels.pop()[0]] = found.start()
            elif found[0] == "[":
                levels[-1].append(found.start())
            elif found[0] == "]":
                closings.update(dict.fromkeys(levels[-1][1:], found.start()))
                del levels[-1][1:]
        return closings


_SPACE = re.compile(r"[ \t]*+\n?+[ \t]*+")


def blanked(text: str) -> str:
    return "\n" * text.count("\n")
