"""JSON and JSON Lines."""

import json
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pyarrow as pa

from cfdata.errors import InputError
from cfdata.sources.grid import BATCH_ROWS
from cfdata.sources.textfile import text_lines

# pandas writes NaN for a missing value.
_DECODER = json.JSONDecoder(parse_constant=lambda _: None, strict=False)


def read_json(path: Path) -> pa.Table:
    """Read objects or strings, one a line or in a list, or an object of columns. Lists in cells stay lists.

    :raises InputError: If it is not JSON, or holds no rows.
    """
    values = _values(path)
    head = list(islice(values, 2))
    rows = iter(_rows_in(head[0])) if len(head) == 1 else chain(head, values)
    chunks: dict[str, list[pa.Array]] = {}
    count = 0
    while batch := [_record(row, path) for row in islice(rows, BATCH_ROWS)]:
        for name in dict.fromkeys(name for row in batch for name in row):
            chunks.setdefault(name, [pa.nulls(count)])
        for name, column in chunks.items():
            column.append(_array([row.get(name) for row in batch], path))
        count += len(batch)
    if not count:
        raise InputError(f"{path} has no rows.")
    return pa.table({name: _joined(column, path) for name, column in chunks.items()})


def _values(path: Path) -> Iterator[Any]:
    """The value of each line; if the first line is no whole value, that of the file."""
    lines = ((number, line) for number, line in enumerate(text_lines(path), 1) if line.strip())
    for place, (number, line) in enumerate(lines):
        try:
            yield _DECODER.decode(line.strip().lstrip("\ufeff"))
        except (json.JSONDecodeError, RecursionError) as error:
            if place:
                raise InputError(
                    f"{path}, line {number}, is not valid JSON: {getattr(error, 'msg', error)}."
                ) from error
            yield _document(path)
            return


def _document(path: Path) -> Any:
    try:
        return _DECODER.decode("".join(text_lines(path)))
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}.") from error


def _rows_in(document: Any) -> list[Any]:
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        return [dict(zip(document["columns"], row, strict=False)) for row in document["data"]]
    parts = list(document.values())
    lists = [part for part in parts if isinstance(part, list)]
    if len(lists) == 1 and all(isinstance(row, dict) for row in lists[0]):
        return lists[0]
    if len(lists) == len(parts) and len({len(part) for part in lists}) == 1:
        return [dict(zip(document, row, strict=True)) for row in zip(*lists, strict=True)]
    if all(isinstance(part, dict) for part in parts):
        keys = list(dict.fromkeys(key for part in parts for key in part))
        # pandas writes columns of numbered rows; others write rows by their id.
        if all(key.isdecimal() for key in keys):
            return [{name: part.get(key) for name, part in document.items()} for key in keys]
        return parts
    return [document]


def _record(row: Any, path: Path) -> dict[str, Any]:
    if isinstance(row, dict):
        return row
    if isinstance(row, list):
        return {str(place): value for place, value in enumerate(row, 1)}
    if row is None or isinstance(row, str):
        return {"text": row}
    raise InputError(f"{path} holds {row!r} where a row should be. A row is an object or a string.")


def _array(values: list[Any], path: Path) -> pa.Array:
    """A column of one type, or of strings if its values differ in type."""
    try:
        try:
            return pa.array(values)
        except (pa.ArrowException, OverflowError):
            return pa.array([value if isinstance(value, str | None) else json.dumps(value) for value in values])
    except UnicodeEncodeError as error:
        near = error.object[max(0, error.start - 30) : error.end]
        raise InputError(f"{path} holds half of a character, at the end of {near!a}. Mend or remove it.") from error


def _joined(chunks: list[pa.Array], path: Path) -> pa.ChunkedArray | pa.Array:
    types = {chunk.type for chunk in chunks} - {pa.null()} or {pa.null()}
    if len(types) > 1:
        return _array([value for chunk in chunks for value in chunk.to_pylist()], path)
    [kind] = types
    return pa.chunked_array([chunk if chunk.type == kind else pa.nulls(len(chunk), kind) for chunk in chunks], kind)
