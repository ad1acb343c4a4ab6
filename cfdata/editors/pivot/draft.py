"""A text under revision: a set of moves that can each be made and taken back."""

from collections.abc import Iterable
from typing import NamedTuple

from cfdata.editors.base import Task
from cfdata.text.grammar import article_repair
from cfdata.text.spans import Edit, apply_edits, compose, overlap


class Move(NamedTuple):
    """One way to change one place.

    :param size: About how many words it changes.
    :param fit: How much more or less likely it makes the sentence, in nats.
    :param pull: How far the lexicon expects it to move the label.
    """

    edits: tuple[Edit, ...]
    size: int
    fit: float
    pull: float

    def clashes(self, other: "Move") -> bool:
        """Whether the two can't both be made."""
        return any(overlap(own, theirs) for own in self.edits for theirs in other.edits)


Draft = tuple[Move, ...]


def with_moves(draft: Draft, moves: Iterable[Move]) -> Draft:
    """Make moves in turn, each displacing those that it clashes with."""
    for move in moves:
        draft = (*(other for other in draft if not move.clashes(other)), move)
    return draft


def without(draft: Draft, move: Move) -> Draft:
    """Take a move back."""
    return tuple(other for other in draft if other is not move)


def excerpt(text: str, edits: Iterable[Edit], start: int, end: int) -> str:
    """The part of `text` from `start` to `end`, with the edits that lie in it."""
    inside = (Edit(e.start - start, e.end - start, e.after) for e in edits if start <= e.start and e.end <= end)
    return apply_edits(text[start:end], inside)


def edits_of(draft: Draft) -> list[Edit]:
    """A draft's edits, in the order of the text."""
    return sorted(edit for move in draft for edit in move.edits)


def finished(task: Task, draft: Draft) -> list[Edit]:
    """A draft's edits, and those that keep `a` and `an` in agreement with them."""
    edits = edits_of(draft)
    text, grown, repairs = apply_edits(task.text, edits), 0, set()
    for edit in edits:
        start = edit.start + grown + (not edit.after[:1].strip())
        places = [start, start + len(edit.after) + 1] if edit.after.lower() in ("a", "an") else [start]
        repairs |= {article_repair(text, Edit(place, place, "")) for place in places}
        grown += len(edit.after) - (edit.end - edit.start)
    return [edit for edit in compose(task.text, edits, [repair for repair in repairs if repair]) if task.allows(edit)]


def render(task: Task, draft: Draft) -> str:
    """The whole text of a draft."""
    return apply_edits(task.text, finished(task, draft))


def permitted(task: Task, move: Move) -> bool:
    """Whether the task allows a move, and any change of article that it brings."""
    repairs = filter(None, (article_repair(task.text, edit) for edit in move.edits))
    return all(task.allows(edit) for edit in [*move.edits, *repairs])
