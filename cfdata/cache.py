"""Content-keyed storage for stage results and trained models."""

import hashlib
import json
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
from filelock import FileLock

Row = dict[str, Any]


def fingerprint(*parts: Any) -> str:
    """Hash JSON-like values into 32 hex digits, the same in every process."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


def file_hash(path: Path) -> str:
    """The SHA-256 of a file, in hex."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@dataclass(frozen=True)
class Stage:
    """A cached function from rows to as many rows.

    :param name: The folder in the cache.
    :param settings: Everything besides the rows that decides the result, an algorithm version included.
    :param reads: The columns that `function` is given.
    :param schema: The columns that it returns.
    """

    name: str
    settings: Any
    reads: tuple[str, ...]
    schema: pa.Schema
    function: Callable[[list[Row]], list[Row]]


@dataclass(frozen=True)
class Cache:
    """A folder that any number of processes may share."""

    root: Path

    @classmethod
    def at(cls, folder: str | Path | None = None) -> "Cache":
        """The cache in `folder`, else in `CFDATA_CACHE`, else in the user's cache folder."""
        home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
        return cls(Path(folder or os.environ.get("CFDATA_CACHE") or home / "cfdata").expanduser().resolve())

    def lookup(self, stage: Stage, rows: list[Row]) -> list[Row] | None:
        """The stored result of `stage` on `rows`, or None if it is missing or damaged."""
        return _read(self._file(stage, rows), len(rows)) if rows else []

    def map(self, stage: Stage, rows: list[Row]) -> list[Row]:
        """Run `stage` as one `datasets.map`, unless its result is stored.

        A result in which a row has the status `error` is returned but not kept, since the fault may pass.
        """
        if (stored := self.lookup(stage, rows)) is not None:
            return stored
        target = self._file(stage, rows)
        with _workspace(target) as scratch:
            if (stored := _read(target, len(rows))) is not None:
                return stored
            result = _run(stage, rows, scratch / target.name)
            if all(row.get("status") != "error" for row in result):
                (scratch / target.name).replace(target)
            return result

    def folder_path(self, kind: str, key: str) -> Path:
        """Where `folder` keeps its result."""
        return self.root / "models" / f"{kind}-{key}"

    def folder(self, kind: str, key: str, fill: Callable[[Path], object]) -> Path:
        """Return the folder stored under `key`, first calling `fill` on an empty one if it is missing or damaged."""
        target = self.folder_path(kind, key)
        if not is_whole(target):
            with _workspace(target) as scratch:
                if not is_whole(target):
                    fill(scratch)
                    (scratch / _SIZES).write_text(json.dumps(_sizes(scratch)))
                    shutil.rmtree(target, ignore_errors=True)
                    scratch.replace(target)
        _note_use(target)
        return target

    def _file(self, stage: Stage, rows: list[Row]) -> Path:
        key = fingerprint(stage.settings, [[row[column] for column in stage.reads] for row in rows])
        # `datasets.map` lists the folder that it writes to, so folders are kept small.
        return self.root / "stages" / stage.name / key[:2] / f"{key}.arrow"


_SIZES = ".sizes.json"


def is_whole(folder: Path) -> bool:
    """Whether a cached folder holds the files, at the sizes, that it was stored with."""
    try:
        return bool(json.loads((folder / _SIZES).read_text()) == _sizes(folder))
    except (OSError, ValueError):
        return False


def _sizes(folder: Path) -> dict[str, int]:
    files = (file for file in folder.rglob("*") if file.is_file() and file.name != _SIZES)
    return {file.relative_to(folder).as_posix(): file.stat().st_size for file in files}


@contextmanager
def _workspace(target: Path) -> Iterator[Path]:
    """Lock `target` and give an empty folder beside it, clearing what a killed run left there."""
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f"{target.name}.partial")
    with FileLock(f"{target}.lock"):
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.mkdir()
        try:
            yield scratch
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


def _read(path: Path, count: int) -> list[Row] | None:
    try:
        table = pa.ipc.open_stream(path.read_bytes()).read_all()
    except (OSError, pa.ArrowException):
        return None
    _note_use(path)
    return table.to_pylist() if len(table) == count else None


def _note_use(path: Path) -> None:
    """Pruning goes by this time. A cache that is another user's can still be read."""
    with suppress(OSError):
        os.utime(path)


def _run(stage: Stage, rows: list[Row], file: Path) -> list[Row]:
    import datasets

    inputs = [{column: row[column] for column in stage.reads} for row in rows]
    shard = datasets.Dataset(pa.table({"row": range(len(rows))}), fingerprint=file.stem).with_format("arrow")
    with quiet_datasets():
        result = shard.map(
            lambda _: pa.Table.from_pylist(stage.function(inputs), schema=stage.schema),
            batched=True,
            batch_size=None,
            remove_columns=["row"],
            features=datasets.Features.from_arrow_schema(stage.schema),
            cache_file_name=str(file),
            new_fingerprint=file.stem,
        )
    return list(result.data.table.to_pylist())


@contextmanager
def quiet_datasets() -> Iterator[None]:
    """Hide the progress bars of `datasets`, which would appear once per shard and step."""
    import datasets

    shown = not datasets.are_progress_bars_disabled()
    datasets.disable_progress_bars()
    try:
        yield
    finally:
        if shown:
            datasets.enable_progress_bars()
