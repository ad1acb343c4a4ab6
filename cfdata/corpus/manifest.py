"""What a corpus holds, and reading it."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Annotated, Any, Self

import pyarrow as pa
import pyarrow.parquet as pq
import yaml
from pydantic import BaseModel, Field, ValidationError

from cfdata.cache import Row
from cfdata.corpus.records import Evaluation, Figures, Release
from cfdata.errors import InputError, suggest
from cfdata.recipe.schema import Name, SplitName

FORMAT = 1
MANIFEST = "cfdata.json"
CARD = "README.md"

# No part may start with a dot, so a stranger's manifest can't point outside its folder.
InnerPath = Annotated[str, Field(pattern=r"^\w[\w.-]*(/\w[\w.-]*)*$")]
ConfigName = Annotated[str, Field(pattern=r"^\w[\w.-]*$")]


class Part(BaseModel):
    """One split of one config: a parquet file whose name holds a hash of its content.

    :param size: The bytes that its rows take in memory.
    """

    config: ConfigName
    split: SplitName
    file: InnerPath
    rows: int
    labels: list[str]
    size: int = 0


class ModelRecord(BaseModel):
    """A model that a build used. See `cfdata.models.locate.Model`."""

    name: str
    revision: str
    origin: str
    held_out_accuracy: float | None = None


class Build(Part):
    """The chains that one recipe gave.

    :param settings: A hash of the settings other than split, size and metrics. Builds that share it share a config.
    :param recipe: The resolved recipe, which is also saved as `recipe_file`.
    :param models: By role. A Python function has no entry.
    :param edit_seconds: The time that the editor took, summed over the runs that filled the cache.
    :param figures: Filled in when the build joins a corpus.
    """

    source: Name
    editor: str
    settings: str
    recipe: dict[str, Any]
    models: dict[str, ModelRecord]
    packages: dict[str, str]
    edit_seconds: float
    figures: Figures | None = None

    @property
    def recipe_file(self) -> str:
        """Where the recipe is saved, inside the corpus."""
        return f"recipes/{self.config}.{self.split}.yaml"

    @property
    def recipe_yaml(self) -> str:
        """The content of `recipe_file`."""
        return yaml.safe_dump(self.recipe, sort_keys=False, allow_unicode=True)


class Manifest(BaseModel):
    """The content of `cfdata.json`.

    :param training: The splits of the configs that are ready to train on, one config per source.
    :param assets: The card's figures.
    :param release: Only in a published corpus.
    """

    format: int = FORMAT
    builds: list[Build] = []
    training: list[Part] = []
    assets: list[InnerPath] = []
    evaluations: list[Evaluation] = []
    release: Release | None = None

    @property
    def parts(self) -> list[Part]:
        """Every split of every config. The first belongs to the default config."""
        return [*self.training, *self.builds]

    @property
    def files(self) -> list[str]:
        """Every file that cfdata wrote, besides the manifest and the card."""
        return [*(part.file for part in self.parts), *(build.recipe_file for build in self.builds), *self.assets]


@dataclass(frozen=True)
class Corpus:
    """A corpus folder as it stood when it was opened."""

    path: Path
    manifest: Manifest

    @classmethod
    def open(cls, path: str | Path) -> Self:
        """Read a corpus's manifest.

        :raises InputError: If the folder is not a corpus, or one of a later format.
        """
        file = Path(path) / MANIFEST
        if not file.is_file():
            raise InputError(f"{path} is not a corpus: it has no {MANIFEST}.")
        return cls(Path(path), parse_manifest(file.read_bytes(), str(file)))

    @property
    def builds(self) -> list[Build]:
        """The builds, oldest first."""
        return self.manifest.builds

    def select(self, config: str | None = None, split: str | None = None) -> list[Build]:
        """The builds of one config or split, or all.

        :raises InputError: If there is none.
        """
        found = [build for build in self.builds if config in (None, build.config) and split in (None, build.split)]
        if not found:
            names = [f"{build.config} ({build.split})" for build in self.builds]
            raise InputError(f"{self.path} has no such build. {suggest(config or '', names) if names else ''}".strip())
        return found

    def schema(self, part: Part) -> pa.Schema:
        """A part's columns."""
        return self._parquet(part).schema_arrow

    def table(self, part: Part, columns: Sequence[str] | None = None) -> pa.Table:
        """All rows of a part. A build's are in order of chain and then step."""
        return self._parquet(part).read(columns)

    def batches(self, part: Part, columns: Sequence[str] | None = None) -> Iterator[pa.RecordBatch]:
        """The rows of `table`, a few at a time."""
        return self._parquet(part).iter_batches(batch_size=2000, columns=columns)

    def chains(self, build: Build, columns: Sequence[str] | None = None) -> Iterator[list[Row]]:
        """Each chain's rows, original first. `columns` must include `chain_id`."""
        rows = (row for batch in self.batches(build, columns) for row in batch.to_pylist())
        return (list(chain) for _, chain in groupby(rows, key=lambda row: row["chain_id"]))

    def load(self, config: str | None = None, split: str | None = None) -> Any:
        """`datasets.load_dataset` on this corpus."""
        from datasets import load_dataset

        return load_dataset(str(self.path), config, split=split)

    def _parquet(self, part: Part) -> pq.ParquetFile:
        try:
            return pq.ParquetFile(self.path / part.file)
        except (OSError, pa.ArrowException) as error:
            raise InputError(f"{self.path / part.file} is missing or damaged. Run its build again.") from error


def parse_manifest(content: bytes, where: str) -> Manifest:
    """Validate the content of a `cfdata.json`.

    :raises InputError: If it is damaged or of a later format.
    """
    try:
        version = json.loads(content)["format"]
        if version == FORMAT:
            return Manifest.model_validate_json(content)
    except (ValidationError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{where} is damaged: {' '.join(str(error).split())[:300]}") from error
    raise InputError(f"{where} has format {version}, and this cfdata reads format {FORMAT}. Upgrade cfdata.")
