"""Write a search for one text; run many side by side, with their model calls batched.

A search is a generator. Where it needs a model it writes `results = yield from ask(model, items)`.
"""

from collections import defaultdict
from collections.abc import Callable, Generator, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from cfdata.editors.base import Outcome, Task
from cfdata.models.predictor import Predictor

T = TypeVar("T")


class _Request(NamedTuple):
    model: Callable[[list[Any]], Any]
    items: Sequence[Any]


Search = Generator[_Request, Any, T]


class BudgetSpent(Exception):
    """A query would pass the task's limit. A search that lets it rise ends with the status `budget`."""


def ask(model: Callable[[list[Any]], Any], items: Sequence[Any]) -> Search[Any]:
    """Get one result per item from `model`, which is called once for all searches that wait on it."""
    return (yield _Request(model, items)) if items else []


def query(predictor: Predictor, task: Task, texts: Sequence[str]) -> Search[np.ndarray]:
    """Get the predictor's probabilities, a row per text, and charge new texts to the task's budget.

    :raises BudgetSpent: If they don't all fit. None is scored then.
    """
    new = set(texts) - task.queried - {task.text}
    if len(task.queried) + len(new) > task.max_queries:
        raise BudgetSpent
    task.queried |= new
    return np.reshape((yield from ask(predictor, texts)), (len(texts), len(task.probabilities)))


def together(searches: Sequence[Search[T]]) -> Search[list[T]]:
    """Run searches in step as one search, joining their requests."""
    results: dict[int, T] = {}
    replies: dict[int, Any] = dict.fromkeys(range(len(searches)))
    while replies:
        waiting: dict[Any, list[tuple[int, Sequence[Any]]]] = defaultdict(list)
        for index, reply in replies.items():
            try:
                request = searches[index].send(reply)
                waiting[request.model].append((index, request.items))
            except StopIteration as stop:
                results[index] = stop.value
        replies = {}
        for model, requests in waiting.items():
            answers, start = (yield _Request(model, [item for _, items in requests for item in items])), 0
            for index, items in requests:
                replies[index] = answers[start : start + len(items)]
                start += len(items)
    return [results[index] for index in range(len(searches))]


def run(search: Search[T]) -> T:
    """Drive a search to its end."""
    reply = None
    while True:
        try:
            request = search.send(reply)
        except StopIteration as stop:
            return stop.value
        reply = request.model(list(request.items))


class SearchEditor:
    """An editor that is written as a search for one text."""

    def search(self, task: Task) -> Search[Outcome]:
        """Find the edits for one task, which has at least one editable word."""
        raise NotImplementedError

    def edit(self, tasks: Sequence[Task]) -> list[Outcome]:
        """Run the searches of all tasks side by side."""
        return run(together([self._within_budget(task) for task in tasks]))

    def _within_budget(self, task: Task) -> Search[Outcome]:
        try:
            return (yield from self.search(task))
        except BudgetSpent:
            return "budget"
