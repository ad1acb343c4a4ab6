"""Laying out the next version of a repository in a folder: a corpus on top of what was published before."""

import shutil
from collections.abc import Callable, Collection
from pathlib import Path

from cfdata.corpus.manifest import Build, Corpus, Manifest
from cfdata.corpus.public import public_build
from cfdata.corpus.records import Release
from cfdata.corpus.writer import updating
from cfdata.errors import InputError, suggest
from cfdata.hub_upload.history import differences


def stage(
    folder: Path,
    corpus: Corpus,
    published: Manifest,
    release: Release,
    *,
    remove: Collection[str],
    fetch: Callable[[str], Path],
) -> Manifest:
    """Write the next version's card, manifest, recipes and new data into `folder`, and return the manifest.

    A config of `corpus` replaces the published one of its name, with all its splits. The others stay.

    :param fetch: Gives a published file. Those are needed to make a source's training config from all its builds.
    :raises InputError: If `remove` names something that is not a build's config, or everything.
    """
    builds = _merged(corpus, published, remove)
    ours = set(corpus.manifest.files)
    touched = {build.source for build in corpus.builds} | {b.source for b in published.builds if b not in builds}
    with updating(folder) as update:
        for build in (build for build in builds if build.source in touched):
            (folder / build.file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(corpus.path / build.file if build.file in ours else fetch(build.file), folder / build.file)
        manifest = update.manifest
        manifest.builds = builds
        manifest.training = [part for part in published.training if part.config not in touched]
        for source in touched:
            update.refresh_training(source)
        results = [*published.evaluations, *corpus.manifest.evaluations]
        manifest.evaluations = list({result.key: result for result in results}.values())
        changes = [str(change) for change in differences(published, manifest) if change.change != "same"]
        manifest.release = release.model_copy(update={"changes": changes})
    return manifest


def _merged(corpus: Corpus, published: Manifest, remove: Collection[str]) -> list[Build]:
    ours = [public_build(build) for build in corpus.builds]
    configs = list(dict.fromkeys(build.config for build in [*published.builds, *ours]))
    for name in set(remove) - set(configs):
        raise InputError(
            f"--remove: there is no build {name!r}. A source's config goes with its last build. "
            f"{suggest(name, configs)}"
        )
    replaced = {build.config for build in ours}
    builds = [*ours, *(build for build in published.builds if build.config not in replaced)]
    # Published configs keep their places, so that the default config stays the default.
    builds = sorted((build for build in builds if build.config not in remove), key=lambda b: configs.index(b.config))
    if not builds:
        raise InputError("--remove would leave nothing to publish.")
    for name in {build.config for build in builds} & {build.source for build in builds}:
        raise InputError(f"{name!r} would be both a source's config and a build's. Give the recipe another name.")
    return builds
