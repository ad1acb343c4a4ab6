"""A chat model run through `transformers`."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModelForCausalLM

from cfdata.editors.llm import LlmSettings
from cfdata.editors.llm.dialogue import Dialogue
from cfdata.errors import InputError
from cfdata.models.runtime import Runtime, window
from cfdata.training.loop import seeded

_SPARE_TOKENS = 24
_CLOSING = "</text>"
# An edit mostly copies its text, so the tokens that followed there are a good guess, and one pass checks them all.
_GUESSING = {"prompt_lookup_num_tokens": 16, "max_matching_ngram_size": 3}
# On a processor that beats a batch, once a reply may have this many tokens.
_LONG_REPLY = 100
# These can take a wrong guess back. One with recurrent or sliding layers may not.
_REWINDABLE = {"llama", "qwen2", "qwen3"}


class LocalChat:
    """Replies greedily and in batches, or with a temperature one dialogue at a time, so that its seed decides.

    A processor writes long greedy replies one at a time too, guessing ahead.

    :raises InputError: If the model has no chat template.
    """

    def __init__(self, folder: Path, runtime: Runtime, settings: LlmSettings) -> None:
        self.runtime, self.settings = runtime, settings
        self.tokenizer = runtime.tokenizer(folder)
        if not self.tokenizer.chat_template:
            raise InputError(f"{settings.model} is not a chat model: its tokenizer has no chat template.")
        self.model = runtime.load(AutoModelForCausalLM, folder)
        self.window = window(self.model, self.tokenizer)
        ends = [self.tokenizer.eos_token_id, *np.ravel(self.model.generation_config.eos_token_id).tolist()]
        self.ends = [token for token in ends if token is not None]
        greedy_on_cpu = runtime.device.type == "cpu" and not settings.temperature
        self.can_guess = greedy_on_cpu and self.model.config.model_type in _REWINDABLE

    @torch.inference_mode()
    def __call__(self, dialogues: Sequence[Dialogue]) -> list[str | None]:
        """A reply for each dialogue; None if it would be cut short."""
        options = {"add_generation_prompt": True, "tokenize": False, "enable_thinking": False}
        prompts = [self.tokenizer.apply_chat_template(dialogue.messages(), **options) for dialogue in dialogues]
        ids = self.tokenizer(prompts, add_special_tokens=False)["input_ids"]
        rooms = [self.settings.max_tokens or dialogue.length // 2 + _SPARE_TOKENS for dialogue in dialogues]
        fitting = [index for index, row in enumerate(ids) if len(row) + rooms[index] <= self.window]

        def run(chosen: list[int], guess: bool = False) -> list[str | None]:
            with seeded(dialogues[chosen[0]].seed):
                rows = self._generate([ids[index] for index in chosen], max(rooms[index] for index in chosen), guess)
            return [self._reply(row[: rooms[index]]) for index, row in zip(chosen, rows, strict=True)]

        found = {i: run([i], guess=True)[0] for i in fitting if self.can_guess and rooms[i] >= _LONG_REPLY}
        rest = [index for index in fitting if index not in found]
        replies = self.runtime.in_batches(
            [len(ids[index]) + rooms[index] for index in rest],
            lambda batch: run([rest[place] for place in batch]),
            scale=0 if self.settings.temperature else 4,
        )
        found.update(zip(rest, replies, strict=True))
        return [found.get(index) for index in range(len(dialogues))]

    def _generate(self, prompts: list[list[int]], room: int, guess: bool) -> list[list[int]]:
        backwards = self.runtime.pad([row[::-1] for row in prompts], self.ends[0])
        inputs = {name: tensor.flip(1) for name, tensor in backwards.items()}
        width, temperature = inputs["input_ids"].shape[1], self.settings.temperature

        def closed(ids: torch.Tensor, *_: object, **__: object) -> torch.Tensor:
            tails = self.tokenizer.batch_decode(
                ids[:, width:][:, -len(_CLOSING) - _GUESSING["prompt_lookup_num_tokens"] :]
            )
            return torch.tensor([_CLOSING in tail for tail in tails], device=ids.device)

        output = self.model.generate(
            **inputs,
            **({"do_sample": True, "temperature": temperature} if temperature else {"do_sample": False}),
            **(_GUESSING if guess else {}),
            max_new_tokens=min(room, self.window - width),
            eos_token_id=self.ends,
            pad_token_id=self.ends[0],
            stopping_criteria=[closed],
            # A penalty on repeats, which some models ask for, works against copying the text.
            repetition_penalty=1.0,
        )
        return list(output[:, width:].tolist())

    def _reply(self, tokens: list[int]) -> str | None:
        end = next((place for place, token in enumerate(tokens) if token in self.ends), None)
        text = str(self.tokenizer.decode(tokens[:end], clean_up_tokenization_spaces=False))
        reply, closing, _ = text.partition(_CLOSING)
        return reply + closing if end is not None or closing else None
