"""How well an edit agrees with a person's edit of the same text."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean

from rapidfuzz.distance import Levenshtein

from cfdata.cache import Row
from cfdata.text.words import words

_BREAK = re.compile(r"<br\s*/?>", re.IGNORECASE)

# The places of the words that an edit changed, and the words that it put in.
_Change = tuple[set[int], set[str]]


class HumanEdits:
    """People's edits, found by the words of the original. White space and `<br />` make no difference.

    :param chains: Only the first edit of each is used.
    """

    def __init__(self, chains: Iterable[Sequence[Row]]) -> None:
        self._changes: dict[tuple[str, ...], list[_Change]] = defaultdict(list)
        for chain in chains:
            if chain[1:] and chain[1]["text"] is not None:
                original = _words(chain[0]["text"])
                if original and (change := _change(original, _words(chain[1]["text"])))[0]:
                    self._changes[original].append(change)

    def agreement(self, original: str, edited: str) -> dict[str, float]:
        """Precision, recall and F1 of positions and of words, averaged over the people; nothing if there are none."""
        before = _words(original)
        if before not in self._changes:
            return {}
        positions, new = _change(before, _words(edited))
        values = defaultdict(list)
        for their_positions, their_new in self._changes[before]:
            scores = _overlap("position", positions, their_positions) | _overlap("word", new, their_new)
            for name, value in {**scores, "position_chance": len(their_positions) / len(before)}.items():
                values[name].append(value)
        return {name: fmean(found) for name, found in values.items()}


def _words(text: str) -> tuple[str, ...]:
    return tuple(words(_BREAK.sub(" ", text)))


def _change(before: Sequence[str], after: Sequence[str]) -> _Change:
    """An insertion counts as a change at the word that follows it."""
    operations = Levenshtein.editops(before, after)
    positions = {min(operation.src_pos, len(before) - 1) for operation in operations}
    return positions, {after[operation.dest_pos].lower() for operation in operations if operation.tag != "delete"}


def _overlap(name: str, ours: set, theirs: set) -> dict[str, float]:
    shared = len(ours & theirs)
    parts = {"precision": len(ours), "recall": len(theirs), "f1": (len(ours) + len(theirs)) / 2}
    return {f"{name}_{kind}": shared / size for kind, size in parts.items() if size}
