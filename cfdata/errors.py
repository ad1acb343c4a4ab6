"""Errors whose message is written for the user."""

from collections.abc import Iterable
from difflib import get_close_matches


class CfdataError(Exception):
    """The job failed. The command line exits with 1."""


class InputError(CfdataError, ValueError):
    """The call or its input is wrong. The command line exits with 2."""


def suggest(wrong: str, valid: Iterable[str]) -> str:
    """Name the valid choice nearest to `wrong`, if one is near, and then all of them."""
    choices = list(valid)
    nearest = get_close_matches(wrong, choices, n=1, cutoff=0.5)
    hint = f"Did you mean {nearest[0]!r}? " if nearest else ""
    return f"{hint}Choose from: {', '.join(choices)}."
