"""Rows, files and calls that many tests share."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from cfdata.cli import main
from cfdata.corpus import Corpus

ROOT = Path(__file__).parent.parent
SHARED_DATA = ROOT.parent / "shared" / "data"
needs_shared_data = pytest.mark.skipif(not SHARED_DATA.is_dir(), reason="the public data in ../shared/data is absent")


def reviews(count=8):
    """Distinct rows, negative and positive in turn, that `toy.keywords` gets right."""
    shapes = [
        ("The film was {}.", "bad", "good"),
        ("I {} this story.", "hated", "loved"),
        ("A {} cast.", "poor", "fine"),
    ]
    return [
        {
            "text": f"{shapes[n // 2 % 3][0].format(shapes[n // 2 % 3][1 + n % 2])} {n}",
            "label": ["negative", "positive"][n % 2],
        }
        for n in range(count)
    ]


def write_jsonl(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def rows_of(built):
    """The rows of the first build of a `cfdata.build` result."""
    return built.corpus.table(built.builds[0]).to_pylist()


def cli(*arguments):
    """Run the command line in this process."""
    return CliRunner().invoke(main, [str(argument) for argument in arguments])


def start(*arguments, **environment):
    """Start Python in a new process that can import the toy plugin."""
    paths = os.pathsep.join([str(ROOT), str(ROOT / "tests" / "plugin")])
    return subprocess.Popen(
        [sys.executable, *map(str, arguments)],
        env={**os.environ, "PYTHONPATH": paths, **environment},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def finish(process):
    """Wait for a process from `start` to succeed, and give its output."""
    out, err = process.communicate(timeout=240)
    assert process.returncode == 0, err
    return out


def corpus_rows(folder):
    """The rows of every build in a corpus folder."""
    corpus = Corpus.open(folder)
    return [row for build in corpus.builds for row in corpus.table(build).to_pylist()]
