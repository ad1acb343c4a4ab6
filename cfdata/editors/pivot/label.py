"""`--goal label`: turn each clause that states the label, until a reader would give the text the new one."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from cfdata.editors.base import Outcome, Task
from cfdata.editors.pivot.draft import Draft, Move, edits_of, excerpt, finished, render, with_moves, without
from cfdata.editors.pivot.minimal import MinimalSearch
from cfdata.editors.pivot.negation import COUNTERPARTS, is_negation
from cfdata.editors.pivot.proposer import Proposer, Taste
from cfdata.editors.pivot.reading import Reading
from cfdata.editors.pivot.rules import affirmations, rating_moves, removal, rewordings
from cfdata.editors.pivot.slots import Slot, phrase_slots
from cfdata.editors.search import BudgetSpent, Search, SearchEditor, query, together
from cfdata.models.predictor import Predictor, margin
from cfdata.text.parser import Span

TASTE = Taste(pull=3.0, kinship=6.0, chance=0.2)
# Cues from which a word is changed outright, and from which it is tried.
STRONG, WEAK = 0.48, 0.22
# Margins, in units of the lexicon's scale, at which a clause and a whole text count as turned.
CLAUSE_TURNED, TEXT_TURNED = 0.45, 0.7
# What a changed word and a lost nat of fluency cost, in the same units.
WORD_COST, NAT_COST = 0.1, 0.09
# Fits below which a better move is sought, and below which a move is not made.
POOR_FIT, WORST_FIT = -3.5, -5.5
# How much may speak against the target, as a share of what speaks for it, and the most words cut to get there.
TOLERATED, _MOST_CUT = 0.3, 30
_TRIES, _ROUNDS, _CLAUSES_A_ROUND, _BLANKS = 5, 3, 3, 8


@dataclass(eq=False)
class _Clause:
    """A clause with its moves so far, and the predictor's margin for the target before and after them."""

    span: Span
    weight: float
    before: float = 0.0
    margin: float = 0.0
    draft: Draft = ()
    revised: bool = False

    def holds(self, move: Move) -> bool:
        return all(self.span.start_char - 1 <= edit.start and edit.end <= self.span.end_char for edit in move.edits)


