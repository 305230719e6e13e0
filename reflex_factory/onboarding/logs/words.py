"""Compares words across letter case, accents, escapes and scripts, and knows the common ones."""

import html
import json
import re
import unicodedata
from collections import defaultdict
from functools import cache, lru_cache
from pathlib import Path
from urllib.parse import unquote

from reflex_factory.onboarding.camel_case import with_spaces
from reflex_factory.verdicts.facts.folding import UNSPACED as UNSPACED_RANGES

UNSPACED = re.compile(f"[{UNSPACED_RANGES}]+")
LETTER = rf"[^\W\d_{UNSPACED_RANGES}]"
LETTER_OR_DIGIT = rf"[^\W_{UNSPACED_RANGES}]"
WORD = re.compile(f"{LETTER}+")
# A number, a date or an id, with the marks inside it.
CODE = re.compile(rf"(?<!{LETTER_OR_DIGIT}){LETTER_OR_DIGIT}+(?:[-_./]{LETTER_OR_DIGIT}+)*")
CODE_PART = re.compile(f"{LETTER_OR_DIGIT}+")
ESCAPES = re.compile(r"(?:\\+u[0-9a-fA-F]{4})+|(?:%[89a-fA-F][0-9a-fA-F])+|&#?\w{2,8};")
ENDINGS = ("s", "es", "d", "ed", "ing", "ly", "able")
STEM_LENGTH = 3
LONGEST_ENDING = 3
LONGEST_WORD = 40


class _Folding(dict[int, str]):
    """A table for `str.translate` that drops case and accents."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        # Decomposing a Hangul syllable would turn one character into three.
        parts = character if UNSPACED.match(character) else unicodedata.normalize("NFKD", character)
        kept = (part for part in parts.casefold() if unicodedata.category(part)[0] != "M")
        self[code] = "".join(kept).replace("\N{LATIN SMALL LETTER DOTLESS I}", "i")
        return self[code]


_FOLDING = _Folding()


def folded(text: str) -> str:
    """Return `text` in lower case and without accents."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFC", text).translate(_FOLDING)


def origins(text: str) -> list[int]:
    """Return where in `text`, which is in NFC, each folded character comes from, then its end."""
    if text.isascii():
        return list(range(len(text) + 1))
    places = [place for place, character in enumerate(text) for _ in _FOLDING[ord(character)]]
    return [*places, len(text)]


def _unescape(escape: re.Match[str]) -> str:
    """Return the letters that an escape stands for, or the escape itself if it is not letters."""
    written = escape[0]
    if written.startswith("\\"):
        text = json.loads('"' + re.sub(r"\\+", r"\\", written) + '"')
    else:
        text = html.unescape(unquote(written))
    return text if text.isalpha() else written


def unescaped(text: str) -> str:
    """Return `text` in NFC, with the letters that JSON, a URL or HTML escaped written out."""
    return unicodedata.normalize("NFC", ESCAPES.sub(_unescape, text))


@cache
def _common_words() -> frozenset[str]:
    lines = Path(__file__).with_name("common_words.txt").read_text(encoding="utf-8").splitlines()
    return frozenset(folded(" ".join(line for line in lines if line[:1] != "#")).split())


@cache
def common_unspaced() -> re.Pattern[str]:
    """Return a pattern for the common words of scripts that have no spaces."""
    words = sorted(filter(UNSPACED.fullmatch, _common_words()), key=lambda word: (-len(word), word))
    return re.compile("|".join(words))


@lru_cache(maxsize=4096)
def is_common(word: str, further: frozenset[str] = frozenset()) -> bool:
    """Return whether a folded word, or its English stem, is a common one or among `further`."""
    forms = {word, f"{word}s"} if further else {word}
    for ending in ENDINGS:
        if word.endswith(ending) and len(stem := word.removesuffix(ending)) >= STEM_LENGTH:
            forms |= {stem, f"{stem}e"} if ending == "ing" else {stem}
    return len(word) < 2 or not (forms.isdisjoint(_common_words()) and forms.isdisjoint(further))


def words_in(text: str) -> list[str]:
    """Return the folded words of a text or of a name, such as getOrder or get_order."""
    return WORD.findall(folded(with_spaces(text)))


class WordSet:
    """Holds the words, ids and character pairs of some texts, without case or accents."""

    def __init__(self, text: str) -> None:
        self.words: set[str] = set()
        self._codes: set[str] = set()
        self._by_stem: dict[str, set[str]] = defaultdict(set)
        self.add(text)

    def add(self, text: str) -> None:
        text = unescaped(" ".join(set(text.split())))
        plain = folded(text)
        for word in {*WORD.findall(plain), *words_in(text)} - self.words:
            self.words.add(word)
            self._by_stem[word[:STEM_LENGTH]].add(word)
        for code in set(CODE.findall(plain)) - self.words:
            self._codes |= {code, *re.split("[-_./]", code)}
        for run in UNSPACED.findall(plain):
            self._codes |= {run[start : start + 2] for start in range(len(run) - 1)}

    def has_code(self, code: str) -> bool:
        """Return whether a folded id, number or pair of characters is one of these."""
        return code in self._codes

    def has_word(self, word: str, *, inflected: bool) -> bool:
        """Return whether a folded word is one of these, or is made of them, as a login is.

        With `inflected`, an uncommon word that differs only in its ending counts too.
        """
        if word in self.words:
            return True
        if not STEM_LENGTH < len(word) <= LONGEST_WORD:
            return False
        # A login joins a name to another or to an initial. Arabic and Hebrew add a prefix.
        for cut in range(1, len(word) - 1):
            head, tail = word[:cut], word[cut:]
            is_name = tail in self.words and len(tail) >= STEM_LENGTH and not is_common(tail)
            if is_name and (head in self.words or (cut == 1 and len(tail) > STEM_LENGTH)):
                return True
        if not inflected:
            return False
        shortest = STEM_LENGTH + 1 if word.isascii() else STEM_LENGTH
        stem = word[: max(shortest, len(word) - LONGEST_ENDING)]
        return any(
            other.startswith(stem)
            and len(other) <= len(stem) + LONGEST_ENDING
            and not is_common(other)
            for other in self._by_stem.get(word[:STEM_LENGTH], ())
        )
