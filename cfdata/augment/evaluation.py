"""Does this corpus help my model?"""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from cfdata.augment.compare import compare
from cfdata.augment.learners import LINEAR, learner_for
from cfdata.augment.rows import HeldOut, Labelled, Training, distinct_names, labelled_rows, training_rows, without
from cfdata.corpus import Corpus
from cfdata.corpus.records import Evaluation
from cfdata.corpus.writer import updating
from cfdata.errors import CfdataError, InputError
from cfdata.recipe.schema import SourceSettings
from cfdata.sources import Source
from cfdata.sources.sample import stratified_order
from cfdata.terminal import say


def augment_eval(
    corpus: str | Path,
    tests: Any,
    *,
    source: str | None = None,
    split: str | None = None,
    editors: Collection[str] = (),
    steps: Collection[int] = (),
    model: str = LINEAR,
    seeds: int = 3,
    spare: Any = None,
    drop_overlap: bool = False,
    device: str = "auto",
    save: bool = False,
) -> Evaluation:
    """Train a classifier on a corpus's originals with and without its verified edits, and test both.

    :param tests: One test set or a list; see `HeldOut.of`. For `source` to `steps`, see `training_rows`.
    :param model: `linear`, or a transformer's Hub id or folder.
    :param spare: Further labelled rows for the control. Default: the source's rows that the corpus left out.
    :param drop_overlap: Leave out test rows that occur in training, which are otherwise refused.
    :param save: Put the result into the corpus's card.
    :raises InputError: If a file can't be read, there are no edits to train on, or a test row occurs in training.
    """
    given = [HeldOut.of(test) for test in (tests if isinstance(tests, list | tuple) else [tests])]
    if not given or seeds < 1:
        raise InputError("Give one or more test files with --test, and one or more seeds.")
    opened, editors = Corpus.open(Path(corpus).expanduser()), [editors] if isinstance(editors, str) else editors
    training = training_rows(opened, source=source, split=split, editors=editors, steps=steps)
    held_out = read_tests(given, training, drop_overlap=drop_overlap)
    both = [*training.originals, *training.edits]
    arms = {"originals": [training.originals] * seeds, "originals + edits": [both] * seeds}
    pool = without(_spare_rows(training, spare), [*both, *(row for rows in held_out.values() for row in rows)])
    if len(pool) >= len(training.edits):
        draws = (stratified_order(np.array([label for _, label in pool]), seed) for seed in range(seeds))
        arms["control: more originals"] = [
            [*training.originals, *(pool[index] for index in draw[: len(training.edits)])] for draw in draws
        ]
    else:
        say(f"No control: it takes {len(training.edits):,} spare originals, and there are {len(pool):,}. See --spare.")
    learner = learner_for(model, training.classes, device)
    at_steps = f" at step {', '.join(map(str, sorted(set(steps))))}" if steps else ""
    result = Evaluation(
        source=f"{training.builds[0].source} ({training.builds[0].split})",
        edits=f"the verified edits of {', '.join(build.config for build in training.builds)}{at_steps}",
        model=learner.name,
        seeds=seeds,
        files=[build.file for build in training.builds],
        tests={name: len(rows) for name, rows in held_out.items()},
        arms=compare(arms, held_out, learner),
    )
    if save:
        with updating(opened.path) as update:
            update.manifest.evaluations = [*(e for e in update.manifest.evaluations if e.key != result.key), result]
            update.manifest.release = None
    return result


def read_tests(
    tests: Sequence[HeldOut], training: Training, *, drop_overlap: bool = False
) -> dict[str, list[Labelled]]:
    """Each test set's rows by its name, cleaned as the corpus's source was.

    :raises InputError: If some occur in training and `drop_overlap` is not set, or all do.
    """
    found = {}
    for name, test in zip(distinct_names(tests), tests, strict=True):
        rows = test.read(training.classes, strip_breaks=_source(training).strip_breaks)
        found[name] = without(rows, [*training.originals, *training.edits])
        if overlap := len(rows) - len(found[name]):
            message = f"{overlap:,} of the {len(rows):,} rows of the test set {name!r} occur in training"
            if not (drop_overlap and found[name]):
                raise InputError(f"{message}, which would inflate the accuracy. Use other rows, or --drop-overlap.")
            say(f"{message} and are left out.")
    return found


def _spare_rows(training: Training, spare: Any) -> list[Labelled]:
    settings = _source(training)
    if spare is not None:
        return HeldOut.of(spare).read(training.classes, strip_breaks=settings.strip_breaks, split="train")
    if any(build.recipe["limit"] is None for build in training.builds) or not (settings.hub or settings.data):
        return []
    try:
        return labelled_rows(Source(settings.model_copy(update={"labels": training.classes})))
    except CfdataError as error:
        say(f"The source's other rows can't be read: {error}")
        return []


def _source(training: Training) -> SourceSettings:
    return SourceSettings.model_validate(training.builds[0].recipe["source"])
