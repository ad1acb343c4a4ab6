import numpy as np
import pytest

import cfdata
import toy
from tests import tiny
from tests.helpers import reviews, rows_of


def is_right(rows):
    return all(row["predicted_label"] == row["source_label"] for row in rows if not row["step"])


def test_labels_are_matched_by_name_and_not_by_number(build, tmp_path):
    model = tiny.classifier(tmp_path / "model", ("POS", "NEG"), reverse=True)
    rows = [{**row, "label": row["label"][:3]} for row in reviews()]
    assert is_right(rows_of(build(rows, predictor=model, verifier=False)))


def test_unnamed_outputs_are_matched_by_agreement_and_shown(build, capsys):
    built = build(reviews(20), predictor=lambda texts: toy.keywords(texts)[:, ::-1], predictor_labels=None)
    assert is_right(rows_of(built))
    assert "negative = LABEL_1" in capsys.readouterr().err


def test_outputs_that_agree_with_nothing_are_refused(build):
    with pytest.raises(cfdata.InputError, match=r"predictor\.labels"):
        build(reviews(20), predictor=lambda texts: np.tile([0.9, 0.1], (len(texts), 1)), predictor_labels=None)


def test_the_target_is_the_runner_up_among_many_classes(build):
    def three(texts):
        return np.insert(0.999999 * toy.keywords(texts), 1, 0.000001, axis=1)

    rows = rows_of(build(predictor=three, predictor_labels=["negative", "neutral", "positive"], verifier=False))
    assert {(row["source_label"], row["target_label"]) for row in rows if row["step"]} == {
        ("negative", "positive"),
        ("positive", "negative"),
    }


def test_logits_are_refused(build):
    with pytest.raises(cfdata.InputError, match="softmax"):
        build(predictor=lambda texts: np.log(toy.keywords(texts)))


def test_a_predictor_is_trained_for_labels_of_ones_own(build, tiny_masked_lm, capsys):
    rows = [{**row, "label": {"negative": "bin", "positive": "keep"}[row["label"]]} for row in reviews(60)]
    settings = {"predictor.base": tiny_masked_lm, "predictor.train_examples": 200}
    built = build(rows, predictor=None, verifier=False, settings=settings, limit=4)
    assert set(rows_of(built)[0]["probabilities"]) == {"bin", "keep"}
    assert "held-out" in capsys.readouterr().err
