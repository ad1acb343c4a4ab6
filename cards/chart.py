"""The layout of the card's figure: metrics by step. A plotting library would take longer than a cached build."""

import math
from collections.abc import Sequence
from typing import Any

from cfdata.corpus.manifest import Build

# Okabe and Ito's colours, which stay apart for colour-blind readers.
COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#999999"]
WIDTH, HEIGHT = 210, 140
_PANELS = {"flip_rate": "flip rate@n", "minimality": "min@n (words)", "inconsistency": "inc@n (words)"}


def chart_layout(builds: Sequence[Build]) -> dict[str, Any]:
    """What `steps.svg.jinja` draws: a panel per metric, with a line for each of the first builds."""
    shown = [(build, build.figures.steps) for build in builds if build.figures and build.figures.steps][: len(COLOURS)]
    last = max((step.step for _, steps in shown for step in steps), default=1)

    def x(step: int) -> float:
        return round(WIDTH * (step - 0.5) / last, 1)

    panels = []
    for metric, name in _PANELS.items():
        series = [[(s.step, getattr(s, metric)) for s in steps if getattr(s, metric) is not None] for _, steps in shown]
        if values := [value for points in series for _, value in points]:
            top = 1 if metric == "flip_rate" else _round_up(max(values))
            lines = [[(x(step), round(HEIGHT * (1 - value / top), 1)) for step, value in points] for points in series]
            panels.append({"name": name, "top": top, "lines": lines})
    return {
        "panels": panels,
        "ticks": [(step, x(step)) for step in range(1, last + 1, math.ceil(last / 10))],
        "names": [f"{build.config} ({build.split})" for build, _ in shown],
        "colours": COLOURS,
        "width": WIDTH,
        "height": HEIGHT,
    }


def _round_up(value: float) -> float:
    scale = 10 ** math.floor(math.log10(max(value, 1)))
    return float(next(factor * scale for factor in (1, 2, 4, 6, 8, 10) if factor * scale >= value))
