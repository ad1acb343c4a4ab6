"""The report's figures, for the builds on one source."""

import io
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure as Canvas
from matplotlib.ticker import MaxNLocator, PercentFormatter

from cfdata.report.study import TAGGED_EDITS, Study
from cfdata.report.tables import common_tags, flips_by_tag, seconds_per_edit
from cfdata.scoring.catalogue import BY_STEP
from cfdata.scoring.intervals import ByStep

# Okabe and Ito's colours, which stay distinct to colour-blind readers; markers do the same in print.
_COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333"]
_MARKERS = "osD^vPX"
_STYLE: Any = {
    "font.size": 8.5,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "axes.linewidth": 0.7,
    "grid.color": "#e6e6e6",
    "grid.linewidth": 0.6,
    "legend.frameon": False,
    "legend.fontsize": 8,
    "pdf.fonttype": 42,
    "svg.hashsalt": "cfdata",
    "text.parse_math": False,
    "text.usetex": False,
}
_LINES = ("flip_rate", "flip_rate_all", "verified", "minimality", "inconsistency", "length")
_MODEL_LINES = ("base_ppl", "fine_ppl", "similarity")
_BOXES = {"minimality": "Distance", "inconsistency": "Growth in distance", "target_probability": "Target probability"}
_PANEL_WIDTH, _COLUMNS = 3.5, 3
_BANDED = 4


@dataclass(frozen=True)
class Figure:
    """`files` holds the drawing by suffix, and `columns` is how many panels wide it is."""

    name: str
    title: str
    caption: str
    columns: int
    files: dict[str, bytes]


def figures(studies: Sequence[Study]) -> list[Figure]:
    """Every figure that the builds have values for."""
    with mpl.rc_context(_STYLE):
        return list(_figures(studies))


def _figures(studies: Sequence[Study]) -> Iterator[Figure]:
    panels = _panels(studies)
    places = {study.name: place for panel in panels for place, study in enumerate(panel)}
    for key in (*_LINES, *_MODEL_LINES):
        series = [{study.name: study.scores.by_step.get(key, {}) for study in panel} for panel in panels]
        if series := [panel for panel in series if any(panel.values())]:
            measure = BY_STEP[key]
            yield _save(_lines(series, key, places), f"{key.replace('_', '-')}-lines", measure.title, measure.meaning)
    if tagged := flips_by_tag(studies):
        caption = "Flips over all inputs, with one tag editable and with any of those tags."
        yield _save(_lines(tagged, "flip_rate_all", places), "flips-by-tag", "Flip rate by part of speech", caption)
    if timed := [study for study in studies if seconds_per_edit(study)]:
        yield _save(_run_time(timed, places), "run-time", "Run time", "The editor's seconds for one edit.")
    for key, title in _BOXES.items():
        if shown := [study for study in studies if key in study.scores.by_step]:
            caption = "At each step alone: median, quartiles, whiskers at the 5th and 95th percentiles, and mean (dot)."
            yield _save(_boxes(shown, key, places), f"{key.replace('_', '-')}-boxes", f"{title} by step", caption)
    if shown := [study for study in studies if study.tags]:
        caption = (
            f"Means for a text over the first edits of up to {TAGGED_EDITS} chains; labels give the share changed."
        )
        yield _save(_words_by_tag(shown, places), "words-by-tag", "Words present and changed", caption)


def _panels(studies: Sequence[Study]) -> list[Sequence[Study]]:
    """One panel if the colours suffice, else panels by part of speech."""
    if len(studies) <= len(_COLOURS):
        return [studies]
    groups = [[study for study in studies if study.pos == pos] for pos in sorted({study.pos for study in studies})]
    return [group[start : start + len(_COLOURS)] for group in groups for start in range(0, len(group), len(_COLOURS))]


def _grid(count: int, height: float, *, shared: bool = True) -> tuple[Any, list[Any]]:
    columns = 2 if count == 4 else min(count, _COLUMNS)
    rows = math.ceil(count / columns)
    canvas = Canvas(figsize=(_PANEL_WIDTH * columns, height * rows), layout="constrained")
    axes = list(canvas.subplots(rows, columns, sharey=shared, squeeze=False).flat)
    for unused in axes[count:]:
        unused.remove()
    return canvas, axes[:count]


