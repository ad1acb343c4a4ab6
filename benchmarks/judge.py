"""The independent judge of the quality benchmarks. Nothing in cfdata's search, training or verification uses it."""

from collections.abc import Sequence

import torch
from transformers import AutoModelForSeq2SeqLM

from cfdata.models.locate import locate
from cfdata.models.runtime import Runtime

MODEL = "google/flan-t5-base"
QUESTION = "Is this review positive or negative?"


class Judge:
    """Compares the first-token logits of `positive` and `negative`. It reads a text whole, however long."""

    def __init__(self, runtime: Runtime) -> None:
        folder = locate(MODEL).folder()
        self.runtime, self.tokenizer = runtime, runtime.tokenizer(folder)
        self.model = runtime.load(AutoModelForSeq2SeqLM, folder, exact=True)
        self.answers = [self.tokenizer(word)["input_ids"][0] for word in ("negative", "positive")]

    @torch.inference_mode()
    def __call__(self, texts: Sequence[str]) -> list[float]:
        """For each text, the log-odds of positive."""
        ids = self.tokenizer([f"{text}\n{QUESTION}" for text in texts])["input_ids"]

        def run(batch: list[int]) -> list[float]:
            start = torch.full((len(batch), 1), self.model.config.decoder_start_token_id, device=self.runtime.device)
            logits = self.model(**self.runtime.pad([ids[index] for index in batch], 0), decoder_input_ids=start).logits
            return list((logits[:, 0, self.answers[1]] - logits[:, 0, self.answers[0]]).tolist())

        return self.runtime.in_batches([len(row) for row in ids], run)
