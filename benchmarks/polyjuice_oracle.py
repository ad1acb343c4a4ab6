"""Record what polyjuice_nlp makes of some blanks and fills, for the tests of our prompts and parsing.

pip install --no-deps --target SCRATCH polyjuice_nlp==0.1.5
python -m benchmarks.polyjuice_oracle SCRATCH > tests/editors/polyjuice_oracle.json
"""

import json
import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from cfdata.text.parser import parser

# A sentence, a code, blanks as ranges of tokens, and their fills.
_CASES = [
    ("It is great for kids.", "lexical", [(2, 3)], ["awful"]),
    ("It is great for kids.", "negation", [(2, 2)], ["not"]),
    ("It is great for kids.", "delete", [(3, 5)], [""]),
    ("It is great for kids.", "restructure", [(0, 6)], ["Kids find it great."]),
    ("It is great for kids.", "insert", [(0, 0)], ["Maybe"]),
    ("Two dogs chased a cat, twice.", "quantifier", [(0, 1), (6, 7)], ["Three", "once"]),
    ("Two dogs chased a cat, twice.", "shuffle", [(1, 2), (4, 5)], ["cats", "dog"]),
    ("I didn't like the café (sadly).", "resemantic", [(3, 4)], ["want to leave"]),
    ("I didn't like the café (sadly).", "negation", [(1, 3)], ["did"]),
    ("A well-made, very good film", "delete", [(5, 6), (7, 8)], ["", "play"]),
]


def record(scratch: Path) -> list[dict[str, Any]]:
    """Each case with the package's prompt and its reading of the answer."""
    # The package's own __init__ imports what no longer installs, so only its folder is registered.
    sys.modules["polyjuice"] = ModuleType("polyjuice")
    sys.modules["polyjuice"].__path__ = [str(scratch / "polyjuice")]
    helpers = import_module("polyjuice.generations.generator_helpers")
    cases = []
    for sentence, code, tokens, fills in _CASES:
        doc = parser()(sentence)
        [prompt] = helpers.get_prompts(doc, [code], helpers.create_blanked_sents(doc, [tokens]))
        written = "".join(f" {fill or '[EMPTY]'} [ANSWER]" for fill in fills)
        _, parsed = helpers.split_ctrl_code(helpers.remove_blanks((prompt + written).split("<|perturb|>")[-1])[0])
        blanks = [(doc[start].idx, doc[start].idx + len(doc[start:end].text)) for start, end in tokens]
        cases.append(
            {"sentence": sentence, "code": code, "blanks": blanks, "fills": fills, "prompt": prompt, "parsed": parsed}
        )
    return cases


if __name__ == "__main__":
    print("[\n" + ",\n".join(json.dumps(case) for case in record(Path(sys.argv[1]))) + "\n]")
