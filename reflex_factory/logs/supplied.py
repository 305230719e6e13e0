"""Puts placeholders in an error where it quotes what the call, the user or a tool supplied.

A word is taken for a value if the run supplied it and it is not a common word. A common word is
taken for one only as a whole argument, or as part of a name.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import pairwise
from typing import Any

from reflex_factory.logs.runs import LoggedRun, decoded
from reflex_factory.logs.words import (
    CODE,
    LETTER,
    LETTER_OR_DIGIT,
    UNSPACED,
    WORD,
    WordSet,
    common_unspaced,
    folded,
    is_common,
    origins,
    unescaped,
    words_in,
)
from reflex_factory.protect.wording.cues import KEYWORDS, REASONS, STATUS
from reflex_factory.store.scrubbing import HIDDEN, private_values

TOOL, VALUE = "{tool}", "{value}"
# Shorter numbers are mostly counts and status codes, which a run holds by chance.
SHORTEST_VALUE, SHORTEST_NUMBER = 3, 4
FIELD_NAME = re.compile(r"[a-z][A-Za-z_]*")
COMPOUND_NAME = re.compile(r"[a-z]+[A-Z_][A-Za-z_]*")
CAPITALISED = re.compile(rf"(?<!{LETTER})(?![a-z]){LETTER}+")
MID_SENTENCE_CAPITAL = re.compile(r"(?<=[\w,] )[A-Z][a-z]+|\b[A-Z][a-z]+(?= [A-Z][a-z])")
# Placeholders that are there already, and the escapes of JSON and URLs.
NOT_WORDS = re.compile(rf"{re.escape(HIDDEN)}|\\[nrt]|%20")
ERROR_WORDS = re.compile(rf"error|exception|fail\w*|{REASONS}")
TITLES = {"mr", "mrs", "ms", "mx", "dr", "prof", "herr", "frau", "mme", "sra"}
# Common words, in one language or another, that are also people's names.
ALSO_NAMES = {"al", "an", "banks", "case", "che", "da", "das", "day", "di", "do", "don", "fields"}
ALSO_NAMES |= {"good", "he", "le", "long", "low", "max", "may", "min", "page", "price", "read"}
ALSO_NAMES |= {"small", "so", "wells", "will", "won"}
# What may stand between two parts of one name.
NAME_GAP = re.compile(r"(?:,? |[-_.+'\N{RIGHT SINGLE QUOTATION MARK}]|%20|\. )")
REPEATED = re.compile(rf"({re.escape(HIDDEN)}|{VALUE})(?:(?:[ _+'-]|%20)?\1)+")


def _texts(value: Any, field_name: re.Pattern[str]) -> Iterator[str]:
    """Yield the values in a tree or in JSON text, and the keys that are not a field's name."""
    value = decoded(value)
    if isinstance(value, dict):
        for key, item in value.items():
            if not field_name.fullmatch(str(key)):
                yield str(key)
            yield from _texts(item, field_name)
    elif isinstance(value, list):
        for item in value:
            yield from _texts(item, field_name)
    elif value is not None and not isinstance(value, bool):
        yield str(value)


def _argument_texts(arguments: dict[str, Any]) -> list[str]:
    odd_names = [name for name in arguments if not (name.isascii() and name.isidentifier())]
    return [*odd_names, *_texts(list(arguments.values()), COMPOUND_NAME)]


def _folded_values(values: Iterable[str]) -> set[str]:
    return {folded(unescaped(value)).strip() for value in values}


def _capitalised(text: str) -> list[str]:
    return [word for word in CAPITALISED.findall(text) if not word.islower()]


def names_someone(task: str, run: LoggedRun) -> bool:
    """Return whether a task's id holds a word that the run's user wrote as a name."""
    words = {word for word in words_in(task) if len(word) > 2 and not is_common(word)}
    return bool(words) and not words.isdisjoint(map(folded, _capitalised(" ".join(run.said))))


