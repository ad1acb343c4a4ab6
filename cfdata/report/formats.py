"""A table as CSV, Markdown and LaTeX. In each, a cell's text stays text."""

from cfdata.cards.escape import as_text
from cfdata.report.tables import Table
from cfdata.scoring.intervals import Estimate
from cfdata.scoring.rowfiles import as_csv

_LATEX = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
    "–": "--",
    "→": r"$\rightarrow$",
}


def table_files(table: Table) -> dict[str, bytes]:
    """The content of the table's file in each format, by suffix."""
    return {"csv": _csv(table).encode("utf-8-sig"), "md": _markdown(table).encode(), "tex": _latex(table).encode()}


def _csv(table: Table) -> str:
    """Unrounded, with the ends of each interval in columns of their own."""
    ranged = [any(isinstance(row[place], Estimate) for row in table.rows) for place in range(len(table.columns))]
    header: list[object] = []
    for (name, _), has_interval in zip(table.columns, ranged, strict=True):
        plain = name.replace("@", "step ") if name.startswith("@") else name
        header += [plain, f"{plain} low", f"{plain} high"] if has_interval else [plain]
    rows = [header]
    for row in table.rows:
        rows.append([])
        for cell, has_interval in zip(row, ranged, strict=True):
            rows[-1] += (
                [cell.value, cell.low, cell.high] if isinstance(cell, Estimate) else [cell] * (1 + 2 * has_interval)
            )
    return as_csv(rows)


def _markdown(table: Table) -> str:
    rows = [
        [as_text(name).replace("&#64;", "@") for name, _ in table.columns],
        ["---:" if numeric else "---" for numeric in table.numeric],
        *([as_text(value) + (interval and f" ({interval})") for value, interval in row] for row in table.printed()),
    ]
    return "\n".join([f"**{table.title}.** {table.caption}", "", *(f"| {' | '.join(row)} |" for row in rows), ""])


def _latex(table: Table) -> str:
    def escape(text: str) -> str:
        return "".join(_LATEX.get(character, character) for character in " ".join(text.split()))

    def line(cells: list[str]) -> str:
        return f"{' & '.join(cells)} \\\\"

    body = []
    for row in table.printed():
        body.append(line([escape(value) for value, _ in row]))
        if any(interval for _, interval in row):
            body.append(line([interval and rf"{{\scriptsize {escape(interval)}}}" for _, interval in row]))
    lines = [
        r"% Needs \usepackage{booktabs} and \usepackage{adjustbox}.",
        r"\begin{table*}",
        r"\centering",
        r"\begin{adjustbox}{max width=\textwidth}",
        rf"\begin{{tabular}}{{{''.join('r' if numeric else 'l' for numeric in table.numeric)}}}",
        r"\toprule",
        line([escape(name) for name, _ in table.columns]),
        r"\midrule",
        *body,
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{adjustbox}",
        rf"\caption{{{escape(table.title)}. {escape(table.caption)}}}",
        r"\end{table*}",
    ]
    return "\n".join([*lines, ""])
