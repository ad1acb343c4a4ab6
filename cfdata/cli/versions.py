"""`cfdata versions`"""

from dataclasses import asdict

import click

from cfdata.cli import options as shared


@click.command()
@click.argument("repo", metavar="ORG/NAME")
@click.argument("pair", nargs=-1, metavar="[OLD NEW]")
@shared.json_flag
def versions(*, repo: str, pair: tuple[str, ...], as_json: bool) -> None:
    """List a published corpus's versions, or compare two."""
    if len(pair) not in (0, 2):
        raise click.UsageError("Give two versions to compare, or none to list them.")
    if pair:
        _compare(repo, pair[0], pair[1], as_json)
    else:
        _list(repo, as_json)


def _list(repo: str, as_json: bool) -> None:
    from cfdata.cli.views import print_table
    from cfdata.hub_upload import history

    found = history.versions(repo)
    if as_json:
        shared.print_json([asdict(version) for version in found])
    elif not found:
        click.echo(f"{repo} has no releases.")
    else:
        rows = ([v.version, v.commit[:8], f"{sum(v.rows.values()):,}", ", ".join(v.rows)] for v in found)
        print_table(repo, ["version", "commit", "rows", "configs"], rows)


def _compare(repo: str, old: str, new: str, as_json: bool) -> None:
    from cfdata.cli.views import print_table
    from cfdata.hub_upload import history
    from cfdata.terminal import printable

    differences = history.compare_versions(repo, old, new)
    if as_json:
        shared.print_json([asdict(difference) for difference in differences])
        return
    for difference in differences:
        if difference.change == "changed" and difference.metrics:
            rows = ([name, *values] for name, values in difference.metrics.items())
            print_table(str(difference), ["metric", old, new], rows)
        else:
            click.echo(printable(str(difference)))
