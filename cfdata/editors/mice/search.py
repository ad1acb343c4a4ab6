"""MiCE's stage 2: bisect the mask rate, keep a beam over rounds, and return the smallest flip."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from cfdata.editors.base import Outcome, Task
from cfdata.editors.maskers import rank_spans
from cfdata.editors.mice import MiceSettings
from cfdata.editors.mice.infiller import Request
from cfdata.editors.mice.prompts import WORD, Range, fill_edits, join_adjacent, maskable, prompts
from cfdata.editors.search import BudgetSpent, Search, SearchEditor, ask, query
from cfdata.models.predictor import Predictor, margin, wins
from cfdata.text.spans import Edit, apply_edits, compose, shift
from cfdata.text.words import words

# Samples are drawn and tested a few at a time, since one flip settles a probe.
_WAVE = 3
# With `give_up_early`, a probe ends when its samples have covered less than this share of the way to a flip.
_PROMISE = (0.2, 0.7)


class Candidate(NamedTuple):
    """A text, with the edits that make it from the task's."""

    distance: int
    text: str
    edits: list[Edit]


@dataclass
class _State:
    """What the search for one task has seen."""

    task: Task
    words: list[str]
    best: Candidate | None = None
    unflipped: dict[str, tuple[float, Candidate]] = field(default_factory=dict)
    draws: int = 0


class Mice(SearchEditor):
    """The search. `infill` maps requests to their ways of filling the blanks."""

    def __init__(self, settings: MiceSettings, predictor: Predictor, infill: Callable[[list[Request]], list]) -> None:
        self.settings, self.predictor, self.infill = settings, predictor, infill

    def search(self, task: Task) -> Search[Outcome]:
        if not maskable(task):
            return "no_candidates"
        state = _State(task, words(task.text))
        try:
            yield from self._rounds(state)
        except BudgetSpent:
            if state.best is None:
                raise
        return state.best.edits if state.best else "no_flip"

    def _rounds(self, state: _State) -> Search[None]:
        task, tried = state.task, set()
        beam = [Candidate(0, task.text, [])]
        state.unflipped[task.text] = (float(margin(task.probabilities, task.target)), beam[0])
        for _ in range(self.settings.rounds):
            start = state.unflipped[beam[0].text][0]
            for entry in beam:
                tried.add(entry.text)
                yield from self._bisect(state, entry)
                if state.best:
                    return
            nearest = sorted(state.unflipped.values(), key=lambda scored: -scored[0])[: self.settings.beam_width]
            floor = start * (1 - _PROMISE[0]) if self.settings.give_up_early else -math.inf
            if not (beam := [entry for score, entry in nearest if entry.text not in tried and score > floor]):
                return

    def _bisect(self, state: _State, entry: Candidate) -> Search[None]:
        task = state.task
        read = self.predictor.characters_read(entry.text)
        if not (spans := [span for span in _open_words(task, entry) if span[0] < read]):
            return
        order = yield from rank_spans(self.settings.masker or "gradient", self.predictor, task, entry.text, spans)
        most = min(len(spans), self.settings.max_mask_rate * len(WORD.findall(entry.text[:read])))
        low, high = 0.0, float(most)
        outcomes: dict[int, bool] = {}

        def suffices(size: float) -> Search[bool]:
            count = math.ceil(size)
            if any(flips for fewer, flips in outcomes.items() if fewer < count):
                return True
            if count not in outcomes:
                blanks = join_adjacent(entry.text, (spans[index] for index in order[:count]))
                outcomes[count] = yield from self._probe(state, entry, blanks)
            return outcomes[count]

        if self.settings.give_up_early and most < len(spans):
            # The bisection's first probes mask most and cost most. A smaller one that flips answers for them.
            # Where few words are open, as under a part-of-speech limit, the small ones fail too often to pay.
            for halvings in range(self.settings.probes - 1, 1, -1):
                yield from suffices(most / 2**halvings)
        for _ in range(self.settings.probes):
            middle = (low + high) / 2
            low, high = (low, middle) if (yield from suffices(middle)) else (middle, high)

    def _probe(self, state: _State, entry: Candidate, blanks: Sequence[Range]) -> Search[bool]:
        """Whether to mask less: some way to fill `blanks` flips the predictor, or none could beat the best flip."""
        task, settings = state.task, self.settings
        start = nearest = state.unflipped[entry.text][0]
        ways = settings.num_beams or settings.samples
        waves = [ways] if settings.num_beams or not settings.give_up_early else _waves(ways)
        for wave, size in enumerate(waves):
            candidates = yield from self._candidates(state, entry, blanks, size)
            if settings.give_up_early and state.best and candidates:
                candidates = [candidate for candidate in candidates if candidate.distance < state.best.distance]
                if not candidates:
                    return True
            for candidate in candidates:
                [view] = yield from query(self.predictor, task, [candidate.text])
                if wins(view, task.target):
                    state.best = min(state.best or candidate, candidate)
                    return True
                state.unflipped[candidate.text] = (float(margin(view, task.target)), candidate)
                nearest = max(nearest, state.unflipped[candidate.text][0])
            if wave < len(_PROMISE) and nearest < start * (1 - _PROMISE[wave]):
                break
        return False

    def _candidates(
        self, state: _State, entry: Candidate, blanks: Sequence[Range], ways: int
    ) -> Search[list[Candidate]]:
        """Distinct texts, nearest to the task's first."""
        task = state.task
        state.draws += 1
        windows = prompts(entry.text, blanks, self.predictor.labels[task.target])
        filled = yield from ask(
            self.infill, [Request(p, ways, (task.seed, state.draws, n)) for n, p in enumerate(windows)]
        )
        found = {}
        for way in range(ways):
            fills = [fill for options in filled for fill in options[way % len(options)]]
            edits = compose(task.text, entry.edits, fill_edits(entry.text, blanks, fills))
            text = apply_edits(task.text, edits)
            found[text] = Candidate(Levenshtein.distance(state.words, words(text)), text, edits)
        return sorted(candidate for candidate in found.values() if candidate.distance)


def _waves(samples: int) -> list[int]:
    cuts = sorted({0, min(_WAVE, samples), min(2 * _WAVE + 1, samples), samples})
    return [end - start for start, end in pairwise(cuts)]


def _open_words(task: Task, entry: Candidate) -> list[Range]:
    """The words of `entry.text` that may be masked: those that were open in the task, and those filled in since."""
    untouched = [
        (shift(start, entry.edits), shift(start, entry.edits) + end - start)
        for start, end in maskable(task)
        if not any(edit.start < end and start < edit.end for edit in entry.edits)
    ]
    filled = [
        (offset + word.start(), offset + word.end())
        for edit in entry.edits
        for offset in [shift(edit.start, entry.edits)]
        for word in WORD.finditer(edit.after)
    ]
    return sorted(untouched + filled)
