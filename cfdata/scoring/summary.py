"""A build's figures, step by step."""

from collections import Counter
from dataclasses import dataclass

from cfdata.corpus import Build, Corpus
from cfdata.scoring.chains import inconsistency, minimality


@dataclass(frozen=True)
class StepFigures:
    """Step n of a build.

    :param attempted: Chains that were alive before this step.
    :param flipped: Those that it flipped.
    :param labelled: Those whose edit the verifier confirmed.
    """

    step: int
    attempted: int
    flipped: int
    labelled: int
    flip_rate: float
    minimality: float | None
    inconsistency: float | None


@dataclass(frozen=True)
class Summary:
    """`statuses` counts the rows of each status."""

    inputs: int
    steps: list[StepFigures]
    statuses: dict[str, int]


def summarise(corpus: Corpus, build: Build) -> Summary:
    """Compute a build's figures from its rows."""
    statuses: Counter[str] = Counter()
    attempted: Counter[int] = Counter()
    flipped: Counter[int] = Counter()
    labelled: Counter[int] = Counter()
    distances = []
    for chain in corpus.chains(build, ["chain_id", "step", "status", "distance", "label"]):
        edits = [row for row in chain if row["status"] == "flipped"]
        statuses.update(row["status"] for row in chain)
        attempted.update(row["step"] for row in chain[1:])
        flipped.update(row["step"] for row in edits)
        labelled.update(row["step"] for row in edits if row["label"] is not None)
        distances.append([row["distance"] for row in edits])
    mins, incs = dict(enumerate(minimality(distances), 1)), dict(enumerate(inconsistency(distances), 1))
    steps = [
        StepFigures(n, attempted[n], flipped[n], labelled[n], flipped[n] / attempted[n], mins.get(n), incs.get(n))
        for n in sorted(attempted)
    ]
    return Summary(len(distances), steps, dict(statuses))
