"""Errors and findings as one line each, with a place: for an editor, or for GitHub Actions."""

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from os.path import getmtime, isfile, relpath

from fqi_verify.checking import Finding, Rejection
from fqi_verify.checking.description import in_brief, one_line
from fqi_verify.errors import InputError
from fqi_verify.files import printable, read_text
from fqi_verify.language.loading.claim_files import MAX_BYTES

_PLACE = re.compile(r"(?P<file>.+?)(?=, (?:claim|setting|import|include|line) |: )(?P<rest>.*?):(?:\s|$)")
_POINTED = re.compile(r"^    (?:\.\.\. )?(.*?)(?: \.\.\.)?\n    ( *)(\^+)\n", re.MULTILINE)
_REACH = 200  # lines from its key, within which a formula is looked for


@dataclass(frozen=True)
class Annotation:
    file: str
    line: int
    column: int
    message: str

    def written(self, style: str) -> str:
        if style == "editor":
            return printable(f"{self.file}:{self.line}:{self.column}: error: {one_line(self.message)}")
        path = _escaped(relpath(self.file or ".").replace("\\", "/"), ":,")
        place = f"file={path},line={self.line},col={self.column},"
        return f"::error {place * bool(self.file)}title=fqi-verify::{_escaped(printable(self.message))}"


def _escaped(text: str, more: str = "") -> str:
    """As GitHub's workflow commands want it."""
    return re.sub(f"[%\r\n{more}]", lambda found: f"%{ord(found[0]):02X}", text)


def annotation(outcome: Finding | Rejection, *, strict: bool = False) -> Annotation | None:
    """None for a finding that is as expected."""
    if isinstance(outcome, Rejection):
        return _of_message(outcome.message, outcome.file)
    if outcome.is_expected(strict=strict):
        return None
    origin, step = outcome.claim.origin, outcome.first_false_step
    step = next(iter(outcome.unproved_steps), None) if step is None and not outcome.should_fail else step
    is_step = step is not None and not outcome.witness
    line = origin.key_lines.get("steps" if is_step else "show", origin.line or 1)
    text = outcome.steps[step or 0].text if is_step else outcome.claim.show
    return Annotation(origin.file, *_located(origin.file, line, text, 0), one_line(in_brief(outcome)))


def _of_message(message: str, file: str) -> Annotation:
    """Every message opens with its place, and one about a formula shows it with carets under the fault."""
    if not (place := _PLACE.match(message)):
        return Annotation(file, 1, 1, message)
    number = re.search(r"\bline (\d+)", place["rest"])
    line, column, cause = int(number[1]) if number else 1, 1, message[place.end() :]
    if pointed := _POINTED.match(cause):
        offset = len(pointed[2]) - (pointed.start(1) - 4)
        line, column = _located(place["file"], line, pointed[1], offset, len(pointed[3]))
        cause = cause[pointed.end() :]
    what = re.sub(r",? \(?line \d+\)?", "", place["rest"]).strip(", ")
    return Annotation(place["file"], line, column, f"{what}: " * bool(what) + cause)


def _located(file: str, line: int, text: str, offset: int, width: int = 0) -> tuple[int, int]:
    """The line and column in the file of `text[offset]`. The text may have been spaced otherwise there."""
    with suppress(InputError, OSError):
        window = "\n".join(_lines(file, getmtime(file))[line - 1 : line + _REACH]) if isfile(file) else ""
        before, after = (
            r"\s*".join(map(re.escape, "".join(x.split()))) for x in (text[:offset], text[offset:])
        )
        marked = re.escape(text[offset : offset + width].strip())
        found = re.search(rf"{before}\s*()(?=\S){after}", window)
        if found := found or (re.search(rf"=.*?(){marked}", window.partition("\n")[0]) if marked else None):
            start = found.start(1)
            return line + window.count("\n", 0, start), start - window.rfind("\n", 0, start)
    return line, 1


@lru_cache(maxsize=4)
def _lines(file: str, _: float) -> list[str]:
    return read_text(file, MAX_BYTES).split("\n")
