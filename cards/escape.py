"""Keeping users' text as text in Markdown."""

import re

from cfdata.terminal import printable

# `$` starts a formula on the Hub, and `://` or `@` a link.
_MARKUP = re.compile(r"[&<>\"\\`*\[\]|$~{}#@]|(?<!\w)_|_(?![^\W_])|:(?=//)|(?<=www)\.")


def as_text(value: object) -> str:
    """One line that shows as typed in a paragraph, a table cell, an HTML block or an SVG."""
    return _MARKUP.sub(lambda match: f"&#{ord(match[0])};", printable(re.sub(r"\s+", " ", str(value))))


def fenced(code: str, language: str) -> str:
    """A code block that nothing in `code` can close."""
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", code)), default=0))
    return f"{fence}{language}\n{printable(code.rstrip())}\n{fence}"
