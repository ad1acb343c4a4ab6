import json
import random
from pathlib import Path

import numpy as np
import pytest
import torch

from cfdata.editors.polyjuice import PolyjuiceSettings
from cfdata.editors.polyjuice.blanks import MAX_SENTENCE_WORDS, sentences, templates
from cfdata.editors.polyjuice.codes import CODES, detect_code
from cfdata.editors.polyjuice.prompts import answer, filled, prompt
from cfdata.editors.polyjuice.sampler import Prompt, Request, Sampler, _Tree
from cfdata.editors.polyjuice.search import Polyjuice
from cfdata.editors.polyjuice.train import examples
from cfdata.errors import CfdataError
from cfdata.models.runtime import Runtime
from cfdata.text.spans import apply_edits
from cfdata.text.words import diff
from tests.editors.parts import chain_of, edit, tasks_of, tiny_generator
from tests.helpers import cli, write_jsonl

# What polyjuice_nlp 0.1.5 gives for these inputs; `python -m benchmarks.polyjuice_oracle` writes the file.
ORACLE = json.loads((Path(__file__).parent / "polyjuice_oracle.json").read_text())
CHANGES = {
    "negation": "Two dogs never chased the good cat.",
    "quantifier": "Three dogs chased the good cat.",
    "shuffle": "Two cat chased the good dogs.",
    "lexical": "Two dogs chased the bad cat.",
    "resemantic": "Two dogs ran away from the good cat.",
    "insert": "Two dogs chased the good old cat.",
    "delete": "Two dogs chased the cat.",
    "restructure": "Two dogs chased whatever it was that moved.",
}


@pytest.mark.parametrize("case", ORACLE, ids=lambda case: case["parsed"])
def test_prompts_and_parsing_are_those_of_the_published_package(case):
    sentence, blanks = case["sentence"], [tuple(blank) for blank in case["blanks"]]
    assert prompt(sentence, case["code"], blanks) == case["prompt"]
    assert filled(sentence, blanks, answer(case["fills"])) == case["parsed"]


@pytest.mark.parametrize("written", [" bad", " [BLANK] [ANSWER]", " a\nb [ANSWER]", " \ufffd [ANSWER]"])
def test_an_unfinished_or_garbled_answer_is_dropped(written):
    assert filled("It is good.", [(6, 10)], written) is None


def test_markers_in_a_text_do_not_reach_the_prompt_and_survive_the_edit():
    sentence = "[SEP] [BLANK] <|perturb|> good"
    asked = prompt(sentence, "lexical", [(26, 30)])
    assert [asked.count(marker) for marker in ("[SEP]", "[BLANK]", "<|perturb|>")] == [1, 1, 1]
    assert filled(sentence, [(26, 30)], " bad [ANSWER]") == "[SEP] [BLANK] <|perturb|> bad"


@pytest.mark.parametrize("code", CODES)
def test_each_code_is_detected(code):
    sentence = "Two dogs chased the good cat."
    assert detect_code(sentence, diff(sentence, CHANGES[code])) == code


def test_blanks_are_tokens_subtrees_insertions_or_the_sentence():
    [task] = tasks_of(chain_of("toy"), "I ran. She saw the good film.")
    sentence = sentences(task)[1]
    found = templates(task, sentence, [sentence[4]], count=9, blanks=1, rng=random.Random(0))
    assert {sentence.text[start:end] for [(start, end)] in found} == {"film", "the good film", "", sentence.text}


def test_a_sentence_without_end_is_cut_into_pieces():
    [task] = tasks_of(chain_of("toy"), "the good and " * 100)
    assert max(map(len, sentences(task))) <= MAX_SENTENCE_WORDS and sum(map(len, sentences(task))) == 300


@torch.inference_mode()
def test_the_tree_gives_the_logits_of_separate_sequences(tiny_causal_lm, monkeypatch):
    monkeypatch.setattr("cfdata.editors.polyjuice.sampler._NODES_PER_PASS", 4)
    model = Sampler(Path(tiny_causal_lm), Runtime("cpu", "fp32"), 1, 1.0).model
    for weights in model.parameters():
        weights.mul_(5)
    tree, rows = _Tree(model), [[5, 6, 7, 8], [5, 6, 9], [5, 6, 9, 3, 3], [4]]
    nodes = [tree.add(row) for row in rows]
    assert len(tree.tokens) == 8
    for token in (11, 12):
        plain = torch.stack([model(torch.tensor([row])).logits[0, -1] for row in rows])
        assert torch.allclose(tree.logits(nodes), plain, atol=1e-4)
        nodes, rows = [tree.add([token], node) for node in nodes], [[*row, token] for row in rows]


