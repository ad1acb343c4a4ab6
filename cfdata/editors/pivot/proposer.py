"""Words for slots: what the infiller finds likely there, steered toward the target."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cfdata.editors.pivot.draft import Draft, Move, edits_of, excerpt, permitted
from cfdata.editors.pivot.lexicon import Lexicon, tag_bits
from cfdata.editors.pivot.negation import COUNTERPARTS, NOT
from cfdata.editors.pivot.reading import Reading
from cfdata.editors.pivot.rules import affirming
from cfdata.editors.pivot.slots import Slot
from cfdata.editors.search import Search, ask
from cfdata.errors import InputError
from cfdata.models.masked_lm import Cloze, MaskedLM
from cfdata.text.spans import Edit, overlap

_CONTEXT_WORDS = 16
# The log-probability that a fill is measured against, at the least: a rare word excuses no nonsense in its place.
_BASELINE = -3.0
# The cosine from which two words of opposed classes count as opposites.
_OPPOSITE = 0.3
_ALIKE = {"JJ": ["VBN", "VBG"], "VBN": ["JJ"], "VBG": ["JJ"], "VB": ["VBP"], "VBP": ["VB"], "NNP": ["NN", "JJ"]}
_OBSCENE = re.compile(
    r".*(fuck|shit|bitch|nigg|porn|whore|slut|retard|goddamn).*|(ass|cunt|dick|fag|piss|rape)(s|e?d|hole|got)?"
)


class Taste(NamedTuple):
    """The weights of a fill's merit, against its log-probability.

    :param pull: For speaking for the target.
    :param kinship: For being like the old word, as opposites are.
    :param chance: For a seeded draw, which varies the words from text to text.
    """

    pull: float
    kinship: float
    chance: float


class Proposer:
    """The infiller reads each sentence after a few words that state the target. It never calls the predictor."""

    def __init__(self, infiller: MaskedLM, lexicon: Lexicon) -> None:
        self.infiller, self.lexicon, words = infiller, lexicon, infiller.words
        if lexicon.words[: len(words)] != words:
            raise InputError("editor.lexicon was trained for another infiller than editor.model.")
        self.tags, self.weights = lexicon.tags[: len(words)], 0.4 + 0.6 * lexicon.relevance[: len(words)]
        self.banned = np.array(
            [word in NOT or word in COUNTERPARTS or bool(_OBSCENE.fullmatch(word)) for word in words]
        )

    def fills(
        self, reading: Reading, draft: Draft, groups: Sequence[Sequence[Slot]], taste: Taste, count: int
    ) -> Search[list[list[Move]]]:
        """Up to `count` moves for each slot, best first. The slots of a group are blanked together in the draft."""
        edits = edits_of(draft)
        scores = yield from ask(self.infiller, [_cloze(reading, edits, group) for group in groups])
        options = []
        for group, rows in zip(groups, scores, strict=True):
            for slot, likelihood in zip(group, rows, strict=True):
                edits = [edit for edit in edits if not overlap(edit, slot.blank)]
                merit = self._merit(reading, slot, likelihood, taste)
                # The same new word twice is a blemish, and worse close by.
                for edit in edits:
                    if (used := self.infiller.index.get(edit.after.lower().strip())) is not None:
                        merit[used] -= 4 if abs(edit.start - slot.blank.start) < 60 else 1.2
                options.append(self._moves(reading, slot, merit, likelihood, count))
                edits += [move.edits[0] for move in options[-1][:1]]
        return options

    def _merit(self, reading: Reading, slot: Slot, likelihood: np.ndarray, taste: Taste) -> np.ndarray:
        index, head = self.infiller.index, slot.head
        toward = reading.toward[: len(index)] * self.weights
        merit = likelihood + taste.chance * reading.rng.gumbel(size=len(index))
        if slot.wants == "affirmative":
            merit += 2 * toward + 2 * (np.arange(len(index)) == index.get(COUNTERPARTS[head.lower_]))
            return np.where((toward > -0.1) & ~self.banned, merit, -np.inf)
        merit += taste.pull * np.minimum(toward, 0.6 + taste.pull / 25)
        if slot.first < slot.last and head.lower_ in index:
            merit += taste.kinship * (self.infiller.vectors @ self.infiller.vectors[index[head.lower_]])
            merit[index[head.lower_]] = -np.inf
        for word, times in self.lexicon.substitutes.get(head.lower_, {}).items():
            if word in index:
                merit[index[word]] += np.log1p(2 * times)
        tag = head.tag_ if slot.first < slot.last else "JJ"
        merit -= np.where(self.tags & tag_bits([tag]), 0, np.where(self.tags & tag_bits(_ALIKE.get(tag, [])), 1, 4))
        return np.where((toward > 0.2) & (self.tags > 0) & ~self.banned, merit, -np.inf)

    def _moves(self, reading: Reading, slot: Slot, merit: np.ndarray, likelihood: np.ndarray, count: int) -> list[Move]:
        old = self.infiller.index.get(slot.head.lower_) if slot.last == slot.first + 1 else None
        baseline = _BASELINE if old is None else max(_BASELINE, likelihood[old])
        best = np.argpartition(-merit, min(4 * count + 4, len(merit) - 1))[: 4 * count + 4]
        moves = []
        for choice in sorted(best[merit[best] > -np.inf], key=lambda choice: -merit[choice]):
            edit, fit = slot.filled(self.infiller.words[choice]), min(1.0, float(likelihood[choice] - baseline))
            if slot.wants == "affirmative":
                moves.append(affirming(reading, slot.head, edit, fit=fit / 2))
            else:
                fit -= self._doubt(reading, slot, old, choice)
                pull = float(reading.toward[choice] + sum(reading.cues[slot.first : slot.last]))
                moves.append(Move((edit,), max(1, slot.last - slot.first), fit, pull))
        return [move for move in moves if permitted(reading.task, move)][:count]

    def _doubt(self, reading: Reading, slot: Slot, old: int | None, new: int) -> float:
        """Nats off the fit where the old word may be no verdict at all and the new one is not its opposite."""
        if old is None or reading.cues[slot.first] > (0.55 if slot.head.pos_ == "ADJ" else 0.8):
            return 0.0
        return 14 * max(0.0, _OPPOSITE - float(self.infiller.vectors[old] @ self.infiller.vectors[new]))


def _cloze(reading: Reading, edits: list[Edit], group: Sequence[Slot]) -> Cloze:
    doc, blanks = reading.doc, [slot.blank for slot in group]
    first = max(reading.sentence_of[group[0].first].start, group[0].first - _CONTEXT_WORDS)
    last = min(reading.sentence_of[max(group[-1].first, group[-1].last - 1)].end, group[-1].last + _CONTEXT_WORDS)
    edges = [doc[first].idx, *(edge for blank in blanks for edge in blank[:2]), doc[first:last].end_char]
    others = [edit for edit in edits if not any(overlap(edit, blank) for blank in blanks)]
    pieces = [
        excerpt(reading.task.text, others, start, end) for start, end in zip(edges[::2], edges[1::2], strict=True)
    ]
    for place, blank in enumerate(blanks, 1):
        pieces[place] = " " * (blank.start == blank.end) + pieces[place]
    return Cloze(tuple(pieces), reading.preface)
