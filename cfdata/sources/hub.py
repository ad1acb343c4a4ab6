"""Rows from a data set on the Hugging Face Hub."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from typing import Any

import pyarrow as pa

from cfdata.errors import CfdataError, InputError
from cfdata.recipe.schema import SourceSettings

_TIMEOUT = 5
_USE_DATA = "To read the rows from a local file or folder instead, name it with --data."


class HubSource:
    """Splits are memory-mapped from the cache of `datasets`, so a sample reads only the labels and its own rows."""

    def __init__(self, settings: SourceSettings) -> None:
        self.settings, self.name = settings, str(settings.hub)
        self._failure = ""
        if not re.fullmatch(r"\w[\w.-]*/[\w.-]+", self.name):
            raise InputError(f"source.hub must be a Hub id such as stanfordnlp/imdb, not {self.name!r}.")

    @property
    def revision(self) -> str | None:
        """The commit that is read, if the Hub could be asked."""
        return self._info.sha if self._info else self.settings.revision

    @property
    def license(self) -> str | None:
        """The recipe's licence for the source, else the one on its card."""
        stated = self.settings.license or (self._info and self._info.card_data and self._info.card_data.get("license"))
        return (stated[0] if isinstance(stated, list) else stated) or None

    def splits(self) -> dict[str, Callable[[], pa.Table]]:
        """Download the data set, unless this machine has it.

        :raises CfdataError: If it can't be had.
        """
        import datasets

        revision = self.revision
        try:
            with _offline(self._info is None):
                splits = datasets.load_dataset(self.name, self.settings.config, revision=revision)
        except (OSError, ValueError, RuntimeError) as error:
            reason = self._failure or str(error).splitlines()[0]
            raise CfdataError(f"{self.name} can't be read from the Hub ({reason}). {_USE_DATA}") from error
        return {str(name): partial(table_of, split) for name, split in splits.items()}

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


@contextmanager
def _offline(offline: bool) -> Iterator[None]:
    """Have `datasets` go straight to its cache, and not retry a Hub that has just failed to answer."""
    from datasets import config

    before = config.HF_HUB_OFFLINE
    config.HF_HUB_OFFLINE = before or offline
    try:
        yield
    finally:
        config.HF_HUB_OFFLINE = before
