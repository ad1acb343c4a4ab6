"""The dataset card of a corpus."""

from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from cfdata.cards.chart import chart_layout
from cfdata.cards.escape import as_text, fenced
from cfdata.cards.metadata import card_data, hub_source, parts_by_config, title
from cfdata.corpus.manifest import Manifest
from cfdata.corpus.public import public_build

_CHART = "assets/steps.svg"


def render_card(manifest: Manifest) -> tuple[str, dict[str, bytes]]:
    """The text of `README.md`, and the figures that it shows by their path in the corpus.

    It depends on the manifest alone, and holds nothing that `public_build` takes out.
    """
    builds = [public_build(build) for build in manifest.builds]
    manifest, chart = manifest.model_copy(update={"builds": builds}), chart_layout(builds)
    assets = {_CHART: _templates().get_template("steps.svg.jinja").render(chart).encode()} if chart["panels"] else {}
    body = _templates().get_template("dataset.md.jinja")
    card = body.render(
        title=title(manifest),
        builds=builds,
        configs=parts_by_config(manifest),
        training={part.config for part in manifest.training},
        evaluations=manifest.evaluations,
        release=manifest.release,
        chart=_CHART if assets else None,
        charted=len(chart["names"]),
    )
    return f"---\n{card_data(manifest).to_yaml()}\n---\n\n{card}", assets


@cache
def _templates() -> Environment:
    """Every value is escaped on its way out, unless it is marked as safe."""
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        finalize=lambda value: value if isinstance(value, Markup) else as_text(value),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(
        fenced=lambda code, language: Markup(fenced(code, language)),
        count="{:,}".format,
        figure=lambda value: "–" if value is None else f"{value:.2f}",
        hub_source=hub_source,
    )
    return environment
