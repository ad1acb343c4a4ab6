"""`cfdata score`"""

from dataclasses import asdict
from typing import Any

import click

from cfdata.cli import options as shared

human = click.option("--human", metavar="FILE", help="Pairs of people's edits of the same texts, to compare with.")


@click.command()
@click.argument("path")
@click.option(
    "--metric", "metrics", multiple=True, metavar="NAME", help="base-ppl, fine-ppl, similarity or all. May be repeated."
)
@click.option("--base-model", metavar="ID_OR_FOLDER", help="For base-ppl, and to train from. Default: gpt2.")
@click.option("--fine-model", metavar="ID_OR_FOLDER", help="For fine-ppl. Default: one trained on the source.")
@click.option("--train-data", metavar="PATH", help="Rows to train that model on.")
@click.option("--embedder", metavar="ID_OR_FOLDER", help="For similarity. Default: all-MiniLM-L6-v2.")
@human
@click.option("--config", metavar="NAME", help="Corpus: only this build.")
@click.option("--split", metavar="NAME", help="Corpus: only this split.")
@click.option("--predictor", metavar="ID_OR_FOLDER", help="File: the classifier whose flips are counted.")
@click.option("--original-column", metavar="C", help="File: the column of originals.")
@click.option("--edited-column", "edited_columns", multiple=True, metavar="C", help="File: the edits. Repeat per step.")
@click.option("--chain-column", metavar="C", help="File: the column of lists of texts.")
@click.option("--out", metavar="FILE", help="File: write each row's scores to this new CSV, JSONL or Parquet file.")
@click.option("--set", "settings", multiple=True, metavar="KEY=VALUE", help="As in metrics.train_examples=2000.")
@shared.cache_dir
@shared.device
@shared.json_flag
def score(*, path: str, settings: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Score a corpus, or anyone's edits in a file of pairs or chains.

    Minimality, inconsistency and diversity are always given. A metric that needs a model is computed when asked for,
    and a corpus keeps it as a column. Nothing is edited again.
    """
    from cfdata.recipe import parse_assignment
    from cfdata.scoring import api
    from cfdata.scoring.settings import COLUMNS
    from cfdata.terminal import say

    results = api.score(path, settings=dict(map(parse_assignment, settings)), **options)
    if as_json:
        shared.print_json([asdict(scores) for scores in results])
        return
    for scores in results:
        _print(scores)
    if not any(column in scores.by_step for scores in results for column in COLUMNS):
        say("--metric adds base-ppl, fine-ppl or similarity. --json gives every step.")


def _print(scores: Any) -> None:
    from cfdata.cli import views
    from cfdata.scoring.catalogue import BY_STEP, DIVERSITY, HUMAN

    found = dict(scores.by_step)
    for name in ("flip_rate", "flip_rate_all"):
        if found.get(f"any_{name}") == found.get(name):
            found.pop(f"any_{name}", None)
    rows = []
    for key, estimates in found.items():
        # A terminal has no room for every step.
        for step in sorted({min(estimates), 1, max(estimates)} & set(estimates)):
            rows.append((f"{BY_STEP[key].title} @{step}", BY_STEP[key], estimates[step]))
    rows += [(DIVERSITY[key].title, DIVERSITY[key], value) for key, value in scores.diversity.items()]
    rows += [(f"Human edits: {HUMAN[key].title}", HUMAN[key], value) for key, value in scores.human.items()]
    ends = [
        f", {count:,} {name}"
        for name, count in scores.statuses.items()
        if name not in ("original", "flipped", "edited")
    ]
    views.print_table(
        f"{scores.name}: {scores.inputs:,} inputs{''.join(ends)}",
        ["metric @step", "mean", "95% interval", "values"],
        ([title, how.show(value), how.interval(value), getattr(value, "count", "")] for title, how, value in rows),
    )
    views.console().print()
