"""Sentence embeddings."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModel

from cfdata.models.runtime import Runtime, window

_PAIRS_AT_ONCE = 512


class Embedder:
    """The mean of an encoder's token vectors, at unit length. A long text is read whole, a window at a time."""

    def __init__(self, folder: Path, runtime: Runtime) -> None:
        self.runtime = runtime
        self.tokenizer = runtime.tokenizer(folder)
        self.model = runtime.load(AutoModel, folder)
        self.window = window(self.model, self.tokenizer)

    @torch.inference_mode()
    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        """A row per text, so that the product of two rows is their cosine."""
        vectors = np.zeros((len(texts), self.model.config.hidden_size), dtype=np.float32)
        if not len(texts):
            return vectors
        encoded = self.tokenizer(list(texts), truncation=True, max_length=self.window, return_overflowing_tokens=True)
        ids = encoded["input_ids"]

        def run(batch: list[int]) -> np.ndarray:
            inputs = self.runtime.pad([ids[index] for index in batch], self.tokenizer.pad_token_id)
            states = self.model(**inputs).last_hidden_state.float()
            return (states * inputs["attention_mask"][..., None]).sum(1).cpu().numpy()

        np.add.at(vectors, encoded["overflow_to_sample_mapping"], self.runtime.in_batches(list(map(len, ids)), run))
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12)

    def cosines(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """The cosine of each pair of texts; exactly 1 for a text and itself."""
        cosines = []
        for start in range(0, len(pairs), _PAIRS_AT_ONCE):
            batch = pairs[start : start + _PAIRS_AT_ONCE]
            texts = list(dict.fromkeys(text for pair in batch for text in pair))
            vectors = dict(zip(texts, self(texts), strict=True))
            cosines += [1.0 if a == b else min(1.0, float(vectors[a] @ vectors[b])) for a, b in batch]
        return cosines
