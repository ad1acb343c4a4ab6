"""`cfdata report`"""

from typing import Any

import click

from cfdata.cli import options as shared
from cfdata.cli.score import human


@click.command()
@click.argument("corpora", metavar="DIR...", nargs=-1, required=True)
@click.option(
    "--out",
    default="report.html",
    show_default=True,
    metavar="FILE",
    help="The page. Files go beside it in NAME-files/.",
)
@click.option("--config", "configs", multiple=True, metavar="NAME", help="Only this build. May be repeated.")
@click.option("--title", default="Counterfactual editors", metavar="TEXT", help="The page's heading.")
@human
@shared.json_flag
def report(*, corpora: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Compare the builds of one or more corpora on one HTML page.

    The page works offline. Its tables are also saved as CSV, Markdown and LaTeX, and its figures as SVG and PDF.
    """
    from cfdata.report.page import write_report

    written = write_report(corpora, **options)
    if as_json:
        shared.print_json({"page": str(written.page), "files": list(map(str, written.files))})
    else:
        click.echo(written.page)
