"""The statements and proofs that were found for the claims of a topic, kept so that no user waits for them.

Nothing here is believed. The kernel runs a stored proof again, and it must end in the statement.
A file has one line for each form of each claim, so git can merge two of them by keeping the lines of both.
"""

from __future__ import annotations

import json
import zlib
from base64 import b64decode, b64encode
from collections.abc import Iterable
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

from fqi_verify.prover.forms import Form, Parameter

HEADER = "# Written by scripts/store_proofs.py. See docs/library.md.\n"


class Record(NamedTuple):
    """A field is empty where there is nothing: a form that makes no sense, or one that is not proved."""

    name: str
    form: str
    parameters: str
    text: str  # the digest of the lines of the claim and its settings, which costs no parsing
    content: str  # the digest of the claim as it was read
    statement: str
    proof: str

    @property
    def generic(self) -> tuple[Parameter, ...]:
        return tuple(Parameter(*each.split("=")) for each in self.parameters.split(";") if each)


def label(form: Form) -> str:
    return ",".join(map(str, form))


def digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:12]


def packed(value: object, level: int = 9) -> str:
    return b64encode(zlib.compress(json.dumps(value, separators=(",", ":")).encode(), level)).decode()


def unpacked(text: str) -> Any:
    """Raises `ValueError` if it is damaged."""
    try:
        return json.loads(zlib.decompress(b64decode(text)))
    except zlib.error as error:
        raise ValueError(str(error)) from None


def read(path: Path) -> dict[str, list[Record]]:
    """By name."""
    found: dict[str, list[Record]] = {}
    for line in path.read_text("utf-8").splitlines() if path.exists() else ():
        if len(fields := line.split(":")) == len(Record._fields):
            found.setdefault(fields[0], []).append(Record(*fields))
    return found


def read_evidence(path: Path) -> dict[str, str]:
    """The packed evidence on each claim of a course, by name."""
    lines = path.read_text("utf-8").splitlines() if path.exists() else []
    return {name: text for name, _, text in (line.partition(":") for line in lines) if text}


def write(path: Path, records: Iterable[Record]) -> None:
    path.parent.mkdir(exist_ok=True)
    path.write_text(HEADER + "".join(":".join(record) + "\n" for record in records), "utf-8", newline="\n")
