"""Metric columns as cached stages."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from cfdata.cache import Row, Stage, fingerprint
from cfdata.context import Context
from cfdata.errors import InputError
from cfdata.models.locate import Model
from cfdata.terminal import say

_VERSION = 1


def metric_stages(context: Context) -> list[Stage]:
    """A stage per metric of the recipe. Each may read `text` and `parent_text` (null at step 0)."""
    return [_stage(context, column, model) for column, model in metric_models(context).items()]


def metric_models(context: Context) -> dict[str, Model]:
    """The models of those stages, by the column that each fills."""
    settings, models = context.recipe.metrics, {}
    if settings.base_ppl:
        models["base_ppl"] = context.model(settings.base_model)
    if settings.fine_ppl:
        models["fine_ppl"] = context.model(settings.fine_model) if settings.fine_model else trained_lm(context)
    if settings.similarity:
        models["similarity"] = context.model(settings.embedder)
    return models


def trained_lm(context: Context) -> Model:
    """The stage that `cfdata train lm` runs. It leaves out the texts that the build edits, unless there are no others.

    :raises InputError: If the source has no training rows.
    """
    recipe = context.recipe
    # A sample is a prefix of this order, so texts from its end stay the same as `limit` grows.
    texts = list(dict.fromkeys(text for text, _ in reversed(context.training_rows)))
    if not texts:
        raise InputError(
            "fine-ppl needs a language model tuned on the domain, and the source has no train split to tune one on. "
            "Name rows with --train-data, or a model with metrics.fine_model."
        )
    edited = set(texts).intersection(row.text for row in context.source.sample(recipe.limit, recipe.seed))
    unseen = [text for text in texts if text not in edited]
    chosen = (unseen or texts)[: recipe.metrics.examples(context.device)]
    base = context.model(recipe.metrics.base_model)

    def train(out: Path) -> None:
        from cfdata.training.lm import train_lm

        if not unseen:
            say(
                "Every training row is also a row to edit, so fine-ppl will favour the originals that it learnt from. "
                "Other rows can be named with --train-data."
            )
        train_lm(out, base=base.folder(), texts=chosen, runtime=context.runtime, seed=recipe.seed)

    return context.trained("lm", [_VERSION, base.revision, fingerprint(chosen)], train)


def _stage(context: Context, column: str, model: Model) -> Stage:
    @cache
    def load() -> Any:
        from cfdata.models.causal import CausalLM
        from cfdata.models.embedder import Embedder

        return (Embedder if column == "similarity" else CausalLM)(model.folder(), context.runtime)

    reads = ("text", "parent_text") if column == "similarity" else ("text",)
    function = partial(_similarities if column == "similarity" else _perplexities, load, column)
    settings = [_VERSION, model.revision, context.recipe.precision]
    return Stage(column, settings, reads, pa.schema({column: pa.float64()}), function)


def _perplexities(load: Callable[[], Any], column: str, rows: list[Row]) -> list[Row]:
    values = load().perplexities([row["text"] for row in rows])
    return [{column: value if np.isfinite(value) else None} for value in values.tolist()]


def _similarities(load: Callable[[], Any], column: str, rows: list[Row]) -> list[Row]:
    pairs = [(row["parent_text"], row["text"]) for row in rows if row["parent_text"] is not None]
    cosines = iter(load().cosines(pairs) if pairs else [])
    return [{column: None if row["parent_text"] is None else next(cosines)} for row in rows]
