"""What pivot knows of a task: how strongly each word speaks for each class."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from safetensors.numpy import load_file, save_file

from cfdata.editors.pivot.clauses import Gauge
from cfdata.errors import InputError

FORMAT = 1
NO_GAUGE = Gauge({}, [], 0.0)
_ARRAYS = ("evidence", "relevance", "tags", "asked")

# Each is one bit of `Lexicon.tags`.
TAGS = ("JJ", "JJR", "JJS", "NN", "NNS", "RB", "RBR", "RBS", "VB", "VBD", "VBG", "VBN", "VBP", "VBZ")


def tag_bits(tags: "Sequence[str] | frozenset[str]") -> int:
    """Tags as the bits of `Lexicon.tags`."""
    return sum(1 << bit for bit, tag in enumerate(TAGS) if tag in tags)


@dataclass(frozen=True)
class Lexicon:
    """Learnt from the predictor and the training rows. It starts with the infiller's words, in their order.

    :param evidence: A row per word and a column per class: about 0 for a neutral word, and 1 for a telling one.
    :param relevance: From 0 to 1, whether a word states a label (`dull`) or only goes with it (`war`).
    :param tags: The parts of speech that each word can have.
    :param asked: Whether the predictor was asked about the word; for the rest, evidence is a guess.
    :param anchors: For each class, common words that state it.
    :param ratings: For each class, the evidence that a high rating gives.
    :param scale: The predictor's log-odds for a telling word, which is the unit for all its margins.
    :param substitutes: The words that people put in place of a word, with how often.
    :param stock: For each class, short sentences that state it.
    """

    labels: list[str]
    words: list[str]
    evidence: np.ndarray
    relevance: np.ndarray
    tags: np.ndarray
    asked: np.ndarray
    anchors: list[list[str]]
    ratings: list[float]
    scale: float
    substitutes: dict[str, dict[str, int]]
    gauge: Gauge = NO_GAUGE
    stock: Sequence[list[str]] = ()

    @cached_property
    def index(self) -> dict[str, int]:
        """Each word's row."""
        return {word: row for row, word in enumerate(self.words)}

    @cached_property
    def telling(self) -> dict[str, np.ndarray]:
        """For the words that state any class, how plainly they state each."""
        scores = self.evidence * (0.4 + 0.6 * self.relevance[:, None])
        return {self.words[row]: scores[row] for row in np.flatnonzero(scores.max(1) > 0.1)}

    def save(self, folder: Path) -> None:
        """Write `config.json` and `model.safetensors`."""
        fields = {name: getattr(self, name) for name in self.__dataclass_fields__}
        save_file({name: np.ascontiguousarray(fields.pop(name)) for name in _ARRAYS}, folder / "model.safetensors")
        (folder / "config.json").write_text(json.dumps({"format": FORMAT, **fields}))

    @classmethod
    def load(cls, folder: Path, labels: Sequence[str]) -> Self:
        """Read what `save` wrote.

        :raises InputError: If the folder holds something else, or a lexicon for other labels.
        """
        fields = json.loads((folder / "config.json").read_bytes())
        if fields.pop("format", None) != FORMAT or "anchors" not in fields:
            raise InputError(f"{folder} is not a lexicon that `cfdata train pivot` wrote in format {FORMAT}.")
        if fields["labels"] != list(labels):
            raise InputError(f"The lexicon in {folder} is for the labels {', '.join(fields['labels'])}.")
        return cls(**fields | load_file(folder / "model.safetensors") | {"gauge": Gauge(*fields["gauge"])})
