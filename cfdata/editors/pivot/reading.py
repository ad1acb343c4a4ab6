"""A task's text as pivot reads it: clauses, and how strongly each word holds up the present label."""

from collections.abc import Iterator

import numpy as np

from cfdata.editors.base import Task
from cfdata.editors.pivot.clauses import terms, traits
from cfdata.editors.pivot.lexicon import Lexicon
from cfdata.editors.pivot.negation import is_advice, is_negation, scope
from cfdata.text.parser import Span, Token, is_name

_CONTENT = {"ADJ", "ADV", "NOUN", "VERB", "PROPN", "INTJ"}
_SHORTEST_CLAUSE, _LONGEST_CLAUSE = 6, 30
_BRIEF = 36
_OPENERS = set('.!?:"“(-*')
_PAUSES = {",", ";", ":", ")", "...", "--", "—"}
_THIRD_PERSONS = {"he", "she", "they", "who"}


class Reading:
    """`cues` run from about -1, for a word that speaks for the target, to 1 for one that speaks against it."""

    def __init__(self, task: Task, lexicon: Lexicon) -> None:
        self.task, self.lexicon, self.doc = task, lexicon, task.doc
        self.toward = lexicon.evidence[:, task.target] - lexicon.evidence[:, task.source]
        plain = [_is_plain_word(token, lexicon) for token in task.doc]
        self.open = [editable and word for editable, word in zip(task.editable, plain, strict=True)]
        self.cues = [self._cue(token) if plain[token.i] else 0.0 for token in task.doc]
        for token in task.doc:
            # A word of emphasis, as in `highly recommended`, leaves the verdict to the word that it stresses.
            if token.dep_ == "advmod" and self.cues[token.i] < 0.8 and self.cues[token.head.i] > 0.2:
                self.cues[token.head.i] = max(self.cues[token.head.i], self.cues[token.i])
                self.cues[token.i] = 0.0
        self.negated = {word.i for token in task.doc if is_negation(token) for word in scope(token)}
        self.sentence_of = [sentence for sentence in task.doc.sents for _ in sentence]
        self.clauses = [clause for sentence in task.doc.sents for clause in _clauses(sentence)]
        # A brief text has no room for a story, so whatever the predictor is sure of counts as a verdict.
        self.is_brief = len(task.doc) <= _BRIEF
        self.vocabulary = set(terms(task.text))
        self.rng = np.random.default_rng(task.seed)
        anchors = self.rng.permutation(lexicon.anchors[task.target])[:2]
        self.preface = f"{', '.join(anchors).capitalize()}."

    def weight(self, clause: Span) -> float:
        """How plainly a clause states the present label, judged by its words alone."""
        cues = [self.cues[token.i] for token in clause if self.open[token.i]]
        return max([0.0, *cues, *(self.negation_weight(token) for token in clause if is_negation(token))])

    def lean(self, clause: str, view: np.ndarray) -> float:
        """The log-odds for the target, over the present label, of a clause that the predictor sees as `view`."""
        lexicon, given = self.lexicon, view.argmax()
        found = traits(clause, view, lexicon.telling, lexicon.scale)
        strength = lexicon.gauge.strength(clause, view, found)
        if self.is_brief:
            strength = max(strength, found[1])
        if given == self.task.target:
            return strength
        return -strength if given == self.task.source else -max(0.0, strength) / 2

    def negation_weight(self, negation: Token) -> float:
        """How much a negation is likely to bear on the label, one way or the other."""
        row = self.lexicon.index.get("not")
        alone = 0.25 if row is not None and self.toward[row] < 0 else 0.0
        return alone + max([0.3 * is_advice(negation), *(abs(self.cues[token.i]) for token in scope(negation))])

    def unknown_words(self) -> list[Token]:
        """The open words about which the lexicon can only guess."""
        rows = ((token, self.lexicon.index.get(token.lower_)) for token in self.doc if self.open[token.i])
        return [
            token for token, row in rows if row is None or (not self.lexicon.asked[row] and self.cues[token.i] > 0.1)
        ]

    def learn(self, token: Token, margin: float) -> None:
        """Take in the predictor's margin for an unknown word alone, in units of the lexicon's scale."""
        alone = -(0.8 if token.pos_ in ("ADJ", "ADV") else 0.55) * float(np.clip(margin / 0.9, -1, 1)) ** 5
        self.cues[token.i] = (self.cues[token.i] + alone) * 0.6 if token.lower_ in self.lexicon.index else alone

    def _cue(self, token: Token) -> float:
        if (row := self.lexicon.index.get(token.lower_)) is None:
            return 0.0
        relevance = self.lexicon.relevance[row] ** (2 if token.pos_ == "NOUN" else 1)
        # Where a word seldom gives a verdict, it counts only as far as it is of the kind that does.
        if token.dep_ == "compound":  # horror film
            floor = 0.0
        elif token.pos_ == "NOUN" or _tells_a_story(token):
            floor = 0.25
        else:
            floor = 0.5
        return float(-self.toward[row] * (floor + (1 - floor) * relevance))


def _tells_a_story(token: Token) -> bool:
    subjects = (child for child in token.children if child.dep_.startswith("nsubj"))
    return token.pos_ == "VERB" and any(
        word.lower_ in _THIRD_PERSONS or word.ent_type_ == "PERSON" for word in subjects
    )


def _is_plain_word(token: Token, lexicon: Lexicon) -> bool:
    """A content word that stands free and is no name. The tagger takes many a shouted or opening word for a name."""
    if not (token.is_alpha and token.pos_ in _CONTENT and len(token) > 2) or is_negation(token):
        return False
    before, after = token.doc[max(0, token.i - 1) : token.i], token.doc[token.i + 1 : token.i + 2].text
    if (not token.whitespace_ and after[:1].isalpha()) or before.text_with_ws[-1:].isalpha():
        return False
    row = lexicon.index.get(token.lower_)
    common = bool(row is not None and lexicon.tags[row] > 0)
    if not token.is_title:
        return common or not is_name(token)
    opens = token.is_sent_start or before.text.isspace() or before.text[-1:] in _OPENERS
    in_title = after.istitle() and after != "I"
    named = token.pos_ == "PROPN" or token.ent_type_ == "PERSON"
    return bool(opens and not in_title and (not named or (common and lexicon.relevance[row] > 0.7)))


def _clauses(sentence: Span) -> Iterator[Span]:
    """Cut a long sentence at pauses and at `but`, so that one complaint can't hide behind a louder praise."""
    doc, start = sentence.doc, sentence.start
    for token in sentence[1:]:
        pause = doc[token.i - 1].text in _PAUSES or token.lower_ == "but"
        fits = min(token.i - start, sentence.end - token.i) > _SHORTEST_CLAUSE
        if (pause and fits) or (
            token.i - start >= _LONGEST_CLAUSE and (token.nbor(-1).whitespace_ or not token.is_alpha)
        ):
            yield doc[start : token.i]
            start = token.i
    yield doc[start : sentence.end]