class _Error:
    """An error's text, and the placeholder that each character of its folded form gets."""

    def __init__(self, text: str) -> None:
        self.text, self.folded, self._origins = text, folded(text), origins(text)
        # An empty mark keeps a character as it is.
        self._marks: list[str | None] = [None] * len(self.folded)
        for kept in NOT_WORDS.finditer(self.folded):
            self.mark(*kept.span(), "")

    def mark(self, start: int, end: int, placeholder: str) -> None:
        for place in range(start, end):
            if self._marks[place] is None:
                self._marks[place] = placeholder

    def mark_at(self, place: int) -> str | None:
        return self._marks[place]

    def written(self, start: int, end: int) -> str:
        return self.text[self._origins[start] : self._origins[end]]

    def unmarked(self) -> str:
        """Return the folded text with a gap in the place of each marked character."""
        pairs = zip(self.folded, self._marks, strict=True)
        return "".join(character if mark is None else "\0" for character, mark in pairs)

    def find(self, value: str) -> list[tuple[int, int]]:
        """Return where a folded value stands whole, other than as a JSON key."""
        if value not in self.folded:
            return []
        before = rf"(?<!{LETTER_OR_DIGIT})" if re.match(LETTER_OR_DIGIT, value) else ""
        after = rf"(?!{LETTER_OR_DIGIT})" if re.match(LETTER_OR_DIGIT, value[-1]) else ""
        pattern = rf'{before}{re.escape(value)}{after}(?!":)'
        return [found.span() for found in re.finditer(pattern, self.folded)]

    def is_own_wording(self, start: int, end: int) -> bool:
        """Return whether this part is unquoted, and says which kind of error this is."""
        if self.folded[max(0, start - 1) : start] in ("'", '"', "`"):
            return False
        telling = (STATUS, ERROR_WORDS, *KEYWORDS.values())
        matches = (found for pattern in telling for found in pattern.finditer(self.folded))
        return any(found.start() <= start and end <= found.end() for found in matches)

    def result(self) -> str:
        parts, start = [self.text[: self._origins[0]]], 0
        for end in range(1, len(self._marks) + 1):
            if end == len(self._marks) or self._marks[end] != self._marks[start]:
                parts.append(self._marks[start] or self.written(start, end))
                start = end
        return REPEATED.sub(r"\1", "".join(parts))


