"""What every editor owes the chain."""

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import toy
from cfdata.editors import _BUILT_IN
from cfdata.text.parser import is_name, parser
from cfdata.text.spans import Edit, apply_edits
from tests.editors.parts import (
    chain_of,
    chat_server,
    edit,
    need_textattack,
    opposite_vectors,
    swap_words,
    tiny_generator,
)
from tests.helpers import reviews, rows_of

EDITORS = [
    "pivot",
    "pivot minimal",
    "mice",
    "mice-random",
    "textfooler",
    "textfooler-quick",
    "textattack:deepwordbug",
    "polyjuice",
    "rl",
    "llm",
]
ENDS = {"flipped", "no_flip", "no_candidates", "budget"}
TEXTS = [
    "The film was good.",
    "It is a bad story, and the cast was awful.",
    "The plot was great.\nThe dog ran.  I loved the film!",
    "Anna Good saw a good film in Great Falls.",
    "This is a very good film and a fine story.",
    "The U.S. cut (v1.2)\n  isn't good.",
    "The cast is good",
    "A good story.",
]
SPECIAL = ["<mask>", "[MASK]", "<extra_id_0>", "<extra_id_1>", "[SEP]", "[BLANK]", "[ANSWER]", "[EMPTY]", "<|perturb|>"]
SPECIAL += [
    "</s>",
    "<|endoftext|>",
    "<SPLIT>",
    "</text>",
    "👩‍👩‍👧",
    "e\u0301",
    "İß",
    "好看",
    "جيد",
    "\r\n",
    "\x00",
    "\u2060",
]
odd_texts = st.builds(
    lambda pieces, space: space.join(pieces),
    st.lists(st.sampled_from([*TEXTS, *toy.SWAPS]) | st.sampled_from(SPECIAL) | st.text(max_size=6), max_size=6),
    st.sampled_from([" ", " ", "", "\n", "\xa0"]),
).filter(str.strip)


@pytest.fixture(scope="module", params=EDITORS)
def editor(request, tmp_path_factory, tiny_masked_lm, tiny_t5, tiny_causal_lm):
    """An editor's name, settings with which tiny models can flip the toy predictor, and a cache for its training."""
    name, _, goal = request.param.partition(" ")
    folder = tmp_path_factory.mktemp("editor")
    if name.startswith("textattack"):
        need_textattack()
    with chat_server(swap_words) as (url, _), pytest.MonkeyPatch.context() as patch:
        patch.setenv("CFDATA_LLM_URL", url)
        own = {
            "pivot": lambda: {"model": tiny_masked_lm, "goal": goal or "label"},
            "mice": lambda: {"model": tiny_t5, "samples": 3, "rounds": 1},
            "textfooler": lambda: {"vectors": opposite_vectors(folder / "vectors.txt"), "embedder": tiny_masked_lm},
            "textattack:deepwordbug": dict,
            "polyjuice": lambda: {
                "model": tiny_generator(folder / "generator", tiny_causal_lm),
                "fluency_model": tiny_causal_lm,
                "max_fluency_loss": 40,
                "codes": ["lexical", "delete", "insert", "resemantic"],
            },
            "rl": lambda: {"filler": tiny_masked_lm, "embedder": tiny_masked_lm, "episodes": 0, "passes": 3},
            "llm": lambda: {"url": url, "model": "swapper"},
        }[name.partition("-")[0]]()
        yield name, own, folder / "cache"


def chain(editor, changes=None, **options):
    name, own, cache = editor
    return chain_of(name, own | (changes or {}), cache_dir=cache, **options)


@pytest.fixture(scope="module")
def free(editor):
    return chain(editor)


@pytest.fixture(scope="module")
def adjectives(editor):
    return chain(editor, pos="adj")


def changed_words(text, row):
    """Check that a row is sound, and give the words of `text` that it changed."""
    assert row["status"] in ENDS
    if row["status"] != "flipped":
        assert not row.get("text") and not row.get("edits")
        return []
    edits = [Edit(span["start"], span["end"], span["after"]) for span in row["edits"]]
    assert apply_edits(text, edits) == row["text"] != text
    assert [span["before"] for span in row["edits"]] == [text[start:end] for start, end, _ in edits]
    assert toy.keywords([row["text"]]).argmax() == row["target"] != toy.keywords([text]).argmax()
    words = (token for token in parser()(text) if not token.is_space)
    return [word for word in words if any(start < word.idx + len(word) and word.idx < end for start, end, _ in edits)]


