"""The columns of a corpus."""

import json
from collections.abc import Sequence
from typing import Any

import pyarrow as pa

EDITS = pa.list_(pa.struct({"start": pa.int32(), "end": pa.int32(), "before": pa.string(), "after": pa.string()}))


def chain_schema(labels: Sequence[str], metrics: Sequence[pa.Field] = ()) -> pa.Schema:
    """A build's config: a row per chain and step."""
    columns = {
        "chain_id": pa.string(),
        "step": pa.int32(),
        "text": pa.string(),
        "parent_text": pa.string(),
        "status": pa.string(),
        "edits": EDITS,
        "source_label": pa.string(),
        "predicted_label": pa.string(),
        "target_label": pa.string(),
        "probabilities": pa.struct(dict.fromkeys(labels, pa.float64())),
        "label": pa.string(),
        "verifier_label": pa.string(),
        "verifier_confidence": pa.float64(),
        "distance": pa.int32(),
        "queries": pa.int32(),
    }
    return pa.schema([*columns.items(), *metrics])


def training_schema(labels: Sequence[str]) -> pa.Schema:
    """A source's config, with the metadata from which `datasets` makes `label` a `ClassLabel`."""
    columns = {"text": "string", "label": "int64", "chain_id": "string", "step": "int32", "editor": "string"}
    features = {name: {"dtype": kind, "_type": "Value"} for name, kind in columns.items()}
    info = {"features": {**features, "label": {"names": list(labels), "_type": "ClassLabel"}}}
    return pa.schema(columns, metadata={"huggingface": json.dumps({"info": info})})


def card_features(schema: pa.Schema | pa.StructType) -> list[dict[str, Any]]:
    """Columns as a dataset card's metadata writes them, without the second that importing `datasets` takes."""
    return [{"name": field.name, **_card_type(field.type)} for field in schema]


def _card_type(kind: pa.DataType) -> dict[str, Any]:
    if pa.types.is_struct(kind):
        return {"struct": card_features(kind)}
    if pa.types.is_list(kind):
        [(_, inner)] = _card_type(kind.value_type).items()
        return {"list": inner}
    return {"dtype": f"float{kind.bit_width}" if pa.types.is_floating(kind) else str(kind)}
