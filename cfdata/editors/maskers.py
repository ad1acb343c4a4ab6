"""Which words to change first."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

import numpy as np

from cfdata.editors.base import Task
from cfdata.editors.search import Search, ask, query
from cfdata.models.predictor import Predictor

if TYPE_CHECKING:
    from cfdata.context import Context

Masker = Literal["gradient", "integrated-gradients", "attention", "deletion", "random"]


def default_masker(context: "Context") -> Masker:
    """Gradients, unless the predictor is a black box."""
    return "deletion" if "predictor" in context.functions else "gradient"


def rank_spans(
    masker: Masker, predictor: Predictor, task: Task, text: str, spans: Sequence[tuple[int, int]]
) -> Search[list[int]]:
    """Order the indices of `spans`, sorted ranges of `text`, by how much they hold up the task's source class."""
    if masker == "random":
        weights = np.random.default_rng(task.seed).random(len(spans))
    elif masker == "deletion":
        shortened = [text[:start] + text[end:] for start, end in spans]
        weights = -(yield from query(predictor, task, shortened))[:, task.source]
    else:
        [tokens] = yield from ask(predictor.attributions, [(text, task.source, masker)])
        weights = pool(tokens, spans)
    return [int(index) for index in np.argsort(-weights, kind="stable")]


def pool(tokens: Sequence[tuple[int, int, float]], spans: Sequence[tuple[int, int]]) -> np.ndarray:
    """Give each span the weight of its heaviest token. Spans past the model's window get none."""
    starts, ends = [token[0] for token in tokens], [token[1] for token in tokens]
    covered = (tokens[bisect_right(ends, start) : bisect_left(starts, end)] for start, end in spans)
    return np.array([max((token[2] for token in inside), default=0.0) for inside in covered])
