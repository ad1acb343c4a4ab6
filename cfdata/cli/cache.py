"""`cfdata cache`"""

from itertools import groupby

import click

from cfdata.cli import options as shared


@click.command()
@click.argument("action", type=click.Choice(["show", "prune"]), default="show")
@click.option("--kind", "kinds", multiple=True, help="Only this kind, such as stages/step or mice. May be repeated.")
@click.option(
    "--older-than",
    type=click.FloatRange(0),
    metavar="DAYS",
    help="Only what has gone unused this long; 0 is everything. Default for prune: 30.",
)
@shared.cache_dir
@shared.json_flag
def cache(
    *, action: str, kinds: tuple[str, ...], older_than: float | None, cache_dir: str | None, as_json: bool
) -> None:
    """Show what the cache holds, or prune it. Corpora and downloaded Hub models are not in it."""
    from tqdm import tqdm

    from cfdata import housekeeping
    from cfdata.cache import Cache
    from cfdata.cli.views import print_table

    store, days = Cache.at(cache_dir), 30 * (action == "prune") if older_than is None else older_than
    chosen = [
        entry
        for entry in housekeeping.entries(store)
        if entry.idle_days >= days and (not kinds or {entry.kind, *entry.kind.split("/")} & {*kinds})
    ]
    if action == "prune":
        chosen = list(filter(housekeeping.remove, chosen))
    rows = [
        (kind, len(group), sum(entry.size for entry in group), min(entry.idle_days for entry in group))
        for kind, entries in groupby(chosen, lambda entry: entry.kind)
        for group in [list(entries)]
    ]
    if as_json:
        listed = [dict(zip(("kind", "entries", "bytes", "idle_days"), row, strict=True)) for row in rows]
        shared.print_json({"cache": str(store.root), "pruned" if action == "prune" else "stored": listed})
        return
    total = tqdm.format_sizeof(sum(entry.size for entry in chosen), "B")
    print_table(
        f"{'Pruned from' if action == 'prune' else 'Stored in'} {store.root}: {total if chosen else 'nothing'}",
        ["kind", "entries", "size", "days since use"],
        ([kind, count, tqdm.format_sizeof(size, "B"), round(idle)] for kind, count, size, idle in rows),
    )
