import numpy as np
import pytest
from datasets import load_dataset

import cfdata
import toy
from cfdata.models.entailment import ZeroShot
from cfdata.models.locate import locate
from cfdata.models.runtime import Runtime
from cfdata.roles import ENTAILMENT_MODEL
from tests.helpers import rows_of

GOOD = [{"text": "A good film.", "label": "positive"}, {"text": "A poor film.", "label": "negative"}]


def labels(built):
    return {row["text"]: row["label"] for row in rows_of(built) if row["step"]}


def test_an_edit_is_labelled_only_where_the_verifier_agrees_and_is_sure(build):
    views = {"A good film.": 0.99, "A poor film.": 0.01, "A bad film.": 0.3, "A fine film.": 0.95}

    def verifier(texts):
        return [[1 - views[text], views[text]] for text in texts]

    assert labels(build(GOOD, verifier=verifier)) == {"A bad film.": None, "A fine film.": "positive"}
    views.clear()  # another threshold asks nothing again
    lenient = build(GOOD, verifier=verifier, settings={"verifier.threshold": 0.6}, name="lenient")
    assert labels(lenient) == {"A bad film.": "negative", "A fine film.": "positive"}


def test_an_original_that_the_predictor_gets_wrong_yields_no_wrong_row(build, tmp_path):
    rows = [{"text": "So bad that I will watch it again.", "label": "positive"}, *GOOD]
    build(rows, steps=2)
    training = load_dataset(str(tmp_path / "corpus"))["train"]
    found = [toy.LABELS[row["label"]] for row in training if row["text"] == rows[0]["text"]]
    assert found == ["positive"]


def test_a_verifier_that_misreads_the_original_confirms_no_edit_of_it(build):
    built = build(GOOD, verifier=lambda texts: np.tile([0.99, 0.01], (len(texts), 1)))
    assert labels(built) == {"A bad film.": None, "A fine film.": None}


def test_an_attack_claims_the_unchanged_label(build, monkeypatch):
    monkeypatch.setattr(toy.ToySettings, "keeps_label", True)
    built = build(GOOD, verifier=lambda texts: np.tile([0.01, 0.99], (len(texts), 1)))
    assert labels(built) == {"A bad film.": "positive", "A fine film.": None}


def test_the_predictor_cannot_verify_itself(build, tiny_classifier):
    with pytest.raises(cfdata.InputError, match="another model"):
        build(predictor=tiny_classifier, verifier=tiny_classifier)


def test_the_default_verifier_reads_any_named_classes(build):
    rows = [{"text": "The striker scored a good goal in the cup final.", "label": "sport"}]
    rows += [{"text": "The central bank gave a poor forecast for inflation.", "label": "economy"}]
    built = build(rows, verifier=None, predictor_labels=["economy", "sport"])
    assert [(row["verifier_label"], row["label"]) for row in rows_of(built) if "goal" in row["text"]] == [
        ("sport", "sport"),
        ("sport", None),
    ]


def test_a_guess_saves_the_entailment_model_work_and_never_decides():
    claims = [f"The sentiment of this review is {name}." for name in toy.LABELS]
    model = ZeroShot(locate(ENTAILMENT_MODEL).folder(), Runtime("cpu", "fp32"), claims, 0)
    read = []
    model.model.register_forward_hook(lambda _, __, output: read.extend(output.logits))
    texts = ["A dreadful, boring film.", "A wonderful, moving film."]
    assert model(texts, [0, 1]).argmax(1).tolist() == [0, 1] and len(read) == 2
    assert np.allclose(model(texts, [1, 0]), model(texts), atol=1e-4)


def test_nan_from_the_entailment_model_is_not_cached(build, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(ZeroShot, "__call__", lambda _, texts: np.full((len(texts), 2), np.nan))
        assert set(labels(build(GOOD, verifier=None)).values()) == {None}
    assert labels(build(GOOD, verifier=None))["A bad film."] == "negative"
