"""Folds text: removes case, typography and Markdown emphasis, so that spellings compare equal."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

TextRange = tuple[int, int]

# Character ranges, for use in brackets. Korean has spaces, but its particles touch their noun.
UNSPACED = r"\u0e00-\u109f\u1100-\u11ff\u1780-\u17ff\u3040-\u9fff\uac00-\ud7ff\U00020000-\U000323af"
# The alphabets in which ids and units are written. Other scripts attach words to a number.
LETTERS = r"a-z\u00df-\u00f6\u00f8-\u02af\u0300-\u058f"

_UNSPACED = re.compile(f"[{UNSPACED}]")
_ALPHABETIC = re.compile(f"[0-9A-Z{LETTERS}]")
_MARKUP = re.compile(r"[*_`\\]+")
_MAY_HAVE_MARKUP = re.compile(r"[*`\\]|_(?:(?![a-z0-9])|(?<![a-z0-9]_))")
_TYPOGRAPHY = {
    **dict.fromkeys("\u2010\u2011\u2012\u2013\u2212", "-"),
    **dict.fromkeys("\u2018\u2019\u201a\u201b\u02bc\u2032", "'"),
    **dict.fromkeys("\u201c\u201d\u201e\u201f\u00ab\u00bb", '"'),
    **dict.fromkeys("\u060c\u066c", ","),
    "\u066b": ".",
    "\u0130": "i",
    "\ufe0f": "",
}


@dataclass(frozen=True)
class Folded:
    """Holds a folded text, and maps its positions back to the original."""

    original: str
    text: str
    # For each character of `text`, its place in `original`.
    origins: Sequence[int]

    def span(self, start: int, end: int) -> TextRange:
        """Return the span of the original that a span of the folded text came from."""
        return self.origins[start], self.origins[end - 1] + 1

    def written(self, start: int, end: int) -> str:
        """Return how a span of the folded text was spelt in the original."""
        return self.original[slice(*self.span(start, end))]

    def splits(self, place: int) -> bool:
        """Return whether `place` is inside one original character, such as a Korean syllable."""
        return 0 < place < len(self.text) and self.origins[place - 1] == self.origins[place]


def unspaced(character: str) -> bool:
    """Return whether a character is of a script whose words are not set off by spaces."""
    return _UNSPACED.match(character) is not None


@cache
def _wordlike(character: str) -> bool:
    if not character or unspaced(character):
        return False
    return character.isdecimal() or unicodedata.category(character)[0] in "LM"


def joined(left: str, right: str) -> bool:
    """Return whether two neighbouring characters belong to one word."""
    if not (_wordlike(left) and _wordlike(right)):
        return False
    return bool(_ALPHABETIC.match(left.lower())) == bool(_ALPHABETIC.match(right.lower()))


@cache
def _fold_character(character: str) -> str:
    if character.isdecimal():
        return str(unicodedata.decimal(character))
    category = unicodedata.category(character)
    if category == "Cf":
        return ""
    if character in _TYPOGRAPHY:
        return _TYPOGRAPHY[character]
    # A footnote mark or a fraction must not become one more digit, nor a trademark sign letters.
    if category == "No" or character == "\u2122":
        return character
    parts = unicodedata.normalize("NFKD", character).casefold()
    return "".join(_TYPOGRAPHY.get(part, part) for part in parts)


def _markup(text: str) -> set[int]:
    """Return the positions of Markdown emphasis and escapes.

    Within a word, as in dock_D4 or 2*3, such a mark is text.
    """
    places = set()
    for run in _MARKUP.finditer(text):
        start, end = run.span()
        inside = joined(text[start - 1 : start], text[end : end + 1])
        for place in range(start, end):
            if text[place] == "\\":
                if not text[place + 1 : place + 2].isalnum():
                    places.add(place)
            elif not inside:
                places.add(place)
    return places


# One answer is searched for several facts and labels in a row.
@lru_cache(maxsize=64)
def fold(text: str) -> Folded:
    """Return the text without case, typography or Markdown emphasis."""
    if text.isascii() and not _MAY_HAVE_MARKUP.search(lowered := text.lower()):
        return Folded(text, lowered, range(len(text)))
    pieces = list(map(_fold_character, text))
    for place in _markup(text):
        pieces[place] = ""
    origins = [place for place, piece in enumerate(pieces) for _ in piece]
    return Folded(text, "".join(pieces), origins)
