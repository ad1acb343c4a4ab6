"""CSV, TSV and plain text."""

import csv
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from cfdata.errors import InputError
from cfdata.sources.grid import SAMPLE_ROWS, Line, RaggedRows, filled_lines, named_header, table_of_lines
from cfdata.sources.textfile import text_lines

_SEPARATORS = "\t;|,"
_ONE_COLUMN = "\0"
_QUOTED = r'^"([^"]|"")*"$'

# A text over cfdata's own limit gets a status; it must not stop the reader.
csv.field_size_limit(2**31 - 1)


def read_delimited(path: Path, expected: Collection[str]) -> pa.Table:
    """Read a table with any usual separator.

    :raises InputError: If rows differ in length, or quote marks leave it unclear where a row ends.
    """
    return _read(path, expected, *_dialect(path, expected))


def read_plain(path: Path, expected: Collection[str]) -> pa.Table:
    """Read a text a line, or a table if most lines have a tab or the file has a header of several columns."""
    separator, spaced = _dialect(path, expected)
    if separator == "\t" or _header(_sample(path, separator), expected):
        return _read(path, expected, separator, spaced)
    table = table_of_lines(_split(path, _ONE_COLUMN), str(path), expected)
    return table.rename_columns({"1": "text"}) if table.column_names == ["1"] else table


def _read(path: Path, expected: Collection[str], separator: str, spaced: bool) -> pa.Table:
    if separator == "\t":
        # Tab-separated files seldom quote, so where each line is a whole row, a stray quote mark joins no lines.
        with suppress(RaggedRows):
            return _unquoted(table_of_lines(_split(path, separator), str(path), expected))
    table = table_of_lines(_parse(path, separator, spaced=spaced), str(path), expected)
    _refuse_swallowed_rows(table, separator, path)
    return table


def _dialect(path: Path, expected: Collection[str]) -> tuple[str, bool]:
    """The separator that gives a header, else the evenest rows; and whether a space follows it in the header."""
    samples = {separator: _sample(path, separator) for separator in _SEPARATORS}
    for separator, sample in samples.items():
        if header := _header(sample, expected):
            return separator, all(cell.startswith(" ") for cell in header.cells[1:] if cell)
    if named_header(_sample(path, _ONE_COLUMN), expected) is not None:
        return _ONE_COLUMN, False
    evenness = {separator: _evenness(sample) for separator, sample in samples.items()}
    best = "\t" if evenness["\t"] else max(evenness, key=evenness.__getitem__)
    return best if evenness[best] else _ONE_COLUMN, False


def _header(sample: list[Line], expected: Collection[str]) -> Line | None:
    place = named_header(sample, expected)
    return sample[place] if place is not None and len(sample[place].cells) > 1 else None


def _evenness(sample: list[Line]) -> float:
    """The share of rows with the commonest number of cells; 0 unless at least half have several."""
    widths = Counter(len(line.cells) for line in sample if len(line.filled) > 1)
    return max(widths.values()) / len(sample) if widths and 2 * widths.total() >= len(sample) else 0


def _sample(path: Path, separator: str) -> list[Line]:
    return list(islice(filled_lines(_parse(path, separator, spaced=False, strict=False)), SAMPLE_ROWS))


def _split(path: Path, separator: str) -> Iterator[Line]:
    for number, line in enumerate(text_lines(path), 1):
        yield Line(number, line.removesuffix("\n").split(separator))


def _parse(path: Path, separator: str, *, spaced: bool, strict: bool = True) -> Iterator[Line]:
    reader, number = csv.reader(text_lines(path), delimiter=separator, skipinitialspace=spaced, strict=strict), 1
    try:
        for cells in reader:
            yield Line(number, cells)
            number = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{path}, line {number}: a cell starts with a quote mark and does not end with one. Put the whole text in "
            'double quotes, and write a quote mark inside it twice ("").'
        ) from error


def _unquoted(table: pa.Table) -> pa.Table:
    """Take the quotes off cells, if a program that quotes wrote the file."""
    cells = [pa.chunked_array([[name], *column.chunks]) for name, column in zip(table.column_names, table, strict=True)]
    marked = [column.filter(pc.match_substring(column, '"')) for column in cells]
    whole = all(pc.all(pc.match_substring_regex(column, _QUOTED), min_count=0).as_py() for column in marked)
    # Such a program has a reason to quote a cell, or else it quotes a whole column.
    needed = any(pc.any(pc.match_substring_regex(column, '.[",].')).as_py() for column in marked)
    always = any(
        len(some) >= max(2, len(every) - every.null_count - 1) for some, every in zip(marked, cells, strict=True)
    )
    if not (whole and (needed or always)):
        return table
    bare = [pc.replace_substring(pc.replace_substring_regex(c, '^"(.*)"$', r"\1"), '""', '"') for c in cells]
    return pa.table([column[1:] for column in bare], [column[0].as_py() for column in bare])


def _refuse_swallowed_rows(table: pa.Table, separator: str, path: Path) -> None:
    """Two stray quote marks make one valid cell of all the rows between them."""
    for column in table.columns[:-1]:
        broken = column.filter(pc.match_substring(column, "\n"))
        last_cells = set(table.columns[-1].unique().to_pylist()) if len(broken) else set()
        for text in (scalar.as_py() for scalar in broken):
            lines = text.split("\n")[:-1]
            if all(separator in line and line.rpartition(separator)[2] in last_cells for line in lines):
                raise InputError(
                    f"{path}: the quote mark before {lines[0][:60]!r} joins {len(lines) + 1} rows into one. "
                    'Put that text in double quotes, and write the quote mark inside it twice ("").'
                )
