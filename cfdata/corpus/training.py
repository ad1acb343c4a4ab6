"""The config that is ready to train on: originals and verified edits, without duplicates or conflicts."""

import hashlib
from collections.abc import Iterator, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from cfdata.cache import Row
from cfdata.corpus.manifest import Build, Corpus
from cfdata.corpus.schema import training_schema

_CONFLICT = -1


class TrainingRows:
    """Picks the rows from all builds on one source. It keeps a hash of each text in memory, and no text."""

    def __init__(self, corpus: Corpus, builds: Sequence[Build]) -> None:
        self.corpus, self.builds = corpus, builds
        self.labels = list(dict.fromkeys(label for build in builds for label in build.labels))
        self.schema = training_schema(self.labels)
        self._originals: dict[bytes, int] = {}
        self._edits: dict[bytes, int] = {}
        for row in (row for build in builds for batch in self._labelled(build) for row in batch):
            seen, key = self._edits if row["step"] else self._originals, _key(row["text"])
            seen[key] = row["label"] if seen.get(key, row["label"]) == row["label"] else _CONFLICT
        # An original's label outranks an edit's.
        for key in self._originals:
            self._edits.pop(key, None)

    def take(self, split: str) -> Iterator[pa.Table]:
        """The rows of one split. A text that an earlier call gave is not given again."""
        for build in (build for build in self.builds if build.split == split):
            for batch in self._labelled(build):
                yield pa.Table.from_pylist([row for row in batch if self._claim(row)], self.schema)

    def _claim(self, row: Row) -> bool:
        return (self._edits if row["step"] else self._originals).pop(_key(row["text"]), _CONFLICT) != _CONFLICT

    def _labelled(self, build: Build) -> Iterator[list[Row]]:
        for batch in self.corpus.batches(build, ["text", "label", "chain_id", "step"]):
            yield [
                {**row, "label": self.labels.index(row["label"]), "editor": build.editor if row["step"] else None}
                for row in batch.filter(pc.is_valid(batch["label"])).to_pylist()
            ]


def _key(text: str) -> bytes:
    return hashlib.blake2b(" ".join(text.split()).encode(), digest_size=12).digest()
