"""Minimality and inconsistency, as Filandrianos et al. (2023) compute them.

A chain is x0, x1, ..., and its k-th distance is that from x(k-1) to x(k).
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

# For each chain, its value at each place, or None where it has none.
Values = Sequence[Sequence[float | None]]


def totals(chains: Values, *, pooled: bool) -> tuple[np.ndarray, np.ndarray]:
    """The sum and the count that each chain adds to the mean at each place; if `pooled`, at all places up to it."""
    width = max(map(len, chains), default=0)
    padded = [[*chain, *[None] * (width - len(chain))] for chain in chains]
    values = np.array(padded, dtype=float).reshape(len(chains), width)
    sums, counts = np.nan_to_num(values), 1.0 - np.isnan(values)
    return (sums.cumsum(1), counts.cumsum(1)) if pooled else (sums, counts)


def pooled_means(chains: Sequence[Sequence[float]]) -> list[float]:
    """For n from 1, the mean of all values at places up to n, over the chains that have them."""
    sums, counts = totals(chains, pooled=True)
    return list((sums.sum(0) / counts.sum(0)).tolist())


def growths(distances: Sequence[float]) -> list[float]:
    """How much larger each edit is than the one before it, or 0. Undoing that one would have been enough."""
    return [max(0, later - earlier) for earlier, later in pairwise(distances)]


def minimality(distances: Sequence[Sequence[float]]) -> list[float]:
    """min@1, min@2, ... from each chain's distances."""
    return pooled_means(distances)


def inconsistency(distances: Sequence[Sequence[float]]) -> list[float]:
    """inc@1, inc@2, ... from each chain's distances. inc@n takes n + 1 edits."""
    return pooled_means([growths(chain) for chain in distances])


def normalised(distance: float, length: int) -> float:
    """A distance as a share of the length of the text that was edited; 0 if that was empty."""
    return distance / length if length else 0.0
