"""From a text and the words to mask to T5 prompts, and from fills back to edits."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

from cfdata.editors.base import Task
from cfdata.text.spans import Edit, match_case

Range = tuple[int, int]

WINDOW_WORDS = 40
WORD = re.compile(r"\w+(?:['’]\w+)*")
_SENTENCE_END = set(".!?")


class Prompt(NamedTuple):
    """A window of text as the pieces between its blanks, and what stood in the blanks."""

    label: str
    pieces: list[str]
    blanks: list[str]


def maskable(task: Task) -> list[Range]:
    """The words that may be masked. A contraction counts as one word, so it is never left half replaced."""
    words = (match.span() for match in WORD.finditer(task.text))
    return [(start, end) for start, end in words if task.allows(Edit(start, end, ""))]


def windows(text: str) -> list[Range]:
    """Cut a text at sentence ends into runs of about `WINDOW_WORDS` words."""
    cuts, count = [0], 0
    for word in re.finditer(rf"{WORD.pattern}[^\w\s]*", text):
        count += 1
        if count >= 2 * WINDOW_WORDS or (count >= 0.7 * WINDOW_WORDS and not _SENTENCE_END.isdisjoint(word[0])):
            cuts.append(word.end())
            count = 0
    if len(cuts) > 1 and count < WINDOW_WORDS / 4:
        cuts.pop()
    return list(zip(cuts, [*cuts[1:], len(text)], strict=True))


def join_adjacent(text: str, spans: Iterable[Range]) -> list[Range]:
    """Sort spans, and make one of those that a single space separates."""
    joined: list[Range] = []
    for start, end in sorted(spans):
        if joined and text[joined[-1][1] : start] == " ":
            start = joined.pop()[0]
        joined.append((start, end))
    return joined


def prompts(text: str, blanks: Sequence[Range], label: str) -> list[Prompt]:
    """One prompt for each window that has a blank. Their blanks, in order, are `blanks`."""
    bounds, result = windows(text), []
    starts = [start for start, _ in bounds]
    for index, group in groupby(blanks, key=lambda blank: bisect_right(starts, blank[0]) - 1):
        inside = list(group)
        edges = [bounds[index][0], *(edge for blank in inside for edge in blank), bounds[index][1]]
        pieces = [text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]
        result.append(Prompt(label, pieces, [text[start:end] for start, end in inside]))
    return result


def fill_edits(text: str, blanks: Sequence[Range], fills: Iterable[str]) -> list[Edit]:
    """The edits that put `fills` into `blanks`, leaving out those that change nothing but case."""
    pairs = zip(blanks, fills, strict=True)
    return [
        Edit(start, end, match_case(fill, text[start:end]) if text[start:end] != "I" else fill)
        for (start, end), fill in pairs
        if fill and fill.lower() != text[start:end].lower()
    ]
