"""Finding the text and the label among a table's columns."""

import json
from typing import NamedTuple

import pyarrow as pa


class Columns(NamedTuple):
    """Texts, and labels as strings with null for none. `names` are the classes in order, if the table declares them."""

    texts: pa.ChunkedArray
    labels: pa.ChunkedArray
    names: list[str] | None


def pick_columns(table: pa.Table, *, text: str | None, label: str | None) -> Columns:
    """Take the named columns, or those that plainly are the text and the label."""
    label = label or "label"
    if label not in table.column_names:
        return Columns(table[text or "text"], pa.chunked_array([pa.nulls(len(table), pa.string())]), None)
    features = json.loads((table.schema.metadata or {}).get(b"huggingface", "{}")).get("info", {}).get("features", {})
    return Columns(table[text or "text"], table[label].cast(pa.string()), features.get(label, {}).get("names"))
