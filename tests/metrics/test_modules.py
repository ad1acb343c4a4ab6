import re
from pathlib import Path

import evaluate
import nltk
import numpy as np
import pandas as pd
import pytest
from datasets import Dataset
from hypothesis import given, settings
from hypothesis import strategies as st

import toy
from cfdata.cards.metric import space_files
from cfdata.errors import InputError
from cfdata.scoring.install import NAMES, module_path
from cfdata.text.words import words
from tests.helpers import reviews

A = [
    "The movie was great.",
    "The movie was awful.",
    "The film was really good.",
    "The film was really bad.",
    "A truly good film.",
]
B = ["I liked it.", "I didn't like it!", "I did like it!"]
C = ["Fine acting."]
PAIRS = [
    ("The movie was great.", "The movie was awful.", 1, 0.2),
    ("I liked it.", "I didn't like it!", 4, 1.0),
    ("Great  film\n", "great film", 1, 0.5),
    ("A well-made film", "A bad film", 3, 0.6),
    ("good not", "not good", 2, 1.0),
    ("What a mess !", "What a mess!", 0, 0),
    ("", "bad film", 2, 0),
]


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    folder = str(tmp_path_factory.mktemp("evaluate"))
    return lambda name, **options: evaluate.load(str(module_path(name)), cache_dir=folder, **options)


def series(result, name):
    return [value for key, value in result.items() if re.fullmatch(rf"{name}@\d+", key)]


def test_the_published_pairs(load):
    originals, edited, raw, shares = map(list, zip(*PAIRS, strict=True))
    result = load("minimality").compute(predictions=edited, references=originals)
    assert (result["distances"], result["normalised_distances"]) == (raw, shares)
    assert (result["minimality"], result["normalised_minimality"]) == pytest.approx((np.mean(raw), np.mean(shares)))
    assert result["minimality_ci"][0] < result["minimality"] < result["minimality_ci"][1]


@pytest.mark.parametrize(
    ("chains", "mins", "incs"),
    [
        ([A], [1, 2, 1.6667, 2.5], [2, 1, 2]),
        ([A, B, C], [2.5, 2.25, 2, 2.5], [1, 0.6667, 1.5]),
        ([C, B, A], [2.5, 2.25, 2, 2.5], [1, 0.6667, 1.5]),
        ([[], [None], [*B, None, "ignored"], [*C, float("nan")], A], [2.5, 2.25, 2, 2.5], [1, 0.6667, 1.5]),
    ],
)
def test_the_published_chains(load, chains, mins, incs):
    result = evaluate.combine([load("minimality"), load("inconsistency")]).compute(predictions=chains)
    assert series(result, "min") == pytest.approx(mins, abs=1e-4)
    assert series(result, "inc") == pytest.approx(incs, abs=1e-4)
    assert result["inconsistency"] == incs[-1]


def test_the_distances_of_the_thesis_table(load):
    chain = ["x " * length for length in np.cumsum([1, 1, 1, 1, 1, 2, 1, 1, 1, 1])]
    result = evaluate.combine([load("minimality"), load("inconsistency")]).compute(predictions=[chain])
    assert [result[key] for key in ("min@5", "min@9", "inc@3", "inc@4", "inc@8")] == pytest.approx(
        [1.2, 1.1111, 0, 0.25, 0.125], abs=1e-4
    )
    assert "inc@9" not in result


@settings(max_examples=25)
@given(st.lists(st.tuples(*[st.text("ab' .\n", max_size=15)] * 2), min_size=1, max_size=5))
def test_distances_are_nltk_s(load, pairs):
    originals, edited = zip(*pairs, strict=True)
    result = load("minimality").compute(predictions=edited, references=originals)
    assert result["distances"] == [nltk.edit_distance(words(first), words(second)) for first, second in pairs]


def test_batches_add_up_and_are_then_forgotten(load):
    metric = load("inconsistency")
    metric.add_batch(predictions=[[], C])
    metric.add(prediction=B)
    assert metric.compute(predictions=[A]) == load("inconsistency").compute(predictions=[[], C, B, A])
    assert metric.compute(predictions=[B])["inc@1"] == 0


@pytest.mark.parametrize("wrap", [np.array, pd.Series, tuple, lambda texts: Dataset.from_dict({"t": texts})["t"]])
def test_columns_of_any_library_are_taken(load, wrap):
    assert load("minimality").compute(predictions=wrap(A[1:]), references=wrap(A[:-1]))["distances"] == [1, 3, 1, 5]


def test_a_failed_edit_adds_no_distance(load):
    result = load("minimality").compute(predictions=[None, B[1]], references=[A[0], B[0]])
    assert (result["distances"], result["minimality"], result["minimality_ci"]) == ([None, 4], 4, None)


def test_the_distance_can_be_swapped(load, tiny_masked_lm):
    metric, chain = load("inconsistency"), ["the film", "the film", "the bad film"]
    assert metric.compute(predictions=[chain], distance="characters")["inc@1"] == 4
    assert metric.compute(predictions=[chain], distance=lambda first, second: len(second) / 8)["inc@1"] == 0.5
    assert 0 < metric.compute(predictions=[chain], distance="embedding", embedder=tiny_masked_lm)["inc@1"] < 1
    assert load("inconsistency", distance="characters").compute(predictions=[chain])["inc@1"] == 4


