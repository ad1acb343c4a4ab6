"""Models in int8, which doubles their speed on an x86 processor that lacks bf16."""

import copy
import tempfile
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import torch

from cfdata.models.first_token import is_plain_encoder, shortened

# RoBERTa and its kin have outlying activations, and lose too much.
_ARCHITECTURES = {"bert", "distilbert"}
# A narrower model gains too little to pay for its conversion.
_NARROWEST = 256


def can_convert(config: Any) -> bool:
    """Whether a model with this config is one that `with_int8_encoder` takes."""
    return bool(config.model_type in _ARCHITECTURES and is_plain_encoder(config) and config.hidden_size >= _NARROWEST)


def with_int8_encoder(model: Any, folder: Path) -> Any:
    """A twin of the classifier `model`, which was loaded from `folder`, run by CTranslate2, for inference alone."""
    import ctranslate2

    class Converter(ctranslate2.converters.TransformersConverter):
        def load_model(self, model_class: Any, path: str, **_: Any) -> Any:
            # A copy of its own, since conversion rescales the weights in place.
            config = copy.copy(model.config)
            config.num_hidden_layers -= 1
            return model_class.from_pretrained(path, config=config, use_safetensors=True, dtype=torch.float32)

        def load_tokenizer(self, tokenizer_class: Any, path: str, **_: Any) -> Any:
            return tokenizer_class.from_pretrained(path, trust_remote_code=False)

    with tempfile.TemporaryDirectory() as scratch, torch.inference_mode(False):
        Converter(str(folder)).convert(f"{scratch}/model", quantization="int8")
        engine = ctranslate2.Encoder(f"{scratch}/model", compute_type="int8", intra_threads=torch.get_num_threads())

    def body(input_ids: torch.Tensor, attention_mask: torch.Tensor, **_: Any) -> torch.Tensor:
        rows = [ids[:length] for ids, length in zip(input_ids.tolist(), attention_mask.sum(1).tolist(), strict=True)]
        return torch.from_numpy(np.array(engine.forward_batch(rows).last_hidden_state))

    return shortened(model, body)


def round_linears(model: Any) -> None:
    """Replace the wide linear layers of a T5 in place, for inference alone. GPT-2 and RoBERTa would lose too much."""
    # torch has announced the removal of these kernels.
    if torch.backends.quantized.engine in ("x86", "fbgemm") and hasattr(torch, "quantize_per_channel"):
        for parent in list(model.modules()):
            for name, layer in parent.named_children():
                if isinstance(layer, torch.nn.Linear) and layer.bias is None and min(layer.weight.shape) >= _NARROWEST:
                    setattr(parent, name, _Linear(layer.weight))


class _Linear(torch.nn.Module):
    # T5 looks at the type of its layers' weights.
    weight = None

    def __init__(self, weight: torch.Tensor) -> None:
        super().__init__()
        steps, zeros = weight.abs().amax(1).clamp_min(1e-12) / 127, torch.zeros(len(weight), dtype=torch.long)
        with warnings.catch_warnings(action="ignore"):
            rounded = torch.quantize_per_channel(weight, steps.double(), zeros, 0, torch.qint8)
        self.packed = torch.ops.quantized.linear_prepack(rounded, None)

    def forward(self, states: torch.Tensor) -> torch.Tensor:
        # The kernel has one scale for all rows, so each is first brought to the same size.
        sizes = states.abs().amax(-1, keepdim=True).clamp_min_(1e-12)
        return torch.ops.quantized.linear_dynamic(states / sizes, self.packed, True).mul_(sizes)
