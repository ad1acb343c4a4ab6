from pathlib import Path

import pytest
import torch

import toy
from cfdata.editors.mice import MiceSettings
from cfdata.editors.mice.decoder import Decoder
from cfdata.editors.mice.infiller import Infiller, Request
from cfdata.editors.mice.prompts import Prompt, windows
from cfdata.editors.mice.search import Mice
from cfdata.models.runtime import Runtime
from tests.editors.parts import chain_of, edit, tasks_of
from tests.helpers import cli, reviews, write_jsonl

PROMPTS = [
    Prompt("positive", ["the film was ", " and ", "."], ["bad", "poor"]),
    Prompt("negative", ["a ", ""], ["dog"]),
]


def infiller(folder, **settings):
    return Infiller(Path(folder), Runtime("cpu", "fp32"), MiceSettings(name="mice", **settings))


@torch.inference_mode()
def test_the_decoder_gives_the_logits_of_transformers(tiny_t5):
    filler = infiller(tiny_t5)
    inputs = filler.runtime.pad([filler.codec.source(prompt) for prompt in PROMPTS], 0)
    owners, written = torch.tensor([0, 0, 1]), torch.tensor([[0, 9, 12, 20], [0, 14, 15, 9], [0, 11, 11, 13]])
    plain = filler.model(**{name: rows[owners] for name, rows in inputs.items()}, decoder_input_ids=written).logits
    decoder = Decoder(filler.model, inputs, 4)
    for position in range(4):
        hidden = decoder.step(written[:, position], prompts=owners, parents=torch.arange(3))
        assert torch.allclose(filler.model.lm_head(hidden), plain[:, position], atol=1e-4)


@pytest.mark.parametrize("settings", [{}, {"num_beams": 4}])
def test_every_blank_is_filled_whatever_else_is_in_the_batch(tiny_t5, settings):
    filler, requests = infiller(tiny_t5, **settings), [Request(prompt, 4, (7,)) for prompt in PROMPTS]
    both = filler(requests)
    assert both == [filler([request])[0] for request in requests]
    assert [{len(fills) for fills in ways} for ways in both] == [{2}, {1}] and all(map(all, both[0]))
    assert len({tuple(fills) for fills in both[0]}) > 1


def test_windows_cover_a_long_text():
    text = "One more sentence of seven words here. " * 40
    assert len(windows(text)) > 4 and "".join(text[start:end] for start, end in windows(text)) == text


def test_bisection_ends_at_the_smallest_flip(tiny_t5):
    def opposites(requests):
        return [[[" ".join(toy.SWAPS.get(w, "x") for w in old.split()) for old in r.prompt.blanks]] for r in requests]

    chain = chain_of("mice", {"model": tiny_t5})
    [task] = tasks_of(chain, "The cast and the plot of this film were good, as I told the dog that ran past me.")
    [edits] = Mice(chain.settings, chain.context.predictor, opposites).edit([task])
    assert [(task.text[start:end], after) for start, end, after in edits] == [("good", "bad")]


def test_a_small_mask_that_flips_spares_the_large_ones(tiny_t5):
    masked = []

    def all_bad(requests):
        masked.append(sum(len(old.split()) for request in requests for old in request.prompt.blanks))
        return [[["bad"] * len(request.prompt.blanks)] for request in requests]

    for settings, most in [({}, 3), ({"give_up_early": False}, 11), ({"max_mask_rate": 1}, 20)]:
        masked.clear()
        chain = chain_of("mice", {"model": tiny_t5, **settings})
        tasks = tasks_of(chain, "It was good. " + "The dog ran. " * 12)
        [edits] = Mice(chain.settings, chain.context.predictor, all_bad).edit(tasks)
        assert edits and masked[0] == max(masked) == most


def test_what_the_predictor_never_reads_makes_no_mask_larger(tiny_t5, tiny_classifier):
    chain, sizes = chain_of("mice", {"model": tiny_t5, "masker": "random"}, predictor=tiny_classifier), []

    def unchanged(requests):
        sizes[-1].append(sum(len(old.split()) for request in requests for old in request.prompt.blanks))
        return [[request.prompt.blanks] for request in requests]

    for repeats in (30, 300):
        sizes.append([])
        Mice(chain.settings, chain.context.predictor, unchanged).edit(tasks_of(chain, "The dog ran. " * repeats))
    assert sizes[0] == sizes[1] != []


def test_a_trained_infiller_fits_the_rows_better_and_can_be_passed_in(tmp_path, tiny_t5, tiny_classifier):
    rows = write_jsonl(tmp_path / "rows.jsonl", reviews(24))
    settings = ["--set", f"editor.base={tiny_t5}", "--set", "editor.train_examples=600"]
    result = cli("train", "mice", rows, "--predictor", tiny_classifier, *settings, "--out", tmp_path / "infiller")
    assert result.exit_code == 0, result.output

    def loss(folder):
        filler, prompt = infiller(folder), Prompt("positive", ["the film was ", "."], ["good"])
        source, target = (torch.tensor([ids]) for ids in (filler.codec.source(prompt), filler.codec.target(prompt)))
        return filler.model(source, labels=target).loss

    assert loss(tmp_path / "infiller") < loss(tiny_t5)
    [row] = edit(chain_of("mice", {"model": str(tmp_path / "infiller")}), "The film was good.")
    assert row["status"] == "flipped"
