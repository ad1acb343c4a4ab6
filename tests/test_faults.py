"""Whatever stops a build, the last good corpus stays whole and a rerun gives the same rows."""

import errno
import os
import signal
import socket
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
from datasets import load_dataset

import cfdata
import toy
from cfdata.chain import Chain
from tests.helpers import ROOT, cli, corpus_rows, finish, reviews, rows_of, start, write_jsonl

# Each run goes on from the one before, and stops in the n-th call that it makes of a function.
STAGES = {
    "training": ("torch.optim:AdamW.step", 2),
    "original": ("cfdata.chain:Chain._read_originals", 2),
    "verify": ("cfdata.verify:Verifier._verdicts", 1),
    "metric": ("cfdata.models.causal:CausalLM.perplexities", 1),
    "step": ("cfdata.chain:Chain._edit", 2),
    "rows": ("cfdata.corpus.writer:Update._place", 2),
    "card": ("cfdata.corpus.writer:Update._write", 3),
}


@pytest.fixture(scope="module")
def command(tmp_path_factory, tiny_classifier, tiny_verifier, tiny_causal_lm):
    """A build that has every kind of stage."""
    rows = write_jsonl(tmp_path_factory.mktemp("rows") / "reviews.jsonl", reviews(20))
    models = ["--predictor", tiny_classifier, "--verifier", tiny_verifier]
    metrics = ["--set", f"metrics={{fine_ppl: true, base_model: {tiny_causal_lm}, train_examples: 40}}"]
    return ["build", rows, "--editor", "toy", "--steps", 2, *models, *metrics]


