"""`cfdata augment-eval`"""

from typing import Any

import click

from cfdata.cli import options as shared


@click.command("augment-eval")
@click.argument("corpus", metavar="DIR")
@click.argument("more_tests", nargs=-1, metavar="--test FILE...")
@click.option(
    "--test",
    "tests",
    multiple=True,
    required=True,
    metavar="FILE...",
    help="Labelled rows, each given as [NAME=]FILE[:TEXT_COLUMN[:LABEL_COLUMN]].",
)
@click.option("--editor", "editors", multiple=True, metavar="NAME", help="Only this editor or config. May be repeated.")
@click.option("--step", "steps", multiple=True, type=click.IntRange(1), metavar="N", help="Only this step. Likewise.")
@click.option("--source", metavar="NAME", help="The source to train on, if the corpus has several.")
@click.option("--split", metavar="NAME", help="The split to train on. Default: train, or the only one.")
@click.option("--model", default="linear", show_default=True, metavar="M", help="Or a transformer's Hub id or folder.")
@click.option(
    "--seeds", type=click.IntRange(1, 100), default=3, show_default=True, metavar="N", help="Runs to average."
)
@click.option("--spare", metavar="FILE", help="Originals for the control. Default: the source's unused rows.")
@click.option("--drop-overlap", is_flag=True, help="Leave out test rows that occur in training, and go on.")
@click.option("--save", is_flag=True, help="Put the result into the corpus's card.")
@shared.device
@shared.json_flag
def augment_eval(
    *, corpus: str, tests: tuple[str, ...], more_tests: tuple[str, ...], as_json: bool, **options: Any
) -> None:
    """Train a classifier with and without a corpus's edits, and compare their accuracy."""
    from cfdata.augment import evaluation
    from cfdata.cli.views import print_table

    result = evaluation.augment_eval(corpus, [*tests, *more_tests], **options)
    if as_json:
        shared.print_json(result.model_dump())
        return
    for test, count in result.tests.items():
        rows = (
            [
                arm.name,
                f"{arm.rows:,}",
                "{0.value:.1f} ({0.low:.1f} to {0.high:.1f})".format(arm.accuracy[test]),
                "{0.value:+.1f} ({0.low:+.1f} to {0.high:+.1f})".format(arm.gain[test]) if arm.gain else None,
            ]
            for arm in result.arms
        )
        print_table(f"{test}: {count:,} rows", ["trained on", "rows", "accuracy, %", "gain"], rows)
        click.echo()
    click.echo(f"Means over {result.seeds} seed(s), with 95% bootstrap intervals.")
