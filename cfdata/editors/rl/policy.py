"""The agent's network."""

import json
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file

from cfdata.errors import InputError
from cfdata.text.tags import UNIVERSAL_TAGS

_HIDDEN = 32


def states(words: np.ndarray, text: np.ndarray, tags: list[str], tries: np.ndarray, spent: float) -> np.ndarray:
    """A state per word.

    :param words: Each word's embedding.
    :param text: The embedding of the text as it is now.
    :param tries: How often each word has been substituted.
    :param spent: The share of the substitutions that is used up.
    """
    one_hot = np.array(tags)[:, None] == np.array(UNIVERSAL_TAGS)
    extras = np.stack([np.log1p(tries), np.full(len(words), spent)], axis=1)
    return np.hstack([words, np.broadcast_to(text, words.shape), one_hot, extras], dtype=np.float32)


class Policy(torch.nn.Module):
    """From states to the log-odds of substituting, and to the expected return. Untrained, it tosses a coin."""

    def __init__(self, embedding_size: int) -> None:
        super().__init__()
        self.embedding_size = embedding_size
        self.actor, self.critic = (_network(2 * embedding_size + len(UNIVERSAL_TAGS) + 2) for _ in range(2))

    @torch.no_grad()
    def odds(self, rows: np.ndarray) -> np.ndarray:
        """The probability of substituting in each state."""
        return self.actor(torch.from_numpy(rows)).sigmoid().numpy()

    def save(self, folder: Path) -> None:
        """Write the weights and `config.json`."""
        save_file(self.state_dict(), folder / "model.safetensors")
        (folder / "config.json").write_text(json.dumps({"policy": "cfdata-rl", "embedding_size": self.embedding_size}))

    @classmethod
    def load(cls, folder: Path, embedding_size: int) -> "Policy":
        """Read what `save` wrote.

        :raises InputError: If the folder holds no policy for embeddings of that size.
        """
        policy = cls(embedding_size)
        try:
            policy.load_state_dict(load_file(folder / "model.safetensors"))
        except (OSError, RuntimeError, SafetensorError) as error:
            raise InputError(f"{folder} holds no policy from `cfdata train rl` for this editor.embedder.") from error
        return policy


def _network(inputs: int) -> torch.nn.Module:
    hidden, output = torch.nn.Linear(inputs, _HIDDEN), torch.nn.Linear(_HIDDEN, 1)
    for weights in output.parameters():
        torch.nn.init.zeros_(weights)
    return torch.nn.Sequential(hidden, torch.nn.Tanh(), output, torch.nn.Flatten(0))
