"""Reading claims from TOML files, and from the fenced `claim` blocks of Markdown files."""

import os
import re
import tomllib
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path

from fqi_verify.errors import InputError
from fqi_verify.files import FilePath, printable, read_text
from fqi_verify.language.claim import Claim, Origin

MAX_BYTES = 2**22
MAX_LINE = 20_000
MAX_CLAIMS = 1000
MAX_KEY_PARTS = 50
MARKDOWN = (".md", ".qmd", ".markdown", ".rmd")

_KEY = r"""(?:[\w-]+|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')"""
_HEADER = re.compile(rf"[ \t]*\[\[?[ \t]*({_KEY})[ \t]*(?:\.[ \t]*({_KEY}))?[^\]\n]*\]\]?[ \t]*(?:#.*)?")
_ASSIGNMENT = re.compile(rf"[ \t]*({_KEY})[ \t]*[=.]")
_STRING_OR_COMMENT = re.compile(
    r'''"""(?:[^"\\]|\\[\s\S]|"(?!""))*+"{3,5}|'{3}(?:[^']|'(?!''))*+'{3,5}|"(?:[^"\\\n]|\\.)*+"?|'[^'\n]*+'?|#.*'''
)
_SPACES = re.compile("[\u00a0\u2000-\u200a\u202f\u205f\u3000]")


def load_claims(path: FilePath) -> list[Claim]:
    """The claims of a `.claims.toml`, `.md` or `.qmd` file, in order. The first bad one is an InputError."""
    claims = []
    for entry in read_claims(path):
        if isinstance(entry, InputError):
            raise entry
        claims.append(entry)
    return claims


def read_claims(path: FilePath) -> list[Claim | InputError]:
    """Like `load_claims`, but a bad claim is an error in its place in the list, and hides no other."""
    file, text = printable(os.fspath(path)), read_text(path, MAX_BYTES)
    is_markdown = Path(path).suffix.lower() in MARKDOWN
    entries: list[Claim | InputError] = []
    lines: dict[str, int | None] = {}
    for first, block in _fenced_blocks(text) if is_markdown else [(1, text)]:
        for line, piece in _pieces(first, _SPACES.sub(" ", block)):
            for entry in _entries(file, line, piece):
                if isinstance(entry, Claim) and entry.name in lines:
                    cause = f"duplicate name: line {lines[entry.name]} has it too. Rename one of the two."
                    entry = entry.error("", cause)
                elif isinstance(entry, Claim):
                    lines[entry.name] = entry.origin.line
                entries.append(entry)
            if len(entries) > MAX_CLAIMS:
                raise InputError(f"{file}: more than the limit of {MAX_CLAIMS:,} claims.")
    if not entries:
        example = (
            "a fenced block marked `claim`" if is_markdown else "a table, such as [my_claim] with a `show`"
        )
        raise InputError(f"{file}: there is no claim in this file. A claim is {example}.")
    return entries


def _fenced_blocks(text: str) -> Iterator[tuple[int, str]]:
    """The first line and the text of each block marked `claim`, `{claim}` or `{.claim}`."""
    from markdown_it import MarkdownIt

    for token in MarkdownIt("commonmark", {"html": False}).disable("inline").parse(text):
        if (
            token.type == "fence"
            and token.map
            and re.match(r"\{?\s*\.?claims?(?![\w-])", token.info.strip(), re.I)
        ):
            yield token.map[0] + 2, token.content


def _code(text: str) -> list[str]:
    """The lines of TOML text, with the inside of each string that spans lines, and each comment, blanked."""

    def blank(found: re.Match[str]) -> str:
        return (
            "" if found[0][0] == "#" else '""' + "\n" * found[0].count("\n") if "\n" in found[0] else found[0]
        )

    return _STRING_OR_COMMENT.sub(blank, text).split("\n")


def _unquoted(key: str) -> str:
    return key[1:-1] if key[0] in "\"'" else key


