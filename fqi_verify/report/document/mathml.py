"""LaTeX to MathML that browsers set well, and that wraps on a narrow screen.

latex2mathml does the reading. Browsers implement only MathML Core, which has no font variants, guesses the
spacing of an operator from its place in a row, and never breaks a line. So each operator gets TeX's spacing
here, and a long formula becomes nested boxes that wrap at the loosest operator first.
"""

import html
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, groupby
from xml.etree.ElementTree import Element, tostring

from latex2mathml.converter import convert_to_element
from markupsafe import Markup

UNBROKEN = 22  # symbols that fit one line of a phone

_CONNECTIVES = frozenset("⇒⟹⇔⟺∧∨")
_RELATIONS = frozenset("=<>≤≥≠≈≡∼∈∉⊂⊆→↦∣≪:")
_SUMS = frozenset("+−±")
_PRODUCTS = frozenset("⋅×∘")
_SPACED = _CONNECTIVES | _RELATIONS | _SUMS | _PRODUCTS
_PUNCTUATION = frozenset(",;")
_LIMITS = frozenset(["∑", "∏", "max", "min", "sup", "inf", "lim"])
_WORDS = _LIMITS | {"log", "exp", "ln", "Pr"}
_SCRIPTS = {"msub": "munder", "msup": "mover", "msubsup": "munderover"}
_LOOKALIKES = str.maketrans("~*·★", "∼∗⋅⋆")
_VARIANTS = {"bold": "BOLD", "double-struck": "DOUBLE-STRUCK"}

Row = Sequence[Element]


@lru_cache(maxsize=4096)
def mathml(latex: str, display: bool = False) -> Markup:
    (row,) = convert_to_element(latex.replace(r"\changed", r"\class{changed}"))
    _tidy(row, tight=False)
    return Markup(_wrapped([], list(row), [], display))


def _tidy(element: Element, tight: bool) -> None:
    """Rewrite a tree for MathML Core. In a `tight` place, a script, operators get no space."""
    if not len(element):
        _tidy_token(element)
    for position, child in enumerate(element):
        _tidy(child, tight or (position > 0 and element.tag in _SCRIPTS))
    if element.tag in _SCRIPTS and element[0].text in _LIMITS:
        element.tag = _SCRIPTS[element.tag]
        element[0].set("movablelimits", "true")
    elif element.tag == "mover" and element[1].text == "^":
        element[1].text = "ˆ"
    elif element.tag in ("mrow", "mtd", "msqrt", "mstyle"):
        element[:] = _with_words_joined(list(element))
        _space(element, tight)
        if _is_fenced(element) and not _is_tall(element):
            element[0].set("stretchy", "false")
            element[-1].set("stretchy", "false")


def _tidy_token(token: Element) -> None:
    text = token.text = html.unescape(token.text or "").translate(_LOOKALIKES)
    variant = token.attrib.pop("mathvariant", None)
    token.attrib.pop("fence", None)
    if variant in _VARIANTS and len(text) == 1 and text in "0123456789":
        token.text = unicodedata.lookup(f"MATHEMATICAL {_VARIANTS[variant]} {unicodedata.name(text)}")
    elif token.tag == "mi" and (variant == "normal" or "Α" <= text <= "Ω"):
        token.set("mathvariant", "normal")
    elif token.tag == "mi" and text in _SPACED | _PUNCTUATION | _WORDS | {"¬"}:
        token.tag = "mo"


def _with_words_joined(row: Row) -> list[Element]:
    result: list[Element] = []
    for upright, run in groupby(row, lambda x: x.get("mathvariant") == "normal"):
        tokens = list(run)
        if upright:
            tokens[0].text = "".join(token.text or "" for token in tokens)
        result += tokens[:1] if upright else tokens
    return result


def _space(row: Element, tight: bool) -> None:
    after_operand = False
    for position, element in enumerate(row):
        operator = _core(element)
        text = operator.text or ""
        if operator.tag != "mo":
            after_operand = after_operand if operator.tag == "mspace" else not text.endswith("\xa0")
            continue
        left = right = 0  # eighteenths of an em, as TeX counts
        is_word = text in _WORDS or text.isalpha()
        if is_word:
            following = row[position + 1 : position + 2]
            bracketed = any(_is_fenced(x) or x.text == "(" for x in following)
            left, right = 3 * after_operand, 3 * (not bracketed)
        elif text in _PUNCTUATION:
            right = 0 if tight else 3
        elif text in _SPACED and not tight:
            left = right = 4 * after_operand if text in _SUMS | _PRODUCTS else 5
        if text not in "()[]{}":
            operator.set("lspace", f"{left / 18:.2g}em")
            operator.set("rspace", f"{right / 18:.2g}em")
        opens = text in "([{" or operator.get("form") == "prefix"
        after_operand = not opens and not is_word and text not in _SPACED | _PUNCTUATION


