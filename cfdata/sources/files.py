"""Local files as Arrow tables."""

from pathlib import Path

import pyarrow as pa
import pyarrow.json


def find_splits(path: Path) -> dict[str, Path]:
    """What to give `read_table` for each split, if `path` is a folder of splits; else nothing."""
    return {file.stem: file for file in sorted(path.glob("*.jsonl"))} if path.is_dir() else {}


def read_table(path: Path) -> pa.Table:
    """Read one split."""
    return pyarrow.json.read_json(path)
