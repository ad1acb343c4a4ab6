"""`cfdata release`"""

from dataclasses import asdict
from typing import Any

import click

from cfdata.cli import options as shared


@click.command()
@click.argument("corpus", metavar="DIR")
@click.argument("repo", metavar="ORG/NAME")
@click.option("--version", required=True, metavar="X.Y.Z", help="Becomes the tag vX.Y.Z, and never changes.")
@click.option("--public", is_flag=True, help="Make a new repository public. Default: private.")
@click.option("--remove", multiple=True, metavar="CONFIG", help="Leave this build out. May be repeated.")
@click.option("--replace-card", is_flag=True, help="Go on although README.md was edited, here or on the Hub.")
@click.option("--dry-run", is_flag=True, help="Show what would change. Needs no token.")
@shared.json_flag
def release(*, corpus: str, repo: str, as_json: bool, **options: Any) -> None:
    """Publish a corpus to the Hugging Face Hub as a version.

    Configs of earlier releases stay. A release that was cut off is finished by running it again.
    """
    from cfdata.hub_upload.release import release as publish
    from cfdata.terminal import printable

    result = publish(corpus, repo, **options)
    if as_json:
        shared.print_json(asdict(result))
        return
    verb = {"published": "Published", "planned": "Would publish", "unchanged": "Nothing to do: this content is"}
    visibility = "private" if result.private else "public"
    lines = [f"{verb[result.outcome]} version {result.version} at {result.url} ({visibility})."]
    lines += [f"  {change}" for change in result.changes]
    if result.outcome == "planned":
        lines += [f"  write   {name}" for name in result.written] + [f"  delete  {name}" for name in result.deleted]
    else:
        lines.append(f'load_dataset("{repo}", revision="v{result.version}")')
    click.echo(printable("\n".join(lines)))
