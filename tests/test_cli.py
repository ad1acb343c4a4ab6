import json

import pytest

from cfdata.cli import main
from tests.helpers import cli, finish, reviews, start, write_jsonl


def test_help_imports_no_heavy_library():
    script = "import sys; from cfdata.cli import main; main(['--help'], standalone_mode=False); print(*sys.modules)"
    loaded = set(finish(start("-c", script)).split())
    assert "click" in loaded and not loaded & {"numpy", "pyarrow", "pydantic", "datasets", "torch", "huggingface_hub"}


@pytest.mark.parametrize("command", main.commands)
def test_each_command_explains_itself(command):
    result = cli(command, "--help")
    assert result.exit_code == 0 and result.stdout.startswith("Usage:")


def test_build_prints_diffs_metrics_and_the_loading_line(tmp_path, tiny_classifier, tiny_verifier):
    rows = write_jsonl(tmp_path / "reviews.jsonl", reviews())
    command = ["build", rows, "--editor", "toy", "--predictor", tiny_classifier, "--verifier", tiny_verifier]
    command += ["--steps", 2, "--out", tmp_path / "corpus"]
    assert "Cached: 0 of 16 steps" in cli(*command, "--dry-run").stdout
    shown = cli(*command).stdout
    assert all(part in shown for part in ("-]{+", "min@n", "inc@n", "flip rate@n", "load_dataset("))
    [build] = json.loads(cli(*command, "--json").stdout)["builds"]
    assert [(step["flip_rate"], step["minimality"]) for step in build["steps"]] == [(1, 1), (1, 1)]
    assert "The film was [-bad-]{+good+}." in cli("show", tmp_path / "corpus").stdout


def test_a_text_cannot_steer_the_terminal(build, tmp_path):
    build([{"text": "A good \x1b[2J\x1b]0;title\x07 [bold]film[/bold].", "label": "positive"}])
    shown = cli("show", tmp_path / "corpus").stdout
    assert "\x1b" not in shown and "\x07" not in shown and "[bold]film[/bold]" in shown


def test_explain_shows_a_diff_or_says_why_not(tiny_classifier):
    options = ["--editor", "toy", "--predictor", tiny_classifier]
    assert "A [-good-]{+bad+} film." in cli("explain", "A good film.", *options).stdout
    failed = cli("explain", "The dog ran.", *options)
    assert failed.exit_code == 1 and "no_candidates" in failed.stderr
    assert cli("explain", " ", *options).exit_code == 2


def test_a_wrong_call_exits_2_without_a_traceback():
    result = cli("build", "imbd")
    assert result.exit_code == 2 and "imdb" in result.stderr and "Traceback" not in result.stderr


def test_a_builder_finds_its_own_subfolder(tmp_path, tiny_classifier):
    write_jsonl(tmp_path / "data" / "imdb" / "test.jsonl", reviews(6))
    write_jsonl(tmp_path / "data" / "newsgroups" / "test.jsonl", reviews(2))
    options = ["--editor", "toy", "--predictor", tiny_classifier, "--set", "verifier=false", "--dry-run"]
    assert "# 6 rows" in cli("build", "imdb", "--data", tmp_path / "data", "--split", "test", *options).stdout


def test_a_terminal_without_emoji_still_shows_the_chain(build, tmp_path):
    build([{"text": "A good film 👍", "label": "positive"}])
    assert "{+bad+} film \\U0001f44d" in finish(
        start("-m", "cfdata", "show", tmp_path / "corpus", PYTHONIOENCODING="ascii")
    )
