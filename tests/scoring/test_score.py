import csv
import json
import shutil

import numpy as np
import pandas as pd
import pytest

import toy
from cfdata.corpus import Corpus
from cfdata.errors import InputError
from cfdata.models.runtime import Runtime
from cfdata.scoring.api import score
from tests.helpers import SHARED_DATA, cli, needs_shared_data, reviews, rows_of, write_jsonl

CHAINS = [
    ["The movie was great.", "The movie was awful.", "The film was really good.", "The film was really bad."],
    ["I liked it.", "I didn't like it!", "I did like it!"],
    ['Fine acting, "yes".'],
]
PADDED = [[*chain, None, None, None][:4] for chain in CHAINS]


def values(scores, key):
    return [estimate.value for estimate in scores.by_step[key].values()]


def table(path):
    corpus = Corpus.open(path)
    return corpus.table(corpus.builds[0]).to_pylist()


def test_a_corpus_alone_can_be_scored(build, tmp_path):
    built = build([*reviews(6), {"text": "hello", "label": "negative"}, {"text": "", "label": "negative"}], steps=3)
    (tmp_path / "reviews.jsonl").unlink()
    shutil.rmtree(tmp_path / "cache")
    [scores], steps = score(built.corpus.path), built.builds[0].figures.steps
    assert values(scores, "minimality") == [step.minimality for step in steps]
    assert values(scores, "flip_rate") == [step.flip_rate for step in steps] == [6 / 7, 1, 1]
    assert values(scores, "flip_rate_all") == values(scores, "verified_flip_rate") == [6 / 8] * 3
    assert Corpus.open(built.corpus.path).manifest == built.corpus.manifest


def test_scoring_adds_the_columns_that_a_build_would(build, tmp_path, tiny_causal_lm, tiny_masked_lm, monkeypatch):
    rows, path = [*reviews(4), {"text": "hello", "label": "negative"}], tmp_path / "corpus"
    before = rows_of(build(rows, steps=2, precision="fp32"))
    with monkeypatch.context() as patch:
        patch.delattr(toy.Toy, "search")
        assert cli("score", path, "--base-model", tiny_causal_lm).exit_code == 0
        done = cli("score", path, "--metric", "fine-ppl", "--embedder", tiny_masked_lm)
    assert "Fine-tuned perplexity @2" in done.stdout
    after, [record] = table(path), Corpus.open(path).builds
    assert [{name: row[name] for name in before[0]} for row in after] == before
    assert Corpus.open(path).load(record.config, "train")["base_ppl"][0] == after[0]["base_ppl"]
    rebuilt = rows_of(build(rows, steps=2, precision="fp32", metrics=record.recipe["metrics"], out=tmp_path / "again"))
    for column in ("base_ppl", "fine_ppl", "similarity"):
        assert [row[column] or -1 for row in after] == pytest.approx([row[column] or -1 for row in rebuilt], rel=1e-5)
    monkeypatch.delattr(Runtime, "load")
    score(path, metrics="all")
    assert Corpus.open(path).builds == [record]


def test_fine_ppl_on_a_corpus_without_its_source_says_what_is_missing(build, tmp_path, tiny_causal_lm):
    path = build().corpus.path
    (tmp_path / "reviews.jsonl").unlink()
    with pytest.raises(InputError, match="--fine-model"):
        score(path, metrics="fine-ppl", base_model=tiny_causal_lm)
    assert "fine_ppl" not in table(path)[0]
    train = write_jsonl(tmp_path / "other.jsonl", reviews(30)[10:])
    [scores] = score(path, metrics="fine-ppl", base_model=tiny_causal_lm, train_data=train)
    assert list(scores.by_step["fine_ppl"]) == [0, 1]
    assert "base_ppl" not in scores.by_step


def long_rows():
    rows = [(f"c{number}", step, text) for number, chain in enumerate(CHAINS) for step, text in enumerate(chain)]
    return pd.DataFrame(rows[::-1], columns=["chain_id", "step", "text"])