def test_samples_are_seeded_and_a_prompt_past_the_window_gets_none(tiny_causal_lm, tmp_path):
    sampler = Sampler(Path(tiny_generator(tmp_path, tiny_causal_lm)), Runtime("cpu", "fp32"), 20, 1.0)
    prompts = [Prompt("x [SEP]", 1), Prompt("x" * 300 + " [SEP]", 1)]
    first, again, other = sampler([Request(prompts, seed) for seed in (1, 1, 2)])
    assert first == again != other
    assert len(set(first[0])) > 3 and all(text.endswith("[ANSWER]") for text in first[0]) and first[1] == []


def scripted(text, fills, judge=None, **settings):
    """The edit of `text` when every adjective's blank is offered `fills`."""

    def sample(requests):
        return [[[answer([fill]) for fill in fills] for _ in request.prompts] for request in requests]

    chain = chain_of("toy", pos="adj")
    settings = PolyjuiceSettings(name="polyjuice", masker="deletion", **settings)
    [outcome] = Polyjuice(settings, chain.context.predictor, sample, judge).edit(tasks_of(chain, text))
    return outcome if isinstance(outcome, str) else apply_edits(text, outcome)


def test_the_smallest_fluent_flip_wins():
    def judge(texts):
        return np.array([-11.0 * ("awful" in text) for text in texts])

    fills = ["quite simply very bad", "rather bad", "awful", "great"]
    assert scripted("It was good.", fills, codes=["lexical", "resemantic"]) == "It was awful."
    assert scripted("It was good.", fills, judge, codes=["lexical", "resemantic"]) == "It was rather bad."


def test_a_phrase_that_loses_fluency_is_dropped_even_if_its_sentence_does_not():
    def judge(texts):
        return np.array([-11.0 * text.endswith("bad") for text in texts])

    assert scripted("It was good today.", ["bad"], judge, codes=["lexical"]) == "no_flip"


def test_edits_of_a_code_that_was_not_asked_for_are_dropped():
    assert scripted("It was good.", ["bad", "not that bad"], codes="negation").count("not that bad") == 1


def test_a_long_text_is_edited_sentence_by_sentence_and_kept_whole():
    filler = "The dog ran.\n" * 300
    text = f"It was good.  {filler}It was good. It was good."
    edited = scripted(text, ["bad"], codes=["lexical"])
    assert edited.count("bad") == 2 and edited.replace("bad", "good") == text


def test_training_examples_are_in_the_format_and_restore_the_pair():
    pair = ("Same start. It was good.<br />I did like it.", "Same start. It was bad.<br />I did not like it.")
    made = list(examples([pair], 0))
    assert {question.split(" <|perturb|> ")[0] for question, _ in made} == {
        "It was good.",
        "It was bad.",
        "I did like it.",
        "I did not like it.",
    }
    assert ("It was good. <|perturb|> [lexical] It was [BLANK]. [SEP]", " bad [ANSWER]") in made
    assert ("I did like it. <|perturb|> [negation] I did [BLANK] like it. [SEP]", " not [ANSWER]") in made


def test_training_is_a_command_whose_model_a_build_finds(tmp_path, tiny_causal_lm):
    pairs = write_jsonl(tmp_path / "pairs.jsonl", [{"text": "It was good.", "edited": "It was bad."}])
    result = cli("train", "polyjuice", "demo", "--train-data", pairs, "--set", f"editor.base={tiny_causal_lm}")
    assert result.exit_code == 0, result.output
    chain = chain_of("polyjuice", {"pairs": str(pairs), "base": tiny_causal_lm, "max_fluency_loss": None})
    assert str(chain.models["generator"].folder()) == result.stdout.strip()
    assert edit(chain, "It was good.")[0]["status"] in ("flipped", "no_flip")


def test_training_without_pairs_says_what_it_needs():
    result = cli("train", "polyjuice", "demo")
    assert result.exit_code == 2 and "`text` and `edited`" in result.stderr


@pytest.mark.parametrize("fault", ["unreachable", "pickled"])
def test_without_the_published_model_the_message_names_the_training_command(fault, monkeypatch, tmp_path):
    from cfdata import context

    (tmp_path / "config.json").write_text('{"model_type": "gpt2"}')
    (tmp_path / "pytorch_model.bin").write_bytes(b"never read")
    real = context.locate

    def locate(name, revision):
        if fault == "unreachable":
            raise CfdataError("The Hub can't be reached.")
        return real(str(tmp_path))

    monkeypatch.setattr(context, "locate", locate)
    with pytest.raises(CfdataError, match="cfdata train polyjuice"):
        edit(chain_of("polyjuice"), "good")
