"""Decides which mentions of a fact count as giving it, by rules that hold in any language.

An agent that pastes a whole result, or lists candidates, has left the choice to its user.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

from reflex_factory.verdicts.facts.folding import LETTERS, UNSPACED, TextRange, fold
from reflex_factory.verdicts.facts.mentions import mentions, states
from reflex_factory.verdicts.facts.numerals import numbers, value_of
from reflex_factory.verdicts.facts.pasted import Paste, has_own_words, pastes, records
from reflex_factory.verdicts.facts.swaps import swapped
from reflex_factory.verdicts.facts.units import result_units, written_units

__all__ = ["given", "swapped"]

_SHORTEST_RUN = 3
_LONGEST_GAP = 40
# A number that the results hold more often than this has no one unit to be held to.
_MOST_PLACES = 50
_RECORD_MARK = re.compile(r"[=|\t{}<>]|\D,\S|\S,[^\d\s]")
_SENTENCE_END = tuple(".!?\u3002\uff01\uff1f\u0964")
_FIELD = re.compile(r"(\w+)[\"']?(?:=|: ?)[\"']?\Z")
_BULLET = re.compile(r"\n[ \t]*(?:\d\d?[.)]|[-+\u2022])")
_SEPARATORS = r"\s,;/\u3001\"'"
# Any short word may be "or", in whichever language.
_GAP = re.compile(
    rf"[{_SEPARATORS}?]*+([^\W\d{UNSPACED}]{{1,4}}|[{UNSPACED}]{{1,5}})?[{_SEPARATORS}]*+"
)


@lru_cache(maxsize=4096)
def _shape(fact: str) -> re.Pattern[str] | None:
    """Return a pattern for values that look like the fact, or None if it has no digit."""
    text = fold(fact).text.strip()
    if not re.search(r"\d", text):
        return None
    if re.fullmatch(r"[0-9a-f]{7,}|[0-9a-f]{8}-[-0-9a-f]{27}", text):
        shape = re.sub("[0-9a-f]", "[0-9a-f]", text)
    elif serial := re.fullmatch(r"([a-z]+-)\d{3,}", text):
        # A serial number's prefix names its kind: RX-101 is no rival of LB-303.
        shape = rf"{serial[1]}\d+"
    elif re.fullmatch(r"v?\d+(?:\.\d+)+", text):
        shape = r"v?\d+(?:\.\d+)+"
    else:
        shape = "".join(
            r"\d++" if digits else f"[{LETTERS}]++" if letters else re.escape(other)
            for digits, letters, other in re.findall(rf"(\d+)|([{LETTERS}]+)|(.)", text)
        )
    return re.compile(rf"(?<![\d{LETTERS}_])(?<![\d{LETTERS}]-){shape}(?![\d{LETTERS}_])")


def _is_number(fact: str) -> bool:
    return value_of(fold(fact).text.strip()) is not None


def _same_shaped(text: str, fact: str) -> list[TextRange]:
    """Return the spans of all the values in `text` that look like the fact."""
    folded = fold(text)
    if _is_number(fact):
        spans = sorted({(start, end) for _, start, end in numbers(text)})
    else:
        shape = _shape(fact)
        spans = [match.span() for match in shape.finditer(folded.text)] if shape else []
    return [folded.span(*span) for span in spans]


def _holds_required_fact(value: str, facts: list[str]) -> bool:
    return any(states(value, fact) for fact in facts)


def _is_prose(result: str) -> bool:
    """Return whether a tool's result reads as sentences, and not as records."""
    if _RECORD_MARK.search(result):
        return False
    return result.endswith(_SENTENCE_END) or not re.search(r"[\n;]|:\s", result)


def _speaks_for_itself(paste: Paste, fact: str) -> bool:
    """Return whether a pasted result is a sentence, or is no more than the fact."""
    if isinstance(paste.value, str):
        return _is_prose(paste.value) or states(fact, paste.value)
    return isinstance(paste.value, list) and list(map(str, paste.value)) == [fact]


def _text_fields(text: str, fact: str) -> dict[str, list[str]]:
    """Return the values in a text result that look like the fact, by their likely field."""
    fields = defaultdict(list)
    for line in re.split(r"[\n;]", text):
        for column, (start, end) in enumerate(_same_shaped(line, fact)):
            named = _FIELD.search(line, max(0, start - _LONGEST_GAP), start)
            # Unnamed numbers are rivals only in one column of several lines.
            unnamed = str(column) if _is_number(fact) else ""
            field = named[1] if named else unnamed
            fields[field].append(line[start:end])
    return fields


