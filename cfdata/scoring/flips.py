"""How often an edit changes the predictor's answer."""

from collections.abc import Sequence
from itertools import pairwise, takewhile
from typing import Any, TypeVar

import numpy as np

from cfdata.scoring.intervals import ByStep, by_step

T = TypeVar("T")


def living(chain: Sequence[T | None]) -> list[T]:
    """A chain up to its first failure, which is None."""
    return [item for item in takewhile(lambda item: item is not None, chain) if item is not None]


def ranked(probabilities: Sequence[float]) -> tuple[int, int]:
    """The most probable class, and the second, which is the target of the next edit."""
    first, second = np.argsort(-np.array(probabilities), kind="stable")[:2].tolist()
    return first, second


def flip_rates(labels: Sequence[Sequence[Any]], targets: Sequence[Sequence[Any]] | None) -> dict[str, ByStep]:
    """`flip_rate` to the target and `any_flip_rate`, over the chains alive before each step; with `_all`, over all.

    :param labels: For each chain, the predicted label of each text, original first. A chain that ends before the
        longest, or at a None, failed there.
    :param targets: For each chain, the target of each edit. Without them only the rates for any class are given.
    """
    steps = max(map(len, labels), default=1) - 1
    moves = [list(pairwise([*living(chain), None]))[:steps] for chain in labels]
    outcomes = {"any_flip_rate": [[new not in (None, old) for old, new in chain] for chain in moves]}
    if targets is not None:
        hits = [
            [new not in (None, old) and new == wanted[place] for place, (old, new) in enumerate(chain)]
            for chain, wanted in zip(moves, targets, strict=True)
        ]
        outcomes = {"flip_rate": hits, **outcomes}
    rates: dict[str, ByStep] = {}
    for name, chains in outcomes.items():
        rates |= {name: by_step(chains), f"{name}_all": over_all(chains)}
    return rates


def over_all(outcomes: Sequence[Sequence[bool]]) -> ByStep:
    """The share of all chains with a success at each step; one that has ended has none."""
    steps = max(map(len, outcomes), default=0)
    return by_step([[*chain, *[False] * (steps - len(chain))] for chain in outcomes])
