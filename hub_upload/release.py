"""Publishing a corpus as a version that never changes.

A release is one commit and then one tag. The commit's manifest names the version, so a run that died between the two
is finished by the next, and every attempt starts from what the Hub holds.
"""

import tempfile
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path

from huggingface_hub import DatasetCard

from cfdata.cache import file_hash, fingerprint
from cfdata.corpus.manifest import CARD, MANIFEST, Corpus, Manifest
from cfdata.corpus.public import public_build
from cfdata.corpus.records import Release
from cfdata.errors import InputError
from cfdata.hub_upload.check import check_corpus
from cfdata.hub_upload.history import in_order, manifest_at, parse_version, tagged_versions
from cfdata.hub_upload.repo import HubError, Repo, Snapshot, persistently, require_token
from cfdata.hub_upload.staging import stage
from cfdata.terminal import say

_OUR_FOLDERS = ("data/", "recipes/", "assets/")


@dataclass(frozen=True)
class Released:
    """What a release did, or would do.

    :param outcome: `published`, `unchanged` if the version held this content already, or `planned` for a dry run.
    :param changes: Since the release before, a sentence each.
    :param written: The files of the commit.
    """

    url: str
    version: str
    outcome: str
    private: bool
    commit: str | None = None
    changes: list[str] = field(default_factory=list)
    written: list[str] = field(default_factory=list)
    deleted: list[str] = field(default_factory=list)


def release(
    corpus: str | Path,
    repo: str,
    *,
    version: str,
    public: bool = False,
    remove: Collection[str] = (),
    replace_card: bool = False,
    dry_run: bool = False,
) -> Released:
    """Publish the corpus in a folder to the Hub data set `repo`, tagged `v<version>`.

    :param public: For a new repository. An existing one keeps its visibility.
    :param remove: Builds' configs to leave out. Other configs of earlier releases stay.
    :param replace_card: Publish although the folder's or the repository's `README.md` was edited.
    :param dry_run: Change nothing. It needs no token.
    :raises InputError: If the corpus is damaged, the version is taken, or someone's file would be overwritten.
    :raises CfdataError: If the Hub keeps failing. The same call can be made again.
    """
    job = _Job(Corpus.open(Path(corpus).expanduser()), Repo(repo), parse_version(version), public, remove, replace_card)
    if not dry_run:
        require_token()
    check_corpus(job.corpus, replace_card=replace_card)
    result = job.run(_head_if_visible(job.repo), dry_run=True) if dry_run else persistently(job.publish)
    if public and result.private:
        say(f"{repo} is private and stays so: --public applies to a new repository. Change it on its settings page.")
    return result


@dataclass
class _Job:
    corpus: Corpus
    repo: Repo
    version: str
    public: bool
    remove: Collection[str]
    replace_card: bool
    committed: Released | None = None

    @property
    def content(self) -> str:
        builds = {
            f"{build.config}/{build.split}": [build.file, public_build(build).recipe]
            for build in self.corpus.builds
            if build.config not in self.remove
        }
        return fingerprint(builds, [result.model_dump() for result in self.corpus.manifest.evaluations])

    def publish(self) -> Released:
        return self.run(self.repo.head(), dry_run=False)

    def run(self, head: Snapshot | None, *, dry_run: bool) -> Released:
        # The tags are read after the head, so a release that is in neither makes the commit fail.
        tagged = tagged_versions(self.repo) if head else []
        if self.version in tagged:
            snapshot = self.repo.at(f"v{self.version}")
            self._require_same(manifest_at(self.repo, snapshot))
            return self._result(snapshot, "published" if self.committed else "unchanged")
        published = (manifest_at(self.repo, head) if head else None) or Manifest()
        last = published.release.version if published.release else None
        if head and last == self.version:
            self._require_same(published)
            if not dry_run:
                self.repo.tag(f"v{self.version}", head.commit)
            return self._result(head, "planned" if dry_run else "published")
        if (latest := in_order([*tagged, last or self.version, self.version])[-1]) != self.version:
            raise InputError(f"{self.repo.name} is at version {latest}. Give --version a later one.")
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch) / "next"
            plan = self._plan(head, published, folder, Path(scratch) / "fetched")
            if dry_run:
                return plan
            if head is None:
                head = self.repo.create(public=self.public)
                if head.files - {".gitattributes"}:
                    raise HubError(f"Someone else has just published to {self.repo.name}.", 409)
            if last and last not in tagged:
                self.repo.tag(f"v{last}", head.commit)
            self.committed = plan
            files = {name: folder / name for name in plan.written}
            commit = self.repo.commit(head, f"Release {self.version}", files, plan.deleted)
        self.repo.tag(f"v{self.version}", commit)
        return self._result(head._replace(commit=commit), "published")

    def _plan(self, head: Snapshot | None, published: Manifest, folder: Path, fetched: Path) -> Released:
        def fetch(name: str) -> Path:
            if head is None or name not in head.files:
                raise InputError(f"{name} is gone from {self.repo.name}. Leave its config out with --remove.")
            return self.repo.fetch(head, name, fetched)

        present, previous = head.files if head else frozenset(), published.release
        if CARD in present and not self.replace_card and _was_edited(fetch(CARD), previous):
            raise InputError(
                f"The {CARD} of {self.repo.name} holds text that cfdata did not write. "
                "--replace-card overwrites it; the old one stays in the repository's history."
            )
        record = Release(
            repo=self.repo.name,
            version=self.version,
            content=self.content,
            previous=previous.version if previous else None,
            changes=[],
        )
        manifest = stage(folder, self.corpus, published, record, remove=self.remove, fetch=fetch)
        # A data file's name holds a hash of its content, so one that is there already is the same.
        kept = present & {part.file for part in manifest.parts}
        for name in sorted(set(manifest.files) - kept):
            if not (folder / name).exists():
                fetch(name)
            if name in present and name not in published.files:
                raise InputError(f"{self.repo.name} has a file {name} that cfdata did not write. Move it first.")
        stale = present & set(published.files) - set(manifest.files)
        return Released(
            url=self.repo.url,
            version=self.version,
            outcome="planned",
            private=head.private if head else not self.public,
            changes=manifest.release.changes if manifest.release else [],
            written=[CARD, MANIFEST, *sorted(set(manifest.files) - kept)],
            deleted=sorted(name for name in stale if name.startswith(_OUR_FOLDERS)),
        )

    def _require_same(self, manifest: Manifest | None) -> None:
        same = manifest and manifest.release and manifest.release.content == self.content
        if not same or (manifest and any(build.config in self.remove for build in manifest.builds)):
            raise InputError(
                f"Version {self.version} of {self.repo.name} is published with other content, and a published version "
                "never changes. Give --version a new number."
            )

    def _result(self, snapshot: Snapshot, outcome: str) -> Released:
        plan = self.committed or Released(self.repo.url, self.version, outcome, snapshot.private)
        return replace(plan, outcome=outcome, private=snapshot.private, commit=snapshot.commit)


def _head_if_visible(repo: Repo) -> Snapshot | None:
    try:
        if (head := repo.head()) is None:
            say(
                f"{repo.name} does not exist, or is private and hidden from you. This is the plan for a new repository."
            )
    except HubError as error:
        say(f"{error} This is the plan for a new repository.")
        return None
    return head


def _was_edited(card: Path, release: Release | None) -> bool:
    """Whether a card is neither the last release's nor the empty one that the Hub's website starts a data set with."""
    if release:
        return file_hash(card) != release.card
    parsed = DatasetCard.load(card, ignore_metadata_errors=True)
    return bool(parsed.text.strip() or parsed.data.to_dict().keys() - {"license"})
