"""The thesis grid beside its published figures, and a verdict on each of its findings, as Markdown tables.

    cfdata build thesis --data DATA --limit 10 --steps 2 --out thesis
    python -m benchmarks.thesis thesis

A finding is a difference that should be positive. Each text gives one value, its mean over the builds compared. The
finding holds if the 95% t interval of those values lies above zero, and fails if it lies below.
"""

import argparse
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import stats

from cfdata.cache import Row
from cfdata.corpus import Corpus
from cfdata.scoring.chains import growths
from cfdata.scoring.intervals import Estimate, mean
from cfdata.text.words import words


class Cell(NamedTuple):
    """One experiment."""

    source: str
    editor: str
    pos: str = ""
    beams: int = 0


Chain = list[Row]
Grid = dict[Cell, dict[str, Chain]]
Measure = Callable[[Chain], float | None]

_SOURCES, _TAGS = ("imdb", "newsgroups"), ("ADJ", "NOUN", "VERB")
_EDITORS = ("mice", "mice-random", "polyjuice", "textfooler")
_STRAY_SPACE = re.compile(r"  | [.,!?']")
# flip@1, min@1 and inc@1 in Karavangelis (2023).
_PUBLISHED = {
    Cell("imdb", "mice"): (1.0, 41.78, 0.86),
    Cell("imdb", "mice", beams=120): (1.0, 34.4, 0.57),
    Cell("imdb", "mice-random"): (1.0, 87.31, 2.42),
    Cell("imdb", "polyjuice"): (0.87, 167.86, 6.21),
    Cell("imdb", "textfooler"): (0.62, 33.4, 0.01),
    Cell("imdb", "mice", "ADJ"): (0.44, 12.16, 0.13),
    Cell("imdb", "mice", "NOUN"): (0.40, 24.45, 0.75),
    Cell("imdb", "mice", "VERB"): (0.39, 19.54, 1.0),
    Cell("imdb", "polyjuice", "ADJ"): (0.88, 44.29, 4.7),
    Cell("imdb", "textfooler", "ADJ"): (0.26, 6.33, 0.05),
    Cell("newsgroups", "mice"): (0.89, 11.78, 1.23),
    Cell("newsgroups", "mice-random"): (0.79, 26.48, 2.66),
    Cell("newsgroups", "polyjuice"): (0.73, 38.71, 0.53),
    Cell("newsgroups", "textfooler"): (0.94, 7.03, 0.04),
    Cell("newsgroups", "mice", "ADJ"): (0.27, 3.27, 0.3),
    Cell("newsgroups", "mice", "NOUN"): (0.57, 4.59, 0.5),
}


def read_grid(corpus: Corpus) -> Grid:
    """Each experiment's chains by id, without the rows that have no text."""
    grid = {}
    for build in corpus.builds:
        beams = build.recipe["editor"].get("num_beams") or 0
        chains = ([row for row in chain if row["text"] is not None] for chain in corpus.chains(build))
        cell = Cell(build.source, build.editor, "+".join(build.recipe["pos"]), beams)
        grid[cell] = {chain[0]["chain_id"]: chain for chain in chains if chain}
    return grid


def flips(chain: Chain) -> float:
    """1 if the first step flipped."""
    return float(len(chain) > 1)


def size(chain: Chain) -> float | None:
    """The first edit's distance."""
    return chain[1]["distance"] if flips(chain) else None


def growth(chain: Chain) -> float | None:
    """The chain's mean inconsistency."""
    return float(np.mean(found)) if (found := growths([row["distance"] for row in chain[1:]])) else None


def differences(grid: Grid, measure: Measure, pairs: Iterable[tuple[Cell, Cell]]) -> list[float]:
    """For each text, by how much the first cell of a pair exceeds the second, on average."""
    by_text = defaultdict(list)
    for first, second in (pair for pair in pairs if set(pair) <= grid.keys()):
        for name in sorted(grid[first].keys() & grid[second].keys()):
            high, low = measure(grid[first][name]), measure(grid[second][name])
            if high is not None and low is not None:
                by_text[first.source, name].append(high - low)
    return [float(np.mean(values)) for values in by_text.values()]


