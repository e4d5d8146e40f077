"""Pieces of LaTeX that know how tightly they bind, and so when they need brackets."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

# An OPERATOR, such as a sum or T, reaches over the factors to its right. What is APPLIED ends in a bracket.
Level = IntEnum(
    "Level", "BINDER IMPLICATION CONNECTIVE RELATION SUM SIGNED OPERATOR PRODUCT FRACTION APPLIED ATOM"
)

_TOKEN = re.compile(r"\\changed\{|\\(?:left|right)(?![a-zA-Z])\\?.|\\[a-zA-Z]+|#.|\\?.")
_LEVELS = [
    (r"\\forall|\\exists", Level.BINDER),
    (r"\\Rightarrow", Level.IMPLICATION),
    (r"\\text|\\in\b|\\subseteq|\\succ|\\le\b|[<=>]", Level.RELATION),
    (r"\\times|[-+]", Level.SUM),
    (r"#\d$", Level.OPERATOR),
    (r"^\\sqrt", Level.FRACTION),
    (r".\(\)$", Level.APPLIED),
]


@dataclass(frozen=True)
class Piece:
    latex: str
    level: Level = Level.ATOM

    def within(self, level: Level) -> str:
        """The piece as an operand that must bind at least as tightly as `level`."""
        return self.latex if self.level >= level else rf"\left({self.latex}\right)"

    def under(self, script: str) -> str:
        """The piece as the base of "^" or "_", each of which a symbol takes only once."""
        taken = re.search(r"[\^']" if script == "^" else "_", _outline(self.latex))
        if self.level == Level.APPLIED and script == "^":
            return self.latex
        return rf"\left({self.latex}\right)" if taken else self.within(Level.ATOM)


def filled(template: str, arguments: Sequence[Piece], owner: str = "") -> Piece:
    """A template of the vocabulary, with brackets round each argument whose place in it asks for them."""
    outline = _outline(template.replace("#M", ""))
    level = next((level for pattern, level in _LEVELS if re.search(pattern, outline)), Level.ATOM)

    def argument(found: re.Match[str]) -> str:
        piece = arguments[int(found[0].strip("{#}")) - 1]
        before, after = found.string[: found.start()].rstrip(), found.string[found.end() :].lstrip()
        if found[0].startswith("{"):
            return piece.under(after[0])
        if re.search(r"([{(\[|,;=]|\\,)$", before) and re.match(r"[},;]|\\right|\\,\\\|", after):
            return piece.within(
                Level.IMPLICATION if before[-1] in ",;=" or after[0] in ",;" else Level.BINDER
            )
        if level == Level.OPERATOR or before.endswith((r"\cdot", r"\mathcal{T}")):
            return piece.within(Level.APPLIED)
        return piece.within(Level.PRODUCT if level == Level.SUM else Level(min(level + 1, Level.ATOM)))

    latex = re.sub(r"(?<![\w^}])\{#\d\}(?=[_^])|#\d", argument, template)
    return Piece(_marked(latex, template, owner), level)


def _marked(latex: str, template: str, owner: str) -> str:
    """With the name of the model, if it is not the claim's own, in the place of #M."""
    if not owner:
        return latex.replace("#M", "")
    if re.search(r"\\text\{[^}]*\}#M", template):
        return latex.replace("#M", rf"\text{{ in }} {owner}")
    if re.search(r"_\{#\d\}#M", template):
        return latex.replace("}#M", f", {owner}}}")
    return latex.replace("#M", f"_{{{owner}}}")


def _outline(latex: str) -> str:
    """What lies outside all braces and brackets, but for those of a mark. Brackets leave "()"."""
    kept: list[str] = []
    hiding: list[bool] = []
    for token in _TOKEN.findall(latex):
        if token in ("{", r"\changed{") or re.match(r"\\left\W", token):
            kept += ["()"] * (not token.endswith("{") and not any(hiding))
            hiding.append(token != r"\changed{")
        elif token == "}" or re.match(r"\\right\W", token):
            hiding.pop()
        elif not any(hiding):
            kept.append(token)
    return "".join(kept)
