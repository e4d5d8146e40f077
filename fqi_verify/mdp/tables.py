"""Tables of logged steps, read a bounded number of rows at a time: CSV files, arrays and DataFrames."""

import csv
import io
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from itertools import islice
from typing import IO, Any

import numpy as np

from fqi_verify.errors import InputError
from fqi_verify.files import excerpt
from fqi_verify.mdp.archives import Archive
from fqi_verify.mdp.cells import text_of
from fqi_verify.mdp.frames import is_frame
from fqi_verify.mdp.headings import normal, roles
from fqi_verify.mdp.numbers import Array, is_list

CHUNK = 2**18
SAMPLE = 1000
MAX_LINE = 2**20
_DELIMITERS = ",;\t| "
_HEADER_LINES = 100
_CHUNK_BYTES = 2**24


class Table(ABC):
    name: str
    headings: list[str]
    decimal_comma = False
    """Whether a comma in a number may be a decimal mark."""

    @abstractmethod
    def chunks(self, columns: list[int]) -> Iterator[dict[int, Array]]:
        """Yield the cells of some columns, for all rows in turn."""

    @abstractmethod
    def sample(self, column: int) -> list[str]:
        """Return the first cells of a column."""

    @abstractmethod
    def place(self, row: int) -> str:
        """Name a row, counted from 0, for a message."""


