"""Sampling fills for all prompts of a sentence at once.

The prompts share their first half, and many samples share their first tokens. So they are held as one tree of tokens,
in which each node attends to its ancestors only: no token is computed twice, and nothing is padded.
"""

from collections.abc import Sequence
from inspect import signature
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from transformers import AutoModelForCausalLM, DynamicCache

from cfdata.editors.polyjuice.prompts import ANSWER
from cfdata.models.runtime import Runtime, window

TOP_K = 50
TOKENS_PER_BLANK = 24
# Attention is over the whole tree, so past this size a new tree is cheaper.
_TREE_NODES = 1500
_NODES_PER_PASS = 256
# This much of the closing marker can be nothing else, so the rest of it is not sampled.
_CLOSING = ANSWER[:4]


class Prompt(NamedTuple):
    """A prompt and its number of blanks."""

    text: str
    blanks: int


class Request(NamedTuple):
    """The prompts for one sentence."""

    prompts: Sequence[Prompt]
    seed: int


class _Tree:
    """Token sequences that share their beginnings, with the model's keys and values for each node."""

    def __init__(self, model: Any) -> None:
        self.model, self.read_up_to = model, 0
        # transformers 5 renamed the argument.
        renamed = "cache" in signature(model.base_model.forward).parameters
        self.memory = {"cache" if renamed else "past_key_values": DynamicCache(), "use_cache": True}
        self.tokens: list[int] = []
        self.paths: list[list[int]] = []
        self._children: dict[tuple[int, int], int] = {}

    def add(self, tokens: Sequence[int], node: int = -1) -> int:
        """Continue from `node`, or from the root, and return the last node."""
        for token in tokens:
            if (node, token) not in self._children:
                self._children[node, token] = len(self.tokens)
                self.paths.append([*(self.paths[node] if node >= 0 else ()), len(self.tokens)])
                self.tokens.append(token)
            node = self._children[node, token]
        return node

    def logits(self, nodes: list[int]) -> torch.Tensor:
        """Read the nodes added since the last call, and give the logits after `nodes`, which are among them."""
        first, states = self.read_up_to, []
        while self.read_up_to < len(self.tokens):
            start, end = self.read_up_to, min(len(self.tokens), self.read_up_to + _NODES_PER_PASS)
            hidden = np.ones((end - start, end), dtype=bool)
            for row, path in enumerate(self.paths[start:end]):
                hidden[row, path] = False
            mask = torch.zeros(hidden.shape, dtype=self.model.dtype).masked_fill(torch.from_numpy(hidden), -torch.inf)
            inputs = {
                "input_ids": torch.tensor([self.tokens[start:end]]),
                "position_ids": torch.tensor([[len(path) - 1 for path in self.paths[start:end]]]),
                "attention_mask": mask[None, None],
            }
            inputs = {name: tensor.to(self.model.device) for name, tensor in inputs.items()}
            states.append(self.model.base_model(**inputs, **self.memory)[0][0])
            self.read_up_to = end
        return self.model.get_output_embeddings()(torch.cat(states)[[node - first for node in nodes]])


class Sampler:
    """Draws `samples` continuations of each prompt from the `TOP_K` likeliest tokens, as stock `generate` does."""

    def __init__(self, folder: Path, runtime: Runtime, samples: int, temperature: float) -> None:
        self.samples, self.temperature = samples, temperature
        self.tokenizer = runtime.tokenizer(folder)
        self.model = runtime.load(AutoModelForCausalLM, folder, attn_implementation="sdpa")
        self.window = window(self.model, self.tokenizer)

    def __call__(self, requests: Sequence[Request]) -> list[list[list[str]]]:
        """For each prompt of each request, what was written after it. A prompt that fills the window gets nothing."""
        return [self._sample(request) for request in requests]

    @torch.inference_mode()
    def _sample(self, request: Request) -> list[list[str]]:
        rng = np.random.default_rng(request.seed)
        ids = self.tokenizer([prompt.text for prompt in request.prompts])["input_ids"]
        waiting = [index for index, row in enumerate(ids) if len(row) < self.window]
        written: list[list[str]] = [[] for _ in ids]
        while waiting:
            tree, starts = _Tree(self.model), dict[int, Any]()
            while waiting and len(tree.tokens) + 4 * self.samples * len(starts) < _TREE_NODES:
                index = waiting.pop(0)
                starts[index] = tree.add(ids[index])
            live: list[tuple[int, int, list[int]]] = [
                (index, node, []) for index, node in starts.items() for _ in range(self.samples)
            ]
            while live:
                tokens, going_on = self._draw(tree, [node for _, node, _ in live], rng), []
                for (index, node, so_far), token in zip(live, tokens, strict=True):
                    so_far, blanks = [*so_far, token], request.prompts[index].blanks
                    text = self.tokenizer.decode(so_far, clean_up_tokenization_spaces=False)
                    room = min(blanks * TOKENS_PER_BLANK, self.window - len(ids[index]))
                    if text.count(_CLOSING) >= blanks:
                        written[index].append(text[: text.rindex(_CLOSING)] + ANSWER)
                    elif token != self.tokenizer.eos_token_id and len(so_far) < room:
                        going_on.append((index, tree.add([token], node), so_far))
                live = going_on
        return written

    def _draw(self, tree: _Tree, nodes: list[int], rng: np.random.Generator) -> list[int]:
        distinct, rows = np.unique(nodes, return_inverse=True)
        logits = tree.logits(distinct.tolist())
        top = logits.topk(min(TOP_K, logits.shape[-1]))
        scores = top.values.float().cpu().numpy()[rows] / self.temperature
        return list(top.indices.cpu().numpy()[rows, (scores + rng.gumbel(size=scores.shape)).argmax(1)].tolist())
