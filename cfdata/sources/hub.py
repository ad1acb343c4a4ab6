"""Rows from a data set on the Hugging Face Hub."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import pyarrow as pa

from cfdata.errors import CfdataError, InputError
from cfdata.recipe.schema import SourceSettings

_TIMEOUT = 5
_SPLIT_FILE = re.compile(r"-([\w.]+?)(-\d{5}-of-\d{5})?\.arrow$")
_USE_DATA = "To read the rows from a local file or folder instead, name it with --data."


class HubSource:
    """Splits are memory-mapped from the cache of `datasets`, so a sample reads only the labels and its own rows."""

    def __init__(self, settings: SourceSettings) -> None:
        self.settings, self.name = settings, str(settings.hub)
        self._failure = ""
        if not re.fullmatch(r"\w[\w.-]*/[\w.-]+", self.name):
            raise InputError(f"source.hub must be a Hub id such as stanfordnlp/imdb, not {self.name!r}.")

    @property
    def revision(self) -> str:
        """The commit that is read."""
        return str(self._info.sha) if self._info else self._cached_folder.name

    @property
    def license(self) -> str | None:
        """The recipe's licence for the source, else the one on its card."""
        stated = self.settings.license or (self._card_data or {}).get("license")
        return (stated[0] if isinstance(stated, list) and stated else stated) or None

    def splits(self) -> dict[str, Callable[[], pa.Table]]:
        """Download the data set, unless this machine has it.

        :raises CfdataError: If it can't be had.
        """
        if self._info:
            return {str(name): partial(table_of, split) for name, split in self._loaded.items()}
        files: dict[str, list[Path]] = {}
        for file in sorted(self._cached_folder.glob("*.arrow")):
            if not file.name.startswith("cache-") and (match := _SPLIT_FILE.search(file.name)):
                files.setdefault(match[1], []).append(file)
        return {name: partial(_mapped, parts) for name, parts in files.items()}

    @cached_property
    def _loaded(self) -> Any:
        import datasets

        try:
            with offline(self._info is None):
                return datasets.load_dataset(self.name, self.settings.config, revision=self._info and self._info.sha)
        except (OSError, ValueError, RuntimeError) as error:
            raise self._unavailable(str(error).splitlines()[0]) from error

    @cached_property
    def _cached_folder(self) -> Path:
        """Offline, `datasets` gives its latest copy whatever revision is asked for. Each has a folder by its commit."""
        latest = Path(next(iter(self._loaded.values())).cache_files[0]["filename"]).parent
        wanted = self.settings.revision
        if wanted in (None, "main"):
            return latest
        if not re.fullmatch("[0-9a-f]{40}", str(wanted)) or not latest.with_name(str(wanted)).is_dir():
            raise self._unavailable("that revision is not on this machine")
        return latest.with_name(str(wanted))

    @property
    def _card_data(self) -> Any:
        if self._info:
            return self._info.card_data
        from huggingface_hub import metadata_load, try_to_load_from_cache

        card = try_to_load_from_cache(self.name, "README.md", repo_type="dataset", revision=self.revision)
        return metadata_load(card) if isinstance(card, str) else None

    def _unavailable(self, reason: str) -> CfdataError:
        return CfdataError(f"{self.name} can't be read from the Hub ({self._failure or reason}). {_USE_DATA}")

    @cached_property
    def _info(self) -> Any:
        from huggingface_hub import HfApi

        try:
            return HfApi().dataset_info(self.name, revision=self.settings.revision, timeout=_TIMEOUT)
        except Exception as error:  # The HTTP client, and so its errors, differ between versions of huggingface_hub.
            self._failure = str(error).strip().partition("\n")[0] or type(error).__name__
            return None


def table_of(dataset: Any) -> pa.Table:
    """A `Dataset` as an Arrow table that keeps its features. Nothing is copied unless rows were selected."""
    return dataset.with_format("arrow")[:].replace_schema_metadata(dataset.features.arrow_schema.metadata)


def _mapped(files: list[Path]) -> pa.Table:
    return pa.concat_tables(pa.ipc.open_stream(pa.memory_map(str(file))).read_all() for file in files)


@contextmanager
def offline(wanted: bool = True) -> Iterator[None]:
    """Keep `datasets` from asking the Hub, which it would retry for minutes when it does not answer."""
    from datasets import config

    before = config.HF_HUB_OFFLINE
    config.HF_HUB_OFFLINE = before or wanted
    try:
        yield
    finally:
        config.HF_HUB_OFFLINE = before
