"""Reading users' files within stated limits, and writing files whole or not at all."""

import json
import os
import re
import stat
import unicodedata
from collections import Counter
from fractions import Fraction
from functools import lru_cache
from pathlib import Path
from typing import Any

from fqi_verify.errors import InputError

FilePath = str | os.PathLike[str]

MAX_BYTES = 2**28
MAX_NESTING = 100
MAX_LISTS = 2**23
MAX_DIGITS = 4000
MAX_EXPONENT = 4000

_NUMBER = re.compile(r"[+-]?(?:\d+/\d+|(?:\d+\.?\d*|\.\d+)(?:[eE](?P<exponent>[+-]?\d+))?)", re.ASCII)
_JSON_STRING = re.compile(rb'"[^"\\]*+(?:\\.[^"\\]*+)*+"')
_NOT_A_BRACKET = bytes(set(range(256)) - set(b"[]{}"))
_DIRECTION_MARKS = frozenset("\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069")


def printable(text: object) -> str:
    """Return `text` with each character that could steer a terminal spelt out, as in `\\x1b`.

    Newlines and tabs stay, and so does every visible character.
    """

    def steers(character: str) -> bool:
        hidden = unicodedata.category(character) in ("Cc", "Cs", "Zl", "Zp") or character in _DIRECTION_MARKS
        return hidden and character not in "\n\t"

    shown = str(text)
    return shown if shown.isprintable() else "".join(ascii(x)[1:-1] if steers(x) else x for x in shown)


def excerpt(value: object, width: int = 40) -> str:
    """Return the start of a user's value, quoted if it is text, to show in a message."""
    text = repr(value[: width + 1]) if isinstance(value, str) else str(value)
    return printable(text if len(text) <= width + 2 else text[:width] + "...")


def read_bytes(path: FilePath, limit: int = MAX_BYTES) -> bytes:
    """Return the contents of a file of at most `limit` bytes."""
    name = printable(os.fspath(path))
    if os.path.isdir(path):
        raise InputError(f"{name}: this is a directory, not a file.")
    try:
        with open(path, "rb") as file:
            # A pipe reports no size, so the read is bounded too.
            too_large = os.fstat(file.fileno()).st_size > limit
            data = b"" if too_large else file.read(limit + 1)
    except FileNotFoundError:
        raise InputError(f"{name}: no such file.") from None
    except (OSError, ValueError) as error:
        raise InputError(f"{name}: cannot be read: {_cause(error)}.") from None
    if too_large or len(data) > limit:
        raise InputError(f"{name}: the file is larger than the limit of {limit:,} bytes.")
    return data


def read_text(path: FilePath, limit: int = MAX_BYTES) -> str:
    """Return the text of a UTF-8 file, without its byte-order mark and with `\\n` for every line end."""
    data = read_bytes(path, limit)
    try:
        return data.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{printable(os.fspath(path))}, line {line}: the file is not UTF-8 text. Save it as UTF-8."
        ) from None


@lru_cache(maxsize=2**12)
def parse_number(text: str) -> Fraction:
    """Return the number that `text` spells, such as `0.1`, `1e-400` or `1/3`, exactly.

    Raises `ValueError` with the cause, for the caller to add the place.
    """
    if len(text) > MAX_DIGITS:
        raise ValueError(f"{excerpt(text)} is longer than the limit of {MAX_DIGITS} characters for a number")
    plain = "/".join(part.strip() for part in text.replace("−", "-").split("/"))
    match = _NUMBER.fullmatch(plain)
    if not match:
        raise ValueError(f"{excerpt(text)} is not a number. Write one as 0.25, 1e-3 or 1/4")
    if abs(int(match["exponent"] or 0)) > MAX_EXPONENT:
        raise ValueError(f"the exponent of {excerpt(text)} is past the limit of {MAX_EXPONENT}")
    try:
        return Fraction(plain)
    except ZeroDivisionError:
        raise ValueError(f"{excerpt(text)} divides by zero") from None


def read_json(path: FilePath, limit: int = MAX_BYTES, nesting: int = MAX_NESTING) -> Any:
    """Return the JSON value in a file; see `parse_json`."""
    return parse_json(read_text(path, limit), printable(os.fspath(path)), nesting)


