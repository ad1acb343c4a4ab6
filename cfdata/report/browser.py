"""Chains packed for the page's browser, which unpacks only the blocks that it shows or searches."""

import base64
import gzip
import json
from collections.abc import Sequence
from typing import Any

from cfdata.cache import Row
from cfdata.scoring.chains import growths
from cfdata.text.spans import Edit

BLOCK = 250


class ChainStore:
    """Keeps each original and each step's changes, compressed, and beside them the numbers that filters need."""

    def __init__(self) -> None:
        self._blocks: list[str] = []
        self._pending: list[Any] = []
        self._index: dict[str, list[Any]] = {"growth": [], "distance": [], "failed": [], "unverified": []}

    def add(self, chain: Sequence[Row], edits: Sequence[list[Edit]]) -> None:
        """:param edits: The word-level changes of each step that has a text."""
        steps = [
            {
                "status": row["status"],
                "predicted": row["predicted_label"],
                "p": row["probabilities"] and round(row["probabilities"][row["predicted_label"]], 3),
                "target": row["target_label"],
                "label": row["label"],
                "distance": row["distance"],
            }
            for row in chain
        ]
        for step, parent, changes in zip(steps[1:], chain, edits, strict=False):
            step["changes"] = _runs(parent["text"], changes)
        distances = [row["distance"] for row in chain[1:] if row["text"] is not None]
        self._index["growth"].append(sum(growths(distances)))
        self._index["distance"].append(distances[0] if distances else 0)
        self._index["failed"].append(int(chain[-1]["text"] is None))
        self._index["unverified"].append(int(any(row["text"] and row["label"] is None for row in chain[1:])))
        text = chain[0]["text"] or (chain[0]["parent_text"] or "")[:1000]
        self._pending.append(
            {"id": chain[0]["chain_id"], "gold": chain[0]["source_label"], "text": text, "steps": steps}
        )
        if len(self._pending) == BLOCK:
            self._blocks.append(_pack(self._pending))
            self._pending = []

    def packed(self) -> list[str]:
        """The index, then the blocks, each as base64 of gzipped JSON."""
        return [_pack(self._index), *self._blocks, *([_pack(self._pending)] if self._pending else [])]


def _runs(text: str, edits: Sequence[Edit]) -> list[tuple[int, int, str]]:
    """For each edit: the length to keep, the length to drop, and the text to put in. JavaScript counts in UTF-16."""
    ends = [0, *(edit.end for edit in edits)]
    return [
        (_units(text[done:start]), _units(text[start:end]), after)
        for done, (start, end, after) in zip(ends, edits, strict=False)
    ]


def _units(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def _pack(value: Any) -> str:
    content = json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode()
    return base64.b64encode(gzip.compress(content, compresslevel=4, mtime=0)).decode()
