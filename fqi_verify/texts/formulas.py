"""The formulas in a stretch of markup, and the words between them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

MAX_QUOTE = 10_000  # characters of one statement that are quoted or drafted

_DISPLAYS = r"(?:equation|align|alignat|flalign|gather|multline|eqnarray|displaymath)\*?"
_FORMULA = re.compile(
    r"(?P<code>`[^`\n]*`(?<!``))"
    r"|\$\$(?P<double>.+?)\$\$"
    r"|\$`(?P<github>[^`]+)`\$|\{math\}`(?P<role>[^`]+)`"
    r"|\$(?P<single>(?:\\(?:text\w*|mbox)\{[^{}]*\}|[^$\\]|\\.)++)\$"
    r"|\\{1,2}\((?P<round>.+?)\\{1,2}\)"
    r"|\\{1,2}\[(?![\d.]+[a-z]{2}\])(?P<square>.+?)\\{1,2}\]"
    rf"|(?P<environment>\\begin\{{(?P<name>{_DISPLAYS})\}}.*?\\end\{{(?P=name)\}})"
    r"|\\.",
    re.DOTALL,
)
_DRESSING = re.compile(
    rf"\\(?:begin|end)\s*\{{{_DISPLAYS}\}}(?:\{{\d+\}})?|\\(?:label|tag\*?)\s*\{{[^{{}}]*\}}|\(\\#eq:[\w-]+\)"
    r"|\\(?:nonumber|notag|qedhere)\b"
)
_STACK = re.compile(
    r"\\begin\{(aligned|split|gathered)\}((?:(?!\\end\{\1\}).)*)\\end\{\1\}([\s.,;]*)", re.DOTALL
)


@dataclass(frozen=True)
class Formula:
    latex: str
    is_display: bool


def split(markup: str, *, is_tex: bool) -> Iterator[str | Formula]:
    """In Jekyll's Markdown, `$$` within a line of prose is no display."""
    done = 0
    for found in _FORMULA.finditer(markup.replace("`", "'") if is_tex else markup):
        kind = next((name for name, text in found.groupdict().items() if text), "code")
        if kind != "code":
            before, after = markup[max(found.start() - 200, 0) : found.start()], markup[found.end() :][:200]
            is_apart = (
                not before.rpartition("\n")[2].strip() and not after.partition("\n")[0].split("{#")[0].strip()
            )
            is_display = kind in ("square", "environment") or (kind == "double" and (is_tex or is_apart))
            yield markup[done : found.start()]
            yield Formula(found[kind].strip(), is_display)
            done = found.end()
    yield markup[done:]


def rows(latex: str) -> list[str]:
    """The lines of a display, without its numbers, its labels and the marks that align it."""
    latex = _DRESSING.sub(" ", latex).strip()
    if stack := _STACK.fullmatch(latex):
        latex = stack[2].rstrip() + stack[3]
    found, depth = [""], 0
    for token in re.findall(
        r"\\\\(?:\[[\d.]+[a-z]{2}\])?|\\(?:begin|end|left|right)\b|\\.|.", latex, re.DOTALL
    ):
        depth += (token in ("{", r"\begin")) - (token in ("}", r"\end"))
        if token.startswith("\\\\") and not depth:
            found.append("")
        else:
            found[-1] += " " if token == "&" and not depth else token
    return [" ".join(row.split()) for row in found if row.strip()]
