"""Finding the text and the label among a table's columns."""

import json
import re
import unicodedata
from collections.abc import Collection, Sequence
from typing import NamedTuple

import pyarrow as pa

from cfdata.errors import InputError, suggest
from cfdata.sources.names import LABEL_NAMES, TEXT_NAMES, plain_name
from cfdata.terminal import say_once

NO_LABELS = "none"
_SAMPLE_ROWS = 2000
_MAX_CLASSES = 50
_MISSING = {"-1", "nan", "na", "n/a", "#n/a", "null", "?"}
_NUMBER = re.compile(r"[-+]?(\d{1,15}(,0|\.\d*([eE][-+]\d+)?)?|\.\d+)")
_IDENTIFIER = re.compile(r"(.*_)?(id|idx|index)|unnamed.*|__.*")


class Columns(NamedTuple):
    """Texts, and labels as strings with null for none. `names` are the classes in order, if the table declares them."""

    texts: pa.ChunkedArray
    labels: pa.ChunkedArray
    names: list[str] | None


def pick_columns(table: pa.Table, *, text: str | None, label: str | None, classes: Collection[str] = ()) -> Columns:
    """Take the named columns, or those that plainly are the text and the label.

    :param label: `none` says that the rows have no labels.
    :param classes: Values that are labels even if, like -1, they usually mean that there is none.
    :raises InputError: If a named column is absent, or it is unclear which is meant.
    """
    text = require_column(table, text, "--text-column") if text else _text_column(table)
    if label and plain_name(label) == NO_LABELS and not find_column(table, label):
        label = None
    else:
        label = require_column(table, label, "--label-column") if label else _label_column(table, text)
    if label != text and label is not None:
        features = json.loads((table.schema.metadata or {}).get(b"huggingface", "{}")).get("info", {}).get("features")
        feature = (features or {}).get(label)
        labels = _clean_labels(strings_of(table, label), label, classes)
        return Columns(strings_of(table, text), labels, feature.get("names") if isinstance(feature, dict) else None)
    if label:
        raise InputError(f"The column {text!r} can't be both the text and the label.")
    return Columns(strings_of(table, text), pa.chunked_array([pa.nulls(len(table), pa.string())]), None)


def find_column(table: pa.Table, name: str) -> str | None:
    """The table's spelling of a column's name, if it has the column.

    :raises InputError: If it has two.
    """
    found = [other for other in table.column_names if other == name]
    found = found or [other for other in table.column_names if plain_name(other) == plain_name(name)]
    if len(found) > 1:
        raise InputError(f"There are {len(found)} columns called {name!r}. Rename all but one.")
    return found[0] if found else None


def require_column(table: pa.Table, name: str, flag: str) -> str:
    """Like `find_column`, for a name that the user gave with `flag`.

    :raises InputError: If there is no such column.
    """
    if found := find_column(table, name):
        return found
    raise InputError(f"There is no column {name!r}. Name one with {flag}. {suggest(name, table.column_names)}")


def strings_of(table: pa.Table, name: str) -> pa.ChunkedArray:
    """A column as strings.

    :raises InputError: If its cells are lists, objects or bytes that are not text.
    """
    column = table[name]
    try:
        return column if pa.types.is_large_string(column.type) else column.cast(pa.string())
    except pa.ArrowException as error:
        raise InputError(f"The column {name!r} holds {column.type}, not one text or label a row.") from error


def _text_column(table: pa.Table) -> str:
    if named := find_column(table, "text"):
        return named
    found = [name for name in table.column_names if plain_name(name) in TEXT_NAMES]
    if not found:
        values = {name: cells for name, cells in _samples(table).items() if plain_name(name) not in LABEL_NAMES}
        wordy = [name for name, cells in values.items() if _mostly(r"[^\W\d]", cells)]
        varied = [name for name in wordy if len(set(values[name])) > len(values[name]) / 2] or wordy
        found = [name for name in varied if _mostly(r"[^\W\d]\W* +\W*\w|[^\x00-\x7f]{5}", values[name])] or varied
    if len(found) != 1:
        raise InputError(f"Name the column that holds the text with --text-column. {_listing(table)}")
    if plain_name(found[0]) not in TEXT_NAMES:
        say_once(f"The text is read from the column {found[0]!r}.")
    return require_column(table, found[0], "--text-column")


def _label_column(table: pa.Table, text: str) -> str | None:
    for name in ("label_text", "label_name", "label"):
        if (named := find_column(table, name)) and named != text:
            return named
    found = [name for name in table.column_names if name != text and plain_name(name) in LABEL_NAMES]
    if len(found) == 1:
        return found[0]
    others = {name: cells for name, cells in _samples(table).items() if name != text}
    found = found or [name for name, cells in others.items() if _could_be_classes(cells)]
    if not found:
        if others:
            say_once("No column looks like a label, so the rows are unlabelled. --label-column names one.")
        return None
    if len(found) == 1 and (len(others) == 1 or found[0].isdecimal()):
        say_once(f"The label is read from the column {found[0]!r}.")
        return found[0]
    raise InputError(
        f"Name the column that holds the label with --label-column, or give --label-column {NO_LABELS}. "
        f"{_listing(table)}"
    )


def _samples(table: pa.Table) -> dict[str, list[str]]:
    """Values from all over each column that could be a text or a label."""
    rows = table.take(pa.array(range(0, len(table), len(table) // _SAMPLE_ROWS + 1), pa.int64()))
    return {
        name: [str(value) for value in column.to_pylist() if value is not None]
        for name, column in zip(rows.column_names, rows, strict=True)
        if not pa.types.is_nested(column.type) and not _IDENTIFIER.fullmatch(plain_name(name))
    }


def _mostly(pattern: str, values: Sequence[str]) -> bool:
    return 2 * sum(bool(re.search(pattern, value)) for value in values) >= max(1, len(values))


def _could_be_classes(values: Sequence[str]) -> bool:
    distinct = {value.strip().casefold() for value in values}
    few = len(distinct) <= min(_MAX_CLASSES, max(2, len(values) / 2))
    return few and max(map(len, distinct), default=100) <= 40


def _listing(table: pa.Table) -> str:
    return f"The columns are: {', '.join(table.column_names)}."


def _clean_labels(column: pa.ChunkedArray, name: str, classes: Collection[str]) -> pa.ChunkedArray:
    """Strip spaces, write 1.0 as 1, and make null of what stands for no label."""
    encoded = column.combine_chunks().dictionary_encode()
    listed = {name.casefold() for name in classes}
    values: list[str | None] = []
    typed = [" ".join(unicodedata.normalize("NFKC", value).split()) for value in encoded.dictionary.to_pylist()]
    spellings = {value.casefold() for value in typed}
    for value in typed:
        if value.casefold().rstrip(".") in spellings:
            value = value.rstrip(".")
        if value.casefold() not in listed and _NUMBER.fullmatch(value):
            if not (number := float(value.replace(",", "."))).is_integer():
                raise InputError(f"The column {name!r} holds scores such as {value}, not classes. See --label-column.")
            value = str(int(number))
        if missing := value.casefold() in _MISSING - listed:
            say_once(f"Rows with the label {value} count as unlabelled. If it is a class, list it in source.labels.")
        values.append(None if missing else value or None)
    return pa.chunked_array([pa.array(values, pa.string()).take(encoded.indices)])
