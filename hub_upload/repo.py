"""One repository on the Hub, with errors that say what to do."""

import logging
import re
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi, get_token

from cfdata.errors import CfdataError, InputError
from cfdata.terminal import say

T = TypeVar("T")

PAUSES = (1, 2, 4, 8)
_TIMEOUT = 20


class HubError(CfdataError):
    """A request failed. `status` is None if no answer came."""

    def __init__(self, message: str, status: int | None) -> None:
        super().__init__(message)
        self.status = status


class Snapshot(NamedTuple):
    """A repository at one commit."""

    commit: str
    files: frozenset[str]
    private: bool


def require_token() -> None:
    """:raises InputError: If the user is not logged in."""
    if not get_token():
        raise InputError("Publishing takes a token with write access. Run `hf auth login`, or set HF_TOKEN.")


def persistently(attempt: Callable[[], T]) -> T:
    """Run `attempt` again after a fault that may pass, or after another publisher got in between.

    `attempt` must start from what the Hub holds, since a request whose answer was lost may have taken effect.
    """
    for pause in PAUSES:
        try:
            return attempt()
        except HubError as error:
            if error.status is not None and error.status < 500 and error.status not in (408, 409, 412, 429):
                raise
            say(f"{error} Trying again in {pause} s.")
            time.sleep(pause)
    try:
        return attempt()
    except HubError as error:
        raise HubError(f"{error} It is safe to run the same command again.", error.status) from error


class Repo:
    """Every method raises `HubError` if its request fails.

    :param kind: `dataset` or `space`.
    :raises InputError: If `name` is not `org/name`.
    """

    def __init__(self, name: str, kind: str = "dataset") -> None:
        if not re.fullmatch(r"\w[\w.-]{0,95}/\w([\w.-]{0,94}\w)?", name, re.ASCII) or re.search(r"--|\.\.", name):
            raise InputError(f"{name!r} is not a Hub id. Write it as org/name.")
        self.name, self.kind, self._api = name, kind, HfApi()
        self.url = f"{self._api.endpoint}/{kind}s/{name}"

    def head(self) -> Snapshot | None:
        """The main branch; None if the repository does not exist or is hidden from the user."""
        try:
            return self.at("main")
        except HubError as error:
            # The Hub answers a stranger's question about a private or absent repository with 401.
            if error.status == 404 or (error.status == 401 and not get_token()):
                return None
            raise

    def at(self, revision: str) -> Snapshot:
        """The repository at a branch, tag or commit."""
        with self._asking("read"):
            info: Any = self._api.repo_info(self.name, repo_type=self.kind, revision=revision, timeout=_TIMEOUT)
        return Snapshot(str(info.sha), frozenset(file.rfilename for file in info.siblings or ()), bool(info.private))

    def tags(self) -> list[str]:
        """The names of all tags."""
        with self._asking("list the tags of"):
            return [tag.name for tag in self._api.list_repo_refs(self.name, repo_type=self.kind).tags]

    def fetch(self, snapshot: Snapshot, file: str, scratch: Path) -> Path:
        """Download a file to somewhere in `scratch`."""
        with self._asking(f"read {file} of"):
            place: dict[str, Any] = {"repo_type": self.kind, "revision": snapshot.commit}
            return Path(self._api.hf_hub_download(self.name, file, cache_dir=scratch, **place))

    def create(self, *, public: bool) -> Snapshot:
        """Make the repository, unless someone has just done so."""
        with self._asking("create"):
            sdk = "static" if self.kind == "space" else None
            self._api.create_repo(self.name, repo_type=self.kind, private=not public, exist_ok=True, space_sdk=sdk)
        return self.at("main")

    def commit(self, parent: Snapshot, message: str, add: Mapping[str, Path], delete: Iterable[str] = ()) -> str:
        """Make one commit and return its id. The Hub refuses it with 412 if `parent` is no longer the head."""
        operations: list[CommitOperationAdd | CommitOperationDelete] = [
            *(CommitOperationAdd(name, file) for name, file in add.items()),
            *(CommitOperationDelete(name, is_folder=False) for name in delete),
        ]
        with self._asking("commit to"):
            return self._api.create_commit(
                self.name, operations, commit_message=message, repo_type=self.kind, parent_commit=parent.commit
            ).oid

    def tag(self, tag: str, commit: str) -> None:
        """Tag a commit. The Hub refuses it with 409 if the tag exists."""
        with self._asking("tag"):
            self._api.create_tag(self.name, tag=tag, revision=commit, repo_type=self.kind)

    @contextmanager
    def _asking(self, verb: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # The HTTP client, and so its errors, differ between versions of huggingface_hub.
            logging.getLogger("cfdata").debug("A request failed.", exc_info=True)
            status = _status(error)
            raise HubError(f"Could not {verb} {self.name}: {_reason(error, status)}", status) from error


def _status(error: BaseException | None) -> int | None:
    while error:
        if status := getattr(getattr(error, "response", None), "status_code", None):
            return int(status)
        error = error.__cause__
    return None


def _reason(error: Exception, status: int | None) -> str:
    if status in (401, 403):
        return f"the Hub refused the token ({status}). Run `hf auth login` with one that may write there."
    if status in (409, 412):
        return f"someone else changed it at the same time ({status})."
    detail = " ".join(str(getattr(error, "server_message", None) or error).split())[:300].rstrip(".")
    return f"the Hub answered {status} ({detail})." if status else f"the Hub did not answer ({detail})."
