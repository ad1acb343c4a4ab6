"""English negation: where it reaches, and how to take it away or add it."""

from cfdata.text.grammar import inflect
from cfdata.text.parser import Token
from cfdata.text.spans import Edit, match_case

NOT = {"not", "n't", "n’t", "nt"}
# Negations that give way to another word, with the word that most often suits.
COUNTERPARTS = {
    "barely": "easily",
    "hardly": "certainly",
    "neither": "both",
    "never": "always",
    "no": "a",
    "nobody": "everybody",
    "none": "all",
    "nor": "and",
    "nothing": "something",
    "without": "with",
}
_CLIPPED = {"ca": "can", "wo": "will", "sha": "shall", "ai": "is"}
_SUPPORT = {"VBZ": "doesn't", "VBP": "don't", "VBD": "didn't", "VB": "don't"}
# Words that need a negation before them, with what takes their place once it is gone.
_DEPENDENT = {"any": "some", "anything": "something", "either": "too", "even": "", "ever": "", "whatsoever": ""}
_PREDICATE_PARTS = ("acomp", "attr")
_REACH = 7


def is_negation(token: Token) -> bool:
    """Whether the token negates what follows it."""
    if token.lower_ == "no":
        return token.pos_ != "INTJ" and _next(token) not in ("matter", "longer", "doubt", "wonder", "one", "where", "")
    if token.lower_ == "without" and "doubt" in token.doc[token.i : token.i + 3].text.lower():
        return False
    return (token.lower_ in NOT and _next(token) != "only") or token.lower_ in COUNTERPARTS


def is_advice(negation: Token) -> bool:
    """Whether a negation is in an order or in what the writer would do, as in `do not see this`."""
    verb = negation.head
    subjects = [child.lower_ for child in verb.children if child.dep_.startswith("nsubj")]
    would = any(child.lower_ in ("would", "will", "wo", "ca", "can") for child in verb.lefts)
    return verb.tag_ == "VB" and negation.lower_ in NOT and (not subjects or (would and subjects[0] in ("i", "we")))


def scope(negation: Token) -> list[Token]:
    """The words after a negation, up to the end of its clause."""
    reached = []
    for token in negation.doc[negation.i + 1 : negation.i + 1 + _REACH]:
        if token.text[0] in ".,;:!?()" or token.is_sent_start or token.lower_ in ("but", "and", "because", "except"):
            break
        reached.append(token)
    return reached


def dependents(negation: Token) -> list[Edit]:
    """The edits to words such as `any` and `at all`, which can't stay once a negation is gone."""
    edits = []
    for token in scope(negation):
        if token.lower_ == "at" and _next(token) == "all":
            edits.append(Edit(token.idx - 1, _end(token.nbor()), ""))
        elif (other := _DEPENDENT.get(token.lower_)) is not None and token.nbor(-1).whitespace_:
            edits.append(replace(token, other) if other else Edit(token.idx - 1, _end(token), ""))
    return edits


def drop_not(negation: Token, *, keep_support: bool) -> list[Edit]:
    """The edits that take a `not` away. `didn't like` becomes `liked`, or with `keep_support` `did like`."""
    doc, verb = negation.doc, negation.head
    host = doc[negation.i - 1] if negation.i else negation
    if host.lower_ in ("do", "does", "did") and verb.i == negation.i + 1 and verb.tag_ == "VB" and not keep_support:
        form = verb.lower_ if host.lower_ == "do" else inflect(verb.lower_, "VBZ" if host.lower_ == "does" else "VBD")
        if form:
            return [Edit(host.idx, _end(verb), match_case(form, host.text))]
    if host.i < negation.i and host.is_alpha and not host.whitespace_:
        return [Edit(host.idx, _end(negation), match_case(_CLIPPED.get(host.lower_, host.lower_), host.text))]
    return [delete(negation)]


def negate(token: Token) -> list[Edit]:
    """The edits that negate the clause whose predicate is `token`; none where that is not plain."""
    verb = token.head if token.dep_ in _PREDICATE_PARTS else token
    if any(is_negation(child) or child.dep_ == "expl" for child in verb.children):
        return []
    lefts = list(verb.lefts)
    # The negation takes the place of a word of emphasis: `highly recommend`.
    stressed = lefts and lefts[-1].i == verb.i - 1 and lefts[-1].dep_ == "advmod" and lefts[-1].lower_.endswith("ly")
    start = lefts[-1] if stressed else verb
    helpers = [child for child in lefts if child.dep_ in ("aux", "auxpass") and child.tag_ != "TO"]
    if verb.lemma_ == "be" and verb.tag_ in ("VBZ", "VBP", "VBD"):
        helpers.append(verb)
    if helpers:
        if stressed and helpers[0].i == start.i - 1:
            return [replace(start, "not")]
        return [Edit(_end(helpers[0]), _end(helpers[0]), " not")]
    has_subject = any(child.dep_.startswith("nsubj") for child in lefts)
    if verb.dep_ == "ROOT" and start.is_sent_start and verb.tag_ in ("JJ", "VBN", "VBD") and not has_subject:
        return [Edit(start.idx, _end(verb), f"{match_case('not', start.text)} {verb.lower_}")]
    if verb.tag_ in _SUPPORT and verb.dep_ in ("ROOT", "conj", "ccomp") and (plain := inflect(verb.lemma_, "VB")):
        return [Edit(start.idx, _end(verb), f"{match_case(_SUPPORT[verb.tag_], start.text)} {plain}")]
    return []


def replace(token: Token, word: str) -> Edit:
    """Put `word` in a token's place, with its capitals."""
    return Edit(token.idx, _end(token), match_case(word, token.text))


def delete(token: Token) -> Edit:
    """Remove a token with one space; a capital passes to the next word."""
    if token.is_title and token.whitespace_ and _next(token) and token.nbor().is_lower:
        return Edit(token.idx, _end(token.nbor()), token.nbor().text.capitalize())
    if token.i and token.nbor(-1).whitespace_:
        return Edit(token.idx - 1, _end(token), "")
    return Edit(token.idx, token.idx + len(token.text_with_ws), "")


def _end(token: Token) -> int:
    return int(token.idx + len(token))


def _next(token: Token) -> str:
    """The following word in lower case, if a word follows."""
    following = token.doc[token.i + 1 : token.i + 2].text.lower()
    return str(following) if following[:1].isalnum() else ""
