"""The verifier's stage, and the rule that turns its view into a label fit to train on."""

from functools import cached_property

import numpy as np
import pyarrow as pa

from cfdata.cache import Row, Stage
from cfdata.context import Context
from cfdata.errors import InputError
from cfdata.faults import each_or_alone
from cfdata.roles import Reader, VerifierRole

_VERSION = 1
_SCHEMA = pa.schema({"verdict": pa.list_(pa.float64()), "status": pa.string()})


class Verifier:
    """The stage stores probabilities, so another threshold costs no model call."""

    def __init__(self, context: Context) -> None:
        self.settings, self.keeps_label = context.recipe.verifier, context.recipe.editor.keeps_label
        self.role = VerifierRole(context, self.settings)
        predictor = context.predictor_role
        if self.role.function is predictor.function and (self.role.function or self.role.key == predictor.key):
            raise InputError("The verifier must be another model than the predictor, or it verifies nothing.")
        read = self.settings.model_dump(include={"labels", "hypothesis", "descriptions", "exclusive"})
        settings = [_VERSION, self.role.key, read, context.labels.names, context.recipe.precision]
        self.stage = Stage("verify", settings, ("text", "probabilities"), _SCHEMA, self._verdicts)

    def label(self, row: Row, original: Row) -> int | None:
        """The class that `row` may be trained on, if any. The original has `gold`, and both a `verdict` or None."""
        gold = original["gold"]
        if row is original:
            return gold if gold is not None else self._confirmed(row, int(np.argmax(row["probabilities"])))
        if self.keeps_label:
            return self._confirmed(row, self.label(original, original))
        # A verifier that wrongly gave the original this class would agree with any edit of it.
        fooled = gold not in (None, row["target"]) and np.argmax(original["verdict"] or [0]) == row["target"]
        return None if fooled else self._confirmed(row, row["target"])

    def _confirmed(self, row: Row, claim: int | None) -> int | None:
        agrees = claim is not None and row["verdict"] and np.argmax(row["verdict"]) == claim
        return claim if agrees and row["verdict"][claim] >= self.settings.threshold else None

    @cached_property
    def _reader(self) -> Reader:
        return self.role.reader()

    def _verdicts(self, rows: list[Row]) -> list[Row]:
        read = self._reader

        def views_of(batch: list[Row]) -> np.ndarray:
            return read([row["text"] for row in batch], [int(np.argmax(row["probabilities"])) for row in batch])

        views = each_or_alone(views_of, rows)
        sound = (view if view is not None and np.isfinite(view).all() else None for view in views)
        return [{"status": "error"} if view is None else {"verdict": view.tolist()} for view in sound]