LAYOUTS = {
    "lists.jsonl": lambda path: write_jsonl(path, [{"chain": chain} for chain in CHAINS]),
    "python-lists.csv": lambda path: pd.DataFrame({"Chain": CHAINS, "label": 1}).to_csv(path),
    "numpy-lists.csv": lambda path: pd.DataFrame({"texts": list(map(np.array, CHAINS)), "label": 1}).to_csv(path),
    "json-lists.csv": lambda path: pd.DataFrame({"chain": list(map(json.dumps, CHAINS))}).to_csv(path, index=False),
    "long.csv": lambda path: long_rows().to_csv(path, index=False, sep=";", encoding="utf-8-sig"),
    "long.parquet": lambda path: long_rows().to_parquet(path),
    "wide.csv": lambda path: pd.DataFrame(PADDED, columns=["original", "edit 1", "edit 2", "edit 3"]).to_csv(path),
    "wide.xlsx": lambda path: pd.DataFrame(PADDED, columns=[f"step_{n}" for n in range(4)]).to_excel(path, index=False),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_chains_score_the_same_in_every_layout(tmp_path, name):
    LAYOUTS[name](tmp_path / name)
    [scores] = score(tmp_path / name)
    assert values(scores, "minimality") == [2.5, 2.25, 2]
    assert values(scores, "inconsistency") == [1, 2 / 3]
    assert scores.statuses == {"original": 3, "edited": 5, "failed": 2}


def test_pairs_with_a_predictor_and_a_file_of_rows(tmp_path, tiny_causal_lm):
    pairs = [("A good film.", "A bad film."), ("=good", "=fine"), ("A good cast.", ""), ("A poor cast.", "-1")]
    pd.DataFrame(pairs, columns=["before", "after"]).to_csv(file := tmp_path / "pairs.csv", index=False)
    columns = {"original_column": "before", "edited_columns": ["after"]}
    [scores] = score(file, predictor=toy.keywords, base_model=tiny_causal_lm, out=tmp_path / "rows.csv", **columns)
    assert (values(scores, "flip_rate"), values(scores, "minimality")) == ([0.25], [1])
    assert [estimate.count for estimate in scores.by_step["base_ppl"].values()] == [4, 2]
    rows = list(csv.DictReader((tmp_path / "rows.csv").read_text("utf-8-sig").splitlines()))
    assert [(row["text"], row["distance"]) for row in rows[1::2]] == [
        ("A bad film.", "1"),
        ("'=fine", "1"),
        ("", ""),
        ("", ""),
    ]


def test_a_named_predictor_on_the_command_line(tmp_path, tiny_classifier):
    file = write_jsonl(tmp_path / "pairs.jsonl", [{"text": "the film was good", "edited": "the film was bad"}])
    [scores] = json.loads(cli("score", file, "--predictor", tiny_classifier, "--json").stdout)
    assert scores["by_step"]["flip_rate"]["1"]["value"] == 1


def test_a_corpus_against_human_edits(build, tmp_path):
    path = build(reviews(2)).corpus.path
    human = write_jsonl(tmp_path / "human.jsonl", [{"text": "The film was bad. 0", "edited": "The film is great. 0"}])
    [scores] = score(path, human=human)
    assert [scores.human[key].value for key in ("position_precision", "position_recall", "word_f1")] == [1, 0.5, 0]
    with pytest.raises(InputError, match="None of the texts"):
        score(path, human=write_jsonl(human, [{"text": "Something else.", "edited": "Another thing."}]))


@pytest.mark.parametrize(
    ("rows", "flags", "message"),
    [
        ([{"a": "x y", "b": "x z"}], [], "--original-column"),
        ([{"text": "x", "edited": "y", "counterfactual": "z"}], [], "--edited-column"),
        ([{"text": "x", "edited": "y"}], ["--edited-column", "edit"], "Did you mean 'edited'"),
        ([{"text": "x", "edited": "y"}], ["--metric", "baseppl"], "Did you mean 'base-ppl'"),
        ([{"text": "x", "edited": "y"}], ["--metric", "fine-ppl"], "--fine-model"),
        ([{"text": "x", "edited": "y"}], ["--out", "rows.jsonl"], "exists"),
        ([{"chain": "just a text"}], [], "not a list of texts"),
        ([{"chain": ["alone"]}] * 2, [], "holds no edits"),
        ([{"chain_id": 1, "step": step, "text": "x"} for step in (1, 2)], [], "lacks step 0"),
        ([{"chain_id": 1, "step": 0, "text": "x"}] * 2, [], "twice"),
    ],
)
def test_unclear_input_is_refused(tmp_path, monkeypatch, rows, flags, message):
    monkeypatch.chdir(tmp_path)
    done = cli("score", write_jsonl(tmp_path / "rows.jsonl", rows), *flags)
    assert (done.exit_code, message in done.stderr) == (2, True), done.stderr


@needs_shared_data
def test_published_edits_against_the_crowd_s():
    human = SHARED_DATA / "imdb-pairs/test.jsonl"
    [crowd], [mice] = (score(SHARED_DATA / f"peer-edits/{name}.jsonl", human=human) for name in ("crowd", "mice"))
    assert mice.statuses["failed"] == 1
    assert crowd.human["position_f1"].count > 380
    assert crowd.human["position_f1"].value > 0.95
    assert mice.human["position_chance"].value < mice.human["position_precision"].value < 0.6
