"""Every feature as a user calls it, at a small size and at ten times that.

    python -m benchmarks.interfaces --size 2 --kinds sentences --parts build --editors pivot mice

A command is a cold process. From Python or `evaluate` one process makes both calls, so only the first pays for imports.
Each call loads its models, and finds none of its results in the cache.
"""

import argparse
import json
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from benchmarks.editor_runs import DATA, show
from benchmarks.processes import cfdata, python
from cfdata.cache import Cache, Row
from cfdata.corpus import Corpus

EDITORS = ("pivot", "mice", "textfooler", "textfooler-quick", "polyjuice", "rl", "llm")
PARTS = ("train", "build", "afterwards")
# A builder, the rows to edit and the rows to train on.
KINDS = {
    "sentences": ("imdb", "short-reviews/yelp_labelled.txt", "imdb/train.jsonl"),
    "reviews": ("imdb", "imdb/test.jsonl", "imdb/train.jsonl"),
    "posts": ("newsgroups", "newsgroups/test.jsonl", "newsgroups/train.jsonl"),
}
# For each training stage, the setting that sizes it and its value at size 1. pivot reads all the rows that it is given.
_TRAINING = {
    "predictor": ("predictor.train_examples", 16),
    "verifier": ("verifier.train_examples", 16),
    "lm": ("metrics.train_examples", 2),
    "pivot": (None, 20),
    "mice": ("editor.train_examples", 10),
    "polyjuice": ("editor.train_examples", 5),
    "rl": ("editor.episodes", 1),
}
# The builds' own models are trained first and kept. These get less than by default, which would take hours.
_SETTINGS = {
    "source.split": "test",
    "predictor.train_examples": 3500,
    "verifier.train_examples": 200,
    "metrics.train_examples": 20,
    "editor_defaults.rl.episodes": 20,
    "editor_defaults.polyjuice.pairs": str(DATA / "imdb-pairs" / "train.jsonl"),
}


@dataclass
class Call:
    """A function of `cfdata` with its arguments, which the command of the same name takes too."""

    function: str
    arguments: Sequence[object]
    options: dict[str, Any] = field(default_factory=dict)

    def command(self) -> list[object]:
        """The same call for the command line."""
        flags = [f"--{key.replace('_', '-')}={value}" for key, value in self.options.items() if key != "settings"]
        flags += [f"--set={key}={value}" for key, value in self.options.get("settings", {}).items()]
        flags = [flag.replace("--metrics=", "--metric=") for flag in flags]
        return [self.function.removeprefix("write_"), *self.arguments, *flags]


