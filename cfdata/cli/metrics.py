"""`cfdata metrics`"""

import click

from cfdata.cli import options as shared


@click.group()
def metrics() -> None:
    """Manage the modules for `evaluate.load`.

    They are base-ppl, fine-ppl, flip-rate, inconsistency and minimality.
    """


@metrics.command()
@shared.json_flag
def install(*, as_json: bool) -> None:
    """Make `evaluate.load("inconsistency")` and the like work by bare name."""
    from cfdata.scoring import install as modules

    files = modules.install()
    if as_json:
        shared.print_json({"installed": list(map(str, files))})
    else:
        click.echo(f"Installed {', '.join(modules.NAMES)} in {files[0].parents[2]}.")


@metrics.command()
@shared.json_flag
def uninstall(*, as_json: bool) -> None:
    """Undo `install`."""
    from cfdata.scoring import install as modules

    folders = modules.uninstall()
    if as_json:
        shared.print_json({"removed": list(map(str, folders))})
    else:
        click.echo(f"Removed {len(folders)} modules from {folders[0].parents[1]}." if folders else "None is installed.")


@metrics.command()
@click.argument("name", required=False)
@shared.json_flag
def path(*, name: str | None, as_json: bool) -> None:
    """Print the folder of one module, or of each, to give to `evaluate.load`."""
    from cfdata.scoring.install import NAMES, module_path

    folders = {module: str(module_path(module)) for module in ([name] if name else NAMES)}
    if as_json:
        shared.print_json(folders)
    else:
        click.echo("\n".join(folders.values()))


@metrics.command()
@click.argument("org")
@click.option("--public", is_flag=True, help="Make new Spaces public. Default: private.")
@click.option("--dry-run", is_flag=True, help="Only list the Spaces.")
@shared.json_flag
def publish(*, org: str, public: bool, dry_run: bool, as_json: bool) -> None:
    """Upload each module as the Space ORG/NAME."""
    from cfdata.hub_upload.spaces import publish_metrics

    spaces = publish_metrics(org, public=public, dry_run=dry_run)
    if as_json:
        shared.print_json({"spaces": spaces, "dry_run": dry_run})
    else:
        click.echo("\n".join(f"{'Would publish' if dry_run else 'Published'} {space}" for space in spaces))
