"""What people call the columns of a data set."""

import re

TEXT_NAMES = frozenset(
    {"text", "texts", "sentence", "sentences", "review", "reviews", "review_text", "content", "body", "comment"}
    | {"comment_text", "tweet", "message", "document", "utterance", "input"}
)
LABEL_NAMES = frozenset(
    {"label", "labels", "label_text", "label_name", "gold_label", "class", "category", "sentiment", "polarity"}
    | {"target", "topic", "intent"}
)


def plain_name(name: str) -> str:
    """A column's name without the letter case and spacing that people vary."""
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())
