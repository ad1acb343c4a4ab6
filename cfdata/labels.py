"""Matching a model's classes to a data set's."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from cfdata.errors import InputError
from cfdata.terminal import say

_MIN_AGREEMENT = 0.6


class Labels(NamedTuple):
    """The classes of a build: the source's, in their order, then any that only the model has.

    :param columns: For each, its column in the model's output.
    """

    names: list[str]
    columns: list[int]


def is_anonymous(names: Sequence[str]) -> bool:
    """Whether the names say nothing, like `0` or `LABEL_1`."""
    return all(re.fullmatch(r"(label_?)?-?\d+", name, re.IGNORECASE) for name in names)


def match_name(name: str, names: Sequence[str]) -> int | None:
    """Where `name` stands in `names`, in any letter case; else the one name that it starts or that starts it."""
    wanted, folded = name.casefold(), [other.casefold() for other in names]
    if wanted in folded:
        return folded.index(wanted)
    near = [
        index
        for index, other in enumerate(folded)
        if min(len(wanted), len(other)) >= 3 and (other.startswith(wanted) or wanted.startswith(other))
    ]
    return near[0] if len(near) == 1 and not is_anonymous([name]) else None


def align(classes: Sequence[str], outputs: Sequence[str], agreement: Callable[[], np.ndarray], role: str) -> Labels:
    """Match `classes` to a model's `outputs` by name, else by how the model labels the data.

    :param agreement: Counts of rows by class and predicted output. Called only if names don't settle it.
    :param role: The model's section of the recipe, for messages.
    :raises InputError: If neither settles it.
    """
    columns = [match_name(name, outputs) for name in classes]
    by_name = [column for column in columns if column is not None]
    plain = [name.lower() if name.isupper() else name for name in outputs]
    if len(set(by_name)) < len(classes):
        by_name = _infer(classes, outputs, agreement, role)
        if is_anonymous(classes) and not is_anonymous(outputs):
            classes = [plain[column] for column in by_name]
    others = [column for column in range(len(outputs)) if column not in by_name]
    return Labels([*classes, *(plain[column] for column in others)], by_name + others)


def _infer(classes: Sequence[str], outputs: Sequence[str], agreement: Callable[[], np.ndarray], role: str) -> list[int]:
    from scipy.optimize import linear_sum_assignment

    if len(classes) <= len(outputs):
        counts = agreement()
        rows, columns = linear_sum_assignment(counts, maximize=True)
        hits, total, chance = counts[rows, columns].sum(), counts.sum(), 1 / len(outputs)
        # A few rows can confirm the order as it stands; a change of order must beat chance by two deviations.
        in_order = is_anonymous(outputs) and list(columns) == list(range(len(outputs)))
        clear = hits - total * chance > 2 * np.sqrt(total * chance * (1 - chance))
        if total and (in_order or clear) and hits / total >= (_MIN_AGREEMENT if len(outputs) == 2 else 1.5 * chance):
            pairs = ", ".join(f"{name} = {outputs[column]}" for name, column in zip(classes, columns, strict=True))
            say(f"Matched the data's labels to the {role}'s by agreement on {hits} of {total} rows: {pairs}.")
            return [int(column) for column in columns]
    raise InputError(
        f"The data's labels ({', '.join(classes[:20])}) can't be matched to the {role}'s ({', '.join(outputs[:20])}). "
        f"Set {role}.labels to the data's name for each of the {role}'s outputs, in order."
    )
