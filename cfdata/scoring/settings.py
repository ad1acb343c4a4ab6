"""The `metrics` section of a recipe."""

from cfdata.settings import Settings


class MetricSettings(Settings):
    """Which further columns a build gets."""
