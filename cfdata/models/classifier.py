"""A Hugging Face sequence classifier: probabilities, and which tokens they rest on."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import AutoModelForSequenceClassification

from cfdata.models.first_token import shortened
from cfdata.models.int8 import can_convert, with_int8_encoder
from cfdata.models.runtime import Runtime, window

# Reduced precision seldom moves a logit by more than this, so a wider lead gets no second look during a search.
_CLOSE_CALL = 1.0
_INTEGRATION_STEPS = 10

TokenScores = list[tuple[int, int, float]]


class Classifier:
    """Reads the start of a text that is longer than its window, as plain `transformers` does with `truncation=True`."""

    def __init__(self, folder: Path, runtime: Runtime) -> None:
        self.folder, self.runtime = folder, runtime
        self.tokenizer = runtime.tokenizer(folder)
        self.model = runtime.load(AutoModelForSequenceClassification, folder)
        self.window = window(self.model, self.tokenizer)
        self.is_exact = runtime.dtype == torch.float32 and not (runtime.int8 and can_convert(self.model.config))

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        """Probabilities, a row per text. Close calls are settled in fp32."""
        probabilities = self._probabilities(self._quick_model, texts)
        if not self.is_exact:
            ranked = np.sort(probabilities, axis=1)
            close = np.flatnonzero(ranked[:, -1] < ranked[:, -2] * np.exp(_CLOSE_CALL))
            if close.size:
                probabilities[close] = self.exact([texts[index] for index in close.tolist()])
        return probabilities

    def exact(self, texts: Sequence[str]) -> np.ndarray:
        """Probabilities computed in fp32."""
        return self._probabilities(self._exact_model, texts)

    def stay_exact(self) -> None:
        """Compute all probabilities in fp32 from now on."""
        self._quick_model, self.is_exact = self._exact_model, True

    def characters_read(self, text: str) -> int:
        """The length of the part of `text` that fits the window."""
        encoded = self.tokenizer(text, truncation=True, max_length=self.window, return_offsets_mapping=True)
        offsets = encoded["offset_mapping"]
        return len(text) if len(offsets) < self.window else int(max(end for _, end in offsets))

    def attributions(self, texts: Sequence[str], classes: Sequence[int], method: str) -> list[TokenScores]:
        """The character range and weight of each token, for one class per text.

        :param method: `gradient`, `integrated-gradients` or `attention`.
        """
        encoded = self.tokenizer(list(texts), truncation=True, max_length=self.window, return_offsets_mapping=True)
        ids = encoded["input_ids"]

        def run(batch: list[int]) -> list[list[float]]:
            inputs = self.runtime.pad([ids[index] for index in batch], self.tokenizer.pad_token_id)
            if method == "attention":
                return list(self._attention(inputs).tolist())
            wanted = torch.tensor([classes[index] for index in batch], device=self.runtime.device)
            return list(self._gradients(inputs, wanted, integrated=method != "gradient").tolist())

        weights = self._batched(ids, run)
        return [
            [(start, end, weight) for (start, end), weight in zip(offsets, row, strict=False) if end > start]
            for offsets, row in zip(encoded["offset_mapping"], weights, strict=True)
        ]

    @cached_property
    def _quick_model(self) -> Any:
        if self.runtime.int8 and can_convert(self.model.config):
            return with_int8_encoder(self.model, self.folder)
        return self._short_model

    @cached_property
    def _short_model(self) -> Any:
        return shortened(self.model)

    @cached_property
    def _exact_model(self) -> Any:
        if self.runtime.dtype == torch.float32:
            return self._short_model
        return shortened(self.runtime.load(AutoModelForSequenceClassification, self.folder, exact=True))

    @cached_property
    def _eager_model(self) -> Any:
        return self.runtime.load(AutoModelForSequenceClassification, self.folder, attn_implementation="eager")

    def _batched(self, ids: list[list[int]], run: Any) -> list[Any]:
        # A decoder with no padding token can't find the end of a padded text, so it reads one text at a time.
        alone = self.model.config.pad_token_id is None
        return self.runtime.in_batches([len(row) for row in ids], run, scale=0 if alone else 1)

    @torch.inference_mode()
    def _probabilities(self, model: Any, texts: Sequence[str]) -> np.ndarray:
        ids = self.tokenizer(list(texts), truncation=True, max_length=self.window)["input_ids"]

        def run(batch: list[int]) -> np.ndarray:
            logits = model(**self.runtime.pad([ids[index] for index in batch], model.config.pad_token_id)).logits
            return logits.cpu().double().softmax(-1).numpy()

        return np.stack(self._batched(ids, run))

    @torch.no_grad()
    def _attention(self, inputs: dict[str, torch.Tensor]) -> torch.Tensor:
        return self._eager_model(**inputs, output_attentions=True).attentions[-1][:, :, 0].float().mean(1)

    @torch.enable_grad()
    def _gradients(self, inputs: dict[str, torch.Tensor], classes: torch.Tensor, *, integrated: bool) -> torch.Tensor:
        embeddings = self.model.get_input_embeddings()(inputs["input_ids"])
        steps = _INTEGRATION_STEPS if integrated else 1
        total = torch.zeros_like(embeddings, dtype=torch.float32)
        for step in range(1, steps + 1):
            point = (embeddings * step / steps).requires_grad_()
            logits = self._short_model(inputs_embeds=point, attention_mask=inputs["attention_mask"]).logits
            total += torch.autograd.grad(logits.gather(1, classes[:, None]).sum(), point)[0]
        return (total * embeddings / steps if integrated else total).abs().sum(-1)
