"""Finds the numbers in a text, in any locale's spelling."""

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache

from reflex_factory.verdicts.facts.conventions import grouping_marks
from reflex_factory.verdicts.facts.dates import MONTH, YEAR
from reflex_factory.verdicts.facts.folding import LETTERS, Folded, TextRange, fold

# A number's value, and its start and end in the folded text.
NumberAt = tuple[Decimal, int, int]

CURRENCY_SIGNS = "$€£¥₹₩₽₺₪฿"
# How far to look on either side of a number. It keeps the work linear in the text's length.
_REACH = 24
_LONGEST = 400

_CLUSTER = re.compile(r"(?:(?<![\w.,)\]\"'%])\.)?\d+(?:[-.,':/]\d+)*")
_SPACE_GROUPED = re.compile(r"[1-9]\d{0,2}(?: \d{3}){1,6}(?:[.,]\d+)?(?![.,:/-]?\d)")
_SPELLINGS = [
    re.compile(rf"({whole})(?:{point}(\d+))?")
    for whole, point in [
        (r"0|[1-9]\d*", "[.,]"),
        (r"[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3}", r"\."),
        (r"[1-9]\d{0,2}(?:\.\d{3})+", ","),
        (r"[1-9]\d{0,2}(?:[' ]\d{3})+", "[.,]"),
    ]
]
_GROUPED_OR_DECIMAL = re.compile(r"\D*[1-9]\d{0,2}([.,])\d{3}\D*")
_ID_BEFORE = re.compile(rf"(?:[{LETTERS}_]|[{LETTERS}]-|[{LETTERS}]\d+\.)\Z")
_PREFIX = re.compile(
    rf"(?<![\d{LETTERS}_-])(?:usd|eur|gbp|chf|jpy|cny|rmb|inr|cad|aud|brl|mxn|krw|rs|ext|x|v)\Z"
)
_UNIT_THEN_DASH = re.compile(rf"(?<![\d{LETTERS}_-])\d+°?([{LETTERS}]{{1,3}})-\Z")
_MINUS = re.compile(
    rf"(?:(?<![\d{LETTERS}\u0590-\u06ff%)-])-|(?<=\d-)-|(?<!\d )\b(?:minus|negative) |零下)"
    rf"[{CURRENCY_SIGNS}]?\Z"
)
_TAIL = re.compile(rf"([\d{LETTERS}_]*)(?:-([\d{LETTERS}]+))?")
_NO_UNIT = re.compile(r"(?!(?:aed|cad|cc|db|ea|[cdk]?m[23])$)(?:.*[\d_].*|[a-f]{2,})")
_UNSPACED_DATE = re.compile(rf"\d{{4}} ?{YEAR} ?\d\d? ?{MONTH}(?: ?\d\d?)?")
_TIME = re.compile(r"\d\d?:[0-5]\d(?!\d)")
_LIST_MARKER = re.compile(r"^[ \t]*(\d\d?)[.)] +\S", re.MULTILINE)
_SCALES = {
    "k": 10**3,
    "thousand": 10**3,
    "million": 10**6,
    "billion": 10**9,
    "万": 10**4,
    "萬": 10**4,
    "亿": 10**8,
    "億": 10**8,
}
_SCALE = re.compile(rf"k(?![{LETTERS}])| ?(?:thousand\b|million\b|billion\b|[万萬亿億])")

_UNITS = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen"
_TEENS = "fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORDS = {word: value for value, word in enumerate(f"{_UNITS} {_TEENS}".split())} | {
    word: 10 * value for value, word in enumerate(_TENS.split(), 2)
}
_NAMES = {value: word for word, value in _WORDS.items()}
_BELOW_100 = (
    rf"(?:(?:{_TENS.replace(' ', '|')})(?:[- ](?:{'|'.join(_UNITS.split()[1:10])})\b)?"
    rf"|{'|'.join(_WORDS)})\b"
)
_IN_WORDS = re.compile(
    rf"\b(?P<minus>minus |negative )?(?P<small>{_BELOW_100}|a(?= hundred))"
    rf"(?P<hundred>[- ]hundred(?:(?: and)? (?P<rest>{_BELOW_100}))?)?"
    r"(?P<large> (?:thousand|million|billion))?"
)
_AFTER_LARGE = re.compile(r"(?:hundred|thousand|million|billion),?(?: and)? \Z")
_PRONOUN_BEFORE = re.compile(r"\b(?:no|which|the|this|that|any|each|another|new|other)[- ]\Z")
_PRONOUN_AFTER = re.compile(r" (?:of|moment|another)\b")


