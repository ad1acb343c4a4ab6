"""`cfdata score` as a Python function."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import pyarrow as pa

from cfdata.cache import Row
from cfdata.corpus import Corpus
from cfdata.errors import InputError, suggest
from cfdata.options import contexts
from cfdata.scoring.columns import metric_models, metric_stages
from cfdata.scoring.edit_files import read_edits
from cfdata.scoring.flips import ranked
from cfdata.scoring.human import HumanEdits
from cfdata.scoring.predict import predict
from cfdata.scoring.rescore import add_columns, column_of
from cfdata.scoring.rowfiles import check_new, write_rows
from cfdata.scoring.settings import COLUMNS
from cfdata.scoring.tally import Scores, score_chains
from cfdata.terminal import progress

_ALWAYS = ("minimality", "inconsistency", "flip_rate", "diversity")
_MODEL_COLUMNS = {"base_model": "base_ppl", "fine_model": "fine_ppl", "embedder": "similarity"}
_ROW_COLUMNS = ("chain_id", "step", "text", "parent_text", "status", "distance", "predicted_label", "target_label")


def score(
    path: str | Path,
    *,
    metrics: str | Sequence[str] = (),
    base_model: str | Path | None = None,
    fine_model: str | Path | None = None,
    embedder: str | Path | None = None,
    human: str | Path | None = None,
    config: str | None = None,
    split: str | None = None,
    predictor: Any = None,
    original_column: str | None = None,
    edited_columns: Sequence[str] = (),
    chain_column: str | None = None,
    out: str | Path | None = None,
    settings: Mapping[str, Any] | None = None,
    train_data: str | Path | None = None,
    cache_dir: str | Path | None = None,
    device: str = "auto",
) -> list[Scores]:
    """Score each build of a corpus, which keeps the new columns, or the edits in a file.

    :param metrics: Any of `base-ppl`, `fine-ppl` and `similarity`, or `all`. Naming one's model, or `train_data`, asks
        for it too. The metrics that need no model are always given.
    :param human: A file of people's edits of the same texts.
    :param config: With `split`, picks builds of a corpus.
    :param predictor: For a file: the classifier whose flips are counted, as `cfdata.build` takes it.
    :param out: For a file: a new CSV, JSONL or Parquet file that gets a row per chain and step.
    :param settings: Recipe values by dotted key, such as `metrics.train_examples`.
    :raises InputError: If the call or the input is wrong.
    """
    path = Path(path).expanduser()
    models = {"base_model": base_model, "fine_model": fine_model, "embedder": embedder}
    asked = [*([metrics] if isinstance(metrics, str) else metrics), *(["fine-ppl"] if train_data else [])]
    changes = _settings(asked, {key: str(name) for key, name in models.items() if name}) | dict(settings or {})
    options: dict[str, Any] = {"train_data": train_data, "cache_dir": cache_dir, "device": device}
    people = human_edits(human)
    if path.is_dir():
        if predictor or original_column or edited_columns or chain_column or out:
            raise InputError("--predictor, --out and the column flags are for a file of edits. A corpus has its own.")
        corpus = Corpus.open(path)
        for build in corpus.select(config, split) if changes else ():
            add_columns(corpus, build, changes, **options)
            corpus = Corpus.open(path)
        results = [
            score_chains(
                f"{build.config} ({build.split})",
                corpus.chains(build),
                verified=build.recipe["verifier"]["enabled"],
                human=people,
            )
            for build in corpus.select(config, split)
        ]
    else:
        if config or split:
            raise InputError(f"--config and --split pick builds of a corpus, and {path} is not a folder.")
        if out:
            check_new(out := Path(out).expanduser())
        edited = [edited_columns] if isinstance(edited_columns, str) else edited_columns
        chains = read_edits(path, original=original_column, edited=edited, chain=chain_column)
        _score_rows(chains, predictor, changes, options, Path(out) if out else None)
        results = [score_chains(path.name, chains, human=people)]
    require_overlap(human, results)
    return results


def human_edits(path: str | Path | None) -> HumanEdits | None:
    """The edits in a file of pairs, if one is named."""
    try:
        return HumanEdits(read_edits(Path(path).expanduser())) if path else None
    except InputError as error:
        raise InputError(f"--human takes a file with the columns `text` and `edited`. {error}") from error


def require_overlap(human: str | Path | None, results: Sequence[Scores]) -> None:
    """:raises InputError: If people's edits were given and none is of a text that was edited here."""
    if human and not any(scores.human for scores in results):
        raise InputError(f"None of the texts that were edited is in {human}. Is it the same split?")


def _settings(metrics: Sequence[str], models: Mapping[str, str]) -> dict[str, Any]:
    names = {name for item in metrics for name in item.lower().replace("-", "_").replace(",", " ").split()}
    for name in names - {*COLUMNS, *_ALWAYS, "all"}:
        choices = [choice.replace("_", "-") for choice in (*COLUMNS, "all")]
        raise InputError(f"There is no metric {name.replace('_', '-')!r}. {suggest(name, choices)}")
    names |= {_MODEL_COLUMNS[key] for key in models if key != "base_model" or "fine_ppl" not in names}
    settings: dict[str, Any] = {column: True for column in COLUMNS if names & {column, "all"}}
    settings |= {key: str(Path(name).resolve()) if Path(name).is_dir() else name for key, name in models.items()}
    return {f"metrics.{key}": value for key, value in settings.items()}


def _score_rows(
    chains: list[list[Row]], predictor: Any, settings: dict[str, Any], options: dict[str, Any], out: Path | None
) -> None:
    """Add the metric columns and the predictor's view to a file's rows."""
    rows = [row for chain in chains for row in chain]
    originals = pa.table({"text": pa.array([chain[0]["text"] for chain in chains], pa.string())})
    [context] = contexts(originals, split="edits", settings=settings, **options)
    if context.recipe.metrics.fine_ppl and not (context.recipe.metrics.fine_model or context.training_rows):
        raise InputError("fine-ppl needs --fine-model, or rows to train one on: see --train-data.")
    for model in metric_models(context).values():
        model.folder()
    for stage in metric_stages(context):
        with progress(stage.name, len(rows), "row") as advance:
            for row, value in zip(rows, column_of(stage, rows, context.cache, advance), strict=True):
                row[stage.name] = value
    if predictor:
        texts = (row["text"] for row in rows if row["text"] is not None)
        views = predict(texts, predictor, settings=settings, cache_dir=options["cache_dir"], device=options["device"])
        for chain in chains:
            for row, following in pairwise([*chain, {}]):
                if view := views.get(row["text"]):
                    first, second = (list(view)[place] for place in ranked(list(view.values())))
                    row |= {"probabilities": view, "predicted_label": first}
                    following["target_label"] = second
    if out:
        write_rows(out, [name for name in (*_ROW_COLUMNS, *COLUMNS) if any(name in row for row in rows)], rows)