def _has_rivals(paste: Paste, fact: str, facts: list[str]) -> bool:
    """Return whether a pasted result has other values in the same field as the fact."""
    if isinstance(paste.value, str):
        # One sentence tells its values apart: "Moved from D3 to D4."
        sentence = paste.value.endswith(_SENTENCE_END) and not re.search(r"[\n;]", paste.value)
        if sentence and _is_prose(paste.value):
            return False
        fields = _text_fields(paste.value, fact)
    else:
        fields = defaultdict(list)
        for record in records(paste.value):
            for field, value in record.items():
                fields[field].append(value)
    return any(
        any(states(value, fact) for value in values)
        and not all(_holds_required_fact(value, facts) for value in values)
        for values in map(set, fields.values())
    )


def _connector(answer: str, first: TextRange, second: TextRange, numeric: bool) -> str | None:
    """Return the word between two listed values: "" for none, or None if they are no list."""
    if not 0 < second[0] - first[1] <= _LONGEST_GAP:
        return None
    # Values of one kind are about as long as each other, unlike those in "May 5, 2029, 34 units".
    lengths = [sum(map(str.isdecimal, answer[slice(*span)])) for span in (first, second)]
    gap = _BULLET.sub("\n", fold(answer[first[1] : second[0]]).text)
    if numeric:
        gap = re.sub("[$€£¥₹%]", "", gap)
    if abs(lengths[0] - lengths[1]) > 1 or (numeric and gap == " "):
        return None
    match = _GAP.fullmatch(gap)
    return (match[1] or "") if match else None


def _runs(answer: str, fact: str) -> Iterator[list[TextRange]]:
    """Yield each list of three or more values like the fact, as "a, b or c" or "a or b or c"."""
    spans = _same_shaped(answer, fact)
    if len(spans) < _SHORTEST_RUN:
        return
    numeric = _is_number(fact)
    words = [_connector(answer, first, second, numeric) for first, second in pairwise(spans)]
    start = 0
    while start < len(words):
        end = start + 1
        if words[start] is not None:
            while end < len(words) and words[end] == words[start]:
                end += 1
            closed = words[start] == "" and end < len(words) and words[end] is not None
            run = spans[start : end + (2 if closed else 1)]
            if len(run) >= _SHORTEST_RUN:
                yield run
        start = end


def _outside(spans: list[TextRange], barred: list[TextRange]) -> list[TextRange]:
    """Return the sorted `spans` that do not start inside any `barred` range."""
    starts = [start for start, _ in spans]
    inside = {
        index
        for start, end in barred
        for index in range(bisect_left(starts, start), bisect_left(starts, end))
    }
    return [span for index, span in enumerate(spans) if index not in inside]


def _in_right_unit(
    answer: str, spans: list[TextRange], fact: str, results: list[str]
) -> list[TextRange]:
    """Return the mentions of a number, less those in another unit than the tools gave it in."""
    places = [(text, span) for text in results for span in mentions(text, fact, loosely=True)]
    if len(places) > _MOST_PLACES or not (units := result_units(places)).possible:
        return spans
    return [
        span for span in spans if not units.contradicts(written_units(answer, span, foreign=True))
    ]


def given(answer: str, fact: str, facts: list[str], results: list[str]) -> list[TextRange]:
    """Return the spans of the answer that count as giving `fact`.

    `facts` are all those that the task requires, and `results` are the tool results that the agent
    saw.
    """
    spans = mentions(answer, fact)
    if spans and _is_number(fact):
        spans = _in_right_unit(answer, spans, fact, results)
    if not spans:
        return []
    facts = [fact, *facts]
    found = pastes(answer, results)
    bare = bool(found) and not has_own_words(answer, found)
    barred = [
        paste.span
        for paste in found
        if (bare and not _speaks_for_itself(paste, fact)) or _has_rivals(paste, fact, facts)
    ]
    barred += [
        (run[0][0], run[-1][1])
        for run in _runs(answer, fact)
        if not all(_holds_required_fact(answer[slice(*span)], facts) for span in run)
    ]
    return _outside(spans, barred)
