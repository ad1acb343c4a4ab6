"""What cfdata itself costs: start-up, a cached rebuild, many rows with a trivial editor, and time outside models.

python -m benchmarks.overhead [start] [cached] [share] [rows]
"""

import argparse
import json
import tempfile
import time
from collections.abc import Callable, Sequence
from itertools import cycle, islice
from pathlib import Path
from typing import Any
from unittest.mock import patch

from benchmarks.editor_runs import DATA, PREDICTOR, sample_texts, show
from benchmarks.processes import cfdata, python

_SENTENCE = "The plot was dull and the acting was worse."
_LOAD = f"""import spacy, transformers as t
spacy.load("en_core_web_sm")
for kind, name in [(t.AutoModelForSequenceClassification, "{PREDICTOR}"),
                   (t.AutoModelForMaskedLM, "distilbert/distilroberta-base")]:
    kind.from_pretrained(name), t.AutoTokenizer.from_pretrained(name)
"""
_TOY_BUILD = """import sys, cfdata, toy
rows, out, cache, steps = sys.argv[1:]
cfdata.build(rows, editor="toy", steps=int(steps), out=out, cache_dir=cache,
             predictor=toy.keywords, predictor_labels=toy.LABELS, predictor_version="1",
             verifier=toy.second_opinion, verifier_labels=toy.LABELS, verifier_version="2")
"""
_NO_TORCH = "import sys; from cfdata.cli import main; main(standalone_mode=False); assert 'torch' not in sys.modules"


def start(scratch: Path) -> list[dict[str, Any]]:
    """The best of three cold processes each. `explain` has learnt its lexicon in a run before."""
    programs: dict[str, list[object]] = {
        "cfdata --help": ["-m", "cfdata", "--help"],
        "import and load explain's models": ["-c", _LOAD],
        "cfdata explain": ["-m", "cfdata", "explain", _SENTENCE, "--cache-dir", scratch],
    }
    first = python(*programs["cfdata explain"])
    runs = {name: min(python(*program, HF_HUB_OFFLINE="1") for _ in range(3)) for name, program in programs.items()}
    runs["cfdata explain, first ever"] = first
    return [{"program": name, "s": run.seconds, "peak MB": run.megabytes} for name, run in runs.items()]


def cached(scratch: Path) -> list[dict[str, Any]]:
    """500 sentences and 10 steps with the real predictor, built again from the cache into a new folder."""
    rows = _write(scratch / "rows.jsonl", 500)
    command = ["build", rows, "--editor", "toy", "--steps", 10, "--set", "verifier=false", "--cache-dir", scratch / "c"]
    cfdata(*command, "--out", scratch / "first")
    run = min(python("-c", _NO_TORCH, *command, "--out", scratch / f"again-{n}") for n in range(3))
    return [{"program": "cached rebuild, without torch", "s": run.seconds, "peak MB": run.megabytes}]


def rows(scratch: Path, counts: Sequence[int] = (25_000, 250_000)) -> list[dict[str, Any]]:
    """One step on distinct sentences, with word lists as the editor and the classifiers. spaCy parses every one."""
    found = []
    for count in counts:
        file = _write(scratch / f"{count}.jsonl", count)
        run = python("-c", _TOY_BUILD, file, scratch / f"corpus-{count}", scratch / f"cache-{count}", 1)
        found.append({"rows": count, "s": run.seconds, "ms a row": 1000 * run.seconds / count, "MB": run.megabytes})
    return found


def share(scratch: Path, count: int = 20) -> list[dict[str, Any]]:
    """The time of a default build's shards, once its models are loaded. spaCy's parsing counts as outside."""
    from cfdata.cache import Cache
    from cfdata.models.runtime import Runtime
    from cfdata.options import contexts
    from cfdata.plan import Plan

    [context] = contexts("imdb", data=DATA / "imdb", split="test", limit=10 + count, steps=1)
    plan, in_batches, inside = Plan(context), Runtime.in_batches, list[float]()

    def timed(*arguments: Any, **options: Any) -> Any:
        started, result = time.perf_counter(), in_batches(*arguments, **options)
        inside.append(time.perf_counter() - started)
        return result

    warm_up, *shards = plan.shards()
    plan.run_shard(warm_up, Cache(scratch).map, int)
    with patch.object(Runtime, "in_batches", timed):
        started = time.perf_counter()
        for shard in shards:
            plan.run_shard(shard, Cache(scratch).map, int)
        total = time.perf_counter() - started
    return [{"reviews": count, "s a review": total / count, "outside model calls %": 100 * (1 - sum(inside) / total)}]


def _write(file: Path, count: int) -> Path:
    sentences = islice(cycle(sample_texts("sentences", 1000)), count)
    texts = (f"{text} It was good, {n}." for n, text in enumerate(sentences))
    file.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    return file


PARTS: dict[str, Callable[[Path], list[dict[str, Any]]]] = {f.__name__: f for f in (start, cached, share, rows)}


def main() -> None:
    """Print a table for each part."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", default=list(PARTS), metavar="PART")
    for name in parser.parse_args().parts:
        with tempfile.TemporaryDirectory() as scratch:
            show(name, PARTS[name](Path(scratch)))


if __name__ == "__main__":
    main()
