"""Turning single clauses by changing their words."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from cfdata.editors.pivot.draft import Draft, Move, edits_of, excerpt, with_moves, without
from cfdata.editors.pivot.negation import COUNTERPARTS, is_negation
from cfdata.editors.pivot.proposer import Proposer, Taste
from cfdata.editors.pivot.reading import Reading
from cfdata.editors.pivot.rules import affirmations, rewordings
from cfdata.editors.pivot.slots import Slot, phrase_slots
from cfdata.editors.search import Search, query
from cfdata.models.predictor import Predictor
from cfdata.text.parser import Span

TASTE = Taste(pull=3.0, kinship=6.0, chance=0.2)
# Cues from which a word is changed outright, and from which it is tried.
STRONG, WEAK = 0.48, 0.22
# The lean at which a clause counts as turned, and what a changed word and a lost nat of fluency cost in that unit.
TURNED, WORD_COST, NAT_COST = 0.6, 0.2, 0.2
# Fits below which a better move is sought, and below which a move is not made.
POOR_FIT, WORST_FIT = -3.5, -5.5
_TRIES, _ROUNDS, _BLANKS = 4, 2, 8


@dataclass(eq=False)
class Clause:
    """A clause with its moves so far, and how far it leans to the target, in log-odds, before and after them."""

    span: Span
    weight: float
    before: float = 0.0
    lean: float = 0.0
    draft: Draft = ()

    def holds(self, move: Move) -> bool:
        """Whether a move lies in this clause."""
        return all(self.span.start_char - 1 <= edit.start and edit.end <= self.span.end_char for edit in move.edits)

    @property
    def is_awkward(self) -> bool:
        """Whether one of its moves reads badly."""
        return any(move.fit < POOR_FIT for move in self.draft)


class Turner:
    """Works on the clauses of one text. The predictor is only ever shown a clause."""

    def __init__(self, reading: Reading, predictor: Predictor, proposer: Proposer) -> None:
        self.reading, self.predictor, self.proposer = reading, predictor, proposer

    def measure(self, clauses: Sequence[Clause]) -> Search[None]:
        """Set each clause's lean."""
        leans = yield from self._leans([(clause, clause.draft) for clause in clauses])
        for clause, lean in zip(clauses, leans, strict=True):
            clause.lean, clause.before = lean, clause.before if clause.draft else lean

    def first_pass(self, clauses: Sequence[Clause]) -> Search[None]:
        """Take away the negations that carry the label, and refill all strong words of a sentence at once."""
        reading, owners = self.reading, dict[Slot, Clause]()
        for clause in clauses:
            negations = [t for t in clause.span if is_negation(t) and reading.negation_weight(t) >= STRONG]
            negations = negations if clause.before < (0 if reading.is_brief else -TURNED) else []
            clause.draft = with_moves((), filter(clause.holds, affirmations(reading, negations)))
            for token in clause.span:
                strong = reading.open[token.i] and reading.cues[token.i] >= STRONG
                if token in negations and token.lower_ in COUNTERPARTS:
                    owners[Slot.of(token, "affirmative")] = clause
                elif strong and (negations or token.i not in reading.negated):
                    owners[Slot.of(token)] = clause
        sentences = [list(slots) for _, slots in groupby(owners, lambda slot: reading.sentence_of[slot.first].start)]
        groups = [slots[start : start + _BLANKS] for slots in sentences for start in range(0, len(slots), _BLANKS)]
        # Words that were blank together did not see each other, so each is filled again between its neighbours.
        shared = [group for group in groups if len(group) > 1]
        for blanked in (groups, [group[::2] for group in shared], [group[1::2] for group in shared]):
            draft = tuple(move for clause in clauses for move in clause.draft)
            options = yield from self.proposer.fills(reading, draft, blanked, TASTE, 1)
            for slot, moves in zip((slot for group in blanked for slot in group), options, strict=True):
                clause = owners[slot]
                others = tuple(move for move in clause.draft if move.edits[0][:2] != slot.blank[:2])
                clause.draft = with_moves(others, (m for m in moves if m.fit > WORST_FIT and clause.holds(m)))
        yield from self.measure(clauses)

    def revise(self, clause: Clause) -> Search[None]:
        """Try further and other moves on one clause. Keep those that are worth their cost, and take back the rest."""
        moves = yield from self._options(clause)
        for _ in range(_ROUNDS):
            trials = [with_moves(clause.draft, [move]) for move in moves if move not in clause.draft]
            trials.sort(key=lambda draft: _cost(draft) - 2 * sum(move.pull for move in draft))
            trials = trials[:_TRIES] + [without(clause.draft, move) for move in clause.draft if move.fit < POOR_FIT]
            leans = yield from self._leans([(clause, draft) for draft in trials])
            best = max([(clause.lean, clause.draft), *zip(leans, trials, strict=True)], key=_worth)
            improved, (clause.lean, clause.draft) = best[1] is not clause.draft, best
            if not improved or clause.lean >= TURNED:
                break
        if clause.lean < clause.before + 0.4:
            clause.lean, clause.draft = clause.before, ()

    def _options(self, clause: Clause) -> Search[list[Move]]:
        reading, good = self.reading, edits_of(tuple(move for move in clause.draft if move.fit > POOR_FIT))
        loose = [token for token in clause.span if not any(edit.start <= token.idx < edit.end for edit in good)]
        words = [token for token in loose if reading.open[token.i] and reading.cues[token.i] >= WEAK]
        words = [token for token in words if token.pos_ != "NOUN" or reading.cues[token.i] >= 2 * WEAK]
        words += [t for t in loose if reading.is_brief and reading.open[t.i] and t.dep_ == "acomp" and t not in words]
        words = sorted(words, key=lambda token: -reading.cues[token.i])[:3]
        slots = [Slot.of(token) for token in words]
        slots += [slot for token in words if reading.cues[token.i] >= STRONG for slot in phrase_slots(reading, token)]
        negations = [token for token in loose if is_negation(token) and reading.negation_weight(token) >= WEAK]
        slots += [Slot.of(token, "affirmative") for token in negations if token.lower_ in COUNTERPARTS]
        filled = yield from self.proposer.fills(reading, clause.draft, [[slot] for slot in slots], TASTE, 2)
        moves = [*(move for options in filled for move in options), *affirmations(reading, negations)]
        moves += [move for token in words if reading.cues[token.i] >= STRONG for move in rewordings(reading, token)]
        if reading.is_brief and not clause.draft:
            moves += [*affirmations(reading, loose), *rewordings(reading, clause.span.root)]
        return [move for move in dict.fromkeys(moves) if move.fit > WORST_FIT and clause.holds(move)]

    def _leans(self, versions: Sequence[tuple[Clause, Draft]]) -> Search[list[float]]:
        task, texts = self.reading.task, []
        for clause, draft in versions:
            start = clause.span.start_char
            start -= task.text[start - 1 : start].isspace()
            texts.append(excerpt(task.text, edits_of(draft), start, clause.span.end_char).strip() or ".")
        views = yield from query(self.predictor, task, texts)
        return [self.reading.lean(text, view) for text, view in zip(texts, views, strict=True)]


def _cost(draft: Draft) -> float:
    return sum(WORD_COST * move.size - NAT_COST * move.fit for move in draft)


def _worth(trial: tuple[float, Draft]) -> float:
    return float(np.clip(trial[0], -2.5, 1.5)) - _cost(trial[1])
