"""T5's decoder, one token at a time, for many continuations of few prompts.

Stock `generate` copies the encoder's keys and values once per sample and keeps computing finished sequences. Here
they are held once per prompt, and only live sequences are computed.
"""

from typing import Any

import torch


class Decoder:
    """The decoding state for one batch of prompts. Every sequence is at the same position."""

    def __init__(self, model: Any, inputs: dict[str, torch.Tensor], max_length: int) -> None:
        self.model, self.heads, self.position = model, model.config.num_heads, 0
        self.blocks = [block.layer for block in model.decoder.block]
        memory = model.encoder(**inputs).last_hidden_state
        self.memory = [
            [
                self._split(project(memory)).contiguous()
                for project in (cross.EncDecAttention.k, cross.EncDecAttention.v)
            ]
            for _, cross, _ in self.blocks
        ]
        self.padding = torch.where(inputs["attention_mask"].bool(), 0.0, -torch.inf).to(memory.dtype)[:, None, None]
        self.bias = self.blocks[0][0].SelfAttention.compute_bias(max_length, max_length)
        self.past: list[list[torch.Tensor]] = [[] for _ in self.blocks]
        scaled = getattr(model.config, "scale_decoder_outputs", model.config.tie_word_embeddings)
        self.output_scale = model.config.d_model**-0.5 if scaled else 1.0

    def step(self, tokens: torch.Tensor, *, prompts: torch.Tensor, parents: torch.Tensor) -> torch.Tensor:
        """Feed each sequence a token, and return the final hidden states.

        :param prompts: Each sequence's prompt, in rising order.
        :param parents: The sequence of the last step that each continues.
        """
        hidden = self.model.decoder.embed_tokens(tokens)
        live, groups, counts = torch.unique_consecutive(prompts, return_inverse=True, return_counts=True)
        seats = torch.arange(len(tokens), device=tokens.device) - (counts.cumsum(0) - counts)[groups]
        for layer, (own, cross, feed_forward) in enumerate(self.blocks):
            hidden = hidden + self._attend_to_past(layer, own.SelfAttention, own.layer_norm(hidden), parents)
            queries = cross.EncDecAttention.q(cross.layer_norm(hidden))
            grid = queries.new_zeros(len(live), int(counts.max()), queries.shape[-1])
            grid[groups, seats] = queries
            keys, values, padding = (_rows(tensor, live) for tensor in (*self.memory[layer], self.padding))
            read = _attend(self._split(grid), keys, values, padding).transpose(1, 2).flatten(2)
            hidden = feed_forward(hidden + cross.EncDecAttention.o(read[groups, seats]))
        self.position += 1
        return self.model.decoder.final_layer_norm(hidden) * self.output_scale

    def _attend_to_past(self, layer: int, attention: Any, hidden: torch.Tensor, parents: torch.Tensor) -> torch.Tensor:
        query, *new = (self._split(project(hidden)[:, None]) for project in (attention.q, attention.k, attention.v))
        if self.position:
            new = [torch.cat([past[parents], now], dim=2) for past, now in zip(self.past[layer], new, strict=True)]
        self.past[layer] = new
        bias = self.bias[:, :, self.position : self.position + 1, : self.position + 1]
        return attention.o(_attend(query, new[0], new[1], bias).flatten(1))

    def _split(self, states: torch.Tensor) -> torch.Tensor:
        return states.unflatten(-1, (self.heads, -1)).transpose(1, 2)


def _rows(tensor: torch.Tensor, rows: torch.Tensor) -> torch.Tensor:
    first, last = int(rows[0]), int(rows[-1])
    return tensor[first : last + 1] if last - first + 1 == len(rows) else tensor[rows]


def _attend(queries: torch.Tensor, keys: torch.Tensor, values: torch.Tensor, bias: torch.Tensor) -> torch.Tensor:
    return (queries @ keys.transpose(-1, -2) + bias).float().softmax(-1).to(values.dtype) @ values
