"""A folder of JSON values by key, of bounded size, that any number of processes can share without a lock.

An entry is `[checksum, value]`. The checksum covers the key too, so an entry is of no use under another name.
The keys spread evenly over shelves, each with its share of the size, so a write looks at few other entries.
"""

from __future__ import annotations

import json
import os
import re
import stat
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any

MAX_BYTES = 2**28
SHELVES = 32
BLOCK = 4096  # a file takes whole blocks of the disk

_OURS = re.compile(r"[0-9a-f]{64}\.(json|[0-9a-f]{16}\.tmp)")


@dataclass(frozen=True)
class Store:
    folder: Path
    max_bytes: int = MAX_BYTES

    @classmethod
    def of_user(cls) -> Store | None:
        if os.environ.get("FQI_VERIFY_NO_CACHE", "").lower() not in ("", "0", "false"):
            return None
        if chosen := os.environ.get("FQI_VERIFY_CACHE_DIR"):
            return cls(Path(os.path.expanduser(chosen)))
        from platformdirs import user_cache_path

        # Without a home folder the path can be relative, and a project could then bring its own verdicts.
        folder = user_cache_path("fqi-verify", appauthor=False)
        return cls(folder) if folder.is_absolute() else None

    def read(self, key: str) -> Any:
        """The value, or None if there is no sound entry of this user's."""
        path = self._path(key)
        try:
            status = path.lstat()
            is_own = not hasattr(os, "geteuid") or status.st_uid == os.geteuid()
            if not (is_own and stat.S_ISREG(status.st_mode) and status.st_size <= self._share):
                return None
            entry = path.read_bytes()
        except OSError:
            return None
        text = entry.partition(b",")[2][:-1]
        if entry != _entry(key, text):
            return None
        with suppress(OSError):
            os.utime(path)  # What was used longest ago goes first.
        return json.loads(text)

    def write(self, key: str, value: Any) -> None:
        """There is no wait for the disk, as an entry that a crash cuts short fails its checksum."""
        path, entry = self._path(key), _entry(key, json.dumps(value, separators=(",", ":")).encode())
        if (room := self._share - _on_disk(len(entry))) < 0:
            return
        temporary = path.with_suffix(f".{os.urandom(8).hex()}.tmp")
        with suppress(OSError):
            self.folder.mkdir(0o700, parents=True, exist_ok=True)
            path.parent.mkdir(0o700, exist_ok=True)
            _trim(path.parent, room)
            try:
                temporary.write_bytes(entry)
                temporary.replace(path)
            finally:
                temporary.unlink(missing_ok=True)

    @property
    def _share(self) -> int:
        return self.max_bytes // SHELVES

    def _path(self, key: str) -> Path:
        return self.folder / f"{int(key, 16) % SHELVES:02}" / f"{key}.json"


def _entry(key: str, text: bytes) -> bytes:
    return b'["%s",%s]' % (sha256(key.encode() + text).hexdigest().encode(), text)


def _on_disk(size: int) -> int:
    return (size // BLOCK + 1) * BLOCK


def _trim(shelf: Path, room: int) -> None:
    """Keep the latest entries that fit, and every file that is not ours."""
    entries = []
    for entry in list(os.scandir(shelf)):
        if _OURS.fullmatch(entry.name):
            with suppress(FileNotFoundError):  # Another process was quicker.
                status = entry.stat(follow_symlinks=False)
                entries.append((status.st_mtime_ns, status.st_size, entry.path))
    for _, size, path in sorted(entries, reverse=True):
        if (room := room - _on_disk(size)) < 0:
            Path(path).unlink(missing_ok=True)
