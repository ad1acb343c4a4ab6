import pytest

import cfdata
from cfdata.options import contexts
from cfdata.recipe import load_recipes
from cfdata.recipe.load import MAX_RECIPE_BYTES, builders
from tests.helpers import cli, corpus_rows, reviews, write_jsonl


@pytest.fixture
def load(tmp_path):
    def run(content, **overrides):
        (tmp_path / "recipe.yaml").write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_recipes(tmp_path / "recipe.yaml", overrides)

    return run


@pytest.mark.parametrize("name", builders())
def test_each_builder_survives_being_saved(load, name):
    for recipe in load_recipes(name, {}):
        assert load(recipe.to_yaml()) == [recipe]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("extends: imdb\nstpes: 3", "steps"),
        ("extends: imdb\neditor: {name: mice, sampels: 3}", "samples"),
        ("extends: imdb\neditor: mise", "mice"),
        ("extends: imbd", "imdb"),
        ("extends: imdb\npos: adjj", "ADJ"),
        ("extends: imdb\nsteps: 1\nsteps: 2", "twice"),
        ("extends: imdb\nformat: 2", "Upgrade"),
        ("extends: imdb\nname: ../../elsewhere", "can't name a folder"),
        ("extends: imdb\neditor: os:system", "editor"),
        ("extends: imdb\nname: !!python/object/apply:os.getcwd []", "not valid YAML"),
        ("a: &a [1]\nb: *a", "aliases"),
        ("[" * 5000, "not valid YAML"),
        ("#" * (MAX_RECIPE_BYTES + 1), "limit"),
        (f"extends: imdb\nmatrix: {{seed: {list(range(100))}, steps: {list(range(1, 100))}}}", "more than"),
        ("- imdb", "not a recipe"),
    ],
    ids=range(15),
)
def test_a_wrong_recipe_is_refused_with_the_cause(load, content, message):
    with pytest.raises(cfdata.InputError, match=message):
        load(content)


@pytest.mark.parametrize("tag", ["JJ", "adjective", "ADJ", "adj"])
def test_a_part_of_speech_has_many_names(tag):
    assert load_recipes("imdb", {"pos": tag})[0].pos == ["ADJ"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_recipe_saved_on_windows_is_the_same(load, encoding):
    assert load("extends: imdb\r\nsteps: 2\r\n".encode(encoding)) == load("extends: imdb\nsteps: 2")


def test_flags_win_over_the_matrix_and_equal_cells_merge(load):
    content = "extends: imdb\nmatrix: {editor: [mice, pivot], pos: [null, adj]}"
    assert [(r.editor.name, r.pos) for r in load(content)][1:3] == [("mice", ["ADJ"]), ("pivot", [])]
    assert [(r.editor.name, r.pos) for r in load(content, pos="verb")] == [("mice", ["VERB"]), ("pivot", ["VERB"])]


def test_settings_for_a_section_keep_the_option_that_names_its_model():
    [context] = contexts("imdb", editor="rl", settings={"editor": {"episodes": 5}})
    assert (context.recipe.editor.name, context.recipe.editor.episodes) == ("rl", 5)


def test_other_rows_do_not_inherit_a_licence():
    assert load_recipes("demo", {})[0].source.license == "apache-2.0"
    assert load_recipes("demo", {"source.data": "mine.csv"})[0].source.license is None


def test_the_thesis_has_44_experiments():
    recipes = load_recipes("thesis", {})
    assert len(recipes) == 44 and sum(recipe.source.name == "imdb" for recipe in recipes) == 22
    assert {getattr(recipe.editor, "num_beams", None) for recipe in recipes} == {None, 1, 5, 15, 30, 60, 120}


def test_a_matrix_builds_into_one_corpus(tmp_path, tiny_classifier):
    write_jsonl(tmp_path / "rows.jsonl", reviews())
    recipe = f"source: {{name: mine, data: rows.jsonl}}\npredictor: {tiny_classifier}\nverifier: false\neditor: toy\n"
    (tmp_path / "grid.yaml").write_text(recipe + "matrix: {pos: [null, verb], editor.flavour: [plain, salty]}")
    built = cfdata.build(tmp_path / "grid.yaml", out=tmp_path / "corpus")
    assert len({build.config for build in built.corpus.builds}) == 4


def test_the_saved_recipe_rebuilds_the_corpus(tmp_path, tiny_classifier, tiny_verifier):
    rows = write_jsonl(tmp_path / "rows.jsonl", reviews(30))
    options = {"editor": "toy", "predictor": tiny_classifier, "verifier": tiny_verifier, "limit": 9, "seed": 4}
    [build] = cfdata.build(rows, out=tmp_path / "first", **options).builds
    again = ["--data", rows, "--predictor", tiny_classifier, "--verifier", tiny_verifier, "--cache-dir", tmp_path / "c"]
    result = cli("build", tmp_path / "first" / build.recipe_file, *again, "--out", tmp_path / "second")
    assert result.exit_code == 0, result.output
    assert corpus_rows(tmp_path / "second") == corpus_rows(tmp_path / "first")
