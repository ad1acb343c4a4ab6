"""A build as others may see it: without local paths, private addresses or keys."""

import re
from collections.abc import Collection
from pathlib import PureWindowsPath
from typing import Any

from cfdata.corpus.manifest import Build

_FILE_KEYS = {"data", "train_data", "pairs"}
_WORDING_KEYS = {"labels", "descriptions", "hypothesis", "text_column", "label_column"}
_PATH = re.compile(r"[/\\~]|\.\.?[/\\]|[A-Za-z]:[/\\]|file:")
_URL_KEY = re.compile(r"(.*_)?(url|endpoint)")
_SECRET = re.compile(r"\b(hf_|sk-)[\w-]{16,}|(?<=://)[^/\s@]+(?=@)|(?<![\w/.])(/home|/Users|[A-Za-z]:\\Users)[/\\]\S+")


def public_build(build: Build) -> Build:
    """The build with each local path cut to its last part, and with no server address, key or timing."""
    folders = {model.name for model in build.models.values() if model.origin == "folder"}
    models = {
        role: model.model_copy(update={"name": _scrub(model.name, "model", folders)})
        for role, model in build.models.items()
    }
    return build.model_copy(update={"recipe": _scrub(build.recipe, "", folders), "models": models, "edit_seconds": 0.0})


def last_part(path: str) -> str:
    """A file's or folder's name, on any system, unless it is a home folder and so named after its owner."""
    parsed = PureWindowsPath(path)
    return "data" if parsed.parent.name in ("home", "Users") else parsed.name


def _scrub(value: Any, key: str, folders: Collection[str]) -> Any:
    if key in _WORDING_KEYS:
        return value
    if isinstance(value, dict):
        return {name: _scrub(inner, name, folders) for name, inner in value.items()}
    if isinstance(value, list):
        return [_scrub(inner, key, folders) for inner in value]
    if not isinstance(value, str) or value.startswith("builtin:"):
        return value
    if _URL_KEY.fullmatch(key):
        return None
    if key in _FILE_KEYS or value in folders or _PATH.match(value):
        return last_part(value)
    return _SECRET.sub("[removed]", value)
