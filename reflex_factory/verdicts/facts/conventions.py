"""Tells how a text writes numbers and dates, to settle forms such as 1.234 and 03/04/2029."""

import re
from functools import lru_cache
from typing import Literal
from unicodedata import normalize

# Words of languages that put the day first and group digits by dots. Articles and prepositions
# are left out, since they come in names, and so are words that English has too.
_CONTINENTAL_WORDS = (
    "ist sind beträgt gibt wurde und es está están tiene tienes quedan fue sont était reste "
    "è sono são tem foi zijn bedraagt adalah"
)
_CONTINENTAL = re.compile(
    rf"(?<!\S)(?:{normalize('NFKD', _CONTINENTAL_WORDS).replace(' ', '|')}|hay(?= \d))(?=[ :])"
)
_ALONE = r"(?<![\w.,\[]){}(?![\w\]]|[.,]\d)"
_DECIMAL_COMMA = re.compile(r"\d\.\d{3},\d|" + _ALONE.format(r"(?:\d+,\d\d|0,\d+)"))
_DECIMAL_POINT = re.compile(r"\d,\d{3}\.\d|" + _ALONE.format(r"(?:\d+\.\d\d?|0\.\d+)"))
_DATE = re.compile(r"(?<![\w./-])(\d\d?)([/-])(\d\d?)\2(?:\d{4}|(?<=/)\d\d)(?![\w/-])")


def _is_continental(text: str) -> bool:
    """Return whether a text is in a language that puts the day first and groups digits by dots."""
    # JSON is in a program's spelling, whatever the language of the texts in it.
    return not text.lstrip().startswith(("{", "[")) and _CONTINENTAL.search(text) is not None


@lru_cache(maxsize=64)
def grouping_marks(text: str) -> str:
    """Return the marks that group thousands, where one stands before three digits in folded text.

    The text's other numbers decide, and then its language. A comma groups in any language, since
    models often keep the English spelling.
    """
    if _DECIMAL_POINT.search(text):
        return ","
    if _DECIMAL_COMMA.search(text) and not text.lstrip().startswith(("{", "[")):
        return "."
    return ",." if _is_continental(text) or re.search(r"\d €", text) else ","


@lru_cache(maxsize=64)
def date_order(text: str) -> Literal["day first", "month first"] | None:
    """Return the order that folded text shows by its other dates or its language, if it does."""
    pairs = [(int(date[1]), int(date[3])) for date in _DATE.finditer(text)]
    day_first = any(second <= 12 < first for first, second in pairs)
    if any(first <= 12 < second for first, second in pairs):
        return None if day_first else "month first"
    return "day first" if day_first or _is_continental(text) else None
