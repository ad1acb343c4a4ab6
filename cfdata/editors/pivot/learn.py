"""Pivot's training stage.

Two witnesses say what a word means for the label. The predictor, asked about the word alone, knows `good` but takes
`murder` for a complaint. The training rows know that `murder` is in good and bad reviews alike, but blame `minutes`.
Each is spread to rare words through the infiller's embeddings, and the two are averaged.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cfdata.editors.pivot.clauses import learn_clauses
from cfdata.editors.pivot.lexicon import Lexicon, tag_bits
from cfdata.editors.pivot.ratings import find_ratings
from cfdata.faults import each_or_alone
from cfdata.models.masked_lm import MaskedLM
from cfdata.models.predictor import Predictor
from cfdata.terminal import say
from cfdata.text.grammar import possible_tags
from cfdata.text.words import diff

_ADJECTIVES, _OTHER_WORDS, _CORPUS_WORDS = 1800, 1500, 2500
_PSEUDO_LABELLED = 1000
_ANCHORS = 12
# The number of texts at which a word's own counts weigh as much as what its neighbours suggest.
_PRIOR_TEXTS = 12
_TELLING_LOG_ODDS = 1.4


def learn_lexicon(
    infiller: MaskedLM,
    predictor: Predictor,
    rows: Sequence[tuple[str, int | None]],
    pairs: Sequence[tuple[str, str]],
) -> Lexicon:
    """Learn from the predictor and, if there are any, from `rows`, labelled or not, and (original, edited) `pairs`."""
    say("Learning which words carry the label.")
    texts, classes = _labelled(rows, predictor)
    bags = [set(re.findall(r"[a-z]+", text.lower())) for text in texts]
    frequent = Counter(word for bag in bags for word in sorted(bag))
    extra = [word for word, count in frequent.most_common(20_000) if count >= 3 and word not in infiller.index]
    words = [*infiller.words, *extra]
    vectors = np.vstack([infiller.vectors, np.zeros((len(extra), infiller.vectors.shape[1]), dtype=np.float32)])
    tags = np.array([tag_bits(possible_tags(word)) for word in words], dtype=np.int32)
    index = {word: row for row, word in enumerate(words)}

    counts = np.zeros((len(words), len(predictor.labels)))
    for bag, label in zip(bags, classes, strict=True):
        counts[[index[word] for word in bag if word in index], label] += 1
    common = [index[word] for word, _ in frequent.most_common(_CORPUS_WORDS) if word in index]
    asked = _words_to_ask(tags[: len(infiller.words)], common)
    evidence, scale = _ask_predictor(predictor, words, vectors, asked)
    trust = 0.5 * len(texts) / (len(texts) + 300)
    if trust:
        evidence = (1 - trust) * evidence + trust * _count_evidence(counts, vectors)

    # A word's place in the vocabulary stands for its frequency where there is little text to count in.
    commonness = np.log1p(counts.sum(1) + 3000 / (np.arange(len(words)) + 1000))
    anchors = _anchors(evidence, commonness, tags, len(infiller.words))
    lexicon = Lexicon(
        labels=predictor.labels,
        words=words,
        evidence=evidence.astype(np.float32),
        relevance=_relevance(vectors, anchors),
        tags=tags,
        asked=np.isin(np.arange(len(words)), asked),
        anchors=[[words[row] for row in rows] for rows in anchors],
        ratings=_rating_evidence(texts, classes, evidence, index).tolist(),
        scale=scale,
        substitutes=_substitutes(pairs),
    )
    gauge, stock = learn_clauses(texts, classes, predictor, lexicon.telling, scale)
    return replace(lexicon, gauge=gauge, stock=stock)


def _labelled(rows: Sequence[tuple[str, int | None]], predictor: Predictor) -> tuple[list[str], list[int]]:
    """The labelled rows, topped up with the predictor's labels where they are few."""
    known = [(text, label) for text, label in rows if label is not None]
    unknown = [text for text, label in rows if label is None][: max(0, _PSEUDO_LABELLED - len(known))]
    views = zip(unknown, each_or_alone(predictor, unknown), strict=True)
    known += [(text, int(view.argmax())) for text, view in views if view is not None]
    return [text for text, _ in known], [label for _, label in known]


