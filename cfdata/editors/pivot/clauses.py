"""How far a clause decides the label of its text, and stock sentences that state each label.

The predictor is as sure of `the killer strikes again` as of `a waste of time`. Only one of them tells how the review
ends, and the training rows show which: a regression learns when the predictor's view of a clause is its text's label.
"""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from cfdata.faults import each_or_alone
from cfdata.models.predictor import Predictor
from cfdata.terminal import progress

_MAX_CLAUSES, _FEWEST_CLAUSES, _CHUNK = 20_000, 400, 1000
_SENTENCE = re.compile(r"(?<=[.!?])\s+|\s*\n\s*")
_CLAUSE = re.compile(r"(?:\S+\s+){6,}?\S*[,;:]\s(?=(?:\S+\s+){6})|(?:\S+\s*){1,40}")
_TERM = re.compile(r"[a-z]+(?:'[a-z]+)?|[?!]|\d+")
_NEGATION = re.compile(r"\b(?:not|never|no|nothing|cannot)\b|n['’]t\b", re.IGNORECASE)
# A stock sentence is short, stands alone, and has no name, number or rare word that could point to its writer.
_STOCK = re.compile(r"[A-Z][a-z']*(?:,? (?:I|[a-z']+)){1,11}[.!]")
_LEANING_ON_CONTEXT = re.compile(
    r"^(?:and|but|or|so|yet|then|also|however|yes|no|well|oh|that|these|those|which|not even|even|instead|plus)\b"
    r"|^(?:an? \w+\W$|this an? )"
    r"|^(?:otherwise|anyway|first|second|finally|aside|in fact|for that|after|its|thats|\w+ly,)"
    r"|\b(?:latter|rest|same|again|already|now|these|that|when|(\w{4,})\b.*\b\1)\b"
    r"|\b(?:he|she|his|her|him|they|them|their|both|too|either|though|although|also|still|other|but|that's|as well)\b"
)
_COMMON_IN_TEXTS, _STOCK_PER_CLASS, _PLAINLY = 8, 400, 1.8
# A word that is no verdict must be in this share of the texts, or it names a subject that most texts don't have.
_GENERAL, _VERDICT = 0.04, 0.5


class Gauge(NamedTuple):
    """A logistic regression for whether a clause's text has the class that the predictor gives the clause.

    :param terms: Words and word pairs, with a weight for each class that the predictor may give.
    :param traits: The weights of `traits`, by that class.
    :param trust: From 0 to 1, its share against a guess from the traits alone.
    """

    terms: dict[str, list[float]]
    traits: list[list[float]]
    trust: float

    def strength(self, text: str, view: np.ndarray, traits: Sequence[float]) -> float:
        """The log-odds, over chance, that the clause's text is of class `view.argmax()`."""
        # In `would not recommend`, the telling word is one of the other class.
        plainness = max(traits[2:4]) if _NEGATION.search(text) else traits[2]
        guess, given = 2.2 * traits[1] * min(1.0, plainness + 0.15), int(view.argmax())
        if not self.trust:
            return guess
        words = sum(self.terms[term][given] for term in terms(text) if term in self.terms)
        learnt = words + float(np.dot(self.traits[given], traits)) + np.log(len(view) - 1)
        return float(self.trust * learnt + (1 - self.trust) * guess)


def terms(text: str) -> list[str]:
    """The distinct words and word pairs of a text."""
    words = _TERM.findall(text.lower().replace("’", "'"))
    return list(dict.fromkeys([*words, *map(" ".join, pairwise(words))]))


def traits(text: str, view: np.ndarray, telling: dict[str, np.ndarray], scale: float) -> list[float]:
    """1, the predictor's sureness, the most telling word for its class and for another, and a product."""
    best = np.max([np.zeros(len(view)), *(telling[term] for term in terms(text) if term in telling)], axis=0)
    second, first = np.log(np.sort(view)[-2:] + 1e-9)
    sure, own = min(1.2, float(first - second) / scale), float(best[view.argmax()])
    return [1.0, sure, own, float(np.delete(best, view.argmax()).max()), sure * own]


