"""Naming a model exactly without loading it."""

import json
import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from cfdata.cache import file_hash, fingerprint
from cfdata.errors import CfdataError, InputError

_SMALL_FILES = ["*.json", "*.txt", "*.model", "*.jinja"]
_WEIGHTS = "model*.safetensors"


@dataclass(frozen=True)
class Model:
    """A model whose files are fetched, or trained, only when `folder` is called.

    :param name: What the user calls it. For a trained model, the kind of training.
    :param revision: A Hub commit, a hash of a folder's content, or the key of a training stage.
    :param origin: `hub`, `folder` or `trained`.
    """

    name: str
    revision: str
    origin: str
    folder: Callable[[], Path]
    config_file: Callable[[], Path]

    def config(self) -> dict[str, Any]:
        """The content of `config.json`. A Hub model's weights are not fetched for this."""
        return dict(json.loads(self.config_file().read_bytes()))


def locate(name: str, revision: str | None = None) -> Model:
    """Find a model folder, or a Hub model at `revision` (default: the copy on this machine, else the latest).

    :raises InputError: If there is no such model.
    :raises CfdataError: If it is not on this machine and the Hub can't be reached.
    """
    folder = Path(name).expanduser()
    if folder.is_dir():
        if not (folder / "config.json").exists():
            raise InputError(f"{name} is not a model folder: it has no config.json.")
        content = fingerprint([(file.name, file_hash(file)) for file in model_files(folder)])
        return Model(name, content, "folder", lambda: folder, lambda: folder / "config.json")

    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    def find_config() -> str:
        cached = try_to_load_from_cache(name, "config.json", revision=revision)
        return cached if isinstance(cached, str) else hf_hub_download(name, "config.json", revision=revision)

    config = Path(_ask_hub(name, find_config))
    return Model(name, config.parent.name, "hub", lambda: _snapshot(name, config.parent), lambda: config)


def model_files(folder: Path) -> list[Path]:
    """The files of a folder that make up its model."""
    files = (file for pattern in [*_SMALL_FILES, "*.safetensors"] for file in folder.glob(pattern))
    return sorted(file for file in files if not file.name.startswith("."))


def _snapshot(name: str, folder: Path) -> Path:
    from huggingface_hub import snapshot_download

    has_tokenizer = any(any(folder.glob(pattern)) for pattern in ("tokenizer.json", "vocab.*", "*.model"))
    if not (has_tokenizer and (folder / "model.safetensors").exists()):
        # Weights come last, so that their presence means that an interrupted download got everything else.
        for patterns in (_SMALL_FILES, [_WEIGHTS]):
            fetch = partial(
                snapshot_download, name, revision=folder.name, allow_patterns=patterns, ignore_patterns="*/*"
            )
            _ask_hub(name, fetch)
    return folder


def _ask_hub(name: str, request: Callable[[], Any]) -> Any:
    from huggingface_hub import errors

    try:
        return request()
    except errors.LocalEntryNotFoundError as error:
        raise CfdataError(
            f"The model {name} is not on this machine and the Hub can't be reached or won't serve it. "
            "Check the name and the connection, or name a local model folder."
        ) from error
    except (errors.HFValidationError, errors.RepositoryNotFoundError, errors.EntryNotFoundError) as error:
        raise InputError(f"{name!r} is neither a model folder nor a model that you can read on the Hub.") from error
    except errors.HfHubHTTPError as error:
        raise CfdataError(f"The Hub did not serve the model {name}: {str(error).splitlines()[0]}") from error


def has_gpu(device: str) -> bool:
    """Whether `device` means a CUDA GPU. It sizes default training budgets, and torch is not imported to tell."""
    if device != "auto":
        return device.startswith("cuda")
    hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    return bool(shutil.which("nvidia-smi")) and not hidden and not version("torch").endswith("+cpu")
