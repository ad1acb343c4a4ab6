"""How much a corpus's edits help a linear classifier, beside crowd workers' edits of the same IMDb reviews.

cfdata build imdb --data DATA/imdb --limit all --steps 3 --out corpus
python -m benchmarks.augmentation corpus --data DATA

With `--limit`, all rows of the table are for those reviews, so give each build of the corpus the same limit.
"""

import argparse
from pathlib import Path
from typing import Any

from benchmarks.editor_runs import DATA
from cfdata.augment.compare import compare
from cfdata.augment.learners import LINEAR, learner_for
from cfdata.augment.rows import HeldOut, Labelled, Training, text_key, training_rows, without
from cfdata.cli.views import print_table
from cfdata.corpus import Corpus
from cfdata.errors import InputError

_CLASSES = ["negative", "positive"]
_PAIRS = "imdb-pairs/train.jsonl"
_TESTS = {
    "IMDb test": ("imdb/test.jsonl", "text", "label"),
    "crowd-edited test": ("imdb-pairs/test.jsonl", "edited", "edited_label"),
    "contrast set": ("imdb-contrast/test.jsonl", "text", "label"),
    "Amazon": ("short-reviews/amazon_cells_labelled.txt", "1", "2"),
    "Yelp": ("short-reviews/yelp_labelled.txt", "1", "2"),
}
# For choosing between editors without looking at a test set.
_VALIDATION = {
    "IMDb validation": ("imdb/validation.jsonl", "text", "label"),
    "crowd-edited validation": ("imdb-pairs/validation.jsonl", "edited", "edited_label"),
}


def measure(
    corpus: Path | None = None, *, data: Path = DATA, validation: bool = False, strip_breaks: bool = True
) -> list[dict[str, Any]]:
    """Accuracy in percent: of the originals, with the human edits, and with each build's edits up to each step."""

    def read(file: str, text: str, label: str) -> list[Labelled]:
        return HeldOut(data / file, None, text, label).read(_CLASSES, strip_breaks=strip_breaks)

    tests = {name: read(*columns) for name, columns in (_VALIDATION if validation else _TESTS).items()}
    originals = read("imdb/train.jsonl", "text", "label")
    known = {text_key(text) for text, _ in originals}
    sets = _training_sets(Corpus.open(corpus)) if corpus else {}
    for name, rows in sets.items():
        if rows.classes != _CLASSES or without(rows.originals, originals):
            raise InputError(f"{name} was not built with `cfdata build imdb` on the training reviews.")
        known &= {text_key(text) for text, _ in rows.originals}
    chosen = [row for row in originals if text_key(row[0]) in known]
    pairs = zip(read(_PAIRS, "text", "label"), read(_PAIRS, "edited", "edited_label"), strict=True)
    human = [edit for (text, _), edit in pairs if chosen == originals or text_key(text) in known]
    edits = {"originals": [], "+ human edits": human}
    edits |= {f"+ {name}": rows.edits for name, rows in sets.items()}
    arms = compare({name: [chosen + rows] for name, rows in edits.items()}, tests, learner_for(LINEAR, _CLASSES))
    return [
        {"trained on": arm.name, "rows": arm.rows, **{name: round(s.value, 1) for name, s in arm.accuracy.items()}}
        for arm in arms
    ]


def _training_sets(corpus: Corpus) -> dict[str, Training]:
    found = {}
    for build in corpus.select(split="train"):
        steps = build.figures.steps if build.figures else []
        for last in [step.step for step in steps if step.labelled]:
            name = f"{build.config}, {f'steps 1 to {last}' if last > 1 else 'step 1'}"
            found[name] = training_rows(corpus, source=build.source, editors=[build.config], steps=range(1, last + 1))
    return found


def main() -> None:
    """Print the table."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", nargs="?", type=Path)
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--validation", action="store_true", help="test on the validation reviews")
    parser.add_argument("--keep-breaks", action="store_true", help="leave <br /> tags in the files' texts")
    given = parser.parse_args()
    rows = measure(given.corpus, data=given.data, validation=given.validation, strip_breaks=not given.keep_breaks)
    cells = ([f"{value:.1f}" if isinstance(value, float) else value for value in row.values()] for row in rows)
    print_table("Accuracy, %", list(rows[0]), cells)


if __name__ == "__main__":
    main()
