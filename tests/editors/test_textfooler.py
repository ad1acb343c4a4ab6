import zipfile

import numpy as np
import pytest

import toy
from cfdata.editors.search import run
from cfdata.editors.textfooler.slots import slots
from cfdata.editors.textfooler.synonyms import Vectors, WordNet
from cfdata.errors import InputError
from tests.editors.parts import chain_of, edit, opposite_vectors, tasks_of
from tests.helpers import rows_of

VECTORS = "good 1 0\nfine 0.9 0.1\ngreat 0.8 0.3\ngoodness 1 0.01\nbad -1 0\n"


@pytest.fixture(scope="module")
def wordnet():
    return WordNet(50)


@pytest.fixture
def fooler(tmp_path, tiny_masked_lm):
    def make(editor="textfooler", **settings):
        own = {"vectors": opposite_vectors(tmp_path / "vectors.txt"), "embedder": tiny_masked_lm}
        return chain_of(editor, own | settings)

    return make


@pytest.mark.parametrize(
    ("word", "lemma", "tag", "synonym"),
    [("movies", "movie", "NNS", "films"), ("bought", "buy", "VBD", "purchased"), ("awful", "awful", "JJ", "dreadful")],
)
def test_synonyms_are_inflected_like_the_word(wordnet, word, lemma, tag, synonym):
    assert synonym in wordnet(word, lemma, tag) and word not in wordnet(word, lemma, tag)


@pytest.mark.parametrize("pair", ["good bad", "weak strong", "best worst", "happy sad", "fast slow", "cheap expensive"])
def test_antonyms_are_not_synonyms(wordnet, pair):
    first, second = pair.split()
    assert second not in wordnet(first, first, "JJ") and first not in wordnet(second, second, "JJ")


def test_stop_words_names_and_compounds_have_no_candidates(wordnet):
    [task] = tasks_of(chain_of("toy"), "Awful! Bill can show a well-made movie.")
    found = {task.text[slot.swaps[0].start : slot.swaps[0].end]: slot.swaps for slot in slots(task, wordnet)}
    assert found.keys() == {"Awful", "movie"}
    assert "Dreadful" in [swap.after for swap in found["Awful"]]


@pytest.mark.parametrize("form", ["plain", "windows", "word2vec", "zip"])
def test_vectors_give_near_words_of_the_same_tag(tmp_path, form):
    file = tmp_path / "vectors"
    if form == "zip":
        with zipfile.ZipFile(file, "w") as archive:
            archive.writestr("vectors.txt", VECTORS)
    else:
        text = {"plain": VECTORS, "windows": "\ufeff" + VECTORS.replace("\n", "\r\n"), "word2vec": "5 2\n" + VECTORS}
        file.write_bytes(text[form].encode())
    assert Vectors(file, 50, 0.5)("good", "good", "JJ") == ["fine", "great"]
    assert Vectors(file, 2, 0.5)("good", "good", "JJ") == ["fine"]
    assert Vectors(file, 50, 0.5)("unknown", "unknown", "JJ") == []


@pytest.mark.parametrize("content", [b"", b"good 1 0\nbad 1\n", b"\x80\x04pickle"])
def test_a_file_that_holds_no_vectors_is_refused(tmp_path, content):
    (tmp_path / "vectors").write_bytes(content)
    with pytest.raises(InputError, match=r"editor\.vectors"):
        Vectors(tmp_path / "vectors", 50, 0.5)


def test_new_vectors_at_the_same_path_change_the_cache_key(fooler, tmp_path):
    before = fooler().step.settings
    (tmp_path / "other.txt").write_text(VECTORS)
    first = fooler(vectors=str(tmp_path / "other.txt")).step.settings
    (tmp_path / "other.txt").write_text(VECTORS + "poor -1 0.1\n")
    assert before != first != fooler(vectors=str(tmp_path / "other.txt")).step.settings


def test_swaps_add_up_and_words_without_candidates_cost_no_query(fooler):
    [row] = edit(fooler(), "Good film, good plot, good cast, bright lights.")
    assert (row["distance"], row["queries"]) == (2, 3 + 2)


def test_a_swap_that_changes_its_window_too_much_is_not_tried(fooler):
    chain = fooler()
    [task] = tasks_of(chain, "The dog ran. " * 6 + "It was good. " + "The dog ran. " * 6)
    windows = []

    def embed(texts):
        windows.extend(texts)
        return np.eye(len(texts))

    chain.editor.embed = embed
    assert run(chain.editor.search(task)) == "no_flip" and len(task.queried) == 1
    assert [len(window.split()) for window in windows] == [15, 15] and windows[1].split()[7] == "bad."


def test_the_quick_search_finds_as_small_a_flip_with_fewer_whole_texts(fooler):
    text, whole_texts = "It was good. The dog ran. " * 8, {}
    for editor in ("textfooler", "textfooler-quick"):
        chain = fooler(editor, min_sentence_similarity=-1, masker="random")
        chain.editor.synonyms = lambda word, *_: ["average", "bad", "usual"] if word == "good" else []
        [task] = tasks_of(chain, text)
        assert [swap.after for swap in run(chain.editor.search(task))] == ["bad"] * 4
        whole_texts[editor] = sum(asked.count("dog") == 8 for asked in task.queried)
    assert whole_texts["textfooler-quick"] < whole_texts["textfooler"] == 4 * 3


def test_the_quick_search_passes_over_a_swap_that_changes_its_window_too_much(fooler):
    chain = fooler("textfooler-quick")
    chain.editor.synonyms = lambda word, *_: ["awful", "bad"] if word == "good" else []
    [task] = tasks_of(chain, "The dog ran. " * 6 + "It was good.")
    for unlike, chosen in [("awful", "bad"), ("bad", "awful")]:
        chain.editor.embed = lambda texts, unlike=unlike: np.eye(2)[[int(unlike in text) for text in texts]]
        assert [swap.after for swap in run(chain.editor.search(task))] == [chosen]


def test_words_that_the_predictor_never_reads_are_not_ranked(tiny_classifier, tiny_masked_lm, tmp_path):
    settings = {"vectors": opposite_vectors(tmp_path / "v.txt"), "embedder": tiny_masked_lm}
    chain = chain_of("textfooler", settings, predictor=tiny_classifier)
    [row] = edit(chain, "The dog ran. " * 20 + "It was good.")
    assert (row["status"], row["queries"]) == ("no_candidates", 0)


def test_default_settings_fool_the_predictor_and_keep_the_label(build):
    def knows_synonyms(texts):
        return toy.keywords([text.replace("outstanding", "great") for text in texts])

    def predictor(texts):
        return [[0.9, 0.1] if "outstanding" in text or "Not" in text else [0.1, 0.9] for text in texts]

    rows = [{"text": "The film was great.", "label": "positive"}, {"text": "Not at all.", "label": "negative"}]
    built = rows_of(build(rows, editor="textfooler", predictor=predictor, verifier=knows_synonyms))
    [row] = [row for row in built if row["status"] == "flipped"]
    assert (row["text"], row["predicted_label"]) == ("The film was outstanding.", "negative")
    assert row["label"] != "negative"
