"""One recipe as stages over shards. `Plan.run_shard` is the function that every way of running a build calls."""

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from cfdata.cache import Row, Stage
from cfdata.chain import Chain
from cfdata.context import Context
from cfdata.corpus.schema import chain_schema
from cfdata.models.locate import Model
from cfdata.recipe import Recipe
from cfdata.roles import UNVERSIONED
from cfdata.scoring.columns import metric_models, metric_stages
from cfdata.sources import Example
from cfdata.verify import Verifier

Mapper = Callable[[Stage, list[Row]], list[Row]]

# Rows per shard, up to a place in the sample. Shards never move, so a larger sample reuses those of a smaller one;
# they start small so that little is lost to an interruption, and grow so that a large build has few files.
_SHARD_SIZES = ((200, 10), (1000, 20), (10_000, 100), (float("inf"), 500))


class ShardResult(NamedTuple):
    """A shard's rows in the corpus's schema, and the time that editing them took when it was done."""

    table: pa.Table
    edit_seconds: float


class Plan:
    """Works out every cache key and loads nothing."""

    def __init__(self, context: Context) -> None:
        self.context, self.recipe = context, context.recipe
        self.chain = Chain(context)
        self.verifier = Verifier(context) if self.recipe.verifier.enabled else None
        self.metrics = metric_stages(context)
        self.schema = chain_schema(context.labels.names, [field for stage in self.metrics for field in stage.schema])

    @cached_property
    def stages(self) -> dict[str, Stage]:
        """Every stage by name."""
        stages = [self.chain.original, self.chain.step, self.verifier and self.verifier.stage, *self.metrics]
        return {stage.name: stage for stage in stages if stage}

    @cached_property
    def models(self) -> dict[str, Model]:
        """Every model by role."""
        verifier = self.verifier and self.verifier.role.model
        models = {"predictor": self.context.predictor_role.model, **self.chain.models, "verifier": verifier}
        return {role: model for role, model in (models | metric_models(self.context)).items() if model}

    def resolved_recipe(self) -> Recipe:
        """The recipe with its defaults chosen and its revisions pinned, which rebuilds the same corpus."""
        context, recipe = self.context, self.recipe
        pins = {name: model.revision for name, model in sorted(context.located.items()) if model.origin == "hub"}
        changes = {"editor": self.chain.settings, "metrics": recipe.metrics.resolved(context), "revisions": pins}
        if hub := context.source.hub:
            changes["source"] = recipe.source.model_copy(update={"revision": hub.revision, "license": hub.license})
        for role in [context.predictor_role, *([self.verifier.role] if self.verifier else [])]:
            name = role.model.name if role.model and role.model.origin != "trained" else None
            version = (role.settings.version or UNVERSIONED) if role.function else None
            changes[role.name] = role.settings.model_copy(update={"model": name, "version": version})
        return recipe.model_copy(update=changes)

    def shards(self) -> Iterator[list[Example]]:
        """The sample, cut into shards."""
        sample, done = self.context.source.sample(self.recipe.limit, self.recipe.seed), 0
        while shard := list(islice(sample, next(size for end, size in _SHARD_SIZES if done < end))):
            done += len(shard)
            yield shard

    def run_shard(self, shard: list[Example], apply: Mapper, advance: Callable[[int], object]) -> ShardResult:
        """Make the chains of one shard.

        :param apply: Runs a stage on rows.
        :param advance: Called with the number of chains after each step.
        """
        originals = apply(self.chain.original, [{"text": example.text} for example in shard])
        for row, example in zip(originals, shard, strict=True):
            # A refused input is kept in `parent_text`, so that nothing is lost.
            row.update(gold=example.label, parent_text=example.text if row["text"] is None else None)
        self._measure(originals, apply)
        chains = [[row] for row in originals]
        edited: dict[str, Row] = {}
        for _ in range(self.recipe.steps):
            living = [chain for chain in chains if chain[-1]["text"] is not None]
            # An edit depends on its text alone, so a chain that returns to a text repeats itself for free.
            new = {chain[-1]["text"]: chain[-1] for chain in living if chain[-1]["text"] not in edited}
            results = apply(self.chain.step, list(new.values()))
            for text, row in zip(new, results, strict=True):
                edited[text] = row
                row["parent_text"] = text
            self._measure(results, apply)
            for chain in living:
                chain.append(edited[chain[-1]["text"]])
            advance(len(shard))
        rows = [
            self._corpus_row(example, step, row, chain[0])
            for example, chain in zip(shard, chains, strict=True)
            for step, row in enumerate(chain)
        ]
        return ShardResult(pa.Table.from_pylist(rows, self.schema), sum(row["seconds"] for row in edited.values()))

    def _measure(self, rows: list[Row], apply: Mapper) -> None:
        """Add the verifier's view and the metrics to the rows that have a text."""
        rows = [row for row in rows if row["text"] is not None]
        for stage in [self.verifier.stage, *self.metrics] if self.verifier else self.metrics:
            for row, columns in zip(rows, apply(stage, rows), strict=True):
                row.update({name: value for name, value in columns.items() if name != "status"})

    def _corpus_row(self, example: Example, step: int, row: Row, original: Row) -> Row:
        names, view = self.context.labels.names, row["probabilities"]
        label = None
        if view is not None:
            label = self.verifier.label(row, original) if self.verifier else row.get("gold")
        classes = {
            "source_label": example.label,
            "predicted_label": view and int(np.argmax(view)),
            "target_label": row["target"],
            "label": label,
            "verifier_label": row.get("verdict") and int(np.argmax(row["verdict"])),
        }
        return {
            **row,
            **{column: names[number] if number in range(len(names)) else None for column, number in classes.items()},
            "chain_id": f"{self.recipe.source.split}-{example.position}",
            "step": step,
            "edits": row["edits"] or [],
            "probabilities": view and dict(zip(names, view, strict=True)),
            "verifier_confidence": row.get("verdict") and max(row["verdict"]),
        }
