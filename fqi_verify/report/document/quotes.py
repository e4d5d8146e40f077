"""A statement as its author wrote it, typeset. Its markup is read here, and none of it reaches a report."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from fqi_verify.errors import InputError
from fqi_verify.report.document import blocks as b
from fqi_verify.report.document.safe_math import safe_lines
from fqi_verify.texts.book import Book
from fqi_verify.texts.formulas import MAX_QUOTE, Formula, split
from fqi_verify.texts.pages import Passage

_SLOT = re.compile("\ue000(\\d+)\ue001")  # where a formula stood, while the words round it are read
_LAYOUT = re.compile(
    r"</?(?:a|b|i|em|strong|span|div|p|br|center)\b[^<>]*>|\{[:#][^{}\n]*\}|\{%[^{}\n]*%\}|\{(?:prf:ref|eq|ref)\}"
    r"|^\[comment\]:.*",
    re.MULTILINE,
)
_REFERENCE = re.compile(r"\\{1,2}(?:[cC]?ref|eqref|autoref|cite[pt]?)\*?(?:\[[^\[\]]*\])?\{([^{}]*)\}")
_UNSHOWN = re.compile(
    r"\\(?:label|index)\{[^{}]*\}|\\(?:begin|end)\{(?:enumerate|itemize)\}(?:\[[^\[\]]*\])?"
)


def quotation(passage: Passage, book: Book | None) -> b.Quote:
    blocks = list(_Reader(passage, book).blocks(passage.body[:MAX_QUOTE]))
    cut = [b.Paragraph("The statement goes on in the text.", "note")] * bool(passage.body[MAX_QUOTE:])
    return b.Quote([*blocks, *cut])


def typeset(title: str, passage: Passage, book: Book | None) -> b.Text:
    """A title in the markup of a passage."""
    return _Reader(passage, book).line(title[:MAX_QUOTE])


class _Reader:
    def __init__(self, passage: Passage, book: Book | None) -> None:
        self._passage, self._book = passage, book
        self._formulas: list[Formula] = []

    def line(self, markup: str) -> list[b.Text]:
        text = self._slotted(markup)
        words = [self._tex(text)] if self._passage.is_tex else _inlines(_markdown().parseInline(text)[0])
        return [[x] if not isinstance(x, Formula) else self._math(x) for x in self._filled(words)]

    def blocks(self, markup: str) -> Iterator[b.Block]:
        for words in self._paragraphs(self._slotted(markup)):
            line: list[b.Text] = []
            for piece in [*self._filled(words), None]:
                if piece is None or (isinstance(piece, Formula) and piece.is_display):
                    if any(not isinstance(x, str) or x.strip() for x in line):
                        yield b.Paragraph(line)
                    yield from (b.Paragraph(x, "display") for x in (self._math(piece) if piece else ()))
                    line = []
                else:
                    line += self._math(piece) if isinstance(piece, Formula) else [piece]

    def _slotted(self, markup: str) -> str:
        parts = []
        for part in split(re.sub("[\ue000\ue001]", "", markup), is_tex=self._passage.is_tex):
            parts.append(part if isinstance(part, str) else f"\ue000{len(self._formulas)}\ue001")
            self._formulas += [] if isinstance(part, str) else [part]
        return (
            "".join(parts)
            if self._passage.is_tex
            else _LAYOUT.sub("", _REFERENCE.sub(r"(\1)", "".join(parts)))
        )

    def _filled(self, words: Sequence[b.Inline]) -> Iterator[b.Inline | Formula]:
        for word in words:
            if isinstance(word, str):
                yield from (self._formulas[int(x)] if i % 2 else x for i, x in enumerate(_SLOT.split(word)))
            else:
                yield word

    def _paragraphs(self, text: str) -> Iterator[Sequence[b.Inline]]:
        if self._passage.is_tex:
            text = re.sub(r"\\item\b\s*(?:\[([^\[\]]*)\])?", lambda x: f"\n\n{x[1] or '•'} ", text)
            yield from ([self._tex(paragraph)] for paragraph in re.split(r"\n\s*\n", text))
            return
        # Pandoc's lettered items and the rows of a table each get a line.
        text = re.sub(r"(?m)^[ \t]*(?=\(?(?:[a-h]|[ivx]{1,4})[.)] |\|)(?:\|[-:| ]+$)?", "\n", text)
        bullet = ""
        for token in _markdown().parse(text):
            if token.type == "list_item_open":
                bullet = f"{token.info}{token.markup} " if token.info else "• "
            elif token.type == "inline":
                yield [bullet, *_inlines(token)]
                bullet = ""

    def _tex(self, text: str) -> str:
        """Only its words. Of a command that is unknown, the arguments are kept."""
        text = _UNSHOWN.sub("", _REFERENCE.sub(lambda x: "(" + x[1].replace("_", r"\_") + ")", text))
        try:
            return re.sub(r"\s+", " ", _latex().latex_to_text(self._expanded(text) or text))
        except Exception:  # The library raises whatever comes, on markup that is broken.
            return text

    def _expanded(self, latex: str) -> str | None:
        from fqi_verify.language.from_latex import expanded

        try:
            macros = self._book.macros([latex], self._passage.file, self._passage.end) if self._book else []
            return expanded(latex, macros) if macros else latex
        except (InputError, ValueError):
            return None

    def _math(self, formula: Formula) -> list[b.Text]:
        """It stays as it was typed unless all of it can be typeset."""
        typed = " ".join(formula.latex.split())
        lines = None if (latex := self._expanded(formula.latex)) is None else safe_lines(latex)
        if lines is None:
            return [b.Code(typed)]
        return [x if isinstance(x, str) else b.Math(x.latex, formula.is_display, x.source) for x in lines]


def _inlines(token: Any) -> list[b.Inline]:
    return [
        b.Code(x.content)
        if x.type == "code_inline" and not _SLOT.search(x.content)
        else x.content or " " * x.type.endswith("break")
        for x in token.children or ()
    ]


@cache
def _markdown() -> Any:
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark", {"html": False}).disable(
        ["code", "fence", "reference", "lheading", "entity"]
    )


@cache
def _latex() -> Any:
    from pylatexenc.latex2text import LatexNodes2Text

    return LatexNodes2Text()
