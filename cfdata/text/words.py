"""Words as spaCy's English tokenizer cuts them, and the distance between two texts."""

import re
from collections import defaultdict
from functools import cache, lru_cache
from itertools import chain, pairwise
from typing import Any

from rapidfuzz.distance import Levenshtein

from cfdata.text.spans import Edit

# Most of a vocabulary. Unless it is a special case, spaCy only takes the mark off.
_PLAIN_WORD = re.compile(r"([A-Za-z]*[a-z])([,.!?]?)")


@cache
def _tokenizer() -> Any:
    import spacy

    return spacy.blank("en").tokenizer


@cache
def _chunk_pattern() -> re.Pattern[str]:
    """Matches the stretches of a text that spaCy cuts the same way wherever they stand.

    These are the runs between white space, except that spaCy also looks for its special cases, such as `:)`, across a
    single space. A space between two characters that meet in a special case therefore ends no stretch.
    """
    from spacy.tokenizer import Tokenizer

    full = _tokenizer()
    plain = Tokenizer(
        full.vocab, None, full.prefix_search, full.suffix_search, full.infix_finditer, None, full.url_match
    )
    after: dict[str, set[str]] = defaultdict(set)
    before: set[str] = set()
    for left, right in (pair for case in full.rules for pair in pairwise(plain(case))):
        (after[left.text[-1]] if right.text[0].isalnum() else before).add(right.text[0])
    joints = [f"(?<={re.escape(left)} )(?=[{''.join(rights)}])" for left, rights in after.items()]
    joint = f"(?=[{re.escape(''.join(before))}])|(?<=[{re.escape(''.join(after))}] )(?:{'|'.join(joints)})"
    return re.compile(rf"\S+(?: (?:{joint})\S+)*")


@lru_cache(maxsize=1 << 18)
def _cut(chunk: str) -> tuple[str, ...]:
    special = _tokenizer().rules
    if (plain := _PLAIN_WORD.fullmatch(chunk)) and chunk not in special and plain[1] not in special:
        return (plain[1], plain[2]) if plain[2] else (chunk,)
    return tuple(token.text for token in _tokenizer()(chunk))


def words(text: str) -> list[str]:
    """The words of a text. Punctuation counts as a word and white space does not."""
    return list(chain.from_iterable(map(_cut, _chunk_pattern().findall(text))))


def word_spans(text: str) -> list[tuple[int, int]]:
    """The character range of each of `words`."""
    spans, end = [], 0
    for word in words(text):
        start = text.index(word, end)
        end = start + len(word)
        spans.append((start, end))
    return spans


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