def parse_json(text: str, name: str, nesting: int = MAX_NESTING, *, spellings: bool = False) -> Any:
    """Return the JSON value in `text`, with each number an `int` or an exact `Fraction`.

    `NaN` and `Infinity` are the only floats in the result. They are left for the caller to refuse, since only
    it can name their place. `name` opens each message. With `spellings`, a number that is not an integer
    stays text, for a caller with millions of them that needs few exactly.
    """

    def number(spelling: str) -> Fraction:
        try:
            return parse_number(spelling)
        except ValueError as error:
            line = text.count("\n", 0, text.find(spelling)) + 1
            raise InputError(f"{name}, line {line}: {error}.") from None

    def table(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        result = dict(pairs)
        if len(result) < len(pairs):
            ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
            raise InputError(f"{name}: the key {excerpt(key)} appears twice in one object.")
        return result

    if not text.strip():
        raise InputError(f"{name}: the file is empty.")
    if text.count("[") + text.count("{") > MAX_LISTS:
        raise InputError(f"{name}: there are more lists and objects than the limit of {MAX_LISTS:,}.")
    too_deep = InputError(f"{name}: lists and objects are nested deeper than the limit of {nesting}.")
    try:
        value = json.loads(text, parse_float=str if spellings else number, object_pairs_hook=table)
    except json.JSONDecodeError as error:
        place = f"{name}, line {error.lineno}, column {error.colno}"
        raise InputError(f"{place}: not valid JSON. {_json_cause(error)}.") from None
    except RecursionError:
        raise too_deep from None
    except ValueError:
        raise InputError(f"{name}: an integer is longer than the limit of {MAX_DIGITS} digits.") from None
    if _deeper_than(nesting, text):
        raise too_deep
    return value


def _json_cause(error: json.JSONDecodeError) -> str:
    rest = error.doc[error.pos : error.pos + 20].split("\n")[0]
    if rest.startswith(("]", "}")) and error.doc[: error.pos].rstrip().endswith(","):
        return "A comma cannot come last in a list or an object"
    if rest.startswith(("//", "/*", "#", "```")):
        return "It cannot hold comments or code fences"
    return f"{error.msg.removesuffix(' at')} at {excerpt(rest) if rest else 'the end of the line'}"


def _deeper_than(depth: int, valid_json: str) -> bool:
    outside_strings = _JSON_STRING.sub(b"", valid_json.encode(errors="replace"))
    brackets = outside_strings.translate(bytes.maketrans(b"{}", b"[]"), _NOT_A_BRACKET)
    for _ in range(depth):
        brackets = brackets.replace(b"[]", b"")  # Removes the innermost level.
    return bool(brackets)


def check_writable(path: FilePath) -> None:
    """Refuse a path that `write_atomically` could not write, so that no work is spent first."""
    try:
        _temporary_beside(_destination(path)).unlink()
    except (OSError, ValueError) as error:
        raise _unwritable(path, _cause(error)) from None


def write_atomically(path: FilePath, text: str | bytes) -> None:
    """Replace the file at `path` in one step: a failure or an interrupt leaves the old file as it was."""
    temporary = None
    try:
        destination = _destination(path)
        temporary = _temporary_beside(destination)
        with temporary.open("wb") as file:
            file.write(text.encode() if isinstance(text, str) else text)
            file.flush()
            os.fsync(file.fileno())
        if destination.exists():
            temporary.chmod(stat.S_IMODE(destination.stat().st_mode))
        temporary.replace(destination)
    except (OSError, ValueError) as error:
        raise _unwritable(path, _cause(error)) from None
    finally:
        if temporary is not None:
            temporary.unlink(missing_ok=True)


def make_directory(path: FilePath) -> Path:
    """Return `path` as a directory that files can be written to, making it if need be."""
    try:
        Path(path).mkdir(parents=True, exist_ok=True)
        _temporary_beside(Path(path, "probe")).unlink()
    except FileExistsError:
        raise _unwritable(path, "it is a file, not a directory") from None
    except (OSError, ValueError) as error:
        raise _unwritable(path, _cause(error)) from None
    return Path(path)


def _destination(path: FilePath) -> Path:
    """Return the regular file that `path` stands for. A link is followed, so that it stays a link."""
    destination = Path(os.path.realpath(path))
    if destination.is_dir():
        raise _unwritable(path, "it is a directory")
    if not destination.parent.is_dir():
        raise _unwritable(path, f"there is no directory {printable(Path(path).parent)}")
    if destination.exists() and not destination.is_file():
        raise _unwritable(path, "it is not a regular file")
    if destination.exists() and not os.access(destination, os.W_OK):
        raise _unwritable(path, "permission denied")
    return destination


def _temporary_beside(destination: Path) -> Path:
    # `tempfile` would make the file private to its owner, and the result should obey the umask.
    temporary = destination.with_name(f".fqi-verify-{os.urandom(8).hex()}.tmp")
    temporary.touch(exist_ok=False)
    return temporary


def _unwritable(path: FilePath, cause: str) -> InputError:
    return InputError(f"{printable(os.fspath(path))}: cannot be written: {cause}.")


def _cause(error: Exception) -> str:
    return str(getattr(error, "strerror", None) or error).lower()
