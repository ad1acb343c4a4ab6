import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cfdata.scoring.changes import Diversity, replacements, word_edits
from cfdata.scoring.human import HumanEdits
from cfdata.scoring.intervals import by_step, mean
from cfdata.text.spans import Edit, apply_edits


def test_an_interval_is_as_wide_as_the_standard_error_says():
    values = np.random.default_rng(1).normal(5, 2, 400)
    estimate, reach = mean(values.tolist()), 1.96 * values.std() / 20
    assert (estimate.value, estimate.count) == (pytest.approx(values.mean()), 400)
    assert (estimate.low, estimate.high) == pytest.approx((values.mean() - reach, values.mean() + reach), abs=0.03)


def test_repeating_a_chain_s_value_does_not_narrow_the_interval():
    estimates = by_step([[value] * 9 for value in range(30)], pooled=True)
    assert (estimates[9].low, estimates[9].high) == pytest.approx((estimates[1].low, estimates[1].high))


@given(st.lists(st.lists(st.none() | st.integers(0, 9), max_size=4), max_size=6), st.booleans())
def test_the_order_of_chains_changes_nothing(chains, pooled):
    assert by_step(chains, pooled=pooled) == by_step(chains[::-1], pooled=pooled)


def row(text, *edits):
    return {"parent_text": text, "edits": [Edit(*edit)._asdict() for edit in edits]}


@given(st.text("ab .\n😀", max_size=20), st.sets(st.integers(0, 20), max_size=6), st.data())
def test_word_edits_give_the_same_text(text, cuts, data):
    cuts = sorted(cut for cut in cuts if cut <= len(text))
    edits = [Edit(*ends, data.draw(st.text("ab .", max_size=4))) for ends in zip(cuts[::2], cuts[1::2], strict=False)]
    assert apply_edits(text, word_edits(row(text, *edits))) == apply_edits(text, edits)


def test_replacements_are_whole_words_and_leave_out_what_stayed():
    text = "An unhappy film with a Bad end."
    edits = word_edits(row(text, (3, 5, ""), (16, 31, "with a Good  end.")))
    assert replacements(text, edits) == [("unhappy", "happy"), ("bad", "good")]


def test_diversity_counts_distinct_items():
    diversity = Diversity()
    diversity.add([("bad", "very good"), ("poor", "very good"), ("bad", "very good"), ("not", "")])
    assert diversity.shares() == {"distinct_1": 2 / 6, "distinct_2": 1 / 3, "distinct_edits": 3 / 4}


def test_agreement_with_a_person():
    people = HumanEdits([[{"text": "A bad film.<br /><br />Dull cast."}, {"text": "A good film.<br />Great cast."}]])
    assert people.agreement("Another text.", "Another.") == {}
    assert people.agreement("A bad film. Dull cast.", "One good movie. Dull cast.") == {
        "position_precision": 1 / 3,
        "position_recall": 1 / 2,
        "position_f1": 0.4,
        "word_precision": 1 / 3,
        "word_recall": 1 / 2,
        "word_f1": 0.4,
        "position_chance": 2 / 7,
    }
