"""What a worker is told, and what it does."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Self

from cfdata.cache import Cache, Row
from cfdata.context import Context
from cfdata.labels import Labels
from cfdata.models.locate import Model
from cfdata.models.predictor import PredictFunction
from cfdata.plan import Plan
from cfdata.recipe import Recipe

# Runs the named stage's function on a worker.
Remote = Callable[[str, list[Row]], list[Row]]
# Fills a folder with the files of the model that has this revision.
Fetch = Callable[[str, Path], object]

# How often a call is repeated when its worker dies.
RETRIES = 3


@dataclass(frozen=True)
class Brief:
    """All that a worker needs to make the same plan without reading the source.

    :param known: The context's properties that come from the source.
    :param copies: The name, revision and origin of each model that is not on the Hub.
    """

    recipe: Recipe
    functions: dict[str, PredictFunction]
    known: dict[str, Any]
    verifier_labels: Labels | None
    copies: list[tuple[str, str, str]]

    @classmethod
    def of(cls, plan: Plan) -> Self:
        """The brief for the stages of `plan`, with the trained language model named outright."""
        context, recipe = plan.context, plan.resolved_recipe()
        known = {name: getattr(context, name) for name in ("classes", "labels", "training_key")}
        copies = [(model.name, model.revision, model.origin) for model in portable(plan)]
        if (tuned := plan.models.get("fine_ppl")) and tuned.origin == "trained":
            copies.append((name := str(tuned.folder()), tuned.revision, "folder"))
            recipe = recipe.model_copy(update={"metrics": recipe.metrics.model_copy(update={"fine_model": name})})
        return cls(recipe, context.functions, known, plan.verifier.role.labels if plan.verifier else None, copies)


def portable(plan: Plan) -> list[Model]:
    """The models that a worker can't get from the Hub: trained ones and local folders."""
    trained = [model for model in plan.models.values() if model.origin == "trained"]
    return trained + [model for model in plan.context.located.values() if model.origin == "folder"]


class Worker:
    """Holds the models, which it loads on the first call that needs them.

    :param cache_dir: None for the default cache of the worker's machine.
    :param fetch: None where the worker sees the same files as the build.
    """

    def __init__(self, brief: Brief, cache_dir: Path | None, device: str, fetch: Fetch | None = None) -> None:
        self.brief, self.cache, self.device, self.fetch = brief, Cache.at(cache_dir), device, fetch

    def run(self, stage: str, rows: list[Row]) -> list[Row]:
        """The result of a stage's function."""
        return self._plan.stages[stage].function(rows)

    @cached_property
    def _plan(self) -> Plan:
        brief = self.brief
        context = Context(brief.recipe, self.cache, device=self.device, functions=brief.functions)
        vars(context).update(brief.known)
        for name, revision, origin in brief.copies:
            if fetch := self.fetch and partial(self.fetch, revision):
                model = context.stored(name if origin == "trained" else "copy", revision, fetch)
                model.folder()
                if origin == "folder":
                    context.located[name] = replace(model, name=name, origin=origin)
        plan = Plan(context)
        if plan.verifier:
            plan.verifier.role.labels = brief.verifier_labels
        return plan
