from itertools import pairwise

import numpy as np
import pytest
from datasets import ClassLabel, Dataset, DatasetDict, load_dataset

import cfdata
import toy
from cfdata.text.spans import Edit, apply_edits
from tests.helpers import reviews, rows_of


class Counting:
    def __init__(self):
        self.texts = []

    def __call__(self, texts):
        self.texts += texts
        return toy.keywords(texts)


def test_chains_alternate_and_edits_give_the_text(build):
    rows = rows_of(build(steps=3))
    assert [row["step"] for row in rows] == [0, 1, 2, 3] * 8
    for parent, row in pairwise(rows):
        if row["step"]:
            assert (row["status"], row["parent_text"], row["distance"]) == ("flipped", parent["text"], 1)
            assert row["label"] == row["predicted_label"] == row["target_label"] != parent["predicted_label"]
            edits = [Edit(edit["start"], edit["end"], edit["after"]) for edit in row["edits"]]
            assert apply_edits(row["parent_text"], edits) == row["text"]


def test_plain_load_dataset_opens_both_configs(build, tmp_path):
    build(steps=3)
    training = load_dataset(str(tmp_path / "corpus"))["train"]
    assert training.features["label"] == ClassLabel(names=toy.LABELS)
    assert len(training) == len(set(training["text"])) == 16
    assert len(load_dataset(str(tmp_path / "corpus"), "reviews-toy")["train"]) == 32


def test_a_rebuild_is_never_loaded_stale(build):
    assert len(build(limit=2).chains()) == 4
    assert len(build(limit=4).chains()) == 8


def test_every_input_gets_a_row_and_a_status(build):
    texts = ["A good film.", "thanks", "", None, " \n", "good " * 30_000]
    rows = rows_of(build([{"text": text} for text in texts]))
    last = {row["chain_id"]: row for row in rows}
    statuses = [last[f"train-{n}"]["status"] for n in range(6)]
    assert statuses == ["flipped", "no_candidates", "empty", "empty", "empty", "too_long"]
    assert last["train-5"]["parent_text"] == texts[5]


def test_one_schema_when_early_shards_give_no_edit(build):
    rows = rows_of(build([*({"text": f"hello {n}"} for n in range(1000)), {"text": "A good film."}], verifier=False))
    assert [row["text"] for row in rows if row["status"] == "flipped"] == ["A bad film."]


def test_a_rerun_calls_no_model_and_no_text_is_scored_twice(build):
    predictor = Counting()
    first = rows_of(build(reviews(30), predictor=predictor, steps=4))
    assert len(predictor.texts) == len(set(predictor.texts)) == 60
    assert rows_of(build(reviews(30), predictor=predictor, steps=4)) == first
    assert len(predictor.texts) == 60


def test_more_rows_and_steps_cost_only_the_new_part(build):
    predictor = Counting()
    small = rows_of(build(reviews(30), predictor=predictor, limit=10))
    before, predictor.texts = set(predictor.texts), []
    large = rows_of(build(reviews(30), predictor=predictor, limit=20))
    assert large[: len(small)] == small
    assert len(predictor.texts) == 20 and before.isdisjoint(predictor.texts)
    build(reviews(30), predictor=predictor, limit=20, steps=3)
    predictor.texts = []
    build(reviews(30), predictor=predictor, limit=20, steps=5)
    assert not predictor.texts


def test_a_function_with_no_version_is_never_taken_for_another(build):
    assert rows_of(build(predictor_version=None))[1]["status"] == "flipped"
    rows = rows_of(build(predictor=lambda texts: np.tile([0.9, 0.1], (len(texts), 1)), predictor_version=None))
    assert rows[1]["status"] == "no_flip"


def test_limit_is_stratified(build):
    rows = rows_of(build(sorted(reviews(100), key=lambda row: row["label"]), limit=20))
    assert sum(row["source_label"] == "positive" for row in rows if not row["step"]) == 10


@pytest.mark.parametrize("edits", [[], [Edit(0, 1, "A")], [Edit(1, 2, "  ")], [Edit(0, 1, "The")]])
def test_an_edit_that_does_not_flip_is_not_recorded_as_one(build, monkeypatch, edits):
    monkeypatch.setattr(toy.Toy, "edit", lambda _, tasks: [edits] * len(tasks))
    row = rows_of(build([{"text": "A good film."}]))[1]
    assert (row["status"], row["text"], row["edits"], row["label"]) == ("no_flip", None, [], None)


def test_an_editor_cannot_change_another_part_of_speech(build, monkeypatch):
    monkeypatch.setattr(toy.Toy, "edit", lambda _, tasks: [[Edit(2, 11, "bad")]] * len(tasks))
    with pytest.raises(cfdata.CfdataError, match="Every row failed"):
        build([{"text": "A good film."}], pos="adj")


def test_a_dataset_keeps_its_split_and_class_names(tmp_path):
    rows = Dataset.from_list(reviews()).class_encode_column("label").select([5, 2])
    options = {"editor": "toy", "predictor": toy.keywords, "predictor_labels": toy.LABELS, "verifier": False}
    chains = cfdata.build(DatasetDict(test=rows), split="test", out=tmp_path / "out", **options).chains()
    assert {row["text"]: row["label"] for row in chains} == {
        "A fine cast. 5": "positive",
        "A poor cast. 5": None,
        "I hated this story. 2": "negative",
        "I loved this story. 2": None,
    }
