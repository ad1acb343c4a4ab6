"""TextFooler's swaps, found with few readings of the whole text.

The predictor judges synonyms in a few words of context, and reads the whole text once for a bundle of swaps.
"""

from contextlib import suppress

from cfdata.editors.base import Outcome, Task
from cfdata.editors.search import BudgetSpent, Search, query, together
from cfdata.editors.textfooler.search import TextFooler
from cfdata.editors.textfooler.slots import Slot
from cfdata.models.predictor import margin, wins
from cfdata.text.spans import Edit, apply_edits

_BUNDLE = 8
_CONTEXT_WORDS = 7
# Once the log-odds have moved this far, the predictor leans on other words.
_STALE = 1.0
_PRUNINGS = 4


class QuickTextFooler(TextFooler):
    """The search."""

    def _attack(self, task: Task, open_slots: list[Slot]) -> Search[Outcome]:
        edits: list[Edit] = []
        promise: dict[Edit, float] = {}
        reached, stale = margin(task.probabilities, task.target), True
        while open_slots:
            if stale:
                open_slots = yield from self._ranked(task, edits, open_slots)
            now, open_slots, stale = open_slots[:_BUNDLE], open_slots[_BUNDLE:], False
            best = yield from together([self._best_swap(task, edits, slot) for slot in now])
            # A gain in a few words carries over to the whole text better where the predictor leans on the word.
            found = {swap: gain / (rank + 3) for rank, gains in enumerate(best) for swap, gain in gains.items()}
            promise |= found
            bundle = sorted(found, key=lambda swap: -found[swap])
            while bundle:
                [view] = yield from query(self.predictor, task, [apply_edits(task.text, [*edits, *bundle])])
                if wins(view, task.target):
                    return (yield from self._pruned(task, [*edits, *bundle], len(edits), promise))
                if (gain := margin(view, task.target) - reached) > 0:
                    # Ranking by deletion costs a query a word, so it is done once.
                    stale = gain > _STALE and self.settings.masker != "deletion"
                    edits, reached = [*edits, *bundle], reached + gain
                    break
                bundle = bundle[: len(bundle) // 2]
        return "no_flip"

    def _best_swap(self, task: Task, edits: list[Edit], slot: Slot) -> Search[dict[Edit, float]]:
        """The allowed swap that gains most in its context, with that gain; nothing if all lose."""
        views = yield from query(self.predictor, task, slot.windows(edits, slot.swaps, _CONTEXT_WORDS))
        before, *after = margin(views, task.target).tolist()
        for value, swap in sorted(zip(after, slot.swaps, strict=True), reverse=True):
            if value >= before and (yield from self._similar(slot, edits, [swap])):
                return {swap: value - before}
        return {}

    def _pruned(self, task: Task, edits: list[Edit], too_few: int, promise: dict[Edit, float]) -> Search[list[Edit]]:
        """Cut a flip's last bundle short, then try it without its least promising swaps."""

        def flips(swaps: list[Edit]) -> Search[bool]:
            return wins((yield from query(self.predictor, task, [apply_edits(task.text, swaps)]))[0], task.target)

        with suppress(BudgetSpent):
            while (middle := (too_few + len(edits)) // 2) > too_few:
                if (yield from flips(edits[:middle])):
                    edits = edits[:middle]
                else:
                    too_few = middle
            weakest = sorted(edits[:-1], key=promise.__getitem__)
            for _ in range(_PRUNINGS):
                size = max(1, len(edits) // 5)
                rest, weakest = [swap for swap in edits if swap not in weakest[:size]], weakest[size:]
                if rest != edits and (yield from flips(rest)):
                    edits = rest
        return edits
