import pytest
from hypothesis import given
from hypothesis import strategies as st

from cfdata.text.grammar import article
from cfdata.text.spans import apply_edits, compose
from cfdata.text.words import diff

texts = st.lists(st.sampled_from(["a", "film", "isn't", "é", "👍", ".", " ", " ", "\n"]) | st.text(max_size=3)).map(
    "".join
)


@given(texts, texts)
def test_a_diff_turns_one_text_into_the_other(first, second):
    assert apply_edits(first, diff(first, second)) == second


@given(texts, texts, texts)
def test_composed_edits_do_what_they_do_in_turn(first, second, third):
    assert apply_edits(first, compose(first, diff(first, second), diff(second, third))) == third


@pytest.mark.parametrize("phrase", ["an awful", "a useful", "an unusual", "an honest", "a horrid", "a unique"])
def test_articles_follow_the_sound(phrase):
    assert article(phrase.split()[1]) == phrase.split()[0]
