"""`cfdata show`"""

from itertools import islice

import click

from cfdata.cli import options as shared
from cfdata.errors import InputError


@click.command()
@click.argument("corpus", metavar="DIR")
@click.option("--config", metavar="NAME", help="Show only this build.")
@click.option("--chain", "chain_id", metavar="ID", help="Show only this chain.")
@click.option("--limit", type=click.IntRange(0), default=5, show_default=True, metavar="N", help="Chains per build.")
@shared.json_flag
def show(*, corpus: str, config: str | None, chain_id: str | None, limit: int, as_json: bool) -> None:
    """Print a corpus's chains as diffs, and its metrics."""
    from cfdata.cli import views
    from cfdata.corpus import Corpus

    opened = Corpus.open(corpus)
    shown = [
        (build, list(islice((c for c in opened.chains(build) if chain_id in (None, c[0]["chain_id"])), limit)))
        for build in opened.select(config)
    ]
    if chain_id and not any(chains for _, chains in shown):
        raise InputError(f"{corpus} has no chain {chain_id!r}.")
    if as_json:
        shared.print_json([{"config": build.config, "split": build.split, "chains": chains} for build, chains in shown])
        return
    for build, chains in shown:
        for chain in chains:
            views.print_chain(chain)
        views.print_summary(build)
