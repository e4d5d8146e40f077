"""A report as GitHub's Markdown: its syntax for mathematics, Mermaid for drawings, tables for plots."""

import html
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from fqi_verify.courses.plots import Plot
from fqi_verify.files import printable
from fqi_verify.language.latex import GREEK
from fqi_verify.report.document import blocks as b
from fqi_verify.report.document.diagram import Diagram
from fqi_verify.report.document.graph import Graph

_LOOKS = {  # a mark, and a fill
    "proved": ("✅", "#dcf0e3"),
    "partly": ("☑️", "#dcf0e3"),
    "proved-if": ("🔗", "#dde8f8"),
    "refuted": ("❌", "#fadbd8"),
    "corrected": ("🔧", "#fadbd8"),
    "not-refuted": ("❔", "#fcefc7"),
    "open": ("❔", "#fcefc7"),
    "vacuous": ("⚠️", "#e9e0f7"),
    "ill-defined": ("⚠️", "#e9e0f7"),
    "unstated": ("▫️", "#eeeeee"),
}
_MARKS = {verdict: mark for verdict, (mark, _) in _LOOKS.items()}
_MARKUP = re.compile(
    r"[\\`*\[\]<>#|~&]|(?<![^\W_])_|_(?![^\W_])|!$|^[-+=]|(?<=\d)[.)](?= |$)|:(?=//)|(?<=www)\.",
    re.IGNORECASE,
)
# GitHub finds formulas, addresses and emoji after it has read the Markdown, when a backslash is gone.
_LATE_MARKUP = re.compile(r"[$@]|:(?=[\w+\\-]+:)")
# A bar would end a cell of a table, GitHub reads < as the start of a tag, and it forbids \operatorname.
_RESPELT = {
    r"\|": r"\Vert ",
    "|": r"\vert ",
    "<": r"\lt ",
    ">": r"\gt ",
    r"\changed": r"\textcolor{red}",
    r"\operatorname": r"\mathrm",
}
# GitHub charges each formula one unit, and one for each brace that opens. Past these it shows an error.
PAGE_BUDGET, FORMULA_BUDGET = 2000, 1000
_MERMAID_LENGTH, _MERMAID_ARROWS = 50_000, 500  # its default limits


def markdown(document: b.Document) -> str:
    """Formulas that are folded away share what the others leave of the budget, and the rest stay as typed."""
    blocks = [*document.summary, *document.sections]
    trial = _Writer({False: PAGE_BUDGET, True: 0})
    trial.blocks(blocks, 2)
    left = trial.budgets[False]
    body = _Writer({False: PAGE_BUDGET - left, True: left}).blocks(blocks, 2)
    return f"# {escaped(document.title)}\n\n{escaped(document.subtitle)}\n\n{body}\n"


def escaped(text: str) -> str:
    line = re.sub(r"\s+", " ", printable(text))
    return _LATE_MARKUP.sub(r"<span>\g<0></span>", _MARKUP.sub(r"\\\g<0>", line))


@dataclass(frozen=True)
class _Writer:
    budgets: dict[bool, int]  # what is left for the formulas in view, and for those folded away
    folded: bool = False

    def blocks(self, blocks: Sequence[b.Block], level: int) -> str:
        return "\n\n".join(filter(None, (self._block(block, level) for block in blocks)))

    def _block(self, block: b.Block, level: int) -> str:
        match block:
            case b.Section(anchor, title, blocks):
                heading = f'<a id="{anchor}"></a>\n\n{"#" * level} {self._text(title)}'
                return f"{heading}\n\n{self.blocks(blocks, level + 1)}"
            case b.Paragraph(text, role):
                return "> " * (role == "warning") + self._text(text)
            case b.Quote(blocks):
                return re.sub(r"(?m)^", "> ", self.blocks(blocks, level))
            case b.Items(items):
                return "\n".join(f"- {self._text(item)}" for item in items)
            case b.Lines(lines):
                return "\\\n".join(self._text([label, " ", line]) for label, line in lines)
            case b.Table(header, rows):
                cells = [list(map(self._text, row)) for row in (header, *rows)]
                return "\n".join(
                    f"| {' | '.join(row)} |" for row in (cells[0], ["---"] * len(header), *cells[1:])
                )
            case b.Tally(counts):
                return " · ".join(f"{_MARKS[verdict]} **{n}** {escaped(what)}" for n, verdict, what in counts)
            case b.Panels(panels):
                return self.blocks(
                    [x for panel in panels for x in (b.Paragraph(panel.title), *panel.blocks)], level
                )
            case b.Details(summary, blocks, unfolded):
                inside = replace(self, folded=self.folded or not unfolded).blocks(blocks, level)
                # The blank lines let GitHub read what is between the tags as Markdown.
                tag = "<details open>" if unfolded else "<details>"
                return f"{tag}<summary>{html.escape(printable(summary))}</summary>\n\n{inside}\n\n</details>"
            case b.Figure(content, caption):
                shown = (
                    self._block(b.tabulated(content), level)
                    if isinstance(content, Plot)
                    else _mermaid(content)
                )
                return f"{shown}\n\n{self._text(caption)}".strip()

    def _text(self, text: b.Text) -> str:
        return "".join(map(self._inline, b.inlines(text))).strip()

    def _inline(self, inline: b.Inline) -> str:
        match inline:
            case str():
                return escaped(inline)
            case b.Math(latex, display, source):
                plain = _for_github(latex)
                cost = 1 + plain.count("{")
                if cost > min(self.budgets[self.folded], FORMULA_BUDGET):
                    return self._inline(b.Code(source or latex))
                self.budgets[self.folded] -= cost
                return "$`" + "\\displaystyle " * (display and "\\frac" in plain) + plain + "`$"
            case b.Code(text):
                simple = text.isprintable() and re.fullmatch(r"[^`|\s]+( [^`|\s]+)*", text)
                return f"`{text}`" if simple else f"<code>{escaped(text)}</code>"
            case b.Strong(text):
                return f"<strong>{escaped(text)}</strong>"
            case b.Script(text, place):
                return f"<{place}>{escaped(text)}</{place}>"
            case b.Link(anchor, text):
                return f"[{escaped(text)}](#{anchor})"
            case b.Mark(anchor, status, _):
                return f"[{_MARKS[status]}](#{anchor})"
            case b.Badge(verdict, text):
                return f"{_MARKS[verdict]} {escaped(text or verdict)}"


