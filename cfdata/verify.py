"""The verifier's stage, and the rule that turns its view into a label fit to train on."""

from functools import cached_property

import numpy as np
import pyarrow as pa

from cfdata.cache import Row, Stage
from cfdata.context import Context
from cfdata.errors import InputError
from cfdata.faults import each_or_alone
from cfdata.models.predictor import Predictor
from cfdata.roles import VerifierRole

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
        read = self.settings.model_dump(include={"labels", "hypothesis", "descriptions"})
        settings = [_VERSION, self.role.key, read, context.labels.names, context.recipe.precision]
        self.stage = Stage("verify", settings, ("text",), _SCHEMA, self._verdicts)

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
    def _model(self) -> Predictor:
        return self.role.predictor()

    def _verdicts(self, rows: list[Row]) -> list[Row]:
        self._model.start_over({})
        views = each_or_alone(self._model, [row["text"] for row in rows])
        return [{"status": "error"} if view is None else {"verdict": view.tolist()} for view in views]
