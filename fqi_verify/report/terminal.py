"""Results to stdout, and errors and progress to stderr. A user's text is never read as markup."""

import json
import os
import re
import sys
from collections.abc import Iterable, Iterator
from io import TextIOWrapper
from typing import TextIO, TypeVar

from fqi_verify.files import printable

Item = TypeVar("Item")

_COLOURS = {
    **dict.fromkeys(["proved", "partly", "valid", "sharp"], "green"),
    "proved-if": "blue",
    **dict.fromkeys(["refuted", "corrected", "invalid", "unbounded"], "red"),
    **dict.fromkeys(["not-refuted", "warning:", "bracketed", "open"], "yellow"),
    **dict.fromkeys(["vacuous", "ill-defined"], "magenta"),
}
_LABEL = re.compile(rf"^(?:| +step \d+ +| +(?=warning:))({'|'.join(_COLOURS)})(?= )", re.MULTILINE)


def show(text: object) -> None:
    """Print text. On a terminal, the verdict that opens a line is coloured."""
    safe = _encodable(printable(text), sys.stdout)
    if not sys.stdout.isatty():
        print(safe, flush=True)
        return
    from rich.console import Console
    from rich.text import Text

    styled = Text(safe)
    for label in _LABEL.finditer(safe):
        styled.stylize(f"bold {_COLOURS[label[1]]}", *label.span(1))
    Console(soft_wrap=True).print(styled)


def show_file(text: str) -> None:
    """Print what is to be saved as a file, and so is UTF-8 whatever the terminal is."""
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    print(printable(text), flush=True)


def show_error(text: object) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def print_json(document: object) -> None:
    print(json.dumps(document, indent=2, allow_nan=False))


def progress(items: Iterable[Item], total: int, label: str) -> Iterator[Item]:
    """Pass `items` on, with a count on stderr while each is awaited, if that is a terminal."""
    if not sys.stderr.isatty() or os.environ.get("TERM") == "dumb":
        yield from items
        return
    waiting = iter(items)
    for done in range(total + 1):
        line = f"{label} {min(done + 1, total)} of {total}"
        print(line, end="\r", file=sys.stderr, flush=True)
        try:
            item = next(waiting)
        except StopIteration:
            return
        finally:
            print(f"\r{' ' * (len(line) + 2)}", end="\r", file=sys.stderr, flush=True)
        yield item
    yield from waiting


def _encodable(text: str, stream: TextIO) -> str:
    """A title in Greek must not stop a run whose output is in a narrow encoding."""
    encoding = stream.encoding or "utf-8"
    return text.encode(encoding, "backslashreplace").decode(encoding)
