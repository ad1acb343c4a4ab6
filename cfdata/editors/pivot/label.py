"""`--goal label`: turn each clause that states the label, until a reader would give the text the new one."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from cfdata.editors.base import Outcome, Task
from cfdata.editors.pivot.draft import Draft, Move, finished, render, with_moves
from cfdata.editors.pivot.minimal import MinimalSearch
from cfdata.editors.pivot.proposer import Proposer
from cfdata.editors.pivot.reading import Reading
from cfdata.editors.pivot.restate import can_restate, conclusion, is_whole_sentence, main_clause, restatement
from cfdata.editors.pivot.rules import rating_moves
from cfdata.editors.pivot.turning import STRONG, TURNED, WEAK, Clause, Turner
from cfdata.editors.search import Search, SearchEditor, query, together
from cfdata.models.predictor import Predictor, margin
from cfdata.text.parser import Span

# The predictor's margin, in units of the lexicon's scale, at which a whole text counts as turned.
TEXT_TURNED = 0.6
# Leans up to this size are noise. Beyond it, how much may speak against the target, as a share of what speaks for it.
NOISE, TOLERATED = 0.4, 0.2
# The least support that a text should end with, and what a stock sentence gives.
SUPPORT, STOCK_LEAN = 2.5, 2.0
# The lean at which a closing clause is a verdict.
CONCLUDED = 1.3
# The most words that restating may change, and the largest share of the text.
MOST_RESTATED, SHARE_RESTATED = 30, 0.35


class _Passage(NamedTuple):
    """A whole sentence or a main clause, which a stock sentence could replace."""

    span: Span
    clauses: list[Clause]
    whole: bool

    @property
    def harm(self) -> float:
        return sum(max(0.0, -clause.lean - NOISE) + 0.5 * clause.is_awkward for clause in self.clauses)


class LabelSearch(SearchEditor):
    """`fallback` finishes a text whose clauses are turned but which the predictor still does not flip."""

    def __init__(self, predictor: Predictor, proposer: Proposer, fallback: MinimalSearch) -> None:
        self.predictor, self.proposer, self.fallback = predictor, proposer, fallback

    def search(self, task: Task) -> Search[Outcome]:
        reading = Reading(task, self.proposer.lexicon)
        unknown = reading.unknown_words()
        for token, alone in zip(unknown, (yield from self._margins(task, [t.lower_ for t in unknown])), strict=True):
            reading.learn(token, alone)
        clauses = [Clause(s, reading.weight(s)) for s in reading.clauses if any(task.editable[s.start : s.end])]
        turner = Turner(reading, self.predictor, self.proposer)
        yield from turner.measure(clauses)
        telling = [c for c in clauses if c.weight >= STRONG and c.before < (TURNED if c.weight > 0.9 else -NOISE / 2)]
        yield from turner.first_pass(telling)
        suspect = [c for c in clauses if c.weight >= WEAK or reading.is_brief]
        stuck = (c for c in clauses if c.is_awkward or (c in suspect and c.before < -TURNED and c.lean < 0))
        yield from together([turner.revise(clause) for clause in stuck])

        restater = _Restater(reading, clauses)
        for tolerated in (TOLERATED, 0.0):
            draft = restater.draft(tolerated)
            [reached] = yield from self._margins(task, [render(task, draft)])
            if reached >= TEXT_TURNED:
                break
        return finished(task, draft) if reached > 0.01 else (yield from self.fallback.complete(reading, draft))

    def _margins(self, task: Task, texts: Sequence[str]) -> Search[list[float]]:
        views = yield from query(self.predictor, task, texts)
        return list((margin(views, task.target) / self.proposer.lexicon.scale).tolist())


class _Restater:
    """Replaces what could not be turned, the most harmful for its length first, while it outweighs what was."""

    def __init__(self, reading: Reading, clauses: Sequence[Clause]) -> None:
        self.reading, self.clauses, self.ratings = reading, clauses, rating_moves(reading)
        self.room = min(MOST_RESTATED, SHARE_RESTATED * len(reading.doc)) * can_restate(reading)
        self.passages = sorted(self._passages(), key=lambda passage: -passage.harm / (len(passage.span) + 6))
        self.restated: list[Clause] = []
        self.used: set[str] = set()
        self.may_conclude = can_restate(reading) and len({sentence.start for sentence in reading.sentence_of}) > 2
        self.ending: Move | None = None

    def draft(self, tolerated: float) -> Draft:
        """All moves so far, after restating until at most that share speaks against the target."""
        for passage in self.passages:
            if self._is_settled(tolerated) or passage.harm < 0.2:
                break
            if len(passage.span) <= self.room and not any(clause in self.restated for clause in passage.clauses):
                self._restate(passage)
        if self.may_conclude and not (tolerated and self._is_settled(self._tolerated_at_end(tolerated))):
            self.may_conclude, self.ending = False, conclusion(self.reading, self.used)
        moves = [move for clause in self.clauses for move in clause.draft]
        return with_moves((), [*filter(None, [self.ending]), *moves, *self.ratings])

    def _tolerated_at_end(self, tolerated: float) -> float:
        """A text whose last words already state the target needs them again only if much speaks against it."""
        concluded = any(clause.draft and clause.lean >= CONCLUDED for clause in self.clauses[-2:])
        return tolerated * (5 if concluded else 2)

    def _is_settled(self, tolerated: float) -> bool:
        support, against = (sum(max(0.0, side * c.lean - NOISE) for c in self.clauses) for side in (1, -1))
        support += STOCK_LEAN * len(self.ratings)
        return support >= SUPPORT and against <= tolerated * support

    def _restate(self, passage: _Passage) -> None:
        if move := restatement(self.reading, passage.span, self.used, whole=passage.whole):
            for clause in passage.clauses:
                clause.lean, clause.draft = 0.0, ()
            passage.clauses[0].lean, passage.clauses[0].draft = STOCK_LEAN * move.pull, (move,)
            self.restated += passage.clauses
            self.room -= move.size

    def _passages(self) -> Iterator[_Passage]:
        rated = {edit.start for move in self.ratings for edit in move.edits}
        for sentence, group in groupby(self.clauses, lambda clause: self.reading.sentence_of[clause.span.start]):
            inside = list(group)
            if any(sentence.start_char <= start < sentence.end_char for start in rated):
                continue
            if is_whole_sentence(sentence):
                yield _Passage(sentence, inside, True)
            if len(inside) > 1:
                yield from (_Passage(span, [c], False) for c in inside if (span := main_clause(c.span)) is not None)