def _values(spelling: str) -> set[Decimal]:
    """Return every value that digits with separators can mean: 1.234 has two."""
    if spelling.isdecimal():
        return {Decimal(spelling)} if spelling == "0" or spelling[0] != "0" else set()
    if spelling.startswith("."):
        spelling = f"0{spelling}"
    matches = (pattern.fullmatch(spelling) for pattern in _SPELLINGS)
    return {
        Decimal(re.sub(r"\D", "", match[1]) + "." + (match[2] or "0")) for match in matches if match
    }


def value_of(fact: str) -> Decimal | None:
    """Return a folded fact's value, or None if it is not a number.

    Facts come from programs, so 1.234 has only one meaning here.
    """
    digits = fact.lstrip("+-")
    if len(fact) - len(digits) > 1 or not digits[:1].isdecimal():
        return None
    if re.fullmatch(r"(?:0|[1-9]\d*|[1-9]\d{0,2}(?:,\d{3})+)(?:\.\d+)?", digits):
        return Decimal(fact.replace(",", ""))
    # With dots alone it is a version or an address.
    values = _values(digits) if "," in digits else set()
    if len(values) != 1:
        return None
    return (-1 if fact[0] == "-" else 1) * values.pop()


def _before(pattern: re.Pattern[str], text: str, place: int) -> re.Match[str] | None:
    """Search the few characters that come just before `place`."""
    return pattern.search(text, max(0, place - _REACH), place)


def _ends_an_id(folded: Folded, start: int, end: int) -> bool:
    """Return whether these digits are the end of an id, such as T-104."""
    text = folded.text
    if not _before(_ID_BEFORE, text, start):
        return False
    if prefix := _before(_PREFIX, text, start):
        if prefix[0] == "v":
            return "." not in text[start:end]
        return folded.written(*prefix.span()) == "X"
    # The upper end of a range such as 10kg-18kg.
    unit = _before(_UNIT_THEN_DASH, text, start)
    return not (unit and text.startswith(unit[1], end))


def _starts_an_id(folded: Folded, end: int) -> bool:
    """Return whether the digits that stop at `end` are the start of an id, such as 48-B."""
    tail = _TAIL.match(folded.text, end, end + _REACH)
    assert tail
    if _NO_UNIT.fullmatch(tail[1]):
        return True
    # A range goes on with a number in the same unit, or in any if this end has none.
    if not tail[2] or (tail[2][0].isdecimal() and tail[2].endswith(tail[1])):
        return False
    # 48-hour is a number, and 48-B is not.
    return not tail[2].isalpha() or folded.written(*tail.span(2)).isupper()


def _signed(folded: Folded, value: Decimal, start: int, end: int) -> NumberAt:
    """Return the number with any minus sign before it, and any scale such as "million"."""
    if (scale := _SCALE.match(folded.text, end)) and folded.written(*scale.span()) != "K":
        value, end = value * _SCALES[scale[0].strip()], scale.end()
    if minus := _before(_MINUS, folded.text, start):
        return value.copy_negate(), minus.start(), end
    # Unlike a hyphen, the typeset minus is no bullet.
    if start >= 2 and folded.written(start - 2, start) == "\u2212 ":
        return value.copy_negate(), start - 2, end
    return value, start, end


def _may_be_list(folded: Folded, start: int, end: int) -> bool:
    """Return whether the commas among these digits may separate items of a list or CSV row."""
    text = folded.text
    if text[start - 1 : start] in ("[", ",") or re.match(r",\w", text[end : end + 2]):
        return True
    written = folded.written(start, end)
    if "\uff0c" in written and written[0].isascii():
        return True
    return re.fullmatch(r"\d{3,},\d{4,}", text[start:end]) is not None


def _parts(folded: Folded, start: int, end: int, separator: str) -> Iterator[NumberAt]:
    """Yield the numbers in each part of a span that is split at `separator`."""
    for part in folded.text[start:end].split(separator):
        yield from _read(folded, start, start + len(part))
        start += len(part) + 1


