"""TOML text, cut into one piece for each claim, so that a slip costs one claim and is shown by its line."""

import re
import tomllib
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from fqi_verify.errors import InputError
from fqi_verify.files import printable

MAX_LINE = 20_000
MAX_KEY_PARTS = 50

_KEY = r"""(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')"""
_HEADER = re.compile(rf"\s*+\[\[?\s*+({_KEY})\s*+(?:\.\s*+({_KEY}))?+[^\]]*+\]\]?\s*+")
_ASSIGNMENT = re.compile(rf"\s*+({_KEY})\s*+[=.]")
_STRING_OR_COMMENT = re.compile(
    r'"""(?:[^"\\]|\\[\s\S]?|"(?!""))*+"{0,5}'
    r"|'''(?:[^']|'(?!''))*+'{0,5}"
    r'|"(?:[^"\\\n]|\\.)*+"?'
    r"|'[^'\n]*+'?|#.*"
)
_STRING_OR_KEY = re.compile(rf"{_STRING_OR_COMMENT.pattern}|(?P<word>[\w-]++)(?P<ends>[ \t]*+[=\]])?")
_UNUSUAL_SPACE = re.compile("[\u00a0\u2000-\u200a\u202f\u205f\u3000]")

# What to do about a message of tomllib, by a part of that message.
_ADVICE = {
    "\\": "For text with backslashes, use 'single quotes'.",
    "hex value": "For text with backslashes, use 'single quotes'.",
    "Cannot": "A name or a key appears twice.",
    "Duplicate": "A name or a key appears twice.",
    "Invalid value": "A formula or a sort goes in quotes.",
    "table declaration": 'A name with spaces goes in quotes: ["my claim"].',
    "inline table": "A { ... } table stays on one line, with commas between its entries.",
    "key part": "A { ... } table stays on one line, with no comma at its end.",
    "Illegal character '\\n'": "A quote is not closed.",
}


@dataclass
class Piece:
    """The lines of one claim by their numbers, or with no name, those before the first claim."""

    name: str
    lines: dict[int, str] = field(default_factory=dict)
    key_lines: dict[str, int] = field(default_factory=dict)  # the header's is under ""
    too_long: int | None = None  # a line that is past the limits

    def parse(self, file: str) -> dict[str, Any]:
        place = f"{file}, claim {printable(self.name)}" if self.name else file
        if self.too_long:
            limits = f"{MAX_LINE:,} characters and {MAX_KEY_PARTS} dots outside quotes"
            raise InputError(f"{place} (line {self.too_long}): the line is past the limits of {limits}.")
        try:
            return tomllib.loads("\n".join(self.lines.values()), parse_float=Decimal)
        except tomllib.TOMLDecodeError as error:
            raise self._syntax_error(place, str(error)) from None
        except (RecursionError, ValueError, ArithmeticError):
            cause = "a value is nested too deeply, or a number is too long."
            raise InputError(f"{place} (line {min(self.lines)}): {cause}") from None

    def _syntax_error(self, place: str, message: str) -> InputError:
        cause, _, where = message.rpartition(" (at ")
        if found := re.match(r"line (\d+), column (\d+)", where):
            number, column = list(self.lines)[int(found[1]) - 1], int(found[2]) - 1
        else:
            number = max(number for number, line in self.lines.items() if line.strip())
            column = len(self.lines[number])
        line, start = self.lines[number].replace("\t", " "), max(column - 70, 0)
        advice = next((advice for part, advice in reversed(_ADVICE.items()) if part in cause), "")
        if line.lstrip().startswith("```"):
            advice = "A fence belongs in Markdown: remove it, or name the file *.md."
        elif re.search("[“”‘’]", line):
            advice = "The quotes on this line are curly: use straight ones."
        shown = f"    {printable(line[start : start + 100])}\n    {' ' * len(printable(line[start:column]))}^"
        cause = f"not valid TOML. {printable(cause)[:200]}. {advice}".rstrip()
        return InputError(f"{place} (line {number}):\n{shown}\n{cause}")


def pieces(text: str, first: int = 1) -> list[Piece]:
    """Cut `text`, whose first line has the number `first`."""
    text = _STRING_OR_KEY.sub(_quoted_if_need_be, _UNUSUAL_SPACE.sub(" ", text))
    piece, section, depth = Piece(""), "", 0
    found, latest, headed = [piece], {"": piece}, {""}
    for number, (line, code) in enumerate(zip(text.split("\n"), _code(text), strict=True), first):
        bare = _STRING_OR_COMMENT.sub("", code)
        header = _HEADER.fullmatch(code)
        # Inside an open array, ["x"] is an element. A bare [name] is not: a bracket was forgotten.
        if header and (not depth or header[1][0] not in "\"'"):
            name, section, depth = _unquoted(header[1]), _unquoted(header[2] or ""), 0
            # [name] may follow its own [name.given]. Only a second [name] starts another claim.
            if name not in latest or (not section and name in headed):
                latest[name] = Piece(name, key_lines={"": number})
                found.append(latest[name])
            headed.update([] if section else [name])
            piece = latest[name]
            piece.key_lines.setdefault(section, number)
        else:
            if not depth and (assignment := _ASSIGNMENT.match(code)):
                piece.key_lines.setdefault(f"{section} {_unquoted(assignment[1])}".strip(), number)
            depth = max(depth + bare.count("[") - bare.count("]"), 0)
        if len(bare) > MAX_LINE or bare.count(".") > MAX_KEY_PARTS:
            piece.too_long = number
        piece.lines[number] = line
    return found


def _code(text: str) -> list[str]:
    """The lines, without comments and without the inside of strings that span lines."""

    def blanked(found: re.Match[str]) -> str:
        if found[0].startswith("#"):
            return ""
        return '""' + "\n" * found[0].count("\n") if "\n" in found[0] else found[0]

    return _STRING_OR_COMMENT.sub(blanked, text).split("\n")


def _quoted_if_need_be(found: re.Match[str]) -> str:
    """TOML wants quotes round a key such as ε, and nobody expects that."""
    return f'"{found["word"]}"{found["ends"]}' if found["ends"] and not found["word"].isascii() else found[0]


def _unquoted(key: str) -> str:
    return key[1:-1] if key.startswith(("'", '"')) else key
