"""Messages and progress bars, on stderr."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache

from tqdm import tqdm

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Spell out control characters, so that a text cannot steer the terminal."""
    return _CONTROLS.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def say(message: str) -> None:
    """Tell the user something without tearing a progress bar."""
    tqdm.write(printable(message), file=sys.stderr)


@lru_cache(maxsize=100)
def say_once(message: str) -> None:
    """Say what may come up for many rows only the first time."""
    say(message)


@contextmanager
def progress(title: str, total: int, unit: str) -> Iterator[Callable[[int], object]]:
    """Show rate and time left, and give the function that advances the bar. A log gets a line every 30 s."""
    interval = 0.2 if sys.stderr.isatty() else 30
    with tqdm(desc=title, total=total, unit=unit, smoothing=0.1, miniters=1, mininterval=interval, delay=1) as bar:
        yield bar.update
