"""The YAML at the top of a dataset card, from which `load_dataset` learns the configs."""

import re
from collections.abc import Sequence
from typing import Any

from huggingface_hub import DatasetCardData

from cfdata.corpus.manifest import Build, Manifest, Part
from cfdata.corpus.schema import card_features, chain_schema, training_schema

# The Hub refuses a card whose licence is not on its list, so any other is filed as `other` and named in the text.
_HUB_LICENCES = re.compile(
    r"apache-2\.0|mit|unlicense|isc|bsd(-[23]-clause)?|afl-3\.0|mpl-2\.0|(a|l)?gpl-3\.0|gpl(-2\.0)?|gfdl|openrail|pddl"
    r"|odbl|odc-by|c-uda|cdla-(sharing-1|permissive-[12])\.0|cc|cc0-1\.0|cc-by(-nc|-nc-sa)?-[234]\.0|cc-by-2\.5"
    r"|cc-by(-sa|-nc-nd)-[34]\.0|cc-by-nd-4\.0|unknown|other"
)
_SIZES = ["n<1K", "1K<n<10K", "10K<n<100K", "100K<n<1M", "1M<n<10M", "10M<n<100M", "100M<n<1B"]


def card_data(manifest: Manifest) -> DatasetCardData:
    """Configs, features, splits, task, language, size, sources and licence."""
    configs = parts_by_config(manifest)
    licences = sorted({_hub_licence(build) for build in manifest.builds}) or ["unknown"]
    rows = sum(part.rows for part in manifest.parts)
    return DatasetCardData(
        pretty_name=title(manifest),
        language=["en"],
        license=licences[0] if len(licences) == 1 else licences,
        annotations_creators=["found", "machine-generated"],
        language_creators=["found", "machine-generated"],
        task_categories=["text-classification"],
        size_categories=[_SIZES[min(max(0, len(str(rows)) - 3), len(_SIZES) - 1)]],
        source_datasets=sorted({hub_source(build) or "original" for build in manifest.builds}),
        tags=["cfdata", "counterfactuals", "synthetic"],
        configs=[
            {
                "config_name": name,
                **({} if place else {"default": True}),
                "data_files": [{"split": part.split, "path": part.file} for part in parts],
            }
            for place, (name, parts) in enumerate(configs.items())
        ],
        dataset_info=[
            {
                "config_name": name,
                "features": _features(parts),
                "splits": [{"name": part.split, "num_bytes": part.size, "num_examples": part.rows} for part in parts],
            }
            for name, parts in configs.items()
        ],
    )


def title(manifest: Manifest) -> str:
    """What the corpus is called."""
    sources = ", ".join(dict.fromkeys(build.source for build in manifest.builds))
    return f"Text counterfactuals of {sources}" if sources else "Text counterfactuals"


def parts_by_config(manifest: Manifest) -> dict[str, list[Part]]:
    """The default config comes first."""
    configs: dict[str, list[Part]] = {}
    for part in manifest.parts:
        configs.setdefault(part.config, []).append(part)
    return configs


def hub_source(build: Build) -> str | None:
    """The Hub data set that a build's rows were read from, if any."""
    source = build.recipe["source"]
    return None if source.get("data") else source.get("hub")


def _hub_licence(build: Build) -> str:
    stated = "-".join(str(build.recipe["source"].get("license") or "unknown").lower().split())
    return stated if _HUB_LICENCES.fullmatch(stated) else "other"


def _features(parts: Sequence[Part]) -> list[dict[str, Any]]:
    """The columns of any split. `load_dataset` fills those that a split lacks with nulls."""
    labels = list(dict.fromkeys(label for part in parts for label in part.labels))
    builds = [part for part in parts if isinstance(part, Build)]
    if not builds:
        names = {str(number): name for number, name in enumerate(labels)}
        label = {"name": "label", "dtype": {"class_label": {"names": names}}}
        return [label if column["name"] == "label" else column for column in card_features(training_schema(labels))]
    further = {column["name"]: column for build in builds if build.figures for column in build.figures.features}
    return [*card_features(chain_schema(labels)), *further.values()]