def _for_github(latex: str) -> str:
    """The same formula, without the braces round a single letter or digit, since each counts."""
    plain = re.sub(r"\\[a-zA-Z]+|\\?.", lambda token: _RESPELT.get(token[0], token[0]), latex)
    single = "|".join([r"[a-zA-Z0-9]", *map(re.escape, GREEK.values())])
    plain = re.sub(rf"(\\math(?:cal|bb|bf)|\\sqrt|\\hat|[_^])\{{({single})\}}", r"\1 \2 ", plain)
    return re.sub(r"(?<=[_^]) |(?<= ) ", "", plain).strip()


def _mermaid(content: Diagram | Graph) -> str:
    lines = _states(content) if isinstance(content, Diagram) else _results(content)
    source = "\n    ".join(lines)
    if len(source) > _MERMAID_LENGTH or source.count("-->") > _MERMAID_ARROWS:
        return "This is too large to draw here. The HTML report has it."
    return f"```mermaid\n{source}\n```" if len(lines) > 1 else ""


def _states(diagram: Diagram) -> list[str]:
    lines = ["flowchart LR", *(f"n{i}(({_quoted(name)}))" for i, name in enumerate(diagram.nodes))]
    for arrow in diagram.arrows:
        label = _quoted(*arrow.lines)
        if arrow.source is None:
            lines.append(f"start{arrow.target}([{label}]) -.-> n{arrow.target}")
        else:
            lines.append(f"n{arrow.source} -->|{label}| n{arrow.target}")
    return lines


def _results(graph: Graph) -> list[str]:
    names = {node.anchor: f"n{i}" for i, node in enumerate(graph.nodes)}
    exposed, arrows = graph.downstream_of_errors(), graph.arrows()
    lines = ["flowchart LR"]
    linked = {anchor for arrow in arrows for anchor in arrow}
    # Mermaid would give each node without an arrow a row of its own.
    for node in (node for node in graph.nodes if node.anchor in linked):
        lines.append(f"{names[node.anchor]}[{_quoted(node.label, node.verdict)}]")
        outline = "#b3302a" if node.anchor in exposed else "#62666e"
        dashes = ",stroke-dasharray:5 3" * (node.anchor in exposed and node.verdict == "proved")
        lines.append(
            f"style {names[node.anchor]} fill:{_LOOKS[node.verdict][1]},color:#222,stroke:{outline}{dashes}"
        )
    lines += [f"{names[used]} --> {names[user]}" for used, user in arrows]
    if red := [str(i) for i, (used, _) in enumerate(arrows) if used in exposed]:
        lines.append(f"linkStyle {','.join(red)} stroke:#b3302a,stroke-width:2px")
    return lines


def _quoted(*lines: str) -> str:
    """A label in which nothing but a letter, a digit or a space stands for itself."""
    coded = (re.sub(r"[^\w ,/=]|(?<![^\W_])_", lambda m: f"#{ord(m[0])};", printable(line)) for line in lines)
    return f'"{"<br>".join(coded) or " "}"'
