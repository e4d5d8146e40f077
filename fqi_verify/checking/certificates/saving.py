"""A folder of certificates, which holds the evidence of the last run that judged each claim."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from fqi_verify.checking.findings import Finding, Rejection
from fqi_verify.errors import InputError
from fqi_verify.files import FilePath, make_directory, write_atomically
from fqi_verify.outputs import Output, check_outputs, json_object

MAX_STEM = 100

_UNNAMED = re.compile(r"line_\d+(?:-\d+)?")
_DEVICES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(?=\.|$)", re.IGNORECASE)  # not files, on Windows


def certificate_outputs(directory: FilePath, names: Iterable[str]) -> list[Output]:
    """The file of each claim, under a safe and distinct form of its name."""
    taken: set[str] = set()
    return [
        Output(Path(directory, _file_name(name, taken)), "a certificate", lambda p: _owner(p) is not None)
        for name in names
    ]


def save_certificates(
    directory: FilePath, outcomes: Sequence[Finding | Rejection], *, force: bool = False
) -> list[Path]:
    """Write each certificate, and remove those that earlier runs left for the same claims."""
    folder = make_directory(directory)
    named = [(outcome.name, outcome) for outcome in outcomes if outcome.name is not None]
    outputs = certificate_outputs(folder, (name for name, _ in named))
    texts = {
        output: outcome.certificate
        for output, (_, outcome) in zip(outputs, named, strict=True)
        if isinstance(outcome, Finding) and outcome.certificate
    }
    check_outputs(texts, force=force)
    _remove_stale(folder, {name for name, _ in named}, [output.path for output in texts])
    for output, text in texts.items():
        write_atomically(output.path, text)
    return [output.path for output in texts]


def _remove_stale(folder: Path, names: set[str], kept: Iterable[Path]) -> None:
    """Remove the certificates of the claims `names`, but for those that are about to be replaced."""
    replaced = {path.name.lower(): path for path in kept if path.exists()}
    stems = {_stem(name).lower() for name in names}
    has_unnamed = any(map(_UNNAMED.fullmatch, names))
    for path in folder.glob("*.json"):
        stem = path.stem.lower()
        if path.name.lower() in replaced and path.samefile(replaced[path.name.lower()]):
            continue
        # A block with no name is named after its line, so an edit above it leaves the old name behind.
        if has_unnamed and _UNNAMED.fullmatch(path.stem):
            is_stale = _owner(path) is not None
        else:  # A copy that the user keeps under another name is theirs.
            is_stale = not stems.isdisjoint([stem, re.sub(r"-\d+$", "", stem)]) and _owner(path) in names
        if is_stale:
            _remove(path)


def _owner(path: Path) -> str | None:
    """The name of the claim whose certificate this is, or None for any other file."""
    try:
        document = json_object(path)
    except InputError:
        return None
    is_ours = document.get("kind") == "claim" and document.keys() >= {"schema", "name", "digest"}
    return str(document["name"]) if is_ours else None


def _remove(path: Path) -> None:
    try:
        path.unlink()
    except OSError as error:
        raise InputError(
            f"{path}: this certificate is out of date, but cannot be removed: {error}."
        ) from None


def _stem(name: str) -> str:
    safe = re.sub(r"[^A-Za-z0-9_.-]", "_", name)[:MAX_STEM].lstrip(".-") or "claim"
    return f"_{safe}" if _DEVICES.match(safe) else safe


def _file_name(name: str, taken: set[str]) -> str:
    """A name that stays in its directory and differs from those taken, on any file system."""
    stem, copies = _stem(name), 1
    while stem.lower() in taken:
        copies += 1
        stem = f"{_stem(name)}-{copies}"
    taken.add(stem.lower())
    return f"{stem}.json"