class LabelSearch(SearchEditor):
    """`fallback` finishes a text whose clauses are turned but which the predictor still does not flip."""

    def __init__(self, predictor: Predictor, proposer: Proposer, fallback: MinimalSearch) -> None:
        self.predictor, self.proposer, self.fallback = predictor, proposer, fallback

    def search(self, task: Task) -> Search[Outcome]:
        reading = Reading(task, self.proposer.lexicon)
        unknown = reading.unknown_words()
        for token, alone in zip(unknown, (yield from self._margins(task, [t.lower_ for t in unknown])), strict=True):
            reading.learn(token, alone)
        clauses = [_Clause(s, reading.weight(s)) for s in reading.clauses if any(task.editable[s.start : s.end])]
        telling = [clause for clause in clauses if clause.weight >= STRONG]
        yield from self._measure(reading, telling)
        yield from self._first_pass(reading, [clause for clause in telling if clause.before < CLAUSE_TURNED])
        yield from together([self._revise(reading, c) for c in telling if c.before < 0 and _unfinished(c)])
        draft, reached = yield from self._assemble(reading, clauses)
        try:
            for _ in range(_ROUNDS):
                if reached < TEXT_TURNED and (yield from self._widen(reading, clauses)):
                    draft, reached = max((draft, reached), (yield from self._assemble(reading, clauses)), key=_lead)
            if cuts := _cuts(reading, clauses, urgent=reached < TEXT_TURNED):
                [shorter] = yield from self._margins(task, [render(task, with_moves(draft, cuts))])
                if shorter > min(reached, TEXT_TURNED):
                    draft, reached = with_moves(draft, cuts), shorter
        except BudgetSpent:
            if reached <= 0.01:
                raise
        task.debug = [(c.weight, c.before, c.margin, _text(reading, c, c.draft)) for c in clauses], reached
        return finished(task, draft) if reached > 0.01 else (yield from self.fallback.complete(reading, draft))

    def _first_pass(self, reading: Reading, clauses: Sequence[_Clause]) -> Search[None]:
        """Take away the negations that carry the label, and refill all strong words of a sentence at once."""
        owners: dict[Slot, _Clause] = {}
        for clause in clauses:
            negations = [t for t in clause.span if is_negation(t) and reading.negation_weight(t) >= STRONG]
            negations = negations if clause.before < 0 else []
            clause.draft = with_moves((), filter(clause.holds, affirmations(reading, negations)))
            for token in clause.span:
                if token in negations and token.lower_ in COUNTERPARTS:
                    owners[Slot.of(token, "affirmative")] = clause
                elif (
                    reading.open[token.i]
                    and reading.cues[token.i] >= STRONG
                    and (negations or token.i not in reading.negated)
                ):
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
                clause.draft = with_moves(
                    others, (move for move in moves if move.fit > WORST_FIT and clause.holds(move))
                )
        yield from self._measure(reading, clauses)

    def _widen(self, reading: Reading, clauses: Sequence[_Clause]) -> Search[bool]:
        """Revise the next few clauses that still speak against the target, if there are any."""
        waiting = [clause for clause in clauses if not clause.revised and clause.weight >= WEAK]
        yield from self._measure(reading, [clause for clause in waiting if not clause.draft])
        against = sorted((clause for clause in waiting if clause.margin < 0), key=lambda c: c.margin - c.weight)
        yield from together([self._revise(reading, clause) for clause in against[:_CLAUSES_A_ROUND]])
        return bool(against)

    def _revise(self, reading: Reading, clause: _Clause) -> Search[None]:
        """Try further and other moves on one clause. Keep those that are worth their cost, and take back the rest."""

        def worth(trial: tuple[float, Draft]) -> float:
            return min(1.0, clause.weight) * float(np.clip(trial[0], -0.6, 0.6)) - _cost(trial[1])

        clause.revised = True
        moves = yield from self._options(reading, clause)
        for _ in range(3):
            trials = [with_moves(clause.draft, [move]) for move in moves if move not in clause.draft]
            trials.sort(key=lambda draft: _cost(draft) - sum(move.pull for move in draft))
            trials = trials[:_TRIES] + [without(clause.draft, move) for move in clause.draft if move.fit < POOR_FIT]
            margins = yield from self._margins(reading.task, [_text(reading, clause, draft) for draft in trials])
            best = max([(clause.margin, clause.draft), *zip(margins, trials, strict=True)], key=worth)
            improved, (clause.margin, clause.draft) = best[1] is not clause.draft, best
            if not improved or clause.margin >= CLAUSE_TURNED:
                break
        if clause.margin < clause.before + 0.15 and clause.weight < 0.75:
            clause.margin, clause.draft = clause.before, ()

    def _options(self, reading: Reading, clause: _Clause) -> Search[list[Move]]:
        good = edits_of(tuple(move for move in clause.draft if move.fit > POOR_FIT))
        loose = [token for token in clause.span if not any(edit.start <= token.idx < edit.end for edit in good)]
        words = [token for token in loose if reading.open[token.i] and reading.cues[token.i] >= WEAK]
        words = [token for token in words if token.pos_ != "NOUN" or reading.cues[token.i] >= 2 * WEAK]
        words = sorted(words, key=lambda token: -reading.cues[token.i])[:3]
        slots = [Slot.of(token) for token in words]
        slots += [slot for token in words if reading.cues[token.i] >= STRONG for slot in phrase_slots(reading, token)]
        negations = [token for token in loose if is_negation(token) and reading.negation_weight(token) >= WEAK]
        slots += [Slot.of(token, "affirmative") for token in negations if token.lower_ in COUNTERPARTS]
        filled = yield from self.proposer.fills(reading, clause.draft, [[slot] for slot in slots], TASTE, 2)
        moves = [*(move for options in filled for move in options), *affirmations(reading, negations)]
        moves += [move for token in words for move in rewordings(reading, token)]
        return [move for move in moves if move.fit > WORST_FIT and clause.holds(move)]

    def _assemble(self, reading: Reading, clauses: Sequence[_Clause]) -> Search[tuple[Draft, float]]:
        draft = with_moves((), [*(move for clause in clauses for move in clause.draft), *rating_moves(reading)])
        [reached] = yield from self._margins(reading.task, [render(reading.task, draft)])
        return draft, reached

    def _measure(self, reading: Reading, clauses: Sequence[_Clause]) -> Search[None]:
        margins = yield from self._margins(reading.task, [_text(reading, clause, clause.draft) for clause in clauses])
        for clause, value in zip(clauses, margins, strict=True):
            clause.margin, clause.before = value, clause.before if clause.draft else value

    def _margins(self, task: Task, texts: Sequence[str]) -> Search[list[float]]:
        views = yield from query(self.predictor, task, texts)
        return list((margin(views, task.target) / self.proposer.lexicon.scale).tolist())


def _cuts(reading: Reading, clauses: Sequence[_Clause], *, urgent: bool) -> list[Move]:
    """Moves that remove the sentences that could not be turned, while they would outweigh those that were."""
    leans = {clause: min(1.0, clause.weight) * clause.margin for clause in clauses}
    support, against = (sum(max(0.0, side * lean) for lean in leans.values()) for side in (1, -1))
    sentences = groupby(clauses, lambda clause: reading.sentence_of[clause.span.start])
    harms = [(-sum(leans[clause] for clause in inside), sentence) for sentence, inside in sentences]
    cuts, room = [], min(_MOST_CUT, len(reading.doc) / 4)
    for harm, sentence in sorted(harms, key=lambda pair: -pair[0] / (len(pair[1]) + 10)):
        if against <= (0.1 if urgent else TOLERATED) * support or harm < 0.25:
            break
        if len(sentence) <= room and (move := removal(reading, sentence)):
            cuts.append(move)
            against, room = against - harm, room - len(sentence)
    return cuts


def _text(reading: Reading, clause: _Clause, draft: Draft) -> str:
    start = clause.span.start_char
    start -= reading.task.text[start - 1 : start].isspace()
    return excerpt(reading.task.text, edits_of(draft), start, clause.span.end_char).strip()


def _cost(draft: Draft) -> float:
    return sum(WORD_COST * move.size - NAT_COST * move.fit for move in draft)


def _lead(assembled: tuple[Draft, float]) -> float:
    return assembled[1]


def _unfinished(clause: _Clause) -> bool:
    return clause.margin < 0.2 or any(move.fit < POOR_FIT for move in clause.draft)
