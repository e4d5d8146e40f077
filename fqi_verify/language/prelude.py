"""The files of the prelude, which hold all that the language knows of a field."""

import tomllib
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

LIBRARY = Path(__file__).resolve().parents[1] / "library"
_FOLDER = LIBRARY / "prelude"


@cache
def prelude() -> Mapping[str, Mapping[str, Any]]:
    """The contents of each file, by its stem."""
    return {path.stem: tomllib.loads(path.read_text("utf-8")) for path in sorted(_FOLDER.glob("*.toml"))}


@cache
def entries(table: str) -> Mapping[str, Any]:
    """What all the files have in a table of that name."""
    return {name: entry for file in prelude().values() for name, entry in file.get(table, {}).items()}


def message(key: str, **names: str) -> str:
    return str(entries("message")[key]).format(**names)


BOUND: str = entries("bound")["name"]
