"""`cfdata build`"""

import re
from typing import Any

import click

from cfdata.cli import options as shared


def _parse_shard(_: click.Context, __: click.Parameter, value: str | None) -> tuple[int, int] | None:
    match = re.fullmatch(r"(\d+)/(\d+)", value or "")
    if value and not match:
        raise click.BadParameter("write it as I/N, for example 0/4.")
    return (int(match[1]), int(match[2])) if match else None


@click.command()
@click.argument("source")
@shared.editing
@click.option("--steps", type=int, metavar="N", help="Edits per chain.")
@click.option("--limit", metavar="N", help="Size of a seeded, stratified sample, or `all`.")
@click.option("--split", metavar="NAME", help="The split to edit. Default: train.")
@shared.source
@click.option("--verifier", metavar="ID_OR_FOLDER", help="The second model, which confirms labels.")
@shared.models
@click.option("--out", default="corpus", show_default=True, metavar="DIR", help="The corpus to make or add to.")
@click.option("--workers", type=click.IntRange(1), default=1, metavar="N", help="Processes that each hold the models.")
@click.option("--shard", metavar="I/N", callback=_parse_shard, help="Only cache part I (from 0) of N; write no corpus.")
@click.option("--ray", metavar="ADDRESS", help="Work on this Ray cluster.")
@click.option("--dry-run", is_flag=True, help="Print the resolved recipe and what is cached.")
@shared.json_flag
def build(
    *,
    source: str,
    out: str,
    workers: int,
    shard: tuple[int, int] | None,
    ray: str | None,
    dry_run: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Build counterfactual chains into a corpus.

    SOURCE is a builder (demo, imdb, sst2, ag_news, newsgroups, thesis), a recipe file, a Hub data set id, or a file or
    folder of rows. Flags override the recipe.
    """
    from cfdata import api

    if dry_run:
        _dry_run(source, options, as_json)
    elif shard:
        api.build_part(source, index=shard[0], of=shard[1], workers=workers, ray=ray, **options)
    else:
        _report(api.build(source, out=out, workers=workers, ray=ray, **options), as_json)


def _report(built: Any, as_json: bool) -> None:
    from cfdata.cli import views

    if as_json:
        shown = {"inputs", "steps", "statuses"}
        builds = [{"config": b.config, "split": b.split, **b.figures.model_dump(include=shown)} for b in built.builds]
        shared.print_json({"out": str(built.corpus.path), "builds": builds})
        return
    if len(built.builds) == 1:
        views.print_samples(built.corpus, built.builds[0])
    for build in built.builds:
        views.print_summary(build)
    views.print_loading(built.corpus, built.builds[0])


def _dry_run(source: str, options: dict[str, Any], as_json: bool) -> None:
    from cfdata.options import contexts
    from cfdata.pipeline import cache_status
    from cfdata.plan import Plan
    from cfdata.terminal import printable

    results = [(plan.resolved_recipe(), cache_status(plan)) for plan in map(Plan, contexts(source, **options))]
    if as_json:
        shared.print_json([{"recipe": recipe.model_dump(mode="json"), **status} for recipe, status in results])
        return
    for recipe, status in results:
        click.echo(f"---\n{printable(recipe.to_yaml())}", nl=False)
        click.echo(f"# {status['rows']:,} rows. Cached: {status['cached_steps']:,} of {status['steps']:,} steps.")
        for role, cached in status["trained"].items():
            click.echo(f"# The {role} {'is cached' if cached else 'will be trained'}.")
