"""Classification by an entailment model, for any set of named classes."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModelForSequenceClassification

from cfdata.models.runtime import Runtime, window


class ZeroShot:
    """Asks how strongly a text entails each class's claim.

    :param entails: The model's output for entailment.
    """

    def __init__(self, folder: Path, runtime: Runtime, claims: Sequence[str], entails: int) -> None:
        self.runtime, self.claims, self.entails = runtime, list(claims), entails
        self.tokenizer = runtime.tokenizer(folder)
        self.model = runtime.load(AutoModelForSequenceClassification, folder)

    @torch.inference_mode()
    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        """Probabilities over the claims, a row per text."""
        premises = [text for text in texts for _ in self.claims]
        limit = window(self.model, self.tokenizer)
        encoded = self.tokenizer(premises, self.claims * len(texts), truncation="only_first", max_length=limit)

        def run(batch: list[int]) -> list[float]:
            inputs = self.runtime.pad([encoded["input_ids"][index] for index in batch], self.tokenizer.pad_token_id)
            if segments := encoded.get("token_type_ids"):
                inputs["token_type_ids"] = self.runtime.pad([segments[index] for index in batch], 0)["input_ids"]
            return list(self.model(**inputs).logits[:, self.entails].tolist())

        logits = self.runtime.in_batches([len(ids) for ids in encoded["input_ids"]], run)
        return torch.tensor(logits, dtype=torch.float64).reshape(len(texts), -1).softmax(-1).numpy()
