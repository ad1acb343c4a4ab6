"""Minimality, inconsistency and flip rate, as Filandrianos et al. (2023) compute them.

A chain is x0, x1, ..., and its k-th distance is that from x(k-1) to x(k).
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np


def pooled_means(chains: Sequence[Sequence[float]]) -> list[float]:
    """For n from 1, the mean of all values at places up to n, over the chains that have them."""
    places = np.array([place for chain in chains for place in range(len(chain))], dtype=int)
    values = [value for chain in chains for value in chain]
    return list((np.bincount(places, values).cumsum() / np.bincount(places).cumsum()).tolist())


def growths(distances: Sequence[float]) -> list[float]:
    """How much larger each edit is than the one before it, or 0. Undoing that one would have been enough."""
    return [max(0, later - earlier) for earlier, later in pairwise(distances)]


def minimality(distances: Sequence[Sequence[float]]) -> list[float]:
    """min@1, min@2, ... from each chain's distances."""
    return pooled_means(distances)


def inconsistency(distances: Sequence[Sequence[float]]) -> list[float]:
    """inc@1, inc@2, ... from each chain's distances. inc@n takes n + 1 edits."""
    return pooled_means([growths(chain) for chain in distances])
