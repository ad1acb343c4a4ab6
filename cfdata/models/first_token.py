"""A BERT-like classifier reads its last layer at the first token alone, so the rest of that layer is left out."""

import copy
from collections.abc import Callable
from typing import Any

import torch
from transformers.modeling_outputs import BaseModelOutputWithPoolingAndCrossAttentions

# Where each architecture keeps its layers.
_STACKS = {"bert": "encoder", "roberta": "encoder", "xlm-roberta": "encoder", "distilbert": "transformer"}

# From `attention_mask`, and `input_ids` or `inputs_embeds`, to the states that enter the last layer.
Body = Callable[..., torch.Tensor]


def is_plain_encoder(config: Any) -> bool:
    """Whether a model with this config is one that `shortened` can shorten."""
    plain = getattr(config, "position_embedding_type", "absolute") == "absolute"
    return bool(
        config.model_type in _STACKS
        and plain
        and config.num_hidden_layers > 1
        and not getattr(config, "is_decoder", False)
    )


def shortened(model: Any, body: Body | None = None) -> Any:
    """A twin of a sequence classifier that shares its weights and gives its logits, or else the classifier itself.

    :param body: Runs all layers but the last, in place of the model's own.
    """
    if not is_plain_encoder(model.config):
        return model
    return _with(model, **{model.base_model_prefix: _Encoder(model.base_model, body)})


class _Encoder(torch.nn.Module):
    def __init__(self, original: Any, body: Body | None) -> None:
        super().__init__()
        name = _STACKS[original.config.model_type]
        stack = getattr(original, name)
        early = _with(original, **{name: _with(stack, layer=stack.layer[:-1]), "pooler": None})
        self.body = body or (lambda **inputs: early(**inputs)[0])
        self.last, self.heads = stack.layer[-1], original.config.num_attention_heads
        self.pooler = getattr(original, "pooler", None)

    def forward(
        self, input_ids: Any = None, *, attention_mask: torch.Tensor, inputs_embeds: Any = None, **_: Any
    ) -> Any:
        states = self.body(input_ids=input_ids, inputs_embeds=inputs_embeds, attention_mask=attention_mask)
        layer, attention, first = self.last, self.last.attention, states[:, :1]
        if hasattr(layer, "ffn"):
            read = self._read(states, attention_mask, attention.q_lin, attention.k_lin, attention.v_lin)
            first = layer.sa_layer_norm(attention.out_lin(read) + first)
            first = layer.output_layer_norm(layer.ffn(first) + first)
        else:
            read = self._read(states, attention_mask, attention.self.query, attention.self.key, attention.self.value)
            first = layer.feed_forward_chunk(attention.output(read, first))
        pooled = self.pooler(first) if self.pooler else None
        return BaseModelOutputWithPoolingAndCrossAttentions(last_hidden_state=first, pooler_output=pooled)

    def _read(self, states: torch.Tensor, mask: torch.Tensor, query: Any, key: Any, value: Any) -> torch.Tensor:
        """Attention from the first token. With one query, the keys' and values' weights can be applied to it alone."""
        asked = query(states[:, 0]).unflatten(-1, (self.heads, -1))
        keys, values = (linear.weight.unflatten(0, (self.heads, -1)) for linear in (key, value))
        scores = torch.einsum("bhd,hdw->bhw", asked, keys) @ states.transpose(1, 2) * asked.shape[-1] ** -0.5
        # Padding may hold anything, even NaN.
        unread = mask[:, None] == 0
        mixed = scores.masked_fill(unread, -torch.inf).softmax(-1) @ states.masked_fill(unread.transpose(1, 2), 0)
        return (torch.einsum("bhw,hdw->bhd", mixed, values).flatten(1) + value.bias)[:, None]


def _with(module: Any, **children: Any) -> Any:
    twin = copy.copy(module)
    twin._modules = {**module._modules, **children}
    return twin
