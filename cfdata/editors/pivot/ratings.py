"""Ratings such as `2/10`, `three out of four` and `5 stars`, and their mirror images."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from cfdata.text.spans import Edit, match_case

_NAMES = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
_NUMBER = rf"(?:10|\d(?:\.\d)?|{'|'.join(_NAMES)})"
_PATTERNS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        # 1/4 and 3/4 are fractions, and 2/10/99 is a date.
        rf"(?<![\w/.])(?P<value>{_NUMBER}) ?/ ?(?P<top>10|5)(?![\w/])",
        rf"(?<![\w/.])(?P<value>{_NUMBER})(?: stars?)? (?:out of|of|outta|on a scale of(?: 1 to)?) "
        r"(?P<top>10|ten|5|five|4|four)\b(?! (?:times|people))",
        rf"(?<![\w/.])(?P<value>{_NUMBER})[ -]star(?P<plural>s?)\b",
        r"\b(?:g[ai]v(?:e|ing)|rat(?:e|ed|ing)|vot(?:e|ed)|score)\b[\w' :]{0,22}?(?: an?| is| of|:) "
        rf"(?P<value>{_NUMBER})(?=[.,!]\D|[.!]?$| rating| because| only| for| but)",
    )
]
_STARS = re.compile(r"(?<!\*)(?P<value>\*{1,5})(?: ?1/2)? ?(?:out of|/|from) ?(?P<top>\*{4,5})(?!\*)")


class Rating(NamedTuple):
    """`height` runs from -1 at the bottom of the scale to 1 at the top; `edits` mirror the rating."""

    height: float
    edits: tuple[Edit, ...]


def find_ratings(text: str) -> Iterator[Rating]:
    """The ratings in a text that are off the middle of their scale."""
    taken: set[int] = set()
    for found in (found for pattern in [*_PATTERNS, _STARS] for found in pattern.finditer(text)):
        parts, value = found.groupdict(), _number(found["value"])
        top = _number(parts["top"]) if parts.get("top") else 5 if "plural" in parts and value <= 5 else 10
        if taken.isdisjoint(range(*found.span())) and value <= top and value != (top + 1) / 2:
            taken.update(range(*found.span()))
            mirrored = min(top, top + 1 - value)
            # Half marks count as low, and their mirror image has to read as high.
            mirrored += (mirrored - value == 1) * 2 - (value - mirrored == 1) * 2 if top == 10 else 0
            edits = [Edit(*found.span("value"), _spell(mirrored, found["value"]))]
            if parts.get("plural") is not None and " " in found[0] and (mirrored == 1) == bool(parts["plural"]):
                edits.append(Edit(found.end("value") + 1, found.end(), "star" if mirrored == 1 else "stars"))
            yield Rating((2 * value - top - 1) / (top - 1), tuple(edits))


def _number(spelling: str) -> float:
    if spelling.startswith("*"):
        return len(spelling)
    return _NAMES.index(spelling.casefold()) if spelling.casefold() in _NAMES else float(spelling)


def _spell(value: float, model: str) -> str:
    if model.startswith("*"):
        return "*" * int(value)
    return match_case(_NAMES[int(value)], model) if model.isalpha() else f"{value:.3g}"
