"""A predictor's view of texts that were edited elsewhere."""

from collections.abc import Iterable
from typing import Any

import pyarrow as pa

from cfdata.options import contexts
from cfdata.terminal import progress

_TEXTS_AT_ONCE = 256


def predict(texts: Iterable[str], predictor: Any, **options: Any) -> dict[str, dict[str, float]]:
    """For each text, the probability of each class.

    :param predictor: A model's id or folder, or a function from a list of texts to a row of probabilities each.
    :param options: As for `cfdata.build`.
    """
    distinct, views = list(dict.fromkeys(texts)), {}
    if not distinct:
        return {}
    [context] = contexts(pa.table({"text": distinct}), predictor=predictor, **options)
    with progress("Predicting", len(distinct), "text") as advance:
        for start in range(0, len(distinct), _TEXTS_AT_ONCE):
            batch = distinct[start : start + _TEXTS_AT_ONCE]
            context.predictor.start_over({})
            for text, row in zip(batch, context.predictor.exact(batch).tolist(), strict=True):
                views[text] = dict(zip(context.labels.names, row, strict=True))
            advance(len(batch))
    return views