def _pieces(first: int, text: str) -> Iterator[tuple[int, str]]:
    """Cut TOML text at the header of each claim, so that a syntax error costs one claim and not the file."""
    lines, starts, name, depth = text.split("\n"), [0], None, 0
    for number, code in enumerate(_code(text)):
        header = _HEADER.fullmatch(code[:MAX_LINE])
        # Inside an open array, ["x"] is an element. A bare [name] is not: a bracket was forgotten.
        if header and (not depth or header[1][0] not in "\"'"):
            starts += [number] * (not (header[2] and _unquoted(header[1]) == name))
            name, depth = _unquoted(header[1]), 0
        else:
            bare = _STRING_OR_COMMENT.sub("", code)
            depth = max(depth + bare.count("[") - bare.count("]"), 0)
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=True):
        yield first + start, "\n".join(lines[start:end])


def _entries(file: str, first: int, piece: str) -> list[Claim | InputError]:
    key_lines: dict[str, int] = {}
    name, section = "", ""
    for number, code in enumerate(_code(piece), first):
        if len(code) > MAX_LINE or _STRING_OR_COMMENT.sub("", code).count(".") > MAX_KEY_PARTS:
            return [InputError(f"{file}, line {number}: the line is past the limit of length or of nesting.")]
        if header := _HEADER.fullmatch(code):
            name, section = name or _unquoted(header[1]), _unquoted(header[2] or " ").strip()
            key_lines.setdefault(section, number)
        elif assignment := _ASSIGNMENT.match(code):
            key_lines.setdefault(f"{section} {_unquoted(assignment[1])}".strip(), number)
    place = f"{file}, claim {printable(name)}" if name else file
    try:
        tables = tomllib.loads(piece, parse_float=Decimal)
    except tomllib.TOMLDecodeError as error:
        return [_syntax_error(place, first, piece, str(error))]
    except (RecursionError, ValueError, ArithmeticError):
        return [InputError(f"{place} (line {first}): a value is nested too deeply, or a number is too long.")]
    if loose := [key for key, table in tables.items() if not isinstance(table, dict)]:
        cause = "write its header with single brackets" if name else "put a line such as [my_claim] above it"
        line = key_lines.get(loose[0], first)
        return [InputError(f"{file}, line {line}: {loose[0]!r} belongs to no claim: {cause}.")]
    entries: list[Claim | InputError] = []
    for key, table in tables.items():
        try:
            entries.append(
                Claim.from_table(
                    key, table, Origin(file, key_lines.get(key) if not name else first, key_lines)
                )
            )
        except InputError as error:
            entries.append(error)
    return entries


def _syntax_error(place: str, first: int, piece: str, message: str) -> InputError:
    lines = piece.rstrip().split("\n")
    found = re.search(r" \(at (?:line (\d+), column (\d+)|end of document)\)$", message)
    row = min(int(found[1]), len(lines)) if found and found[1] else len(lines)
    line = lines[row - 1].replace("\t", " ")
    column = int(found[2]) - 1 if found and found[2] else len(line)
    cause = message[: found.start()] if found else message
    advice = ""
    if re.search("[“”‘’]", line):
        advice = " The quotes on this line are curly: use straight ones."
    elif "\\" in cause or "hex value" in cause:
        advice = " For text with backslashes, use 'single quotes'."
    elif cause.startswith(("Cannot overwrite", "Duplicate", "Cannot declare")):
        advice = " A name or a key appears twice."
    elif cause.startswith("Invalid value"):
        advice = " A formula or a sort goes in quotes."
    elif "inline table" in cause or "key part" in cause:
        advice = " A { ... } table stays on one line, with no comma at its end."
    start = max(column - 70, 0)
    shown = f"    {printable(line[start : start + 100])}\n    {' ' * len(printable(line[start:column]))}^"
    return InputError(
        f"{place} (line {first + row - 1}):\n{shown}\nnot valid TOML. {printable(cause)[:200]}.{advice}"
    )
