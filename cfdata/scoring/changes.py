"""Which words an edit changed, and how varied an editor's changes are."""

from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

from cfdata.cache import Row
from cfdata.text.spans import Edit, apply_edits
from cfdata.text.words import diff, words


def word_edits(row: Row) -> list[Edit]:
    """A row's edits as a diff of whole words, whatever spans the editor gave. They turn `parent_text` into `text`."""
    text = row["parent_text"]
    stretches: list[tuple[int, int, list[Edit]]] = []
    for edit in sorted(Edit(edit["start"], edit["end"], edit["after"]) for edit in row["edits"]):
        start, end, inner = edit.start, edit.end, [edit]
        while start > 0 and not text[start - 1].isspace():
            start -= 1
        while end < len(text) and not text[end].isspace():
            end += 1
        # Edits of neighbouring words are read as one phrase.
        if stretches and not text[stretches[-1][1] : start].strip():
            start, _, earlier = stretches.pop()
            inner = earlier + inner
        stretches.append((start, end, inner))
    edits = []
    for start, end, inner in stretches:
        after = apply_edits(text[start:end], (Edit(edit.start - start, edit.end - start, edit.after) for edit in inner))
        edits += [Edit(edit.start + start, edit.end + start, edit.after) for edit in diff(text[start:end], after)]
    return edits


def replacements(text: str, edits: Iterable[Edit]) -> list[tuple[str, str]]:
    """What each edit took out and put in, in lower case and with plain spaces, unless these are the same."""
    pairs = (
        (" ".join(text[start:end].lower().split()), " ".join(after.lower().split())) for start, end, after in edits
    )
    return [(before, after) for before, after in pairs if before != after]


class Diversity:
    """The share of distinct items among the replacements, and the words and word pairs, that edits put in."""

    def __init__(self) -> None:
        self._seen: dict[str, Counter] = {name: Counter() for name in ("distinct_1", "distinct_2", "distinct_edits")}

    def add(self, pairs: Iterable[tuple[str, str]]) -> None:
        """Count the `replacements` of one edit."""
        for pair in pairs:
            new = words(pair[1])
            self._seen["distinct_1"].update(new)
            self._seen["distinct_2"].update(pairwise(new))
            self._seen["distinct_edits"][pair] += 1

    def shares(self) -> dict[str, float]:
        """Each share that has anything to count."""
        return {name: len(seen) / seen.total() for name, seen in self._seen.items() if seen}
