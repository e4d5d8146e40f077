"""The files of a course's folder, without those that are hidden or that git ignores."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from fqi_verify.errors import InputError
from fqi_verify.files import printable, read_text

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

MAX_ENTRIES = 100_000
MAX_DEPTH = 50

_Rules = list[tuple[Path, "GitIgnoreSpec"]]  # each with the folder that it is relative to; the last wins


def listed(folder: Path, *, deep: bool = True) -> list[Path]:
    """In the order in which people number things, so that week2 comes before week10."""
    found = []
    for count, path in enumerate(_walk(folder, _rules_above(folder.resolve()), MAX_DEPTH if deep else 0)):
        if count >= MAX_ENTRIES:
            raise InputError(
                f"{printable(folder)}: more than the limit of {MAX_ENTRIES:,} files in a course."
            )
        found.append(path)
    return found


def _walk(folder: Path, rules: _Rules, depth: int) -> Iterator[Path]:
    real = folder.resolve()
    rules = [*rules, *_rules(real, real / ".gitignore")]
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: _numbered(entry.name))
    except OSError as error:
        raise InputError(f"{printable(folder)}: cannot be read: {str(error.strerror).lower()}.") from None
    for entry in entries:
        is_folder = entry.is_dir(follow_symlinks=False)
        if entry.name.startswith((".", "#")) or _is_ignored(real / entry.name, is_folder, rules):
            continue
        if not is_folder:
            yield from [folder / entry.name] * os.path.isfile(entry)
        elif depth and entry.name != "node_modules" and not os.path.exists(Path(entry, "pyvenv.cfg")):
            yield from _walk(folder / entry.name, rules, depth - 1)


def _numbered(name: str) -> tuple[list[str | int], str]:
    parts = re.split(r"([0-9]{1,9})", name.lower())
    return [int(part) if i % 2 else part for i, part in enumerate(parts)], name


def _rules_above(folder: Path) -> _Rules:
    """Those of the repository that holds the folder. One that is named is read, even if it is ignored."""
    chain = [folder, *folder.parents]
    top = next((i for i, each in enumerate(chain) if os.path.exists(each / ".git")), None)
    if top is None:
        return []
    rules = _rules(chain[top], chain[top] / ".git/info/exclude")
    for i in range(top, 0, -1):
        rules += _rules(chain[i], chain[i] / ".gitignore")
        if _is_ignored(chain[i - 1], True, rules):
            return []
    return rules


def _rules(base: Path, file: Path) -> _Rules:
    if not os.path.isfile(file):
        return []
    from pathspec import GitIgnoreSpec

    try:
        return [(base, GitIgnoreSpec.from_lines(read_text(file, 2**20).split("\n")))]
    except (ValueError, re.error) as error:
        raise InputError(f"{printable(file)}: {printable(error)}.") from None


def _is_ignored(path: Path, is_folder: bool, rules: _Rules) -> bool:
    for base, spec in reversed(rules):
        verdict = spec.check_file(path.relative_to(base).as_posix() + "/" * is_folder).include
        if verdict is not None:
            return verdict
    return False