class Csv(Table):
    """Text with a header line. `head` holds the lines that were already taken from the stream."""

    def __init__(self, name: str, head: list[str], stream: IO[str]) -> None:
        self.name, self._stream = name, stream
        self._skipped, self._delimiter, self.headings = _find_header(head, name)
        self._head, self.decimal_comma = head[self._skipped :], self._delimiter == ";"

    def _rows(self, lines: Any) -> Any:
        return csv.reader(lines, delimiter=self._delimiter, skipinitialspace=True)

    def sample(self, column: int) -> list[str]:
        rows: Iterator[list[str]] = (
            next(self._rows([line[: csv.field_size_limit()]]), []) for line in self._head
        )
        filled = [row for row in rows if "".join(row).strip() and row != self.headings]
        return [row[column].strip() if column < len(row) else "" for row in filled]

    def place(self, row: int) -> str:
        line = self._skipped + row + 1
        if self._stream.seekable():  # A quoted cell may span lines.
            self._stream.seek(0)
            reader = self._rows(islice(self._stream, self._skipped, None))
            try:
                next(islice(reader, row, row), None)
                line = self._skipped + reader.line_num + 1
            except (csv.Error, UnicodeDecodeError):
                pass
        return f"{self.name}, line {line}"

    def chunks(self, columns: list[int]) -> Iterator[dict[int, Array]]:
        import pandas as pd

        # One column more than the header has shows the rows that are too long.
        spare, first = len(self.headings), 0
        header = self._delimiter.join(map(str, range(spare + 1))) + "\n"
        widest = max(map(len, self._head), default=1)
        try:
            with pd.read_csv(
                _Joined(self.name, header + "".join(self._head), self._stream),
                sep=r"\s+" if self._delimiter == " " else self._delimiter,
                engine="c",
                usecols=[*columns, spare],
                index_col=False,
                dtype=object,
                na_filter=False,
                skip_blank_lines=False,
                skipinitialspace=True,
                low_memory=False,
                chunksize=max(min(CHUNK, _CHUNK_BYTES // widest), 1),
            ) as reader:
                for frame in reader:
                    extra = frame[str(spare)].to_numpy()
                    for row in np.flatnonzero(extra != "").tolist():
                        if extra[row].strip():
                            raise InputError(
                                f"{self.place(first + row)}: there are {spare + 1} cells or more, but only "
                                f"{spare} headings."
                            )
                    yield {column: frame[str(column)].to_numpy() for column in columns}
                    first += len(frame)
        except pd.errors.ParserError as error:
            if quote := re.search(r"EOF inside string starting at row (\d+)", str(error)):
                place = self.place(int(quote[1]) - 1)
                raise InputError(f"{place}: not valid CSV: a quotation mark is never closed.") from None
            raise InputError(f"{self.name}: not valid CSV: {excerpt(str(error), 100)}.") from None


class _Joined(io.TextIOBase):
    """Some text, then the rest of a stream."""

    def __init__(self, name: str, text: str, stream: IO[str]) -> None:
        self._name, self._text, self._stream, self._unbroken = name, text, stream, 0

    def read(self, size: int | None = -1) -> str:
        text, self._text = self._text or self._stream.read(size or -1), ""
        self._unbroken = 0 if "\n" in text else self._unbroken + len(text)
        if self._unbroken > MAX_LINE:
            raise InputError(f"{self._name}: a line is longer than the limit of {MAX_LINE:,} characters.")
        return text.replace("\0", "\\x00")  # pandas would end the cell there.


def _find_header(head: list[str], name: str) -> tuple[int, str, list[str]]:
    """Return the header's line number, the delimiter and the headings."""
    lines = [line[: csv.field_size_limit()] for line in head[:_HEADER_LINES]]
    # A title such as "state action log" also splits at its spaces, so spaces are the last resort.
    for delimiters in (_DELIMITERS[:-1], _DELIMITERS[-1]):
        for number, line in enumerate(lines, start=1):
            for delimiter in delimiters:
                row = next(
                    csv.reader([line.removeprefix("#")], delimiter=delimiter, skipinitialspace=True), []
                )
                if _has_pairs(row):
                    return number, delimiter, row
    first = next((line.strip() for line in lines if line.strip()), "")
    found = f"The file starts with {excerpt(first, 60)}." if first else "The file is empty."
    raise InputError(f"{name}: no header line names both a state column and an action column. {found}")


def _has_pairs(headings: Any) -> bool:
    return {"state", "action"} <= roles([normal(str(heading)) for heading in headings]).keys()


Reader = Callable[[int], Array]
"""Returns the next so many entries of an array."""


class Arrays(Table):
    """Arrays with an entry for each step. Observations may have one more for each episode, as in Minari."""

    def __init__(
        self, name: str, shapes: list[tuple[str, tuple[int, ...]]], opener: Callable[[int], Reader]
    ) -> None:
        self.name, keys = name, [key for key, _ in shapes]
        found = roles([normal(key) for key in keys])
        for role in ("state", "action", "next state"):
            if role in found and (not (shape := shapes[found[role]][1]) or shape[1:] not in ((), (1,))):
                raise InputError(
                    f"{name}: {excerpt(keys[found[role]])} has the shape {shape}, but needs (n) or (n, 1): a "
                    f"tabular log has one {role} for each step."
                )
        self._size, self._observations = shapes[found["action"]][1][0], shapes[found["state"]][1][0]
        self._with_finals = self._observations > self._size and "next state" not in found
        kept = []
        for index, (key, shape) in enumerate(shapes):
            if shape in ((self._size,), (self._size, 1)) or (self._with_finals and index == found["state"]):
                kept.append(index)
            elif shape and index in found.values():
                raise InputError(
                    f"{name}: {excerpt(key)} has the shape {shape}, but there are {self._size:,} actions."
                )
        self.headings = [keys[index] for index in kept] + ["next_observations"] * self._with_finals
        self._open: Callable[[int], Reader] = lambda column: opener(kept[column])

    def place(self, row: int) -> str:
        return f"{self.name}, line {row} of the arrays (counted from 0)"

    def sample(self, column: int) -> list[str]:
        try:
            return [text_of(entry) for entry in self._open(column)(min(SAMPLE, self._size)).tolist()]
        except InputError:  # An array that is not needed may hold anything.
            return []

    def chunks(self, columns: list[int]) -> Iterator[dict[int, Array]]:
        found = roles([normal(heading) for heading in self.headings])
        marks = [found[role] for role in ("terminated", "truncated", "done") if role in found]
        split = (found["state"], found["next state"]) if self._with_finals else ()
        readers = {c: self._open(c) for c in {*columns, *(marks if split else ())} if c not in split}
        observe = self._open(found["state"])
        held, used = observe(1), 0
        for first in range(0, self._size, CHUNK):
            count = min(CHUNK, self._size - first)
            chunk = {column: read(count) for column, read in readers.items()}
            if split:
                ends = np.any([np.zeros(count, bool), *(chunk[mark].astype(bool) for mark in marks)], axis=0)
                at = np.arange(count) + np.cumsum(ends) - ends
                held = np.concatenate([held[-1:], observe(count + int(ends.sum()))])
                needed, used = used + int(at[-1]) + 2, used + count + int(ends.sum())
                if needed > self._observations or (
                    first + count == self._size and needed != self._observations
                ):
                    raise InputError(
                        f"{self.name}: there are {self._observations:,} observations "
                        f"for {self._size:,} actions, "
                        "which is neither one for each step nor one more for each episode."
                    )
                chunk |= {split[0]: held[at], split[1]: held[at + 1]}
            yield {column: chunk[column] for column in columns}


def archive_table(archive: Archive) -> Table | None:
    """Return the steps that an archive holds, or None if it holds something else."""
    keys = list(archive.members)
    if {"P", "transitions", "mu"} & set(keys) or not _has_pairs(keys):
        return None
    shapes = [
        (key, archive.shape(key) if archive.members[key].filename.endswith(".npy") else ()) for key in keys
    ]
    if not shapes[roles([normal(key) for key in keys])["action"]][1]:
        return None
    return Arrays(archive.name, shapes, lambda index: archive.pieces(keys[index]))


def is_log(value: Any) -> bool:
    """Tell whether a Python value holds logged steps: a DataFrame, a mapping of arrays, or episodes."""
    if is_frame(value):
        return _has_pairs([*value.index.names, *getattr(value, "columns", ())])
    if isinstance(value, Mapping):
        if {"P", "transitions", "mu"} & set(value) or not _has_pairs(value):
            return False
        actions = list(value.values())[roles([normal(str(key)) for key in value])["action"]]
        return is_list(actions) or is_frame(actions)
    first = value[0] if isinstance(value, list | tuple) and value else None
    return (
        hasattr(value, "iterate_episodes")
        or hasattr(first, "observations")
        or (first is not None and isinstance(first, Mapping) and is_log(first))
    )


def memory_table(value: Any, name: str = "the log") -> Table:
    """Return the table of a value for which `is_log` holds."""
    if is_frame(value):
        frame = value if value.ndim == 2 else value.to_frame("weight")
        named = [level for level in frame.index.names if level is not None and level not in frame.columns]
        columns = [(level, frame.index.get_level_values(level)) for level in named] + list(frame.items())
    else:
        columns = list((value if isinstance(value, Mapping) else _joined_episodes(value, name)).items())
    arrays = [_array(column) for _, column in columns]

    def opener(index: int) -> Reader:
        position = 0

        def read(count: int) -> Array:
            nonlocal position
            position += count
            return arrays[index][position - count : position].reshape(-1)

        return read

    return Arrays(name, [(str(key), x.shape) for (key, _), x in zip(columns, arrays, strict=True)], opener)


def _array(column: Any) -> Array:
    try:
        return np.asarray(column)
    except ValueError:  # Its entries differ in length.
        return np.fromiter(column, dtype=object)


def _joined_episodes(episodes: Any, name: str) -> dict[str, Array]:
    keys = ("observations", "actions", "rewards", "terminations", "truncations")
    pieces: dict[str, list[Array]] = {}
    for number, episode in enumerate(getattr(episodes, "iterate_episodes", lambda: episodes)()):
        given = (
            episode
            if isinstance(episode, Mapping)
            else {k: getattr(episode, k) for k in keys if hasattr(episode, k)}
        )
        if not is_log(given):
            raise InputError(f"{name}: episode {number} has no observations or no actions.")
        table = memory_table(given, f"{name}, episode {number}")
        found = roles([normal(heading) for heading in table.headings])
        for chunk in table.chunks(list(found.values())):
            parts = {table.headings[column]: cells for column, cells in chunk.items()}
            for key, cells in (parts | {"episode": np.full(len(chunk[found["action"]]), number)}).items():
                pieces.setdefault(key, []).append(cells)
    if not pieces:
        raise InputError(f"{name}: there are no transitions.")
    return {key: np.concatenate(cells) for key, cells in pieces.items()}
