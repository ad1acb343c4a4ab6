"""Flags that several commands share."""

import json
from collections.abc import Callable
from typing import Any

import click

Decorator = Callable[[Any], Any]


def _group(*options: Decorator) -> Decorator:
    def decorate(command: Any) -> Any:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def _parse_settings(_: click.Context, __: click.Parameter, assignments: tuple[str, ...]) -> dict[str, Any]:
    from cfdata.recipe import parse_assignment

    return dict(parse_assignment(assignment) for assignment in assignments)


def print_json(result: Any) -> None:
    """Print a command's result for a program to read."""
    click.echo(json.dumps(result, indent=1))


json_flag = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
cache_dir = click.option("--cache-dir", metavar="DIR", help="Default: $CFDATA_CACHE, else ~/.cache/cfdata.")
device = click.option(
    "--device", default="auto", metavar="D", help="cpu, cuda, cuda:1, mps... Default: the best there is."
)

editing = _group(
    click.option("--editor", metavar="NAME", help="pivot (the default), mice, textfooler, polyjuice, rl, llm..."),
    click.option(
        "--goal", type=click.Choice(["label", "minimal"]), help="For pivot: a true new label, or the fewest words."
    ),
    click.option(
        "--pos",
        multiple=True,
        metavar="TAG",
        callback=lambda _, __, tags: list(tags) or None,
        help="Change only this part of speech: adj, noun, verb... May be repeated.",
    ),
)
source = _group(
    click.option("--data", metavar="PATH", help="Read the rows from this file, or folder with a file per split."),
    click.option("--text-column", metavar="C", help="The column that holds the text."),
    click.option("--label-column", metavar="C", help="The column that holds the label, or `none`."),
)
models = _group(
    click.option("--predictor", metavar="ID_OR_FOLDER", help="The classifier to flip."),
    click.option("--train-data", metavar="PATH", help="Rows for the training stages. Default: the train split."),
    click.option("--seed", type=int, metavar="N", help="For the sample and every random choice."),
    click.option(
        "--set",
        "settings",
        multiple=True,
        metavar="KEY=VALUE",
        callback=_parse_settings,
        help="Override a recipe key, as in editor.max_queries=200. May be repeated.",
    ),
    cache_dir,
    device,
)