def findings(grid: Grid) -> Iterator[tuple[str, str, list[float]]]:
    """Each finding, with what is measured and a value per text."""
    gradient = [(Cell(s, "mice", pos), Cell(s, "mice-random", pos)) for s, pos in product(_SOURCES, ("", *_TAGS))]
    random = [(second, first) for first, second in gradient]
    free = [(Cell(s, editor), Cell(s, editor, pos)) for s, editor, pos in product(_SOURCES, _EDITORS, _TAGS)]
    widest = max(cell.beams for cell in grid)
    beams = [(Cell(s, "mice", beams=1), Cell(s, "mice", beams=widest)) for s in _SOURCES if widest > 1]
    yield "Gradient masks give smaller edits than random ones", "Words saved", differences(grid, size, random)
    yield "Gradient masks flip more", "Flip rate gained", differences(grid, flips, gradient)
    yield "A part-of-speech limit gives smaller edits", "Words saved", differences(grid, size, free)
    yield "It gives more consistent edits", "Inconsistency saved", differences(grid, growth, free)
    yield "It gives fewer flips", "Flip rate lost", differences(grid, flips, free)
    for source, best in zip(_SOURCES, ("ADJ", "NOUN"), strict=True):
        for other in (tag for tag in _TAGS if tag != best):
            pairs = [(Cell(source, editor, best), Cell(source, editor, other)) for editor in _EDITORS]
            yield f"On {source}, {best} matters more than {other}", "Flip rate gained", differences(grid, flips, pairs)
    yield "More beams give smaller edits", f"Words saved by {widest} over 1", differences(grid, size, beams)
    for editor in _EDITORS[:-1]:
        pairs = [(Cell(s, editor, pos), Cell(s, "textfooler", pos)) for s, pos in product(_SOURCES, ("", *_TAGS))]
        yield f"TextFooler is more consistent than {editor}", "Inconsistency saved", differences(grid, growth, pairs)
    ends = [(c[0]["text"], c[-1]["text"]) for s in _SOURCES for c in grid.get(Cell(s, "mice"), {}).values() if flips(c)]
    strays = [(len(_STRAY_SPACE.findall(last)) > len(_STRAY_SPACE.findall(first))) - 0.5 for first, last in ends]
    yield "MiCE gathers stray spaces", "Share of chains that do, less a half", strays
    ends = [(c[0]["text"], c[1]["text"]) for c in grid.get(Cell("imdb", "polyjuice"), {}).values() if flips(c)]
    lost = [0.5 - len(words(edited)) / len(words(first)) for first, edited in ends]
    yield "Polyjuice deletes most of a long text", "Share of a review deleted, less a half", lost


def verdict(values: Sequence[float]) -> tuple[str, str]:
    """The mean with its interval, and `holds`, `fails` or `undecided`."""
    if len(values) < 3:
        return "", "undecided"
    middle, reach = float(np.mean(values)), stats.t.ppf(0.975, len(values) - 1) * stats.sem(values)
    word = "holds" if middle > reach else "fails" if middle < -reach else "undecided"
    return f"{middle:.2f} ± {reach:.2f}", word


def experiments(grid: Grid) -> Iterator[list[object]]:
    """A row per cell. The flip rate's interval is Wilson's, since a bootstrap has no width at 0 and 100%."""
    for cell, chains in grid.items():
        flipped = int(sum(map(flips, chains.values())))
        low, high = stats.binomtest(flipped, len(chains)).proportion_ci(method="wilson")
        first_growth = mean(growth(chain[:3]) for chain in chains.values())
        theirs = _PUBLISHED.get(cell)
        yield [
            cell.source,
            ", ".join(filter(None, [cell.editor, cell.pos, f"beams {cell.beams}" * bool(cell.beams)])),
            f"{flipped / len(chains):.0%} ({100 * low:.0f}–{100 * high:.0f})",
            _shown(mean(map(size, chains.values()))),
            _shown(first_growth),
            f"{theirs[0]:.0%}, {theirs[1]:.1f}, {theirs[2]:.2f}" if theirs else "",
        ]


def _shown(estimate: Estimate | None) -> str:
    if estimate is None or estimate.low is None:
        return f"{estimate.value:.1f}" if estimate else ""
    return f"{estimate.value:.1f} ({estimate.low:.1f}–{estimate.high:.1f})"


def _print(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    lines = [f"| {' | '.join(map(str, row))} |" for row in [header, *rows]]
    print(lines[0], "|---" * len(header) + "|", *lines[1:], "", sep="\n")


def main() -> None:
    """Print both tables."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    grid = read_grid(Corpus.open(parser.parse_args().corpus))
    rows = ([claim, measure, len(values), *verdict(values)] for claim, measure, values in findings(grid))
    _print(["Finding", "Measure", "Texts", "Mean", "Verdict"], rows)
    _print(["Source", "Editor", "flip@1", "min@1", "inc@1", "Published"], experiments(grid))


if __name__ == "__main__":
    main()
