"""Importing TextAttack without the downloads that it starts, and fails without."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

from spacy.lang.en.stop_words import STOP_WORDS


def spacy_stop_words() -> AbstractContextManager[object]:
    """A block in which asking NLTK for stop words, which are a download, gives spaCy's."""
    return patch("nltk.corpus.stopwords", SimpleNamespace(words=lambda _: STOP_WORDS))


@contextmanager
def no_downloads() -> Iterator[None]:
    """A block in which to import TextAttack. Used by itself later, it will still do its first-time downloads."""
    done = Path(os.environ.get("TA_CACHE_DIR", "~/.cache/textattack")).expanduser() / "post_install_check_3"
    was_done = done.exists()
    try:
        with patch("nltk.download"), spacy_stop_words():
            yield
    finally:
        if not was_done:
            done.unlink(missing_ok=True)
