"""What an editor is given, what it returns, and how a recipe names it."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar, Literal, Protocol

import numpy as np
from pydantic import PositiveInt

from cfdata.models.locate import Model
from cfdata.settings import Settings
from cfdata.text.parser import Doc
from cfdata.text.spans import Edit

if TYPE_CHECKING:
    from cfdata.context import Context

Failure = Literal["no_flip", "no_candidates", "budget"]
Outcome = Sequence[Edit] | Failure


@dataclass(eq=False)
class Task:
    """One text to flip. It holds nothing of the chain's history.

    :param doc: The text as spaCy parsed it.
    :param editable: For each token of `doc`, whether it may change.
    :param probabilities: The predictor's view of the text.
    :param target: The class to reach.
    :param seed: For every random choice; it depends on the recipe's seed and the text alone.
    :param max_queries: The most texts that the predictor may be asked about.
    :param queried: Those that it has been asked about.
    """

    text: str
    doc: Doc
    editable: list[bool]
    probabilities: np.ndarray
    target: int
    seed: int
    max_queries: int
    queried: set[str] = field(default_factory=set)

    @property
    def source(self) -> int:
        """The class that the predictor gives the text now."""
        return int(self.probabilities.argmax())

    def allows(self, edit: Edit) -> bool:
        """Whether `edit` touches an editable word and cuts into no other."""
        starts, ends, editable = self._words
        inside = editable[bisect_right(ends, edit.start) : bisect_left(starts, edit.end)]
        touched = editable[bisect_left(ends, edit.start) : bisect_right(starts, edit.end)]
        return all(inside) and (any(touched) or all(editable))

    @cached_property
    def _words(self) -> tuple[list[int], list[int], list[bool]]:
        tokens = [token for token in self.doc if not token.is_space]
        return [t.idx for t in tokens], [t.idx + len(t) for t in tokens], [self.editable[t.i] for t in tokens]


class Editor(Protocol):
    """A function from tasks to outcomes."""

    def edit(self, tasks: Sequence[Task]) -> list[Outcome]:
        """For each task, the edits that make the predictor choose its target, or why there are none."""


class EditorSettings(Settings):
    """The `editor` section of a recipe. A subclass's module imports no model library until `load` is called."""

    version: ClassVar[int] = 1
    """Raise it when the same settings would give other edits."""

    keeps_label: ClassVar[bool] = False
    """True for an attack, whose edits claim to leave the true label as it was."""

    needs_fp32: ClassVar[bool] = False
    """True for a search that ranks by changes in probability so small that rounding would decide it."""

    name: str
    max_queries: PositiveInt = 2000

    def resolved(self, context: "Context") -> "EditorSettings":
        """These settings with every default that depends on the machine or the data filled in."""
        return self

    def trained(self, context: "Context") -> Model | None:
        """The editor's training stage, which `cfdata train` runs, if it has one."""
        return None

    def models(self, context: "Context") -> dict[str, Model]:
        """The models that decide the edits, by role. Their revisions go into the cache key; nothing is loaded."""
        return {}

    def load(self, context: "Context") -> Editor:
        """Load the models, training those that need it."""
        raise NotImplementedError
