"""The data distribution of a log of transitions, saved as CSV by a program or a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterator
from fractions import Fraction
from functools import cache
from itertools import islice

import numpy as np

from fqi_verify.errors import InputError
from fqi_verify.files import excerpt, parse_number
from fqi_verify.mdp.numbers import Numbers

HEADINGS = {
    "state": ("state", "states", "s", "st", "stateid", "stateindex", "observation", "observations", "obs"),
    "action": ("action", "actions", "a", "at", "actionid", "actionindex", "act"),
    "count": ("count", "counts", "visits", "frequency"),
}
"""The names of each column, best first, compared by their letters and digits alone."""

MAX_COUNT = 10**15
_DELIMITERS = ",;\t| "
_HEADER_LINES = 100
_GROUPED = re.compile(r"[1-9]\d{0,2}([.,])\d{3}(?:\1\d{3})*")


def frequencies(text: str, name: str, states: int, actions: int) -> tuple[Numbers, int]:
    """Return the share of the logged transitions that each pair has, and their number."""
    header_line, delimiter, columns, width = _find_header(text, name)
    limits = {"state": states, "action": actions, "count": MAX_COUNT}
    whole_number = cache(_whole_number)
    counts = [0] * (states * actions)
    for line, row in _rows(text, delimiter, header_line, name):
        if any(cell.strip() for cell in row[width:]):
            raise InputError(f"{name}, line {line}: there are {len(row)} cells, but only {width} headings.")
        found = {"count": 1}
        try:
            for what, column in columns.items():
                found[what] = whole_number(row[column] if column < len(row) else "", what, limits[what])
        except ValueError as error:
            # Joined logs repeat their header.
            if _columns(row) == columns:
                continue
            raise InputError(f"{name}, line {line}: {error}.") from None
        counts[found["state"] * actions + found["action"]] += found["count"]
    total = sum(counts)
    if not total:
        raise InputError(f"{name}: there are no transitions under the header on line {header_line}.")
    code = {count: index for index, count in enumerate(sorted(set(counts)))}
    codes = np.array([code[count] for count in counts]).reshape(states, actions)
    return Numbers(
        codes, [Fraction(count, total) for count in code], np.array([c / total for c in code])
    ), total


def _rows(text: str, delimiter: str, skipped: int, name: str) -> Iterator[tuple[int, list[str]]]:
    """Yield each row that is not empty, with its line number."""
    lines = islice(io.StringIO(text), skipped, None)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for row in reader:
            if "".join(row).strip():
                yield skipped + reader.line_num, row
    except csv.Error as error:
        raise InputError(f"{name}, line {skipped + reader.line_num}: not valid CSV: {error}.") from None


def _heading(cell: str) -> str:
    # A prime marks the next state, so it is part of the name.
    return re.sub(r"[^a-z0-9'’′+]", "", re.sub(r"\(.*?\)|\[.*?\]", "", cell[:100].lower()))


def _columns(row: list[str]) -> dict[str, int]:
    headings = [_heading(cell) for cell in row]
    return {
        what: headings.index(present[0])
        for what, names in HEADINGS.items()
        if (present := [name for name in names if name in headings])
    }


def _find_header(text: str, name: str) -> tuple[int, str, dict[str, int], int]:
    """Return the header's line number, the delimiter, the place of each column, and the number of columns."""
    lines = [line[: csv.field_size_limit()] for line in islice(io.StringIO(text), _HEADER_LINES)]
    # A title such as "state action log" also splits at its spaces, so spaces are the last resort.
    for delimiters in (_DELIMITERS[:-1], _DELIMITERS[-1]):
        for number, line in enumerate(lines, start=1):
            for delimiter in delimiters:
                row = next(
                    csv.reader([line.removeprefix("#")], delimiter=delimiter, skipinitialspace=True), []
                )
                columns = _columns(row)
                if "state" in columns and "action" in columns:
                    headings = [_heading(cell) for cell in row]
                    for what, column in columns.items():
                        if headings.count(headings[column]) > 1:
                            raise InputError(f"{name}, line {number}: there are two {what} columns.")
                    return number, delimiter, columns, len(row)
    first = next((line.strip() for line in lines if line.strip()), "")
    found = f"The file starts with {excerpt(first, 60)}." if first else "The file is empty."
    raise InputError(f"{name}: no header line names both a state column and an action column. {found}")


def _whole_number(cell: str, what: str, limit: int) -> int:
    text = cell.strip()
    if not text:
        raise ValueError(f"the {what} is missing")
    readings = set()
    if _GROUPED.fullmatch(text):
        readings.add(Fraction(re.sub("[.,]", "", text[:100])))
    try:
        readings.add(parse_number(text.replace(",", ".")))
    except ValueError:
        if not readings:
            raise ValueError(f"the {what} {excerpt(text)} is not a whole number") from None
    whole = [int(reading) for reading in readings if reading.denominator == 1]
    possible = sorted(reading for reading in whole if 0 <= reading < limit)
    if len(possible) > 1:
        raise ValueError(
            f"the {what} {excerpt(text)} could be {possible[0]} or {possible[1]}. Write digits alone"
        )
    if not possible:
        cause = f"is out of range. It runs from 0 to {limit - 1}" if whole else "is not a whole number"
        raise ValueError(f"the {what} {excerpt(text)} {cause}")
    return possible[0]
