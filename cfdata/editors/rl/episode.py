"""One walk over a text: substitute or skip each word, until the predictor flips or the budget ends."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from cfdata.editors.base import Outcome, Task
from cfdata.editors.maskers import rank_spans
from cfdata.editors.rl import RlSettings
from cfdata.editors.rl.policy import Policy, states
from cfdata.editors.search import Search, SearchEditor, ask, query
from cfdata.models.embedder import Embedder
from cfdata.models.masked_lm import Cloze, MaskedLM
from cfdata.models.predictor import Predictor, wins
from cfdata.text.parser import Token, parser
from cfdata.text.spans import Edit, apply_edits, match_case, shift

FLIP_REWARD = 100.0
# The published reward for a failure, -100 + 1/d, has no bound as the distance d nears 0.
_MAX_CONSOLATION = 5.0
_SUBSTITUTION_COST = 2.0
_FILLER_CONTEXT, _TAGGER_CONTEXT = 200, 60


class Step(NamedTuple):
    """A choice and what it earned."""

    state: np.ndarray
    substituted: bool
    reward: float


@dataclass
class Episode:
    """The steps taken, and the edits that stand at the end, by word."""

    steps: list[Step] = field(default_factory=list)
    edits: dict[int, Edit] = field(default_factory=dict)
    flipped: bool = False

    @property
    def substitutions(self) -> int:
        """How many steps substituted a word."""
        return sum(step.substituted for step in self.steps)

    @property
    def reward(self) -> float:
        """The sum over all steps."""
        return sum(step.reward for step in self.steps)


def open_words(task: Task) -> list[Token]:
    """The editable words, without the halves of contractions."""
    return [
        token
        for token in task.doc
        if task.editable[token.i] and token.is_alpha and not _glued(task.text, token.idx, token.idx + len(token))
    ]


class Environment:
    """The predictor as a black box, a masked language model for the substitutes, and an embedder for the state."""

    def __init__(self, settings: RlSettings, predictor: Predictor, filler: MaskedLM, embedder: Embedder) -> None:
        self.settings, self.predictor, self.filler, self.embedder = settings, predictor, filler, embedder
        self.embedding_size = int(embedder.model.config.hidden_size)

    def play(self, task: Task, policy: Policy) -> Search[Episode]:
        """Follow `policy`. There are no steps if no word of the text has a substitute."""
        settings, episode, rng = self.settings, Episode(), np.random.default_rng(task.seed)
        read = self.predictor.characters_read(task.text)
        if not (words := (yield from self._walk(task, read))):
            return episode
        embedded = yield from ask(self.embedder, [task.text[:read], *(word.lower_ for word in words)])
        original, current, vectors = embedded[0], embedded[0], embedded[1:]
        limit = max(settings.max_substitutions, round(settings.max_share * len(words)))
        tags, tries, used = [word.pos_ for word in words], np.zeros(len(words)), [{word.lower_} for word in words]
        rows = states(vectors, current, tags, tries, 0)
        odds, far = policy.odds(rows), 0.0
        for index in list(range(len(words))) * settings.passes:
            if rng.random() >= odds[index]:
                episode.steps.append(Step(rows[index].copy(), False, 0.0))
                continue
            others = [edit for place, edit in episode.edits.items() if place != index]
            if (edit := (yield from self._substitute(task, words[index], others, used[index], rng))) is None:
                continue
            episode.edits[index], tries[index] = edit, tries[index] + 1
            text = apply_edits(task.text, episode.edits.values())
            [view] = yield from query(self.predictor, task, [text])
            [current] = yield from ask(self.embedder, [text[: shift(read, episode.edits.values())]])
            far, episode.flipped = max(0.0, 1 - float(current @ original)), wins(view, task.target)
            reward = (
                FLIP_REWARD - settings.distance_weight * far if episode.flipped else -_SUBSTITUTION_COST * (1 + far)
            )
            episode.steps.append(Step(rows[index].copy(), True, reward))
            if episode.flipped or tries.sum() == limit:
                break
            rows = states(vectors, current, tags, tries, tries.sum() / limit)
            odds = policy.odds(rows)
        if episode.steps and not episode.flipped:
            last = episode.steps.pop()
            consolation = 1 / max(far, 1 / _MAX_CONSOLATION)
            episode.steps.append(last._replace(reward=last.reward - FLIP_REWARD + consolation))
        return episode

    def _walk(self, task: Task, read: int) -> Search[list[Token]]:
        words = [word for word in open_words(task) if word.idx + len(word) <= read]
        if not self.settings.masker or not words:
            return words
        spans = [(word.idx, word.idx + len(word)) for word in words]
        order = yield from rank_spans(self.settings.masker, self.predictor, task, task.text, spans)
        return [words[index] for index in order]

    def _substitute(
        self, task: Task, word: Token, others: list[Edit], used: set[str], rng: np.random.Generator
    ) -> Search[Edit | None]:
        """Draw from the filler's best words not yet `used` here, until one has the word's part of speech."""
        text, start = apply_edits(task.text, others), shift(word.idx, others)
        before, after = text[:start], text[start + len(word) :]
        [[scores]] = yield from ask(self.filler, [Cloze((before[-_FILLER_CONTEXT:], after[:_FILLER_CONTEXT]))])
        ranked = np.argsort(-scores)[: self.settings.top_k + len(used)]
        best = np.array([index for index in ranked if self.filler.words[index] not in used][: self.settings.top_k], int)
        for index in best[np.argsort(-(scores[best] + rng.gumbel(size=len(best))))]:
            used.add(self.filler.words[index])
            fill = match_case(self.filler.words[index], "" if word.text == "I" else word.text)
            [tag] = yield from ask(_tags, [(before[-_TAGGER_CONTEXT:], fill + after[:_TAGGER_CONTEXT])])
            if tag == word.pos_:
                return Edit(word.idx, word.idx + len(word), fill)
        return None


class Agent(SearchEditor):
    """The editor: one episode per text."""

    def __init__(self, environment: Environment, policy: Policy) -> None:
        self.environment, self.policy = environment, policy

    def search(self, task: Task) -> Search[Outcome]:
        episode = yield from self.environment.play(task, self.policy)
        return list(episode.edits.values()) if episode.flipped else "no_flip" if episode.edits else "no_candidates"


def _tags(contexts: Sequence[tuple[str, str]]) -> list[str]:
    """The part of speech of the word between each two halves of a text."""
    docs = parser().pipe((before + rest for before, rest in contexts), disable=["parser", "ner", "lemmatizer"])
    return [
        next(token.pos_ for token in doc if token.idx + len(token) > len(before))
        for (before, _), doc in zip(contexts, docs, strict=True)
    ]


def _glued(text: str, start: int, end: int) -> bool:
    before, after = text[max(0, start - 1) : start], text[end : end + 2]
    return before.isalnum() or after[:1].isalnum() or (after[:1] in ("'", "’") and after[1:].isalpha())
