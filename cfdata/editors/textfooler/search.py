"""TextFooler's greedy search, making no model call that cannot change its result."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from cfdata.editors.base import Outcome, Task
from cfdata.editors.maskers import rank_spans
from cfdata.editors.search import Search, SearchEditor, ask, query
from cfdata.editors.textfooler import TextFoolerSettings
from cfdata.editors.textfooler.synonyms import Synonyms
from cfdata.models.predictor import Predictor, margin, wins
from cfdata.text.spans import Edit, apply_edits, match_case, shift

WINDOW_WORDS = 15
# As in TextAttack, a contraction or a hyphenated compound is one word.
_WORD = re.compile(r"\w+(?:['*@-]+\w+)*")


class Slot(NamedTuple):
    """A word that has candidates, and its place among the text's words."""

    place: int
    swaps: list[Edit]


def slots(task: Task, synonyms: Synonyms) -> list[Slot]:
    """The editable words that are no stop words and have synonyms of their part of speech."""
    tokens = {(token.idx, token.idx + len(token)): token for token in task.doc if task.editable[token.i]}
    found = []
    for place, word in enumerate(_WORD.finditer(task.text)):
        if (token := tokens.get(word.span())) is not None and not token.is_stop:
            options = sorted(synonyms(token.lower_, token.lemma_.lower(), token.tag_))
            found.append(Slot(place, [Edit(*word.span(), match_case(option, word[0])) for option in options]))
    return [slot for slot in found if slot.swaps]


class TextFooler(SearchEditor):
    """The search. `embed` maps texts to unit vectors."""

    def __init__(
        self,
        settings: TextFoolerSettings,
        predictor: Predictor,
        synonyms: Synonyms,
        embed: Callable[[list[str]], np.ndarray],
    ) -> None:
        self.settings, self.predictor, self.synonyms, self.embed = settings, predictor, synonyms, embed

    def search(self, task: Task) -> Search[Outcome]:
        # The order of the other words is of no consequence, so only these are ranked.
        read = self._characters_read(task.text)
        open_slots = [slot for slot in slots(task, self.synonyms) if slot.swaps[0].start < read]
        if not open_slots:
            return "no_candidates"
        words = [word.span() for word in _WORD.finditer(task.text)]
        spans = [_with_space(task.text, *words[slot.place]) for slot in open_slots]
        order = yield from rank_spans(self.settings.masker, self.predictor, task, task.text, spans)
        edits: list[Edit] = []
        reached = margin(task.probabilities, task.target)
        for slot in (open_slots[index] for index in order):
            passed = yield from self._candidates(task, words, edits, slot)
            views = yield from query(self.predictor, task, [apply_edits(task.text, [*edits, swap]) for swap in passed])
            margins = dict(zip(passed, margin(views, task.target), strict=True))
            if flips := [swap for swap, view in zip(passed, views, strict=True) if wins(view, task.target)]:
                return [*edits, max(flips, key=lambda swap: (passed[swap], margins[swap]))]
            if margins and max(margins.values()) > reached:
                edits.append(max(margins, key=margins.__getitem__))
                reached = margins[edits[-1]]
        return "no_flip"

    def _candidates(
        self, task: Task, words: Sequence[tuple[int, int]], edits: list[Edit], slot: Slot
    ) -> Search[dict[Edit, float]]:
        """The swaps worth a query, with how like the text so far each leaves the words around it.

        All swaps of a text that is shorter than the window pass.
        """
        if len(words) < WINDOW_WORDS:
            return dict.fromkeys(slot.swaps, 1.0)
        first = min(max(0, slot.place - WINDOW_WORDS // 2), len(words) - WINDOW_WORDS)
        start, end = words[first][0], words[first + WINDOW_WORDS - 1][1]
        versions = [edits, *([*edits, swap] for swap in slot.swaps)]
        now, *windows = (apply_edits(task.text, made)[shift(start, made) : shift(end, made)] for made in versions)
        vectors = yield from ask(self.embed, [now, *windows])
        similarities = vectors[1:] @ vectors[0]
        passed = np.flatnonzero(similarities >= self.settings.min_sentence_similarity)
        if (size := self.settings.shortlist) and len(passed) > size:
            views = yield from query(self.predictor, task, [windows[index] for index in passed])
            passed = passed[np.argsort(-margin(views, task.target), kind="stable")[:size]]
        return {slot.swaps[index]: float(similarities[index]) for index in passed}

    def _characters_read(self, text: str) -> int:
        """Where the predictor stops reading, if that is known."""
        if (classifier := self.predictor.classifier) is None:
            return len(text)
        encoded = classifier.tokenizer(text, truncation=True, max_length=classifier.window, return_offsets_mapping=True)
        return max(end for _, end in [(0, 0), *encoded["offset_mapping"]])


def _with_space(text: str, start: int, end: int) -> tuple[int, int]:
    """A word's range with the space that its deletion would leave over."""
    return (start - 1, end) if text[start - 1 : start] == " " else (start, end)
