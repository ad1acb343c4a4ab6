"""MiCE's stage 1: teach T5 to restore masked words, given the label."""

import math
import random
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import torch
from transformers import AutoModelForSeq2SeqLM

from cfdata.editors.maskers import pool
from cfdata.editors.mice.codec import Codec
from cfdata.editors.mice.prompts import WORD, Prompt, join_adjacent, prompts, windows
from cfdata.errors import InputError
from cfdata.models.predictor import Predictor
from cfdata.models.runtime import Runtime
from cfdata.terminal import progress
from cfdata.training.loop import fit, length_batches

_MASK_RATES = (0.05, 0.1, 0.15, 0.2, 0.3, 0.45)
_CONFIDENT = 0.9
_CHUNK = 64


def train_infiller(
    out: Path,
    *,
    base: Path,
    rows: Sequence[tuple[str, int | None]],
    predictor: Predictor,
    by_gradient: bool,
    examples: int,
    runtime: Runtime,
    seed: int,
) -> None:
    """Fine-tune `base` on `examples` masked windows of `rows`, which are texts with their class or None.

    :raises InputError: If the predictor agrees with the label of no window.
    """
    rng = random.Random(seed)
    codec = Codec(runtime.tokenizer(base))
    pairs: list[tuple[list[int], list[int]]] = []
    with progress("Masking training text", examples, "window") as advance:
        for prompt in islice(_masked_windows(rows, predictor, by_gradient, rng), examples):
            pairs.append((codec.source(prompt), codec.target(prompt)))
            advance(1)
    if not pairs:
        raise InputError("MiCE has no training text whose label the predictor agrees with. Check --train-data.")
    model = runtime.load(AutoModelForSeq2SeqLM, base, exact=True)

    def loss(batch: list[tuple[list[int], list[int]]]) -> torch.Tensor:
        sources, targets = zip(*batch, strict=True)
        return model(**runtime.pad(sources, 0), labels=runtime.pad(targets, -100)["input_ids"]).loss

    batches = length_batches(pairs, lambda pair: 1000 * (len(pair[1]) // 6) + len(pair[0]), size=12, seed=seed)
    fit(model, batches, loss, runtime=runtime, learning_rate=6e-4, seed=seed, title="Training MiCE's infiller")
    model.save_pretrained(out)
    codec.tokenizer.save_pretrained(out)


def _masked_windows(
    rows: Sequence[tuple[str, int | None]], predictor: Predictor, by_gradient: bool, rng: random.Random
) -> Iterator[Prompt]:
    """Windows that carry their text's label, in the predictor's view; each is used up to three times."""
    pieces = [(text[start:end].strip(), label) for text, label in rows for start, end in windows(text)]
    pieces = [piece for piece in pieces if WORD.search(piece[0])]
    pieces = [piece for _ in range(3) for piece in rng.sample(pieces, len(pieces))]
    sure = min(_CONFIDENT, 2 * _CONFIDENT / len(predictor.labels))
    for first in range(0, len(pieces), _CHUNK):
        chunk = pieces[first : first + _CHUNK]
        views = predictor([text for text, _ in chunk])
        kept = [
            (text, int(view.argmax()), "gradient")
            for (text, label), view in zip(chunk, views, strict=True)
            if view.argmax() == label or (label is None and view.max() >= sure)
        ]
        gradients = predictor.attributions(kept) if by_gradient and kept else None
        for index, (text, label, _) in enumerate(kept):
            spans = [match.span() for match in WORD.finditer(text)]
            weights = list(pool(gradients[index], spans)) if gradients else [rng.random() for _ in spans]
            ranked = [span for _, span in sorted(zip(weights, spans, strict=True), reverse=True)]
            masked = ranked[: math.ceil(rng.choice(_MASK_RATES) * len(spans))]
            yield from prompts(text, join_adjacent(text, masked), predictor.labels[label])
