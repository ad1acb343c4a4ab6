"""Teaching a GPT-2 Polyjuice's format from texts and their counterfactuals."""

import random
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import torch
from rapidfuzz.distance import Levenshtein
from transformers import AutoModelForCausalLM

from cfdata.editors.polyjuice.blanks import MAX_SENTENCE_WORDS
from cfdata.editors.polyjuice.codes import detect_code
from cfdata.editors.polyjuice.prompts import answer, prompt
from cfdata.errors import InputError
from cfdata.models.runtime import Runtime, window
from cfdata.text.spans import Edit, apply_edits
from cfdata.text.words import diff, word_spans
from cfdata.training.loop import fit, length_batches

_BETWEEN_SENTENCES = re.compile(r"(?:<br\s*/?>|\n)+|(?<=[.!?])\s+")
_SAME_SENTENCE = 0.5
_MAX_BLANKS = 3
_MAX_EPOCHS = 3
_WHOLE_SENTENCE, _WIDER = 0.08, 0.35


def train_generator(
    out: Path, *, base: Path, pairs: Sequence[tuple[str, str]], count: int, runtime: Runtime, seed: int
) -> None:
    """Fine-tune `base` to write the fills of `count` prompts made from `pairs`.

    :raises InputError: If no pair has a sentence that was edited.
    """
    tokenizer = runtime.tokenizer(base)
    model = runtime.load(AutoModelForCausalLM, base, exact=True)
    encoded = (tokenizer(list(example), add_special_tokens=False)["input_ids"] for example in examples(pairs, seed))
    rows = list(islice((row for row in encoded if sum(map(len, row)) <= window(model, tokenizer)), count))
    if not rows:
        raise InputError("No pair has a sentence that differs from its edit in a few words. Check --train-data.")

    def loss(batch: list[list[list[int]]]) -> torch.Tensor:
        ids = runtime.pad([question + fills for question, fills in batch], 0)["input_ids"]
        labels = runtime.pad([[-1] * len(question) + fills for question, fills in batch], -1)["input_ids"][:, 1:]
        states = model.base_model(input_ids=ids[:, :-1], use_cache=False)[0]
        logits = model.get_output_embeddings()(states[labels >= 0])
        return torch.nn.functional.cross_entropy(logits.float(), labels[labels >= 0])

    batches = length_batches(rows, lambda row: sum(map(len, row)), size=8, seed=seed)
    fit(model, batches, loss, runtime=runtime, learning_rate=3e-4, seed=seed, title="Training Polyjuice's generator")
    model.save_pretrained(out)
    tokenizer.save_pretrained(out)


def examples(pairs: Sequence[tuple[str, str]], seed: int) -> Iterator[tuple[str, str]]:
    """Prompts with their answers, from the edited sentences of `pairs`, read in either direction."""
    rng = random.Random(seed)
    both_ways = [way for pair in pairs for way in (pair, pair[::-1])]
    for _ in range(_MAX_EPOCHS):
        for text, edited in rng.sample(both_ways, len(both_ways)):
            for old, new in _edited_sentences(text, edited):
                if 0 < len(edits := diff(old, new)) <= _MAX_BLANKS:
                    blanks = _blanks(old, edits, rng)
                    question = prompt(old, detect_code(old, edits), [(start, end) for start, end, _ in blanks])
                    yield question, answer([fill for _, _, fill in blanks])


def _edited_sentences(text: str, edited: str) -> Iterator[tuple[str, str]]:
    before, after = (
        [part.strip() for part in _BETWEEN_SENTENCES.split(side) if part.strip()] for side in (text, edited)
    )
    for block in Levenshtein.opcodes(before, after):
        olds, news = before[block.src_start : block.src_end], after[block.dest_start : block.dest_end]
        for old, new in zip(olds, news, strict=True) if block.tag == "replace" else ():
            if len(old.split()) <= MAX_SENTENCE_WORDS and Levenshtein.normalized_similarity(old, new) >= _SAME_SENTENCE:
                yield old, new


def _blanks(sentence: str, edits: list[Edit], rng: random.Random) -> list[Edit]:
    """The edits as blanks with fills. Some are wider than the change, as a subtree or a whole sentence will be."""
    if rng.random() < _WHOLE_SENTENCE:
        return [Edit(0, len(sentence), apply_edits(sentence, edits))]
    start, end, after = edits[0]
    if len(edits) == 1 and rng.random() < _WIDER:
        spans = word_spans(sentence)
        first = rng.choice([start, *[left for left, _ in spans if left < start][-3:]])
        last = rng.choice([end, *[right for _, right in spans if right > end][:3]])
        edits = [Edit(first, last, sentence[first:start] + after + sentence[end:last])]
    return [_without_spaces(sentence, edit) for edit in edits]


def _without_spaces(sentence: str, edit: Edit) -> Edit:
    old = sentence[edit.start : edit.end]
    start = edit.end - len(old.lstrip())
    return Edit(start, start + len(old.strip()), edit.after.strip())
