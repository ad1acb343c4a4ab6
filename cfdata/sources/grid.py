"""From the rows of cells of a spreadsheet or a delimited file to a table of strings."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice, pairwise
from typing import NamedTuple

import pyarrow as pa

from cfdata.errors import InputError
from cfdata.sources.names import LABEL_NAMES, TEXT_NAMES, plain_name
from cfdata.terminal import say_once

SAMPLE_ROWS = 200
BATCH_ROWS = 5000
_MAX_TITLE_ROWS = 20
_NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?")
_TOTAL = re.compile(r"((grand )?totals?|sum):?", re.IGNORECASE)
_NAME = re.compile(r"[^\s]{0,40}|(\S{1,20} ){1,3}\S{1,20}")


class Line(NamedTuple):
    """A row's cells, and where in its file it starts, counted from 1."""

    number: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        """The cells that are not blank, stripped."""
        return [cell.strip() for cell in self.cells if cell.strip()]


class RaggedRows(InputError):
    """The rows differ in their number of cells."""


def filled_lines(lines: Iterable[Line]) -> Iterator[Line]:
    """The rows that are not blank."""
    return (line for line in lines if any(map(str.strip, line.cells)))


def named_header(sample: Sequence[Line], expected: Collection[str]) -> int | None:
    """The place of the first row that names a usual or an `expected` column, if it is near the top."""
    known = TEXT_NAMES | LABEL_NAMES | {plain_name(name) for name in expected if not name.isdecimal()}
    wide = 2 * sum(len(line.filled) > 1 for line in sample) > len(sample)
    for place, line in enumerate(sample[:_MAX_TITLE_ROWS]):
        names = [name for name in line.filled if plain_name(name) in known]
        if not names or (wide and len(line.filled) < 2):
            continue
        # Below a header there may be a class called `review`, and a headerless file may start with one.
        if len(names) > 1 or (_could_be_header(line, sample[place + 1 :]) and not _has_data(sample[:place], line)):
            return place
    return None


def table_of_lines(lines: Iterable[Line], where: str, expected: Collection[str], *, padded: bool = False) -> pa.Table:
    """Find the header, if there is one, and collect the rows below it. Columns without a name are called 1, 2, ...

    :param padded: Whether a row may leave out empty cells at its end, as a spreadsheet's do.
    :raises RaggedRows: If a row has too few or too many cells.
    """
    rows = filled_lines(lines)
    sample = list(islice(rows, SAMPLE_ROWS))
    if not sample:
        raise InputError(f"{where} has no rows.")
    place = named_header(sample, expected)
    if place is None:
        place = _unnamed_header(sample)
    if place is None and (title := _title_rows(sample)):
        sample = sample[title:]
        say_once(f"{where}: the rows start at line {sample[0].number}. The title above it is not read.")
    header = None if place is None else sample[place]
    body = sample if place is None else sample[place + 1 :]
    first = header or sample[0]
    width = max(len(line.cells) for line in sample) if padded else len(first.cells)
    least = 0 if padded else max(index for index, cell in enumerate(first.cells, 1) if cell.strip())

    def cells(line: Line) -> list[str]:
        if len(line.cells) < least or any(map(str.strip, line.cells[width:])):
            raise RaggedRows(
                f"{where}, line {line.number}, has {len(line.cells)} cell(s) where line {first.number} has {width}. "
                "Put a text that holds the separator or a line break in double quotes, and remove titles and notes."
            )
        return (line.cells + [""] * width)[:width]

    names = [name.strip() for name in cells(header)] if header else [""] * width
    # Files that were joined end to end repeat their header.
    below = _without_total(chain(body, rows), where)
    records = (cells(line) for line in below if not header or width == 1 or line.cells != header.cells)
    chunks: list[list[pa.Array]] = [[] for _ in names]
    while batch := list(islice(records, BATCH_ROWS)):
        for column, values in zip(chunks, zip(*batch, strict=True), strict=True):
            column.append(pa.array([value or None for value in values], pa.string()))
    if place:
        say_once(f"{where}: the header is line {first.number}. What stands above it is not read.")
    columns = [pa.chunked_array(column, pa.string()) for column in chunks]
    kept = [index for index, column in enumerate(columns) if names[index] or column.null_count < len(column)]
    return pa.table([columns[index] for index in kept], [names[index] or str(index + 1) for index in kept])


def _without_total(lines: Iterable[Line], where: str) -> Iterator[Line]:
    """All rows but a last one that sums up a spreadsheet's columns."""
    for line, following in pairwise(chain(lines, [None])):
        if following is None and line and _is_total(line.filled):
            say_once(f"{where}: line {line.number} is a total, and is not read.")
        elif line:
            yield line


def _is_total(cells: Sequence[str]) -> bool:
    return len(cells) > 1 and bool(_TOTAL.fullmatch(cells[0])) and all(map(_NUMBER.fullmatch, cells[1:]))


def _title_rows(sample: Sequence[Line]) -> int:
    """How many rows of one cell stand above a table without a header, set off from it by a blank line."""
    place = _first_wide(sample)
    if not place or place + 1 == len(sample):
        return 0
    above, first, second = (line.number for line in sample[place - 1 : place + 2])
    return place if first - above > 1 and second - first == 1 else 0


def _first_wide(sample: Sequence[Line]) -> int | None:
    return next((place for place, line in enumerate(sample[:_MAX_TITLE_ROWS]) if len(line.filled) > 1), None)


def _unnamed_header(sample: Sequence[Line]) -> int | None:
    """The first row with several cells, if they read as names and not as the values below them."""
    place = _first_wide(sample)
    return place if place is not None and _could_be_header(sample[place], sample[place + 1 :]) else None


def _could_be_header(line: Line, below: Sequence[Line]) -> bool:
    if any(_NUMBER.fullmatch(cell) or not _NAME.fullmatch(cell) or cell[-1] in ".!" for cell in line.filled):
        return False
    return not any(
        cell.strip() and cell.strip().casefold() == value.strip().casefold()
        for other in below
        if other.cells != line.cells
        for cell, value in zip(line.cells, other.cells, strict=False)
    )


def _has_data(above: Sequence[Line], header: Line) -> bool:
    """Whether rows above a supposed header are as full as it is, and so no title."""
    return any(len(line.filled) >= len(header.filled) for line in above)