def _lines(panels: Sequence[Mapping[str, ByStep]], key: str, places: Mapping[str, int]) -> Any:
    measure = BY_STEP[key]
    side_by_side = 2 if max(len(name) for panel in panels for name in panel) <= 20 else 1
    canvas, axes = _grid(len(panels), 2.3 + 0.17 * math.ceil(max(map(len, panels)) / side_by_side))
    for ax, panel in zip(axes, panels, strict=True):
        own = [places.get(name, len(_COLOURS) - 1) for name in panel]
        # Builds from different panels of the other figures may share a colour.
        styles = own if len(set(own)) == len(own) else cycle(range(len(_COLOURS)))
        for place, (name, estimates) in zip(styles, panel.items(), strict=False):
            if not estimates:
                continue
            style = {"color": _COLOURS[place], "marker": _MARKERS[place], "markersize": 3.5, "linewidth": 1.3}
            ax.plot(list(estimates), [estimate.value for estimate in estimates.values()], label=name, **style)
            ranged = [(step, found.low, found.high) for step, found in estimates.items() if found.low is not None]
            if len(ranged) == 1:
                ax.vlines(*ranged[0], color=_COLOURS[place], linewidth=1)
            elif ranged and len(panel) <= _BANDED:
                ax.fill_between(*zip(*ranged, strict=True), color=_COLOURS[place], alpha=0.13, linewidth=0)
        ax.set_xlabel("Step")
        ax.xaxis.set_major_locator(MaxNLocator(nbins=11, integer=True, min_n_ticks=1))
        ax.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=side_by_side, borderaxespad=0.2, columnspacing=1)
        if ax.get_subplotspec().is_first_col():
            ax.set_ylabel(measure.title)
    if measure.form.endswith("%"):
        axes[0].set_ylim(-0.03, 1.03)
        axes[0].yaxis.set_major_formatter(PercentFormatter(1))
    elif key in _BOXES:
        _start_at_zero(axes[0])
    return canvas


def _start_at_zero(ax: Any) -> None:
    top = max(1, ax.get_ylim()[1])
    ax.set_ylim(-0.03 * top, top)


def _boxes(studies: Sequence[Study], key: str, places: Mapping[str, int]) -> Any:
    canvas, axes = _grid(len(studies), 2.1)
    for ax, study in zip(axes, studies, strict=True):
        steps, colour = list(study.scores.by_step[key]), _COLOURS[places[study.name]]
        ax.boxplot(
            [[chain[step] for chain in study.values[key] if step < len(chain)] for step in steps],
            positions=steps,
            widths=0.6,
            whis=(5, 95),
            showfliers=False,
            showmeans=True,
            manage_ticks=False,
            patch_artist=True,
            boxprops={"facecolor": f"{colour}40", "edgecolor": colour},
            whiskerprops={"color": colour},
            capprops={"color": colour},
            medianprops={"color": colour, "linewidth": 1.8},
            meanprops={"marker": "o", "markersize": 3, "markerfacecolor": "#222222", "markeredgewidth": 0},
        )
        ax.set(title=study.name, xlabel="Step", xlim=(0.3, steps[-1] + 0.7))
        ax.xaxis.set_major_locator(MaxNLocator(nbins=11, integer=True, min_n_ticks=1))
        if ax.get_subplotspec().is_first_col():
            ax.set_ylabel(_BOXES[key])
    if key != "target_probability":
        _start_at_zero(axes[0])
    return canvas


def _words_by_tag(studies: Sequence[Study], places: Mapping[str, int]) -> Any:
    tags = common_tags(studies)
    canvas, axes = _grid(len(studies), 2.1)
    for ax, study in zip(axes, studies, strict=True):
        counts = [study.tags.get(tag, (0, 0)) for tag in tags]
        present = ax.bar(tags, [count for count, _ in counts], color="#d9d9d9", width=0.7)
        ax.bar(tags, [count for _, count in counts], color=_COLOURS[places[study.name]], width=0.7)
        ax.bar_label(
            present, [f"{part / whole:.0%}" if whole else "" for whole, part in counts], fontsize=7.5, padding=1
        )
        ax.set_title(study.name)
        ax.margins(y=0.12)
        ax.tick_params(axis="x", labelsize=7.5)
        if ax.get_subplotspec().is_first_col():
            ax.set_ylabel("Words (grey: unchanged)")
    return canvas


def _run_time(studies: Sequence[Study], places: Mapping[str, int]) -> Any:
    canvas, [ax] = _grid(1, 0.8 + 0.24 * len(studies))
    seconds = [seconds_per_edit(study) or 0 for study in studies]
    colours = [_COLOURS[places[study.name]] for study in studies]
    bars = ax.barh([study.name for study in studies], seconds, color=colours, height=0.65)
    ax.bar_label(bars, fmt="%.3g", padding=2, fontsize=7.5)
    ax.set_xlabel("Seconds an edit")
    ax.margins(x=0.25)
    ax.set_xlim(left=0)
    ax.xaxis.set_major_locator(MaxNLocator(nbins=3))
    ax.invert_yaxis()
    ax.grid(visible=False)
    return canvas


def _save(canvas: Any, name: str, title: str, caption: str) -> Figure:
    files = {}
    for suffix, metadata in {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.items():
        content = io.BytesIO()
        canvas.savefig(content, format=suffix, metadata=metadata)
        canvas.set_layout_engine("none")
        files[suffix] = content.getvalue()
    return Figure(name, title, caption, round(canvas.get_figwidth() / _PANEL_WIDTH), files)
