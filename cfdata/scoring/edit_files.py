"""Anyone's edits, read from a table of pairs or chains into rows like those of a corpus."""

import ast
import io
import json
import re
import tokenize
from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import pyarrow as pa

from cfdata.cache import Row
from cfdata.errors import InputError
from cfdata.sources.columns import find_column, require_column, strings_of
from cfdata.sources.files import read_table
from cfdata.sources.names import TEXT_NAMES, plain_name
from cfdata.text.limits import text_fault
from cfdata.text.words import distance

_ORIGINALS = {"original", "originals", "original_text", "orig", "orig_text", "parent_text", "reference", "references"}
_EDITS = {"edited", "edited_text", "edit", "counterfactual", "counterfactuals", "counterfactual_text", "cf"}
_EDITS |= {"gen_text", "perturbed_text", "edited_input", "predictions"}
_CHAINS = {"chain", "chains", "texts"}
_NUMBERED = re.compile(r"(?:step|edit|edited|text|x)_?(\d+)")
# What CEval writes in place of an edit that failed.
_FAILURE_MARK = "-1"

Texts = list[str | None]


def read_edits(
    path: Path, *, original: str | None = None, edited: Sequence[str] = (), chain: str | None = None
) -> list[list[Row]]:
    """The chains in a file. A blank edit has the status `failed`, as has the step after a chain that ends early.

    :param original: The column of originals.
    :param edited: The column of edits, or one for each step.
    :param chain: The column that holds a list of texts, original first unless `original` is given.
    :raises InputError: If the file can't be read, or it is unclear which columns are meant.
    """
    expected = {*_ORIGINALS, *_EDITS, *_CHAINS, "step", *filter(None, [original, chain, *edited])}
    table = read_table(path, expected)
    chains = _chains(table, original, edited, chain)
    steps = max(map(len, chains.values()), default=0) - 1
    if steps < 1:
        raise InputError(f"{path} holds no edits.")
    return [_rows(name, [*texts, None][: steps + 1]) for name, texts in chains.items()]


def _chains(table: pa.Table, original: str | None, edited: Sequence[str], chain: str | None) -> dict[str, Texts]:
    if chain and edited:
        raise InputError("Give --chain-column or --edited-column, not both.")
    original = original and require_column(table, original, "--original-column")
    edits = [require_column(table, name, "--edited-column") for name in edited]
    if not (chain or edits or original):
        if (names := _named(table, {"chain_id"}) or _named(table, {"id", "chain"})) and find_column(table, "step"):
            return _long(table, names[0])
        chain = next(iter(_named(table, _CHAINS)), None)
    if chain:
        lists = _lists(table, require_column(table, chain, "--chain-column"))
        heads = [[text] for text in strings_of(table, original).to_pylist()] if original else [[]] * len(lists)
        return {str(number): head + rest for number, (head, rest) in enumerate(zip(heads, lists, strict=True))}
    columns = (strings_of(table, name).to_pylist() for name in _wide(table, original, edits))
    return {str(number): list(texts) for number, texts in enumerate(zip(*columns, strict=True))}


def _named(table: pa.Table, names: Collection[str]) -> list[str]:
    return [name for name in table.column_names if plain_name(name) in names]


def _wide(table: pa.Table, original: str | None, edits: list[str]) -> list[str]:
    """The columns of a table that has one for each step."""
    originals = [original] if original else _named(table, _ORIGINALS)
    generic = [name for name in _named(table, TEXT_NAMES) if name not in [*originals, *edits]]
    numbered = {int(match[1]): name for name in table.column_names if (match := _NUMBERED.fullmatch(plain_name(name)))}
    if not edits and numbered:
        originals = originals or ([numbered[0]] if 0 in numbered else generic)
        edits = [numbered[step] for step in sorted(numbered) if step and numbered[step] not in originals]
    elif not edits:
        found = _named(table, _EDITS) or (generic if originals else [])
        edits = found if len(found) == 1 else []
    originals = originals or generic
    if len(originals) != 1 or not edits or originals[0] in edits:
        raise InputError(
            "Name the columns with --original-column and --edited-column, or a column of lists with --chain-column. "
            f"The columns are: {', '.join(table.column_names)}."
        )
    return [*originals, *edits]


def _long(table: pa.Table, id_column: str) -> dict[str, Texts]:
    """The chains of a table that has a row for each step."""
    names = [id_column, require_column(table, "step", "a header"), require_column(table, "text", "a header")]
    chains: dict[str, dict[int, str | None]] = defaultdict(dict)
    for name, step, text in zip(*(strings_of(table, column).to_pylist() for column in names), strict=True):
        if name is None or not (number := re.fullmatch(r"\s*(\d+)(\.0*)?\s*", step or "")):
            raise InputError(f"Each row needs a chain and a whole step, and one has {name!r} and {step!r}.")
        if int(number[1]) in chains[name]:
            raise InputError(f"Chain {name!r} has step {step} twice.")
        chains[name][int(number[1])] = text
    for name, steps in chains.items():
        if max(steps) != len(steps) - 1:
            raise InputError(
                f"Chain {name!r} lacks step {min(set(range(len(steps))) - set(steps))}; 0 is the original."
            )
    return {name: [steps[step] for step in range(len(steps))] for name, steps in chains.items()}


def _lists(table: pa.Table, column: str) -> list[Texts]:
    lists = [_parse_list(cell) if isinstance(cell, str) else cell or [] for cell in table[column].to_pylist()]
    for number, texts in enumerate(lists, 1):
        if not isinstance(texts, list) or not all(isinstance(text, str | None) for text in texts):
            raise InputError(f'Row {number} of the column {column!r} is not a list of texts, like ["first", "second"].')
    return lists


def _parse_list(cell: str) -> Any:
    """A list as JSON, Python or NumPy writes it into a CSV cell. NumPy writes no commas."""
    with suppress(ValueError, RecursionError):
        return json.loads(cell.strip() or "[]")
    with suppress(ValueError, SyntaxError, tokenize.TokenError):
        tokens = [token.string for token in tokenize.generate_tokens(io.StringIO(cell.strip()).readline)]
        first, *items, last = (token for token in tokens if token.strip(", \r\n"))
        if (first, last) == ("[", "]"):
            return [None if item == "nan" else ast.literal_eval(item) for item in items]
    return cell


def _rows(name: str, texts: Texts) -> list[Row]:
    rows: list[Row] = []
    parent = None
    for step, text in enumerate(texts):
        row: Row = {"chain_id": name, "step": step, "text": None, "parent_text": parent, "distance": None}
        rows.append(row)
        fault = text_fault(text)
        if step and (fault == "empty" or str(text).strip() == _FAILURE_MARK):
            fault = "failed"
        if fault or text is None:
            row["status"] = fault
            break
        row |= {"text": text, "status": "edited" if step else "original"}
        if parent is not None:
            row |= {"distance": distance(parent, text), "edits": [{"start": 0, "end": len(parent), "after": text}]}
        parent = text
    return rows
