"""Running a TextAttack `Attack` with our predictor, target, editable words and budget."""

import logging
import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from copy import copy
from functools import partial
from typing import Any
from unittest.mock import patch

import numpy as np
import textattack
from textattack.attack_args import ATTACK_RECIPE_NAMES
from textattack.constraints import Constraint, PreTransformationConstraint
from textattack.goal_functions import InputReduction, TargetedClassification
from textattack.goal_functions.classification.classification_goal_function import ClassificationGoalFunction
from textattack.models.wrappers import ModelWrapper
from textattack.shared import AttackedText

from cfdata.editors.attacks import TextAttackSettings
from cfdata.editors.attacks.offline import spacy_stop_words
from cfdata.editors.base import Outcome, Task
from cfdata.editors.search import BudgetSpent, query, run
from cfdata.errors import CfdataError, InputError, suggest
from cfdata.models.predictor import Predictor, wins
from cfdata.text.spans import Edit
from cfdata.text.words import diff
from cfdata.training.loop import seeded

_DEFAULT_OPTIONS = {"bad-characters": {"goal_function_type": "targeted_classification"}}
# TextAttack drops what follows its column separator, `<SPLIT>`, in a text. These are Unicode noncharacters.
_SEPARATOR = "\ufdd0\ufdd1\ufdd2\ufdd3"


def word_ranges(attacked: Any) -> list[tuple[int, int]]:
    """Where the words of an `AttackedText` stand in its text."""
    ranges, end = [], 0
    for word in attacked.words:
        start = attacked.text.index(word, end)
        ranges.append((start, end := start + len(word)))
    return ranges


class _Victim(ModelWrapper):
    """The predictor, charged to the budget of the task at hand."""

    def __init__(self, predictor: Predictor) -> None:
        self.predictor, self.model = predictor, predictor.classifier and predictor.classifier.model
        self.task: Task

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        rows = run(query(self.predictor, self.task, list(texts)))
        # TextAttack takes rows that miss a sum of 1 by more than 1e-6 for logits.
        return np.asarray(rows / rows.sum(1, keepdims=True))

    def get_grad(self, text: str) -> dict[str, np.ndarray]:
        """For each token, the size of the gradient."""
        return {"gradient": np.array([[weight] for _, _, weight in self._gradients(text)])}

    def _tokenize(self, texts: Sequence[str]) -> list[list[str]]:
        return [[text[start:end] for start, end, _ in self._gradients(text)] for text in texts]

    def _gradients(self, text: str) -> list[tuple[int, int, float]]:
        if self.predictor.classifier is None:
            raise InputError("This attack reads gradients, so it needs a transformers model as the predictor.")
        return self.predictor.attributions([(text, self.task.source, "gradient")])[0]


class _Flip(TargetedClassification):
    def _is_goal_complete(self, output: Any, _: Any) -> bool:
        return wins(output.numpy(), self.target_class)


class _OpenWords(PreTransformationConstraint):
    """Keeps the search to the words that may change, and to those that it has put in."""

    def __init__(self, task: Task) -> None:
        ranges = word_ranges(AttackedText(task.text))
        self.closed = [index for index, (start, end) in enumerate(ranges) if not task.allows(Edit(start, end, ""))]

    def _get_modifiable_indices(self, current: Any) -> set[int]:
        return set(range(current.num_words)) - set(current.attack_attrs["original_index_map"][self.closed].tolist())


class _AllowedEdits(Constraint):
    """Catches transformations that reach past the word that they were given."""

    def __init__(self, task: Task) -> None:
        super().__init__(compare_against_original=True)
        self.task = task

    def _check_constraint(self, candidate: Any, _: Any) -> bool:
        return all(map(self.task.allows, diff(self.task.text, candidate.text)))


class AttackEditor:
    """Keeps an attack's transformation, constraints and search, and gives it the task's target as its goal.

    :param own: An `Attack`, or a function from a model wrapper to one; None for TextAttack's recipe.
    :raises InputError: If there is no such recipe, or its goal is not to flip a classifier.
    :raises CfdataError: If it needs a package or a download that can't be had.
    """

    def __init__(self, settings: TextAttackSettings, predictor: Predictor, own: Any = None) -> None:
        self.name, self.victim = settings.name, _Victim(predictor)
        # It warns of every model class that it does not know.
        textattack.shared.logger.setLevel(logging.ERROR)
        self.attack = own if isinstance(own, textattack.Attack) else self._build(settings, own)
        goal = self.attack.goal_function
        if not isinstance(goal, ClassificationGoalFunction) or isinstance(goal, InputReduction):
            raise InputError(f"{self.name} does not try to flip a classifier: its goal is {type(goal).__name__}.")

    def edit(self, tasks: Sequence[Task]) -> list[Outcome]:
        """Attack one text after another, as TextAttack does."""
        with patch.object(AttackedText, "SPLIT_TOKEN", _SEPARATOR), self._resources():
            return [self._edit(task) for task in tasks]

    def _build(self, settings: TextAttackSettings, build: Any) -> Any:
        if build is None:
            if settings.recipe not in ATTACK_RECIPE_NAMES:
                choices = suggest(settings.recipe, sorted(ATTACK_RECIPE_NAMES))
                raise InputError(f"TextAttack has no recipe {settings.recipe!r}, and none is registered. {choices}")
            recipe = getattr(textattack.attack_recipes, ATTACK_RECIPE_NAMES[settings.recipe].rpartition(".")[2])
            build = partial(recipe.build, **_DEFAULT_OPTIONS.get(settings.recipe, {}))
        try:
            with self._resources(), spacy_stop_words() if settings.stop_words == "spacy" else nullcontext():
                return build(self.victim, **settings.options)
        except (TypeError, ValueError) as error:
            raise InputError(f"{self.name} can't be built for this predictor and editor.options: {error}") from error

    def _edit(self, task: Task) -> Outcome:
        self.victim.task, parts = task, self.attack
        limits: list[Any] = [_OpenWords(task), *([] if all(task.editable) else [_AllowedEdits(task)])]
        if not limits[0]._get_modifiable_indices(AttackedText(task.text)):
            return "no_candidates"
        attack = textattack.Attack(
            _Flip(self.victim, target_class=task.target, model_batch_size=1024, use_cache=False),
            [*parts.pre_transformation_constraints, *limits, *parts.constraints],
            parts.transformation,
            copy(parts.search_method),
        )
        try:
            with _seeded(task.seed):
                result = attack.attack(task.text, task.source).perturbed_result
        except BudgetSpent:
            return "budget"
        edits = diff(task.text, result.attacked_text.text)
        return edits if result.output == task.target and all(map(task.allows, edits)) else "no_flip"

    @contextmanager
    def _resources(self) -> Iterator[None]:
        """Recipes import packages and fetch data as late as their first use. That is no fault of one row."""
        try:
            yield
        except (IndexError, KeyError):
            raise
        except (ImportError, LookupError, OSError) as error:
            reason = " ".join(str(error).replace("*", "").split())[:300]
            raise CfdataError(f"{self.name} needs a package or a download that is missing: {reason}") from error


@contextmanager
def _seeded(seed: int) -> Iterator[None]:
    """TextAttack draws from the global generators. The caller gets their state back."""
    python_state, numpy_state = random.getstate(), np.random.get_state()
    random.seed(seed)
    np.random.seed(seed)
    try:
        with seeded(seed):
            yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)
