"""`cfdata explain`"""

from dataclasses import asdict
from typing import Any

import click

from cfdata.cli import options as shared
from cfdata.errors import CfdataError


@click.command()
@click.argument("text")
@shared.editing
@shared.models
@shared.json_flag
def explain(*, text: str, as_json: bool, **options: Any) -> None:
    """Show one counterfactual of TEXT as a diff."""
    from cfdata import api
    from cfdata.cli import views
    from cfdata.terminal import printable

    result = api.explain(text, **options)
    before = views.verdict(result.original_probabilities)
    if as_json:
        shared.print_json({**asdict(result), "edits": [edit._asdict() for edit in result.edits]})
    elif result.probabilities:
        click.echo(printable(f"{before} -> {views.verdict(result.probabilities)}"))
        views.print_diff(text, result.edits)
    if not result.probabilities:
        raise CfdataError(
            f"The predictor says {before}, and no edit made it say {result.target_label}: {result.status}."
        )