def _words_to_ask(tags: np.ndarray, common: list[int]) -> np.ndarray:
    adjectives, known = np.flatnonzero(tags & tag_bits(["JJ", "JJS"])), np.flatnonzero(tags)
    others = known[: 6 * _OTHER_WORDS][:: min(6, 1 + len(known) // _OTHER_WORDS)]
    return np.unique(np.concatenate([adjectives[:_ADJECTIVES], others, common, [0]])).astype(int)


def _ask_predictor(
    predictor: Predictor, words: list[str], vectors: np.ndarray, asked: np.ndarray
) -> tuple[np.ndarray, float]:
    """Evidence from the predictor's view of single words, and its log-odds for a telling one."""
    views = predictor([words[row] for row in asked])
    direct = _one_against_rest(views)
    direct -= np.median(direct, axis=0) / 2
    scores = _spread(vectors, asked, direct, np.ones(len(asked)))
    scores[asked] = (scores[asked] + direct) / 2
    scores -= np.median(scores[asked], axis=0)
    top = (
        np.maximum(np.sort(scores[asked], axis=0)[-min(len(asked), max(2, len(asked) // 40))], scores.max(0) / 3) + 1e-6
    )
    scale = float(np.sort(np.abs(_one_against_rest(views)).max(1))[-min(len(asked), 8)])
    return np.clip(scores / top, 0, 1.3), max(scale, 1e-3)


def _count_evidence(counts: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    texts = counts.sum(1, keepdims=True)
    balanced = counts * (counts.sum() / counts.shape[1] / np.maximum(counts.sum(0), 1))
    seen, base = np.flatnonzero(texts), np.log(counts.shape[1] - 1)
    weights = texts / (texts + _PRIOR_TEXTS)
    own = _one_against_rest(balanced + 1) + base
    blended = weights * own + (1 - weights) * 1.5 * _spread(vectors, seen, own[seen], weights[seen, 0])
    return np.clip(blended / _TELLING_LOG_ODDS, -0.3, 1.2)


def _one_against_rest(shares: np.ndarray) -> np.ndarray:
    return np.log(shares + 1e-9) - np.log(np.maximum(shares.sum(1, keepdims=True) - shares, 0) + 1e-9)


def _spread(vectors: np.ndarray, rows: np.ndarray, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Ridge regression from the embeddings of `rows` to their values, applied to every word."""
    weighted = vectors[rows].T * weights
    return vectors @ np.linalg.solve(weighted @ vectors[rows] + 2.5 * np.eye(vectors.shape[1]), weighted @ values)


def _anchors(evidence: np.ndarray, commonness: np.ndarray, tags: np.ndarray, writable: int) -> list[np.ndarray]:
    merit = (evidence + 0.08 * commonness[:, None] + 0.15 * (tags & tag_bits(["JJ"]) > 0)[:, None])[:writable]
    return [np.argsort(-column, kind="stable")[:_ANCHORS] for column in merit.T]


def _relevance(vectors: np.ndarray, anchors: list[np.ndarray]) -> np.ndarray:
    """How near a word lies to the anchors of all classes at once, which cancels what sets the classes apart."""
    nearness = vectors @ vectors[np.concatenate(anchors)].mean(0)
    relevance = np.clip(nearness / (np.quantile(nearness, 0.985) + 1e-6), 0, 1)
    return np.where(vectors.any(1), relevance, 0.7).astype(np.float32)


def _rating_evidence(texts: list[str], classes: list[int], evidence: np.ndarray, index: dict[str, int]) -> np.ndarray:
    """Counted in the rows, on top of what the words for the two ends of a scale suggest."""
    ends = [index.get("highest"), index.get("lowest")]
    total = np.zeros(evidence.shape[1]) if None in ends else 4 * (evidence[ends[0]] - evidence[ends[1]])
    ratings = [(label, rating) for text, label in zip(texts, classes, strict=True) for rating in find_ratings(text)]
    for label, rating in ratings:
        total[label] += 2 * np.sign(rating.height)
    return total / (len(ratings) + 4)


def _substitutes(pairs: Sequence[tuple[str, str]]) -> dict[str, dict[str, int]]:
    table: dict[str, Counter[str]] = defaultdict(Counter)
    for original, edited in pairs:
        for edit in diff(original, edited):
            old, new = original[edit.start : edit.end].lower(), edit.after.lower()
            if old.isalpha() and new.isalpha() and old != new:
                table[old][new] += 1
                table[new][old] += 1
    return {word: dict(counts) for word, counts in table.items()}
