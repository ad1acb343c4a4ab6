"""Words as spaCy's English tokenizer cuts them, and the distance between two texts."""

from functools import cache
from typing import Any

from rapidfuzz.distance import Levenshtein

from cfdata.text.spans import Edit


@cache
def _tokenizer() -> Any:
    import spacy

    return spacy.blank("en").tokenizer


def word_spans(text: str) -> list[tuple[int, int]]:
    """The character range of each word. Punctuation counts as a word and white space does not."""
    return [(token.idx, token.idx + len(token)) for token in _tokenizer()(text) if not token.is_space]


def words(text: str) -> list[str]:
    """The words of `word_spans`."""
    return [token.text for token in _tokenizer()(text) if not token.is_space]


def distance(first: str, second: str) -> int:
    """Levenshtein distance in words, case-sensitive."""
    return Levenshtein.distance(words(first), words(second))


def diff(before: str, after: str) -> list[Edit]:
    """The word-level edits that turn `before` into exactly `after`."""
    old, new = word_spans(before), word_spans(after)
    blocks = Levenshtein.opcodes([before[s:e] for s, e in old], [after[s:e] for s, e in new]).as_matching_blocks()
    kept = [(old[block.a + i], new[block.b + i]) for block in blocks for i in range(block.size)]
    edits, old_end, new_end = [], 0, 0
    for old_word, new_word in [*kept, ((len(before),) * 2, (len(after),) * 2)]:
        if before[old_end : old_word[0]] != after[new_end : new_word[0]]:
            edits.append(_trim_spaces(before, Edit(old_end, old_word[0], after[new_end : new_word[0]])))
        old_end, new_end = old_word[1], new_word[1]
    return edits


def _trim_spaces(text: str, edit: Edit) -> Edit:
    start, end, after = edit
    while start < end and text[start].isspace() and after[:1] == text[start]:
        start, after = start + 1, after[1:]
    while start < end and text[end - 1].isspace() and after[-1:] == text[end - 1]:
        end, after = end - 1, after[:-1]
    return Edit(start, end, after)
