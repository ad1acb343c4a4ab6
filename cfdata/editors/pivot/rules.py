"""Moves that take no infiller: dropping or adding a `not`, dropping a modifier, mirroring a rating."""

from collections.abc import Iterable

from cfdata.editors.pivot import negation
from cfdata.editors.pivot.draft import Move, permitted
from cfdata.editors.pivot.ratings import find_ratings
from cfdata.editors.pivot.reading import Reading
from cfdata.text.parser import Token
from cfdata.text.spans import Edit, overlap


def affirmations(reading: Reading, tokens: Iterable[Token]) -> list[Move]:
    """Moves that take a `not` away."""
    moves = []
    for token in (token for token in tokens if token.lower_ in negation.NOT and negation.is_negation(token)):
        # A verb that must itself be replaced, as in `don't waste`, keeps its own place.
        edits = negation.drop_not(token, keep_support=reading.cues[token.head.i] > 0.3)
        moves.append(affirming(reading, token, edits[0], fit=-1.0))
    return [move for move in moves if permitted(reading.task, move)]


def affirming(reading: Reading, token: Token, edit: Edit, *, fit: float) -> Move:
    """The move in which `edit` removes the negation `token`, with all that has to change along."""
    others = [other for other in negation.dependents(token) if not overlap(other, edit)]
    freed = -min([0.0, *(reading.cues[word.i] for word in negation.scope(token))])
    return Move((edit, *others), 1 + len(others), fit, 0.3 + 2 * freed)


def rewordings(reading: Reading, token: Token) -> list[Move]:
    """Moves that negate a word's clause, or drop the word if it only modifies another."""
    moves, cue = [], reading.cues[token.i]
    if token.i not in reading.negated and (edits := negation.negate(token)):
        moves.append(Move(tuple(edits), 1 + (" " in edits[0].after.strip()), -2.5, cue + 0.4))
    if (
        token.dep_ in ("amod", "advmod")
        and token.head.i > token.i
        and token.whitespace_
        and token.n_lefts + token.n_rights == 0
    ):
        moves.append(Move((negation.delete(token),), 1, -1.0, cue))
    return [move for move in moves if permitted(reading.task, move)]


def rating_moves(reading: Reading) -> list[Move]:
    """Moves that mirror the ratings that speak against the target."""
    task = reading.task
    high = reading.lexicon.ratings[task.target] - reading.lexicon.ratings[task.source]
    against = (rating for rating in find_ratings(task.text) if abs(high) > 0.3 and rating.height * high < 0)
    moves = (Move(rating.edits, len(rating.edits), 0.0, 1.5) for rating in against)
    return [move for move in moves if permitted(task, move)]
