"""Metric columns as cached stages."""

from cfdata.cache import Stage
from cfdata.context import Context
from cfdata.models.locate import Model


def metric_stages(context: Context) -> list[Stage]:
    """A stage per metric of the recipe. Each may read `text` and `parent_text` (null at step 0)."""
    return []


def metric_models(context: Context) -> dict[str, Model]:
    """The models of those stages, by role."""
    return {}


def trained_lm(context: Context) -> Model:
    """The stage that `cfdata train lm` runs."""
    raise NotImplementedError
