"""A masked language model as a source of whole words for blanks."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from transformers import AutoModelForMaskedLM

from cfdata.models.runtime import Runtime, window


class Cloze(NamedTuple):
    """A text with a one-word blank between each two `pieces`, read after `preface`."""

    pieces: tuple[str, ...]
    preface: str = ""


class MaskedLM:
    """`words` are the lower-case words that the model can write as one token, the commonest first."""

    def __init__(self, folder: Path, runtime: Runtime) -> None:
        self.runtime = runtime
        self.tokenizer = runtime.tokenizer(folder)
        self.model = runtime.load(AutoModelForMaskedLM, folder)
        self.window = window(self.model, self.tokenizer)
        self._special = set(self.tokenizer.all_special_ids) - {self.tokenizer.unk_token_id}
        spellings = _whole_words(self.tokenizer.get_vocab())
        self.words = [word for word in spellings if word.islower()]
        self.index = {word: index for index, word in enumerate(self.words)}
        self._ids = torch.tensor([spellings[word] for word in self.words])
        capitals = [(index, spellings.get(word.capitalize())) for index, word in enumerate(self.words)]
        self._capitals = (
            torch.tensor([pair for pair in capitals if pair[1] is not None], dtype=torch.long).reshape(-1, 2).T
        )

    @torch.inference_mode()
    def __call__(self, clozes: Sequence[Cloze]) -> list[np.ndarray]:
        """For each cloze, log-probabilities with a row per blank and a column per word, capitalised or not.

        Context is cut to fit the model's window.
        """
        ids = [self._encode(cloze) for cloze in clozes]

        def run(batch: list[int]) -> list[np.ndarray]:
            inputs = self.runtime.pad([ids[index] for index in batch], self.tokenizer.pad_token_id)
            blanks = inputs["input_ids"] == self.tokenizer.mask_token_id
            # The output layer is a third of the work, and only the blanks need it.
            with self.model.get_output_embeddings().register_forward_pre_hook(lambda _, states: states[0][blanks]):
                scores = self.model(**inputs).logits.float().log_softmax(-1).cpu()
            words, (places, capitals) = scores[:, self._ids], self._capitals
            words[:, places] = torch.logaddexp(words[:, places], scores[:, capitals])
            return [part.numpy() for part in words.split(blanks.sum(1).tolist())]

        return self.runtime.in_batches([len(row) for row in ids], run)

    @cached_property
    def vectors(self) -> np.ndarray:
        """A centred, unit-length input embedding per word. Antonyms lie close together."""
        table = self.model.get_input_embeddings().weight.cpu()[self._ids].float()
        return torch.nn.functional.normalize(table - table.mean(0)).numpy()

    def _encode(self, cloze: Cloze) -> list[int]:
        texts = [f"{cloze.preface} {cloze.pieces[0].lstrip()}", *cloze.pieces[1:]]
        rows = self.tokenizer([text.rstrip() for text in texts], add_special_tokens=False)["input_ids"]
        rows = [[token for token in row if token not in self._special] for row in rows]
        if sum(map(len, rows)) + len(rows) + 1 > self.window:
            share = max(0, (self.window - 1) // len(rows) - 1)
            rows = [rows[0][max(0, len(rows[0]) - share) :], *(row[:share] for row in rows[1:])]
        body = [token for row in rows for token in (self.tokenizer.mask_token_id, *row)][1:]
        return [self.tokenizer.cls_token_id, *body, self.tokenizer.sep_token_id]


def _whole_words(vocabulary: dict[str, int]) -> dict[str, int]:
    """The tokens that begin a word and hold only letters, without the mark that the tokenizer puts on them."""
    mark = next((mark for mark in "Ġ▁" if f"{mark}the" in vocabulary), "")
    tokens = sorted(vocabulary, key=vocabulary.__getitem__)
    words = ((token.removeprefix(mark), vocabulary[token]) for token in tokens if token.startswith(mark))
    return {word: token for word, token in words if word.isascii() and word.isalpha()}
