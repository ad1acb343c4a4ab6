"""Training on several sets of rows, and comparing them on the same test rows."""

from collections.abc import Mapping, Sequence

import numpy as np

from cfdata.augment.learners import Learner
from cfdata.augment.rows import Labelled
from cfdata.corpus.records import Arm, Estimate
from cfdata.terminal import progress

_RESAMPLES = 2000


def compare(
    arms: Mapping[str, Sequence[Sequence[Labelled]]], tests: Mapping[str, Sequence[Labelled]], learner: Learner
) -> list[Arm]:
    """Each arm's mean accuracy over its runs, and its gain over the first arm.

    :param arms: By name, the rows to train on in each run. A run's place is its seed.
    """
    texts = [text for rows in tests.values() for text, _ in rows]
    gold = np.array([label for rows in tests.values() for _, label in rows])
    cuts = np.cumsum([len(rows) for rows in tests.values()])[:-1]
    right: dict[str, dict[str, np.ndarray]] = {}
    with progress("Training", sum(map(len, arms.values())), "model") as advance:
        for name, runs in arms.items():
            results: list[np.ndarray] = []
            for seed, rows in enumerate(runs):
                repeated = seed and not learner.seeded and rows is runs[0]
                results.append(results[0] if repeated else learner.guess(rows, seed, texts) == gold)
                advance(1)
            right[name] = dict(zip(tests, np.split(100.0 * np.array(results), cuts, axis=1), strict=True))
    first = next(iter(right.values()))
    return [
        Arm(
            name=name,
            rows=len(arms[name][0]),
            accuracy={test: _estimate(scores[test]) for test in tests},
            gain={test: _estimate(scores[test] - first[test]) for test in tests if scores is not first},
        )
        for name, scores in right.items()
    ]


def _estimate(scores: np.ndarray) -> Estimate:
    """The mean of a run-by-row matrix, with a percentile bootstrap that resamples both runs and rows."""
    rng, (runs, rows) = np.random.default_rng(0), scores.shape
    means = [
        scores[rng.integers(runs, size=runs)].mean(0)[rng.integers(rows, size=rows)].mean() for _ in range(_RESAMPLES)
    ]
    low, high = np.percentile(means, [2.5, 97.5])
    return Estimate(value=round(scores.mean(), 3), low=round(low, 3), high=round(high, 3))
