"""Rewrite one sentence after another until the predictor flips, then take back what the flip does not need."""

import random
from collections.abc import Callable, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from cfdata.editors.base import Outcome, Task
from cfdata.editors.maskers import rank_spans
from cfdata.editors.polyjuice import PolyjuiceSettings
from cfdata.editors.polyjuice.blanks import sentences, templates
from cfdata.editors.polyjuice.codes import detect_code
from cfdata.editors.polyjuice.prompts import filled, prompt
from cfdata.editors.polyjuice.sampler import Prompt, Request
from cfdata.editors.search import BudgetSpent, Search, SearchEditor, ask, query
from cfdata.models.predictor import Predictor, margin, wins
from cfdata.text.parser import Span, Token
from cfdata.text.spans import Edit, apply_edits
from cfdata.text.words import diff, distance

Judge = Callable[[list[str]], np.ndarray]


class Rewrite(NamedTuple):
    """A new sentence, and the edits of the whole text that make it."""

    distance: int
    sentence: str
    edits: list[Edit]


class Polyjuice(SearchEditor):
    """The search.

    :param sample: Maps requests to what the generator wrote for each prompt.
    :param judge: Gives texts their log-probabilities; None turns the fluency filter off.
    """

    def __init__(
        self,
        settings: PolyjuiceSettings,
        predictor: Predictor,
        sample: Callable[[list[Request]], list],
        judge: Judge | None,
    ) -> None:
        self.settings, self.predictor, self.sample, self.judge = settings, predictor, sample, judge

    def search(self, task: Task) -> Search[Outcome]:
        if not (ranked := (yield from self._ranked_sentences(task))):
            return "no_candidates"
        rng = random.Random(task.seed)
        kept: list[Rewrite] = []
        reached = margin(task.probabilities, task.target)
        for sentence, anchors in ranked[: self.settings.max_sentences]:
            rewrites = yield from self.rewrites(task, sentence, anchors, rng)
            shortlist = yield from self._shortlist(task, sentence, rewrites)
            views = yield from query(self.predictor, task, [_text(task, [*kept, rewrite]) for rewrite in shortlist])
            if flips := [rewrite for rewrite, view in zip(shortlist, views, strict=True) if wins(view, task.target)]:
                return (yield from self._pruned(task, kept, min(flips)))
            if shortlist and (margins := margin(views, task.target)).max() > reached:
                kept.append(shortlist[int(margins.argmax())])
                reached = margins.max()
        return "no_flip"

    def rewrites(self, task: Task, sentence: Span, anchors: list[Token], rng: random.Random) -> Search[list[Rewrite]]:
        """The distinct new sentences that the generator offers and the task allows, the nearest first."""
        settings, old, offset = self.settings, sentence.text, sentence.start_char
        blanked = templates(task, sentence, anchors, count=settings.templates, blanks=settings.blanks, rng=rng)
        asked = list(product(blanked, settings.codes))
        prompts = [Prompt(prompt(old, code, blanks), len(blanks)) for blanks, code in asked]
        [samples] = (yield from ask(self.sample, [Request(prompts, rng.getrandbits(32))])) if prompts else [[]]
        offered = {
            filled(old, blanks, text) for (blanks, _), texts in zip(asked, samples, strict=True) for text in texts
        }
        rewrites = []
        for new in offered:
            if new and new.lower().split() != old.lower().split():
                local = diff(old, new)
                edits = [Edit(start + offset, end + offset, after) for start, end, after in local]
                if all(map(task.allows, edits)) and detect_code(old, local) in settings.codes:
                    rewrites.append(Rewrite(distance(old, new), new, edits))
        return sorted(rewrite for rewrite in rewrites if rewrite.distance)

    def _ranked_sentences(self, task: Task) -> Search[list[tuple[Span, list[Token]]]]:
        """Each sentence with its editable words, both in the masker's order."""
        words = [
            (sentence, token)
            for sentence in sentences(task)
            for token in sentence
            if task.editable[token.i] and not token.is_punct
        ]
        spans = [(token.idx, token.idx + len(token)) for _, token in words]
        order = yield from rank_spans(self.settings.masker or "gradient", self.predictor, task, task.text, spans)
        ranked: dict[int, tuple[Span, list[Token]]] = {}
        for sentence, token in (words[index] for index in order):
            ranked.setdefault(sentence.start, (sentence, []))[1].append(token)
        return list(ranked.values())

    def _shortlist(self, task: Task, sentence: Span, rewrites: list[Rewrite]) -> Search[list[Rewrite]]:
        """The fluent rewrites worth a query of the whole text: the nearest that flip alone, then the closest calls."""
        size, shortlist, misses = self.settings.shortlist, [], []
        whole = sentence.text == task.text.strip()
        for first in range(0, len(rewrites), 2 * size):
            batch = rewrites[first : first + 2 * size]
            texts = [_text(task, [rewrite]) if whole else rewrite.sentence for rewrite in batch]
            views = dict(enumerate((yield from query(self.predictor, task, texts))))
            misses += [
                (-margin(view, task.target), batch[n]) for n, view in views.items() if not wins(view, task.target)
            ]
            shortlist += yield from self._fluent(sentence, [batch[n] for n in views if wins(views[n], task.target)])
            if len(shortlist) >= (1 if whole else size):
                return shortlist[:size]
        closest = [] if whole else [rewrite for _, rewrite in sorted(misses)[: 2 * size]]
        return [*shortlist, *(yield from self._fluent(sentence, closest))][:size]

    def _fluent(self, sentence: Span, rewrites: list[Rewrite]) -> Search[list[Rewrite]]:
        """Those in which neither the sentence nor an edited phrase loses too much log-probability."""
        if not self.judge or not self.settings.max_fluency_loss:
            return rewrites
        contrasts = [_contrasts(sentence, rewrite) for rewrite in rewrites]
        texts = list(dict.fromkeys(text for pairs in contrasts for pair in pairs for text in pair))
        scores = dict(zip(texts, (yield from ask(self.judge, texts)), strict=True))
        losses = [max(scores[old] - scores[new] for old, new in pairs) for pairs in contrasts]
        return [
            rewrite for rewrite, loss in zip(rewrites, losses, strict=True) if loss < self.settings.max_fluency_loss
        ]

    def _pruned(self, task: Task, earlier: list[Rewrite], last: Rewrite) -> Search[list[Edit]]:
        kept = [*earlier, last]
        try:
            for rewrite in sorted(earlier, reverse=True):
                others = [other for other in kept if other is not rewrite]
                [view] = yield from query(self.predictor, task, [_text(task, others)])
                kept = others if wins(view, task.target) else kept
        except BudgetSpent:
            pass
        return [edit for rewrite in kept for edit in rewrite.edits]


def _text(task: Task, rewrites: Sequence[Rewrite]) -> str:
    return apply_edits(task.text, (edit for rewrite in rewrites for edit in rewrite.edits))


def _contrasts(sentence: Span, rewrite: Rewrite) -> list[tuple[str, str]]:
    """The old and new sentence, and for each edit both read up to its end, where they differ by the phrase alone."""
    old, pairs = sentence.text, [(sentence.text, rewrite.sentence)]
    for edit in rewrite.edits:
        start, end = edit.start - sentence.start_char, edit.end - sentence.start_char
        # An insertion or a deletion is judged with the word that follows it.
        stop = end if start < end and edit.after else (f"{old}  ").index(" ", end + 1)
        pairs.append((old[:stop].rstrip(), (old[:start] + edit.after + old[end:stop]).rstrip()))
    return pairs
