"""What the benchmarks of single editors share: texts to edit, and an editor run on them without the cache."""

import argparse
import json
import random
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

from cfdata.cache import Row
from cfdata.chain import Chain
from cfdata.cli.views import print_table
from cfdata.editors import Task
from cfdata.options import contexts

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
PREDICTOR = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
KINDS = ("sentences", "long-sentences", "short-reviews", "reviews")
_SHARD = 10


def sample_texts(kind: str, count: int, *, training: bool = False) -> list[str]:
    """A seeded sample of Amazon and Yelp sentences or of IMDb reviews. Training texts are never among the others.

    :param kind: `long-sentences` have 15 words or more, and `short-reviews` are the shortest seventh.
    """
    if kind.endswith("sentences"):
        lines = (line for file in sorted((DATA / "short-reviews").iterdir()) for line in file.read_text().splitlines())
        distinct = sorted({line.rpartition("\t")[0] for line in lines})
        random.Random(0).shuffle(distinct)
        texts = [text for text in distinct[training::2] if kind == "sentences" or len(text.split()) >= 15]
    else:
        rows = (DATA / "imdb" / ("train.jsonl" if training else "test.jsonl")).read_text().splitlines()
        texts = sorted((json.loads(row)["text"].replace("<br />", " ") for row in rows), key=len)
        texts = texts[: len(texts) // 7] if kind == "short-reviews" else texts
        random.Random(0).shuffle(texts)
    return texts[:count]


def chain_for(editor: str, *, train_on: Sequence[str] = ("none",), **options: Any) -> Chain:
    """The stages of a build with `editor`. `options` are those of `cfdata.build`."""
    [context] = contexts(pa.table({"text": list(train_on)}), editor=editor, **{"predictor": PREDICTOR, **options})
    return Chain(context)


def tasks_for(chain: Chain, texts: Sequence[str]) -> list[Task]:
    """What the chain's editor would be given."""
    return chain.tasks(chain.original.function([{"text": text} for text in texts]))


def run_editor(chain: Chain, texts: Sequence[str]) -> tuple[list[Row], float]:
    """One step's rows, and the seconds that reading and editing the texts took once all was loaded."""

    def step(shard: Sequence[str]) -> list[Row]:
        return chain.step.function(chain.original.function([{"text": text} for text in shard]))

    step(["The warm-up was good."])
    started = time.perf_counter()
    rows = [row for first in range(0, len(texts), _SHARD) for row in step(texts[first : first + _SHARD])]
    return rows, time.perf_counter() - started


def arguments(description: str | None, *, kind: str, count: int) -> argparse.ArgumentParser:
    """A parser with the flags that choose the texts."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--kind", choices=KINDS, default=kind)
    parser.add_argument("--count", type=int, default=count)
    return parser


def show(title: str, rows: list[dict[str, Any]]) -> None:
    """Print rows that have the same keys."""
    print_table(title, list(rows[0]), (list(row.values()) for row in rows))
