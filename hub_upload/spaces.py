"""Publishing the metric modules as Spaces, where `evaluate.load("org/name")` finds them."""

import tempfile
from functools import partial
from importlib.resources import files
from pathlib import Path

from cfdata import __version__
from cfdata.errors import InputError
from cfdata.hub_upload.repo import Repo, Snapshot, persistently, require_token

_SUFFIXES = {".py", ".md", ".txt", ".html"}
# What the Hub puts into a new static Space.
_TEMPLATE = {".gitattributes", "README.md", "index.html", "style.css"}


def publish_metrics(org: str, *, public: bool = False, dry_run: bool = False) -> list[str]:
    """Upload each module to the static Space `org/<name>`, and return those ids. An unchanged one gets no commit.

    :param public: For new Spaces. Existing ones keep their visibility.
    :param dry_run: Only return the ids; the Hub is not asked.
    :raises InputError: If there is no token, or a Space of that name holds something else. Nothing is uploaded then.
    :raises CfdataError: If the Hub keeps failing. The same call can be made again.
    """
    root = Path(str(files("cfdata.metrics")))
    folders = sorted(folder for folder in root.iterdir() if (folder / f"{folder.name}.py").is_file())
    spaces = {folder: Repo(f"{org}/{folder.name}", "space") for folder in folders}
    if not dry_run:
        require_token()
        heads = {folder: persistently(partial(_own_head, space, folder)) for folder, space in spaces.items()}
        for folder, space in spaces.items():
            persistently(partial(_upload, space, folder, public=public, exists=heads[folder] is not None))
    return [space.name for space in spaces.values()]


def _own_head(space: Repo, folder: Path) -> Snapshot | None:
    head, script = space.head(), f"{folder.name}.py"
    if head is None or head.files <= _TEMPLATE:
        return head
    with tempfile.TemporaryDirectory() as scratch:
        if script in head.files and b"cfdata" in space.fetch(head, script, Path(scratch)).read_bytes():
            return head
    raise InputError(
        f"The Space {space.name} holds something that cfdata did not write. Rename it, or use another org."
    )


def _upload(space: Repo, folder: Path, *, public: bool, exists: bool) -> None:
    content = {file.name: file for file in sorted(folder.iterdir()) if file.suffix in _SUFFIXES}
    space.commit(space.at("main") if exists else space.create(public=public), f"cfdata {__version__}", content)
