"""Making the metric modules loadable by their bare names.

`evaluate.load` has no registry. For a name that the Hub lacks it looks in its own cache, so a stub is put there.
"""

import hashlib
import shutil
from contextlib import suppress
from importlib import import_module
from importlib.resources import files
from pathlib import Path
from typing import Any

from cfdata.errors import InputError, suggest

NAMES = ("base-ppl", "fine-ppl", "flip-rate", "inconsistency", "minimality")

# evaluate takes any folder whose name has 64 characters for a version of the module.
_VERSION = hashlib.sha256(b"cfdata").hexdigest()


def module_path(name: str) -> Path:
    """The folder of a module, which `evaluate.load` takes as a string with nothing installed.

    :raises InputError: If there is no such module.
    """
    if name not in NAMES:
        raise InputError(f"There is no metric module {name!r}. {suggest(name, NAMES)}")
    return Path(str(files("cfdata.metrics"))) / name


def module_class(name: str) -> Any:
    """The class that a module's script defines."""
    return getattr(import_module(f"cfdata.metrics.{name}.{name}"), name.title().replace("-", ""))


def install() -> list[Path]:
    """Write a stub for each module, and return the files. They import from cfdata, so an upgrade needs no new ones."""
    stubs = [_folder(name) / f"{name}.py" for name in NAMES]
    for stub in stubs:
        stub.parent.mkdir(parents=True, exist_ok=True)
        stub.write_text(f'from cfdata.scoring.install import module_class\n\nMetric = module_class("{stub.stem}")\n')
    return stubs


def uninstall() -> list[Path]:
    """Remove what `install` wrote and nothing else, and return the folders that were there."""
    folders = [folder for folder in map(_folder, NAMES) if folder.is_dir()]
    for folder in folders:
        shutil.rmtree(folder)
        with suppress(OSError):
            folder.parent.rmdir()
    return folders


def _folder(name: str) -> Path:
    from evaluate import config

    modules = Path(config.HF_MODULES_CACHE) / config.MODULE_NAME_FOR_DYNAMIC_MODULES
    return modules / "metrics" / f"evaluate-metric--{name}" / _VERSION
