"""Keeping one bad row from stopping the others."""

import logging
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

from cfdata.errors import CfdataError
from cfdata.terminal import say_once

T = TypeVar("T")


def each_or_alone(function: Callable[[list[Any]], Iterable[T]], items: Sequence[Any]) -> list[T | None]:
    """Apply `function` to all items; if it raises, to each alone, giving None for those that still raise.

    A `CfdataError` is about the whole job and is let through.
    """
    try:
        return [result for _, result in zip(items, function(list(items)), strict=True)] if items else []
    except (CfdataError, MemoryError):
        raise
    except Exception as error:
        if len(items) > 1:
            return [result for item in items for result in each_or_alone(function, [item])]
        logging.getLogger("cfdata").debug("A row failed.", exc_info=True)
        say_once(f"A row failed with {type(error).__name__}: {str(error)[:300]}")
        return [None]
