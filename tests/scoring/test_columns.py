import json
import shutil
from pathlib import Path

import pytest

import cfdata
from cfdata.errors import InputError
from cfdata.models.causal import CausalLM
from cfdata.models.runtime import Runtime
from cfdata.training import lm
from tests.helpers import cli, reviews, rows_of, write_jsonl


@pytest.fixture
def trained_on(monkeypatch):
    """The texts of each run of `train_lm`."""
    runs, train = [], lm.train_lm
    monkeypatch.setattr(lm, "train_lm", lambda out, **how: (runs.append(how["texts"]), train(out, **how)))
    return runs


def test_a_build_has_no_metric_column_unless_asked(build):
    assert not {"base_ppl", "fine_ppl", "similarity"} & rows_of(build())[0].keys()


def test_columns_are_filled_where_there_is_a_text_and_then_cached(build, tiny_causal_lm, tiny_masked_lm, monkeypatch):
    rows = [*reviews(2), {"text": "hello", "label": "negative"}, {"text": "", "label": "negative"}]
    metrics = {"base_ppl": True, "base_model": tiny_causal_lm, "embedder": tiny_masked_lm}
    first = rows_of(build(rows, metrics=metrics))
    assert [row["base_ppl"] is None for row in first] == [row["text"] is None for row in first]
    assert [row["similarity"] is None for row in first] == [row["status"] != "flipped" for row in first]
    monkeypatch.delattr(Runtime, "load")
    assert rows_of(build(rows, metrics=metrics)) == first


def test_new_weights_at_the_same_path_give_new_values(build, tiny_causal_lm, tmp_path):
    folder = shutil.copytree(tiny_causal_lm, tmp_path / "lm")
    before = rows_of(build(metrics={"fine_model": str(folder)}))[0]["fine_ppl"]
    lm.train_lm(folder, base=Path(tiny_causal_lm), texts=["The film."] * 40, runtime=Runtime("cpu"), seed=0)
    assert rows_of(build(metrics={"fine_model": str(folder)}))[0]["fine_ppl"] != before


def test_the_model_of_train_lm_is_the_build_s_and_has_not_seen_its_texts(build, tiny_causal_lm, tmp_path, trained_on):
    file = write_jsonl(tmp_path / "reviews.jsonl", reviews(200))
    settings = {"base_model": tiny_causal_lm, "train_examples": 120}
    done = cli("train", "lm", file, "--json", *(f"--set=metrics.{key}={value}" for key, value in settings.items()))
    metrics = {"base_ppl": True, "fine_ppl": True, **settings}
    build(reviews(200), limit=4, metrics=metrics)
    rows = rows_of(build(reviews(200), limit=8, metrics=metrics))
    [texts] = trained_on
    assert len(texts) == 120
    assert not {row["text"] for row in rows} & set(texts)
    assert all(row["fine_ppl"] < row["base_ppl"] for row in rows)
    model = CausalLM(Path(json.loads(done.stdout)["model"]), Runtime())
    assert model.perplexities([rows[0]["text"]])[0] == pytest.approx(rows[0]["fine_ppl"], rel=1e-3)


def test_rows_to_edit_are_left_out_of_training_even_if_the_budget_is_not_met(build, tiny_causal_lm, trained_on):
    rows = rows_of(build(reviews(12), limit=4, metrics={"fine_ppl": True, "base_model": tiny_causal_lm}))
    assert set(trained_on[0]) == {row["text"] for row in reviews(12)} - {row["text"] for row in rows}


def test_without_training_rows_fine_ppl_is_refused(build, tiny_causal_lm):
    with pytest.raises(cfdata.InputError, match="--train-data"):
        build(split="test", metrics={"fine_ppl": True, "base_model": tiny_causal_lm})


def test_a_classifier_is_no_base_for_training(build, tiny_classifier):
    with pytest.raises(InputError, match="not a causal language model"):
        build(metrics={"fine_ppl": True, "base_model": tiny_classifier})
