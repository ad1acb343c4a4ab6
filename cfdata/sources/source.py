"""A source's splits as texts with class numbers."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property, partial
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from cfdata.errors import InputError, suggest
from cfdata.labels import match_name
from cfdata.recipe.schema import SourceSettings
from cfdata.sources.columns import Columns, pick_columns
from cfdata.sources.files import find_splits, read_table
from cfdata.sources.hub import HubSource
from cfdata.sources.sample import stratified_order

_BREAKS = re.compile(r"(?:<br\s*/?>[ \t]*)+", re.IGNORECASE)
_BUILT_IN = "builtin:"


class Example(NamedTuple):
    """A source row: its place in its split, its text, and its place in `Source.classes` or None."""

    position: int
    text: str | None
    label: int | None


class Source:
    """Reads a split when it is first needed.

    :param tables: Splits that are already in memory, in place of `settings.hub` and `settings.data`.
    """

    def __init__(self, settings: SourceSettings, tables: Mapping[str, pa.Table] | None = None) -> None:
        self.settings, self._tables = settings, tables
        self.hub = HubSource(settings) if settings.hub and not settings.data and tables is None else None

    @cached_property
    def classes(self) -> list[str]:
        """The label names; empty if no row has a label."""
        if self.settings.labels:
            return self.settings.labels
        splits = [split for split in (self._training, self._rows) if split]
        if declared := next((split.names for split in splits if split.names), None):
            return declared
        values = {value for split in splits for value in split.labels.unique().to_pylist() if value is not None}
        spellings = {value.casefold(): value for value in sorted(values)}
        return sorted(spellings.values(), key=lambda name: (int(name) if name.isdecimal() else -1, name.casefold()))

    def count(self, limit: int | None) -> int:
        """How many rows `sample` gives."""
        return min(len(self._rows.texts), limit or len(self._rows.texts))

    def sample(self, limit: int | None, seed: int) -> Iterator[Example]:
        """A seeded, stratified sample of the chosen split. A smaller one is a prefix of a larger one."""
        return self._sample(self._rows, limit, seed)

    def training_sample(self, limit: int | None, seed: int) -> Iterator[Example]:
        """The like of the training rows; nothing if the source has none."""
        return self._sample(self._training, limit, seed) if self._training else iter(())

    @cached_property
    def _rows(self) -> Columns:
        split = self.settings.split
        if split not in self._splits:
            raise InputError(
                f"The source has no split {split!r}. Name one with --split. {suggest(split, self._splits)}"
            )
        rows = self._columns(self._splits[split]())
        if not len(rows.texts):
            raise InputError(f"The split {split!r} of {self.settings.data or self.settings.name} has no rows.")
        return rows

    @cached_property
    def _training(self) -> Columns | None:
        if self.settings.train_data:
            splits = self._files(self.settings.train_data, "train")
            if "train" not in splits:
                raise InputError(f"{self.settings.train_data} has no train split. Give --train-data one file.")
            return self._columns(splits["train"]())
        if self.settings.split == "train":
            return self._rows
        return self._columns(self._splits["train"]()) if "train" in self._splits else None

    @cached_property
    def _splits(self) -> Mapping[str, Callable[[], pa.Table]]:
        if self._tables is not None:
            return {name: partial(self._tables.__getitem__, name) for name in self._tables}
        if self.hub:
            return self.hub.splits()
        if not self.settings.data:
            raise InputError("The recipe names no rows. Set source.hub, or give --data a file or folder.")
        return self._files(self.settings.data, self.settings.split)

    def _files(self, name: str, split: str) -> dict[str, Callable[[], pa.Table]]:
        path = Path(name).expanduser()
        if name.startswith(_BUILT_IN):
            path = Path(str(files("cfdata.builders"))) / Path(name.removeprefix(_BUILT_IN)).name
        if not path.exists():
            raise InputError(f"There is no file or folder {name}. Name the rows with --data.")
        if (path / self.settings.name).is_dir() and find_splits(path / self.settings.name):
            path /= self.settings.name
        return {name: partial(read_table, file) for name, file in (find_splits(path) or {split: path}).items()}

    def _columns(self, table: pa.Table) -> Columns:
        label = self.settings.label_column
        if isinstance(label, list):
            label = next((name for name in label if name in table.column_names), None)
        return pick_columns(table, text=self.settings.text_column, label=label)

    def _sample(self, split: Columns, limit: int | None, seed: int) -> Iterator[Example]:
        values = split.labels.combine_chunks().dictionary_encode(null_encoding="encode")
        numbers = np.array([self._class_of(value) for value in values.dictionary.to_pylist()], dtype=int)
        labels = numbers[values.indices.to_numpy()]
        for position in stratified_order(labels, seed)[:limit].tolist():
            text = split.texts[position].as_py()
            if text and self.settings.strip_breaks:
                text = _BREAKS.sub(" ", text)
            yield Example(position, text, None if labels[position] < 0 else int(labels[position]))

    def _class_of(self, value: str | None) -> int:
        if value is None:
            return -1
        if (index := match_name(value, self.classes)) is not None:
            return index
        if value.isdecimal() and int(value) < len(self.classes):
            return int(value)
        raise InputError(f"The label {value!r} is none of {', '.join(self.classes)}. Correct it, or set source.labels.")
