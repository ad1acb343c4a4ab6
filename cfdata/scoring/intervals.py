"""Means with bootstrap confidence intervals. Whole chains are resampled, since a chain's steps depend on each other."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from cfdata.scoring.chains import Values, totals

_RESAMPLES, _AT_ONCE = 1000, 50


@dataclass(frozen=True)
class Estimate:
    """A mean of `count` values with its 95% percentile interval. One chain alone gives no interval."""

    value: float
    low: float | None
    high: float | None
    count: int


ByStep = dict[int, Estimate]


def by_step(chains: Values, *, first: int = 1, pooled: bool = False) -> ByStep:
    """The mean at each step that has a value. The result depends on no seed and not on the order of the chains.

    :param first: The step of each chain's first value.
    :param pooled: Whether the mean at a step takes in all earlier steps.
    """
    sums, counts = totals([chain for chain in chains if any(value is not None for value in chain)], pooled=pooled)
    if not sums.size:
        return {}
    # Equal chains are drawn as one kind, which makes rates and small distances cost the same at any size.
    kinds, sizes = np.unique(np.hstack([sums, counts]), axis=0, return_counts=True)
    random = np.random.default_rng(0)
    draws = (random.multinomial(len(sums), sizes / len(sums), _AT_ONCE) for _ in range(_RESAMPLES // _AT_ONCE))
    drawn_sums, drawn_counts = np.hsplit(np.vstack([draw.astype(float) @ kinds for draw in draws]), 2)
    estimates = {}
    for place in np.flatnonzero(counts.any(0)).tolist():
        present, count = drawn_counts[:, place] > 0, counts[:, place].sum()
        means = drawn_sums[present, place] / drawn_counts[present, place]
        low, high = np.percentile(means, [2.5, 97.5]).tolist() if np.count_nonzero(counts[:, place]) > 1 else [None] * 2
        estimates[first + place] = Estimate(float(sums[:, place].sum() / count), low, high, int(count))
    return estimates


def mean(values: Iterable[float | None]) -> Estimate | None:
    """The mean of independent values, leaving out None; None if that leaves nothing."""
    return by_step([[value] for value in values]).get(1)


def last(estimates: ByStep) -> Estimate | None:
    """The estimate at the latest step."""
    return estimates[max(estimates)] if estimates else None