class Bench:
    """The measurements for one kind of text."""

    def __init__(self, kind: str, size: int, scratch: Path) -> None:
        self.source, self.rows, self.training = (KINDS[kind][0], *(DATA / file for file in KINDS[kind][1:]))
        self.options = {"data": self.rows, "train_data": self.training, "settings": _SETTINGS}
        self.sizes, self.scratch = (size, 10 * size), scratch
        self.texts = self.rows if kind == "sentences" else self.training
        self.cases = [(interface, size) for interface in ("command", "python") for size in self.sizes]

    def train(self) -> Iterator[Row]:
        """Each stage learns from this kind of text, but Polyjuice, which has only the pairs of reviews."""
        lines = self.texts.read_text().splitlines(keepends=True)
        predictor = {"predictor": self._trained("predictor")} if self.source == "newsgroups" else {}
        for stage, (key, unit) in _TRAINING.items():
            if stage == "polyjuice" and (self.source, self.texts) != ("imdb", self.training):
                continue
            calls = []
            for _, size in self.cases:
                rows = self._folder() / self.texts.name
                rows.write_text("".join(lines[:: max(1, len(lines) // (200 * self.sizes[0] if key else unit * size))]))
                settings = _SETTINGS | ({key: unit * size} if key else {})
                options = self.options | {"train_data": rows, "settings": settings, "cache_dir": self._folder()}
                calls.append(Call("train", [stage, self.source], options | (predictor if stage != "predictor" else {})))
            yield self._timed(f"train {stage}", calls) | {"size": unit * self.sizes[0]}

    def build(self, editors: Sequence[str]) -> Iterator[Row]:
        """One step with the verifier. The quality is that of the larger build."""
        if self.source == "newsgroups":
            self._trained("verifier")
        for editor in editors:
            if editor in _TRAINING:
                self._trained(editor)
            calls = []
            for interface, size in self.cases:
                own = {"editor": editor, "limit": size, "steps": 1, "out": self._corpus(interface, size)}
                calls.append(Call("build", [self.source], self.options | own | {"cache_dir": self._cold_cache()}))
            row = self._timed(f"build {editor}", calls)
            figures = next(b.figures for b in Corpus.open(self._corpus(*self.cases[-1])).builds if b.editor == editor)
            assert figures
            yield row | {"flipped %": round(100 * figures.steps[0].flip_rate), "distance": figures.steps[0].minimality}

    def afterwards(self) -> Iterator[Row]:
        """The metrics of the first build; the report and a release, to a server on loopback, of all builds."""
        from tests.hub import Hub

        lm, corpora = self._trained("lm"), [self._corpus(*case) for case in self.cases]
        for name in ("minimality", "inconsistency", "flip-rate", "base-ppl", "fine-ppl"):
            options = {"fine_model": lm} if name == "fine-ppl" else {}
            yield self._timed(f"evaluate {name}", [Call("evaluate", [name, c], options) for c in corpora[:2]])
        options = {"metrics": "all", "fine_model": lm, "config": Corpus.open(corpora[0]).builds[0].config}
        yield self._timed("score", [Call("score", [c], options | {"cache_dir": self._cold_cache()}) for c in corpora])
        yield self._timed("report", [Call("write_report", [c], {"out": self._folder()}) for c in corpora])
        with Hub() as hub:
            calls = [Call("release", [c, f"org/{c.name}"], {"version": "1.0.0"}) for c in corpora]
            row = self._timed("release", calls, **hub.environment(self._folder()))
            hub.shutdown()
        yield row

    def _timed(self, feature: str, calls: Sequence[Call], **environment: str) -> Row:
        """The last two calls are made from Python, and any before them as commands."""
        commands = [cfdata(*call.command(), **environment) for call in calls[:-2]]
        program = json.dumps([[call.function, call.arguments, call.options] for call in calls[-2:]], default=str)
        run = python("-m", "benchmarks.calls", program, **environment)
        seconds = [None, None, *(command.seconds for command in commands), *map(float, run.output.split()[-2:])][-4:]
        times = dict(zip(("command s", "at 10x", "Python s", "then 10x"), seconds, strict=True))
        peak = max(each.megabytes for each in [*commands, run])
        return {"feature": feature, "size": self.sizes[0], **times, "MB": peak, "flipped %": None, "distance": None}

    def _trained(self, stage: str) -> str:
        return cfdata(*Call("train", [stage, self.source], self.options).command()).output.strip()

    def _corpus(self, interface: str, size: int) -> Path:
        return self.scratch / f"{interface}-{size}"

    def _folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def _cold_cache(self) -> Path:
        """A cache that has the trained models and no rows."""
        folder = self._folder()
        (folder / "models").symlink_to(Cache.at().root / "models")
        return folder


def main() -> None:
    """Print a table for each kind of text and part."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--size", type=int, default=1)
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=list(KINDS))
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS, help="afterwards includes build")
    parser.add_argument("--editors", nargs="+", choices=EDITORS, default=EDITORS)
    given = parser.parse_args()
    for kind in given.kinds:
        with tempfile.TemporaryDirectory() as scratch:
            bench = Bench(kind, given.size, Path(scratch))
            if "train" in given.parts:
                show(f"{kind}: training", list(bench.train()))
            if {"build", "afterwards"} & set(given.parts):
                show(f"{kind}: builds", list(bench.build(given.editors)))
            if "afterwards" in given.parts:
                show(f"{kind}: metrics, report and release", list(bench.afterwards()))


if __name__ == "__main__":
    main()
