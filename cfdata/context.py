"""What the stages of one build share. Everything is made on first use, so a cached build loads no model."""

import uuid
from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from cfdata.cache import Cache, fingerprint
from cfdata.labels import Labels
from cfdata.models.locate import Model, locate
from cfdata.models.predictor import PredictFunction, Predictor
from cfdata.recipe import Recipe
from cfdata.roles import PredictorRole
from cfdata.sources import Source
from cfdata.text.limits import text_fault

if TYPE_CHECKING:
    from cfdata.models.masked_lm import MaskedLM
    from cfdata.models.runtime import Runtime

MAX_TRAINING_ROWS = 25_000

TrainingRow = tuple[str, int | None]


class Context:
    """A recipe with its cache, source and models.

    :param functions: Python functions that stand for the `predictor` or the `verifier`.
    :param tables: The source's splits, if they are in memory.
    """

    def __init__(
        self,
        recipe: Recipe,
        cache: Cache,
        *,
        device: str = "auto",
        functions: Mapping[str, PredictFunction] | None = None,
        tables: Mapping[str, pa.Table] | None = None,
    ) -> None:
        self.recipe, self.cache, self.device, self.functions = recipe, cache, device, dict(functions or {})
        self.source = Source(recipe.source, tables)
        self.run_id = uuid.uuid4().hex
        self.located: dict[str, Model] = {}
        self._masked_lms: dict[str, MaskedLM] = {}

    @cached_property
    def runtime(self) -> "Runtime":
        """The device and precision for every model."""
        from cfdata.models.runtime import Runtime

        return Runtime(self.device, self.recipe.precision)

    def model(self, name: str) -> Model:
        """A model folder or Hub id, at the revision that the recipe pins."""
        if name not in self.located:
            self.located[name] = locate(name, self.recipe.revisions.get(name))
        return self.located[name]

    def masked_lm(self, name: str) -> "MaskedLM":
        """A masked language model, loaded once for a training stage and the editor alike."""
        from cfdata.models.masked_lm import MaskedLM

        if name not in self._masked_lms:
            self._masked_lms[name] = MaskedLM(self.model(name).folder(), self.runtime)
        return self._masked_lms[name]

    def trained(self, kind: str, settings: Any, train: Callable[[Path], object]) -> Model:
        """A cached training stage: `train` fills a folder when the model is first needed.

        :param settings: All that decides the weights, besides the seed and the precision.
        """
        return self.stored(kind, fingerprint(settings, self.recipe.seed, self.recipe.precision), train)

    def stored(self, kind: str, key: str, fill: Callable[[Path], object]) -> Model:
        """The model that the cache holds under `key`, or that `fill` puts there."""

        def folder() -> Path:
            return self.cache.folder(kind, key, fill)

        return Model(kind, key, "trained", folder, lambda: folder() / "config.json")

    @cached_property
    def predictor_role(self) -> PredictorRole:
        """Which classifier is the predictor, without loading it."""
        return PredictorRole(self, self.recipe.predictor)

    @cached_property
    def predictor(self) -> Predictor:
        """The loaded predictor."""
        return self.predictor_role.load(self.labels)

    @cached_property
    def predictor_key(self) -> str:
        """Stands for the predictor in cache keys."""
        return fingerprint(self.predictor_role.key, self.labels, self.recipe.precision)

    @cached_property
    def labels(self) -> Labels:
        """The classes. A class number anywhere in a build is a place in `labels.names`."""
        return self.predictor_role.align(self.classes)

    @cached_property
    def classes(self) -> list[str]:
        """The source's own label names."""
        return self.source.classes

    @cached_property
    def training_rows(self) -> list[TrainingRow]:
        """The texts that training stages learn from, each with its class or None, in a seeded, stratified order."""
        sample = self.source.training_sample(MAX_TRAINING_ROWS, self.recipe.seed)
        return [(str(row.text), row.label) for row in sample if not text_fault(row.text)]

    @cached_property
    def training_key(self) -> str | None:
        """Stands for `training_rows` in cache keys; None if there are none."""
        return fingerprint(self.training_rows) if self.training_rows else None
