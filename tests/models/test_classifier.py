from pathlib import Path

import numpy as np
import pytest
import torch
from transformers import AutoConfig, AutoModelForSequenceClassification, pipeline

import cfdata
import toy
from cfdata.models.classifier import Classifier
from cfdata.models.first_token import shortened
from cfdata.models.locate import locate
from cfdata.models.runtime import Runtime
from cfdata.roles import SENTIMENT_MODEL
from tests.editors.parts import chain_of, edit
from tests.helpers import rows_of

TEXTS = ["A dull, lifeless film.", "I loved every minute!", "It has its moments, and then it has others.", "Fine."]


@pytest.mark.parametrize("precision", ["int8", "bf16"])
def test_reduced_precision_keeps_every_verdict_and_exact_is_plain_transformers(precision):
    if precision == "int8":
        pytest.importorskip("ctranslate2")
    folder = locate(SENTIMENT_MODEL).folder()
    answers = pipeline("text-classification", str(folder), device="cpu")(TEXTS, top_k=None)
    plain = np.array([[a["score"] for a in sorted(row, key=lambda a: a["label"])] for row in answers])
    classifier = Classifier(folder, Runtime("cpu", precision))
    assert np.allclose(classifier.exact(TEXTS), plain, atol=1e-5)
    quick = classifier(TEXTS)
    assert (quick.argmax(1) == plain.argmax(1)).all() and 0 < np.abs(np.log(quick / plain)).max() < 1


@pytest.mark.parametrize("architecture", ["bert", "distilbert", "roberta", "xlm-roberta"])
def test_a_shortened_classifier_gives_the_same_logits_and_gradients(architecture):
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "num_hidden_layers": 3, "num_attention_heads": 4, "initializer_range": 0.3}
    model = AutoModelForSequenceClassification.from_config(AutoConfig.for_model(architecture, vocab_size=9, **sizes))
    for name, weight in model.eval().named_parameters():
        weight.data += torch.randn_like(weight) * name.endswith("bias") / 4
    inputs = Runtime("cpu").pad([[2, 3, 4, 5, 6], [2, 8], [7]], model.config.pad_token_id)
    short = shortened(model)
    assert short is not model and torch.allclose(short(**inputs).logits, model(**inputs).logits, atol=1e-4)
    point = model.get_input_embeddings()(inputs.pop("input_ids"))
    ours, plain = (
        torch.autograd.grad(m(inputs_embeds=point, **inputs).logits[:, 0].sum(), point)[0] for m in (short, model)
    )
    assert torch.allclose(ours, plain, atol=1e-3)


def test_a_text_longer_than_the_window_keeps_its_tail(build):
    text = "It is a good film. " * 100 + "The dog ran."
    [_, row] = rows_of(build([{"text": text}], predictor=SENTIMENT_MODEL))
    assert row["text"] == text.replace("good", "bad")


def test_batches_shrink_after_running_out_of_memory():
    runtime, sizes = Runtime("cpu"), []

    def run(batch):
        sizes.append(len(batch))
        if len(batch) > 3:
            raise torch.OutOfMemoryError("CUDA out of memory")
        return batch

    assert runtime.in_batches([10] * 20, run) == list(range(20))
    assert sizes[:4] == [20, 10, 5, 2]


def test_pickled_weights_are_never_loaded(tmp_path, tiny_classifier):
    for file in Path(tiny_classifier).glob("*.json"):
        (tmp_path / file.name).write_bytes(file.read_bytes())
    torch.save({}, tmp_path / "pytorch_model.bin")
    with pytest.raises(cfdata.InputError, match="safetensors"):
        Classifier(tmp_path, Runtime("cpu"))


def test_a_search_that_rounding_misled_goes_on(tiny_classifier, tiny_masked_lm, monkeypatch):
    chain = chain_of("pivot", {"model": tiny_masked_lm, "goal": "minimal"}, predictor=tiny_classifier)
    [first] = edit(chain, "A good film.")
    classifier = chain.context.predictor.classifier
    exact = classifier.exact

    def unmoved_by_the_first_edit(texts):
        return exact(["A good film." if text == first["text"] else text for text in texts])

    monkeypatch.setattr(classifier, "is_exact", False)
    monkeypatch.setattr(classifier, "exact", unmoved_by_the_first_edit)
    [second] = edit(chain, "A good film.")
    assert second["status"] == "flipped" and second["text"] != first["text"]


def test_an_attack_searches_in_fp32_unless_told_otherwise(monkeypatch):
    monkeypatch.setattr("cfdata.models.runtime._has_bf16", lambda _: True)
    monkeypatch.setattr(toy.ToySettings, "needs_fp32", True)
    for precision, exact in [("auto", True), ("bf16", False)]:
        predictor = chain_of("toy", predictor=SENTIMENT_MODEL, precision=precision).editor.predictor
        assert np.array_equal(predictor(TEXTS), predictor.classifier.exact(TEXTS)) == exact
