"""What a cache holds, and clearing it out."""

import re
import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from cfdata.cache import Cache

_DAY = 86_400
_STAGE = re.compile(r"[0-9a-f]{32}\.arrow(\.partial)?")
_MODEL = re.compile(r"(?P<kind>[a-z]+)-([0-9a-f]{32}|\d+\.\d+\.\d+)(\.partial)?")


class Entry(NamedTuple):
    """One stored result, such as a `stages/step` or a `models/mice`, with the days since it was last used."""

    kind: str
    path: Path
    size: int
    idle_days: float


def entries(cache: Cache) -> Iterator[Entry]:
    """All that cfdata stored in the cache. Other files in its folder are not listed, so they are never pruned."""
    stages = ((f"stages/{p.parts[-3]}", p) for p in cache.root.glob("stages/*/??/*") if _STAGE.fullmatch(p.name))
    models = ((f"models/{m['kind']}", p) for p in cache.root.glob("models/*") if (m := _MODEL.fullmatch(p.name)))
    for kind, path in sorted([*stages, *models]):
        with suppress(FileNotFoundError):  # a running build has just moved it
            size = sum(file.stat().st_size for file in (path.rglob("*") if path.is_dir() else [path]))
            yield Entry(kind, path, size, max(0.0, time.time() - path.stat().st_mtime) / _DAY)


def remove(entry: Entry) -> bool:
    """Delete an entry, unless a build is writing it. Returns whether it was deleted."""
    try:
        with FileLock(f"{str(entry.path).removesuffix('.partial')}.lock", timeout=0):
            if entry.path.is_dir():
                shutil.rmtree(entry.path)
            else:
                entry.path.unlink(missing_ok=True)
    except Timeout:
        return False
    return True
