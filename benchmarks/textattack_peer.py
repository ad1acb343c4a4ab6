"""Our editors against the real TextAttack's TextFooler search, in one run: time, and how often the edits are the same.

    python -m benchmarks.textattack_peer --kind reviews --count 12 --editors textfooler pivot

Run it where `cfdata[textattack]` is installed. The peer gets the candidates and the sentence encoder of our
`textfooler`, and does not pad to 512 tokens. Those candidates already fit their part of speech, so it runs no tagger.
"""

import time
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

import cfdata
from benchmarks.editor_runs import DATA, arguments, chain_for, run_editor, sample_texts, show, tasks_for
from cfdata.editors.attacks.offline import no_downloads
from cfdata.editors.textfooler import TextFoolerSettings
from cfdata.recipe import parse_assignment
from cfdata.text.words import distance

EDITORS = ("textfooler", "textfooler-quick", "textfooler-quick,precision=fp32", "pivot", "pivot,precision=fp32")


class PeerRun(NamedTuple):
    """Each text's edit, or None where the attack failed; the time taken; and the predictor's queries."""

    texts: list[str | None]
    seconds: float
    queries: int


def run_textattack(texts: Sequence[str], **options: Any) -> PeerRun:
    """Attack `texts` with TextAttack. Loading and finding the candidates are not timed.

    :param options: As for `cfdata.build`, such as `predictor` or `settings={"editor.vectors": ...}`.
    """
    with no_downloads():
        import textattack as ta
    import torch
    from sentence_transformers import SentenceTransformer
    from spacy.lang.en.stop_words import STOP_WORDS
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    from cfdata.editors.attacks.adapter import word_ranges
    from cfdata.editors.textfooler.slots import WINDOW_WORDS, slots

    chain = chain_for("textfooler", **options)
    settings, context = chain.settings, chain.context
    assert isinstance(settings, TextFoolerSettings) and context.predictor_role.model
    folder, device = context.predictor_role.model.folder(), context.runtime.device
    encoder = SentenceTransformer(settings.embedder, device=str(device))
    offered: dict[int, list[str]] = {}

    class Unpadded(ta.models.wrappers.HuggingFaceModelWrapper):
        @torch.no_grad()
        def __call__(self, batch: list[str]) -> Any:
            inputs = self.tokenizer(batch, padding=True, truncation=True, return_tensors="pt")
            return self.model(**inputs.to(device)).logits

    class OurCandidates(ta.transformations.WordSwap):
        def _get_transformations(self, current: Any, indices: set[int]) -> list[Any]:
            return [current.replace_word_at_index(index, word) for index in indices for word in offered.get(index, [])]

    class Similarity(ta.constraints.semantics.sentence_encoders.SentenceEncoder):
        def encode(self, sentences: list[str]) -> Any:
            return encoder.encode(sentences, show_progress_bar=False)

    model = AutoModelForSequenceClassification.from_pretrained(folder).to(device)
    attack = ta.Attack(
        ta.goal_functions.UntargetedClassification(Unpadded(model, AutoTokenizer.from_pretrained(folder))),
        [
            ta.constraints.pre_transformation.RepeatModification(),
            ta.constraints.pre_transformation.StopwordModification(STOP_WORDS),
            Similarity(settings.min_sentence_similarity, "cosine", False, WINDOW_WORDS, True),
        ],
        OurCandidates(),
        ta.search_methods.GreedyWordSwapWIR("delete"),
    )
    synonyms, edited, seconds, queries = settings.synonyms(), [], 0.0, 0
    for task in tasks_for(chain, texts):
        by_range = {slot.swaps[0][:2]: [swap.after for swap in slot.swaps] for slot in slots(task, synonyms)}
        offered.clear()
        offered.update(enumerate(by_range.get(span, []) for span in word_ranges(ta.shared.AttackedText(task.text))))
        started = time.perf_counter()
        result = attack.attack(task.text, attack.goal_function.get_output(ta.shared.AttackedText(task.text)))
        seconds, queries = seconds + time.perf_counter() - started, queries + result.num_queries
        flipped = isinstance(result, ta.attack_results.SuccessfulAttackResult)
        edited.append(result.perturbed_result.attacked_text.text if flipped else None)
    return PeerRun(edited, seconds, queries)


def measure(kind: str = "reviews", count: int = 12, editors: Sequence[str] = EDITORS) -> list[dict[str, Any]]:
    """A row for the peer and one per editor, which is a name, followed by any settings after commas.

    `same %` counts a text that neither flips as the same; `same flips %` is over the texts that either flips.
    """
    texts = sample_texts(kind, count)
    runs = {"TextAttack": (peer := run_textattack(texts))}
    for editor in editors:
        name, *assignments = editor.split(",")
        settings = dict(map(parse_assignment, assignments))
        if name == "pivot":
            settings["editor.lexicon"] = str(cfdata.train("pivot", "imdb", data=DATA / "imdb"))
        rows, seconds = run_editor(chain_for(name, settings=settings), texts)
        runs[editor] = PeerRun([row.get("text") for row in rows], seconds, sum(row["queries"] for row in rows))
    return [
        {
            "editor": name,
            "s a text": run.seconds / len(texts),
            "speed-up": peer.seconds / run.seconds,
            "queries a text": run.queries / len(texts),
            "flipped %": 100 * float(np.mean([text is not None for text in run.texts])),
            "distance": _mean_distance(texts, run.texts, run.texts),
            "where both flip": _mean_distance(texts, run.texts, peer.texts),
            "the peer's there": _mean_distance(texts, peer.texts, run.texts),
            "same %": 100 * float(np.mean([ours == theirs for ours, theirs in pairs])),
            "same flips %": 100 * float(np.mean([ours == theirs for ours, theirs in pairs if ours or theirs])),
        }
        for name, run in runs.items()
        for pairs in [list(zip(run.texts, peer.texts, strict=True))]
    ]


def _mean_distance(texts: Sequence[str], edited: Sequence[str | None], other: Sequence[str | None]) -> float:
    return float(np.mean([distance(old, new) for old, new, it in zip(texts, edited, other, strict=True) if new and it]))


def main() -> None:
    """Print the table."""
    parser = arguments(__doc__, kind="reviews", count=12)
    parser.add_argument("--editors", nargs="+", default=EDITORS, metavar="NAME[,KEY=VALUE...]")
    given = parser.parse_args()
    show(f"{given.count} {given.kind}", measure(given.kind, given.count, given.editors))


if __name__ == "__main__":
    main()
