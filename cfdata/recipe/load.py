"""From a builder's name, a recipe file, a data file or a Hub id, plus overrides, to validated recipes."""

import re
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from importlib.resources import files
from itertools import islice, product
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from cfdata.errors import InputError, suggest
from cfdata.recipe.schema import Recipe

MAX_RECIPE_BYTES = 100_000
MAX_BUILDS = 1000

# What a plain value stands for in a section: `editor: mice` is `editor: {name: mice}`.
_SHORTHANDS = {"editor": "name", "predictor": "model", "verifier": "model"}

Tree = dict[str, Any]


def builders() -> dict[str, Path]:
    """The recipes that ship with cfdata, by name."""
    return {path.stem: path for path in sorted(Path(str(files("cfdata.builders"))).glob("*.yaml"))}


def load_recipes(source: str | Path | Mapping[str, Any], *overrides: Mapping[str, Any]) -> list[Recipe]:
    """The recipe for `source`, or one for each cell of its `matrix`.

    :param overrides: Values by dotted key, such as `editor.samples`. Each wins over all that comes before it.
    :raises InputError: If `source` names nothing, or a key or value is wrong.
    """
    tree = deepcopy(dict(source)) if isinstance(source, Mapping) else _tree_for(str(source))
    cells = list(islice(_cells(tree.pop("matrix", None)), MAX_BUILDS + 1))
    if len(cells) > MAX_BUILDS:
        raise InputError(f"The matrix has more than {MAX_BUILDS} cells. Split it over several recipes.")
    recipes = [_resolve(deepcopy(tree), cell, overrides) for cell in cells]
    return list({recipe.to_yaml(): recipe for recipe in recipes}.values())


def parse_assignment(assignment: str) -> tuple[str, Any]:
    """Split `KEY=VALUE` and read the value as YAML."""
    key, equals, value = assignment.partition("=")
    if not equals:
        raise InputError(f"--set takes KEY=VALUE, as in editor.samples=5, not {assignment!r}.")
    return key.strip(), _parse(value, f"--set {key}")


def _tree_for(source: str) -> Tree:
    path = Path(source).expanduser()
    if source in builders():
        return _read(builders()[source])
    if path.suffix.lower() in {".yaml", ".yml"}:
        return _read(path)
    if path.exists():
        return {"source": {"name": _slug(path.resolve().stem), "data": str(path.resolve())}}
    if re.fullmatch(r"\w[\w.-]*/[\w.-]+", source) and not path.parent.is_dir():
        return {"source": {"name": _slug(path.name), "hub": source}}
    raise InputError(
        f"{source!r} is not a file, a folder, a Hub id (org/name) or a builder. {suggest(source, builders())}"
    )


def _slug(name: str) -> str:
    return re.sub(r"[^a-z0-9_]+", "-", name.lower()).strip("-_")[:60] or "data"


def _read(path: Path) -> Tree:
    if not path.is_file():
        raise InputError(f"There is no recipe file {path}.")
    if path.stat().st_size > MAX_RECIPE_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_RECIPE_BYTES:,} bytes for a recipe.")
    tree = _parse(path.read_bytes(), str(path))
    if not isinstance(tree, dict):
        raise InputError(f"{path} is not a recipe: it must hold keys such as `source` and `editor`.")
    _anchor_paths(tree, path.resolve().parent)
    return tree


class _Loader(yaml.SafeLoader):
    """Safe YAML without aliases, which can blow a small file up, and without repeated keys, which hide a value."""

    def compose_node(self, parent: Any, index: Any) -> Any:
        if self.check_event(yaml.AliasEvent):
            raise yaml.YAMLError("aliases (*name) are not supported; write the value out")
        return super().compose_node(parent, index)

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        mapping = super().construct_mapping(node, deep)
        if len(mapping) < len(node.value):
            keys = [key.value for key, _ in node.value]
            raise yaml.YAMLError(f"the key {max(keys, key=keys.count)!r} is given twice")
        return mapping


# `yes`, `no`, `on` and `off` are label names as often as not. Pydantic still reads them where a switch is expected.
_Loader.yaml_implicit_resolvers = {
    first: [resolver for resolver in resolvers if first in set("tTfF") or not resolver[0].endswith(":bool")]
    for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
}


