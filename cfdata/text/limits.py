"""Which texts can be edited at all."""

MAX_CHARACTERS = 100_000


def text_fault(text: str | None) -> str | None:
    """The status that keeps a text out of a chain, `empty` or `too_long`; None for a good text."""
    if not text or text.isspace():
        return "empty"
    return "too_long" if len(text) > MAX_CHARACTERS else None
