"""Writing rows of results as CSV, JSON Lines or Parquet."""

import csv
import io
import json
from collections.abc import Iterable, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from cfdata.cache import Row
from cfdata.errors import InputError

_FORMATS = (".csv", ".jsonl", ".parquet")


def as_csv(rows: Iterable[Sequence[object]]) -> str:
    """A text that a spreadsheet would take for a formula gets an apostrophe in front."""
    out = io.StringIO()
    csv.writer(out).writerows(
        [f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(tuple("=+-@")) else cell for cell in row]
        for row in rows
    )
    return out.getvalue()


def check_new(path: Path) -> None:
    """:raises InputError: If `write_rows` can't write this format, or the file exists."""
    if path.suffix.lower() not in _FORMATS:
        raise InputError(f"Give --out a file that ends in one of: {', '.join(_FORMATS)}.")
    if path.exists():
        raise InputError(f"{path} exists. Give --out a new file.")


def write_rows(path: Path, columns: Sequence[str], rows: Sequence[Row]) -> None:
    """Write the named columns, in the format of the file's suffix."""
    cells = [{name: row.get(name) for name in columns} for row in rows]
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix.lower() == ".parquet":
        pq.write_table(pa.Table.from_pylist(cells), path)
    elif path.suffix.lower() == ".csv":
        path.write_bytes(as_csv([columns, *(list(row.values()) for row in cells)]).encode("utf-8-sig"))
    else:
        path.write_bytes("".join(f"{json.dumps(row, ensure_ascii=False)}\n" for row in cells).encode())
