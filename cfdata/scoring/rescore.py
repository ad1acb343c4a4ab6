"""Adding metric columns to rows that exist already."""

import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from cfdata.cache import Cache, Row, Stage
from cfdata.context import Context
from cfdata.corpus import Build, Corpus
from cfdata.corpus.writer import updating, write_parquet
from cfdata.errors import CfdataError, InputError
from cfdata.options import contexts
from cfdata.record import model_record
from cfdata.scoring.columns import metric_models, metric_stages
from cfdata.scoring.settings import COLUMNS
from cfdata.terminal import progress

_ROWS_AT_ONCE = 64
_SHARED_SETTINGS = ("base_model", "train_examples")


def column_of(stage: Stage, rows: Sequence[Row], cache: Cache, advance: Callable[[int], object]) -> list[float | None]:
    """A stage's value for each row, or None for a row without a text. Repeated texts are scored once."""
    keys = [None if row["text"] is None else tuple(row[name] for name in stage.reads) for row in rows]
    values: dict[Any, float | None] = {None: None}
    for start in range(0, len(keys), _ROWS_AT_ONCE):
        batch = keys[start : start + _ROWS_AT_ONCE]
        new = [key for key in dict.fromkeys(batch) if key is not None and key not in values]
        results = cache.map(stage, [dict(zip(stage.reads, key, strict=True)) for key in new])
        values.update(zip(new, (result[stage.name] for result in results), strict=True))
        advance(len(batch))
    return [values[key] for key in keys]


def add_columns(corpus: Corpus, build: Build, settings: Mapping[str, Any], **options: Any) -> None:
    """Give a build the columns that `settings` turn on, and record their models in its recipe. Nothing is edited.

    :param settings: Recipe values by dotted key.
    :param options: `train_data`, `cache_dir` and `device`.
    :raises CfdataError: If the build was replaced meanwhile.
    """
    context = _context(corpus, build, settings, options)
    try:
        models = metric_models(context)
    except InputError as error:
        if context.recipe.metrics.fine_ppl and not context.recipe.metrics.fine_model:
            raise InputError(f"{error}\nfine-ppl needs --fine-model, or rows to train on: see --train-data.") from error
        raise
    current = {role: record.revision for role, record in build.models.items()}
    stages = [stage for stage in metric_stages(context) if current.get(stage.name) != models[stage.name].revision]
    if not stages:
        return
    for stage in stages:
        models[stage.name].folder()
    with tempfile.TemporaryDirectory() as scratch:
        file, schema = Path(scratch) / "rows.parquet", corpus.schema(build)
        schema = pa.unify_schemas([schema, *(stage.schema for stage in stages)])
        write_parquet(file, schema, _tables(corpus, build, stages, context.cache, schema))
        records = build.models | {stage.name: model_record(models[stage.name]) for stage in stages}
        with updating(corpus.path) as update:
            if build not in update.manifest.builds:
                raise CfdataError(f"{build.config} was built again while it was scored. Run the command again.")
            update.put(build.model_copy(update={"recipe": _recipe(build, context), "models": records}), file)


def _context(corpus: Corpus, build: Build, settings: Mapping[str, Any], options: Mapping[str, Any]) -> Context:
    """The editor and the classifiers are left out, so they need not be installed or exist any more."""
    for key in (key for key in settings if not key.startswith("metrics.")):
        raise InputError(f"{key} belongs to the build. Only the keys under `metrics` can be set on a corpus.")
    recipe = {key: build.recipe[key] for key in ("source", "limit", "seed", "precision", "revisions")}
    metrics = recipe["metrics"] = dict(build.recipe["metrics"])
    # A column that is not asked for needs no model, unless a setting that it rests on changes.
    if all(settings.get(f"metrics.{key}", metrics.get(key)) == metrics.get(key) for key in _SHARED_SETTINGS):
        metrics |= dict.fromkeys(COLUMNS, False)
    if options["train_data"]:
        # The corpus's own originals stand in for the source, which may be gone.
        source, texts = recipe["source"], corpus.table(build, ["text", "step"]).filter(pc.field("step") == 0)["text"]
        recipe["source"] = {key: source[key] for key in ("name", "text_column", "strip_breaks")}
        options = {**options, "data": pa.table({source["text_column"] or "text": texts})}
        metrics["fine_model"] = None
    [context] = contexts(recipe, settings=settings, **options)
    return context


def _tables(corpus: Corpus, build: Build, stages: list[Stage], cache: Cache, schema: pa.Schema) -> Iterator[pa.Table]:
    with progress(f"Scoring {build.config}", build.rows * len(stages), "row") as advance:
        for batch in corpus.batches(build):
            rows = batch.select(["text", "parent_text"]).to_pylist()
            columns = {stage.name: column_of(stage, rows, cache, advance) for stage in stages}
            yield pa.table(dict(zip(batch.column_names, batch.columns, strict=True)) | columns, schema=schema)


def _recipe(build: Build, context: Context) -> dict[str, Any]:
    metrics = context.recipe.metrics.resolved(context).model_dump(mode="json")
    metrics |= {column: metrics[column] or column in build.models for column in COLUMNS}
    pins = {name: model.revision for name, model in context.located.items() if model.origin == "hub"}
    # Other training rows would change the editor's training too, so the recipe names the model that they gave.
    if context.recipe.metrics.fine_ppl and context.recipe.source.train_data != build.recipe["source"]["train_data"]:
        metrics["fine_model"] = metrics["fine_model"] or str(metric_models(context)["fine_ppl"].folder())
    return {**build.recipe, "metrics": metrics, "revisions": dict(sorted((build.recipe["revisions"] | pins).items()))}
