"""How true, small and fluent a corpus's first edits are, beside published edits of the same reviews.

    cfdata build imdb --data DATA/imdb --split test --limit all --steps 1 --out corpus
    python -m benchmarks.quality corpus --peers 100 --samples 10

Only inputs that the predictor gets right are counted. The judge's and GPT-2's scores are kept in cfdata's cache.
"""

import argparse
import json
import random
import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from benchmarks.editor_runs import DATA, show
from benchmarks.judge import MODEL, Judge
from cfdata.cache import Cache, Row, Stage
from cfdata.corpus import Corpus
from cfdata.models.causal import CausalLM
from cfdata.models.locate import locate
from cfdata.models.runtime import Runtime
from cfdata.scoring.chains import inconsistency
from cfdata.scoring.intervals import mean
from cfdata.text.words import diff, distance, words

PEERS = ("crowd", "expert", "llama2", "crest", "mice")
_LM, _CHUNK = "openai-community/gpt2", 10


class Pair(NamedTuple):
    """An original with its gold label, its edit if there is one, and the label that the corpus gives the edit."""

    text: str
    gold: str
    edited: str | None
    label: str | None = None


class Scores:
    """The judge's log-odds of positive, and GPT-2's perplexity, in fp32."""

    def __init__(self) -> None:
        self.runtime, self.known = Runtime(precision="fp32"), dict[tuple[str, str], float]()

    def judged(self, texts: Sequence[str]) -> list[str]:
        """The judge's label for each text."""
        odds = self._cached(MODEL, texts, lambda chunk: self._judge(chunk))
        return ["positive" if value > 0 else "negative" for value in odds]

    def perplexities(self, texts: Sequence[str]) -> np.ndarray:
        """One per text."""
        return np.array(self._cached(_LM, texts, lambda chunk: self._lm.perplexities(chunk).tolist()))

    @cached_property
    def _judge(self) -> Judge:
        return Judge(self.runtime)

    @cached_property
    def _lm(self) -> CausalLM:
        return CausalLM(locate(_LM).folder(), self.runtime)

    def _cached(self, model: str, texts: Sequence[str], score: Callable[[list[str]], list[float]]) -> list[float]:
        def function(rows: list[Row]) -> list[Row]:
            return [{"score": value} for value in score([row["text"] for row in rows])]

        stage = Stage("quality", model, ("text",), pa.schema({"score": pa.float64()}), function)
        new = [text for text in dict.fromkeys(texts) if (model, text) not in self.known]
        for chunk in (new[start : start + _CHUNK] for start in range(0, len(new), _CHUNK)):
            rows = Cache.at().map(stage, [{"text": text} for text in chunk])
            self.known |= {(model, text): row["score"] for text, row in zip(chunk, rows, strict=True)}
        return [self.known[model, text] for text in texts]


def figures(name: str, pairs: Sequence[Pair], scores: Scores) -> dict[str, Any]:
    """One editor's row. `top ten` is the share of all inserted words that the ten commonest make up."""
    made = [(pair, pair.edited) for pair in pairs if pair.edited]
    edits = [edited for _, edited in made]
    verdicts = scores.judged(edits)
    true = [verdict != pair.gold for (pair, _), verdict in zip(made, verdicts, strict=True)]
    agreed = [verdict == pair.label for (pair, _), verdict in zip(made, verdicts, strict=True) if pair.label]
    changes = (edit.after.lower() for pair, edited in made for edit in diff(pair.text, edited))
    inserted = Counter(word for change in changes for word in words(change) if word.isalpha())
    ratios = scores.perplexities(edits) / scores.perplexities([pair.text for pair, _ in made])
    return {
        "editor": name,
        "inputs": len(pairs),
        "edited %": 100 * len(made) / len(pairs),
        "true flips %": _interval([100.0 * value for value in true] + [0.0] * (len(pairs) - len(made))),
        "distance": _interval([distance(pair.text, edited) for pair, edited in made]),
        "fluency": f"{np.median(ratios):.3f}",
        "top ten %": 100 * sum(count for _, count in inserted.most_common(10)) / max(1, inserted.total()),
        "labelled %": 100 * len(agreed) / len(pairs) if agreed else None,
        "judge agrees %": 100 * float(np.mean(agreed)) if agreed else None,
    }


