"""Ask for an edit, keep what is allowed of it, and report the predictor's verdict until it flips."""

from collections.abc import Callable, Iterator

from cfdata.editors.base import Outcome, Task
from cfdata.editors.llm import LlmSettings
from cfdata.editors.llm.dialogue import Dialogue, edited_text, opening
from cfdata.editors.search import Search, SearchEditor, ask, query
from cfdata.models.predictor import Predictor, wins
from cfdata.text.spans import Edit, apply_edits
from cfdata.text.words import diff, distance, word_spans, words

# A short text may always change this many words, whatever `max_change` says.
_FREE_WORDS = 3

# Gives a reply for each dialogue, or None where the dialogue or the reply did not fit.
Chat = Callable[[list[Dialogue]], list[str | None]]


class Rewriter(SearchEditor):
    """The search."""

    def __init__(self, settings: LlmSettings, predictor: Predictor, chat: Chat) -> None:
        self.settings, self.predictor, self.chat = settings, predictor, chat

    def search(self, task: Task) -> Search[Outcome]:
        source, target = (self.predictor.labels[index] for index in (task.source, task.target))
        tokens = [token for token in task.doc if not token.is_space]
        open_words = [token.text for token in tokens if task.editable[token.i]]
        listed = list(dict.fromkeys(open_words)) if len(open_words) < len(tokens) else []
        dialogue = opening(
            task.text, source, target, words=listed, instructions=self.settings.instructions, seed=task.seed
        )
        for _ in range(self.settings.rounds):
            [reply] = yield from ask(self.chat, [dialogue])
            if reply is None:
                break
            rewrite = edited_text(reply, task.text)
            edits = list(_allowed_edits(task, rewrite))
            # A refusal or a remark could flip the predictor too, and is no edit of the text.
            if not rewrite or distance(task.text, rewrite) > max(_FREE_WORDS, self.settings.max_change * len(tokens)):
                verdict = "That changes too much. Keep most of the words."
            elif not edits:
                verdict = f'That changes none of the words that may change, so it is still "{source}".'
            else:
                [view] = yield from query(self.predictor, task, [apply_edits(task.text, edits)])
                if wins(view, task.target):
                    return edits
                seen = self.predictor.labels[int(view.argmax())]
                verdict = f'The classifier says "{seen}", and gives "{target}" only {view[task.target]:.0%}.'
            dialogue = dialogue.continued(rewrite, verdict)
        return "no_flip"


def _allowed_edits(task: Task, rewrite: str) -> Iterator[Edit]:
    """The changes of words that the task allows. The text keeps its own white space elsewhere."""
    start, end = len(task.text) - len(task.text.lstrip()), len(task.text.rstrip())
    for change in diff(task.text[start:end], rewrite):
        edit = Edit(change.start + start, change.end + start, change.after)
        old, new = word_spans(task.text[edit.start : edit.end]), words(edit.after)
        if not old and not new:
            continue
        if task.allows(edit):
            yield edit
        elif len(old) == len(new):
            swaps = (Edit(edit.start + s, edit.start + e, word) for (s, e), word in zip(old, new, strict=True))
            yield from filter(task.allows, swaps)
