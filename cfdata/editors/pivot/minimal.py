"""`--goal minimal`: the fewest words that flip the predictor."""

from collections.abc import Sequence
from contextlib import suppress

from cfdata.editors.base import Outcome, Task
from cfdata.editors.maskers import Masker, rank_spans
from cfdata.editors.pivot.draft import Draft, Move, edits_of, finished, render, with_moves, without
from cfdata.editors.pivot.proposer import Proposer, Taste
from cfdata.editors.pivot.reading import Reading
from cfdata.editors.pivot.rules import affirmations, rating_moves, rewordings
from cfdata.editors.pivot.slots import Slot, insertion_slots
from cfdata.editors.search import BudgetSpent, Search, SearchEditor, query
from cfdata.models.predictor import Predictor, margin
from cfdata.text.parser import Token
from cfdata.text.spans import apply_edits, shift

TASTE = Taste(pull=9.0, kinship=2.0, chance=0.0)
# Words opened up, and moves tried, per round.
NEW_WORDS, TRIES = 4, 8
MAX_ROUNDS = 30
_LEAD = 0.01


class MinimalSearch(SearchEditor):
    """Greedy over the whole text. A move's last measured gain stands for its next, so few are tried each round.

    :param masker: Points to the words to open up, in turn with the lexicon. None leaves it to the lexicon.
    """

    def __init__(self, predictor: Predictor, proposer: Proposer, masker: Masker | None) -> None:
        self.predictor, self.proposer, self.masker = predictor, proposer, masker

    def search(self, task: Task) -> Search[Outcome]:
        return (yield from self.complete(Reading(task, self.proposer.lexicon), ()))

    def complete(self, reading: Reading, kept: Draft) -> Search[Outcome]:
        """Add moves to `kept` until the predictor flips, then take back those of them that are not needed."""
        task, draft = reading.task, kept
        closed = [token for token in task.doc if reading.open[token.i]]
        untried = sorted([*affirmations(reading, task.doc), *rating_moves(reading)], key=lambda move: -move.pull)[:4]
        if not (closed or untried):
            return "no_candidates"
        gains: dict[Move, float] = {}
        [now] = yield from self._margins(task, [draft])
        for round_ in range(MAX_ROUNDS):
            untried += yield from self._open_up(reading, draft, closed, wide=round_ == 0)
            known = sorted(
                (move for move in gains if move not in draft and gains[move] > 0), key=lambda move: -gains[move]
            )
            moves, untried = [*known[: TRIES // 2], *untried], []
            if not (moves or closed):
                break
            trials = [with_moves(draft, [move]) for move in moves]
            margins = yield from self._margins(task, trials)
            gains |= {move: (value - now) / move.size for move, value in zip(moves, margins, strict=True)}
            if flips := [trial for trial, value in zip(trials, margins, strict=True) if value > _LEAD]:
                best = min(flips, key=lambda trial: sum(move.size - move.fit / 100 for move in trial))
                return finished(task, (yield from self._pruned(task, best, kept)))
            if moves and gains[move := max(moves, key=gains.__getitem__)] > 0:
                draft, now = trials[moves.index(move)], margins[moves.index(move)]
        return "no_flip"

    def _open_up(self, reading: Reading, draft: Draft, closed: list[Token], *, wide: bool) -> Search[list[Move]]:
        """Moves for the most promising words of `closed`, which are taken off it."""
        edits = edits_of(draft)
        closed[:] = [token for token in closed if not any(edit.start <= token.idx < edit.end for edit in edits)]
        rankings = [sorted(closed, key=lambda token: -reading.cues[token.i])]
        if self.masker and closed:
            spans = [(start, start + len(token)) for token in closed for start in [shift(token.idx, edits)]]
            text = apply_edits(reading.task.text, edits)
            order = yield from rank_spans(self.masker, self.predictor, reading.task, text, spans)
            rankings.insert(0, [closed[index] for index in order])
        words = list(dict.fromkeys(token for pair in zip(*rankings, strict=True) for token in pair))[
            : NEW_WORDS * (1 + wide)
        ]
        closed[:] = [token for token in closed if token not in words]
        slots = [*map(Slot.of, words), *insertion_slots(words)[:1]]
        filled = yield from self.proposer.fills(
            reading, draft, [[slot] for slot in slots], TASTE, 1 + (len(reading.doc) < 100)
        )
        return [
            *(move for moves in filled for move in moves),
            *(move for token in words[:1] for move in rewordings(reading, token)),
        ]

    def _pruned(self, task: Task, draft: Draft, kept: Draft) -> Search[Draft]:
        with suppress(BudgetSpent):
            for move in [move for move in draft[:-1] if move not in kept]:
                [value] = yield from self._margins(task, [without(draft, move)])
                draft = without(draft, move) if value > _LEAD else draft
        return draft

    def _margins(self, task: Task, drafts: Sequence[Draft]) -> Search[list[float]]:
        views = yield from query(self.predictor, task, [render(task, draft) for draft in drafts])
        return list(margin(views, task.target).tolist())
