"""Fine-tuning a sequence classifier on a source's labelled rows."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModelForSequenceClassification

from cfdata.errors import InputError
from cfdata.models.classifier import Classifier
from cfdata.models.runtime import Runtime, window
from cfdata.terminal import say
from cfdata.training.loop import fit, length_batches, seeded

MIN_ROWS_PER_CLASS = 10
_MAX_EPOCHS = 8
_MAX_TOKENS = 256
_MAX_HELD_OUT = 1000
# The head starts at random. At the body's learning rate, a short run ends before it has learnt the rare classes.
_HEAD_BOOST = 20


def train_classifier(
    out: Path,
    *,
    base: Path,
    rows: Sequence[tuple[str, int]],
    classes: Sequence[str],
    examples: int,
    runtime: Runtime,
    seed: int,
    role: str,
) -> None:
    """Train on about `examples` rows, repeats counted, and record the accuracy on a held-out tenth in `training.json`.

    :param rows: In stratified order, so that a prefix is a fair sample.
    :raises InputError: If there are too few rows.
    """
    if len(classes) < 2 or len(rows) < MIN_ROWS_PER_CLASS * len(classes):
        raise InputError(
            f"Training a {role} takes two or more classes and {MIN_ROWS_PER_CLASS} labelled rows per class; there are "
            f"{len(rows)} rows for {len(classes)} classes. Name a model with --{role}, or more rows with --train-data."
        )
    cut = min(_MAX_HELD_OUT, len(rows) // 10)
    held_out, unseen = rows[:cut], {text for text, _ in rows[:cut]}
    rows = [row for row in rows[cut:] if row[0] not in unseen][:examples] or rows[cut:]
    tokenizer = runtime.tokenizer(base)
    names = {"id2label": dict(enumerate(classes)), "label2id": {name: index for index, name in enumerate(classes)}}
    with seeded(seed):
        model = runtime.load(
            AutoModelForSequenceClassification, base, exact=True, ignore_mismatched_sizes=True, **names
        )
    length = min(_MAX_TOKENS, window(model, tokenizer))
    ids = tokenizer([text for text, _ in rows], truncation=True, max_length=length)["input_ids"]
    pairs = [(row, label) for row, (_, label) in zip(ids, rows, strict=True)]
    epochs = range(min(_MAX_EPOCHS, max(1, round(examples / len(rows)))))
    batches = [
        batch for n in epochs for batch in length_batches(pairs, lambda pair: len(pair[0]), size=16, seed=seed + n)
    ]

    counts = torch.bincount(torch.tensor([label for _, label in rows]), minlength=len(classes))
    weights = counts.clamp_min(1).rsqrt().to(runtime.device)

    def loss(batch: list[tuple[list[int], int]]) -> torch.Tensor:
        logits = model(**runtime.pad([row for row, _ in batch], tokenizer.pad_token_id)).logits
        labels = torch.tensor([label for _, label in batch], device=runtime.device)
        return torch.nn.functional.cross_entropy(logits.float(), labels, weights)

    fit(
        model,
        batches,
        loss,
        runtime=runtime,
        learning_rate=1.5e-4,
        seed=seed,
        title=f"Training the {role}",
        head_boost=_HEAD_BOOST,
    )
    model.save_pretrained(out)
    tokenizer.save_pretrained(out)
    guesses = Classifier(out, runtime).exact([text for text, _ in held_out]).argmax(1)
    accuracy = float(np.mean(guesses == [label for _, label in held_out]))
    (out / "training.json").write_text(json.dumps({"held_out_accuracy": accuracy, "held_out_rows": cut}))
    say(f"The trained {role} is right on {accuracy:.1%} of {cut} held-out rows.")