def chain_figures(name: str, chains: Sequence[list[Row]]) -> dict[str, Any]:
    """The figures that need no judge. A chain `returns` if it reaches a text that it had before."""
    flips = [[row for row in chain if row["status"] == "flipped"] for chain in chains]
    steps, growth = max(map(len, chains)) - 1, inconsistency([[row["distance"] for row in rows] for rows in flips])
    texts = [[row["text"] for row in chain if row["text"]] for chain in chains]
    return {
        "editor": name,
        "chains": len(chains),
        "flips at step 1 %": 100 * float(np.mean([bool(rows) for rows in flips])),
        "distance at step 1": _interval([rows[0]["distance"] for rows in flips if rows]),
        "steps": steps,
        "alive at the end %": 100 * float(np.mean([len(rows) == steps for rows in flips])),
        "last inc": growth[-1] if growth else None,
        "returns %": 100 * float(np.mean([len(set(chain)) < len(chain) for chain in texts])),
    }


def peer_pairs(peer: str, pairs: Sequence[Pair]) -> list[Pair]:
    """The published edits of those originals that the peer was given."""
    rows = map(json.loads, (DATA / "peer-edits" / f"{peer}.jsonl").read_text().splitlines())
    found = {_opening(row["text"]): row for row in rows}
    matched = ((found.get(_opening(pair.text)), pair.gold) for pair in pairs)
    return [Pair(row["text"], gold, None if row["edited"] == "-1" else row["edited"]) for row, gold in matched if row]


def _opening(text: str) -> str:
    """CREST's originals have been through T5's tokenizer, so reviews are matched by their first letters."""
    return re.sub(r"<unk>br />|<unk>|[^A-Za-z]", "", text)[:80]


def _interval(values: Sequence[float]) -> str | None:
    estimate = mean(values)
    return f"{estimate.value:.1f} ({estimate.low or 0:.1f} to {estimate.high or 0:.1f})" if estimate else None


def _is_right(chain: list[Row]) -> bool:
    return len(chain) > 1 and chain[0]["predicted_label"] == chain[0]["source_label"]


def _pairs(chains: Sequence[list[Row]]) -> list[Pair]:
    return [Pair(c[0]["text"], c[0]["source_label"], c[1]["text"], c[1]["label"]) for c in chains if _is_right(c)]


def _marked(pair: Pair) -> str:
    text = pair.text
    for start, end, after in reversed(diff(text, pair.edited or text)):
        text = f"{text[:start]}[{text[start:end]} > {after}]{text[end:]}"
    return text


def main() -> None:
    """Print the tables."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--peers", type=int, default=0, metavar="N", help="compare with peers on the first N inputs")
    parser.add_argument("--samples", type=int, default=0, metavar="N", help="print N edits, drawn at random")
    parser.add_argument("--no-judge", action="store_true", help="only the figures that need no model")
    given = parser.parse_args()
    corpus, scores = Corpus.open(given.corpus), Scores()
    builds = {build.config: list(corpus.chains(build)) for build in corpus.builds}
    show("Chains", [chain_figures(name, list(filter(_is_right, chains))) for name, chains in builds.items()])
    if given.peers:
        firsts = {name: _pairs(chains[: given.peers]) for name, chains in builds.items()}
        published = {f"{peer}, published": peer_pairs(peer, next(iter(firsts.values()))) for peer in PEERS}
        show("Beside the peers", [figures(name, pairs, scores) for name, pairs in (published | firsts).items()])
    if not given.no_judge:
        show("All inputs", [figures(name, _pairs(chains), scores) for name, chains in builds.items()])
    for chains in builds.values():
        print(*map(_marked, random.Random(0).sample(_pairs(chains), given.samples)), sep="\n\n")


if __name__ == "__main__":
    main()
