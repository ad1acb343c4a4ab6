import json

import pytest
import spacy
from hypothesis import example, given, settings
from hypothesis import strategies as st

from cfdata.text.words import word_spans, words
from tests.helpers import SHARED_DATA, needs_shared_data

TOKENIZER = spacy.blank("en").tokenizer
SPECIAL = [case for case in TOKENIZER.rules if not case.replace("'", "").replace("’", "").isalpha()]


def assert_as_spacy(text):
    tokens = [token for token in TOKENIZER(text) if not token.is_space]
    assert words(text) == [token.text for token in tokens]
    assert word_spans(text) == [(token.idx, token.idx + len(token)) for token in tokens]


@given(st.text())
@example("The U.S. cut (v1.2)\n  isn't good.\xa0\x1c")
def test_any_text_is_cut_as_spacy_cuts_it(text):
    assert_as_spacy(text)


@settings(max_examples=500)
@given(st.lists(st.sampled_from([*SPECIAL, "it's", "x"]), min_size=2, max_size=4), st.sets(st.integers(0, 14)))
def test_special_cases_that_reach_over_a_space_are_cut_as_spacy_cuts_them(cases, gaps):
    assert_as_spacy("".join(character + " " * (place in gaps) for place, character in enumerate("".join(cases))))


def test_words_that_are_or_hold_a_special_case_are_cut_as_spacy_cuts_them():
    stems = {case.rstrip(".") for case in TOKENIZER.rules if case.rstrip(".").isalpha()}
    assert_as_spacy(
        "\n".join(f"{start}{stem}{mark}" for stem in stems for start in ("", "x") for mark in ["", *",.!?"])
    )


@needs_shared_data
@pytest.mark.parametrize("source", ["imdb", "newsgroups"])
def test_real_texts_are_cut_as_spacy_cuts_them(source):
    for line in (SHARED_DATA / source / "test.jsonl").read_text().splitlines()[:300]:
        assert_as_spacy(json.loads(line)["text"])
