"""What users stored must open in every later release. Never regenerate `format-1`."""

import json
import shutil
from pathlib import Path

import pytest
from datasets import load_dataset

import cfdata
from cfdata.recipe import load_recipes
from tests.helpers import cli, corpus_rows


@pytest.fixture
def old(tmp_path):
    return Path(shutil.copytree(Path(__file__).with_name("format-1"), tmp_path / "corpus"))


def test_a_corpus_of_format_1_opens_whole(old):
    rows = corpus_rows(old)
    assert [row["step"] for row in rows] == [0, 1, 2] * 4
    assert load_dataset(str(old), "demo-pivot")["train"].to_list() == rows
    assert load_dataset(str(old))["train"].features["label"].names == ["negative", "positive"]
    assert cli("show", old).exit_code == 0
    assert cfdata.score(old)[0].by_step["minimality"][1].count == 4


def test_a_corpus_of_format_1_takes_another_build(old, build):
    rows = corpus_rows(old)
    assert len(build().corpus.builds) == 2 and corpus_rows(old)[: len(rows)] == rows


def test_a_recipe_of_format_1_loads(old):
    [recipe] = load_recipes(old / "recipes" / "demo-pivot.train.yaml", {})
    assert (recipe.source.name, recipe.editor.name, recipe.limit, recipe.steps) == ("demo", "pivot", 4, 2)


def change(corpus, edit):
    manifest = json.loads((corpus / "cfdata.json").read_text())
    edit(manifest)
    (corpus / "cfdata.json").write_text(json.dumps(manifest))


def test_a_later_format_is_refused(old):
    change(old, lambda manifest: manifest.update(format=2))
    with pytest.raises(cfdata.InputError, match="Upgrade cfdata"):
        cfdata.Corpus.open(old)


@pytest.mark.parametrize("key", ["file", "config", "split", "assets"])
def test_a_strangers_manifest_reaches_nothing_outside_its_folder(old, build, tmp_path, key):
    (mine := tmp_path / "mine.svg").write_text("mine")
    if key == "assets":
        change(old, lambda manifest: manifest.update(assets=["../mine.svg"]))
    else:
        change(old, lambda manifest: manifest["builds"][0].update({key: "../mine.svg"}))
    with pytest.raises(cfdata.InputError, match="damaged"):
        build()
    assert mine.read_text() == "mine"
