"""The report's tables, for the builds on one source."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from cfdata.corpus.public import public_build
from cfdata.report.study import TAGGED_EDITS, Study
from cfdata.scoring.catalogue import BY_STEP, DIVERSITY, HUMAN, Measure
from cfdata.scoring.flips import over_all
from cfdata.scoring.intervals import ByStep, Estimate

Cell = str | float | Estimate | None

_COUNT = Measure("", "", ",.0f", "")
_MEAN = Measure("", "", ".2f", "")
_TEXT = Measure("", "", "", "")
_SWAPS = 12
_TAGS = 6
_NOT_OF_FAMILY = ("pos", "name", "metrics", "revisions")


@dataclass(frozen=True)
class Table:
    """`columns` gives each heading and how to print its cells. Cells that are strings may be anyone's text."""

    name: str
    title: str
    caption: str
    columns: Sequence[tuple[str, Measure]]
    rows: Sequence[Sequence[Cell]]

    def printed(self) -> list[list[tuple[str, str]]]:
        """Each cell as its value and its interval, which may be empty."""
        return [
            [
                (cell, "") if isinstance(cell, str) else (measure.show(cell), measure.interval(cell))
                for cell, (_, measure) in zip(row, self.columns, strict=True)
            ]
            for row in self.rows
        ]

    @property
    def numeric(self) -> list[bool]:
        """For each column, whether it holds numbers."""
        return [measure is not _TEXT for _, measure in self.columns]


def overview(studies: Sequence[Study]) -> list[Table]:
    """The table of the published protocol, and that of text quality."""
    edits = [("flip_rate", 1), ("verified", 1), ("verified_flip_rate", 1), ("flip_rate", None), ("verified", None)]
    edits += [(key, step) for key in ("minimality", "inconsistency") for step in (1, None)]
    quality = [(key, step) for key in ("base_ppl", "fine_ppl") for step in (0, 1, None)]
    quality += [("similarity", 1), ("normalised_minimality", 1), ("target_probability", 1)]
    diversity = {DIVERSITY[key].short: DIVERSITY[key] for key in DIVERSITY}
    first = _at_steps(studies, edits)
    second = _at_steps(studies, quality)
    return [
        Table(
            "summary",
            "Summary",
            "Means with 95% bootstrap intervals over chains. flip@n: flips at step n over the chains still alive. "
            "verified@n: edits labelled by a second model. verified flip: edits verified as the target class, "
            "over all inputs. min@n and inc@n: word distance and its growth, pooled over steps 1 to n.",
            [("Build", _TEXT), ("inputs", _COUNT), *first[0]],
            [[study.name, study.scores.inputs, *cells] for study, cells in zip(studies, first[1], strict=True)],
        ),
        Table(
            "quality",
            "Text quality and diversity",
            "Step 0 is the original. norm. min: distance over length. p(target): the predictor's probability of the "
            "target class. distinct: the share of distinct words, word pairs and replacements in the first edits.",
            [("Build", _TEXT), *second[0], *diversity.items()],
            [
                [study.name, *cells, *map(study.scores.diversity.get, DIVERSITY)]
                for study, cells in zip(studies, second[1], strict=True)
            ],
        ),
        *_human(studies),
    ]


def details(studies: Sequence[Study]) -> list[Table]:
    """Every measure at every step, and how the builds were made."""
    tables = []
    for key, measure in BY_STEP.items():
        if any(key in study.scores.by_step for study in studies) and not repeats_target_rate(studies, key):
            series = {study.name: study.scores.by_step.get(key, {}) for study in studies}
            tables.append(_by_step(key.replace("_", "-"), measure.title, measure, series))
    if series := {name: rates for family in flips_by_tag(studies) for name, rates in family.items()}:
        meaning = "Flips over all inputs. The row for any tag counts an input if one of the builds above it flipped it."
        tables.append(
            _by_step(
                "flips-by-tag", "Flip rate by part of speech", BY_STEP["flip_rate"]._replace(meaning=meaning), series
            )
        )
    return [*tables, _words_by_tag(studies), _cost(studies), _settings(studies)]


def swaps(study: Study) -> list[Table]:
    """The most frequent replacements in each direction, the busiest first."""
    directions = sorted(study.swaps.items(), key=lambda item: (-item[1].total(), item[0]))
    return [
        Table(
            "replacements",
            f"{source} → {target}",
            "",
            [("before", _TEXT), ("after", _TEXT), ("chains", _COUNT)],
            [[*pair, count] for pair, count in sorted(counts.items(), key=lambda item: (-item[1], item[0]))[:_SWAPS]],
        )
        for (source, target), counts in directions
    ]


def all_swaps(studies: Sequence[Study]) -> Table:
    """`swaps` as one table."""
    return Table(
        "replacements",
        "Most frequent replacements",
        "The number of chains whose first edit makes each, by predicted label before and after.",
        [("Build", _TEXT), ("direction", _TEXT), ("before", _TEXT), ("after", _TEXT), ("chains", _COUNT)],
        [[study.name, table.title, *row] for study in studies for table in swaps(study) for row in table.rows],
    )


def repeats_target_rate(studies: Sequence[Study], key: str) -> bool:
    """Whether `key` is a rate for any class that equals the rate for the target in every build."""
    found = [study.scores.by_step for study in studies]
    return key.startswith("any_") and all(steps.get(key) == steps.get(key.removeprefix("any_")) for steps in found)


