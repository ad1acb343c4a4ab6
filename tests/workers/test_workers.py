"""Every way of running a build gives the same corpus."""

import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

import cfdata
import toy
from cfdata.workers.cluster import _shares
from tests.helpers import ROOT, cli, corpus_rows, reviews, rows_of, write_jsonl


def dying_once(folder):
    """A predictor that notes its processes, and kills the first one that reaches the third shard."""

    def predict(texts):
        with (folder / "calls").open("a") as calls:
            print(os.getpid(), file=calls)
        if len((folder / "calls").read_text().split()) > 4 and not (folder / "died").exists():
            (folder / "died").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return toy.keywords(texts)

    return predict


@pytest.fixture
def alone(build, tmp_path):
    return rows_of(build(reviews(60), steps=2, out=tmp_path / "alone", cache_dir=tmp_path / "own"))


def test_processes_give_the_same_corpus_though_one_dies(build, alone, tmp_path):
    assert rows_of(build(reviews(60), steps=2, workers=2, predictor=dying_once(tmp_path))) == alone
    assert (tmp_path / "died").exists() and len(set((tmp_path / "calls").read_text().split())) == 3


def test_a_worker_that_always_dies_ends_the_build(build, monkeypatch):
    monkeypatch.setattr("cfdata.workers.processes.RETRIES", 0)
    with pytest.raises(cfdata.CfdataError, match="fewer --workers"):
        build(workers=2, predictor=lambda _: os._exit(1))


def test_parts_fill_the_cache_and_a_plain_build_assembles_them(tmp_path, tiny_classifier, tiny_verifier, monkeypatch):
    rows = write_jsonl(tmp_path / "reviews.jsonl", reviews(50))
    command = ["build", rows, "--editor", "toy", "--predictor", tiny_classifier, "--verifier", tiny_verifier]
    assert cli(*command, "--out", tmp_path / "alone", "--cache-dir", tmp_path / "own").exit_code == 0
    for part in ("0/3", "2/3"):
        assert cli(*command, "--shard", part, "--out", tmp_path / "corpus").exit_code == 0
    assert "Cached: 30 of 50 steps" in cli(*command, "--dry-run").stdout and not (tmp_path / "corpus").exists()
    assert cli(*command, "--shard", "1/3").exit_code == 0
    assert cli(*command, "--shard", "3/3").exit_code == 2
    monkeypatch.delattr(toy.Toy, "search")
    assert cli(*command, "--out", tmp_path / "corpus").exit_code == 0
    assert corpus_rows(tmp_path / "corpus") == corpus_rows(tmp_path / "alone")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """A Ray head on loopback, whose workers have a cache of their own."""
    pytest.importorskip("ray")
    home = tmp_path_factory.mktemp("ray")
    # Ray asks cloud metadata services where it runs, unless it finds a cluster config that tells it.
    (home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    own = {"HOME": str(home), "CFDATA_CACHE": str(home / "cache"), "PYTHONPATH": str(ROOT / "tests" / "plugin")}
    flags = [f"--port={port}", "--num-cpus=2", "--include-dashboard=false", "--disable-usage-stats"]
    command = [Path(sys.executable).with_name("ray"), "start", "--head", "--block", "--node-ip-address=127.0.0.1"]
    with (home / "log").open("w") as log:
        environment = os.environ | own | {"PYTHONUNBUFFERED": "1"}
        head = subprocess.Popen([*command, *flags], env=environment, stdout=log, stderr=log, start_new_session=True)
        try:
            while "Ray runtime started" not in (home / "log").read_text():
                assert head.poll() is None, (home / "log").read_text()
                time.sleep(0.2)
            yield f"127.0.0.1:{port}", home / "cache"
        finally:
            os.killpg(head.pid, signal.SIGKILL)
            head.wait()


def test_ray_loses_and_doubles_nothing_when_a_worker_is_killed(build, alone, cluster, tmp_path):
    assert rows_of(build(reviews(60), steps=2, ray=cluster[0], workers=2, predictor=dying_once(tmp_path))) == alone
    assert (tmp_path / "died").exists()


def test_ray_workers_are_sent_local_and_trained_models(build, cluster, tmp_path, tiny_classifier, tiny_masked_lm):
    options = {"editor": "pivot", "predictor": tiny_classifier, "settings": {"editor.model": tiny_masked_lm}}
    here = rows_of(build(out=tmp_path / "alone", cache_dir=tmp_path / "own", **options))
    there = rows_of(build(ray=cluster[0], **options))
    assert [row["text"] for row in there] == [row["text"] for row in here] and here[1]["status"] == "flipped"
    assert {folder.name.split("-")[0] for folder in (cluster[1] / "models").iterdir()} == {"copy", "pivot"}


def test_actors_are_sized_to_fit_the_cluster():
    assert _shares([{"CPU": 8}, {"CPU": 6}], 1, "auto") == (4, {"num_cpus": 3})
    assert _shares([{"CPU": 8, "GPU": 2}], 1, "auto") == (2, {"num_gpus": 1})
    assert _shares([{"CPU": 8, "GPU": 2}], 4, "auto") == (4, {"num_gpus": 0.5})
    with pytest.raises(cfdata.InputError, match="too few"):
        _shares([{"CPU": 2}], 3, "cpu")
