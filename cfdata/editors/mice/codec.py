"""Prompts as T5 token ids."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from cfdata.editors.mice.prompts import Prompt
from cfdata.errors import InputError

_SENTINELS = 100
_MAX_PIECE = 256


class Codec:
    """Sentinels are placed by id, so a text that spells one out stays text."""

    def __init__(self, tokenizer: Any) -> None:
        self.tokenizer = tokenizer
        self.sentinels: list[int] = tokenizer.convert_tokens_to_ids([f"<extra_id_{n}>" for n in range(_SENTINELS)])
        if len(set(self.sentinels)) < _SENTINELS:
            raise InputError("MiCE's infiller must be a T5 model: its tokenizer has no <extra_id_N> tokens.")
        self.special = {*tokenizer.all_special_ids, *self.sentinels}

    def source(self, prompt: Prompt) -> list[int]:
        """`label: L. input: text <extra_id_0> text ...`"""
        first, *rest = self.encode([f"label: {prompt.label}. input: {prompt.pieces[0]}", *prompt.pieces[1:]])
        return [*first, *self._after_sentinels(rest), self.tokenizer.eos_token_id]

    def target(self, prompt: Prompt) -> list[int]:
        """`<extra_id_0> span <extra_id_1> span ...`, closed by one more sentinel."""
        return self._after_sentinels([*self.encode(prompt.blanks), []])

    def fills(self, ids: Sequence[int]) -> list[str]:
        """The spans of a target."""
        cuts = [position for position, token in enumerate(ids) if token in self.special]
        spans = (ids[start + 1 : end] for start, end in pairwise(cuts))
        return [
            " ".join("".join(self.tokenizer.convert_ids_to_tokens(span)).replace("▁", " ").split()) for span in spans
        ]

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        """The ids of plain texts, with no special token among them."""
        rows = self.tokenizer([text.strip() for text in texts], add_special_tokens=False)["input_ids"]
        return [[token for token in row if token not in self.special][:_MAX_PIECE] for row in rows]

    def _after_sentinels(self, spans: Sequence[list[int]]) -> list[int]:
        return [token for sentinel, span in zip(self.sentinels, spans, strict=False) for token in (sentinel, *span)]
