"""Places in a text that the infiller can fill with one word."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from cfdata.editors.pivot.reading import Reading
from cfdata.text.parser import Token, is_name
from cfdata.text.spans import Edit, match_case


class Slot(NamedTuple):
    """Tokens `first` up to `last` give way to a word that plays the part of `head`. With no tokens, it is inserted.

    :param wants: `target` for a word that speaks for the target; `affirmative` for any word in place of a negation.
    """

    head: Token
    first: int
    last: int
    wants: Literal["target", "affirmative"] = "target"

    @classmethod
    def of(cls, token: Token, wants: Literal["target", "affirmative"] = "target") -> "Slot":
        """The slot of one word."""
        return cls(token, token.i, token.i + 1, wants)

    @property
    def blank(self) -> Edit:
        """The slot's characters."""
        doc = self.head.doc
        start = doc[self.first].idx
        return Edit(start, doc[self.first : self.last].end_char if self.last > self.first else start, "")

    def filled(self, word: str) -> Edit:
        """The edit that puts `word` here."""
        if self.last == self.first:
            return self.blank._replace(after=f"{word} ")
        return self.blank._replace(after=match_case(word, self.head.doc[self.first].text))


def phrase_slots(reading: Reading, token: Token) -> list[Slot]:
    """Set phrases around a word that may have no opposite of its own, as in `waste of time`."""
    doc, spans = reading.doc, []
    if token.dep_ == "pobj" and token.head.lower_ == "of" and token.head.head.pos_ == "NOUN":
        spans.append((token.head.head.i, token.i + 1))
    if len(after := doc[token.i + 1 : token.i + 3]) == 2 and after[0].lower_ == "of" and after[1].pos_ == "NOUN":
        spans.append((token.i, token.i + 3))
    if token.dep_ in ("amod", "compound", "advmod") and token.head.i == token.i + 1 and reading.cues[token.i + 1] > 0.3:
        spans.append((token.i, token.i + 2))
    return [
        Slot(token.head if last - first == 2 else token, first, last)
        for first, last in spans
        if 1 < last - first <= 4 and not any(is_name(word) or not word.is_alpha for word in doc[first:last])
    ]


def insertion_slots(tokens: Iterable[Token]) -> list[Slot]:
    """Places for an adjective: between a determiner and its noun."""
    nouns = (token for token in tokens if token.pos_ == "NOUN" and token.is_lower and token.i)
    return [Slot(n, n.i, n.i) for n in nouns if n.nbor(-1).tag_ in ("DT", "PRP$") and n.nbor(-1).whitespace_]
