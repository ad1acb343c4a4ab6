"""Computing what the card and the terminal say of a build."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cfdata.cache import Row
from cfdata.corpus.manifest import Build, Corpus
from cfdata.corpus.records import Figures, Sample, StepRecord
from cfdata.corpus.schema import card_features, chain_schema
from cfdata.scoring.chains import inconsistency, minimality

_SAMPLES = 3
_CONTEXT = 80
_MAX_EDITS_SHOWN = 12


def figures_of(corpus: Corpus, build: Build) -> Figures:
    """Read a build's rows, a few at a time."""
    statuses: Counter[str] = Counter()
    attempted, flipped, labelled = (Counter[int]() for _ in range(3))
    distances = []
    for chain in corpus.chains(build, ["chain_id", "step", "status", "distance", "label"]):
        edits = [row for row in chain if row["status"] == "flipped"]
        statuses.update(row["status"] for row in chain)
        attempted.update(row["step"] for row in chain[1:])
        flipped.update(row["step"] for row in edits)
        labelled.update(row["step"] for row in edits if row["label"] is not None)
        distances.append([row["distance"] for row in edits])
    mins, incs = dict(enumerate(minimality(distances), 1)), dict(enumerate(inconsistency(distances), 1))
    usual = chain_schema(build.labels).names
    further = pa.schema([field for field in corpus.schema(build) if field.name not in usual])
    medians = _medians(corpus, build, [field.name for field in further if pa.types.is_floating(field.type)])
    steps = [
        StepRecord(
            step=n,
            attempted=attempted[n],
            flipped=flipped[n],
            labelled=labelled[n],
            flip_rate=flipped[n] / attempted[n],
            minimality=mins.get(n),
            inconsistency=incs.get(n),
            medians=medians.get(n, {}),
        )
        for n in sorted(attempted)
    ]
    return Figures(
        inputs=len(distances),
        statuses=statuses,
        steps=steps,
        samples=list(islice(_samples(corpus, build), _SAMPLES)),
        features=card_features(further),
    )


def _medians(corpus: Corpus, build: Build, columns: list[str]) -> dict[int, dict[str, float]]:
    parts: dict[tuple[int, str], list[np.ndarray]] = defaultdict(list)
    for batch in corpus.batches(build, ["step", *columns]) if columns else ():
        steps = batch["step"].to_numpy()
        for name in columns:
            values = batch[name].to_numpy(zero_copy_only=False)
            for step in np.unique(steps[np.isfinite(values)]).tolist():
                parts[step, name].append(values[np.isfinite(values) & (steps == step)])
    medians: dict[int, dict[str, float]] = defaultdict(dict)
    for (step, name), arrays in parts.items():
        medians[step][name] = float(np.median(np.concatenate(arrays)))
    return medians


def _samples(corpus: Corpus, build: Build) -> Iterator[Sample]:
    """The first edits in the order of the seeded sample, so that none is picked for its looks."""
    columns = ["chain_id", "step", "status", "parent_text", "edits", "predicted_label", "label"]
    was = ""
    for batch in corpus.batches(build, columns):
        early = batch.filter(pc.less(batch["step"], 2))
        for row in (early.slice(place, 1).to_pylist()[0] for place in range(len(early))):
            if row["status"] == "flipped":
                now, pieces = row["predicted_label"], list(_pieces(row))
                yield Sample(chain_id=row["chain_id"], was=was, now=now, label=row["label"], pieces=pieces)
            was = row["predicted_label"]


def _pieces(row: Row) -> Iterator[tuple[str, str]]:
    text, position = row["parent_text"], 0
    for edit in row["edits"][:_MAX_EDITS_SHOWN]:
        pieces = {"same": text[position : edit["start"]], "before": edit["before"], "after": edit["after"]}
        yield from ((kind, _cut(piece)) for kind, piece in pieces.items() if piece)
        position = edit["end"]
    more = len(row["edits"]) - _MAX_EDITS_SHOWN
    yield "same", f" … ({more} more changes)" if more > 0 else _cut(text[position:])


def _cut(text: str) -> str:
    return text if len(text) < 3 * _CONTEXT else f"{text[:_CONTEXT]} … {text[-_CONTEXT:]}"
