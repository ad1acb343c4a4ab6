"""A causal language model: how probable texts are."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from transformers import AutoModelForCausalLM

from cfdata.errors import InputError
from cfdata.models.runtime import Runtime, window

_TEXTS_AT_ONCE = 512
_MAX_WINDOW = 1024
_WORDS_AT_ONCE = 2048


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
        is_gpt2 = check_causal(folder) == "gpt2"
        self.tokenizer = runtime.tokenizer(folder)
        self.model = runtime.load(AutoModelForCausalLM, folder, exact=is_gpt2)
        self.window = min(_MAX_WINDOW, window(self.model, self.tokenizer))
        self.start = start_token(self.tokenizer)
        self._log_probabilities = _Gpt2(self.model, runtime) if is_gpt2 else self._from_logits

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
            wanted = torch.zeros_like(ids, dtype=torch.bool)
            for row, index in enumerate(batch):
                end = len(windows[index].ids)
                wanted[row, end - windows[index].scored : end] = True
            # Padding is on the right, where causal attention never looks, so no mask is needed.
            values = self._log_probabilities(ids[:, :-1], wanted[:, 1:], ids[wanted]).cpu().double()
            return [float(part.sum()) for part in values.split([windows[index].scored for index in batch])]

        return self.runtime.in_batches([len(part.ids) for part in windows], run)

    def _from_logits(self, ids: torch.Tensor, wanted: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        logits = self.model(input_ids=ids, use_cache=False).logits
        rows = zip(logits, wanted, targets.split(wanted.sum(1).tolist()), strict=True)
        loss = torch.nn.functional.cross_entropy
        return -torch.cat([loss(row[places].float(), tokens, reduction="none") for row, places, tokens in rows])


def check_causal(folder: Path) -> str:
    """The model's type.

    :raises InputError: If it is a masked model, say, which transformers would load and let see the token to predict.
    """
    config = json.loads((folder / "config.json").read_bytes())
    kinds = config.get("architectures")
    if kinds and not any(kind.endswith(("ForCausalLM", "LMHeadModel")) for kind in kinds):
        raise InputError(f"{folder} holds a {kinds[0]}, which is not a causal language model.")
    return str(config.get("model_type"))


def start_token(tokenizer: Any) -> int:
    """The token that goes before a text.

    :raises InputError: If the tokenizer has none.
    """
    start = tokenizer.eos_token_id if tokenizer.bos_token_id is None else tokenizer.bos_token_id
    if start is None:
        raise InputError(f"{tokenizer.name_or_path} has no start or end token, so it is not a causal language model.")
    return int(start)


class _Gpt2:
    """A quicker way through an fp32 GPT-2, which it changes in place, that never holds a whole row of logits.

    In bf16 only the matrix products are rounded. The residual stream has values too large for that.
    """

    def __init__(self, model: Any, runtime: Runtime) -> None:
        self.body, self.runtime = model.transformer, runtime
        for block in self.body.h:
            if model.config.activation_function == "gelu_new":
                block.mlp.act = torch.nn.GELU("tanh")
            for part, name in [
                (block.attn, "c_attn"),
                (block.attn, "c_proj"),
                (block.mlp, "c_fc"),
                (block.mlp, "c_proj"),
            ]:
                setattr(part, name, _linear(getattr(part, name), runtime.dtype))
        # GPT-2's logits share an offset of about -100, which a softmax ignores but bf16 would spend its digits on.
        head = model.lm_head.weight
        self.head = (head - head.mean(0)).to(runtime.dtype)

    def __call__(self, ids: torch.Tensor, wanted: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        with torch.autocast(ids.device.type, torch.bfloat16, enabled=self.runtime.dtype == torch.bfloat16):
            states = self.body(input_ids=ids, use_cache=False).last_hidden_state[wanted].to(self.head.dtype)
        totals = [(states @ words.T).float().logsumexp(1) for words in self.head.split(_WORDS_AT_ONCE)]
        return (states.float() * self.head[targets].float()).sum(1) - torch.stack(totals).logsumexp(0)


def _linear(layer: Any, dtype: torch.dtype) -> Any:
    linear = torch.nn.Linear(*layer.weight.shape, device="meta")
    linear.load_state_dict({"weight": layer.weight.T.to(dtype).contiguous(), "bias": layer.bias.to(dtype)}, assign=True)
    return linear.requires_grad_(False)
