"""What a report is made of, whatever its format.

A plain `str` is always text. Only a writer makes markup, so only the writers escape.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from fqi_verify.courses.plots import Plot
from fqi_verify.report.document.diagram import Diagram
from fqi_verify.report.document.graph import Graph
from fqi_verify.report.document.numbers import measured


@dataclass(frozen=True)
class Math:
    """LaTeX that the toolkit wrote, or that `safe_math` passed. A `display` formula is set large.

    `source` is the formula as it was typed, for a format that cannot typeset it.
    """

    latex: str
    display: bool = False
    source: str = ""


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Strong:
    text: str


@dataclass(frozen=True)
class Script:
    text: str
    place: Literal["sub", "sup"]


@dataclass(frozen=True)
class Link:
    """A link to a section of the same report."""

    anchor: str
    text: str


@dataclass(frozen=True)
class Badge:
    """A word in the colour of a verdict."""

    verdict: str
    text: str = ""


@dataclass(frozen=True)
class Mark:
    """A small sign for one statement among many, which links to it."""

    anchor: str
    status: str
    text: str


Inline = str | Math | Code | Strong | Script | Link | Badge | Mark
Text = Inline | Sequence["Text"]


@dataclass(frozen=True)
class Paragraph:
    text: Text
    role: str = ""  # "lead", "note" or "warning"


@dataclass(frozen=True)
class Quote:
    """The words of the text that is audited."""

    blocks: Sequence[Block]


@dataclass(frozen=True)
class Items:
    items: Sequence[Text]


@dataclass(frozen=True)
class Lines:
    """Pairs of a short label and what it labels, such as "if" and a hypothesis."""

    lines: Sequence[tuple[Text, Text]]


@dataclass(frozen=True)
class Table:
    """The columns in `prose` hold sentences, and take the width that the others leave."""

    header: Sequence[Text]
    rows: Sequence[Sequence[Text]]
    prose: tuple[int, ...] = ()


@dataclass(frozen=True)
class Tally:
    """Counts, each with its verdict and its caption."""

    counts: Sequence[tuple[int, str, str]]


@dataclass(frozen=True)
class Panel:
    title: Text
    blocks: Sequence[Block]
    verdict: str = ""


@dataclass(frozen=True)
class Panels:
    """Side by side, where there is room."""

    panels: Sequence[Panel]


@dataclass(frozen=True)
class Details:
    """Folded away on a screen, and left out of a handout."""

    summary: str
    blocks: Sequence[Block]
    unfolded: bool = False  # then it is shown, in a handout too


@dataclass(frozen=True)
class Figure:
    content: Diagram | Graph | Plot
    caption: Text


@dataclass(frozen=True)
class Section:
    anchor: str
    title: Text
    blocks: Sequence[Block]
    in_handout: bool = True


Block = Paragraph | Quote | Items | Lines | Table | Tally | Panels | Details | Figure | Section


@dataclass(frozen=True)
class Document:
    title: str
    subtitle: str
    summary: Sequence[Block]
    sections: Sequence[Section]


def inlines(text: Text) -> Iterator[Inline]:
    if isinstance(text, Inline):
        yield text
    else:
        for part in text:
            yield from inlines(part)


def joined(parts: Sequence[Text], last: str = " and ") -> list[Text]:
    """The parts as a list in a sentence."""
    separators = ["", *[", "] * (len(parts) - 2), last]
    return [[separator, part] for separator, part in zip(separators, parts, strict=False)]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def tabulated(plot: Plot) -> Table:
    """A plot for a format that has no pictures, at a dozen of its points or fewer."""
    last = len(plot.x) - 1
    kept = sorted({round(i * last / 11) for i in range(12)})
    columns = [plot.x, *(series.values for series in plot.series)]
    rows = [["" if (x := column[i]) is None else measured(x) for column in columns] for i in kept]
    return Table([plot.x_label, *(series.label for series in plot.series)], rows)
