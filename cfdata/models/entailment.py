"""Classification by an entailment model, for any set of named classes."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from scipy.special import softmax
from transformers import AutoModelForSequenceClassification

from cfdata.models.runtime import Runtime, window

# The probability of entailment that settles a text without a look at the other claims.
_SETTLED = 0.95


class ZeroShot:
    """Asks how strongly a text entails each class's claim.

    :param entails: The model's output for entailment.
    """

    def __init__(self, folder: Path, runtime: Runtime, claims: Sequence[str], entails: int) -> None:
        self.runtime, self.claims, self.entails = runtime, list(claims), entails
        self.tokenizer = runtime.tokenizer(folder)
        self.model = runtime.load(AutoModelForSequenceClassification, folder)

    def __call__(self, texts: Sequence[str], guesses: Sequence[int] = ()) -> np.ndarray:
        """Probabilities over the claims, a row per text.

        :param guesses: Only for claims that exclude each other: the one to try first on each text.
        """
        known, classes = self._logits(texts, list(enumerate(guesses))), range(len(self.claims))
        views = {}
        for (text, guess), logits in known.items():
            if (share := softmax(logits)[self.entails]) >= _SETTLED:
                views[text] = np.where(np.equal(classes, guess), share, (1 - share) / (len(classes) - 1))
        rest = [text for text in range(len(texts)) if text not in views]
        known |= self._logits(
            texts, [(text, claim) for text in rest for claim in classes if (text, claim) not in known]
        )
        views |= {text: softmax([known[text, claim][self.entails] for claim in classes]) for text in rest}
        return np.array([views[text] for text in range(len(texts))])

    @torch.inference_mode()
    def _logits(self, texts: Sequence[str], pairs: list[tuple[int, int]]) -> dict[tuple[int, int], list[float]]:
        if not pairs:
            return {}
        premises, claims = [texts[text] for text, _ in pairs], [self.claims[claim] for _, claim in pairs]
        limit = window(self.model, self.tokenizer)
        encoded = self.tokenizer(premises, claims, truncation="only_first", max_length=limit)

        def run(batch: list[int]) -> list[list[float]]:
            inputs = self.runtime.pad([encoded["input_ids"][index] for index in batch], self.tokenizer.pad_token_id)
            if segments := encoded.get("token_type_ids"):
                inputs["token_type_ids"] = self.runtime.pad([segments[index] for index in batch], 0)["input_ids"]
            return list(self.model(**inputs).logits.tolist())

        return dict(zip(pairs, self.runtime.in_batches([len(ids) for ids in encoded["input_ids"]], run), strict=True))