@pytest.mark.parametrize(
    ("name", "call", "message"),
    [
        ("inconsistency", {"predictions": A}, "must be a list"),
        ("inconsistency", {"predictions": [A], "distance": "word"}, "Did you mean 'words'"),
        ("inconsistency", {"predictions": [A], "distance": lambda *_: None}, "finite number"),
        ("inconsistency", {"predictions": [A], "distanse": "words"}, "Did you mean 'distance'"),
        ("inconsistency", {"predictions": [A], "references": C}, "take no references"),
        ("minimality", {"predictions": A, "references": B}, "5 predictions and 3 references"),
        ("minimality", {"predictions": "good", "references": "poor"}, "must be a list"),
        ("minimality", {"predictions": [1], "references": C}, "Expected a text"),
        ("minimality", {"predictions": [], "references": []}, "nothing to score"),
        ("minimality", {}, "nothing to score"),
        ("flip-rate", {"predictions": [A]}, "looks like a text"),
        ("flip-rate", {"predictions": [[0, 1, 2]], "targets": [[1]]}, "a target for each edit"),
        ("flip-rate", {"predictions": [[0.2, 0.8]]}, "not a label"),
        ("fine-ppl", {"predictions": A}, "cfdata train lm"),
    ],
)
def test_wrong_calls_are_refused(load, name, call, message):
    with pytest.raises(InputError, match=message):
        load(name).compute(**call)


def test_a_module_works_again_after_a_refusal(load):
    metric = load("inconsistency")
    with pytest.raises(InputError):
        metric.compute(predictions=[B], distance="word")
    assert metric.compute(predictions=[A])["growths"] == [[2, 0, 4]]


def test_flip_rate_rises_as_failures_drop_out(load):
    chains = [[0]] * 319 + [[0, 1, 0, None]] * 3 + [[0, 1, 0, 1]] * 108
    result = load("flip-rate").compute(predictions=chains)
    assert series(result, "flip_rate") == [111 / 430, 1, 108 / 111]
    assert series(result, "flip_rate_all") == [111 / 430, 111 / 430, 108 / 430]
    assert result["flip_rate_ci"] == pytest.approx([0.217, 0.3], abs=0.01)


def test_a_flip_to_another_class_is_no_flip_to_the_target(load):
    metric, before = load("flip-rate"), [[0.6, 0.3, 0.1]] * 4
    after = [[0.1, 0.8, 0.1], [0.1, 0.1, 0.8], [0.5, 0.4, 0.1], None]
    by_rows = metric.compute(predictions=after, references=np.array(before))
    assert (by_rows["flip_rate"], by_rows["any_flip_rate"]) == (0.25, 0.5)
    labels = {"predictions": ["b", "c", "a", None], "references": ["a"] * 4}
    assert metric.compute(**labels, targets=["b"] * 4) == by_rows
    assert metric.compute(**labels)["flip_rate"] is None


def test_all_five_combine_and_agree_with_a_build(load, build, tiny_causal_lm):
    rows = [
        *reviews(4),
        {"text": "A good, good and bad film.", "label": "positive"},
        {"text": "hi", "label": "negative"},
    ]
    built = build(rows, steps=3, metrics={"base_ppl": True, "base_model": tiny_causal_lm}, precision="fp32")
    chains = list(built.corpus.chains(built.builds[0]))
    combined = evaluate.combine([load(name) for name in NAMES])
    combined.add_batch(predictions=[[row["text"] for row in chain] for chain in chains])
    result = combined.compute(
        predictor=toy.keywords, base_model=tiny_causal_lm, fine_model=tiny_causal_lm, precision="fp32"
    )
    steps = built.builds[0].figures.steps
    assert series(result, "min") == [step.minimality for step in steps]
    assert series(result, "inc") == [step.inconsistency for step in steps[:-1]]
    assert series(result, "flip_rate") == [step.flip_rate for step in steps] == [5 / 6, 1, 1]
    stored = [row["base_ppl"] for chain in chains for row in chain if row["text"]]
    assert [value for chain in result["base_ppls"] for value in chain] == pytest.approx(stored, rel=1e-5)
    assert result["fine_ppl@2"] == pytest.approx(np.mean([chain[2]["base_ppl"] for chain in chains if chain[2:]]))


def test_perplexity_of_pairs_is_that_of_the_edits(load, tiny_causal_lm):
    metric = load("base-ppl", base_model=tiny_causal_lm)
    result = metric.compute(predictions=[B[1], " ", None], references=A[:3])
    assert result["base_ppls"] == [metric.compute(predictions=[B[1]])["base_ppl"], None, None]


@pytest.mark.parametrize("name", NAMES)
def test_each_card_is_current_and_its_example_runs(load, name, tiny_causal_lm, tmp_path, monkeypatch):
    for file, content in space_files(name).items():
        assert (module_path(name) / file).read_text() == content, "run python -m cfdata.cards.metric"
    monkeypatch.chdir(tmp_path)
    Path("my-lm").symlink_to(tiny_causal_lm)
    metric = load(name)
    exec(metric.example, {"metric": metric})
