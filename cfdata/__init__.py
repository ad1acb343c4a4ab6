"""Build corpora of text counterfactuals."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

_checkout = Path(__file__).parent.parent
if (_checkout / "setup.cfg").exists():
    # A checkout keeps builders/, cards/, hub_upload/ and metrics/ beside this package; a wheel has them inside.
    __path__.append(str(_checkout))

if TYPE_CHECKING:
    from cfdata.api import build, build_part, explain, train
    from cfdata.augment.evaluation import augment_eval
    from cfdata.corpus import Corpus
    from cfdata.errors import CfdataError, InputError
    from cfdata.hub_upload.history import compare_versions, versions
    from cfdata.hub_upload.release import release
    from cfdata.report.page import write_report
    from cfdata.scoring.api import score

_HOMES = {
    "build": "cfdata.api",
    "build_part": "cfdata.api",
    "explain": "cfdata.api",
    "train": "cfdata.api",
    "score": "cfdata.scoring.api",
    "write_report": "cfdata.report.page",
    "augment_eval": "cfdata.augment.evaluation",
    "release": "cfdata.hub_upload.release",
    "versions": "cfdata.hub_upload.history",
    "compare_versions": "cfdata.hub_upload.history",
    "Corpus": "cfdata.corpus",
    "CfdataError": "cfdata.errors",
    "InputError": "cfdata.errors",
}
__all__ = [
    "CfdataError",
    "Corpus",
    "InputError",
    "augment_eval",
    "build",
    "build_part",
    "compare_versions",
    "explain",
    "release",
    "score",
    "train",
    "versions",
    "write_report",
]


def __getattr__(name: str) -> Any:
    """Import on first use, which keeps `cfdata --help` quick."""
    if name not in _HOMES:
        raise AttributeError(f"module 'cfdata' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