def _core(element: Element) -> Element:
    """The token that an element decorates with scripts or a mark, or else the element."""
    wraps = element.tag in (*_SCRIPTS, *_SCRIPTS.values()) or (element.tag == "mrow" and len(element) == 1)
    return _core(element[0]) if wraps else element


def _is_fenced(element: Element) -> bool:
    return len(element) > 1 and (element[0].get("form"), element[-1].get("form")) == ("prefix", "postfix")


def _is_tall(element: Element) -> bool:
    if element.tag in ("mfrac", "mtable") or element.text in ("∑", "∏"):
        return True
    return any(map(_is_tall, element[:1] if element.tag in _SCRIPTS else element))


def _width(row: Row) -> float:
    """About how many symbols wide the row is."""

    def of(element: Element) -> float:
        if element.tag in ("mfrac", "mtable", "munder", "munderover"):
            return max(map(of, element), default=0)
        if element.tag in _SCRIPTS:
            return of(element[0]) + 0.7 * max(map(of, element[1:]))
        return len(element.text or "") + (element.text in _SPACED) + _width(list(element))

    return sum(map(of, row))


def _wrapped(before: Row, row: Row, after: Row, display: bool) -> str:
    """HTML for `row`, with `before` and `after` held on the lines of its first and its last symbol."""
    if _width([*before, *row, *after]) > UNBROKEN:
        if parts := _split(row):
            if _width([*before, *parts[0]]) < UNBROKEN / 3:  # too little to have a line to itself
                before, parts = [*before, *parts[0]], parts[1:]
            if len(parts) > 1 and _width([*parts[-1], *after]) < UNBROKEN / 3:
                parts, after = parts[:-1], [*parts[-1], *after]
            boxes = (
                _wrapped(
                    before if part is parts[0] else [], part, after if part is parts[-1] else [], display
                )
                for part in parts
            )
            return f'<span class="wraps">{"".join(boxes)}</span>'
        widest = max(range(len(row)), key=lambda i: _width([row[i]]))
        if opened := _opened(row[widest]):
            left, inside, right = opened
            return _wrapped(
                [*before, *row[:widest], *left], inside, [*right, *row[widest + 1 :], *after], display
            )
    math = Element("math", {"displaystyle": "true"} if display else {})
    math.extend([*before, *row, *after])
    return tostring(math, encoding="unicode", short_empty_elements=False)


def _split(row: Row) -> list[Row]:
    """The row cut at its loosest operators, or else round its wide factors. Empty if it has neither."""
    texts = [_core(element).text or "" for element in row]
    places = range(1, len(row))
    levels = [
        [i for i in places if texts[i] in _CONNECTIVES or (row[i].tag == "mtext" and texts[i].strip())],
        [i for i in places if texts[i - 1] in _PUNCTUATION | {":"}],
        [i for i in places if texts[i] in _RELATIONS],
        [i for i in places if texts[i] in _SUMS and texts[i - 1] not in _SPACED],
        [i for i in places if texts[i] in _PRODUCTS],
    ]
    total, widths = _width(row), list(accumulate(_width([element]) for element in row))
    roomy = [i for i in places if UNBROKEN / 4 < widths[i - 1] < total - UNBROKEN / 4 and texts[i] != ")"]
    cuts = next(filter(None, levels), roomy[:1])
    return [row[i:j] for i, j in zip([0, *cuts], [*cuts, len(row)], strict=True)] if cuts else []


def _opened(element: Element) -> tuple[Row, Row, Row] | None:
    """What opens a group, what it holds, and what closes it. Its brackets no longer stretch to fit."""
    if element.tag in _SCRIPTS and _is_fenced(element[0]) and (opened := _opened(element[0])):
        closing = Element(element.tag, element.attrib)
        closing.extend([*opened[2], *element[1:]])
        return opened[0], opened[1], [closing]
    if element.tag != "mrow" or not len(element):
        return None
    for child in element if "class" in element.attrib else ():
        child.set("class", element.attrib["class"])
    if not _is_fenced(element):
        return [], list(element), []
    for bracket in (element[0], element[-1]) if _is_tall(element) else ():
        bracket.attrib.update(minsize="2.2em", maxsize="2.2em")
    return element[:1], element[1:-1], element[-1:]
