"""The speed of the `evaluate` modules against plain loops, in one run. Loading is not timed.

python -m benchmarks.metrics --reviews REVIEWS.csv

Each edit replaces a seeded tenth of a review's words. Reviews are used again, with other edits, if there are too few.
"""

import argparse
import random
import resource
import time
from collections.abc import Callable, Sequence
from itertools import cycle, islice, pairwise
from pathlib import Path
from typing import Any

import evaluate
import nltk
import numpy as np
import spacy
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from benchmarks.editor_runs import DATA
from benchmarks.processes import megabytes
from cfdata.cli.views import print_table
from cfdata.models.locate import locate
from cfdata.models.runtime import Runtime
from cfdata.scoring.install import module_path
from cfdata.scoring.settings import BASE_MODEL
from cfdata.sources.columns import pick_columns
from cfdata.sources.files import read_table
from cfdata.text import words

REVIEWS = DATA / "imdb" / "train.jsonl"


def measure(
    reviews: Path = REVIEWS, *, rows: int = 10_000, loop_rows: int = 300, ppl_rows: int = 40, model: str = BASE_MODEL
) -> list[dict[str, Any]]:
    """A row for each metric, with the largest relative difference between the two sets of values.

    :param loop_rows: The distance loops are timed on this many rows, and their time is scaled up to `rows`.
    """
    texts = list(dict.fromkeys(pick_columns(read_table(reviews), text=None, label="none").texts.to_pylist()))
    rng = random.Random(0)
    rng.shuffle(texts)
    chains = [[text, first := _edit(text, rng), _edit(first, rng)] for text in islice(cycle(texts), rows)]
    found = [_distances(name, chains, loop_rows, len(texts)) for name in ("minimality", "inconsistency") if rows]
    return [*found, _perplexity(texts[:ppl_rows], model)] if ppl_rows else found


def _edit(text: str, rng: random.Random) -> str:
    pieces = text.split(" ")
    return " ".join(rng.choice(pieces) if rng.random() < 0.1 else piece for piece in pieces)


def _timed(function: Callable[[], Any]) -> tuple[float, Any]:
    started, result = time.perf_counter(), function()
    return time.perf_counter() - started, result


def _row(name: str, rows: int, loop: float, ours: float, theirs: Any, values: Any, note: str) -> dict[str, Any]:
    difference = float(np.max(np.abs(np.subtract(values, theirs)) / np.maximum(theirs, 1)))
    times = {"loop s": loop, "evaluate s": ours, "speed-up": loop / ours}
    return {"metric": name, "rows": rows, **times, "difference %": 100 * difference, "note": note}


def _distances(name: str, chains: Sequence[list[str]], loop_rows: int, distinct: int) -> dict[str, Any]:
    metric, tokenizer, pairs = evaluate.load(str(module_path(name))), spacy.blank("en").tokenizer, name == "minimality"
    # Nothing is remembered from the metric before.
    words._cut.cache_clear()
    words._tokenizer.cache_clear()
    words.words("Load the tokenizer.")
    inputs = {"predictions": [chain[1] for chain in chains], "references": [chain[0] for chain in chains]}
    ours, result = _timed(lambda: metric.compute(**inputs if pairs else {"predictions": chains}))

    def plain(chain: list[str]) -> int:
        tokens = [[token.text for token in tokenizer(text) if not token.is_space] for text in chain[: 3 - pairs]]
        distances = [nltk.edit_distance(first, second) for first, second in pairwise(tokens)]
        return distances[0] if pairs else max(0, distances[1] - distances[0])

    loop, theirs = _timed(lambda: [plain(chain) for chain in chains[:loop_rows]])
    values = np.ravel(result["distances" if pairs else "growths"])[: len(theirs)]
    note = f"{min(distinct, len(chains)):,} distinct reviews; loop timed on {len(theirs):,}"
    return _row(name, len(chains), loop * len(chains) / len(theirs), ours, theirs, values, note)


def _perplexity(texts: list[str], name: str) -> dict[str, Any]:
    runtime, metric = Runtime(), evaluate.load(str(module_path("base-ppl")), base_model=name)
    metric.compute(predictions=texts[: len(texts) // 8 + 1])
    before = _peak_megabytes()
    ours, result = _timed(lambda: metric.compute(predictions=texts))
    note = f"{runtime.dtype}; peak memory {before:,.0f} MB after an eighth, {_peak_megabytes():,.0f} MB after all"
    folder = locate(name).folder()
    tokenizer = AutoTokenizer.from_pretrained(folder)
    model = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32).to(runtime.device)

    @torch.inference_mode()
    def plain(text: str) -> float:
        ids, total = torch.tensor([[tokenizer.bos_token_id, *tokenizer(text)["input_ids"]]], device=model.device), 0.0
        for start in range(0, max(1, ids.shape[1] - 512), 512):
            labels = ids[:, start : start + 1024].clone()
            labels[:, : 512 if start else 1] = -100
            total += float(model(ids[:, start : start + 1024], labels=labels).loss * (labels >= 0).sum())
        return float(np.exp(total / (ids.shape[1] - 1)))

    plain("Warm up.")
    loop, theirs = _timed(lambda: [plain(text) for text in texts])
    return _row("base-ppl", len(texts), loop, ours, theirs, result["base_ppls"], note)


def _peak_megabytes() -> float:
    return megabytes(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)


def main() -> None:
    """Print the table."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--reviews", type=Path, default=REVIEWS, help="a file with a column of texts")
    parser.add_argument("--rows", type=int, default=10_000, help="for the distances; 0 leaves them out")
    parser.add_argument("--loop-rows", type=int, default=300, help="time the distance loops on this many")
    parser.add_argument("--ppl-rows", type=int, default=40, help="for perplexity; 0 leaves it out")
    parser.add_argument("--model", default=BASE_MODEL)
    rows = measure(**vars(parser.parse_args()))
    print_table("Metric speed", list(rows[0])[:-1], (list(row.values())[:-1] for row in rows))
    print("\n".join(f"{row['metric']}: {row['note']}" for row in rows))


if __name__ == "__main__":
    main()
