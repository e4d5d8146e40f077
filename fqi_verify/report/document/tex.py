"""A report as a LaTeX handout: the errata. It needs only packages that every TeX installation has."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from importlib.resources import files

from fqi_verify.files import printable
from fqi_verify.language.latex import GREEK
from fqi_verify.report.document import blocks as b
from fqi_verify.report.document.diagram import RADIUS, Diagram, arrowhead, draw

_UNBROKEN_ROWS = 24
_SHORT = 70  # characters of LaTeX that are safe to set without a line break

_SIGNS = r"≤\le ≥\ge ≠\ne ≈\approx −- ∞\infty →\to ∈\in √\surd ‖\| ∑\Sigma ∀\forall ′'"
_SYMBOLS = GREEK | {entry[0]: entry[1:] for entry in _SIGNS.split()}
_ESCAPES = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "_": r"\_\allowbreak{}",
    '"': r"\textquotedbl{}",
    "`": r"\textasciigrave{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "\u2003": r"\quad{}",
    **{character: "\\" + character for character in "#$%&{}"},
    # After the end of a row, these would be read as its options.
    **{character: f"{{{character}}}" for character in "[]*"},
    **{character: f"${latex}$" for character, latex in _SYMBOLS.items()},
}
_TOKEN = re.compile(
    r"\\changed\{|\\(?:left|right)(?![a-zA-Z]) *(?:\\[a-zA-Z]+|\\?.)|\\[a-zA-Z]+|\\?.", re.DOTALL
)
_TALL = re.compile(r"\\(?:frac|sum|prod|bigg)")


def tex(document: b.Document) -> str:
    preamble = (files(__package__) / "assets/preamble.tex").read_text("utf-8")
    heading = f"\\heading{{{escaped(document.title)}}}{{{escaped(document.subtitle)}}}"
    body = _blocks([*document.summary, *document.sections], 0)
    return f"{preamble}\n\\begin{{document}}\n{heading}\n\n{body}\n\n\\end{{document}}\n"


def escaped(text: str) -> str:
    line = re.sub(r"[^\S\u2003]+", " ", unicodedata.normalize("NFC", printable(text)))
    # The braces stop ligatures such as -- from changing the text. TeX reads lines of bounded length only.
    return _folded(re.sub(r"([-',])(?=\1)", r"\1{}", "".join(map(_character, line))))


def _character(character: str) -> str:
    if character in _ESCAPES or character <= "ÿ":
        return _ESCAPES.get(character, character)
    style, _, base = unicodedata.decomposition(character).partition(" ")
    if style in ("<sub>", "<super>") and " " not in base:
        return f"\\text{style[1:-1]}script{{{_character(chr(int(base, 16)))}}}"
    return f"\\glyph{{{character}}}{{{ord(character):04X}}}"


def _folded(latex: str) -> str:
    return re.sub(
        r"(.{2000}.*?)(?: |(?<=\})|(?<=[a-zA-Z0-9]{40}))", lambda m: m[0] + "%\n\\allowbreak{}", latex
    )


def _blocks(blocks: Sequence[b.Block], level: int) -> str:
    return "\n\n".join(filter(None, (_block(block, level) for block in blocks)))


def _block(block: b.Block, level: int) -> str:
    match block:
        case b.Section(_, title, blocks, in_handout):
            heading = f"\\{'sub' * level}section*{{{_text(title)}}}"
            return f"{heading}\n{_blocks(blocks, level + 1)}" if in_handout else ""
        case b.Paragraph(text, role):
            return f"{{\\small {_text(text)}\\par}}" if role == "note" else _text(text)
        case b.Quote(blocks):
            return _environment("quote", [_blocks(blocks, level)] * bool(blocks))
        case b.Items(items):
            return _environment("itemize", [f"\\item {_text(item)}" for item in items])
        case b.Lines(lines):
            return _environment(
                "lines", [f"\\item[{{{_text(label)}}}] {_text(line)}" for label, line in lines]
            )
        case b.Table():
            return _table(block)
        case b.Tally(counts):
            return "\\qquad ".join(
                f"\\verdict{{{v}}}{{\\Large {n}}}~{escaped(what)}" for n, v, what in counts
            )
        case b.Panels(panels) if not any(panel.title for panel in panels):
            return _side_by_side([block for panel in panels for block in panel.blocks], level)
        case b.Panels(panels):
            return "\n\n".join(_titled(panel.title, panel.blocks, level) for panel in panels)
        case b.Details(summary, blocks, unfolded):
            return _titled(summary, blocks, level) if unfolded else ""
        case b.Figure(Diagram() as diagram, caption):
            rows = [_picture(diagram), *filter(None, [_text(caption)])]
            return _boxed("c", [r" \\ ".join(rows)])
        case b.Figure():
            return ""


def _side_by_side(blocks: Sequence[b.Block], level: int) -> str:
    """Drawings and small tables share a paragraph, and so a line where they fit."""
    parts = [_block(block, level) for block in blocks]
    return "\n".join(x + r"\qquad" if x.startswith(r"\fitted") else f"\n{x}\n" for x in parts).strip()


def _boxed(columns: str, lines: Sequence[str]) -> str:
    return f"\\fitted{{{_environment('tabular', lines, '{' + columns + '}')}}}"


def _titled(title: b.Text, blocks: Sequence[b.Block], level: int) -> str:
    return f"\\panel{{{_text(title)}}}\n" * bool(title) + _blocks(blocks, level)


def _environment(name: str, lines: Sequence[str], arguments: str = "") -> str:
    return "\n".join([f"\\begin{{{name}}}{arguments}", *lines, f"\\end{{{name}}}"]) if lines else ""


def _table(table: b.Table) -> str:
    """With prose in it, a table fills the line, and each column gets a share by its longest entry."""
    columns = ["l"] * len(table.header)
    if table.prose:
        needs = [max(_length(row[i]) for row in [table.header, *table.rows]) for i in range(len(columns))]
        shares = [min(need, 36 if i in table.prose else 26) + 6 for i, need in enumerate(needs)]
        columns = [f"P{{{share / sum(shares):.3f}}}" for share in shares]
    header, *rows = (" & ".join(map(_text, row)) + r" \\" for row in [table.header, *table.rows])
    if not table.prose and len(rows) <= _UNBROKEN_ROWS:
        return _boxed("".join(columns), [r"\toprule", header, r"\midrule", *rows, r"\bottomrule"])
    lines = [r"\toprule", header, r"\midrule\endhead", *rows, r"\bottomrule"]
    return f"{{\\small\n{_environment('longtable', lines, '{' + ''.join(columns) + '}')}}}"


def _length(text: b.Text) -> int:
    """About how many letters wide the text is."""

    def of(inline: b.Inline) -> int:
        if isinstance(inline, b.Math):
            return len(re.sub(r"\\left|\\right|[{}^_ ]|(?<=\\)[a-zA-Z]+", "", inline.latex))
        if isinstance(inline, b.Mark):
            return 1
        if isinstance(inline, b.Badge):
            return len(inline.text or inline.verdict) + 4
        return len(inline if isinstance(inline, str) else inline.text)

    return sum(map(of, b.inlines(text)))


def _text(text: b.Text) -> str:
    return "".join(map(_inline, b.inlines(text)))


def _inline(inline: b.Inline) -> str:
    match inline:
        case str():
            return escaped(inline)
        case b.Math(latex, display):
            return "$" + "\\displaystyle " * display + _breakable(iter(_TOKEN.findall(latex)))[0] + "$"
        case b.Code(text):
            return f"\\texttt{{{escaped(text)}}}"
        case b.Strong(text):
            return f"\\textbf{{{escaped(text)}}}"
        case b.Script(text, place):
            return f"\\text{'sub' if place == 'sub' else 'super'}script{{{escaped(text)}}}"
        case b.Link(_, text):
            return escaped(text)
        case b.Mark(_, status, _):
            return f"\\verdict{{{status}}}{{\\rule{{1.2ex}}{{1.2ex}}}}\\hspace{{1pt}}"
        case b.Badge(verdict, text):
            return f"\\verdict{{{verdict}}}{{{escaped(text or verdict)}}}"


def _breakable(tokens: Iterator[str]) -> tuple[str, str]:
    """The formula up to the end of the present group, and the token that ends it.

    TeX breaks no line inside a box or stretched brackets, so long groups get brackets of a fixed size.
    """
    latex = ""
    for token in tokens:
        if token == "}" or re.match(r"\\right(?![a-zA-Z])", token):
            return latex, token
        if token in ("{", r"\changed{"):
            inside, _ = _breakable(tokens)
            latex += (r"\recoloured{" if token != "{" and len(inside) > _SHORT else token) + inside + "}"
        elif re.match(r"\\left(?![a-zA-Z])", token):
            inside, closing = _breakable(tokens)
            left, right = token.removeprefix(r"\left"), closing.removeprefix(r"\right")
            if not _TALL.search(inside) and "." not in (left, right):
                latex += f"\\mathopen{{{left}}}{inside}\\mathclose{{{right}}}"
            else:
                latex += (
                    f"\\biggl{left}{inside}\\biggr{right}"
                    if len(inside) > _SHORT
                    else token + inside + closing
                )
        elif token.isascii():
            latex += ",\\allowbreak " if token == "," else token
        else:
            latex += f"\\text{{{_character(token)}}}"
    return latex, ""


def _picture(diagram: Diagram) -> str:
    drawing = draw(diagram)
    corner, size = drawing.bounds()

    def at(*points: complex) -> str:
        return "".join(f"({(p - corner).real:.1f},{(corner + size - p).imag:.1f})" for p in points)

    lines = []
    for curve in drawing.curves:
        first, tip, second = arrowhead(curve)
        barbs = [(barb, (barb + tip) / 2, tip) for barb in (first, second)]
        lines += [f"\\qbezier{at(*piece)}" for piece in (*curve, *barbs)]
    lines += [f"\\put{at(circle.centre)}{{\\circle{{{2 * RADIUS}}}}}" for circle in drawing.circles]
    for box in (*drawing.circles, *drawing.labels):
        stacked = r"\\".join(map(escaped, box.lines))
        lines.append(f"\\put{at(box.centre)}{{\\caplabel{{{stacked}}}}}")
    return _environment("picture", lines, f"({size.real:.1f},{size.imag:.1f})")