def _read(folded: Folded, start: int, end: int) -> Iterator[NumberAt]:
    """Yield every number that a cluster of digits can mean, whole or as a range or list."""
    spelling = folded.text[start:end]
    values = _values(spelling) if len(spelling) <= _LONGEST else set()
    if not _starts_an_id(folded, end):
        yield from (_signed(folded, value, start, end) for value in values)
    if values and ("," not in spelling or not _may_be_list(folded, start, end)):
        return
    marks = re.findall("[-:/]", spelling)
    if len(marks) == 1 and not _TIME.fullmatch(spelling):
        low, high = (_values(part[:_LONGEST]) for part in spelling.split(marks[0]))
        # A range rises, which 2029-12 does not.
        if low and high and (marks[0] == ":" or min(low) <= max(high)):
            yield from _parts(folded, start, end, marks[0])
            return
    if "," in spelling:
        yield from _parts(folded, start, end, ",")


def _list_markers(text: str) -> set[int]:
    """Return the positions of the numbers that only mark the items of a numbered list."""
    markers = {match.start(1): int(match[1]) for match in _LIST_MARKER.finditer(text)}
    numbers = set(markers.values())
    return {place for place, number in markers.items() if {number - 1, number + 1} & numbers}


def _in_digits(folded: Folded) -> Iterator[NumberAt]:
    """Yield the numbers that are written in digits, apart from those in ids and dates."""
    text = folded.text
    skipped = _list_markers(text) if "\n" in text else set()
    for date in _UNSPACED_DATE.finditer(text):
        skipped.update(range(*date.span()))
    read_to = 0
    for cluster in _CLUSTER.finditer(text):
        start, end = cluster.span()
        if start < read_to or start in skipped:
            continue
        if _ends_an_id(folded, start, end):
            # What follows the id may be a value, as in BOLT-8:340, unless it is a timestamp's time.
            value = re.search("[,:]", cluster[0])
            if not value or (text[start - 1] == "t" and _TIME.match(cluster[0])):
                continue
            start += value.end()
        if grouped := _SPACE_GROUPED.match(text, start):
            yield from _read(folded, *grouped.span())
            # An ordinary space may just as well stand between two numbers.
            if " " not in folded.written(*grouped.span()):
                read_to = grouped.end()
                continue
        yield from _read(folded, start, end)


def _in_words(text: str) -> Iterator[NumberAt]:
    """Yield the numbers below a thousand that are spelt out in English."""
    for match in _IN_WORDS.finditer(text):
        start, end = match.span()
        if match["large"] or _before(_AFTER_LARGE, text, start):
            continue
        if match[0] == "one" and (
            _before(_PRONOUN_BEFORE, text, start) or _PRONOUN_AFTER.match(text, end)
        ):
            continue
        small, rest = (
            sum(_WORDS.get(word, 1) for word in re.findall(r"\w+", match[group] or ""))
            for group in ("small", "rest")
        )
        value = 100 * small + rest if match["hundred"] else small
        yield Decimal(-value if match["minus"] else value), start, end


@lru_cache(maxsize=64)
def numbers(text: str) -> tuple[NumberAt, ...]:
    """Return each number that is written in digits, with its span in the folded text."""
    return tuple(_in_digits(fold(text)))


def _telltale_word(number: int) -> str:
    """Return a word that the number's English name must hold, which is quick to search for."""
    if number >= 100:
        return "hundred"
    return _NAMES[number if number < 20 else number - number % 10]


def _is_meant(folded: Folded, reading: NumberAt) -> bool:
    """Return whether a reading is the text's own, where a form such as 1.234 has two."""
    value, start, end = reading
    ambiguous = _GROUPED_OR_DECIMAL.fullmatch(folded.text, start, end)
    if not ambiguous:
        return True
    scale = _SCALE.search(folded.text, start, end)
    is_grouped = abs(value) >= 1000 * (_SCALES[scale[0].strip()] if scale else 1)
    return is_grouped == (ambiguous[1] in grouping_marks(folded.text))


def find_number(folded: Folded, wanted: Decimal, loosely: bool = False) -> list[TextRange]:
    """Return the spans of a number in folded text. `loosely`, 1.234 counts in both readings."""
    readings = [
        reading
        for reading in numbers(folded.original)
        if reading[0] == wanted and (loosely or _is_meant(folded, reading))
    ]
    if -1000 < wanted < 1000 and _telltale_word(int(abs(wanted))) in folded.text:
        readings += _in_words(folded.text)
    return sorted({(start, end) for value, start, end in readings if value == wanted})
