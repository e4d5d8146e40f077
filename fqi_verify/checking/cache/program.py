"""The program's part of every key: its own files, the packages that it needs, and the Python that runs it."""

import os
import platform
import re
import sys
from collections.abc import Iterator
from functools import cache
from hashlib import sha256
from pathlib import Path

ROOT = Path(__file__).parents[2]


def fingerprint() -> str:
    return _digest(ROOT)


def is_as_loaded() -> bool:
    """False after an upgrade or an edit under a running process, whose code is then part old and part new."""
    return _stamps(ROOT) == _LOADED


@cache
def _digest(root: Path) -> str:
    digest = sha256(repr((sys.version, sys.platform, platform.machine(), versions())).encode())
    for path in sorted(entry.path for entry in _files(root)):
        with open(path, "rb") as file:
            content = file.read()
        digest.update(repr((path.removeprefix(str(root)), len(content))).encode() + content)
    return digest.hexdigest()


def versions() -> dict[str, str | None]:
    """Of every dependency that is not an extra, and of mpmath, in which sympy does its numerics."""
    from importlib.metadata import distributions, requires

    needed = [
        re.split(r"[^\w.-]", line)[0] for line in requires("fqi-verify") or () if "extra ==" not in line
    ]
    return {
        name: next((found.version for found in distributions(name=name)), None)
        for name in ("fqi-verify", "mpmath", *needed)
    }


def _files(folder: Path | str) -> Iterator[os.DirEntry[str]]:
    """Without bytecode, and the hidden files that editors keep."""
    for entry in list(os.scandir(folder)):
        if not entry.name.startswith(".") and entry.name != "__pycache__":
            yield from _files(entry.path) if entry.is_dir() else [entry]


def _stamps(root: Path) -> dict[str, tuple[int, int]] | None:
    try:
        return {entry.path: (entry.stat().st_size, entry.stat().st_mtime_ns) for entry in _files(root)}
    except OSError:
        return None


_LOADED = _stamps(ROOT) or {}
