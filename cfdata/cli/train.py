"""`cfdata train`"""

from typing import Any

import click

from cfdata.cli import options as shared


@click.command()
@click.argument("kind")
@click.argument("source", default="imdb")
@shared.source
@shared.models
@click.option("--out", metavar="DIR", help="Copy the model to this new folder.")
@shared.json_flag
def train(*, kind: str, source: str, as_json: bool, **options: Any) -> None:
    """Run one training stage and print the model's folder.

    KIND is predictor, verifier, lm, or an editor: pivot, mice, polyjuice, rl. SOURCE is as for `build`, and imdb by
    default. A build with the same settings finds the model in the cache.
    """
    from cfdata import api

    folder = str(api.train(kind, source, **options))
    if as_json:
        shared.print_json({"model": folder})
    else:
        click.echo(folder)
