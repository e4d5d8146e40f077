"""The text of one formula: tidied, parsed but never run, and pointed at in errors."""

import ast
import re
import unicodedata
import warnings
from collections.abc import Iterator
from functools import cache, lru_cache

from fqi_verify.errors import InputError
from fqi_verify.files import printable
from fqi_verify.language.prelude import message

MAX_LENGTH = 10_000
MAX_NESTING = 120

# What a paste from a PDF or a word processor brings.
_PASTED = str.maketrans(
    {
        **dict.fromkeys("≤⩽≦", "<="),
        **dict.fromkeys("≥⩾≧", ">="),
        **dict.fromkeys("−–‐‑", "-"),
        **dict.fromkeys("×·⋅∙∗", "*"),
        **dict.fromkeys("÷∕", "/"),
        **dict.fromkeys("\u00ad\u200b\u200c\u200d\u2060\u2061\ufeff", ""),
        "≠": "!=",
        "∈": " in ",
        "∉": " not in ",
        "→": "->",
    }
)
_SUPERSCRIPT = re.compile("⁻?[⁰¹²³⁴-⁹]+")
_LOWERED = "₀-₉ₐ-ₜᵢ-ᵪⱼ"
_RAISED_FIRST = re.compile(rf"(?<=\w)({_SUPERSCRIPT.pattern})((?:[{_LOWERED}]|_[^\W⁰¹²³⁴-⁹]+)+)")
# What would change its meaning if it were simply put on the line.
_OFF_THE_LINE = {
    re.compile(r"[⁰¹²³⁴-⁹](?:[\w.](?<![⁰¹²³⁴-⁹])|\s*\*\*)"): "write this power with `**`, and brackets.",
    re.compile("[₊₋₌₍₎]"): "write an index in brackets, as x[k + 1].",
    re.compile(rf"(?<![\w{_LOWERED}])[0-9.]*[{_LOWERED}]"): "a lowered digit or letter belongs to a name.",
}
_ADVICE = {
    "^": "`^` is not a power here. Write `**`.",
    "#": "a formula cannot hold a comment. Put it outside the quotes.",
    "\\": "LaTeX goes between dollar signs, which enclose the whole formula.",
    "$": "dollar signs enclose the whole formula, or else none of it.",
    "|": "`|` is not allowed. Write abs(x), sup_norm(f), len(S) or `or`.",
    "&": "`&` is not allowed. Write `and`.",
    "?": 'give a number here. Only a check finds a value for a `"?"` under `constants`.',
    "√": "write sqrt(x).",
}
_WINDOW = 100


@cache
def canonical(name: str) -> str:
    """One spelling for each name, so that γ is gamma and ε_r is epsilon_r."""

    def spelt(letter: str) -> str:
        found = re.fullmatch(r"GREEK (SMALL|CAPITAL) LETTER (\w+)", unicodedata.name(letter, ""))
        return letter if not found else found[2].lower() if found[1] == "SMALL" else found[2].title()

    return "".join(map(spelt, unicodedata.normalize("NFKC", name)))


def on_the_line(text: str) -> str:
    """The text in plain symbols, with each raised number as a power."""

    def plain(character: str) -> str:
        # A raised letter stays, to be refused: on the line it would join the name before it.
        raised = unicodedata.decomposition(character).startswith("<super>")
        return character if raised else unicodedata.normalize("NFKC", character)

    if not text.isascii():
        text = _SUPERSCRIPT.sub(lambda power: "**" + unicodedata.normalize("NFKC", power[0]), text)
        text = "".join(map(plain, text)).translate(_PASTED)
    return printable(" ".join(text.split()))


def free_names(node: ast.AST, bound: frozenset[str]) -> Iterator[str]:
    if isinstance(node, ast.Name) and canonical(node.id) not in bound:
        yield canonical(node.id)
    if isinstance(node, ast.Lambda):
        bound |= {canonical(parameter.arg) for parameter in node.args.args}
    for loop in getattr(node, "generators", []):
        yield from free_names(loop.iter, bound)
        bound |= set(free_names(loop.target, frozenset()))
        for test in loop.ifs:
            yield from free_names(test, bound)
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.comprehension):
            yield from free_names(child, bound)


