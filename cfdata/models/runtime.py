"""Device, precision, loading, and batching by length."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeVar

import torch
import transformers
from safetensors import SafetensorError

from cfdata.errors import InputError

T = TypeVar("T")


class Runtime:
    """Where and how models run.

    :param device: A torch device, or `auto` for CUDA, else MPS, else the CPU.
    :param precision: `fp32`, `bf16`, `int8`, or `auto` for bf16 where the hardware computes in it, else int8 on a
        processor for which CTranslate2 is installed. int8 is for the predictor and MiCE's infiller.
    """

    def __init__(self, device: str = "auto", precision: str = "auto") -> None:
        self.device = _choose_device(device)
        use_bf16 = precision == "bf16" or (precision == "auto" and _has_bf16(self.device))
        self.dtype = torch.bfloat16 if use_bf16 else torch.float32
        self.int8 = (
            precision != "fp32" and not use_bf16 and self.device.type == "cpu" and bool(find_spec("ctranslate2"))
        )
        if precision == "int8" and not self.int8:
            raise InputError("precision: int8 needs --device cpu and the package ctranslate2.")
        self.batch_tokens = 1024 if self.device.type == "cpu" else 32768
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()

    def load(self, auto_class: Any, folder: Path, *, exact: bool = False, **options: Any) -> Any:
        """Load frozen safetensors weights with a `transformers` class, in fp32 if `exact`. No code is run.

        :raises InputError: If the folder holds no model of that kind.
        """
        dtype = torch.float32 if exact else self.dtype
        try:
            model = auto_class.from_pretrained(
                folder, dtype=dtype, use_safetensors=True, trust_remote_code=False, **options
            )
        except (OSError, ValueError, SafetensorError) as error:
            reason = str(error).splitlines()[0]
            raise InputError(f"{folder} can't be loaded as {auto_class.__name__} from safetensors: {reason}") from error
        return model.to(self.device).eval().requires_grad_(False)

    def tokenizer(self, folder: Path) -> Any:
        """Load a tokenizer. No code is run."""
        return transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False)

    def pad(self, sequences: Sequence[Sequence[int]], value: int | None) -> dict[str, torch.Tensor]:
        """`input_ids`, padded on the right, and their `attention_mask`."""
        lengths = torch.tensor([len(sequence) for sequence in sequences])
        mask = torch.arange(int(lengths.max())) < lengths[:, None]
        ids = torch.full(mask.shape, value or 0)
        ids[mask] = torch.tensor([token for sequence in sequences for token in sequence], dtype=torch.long)
        return {"input_ids": ids.to(self.device), "attention_mask": mask.long().to(self.device)}

    def in_batches(
        self, lengths: Sequence[int], run: Callable[[list[int]], Iterable[T]], *, scale: float = 1.0
    ) -> list[T]:
        """Call `run` on batches of indices of similar length, and return its results in the order of `lengths`.

        A batch holds at most `scale * batch_tokens` tokens, and that limit halves when the device runs out of memory.
        """
        waiting = deque(sorted(range(len(lengths)), key=lambda index: -lengths[index]))
        results: dict[int, T] = {}
        while waiting:
            batch = self._take(waiting, lengths, scale * self.batch_tokens)
            try:
                results.update(zip(batch, run(batch), strict=True))
            except RuntimeError as error:
                if len(batch) == 1 or "out of memory" not in str(error):
                    raise
                self.batch_tokens = max(1, int(len(batch) * lengths[batch[0]] / scale) // 2)
                waiting.extendleft(reversed(batch))
        return [results[index] for index in range(len(lengths))]

    def _take(self, waiting: deque[int], lengths: Sequence[int], limit: float) -> list[int]:
        batch = [waiting.popleft()]
        width, padding = max(1, lengths[batch[0]]), 0
        while waiting and (len(batch) + 1) * width <= limit:
            padding += width - lengths[waiting[0]]
            if padding > limit / 24:
                break
            batch.append(waiting.popleft())
        return batch


def window(model: Any, tokenizer: Any) -> int:
    """The most tokens that `model` reads at once."""
    positions = getattr(model.config, "max_position_embeddings", None) or 512
    reserved = 2 if "roberta" in model.config.model_type else 0
    return int(min(tokenizer.model_max_length, positions - reserved))


def _choose_device(name: str) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError) as error:
        raise InputError(f"The device {name!r} can't be used: {str(error).splitlines()[0]}") from error


def _has_bf16(device: torch.device) -> bool:
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return device.type == "cpu" and bool(torch.cpu._is_avx512_bf16_supported())
