"""Opening a file that holds a model, a table or a log, whichever it is."""

import io
import os
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from fqi_verify.errors import InputError
from fqi_verify.files import FilePath, parse_json, printable, read_text
from fqi_verify.mdp.archives import Archive
from fqi_verify.mdp.tables import MAX_LINE, SAMPLE, Csv, archive_table, is_log, memory_table

MAX_NESTING = 16
_TABLE_SUFFIXES = (".csv", ".tsv")
_OTHER_FORMATS = (
    ".h5",
    ".hdf5",
    ".parquet",
    ".feather",
    ".xlsx",
    ".xls",
    ".pkl",
    ".pickle",
    ".npy",
    ".gz",
    ".zip",
)


@contextmanager
def opened(path: FilePath, keys: tuple[str, ...]) -> Iterator[Any]:
    """Yield a `Table` if the file holds a log, or else its JSON value or its arrays among `keys`."""
    name, suffix = printable(os.fspath(path)), Path(path).suffix.lower()
    with ExitStack() as stack:
        if suffix == ".npz":
            archive = stack.enter_context(closing(Archive(path)))
            yield archive_table(archive) or archive.document(keys)
            return
        streamed = suffix != ".json" and os.path.isfile(path) and os.access(path, os.R_OK)
        text = None if streamed else read_text(path)
        stream = stack.enter_context(open(path, encoding="utf-8-sig")) if text is None else None
        try:
            start = (stream.read(100) if stream else text or "")[:100].lstrip()
            # The title of a table may open with a bracket.
            if suffix == ".json" or start.startswith("{" if suffix in _TABLE_SUFFIXES else ("{", "[", "```")):
                value = parse_json(
                    read_text(path) if text is None else text, name, MAX_NESTING, spellings=True
                )
                yield memory_table(value, name) if is_log(value) else value
                return
            lines = stream or io.StringIO(text)
            lines.seek(0)
            yield Csv(name, list(islice(iter(lambda: lines.readline(MAX_LINE), ""), SAMPLE)), lines)
        except UnicodeDecodeError:
            if suffix in _OTHER_FORMATS:
                raise InputError(
                    f"{name}: a {suffix} file is not read. Save it as .csv, or its "
                    "arrays with numpy.savez; or "
                    "load it in Python and pass that to load_model."
                ) from None
            raise InputError(
                f"{name}, line {_undecodable_line(path)}: the file is not UTF-8 text. Save it as UTF-8."
            ) from None


def _undecodable_line(path: FilePath) -> int:
    with open(path, encoding="utf-8", errors="replace") as stream:
        return next((number for number, line in enumerate(stream, start=1) if "\ufffd" in line), 1)


def table_under(document: Any, key: str, name: str) -> Any:
    """Return the table that a document holds, alone or under `key`."""
    if not isinstance(document, dict):
        return document
    if key not in document:
        raise InputError(f"{name}: the file needs to hold a table, alone or under the key {key}.")
    return document[key]
