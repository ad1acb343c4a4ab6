"""Reading text from a file that may be compressed."""

import io
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa

from cfdata.errors import InputError


def text_lines(path: Path) -> Iterator[str]:
    """The lines of a UTF-8 file, with every kind of line end as a line feed.

    :raises InputError: If it is not UTF-8.
    """
    try:
        with io.TextIOWrapper(pa.input_stream(path), encoding="utf-8-sig") as file:
            yield from file
    except UnicodeDecodeError as error:
        raise InputError(f'{path} is not UTF-8 text. Save it again as UTF-8 (in Excel, "CSV UTF-8").') from error
