import random
from importlib.metadata import PackageNotFoundError

import pytest

import toy
from benchmarks.editor_runs import chain_for, run_editor, sample_texts
from benchmarks.textattack_peer import run_textattack
from cfdata.editors import attacks
from cfdata.errors import CfdataError, InputError
from tests.editors.parts import chain_of, edit, need_textattack
from tests.helpers import needs_shared_data


@pytest.fixture(scope="module")
def ta():
    return need_textattack()


@pytest.fixture
def opposites(ta, monkeypatch):
    """A function from a model wrapper to an attack that swaps the toy's words."""
    monkeypatch.setattr(attacks, "_REGISTERED", {})

    class Opposites(ta.transformations.WordSwap):
        def _get_replacement_words(self, word):
            return [toy.SWAPS[word]] if word in toy.SWAPS else []

    def build(wrapper, method="delete"):
        goal = ta.goal_functions.UntargetedClassification(wrapper)
        return ta.Attack(goal, [], Opposites(), ta.search_methods.GreedyWordSwapWIR(method))

    return build


def test_without_the_extra_the_message_names_it(monkeypatch):
    def missing(name):
        raise PackageNotFoundError(name)

    monkeypatch.setattr(attacks, "version", missing)
    with pytest.raises(InputError, match=r"cfdata\[textattack\]"):
        chain_of("textattack:deepwordbug")


def test_a_recipe_must_be_named():
    with pytest.raises(InputError, match="textattack:deepwordbug"):
        chain_of("textattack")


@pytest.mark.parametrize("recipe", ["deepwordbug", "pruthi", "bad-characters"])
def test_recipes_that_need_no_download_flip_and_leave_the_global_generator_alone(ta, recipe):
    options = {"perturbation_type": "invisible"} if recipe == "bad-characters" else {}
    chain, state = chain_of(f"textattack:{recipe}", {"options": options}), random.getstate()
    [row] = edit(chain, "It was good.")
    assert row["status"] == "flipped" and row["text"].startswith("It was ")
    assert random.getstate() == state


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("deepwordbog", {}, "Did you mean 'deepwordbug'"),
        ("os.system", {}, "no recipe"),
        ("input-reduction", {}, "does not try to flip"),
        ("pruthi", {"options": {"swaps": 2}}, r"editor\.options"),
    ],
)
def test_what_cannot_run_is_refused(ta, name, settings, message):
    with pytest.raises(InputError, match=message):
        edit(chain_of(f"textattack:{name}", settings), "good")


def test_missing_data_fails_the_build_and_not_each_row(ta, monkeypatch):
    monkeypatch.setattr("nltk.data.path", [])
    with pytest.raises(CfdataError, match=r"missing.*stopwords"):
        edit(chain_of("textattack:deepwordbug", {"stop_words": "nltk"}), "good")


def test_an_attack_object_is_turned_on_our_predictor(ta, opposites):
    class Elsewhere(ta.models.wrappers.ModelWrapper):
        model = None

        def __call__(self, texts):
            raise AssertionError("the attack's own model was asked")

    name = attacks.register("mine", opposites(Elsewhere()), version="1")
    assert edit(chain_of(name), "A good <SPLIT> film.")[0]["text"] == "A bad <SPLIT> film."
    before = chain_of(name).step.settings
    attacks.register("mine", opposites, version="2")
    assert chain_of(name).step.settings != before


def test_the_goal_is_the_second_class_and_not_any_other(opposites):
    def three(texts):
        rows = {"bad": [0.1, 0.2, 0.7], "awful": [0.2, 0.7, 0.1]}
        return [next((row for word, row in rows.items() if word in text), [0.6, 0.3, 0.1]) for text in texts]

    name, rows = attacks.register("mine", opposites, version="1"), [{"text": "x"}]
    chain = chain_of(name, rows=rows, predictor=three, predictor_labels=["a", "b", "c"])
    assert edit(chain, "good and great")[0]["text"] == "good and awful"


def test_a_white_box_search_reads_our_gradients(opposites, tiny_classifier):
    name, settings = attacks.register("mine", opposites, version="1"), {"options": {"method": "gradient"}}
    [row] = edit(chain_of(name, settings, predictor=tiny_classifier), "The film was good.")
    assert row["text"] == "The film was bad."
    with pytest.raises(InputError, match="gradients"):
        edit(chain_of(name, settings), "The film was good.")


@needs_shared_data
def test_our_textfooler_makes_the_edits_of_textattack(ta):
    texts = sample_texts("long-sentences", 6)
    ours, _ = run_editor(chain_for("textfooler", precision="fp32"), texts)
    assert [row.get("text") for row in ours] == run_textattack(texts).texts
    assert any(row["status"] == "flipped" for row in ours)
