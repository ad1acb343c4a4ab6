"""Cutting a text into sentences, and placing blanks in one."""

import random
from collections.abc import Sequence

from cfdata.editors.base import Task
from cfdata.editors.polyjuice.prompts import Range
from cfdata.text.parser import Span, Token
from cfdata.text.spans import Edit

MAX_SENTENCE_WORDS = 60
_ODDS = {"token": 0.4, "subtree": 0.35, "insertion": 0.25}
# The whole sentence is one of the six templates that the published code draws from.
_WHOLE_SENTENCE = 1 / 6
_DRAWS_PER_TEMPLATE = 8


def sentences(task: Task) -> list[Span]:
    """The sentences of a text without white space at their ends, the long ones in pieces."""
    pieces = []
    for sentence in task.doc.sents:
        words = [token.i for token in sentence if not token.is_space]
        for first in range(0, len(words), MAX_SENTENCE_WORDS):
            pieces.append(task.doc[words[first] : words[first : first + MAX_SENTENCE_WORDS][-1] + 1])
    return pieces


def templates(
    task: Task, sentence: Span, anchors: Sequence[Token], *, count: int, blanks: int, rng: random.Random
) -> list[tuple[Range, ...]]:
    """Up to `count` distinct ways to blank editable parts of `sentence`, in its own characters.

    :param anchors: The words to place blanks at, the most promising first.
    :param blanks: The most blanks in one template.
    """
    found: dict[tuple[Range, ...], None] = {}
    for _ in range(count * _DRAWS_PER_TEMPLATE):
        if len(found) == count:
            break
        chosen: list[Range] = []
        for offset in range(rng.randint(1, min(blanks, len(anchors)))):
            # Two templates go to each anchor, since one kind of blank often leads nowhere.
            start, end = _blank(sentence, anchors[(len(found) // 2 + offset) % len(anchors)], rng)
            apart = all(end + 1 < other[0] or other[1] + 1 < start for other in chosen)
            if apart and task.allows(Edit(start, end, "")):
                chosen.append((start, end))
        if chosen:
            found[tuple(sorted((start - sentence.start_char, end - sentence.start_char) for start, end in chosen))] = (
                None
            )
    return list(found)


def _blank(sentence: Span, anchor: Token, rng: random.Random) -> Range:
    if rng.random() < _WHOLE_SENTENCE:
        return sentence.start_char, sentence.end_char
    [kind] = rng.choices(list(_ODDS), list(_ODDS.values()))
    if kind == "subtree":
        subtree = sentence.doc[max(anchor.left_edge.i, sentence.start) : min(anchor.right_edge.i + 1, sentence.end)]
        return subtree.start_char, subtree.end_char
    return anchor.idx, anchor.idx + (len(anchor) if kind == "token" else 0)