class SuppliedValues:
    """What one run supplied. Its errors must be asked for in order."""

    def __init__(self, run: LoggedRun, failed: list[bool]) -> None:
        self._run, self._failed = run, failed
        self._results_added = 0
        self._supplied = WordSet()
        said = _texts([*run.said, *run.context], FIELD_NAME)
        arguments = (text for call in run.exchanges for text in _argument_texts(call.arguments))
        self._said = "\n".join([*said, *arguments])
        self._supplied.add(self._said)
        # A system prompt is mostly the application's own prose, in which errors' words abound.
        for prompt in run.prompts:
            codes = re.findall(r"(?<!\S)[^\s\d]*\d\S*", prompt)
            self._supplied.add(" ".join([*_capitalised(prompt), *codes]))
        names = {name for call in run.exchanges for name in (call.tool, *call.arguments)}
        identifiers = (name for name in names if name.isascii() and " " not in name)
        self._tool_words = frozenset(words_in(" ".join(identifiers)))
        parts = [part for call in run.exchanges for part in (call.arguments, call.text)]
        # What the run holds under fields such as `name` and `address`, before or after an error.
        personal = set(private_values([*parts, *run.context]))
        self._personal = WordSet()
        self._personal.add("\n".join(personal))
        self._personal_values = {
            value for value in _folded_values(personal) if not is_common(value, self._tool_words)
        }

    def _add_results_before(self, at: int) -> None:
        indexes = range(self._results_added, at)
        results = [self._run.exchanges[index].text for index in indexes if not self._failed[index]]
        self._supplied.add("\n".join(_texts(results, FIELD_NAME)))
        self._results_added = max(at, self._results_added)

    def _is_common(self, word: str) -> bool:
        return is_common(word, self._tool_words)

    def _mark_whole_values(self, error: _Error, values: set[str], placeholder: str) -> None:
        present = (value for value in values if value in error.folded)
        for value in sorted(present, key=lambda value: (-len(value), value)):
            if len(value) < SHORTEST_VALUE and value.isascii():
                continue
            for start, end in error.find(value):
                is_plain = all(map(is_common, WORD.findall(value))) and value.isascii()
                if not (is_plain and error.is_own_wording(start, end)):
                    error.mark(start, end, placeholder)

    def _mark_codes(self, error: _Error, sources: dict[str, list[WordSet]]) -> None:
        """Mark ids, dates and long numbers: first whole, then the parts of those that are left."""
        for pattern in (CODE, re.compile(f"{LETTER_OR_DIGIT}+")):
            for code in pattern.finditer(error.unmarked()):
                if len(code[0]) < SHORTEST_NUMBER or not re.search(r"\d", code[0]):
                    continue
                for placeholder, sets in sources.items():
                    if any(code[0] in words.codes for words in sets):
                        error.mark(*code.span(), placeholder)

    def _mark_unspaced(self, error: _Error, sources: dict[str, list[WordSet]]) -> None:
        """Mark each pair of characters that the run supplied, in scripts with no spaces."""
        uncommon = common_unspaced().sub(lambda word: " " * len(word[0]), error.unmarked())
        for run in UNSPACED.finditer(uncommon):
            for placeholder, sets in sources.items():
                for start in range(run.start(), run.end() - 1):
                    if any(uncommon[start : start + 2] in words.pairs for words in sets):
                        error.mark(start, start + 2, placeholder)

    def _mark_words(self, error: _Error, sources: dict[str, list[WordSet]]) -> None:
        for word in WORD.finditer(error.unmarked()):
            written = error.written(*word.span())
            if not self._is_common(word[0]):
                inflected = not written.islower() and (len(word[0]) > 3 or not written.isascii())
                for placeholder, sets in sources.items():
                    if any(words.has(word[0], inflected=inflected) for words in sets):
                        error.mark(*word.span(), placeholder)

    def _is_name(self, error: _Error, word: re.Match[str], beside: list[re.Match[str]]) -> bool:
        """Return whether a capitalised word is a name, given the capitalised words beside it."""
        if any(other[0] in TITLES and other.start() < word.start() for other in beside):
            return True
        written = error.written(*word.span())
        uncommon = [other for other in beside if not self._is_common(other[0])]
        if not self._is_common(word[0]):
            # Two uncommon words with capitals are a name, wherever they came from.
            names = (error.written(*other.span()) for other in uncommon)
            return written.istitle() and any(name.istitle() for name in names)
        is_supplied = word[0] in self._supplied.words
        starts_sentence = error.folded[: word.start()].rstrip(" ")[-1:] in ("", ".", ":", "!", "\n")
        is_in_full_name = any(other[0] in self._written_as_names for other in beside)
        if word[0] in ALSO_NAMES and is_supplied:
            is_paired = any(other[0] in ALSO_NAMES for other in beside)
            if is_paired or not (starts_sentence or beside):
                return True
        is_name = (
            word[0] in self._personal.words
            or (is_supplied and any(error.mark_at(other.start()) for other in uncommon))
            or (word[0] in self._written_as_names and (is_in_full_name or not starts_sentence))
        )
        return is_name and len(word[0]) > 1 and not error.is_own_wording(*word.span())

    def _mark_names(self, error: _Error, own: WordSet) -> None:
        """Mark the words that their capital and their place show to be names, as in Bill Price."""
        words = [
            word
            for word in WORD.finditer(error.folded)
            if error.mark_at(word.start()) != "" and not error.written(*word.span()).islower()
        ]
        beside: dict[int, list[re.Match[str]]] = defaultdict(list)
        for left, right in pairwise(words):
            if NAME_GAP.fullmatch(error.folded, left.end(), right.start()):
                beside[left.start()].append(right)
                beside[right.start()].append(left)
        for word in words:
            if not error.mark_at(word.start()) and self._is_name(error, word, beside[word.start()]):
                error.mark(*word.span(), VALUE if word[0] in own.words else HIDDEN)

    @cached_property
    def _written_as_names(self) -> set[str]:
        """Return the words that the user, or a call, wrote with a capital in mid-sentence."""
        return {folded(word) for word in MID_SENTENCE_CAPITAL.findall(self._said) if word.istitle()}

    def replaced(self, text: str, at: int) -> str:
        """Return `text` with {tool} and {value} for the call at `at`, and [hidden] for the rest."""
        call = self._run.exchanges[at]
        self._add_results_before(at)
        values, own = _argument_texts(call.arguments), WordSet()
        own.add("\n".join(values))
        sources = {VALUE: [own], HIDDEN: [self._supplied, self._personal]}
        error = _Error(unescaped(text))
        if len(call.tool) >= SHORTEST_VALUE:
            for start, end in error.find(folded(call.tool)):
                if error.written(start, end) == call.tool:
                    error.mark(start, end, TOOL)
        self._mark_whole_values(error, _folded_values(values), VALUE)
        self._mark_whole_values(error, self._personal_values, HIDDEN)
        self._mark_codes(error, sources)
        self._mark_words(error, sources)
        if not error.folded.isascii():
            self._mark_unspaced(error, sources)
        self._mark_names(error, own)
        return error.result()
