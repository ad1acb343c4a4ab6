"""Span edits: the only form in which an editor changes a text."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple


class Edit(NamedTuple):
    """Put `after` in place of the characters from `start` up to `end`."""

    start: int
    end: int
    after: str


def apply_edits(text: str, edits: Iterable[Edit]) -> str:
    """Apply edits, given in any order.

    :raises ValueError: If two overlap, or one lies outside the text.
    """
    pieces, position = [], 0
    for start, end, after in sorted(edits):
        if not position <= start <= end <= len(text):
            raise ValueError(f"the edit of characters {start} to {end} overlaps another or lies outside the text")
        pieces += [text[position:start], after]
        position = end
    return "".join([*pieces, text[position:]])


def overlap(first: Edit, second: Edit) -> bool:
    """Whether two edits claim the same character or start at the same place."""
    return first.start == second.start or (first.start < second.end and second.start < first.end)


def match_case(word: str, model: str) -> str:
    """Give `word` the capitals of `model`."""
    if len(model) > 1 and model.isupper():
        return word.upper()
    return word[:1].upper() + word[1:] if model[:1].isupper() else word


def shift(position: int, edits: Iterable[Edit]) -> int:
    """Where a position that is inside no edit lies once the edits are applied."""
    return position + sum(len(edit.after) - (edit.end - edit.start) for edit in edits if edit.end <= position)


def compose(text: str, first: Sequence[Edit], second: Sequence[Edit]) -> list[Edit]:
    """Edits of `text` that do what `first` does and then `second`, which is in the positions of `first`'s result."""
    if not first:
        return sorted(second)
    middle, grown = apply_edits(text, first), 0
    # Each range of `middle` that either list concerns, with how much longer `first` made it, and `second`'s edit.
    ranges: list[tuple[int, int, int, list[Edit]]] = [(edit.start, edit.end, 0, [edit]) for edit in second]
    for start, end, after in sorted(first):
        ranges.append((start + grown, start + grown + len(after), len(after) - (end - start), []))
        grown += ranges[-1][2]
    merged: list[tuple[int, int, int, list[Edit]]] = []
    for start, end, growth, inner in sorted(ranges):
        if merged and start <= merged[-1][1]:
            last = merged.pop()
            start, end, growth, inner = last[0], max(end, last[1]), growth + last[2], last[3] + inner
        merged.append((start, end, growth, inner))
    edits, grown = [], 0
    for start, end, growth, inner in merged:
        after = apply_edits(middle[start:end], (Edit(e.start - start, e.end - start, e.after) for e in inner))
        edits.append(Edit(start - grown, end - grown - growth, after))
        grown += growth
    return edits
