"""A third-party package as cfdata meets it: an editor behind an entry point, and two classifiers with no model."""

import re

import numpy as np

from cfdata.editors import EditorSettings
from cfdata.editors.search import SearchEditor, query
from cfdata.text.spans import Edit, apply_edits

LABELS = ["negative", "positive"]
OPPOSITES = {"good": "bad", "great": "awful", "loved": "hated", "fine": "poor"}
SWAPS = OPPOSITES | {bad: good for good, bad in OPPOSITES.items()}


def keywords(texts):
    """Positive and negative words, counted. A tie leans to negative."""
    found = [re.findall(r"\w+", text.lower()) for text in texts]
    leads = np.array([sum((word in OPPOSITES) - (word in OPPOSITES.values()) for word in words) for words in found])
    positive = 1 / (1 + np.exp(0.5 - 3 * leads.clip(-9, 9)))
    return np.stack([1 - positive, positive], axis=1)


def second_opinion(texts):
    return keywords(texts)


class Toy(SearchEditor):
    """Swaps every known word for its opposite."""

    def __init__(self, predictor):
        self.predictor = predictor

    def search(self, task):
        words = (token for token in task.doc if task.editable[token.i] and token.lower_ in SWAPS)
        edits = [Edit(token.idx, token.idx + len(token), SWAPS[token.lower_]) for token in words]
        if not edits:
            return "no_candidates"
        [view] = yield from query(self.predictor, task, [apply_edits(task.text, edits)])
        return edits if view.argmax() == task.target else "no_flip"


class ToySettings(EditorSettings):
    flavour: str = "plain"

    def load(self, context):
        return Toy(context.predictor)
