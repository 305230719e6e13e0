"""Separates the words of camelCase names that occur in prose, such as descriptions and errors."""

import re

WORD_START = re.compile(r"(?<=[a-z0-9])(?=[A-Z])")


def with_spaces(text: str) -> str:
    """Return `text` with a space before each inner word, so "getOrder" becomes "get Order".

    Unlike `name_words`, which is for names alone, it keeps a word such as "SQLite" whole.
    """
    return WORD_START.sub(" ", text)
