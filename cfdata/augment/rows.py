"""The labelled rows of an augmentation experiment: training rows from a corpus, and test rows from files."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from cfdata.corpus import Build, Corpus
from cfdata.corpus.training import TrainingRows
from cfdata.errors import InputError, suggest
from cfdata.recipe.schema import SourceSettings
from cfdata.sources import Source
from cfdata.sources.hub import table_of
from cfdata.terminal import say
from cfdata.text.limits import text_fault

Labelled = tuple[str, int]


class Training(NamedTuple):
    """A label is a place in `classes`."""

    builds: list[Build]
    classes: list[str]
    originals: list[Labelled]
    edits: list[Labelled]


@dataclass(frozen=True)
class HeldOut:
    """Labelled rows in a file or folder that `cfdata build` can read, or in a `Dataset`."""

    data: Any
    name: str | None = None
    text_column: str | None = None
    label_column: str | None = None

    @classmethod
    def of(cls, given: Any) -> "HeldOut":
        """From a `HeldOut`, a `Dataset`, a path, or `[NAME=]FILE[:TEXT_COLUMN[:LABEL_COLUMN]]`."""
        if not isinstance(given, str) or Path(given).expanduser().exists():
            return given if isinstance(given, HeldOut) else cls(given)
        match = re.fullmatch(r"(?:([^=/\\]+)=)?((?:[A-Za-z]:[/\\])?[^:]+)(?::([^:]*))?(?::([^:]*))?", given)
        return cls(match[2], match[1], match[3] or None, match[4] or None) if match else cls(given)

    def read(self, classes: Sequence[str], *, strip_breaks: bool, split: str = "test") -> list[Labelled]:
        """The rows that have a text and a label. Numbers as labels count `classes` from 0.

        :raises InputError: If there are none, or a label is none of `classes`.
        """
        path = str(self.data) if isinstance(self.data, str | Path) else None
        settings = SourceSettings(
            name="test",
            data=path,
            split=split,
            text_column=self.text_column,
            label_column=self.label_column,
            labels=list(classes),
            strip_breaks=strip_breaks,
        )
        source, where = Source(settings, None if path else {split: table_of(self.data)}), path or "The Dataset"
        if path and not Path(path).expanduser().exists():
            raise InputError(f"There is no file or folder {path}.")
        rows = labelled_rows(source)
        if not rows:
            raise InputError(f"{where} has no labelled rows. Name its columns, as in FILE:TEXT_COLUMN:LABEL_COLUMN.")
        if missing := source.count(None) - len(rows):
            say(f"{where}: {missing:,} rows without a text or a label are left out.")
        return rows


def labelled_rows(source: Source) -> list[Labelled]:
    """A split's rows that have a text and a label, in their order."""
    rows = sorted(source.sample(None, 0))
    return [(str(row.text), row.label) for row in rows if row.label is not None and not text_fault(row.text)]


def distinct_names(tests: Sequence[HeldOut]) -> list[str]:
    """Each test set's own name, else its file's, with the folder where two would be alike."""
    paths = [Path(test.data).expanduser().resolve() if isinstance(test.data, str | Path) else None for test in tests]
    short = [
        ":".join(filter(None, [p.stem if p else "test", t.text_column])) for t, p in zip(tests, paths, strict=True)
    ]
    names: list[str] = []
    for test, path, name in zip(tests, paths, short, strict=True):
        if short.count(name) > 1 and path and path.parent != Path.home():
            name = f"{path.parent.name}/{name}"
        name = test.name or name
        names.append(f"{name} ({len(names) + 1})" if name in names else name)
    return names


def training_rows(
    corpus: Corpus,
    *,
    source: str | None = None,
    split: str | None = None,
    editors: Collection[str] = (),
    steps: Collection[int] = (),
) -> Training:
    """The originals and the verified edits of one split of one source, as its training config holds them.

    :param editors: Editors, or builds' configs, to take edits from. Default: all.
    :param steps: Default: all.
    :raises InputError: If a name is wrong or one is needed, or if no edit is left.
    """
    source = _one("source", source, [build.source for build in corpus.select()], None)
    builds = [build for build in corpus.builds if build.source == source]
    split = _one("split", split, [build.split for build in builds], "train")
    builds = [build for build in builds if build.split == split]
    known = list(dict.fromkeys(name for build in builds for name in (build.editor, build.config)))
    for name in set(editors) - set(known):
        raise InputError(f"{corpus.path} has no edits by {name!r}. {suggest(name, known)}")
    builds = [build for build in builds if not editors or {build.editor, build.config} & set(editors)]
    picker = TrainingRows(corpus, builds)
    rows = [row for table in picker.take(split) for row in table.select(["text", "label", "step"]).to_pylist()]
    originals = [(row["text"], row["label"]) for row in rows if not row["step"]]
    edits = [(row["text"], row["label"]) for row in rows if row["step"] and (not steps or row["step"] in steps)]
    if not edits:
        raise InputError(f"{corpus.path} has no verified edits{' at those steps' if steps else ''} to train on.")
    if len({label for _, label in originals}) < 2:
        raise InputError(f"The labelled originals of {corpus.path} are of fewer than two classes.")
    return Training(builds, picker.labels, originals, edits)


def text_key(text: str) -> str:
    """The same for texts that differ only in letter case, spacing or line-break tags."""
    return "".join(re.sub(r"<br\s*/?>", "", text.casefold()).split())


def without(rows: Iterable[Labelled], others: Iterable[Labelled]) -> list[Labelled]:
    """The rows whose text is not among `others`."""
    known = {text_key(text) for text, _ in others}
    return [row for row in rows if text_key(row[0]) not in known]


def _one(kind: str, given: str | None, names: list[str], usual: str | None) -> str:
    choices = list(dict.fromkeys(names))
    chosen = given or (choices[0] if len(choices) == 1 else usual)
    if chosen not in choices:
        raise InputError(f"Name the {kind} to train on with --{kind}. {suggest(given or '', choices)}")
    return str(chosen)
