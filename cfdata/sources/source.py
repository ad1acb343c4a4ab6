"""A source's splits as texts with class numbers."""

import re
from collections import Counter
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
from cfdata.sources.columns import Columns, find_column, pick_columns
from cfdata.sources.files import find_splits, read_table
from cfdata.sources.hub import HubSource
from cfdata.sources.names import TEXT_NAMES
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
        counts: Counter[str] = Counter()
        for split in splits:
            counts.update({row["values"]: row["counts"] for row in split.labels.drop_null().value_counts().to_pylist()})
        # Of the spellings of a name, the commonest comes last and stays.
        spellings = {name.casefold(): name for name in sorted(counts, key=lambda name: (counts[name], name))}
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
            return self._columns(splits["train"](), other_file=True)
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
        # A grid over several builders takes one folder, with a subfolder for each.
        own = Path(self.settings.data).expanduser() / self.settings.name
        return self._files(str(own) if self.settings.hub and own.is_dir() else self.settings.data, self.settings.split)

    def _files(self, name: str, split: str) -> dict[str, Callable[[], pa.Table]]:
        path = Path(name).expanduser()
        if name.startswith(_BUILT_IN):
            path = Path(str(files("cfdata.builders"))) / Path(name.removeprefix(_BUILT_IN)).name
        if not path.exists():
            raise InputError(f"There is no file or folder {name}. Name the rows with --data.")
        if (path / self.settings.name).is_dir() and find_splits(path / self.settings.name):
            path /= self.settings.name
        expected = [*filter(None, [self.settings.text_column]), *self._label_columns]
        splits = find_splits(path) or {split: path}
        return {name: partial(read_table, file, expected) for name, file in splits.items()}

    @property
    def _label_columns(self) -> list[str]:
        named = self.settings.label_column
        return [named] if isinstance(named, str) else named or []

    def _columns(self, table: pa.Table, *, other_file: bool = False) -> Columns:
        """:param other_file: Whether these are not the rows that the settings' column names were written for."""
        text, label = self.settings.text_column, self.settings.label_column
        # A builder's name for the text, such as sst2's `sentence`, describes its Hub data set and not a user's file.
        replaced = self.settings.hub and not self.hub and text in TEXT_NAMES
        if text and (other_file or replaced) and not find_column(table, text):
            text = None
        if other_file or isinstance(label, list):
            label = next((name for name in self._label_columns if find_column(table, name)), None)
        return pick_columns(table, text=text, label=label, classes=self.settings.labels or ())

    def _sample(self, split: Columns, limit: int | None, seed: int) -> Iterator[Example]:
        values = split.labels.combine_chunks().dictionary_encode(null_encoding="encode")
        numbers = np.array(self._classes_of(values.dictionary.to_pylist(), split.names), dtype=int)
        labels = numbers[values.indices.to_numpy()]
        for position in stratified_order(labels, seed)[:limit].tolist():
            text = split.texts[position].as_py()
            if text and self.settings.strip_breaks:
                text = _BREAKS.sub(" ", text)
            yield Example(position, text, None if labels[position] < 0 else int(labels[position]))

    def _classes_of(self, values: list[str | None], declared: list[str] | None) -> list[int]:
        """Each value's place in `classes`, or -1. `declared` are the table's own names for its numbers."""
        by_name = [match_name(name, self.classes) for name in declared or []]
        if declared and None not in by_name:
            places = {str(number): place for number, place in enumerate(by_name) if place is not None}
            return [places[value] if value in places else self._class_of(value) for value in values]
        if declared and (len(declared) != len(self.classes) or any(p not in (None, n) for n, p in enumerate(by_name))):
            raise InputError(
                f"The data's classes ({', '.join(declared[:20])}) are not {', '.join(self.classes)}. "
                "Set source.labels to a name for each, in that order."
            )
        if not declared and len(self.classes) == 3 and set(values) == {None, "0", "1"} and "0" not in self.classes:
            raise InputError(
                f"The labels 0 and 1 and rows without one don't fit {', '.join(self.classes)}. "
                "Number the classes 0, 1 and 2, or write their names: -1 means unlabelled."
            )
        return [self._class_of(value) for value in values]

    def _class_of(self, value: str | None) -> int:
        if value is None:
            return -1
        if (index := match_name(value, self.classes)) is not None:
            return index
        if value.isdecimal() and int(value) < len(self.classes):
            return int(value)
        raise InputError(f"The label {value!r} is none of {', '.join(self.classes)}. Correct it, or set source.labels.")
