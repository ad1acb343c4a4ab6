"""Seeded, stratified order."""

import numpy as np


def stratified_order(labels: np.ndarray, seed: int) -> np.ndarray:
    """Shuffle row numbers so that every prefix holds the classes in their overall proportions."""
    shuffled = np.random.default_rng(seed).permutation(len(labels))
    progress = np.empty(len(labels))
    for label in np.unique(labels):
        members = labels[shuffled] == label
        progress[members] = (np.arange(members.sum()) + 0.5) / members.sum()
    return shuffled[np.argsort(progress, kind="stable")]
