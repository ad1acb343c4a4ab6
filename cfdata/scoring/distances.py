"""The distances along a chain of texts, under a choice of distance."""

import math
from collections.abc import Callable, Sequence
from itertools import islice, pairwise
from typing import Any

from rapidfuzz.distance import Levenshtein

from cfdata.errors import InputError, suggest
from cfdata.scoring.chains import normalised
from cfdata.text.words import words

Distance = str | Callable[[str, str], float]

_UNITS: dict[str, Callable[[str], Sequence[str]]] = {"words": words, "characters": str}
DISTANCES = (*_UNITS, "embedding")


def chain_distances(
    chains: Sequence[Sequence[str]], distance: Distance, embedder: Callable[[], Any]
) -> tuple[list[list[float]], list[list[float]] | None]:
    """Each chain's distances, and for a Levenshtein distance also their normalised form.

    :param distance: One of `DISTANCES`, or a function of two texts.
    :param embedder: Gives the `Embedder`, if one is needed.
    :raises InputError: If there is no such distance, or the function gives no finite number.
    """
    if callable(distance):
        return [[_number(distance(*pair)) for pair in pairwise(chain)] for chain in chains], None
    if distance not in DISTANCES:
        raise InputError(f"There is no distance {distance!r}. {suggest(str(distance), DISTANCES)}")
    if distance == "embedding":
        cosines = iter(embedder().cosines([pair for chain in chains for pair in pairwise(chain)]))
        return [[1 - cosine for cosine in islice(cosines, len(chain[1:]))] for chain in chains], None
    raw: list[list[float]] = []
    shares = []
    for chain in chains:
        units = list(map(_UNITS[distance], chain))
        raw.append([Levenshtein.distance(*pair) for pair in pairwise(units)])
        shares.append(list(map(normalised, raw[-1], map(len, units))))
    return raw, shares


def _number(value: Any) -> float:
    try:
        if math.isfinite(value):
            return float(value)
    except TypeError:
        pass
    raise InputError(f"The distance function must return a finite number, and returned {value!r}.")