def all_changed_words(chain):
    rows = edit(chain, *TEXTS)
    words = [word for text, row in zip(TEXTS, rows, strict=True) for word in changed_words(text, row)]
    assert words, "nothing was flipped, so nothing was checked"
    return words


def test_every_built_in_editor_is_held_to_the_contract():
    assert {name.replace(":", " ").split()[0] for name in EDITORS} == set(_BUILT_IN)


def test_flips_are_span_edits(free):
    assert all_changed_words(free)


def test_only_the_named_part_of_speech_changes(adjectives):
    assert {word.pos_ for word in all_changed_words(adjectives)} == {"ADJ"}


def test_names_are_kept(editor):
    assert not any(map(is_name, all_changed_words(chain(editor, keep_entities=True))))


def test_an_edit_depends_on_its_text_and_the_seed_alone(editor, free):
    together = [row.get("text") for row in edit(free, *TEXTS[:5])]
    fresh = chain(editor)
    assert [edit(fresh, text)[0].get("text") for text in reversed(TEXTS[:5])] == together[::-1]


def test_texts_with_nothing_to_flip_end_at_once(free, adjectives):
    [row] = edit(adjectives, "The dog ran.")
    assert (row["status"], row["queries"]) == ("no_candidates", 0)
    [row] = edit(chain_with_constant_predictor(free), "hello hello")
    assert row["status"] in ("no_candidates", "no_flip") and row["queries"] < 300


def chain_with_constant_predictor(chain):
    own = chain.settings.model_dump(exclude={"name"})
    return chain_of(chain.settings.name, own, predictor=lambda texts: [[0.9, 0.1]] * len(texts))


def test_a_small_budget_is_never_overrun(editor):
    text, asked = " ".join(["The film was very good and the cast was great."] * 5), set()

    def stubborn(texts):
        """Comes a little nearer with each new text, and never flips this one."""
        asked.update(texts)
        return [
            [0.1 + len(asked) / 1e3, 0.9 - len(asked) / 1e3] if len(t) > 150 else toy.keywords([t])[0] for t in texts
        ]

    limit = 1 if editor[0] == "llm" else 5
    limited = chain(editor, {"max_queries": limit}, predictor=stubborn, predictor_version="stubborn")
    assert limited.editor
    asked.clear()
    [row] = edit(limited, text)
    assert len(asked - {text}) <= limit and row["queries"] <= limit
    # The scripted chat model repeats itself, which costs nothing.
    assert row["status"] == ("no_flip" if editor[0] == "llm" else "budget")


def test_case_spaces_and_line_ends_outside_the_edit_survive(adjectives):
    text = "The U.S. cut (v1.2)\n  isn't good."
    [row] = edit(adjectives, text)
    assert all(word.pos_ == "ADJ" for word in changed_words(text, row))
    assert row.get("text", text).startswith("The U.S. cut (v1.2)\n  isn't") and row.get("text", text).endswith(".")


def test_odd_rows_get_a_status_and_the_others_are_built(editor, build):
    name, own, cache = editor
    odd = [{"text": text, "label": "negative"} for text in ("thanks", "", None)]
    rows = [*reviews(4), *odd, *({"text": text, "label": "positive"} for text in TEXTS[-2:])]
    built = rows_of(build(rows, editor={"name": name, **own}, cache_dir=cache, steps=2))
    statuses = [row["status"] for row in built]
    assert statuses.count("original") == 7 and statuses.count("empty") == 2
    assert "flipped" in statuses and set(statuses) <= {*ENDS, "original", "empty"}


@settings(max_examples=12)
@given(st.lists(odd_texts, min_size=1, max_size=2))
@example(
    [f"{' '.join(SPECIAL)} The film was good. {''.join(SPECIAL)}", "good <SPLIT> film", "👍", "[BLANK] good [SEP]"]
)
def test_any_text_gets_a_sound_row(free, adjectives, texts):
    for text, row in zip(texts, edit(free, *texts), strict=True):
        changed_words(text, row)
    for text, row in zip(texts, edit(adjectives, *texts), strict=True):
        assert all(word.pos_ == "ADJ" for word in changed_words(text, row))
