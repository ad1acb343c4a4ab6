"""Reading each build once for all that the report shows of it."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from cfdata.corpus import Build, Corpus
from cfdata.errors import InputError, suggest
from cfdata.report.browser import ChainStore
from cfdata.scoring.changes import replacements, word_edits
from cfdata.scoring.human import HumanEdits
from cfdata.scoring.tally import Scores, Tally
from cfdata.terminal import progress
from cfdata.text import parser
from cfdata.text.spans import Edit

TAGGED_EDITS = 200
_LONGEST_PHRASE = 60

Direction = tuple[str, str]


@dataclass(frozen=True)
class Study:
    """One build, measured.

    :param values: For each measure, each chain's value at each step from 0.
    :param swaps: By predicted label before and after, the number of first edits that make each replacement.
    :param flipped: For each chain's id, the number of its edits.
    :param tags: By part of speech, the mean words present and changed in the first `TAGGED_EDITS` first edits.
    :param searches: The edits that the editor was asked for; one that a chain repeats counts once.
    """

    name: str
    build: Build
    scores: Scores
    values: dict[str, list[list]]
    swaps: dict[Direction, Counter[tuple[str, str]]]
    flipped: dict[str, int]
    tags: dict[str, tuple[float, float]]
    searches: int
    store: ChainStore

    @property
    def pos(self) -> str:
        """The parts of speech that the editor was held to, or nothing."""
        return "+".join(map(str, self.build.recipe["pos"]))


def named_builds(corpora: Sequence[Corpus], configs: Sequence[str]) -> dict[str, tuple[Corpus, Build]]:
    """The chosen builds, each under its config and as much of its split and folder as tells it from the others.

    :raises InputError: If a config is in no corpus, or there is no build.
    """
    known = [build.config for corpus in corpora for build in corpus.builds]
    for config in set(configs) - set(known):
        raise InputError(f"There is no build {config!r}. {suggest(config, dict.fromkeys(known))}")
    chosen = [(corpus, build) for corpus in corpora for build in corpus.builds if build.config in (configs or known)]
    if not chosen:
        raise InputError("There is no build to report on.")
    names = {}
    for corpus, build in chosen:
        twins = [(place, other) for place, other in chosen if other.config == build.config]
        places = {place.path.resolve() for place, other in twins if other.split == build.split}
        notes = [build.split] if len({other.split for _, other in twins}) > 1 else []
        if len(places) > 1:
            distinct = len({place.name for place in places}) == len(places)
            notes.append(corpus.path.resolve().name if distinct else str(corpus.path))
        names[f"{build.config} ({', '.join(notes)})" if notes else build.config] = (corpus, build)
    return names


def study(name: str, corpus: Corpus, build: Build, human: HumanEdits | None) -> Study:
    """Measure a build. No model runs, except spaCy's tagger."""
    tally, store = Tally(verified=build.recipe["verifier"]["enabled"], human=human), ChainStore()
    swaps: dict[Direction, Counter[tuple[str, str]]] = defaultdict(Counter)
    flipped, searches = {}, 0
    sample: list[tuple[str, list[Edit]]] = []
    with progress(f"Reading {name}", build.rows, "row") as advance:
        for chain in corpus.chains(build):
            edits = [word_edits(row) for row in chain[1:] if row["text"] is not None]
            tally.add(chain)
            store.add(chain, edits)
            # Later edits often undo earlier ones, which says little about the predictor.
            for pair in set(replacements(chain[0]["text"], edits[0])) if edits else ():
                if max(map(len, pair)) <= _LONGEST_PHRASE:
                    swaps[chain[0]["predicted_label"], chain[1]["predicted_label"]][pair] += 1
            flipped[chain[0]["chain_id"]] = len(edits)
            searches += len({row["parent_text"] for row in chain[1:]})
            if edits and len(sample) < TAGGED_EDITS:
                sample.append((chain[0]["text"], edits[0]))
            advance(len(chain))
    return Study(name, build, tally.scores(name), tally.values, swaps, flipped, _tags(sample), searches, store)


def _tags(sample: Sequence[tuple[str, list[Edit]]]) -> dict[str, tuple[float, float]]:
    present: Counter[str] = Counter()
    changed: Counter[str] = Counter()
    docs = parser.parser().pipe((text for text, _ in sample), disable=["parser", "ner", "lemmatizer"], batch_size=16)
    for doc, (_, edits) in zip(docs, sample, strict=True):
        for token in (token for token in doc if not token.is_space):
            present[token.pos_] += 1
            changed[token.pos_] += any(edit.start <= token.idx < edit.end for edit in edits)
    return {tag: (count / len(sample), changed[tag] / len(sample)) for tag, count in present.items()}