def flips_by_tag(studies: Sequence[Study]) -> list[dict[str, ByStep]]:
    """For each set of builds that differ in their part of speech alone: their flip rates, and that of all together."""
    families = defaultdict(list)
    for study in (study for study in studies if study.pos):
        recipe = {key: value for key, value in study.build.recipe.items() if key not in _NOT_OF_FAMILY}
        families[repr(recipe)].append(study)
    found = []
    for family in families.values():
        series = {study.name: study.scores.by_step.get("flip_rate_all", {}) for study in family}
        if len({study.pos for study in family}) > 1:
            longest = [max(study.flipped.get(chain, 0) for study in family) for chain in family[0].flipped]
            steps = range(max(max(rates, default=0) for rates in series.values()))
            name = family[0].name.replace(f"-{family[0].pos.lower().replace('+', '-')}", "", 1)
            series[f"{name}, any tag"] = over_all([[step < edits for step in steps] for edits in longest])
        found.append(series)
    return found


def common_tags(studies: Sequence[Study]) -> list[str]:
    """The parts of speech that the editors change most."""
    changed: dict[str, float] = defaultdict(float)
    for study in studies:
        total = sum(count for _, count in study.tags.values()) or 1
        for tag, (_, count) in study.tags.items():
            changed[tag] += count / total
    return sorted(changed, key=lambda tag: -changed[tag])[:_TAGS]


def seconds_per_edit(study: Study) -> float | None:
    """The editor's time for one search, be it successful or not. A released corpus has no timings."""
    return study.build.edit_seconds / study.searches if study.searches and study.build.edit_seconds else None


def _at_steps(
    studies: Sequence[Study], wanted: Sequence[tuple[str, int | None]]
) -> tuple[list[tuple[str, Measure]], list[list[Cell]]]:
    """Columns and cells for measures at steps. None is the latest step of any build."""
    chosen = {}
    for key, step in wanted:
        if steps := {step for study in studies for step in study.scores.by_step.get(key, {})}:
            chosen[key, max(steps) if step is None else step] = BY_STEP[key]
    columns = [(f"{measure.short}@{step}", measure) for (_, step), measure in chosen.items()]
    return columns, [[study.scores.by_step.get(key, {}).get(step) for key, step in chosen] for study in studies]


def _by_step(name: str, title: str, measure: Measure, series: Mapping[str, Mapping[int, Estimate]]) -> Table:
    steps = sorted({step for estimates in series.values() for step in estimates})
    columns = [("Build", _TEXT), *((f"@{step}", measure) for step in steps)]
    rows = [[build, *map(estimates.get, steps)] for build, estimates in series.items()]
    return Table(name, title, measure.meaning, columns, rows)


def _human(studies: Sequence[Study]) -> Iterator[Table]:
    if matched := [study for study in studies if study.scores.human]:
        yield Table(
            "human",
            "Agreement with human edits",
            "Precision, recall and F1 of the positions that the first edit changed, and of the words that it put in, "
            "against a person's edit of the same text. chance P: the precision of changing words at random.",
            [("Build", _TEXT), ("texts", _COUNT), *((measure.short, measure) for measure in HUMAN.values())],
            [
                [study.name, study.scores.human["position_chance"].count, *map(study.scores.human.get, HUMAN)]
                for study in matched
            ],
        )


def _words_by_tag(studies: Sequence[Study]) -> Table:
    tags = common_tags(studies)
    return Table(
        "words-by-tag",
        "Words present and changed",
        f"Means for a text, by part of speech, over the first edits of up to {TAGGED_EDITS} chains.",
        [("Build", _TEXT), *((f"{tag} {kind}", _MEAN) for tag in tags for kind in ("present", "changed"))],
        [[study.name, *(count for tag in tags for count in study.tags.get(tag, (None, None)))] for study in studies],
    )


def _cost(studies: Sequence[Study]) -> Table:
    ends = sorted({status for study in studies for status in study.scores.statuses} - {"original", "flipped"})
    return Table(
        "run-time",
        "Run time and failures",
        "The editor's time on the machine that built the corpus, without training, and why chains ended early.",
        [("Build", _TEXT), ("seconds", _MEAN), ("seconds an edit", _MEAN), *((status, _COUNT) for status in ends)],
        [
            [
                study.name,
                study.build.edit_seconds or None,
                seconds_per_edit(study),
                *(study.scores.statuses.get(status, 0) for status in ends),
            ]
            for study in studies
        ],
    )


def _settings(studies: Sequence[Study]) -> Table:
    roles = list(dict.fromkeys(role for study in studies for role in study.build.models))

    def model(study: Study, role: str) -> str | None:
        record = public_build(study.build).models.get(role)
        return f"{'trained' if record.origin == 'trained' else record.name} @{record.revision[:7]}" if record else None

    return Table(
        "models",
        "Editors and models",
        "Each model with the start of its revision. A Python function has no entry.",
        [(name, _TEXT) for name in ("Build", "editor", "part of speech", "split", "seed", *roles)],
        [
            [
                *(
                    study.name,
                    study.build.editor,
                    study.pos or "any",
                    study.build.split,
                    str(study.build.recipe["seed"]),
                ),
                *(model(study, role) for role in roles),
            ]
            for study in studies
        ],
    )