def _parse(content: str | bytes, where: str) -> Any:
    try:
        return yaml.load(content, _Loader)
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        reason = re.sub(r'in "<\w+ string>", ', "at ", " ".join(str(error).split()))
        raise InputError(f"{where} is not valid YAML: {reason}") from error


def _anchor_paths(tree: Tree, folder: Path) -> None:
    """Read a recipe's relative paths from the recipe's own folder."""
    for name, section in tree.items():
        if name in ("predictor", "verifier") and isinstance(section, str) and (folder / section).is_dir():
            tree[name] = str(folder / section)
        for key, value in section.items() if isinstance(section, dict) else ():
            if isinstance(value, str) and key in _PATH_KEYS and value and (folder / value).exists():
                section[key] = str((folder / value).resolve())


_PATH_KEYS = {"data", "train_data", "model", "base", "vectors", "pairs"}


def _cells(matrix: Any) -> Iterator[Tree]:
    for block in [{}] if matrix is None else matrix if isinstance(matrix, list) else [matrix]:
        if not isinstance(block, dict) or not all(isinstance(values, list) and values for values in block.values()):
            raise InputError("matrix: give each dotted key a list of values, as in `editor: [mice, pivot]`.")
        yield from (dict(zip(block, values, strict=True)) for values in product(*block.values()))


def _resolve(tree: Tree, cell: Tree, overrides: Sequence[Mapping[str, Any]]) -> Recipe:
    merged: Tree = {}
    if parent := cell.pop("extends", tree.pop("extends", None)):
        if str(parent) not in builders():
            raise InputError(f"extends: there is no builder {parent!r}. {suggest(str(parent), builders())}")
        merged = _read(builders()[parent])
    for layer in (tree, cell, *overrides):
        if "source.data" in layer or (isinstance(layer.get("source"), Mapping) and "data" in layer["source"]):
            # Other rows don't inherit what was said of the rows that they replace.
            _section(merged, "source").update(license=None, citation=None, revision=None)
        # An editor's name goes first, since a change of editor clears the settings of the old one.
        for key in sorted(layer, key=lambda key: key not in ("editor", "editor.name")):
            _assign(merged, str(key), layer[key])
    defaults, editor = merged.pop("editor_defaults", {}), _section(merged, "editor")
    name = editor.setdefault("name", "pivot")
    own = _section(defaults, str(name)) if isinstance(defaults, dict) else {}
    try:
        return Recipe.model_validate({**merged, "editor": own | editor})
    except ValidationError as error:
        problems = (
            f"{'.'.join(map(str, problem['loc'])) or 'recipe'}: {_reason(problem)}" for problem in error.errors()
        )
        raise InputError("\n".join(problems)) from error


def _reason(problem: Mapping[str, Any]) -> str:
    if problem["type"] == "string_pattern_mismatch" and problem["loc"][-1] in ("name", "split"):
        return f"{problem['input']!r} can't name a folder. Use letters, digits and underscores."
    return str(problem["msg"]).removeprefix("Value error, ")


def _section(tree: Tree, name: str) -> Tree:
    value = tree.get(name)
    if not isinstance(value, dict):
        tree[name] = {_SHORTHANDS[name]: value} if name in _SHORTHANDS and value is not None else {}
    return tree[name]


def _assign(tree: Tree, key: str, value: Any) -> None:
    """Set a dotted key. A mapping is merged into the section that it names."""
    head, dot, rest = key.partition(".")
    if not dot and head == "verifier" and isinstance(value, bool):
        value = {"enabled": value}
    elif not dot and head in _SHORTHANDS and isinstance(value, str):
        value = {_SHORTHANDS[head]: value}
    if not dot and not isinstance(value, Mapping):
        tree[head] = value
        return
    section, changes = _section(tree, head), {rest: value} if dot else value
    if head == "editor" and "name" in changes and changes["name"] != section.get("name", "pivot"):
        section.clear()
    for inner, inner_value in changes.items():
        if dot and head != "revisions":
            _assign(section, inner, inner_value)
        else:
            section[inner] = deepcopy(inner_value) if isinstance(inner_value, dict) else inner_value
