"""Changing a corpus folder so that it is whole at every moment.

New data goes into files named by their content. Only then are the card and the manifest replaced, each by one rename,
and only after that are the files that neither names any more removed.
"""

import hashlib
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from filelock import FileLock

from cfdata.cache import file_hash
from cfdata.cards import render_card
from cfdata.corpus.figures import figures_of
from cfdata.corpus.manifest import CARD, MANIFEST, Build, Corpus, Manifest, Part
from cfdata.corpus.training import TrainingRows
from cfdata.errors import InputError

_LOCK, _STAGING = ".cfdata.lock", ".cfdata.staging"
_ROW_GROUP_BYTES = 16 << 20


def check_writable(path: Path) -> None:
    """Make sure that writing a corpus to `path` would overwrite nothing of anyone's.

    :raises InputError: If it is a file, a folder with other content, or a corpus that can't be read.
    """
    if (path / MANIFEST).exists():
        Corpus.open(path)
    elif path.exists() and (path.is_file() or any(not entry.name.startswith(".") for entry in path.iterdir())):
        raise InputError(f"{path} holds other files and is not a corpus. Give --out a new or empty folder.")


def write_parquet(file: Path, schema: pa.Schema, tables: Iterable[pa.Table]) -> int:
    """Stream tables into one file, and return the number of rows."""
    pending: list[pa.Table] = []
    rows = size = 0
    with pq.ParquetWriter(file, schema, compression="zstd") as writer:
        for table in filter(len, tables):
            pending.append(table)
            rows, size = rows + len(table), size + table.nbytes
            if size >= _ROW_GROUP_BYTES:
                writer.write_table(pa.concat_tables(pending))
                pending, size = [], 0
        if pending:
            writer.write_table(pa.concat_tables(pending))
    return rows


@contextmanager
def updating(path: Path) -> Iterator["Update"]:
    """Lock a corpus, new or not, for a change that takes effect when the block ends without an error."""
    path.mkdir(parents=True, exist_ok=True)
    with FileLock(path / _LOCK):
        check_writable(path)
        shutil.rmtree(path / _STAGING, ignore_errors=True)
        (path / _STAGING).mkdir()
        try:
            update = Update(path)
            yield update
            update.commit()
        finally:
            shutil.rmtree(path / _STAGING, ignore_errors=True)


class Update:
    """A change to a locked corpus. Edit `manifest` in place; the card follows from it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        if not (path / MANIFEST).exists():
            self._write(MANIFEST, Manifest().model_dump_json().encode())
        self.corpus = Corpus.open(path)
        self.manifest = self.corpus.manifest
        self._before = self.manifest.files

    def put(self, build: Build, rows: Path) -> Build:
        """Add a build, or replace the one of the same config and split, from the parquet file `rows`."""
        staged = Path(shutil.copyfile(rows, self.path / _STAGING / "rows"))
        build = build.model_copy(update={"file": self._place_rows(staged, build.config, build.split)})
        same = next((other for other in self.manifest.builds if other.file == build.file), None)
        build.figures, build.size = (same.figures, same.size) if same else (None, 0)
        self.manifest.release = self.manifest.release if same else None
        builds = {(other.config, other.split): other for other in [*self.manifest.builds, build]}
        self.manifest.builds = list(builds.values())
        self.refresh_training(build.source)
        return build

    def commit(self) -> None:
        """Write the recipes, the card and the manifest, and remove the files that they no longer name."""
        for build in self.manifest.builds:
            build.figures = build.figures or figures_of(self.corpus, build)
        for part in self.manifest.parts:
            part.size = part.size or sum(batch.nbytes for batch in self.corpus.batches(part))
        files = set(self.manifest.files)
        self.manifest.evaluations = [result for result in self.manifest.evaluations if files.issuperset(result.files)]
        card, assets = render_card(self.manifest)
        if self.manifest.release:
            self.manifest.release.card = hashlib.sha256(card.encode()).hexdigest()
        self.manifest.assets = list(assets)
        for name, content in assets.items():
            self._write(name, content)
        for build in self.manifest.builds:
            self._write(build.recipe_file, build.recipe_yaml.encode())
        self._write(CARD, card.encode())
        self._write(MANIFEST, self.manifest.model_dump_json(indent=1).encode())
        for name in set(self._before) - set(self.manifest.files):
            self._inside(name).unlink(missing_ok=True)
            with suppress(OSError):
                self._inside(name).parent.rmdir()

    def refresh_training(self, source: str) -> None:
        """Make the config that is ready to train on again from the builds on `source`."""
        builds = [build for build in self.manifest.builds if build.source == source]
        rows, staged = TrainingRows(self.corpus, builds), self.path / _STAGING / "rows"
        parts = [part for part in self.manifest.training if part.config != source]
        # A text that is in two splits stays in the one that is not for training.
        for split in sorted({build.split for build in builds}, key=lambda split: (split == "train", split)):
            if count := write_parquet(staged, rows.schema, rows.take(split)):
                file = self._place_rows(staged, source, split)
                parts.append(Part(config=source, split=split, file=file, rows=count, labels=rows.labels))
        sources = [build.source for build in self.manifest.builds]
        self.manifest.training = sorted(parts, key=lambda part: sources.index(part.config))

    def _place_rows(self, staged: Path, config: str, split: str) -> str:
        # `load_dataset` caches a folder by the file names in its card, so a name must change with its content.
        name = f"data/{config}/{split}-{file_hash(staged)[:16]}.parquet"
        self._place(staged, name)
        return name

    def _write(self, name: str, content: bytes) -> None:
        staged = self.path / _STAGING / "file"
        staged.write_bytes(content)
        self._place(staged, name)

    def _place(self, staged: Path, name: str) -> None:
        with staged.open("rb+") as file:
            os.fsync(file.fileno())
        self._inside(name).parent.mkdir(parents=True, exist_ok=True)
        staged.replace(self._inside(name))

    def _inside(self, name: str) -> Path:
        if not (self.path / name).parent.resolve().is_relative_to(self.path.resolve()):
            raise InputError(f"{self.path / name} leads out of the corpus through a link.")
        return self.path / name
