"""Describing a finished build and naming its config."""

import json
import re
from importlib.metadata import version
from typing import Any

from cfdata import __version__
from cfdata.cache import fingerprint
from cfdata.corpus.manifest import Build, Manifest, ModelRecord
from cfdata.errors import InputError
from cfdata.models.locate import Model
from cfdata.plan import Plan
from cfdata.recipe import Recipe

_PACKAGES = ("datasets", "spacy", "torch", "transformers")
# The keys of a recipe, and of its source, in which the builds of one config may differ.
_NOT_SETTINGS = {"limit", "steps", "metrics", "revisions", "source"}
_NOT_SOURCE = {"split", "revision", "license", "citation"}


def describe(plan: Plan, *, rows: int, edit_seconds: float) -> Build:
    """The manifest's entry for a plan's result. `config` is the name that it would like."""
    recipe = plan.resolved_recipe()
    return Build(
        config=recipe.name or plain_config(recipe),
        split=recipe.source.split,
        file="pending",
        rows=rows,
        labels=plan.context.labels.names,
        source=recipe.source.name,
        editor=recipe.editor.name,
        settings=_settings_key(recipe.model_dump(mode="json"), plan.context.labels.names),
        recipe=recipe.model_dump(mode="json"),
        models={role: model_record(model) for role, model in plan.models.items()},
        packages={"cfdata": __version__, **{name: version(name) for name in _PACKAGES}},
        edit_seconds=round(edit_seconds, 2),
    )


def plain_config(recipe: Recipe) -> str:
    """`<source>-<editor>[-<pos>]`"""
    return "-".join([recipe.source.name, re.sub(r"\W+", "-", recipe.editor.name).lower(), *map(str.lower, recipe.pos)])


def config_for(build: Build, manifest: Manifest) -> str:
    """The config that `build` belongs in: that of its settings, else its plain name, else one with a suffix.

    :raises InputError: If the recipe's `name` is that of a training config.
    """
    if build.recipe["name"]:
        if build.config in {other.source for other in [build, *manifest.builds]}:
            raise InputError(f"name: {build.config!r} is the training config of a source. Choose another name.")
        return build.config
    if twin := next((other for other in manifest.builds if _same_settings(build, other)), None):
        return twin.config
    rival = next((other for other in manifest.builds if other.config == build.config), None)
    if rival is None:
        return build.config
    ours, theirs = build.recipe["editor"], rival.recipe["editor"]
    differences = "-".join(f"{key}-{value}" for key, value in ours.items() if theirs.get(key) != value)
    readable = f"{build.config}-{differences.lower()}"
    taken = any(part.config == readable for part in manifest.parts)
    return (
        readable if re.fullmatch(r"[\w.-]{1,30}", differences) and not taken else f"{build.config}-{build.settings[:6]}"
    )


def model_record(model: Model) -> ModelRecord:
    """A model's name and revision, and its accuracy if cfdata trained it as a classifier."""
    record = {"name": model.name, "revision": model.revision, "origin": model.origin}
    if model.origin == "trained" and model.name in ("predictor", "verifier"):
        record |= json.loads((model.folder() / "training.json").read_bytes())
    return ModelRecord.model_validate(record)


def _same_settings(build: Build, other: Build) -> bool:
    """An editor's setting that is unset makes no difference to a build made before that setting existed."""
    known = other.recipe["editor"]
    editor = {key: value for key, value in build.recipe["editor"].items() if key in known or value is not None}
    return _settings_key(build.recipe | {"editor": editor}, build.labels) == other.settings


def _settings_key(recipe: dict[str, Any], labels: list[str]) -> str:
    settings = {key: value for key, value in recipe.items() if key not in _NOT_SETTINGS}
    source = {key: value for key, value in recipe["source"].items() if key not in _NOT_SOURCE}
    return fingerprint(settings, source, labels)
