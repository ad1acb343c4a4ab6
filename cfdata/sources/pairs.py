"""Texts with a person's edit of each, for the training stages that can learn from them."""

from pathlib import Path

from cfdata.errors import InputError
from cfdata.sources.columns import require_column, strings_of
from cfdata.sources.files import find_splits, read_table

_COLUMNS = ("text", "edited")


def read_pairs(name: str) -> list[tuple[str, str]]:
    """The columns `text` and `edited` of a file, or of a folder's train split. Rows that lack either are left out.

    :raises InputError: If there is no such file or column.
    """
    path = Path(name).expanduser()
    if not path.exists():
        raise InputError(f"editor.pairs: there is no file or folder {name}.")
    table = read_table(find_splits(path).get("train", path), _COLUMNS)
    texts, edits = (strings_of(table, require_column(table, column, "editor.pairs")).to_pylist() for column in _COLUMNS)
    return [(text, edited) for text, edited in zip(texts, edits, strict=True) if text and edited]