def learn_clauses(
    texts: Sequence[str], classes: Sequence[int], predictor: Predictor, telling: dict[str, np.ndarray], scale: float
) -> tuple[Gauge, list[list[str]]]:
    """The gauge, and the stock sentences of each class. With too little text there is only a guess, and no stock."""
    sentences = [(s, label) for text, label in zip(texts, classes, strict=True) for s in _SENTENCE.split(text.strip())]
    clauses = [(part.strip(), label) for s, label in sentences for part in _CLAUSE.findall(s)][:_MAX_CLAUSES]
    stock: list[list[str]] = [[] for _ in predictor.labels]
    if len(clauses) < _FEWEST_CLAUSES:
        return Gauge({}, [], 0.0), stock
    # Only words in lower case are counted, so a name at the start of a sentence is rare.
    spread = Counter(word for text in texts for word in {"i", *re.findall(r"\b[a-z]+(?:'[a-z]+)?", text)})
    plain = [(s, label) for s, label in dict.fromkeys(sentences) if _is_stock(s, spread)][: _MAX_CLAUSES // 4]
    general = {word for word, count in spread.items() if count >= _GENERAL * len(texts)}
    verdicts = {word for word, scores in telling.items() if scores.max() >= _VERDICT}
    plain = [(s, label) for s, label in plain if set(_words(s)) <= general | verdicts]
    views = _ask(predictor, [text for text, _ in [*clauses, *plain]])
    seen = [(text, views[text], label) for text, label in clauses if text in views]
    gauge = _fit(seen, telling, scale)
    scored = []
    for text, label in plain:
        if (
            text in views
            and views[text].argmax() == label
            and (found := traits(text, views[text], telling, scale))[2] > 0.5
        ):
            scored.append((gauge.strength(text, views[text], found) - found[3], text, label))
    for strength, text, label in sorted(scored, reverse=True):
        if strength >= _PLAINLY and len(stock[label]) < _STOCK_PER_CLASS:
            stock[label].append(text)
    return gauge, stock


def _is_stock(sentence: str, spread: Counter[str]) -> bool:
    alone = _STOCK.fullmatch(sentence) and not _LEANING_ON_CONTEXT.search(sentence.lower())
    return bool(alone) and all(spread[term] >= _COMMON_IN_TEXTS for term in _words(sentence))


def _words(sentence: str) -> list[str]:
    return re.findall(r"[a-z]+(?:'[a-z]+)?", sentence.lower())


def _ask(predictor: Predictor, texts: list[str]) -> dict[str, np.ndarray]:
    views: list[np.ndarray | None] = []
    with progress("Reading the training rows", len(texts), "clause") as advance:
        for start in range(0, len(texts), _CHUNK):
            views += each_or_alone(predictor, texts[start : start + _CHUNK])
            advance(len(texts[start : start + _CHUNK]))
    return {text: view for text, view in zip(texts, views, strict=True) if view is not None}


def _fit(seen: list[tuple[str, np.ndarray, int]], telling: dict[str, np.ndarray], scale: float) -> Gauge:
    from scipy import sparse
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.linear_model import LogisticRegression

    given = np.array([view.argmax() for _, view, _ in seen])
    right = given == [label for _, _, label in seen]
    common = [term for term, n in Counter(term for text, _, _ in seen for term in terms(text)).items() if n >= 4]
    if len(set(right)) < 2 or not common:
        return Gauge({}, [], 0.0)
    # Traits are scaled up so that they are penalised less than terms.
    words = CountVectorizer(analyzer=terms, vocabulary=common).transform(text for text, _, _ in seen)
    shared = sparse.hstack([words, 10 * np.array([traits(text, view, telling, scale) for text, view, _ in seen])])
    classes = range(len(seen[0][1]))
    by_class = [shared.multiply((given == number)[:, None]) for number in classes]
    model = LogisticRegression(C=0.03, fit_intercept=False, max_iter=300).fit(sparse.hstack([shared, *by_class]), right)
    blocks = model.coef_.reshape(len(classes) + 1, -1)
    weights = (blocks[0] + blocks[1:]).T.round(4)
    by_term = dict(zip(common, weights[: len(common)].tolist(), strict=True))
    return Gauge(by_term, (10 * weights[len(common) :].T).tolist(), 0.9 * len(seen) / (len(seen) + 1500))
