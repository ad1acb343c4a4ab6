"""A BERT-like model with its encoder run by CTranslate2 in int8, which doubles its speed on an x86 processor."""

import copy
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers.modeling_outputs import BaseModelOutputWithPoolingAndCrossAttentions

# RoBERTa and its kin have outlying activations, and lose too much.
_ARCHITECTURES = {"bert", "distilbert"}
# A narrower model gains too little to pay for its conversion.
_NARROWEST = 256


def can_convert(config: Any) -> bool:
    """Whether a model with this config is one that `with_int8_encoder` takes."""
    plain = getattr(config, "position_embedding_type", "absolute") == "absolute"
    return bool(config.model_type in _ARCHITECTURES and plain and config.hidden_size >= _NARROWEST)


def with_int8_encoder(model: Any, folder: Path) -> Any:
    """A twin of `model`, which was loaded from `folder`, for inference alone. The two share their head."""
    twin = copy.copy(model)
    twin._modules = {**model._modules, model.base_model_prefix: _Encoder(folder, model.base_model)}
    return twin


class _Encoder(torch.nn.Module):
    def __init__(self, folder: Path, original: Any) -> None:
        import ctranslate2

        super().__init__()
        self.pooler = getattr(original, "pooler", None)

        class Converter(ctranslate2.converters.TransformersConverter):
            def load_model(self, model_class: Any, path: str, **options: Any) -> Any:
                # A copy of its own, since conversion rescales the weights in place.
                return model_class.from_pretrained(path, **options | {"use_safetensors": True, "dtype": torch.float32})

            def load_tokenizer(self, tokenizer_class: Any, path: str, **_: Any) -> Any:
                return tokenizer_class.from_pretrained(path, trust_remote_code=False)

        with tempfile.TemporaryDirectory() as scratch, torch.inference_mode(False):
            Converter(str(folder)).convert(f"{scratch}/model", quantization="int8")
            self.engine = ctranslate2.Encoder(
                f"{scratch}/model", compute_type="int8", intra_threads=torch.get_num_threads()
            )

    def forward(self, input_ids: torch.Tensor, attention_mask: torch.Tensor, **_: Any) -> Any:
        rows = [ids[:length] for ids, length in zip(input_ids.tolist(), attention_mask.sum(1).tolist(), strict=True)]
        states = torch.from_numpy(np.array(self.engine.forward_batch(rows).last_hidden_state))
        pooled = self.pooler(states) if self.pooler else None
        return BaseModelOutputWithPoolingAndCrossAttentions(last_hidden_state=states, pooler_output=pooled)
