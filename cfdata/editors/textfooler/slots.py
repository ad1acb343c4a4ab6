"""The words that TextFooler may swap, and the windows in which it looks at a swap."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from cfdata.editors.base import Task
from cfdata.editors.search import Search, ask
from cfdata.editors.textfooler.synonyms import Synonyms
from cfdata.text.spans import Edit, apply_edits, match_case, shift

WINDOW_WORDS = 15
# As in TextAttack, a contraction or a hyphenated compound is one word.
_WORD = re.compile(r"\w+(?:['*@-]+\w+)*")

# From texts to unit vectors.
Embed = Callable[[list[str]], np.ndarray]


class Slot(NamedTuple):
    """A word that has candidates. `words` are the ranges of all the text's words, and `place` is its index there."""

    text: str
    words: Sequence[tuple[int, int]]
    place: int
    swaps: list[Edit]

    def span(self, edits: Sequence[Edit] = ()) -> tuple[int, int]:
        """The word's range once `edits` are made, with the space that its deletion would leave over."""
        start, end = self.words[self.place]
        moved = shift(start, edits) - start
        return start + moved - (self.text[start - 1 : start] == " "), end + moved

    def windows(self, edits: Sequence[Edit], swaps: Sequence[Edit], size: int) -> list[str]:
        """The `size` words around this one once `edits` are made, and then the same with each of `swaps`."""
        first = max(0, min(self.place - size // 2, len(self.words) - size))
        start, end = self.words[first][0], self.words[first : first + size][-1][1]
        versions = [edits, *([*edits, swap] for swap in swaps)]
        return [apply_edits(self.text, made)[shift(start, made) : shift(end, made)] for made in versions]

    def similarities(self, embed: Embed, edits: Sequence[Edit], swaps: Sequence[Edit]) -> Search[list[float]]:
        """How like the text so far each swap leaves its window. In a text shorter than a window, all count as 1."""
        if len(self.words) < WINDOW_WORDS:
            return [1.0] * len(swaps)
        vectors = yield from ask(embed, self.windows(edits, swaps, WINDOW_WORDS))
        return list((vectors[1:] @ vectors[0]).tolist())


def slots(task: Task, synonyms: Synonyms) -> list[Slot]:
    """The editable words that are no stop words and have synonyms of their part of speech."""
    tokens = {(token.idx, token.idx + len(token)): token for token in task.doc if task.editable[token.i]}
    words, found = [word.span() for word in _WORD.finditer(task.text)], []
    for place, span in enumerate(words):
        if (token := tokens.get(span)) is not None and not token.is_stop:
            options = sorted(synonyms(token.lower_, token.lemma_.lower(), token.tag_))
            found.append(Slot(task.text, words, place, [Edit(*span, match_case(new, token.text)) for new in options]))
    return [slot for slot in found if slot.swaps]
