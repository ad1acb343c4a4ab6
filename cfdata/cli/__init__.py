"""The command line. Commands parse, call the library and print; they import the library only when they run."""

import atexit
import gc
import io
import logging
import sys
from typing import Any

import click

from cfdata import __version__
from cfdata.cli import augment_eval, build, cache, explain, metrics, release, report, score, show, train, versions
from cfdata.errors import CfdataError, InputError


class _Application(click.Group):
    """Turns every failure into one message and an exit status."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit, click.Abort, BrokenPipeError):
            raise
        except KeyboardInterrupt:
            _stop("Interrupted. Finished work is cached: run the same command to go on.", 130)
        except Exception as error:
            if ctx.meta.get("debug"):
                raise
            if isinstance(error, CfdataError | OSError):
                _stop(f"Error: {error}", 2 if isinstance(error, InputError) else 1)
            _stop(f"Error: {type(error).__name__}: {error}\nRun again with --debug to see where.", 1)

    def add_command(self, cmd: click.Command, name: str | None = None) -> None:
        for command in cmd.commands.values() if isinstance(cmd, click.Group) else [cmd]:
            _debug_option(command)
        super().add_command(cmd, name)


def _stop(message: str, status: int) -> None:
    from cfdata.terminal import say

    say(message)
    sys.exit(status)


def _note_debug(ctx: click.Context, _: click.Parameter, value: bool) -> None:
    if value:
        ctx.meta["debug"] = True
        logging.basicConfig()
        logging.getLogger("cfdata").setLevel(logging.DEBUG)


_debug_option = click.option("--debug", is_flag=True, expose_value=False, callback=_note_debug, help="Show tracebacks.")


@click.group(cls=_Application, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, prog_name="cfdata")
@_debug_option
def main() -> None:
    """Build corpora of text counterfactuals."""
    # The model libraries hold very many objects, which the collector would walk many times at start-up and at exit.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A text may hold characters that the terminal's encoding lacks.
        sys.stdout.reconfigure(errors="backslashreplace")


main.add_command(build.build)
main.add_command(explain.explain)
main.add_command(show.show)
main.add_command(train.train)
main.add_command(score.score)
main.add_command(report.report)
main.add_command(metrics.metrics)
main.add_command(release.release)
main.add_command(versions.versions)
main.add_command(augment_eval.augment_eval)
main.add_command(cache.cache)
