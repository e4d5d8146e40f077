"""Reading claims from TOML files, and from the fenced `claim` blocks of Markdown files."""

import os
from collections.abc import Iterator
from pathlib import Path

from fqi_verify.errors import InputError
from fqi_verify.files import FilePath, excerpt, printable, read_text
from fqi_verify.language.claim import Claim, Origin
from fqi_verify.language.fences import Fault, claim_blocks
from fqi_verify.language.toml_text import Piece, pieces

MAX_BYTES = 2**21
MAX_CLAIMS = 1000
MARKDOWN = (".md", ".qmd", ".markdown", ".rmd", ".myst", ".mdx", ".pdc")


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
    for piece in _markdown_pieces(file, text) if is_markdown else pieces(text):
        if isinstance(piece, InputError):
            entries.append(piece)
            continue
        for entry in _entries(file, piece):
            if isinstance(entry, Claim) and entry.name in lines:
                entry = entry.error("", f"duplicate name: line {lines[entry.name]} has it too. Rename one.")
            elif isinstance(entry, Claim):
                lines[entry.name] = entry.origin.line
            if isinstance(entry, InputError):
                entry.name = entry.name or piece.name or None
            entries.append(entry)
        if len(entries) > MAX_CLAIMS:
            raise InputError(f"{file}: more than the limit of {MAX_CLAIMS:,} claims.")
    if not entries:
        example = "a fenced block marked `claim`" if is_markdown else "a table: [my_claim], and then a `show`"
        raise InputError(f"{file}: there is no claim in this file. A claim is {example}.")
    return entries


def _markdown_pieces(file: str, text: str) -> Iterator[Piece | InputError]:
    for block in claim_blocks(text):
        if isinstance(block, Fault):
            yield InputError(f"{file}, line {block.line}: {block.cause}")
            continue
        found = pieces(block.content, block.line + 1)
        # A block with no header is one claim, named on its fence or else after its line.
        named = f"[{block.name or f'line_{block.line}'}]\n{block.content}"
        yield from found if found[1:] else pieces(named, block.line)


def _entries(file: str, piece: Piece) -> Iterator[Claim | InputError]:
    try:
        tables = piece.parse(file)
    except InputError as error:
        yield error
        return
    for key, table in tables.items():
        line = piece.key_lines.get("" if piece.name else key)
        if not isinstance(table, dict):
            cause = "write its header with single brackets" if piece.name else "put [my_claim] above it"
            yield InputError(f"{file}, line {line}: {excerpt(key)} belongs to no claim: {cause}.")
            return
        try:
            yield Claim.from_table(key, table, Origin(file, line, piece.key_lines))
        except InputError as error:
            yield error
