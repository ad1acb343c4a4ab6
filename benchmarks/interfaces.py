"""Every feature as a user calls it, each in a cold process, at a small size and at ten times that.

    python -m benchmarks.interfaces --size 2 --kinds sentences --editors pivot mice

Training stages that cfdata's cache already holds take no time; give CFDATA_CACHE an empty folder to time them.
"""

import argparse
import json
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from benchmarks.editor_runs import DATA, show
from benchmarks.processes import Run, cfdata, python
from cfdata.corpus import Corpus
from cfdata.recipe import parse_assignment

EDITORS = ("pivot", "mice", "textfooler", "polyjuice", "rl", "llm")
_UNTRAINED = ("textfooler", "llm")
# The options of `cfdata.build` for each kind of text.
KINDS = {
    "sentences": {"source": "imdb", "data": "short-reviews/yelp_labelled.txt", "train_data": "imdb/train.jsonl"},
    "reviews": {"source": "imdb", "data": "imdb"},
    "posts": {"source": "newsgroups", "data": "newsgroups"},
}
_CALL = "import cfdata, json, sys; getattr(cfdata, sys.argv[1])(*sys.argv[3:], **json.loads(sys.argv[2]))"
_EVALUATE = """import evaluate, sys
from cfdata import Corpus
from cfdata.scoring.install import module_path
name, corpus = sys.argv[1], Corpus.open(sys.argv[2])
column = "predicted_label" if name == "flip-rate" else "text"
chains = [[row[column] for row in chain] for chain in corpus.chains(corpus.builds[0])]
options = {"fine_model": sys.argv[3]} if name == "fine-ppl" else {}
options |= {"labels": corpus.builds[0].labels} if name == "flip-rate" else {}
evaluate.load(str(module_path(name))).compute(predictions=chains, **options)
"""


def measure(
    kind: str, size: int, editors: Sequence[str], settings: Sequence[str], scratch: Path
) -> Iterator[dict[str, Any]]:
    """A row for each training stage, and for each feature, interface and size."""
    source, paths = KINDS[kind]["source"], {key: str(DATA / v) for key, v in KINDS[kind].items() if key != "source"}
    flags = [part for key, path in paths.items() for part in (f"--{key.replace('_', '-')}", path)]
    overrides = {"editor_defaults.polyjuice.pairs": str(DATA / "imdb-pairs" / "train.jsonl")}
    overrides |= {"source.split": "test", **dict(map(parse_assignment, settings))}
    flags += [f"--set={key}={value}" for key, value in overrides.items()]
    trained = {}
    for stage in [*["predictor", "verifier"] * (kind == "posts"), "lm", *(e for e in editors if e not in _UNTRAINED)]:
        trained[stage] = cfdata("train", stage, source, *flags)
        yield _row(f"train {stage}", "command", None, trained[stage])
    lm = trained["lm"].output.strip()
    for count in (size, 10 * size):
        corpus = scratch / f"{kind}-{count}"
        for editor in editors:
            options = {**paths, "editor": editor, "limit": count, "steps": 1, "settings": overrides}
            command = ["build", source, *flags, "--editor", editor, "--limit", count, "--steps", 1, "--out", corpus]
            run = cfdata(*command, CFDATA_CACHE=_cold_cache(scratch))
            yield _row(f"build {editor}", "command", count, run) | _quality(corpus)
            call = json.dumps(options | {"out": str(scratch / "python")})
            run = python("-c", _CALL, "build", call, source, CFDATA_CACHE=_cold_cache(scratch))
            yield _row(f"build {editor}", "Python", count, run) | _quality(corpus)
        for name in ("minimality", "inconsistency", "flip-rate", "base-ppl", "fine-ppl"):
            yield _row(name, "evaluate", count, python("-c", _EVALUATE, name, corpus, lm))
        yield from _afterwards(corpus, count, lm, scratch)


def _afterwards(corpus: Path, count: int, lm: str, scratch: Path) -> Iterator[dict[str, Any]]:
    from tests.hub import Hub

    report = str(scratch / "report.html")
    features = {
        "score": (["--metric", "base-ppl", "--fine-model", lm], "score", {"metrics": ["base-ppl"], "fine_model": lm}),
        "report": (["--out", report], "write_report", {"out": report}),
    }
    for name, (flags, function, options) in features.items():
        # Scoring adds columns, so each interface is given a corpus that lacks them.
        copy = shutil.copytree(corpus, scratch / f"{corpus.name}-{name}")
        yield _row(name, "command", count, cfdata(name, copy, *flags, CFDATA_CACHE=_cold_cache(scratch)))
        run = python("-c", _CALL, function, json.dumps(options), corpus, CFDATA_CACHE=_cold_cache(scratch))
        yield _row(name, "Python", count, run)
    with Hub() as hub:
        local = hub.environment(scratch / "hf")
        yield _row("release", "command", count, cfdata("release", corpus, "org/a", "--version", "1.0.0", **local))
        yield _row(
            "release", "Python", count, python("-c", _CALL, "release", '{"version": "1.0.0"}', corpus, "org/b", **local)
        )
        hub.shutdown()


def _cold_cache(scratch: Path) -> str:
    """A cache that has the trained models and no rows."""
    from cfdata.cache import Cache

    folder = Path(tempfile.mkdtemp(dir=scratch))
    (folder / "models").symlink_to(Cache.at().root / "models")
    return str(folder)


def _row(feature: str, interface: str, count: int | None, run: Run) -> dict[str, Any]:
    timing = {"s": run.seconds, "peak MB": run.megabytes, "flipped %": None, "distance": None}
    return {"feature": feature, "interface": interface, "rows": count, **timing}


def _quality(folder: Path) -> dict[str, Any]:
    figures = Corpus.open(folder).builds[-1].figures
    assert figures
    [step] = figures.steps
    return {"flipped %": 100 * step.flip_rate, "distance": step.minimality}


def main() -> None:
    """Print a table for each kind of text."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--size", type=int, default=5)
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=list(KINDS))
    parser.add_argument("--editors", nargs="+", choices=EDITORS, default=list(EDITORS))
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="for every recipe")
    given = parser.parse_args()
    for kind in given.kinds:
        with tempfile.TemporaryDirectory() as scratch:
            show(kind, list(measure(kind, given.size, given.editors, given.set, Path(scratch))))


if __name__ == "__main__":
    main()
