"""The classifiers that an augmentation experiment trains."""

import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cfdata.augment.rows import Labelled
from cfdata.corpus.public import last_part
from cfdata.errors import InputError
from cfdata.models.locate import locate

LINEAR = "linear"
_EPOCHS = 3


class Learner(NamedTuple):
    """`guess` trains on rows with a seed and gives a class for each text. `seeded` says whether the seed matters."""

    name: str
    guess: Callable[[Sequence[Labelled], int, Sequence[str]], np.ndarray]
    seeded: bool


def learner_for(model: str, classes: Sequence[str], device: str = "auto") -> Learner:
    """The linear model, or a transformer that is fine-tuned from a Hub id or folder."""
    if model == LINEAR:
        return Learner("a linear model (TF-IDF, logistic regression)", _linear, seeded=False)
    base = locate(model)

    from cfdata.models.classifier import Classifier
    from cfdata.models.runtime import Runtime
    from cfdata.training.classifier import train_classifier

    runtime = Runtime(device, "auto")

    def guess(rows: Sequence[Labelled], seed: int, texts: Sequence[str]) -> np.ndarray:
        shuffled = [rows[index] for index in np.random.default_rng(seed).permutation(len(rows))]
        with tempfile.TemporaryDirectory() as scratch:
            train_classifier(
                Path(scratch),
                base=base.folder(),
                rows=shuffled,
                classes=classes,
                examples=_EPOCHS * len(rows),
                runtime=runtime,
                seed=seed,
                role="model",
            )
            return Classifier(Path(scratch), runtime)(texts).argmax(1)

    return Learner(last_part(model) if base.origin == "folder" else model, guess, seeded=True)


def _linear(rows: Sequence[Labelled], seed: int, texts: Sequence[str]) -> np.ndarray:
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression

    words = TfidfVectorizer(sublinear_tf=True)
    try:
        features = words.fit_transform([text for text, _ in rows])
    except ValueError as error:
        raise InputError("The training texts hold no words of two or more letters.") from error
    model = LogisticRegression(C=10, max_iter=1000).fit(features, [label for _, label in rows])
    return np.asarray(model.predict(words.transform(texts)))
