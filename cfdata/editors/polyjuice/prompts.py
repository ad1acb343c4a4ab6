"""The published format: `original <|perturb|> [code] text with [BLANK] [SEP] fill [ANSWER] fill [ANSWER]`."""

import re
from collections.abc import Sequence

from cfdata.text.spans import Edit, apply_edits

Range = tuple[int, int]

BLANK, ANSWER, EMPTY = "[BLANK]", "[ANSWER]", "[EMPTY]"
_MARKER = re.compile(r"\[(?:BLANK|SEP|ANSWER|EMPTY)\]|<\|\w+\|>")
_NO_FILL = re.compile(r"[\[\]\x00-\x1f\ufffd]|<\|")


def prompt(sentence: str, code: str, blanks: Sequence[Range]) -> str:
    """Ask for `blanks` of `sentence` to be filled. An empty range is an insertion before the word that starts there."""
    plain = _MARKER.sub(lambda marker: f"({marker[0][1:-1].lower()})", sentence)
    template = apply_edits(plain, _spaced(plain, blanks, [BLANK] * len(blanks)))
    return f"{plain.strip()} <|perturb|> [{code}] {template.strip()} [SEP]"


def answer(fills: Sequence[str]) -> str:
    """What the model should write after the prompt."""
    return "".join(f" {fill or EMPTY} {ANSWER}" for fill in fills)


def filled(sentence: str, blanks: Sequence[Range], written: str) -> str | None:
    """`sentence` with the fills that the model has `written`; None unless there is a clean one for each blank."""
    answers = [fill.strip() for fill in written.split(ANSWER)[:-1]][: len(blanks)]
    fills = ["" if fill == EMPTY else fill for fill in answers]
    if len(fills) < len(blanks) or any(map(_NO_FILL.search, fills)):
        return None
    return apply_edits(sentence, _spaced(sentence, blanks, fills))


def _spaced(sentence: str, blanks: Sequence[Range], fills: Sequence[str]) -> list[Edit]:
    """An insertion brings a space with it, and a deletion takes one away."""
    edits: list[Edit] = []
    for (start, end), fill in zip(blanks, fills, strict=True):
        if start == end and fill:
            glued = start > 0 and not sentence[start - 1].isspace()
            fill = f" {fill}" if glued and not sentence[start : start + 1].isalnum() else f"{fill} "
        elif start < end and not fill:
            if sentence[start - 1 : start] == " " and (not edits or edits[-1].end < start):
                start -= 1
            elif start == 0 and sentence[end : end + 1] == " ":
                end += 1
        edits.append(Edit(start, end, fill))
    return edits