class Source:
    """`text` is the formula on one line and in plain symbols, and `tree` is its syntax."""

    def __init__(self, text: str, place: str = "formula") -> None:
        self.place = place
        if len(text) > MAX_LENGTH:
            raise InputError(f"{place}: the formula is longer than the limit of {MAX_LENGTH:,} characters.")
        if not text.isascii():
            text = self.text = printable(
                " ".join(_RAISED_FIRST.sub(r"\2\1", text.translate(_PASTED)).split())
            )
            for pattern, advice in _OFF_THE_LINE.items():
                if found := pattern.search(text):
                    raise self._error_at(*found.span(), advice)
        self.text = on_the_line(text)
        if not self.text:
            raise InputError(f"{place}: the formula is empty.")
        refused = {
            x for x in set(self.text) if x in _ADVICE or unicodedata.decomposition(x).startswith("<super>")
        }
        if refused:
            column = min(map(self.text.index, refused))
            raise self._error_at(
                column, column + 1, _ADVICE.get(self.text[column], "write a power with `**`.")
            )
        self.tree = self._parse()

    def segment(self, node: ast.expr) -> str:
        start, end = self.span(node)
        return self.text[start:end]

    def starred(self, left: ast.expr, right: ast.expr) -> str:
        """The name that ends `left`, if it is typed as an optimum is, before a sign: `v* - v`."""
        between = self.text[self.span(left)[1] : self.span(right)[0]]
        name = re.search(r"[^\W\d]\w*$", self.segment(left)) if between in ("*", "* ") else None
        sign = self.segment(right)[:2]
        is_spaced = between + sign in ("* - ", "* + ")
        return name[0] if name and sign[0] in "+-" and (is_spaced or name[0] in ("V", "Q", "J")) else ""

    def shown(self, node: ast.expr) -> str:
        return pointed_at(self.place, self.text, *self.span(node))

    def error(self, node: ast.expr, cause: str) -> InputError:
        return InputError(self.shown(node) + cause)

    def _parse(self) -> ast.expr:
        too_deep = InputError(f"{self.place}: the formula nests deeper than the limit of {MAX_NESTING}.")
        try:
            with warnings.catch_warnings(action="ignore"):  # An arrow, as in `(S -> A)`, parses as a shift.
                tree = ast.parse(self.text.replace("->", ">>"), mode="eval").body
        except SyntaxError as error:
            if "too many nested" in error.msg:
                raise too_deep from None
            raise self._syntax_error(error) from None
        except (RecursionError, MemoryError):
            raise too_deep from None
        if len(self.text) < MAX_NESTING - 1:  # Each level but the last takes a character.
            return tree
        level: list[ast.AST] = [tree]
        for _ in range(MAX_NESTING):
            if not (level := [child for node in level for child in ast.iter_child_nodes(node)]):
                return tree
        raise too_deep

    def _syntax_error(self, error: SyntaxError) -> InputError:
        start = min(error.offset or len(self.text) + 1, len(self.text) + 1) - 1
        near = self.text[max(start - 1, 0) : start + 2]
        cause = error.msg.split(".")[0].split(";")[0] + "."
        if "=>" in near or "->" in near:
            cause = "write an implication as implies(p, q), and an inequality with <= or >=."
        elif re.search(r"(?<![<>=!])=(?!=)", near):
            cause = "write an equation with `==`, and an inequality with `<=` or `>=`."
        elif re.search(r"\b[VQJ]\*\s*([),\[<>=]|$)", self.text):
            cause = message("starred")
        elif "decimal literal" in cause or "forgot a comma" in error.msg:
            cause = "an operator or a comma is missing. A product needs its `*`."
        return self._error_at(start, max(start + 1, (error.end_offset or 0) - 1), cause)

    def span(self, node: ast.expr) -> tuple[int, int]:
        encoded = self.text.encode()  # the parser counts bytes
        return len(encoded[: node.col_offset].decode()), len(encoded[: node.end_col_offset].decode())

    def _error_at(self, start: int, end: int, cause: str) -> InputError:
        return InputError(pointed_at(self.place, self.text, start, end) + cause)


parsed = lru_cache(maxsize=4096)(Source)  # for those who only look at a formula, and name no place


def pointed_at(place: str, text: str, start: int, end: int) -> str:
    """The start of an error message: the place, the text, and carets under a part of it."""
    first = 0 if end <= _WINDOW else max(start - _WINDOW // 3, 0)
    line = text[first : first + _WINDOW]
    before, after = "... " * (first > 0), " ..." * (first + _WINDOW < len(text))
    carets = " " * (len(before) + start - first) + "^" * max(min(end, first + _WINDOW) - start, 1)
    return f"{place}:\n    {before}{line}{after}\n    {carets}\n"
