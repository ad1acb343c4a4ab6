"""The control codes, and which one describes an edit."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Literal, get_args

from cfdata.text.spans import Edit

Code = Literal["lexical", "resemantic", "negation", "insert", "delete", "quantifier", "restructure", "shuffle"]
CODES: tuple[Code, ...] = get_args(Code)

_NEGATION = re.compile(r"\b(?:no|not|never|none|nothing|nobody|nowhere|neither|nor|without|cannot)\b|n['’]t\b")
_QUANTITY = re.compile(
    r"\d+|one|two|three|four|five|six|seven|eight|nine|ten|all|some|any|many|much|few|several|each|every|both|only"
    r"|more|most|less|least|fewer"
)
_PHRASE_WORDS = 4


def detect_code(sentence: str, edits: Sequence[Edit]) -> Code:
    """The code for word-level edits of `sentence`, judged by the words that leave and enter."""
    sides = [(sentence[start:end].lower(), after.lower()) for start, end, after in edits]
    if sum(len(_NEGATION.findall(old)) - len(_NEGATION.findall(new)) for old, new in sides):
        return "negation"
    changes = [(re.findall(r"\w+", old), re.findall(r"\w+", new)) for old, new in sides]
    gone, come = ([word for change in changes for word in change[side]] for side in (0, 1))
    if gone and Counter(gone) == Counter(come):
        return "shuffle"
    if gone + come and all(_QUANTITY.fullmatch(word) for word in gone + come):
        return "quantifier"
    if bool(gone) != bool(come):
        return "insert" if come else "delete"
    longest = max((len(side) for change in changes for side in change), default=0)
    return "lexical" if longest <= 1 else "resemantic" if longest <= _PHRASE_WORDS else "restructure"
