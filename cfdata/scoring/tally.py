"""Every figure of a set of chains, from one pass over their rows."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from cfdata.cache import Row
from cfdata.scoring import catalogue
from cfdata.scoring.chains import growths, normalised
from cfdata.scoring.changes import Diversity, replacements, word_edits
from cfdata.scoring.flips import flip_rates, over_all
from cfdata.scoring.human import HumanEdits
from cfdata.scoring.intervals import ByStep, Estimate, by_step, mean
from cfdata.scoring.settings import COLUMNS
from cfdata.text.words import words

_POOLED = ("minimality", "normalised_minimality", "inconsistency")


@dataclass(frozen=True)
class Scores:
    """The figures of one build or file, under the keys of `cfdata.scoring.catalogue`. What it can't give is left out.

    :param statuses: Rows by status.
    :param diversity: Of the first edits.
    :param human: Agreement of the first edits with people's.
    """

    name: str
    inputs: int
    statuses: dict[str, int]
    by_step: dict[str, ByStep]
    diversity: dict[str, float]
    human: dict[str, Estimate]


class Tally:
    """Takes chains with the columns of a corpus, and keeps their numbers but not their texts.

    :param verified: Whether a verifier labelled the rows.
    """

    def __init__(self, *, verified: bool = False, human: HumanEdits | None = None) -> None:
        self.values: dict[str, list[list]] = defaultdict(list)
        self._verified, self._human = verified, human
        self._statuses: Counter[str] = Counter()
        self._labels: list[list[str | None]] = []
        self._targets: list[list[str | None]] = []
        self._confirmed: list[list[bool]] = []
        self._diversity = Diversity()
        self._agreement: dict[str, list[float]] = defaultdict(list)

    def add(self, chain: Sequence[Row]) -> None:
        """Count one chain. `values` gains, for each measure, the chain's value at each step from 0."""
        texts = [row for row in chain if row["text"] is not None]
        edits = texts[1:]
        lengths, distances = [len(words(row["text"])) for row in texts], [row["distance"] for row in edits]
        from_step_1 = {
            "minimality": distances,
            "normalised_minimality": list(map(normalised, distances, lengths)),
            "inconsistency": growths(distances),
            "target_probability": [(row.get("probabilities") or {}).get(row.get("target_label")) for row in edits],
            "verified": [row["label"] is not None for row in edits] if self._verified else [],
            "queries": [row.get("queries") for row in chain[1:]],
        }
        for name, values in from_step_1.items():
            self.values[name].append([None, *values])
        for name in COLUMNS:
            self.values[name].append([row.get(name) for row in texts])
        self.values["length"].append(lengths)
        self._statuses.update(row["status"] for row in chain)
        self._labels.append([row.get("predicted_label") for row in chain])
        self._targets.append([row.get("target_label") for row in chain[1:]])
        if self._verified:
            self._confirmed.append(
                [row["text"] is not None and row["label"] == row["target_label"] for row in chain[1:]]
            )
        for row in edits[:1]:
            self._diversity.add(replacements(row["parent_text"], word_edits(row)))
            for name, value in self._human.agreement(row["parent_text"], row["text"]).items() if self._human else ():
                self._agreement[name].append(value)

    def scores(self, name: str) -> Scores:
        """The means so far, with their intervals."""
        found = {key: by_step(chains, first=0, pooled=key in _POOLED) for key, chains in self.values.items()}
        if any(labels[0] is not None for labels in self._labels):
            found |= flip_rates(self._labels, self._targets)
        found["verified_flip_rate"] = over_all(self._confirmed)
        return Scores(
            name=name,
            inputs=len(self._labels),
            statuses=dict(self._statuses),
            by_step={key: found[key] for key in catalogue.BY_STEP if found.get(key)},
            diversity=self._diversity.shares(),
            human={key: estimate for key in catalogue.HUMAN if (estimate := mean(self._agreement[key]))},
        )


def score_chains(
    name: str, chains: Iterable[Sequence[Row]], *, verified: bool = False, human: HumanEdits | None = None
) -> Scores:
    """`Tally` in one call."""
    tally = Tally(verified=verified, human=human)
    for chain in chains:
        tally.add(chain)
    return tally.scores(name)
