"""Diffs and tables for the terminal."""

import json
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from cfdata.cache import Row
from cfdata.corpus import Build, Corpus
from cfdata.terminal import printable
from cfdata.text.spans import Edit

_SAMPLES = 4
_CONTEXT = 60


def console() -> Console:
    """A console on stdout that takes no string for markup."""
    return Console(markup=False, highlight=False, emoji=False)


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print cells as text, floats with two decimals and None as a dash."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for index, name in enumerate(header):
        table.add_column(printable(name), justify="right" if index else "left", overflow="fold")
    for row in rows:
        table.add_row(*(printable("-" if v is None else f"{v:.2f}" if isinstance(v, float) else str(v)) for v in row))
    console().print(Text(printable(title), "bold"), table, sep="\n")


def print_diff(text: str, edits: Iterable[Edit], *, whole: bool = True) -> None:
    """Print edits in colour, or as `[-old-]{+new+}` where there is none. Unless `whole`, long gaps are cut."""
    out, line, position = console(), Text("  "), 0
    marks = ("{}", "{} ", "{}") if out.color_system and not out.no_color else ("[-{}-]", "[-{}-]", "{{+{}+}}")
    for start, end, after in [*edits, Edit(len(text), len(text), "")]:
        gap = text[position:start]
        line.append(printable(gap if whole or len(gap) < 3 * _CONTEXT else f"{gap[:_CONTEXT]} ... {gap[-_CONTEXT:]}"))
        if end > start:
            line.append(marks[bool(after)].format(printable(text[start:end])), "red strike")
        if after:
            line.append(marks[2].format(printable(after)), "bold green")
        position = end
    out.print(line, soft_wrap=True)


def verdict(probabilities: Mapping[str, float]) -> str:
    """The most probable label with its probability."""
    label = max(probabilities, key=probabilities.__getitem__)
    return f"{label} {probabilities[label]:.2f}"


def print_chain(chain: Sequence[Row], *, whole: bool = True) -> None:
    """Print each step of a chain as a diff against the one before."""
    for previous, row in zip([None, *chain], chain, strict=False):
        if previous is None and row["text"] is not None:
            continue
        head = f"{row['chain_id']}, step {row['step']}: "
        if previous and row["status"] == "flipped":
            head += (
                f"{verdict(previous['probabilities'])} -> {verdict(row['probabilities'])}, distance {row['distance']}"
            )
            head += f", label: {row['label'] or 'none'}"
        else:
            head += row["status"]
        console().print(Text(printable(head), "bold"), soft_wrap=True)
        if previous and (row["edits"] or row["step"] == 1):
            edits = (Edit(edit["start"], edit["end"], edit["after"]) for edit in row["edits"])
            print_diff(row["parent_text"], edits, whole=whole)
    console().print()


def print_samples(corpus: Corpus, build: Build) -> None:
    """Print the first edit of the first few chains that have one."""
    flipped = (chain for chain in corpus.chains(build) if chain[1:] and chain[1]["status"] == "flipped")
    for chain in islice(flipped, _SAMPLES):
        print_chain(chain[:2], whole=False)


def print_summary(build: Build) -> None:
    """Print the metrics by step, and why chains ended."""
    if not (summary := build.figures):
        return
    rows = (
        [step.step, step.attempted, f"{step.flip_rate:.0%}", step.minimality, step.inconsistency, step.labelled]
        for step in summary.steps
    )
    title = f"{build.config} ({build.split}): {summary.inputs:,} inputs"
    print_table(title, ["n", "chains", "flip rate@n", "min@n", "inc@n", "verified"], rows)
    if ends := [
        f"{count} {status}" for status, count in summary.statuses.items() if status not in ("original", "flipped")
    ]:
        console().print(printable(f"Chains that ended early: {', '.join(ends)}."))
    console().print()


def print_loading(corpus: Corpus, build: Build) -> None:
    """Print the Python lines that open what was built."""
    lines = {build.config: "every step of this build"}
    if any(part.config == build.source for part in corpus.manifest.training):
        lines = {build.source: "originals and verified edits, ready to train on", **lines}
    for config, meaning in lines.items():
        name = "" if config == corpus.manifest.parts[0].config else f', "{config}"'
        console().print(printable(f"load_dataset({json.dumps(str(corpus.path))}{name})  # {meaning}"), soft_wrap=True)
