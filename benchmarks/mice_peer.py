"""MiCE against a plain implementation of its paper, with the same infiller, predictor and settings, in one run.

    python -m benchmarks.mice_peer --model DIR --count 10

The plain one edits a text at a time in fp32, prompts with the whole text, and calls stock `generate`.
"""

import math
import re
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import AutoModelForSeq2SeqLM, AutoModelForSequenceClassification, AutoTokenizer

from benchmarks.editor_runs import PREDICTOR, arguments, chain_for, run_editor, sample_texts, show, tasks_for
from cfdata.editors import Task
from cfdata.editors.maskers import pool
from cfdata.editors.mice import MiceSettings
from cfdata.editors.mice.prompts import WORD, Range, join_adjacent, maskable
from cfdata.models.locate import locate
from cfdata.text.words import distance
from cfdata.training.loop import seeded

_SENTINEL = re.compile(r"<extra_id_\d+>")
_MOST_BLANKS = 99


class PlainMice:
    """Stage 2 as the paper gives it. Its later rounds are left out, which only makes it faster."""

    def __init__(self, infiller: Path, settings: MiceSettings, labels: Sequence[str]) -> None:
        folder, self.settings, self.labels = locate(PREDICTOR).folder(), settings, labels
        self.predictor = AutoModelForSequenceClassification.from_pretrained(folder)
        self.infiller = AutoModelForSeq2SeqLM.from_pretrained(infiller)
        self.reads, self.writes = AutoTokenizer.from_pretrained(folder), AutoTokenizer.from_pretrained(infiller)

    def edit(self, task: Task) -> str | None:
        """The smallest flip that a bisection of the mask rate finds."""
        spans, flips = self._ranked(task), list[str]()
        low, high = 0.0, min(len(spans), self.settings.max_mask_rate * len(WORD.findall(task.text)))
        for _ in range(self.settings.probes if spans else 0):
            middle = (low + high) / 2
            texts = self._fill(task, join_adjacent(task.text, spans[: math.ceil(middle)])[:_MOST_BLANKS])
            with torch.no_grad():
                logits = self.predictor(**self.reads(texts, padding=True, truncation=True, return_tensors="pt")).logits
            found = [text for text, row in zip(texts, logits, strict=True) if row.argmax() == task.target]
            low, high = (low, middle) if found else (middle, high)
            flips += found
        return min(flips, key=lambda text: distance(task.text, text), default=None)

    def _ranked(self, task: Task) -> list[Range]:
        encoded = self.reads(task.text, truncation=True, return_offsets_mapping=True)
        embeddings = self.predictor.get_input_embeddings()(torch.tensor([encoded["input_ids"]]))
        [gradient] = torch.autograd.grad(self.predictor(inputs_embeds=embeddings).logits[0, task.source], embeddings)
        weights = zip(encoded["offset_mapping"], gradient[0].abs().sum(-1).tolist(), strict=True)
        spans = maskable(task)
        return [spans[i] for i in np.argsort(-pool([(*at, w) for at, w in weights if at[1] > at[0]], spans))]

    def _fill(self, task: Task, blanks: Sequence[Range]) -> list[str]:
        edges = [0, *(edge for blank in blanks for edge in blank), len(task.text)]
        pieces = [task.text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]
        masked = "".join(f"{piece}<extra_id_{n}>" for n, piece in enumerate(pieces[:-1])) + pieces[-1]
        olds = [task.text[start:end] for start, end in blanks]
        output = self.infiller.generate(
            **self.writes(f"label: {self.labels[task.target]}. input: {masked}", return_tensors="pt"),
            do_sample=True,
            top_k=self.settings.top_k,
            top_p=self.settings.top_p,
            num_return_sequences=self.settings.samples,
            max_new_tokens=len(self.writes(" ".join(olds))["input_ids"]) + 2 * len(blanks) + 4,
            eos_token_id=self.writes.convert_tokens_to_ids(["</s>", f"<extra_id_{len(blanks)}>"]),
        )
        texts = []
        for written in self.writes.batch_decode(output):
            fills = [fill.strip() for fill in _SENTINEL.split(re.sub("<pad>|</s>", "", written))[1:]][: len(olds)]
            fills = [*(new or old for new, old in zip(fills, olds, strict=False)), *olds[len(fills) :], ""]
            texts.append("".join(piece + fill for piece, fill in zip(pieces, fills, strict=True)))
        return texts


def measure(model: str, kind: str = "reviews", count: int = 10, pos: str | None = None) -> list[dict[str, Any]]:
    """A row for the plain implementation, and one for ours at each precision."""
    texts, runs = sample_texts(kind, count), {}
    chains = {p: chain_for("mice", pos=pos, precision=p, settings={"editor.model": model}) for p in ("auto", "fp32")}
    chain = chains["fp32"]
    assert isinstance(chain.settings, MiceSettings)
    plain = PlainMice(chain.models["infiller"].folder(), chain.settings, chain.context.labels.names)
    tasks, started = tasks_for(chain, texts), time.perf_counter()
    with seeded(0):
        runs["plain"] = ([plain.edit(task) for task in tasks], time.perf_counter() - started)
    for precision, chain in chains.items():
        rows, seconds = run_editor(chain, texts)
        runs[f"mice, {precision}"] = ([row.get("text") for row in rows], seconds)
    return [
        {
            "editor": name,
            "s a text": seconds / len(texts),
            "speed-up": runs["plain"][1] / seconds,
            "flipped %": 100 * len(distances) / len(texts),
            "distance": float(np.mean(distances)) if distances else None,
        }
        for name, (edited, seconds) in runs.items()
        for distances in [[distance(old, new) for old, new in zip(texts, edited, strict=True) if new]]
    ]


def main() -> None:
    """Print the table."""
    parser = arguments(__doc__, kind="reviews", count=10)
    parser.add_argument("--model", required=True, help="from `cfdata train mice`")
    parser.add_argument("--pos")
    given = parser.parse_args()
    show(f"{given.count} {given.kind}", measure(given.model, given.kind, given.count, given.pos))


if __name__ == "__main__":
    main()
