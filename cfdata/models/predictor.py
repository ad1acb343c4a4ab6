"""The classifier under study, as editors see it."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from cfdata.errors import InputError

if TYPE_CHECKING:
    from cfdata.models.classifier import Classifier, TokenScores

PredictFunction = Callable[[list[str]], Any]

# A lead this small could vanish with another batch size or processor.
_LEAD = 1e-4
_MEMO_CHARACTERS = 5_000_000


def wins(probabilities: np.ndarray, target: int) -> bool:
    """Whether `target` is the most probable class by more than rounding."""
    return bool(probabilities[target] > np.delete(probabilities, target).max() + _LEAD)


def margin(probabilities: np.ndarray, target: int) -> np.ndarray:
    """Log-odds of `target` against its strongest rival, along the last axis."""
    logs = np.log(np.maximum(probabilities, 1e-12))
    return np.asarray(logs[..., target] - np.delete(logs, target, axis=-1).max(-1))


class Predictor:
    """Probabilities in the order of `labels`, each text scored once.

    :param function: Texts to rows of probabilities.
    :param columns: For each label, its column in those rows.
    :param classifier: The model behind `function`, if it is open to gradients.
    """

    def __init__(
        self,
        function: PredictFunction,
        labels: Sequence[str],
        *,
        columns: Sequence[int] | None = None,
        classifier: "Classifier | None" = None,
    ) -> None:
        self.function, self.labels, self.classifier = function, list(labels), classifier
        self._columns = list(columns or range(len(labels)))
        self._memo: dict[str, np.ndarray] = {}

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        """A row of probabilities per text.

        :raises ValueError: If the function returns NaN or infinity.
        :raises InputError: If it returns something other than a distribution over the labels for each text.
        """
        if new := [text for text in dict.fromkeys(texts) if text not in self._memo]:
            self._memo.update(zip(new, self._checked(self.function(new), len(new)), strict=True))
        return np.array([self._memo[text] for text in texts]).reshape(len(texts), len(self.labels))

    def exact(self, texts: Sequence[str]) -> np.ndarray:
        """The probabilities that plain fp32 `transformers` gives. They stand for these texts from then on."""
        if texts and self.classifier and not self.classifier.is_exact:
            self._memo.update(zip(texts, self._checked(self.classifier.exact(texts), len(texts)), strict=True))
        return self(texts)

    def start_over(self, known: Mapping[str, np.ndarray]) -> None:
        """Begin a unit of work from the probabilities that it was handed.

        A model's last digits depend on the batch, so its memo is emptied: a resumed build then matches an unbroken one.
        A function, whose calls may cost money, keeps its memo up to a fixed size.
        """
        if self.classifier or sum(map(len, self._memo)) > _MEMO_CHARACTERS:
            self._memo = {}
        self._memo.update(known)

    def characters_read(self, text: str) -> int:
        """Where the predictor stops reading. A black box is taken to read everything."""
        return self.classifier.characters_read(text) if self.classifier else len(text)

    def attributions(self, requests: Sequence[tuple[str, int, str]]) -> "list[TokenScores]":
        """Token weights for each (text, class, method); all requests name the same method.

        :raises InputError: If the predictor is a black box.
        """
        texts, classes, methods = zip(*requests, strict=True)
        if self.classifier is None:
            raise InputError(f"The {methods[0]} masker needs a transformers model. Set editor.masker=deletion.")
        return self.classifier.attributions(texts, [self._columns[index] for index in classes], methods[0])

    def _checked(self, output: Any, count: int) -> np.ndarray:
        rows = as_array(output)
        if rows.shape != (count, len(self.labels)):
            raise InputError(
                f"For {count} texts the predictor returned shape {rows.shape}, not one row of "
                f"{len(self.labels)} probabilities ({', '.join(self.labels)}) per text."
            )
        if not np.isfinite(rows).all():
            raise ValueError("the predictor returned NaN or infinity")
        if rows.min() < 0 or np.abs(rows.sum(1) - 1).max() > 0.02:
            raise InputError("The predictor must return probabilities that sum to 1. Apply a softmax to logits.")
        return rows[:, self._columns]


def as_array(output: Any) -> np.ndarray:
    """A predictor's output, be it lists, an array or a tensor, as floats."""
    try:
        return np.array(output.tolist() if hasattr(output, "tolist") else output, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError("The predictor must return one row of probabilities, as numbers, per text.") from error
