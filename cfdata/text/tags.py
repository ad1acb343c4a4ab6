"""Part-of-speech tags as users spell them."""

from cfdata.errors import InputError, suggest

# Universal tag: its English name and the Penn Treebank tags that stand for it.
_SPELLINGS = {
    "ADJ": "adjective JJ JJR JJS",
    "ADP": "adposition preposition IN",
    "ADV": "adverb RB RBR RBS",
    "AUX": "auxiliary MD",
    "CCONJ": "conjunction CC",
    "DET": "determiner DT",
    "INTJ": "interjection UH",
    "NOUN": "NN NNS",
    "NUM": "number numeral CD",
    "PART": "particle RP",
    "PRON": "pronoun PRP",
    "PROPN": "NNP NNPS",
    "PUNCT": "punctuation",
    "SCONJ": "",
    "SYM": "symbol",
    "VERB": "VB VBD VBG VBN VBP VBZ",
    "X": "",
}
UNIVERSAL_TAGS = tuple(_SPELLINGS)
_TAGS = {name.upper(): tag for tag, names in _SPELLINGS.items() for name in [tag, *names.split()]}


def universal_tag(spelling: str) -> str:
    """Turn `adj`, `adjective`, `adjectives` or `JJ` into `ADJ`.

    :raises InputError: If it names no tag.
    """
    name = spelling.strip().upper()
    if tag := _TAGS.get(name) or _TAGS.get(name.removesuffix("S")):
        return tag
    raise InputError(f"{spelling!r} is not a part of speech. {suggest(name, UNIVERSAL_TAGS)}")
