"""What the command line does, as Python functions."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa

from cfdata import pipeline
from cfdata.chain import Chain
from cfdata.context import Context
from cfdata.corpus import Build, Corpus
from cfdata.corpus.writer import check_writable
from cfdata.errors import CfdataError, InputError
from cfdata.models.locate import Model
from cfdata.options import contexts
from cfdata.plan import Plan
from cfdata.roles import VerifierRole
from cfdata.scoring.columns import trained_lm
from cfdata.text.limits import MAX_CHARACTERS
from cfdata.text.spans import Edit


@dataclass(frozen=True)
class Built:
    """The corpus after a call of `build`, and the builds that the call made: one, or one per cell of a matrix."""

    corpus: Corpus
    builds: list[Build]

    def chains(self) -> Any:
        """The first build as a `datasets.Dataset`, a row per chain and step."""
        return self.corpus.load(self.builds[0].config, self.builds[0].split)


@dataclass(frozen=True)
class Explanation:
    """One counterfactual. `text` and `probabilities` are None unless `status` is `flipped`."""

    original: str
    original_probabilities: dict[str, float]
    status: str
    text: str | None
    edits: list[Edit]
    target_label: str
    probabilities: dict[str, float] | None


def build(
    source: Any,
    *,
    out: str | Path = "corpus",
    workers: int = 1,
    ray: str | None = None,
    **options: Any,
) -> Built:
    """Build counterfactual chains and add them to the corpus at `out`.

    :param source: A builder's name, a recipe (file or mapping), a Hub id, a data file or folder, a `Dataset` or a
        `DatasetDict`.
    :param workers: Processes that each hold the models.
    :param ray: The address of a Ray cluster to work on.
    :param options: See `cfdata.options.contexts`.
    :raises InputError: If the call or the input is wrong.
    :raises CfdataError: If the build fails. What was in `out` stays whole.
    """
    jobs, out = contexts(source, **options), Path(out).expanduser()
    check_writable(out)
    builds = [pipeline.build_into(Plan(context), out, _executor(workers, ray)) for context in jobs]
    return Built(Corpus.open(out), builds)


def build_part(source: Any, *, index: int, of: int, workers: int = 1, ray: str | None = None, **options: Any) -> None:
    """Compute part `index`, counted from 0, of `of` parts into the cache. A later `build` assembles the corpus."""
    if not 0 <= index < of:
        raise InputError(f"--shard takes I/N with I from 0 to N - 1, not {index}/{of}.")
    for context in contexts(source, **options):
        pipeline.fill_cache(Plan(context), _executor(workers, ray), index=index, of=of)


def explain(text: str, **options: Any) -> Explanation:
    """Find one counterfactual of `text`. Nothing is verified, and no text is stored.

    :param options: As for `build`.
    :raises InputError: If the text is empty or too long.
    """
    # For one text, converting a model to int8 takes longer than it saves.
    options = {"precision": "fp32", **options, "split": "explain"}
    [context] = contexts(pa.table({"text": [text]}), **options)
    chain = Chain(context)
    [original] = chain.original.function([{"text": text}])
    if original["status"] in ("empty", "too_long"):
        raise InputError(f"Give a text of 1 to {MAX_CHARACTERS:,} characters.")
    [row] = chain.step.function([original]) if original["status"] == "original" else [original]
    if row["status"] == "error":
        raise CfdataError("The text could not be edited. --debug shows where it failed.")
    names, flipped = context.labels.names, row["status"] == "flipped"
    return Explanation(
        original=text,
        original_probabilities=dict(zip(names, original["probabilities"], strict=True)),
        status=row["status"],
        text=row.get("text"),
        edits=[Edit(edit["start"], edit["end"], edit["after"]) for edit in row.get("edits") or []],
        target_label=names[row["target"]],
        probabilities=dict(zip(names, row["probabilities"], strict=True)) if flipped else None,
    )


def train(kind: str, source: Any, *, out: str | Path | None = None, **options: Any) -> Path:
    """Run one training stage of a build, and return the model's folder: `out` if given, else the one in the cache.

    :param kind: `predictor`, `verifier`, `lm`, or an editor that is trained.
    :param options: As for `build`.
    :raises InputError: If there is nothing of that kind to train, or `out` holds files.
    """
    target = Path(out).expanduser() if out else None
    if target and target.exists() and (target.is_file() or any(target.iterdir())):
        raise InputError(f"{out} is not empty. Give --out a new folder.")
    context = next(contexts(source, **options if kind in _STAGES else {**options, "editor": kind}))
    model = _STAGES[kind](context) if kind in _STAGES else context.recipe.editor.resolved(context).trained(context)
    if not model:
        raise InputError(f"The editor {kind} has nothing to train. It may need training rows: see --train-data.")
    return Path(shutil.copytree(model.folder(), target, dirs_exist_ok=True)) if target else model.folder()


def _executor(workers: int, ray: str | None) -> pipeline.Executor:
    if workers == 1 and not ray:
        return pipeline.run_here
    from cfdata.workers import remote_executor

    return remote_executor(workers=workers, ray=ray)


_STAGES: dict[str, Callable[[Context], Model]] = {
    "predictor": lambda context: context.predictor_role.trained(),
    "lm": trained_lm,
    "verifier": lambda context: VerifierRole(context, context.recipe.verifier).trained(),
}
