import random
import re

import numpy as np
import pytest

import toy
from cfdata.editors.pivot import negation
from cfdata.editors.pivot.clauses import learn_clauses
from cfdata.editors.pivot.ratings import find_ratings
from cfdata.models.predictor import Predictor
from cfdata.roles import SENTIMENT_MODEL
from cfdata.text.parser import parser
from cfdata.text.spans import apply_edits
from tests.editors.parts import chain_of, edit
from tests.helpers import cli, reviews, write_jsonl

REVIEW = (
    "Marta Good plays a nurse in Lisbon. The acting is awful and the script is BORING. "
    "She finds a letter in the attic. It is a terrible film. 2/10"
)


@pytest.mark.parametrize(
    ("text", "mirrored"),
    [
        ("A solid 2/10.", "A solid 9/10."),
        ("Three out of ten", "Eight out of ten"),
        ("I give it 1 star.", "I give it 5 stars."),
        ("I gave it a 10 rating.", "I gave it a 1 rating."),
        ("* out of ****", "**** out of ****"),
        ("Seen on 2/10/99, for 3/4 of an hour.", None),
        ("It works nine out of ten times.", None),
    ],
)
def test_ratings_are_mirrored_and_dates_are_not(text, mirrored):
    assert apply_edits(text, [edit for rating in find_ratings(text) for edit in rating.edits]) == (mirrored or text)


@pytest.mark.parametrize(
    ("text", "affirmed"),
    [
        ("I didn't like it at all.", "I liked it."),
        ("She can't act.", "She can act."),
        ("Not worth a look.", "Worth a look."),
        ("It doesn't have any charm.", "It has some charm."),
    ],
)
def test_a_negation_goes_with_all_that_hangs_on_it(text, affirmed):
    [token] = filter(negation.is_negation, parser()(text))
    assert apply_edits(text, [*negation.drop_not(token, keep_support=False), *negation.dependents(token)]) == affirmed


@pytest.mark.parametrize(
    ("text", "word", "negated"),
    [("It works.", 1, "It doesn't work."), ("The film is good.", 3, "The film is not good.")],
)
def test_a_negation_is_added_in_agreement(text, word, negated):
    assert apply_edits(text, negation.negate(parser()(text)[word])) == negated


def test_stock_sentences_are_plain_verdicts_that_point_to_no_writer():
    rng, ends = random.Random(0), [["The film was awful.", "Zed was awful."], ["The film was great.", "He was great."]]
    classes = [n % 2 for n in range(200)]
    texts = [f"He fed the dog. A {rng.choice(['poor', 'fine'])} man walks. {rng.choice(ends[c])}" for c in classes]
    telling = {"awful": np.array([1, 0]), "great": np.array([0, 1]), "poor": np.array([0.3, 0])}
    _, stock = learn_clauses(texts, classes, Predictor(toy.keywords, toy.LABELS), telling, 3.0)
    assert stock == [["The film was awful."], ["The film was great."]]


def test_a_trained_lexicon_can_be_passed_in(tmp_path, tiny_classifier, tiny_masked_lm):
    rows, model = write_jsonl(tmp_path / "rows.jsonl", reviews()), f"editor.model={tiny_masked_lm}"
    result = cli("train", "pivot", rows, "--predictor", tiny_classifier, "--set", model, "--out", tmp_path / "lexicon")
    assert result.exit_code == 0, result.output
    [row] = edit(chain_of("pivot", {"model": tiny_masked_lm, "lexicon": str(tmp_path / "lexicon")}), "A good film.")
    assert row["status"] == "flipped"


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    """Pivot with its default models and no training rows."""
    cache = tmp_path_factory.mktemp("pivot")
    return lambda goal: chain_of("pivot", {"goal": goal}, predictor=SENTIMENT_MODEL, split="test", cache_dir=cache)


def test_every_verdict_is_turned_and_the_story_is_left(real):
    review, short = edit(real("label"), REVIEW, "What an awful, ugly mess.")
    assert not re.search("awful|BORING|terrible|2/10", review["text"])
    assert review["text"].startswith("Marta Good plays a nurse in Lisbon. The acting is ")
    assert re.search(r"script is [A-Z]+\. She finds a letter in the attic\. ", review["text"])
    assert re.match(r"What (an [aeiou]|a [^aeiou])", short["text"])


def test_the_minimal_goal_changes_fewer_words(real):
    [label], [minimal] = (edit(real(goal), REVIEW) for goal in ("label", "minimal"))
    assert 0 < minimal["distance"] < label["distance"]
