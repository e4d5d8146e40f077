"""A witness in a few lines of plain text: its numbers, then one row for each element of a set."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from textwrap import wrap

from fqi_verify.numerals import number
from fqi_verify.search.witness.layout import Column, Layout, Style, Table

WIDTH = 96
MAX_ROWS = 40

PLAIN = Style(number, "{}{}".format, "->")


def slide(layout: Layout) -> list[str]:
    scalars = [f"{label.text} = {text}" if label else text for label, text in layout.scalars]
    tables = [replace(table, columns=list(map(_labelled, table.columns))) for table in layout.tables()]
    blocks = [part for table in tables for part in table.split(WIDTH - 8, _width)]
    lines = [
        *packed([*scalars, *layout.counts()]),
        *[line for block in blocks for line in ["", *_rows(block)]][1:],
        *(f"{label.text} is {layout.chances(law)}" for label, law in layout.laws),
        *wrap(layout.omission(), WIDTH),
    ]
    if len(lines) > MAX_ROWS:
        return [*lines[: MAX_ROWS - 1], "... (the JSON form has the whole witness)"]
    return lines


def _labelled(column: Column) -> Column:
    """There are no headings, so each cell says what it is."""
    name = column.label.text + (":" if column.heading else " =") if column.label else ""
    cells = [[" ".join(filter(None, [name, column.word, cell])) for cell in row] for row in column.cells]
    return replace(column, cells=cells)


def _width(column: Column) -> int:
    return 3 + max(len(cell) for row in column.cells for cell in row)


def _rows(table: Table) -> Iterator[str]:
    rows = list(table.rows())
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    for row in rows:
        first, second, *cells = (cell.ljust(width) for cell, width in zip(row, widths, strict=True))
        yield "  ".join(filter(None, [first, second, "   ".join(cells)])).rstrip()


def packed(parts: Sequence[str], comma: str = ",") -> Iterator[str]:
    """The parts one after another, in lines that never split one."""
    line = ""
    for part in filter(None, parts):
        if line and len(line) + len(part) + 2 > WIDTH:
            yield line + comma
            line = ""
        line += f"{comma} {part}" if line else part
    if line:
        yield line
