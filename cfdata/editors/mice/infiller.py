"""Filling a prompt's blanks with T5, by sampling or by beam search.

Decoding is constrained to well-formed output: sentinels come in order, and a fill is one or more whole words.
"""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from transformers import AutoModelForSeq2SeqLM

from cfdata.editors.mice import MiceSettings
from cfdata.editors.mice.codec import Codec
from cfdata.editors.mice.decoder import Decoder
from cfdata.editors.mice.prompts import Prompt
from cfdata.models.int8 import round_linears
from cfdata.models.runtime import Runtime

# A fill may be this many tokens longer than what it replaces.
SLACK = 3


class Request(NamedTuple):
    """Ask for several ways to fill a prompt. The seed decides the samples whatever else is in the batch."""

    prompt: Prompt
    ways: int
    seed: tuple[int, ...]


@dataclass
class _Draft:
    """A partial output, standing for every sample that has drawn the same tokens so far."""

    prompt: int
    tokens: list[int]
    samples: list[int] = field(default_factory=list)
    parent: int = 0
    blank: int = 0
    length: int = 0
    score: float = 0.0


class Infiller:
    """A trained T5 infiller."""

    def __init__(self, folder: Path, runtime: Runtime, settings: MiceSettings) -> None:
        self.runtime, self.settings = runtime, settings
        self.codec = Codec(runtime.tokenizer(folder))
        self.model = runtime.load(AutoModelForSeq2SeqLM, folder)
        if runtime.int8:
            round_linears(self.model)
        pieces = self.codec.tokenizer.convert_ids_to_tokens(range(len(self.codec.tokenizer)))
        plain = [index for index in range(len(pieces)) if index not in self.codec.special]
        # What may come next, besides the closing sentinel: at a fill's start, inside it, and once it is full.
        self.bans = torch.full((3, self.model.config.vocab_size), -torch.inf, device=runtime.device)
        self.bans[0, [index for index in plain if pieces[index][0] == "▁" and pieces[index][1:2].isalnum()]] = 0
        self.bans[1, plain] = 0
        self.bans[2, [index for index in plain if pieces[index].isalpha()]] = 0

    @torch.inference_mode()
    def __call__(self, requests: Sequence[Request]) -> list[list[list[str]]]:
        """For each request, its ways to fill the prompt: a string per blank."""
        sources = [self.codec.source(request.prompt) for request in requests]
        limits = [[len(ids) + SLACK for ids in self.codec.encode(request.prompt.blanks)] for request in requests]

        def run(batch: list[int]) -> list[list[list[str]]]:
            # With the longest outputs first, the live prompts tend to stay one block of the encoder's memory.
            order = sorted(batch, key=lambda index: -sum(limits[index]))
            outputs = self._decode(
                [requests[i] for i in order], [sources[i] for i in order], [limits[i] for i in order]
            )
            return [outputs[order.index(index)] for index in batch]

        # Decoding reads all weights once per step, so it pays to keep many sequences going.
        sizes = [request.ways * 32 for request in requests]
        return self.runtime.in_batches(sizes, run, scale=12)

    def _decode(
        self, requests: list[Request], sources: list[list[int]], limits: list[list[int]]
    ) -> list[list[list[str]]]:
        longest = max(sum(limit) + (SLACK + 1) * len(limit) for limit in limits) + 2
        decoder = Decoder(self.model, self.runtime.pad(sources, 0), longest)
        draws = [np.random.default_rng(request.seed).random((longest, request.ways)) for request in requests]
        first = self.codec.sentinels[0]
        drafts = [_Draft(n, [first], list(range(request.ways)), parent=n) for n, request in enumerate(requests)]
        self._feed(decoder, drafts, [self.model.config.decoder_start_token_id] * len(drafts))
        finished: list[list[_Draft]] = [[] for _ in requests]
        while drafts:
            hidden = self._feed(decoder, drafts, [draft.tokens[-1] for draft in drafts])
            scores = self._scores(hidden, drafts, limits)
            if self.settings.num_beams:
                room = [request.ways - len(done) for request, done in zip(requests, finished, strict=True)]
                children = self._best(scores, drafts, room)
            else:
                children = self._sampled(scores, drafts, [draw[decoder.position] for draw in draws])
            drafts = []
            for child in children:
                (finished[child.prompt] if child.blank == len(limits[child.prompt]) else drafts).append(child)
        return [self._in_order(done) for done in finished]

    def _feed(self, decoder: Decoder, drafts: list[_Draft], tokens: list[int]) -> torch.Tensor:
        columns = [tokens, [draft.prompt for draft in drafts], [draft.parent for draft in drafts]]
        fed, prompts, parents = torch.tensor(columns, device=self.runtime.device)
        return decoder.step(fed, prompts=prompts, parents=parents)

    def _scores(self, hidden: torch.Tensor, drafts: list[_Draft], limits: list[list[int]]) -> torch.Tensor:
        scores = self.model.lm_head(hidden).float()
        rows = torch.arange(len(drafts))
        closers = torch.tensor([self.codec.sentinels[draft.blank + 1] for draft in drafts])
        closing = scores[rows, closers]
        excess = torch.tensor([draft.length - limits[draft.prompt][draft.blank] for draft in drafts])
        started = torch.tensor([draft.length > 0 for draft in drafts])
        scores += self.bans[started.long() + (excess >= 0)]
        scores[excess >= SLACK] = -torch.inf
        scores[rows[started], closers[started]] = closing[started]
        return scores

    def _sampled(self, scores: torch.Tensor, drafts: list[_Draft], draws: list[np.ndarray]) -> list[_Draft]:
        top, tokens = scores.topk(min(self.settings.top_k, scores.shape[1]))
        chances = top.softmax(-1)
        totals = (chances * (chances.cumsum(-1) - chances < self.settings.top_p)).cumsum(-1).cpu().numpy()
        children = []
        for row, (draft, choices) in enumerate(zip(drafts, tokens.tolist(), strict=True)):
            picks = np.searchsorted(totals[row], draws[draft.prompt][draft.samples] * totals[row, -1]).tolist()
            for pick in dict.fromkeys(picks):
                children.append(self._extend(draft, row, choices[pick]))
                children[-1].samples = [sample for sample, own in zip(draft.samples, picks, strict=True) if own == pick]
        return children

    def _best(self, scores: torch.Tensor, drafts: list[_Draft], room: list[int]) -> list[_Draft]:
        top, tokens = (part.tolist() for part in scores.log_softmax(-1).topk(min(max(room), scores.shape[1])))
        children = []
        for prompt, rows in groupby(range(len(drafts)), key=lambda row: drafts[row].prompt):
            options = (
                (drafts[row].score + score, row, token)
                for row in rows
                for score, token in zip(top[row], tokens[row], strict=True)
                if score > -np.inf
            )
            for score, row, token in heapq.nlargest(room[prompt], options):
                children.append(self._extend(drafts[row], row, token))
                children[-1].score = score
        return children

    def _extend(self, draft: _Draft, row: int, token: int) -> _Draft:
        closes = token == self.codec.sentinels[draft.blank + 1]
        length = 0 if closes else draft.length + 1
        return _Draft(draft.prompt, [*draft.tokens, token], parent=row, blank=draft.blank + closes, length=length)

    def _in_order(self, drafts: list[_Draft]) -> list[list[str]]:
        if self.settings.num_beams:
            return [self.codec.fills(d.tokens) for d in sorted(drafts, key=lambda d: -d.score / len(d.tokens))]
        by_sample = {sample: fills for d in drafts for fills in [self.codec.fills(d.tokens)] for sample in d.samples}
        return [by_sample[sample] for sample in sorted(by_sample)]
