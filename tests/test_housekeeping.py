import json
import os
import time

from filelock import FileLock

from tests.helpers import cli, rows_of


def listed(*arguments):
    result = json.loads(cli("cache", *arguments, "--json").stdout)
    return {row["kind"]: row for row in result.get("stored", result.get("pruned"))}


def test_the_cache_is_shown_by_kind_with_sizes(build, tmp_path):
    build()
    assert set(listed()) == {"stages/original", "stages/step", "stages/verify"}
    size = sum(file.stat().st_size for file in (tmp_path / "cache" / "stages" / "step").rglob("*.arrow"))
    assert listed("--kind", "step")["stages/step"]["bytes"] == size
    assert "stages/step" in cli("cache").stdout


def test_pruning_takes_what_has_gone_unused(build, tmp_path):
    build()
    for file in (tmp_path / "cache").rglob("*.arrow"):
        os.utime(file, (time.time() - 40 * 86_400,) * 2)
    build(verifier=False)
    assert set(listed("prune")) == {"stages/verify"}
    assert set(listed()) == {"stages/original", "stages/step"}


def test_pruning_spares_other_files_and_work_in_hand(build, tmp_path):
    rows = rows_of(build())
    [busy] = (tmp_path / "cache" / "stages" / "step").rglob("*.arrow")
    (notes := busy.with_name("notes.txt")).write_text("mine")
    with FileLock(f"{busy}.lock"):
        listed("prune", "--older-than", 0)
    assert set(listed()) == {"stages/step"} and notes.exists()
    assert rows_of(build()) == rows
