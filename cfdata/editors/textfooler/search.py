"""TextFooler's greedy search, making no model call that cannot change its result."""

from cfdata.editors.base import Outcome, Task
from cfdata.editors.maskers import rank_spans
from cfdata.editors.search import Search, SearchEditor, query
from cfdata.editors.textfooler import TextFoolerSettings
from cfdata.editors.textfooler.slots import Embed, Slot, slots
from cfdata.editors.textfooler.synonyms import Synonyms
from cfdata.models.predictor import Predictor, margin, wins
from cfdata.text.spans import Edit, apply_edits


class TextFooler(SearchEditor):
    """The search of the paper."""

    def __init__(self, settings: TextFoolerSettings, predictor: Predictor, synonyms: Synonyms, embed: Embed) -> None:
        self.settings, self.predictor, self.synonyms, self.embed = settings, predictor, synonyms, embed

    def search(self, task: Task) -> Search[Outcome]:
        # The order of the other words is of no consequence, so only these are ranked.
        read = self.predictor.characters_read(task.text)
        open_slots = [slot for slot in slots(task, self.synonyms) if slot.swaps[0].start < read]
        return (yield from self._attack(task, open_slots)) if open_slots else "no_candidates"

    def _attack(self, task: Task, open_slots: list[Slot]) -> Search[Outcome]:
        edits: list[Edit] = []
        reached = margin(task.probabilities, task.target)
        for slot in (yield from self._ranked(task, edits, open_slots)):
            passed = yield from self._similar(slot, edits, slot.swaps)
            views = yield from query(self.predictor, task, [apply_edits(task.text, [*edits, swap]) for swap in passed])
            margins = dict(zip(passed, margin(views, task.target), strict=True))
            if flips := [swap for swap, view in zip(passed, views, strict=True) if wins(view, task.target)]:
                return [*edits, max(flips, key=lambda swap: (passed[swap], margins[swap]))]
            if margins and max(margins.values()) > reached:
                edits.append(max(margins, key=margins.__getitem__))
                reached = margins[edits[-1]]
        return "no_flip"

    def _ranked(self, task: Task, edits: list[Edit], open_slots: list[Slot]) -> Search[list[Slot]]:
        text, in_order = apply_edits(task.text, edits), sorted(open_slots, key=lambda slot: slot.place)
        spans = [slot.span(edits) for slot in in_order]
        order = yield from rank_spans(self.settings.masker or "gradient", self.predictor, task, text, spans)
        return [in_order[index] for index in order]

    def _similar(self, slot: Slot, edits: list[Edit], swaps: list[Edit]) -> Search[dict[Edit, float]]:
        """The swaps that keep the meaning of their window, with how well."""
        scored = zip(swaps, (yield from slot.similarities(self.embed, edits, swaps)), strict=True)
        return {swap: cosine for swap, cosine in scored if cosine >= self.settings.min_sentence_similarity}