@pytest.fixture(scope="module")
def unbroken(command, tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    result = cli(*command, "--out", folder / "corpus", "--cache-dir", folder / "cache")
    assert result.exit_code == 0, result.output
    return corpus_rows(folder / "corpus")


@pytest.mark.parametrize("name", ["SIGKILL", "SIGINT"])
def test_a_signal_in_each_stage_loses_nothing(command, unbroken, tmp_path, name):
    out = tmp_path / "corpus"
    assert cli(*command[:-2], "--limit", 2, "--out", out, "--cache-dir", tmp_path / "other").exit_code == 0
    before = corpus_rows(out)
    for stage, (function, call) in STAGES.items():
        process = start(ROOT / "tests" / "interrupted.py", name, function, call, *command, "--out", out)
        _, err = process.communicate()
        assert process.returncode == {"SIGKILL": -signal.SIGKILL, "SIGINT": 130}[name], (stage, err)
        assert "Traceback" not in err and (name == "SIGKILL" or "run the same command" in err)
        assert corpus_rows(out) == before and len(load_dataset(str(out), "reviews-toy")["train"]) == len(before)
    assert cli(*command, "--out", out).exit_code == 0
    assert corpus_rows(out)[-len(unbroken) :] == unbroken
    assert not list(tmp_path.rglob("*.partial"))


def test_a_resumed_build_does_only_the_missing_work(build, monkeypatch):
    edit, shards = Chain._edit, []

    def counted(self, rows):
        shards.append(rows)
        if len(shards) == 3:
            raise KeyboardInterrupt
        return edit(self, rows)

    monkeypatch.setattr(Chain, "_edit", counted)
    with pytest.raises(KeyboardInterrupt):
        build(reviews(40))
    assert len(rows_of(build(reviews(40)))) == 80
    assert len(shards) == 5 and shards[2] == shards[3]


@pytest.mark.parametrize(("owner", "name"), [(os, "fsync"), (pq.ParquetWriter, "write_table"), (Path, "replace")])
def test_a_full_disk_gives_one_message_and_keeps_the_corpus(command, tmp_path, monkeypatch, owner, name):
    command = [*command[:-2], "--out", tmp_path / "corpus"]
    assert cli(*command, "--limit", 4).exit_code == 0
    before = corpus_rows(tmp_path / "corpus")

    def full(*_, **__):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(owner, name, full)
        result = cli(*command)
    assert result.exit_code == 1 and result.stderr.endswith("No space left on device\n")
    assert corpus_rows(tmp_path / "corpus") == before
    assert cli(*command).exit_code == 0
    assert {row["status"] for row in corpus_rows(tmp_path / "corpus")} == {"original", "flipped"}


@pytest.mark.parametrize("share", [0, 0.5, 0.9])
def test_truncated_cache_files_are_made_again(command, unbroken, tmp_path, share):
    assert cli(*command, "--out", tmp_path / "first").exit_code == 0
    files = [*(tmp_path / "cache").rglob("*.arrow"), *(tmp_path / "cache").rglob("*.safetensors")]
    assert {file.suffix for file in files} == {".arrow", ".safetensors"}
    for file in files:
        os.truncate(file, int(share * file.stat().st_size))
    assert cli(*command, "--out", tmp_path / "second").exit_code == 0
    assert corpus_rows(tmp_path / "second") == unbroken


def test_two_offline_builds_share_a_cache_and_a_corpus(command, unbroken, tmp_path):
    both = [
        start("-m", "cfdata", *command, "--out", tmp_path / "corpus", "--set", f"name={name}", HF_HUB_OFFLINE="1")
        for name in ("one", "two")
    ]
    for process in both:
        finish(process)
    assert corpus_rows(tmp_path / "corpus") == unbroken * 2


def test_a_rerun_imports_no_model_library_until_the_weights_change(tmp_path, tiny_classifier, tiny_verifier):
    rows, model = write_jsonl(tmp_path / "reviews.jsonl", reviews()), tmp_path / "model"
    model.symlink_to(tiny_classifier)
    arguments = ["build", rows, "--editor", "toy", "--predictor", model, "--set", "verifier=false"]
    arguments += ["--out", tmp_path / "corpus"]
    assert cli(*arguments).exit_code == 0
    first = corpus_rows(tmp_path / "corpus")
    script = "import sys; from cfdata.cli import main; main(standalone_mode=False); print('torch' in sys.modules)"
    assert finish(start("-c", script, *arguments)).endswith("False\n")
    model.unlink()
    model.symlink_to(tiny_verifier)
    assert cli(*arguments).exit_code == 0
    assert corpus_rows(tmp_path / "corpus")[-1]["probabilities"] != first[-1]["probabilities"]


def test_a_folder_of_other_files_is_left_alone(build, tmp_path):
    (tmp_path / "corpus").mkdir()
    (tmp_path / "corpus" / "README.md").write_text("mine")
    with pytest.raises(cfdata.InputError, match="holds other files"):
        build()
    assert [(file.name, file.read_text()) for file in (tmp_path / "corpus").iterdir()] == [("README.md", "mine")]


def test_without_the_hub_a_cached_model_works_and_another_is_named(tmp_path, tiny_classifier):
    repo = tmp_path / "hf" / "models--org--cached"
    (repo / "snapshots").mkdir(parents=True)
    (repo / "snapshots" / ("a" * 40)).symlink_to(tiny_classifier)
    (repo / "refs").mkdir()
    (repo / "refs" / "main").write_text("a" * 40)
    arguments = ["-m", "cfdata", "explain", "A good film.", "--editor", "toy", "--predictor"]
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        hub = {"HF_ENDPOINT": f"http://127.0.0.1:{closed.getsockname()[1]}", "HF_HUB_CACHE": str(tmp_path / "hf")}
        cached, absent = start(*arguments, "org/cached", **hub), start(*arguments, "org/absent", **hub)
        assert "{+bad+}" in finish(cached)
        _, err = absent.communicate()
    assert absent.returncode == 1 and "org/absent is not on this machine" in err and "Traceback" not in err


@pytest.mark.parametrize("fault", ["raises", "nan"])
def test_a_passing_fault_of_the_predictor_is_not_cached(build, fault):
    def flaky(texts):
        bad = np.array([text == "The film was good. 0" for text in texts])
        if fault == "raises" and bad.any():
            raise TimeoutError("try again")
        return np.where(bad[:, None], np.nan, toy.keywords(texts))

    statuses = {row["chain_id"]: row["status"] for row in rows_of(build(predictor=flaky))}
    assert statuses.pop("train-0") == "error" and set(statuses.values()) == {"flipped"}
    assert {row["status"] for row in rows_of(build())} == {"original", "flipped"}


def test_a_build_in_which_every_row_errs_exits_1(command, tmp_path, monkeypatch):
    monkeypatch.setattr(toy.Toy, "edit", lambda *_: 1 / 0)
    result = cli(*command[:-2], "--out", tmp_path / "corpus")
    assert result.exit_code == 1 and "Every row failed" in result.stderr and "Traceback" not in result.stderr
    assert not (tmp_path / "corpus").exists()
    assert isinstance(cli(*command[:-2], "--out", tmp_path / "corpus", "--debug").exception, cfdata.CfdataError)
