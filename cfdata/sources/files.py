"""Local files and folders as Arrow tables."""

import json
import re
from collections.abc import Collection
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from cfdata.errors import InputError
from cfdata.sources.delimited import read_delimited, read_plain
from cfdata.sources.hub import table_of
from cfdata.sources.jsonfile import read_json
from cfdata.sources.textfile import text_lines

_JSON, _DELIMITED = (".json", ".jsonl", ".ndjson"), (".csv", ".tsv", ".tab")
_FORMATS = (*_DELIMITED, *_JSON, ".parquet", ".xlsx", ".txt")
_SPLITS = {"train", "test", "validation", "valid", "val", "dev"}
_SHARD = re.compile(r"-\d+-of-\d+(-\w+)?$|-[0-9a-f]{16}$")
_CLUTTER = re.compile(r"\.|~\$|__MACOSX$|(readme|licen[cs]e)(\.|$)|(thumbs\.db|desktop\.ini)$", re.IGNORECASE)


def find_splits(path: Path) -> dict[str, Path]:
    """What to give `read_table` for each split, if `path` is a folder of splits; else nothing.

    :raises InputError: If two files claim one split.
    """
    if not path.is_dir() or (path / "state.json").is_file():
        return {}
    if (path / "dataset_dict.json").is_file():
        return {name: path / name for name in json.loads((path / "dataset_dict.json").read_bytes())["splits"]}
    folders = [entry for entry in _entries(path) if entry.is_dir()]
    if any(folder.name.lower() in _SPLITS for folder in folders):
        return {folder.name.lower(): folder for folder in folders}
    splits: dict[str, Path] = {}
    for file in _data_files(path):
        stem = file.name[: file.name.lower().rindex(_format(file))]
        name = _SHARD.sub("", stem)
        files = file if name == stem else path / f"{name}-*{file.name[len(stem) :]}"
        split = name.lower() if name.lower() in _SPLITS else name
        if splits.setdefault(split, files) != files:
            raise InputError(f"{path} holds both {splits[split].name} and {file.name}. Name the file that is meant.")
    return splits if splits.keys() & _SPLITS or (len(splits) > 1 and len(folders) < 2) else {}


def read_table(path: Path, expected: Collection[str] = ()) -> pa.Table:
    """Read one split: a file, a `save_to_disk` folder, a folder per class, or the shards that `find_splits` gave.

    Cells of CSV, TSV, text and Excel files are strings. JSON and Parquet keep their types.

    :param expected: Names of columns, besides the usual ones, by which the header can be told from a title.
    :raises InputError: If it can't be read, or not without a guess that might lose or garble a row.
    """
    if path.is_dir():
        return _read_folder(path, expected)
    if not path.exists():
        return _read_shards(sorted(path.parent.glob(path.name)) if "-*" in path.name else [], path, expected)
    kind = _format(path)
    if kind in _JSON:
        return read_json(path)
    if kind in _DELIMITED:
        return read_delimited(path, expected)
    if kind in (".txt", ""):
        return read_plain(path, expected)
    if kind == ".xlsx":
        from cfdata.sources.workbook import read_workbook

        return read_workbook(path, expected)
    if kind != ".parquet":
        raise InputError(f"cfdata does not read {kind} files. Save {path} as one of: {', '.join(_FORMATS)}.")
    try:
        return pq.ParquetFile(path).read()
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{path} can't be read as Parquet: {error}") from error


def _read_folder(path: Path, expected: Collection[str]) -> pa.Table:
    if (path / "state.json").is_file():
        from datasets import load_from_disk

        return table_of(load_from_disk(str(path)))
    classes = [entry for entry in _entries(path) if entry.is_dir()]
    if len(classes) < 2 and (files := _data_files(path)):
        return _read_shards(files, path, expected)
    texts, labels = [], []
    for folder in classes:
        for file in _entries(folder):
            if file.is_dir() or _format(file) in set(_FORMATS) - {".txt"}:
                raise InputError(f"{path} has a folder per class, so {file} should be one text. Name a file of rows.")
            texts.append("".join(text_lines(file)).removesuffix("\n"))
            # IMDb's own archive keeps its unlabelled reviews in `unsup`.
            labels.append(None if folder.name == "unsup" else folder.name)
    if not texts:
        raise InputError(f"{path} holds neither a folder per class nor a file of: {', '.join(_FORMATS)}.")
    return pa.table({"text": texts, "label": pa.array(labels, pa.string())})


def _read_shards(files: list[Path], path: Path, expected: Collection[str]) -> pa.Table:
    if not files:
        raise InputError(f"There is no file or folder {path}.")
    if len(files) > 1 and any(_format(file) == ".txt" for file in files):
        raise InputError(f"{path} holds several text files. Name one, or put them in a folder per class.")
    tables = [read_table(file, expected) for file in files]
    if any(table.schema != tables[0].schema for table in tables):
        raise InputError(f"The files of {path} differ in their columns. Name one of them.")
    return pa.concat_tables(tables)


def _entries(folder: Path) -> list[Path]:
    return sorted(entry for entry in folder.iterdir() if not _CLUTTER.match(entry.name))


def _data_files(folder: Path) -> list[Path]:
    return [entry for entry in _entries(folder) if entry.is_file() and _format(entry) in _FORMATS]


def _format(file: Path) -> str:
    """The suffix, not counting that of a compression."""
    return (file.with_suffix("") if file.suffix in (".gz", ".bz2", ".zst") else file).suffix.lower()
