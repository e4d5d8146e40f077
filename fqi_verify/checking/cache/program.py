"""The program's part of every key: its own files, the packages that it needs, and the Python that runs it."""

import os
import platform
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path

ROOT = Path(__file__).parents[2]
# Itself, each dependency that is not an extra, and mpmath, in which sympy does its numerics.
PACKAGES = """
    fqi_verify clarabel click cvxpy highspy hypothesis jinja2 latex2mathml llvmlite markdown_it_py
    matplotlib mdit_py_plugins mpmath numba numpy pandas pathspec platformdirs pylatexenc pytest
    pytest_xdist python_flint pyyaml rich scipy sympy watchfiles z3_solver
"""

_METADATA = re.compile(r"(\w+)-(.+)\.(?:dist|egg)-info")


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


def versions() -> dict[str, str]:
    """From the names of their metadata, as `importlib.metadata` would take a tenth of a short run."""
    found: dict[str, str] = {}
    for folder in sys.path:
        with suppress(OSError):
            for match in filter(None, map(_METADATA.fullmatch, sorted(os.listdir(folder or ".")))):
                found.setdefault(match[1].lower(), match[2])
    return {name: found.get(name, "") for name in PACKAGES.split()}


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
