"""What a command may write: a new file, or one that an earlier run wrote. Nothing of the user's is lost."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fqi_verify.errors import InputError
from fqi_verify.files import FilePath, check_writable, printable, read_json

SEAL = "fqi-verify replaces this file only while it is unedited. Checksum"  # in the last line of a report


@dataclass(frozen=True)
class Output:
    """`what` names it in messages. `is_ours` tells whether a file is an earlier output of this kind."""

    path: Path
    what: str
    is_ours: Callable[[Path], bool]

    def replaces_own(self) -> bool:
        try:
            return self.is_ours(self.path)
        except InputError:  # It cannot be read as such an output, so it is none.
            return False


def check_outputs(outputs: Iterable[Output], inputs: Iterable[FilePath] = (), *, force: bool = False) -> None:
    """Refuse, before any work, to write what cannot be written or what would lose a file.

    `force` gives up a file that is not an earlier output. It never gives up an input, or another output.
    """
    read = {_identity(path) for path in inputs if os.path.exists(path)}
    written: dict[object, Output] = {}
    for output in outputs:
        check_writable(output.path)
        name, identity = printable(output.path), _identity(output.path)
        if identity in read:
            raise InputError(f"{name}: this is also an input, and {output.what} would replace it.")
        if (first := written.setdefault(identity, output)) is not output:
            raise InputError(f"{name}: both {first.what} and {output.what} would be written here.")
        if not force and output.path.exists() and output.path.stat().st_size and not output.replaces_own():
            raise InputError(
                f"{name}: fqi-verify did not write this file as it stands, and {output.what} would "
                "replace it. Choose another place, or add --force."
            )


def json_object(path: Path) -> dict[str, Any]:
    """The keys of a JSON file, for an `is_ours` to look at."""
    document = read_json(path)
    return document if isinstance(document, dict) else {}


def _identity(path: FilePath) -> object:
    """The same for all names of one file. Some file systems ignore case, so names to come do too."""
    if not os.path.exists(path):
        return os.path.realpath(path).casefold()
    status = os.stat(path)
    return status.st_dev, status.st_ino
