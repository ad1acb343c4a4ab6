"""What a manifest keeps for the card: a build's figures, augmentation results and the release."""

from typing import Annotated, Any

from pydantic import BaseModel, Field

VERSION_PATTERN = r"^(0|[1-9][0-9]{0,8})(\.(0|[1-9][0-9]{0,8})){2}$"


class StepRecord(BaseModel):
    """Step n of a build.

    :param attempted: Chains that were alive before this step.
    :param flipped: Those that it flipped.
    :param labelled: Those whose edit the verifier confirmed.
    :param medians: Of each further metric, over this step's edits.
    """

    step: int
    attempted: int
    flipped: int
    labelled: int
    flip_rate: float
    minimality: float | None
    inconsistency: float | None
    medians: dict[str, float] = {}


class Sample(BaseModel):
    """One edit to show. `pieces` are (`same`, `before` or `after`, text), with long unchanged stretches cut."""

    chain_id: str
    was: str
    now: str
    label: str | None
    pieces: list[tuple[str, str]]


class Figures(BaseModel):
    """All that the card says of a build's rows, so that a corpus of many builds reads each of them once.

    :param statuses: The number of rows with each.
    :param features: The columns of further metrics, as a card's metadata writes them.
    """

    inputs: int
    statuses: dict[str, int]
    steps: list[StepRecord]
    samples: list[Sample]
    features: list[dict[str, Any]]


class Estimate(BaseModel):
    """Percentage points, with a 95% interval."""

    value: float
    low: float
    high: float


class Arm(BaseModel):
    """One training set's accuracy on each test set, and its gain over the first training set's."""

    name: str
    rows: int
    accuracy: dict[str, Estimate]
    gain: dict[str, Estimate]


class Evaluation(BaseModel):
    """The result of `augment_eval`.

    :param edits: Which edits were trained on, in words.
    :param files: The builds' files. The result leaves the card when one of them leaves the corpus.
    :param tests: The number of rows of each test set.
    """

    source: str
    edits: str
    model: str
    seeds: int
    files: list[str]
    tests: dict[str, int]
    arms: list[Arm]

    @property
    def key(self) -> tuple[str, str, str]:
        """A later result with the same key takes this one's place."""
        return self.source, self.edits, self.model


class Release(BaseModel):
    """A published version.

    :param content: A hash of what the publisher's corpus held, apart from timings.
    :param changes: Since `previous`, a sentence each.
    :param card: The SHA-256 of the card as it was published.
    """

    repo: str
    version: Annotated[str, Field(pattern=VERSION_PATTERN)]
    content: str
    previous: str | None
    changes: list[str]
    card: str = ""
