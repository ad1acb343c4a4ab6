"""From the arguments of a call, or the flags of a command, to one context per recipe."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import pyarrow as pa

from cfdata.cache import Cache
from cfdata.context import Context
from cfdata.errors import InputError, suggest
from cfdata.recipe import Recipe, load_recipes
from cfdata.sources.hub import table_of

# Options that stand for a nested key of the recipe. Any other is a top-level key.
_KEYS = {
    "data": "source.data",
    "train_data": "source.train_data",
    "split": "source.split",
    "text_column": "source.text_column",
    "label_column": "source.label_column",
    "goal": "editor.goal",
    "predictor_labels": "predictor.labels",
    "predictor_version": "predictor.version",
    "verifier_labels": "verifier.labels",
    "verifier_version": "verifier.version",
}


def contexts(
    source: Any,
    *,
    settings: Mapping[str, Any] | None = None,
    cache_dir: str | Path | None = None,
    device: str = "auto",
    **options: Any,
) -> Iterator[Context]:
    """Validate every recipe that `source` stands for, then give a context for each in turn.

    :param settings: Recipe values by dotted key, as `--set` takes them.
    :param options: Any top-level key of a recipe, or a key of `_KEYS`; None leaves the recipe's value.
        `predictor` and `verifier` may be functions from a list of texts to a row of probabilities each.
        `data` may be a `Dataset` or `DatasetDict`.
    :raises InputError: If an option or a recipe is wrong.
    """
    given = {name: value for name, value in options.items() if value is not None}
    for name in given.keys() - {*_KEYS, *Recipe.model_fields}:
        raise InputError(f"There is no option {name!r}. {suggest(name, [*_KEYS, *Recipe.model_fields])}")
    functions = {role: given.pop(role) for role in ("predictor", "verifier") if callable(given.get(role))}
    if _in_memory(source):
        source, given["data"] = {"source": {"name": "data"}}, source
    rows = given.pop("data") if _in_memory(given.get("data")) else None
    overrides = {_KEYS.get(name, name): _plain(name, value) for name, value in given.items()}
    overrides |= {} if rows is None else {"source.data": None}
    recipes = load_recipes(source, overrides, settings or {})
    cache = Cache.at(cache_dir)
    return (
        Context(recipe, cache, device=device, functions=functions, tables=_tables(rows, recipe.source.split))
        for recipe in recipes
    )


def _in_memory(value: Any) -> bool:
    return isinstance(value, pa.Table) or hasattr(value, "column_names")


def _tables(rows: Any, split: str) -> dict[str, pa.Table] | None:
    if rows is None:
        return None
    splits = rows if isinstance(rows, dict) else {split: rows}
    return {str(name): part if isinstance(part, pa.Table) else table_of(part) for name, part in splits.items()}


def _plain(name: str, value: Any) -> Any:
    """Make paths absolute, so that the saved recipe works from any folder."""
    is_path = name in ("data", "train_data", "predictor", "verifier") and isinstance(value, str | Path)
    if is_path and Path(value).expanduser().exists():
        return str(Path(value).expanduser().resolve())
    return str(value) if isinstance(value, Path) else value
