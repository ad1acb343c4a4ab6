"""Fine-tuning a causal language model on a source's texts."""

from collections.abc import Sequence
from pathlib import Path

import torch
from transformers import AutoModelForCausalLM

from cfdata.models.causal import check_causal, start_token
from cfdata.models.runtime import Runtime, window
from cfdata.training.loop import fit, length_batches

_MAX_TOKENS = 256


def train_lm(out: Path, *, base: Path, texts: Sequence[str], runtime: Runtime, seed: int) -> None:
    """One pass over the start of each text, as `CausalLM` will read it: after a start token and with no end token.

    :raises InputError: If `base` is not a causal language model.
    """
    check_causal(base)
    tokenizer, model = runtime.tokenizer(base), runtime.load(AutoModelForCausalLM, base, exact=True)
    length = min(_MAX_TOKENS, window(model, tokenizer)) - 1
    encoded = tokenizer(list(texts), add_special_tokens=False, truncation=True, max_length=length)["input_ids"]
    rows = [[start_token(tokenizer), *ids] for ids in encoded if ids]

    def loss(batch: list[list[int]]) -> torch.Tensor:
        inputs = runtime.pad(batch, 0)
        labels = inputs["input_ids"].masked_fill(inputs["attention_mask"] == 0, -100)
        return model(**inputs, labels=labels, use_cache=False).loss

    batches = length_batches(rows, len, size=4 if len(rows) < 2000 else 16, seed=seed)
    fit(model, batches, loss, runtime=runtime, learning_rate=1e-4, seed=seed, title="Training the language model")
    model.save_pretrained(out)
    tokenizer.save_pretrained(out)
