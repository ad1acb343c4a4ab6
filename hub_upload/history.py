"""The published versions of a corpus, and what differs between two."""

import re
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from cfdata.corpus.manifest import MANIFEST, Build, Manifest, Part, parse_manifest
from cfdata.corpus.records import VERSION_PATTERN
from cfdata.errors import InputError, suggest
from cfdata.hub_upload.repo import Repo, Snapshot

_METRICS = {"flip_rate": "flip rate", "minimality": "min", "inconsistency": "inc", "labelled": "verified"}


@dataclass(frozen=True)
class Version:
    """A release. `rows` counts those of each config."""

    version: str
    commit: str
    rows: dict[str, int]


@dataclass(frozen=True)
class Difference:
    """One split of one config in two versions. Pairs are (old, new), with None where there is no such thing.

    :param change: `added`, `removed`, `changed` or `same`.
    :param columns: The further metrics' columns that only the one or only the other has.
    :param metrics: Those that differ, by names such as `min@2`.
    """

    config: str
    split: str
    change: str
    rows: tuple[int | None, int | None]
    columns: tuple[list[str], list[str]]
    metrics: dict[str, tuple[float | None, float | None]]

    def __str__(self) -> str:
        name, (old, new) = f"{self.config} ({self.split})", self.rows
        if self.change != "changed":
            return f"{name}: {self.change}, {new or old:,} rows."
        columns = zip(("Dropped", "New"), self.columns, strict=True)
        return f"{name}: changed, from {old:,} to {new:,} rows." + "".join(
            f" {kind} columns: {', '.join(names)}." for kind, names in columns if names
        )


def versions(repo: str) -> list[Version]:
    """The releases of a corpus on the Hub, oldest first.

    :raises InputError: If there is no such repository.
    :raises CfdataError: If the Hub can't be asked.
    """
    hub, found = Repo(repo), []
    for version in _published(hub):
        snapshot = hub.at(f"v{version}")
        if manifest := manifest_at(hub, snapshot):
            rows = {part.config: 0 for part in manifest.parts}
            for part in manifest.parts:
                rows[part.config] += part.rows
            found.append(Version(version, snapshot.commit, rows))
    return found


def compare_versions(repo: str, old: str, new: str) -> list[Difference]:
    """Compare two releases, from their manifests alone.

    :raises InputError: If either is not published.
    :raises CfdataError: If the Hub can't be asked.
    """
    hub, manifests = Repo(repo), []
    published = _published(hub)
    for version in map(parse_version, (old, new)):
        manifest = manifest_at(hub, hub.at(f"v{version}")) if version in published else None
        if manifest is None:
            raise InputError(f"{repo} has no release {version}. {suggest(version, published) if published else ''}")
        manifests.append(manifest)
    return differences(*manifests)


def differences(old: Manifest, new: Manifest) -> list[Difference]:
    """An entry for every split of every config that either has."""
    before, after = ({(part.config, part.split): part for part in manifest.parts} for manifest in (old, new))
    return [_difference(*key, before.get(key), after.get(key)) for key in after | before]


def parse_version(version: str) -> str:
    """`1.2.0` from `1.2.0` or `v1.2.0`.

    :raises InputError: If it is neither.
    """
    if not re.fullmatch(VERSION_PATTERN, number := version.strip().lower().removeprefix("v")):
        raise InputError(f"A version is three numbers, such as 1.0.0, not {version!r}.")
    return number


def in_order(numbers: Iterable[str]) -> list[str]:
    """Versions, oldest first."""
    return sorted(numbers, key=lambda version: [int(part) for part in version.split(".")])


def tagged_versions(repo: Repo) -> list[str]:
    """The versions that have a tag, oldest first."""
    return in_order(tag[1:] for tag in repo.tags() if tag[0] == "v" and re.fullmatch(VERSION_PATTERN, tag[1:]))


def manifest_at(repo: Repo, snapshot: Snapshot) -> Manifest | None:
    """A commit's manifest, if it has one."""
    if MANIFEST not in snapshot.files:
        return None
    with tempfile.TemporaryDirectory() as scratch:
        return parse_manifest(repo.fetch(snapshot, MANIFEST, Path(scratch)).read_bytes(), f"{repo.name}/{MANIFEST}")


def _published(repo: Repo) -> list[str]:
    if repo.head() is None:
        raise InputError(f"There is no data set {repo.name} that you can read. If it is private, run `hf auth login`.")
    return tagged_versions(repo)


def _difference(config: str, split: str, old: Part | None, new: Part | None) -> Difference:
    change = "added" if not old else "removed" if not new else "same" if old.file == new.file else "changed"
    before, after = _metrics(old), _metrics(new)
    pairs = {name: (before.get(name), after.get(name)) for name in before | after}
    return Difference(
        config=config,
        split=split,
        change=change,
        rows=(old.rows if old else None, new.rows if new else None),
        columns=(sorted(_columns(old) - _columns(new)), sorted(_columns(new) - _columns(old))),
        metrics={name: pair for name, pair in pairs.items() if pair[0] != pair[1]},
    )


def _metrics(part: Part | None) -> dict[str, float | None]:
    steps = part.figures.steps if isinstance(part, Build) and part.figures else []
    usual = {f"{name}@{step.step}": getattr(step, key) for key, name in _METRICS.items() for step in steps}
    return usual | {f"median {name}@{step.step}": value for step in steps for name, value in step.medians.items()}


def _columns(part: Part | None) -> set[str]:
    return {column["name"] for column in part.figures.features} if isinstance(part, Build) and part.figures else set()
