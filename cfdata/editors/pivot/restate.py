"""Putting a stock sentence in the place of one that no change of words will turn."""

import re

from cfdata.editors.pivot.clauses import terms
from cfdata.editors.pivot.draft import Move, permitted
from cfdata.editors.pivot.lexicon import tag_bits
from cfdata.editors.pivot.reading import Reading
from cfdata.text.parser import Span, is_name
from cfdata.text.spans import Edit
from cfdata.text.words import diff, distance

_HAS_SUBJECT = re.compile(r"(?:I|It|This|You|We)\b|The \w+ (?:is|was|are|were)\b")
_NOUN = tag_bits(["NN", "NNS"])
_MAIN = ("ROOT", "conj", "parataxis")
_LOOSE = ("punct", "cc", "parataxis", "advcl", "dep")


def can_restate(reading: Reading) -> bool:
    """Not under a part-of-speech limit, which no whole sentence can keep."""
    return all(
        free or token.is_space or is_name(token) for free, token in zip(reading.task.editable, reading.doc, strict=True)
    )


def is_whole_sentence(sentence: Span) -> bool:
    """Whether it can go without leaving half of a sentence, or of a pair of quotes or brackets, behind."""
    text = sentence.text.strip()
    return bool(text[:1].isalpha() and text[-1] in ".!?" and _is_detachable(sentence))


def main_clause(clause: Span) -> Span | None:
    """The clause without its joining word and marks, if another main clause could stand there."""
    words = [token.i for token in clause if not (token.is_punct or token.is_space or token.dep_ == "cc")]
    if not words:
        return None
    span = clause.doc[words[0] : words[-1] + 1]
    verb, inside = span.root, range(span.start, span.end)
    if verb.dep_ not in _MAIN or not any(
        child.dep_ in ("nsubj", "nsubjpass", "expl") and child.i in inside for child in verb.lefts
    ):
        return None
    for child in (child for token in span for child in token.children if child.i >= span.end):
        if child.dep_ not in _LOOSE and not any(
            word.dep_.startswith("nsubj") for word in child.lefts if child.dep_ == "conj"
        ):
            return None
    return span if _is_detachable(span) and not any(token.dep_ == "mark" for token in verb.lefts) else None


def restatement(reading: Reading, span: Span, used: set[str], *, whole: bool) -> Move | None:
    """The move to the stock sentence nearest to a `whole` sentence or a main clause. Without stock, a sentence goes."""
    old = span.text.rstrip()
    if not (choice := _choose(reading, span, used, whole=whole)):
        move = Move((Edit(span.start_char, span.start_char + len(span.text_with_ws), ""),), len(span), 0.0, 0.0)
        return move if whole and permitted(reading.task, move) else None
    new = choice if whole else choice[:-1]
    if old[0].islower() and not re.match(r"I\b", new):
        new = new[0].lower() + new[1:]
    edits = tuple(Edit(span.start_char + start, span.start_char + end, after) for start, end, after in diff(old, new))
    move = Move(edits, distance(old, new), 0.0, 1.0)
    used.add(choice)
    return move if edits and permitted(reading.task, move) else None


def conclusion(reading: Reading, used: set[str]) -> Move | None:
    """The move that adds a stock sentence after the last whole one."""
    ends = [sentence for sentence in reading.doc.sents if re.search(r"[^\W\d][.!?]+\s*$", sentence.text)]
    if not ends or not (choice := _choose(reading, reading.doc[:0], used, whole=True)):
        return None
    end = ends[-1].start_char + len(ends[-1].text.rstrip())
    move = Move((Edit(end, end, f" {choice}"),), len(choice.split()) + 1, 0.0, 1.0)
    return move if permitted(reading.task, move) else None


def _is_verdict(reading: Reading, word: str) -> bool:
    row = reading.lexicon.index.get(word)
    return word in reading.lexicon.telling and not (
        reading.lexicon.tags[row] & _NOUN and reading.lexicon.relevance[row] < 0.9
    )


def _is_detachable(span: Span) -> bool:
    text = span.text
    paired = text.count('"') % 2 == 0 and text.count("(") == text.count(")") and text.count("“") == text.count("”")
    return paired and not any(is_name(token) and not token.is_lower for token in span)


def _choose(reading: Reading, span: Span, used: set[str], *, whole: bool) -> str | None:
    """Stock is listed plainest first. Shared words count for a sentence, and things the text never names against."""
    stock = reading.lexicon.stock[reading.task.target] if reading.lexicon.stock else []
    old = set(terms(span.text))
    merits = {}
    for rank, (sentence, luck) in enumerate(zip(stock, reading.rng.gumbel(size=len(stock)), strict=True)):
        if sentence not in used and sentence not in reading.task.text and (whole or _HAS_SUBJECT.match(sentence)):
            new = terms(sentence)
            words = [term for term in new if " " not in term]
            foreign = sum(
                len(word) > 3 and word not in reading.vocabulary and not _is_verdict(reading, word) for word in words
            )
            shared = sum(1 + (len(term) > 4) for term in new if term in old)
            merits[sentence] = (
                0.5 * shared
                - 2 * foreign
                - max(0, len(words) + 1 - max(len(span), 6))
                - 2 * rank / len(stock)
                + 0.6 * luck
            )
    return max(merits, key=merits.__getitem__, default=None)
