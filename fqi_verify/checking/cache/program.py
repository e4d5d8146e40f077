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
    """Of every dependency that is not an extra, and of mpmath, in which sympy does its numerics.

    They are read off the names of the folders of metadata. `importlib.metadata` would add 30 ms to each run.
    """
    installed: dict[str, tuple[str, str]] = {}
    for folder in sys.path:
        for entry in os.listdir(folder) if os.path.isdir(folder) and os.access(folder, os.R_OK) else ():
            if found := re.fullmatch(r"([^-]+)-(.+)\.(?:dist|egg)-info", entry):
                installed.setdefault(_normalised(found[1]), (found[2], os.path.join(folder, entry)))
    own = Path(installed["fqi-verify"][1], "METADATA").read_text("utf-8")
    needed = re.findall(r"^Requires-Dist: ([\w.-]+)(?!.*extra ==)", own, re.MULTILINE)
    names = map(_normalised, ("fqi-verify", "mpmath", *needed))
    return {name: installed[name][0] if name in installed else None for name in names}


def _normalised(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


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
