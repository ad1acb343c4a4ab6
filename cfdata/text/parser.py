"""spaCy's English pipeline: finding it, fetching it, and deciding with it which words may change."""

import hashlib
import io
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import urllib.request
import zipfile
from collections.abc import Collection
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from cfdata.cache import Cache
from cfdata.errors import CfdataError
from cfdata.terminal import say

Doc = Any
Span = Any
Token = Any

PACKAGE, VERSION = "en_core_web_sm", "3.8.0"
_RELEASE = f"{PACKAGE}-{VERSION}"
_WHEEL = f"https://github.com/explosion/spacy-models/releases/download/{_RELEASE}/{_RELEASE}-py3-none-any.whl"
_WHEEL_SHA256 = "1932429db727d4bff3deed6b34cfc05df17794f4a52eeb26cf8928f7c1a0fb85"
_NAME_KINDS = {"PERSON", "ORG", "GPE", "LOC", "FAC", "NORP", "PRODUCT", "EVENT", "WORK_OF_ART", "LAW", "LANGUAGE"}


@cache
def parser() -> Any:
    """The installed pipeline, else a copy fetched into the cache.

    :raises CfdataError: If it is neither installed nor to be had; the message gives the command to run.
    """
    import spacy

    return spacy.load(locate())


def locate() -> str | Path:
    """What to give `spacy.load`, fetching the pipeline if need be."""
    if find_spec(PACKAGE):
        return PACKAGE
    return Cache.at().folder("spacy", VERSION, _fetch) / PACKAGE / _RELEASE


def install() -> None:
    """Put the pipeline among this interpreter's packages, unless it is there."""
    if not find_spec(PACKAGE):
        _fetch(Path(sysconfig.get_path("purelib")))


def editable_words(doc: Doc, *, pos: Collection[str], keep_entities: bool) -> list[bool]:
    """For each token of `doc`, whether an editor may change it. An empty `pos` allows every tag."""
    return [
        not token.is_space and (not pos or token.pos_ in pos) and not (keep_entities and is_name(token))
        for token in doc
    ]


def is_name(token: Token) -> bool:
    """Whether the token is a proper noun or part of a named person, place, group or work."""
    return token.pos_ == "PROPN" or token.ent_type_ in _NAME_KINDS


def _fetch(folder: Path) -> None:
    say(f"Fetching spaCy's English pipeline {_RELEASE} (13 MB).")
    try:
        with urllib.request.urlopen(_WHEEL, timeout=20) as response:
            wheel = response.read()
    except OSError as error:
        _install_from_conda(folder, error)
        return
    if hashlib.sha256(wheel).hexdigest() != _WHEEL_SHA256:
        raise CfdataError(f"The download of {_WHEEL} is damaged. Run the command again.")
    zipfile.ZipFile(io.BytesIO(wheel)).extractall(folder)


def _install_from_conda(folder: Path, cause: OSError) -> None:
    if conda := shutil.which("micromamba") or shutil.which("conda"):
        with tempfile.TemporaryDirectory() as scratch:
            channel = ["--override-channels", "-c", "conda-forge", "--no-deps"]
            command = [
                conda,
                "create",
                "-y",
                "-q",
                "-p",
                f"{scratch}/env",
                *channel,
                f"spacy-model-{PACKAGE}={VERSION}",
            ]
            done = subprocess.run(command, capture_output=True, check=False)
            if done.returncode == 0 and (found := next(Path(scratch).rglob(f"{PACKAGE}/{_RELEASE}"), None)):
                for part in found.parents[1].glob(f"{PACKAGE}*"):
                    shutil.copytree(part, folder / part.name)
                return
    raise CfdataError(
        f"spaCy's English pipeline is missing and could not be fetched ({cause}). "
        f"Install it with: {sys.executable} -m spacy download {PACKAGE}"
    ) from cause
