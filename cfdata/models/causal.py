"""A causal language model: how probable texts are."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from transformers import AutoModelForCausalLM

from cfdata.errors import InputError
from cfdata.models.runtime import Runtime, window

_TEXTS_AT_ONCE = 512
_MAX_WINDOW = 1024


class _Window(NamedTuple):
    """Tokens of one text that are read together. Only the last `scored` count; the rest are context."""

    text: int
    ids: list[int]
    scored: int


class CausalLM:
    """Scores every token of a text after a start token. A long text is read in windows that overlap by half.

    :raises InputError: If the folder holds no causal language model.
    """

    def __init__(self, folder: Path, runtime: Runtime) -> None:
        self.runtime = runtime
        self.tokenizer = runtime.tokenizer(folder)
        self.model = runtime.load(AutoModelForCausalLM, folder)
        self.window = min(_MAX_WINDOW, window(self.model, self.tokenizer))
        self.start = self.tokenizer.eos_token_id if self.tokenizer.bos_token_id is None else self.tokenizer.bos_token_id
        if self.start is None:
            raise InputError(f"{folder} is not a causal language model.")

    def log_likelihoods(self, texts: Sequence[str]) -> np.ndarray:
        """Each text's summed log-probability, in nats; 0 for an empty text."""
        return self._score(texts)[0]

    def perplexities(self, texts: Sequence[str]) -> np.ndarray:
        """The exponential of each text's mean loss per token; NaN for an empty text."""
        sums, counts = self._score(texts)
        return np.exp(-sums / np.where(counts, counts, np.nan))

    def _score(self, texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        sums, counts = np.zeros(len(texts)), np.zeros(len(texts))
        for first in range(0, len(texts), _TEXTS_AT_ONCE):
            ids = self.tokenizer(list(texts[first : first + _TEXTS_AT_ONCE]), add_special_tokens=False)["input_ids"]
            windows = [part for text, row in enumerate(ids, first) for part in self._windows(text, [self.start, *row])]
            for part, value in zip(windows, self._read(windows), strict=True):
                sums[part.text] += value
                counts[part.text] += part.scored
        return sums, counts

    def _windows(self, text: int, ids: list[int]) -> Iterator[_Window]:
        done = 1
        while done < len(ids):
            start = 0 if done == 1 else done - self.window // 2
            end = min(len(ids), start + self.window)
            yield _Window(text, ids[start:end], end - done)
            done = end

    @torch.inference_mode()
    def _read(self, windows: list[_Window]) -> list[float]:
        def run(batch: list[int]) -> list[float]:
            ids = self.runtime.pad([windows[index].ids for index in batch], 0)["input_ids"]
            logits = self.model(input_ids=ids[:, :-1], use_cache=False).logits
            sums = []
            for row, index in enumerate(batch):
                end = len(windows[index].ids)
                start = end - windows[index].scored
                loss = torch.nn.functional.cross_entropy(
                    logits[row, start - 1 : end - 1].float(), ids[row, start:end], reduction="sum"
                )
                sums.append(-float(loss))
            return sums

        return self.runtime.in_batches([len(part.ids) for part in windows], run, scale=0.5)
