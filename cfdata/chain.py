"""The stages that make a chain: reading the original, and one edit."""

import time
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa

from cfdata.cache import Row, Stage, fingerprint
from cfdata.context import Context
from cfdata.corpus.schema import EDITS
from cfdata.editors import Editor, Outcome, Task
from cfdata.faults import each_or_alone
from cfdata.models.predictor import wins
from cfdata.text import parser
from cfdata.text.limits import text_fault
from cfdata.text.spans import Edit, apply_edits
from cfdata.text.words import distance

_VERSION = 1
_RETRIES = 4
_SCHEMA = pa.schema(
    {
        "text": pa.string(),
        "status": pa.string(),
        "edits": EDITS,
        "target": pa.int32(),
        "probabilities": pa.list_(pa.float64()),
        "distance": pa.int32(),
        "queries": pa.int32(),
        "seconds": pa.float64(),
    }
)


class Chain:
    """The stages `original` and `step` for one recipe. A step is a function of the text, not of its number."""

    def __init__(self, context: Context) -> None:
        self.context, recipe = context, context.recipe
        self.settings = recipe.editor.resolved(context)
        self.models = self.settings.models(context)
        step = [
            [_VERSION, self.settings.version, parser.VERSION, context.predictor_key],
            [recipe.seed, recipe.pos, recipe.keep_entities, self.settings.model_dump(mode="json")],
            {role: model.revision for role, model in self.models.items()},
        ]
        self.original = Stage("original", [_VERSION, context.predictor_key], ("text",), _SCHEMA, self._read_originals)
        self.step = Stage("step", step, ("text", "probabilities"), _SCHEMA, self._edit)

    @cached_property
    def editor(self) -> Editor:
        """The loaded editor."""
        context = self.context
        if self.settings.needs_fp32 and context.recipe.precision == "auto" and context.predictor.classifier:
            context.predictor.classifier.stay_exact()
        return self.settings.load(context)

    def _read_originals(self, rows: list[Row]) -> list[Row]:
        texts = [row["text"] for row in rows if not text_fault(row["text"])]
        self.context.predictor.start_over({})
        views = dict(zip(texts, each_or_alone(self.context.predictor.exact, texts), strict=True))
        return [
            {"status": text_fault(text) or "error"}
            if (view := views.get(text)) is None
            else {"text": text, "status": "original", "probabilities": view.tolist()}
            for text in (row["text"] for row in rows)
        ]

    def _edit(self, rows: list[Row]) -> list[Row]:
        # Loading comes first: a failure there is the job's and not a row's, and its time is not editing time.
        editor, _ = self.editor, parser.parser()
        self.context.predictor.start_over({row["text"]: np.array(row["probabilities"]) for row in rows})
        started = time.perf_counter()
        results = each_or_alone(lambda batch: self._edit_together(editor, batch), rows)
        seconds = (time.perf_counter() - started) / len(rows)
        return [{**(result or {"status": "error"}), "seconds": seconds} for result in results]

    def tasks(self, rows: Sequence[Row]) -> list[Task]:
        """What the editor is given for rows of `text` and `probabilities`."""
        recipe = self.context.recipe
        return [
            Task(
                text=row["text"],
                doc=doc,
                editable=parser.editable_words(doc, pos=recipe.pos, keep_entities=recipe.keep_entities),
                probabilities=np.array(row["probabilities"]),
                target=int(np.argsort(-np.array(row["probabilities"]), kind="stable")[1]),
                seed=int(fingerprint(recipe.seed, row["text"])[:8], 16),
                max_queries=self.settings.max_queries,
            )
            for row, doc in zip(rows, parser.parser().pipe(row["text"] for row in rows), strict=True)
        ]

    def _edit_together(self, editor: Editor, rows: list[Row]) -> list[Row]:
        return self._settle(editor, self.tasks(rows), _RETRIES)

    def _settle(self, editor: Editor, tasks: list[Task], retries: int) -> list[Row]:
        """A search that reduced precision misled runs again, now that the predictor knows that text in fp32."""
        workable = [task for task in tasks if any(task.editable)]
        outcomes = dict(zip(workable, editor.edit(workable) if workable else [], strict=True))
        results = [_result(task, outcomes.get(task, "no_candidates")) for task in tasks]
        claimed = [place for place, result in enumerate(results) if result["status"] == "flipped"]
        texts, predictor = [results[place]["text"] for place in claimed], self.context.predictor
        for place, seen, view in zip(claimed, predictor(texts), predictor.exact(texts), strict=True):
            task = tasks[place]
            if wins(view, task.target):
                results[place]["probabilities"] = view.tolist()
            elif retries and wins(seen, task.target):
                [results[place]] = self._settle(editor, [task], retries - 1)
            else:
                results[place] = _result(task, "no_flip")
        return results


def _result(task: Task, outcome: Outcome) -> Row:
    """Hold an editor to its contract. A flip is still only claimed here."""
    result = {"target": task.target, "queries": len(task.queried)}
    if isinstance(outcome, str):
        return {**result, "status": outcome}
    edits = sorted(edit for edit in map(Edit._make, outcome) if task.text[edit.start : edit.end] != edit.after)
    if not all(task.allows(edit) for edit in edits):
        raise ValueError("the editor changed a word that was not editable")
    text = apply_edits(task.text, edits)
    words = distance(task.text, text)
    if not words or text_fault(text):
        return {**result, "status": "no_flip"}
    spans = [{**edit._asdict(), "before": task.text[edit.start : edit.end]} for edit in edits]
    return {**result, "status": "flipped", "text": text, "edits": spans, "distance": words}
