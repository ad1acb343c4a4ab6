import json

import pytest

import toy
from benchmarks.augmentation import measure
from cfdata.augment.evaluation import augment_eval
from cfdata.errors import InputError
from tests.helpers import SHARED_DATA, cli, needs_shared_data, write_jsonl


def rows(count, *, start=0, misleading=False):
    """Reviews in which `plot` goes with a bad word and `cast` with a good one; with `misleading`, the reverse."""
    words = [list(toy.OPPOSITES.values()), list(toy.OPPOSITES)]
    cues = ["cast", "plot"] if misleading else ["plot", "cast"]
    return [
        {"text": f"The {cues[n % 2]} was {words[n % 2][n // 2 % 4]} n{n}", "label": toy.LABELS[n % 2]}
        for n in range(start, start + count)
    ]


@pytest.fixture
def corpus(build):
    return build(rows(80), limit=32, steps=2).corpus.path


@pytest.fixture
def test_file(tmp_path):
    return write_jsonl(tmp_path / "hard.jsonl", rows(24, start=100, misleading=True))


def test_edits_undo_a_spurious_cue_and_more_originals_do_not(corpus, test_file):
    result = augment_eval(corpus, test_file)
    assert [(arm.rows, arm.accuracy["hard"].value) for arm in result.arms] == [(32, 0), (64, 100), (64, 0)]
    assert result.arms[1].gain["hard"].low == 100 and result == augment_eval(corpus, test_file)


def test_the_command_takes_several_files_and_their_columns(corpus, test_file, tmp_path):
    easy, hard = rows(10, start=200), rows(10, start=300, misleading=True)
    pairs = [{**a, "edited": b["text"], "now": n % 2} for n, (a, b) in enumerate(zip(easy, hard, strict=True))]
    pairs_file = write_jsonl(tmp_path / "pairs.jsonl", pairs)
    mixed = write_jsonl(tmp_path / "mixed.jsonl", easy + hard)
    result = cli("augment-eval", corpus, "--test", mixed, pairs_file, f"new={pairs_file}:edited:now", "--json")
    scores = json.loads(result.stdout)["arms"][0]["accuracy"]
    assert {name: score["value"] for name, score in scores.items()} == {"mixed": 50, "pairs": 100, "new": 0}
    assert 25 <= scores["mixed"]["low"] < 50 < scores["mixed"]["high"] <= 75
    assert "+100.0 (+100.0 to" in cli("augment-eval", corpus, "--test", test_file).stdout


def test_test_rows_that_occur_in_training_are_refused(build, test_file):
    corpus = build(rows(16)).corpus.path
    edit = {"text": " THE PLOT was good  n0", "label": "positive"}
    write_jsonl(test_file, [rows(1)[0], edit, *rows(4, start=100)])
    with pytest.raises(InputError, match="2 of the 6 rows"):
        augment_eval(corpus, test_file)
    result = augment_eval(corpus, test_file, drop_overlap=True)
    assert result.tests == {"hard": 4} and len(result.arms) == 2


def test_edits_are_chosen_by_editor_and_step(build, corpus, test_file):
    build(rows(80), limit=8, name="small")
    assert augment_eval(corpus, test_file, editors=["small"], steps=[1]).arms[1].rows == 16
    # Step 2 only returns to the originals.
    with pytest.raises(InputError, match="no verified edits at those steps"):
        augment_eval(corpus, test_file, steps=[2])
    with pytest.raises(InputError, match="Did you mean 'toy'"):
        augment_eval(corpus, test_file, editors=["toys"])


def test_a_saved_result_is_in_the_card_until_its_rows_change(build, corpus, test_file):
    augment_eval(corpus, test_file, save=True)
    build(rows(80), limit=32, steps=2)
    assert "| originals + edits | 64 | 100.0 (100.0 to 100.0) |" in (corpus / "README.md").read_text()
    build(rows(80), limit=16, steps=2)
    assert "originals + edits" not in (corpus / "README.md").read_text()


def test_a_transformer_is_trained_on_request(corpus, test_file, tiny_classifier):
    result = augment_eval(corpus, test_file, model=tiny_classifier, seeds=2)
    assert "/" not in result.model and all(arm.accuracy["hard"].value > 90 for arm in result.arms)


@needs_shared_data
def test_the_linear_model_gives_the_published_baselines():
    originals, human = (list(row.values())[2:] for row in measure(data=SHARED_DATA, strip_breaks=False))
    assert originals == pytest.approx([86.1, 56.2, 46.1, 73.7, 74.9], abs=0.3)
    assert human == pytest.approx([84.8, 89.4, 76.3, 84.2, 81.8], abs=0.3)
