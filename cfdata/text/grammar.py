"""English agreement: inflection, and a or an."""

import re
from functools import lru_cache

from cfdata.text.spans import Edit, match_case

_VOWEL_SOUND = re.compile(
    r"(?!e[uw]|onc?e\b|uni(?![mnd])|u[bfklrstv][aeiou]|unanim)[aeiou]|hono|honest|hour|heir|8|1[18]\b"
)
_ARTICLE_BEFORE = re.compile(r"\b(an?)\s+[\"'“(]?\Z", re.IGNORECASE)


def article(word: str) -> str:
    """`a` or `an`, whichever goes before `word`."""
    return "an" if _VOWEL_SOUND.match(word.lower()) else "a"


def article_repair(text: str, edit: Edit) -> Edit | None:
    """The further edit that keeps an article in agreement with `edit`, if one is needed."""
    found = _ARTICLE_BEFORE.search(text, max(0, edit.start - 8), edit.start)
    following = (edit.after + text[edit.end : edit.end + 20]).lstrip()
    if not found or not following[:1].isalnum() or found[1].lower() == article(following):
        return None
    return Edit(*found.span(1), match_case(article(following), found[1]))


@lru_cache(maxsize=100_000)
def possible_tags(word: str) -> frozenset[str]:
    """The Penn Treebank tags that a lower-case noun, verb, adjective or adverb can have; none if it is unknown."""
    from lemminflect import getAllInflections, getAllLemmas

    tags = set()
    for pos, lemmas in getAllLemmas(word).items():
        for lemma in lemmas:
            forms = getAllInflections(lemma, pos)
            if "VBD" in forms:
                forms.setdefault("VBN", forms["VBD"])
            tags |= {tag for tag, spellings in forms.items() if word in spellings}
    return frozenset(tags)


def inflect(lemma: str, tag: str) -> str | None:
    """The form of `lemma` with a Penn Treebank tag, if the dictionary has one."""
    from lemminflect import getInflection

    forms = getInflection(lemma, tag, inflect_oov=False) if tag[:2] in ("NN", "VB", "JJ", "RB") else ()
    return str(forms[0]) if forms else None
