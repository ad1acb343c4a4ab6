"""Excel workbooks."""

import warnings
from collections.abc import Collection, Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import openpyxl
import pyarrow as pa
from openpyxl.utils.escape import unescape

from cfdata.errors import InputError
from cfdata.sources.grid import SAMPLE_ROWS, Line, filled_lines, named_header, table_of_lines
from cfdata.terminal import say_once


def read_workbook(path: Path, expected: Collection[str]) -> pa.Table:
    """Read the one sheet that holds rows, every cell as text.

    :raises InputError: If the file is no workbook, or several sheets could be meant.
    """
    with (
        warnings.catch_warnings(action="ignore"),
        closing(_open(path, True)) as shown,
        closing(_open(path, False)) as typed,
    ):
        visible = [sheet.title for sheet in shown.worksheets if sheet.sheet_state == "visible"]
        samples = {name: list(islice(filled_lines(_lines(shown[name], typed[name])), SAMPLE_ROWS)) for name in visible}
        filled = [name for name in visible if samples[name]]
        if not filled:
            raise InputError(f"{path} has no rows.")
        name, *others = [name for name in filled if named_header(samples[name], expected) is not None] or filled
        if others:
            raise InputError(f"{path} has rows in the sheets {', '.join([name, *others])}. Save each as its own file.")
        if len(filled) > 1:
            say_once(f"{path}: only the sheet {name!r} is read.")
        return table_of_lines(_lines(shown[name], typed[name]), str(path), expected, padded=True)


def _open(path: Path, data_only: bool) -> Any:
    try:
        return openpyxl.load_workbook(path, read_only=True, data_only=data_only)
    except (BadZipFile, KeyError, ValueError, SyntaxError) as error:
        raise InputError(f"{path} is not an xlsx workbook, or is damaged or has a password.") from error


def _lines(shown: Any, typed: Any) -> Iterator[Line]:
    """A program that writes a text starting with = stores a formula with no result. Such a cell gives that text."""
    shown.reset_dimensions()
    typed.reset_dimensions()
    rows = zip(shown.iter_rows(values_only=True), typed.iter_rows(values_only=True), strict=True)
    for number, (results, entries) in enumerate(rows, 1):
        values = (entry if result is None else result for result, entry in zip(results, entries, strict=True))
        yield Line(number, ["" if value is None else unescape(str(value)).replace("\r\n", "\n") for value in values])
