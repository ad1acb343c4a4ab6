import json
from types import SimpleNamespace

import numpy as np
import pytest

import cfdata
import toy
from cfdata.editors.rl import RlSettings
from cfdata.editors.rl.episode import Environment, open_words
from cfdata.editors.rl.policy import Policy
from cfdata.editors.rl.train import train_policy
from cfdata.editors.search import run, together
from cfdata.errors import InputError
from cfdata.models.predictor import Predictor
from tests.editors.parts import chain_of, edit, tasks_of
from tests.helpers import cli, reviews, write_jsonl

NOUNS = ["film", "plot", "cast", "story", "dog", "song", "book", "scene"]


class Filler:
    words = ("bad", "awful", "poor", "thing", "idea", "place", "room", "is", "seems", "a", "this")

    def __call__(self, clozes):
        return [np.zeros((1, len(self.words))) for _ in clozes]


class Embedder:
    model = SimpleNamespace(config=SimpleNamespace(hidden_size=8))

    def __call__(self, texts):
        rows = np.array([np.random.default_rng(list(text.encode())).normal(size=8) for text in texts])
        return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def environment(function=toy.keywords, **settings):
    settings = RlSettings(name="rl", **{"top_k": len(Filler.words), **settings})
    return Environment(settings, Predictor(function, toy.LABELS), Filler(), Embedder())


def play(environment, policy, *texts):
    return run(together([environment.play(task, policy) for task in tasks_of(chain_of("toy"), *texts)]))


@pytest.mark.parametrize("learner", ["reinforce", "baseline", "actor-critic"])
def test_each_learner_needs_fewer_substitutions_than_a_coin(learner, tmp_path, monkeypatch):
    tags = dict.fromkeys(Filler.words[:3], "ADJ") | {"is": "AUX", "seems": "AUX", "a": "DET", "this": "DET"}
    monkeypatch.setattr(
        "cfdata.editors.rl.episode._tags", lambda pairs: [tags.get(rest.split()[0], "NOUN") for _, rest in pairs]
    )
    texts = [f"The {first} of the {second} was good today" for first in NOUNS for second in NOUNS]
    world = environment(learner=learner, episodes=240, max_substitutions=3)
    train_policy(tmp_path, environment=world, texts=texts[::2], seed=0)
    trained, coin = (play(world, policy, *texts[1::2]) for policy in (Policy.load(tmp_path, 8), Policy(8)))
    assert sum(e.flipped for e in trained) > sum(e.flipped for e in coin)
    assert sum(e.substitutions for e in trained) < 0.8 * sum(e.substitutions for e in coin)


def test_rewards_are_bounded_and_a_flip_ends_the_episode():
    [won] = play(environment(), Policy(8), "good")
    assert won.flipped and won.steps[-1].substituted and 0 <= won.steps[-1].reward <= 100
    assert all(step.reward == 0 for step in won.steps if not step.substituted)
    idle = SimpleNamespace(odds=lambda rows: np.zeros(len(rows)))
    [lost] = play(environment(passes=2), idle, "The film was good.")
    assert (len(lost.steps), lost.reward) == (8, -95)


def test_the_walk_ends_where_the_predictor_stops_reading(monkeypatch):
    world, idle = environment(passes=1), SimpleNamespace(odds=lambda rows: np.zeros(len(rows)))
    monkeypatch.setattr(world.predictor, "characters_read", lambda _: len("The film was"))
    assert len(play(world, idle, "The film was good and the plot was fine.")[0].steps) == 3


def test_substitutes_keep_the_part_of_speech_are_never_repeated_and_stop_at_the_limit():
    asked = []

    def unmoved(texts):
        asked.extend(texts)
        return [[0.9, 0.1]] * len(texts)

    eager = SimpleNamespace(odds=lambda rows: np.ones(len(rows)))
    [task] = tasks_of(chain_of("toy", pos="noun"), "I saw the film.")
    episode = run(environment(unmoved, max_substitutions=3).play(task, eager))
    nouns = {text.split()[-1] for text in asked}
    assert episode.substitutions == len(nouns) == 3 and not nouns & {"is.", "this.", "seems."}


def test_halves_of_contractions_are_not_walked():
    [task] = tasks_of(chain_of("toy"), "I don't think Anna's film cannot win.")
    assert [word.text for word in open_words(task)] == ["I", "think", "film", "win"]


def test_training_is_a_command_and_a_cached_stage(tmp_path, tiny_classifier, tiny_masked_lm):
    data = write_jsonl(tmp_path / "rows.jsonl", reviews())
    own = {"editor.filler": tiny_masked_lm, "editor.embedder": tiny_masked_lm, "editor.episodes": 8}
    flags = [f"--set={key}={value}" for key, value in own.items()]
    result = cli("train", "rl", data, "--predictor", tiny_classifier, *flags, "--out", tmp_path / "policy")
    assert result.exit_code == 0, result.output
    assert len(json.loads((tmp_path / "policy" / "episodes.json").read_text())) == 8
    assert (tmp_path / "policy" / "training.png").read_bytes().startswith(b"\x89PNG")
    for changes in ({}, {"editor.max_queries": 9}):
        cfdata.train("rl", data, predictor=tiny_classifier, settings=own | changes, pos="adj")
    assert len([path for path in (tmp_path / "cache" / "models").glob("rl-*") if path.is_dir()]) == 1
    parts = {"filler": tiny_masked_lm, "embedder": tiny_masked_lm}
    assert edit(chain_of("rl", parts | {"model": str(tmp_path / "policy")}), "A good film.")[0]["queries"] > 0
    with pytest.raises(InputError, match="no policy"):
        edit(chain_of("rl", parts | {"model": tiny_masked_lm}), "good")
