import json
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers as tf

from cfdata.errors import InputError
from cfdata.models.causal import CausalLM
from cfdata.models.embedder import Embedder
from cfdata.models.locate import locate
from cfdata.models.runtime import Runtime
from cfdata.scoring.settings import BASE_MODEL
from tests.helpers import SHARED_DATA, needs_shared_data, reviews

TEXTS = ["a", "The film was good.", "Füße 😀", "This one is longer than all of the others by a good deal."]


def load(folder, precision="fp32"):
    return CausalLM(Path(folder), Runtime("cpu", precision))


@pytest.fixture(scope="module")
def llama(tmp_path_factory, tiny_causal_lm):
    folder, tokenizer = tmp_path_factory.mktemp("llama"), tf.AutoTokenizer.from_pretrained(tiny_causal_lm)
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = tf.LlamaConfig(vocab_size=len(tokenizer), max_position_embeddings=256, initializer_range=0.5, **sizes)
    tf.LlamaForCausalLM(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


@pytest.fixture(params=["tiny_causal_lm", "llama"])
def folder(request):
    return request.getfixturevalue(request.param)


def plain_losses(folder, text):
    """Each token's loss, in windows of 256 that move by 128."""
    model, tokenizer = tf.AutoModelForCausalLM.from_pretrained(folder), tf.AutoTokenizer.from_pretrained(folder)
    ids, losses = torch.tensor([tokenizer.bos_token_id, *tokenizer(text)["input_ids"]]), {}
    for start in range(0, len(ids) - 1, 128):
        part = ids[start : start + 256]
        found = torch.nn.functional.cross_entropy(model(part[None]).logits[0, :-1], part[1:], reduction="none")
        losses = dict(enumerate(found.tolist(), start)) | losses
    return list(losses.values())


def test_values_are_those_of_plain_transformers(folder):
    texts = [*TEXTS, "word " * 300]
    losses = [plain_losses(folder, text) for text in texts]
    assert len(losses[-1]) == 1500
    assert load(folder).perplexities(texts) == pytest.approx([np.exp(np.mean(row)) for row in losses], rel=1e-4)
    assert load(folder).log_likelihoods(texts) == pytest.approx([-sum(row) for row in losses], rel=1e-4)


def test_long_texts_that_differ_only_at_the_end_differ(folder):
    first, second = load(folder).perplexities(["word " * 300 + "good", "word " * 300 + "poor"])
    assert first != second


def test_batch_size_changes_no_value(folder):
    model, texts = load(folder), [row["text"] for row in reviews(32)]
    assert model.perplexities(texts) == pytest.approx([model.perplexities([text])[0] for text in texts], rel=1e-5)


def test_an_empty_text_has_no_perplexity(tiny_causal_lm):
    model = load(tiny_causal_lm)
    assert np.isnan(model.perplexities(["", "a"])).tolist() == [True, False]
    assert model.log_likelihoods([""]).tolist() == [0]
    assert model.perplexities([]).size == 0


def test_bf16_stays_within_a_percent(tiny_causal_lm):
    assert load(tiny_causal_lm, "bf16").perplexities(TEXTS) == pytest.approx(
        load(tiny_causal_lm).perplexities(TEXTS), rel=0.01
    )


def test_memory_grows_only_by_the_results(tiny_causal_lm):
    model = load(tiny_causal_lm)

    def peak(rows):
        texts = ["The film was good, and the cast was fine."] * rows
        tracemalloc.start()
        model.perplexities(texts)
        _, used = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return used

    assert peak(4096) - peak(1024) < 3072 * 64


def test_a_masked_model_is_refused(tiny_masked_lm):
    with pytest.raises(InputError, match="not a causal language model"):
        load(tiny_masked_lm)


@needs_shared_data
def test_gpt2_gives_the_perplexities_that_ceval_published():
    files = sorted((SHARED_DATA / "peer-edits").glob("*.jsonl"))
    rows = [[json.loads(line) for line in file.read_text().splitlines()] for file in files]
    rows = [row for part in rows for row in [row for row in part if 300 < len(row["edited"]) < 500][:2]]
    model = CausalLM(locate(BASE_MODEL).folder(), Runtime())
    assert len(rows) == 10
    assert model.perplexities([row["edited"] for row in rows]) == pytest.approx(
        [row["ceval_perplexity"] for row in rows], rel=0.01
    )


def test_embeddings_are_unit_length_means_of_the_whole_text(tiny_masked_lm):
    embedder, texts = Embedder(Path(tiny_masked_lm), Runtime("cpu", "fp32")), ["the film was good", "bad"]
    plain = [
        embedder.model(**embedder.tokenizer(text, return_tensors="pt")).last_hidden_state[0].mean(0) for text in texts
    ]
    assert embedder(texts) == pytest.approx(torch.nn.functional.normalize(torch.stack(plain)).numpy(), abs=1e-5)
    start = "the film " * 40
    same, other = embedder.cosines([(start, start), (start + "good " * 20, start + "bad " * 20)])
    assert same == 1
    assert other < 0.999
